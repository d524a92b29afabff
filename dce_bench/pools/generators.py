"""Pool generators: each says which members a pool has."""

import math
from dataclasses import field
from itertools import combinations
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from annotated_types import Le
from numpy.random import Generator

from dce_bench.base.errors import LimitError, SettingError, unknown
from dce_bench.base.parts import Count, Part, Positive, import_part
from dce_bench.pools.bases import BASES, check_base_name, make_learner
from dce_bench.pools.encoding import Scale
from dce_bench.pools.members import Member, train
from dce_bench.pools.pool import Pool
from dce_bench.pools.rows import Training

MOST_MEMBERS = 10_000


class PoolGenerator(Part):
    """Subclasses write `members`. `base` is a short name, an import path or a classifier."""

    letter: ClassVar[str] = ""  # marks the pool in tables
    default_scale: ClassVar[Scale] = "none"
    base: Any = "tree"
    base_params: dict[str, Any] = field(default_factory=dict)

    def members(self, training: Training, rng: Generator) -> list[Member]:
        raise NotImplementedError(f"{type(self).__name__} must define members(training, rng).")

    def learner(self) -> Any:
        """The unfitted base learner; also what `nc` trains alone."""
        return make_learner(self.base, self.base_params)

    def check(self) -> Self:
        check_base_name(self.base)
        super().check()
        if (size := getattr(self, "size", 0)) > MOST_MEMBERS:
            raise SettingError(f"size is {size:,}; the limit is {MOST_MEMBERS:,} members.", "size")
        return self

    def check_learners(self) -> None:
        """Import and build the learners, so that a fault in them shows before any work."""
        if self.base_params or self.base not in list(BASES):  # a bare short name cannot fail
            self.learner()

    def check_features(self, n_features: int) -> None:
        """Raise an InputError if the pool cannot be made from this many features."""


class Bagging(PoolGenerator):
    """Each member learns from a bootstrap sample of the rows."""

    letter = "B"
    size: Count = 20
    sample: Annotated[Positive, Le(10)] = 1.0  # the size of each bootstrap, as a share of the rows

    def members(self, training: Training, rng: Generator) -> list[Member]:
        learner, n_rows = self.learner(), len(training)
        draws = max(1, round(self.sample * n_rows))
        return [
            Member(learner, rows=rng.integers(n_rows, size=draws, dtype=np.int32))
            for _ in range(self.size)
        ]


class FeatureSubsets(PoolGenerator):
    """One member for every subset of the features of the given sizes."""

    letter = "M"
    features: Count | list[Count] | Literal["all"] = "all"

    def members(self, training: Training, rng: Generator) -> list[Member]:
        learner, n_features = self.learner(), training.n_features
        self.check_features(n_features)
        return [
            Member(learner, features=np.array(subset))
            for size in self._sizes(n_features)
            for subset in combinations(range(n_features), size)
        ]

    def check_features(self, n_features: int) -> None:
        total = 0
        for size in self._sizes(n_features):
            _check_subset_size(size, n_features)
            total += math.comb(n_features, size)
            if total > MOST_MEMBERS:
                raise LimitError(
                    f"subsets of {n_features} features with `features: {self.features}` make more "
                    f"members than the limit of {MOST_MEMBERS:,}. Give a smaller `features`, or "
                    "use `generator: random-subsets`."
                )

    def _sizes(self, n_features: int) -> list[int]:
        if self.features == "all" or self.features == []:
            return list(range(1, n_features + 1))
        return [self.features] if isinstance(self.features, int) else sorted(set(self.features))


class RandomSubsets(PoolGenerator):
    """Each member sees a random subset of the features: a number of them, or a share below 1."""

    letter = "M"
    size: Count = 20
    features: Positive = 0.5

    def members(self, training: Training, rng: Generator) -> list[Member]:
        learner, n_features = self.learner(), training.n_features
        self.check_features(n_features)
        width = math.ceil(self.features * (n_features if self.features < 1 else 1) - 1e-9)
        return [
            Member(learner, features=np.sort(rng.choice(n_features, width, replace=False)))
            for _ in range(self.size)
        ]

    def check_features(self, n_features: int) -> None:
        _check_subset_size(math.ceil(self.features), n_features)


class Boosting(PoolGenerator):
    """AdaBoost (SAMME) by resampling: rows that the last member got wrong are drawn more often."""

    letter = "A"
    size: Count = 20

    def members(self, training: Training, rng: Generator) -> list[Member]:
        learner, n_rows, n_classes = self.learner(), len(training), len(training.classes)
        members, weights = [], np.ones(n_rows)
        for _ in range(self.size):
            weights /= weights.sum()
            drawn = rng.choice(n_rows, n_rows, p=weights)
            members.append(Member(learner, rows=drawn, seed=int(rng.integers(1, 2**31))))
            pool = Pool(train(members[-1:], training), n_classes, training.rows.encoder)
            labels = pool.outputs(training.rows, are_training_rows=True).labels[:, 0]
            wrong = labels != training.labels
            error = weights[wrong].sum()
            if 0 < error < 1 - 1 / n_classes:
                weights[wrong] *= (n_classes - 1) * (1 - error) / error
            else:  # where AdaBoost would stop, start again, so that the pool reaches its size
                weights = np.ones(n_rows)
        return members


class Listed(PoolGenerator):
    """One member for each learner that `base` lists, on all rows and features."""

    def learners(self) -> list[Any]:
        return [make_learner(base, self.base_params) for base in self._bases()]

    def members(self, training: Training, rng: Generator) -> list[Member]:
        return [Member(learner) for learner in self.learners()]

    def learner(self) -> Any:
        return self.learners()[0]

    def check(self) -> Self:
        if not self._bases():
            raise SettingError("the pool is empty. List at least one classifier.", "base")
        for base in self._bases():
            check_base_name(base)
        return super().check()

    def _bases(self) -> list[Any]:
        return list(self.base) if isinstance(self.base, list | tuple) else [self.base]


class Mixed(Listed):
    """A few fast, strong and unlike learners, each with the preprocessing that it needs."""

    default_scale = "standard"
    base: None = None

    def learners(self) -> list[Any]:
        from dce_bench.pools.mixed import mixed_learners

        return mixed_learners()

    def check_learners(self) -> None:
        if self.base_params:
            raise SettingError("the mixed pool has no base_params. Remove them.", "base_params")


class Single(PoolGenerator):
    """A pool of one, for a learner that is run alone: `base`, or that of another generator."""

    like: PoolGenerator | None = None

    @classmethod
    def of(
        cls, pool: PoolGenerator, base: str | None = None, params: dict[str, Any] | None = None
    ) -> Self:
        return cls(base, params or {}) if base else cls(like=pool)

    def learner(self) -> Any:
        return self.like.learner() if self.like else super().learner()

    def members(self, training: Training, rng: Generator) -> list[Member]:
        return [Member(self.learner())]


def _check_subset_size(size: int, n_features: int) -> None:
    if size > n_features:
        raise SettingError(f"`features` asks for {size}, but there are {n_features}. Lower it.")


GENERATORS: dict[str, type[PoolGenerator]] = {
    "mixed": Mixed,
    "bagging": Bagging,
    "subsets": FeatureSubsets,
    "random-subsets": RandomSubsets,
    "boosting": Boosting,
    "list": Listed,
}


def make_generator(name: str, **settings: Any) -> PoolGenerator:
    """Build a generator from its name, or from the import path of its class."""
    if name not in GENERATORS and "." not in name:
        raise SettingError(unknown("generator", name, GENERATORS), "generator")
    generator = GENERATORS[name]() if name in GENERATORS else import_part(name, PoolGenerator)
    return generator.set_params(**settings).check()
