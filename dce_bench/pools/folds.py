"""Stratified splits that work for any class sizes, and whatever the classes are called."""

from collections.abc import Iterator

import numpy as np

from dce_bench.base.arrays import Array

Split = tuple[Array, Array]


def stratified_folds(labels: Array, n_folds: int, rng: np.random.Generator) -> Iterator[Split]:
    """Shuffle each class and deal the rows out like cards. Yields (kept, held-out) rows."""
    fold = np.empty(len(labels), dtype=int)
    fold[_shuffled_by_class(labels, rng)] = np.arange(len(labels)) % n_folds
    for held in range(min(n_folds, len(labels))):
        yield np.flatnonzero(fold != held), np.flatnonzero(fold == held)


def stratified_holdout(labels: Array, share: float, rng: np.random.Generator) -> Split:
    size = min(max(round(share * len(labels)), 1), len(labels) - 1)
    evenly = ((np.arange(size) + 0.5) * len(labels) / size).astype(int)
    held = np.zeros(len(labels), dtype=bool)
    held[_shuffled_by_class(labels, rng)[evenly]] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


def _shuffled_by_class(labels: Array, rng: np.random.Generator) -> Array:
    _, first_row, classes = np.unique(labels, return_index=True, return_inverse=True)
    shuffled = rng.permutation(len(labels))
    return shuffled[np.argsort(first_row[classes[shuffled]], kind="stable")]
