"""Formats that a library reads for us: Excel, Parquet, LIBSVM and OpenML."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from dce_bench.base.errors import InputError, LimitError, listed, unknown
from dce_bench.data.formats.grid import table_in
from dce_bench.data.formats.sheet import MOST_CELLS, RawColumn, Sheet
from dce_bench.data.source import Source


@contextmanager
def _reading(what: str, cure: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own
        raise InputError(f"cannot read it as {what} ({str(error)[:200]}). {cure}") from None


def read_excel(content: bytes, source: Source) -> Sheet:
    from python_calamine import CalamineWorkbook

    with _reading("a workbook", "Save it again, or set `format`."):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if source.sheet and source.sheet not in book.sheet_names:
            raise InputError(unknown("sheet", source.sheet, book.sheet_names))
        grids = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in ([source.sheet] if source.sheet else book.sheet_names)
        }
    filled = [name for name, grid in grids.items() if grid]
    if len(filled) > 1:
        raise InputError(f"it has the sheets {listed(filled)}. Name one with `sheet`.")
    grid = grids[filled[0]] if filled else []
    rows = [(line, [as_text(cell) for cell in row]) for line, row in enumerate(grid, 1)]
    return table_in(rows[source.skip_rows or 0 :], source)


def read_parquet(content: bytes) -> Sheet:
    import pandas as pd

    with _reading("Parquet", "Save it again, or set `format`."):
        frame = pd.read_parquet(io.BytesIO(content))
    return from_frame(frame.reset_index() if any(frame.index.names) else frame)


def read_libsvm(contents: list[bytes]) -> list[Sheet]:
    """Files are read together, since none of them need mention the last feature."""
    from sklearn.datasets import load_svmlight_files

    with _reading("LIBSVM", "Mend it, or set `format`."):
        loaded = load_svmlight_files([io.BytesIO(content) for content in contents])
    sheets = []
    for X, y in zip(loaded[::2], loaded[1::2], strict=True):
        if X.shape[0] * X.shape[1] > MOST_CELLS:
            raise LimitError(
                f"{X.shape[0]:,} rows by {X.shape[1]:,} features pass the limit of "
                f"{MOST_CELLS:,} cells, as tables are held dense. Select features first."
            )
        features = [RawColumn(f"x{i}", v, "numeric") for i, v in enumerate(X.toarray().T, 1)]
        sheets.append(Sheet([RawColumn("label", y), *features], range(1, len(y) + 1), "label"))
    return sheets


def read_openml(data_id: int) -> Sheet:
    import sklearn.datasets

    with _reading(f"OpenML data set {data_id}", "Check the id and the network."):
        bunch = sklearn.datasets.fetch_openml(data_id=data_id, as_frame=True)
    sheet = from_frame(bunch.frame)
    sheet.target = next(iter(bunch.target_names or []), None)
    return sheet


def from_frame(frame: Any) -> Sheet:
    columns = []
    for name, series in frame.items():
        if series.dtype.kind in "iuf":
            values = series.to_numpy(dtype=float, na_value=np.nan)
            columns.append(RawColumn(str(name), values, "numeric"))
            continue
        pairs = zip(series, series.isna(), strict=True)
        column = RawColumn(str(name), ["" if absent else as_text(cell) for cell, absent in pairs])
        if series.dtype.name == "category" or series.dtype.kind in "mM":
            column.kind = "declared" if series.dtype.name == "category" else "date"
        columns.append(column)
    return Sheet(columns, range(1, len(frame) + 1))


def as_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell).strip()
