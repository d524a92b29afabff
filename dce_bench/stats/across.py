"""Tests across data sets (Demšar, 2006). `scores` is methods x data sets; higher is better."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from dce_bench.base.arrays import Array
from dce_bench.stats.common import gaps, holm
from dce_bench.stats.studentized import critical_range

FEWEST_FOR_FRIEDMAN = 5
TIE_RULE = "data sets on which two methods tie are left out of their Wilcoxon test"


class Friedman(NamedTuple):
    chi_square: float
    f: float  # Iman and Davenport's statistic
    p_value: float


def ranks(scores: Array) -> Array:
    """1 for the best method on each data set; tied methods share their ranks."""
    return (scores.shape[0] + 1 - np.sign(gaps(scores)).sum(axis=1)) / 2


def win_tie_loss(scores: Array) -> Array:
    """Methods x methods x 3: on how many data sets i beats, ties with and loses to j."""
    signs = np.sign(gaps(scores))
    return np.stack([(signs == sign).sum(axis=2) for sign in (1, 0, -1)], axis=2)


def friedman(scores: Array) -> Friedman:
    """Friedman's test, corrected for ties, with the p-value of Iman and Davenport."""
    from scipy.special import fdtrc

    n_methods, n_sets = scores.shape
    centred = ranks(scores) - (n_methods + 1) / 2
    if not centred.any():
        return Friedman(0.0, 0.0, 1.0)
    chi_square = (n_methods - 1) * (centred.sum(axis=1) ** 2).sum() / (centred**2).sum()
    room = n_sets * (n_methods - 1) - chi_square
    if room < 1e-9:  # every data set ranks the methods alike: count the ways that can happen
        tied = np.unique(centred[:, 0], return_counts=True)[1]
        log_orders = math.lgamma(n_methods + 1) - sum(math.lgamma(size + 1) for size in tied)
        return Friedman(chi_square, math.inf, math.exp(-log_orders * (n_sets - 1)))
    f = (n_sets - 1) * chi_square / room
    return Friedman(chi_square, f, float(fdtrc(n_methods - 1, (n_methods - 1) * (n_sets - 1), f)))


def critical_difference(n_methods: int, n_sets: int, alpha: float) -> float:
    """Nemenyi's: mean ranks further apart than this differ."""
    spread = math.sqrt(n_methods * (n_methods + 1) / (12 * n_sets))
    return critical_range(alpha, n_methods, math.inf) * spread


def fewest_for_wilcoxon(alpha: float, n_methods: int) -> int:
    """With fewer data sets, not even a clean sweep is significant after Holm's correction."""
    return math.ceil(math.log2(2 * max(math.comb(n_methods, 2), 1) / alpha))


def wilcoxon(differences: Array) -> float:
    """The two-sided p-value, exact up to 50 differences; see TIE_RULE."""
    from scipy import stats

    differences = differences.round(8)
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0
    method = "exact" if len(differences) <= 50 else "asymptotic"
    return float(stats.wilcoxon(differences, method=method).pvalue)


def wilcoxon_holm(scores: Array) -> Array:
    """Methods x methods: p-values adjusted over all pairs."""
    first, second = np.transpose(list(combinations(range(len(scores)), 2)))
    raw = np.array([wilcoxon(difference) for difference in gaps(scores)[first, second]])
    adjusted = np.ones((len(scores), len(scores)))
    adjusted[first, second] = adjusted[second, first] = holm(raw)
    return adjusted


def groups(differs: Array) -> list[range]:
    """The longest runs of methods, given in rank order, within which no pair differs."""
    found: list[range] = []
    for start in range(len(differs)):
        stop = start + 1
        while stop < len(differs) and not differs[stop, start:stop].any():
            stop += 1
        if stop - start > 1 and (not found or stop > found[-1].stop):
            found.append(range(start, stop))
    return found
