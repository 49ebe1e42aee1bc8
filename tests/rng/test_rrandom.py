import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import EXACT, Tolerance, assert_matches
from statmine import InputError
from statmine.rng import RRandom, as_random

LAST_BITS = Tolerance(rtol=1e-14, atol=1e-15, why="two implementations of the normal quantile")


@pytest.mark.parametrize("seed", [0, 1, -7, 2**31 - 1])
def test_one_stream_runs_through_every_kind_of_draw(r, seed):
    expected = r(
        """set.seed(seed)
        list(a = runif(5), b = sample(30), c = rnorm(20), d = sample(700, 9, TRUE),
             e = runif(6, 1:3, 3), f = rnorm(5, 1:2, c(0, 2, 3)), g = sample(5, 1),
             h = runif(2))""",
        seed=seed,
    )
    random = RRandom(seed)
    actual = {
        "a": random.runif(5),
        "b": random.sample(range(1, 31)),
        "c": random.rnorm(20),
        "d": random.sample(700, 9, replace=True) + 1,
        "e": random.runif(6, [1, 2, 3], 3),
        "f": random.rnorm(5, [1, 2], [0, 2, 3]),
        "g": random.sample(5, 1) + 1,
        "h": random.runif(2),
    }
    assert_matches(actual, expected, LAST_BITS)


@pytest.mark.parametrize(
    ("count", "size", "replace"),
    [
        (1, 1, False),
        (2, 2, False),
        (32_768, 40, True),
        (32_769, 32_769, False),
        (200_000, 200_000, False),
        (70_000, 100_000, True),
        (10**7 + 1, 50_000, False),
        (2**40, 30, False),
    ],
)
def test_equal_chances_match_r(r, count, size, replace):
    expected = r(
        "set.seed(3); x <- sample(count, size, replace); c(tail(x, 30), runif(1))",
        count=float(count),
        size=size,
        replace=replace,
    )
    random = RRandom(3)
    picks = random.sample(count, size, replace=replace) + 1
    assert_matches(np.append(picks[-30:], random.runif(1)), expected, EXACT)


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("count", [2, 7, 200, 201, 900])
def test_weighted_samples_match_r(r, count, replace):
    generator = np.random.default_rng(count)
    weights = {
        "equal": np.ones(count),
        "tied": np.append(generator.integers(0, 4, count - 2), [1.0, 1.0]),
        "distinct": generator.exponential(size=count).round(4),
    }
    for prob in weights.values():
        size = 60 if replace else int(np.count_nonzero(prob))
        expected = r(
            "set.seed(5); c(tail(sample(length(prob), size, replace, prob), 60), runif(1))",
            prob=prob,
            size=size,
            replace=replace,
        )
        random = RRandom(5)
        picks = random.sample(count, size, replace=replace, prob=prob) + 1
        assert_matches(np.append(picks[-60:], random.runif(1)), expected, EXACT)


def test_long_streams_match_r(r):
    expected = r("set.seed(9); c(tail(runif(1e5), 3), range(rnorm(1e5)))")
    random = RRandom(9)
    last, normals = random.runif(100_000)[-3:], random.rnorm(100_000)
    assert_matches([*last, normals.min(), normals.max()], expected, LAST_BITS)


@given(st.integers(-(2**31) + 1, 2**31 - 1), st.integers(0, 300))
def test_a_shuffle_is_a_permutation_and_a_pickle_continues_the_stream(seed, count):
    random = RRandom(seed)
    assert sorted(random.sample(count)) == list(range(count))
    assert pickle.loads(pickle.dumps(random)).runif(30).tolist() == random.runif(30).tolist()


def test_pandas_values_keep_their_type_and_labels():
    values = pd.Series(pd.Categorical(list("abcd")), index=list("wxyz"))
    pd.testing.assert_series_equal(RRandom(1).sample(values), values.iloc[RRandom(1).sample(4)])


def test_a_seed_argument_becomes_a_stream():
    stream = RRandom(4)
    assert as_random(stream) is stream
    assert as_random(4).runif(2).tolist() == stream.runif(2).tolist()
    assert as_random(None).runif(2).tolist() != as_random(None).runif(2).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RRandom(1.5), "`seed` is 1.5"),
        (lambda: as_random(np.random.default_rng(0)), "whole number"),
        (lambda: RRandom(1).runif(-1), "`n` is -1"),
        (lambda: RRandom(1).runif(2, 1, 0), "below `min`"),
        (lambda: RRandom(1).rnorm(2, sd=-1), "`sd` is negative"),
        (lambda: RRandom(1).rnorm(2, np.nan), "`mean` is missing"),
        (lambda: RRandom(1).sample(3, 4), "replace=True"),
        (lambda: RRandom(1).sample([], 1, replace=True), "empty"),
        (lambda: RRandom(1).sample(3, prob=[1, 2]), "2 weights for 3"),
        (lambda: RRandom(1).sample(3, prob=[1, -2, 1]), "negative in row 1"),
        (lambda: RRandom(1).sample(3, prob=[1, 0, 1]), "only 2 values"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
