"""The one matcher of levels, and the one reader of times."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from statmine import InputError
from statmine._model.encoding import TimeScale, as_numbers, level_names, match_levels

DAYS = pd.Series(pd.to_datetime(["2024-01-01", None, "1969-12-30"]))
MOMENTS = pd.Series(pd.to_datetime(["2024-01-01 00:30:00.25", None, "1969-12-30 12:00:00.00"]))
DURATIONS = pd.Series(pd.to_timedelta(["90min", None, "-2 days"]))


def numbers(column, fitted_to=None):
    scale = TimeScale.of(column if fitted_to is None else fitted_to)
    return as_numbers(column, scale, "`x`", allow_missing=True)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([8, None, 4], dtype="Int64"),
        pd.Series([8.0, np.nan, 4.0]),
        pd.Series(["8", None, "4"]),
        pd.Series([8, None, "4"], dtype=object),
        pd.Series(pd.Categorical([8, None, 4], [99, 8, 4])),
    ],
)
def test_levels_are_matched_by_name(column):
    for levels in (["4", "6", "8"], pd.Index([4.0, 6.0, 8.0])):
        assert match_levels(column, levels, "`x`").tolist() == [2, -1, 0]


def test_an_unseen_level_is_named_with_its_rows():
    with pytest.raises(InputError, match=r"'z', which the model has not seen, in row 'q'.*'a'"):
        match_levels(pd.Series(["a", "z"], ["p", "q"]), ["a"], "`x`")
    with pytest.raises(InputError, match="read the same"):
        level_names([1, "1"], "`x`")


def test_times_are_measured_as_r_measures_them(r):
    table = pd.DataFrame(
        {"a": DAYS, "b": MOMENTS, "c": DAYS.dt.tz_localize("Asia/Tokyo"), "d": DURATIONS}
    )
    expected = r("lapply(table, as.numeric)", table=table)
    for name, column in table.items():
        assert_array_equal(numbers(column), expected[name])


@pytest.mark.parametrize("column", [DAYS, MOMENTS, MOMENTS.dt.tz_localize("Asia/Tokyo"), DURATIONS])
def test_the_storage_of_times_changes_nothing(column):
    arrow = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(column)))
    for other in (column.dt.as_unit("ns"), column.dt.as_unit("ms"), column.astype(object), arrow):
        assert TimeScale.of(other) == TimeScale.of(column)
        assert_array_equal(numbers(other), numbers(column))


def test_date_objects_are_days():
    dates = pd.Series([dt.date(2024, 1, 1), None, dt.date(1969, 12, 30)])
    for column in (dates, dates.astype(pd.ArrowDtype(pa.date32()))):
        assert_array_equal(numbers(column), [19723, np.nan, -2])


def test_new_times_take_the_unit_of_the_fit():
    assert_array_equal(numbers(DAYS, MOMENTS), [19723 * 86400, np.nan, -2 * 86400])
    assert numbers(MOMENTS, DAYS)[2] == -1.5
    hours = as_numbers(DURATIONS, TimeScale("duration", "hours"), "`x`", allow_missing=True)
    assert_array_equal(hours, [1.5, np.nan, -48])
    assert np.isnan(numbers(pd.Series([None, None]), DAYS)).all()
    tokyo = MOMENTS.dt.tz_localize("Asia/Tokyo")
    assert_array_equal(numbers(tokyo.dt.tz_convert("UTC"), tokyo), numbers(tokyo))
    assert_array_equal(numbers(MOMENTS.dt.tz_localize("UTC"), MOMENTS), numbers(MOMENTS))


@pytest.mark.parametrize(
    ("column", "fitted_to", "message"),
    [
        (pd.Series([3.0]), DAYS, "pd.to_datetime"),
        (DAYS, DURATIONS, "pd.to_timedelta"),
        (DAYS, pd.Series([3.0]), "must be numeric"),
        (MOMENTS, MOMENTS.dt.tz_localize("Asia/Tokyo"), r'tz_localize\("Asia/Tokyo"\)'),
        (MOMENTS.dt.tz_localize("+02:00"), MOMENTS, r"UTC\+02:00.*tz_localize\(None\)"),
    ],
)
def test_times_of_another_kind_are_refused(column, fitted_to, message):
    with pytest.raises(InputError, match=message):
        numbers(column, fitted_to)
