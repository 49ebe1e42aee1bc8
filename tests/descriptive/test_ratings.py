"""`describe` does not answer a questionnaire with silent NaNs."""

import re

import numpy as np
import pandas as pd
import pytest

from statmine import EstimateWarning
from statmine.datasets import load
from statmine.descriptive import describe

LEVELS = ["never", "at times", "often"]
ANSWERS = ["often", None, "never", "often"]


@pytest.mark.parametrize("ordered", [False, True])
def test_labelled_items_are_named_with_a_line_that_scores_them(ordered):
    item = pd.Categorical(ANSWERS, LEVELS, ordered)
    data = pd.DataFrame({f"q{j}": item for j in range(1, 13)} | {"age": [30, 40, 50, 60]})
    with pytest.warns(EstimateWarning, match="'q1', .* and 7 more.*labels=False") as caught:
        assert describe(data)["n"].tolist() == [3] * 12 + [4]
    exec(re.search(r"`(data\[.*?)`", str(caught[0].message))[1], {"data": data})
    np.testing.assert_array_equal(data.q1, [3, np.nan, 1, 3])


def test_ordered_items_need_not_share_their_labels():
    scales = {name: pd.Categorical([f"{name}1", f"{name}2"], ordered=True) for name in "ab"}
    with pytest.warns(EstimateWarning, match="'a' and 'b'"):
        describe(scales | {"age": [30, 40]})


def test_items_in_text_are_named_too():
    with pytest.warns(EstimateWarning, match=r"'a' and 'b'.*\.map\("):
        describe({"id": list("wxyz"), "a": ANSWERS, "b": ANSWERS, "age": range(4)})


def test_a_group_beside_measurements_needs_no_warning():
    assert describe(load("iris")).loc["Species", "n"] == 150
