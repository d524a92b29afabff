import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from dce_bench import NearestNeighborClassifier


def test_confidence_by_hand():
    model = NearestNeighborClassifier().fit([[0], [1], [5]], ["a", "a", "b"])
    assert model.predict([[2], [4.5], [5]]).tolist() == ["a", "b", "b"]
    assert_allclose(model.predict_confidence([[2], [4.5], [5]]), [2 / 4, 3 / 4, 1])


def test_a_training_row_is_left_out_when_it_is_judged():
    model = NearestNeighborClassifier().fit([[0], [1], [5]], [0, 0, 1])
    supports, confidence = model.judge([[0], [1], [5]], leave_out=np.arange(3))
    assert supports.argmax(axis=1).tolist() == [0, 0, 0]
    assert_allclose(confidence, [4 / 6, 3 / 5, 1])


def test_agrees_with_all_distances_and_gives_ties_to_the_earlier_row():
    rng = np.random.default_rng(0)
    X, y = rng.integers(6, size=(1500, 5)).astype(float), rng.integers(2, size=1500)
    distances = cdist(X, X) + np.diag(np.full(1500, np.inf))
    labels = y[distances.argmin(axis=1)]
    near, other = distances.min(axis=1), np.where(y == labels[:, None], np.inf, distances).min(1)
    supports, confidence = NearestNeighborClassifier().fit(X / 7, y).judge(X / 7, np.arange(1500))
    assert_array_equal(supports.argmax(axis=1), labels)
    assert_allclose(confidence, (other - near) / np.maximum(other + near, 1e-9), atol=1e-12)
