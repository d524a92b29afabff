"""Imputing, one-hot encoding and scaling, fitted on training rows alone."""

from typing import Literal

import numpy as np

from dce_bench.base.arrays import Array
from dce_bench.base.errors import LimitError
from dce_bench.base.table import Table

Scale = Literal["none", "standard", "minmax"]

MOST_ONE_HOT_COLUMNS = 10_000


def check_width(table: Table) -> None:
    if table.arity.sum() > MOST_ONE_HOT_COLUMNS:
        widest = int(table.arity.argmax())
        raise LimitError(
            f"one-hot encoding needs {table.arity.sum():,} columns; the limit is "
            f"{MOST_ONE_HOT_COLUMNS:,}. Column '{table.names[widest]}' alone has "
            f"{table.arity[widest]:,} values: drop it, or merge its values."
        )


class Encoder:
    """A missing number becomes the median. A nominal feature becomes one 0/1 column for each
    value in the training rows; a missing or unseen value is 0 in all of them.
    """

    def __init__(self, table: Table, scale: Scale = "none") -> None:
        check_width(table)
        self.nominal_values = {
            feature: _known(np.unique(table.values[:, feature]))
            for feature in np.flatnonzero(table.arity)
        }
        widths = np.ones(len(table.names), dtype=int)
        for feature, values in self.nominal_values.items():
            widths[feature] = len(values)
        self.sources = np.repeat(np.arange(len(widths)), widths)  # the feature behind each column
        self.one_hot = table.arity[self.sources] > 0

        self.medians = _medians(table.values)
        self.shift, self.spread = np.zeros(len(self.sources)), np.ones(len(self.sources))
        if scale != "none":
            plain = self(table)
            shift = plain.mean(axis=0) if scale == "standard" else plain.min(axis=0)
            spread = plain.std(axis=0) if scale == "standard" else np.ptp(plain, axis=0)
            self.shift = np.where(self.one_hot, 0, shift)
            self.spread = np.where(self.one_hot | (np.ptp(plain, axis=0) == 0), 1, spread)

    def __call__(self, table: Table) -> Array:
        encoded = np.where(np.isnan(table.values), self.medians, table.values)
        if self.nominal_values:
            encoded = encoded.take(self.sources, axis=1)
        for feature, values in self.nominal_values.items():
            encoded[:, self.sources == feature] = table.values[:, [feature]] == values
        encoded -= self.shift
        encoded /= self.spread
        return encoded

    def columns_of(self, features: Array | None) -> Array:
        """The encoded columns that stand for these features; None means all."""
        if features is None:
            return np.arange(len(self.sources))
        wanted = np.zeros(len(self.medians), dtype=bool)
        wanted[features] = True
        return np.flatnonzero(wanted[self.sources])


def _medians(values: Array) -> Array:
    """Of each column's known values, or 0. Sorting is several times quicker than np.nanmedian."""
    ordered = values.T.copy()
    ordered.sort(axis=1)  # NaN sorts last
    columns, n_known = np.arange(len(ordered)), (~np.isnan(ordered)).sum(axis=1)
    return np.nan_to_num(
        ordered[columns, (n_known - 1) // 2] / 2 + ordered[columns, n_known // 2] / 2
    )


def _known(values: Array) -> Array:
    """The values that are not missing; a lone 0 if there are none."""
    known = values[~np.isnan(values)]
    return known if len(known) else np.zeros(1)
