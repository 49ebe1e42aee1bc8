import numpy as np
import pandas as pd
import polars as pl
import pytest

from statmine import InputError
from statmine._core.columns import as_factor, as_floats, as_frame, as_series, as_weights


def test_levels_are_in_rs_order(r):
    rng = np.random.default_rng(0)
    alphabet = list("aAbBeEzZ019 _-.,/(<+%$éÉèêãçÇñöøßæœłаЯαΩ")
    words = ["".join(rng.choice(alphabet, rng.integers(0, 4))) for _ in range(600)]
    factor = as_factor(pd.Series([*words, None]), "`x`")
    assert list(factor.levels) == list(r("levels(factor(x))", x=words))
    assert list(factor.levels[factor.codes[:-1]]) == words
    assert factor.codes[-1] == -1


def test_weights_pair_by_position_unless_labels_disagree():
    shuffled = pd.Series([1, 2, 3], [2, 0, 1])
    assert list(as_weights([4, 5, 6], shuffled)) == [4, 5, 6]
    assert list(as_weights(shuffled, np.zeros(3))) == [1, 2, 3]
    with pytest.raises(InputError, match="different orders"):
        as_weights(shuffled, shuffled.sort_index())


def test_a_polars_categorical_has_no_order_of_its_own():
    column = pl.Series("x", ["Yes", "no"], pl.Categorical)
    for converted in (as_series(column, "`x`"), as_frame(column.to_frame()).x):
        assert list(as_factor(converted, "`x`").levels) == ["no", "Yes"]


@pytest.mark.parametrize(
    "values",
    [[3, 1, 3, 1], [True, False], [True], [-(2**63), 2**63 - 1], [2**63 - 1, 2**63 - 2], [-5, -5]],
)
def test_whole_numbers_and_logicals_keep_their_values_as_levels(values):
    factor = as_factor(pd.Series(values), "`x`")
    assert factor.levels.dtype == pd.Series(values).dtype
    assert factor.levels.tolist() == sorted(set(values))
    assert factor.levels[factor.codes].tolist() == values


def test_examples_in_a_message_are_distinct():
    with pytest.raises(InputError, match="such as 'a' and 'b'"):
        as_floats(pd.Series(["a", None, "a", "b"]), "`x`")
    with pytest.raises(InputError, match=r"such as 'a'\."):
        as_floats(pd.Series(["a", "a"]), "`x`")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Categorical(["high", None, "low"], ["low", "high"]), [2, np.nan, 1]),
        (pd.Categorical([10, None, 5]), [10, np.nan, 5]),
        (["10", None, "2.5"], [10, np.nan, 2.5]),
    ],
)
def test_the_line_in_the_message_turns_labels_into_numbers(values, expected):
    data = pd.DataFrame({"q": values})
    with pytest.raises(InputError) as refusal:
        as_floats(data.q, "column 'q'")
    exec(str(refusal.value).split("`")[1], {"data": data})
    np.testing.assert_array_equal(as_floats(data.q, "", allow_missing=True), expected)
