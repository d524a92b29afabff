"""Turn what scikit-learn users pass, arrays and DataFrames, into a Table."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from dce_bench.base.arrays import Array
from dce_bench.base.table import Categories, Table

_NUMERIC_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


def as_table(estimator: Any, X: Any, categories: tuple[Categories, ...] | None = None) -> Table:
    """Validate X for `estimator`: at fit without `categories`, later with those found at fit.

    A nominal value that fit did not see counts as missing.
    """
    if isinstance(X, Table):
        return X
    fitting = categories is None
    if not isinstance(X, pd.DataFrame) and (_holds_text(X) or any(categories or ())):
        X = pd.DataFrame(X)
    if isinstance(X, pd.DataFrame):
        validate_data(estimator, X, reset=fitting, skip_check_array=True)
        columns = [column for _, column in X.items()]
        categories = categories or tuple(_categories(column) for column in columns)
        coded = [_coded(*pair) for pair in zip(columns, categories, strict=True)]
        X = pd.DataFrame(np.array(coded).T.reshape(X.shape), columns=X.columns)
    values = validate_data(estimator, X, reset=fitting, dtype=float, ensure_all_finite="allow-nan")
    table = Table.numeric(values)
    return Table(values, table.names, categories or table.categories)


def as_labels(estimator: Any, y: Any, table: Table) -> Array:
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if pd.isna(y).any():
        raise ValueError("y contains NaN or missing labels. Drop the rows that have none.")
    check_consistent_length(table.values, y)
    if y.dtype == object and infer_dtype(y) != "string":
        y = np.array(y.tolist()) if infer_dtype(y) in ("boolean", "integer") else y
    check_classification_targets(y)
    return y


def _holds_text(X: Any) -> bool:
    if isinstance(X, list):
        X = np.array(X, dtype=object)
    if not isinstance(X, np.ndarray) or X.ndim != 2 or X.dtype.kind not in "OU":
        return False
    return any(infer_dtype(column) == "string" for column in X.T)


def _categories(column: pd.Series) -> Categories:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return tuple(column.cat.categories)
    if column.dtype.kind in "mM":
        raise ValueError(f"Column '{column.name}' holds times. Turn it into numbers, or drop it.")
    if infer_dtype(column) in _NUMERIC_KINDS:
        return None
    return tuple(sorted(column.dropna().unique(), key=str))


def _coded(column: pd.Series, values: Categories) -> Array:
    if values is not None:
        codes = pd.Index(values, dtype=object).get_indexer(column.astype(object))
        return np.where(codes < 0, np.nan, codes)
    try:
        return column.to_numpy(dtype=float, na_value=np.nan)
    except ValueError as error:
        raise ValueError(f"Column '{column.name}' was numeric at fit: {error}.") from None
