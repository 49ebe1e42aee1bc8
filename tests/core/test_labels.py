"""Codes and their value labels as one column."""

import numpy as np
import pandas as pd
import pytest

from statmine._core.labels import labelled_column

CODES = [2.0, 1.0, 99.0, np.nan, 2.0]
LABELS = {2: "high", 1: "low", 3: "top", 99: "refused"}


@pytest.mark.parametrize(
    "declared",
    [
        {"missing": [99]},
        {"missing": ["99"]},
        {"missing": ["refused"]},
        {"missing_ranges": [(9, 99)]},
    ],
)
@pytest.mark.parametrize("ordinal", [False, True])
def test_levels_follow_the_codes_and_leave_out_missing_ones(declared, ordinal):
    expected = pd.Categorical(["high", "low", None, None, "high"], ["low", "high", "top"], ordinal)
    column = labelled_column(CODES, LABELS, ordinal=ordinal, **declared)
    pd.testing.assert_series_equal(column, pd.Series(expected))


def test_the_codes_can_be_had():
    column = labelled_column(CODES, LABELS, missing=[99], ordinal=True, use_labels=False)
    np.testing.assert_array_equal(column, [2, 1, np.nan, np.nan, 2])


def test_a_measurement_with_a_labelled_value_stays_numbers_unless_it_is_called_nominal():
    assert labelled_column([31, 99], {99: "or more"}).tolist() == [31, 99]
    assert labelled_column([31, 99], {99: "or more"}, nominal=True).tolist() == ["31", "or more"]


def test_text_codes_and_shared_labels():
    column = labelled_column(["b", "a", "x"], {"a": "same", "b": "same", "x": "?"}, missing=["x"])
    assert column.cat.categories.tolist() == ["same (a)", "same (b)"]
    assert column.cat.codes.tolist() == [1, 0, -1]
