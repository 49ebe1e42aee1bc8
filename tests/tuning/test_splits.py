import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.rng import RRandom
from statmine.tuning import (
    create_data_partition,
    create_folds,
    create_multi_folds,
    create_resample,
    sample_split,
)
from tests.tuning.in_r import REAL, listed, positions, real_data

OUTCOMES = {
    "classes": lambda: load("kyphosis")["Kyphosis"].cat.reorder_categories(["present", "absent"]),
    "numbers": lambda: load("mtcars")["mpg"] - 20,
    "tied": lambda: load("mtcars")["am"],
    "counts": lambda: load("mtcars")["cyl"],
    "logical": lambda: load("mtcars")["vs"] == 1,
    "text": lambda: pd.Series(list("zzzzyzyyxxzxyzxz")),
}


def assert_same_draws(r, y):
    """One stream runs through all the calls, so each must also use as many draws as R does."""
    expected = r(
        """library(caTools); set.seed(3)
        suppressWarnings(list(
          partition = caret::createDataPartition(y, times = 2, p = 0.55),
          halves = caret::createDataPartition(y, groups = 3),
          folds = caret::createFolds(y, 5), many = caret::createFolds(y, 14),
          repeats = caret::createMultiFolds(y, 3, 2), samples = caret::createResample(y, 2),
          splits = cbind(sample.split(y), sample.split(y, 0.5), sample.split(y, 7),
                         sample.split(y, 1))))""",
        y=y.reset_index(drop=True),
    )
    random = RRandom(3)
    found = {
        "partition": create_data_partition(y, times=2, p=0.55, seed=random),
        "halves": [create_data_partition(y, groups=3, seed=random)],
        "folds": create_folds(y, 5, seed=random),
        "many": create_folds(y, 14, seed=random),
        "repeats": create_multi_folds(y, 3, 2, seed=random),
        "samples": create_resample(y, 2, seed=random),
    }
    for name, rows in found.items():
        assert listed(rows) == positions(expected[name]), name
    splits = [sample_split(y, ratio, seed=random) for ratio in (2 / 3, 0.5, 7, 1)]
    assert np.array(splits).tolist() == np.asarray(expected["splits"]).T.tolist()


@pytest.mark.parametrize("name", OUTCOMES)
def test_the_draws_are_those_of_caret_and_catools(r, name):
    assert_same_draws(r, OUTCOMES[name]())


@pytest.mark.live_r
@pytest.mark.parametrize(("package", "name", "outcome"), REAL)
def test_the_draws_are_rs_on_real_data(r_session, package, name, outcome):
    assert_same_draws(r_session, real_data(r_session, package, name)[outcome])


def test_a_group_stays_whole_where_catools_divides_it(r):
    y, pairs = np.repeat([1, 2], 6), np.arange(12) // 2
    code = "set.seed(1); which(caTools::sample.split(y, ratio, pairs)) - 1"
    whole, divided = (r(code, y=y, pairs=pairs, ratio=ratio).tolist() for ratio in (2 / 3, 0.5))
    assert divided == [0, 1, 4, 8, 10, 11]
    for ratio in (2 / 3, 0.5):
        assert np.flatnonzero(sample_split(y, ratio, group=pairs, seed=1)).tolist() == whole


def test_missing_outcomes_and_tiny_classes_are_partitioned_as_in_caret(r):
    y = pd.Series([*"aaaaabccccc", None, None, None], dtype="category")
    expected = r("set.seed(1); suppressWarnings(caret::createDataPartition(y))", y=y)
    with pytest.warns(EstimateWarning, match="none of 'b', which had too few rows"):
        assert [create_data_partition(y, seed=1).tolist()] == positions(expected)


def test_a_missing_outcome_makes_no_fold_of_its_own(r):
    y = pd.Series([*"aaabbb", None], dtype="category")
    assert r("set.seed(1); length(caret::createFolds(y, 3))", y=y) == 4
    with pytest.raises(InputError, match="`y` is missing in row 6"):
        create_folds(y, 3)


@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=40), st.integers(2, 12))
def test_folds_cover_each_row_once_and_balance_each_class(y, k):
    folds = create_folds(y, k, seed=k)
    assert sorted(np.concatenate(folds)) == list(range(len(y)))
    for level in set(y):
        sizes = [sum(y[row] == level for row in fold) for fold in folds]
        assert max(sizes) - min(sizes) <= 1


def test_a_constant_outcome_is_one_group():
    assert len(create_data_partition(np.ones(10), p=0.7, seed=1)) == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: create_data_partition(list("abcd")), "every class of `y` is too small"),
        (lambda: create_data_partition(range(9), p=80), "`p` is 80"),
        (lambda: create_data_partition([np.nan] * 4), "missing in every row"),
        (lambda: create_data_partition(load("iris")), "must be one column"),
        (lambda: create_folds([1], 2), "at least 2 rows"),
        (lambda: create_folds(range(9), 1), "`k` is 1"),
        (lambda: create_resample(range(10**6), 10**9), "samples of 1,000,000 rows need"),
        (lambda: sample_split(range(9), 80), "80 rows of only 9"),
        (lambda: sample_split(range(9), 2.5), "whole number"),
        (lambda: sample_split(list("aabb"), 0.9), "too small to put rows on both sides"),
        (lambda: sample_split([1, None, 0]), "missing in row 1"),
        (lambda: sample_split(range(9), group=[1, 2]), "`group` has 2 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
