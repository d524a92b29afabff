"""Pools that come from scikit-learn: lists of classifiers and ensembles, fitted or not."""

from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier

from dce_bench.base.arrays import Array
from dce_bench.base.errors import listed
from dce_bench.pools.generators import Listed, Mixed, PoolGenerator
from dce_bench.pools.members import Fitted, Member
from dce_bench.pools.rows import Form, Training

_SAMPLING_ENSEMBLES = (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)


def as_generator(pool: Any) -> PoolGenerator:
    """What trains `pool` afresh."""
    if pool is None:
        return Mixed()
    if isinstance(pool, PoolGenerator):
        return clone(pool).check()
    if isinstance(pool, VotingClassifier | StackingClassifier):
        pool = pool.estimators
    if isinstance(pool, list | tuple):
        return Listed(_classifiers(pool)).check()
    if isinstance(pool, _SAMPLING_ENSEMBLES):
        return FromEnsemble(pool)
    raise ValueError(
        f"{type(pool).__name__} is not a pool. Give a list of classifiers, a bagging, forest, "
        "AdaBoost or voting ensemble, a pool generator, or None."
    )


class FromEnsemble(PoolGenerator):
    """The members that a scikit-learn ensemble draws, as recipes that can be trained again."""

    def learner(self) -> Any:
        inner = getattr(self.base, "estimator", None)
        return DecisionTreeClassifier() if inner is None else clone(inner)

    def members(self, training: Training, rng: Generator) -> list[Member]:
        ensemble = clone(self.base)
        if ensemble.get_params().get("random_state", 0) is None:
            ensemble.set_params(random_state=int(rng.integers(2**31)))
        X, y = training.rows.encoded, training.classes[training.labels]
        learners = ensemble.fit(X, y).estimators_
        if isinstance(ensemble, AdaBoostClassifier):
            members, weights = [], np.ones(len(y))
            for learner, say in zip(learners, ensemble.estimator_weights_, strict=False):
                members.append(Member(learner, weights=weights))
                weights = weights * np.exp(say * (learner.predict(X) != y))
                weights /= weights.mean()
            return members
        samples = getattr(ensemble, "estimators_samples_", [None] * len(learners))
        sources = training.rows.encoder.sources
        features = [np.unique(sources[f]) for f in getattr(ensemble, "estimators_features_", [])]
        return [
            Member(learner, rows, features[i] if features else None)
            for i, (learner, rows) in enumerate(zip(learners, samples, strict=True))
        ]


def adopt(pool: Any, y: Array, n_features: int, names: Array | None) -> tuple[list[Fitted], Array]:
    """The members of a fitted pool, and the classes that they and `y` know between them."""
    pool = pool.estimator if isinstance(pool, FrozenEstimator) else pool
    is_list = isinstance(pool, list | tuple)
    models = _classifiers(pool) if is_list else list(getattr(pool, "estimators_", []))
    if not models or not all(hasattr(model, "classes_") for model in models):
        raise NotFittedError(
            "cv='prefit' needs a fitted ensemble, or a list of fitted classifiers. "
            "Fit the pool first, or give cv a number of folds."
        )
    # Most ensembles train their members on the indices of the classes, not on the labels.
    by_index = not is_list and not isinstance(pool, AdaBoostClassifier)
    known = [pool.classes_[m.classes_.astype(int)] if by_index else m.classes_ for m in models]

    theirs, ours = set(np.concatenate(known).tolist()), set(np.unique(y).tolist())
    only_indices = is_list and theirs == set(range(len(theirs))) and theirs - ours and ours - theirs
    if only_indices or not theirs & ours:
        raise ValueError(
            f"The pool's classes are {listed(sorted(theirs))}, but y has {listed(sorted(ours))}. "
            "If the members come from an ensemble's estimators_, pass the ensemble itself."
        )
    dtype = object if y.dtype.kind in "US" else y.dtype
    classes = np.array(sorted(theirs | ours), dtype=dtype)
    features = getattr(pool, "estimators_features_", [None] * len(models))
    # Listed members check their input themselves, except trees, which are read rather than called.
    for fitted in [model for model in models if hasattr(model, "tree_")] if is_list else [pool]:
        if (width := getattr(fitted, "n_features_in_", n_features)) != n_features:
            raise ValueError(
                f"X has {n_features} features, but the pool was fitted on {width}. If its members "
                "come from an ensemble's estimators_, pass the ensemble itself."
            )
        fitted_on = getattr(fitted, "feature_names_in_", None)
        if names is not None and fitted_on is not None and list(names) != list(fitted_on):
            raise ValueError(
                "X must have the columns that the pool was fitted on, in the same order."
            )
    # Bagging, forests and AdaBoost hand their members arrays, whatever they were given.
    form: Form = "array" if isinstance(pool, _SAMPLING_ENSEMBLES) else "original"
    return [
        Fitted(model, np.searchsorted(classes, labels), own, form)
        for model, labels, own in zip(models, known, features, strict=True)
    ], classes


def _classifiers(items: Any) -> list[Any]:
    """Accepts (name, classifier) pairs too."""
    found = [item[1] if isinstance(item, tuple) else item for item in items]
    return [item for item in found if not (isinstance(item, str) and item == "drop")]
