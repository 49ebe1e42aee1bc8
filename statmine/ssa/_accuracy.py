"""Measures of forecast error."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_floats, as_series
from statmine._core.errors import InputError
from statmine._core.magnitude import unit_of
from statmine._core.options import check_integer
from statmine._core.result import Result
from statmine.ssa._dates import as_dates, check_order
from statmine.ssa._series import TimeSeries

MEASURES = ("me", "rmse", "mae", "mpe", "mape", "mase", "acf1", "theils_u", "smape")


def accuracy(
    forecast: Column | Result,
    actual: Column,
    *,
    train: Column | None = None,
    period: int | None = None,
) -> pd.Series:
    """The errors of a forecast, as in the "Test set" row of R's ``forecast::accuracy``.

    The measures are `me`, `rmse`, `mae`, `mpe`, `mape`, `mase`, `acf1` and `theils_u`, and the M3
    competition's `smape`. Missing values are left out.

    Hyndman and Koehler (2006), International Journal of Forecasting 22, 679-688.

    Parameters
    ----------
    forecast
        The values, or a result with a `mean`, of one series.
    actual
        What happened. Series with dates are matched by them, and anything else by position.
    train
        The series that was forecast, for `mase`; by default, the result's own.
    period
        The lag of the naive errors that scale `mase`; by default, the season of `train`'s dates,
        or 1.

    Examples
    --------
    >>> accuracy([10, 12], [11, 10], train=[7, 9, 8])[["me", "mae", "mase"]].tolist()
    [-0.5, 1.5, 1.0]
    """
    if isinstance(forecast, Result):
        train = getattr(forecast, "observed", None) if train is None else train
        forecast = getattr(forecast, "mean", forecast)
    pair = _matched(as_series(forecast, "`forecast`"), as_series(actual, "`actual`"))
    estimates, outcomes = (
        as_floats(column, label, allow_missing=True)
        for column, label in zip(pair, ("`forecast`", "`actual`"), strict=True)
    )
    if np.isnan(outcomes - estimates).all():
        raise InputError("`forecast` and `actual` have no time at which both have a value.")
    if train is None:
        if period is not None:
            raise InputError("`period` applies only to `mase`, which needs `train`.")
        return measures(estimates, outcomes, np.nan)
    past = TimeSeries.checked(as_series(train, "`train`"), allow_gaps=True)
    return measures(estimates, outcomes, naive_scale(past.values[0], naive_lag(past, period)))


def _matched(forecast: pd.Series, actual: pd.Series) -> tuple[pd.Series, pd.Series]:
    for each in (forecast, actual):
        check_order(each.index)  # two of the measures take the values to be in time order
    pair = [each.set_axis(as_dates(each.index)) for each in (forecast, actual)]
    is_dated = all(isinstance(each.index, pd.PeriodIndex | pd.DatetimeIndex) for each in pair)
    is_part = len(actual) != len(forecast) and forecast.index.isin(actual.index).all()
    # Labels from 0 are mere positions, which say nothing about which part of `actual` is meant.
    if is_dated or (is_part and not forecast.index.equals(pd.RangeIndex(len(forecast)))):
        return pair[0], pair[1].reindex(pair[0].index)
    if len(actual) != len(forecast):
        raise InputError(
            f"`forecast` has {len(forecast):,} values and `actual` has {len(actual):,}. "
            "Give as many of each, or index both by date."
        )
    return forecast, actual


def naive_lag(series: TimeSeries, period: int | None) -> int:
    return series.calendar()[0] if period is None else check_integer(period, "period", 1)


def naive_scale(values: Floats, period: int) -> float:
    """The mean absolute error of the seasonal naive forecast within the series."""
    return _mean(np.abs(values[period:] - values[:-period]))


def seasonal_naive(values: Floats, period: int, steps: int) -> Floats:
    """Each season's last observed value, or the last of all if that season has none."""
    times = np.flatnonzero(~np.isnan(values))
    latest = np.full(period, -1)
    np.maximum.at(latest, times % period, times)
    last = values[times[-1]] if len(times) else np.nan
    return np.where(latest < 0, last, values[latest])[(len(values) + np.arange(steps)) % period]


def measures(estimates: Floats, actual: Floats, scale: Floats | float) -> pd.Series:
    """The `MEASURES`, pooled over forecasts whose last axis is the step."""
    errors = actual - estimates
    unit = unit_of(np.nan_to_num(errors))
    centred = (errors - _mean(errors)) / unit
    with np.errstate(all="ignore"):
        lagged = centred[..., 1:] * centred[..., :-1]
        # R's autocorrelation divides by one more than the number of pairs.
        pairs = np.count_nonzero(~np.isnan(lagged)) + np.prod(errors.shape[:-1])
        misses = errors[..., 1:] / actual[..., :-1]
        moves = np.where(np.isnan(misses), np.nan, np.diff(actual) / actual[..., :-1])
        values = [
            _mean(errors),
            unit * np.sqrt(_mean((errors / unit) ** 2)),
            _mean(np.abs(errors)),
            100 * _mean(errors / actual),
            100 * _mean(np.abs(errors / actual)),
            _mean(np.abs(errors) / scale),
            np.nansum(lagged) / pairs / _mean(centred**2),
            np.sqrt(np.nansum(misses**2) / np.nansum(moves**2)),
            200 * _mean(np.abs(errors) / np.where(errors, np.abs(actual) + np.abs(estimates), 1)),
        ]
    return pd.Series(values, MEASURES, name="accuracy")


def _mean(values: Floats) -> float:
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else np.nan
