"""Choosing a node's split by gain ratio."""

import numpy as np
from numba import njit

from dce_bench.base.arrays import Array
from dce_bench.learners.c45.tree import LEAF, TOLERANCE

_LEAST_GAP = 1e-5  # no cut lies between values closer than this
_NO_SPLIT = (-1.0, 0.0, np.nan)


@njit(cache=True, inline="always")
def _x_log_x(weight: float) -> float:
    return weight * np.log2(weight) if weight > TOLERANCE else 0.0


@njit(cache=True)
def _information(weights: Array) -> float:
    """Entropy in bits, times the total weight."""
    total, terms = 0.0, 0.0
    for weight in weights:
        total += weight
        terms += _x_log_x(weight)
    return _x_log_x(total) - terms


@njit(cache=True)
def _nominal_split(
    values: Array, labels: Array, weights: Array, arity: int, n_classes: int, least: float
) -> tuple[float, float, float]:
    """The gain and split information of one branch for each value. Gain is -1 if it won't do."""
    table, known = np.zeros((arity, n_classes)), np.zeros(n_classes)
    sizes = np.zeros(arity + 1)  # the last is the unknown branch
    for i in range(len(values)):
        if np.isnan(values[i]):
            sizes[arity] += weights[i]
        else:
            table[int(values[i]), labels[i]] += weights[i]
            sizes[int(values[i])] += weights[i]
            known[labels[i]] += weights[i]
    saved, large = _information(known), 0
    for value in range(arity):
        saved -= _information(table[value])
        large += sizes[value] > least - TOLERANCE
    if large < 2:
        return _NO_SPLIT
    total = sizes.sum()
    return (saved / total if saved > TOLERANCE else 0.0), _information(sizes) / total, np.nan


@njit(cache=True)
def _numeric_split(
    values: Array, labels: Array, weights: Array, order: Array, counts: Array, least: float
) -> tuple[float, float, float]:
    """The corrected gain, split information and midpoint of the best cut. NaN sorts last."""
    left, right = np.zeros(len(counts)), counts.copy()
    n_known = len(order)
    while n_known and np.isnan(values[order[n_known - 1]]):
        n_known -= 1
        right[labels[order[n_known]]] -= weights[order[n_known]]
    total, known = counts.sum(), right.sum()
    least_side = max(least, min(0.1 * known / len(counts), 25.0)) - TOLERANCE
    before = _information(right)

    n_cuts, on_left = 0, 0.0
    best_gain, best_left, midpoint = 0.0, 0.0, np.nan
    for i in range(n_known - 1):
        row = order[i]
        left[labels[row]] += weights[row]
        right[labels[row]] -= weights[row]
        on_left += weights[row]
        here, following = values[row], values[order[i + 1]]
        if here + _LEAST_GAP < following and min(on_left, known - on_left) > least_side:
            n_cuts += 1
            gain = (before - _information(left) - _information(right)) / total
            if gain > best_gain + TOLERANCE:
                best_gain, best_left = gain, on_left
                midpoint = here / 2 + following / 2
                midpoint = midpoint if midpoint < following else here
    best_gain -= np.log2(max(n_cuts, 1)) / total
    if best_gain < TOLERANCE:
        return _NO_SPLIT
    sizes = np.array([best_left, known - best_left, total - known])
    return best_gain, _information(sizes) / total, midpoint


@njit(cache=True)
def choose_split(
    columns: Array,
    arity: Array,
    averaged: Array,
    rows: Array,
    labels: Array,
    weights: Array,
    orders: Array,
    counts: Array,
    least: float,
) -> tuple[int, float]:
    """The feature to split on, or LEAF, and for a numeric one the midpoint of its cut.

    `orders` sorts the node's rows by each numeric feature in turn. `averaged` marks the features
    whose gains make up the average that a feature must reach.
    """
    found = np.empty((len(columns), 3))
    values = np.empty(len(rows))
    n_numeric, gain_sum, n_gains = 0, 0.0, 0
    for feature in range(len(columns)):
        for i in range(len(rows)):
            values[i] = columns[feature, rows[i]]
        if arity[feature]:
            split = _nominal_split(values, labels, weights, arity[feature], len(counts), least)
        else:
            split = _numeric_split(values, labels, weights, orders[n_numeric], counts, least)
            n_numeric += 1
        found[feature, 0], found[feature, 1], found[feature, 2] = split
        if split[0] >= 0 and averaged[feature]:
            gain_sum += split[0]
            n_gains += 1

    best, best_ratio = LEAF, 0.0
    for feature in range(len(columns) if n_gains else 0):
        gain, information = found[feature, 0], found[feature, 1]
        eligible = gain >= gain_sum / n_gains - 1e-3 and information > 0
        if eligible and gain / information > best_ratio + TOLERANCE:
            best, best_ratio = feature, gain / information
    return best, found[best, 2]
