import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches

FRAME = pd.DataFrame({"a": [1.0, np.nan], "b": ["x", None]}, ["r1", "r2"])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (FRAME.iloc[::-1, ::-1], FRAME),
        (pd.Series([1, 2], [7, 5]), pd.Series([2, 1], ["5", "7"])),
        ([1, 2], pd.Series([1.0, 2 + 1e-13], ["a", "b"])),
        ({"x": [np.inf, None]}, {"x": np.array([np.inf, np.nan])}),
        (3, pd.Series([3.0], ["named"])),
        ([[1, 2], [3, 4]], np.array([[1, 2], [3, 4]])),
        (pd.array([1, None]), [1, np.nan]),
    ],
)
def test_equal_values_match(ours, theirs):
    assert_matches(ours, theirs)


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (FRAME.assign(a=[1.1, np.nan]), FRAME, r"value\['r1', 'a'\]: Python 1.1, R 1.0"),
        (FRAME.assign(b=["y", None]), FRAME, "Python 'y', R 'x'"),
        (FRAME.fillna({"a": 0}), FRAME, "Python 0.0, R nan"),
        (FRAME[["a"]], FRAME, r"only R has \['b'\]"),
        ({"a": 1, "b": 2}, {"a": 1}, r"only Python has \['b'\]"),
        ([1, 1], 1, "shape"),
        ([], [1], "shape"),
        (np.inf, -np.inf, "Python inf"),
        (1e308, np.inf, "R inf"),
        ("1", 1, "Python '1'"),
        (None, 1, "Python None"),
        (1, {"a": 1}, "Python has a int"),
        ([0] * 999 + [1e-9], [0] * 1000, r"value\[999\].*\n.*1 of 1000"),
    ],
)
def test_differences_are_located(ours, theirs, message):
    with pytest.raises(AssertionError, match=message):
        assert_matches(ours, theirs)


def test_tolerance_and_sign():
    vectors = np.array([[1.0, 2], [3, -4]])
    assert_matches(vectors * [1, -1.001], vectors, Tolerance(rtol=2e-3), up_to_sign=True)
    with pytest.raises(AssertionError):
        assert_matches(vectors * [[1], [-1]], vectors, up_to_sign=True)
