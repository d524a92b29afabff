import numpy as np
import pytest
from sklearn.base import clone

from dce_bench import make_method
from dce_bench.base.errors import InputError


def test_a_setting_is_reached_by_name_or_by_path():
    method = make_method("fm-lm", threshold=0.9).set_params(k=np.int64(5))
    assert (method.k, method.rule.threshold) == (5, 0.9)
    assert clone(method).set_params(rule__threshold=0.5).get_params()["rule__threshold"] == 0.5
    assert method.rule.threshold == 0.9
    assert make_method("fm-lm").rule.threshold == 0.8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"treshold": 1}, "Did you mean 'threshold'"),
        ({"threshold": 1.5}, "threshold should be less than or equal to 1"),
        ({"threshold": float("nan")}, "threshold should be"),
        ({"k": 0}, "k should be greater than or equal to 1"),
        ({"k": True}, "k should be"),
        ({"k": None}, "k needs a number"),
        ({"distance": "manhatan"}, "Did you mean 'manhattan'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        make_method("fm-lm", **settings)
