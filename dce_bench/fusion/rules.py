"""Rules: from the members' confidences to their weights."""

import math
from typing import Literal

import numpy as np

from dce_bench.base.arrays import Array, settled
from dce_bench.base.parts import Count, Fraction, Part, Share
from dce_bench.fusion.evidence import Region

# "earlier" prefers the earlier member. "numpy" leaves ties to NumPy's default sort, as DESlib
# does: the same on every run, but not on every kind of processor.
Ties = Literal["earlier", "numpy"]


class Rule(Part):
    """Subclasses write `__call__`. A member that may not vote has confidence -inf."""

    def __call__(self, confidence: Array, region: Region) -> Array:
        """Queries x members, not negative. Where a row is all zero, members count equally."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__.")


class Proportional(Rule):
    """Weight each member by its confidence (equation 8)."""

    def __call__(self, confidence: Array, region: Region) -> Array:
        return np.maximum(confidence, 0)


class Filter(Rule):
    """Keep the members that reach the threshold; if none does, the most confident."""

    threshold: Fraction = 0.8

    def __call__(self, confidence: Array, region: Region) -> Array:
        # Stored supports have single precision, in which 0.9 is a little less than 0.9.
        best = confidence.max(axis=1, keepdims=True)
        return confidence >= np.minimum(self.threshold - 1e-7, best - 1e-12)


class Above(Rule):
    """Keep the members above the threshold, by default 1 / classes; if none is, all."""

    threshold: float | None = None

    def __call__(self, confidence: Array, region: Region) -> Array:
        threshold = 1 / region.query.n_classes if self.threshold is None else self.threshold
        return confidence > threshold + 1e-12


class Best(Rule):
    """Keep the most confident member; of several, the earliest."""

    def __call__(self, confidence: Array, region: Region) -> Array:
        return np.arange(confidence.shape[1]) == settled(confidence).argmax(axis=1)[:, None]


class AllBest(Rule):
    """Keep every member that ties for the highest confidence."""

    def __call__(self, confidence: Array, region: Region) -> Array:
        return confidence >= confidence.max(axis=1, keepdims=True) - 1e-12


class Top(Rule):
    """Keep the most confident share of the pool, or the `size` most confident members."""

    keep: Share = 0.4
    size: Count | None = None
    ties: Ties = "earlier"

    def __call__(self, confidence: Array, region: Region) -> Array:
        size = self.size or share_of(self.keep, confidence.shape[1])
        return marked(ranking(confidence, self.ties)[:, :size], confidence.shape[1])


class AccurateThenDiverse(Rule):
    """Of the most confident members, keep those whose mistakes others share least (Soares)."""

    accurate: Share = 0.5
    diverse: Share = 0.3
    ties: Ties = "numpy"

    def __call__(self, confidence: Array, region: Region) -> Array:
        n_members = confidence.shape[1]
        shortlist = ranking(confidence, self.ties)[:, : share_of(self.accurate, n_members)]
        wrong = ~region.correct
        others_wrong = wrong.sum(axis=2) - 1.0
        double_faults = np.einsum("qk,qkm->qm", others_wrong, wrong)
        order = ranking(-np.take_along_axis(double_faults, shortlist, axis=1), self.ties)
        kept = order[:, : math.ceil(self.diverse * n_members - 1e-9)]
        return marked(np.take_along_axis(shortlist, kept, axis=1), n_members)


def share_of(share: float, n_members: int) -> int:
    """A share of the pool, rounded down, and at least one member."""
    return max(1, int(share * n_members + 1e-9))


def ranking(merit: Array, ties: Ties = "earlier") -> Array:
    """Indices along the last axis, highest merit first."""
    if ties == "numpy":
        return np.argsort(merit.astype(float), axis=-1)[..., ::-1]
    return np.argsort(-merit, axis=-1, kind="stable")


def marked(members: Array, n_members: int) -> Array:
    """Rows x members: true for the members that each row lists."""
    mask = np.zeros((len(members), n_members), dtype=bool)
    np.put_along_axis(mask, members, True, axis=1)
    return mask
