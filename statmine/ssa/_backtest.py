"""Test any forecaster on a series' own past."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, Table
from statmine._core.errors import InputError
from statmine._core.options import as_list, check_integer
from statmine._core.printing import frame_text
from statmine._core.repeat import repeat
from statmine._core.result import Result, frozen
from statmine.ssa import _plot
from statmine.ssa._accuracy import measures, naive_lag, naive_scale, seasonal_naive
from statmine.ssa._auto import auto_forecast
from statmine.ssa._forecast import Level, bound_names
from statmine.ssa._recurrence import check_steps
from statmine.ssa._series import Labelled, TimeSeries
from statmine.ssa._tune import cuts_in_last_third

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Backtest(Result):
    """`accuracy` has the measures of `accuracy`, for the forecaster and for the naive forecast.

    `by_step` has them for each step ahead. `coverage` has a row for each level: the share of values
    within their interval, and the mean width and interval score, scaled as `mase` is. Channels are
    pooled. `to_frame()` gives every forecast.
    """

    accuracy: pd.DataFrame
    by_step: pd.DataFrame
    coverage: pd.DataFrame
    steps: int
    _series: TimeSeries
    _cuts: Integers
    _paths: Floats  # (origin, mean and then each level's two bounds, channel, step)
    _level: Level

    @property
    def n_obs(self) -> int:
        """The number of forecasts that were compared with a value."""
        return int(self.to_frame()["actual"].count())

    def to_frame(self) -> pd.DataFrame:
        """A row for each forecast, indexed by its time. `origin` is how many rows were known."""
        series = self._series
        origin, channel, step = np.indices(self._paths[:, 0].shape).reshape(3, -1)
        times = self._cuts[origin] + step
        columns: dict[str, Any] = {"origin": self._cuts[origin]}
        if series.channels is not None:
            columns["channel"] = series.channels.to_flat_index()[channel]
        columns |= {"step": step + 1, "actual": series.values[channel, times]}
        names = ["estimate", *(name for pair in bound_names(self._level) for name in pair)]
        columns |= {name: self._paths[:, at].ravel() for at, name in enumerate(names)}
        return pd.DataFrame(columns, series.index[times])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The series, with each origin's forecast and bands; a panel for each channel.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        observed = self._series.labelled(self._series.values)
        return _plot.backtest(observed, self._cuts, self._paths, self._title(), ax)

    def _title(self) -> str:
        return f"Back-test of {self.steps:,} steps from {len(self._cuts):,} origins"

    def _notes(self) -> list[str]:
        missing = self._paths[:, 0].size - self.n_obs
        return [f"{missing:,} forecasts of missing values are left out"] if missing else []

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), *(t for t in (self.accuracy, self.coverage) if len(t))]

    def _text(self) -> str:
        parts = [p if isinstance(p, str) else frame_text(p, digits=3) for p in self._display()]
        return "\n\n".join(parts + self._notes())


def backtest(
    x: Column | Table,
    steps: int,
    forecaster: Callable[[Any, int], Any] = auto_forecast,
    *,
    origins: int | Sequence[int] = 10,
    window: int | None = None,
    period: int | None = None,
) -> Backtest:
    """Forecast from several origins with only the values before each, and measure the errors.

    The origins go through joblib's active backend.

    Parameters
    ----------
    x
        An evenly spaced series, or a table of them.
    steps
        How far ahead to forecast from each origin.
    forecaster
        Is called as ``forecaster(past, steps)``. It returns the values, or an object with `mean`
        and, for intervals, `lower`, `upper` and `level`, as statmine's forecasts have.
    origins
        How many to spread over the last third, or a list of the numbers of rows known at each.
    window
        Gives the forecaster only this many of the latest rows; by default, all.
    period
        The lag of the naive forecast, which also scales `mase`; by default, the season of the
        index's dates, or 1. It is not passed to the forecaster.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> test = backtest(load("AirPassengers"), 12, lambda past, steps: past[-12:], origins=[132])
    >>> test.accuracy["mae"].round(2).tolist()
    [47.83, 47.83]
    """
    series, steps = TimeSeries.checked(x, allow_gaps=True), check_steps(steps)
    if not callable(forecaster):
        raise InputError("`forecaster` must be a function of the past values and the steps.")
    lag, cuts = naive_lag(series, period), _cuts(len(series.index), steps, origins)
    kept = cuts[-1] if window is None else check_integer(window, "window", 1, cuts[0])
    data = series.labelled(series.values)
    tasks = ((forecaster, data.iloc[max(cut - kept, 0) : cut].copy(), steps) for cut in cuts)
    answers = repeat(_forecast, tasks, len(cuts), "back-test")
    if len({repr(level) for _, level in answers}) > 1:
        raise InputError("`forecaster` must give intervals of the same `level` at every origin.")
    paths, level = np.array([path for path, _ in answers]), answers[0][1]

    actual = np.array([series.values[:, cut : cut + steps] for cut in cuts])
    pasts = [series.values[:, :cut] for cut in cuts]
    scales = np.array([[[naive_scale(row, lag)] for row in past] for past in pasts])
    naive = np.array([[seasonal_naive(row, lag, steps) for row in past] for past in pasts])
    rows = {"forecast": paths[:, 0], "seasonal naive" if lag > 1 else "naive": naive}
    overall = pd.DataFrame({name: measures(row, actual, scales) for name, row in rows.items()}).T
    each = [measures(paths[:, 0, :, s, None], actual[..., s, None], scales) for s in range(steps)]
    by_step = pd.DataFrame(each, pd.RangeIndex(1, steps + 1, name="step"))
    coverage = _coverage(paths, actual, scales, [] if level is None else as_list(level))
    by_step = by_step.drop(columns=["acf1", "theils_u"])
    return Backtest(overall, by_step, coverage, steps, series, cuts, paths, level)


def _cuts(length: int, steps: int, origins: int | Sequence[int]) -> Integers:
    if not pd.api.types.is_list_like(origins):
        return np.array(cuts_in_last_third(length, steps, check_integer(origins, "origins", 1)))
    if not (cuts := {check_integer(n, "origins", 1, length - steps) for n in as_list(origins)}):
        raise InputError("`origins` is empty. Give at least one.")
    return np.array(sorted(cuts))


def _forecast(
    forecaster: Callable[[Any, int], Any], past: Labelled, steps: int
) -> tuple[Floats, Level]:
    """The mean and each level's bounds, as (path, channel, step), and the `level`."""
    channels = pd.DataFrame(past).shape[1]
    try:
        answer = forecaster(past, steps)
    except Exception as error:
        error.add_note(f"The forecaster was given the {len(past):,} rows up to {past.index[-1]}.")
        raise
    is_result = hasattr(answer, "mean") and not callable(answer.mean)
    level = getattr(answer, "level", None) if is_result else None
    count = 0 if level is None else len(as_list(level))
    mean = _numbers(answer.mean if is_result else answer, steps, channels).T
    if not count:
        return mean[None], None
    sides = [_numbers(side, steps, count * channels).T for side in (answer.lower, answer.upper)]
    bounds = np.stack([side.reshape(count, channels, steps) for side in sides], axis=1)
    return np.concatenate([mean[None], *bounds]), level


def _numbers(given: Any, steps: int, columns: int) -> Floats:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.size != steps * columns or len(np.atleast_1d(values)) != steps:
        raise InputError(
            f"`forecaster` gave a {type(given).__name__} with {values.size:,} numbers, where "
            f"{steps:,} rows of {columns:,} were due. Return the values, or a forecast with `mean`."
        )
    if not np.isfinite(values).all():
        raise InputError("`forecaster` gave a missing or infinite value, which cannot be scored.")
    return values.reshape(steps, columns)


def _coverage(paths: Floats, actual: Floats, scales: Floats, levels: list[float]) -> pd.DataFrame:
    """The score is Gneiting and Raftery's: the width, plus a penalty for each miss."""
    known, rows = ~np.isnan(actual), []
    for number, level in enumerate(levels):
        lower, upper = paths[:, 1 + 2 * number], paths[:, 2 + 2 * number]
        miss = np.maximum(np.maximum(lower - actual, actual - upper), 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            sizes = np.array([upper - lower, upper - lower + 2 * miss / (1 - level)]) / scales
            rows.append(np.array([miss == 0, *sizes])[:, known].sum(axis=1) / known.sum())
    index = pd.Index(levels, float, name="level")
    return pd.DataFrame(np.reshape(rows, (-1, 3)), index, ["coverage", "width", "interval_score"])
