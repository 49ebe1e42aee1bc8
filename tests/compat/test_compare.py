import numpy as np
import pandas as pd
import pytest

from r_compat import EXACT, Tolerance, assert_matches

FRAME = pd.DataFrame({"a": [1.0, np.nan], "b": ["x", None]}, ["r1", "r2"])
SCALE = pd.Series(pd.Categorical(["low", "high"], ["low", "high"], ordered=True), name="x")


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
        ([1e-13, 1e-33, 0.0, 2e-16, 3e-17], [0.0, 0.0, -1e-17, -4e-16, 8e-16]),
        ([1000, 3e-13], [1000, 1e-13]),
        (1e-7 + 1e-16, 1e-7),
        (1e-300 * (1 + 1e-12), 1e-300),
        (np.array([1], "m8[D]"), np.array([86400], "m8[s]")),
        (pd.Categorical(["a"], ["a", "b"]), pd.Categorical(["a"], ["b", "a"])),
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
        (1e-13, 1e-300, "Python 1e-13, R 1e-300"),
        ([0.5, 1e-300], [0.5, 1e-13], "Python 1e-300"),
        (0.0, 1e-40, "R 1e-40"),
        (1e-13, 2e-13, "R 2e-13"),
        (1e-20, 2e-20, "R 2e-20"),
        (1e-16, 1e-25, "R 1e-25"),
        (SCALE, SCALE.cat.reorder_categories(["high", "low"]), "ordered levels"),
        (SCALE.array, SCALE.array.add_categories("top"), "ordered levels"),
        (SCALE.to_frame(), SCALE.astype(str).astype("category").to_frame(), r"\['x'\]: the ord"),
        (np.array([1], "m8[D]"), np.array([1], "m8[s]"), "1 days"),
        ([None, 1 + 1j], [None, 1 + 2j], "1 of 2"),
        (b"a\0", b"a", "1 of 1"),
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


@pytest.mark.parametrize(
    "holder",
    [
        int,
        lambda x: [x, 0.5],
        lambda x: np.array([x], np.uint64),
        lambda x: np.ma.array([x, 0], mask=[False, True]),
        lambda x: pd.Series([x, None], dtype="Int64"),
        lambda x: pd.DataFrame({"id": [x], "share": [0.5]}),
    ],
)
def test_large_integers_are_compared_exactly(holder):
    assert_matches(holder(2**60 + 1), holder(2**60 + 1), EXACT)
    assert_matches(holder(2**60 + 100), holder(2**60), Tolerance(atol=100))
    with pytest.raises(AssertionError, match=r"difference 1.0e\+02"):
        assert_matches(holder(2**60), holder(2**60 + 100), EXACT)


def test_a_large_integer_is_not_the_double_nearest_to_it():
    with pytest.raises(AssertionError):
        assert_matches(2**53 + 1, 2.0**53, EXACT)


def test_labels_match_as_r_spells_them():
    ours = pd.DataFrame({2.0: pd.Categorical([1.0], ordered=True)}, pd.to_datetime(["2020-01-02"]))
    theirs = pd.DataFrame({"2": pd.Categorical([1], ordered=True)}, ["2020-01-02"])
    assert_matches({True: ours}, {"TRUE": theirs})
