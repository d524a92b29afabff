"""Tests within one data set. `scores` is methods x folds, and higher is better."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dce_bench.base.arrays import Array
from dce_bench.stats.common import exact_ties, gaps, holm, standardised
from dce_bench.stats.studentized import critical_range, upper_tail

Pairs = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Tukey:
    """`q[i, j]` is the studentized lead of group i over group j; `f` is the ANOVA's statistic."""

    q: Array
    f: float
    degrees: int

    def better(self, alpha: float) -> Array:
        """Whether i is significantly better than j. Far quicker than the p-values."""
        return self.q > critical_range(alpha, len(self.q), self.degrees)

    def p_value(self, i: int, j: int) -> float:
        return upper_tail(abs(self.q[i, j]), len(self.q), self.degrees)

    def anova_p(self) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(len(self.q) - 1, self.degrees, self.f))


def tukey_kramer(groups: Sequence[Array] | Array) -> Tukey:
    """One-way ANOVA with Tukey's test, in Kramer's form for groups of unequal size."""
    sizes, means = np.array([(len(group), np.mean(group)) for group in groups]).T
    residual = sum(np.var(group) * len(group) for group in groups)
    return _tukey(means, sizes, residual, int(sizes.sum()) - len(sizes))


def tukey_blocked(scores: Array) -> Tukey:
    """Two-way ANOVA with folds as blocks, so that an easy or hard fold is not taken for noise."""
    (n_methods, n_folds), means = scores.shape, scores.mean(axis=1)
    residual = ((scores - means[:, None] - scores.mean(axis=0) + means.mean()) ** 2).sum()
    return _tukey(means, np.full(n_methods, n_folds), residual, (n_methods - 1) * (n_folds - 1))


def _tukey(means: Array, sizes: Array, residual: float, degrees: int) -> Tukey:
    variance = np.array(residual / degrees)
    between = sizes @ exact_ties(means - sizes @ means / sizes.sum()) ** 2 / (len(means) - 1)
    errors = np.sqrt(variance / 2 * (1 / sizes[:, None] + 1 / sizes))
    return Tukey(standardised(gaps(means), errors), float(standardised(between, variance)), degrees)


def corrected_t(scores: Array, pairs: Pairs, test_to_train: float) -> Array:
    """Two-sided p-values of Nadeau and Bengio's test, adjusted by Holm over these pairs."""
    from scipy.special import stdtr

    lead, error = _lead_and_error(scores, pairs, test_to_train)
    return holm(2 * stdtr(scores.shape[1] - 1, -np.abs(standardised(lead, error))))


def bayes_correlated_t(scores: Array, pairs: Pairs, test_to_train: float, rope: float) -> Array:
    """Pairs x 3: the chances that the first is better, within `rope` of the second, and worse.

    After Corani and Benavoli (2015).
    """
    from scipy.special import stdtr

    lead, error = _lead_and_error(scores, pairs, test_to_train)
    better, worse = (
        np.where(error > 0, stdtr(scores.shape[1] - 1, standardised(excess, error)), excess > 0)
        for excess in (exact_ties(lead - rope), exact_ties(-lead - rope))
    )
    return np.column_stack([better, np.maximum(1 - better - worse, 0), worse])


def _lead_and_error(scores: Array, pairs: Pairs, test_to_train: float) -> tuple[Array, Array]:
    first, second = np.transpose(pairs)
    differences = exact_ties(scores[first] - scores[second])
    variance = differences.var(axis=1, ddof=1) * (1 / scores.shape[1] + test_to_train)
    return exact_ties(differences.mean(axis=1)), exact_ties(np.sqrt(variance))
