import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn.datasets import load_breast_cancer, load_iris

from dce_bench import QDAClassifier
from dce_bench.learners.gaussian import QDA, Moments, QDABank

X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize("priors", ["frequency", "equal"])
def test_posteriors_agree_with_scipys_densities(priors):
    classes = [X[:120][y[:120] == label] for label in range(3)]
    joint = np.column_stack(
        [
            multivariate_normal(rows.mean(axis=0), np.cov(rows.T)).pdf(X)
            * (len(rows) if priors == "frequency" else 1)
            for rows in classes
        ]
    )
    ours = QDAClassifier(priors=priors, ridge=1e-12).fit(X[:120], y[:120]).predict_proba(X)
    assert_allclose(ours, joint / joint.sum(axis=1, keepdims=True), atol=1e-8)


@pytest.mark.parametrize(
    "changed", [X / 100, X * 1e6, X + 1e7, np.column_stack([X, np.full(150, 0.1)])]
)
def test_scale_shift_and_a_constant_column_change_nothing(changed):
    plain = QDAClassifier().fit(X, y).predict_proba(X)
    assert_allclose(QDAClassifier().fit(changed, y).predict_proba(changed), plain, atol=1e-6)


def test_it_fits_wdbc_and_a_class_with_fewer_rows_than_features():
    cancer = load_breast_cancer(return_X_y=True)
    assert QDAClassifier().fit(*cancer).score(*cancer) > 0.97
    assert_array_equal(QDAClassifier().fit(X[:103], y[:103]).predict(X[:103]), y[:103])


def test_the_bank_equals_members_fitted_one_by_one():
    subsets = [np.array(subset) for subset in ([0], [3, 1], [0, 1, 2], [0, 1, 2, 3])]
    moments = Moments.of(X + 1000, y, 4)  # the fourth class has no rows
    bank = QDABank([QDA().solve(moments.only(subset)) for subset in subsets], subsets, 4)
    together, labels = np.empty((150, 4, 4)), np.empty((150, 4), dtype=int)
    bank.fill(X + 1000, together, labels)
    assert_array_equal(labels, together.argmax(axis=2))
    for member, subset in enumerate(subsets):
        alone = QDAClassifier().fit(X[:, subset], y).predict_proba(X[:, subset])
        assert_allclose(together[:, member], np.column_stack([alone, np.zeros(150)]), atol=1e-8)
