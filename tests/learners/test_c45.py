import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dce_bench import C45Classifier
from dce_bench.data import catalogue
from dce_bench.learners.c45.pruning import estimated_errors

# Quinlan's days for golf.
WEATHER = pd.DataFrame(
    {
        "outlook": list("ssorrrossrsoor"),
        "humidity": [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91],
        "windy": list("ftfffttfffttft"),
    }
)
PLAY = list("nnyyynynyyyyyn")


def day(outlook, humidity, windy):
    return pd.DataFrame([[outlook, humidity, windy]], columns=WEATHER.columns)


@pytest.mark.parametrize(
    ("name", "leaves", "nodes", "hits"),
    [
        ("iris", 5, 9, 147),
        ("pima", 20, 39, 646),
        ("glass", 30, 59, 206),
        ("ionosphere", 18, 35, 350),
        ("vote", 6, 11, 423),
    ],
)
def test_gives_the_trees_of_j48(name, leaves, nodes, hits):
    data = catalogue.load(name)
    X = data.table.to_frame()
    tree = C45Classifier().fit(X, data.labels)
    assert (tree.get_n_leaves(), tree.get_n_nodes()) == (leaves, nodes)
    assert (tree.predict(X) == data.labels).sum() == hits


def test_the_textbook_tree():
    tree = C45Classifier().fit(WEATHER, PLAY)
    assert (tree.get_n_leaves(), tree.get_n_nodes(), tree.get_depth()) == (5, 8, 2)
    # The sunny days' cut lies between 70 and 85, and moves down to a value that occurs: 75.
    assert [tree.predict(day("s", h, "f"))[0] for h in (75, 76)] == ["y", "n"]
    assert_allclose(tree.predict_confidence(day("o", 80, "f")), [(4 + 1) / (4 + 2)])


@pytest.mark.parametrize("outlook", [None, "never seen"])
def test_an_unknown_value_goes_down_every_branch(outlook):
    # Sunny (5 of 14) and humid says no; overcast (4) and rainy without wind (5) say yes.
    found = C45Classifier().fit(WEATHER, PLAY).predict_proba(day(outlook, 90, "f"))
    assert_allclose(found, [[5 / 14, 9 / 14]])


def test_estimated_errors_by_hand():
    def estimate(*counts):
        return estimated_errors(np.array(counts, dtype=float), 0.25, 0.6745)

    assert estimate(6, 0) == pytest.approx(6 * 0.2063, abs=1e-3)  # 1 - 0.25^(1/6)
    assert estimate(15, 1) == pytest.approx(2.476, abs=1e-3)  # Wilson's bound at 1.5 / 16
    assert estimate(15.5, 0.5) == pytest.approx((estimate(16, 0) + estimate(15, 1)) / 2)


def test_a_weight_counts_as_so_many_rows():
    data = catalogue.load("soybean")
    X, times = data.table.to_frame(), np.random.default_rng(0).integers(3, size=683)
    weighted = C45Classifier().fit(X, data.labels, sample_weight=times)
    repeated = C45Classifier().fit(X.loc[X.index.repeat(times)], data.labels.repeat(times))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-9)


def test_a_tree_deeper_than_the_stack():
    # Each column singles out one pair of rows, so the tree is a chain.
    X = np.eye(1100).repeat(2, axis=0)
    X, y = np.vstack([X, np.zeros((2, 1100))]), np.repeat([1, 0], [2200, 2])
    weights = np.where(y == 0, 1e4, 25)
    tree = C45Classifier(subtree_raising=False).fit(X, y, sample_weight=weights)
    assert tree.get_depth() == 1100
    assert_array_equal(tree.predict(X), y)
