"""Labels and dates come back, and bad input says what to change."""

import datetime
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine.ssa import gapfill, ssa, tune
from tests.ssa.cases import assert_close, noisy_series, wave

X = (100 * noisy_series(40)).round()
DAYS = pd.date_range("2020-01-01", periods=45)
MONTHS = pd.date_range("2020-01", periods=45, freq="MS")
INDEXES = {
    "days": DAYS,
    "seconds as the unit": DAYS.as_unit("s"),
    "month starts": MONTHS,
    "month ends": pd.date_range("2020-01", periods=45, freq="ME"),
    "mid-month": MONTHS + pd.Timedelta(days=14),
    "the 30th": pd.DatetimeIndex([month + pd.DateOffset(day=30) for month in MONTHS]),
    "business days": pd.bdate_range("2020-01-01", periods=45),
    "days over a clock change": pd.date_range("2021-02-15", periods=45, tz="Europe/Lisbon"),
    "hours over a clock change": pd.date_range("2021-10-30", periods=45, freq="h", tz="CET"),
    "quarters": pd.period_range("2000Q1", periods=45, freq="Q"),
    "every other month": pd.period_range("2000-01", periods=90, freq="M")[::2],
    "two-month periods": pd.period_range("2000-01", periods=45, freq="2M"),
    "durations": pd.timedelta_range(0, periods=45, freq="250ms"),
    "years": pd.Index(np.arange(1800, 2025, 5)),
    "nullable": pd.Index(range(45), dtype="Int64"),
    "unsigned": pd.Index(np.arange(45, dtype=np.uint8)),
    "decimal": pd.Index(1990 + np.arange(45) / 8),
    "date objects": pd.Index(DAYS.date),
    "arrow dates": pd.Index(DAYS.date, dtype="date32[pyarrow]"),
    "arrow times": pd.Index(MONTHS, dtype="timestamp[us][pyarrow]"),
}


@pytest.mark.parametrize("name", INDEXES)
def test_index_is_kept_and_continued(name):
    whole = INDEXES[name].take(list(range(45))).rename("when")
    if isinstance(whole, pd.DatetimeIndex):
        whole = pd.DatetimeIndex(whole, freq=None)
    fit = ssa(pd.Series(X, whole[:40], name="sales"))
    assert fit.reconstruct(0).index.equals(whole[:40])
    mean = fit.forecast(5, range(3)).mean
    assert mean.index.tolist() == whole[40:].tolist()
    assert (mean.name, mean.index.name) == ("sales", "when")


def test_other_labels_are_kept_and_continued_by_position():
    fit = ssa(pd.Series(X, [f"t{number}" for number in range(40)]))
    assert fit.residuals(0).index[-1] == "t39"
    assert fit.forecast(2, 0).mean.index.tolist() == [40, 41]


def test_a_lone_date_column_is_the_index():
    mean = ssa(pl.DataFrame({"day": list(DAYS.date[:40]), "a": X, "b": -X})).forecast(1, 0).mean
    assert mean.columns.tolist() == ["a", "b"]
    assert mean.index[0].date() == datetime.date(2020, 2, 10)


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        X.astype(np.float32),
        X.astype(int),
        np.repeat(X, 2)[::2],
        X[:, None],
        pd.Series(X, dtype="Int64"),
        pd.Series(X, dtype="double[pyarrow]"),
        pd.DataFrame({("odd", "$name$"): X}),
        pl.Series(X),
        pa.array(X),
        pa.table({"x": X}),
        {"x": X},
    ],
)
def test_every_kind_of_column_gives_one_answer(x):
    actual, expected = (ssa(data).forecast(3, range(4)).to_frame() for data in (x, X))
    assert_close(actual, expected, 1e-13)


def test_input_is_neither_changed_nor_shared():
    x = X.copy()
    fit = ssa(x)
    np.testing.assert_array_equal(x, X)
    x[5] = np.nan
    gapfill(x, n_components=2)
    assert np.isnan(x[5])
    assert_close(fit.reconstruct(), X)


def test_ways_to_name_components():
    fit = ssa(pd.DataFrame({"a": X, "b": X[::-1]}))
    expected = fit.reconstruct([0, 1, 2])
    for components in (range(3), slice(3), np.arange(3), (0, 1, 2, 2), {0, 1, 2}, iter(range(3))):
        assert_close(fit.reconstruct(components), expected, 1e-13)
    groups = fit.reconstruct([0, [1, 2]])
    assert groups.columns.tolist() == [("F1", "a"), ("F1", "b"), ("F2", "a"), ("F2", "b")]
    assert_close(groups["F1"] + groups["F2"], expected, 1e-13)
    assert_close(fit.residuals({"x": [0, 1], "y": [1, 2]}), fit.residuals(range(3)), 1e-13)


def test_threads_may_share_a_fit_and_leave_blas_as_it_was():
    series = noisy_series(9000)
    fit = ssa(series, n_components=6)
    expected, limits = fit.forecast(5, range(6)).mean, threadpool_info()

    def forecast(number):
        return (fit if number % 2 else ssa(series, n_components=6)).forecast(5, range(6)).mean

    with ThreadPoolExecutor(4) as pool:
        assert all(mean.equals(expected) for mean in pool.map(forecast, range(8)))
    assert threadpool_info() == limits


def indexed(index):
    return ssa(pd.Series(X, index))


GAPPY = np.where(np.arange(40) == 7, np.nan, X)
FIT = ssa(X, 10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ssa(GAPPY, kind="toeplitz"), r"missing in row 7.*gapfill"),
        (lambda: ssa(GAPPY, 35), r"no window of 35.*has 32"),
        (lambda: tune({"a": X, "b": GAPPY}, 2), r"column 'b' is missing in row 7.*gapfill"),
        (lambda: ssa([]), "at least 3 times"),
        (lambda: ssa([1.0]), "at least 3 times"),
        (lambda: ssa(pd.DataFrame(index=range(9))), "one channel"),
        (lambda: ssa(5), "column of values"),
        (lambda: ssa(np.ones((4, 4, 4))), "not a table"),
        (lambda: ssa([1, 2, np.inf]), "infinite in row 2"),
        (lambda: ssa(list("abc")), "must be numeric"),
        (lambda: ssa(X * 1j), "must be numeric"),
        (lambda: ssa(X * 1e300), "Rescale"),
        (lambda: ssa(np.zeros(9)), "0 throughout"),
        (lambda: gapfill(np.full(9, np.nan), n_components=1), "missing in every row"),
        (lambda: gapfill(GAPPY, 5, n_components=5), "Lower `n_components`"),
        (lambda: indexed(DAYS[:41].delete(9)), r"from 2020-01-09.*to 2020-01-11.*asfreq.*gapfill"),
        (lambda: indexed(MONTHS[:41].delete(9)), "from 2020-09-01"),
        (lambda: indexed(MONTHS[:41].delete(9).to_period("M")), "not evenly spaced"),
        (lambda: indexed(np.delete(np.arange(41), 9)), r"from 8 to 10.*reset_index"),
        (lambda: indexed(np.arange(40.0) ** 2), "not evenly spaced"),
        (lambda: indexed(DAYS[:40][::-1]), "sort_index"),
        (lambda: indexed(DAYS[:20].repeat(2)), "repeats 2020-01-01"),
        (lambda: indexed(DAYS[:39].insert(3, pd.NaT)), "missing labels"),
        (lambda: ssa(X, 1), "`window` is 1.*at least 2 and at most 39"),
        (lambda: ssa(X, 40), "`window` is 40"),
        (lambda: ssa(X, 2.5), "`window` is 2.5"),
        (lambda: ssa(X, 10, n_components=11), "`n_components` is 11.*at most 10"),
        (lambda: ssa(np.ones(10**5), n_components=10**4), "2 GB"),
        (lambda: ssa(X, kind="mssa"), "'basic', 'toeplitz'"),
        (lambda: ssa({"a": X, "b": X}, kind="toeplitz"), "one channel"),
        (lambda: ssa(wave(50, 9)).reconstruct(2), "numerical rank 2"),
        (lambda: ssa(wave(5000, 9)).reconstruct(range(3)), "numerical rank 2"),
        (lambda: ssa(X, n_components=4).lrr(range(5)), "Raise `n_components`"),
        (lambda: FIT.reconstruct(-1), "`components` is -1"),
        (lambda: FIT.reconstruct([]), "empty"),
        (lambda: FIT.reconstruct(slice(0, 2.5)), "`components` is 2.5"),
        (lambda: FIT.reconstruct("trend"), "`components` is 'trend'"),
        (lambda: FIT.forecast(1, {"trend": 0}), "one group"),
        (lambda: FIT.lrr([[0], [1, 2]]), "one group"),
        (lambda: FIT.forecast(1, range(10)), "no recurrence.*fewer components"),
        (lambda: FIT.forecast(1, range(10), method="vector"), "no recurrence"),
        (lambda: ssa([0, 0, 0, 0, 1]).esprit(0), "no recurrence"),
        (lambda: FIT.forecast(0, 0), "`steps` is 0"),
        (lambda: FIT.forecast(1, 0, level=95), "`level` is 95.*below 1"),
        (lambda: FIT.forecast(1, 0, method="vector", base="original"), "only to"),
        (lambda: ssa(2.0 ** np.arange(9)).forecast(2000, 0), "fewer `steps`"),
        (lambda: ssa(np.ones(5000)).roots(0), "esprit"),
        (lambda: FIT.group_by_wcor(nclust=11), "`nclust` is 11"),
        (lambda: FIT.group_by_frequency(freq_bins=[0.3, 0.1]), "increasing"),
        (lambda: FIT.group_by_frequency(freq_bins=[12]), "at most 0.5"),
        (lambda: FIT.plot_paired(0), "at least two"),
        (lambda: tune(X, 38), "too few"),
        (lambda: tune(X, 4, windows=[30]), "`windows` is 30.*at most 23"),
        (lambda: tune(X, 4, windows=5, ranks=[5, 6]), "lower `ranks`"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("holder", [list, np.array, pd.Series])
def test_a_list_of_series_is_channels_as_in_rssa(holder):
    table = np.random.default_rng(0).normal(size=(40, 3))
    expected = ssa(table, 10).reconstruct(range(2))
    assert_matches(ssa([holder(x) for x in table.T], 10).reconstruct(range(2)), expected)
    assert_matches(ssa(table.tolist(), 10).reconstruct(range(2)), expected)
    with pytest.raises(InputError, match="rows or its columns"):
        ssa([holder(np.arange(30.0))] * 20)
    assert ssa([holder(table[:, 0]), holder(table[:-1, 1])]).reconstruct(0).count().sum() == 79


@pytest.mark.parametrize(
    ("labels", "following"),
    [
        (DAYS.strftime("%Y-%m-%d"), pd.Timestamp("2020-02-10")),
        (DAYS.strftime("%Y-%m-%dT%H:%M:%SZ"), pd.Timestamp("2020-02-10", tz="UTC")),
        (pd.CategoricalIndex(DAYS.strftime("%Y-%m-%d")), pd.Timestamp("2020-02-10")),
        (MONTHS.strftime("%Y-%m"), pd.Period("2023-05")),
        (INDEXES["quarters"].strftime("%Y Q%q"), pd.Period("2010Q1")),
        (INDEXES["years"].astype(str), 2000),
        (DAYS.strftime("%d/%m/%Y"), 40),
        (MONTHS.strftime("%b %Y"), 40),
    ],
)
def test_dates_as_text_are_continued_and_never_backwards(labels, following):
    assert indexed(labels[:40]).forecast(1, 0).mean.index[0] == following
    with pytest.raises(InputError, match="sort_index"):
        indexed(labels[:40][::-1])


def test_the_middle_of_each_month_is_monthly():
    middles = MONTHS[:40] + (MONTHS[1:41] - MONTHS[:40]) / 2
    ahead = indexed(middles).forecast(3, 0).mean.index
    assert ahead.strftime("%Y-%m-%d").tolist() == ["2023-05-16", "2023-06-16", "2023-07-16"]


@pytest.mark.parametrize("name", ["month ends", "the 30th", "quarters", "years", "decimal"])
def test_a_reverse_forecast_is_labelled_with_the_times_before(name):
    fit = ssa(pd.Series(X, INDEXES[name][5:]))
    assert fit.forecast(5, range(3), reverse=True).mean.index.tolist() == INDEXES[name][:5].tolist()


def test_components_lost_beside_a_huge_mean_are_reported():
    with pytest.warns(EstimateWarning, match="of 6 components.*Subtract the mean"):
        fit = ssa(1e13 + noisy_series(2000), n_components=6)
    assert "rounding error" in repr(fit)
    assert ssa(1e6 + wave(2000, 12), n_components=6).n_components == 3
