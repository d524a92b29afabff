"""Rows in each of the forms that a member may read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from dce_bench.base.arrays import Array
from dce_bench.base.table import Table
from dce_bench.pools.encoding import Encoder, Scale

# "table": nominal and missing values as they are. "encoded": imputed and one-hot numbers.
# "original": the caller's own DataFrame or array. "array": the same, as an array.
Form = Literal["table", "encoded", "original", "array"]


@dataclass(eq=False)
class Rows:
    table: Table
    encoder: Encoder
    original: Any = None

    @classmethod
    def for_training(cls, table: Table, scale: Scale = "none", original: Any = None) -> "Rows":
        return cls(table, Encoder(table, scale), original)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Array | slice) -> "Rows":
        original = self.original
        if original is not None:
            original = getattr(original, "iloc", original)[rows]
        return Rows(self.table[rows], self.encoder, original)

    @cached_property
    def encoded(self) -> Array:
        return self.encoder(self.table)

    def view(self, form: Form, features: Array | None, rows: Array | None = None) -> Any:
        """These features (None for all) of these rows (None for all), in the given form."""
        if form == "encoded":
            columns = None if features is None else self.encoder.columns_of(features)
            return _part(self.encoded, rows, columns)
        if form == "array":
            return _part(np.asarray(self.original), rows, features)
        if form == "original":
            original = self.table.to_frame() if self.original is None else self.original
            return _part(original, rows, features)
        kept = range(len(self.table.names)) if features is None else features
        return Table(
            _part(self.table.values, rows, features),
            tuple(self.table.names[i] for i in kept),
            tuple(self.table.categories[i] for i in kept),
        )


@dataclass(eq=False)
class Training:
    """The rows that a pool learns from. `labels` are indices into `classes`."""

    rows: Rows
    labels: Array
    classes: Array

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_features(self) -> int:
        return len(self.rows.table.names)


def _part(matrix: Any, rows: Array | None, columns: Array | None) -> Any:
    """Works on arrays and DataFrames alike."""
    if rows is not None:
        matrix = matrix.take(np.asarray(rows), axis=0)
    return matrix if columns is None else matrix.take(np.asarray(columns), axis=1)
