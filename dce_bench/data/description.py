"""A data set in detail, for `dce-bench inspect`."""

import numpy as np

from dce_bench.base.errors import counted, listed
from dce_bench.data.dataset import Dataset


def describe_columns(dataset: Dataset) -> list[list[object]]:
    """For each feature: its name, type, missing cells and values."""
    table, rows = dataset.table, []
    for name, categories, column in zip(table.names, table.categories, table.values.T, strict=True):
        known = column[~np.isnan(column)]
        if categories is not None:
            values = f"{counted(len(categories), 'value')}: {listed(categories)}"
        elif len(known):
            values = f"{known.min():g} to {known.max():g}, mean {known.mean():g}"
        else:
            values = "none"
        kind = "numeric" if categories is None else "nominal"
        rows.append([name, kind, len(column) - len(known), values])
    return rows


def describe_classes(dataset: Dataset) -> list[list[object]]:
    sizes = zip(dataset.classes, dataset.class_sizes, strict=True)
    return [[name, size, f"{size / len(dataset.labels):.1%}"] for name, size in sizes]


def small_class_warning(dataset: Dataset, folds: int) -> str | None:
    sizes = zip(dataset.classes, dataset.class_sizes, strict=True)
    small = [f"'{name}' ({counted(size, 'row')})" for name, size in sizes if size < folds]
    if not small:
        return None
    names = ", ".join(small[:8]) + (f" and {len(small) - 8} more" if small[8:] else "")
    return (
        f"too few rows for {folds} folds in class {names}, so some folds test none of them. "
        "Lower `folds`, or merge or remove small classes."
    )
