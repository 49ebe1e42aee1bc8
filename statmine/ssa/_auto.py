"""A forecast that needs no choices."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Table, column_label
from statmine._core.errors import InputError, listing
from statmine._core.options import check_integer
from statmine._core.printing import frame_text
from statmine._core.repeat import repeat
from statmine._core.result import frozen
from statmine.ssa._combine import Combination, combine
from statmine.ssa._forecast import Level, Prediction, check_levels, labelled_bounds
from statmine.ssa._members import MEMBERS
from statmine.ssa._series import Period, TimeSeries

_FEWEST_VALUES = 4
_MOST_STEPS = 10**4


@frozen
class AutoForecast(Prediction):
    """`mean`, `lower` and `upper` are Series, or DataFrames with a column for each series.

    For a list of levels, the bounds' columns are the levels. `models` has a row for each series:
    its period and transformation, each member's weight, and the back-test's mean absolute error
    beside that of the seasonal naive forecast. `observed` is what was continued.
    """

    models: pd.DataFrame
    _combinations: list[Combination]
    _seasons: list[tuple[tuple[int, ...], str]]

    def _title(self) -> str:
        bands = "" if self.level is None else f" with {self._levels_text()} back-tested interval"
        return f"Combined forecast{bands}"

    def _notes(self) -> list[str]:
        if len(self._combinations) > 1:
            models = self.models
            better = int((models["mae"] < models["naive_mae"]).sum())
            return [
                f"SSA's mean weight is {models['ssa'].mean():.0%}. The back-test beat seasonal "
                f"naive on {better:,} of {len(models):,} series; see `models`.",
                *self._left_out(),
            ]
        (fit,), ((periods, source),) = self._combinations, self._seasons
        season = f"Season: {'none' if periods == (1,) else listing(periods)} ({source})"
        if unseen := [period for period in periods if period > 1 and period not in fit.periods]:
            season += f", but the series is too short to estimate {listing(unseen)}"
        naive = "naive" if fit.periods == (1,) else "seasonal naive"
        return [
            f"{season}. Transformation: {fit.transformation}.",
            f"SSA is the median of {fit.n_stable} stable recurrences of {fit.n_tried}, "
            f"with windows of {listing(fit.windows)}.",
            f"Mean absolute error from {fit.origins} earlier origins: {fit.error:.4g}; "
            f"{naive}: {fit.naive_error:.4g}.",
            *self._left_out(),
        ]

    def _left_out(self) -> list[str]:
        cells = pd.DataFrame(self.observed).isna().to_numpy()
        old = int((~cells).sum()) - sum(fit.n_used for fit in self._combinations)
        notes = [f"{cells.sum():,} missing values are bridged." * bool(cells.any())]
        return list(filter(None, [*notes, f"The oldest {old:,} values are left out." * bool(old)]))

    def _members(self) -> pd.DataFrame:
        if len(self._combinations) > 1:
            return self.models
        fit = self._combinations[0]
        return pd.DataFrame({"weight": fit.weights.round(2), "mae": fit.member_errors}, MEMBERS)

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), *self._notes(), self._members(), self.to_frame()]

    def _text(self) -> str:
        head = "\n".join([self._title(), *self._notes()])
        return f"{head}\n\n{frame_text(self._members(), digits=4)}\n\n{frame_text(self.to_frame())}"


def auto_forecast(
    x: Column | Table, steps: int, *, period: Period = None, level: Level = 0.95
) -> AutoForecast:
    """Forecast by combining stable SSA recurrences with two kinds of exponential smoothing.

    The three members are weighted by their errors from up to 12 origins in the last half of the
    series, so SSA is typically a third of the forecast. The combination's errors there give the
    intervals. A positive series may be forecast as logs or cube roots, so `mean` is the median of
    the future values. A series with no negative value gets no negative forecast or bound.

    Parameters
    ----------
    x
        An evenly spaced series, which may have missing values. The columns of a table are
        forecast independently, through joblib's active backend.
    steps
        How far to go beyond the last row.
    period
        The steps in a season, or in each of several; 1 means none. By default it comes from the
        dates of the index or, failing those, from the autocorrelations. The print-out says which.
    level
        The intervals' coverage: one, several, or None for no interval.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> forecast = auto_forecast(load("AirPassengers"), 12, level=[0.8, 0.95])
    >>> forecast.mean.index[0], forecast.lower.columns.tolist()
    (Period('1961-01', 'M'), [0.8, 0.95])
    """
    series = TimeSeries.checked(x, allow_gaps=True)
    steps, levels = check_integer(steps, "steps", 1, _MOST_STEPS), check_levels(level)
    names = pd.Index([series.name]) if series.channels is None else series.channels
    _check_lengths(series, names)
    future = series.future(steps)
    seasons = series.periods(period)
    tasks = [(row, s[0], steps, levels) for row, s in zip(series.values, seasons, strict=True)]
    fits = repeat(combine, tasks, len(tasks), "forecasts") if tasks[1:] else [combine(*tasks[0])]
    return AutoForecast(
        series.labelled(np.array([fit.mean for fit in fits]), future),
        *labelled_bounds(series, future, level, np.stack([fit.bounds for fit in fits], axis=2)),
        series.labelled(series.values.copy()),
        pd.DataFrame(map(_described, fits), names),
        fits,
        seasons,
    )


def _check_lengths(series: TimeSeries, names: pd.Index) -> None:
    counts = (~np.isnan(series.values)).sum(axis=1)
    if counts.min() < _FEWEST_VALUES:
        label = "`x`" if series.channels is None else column_label(names[counts.argmin()])
        raise InputError(
            f"{label} has {counts.min()} values; it needs {_FEWEST_VALUES} to test a forecast."
        )


def _described(fit: Combination) -> dict[str, object]:
    members = [name.lower().replace(" ", "_") for name in MEMBERS]
    return {
        "period": fit.periods[0],
        "transformation": fit.transformation,
        **dict(zip(members, fit.weights, strict=True)),
        "mae": fit.error,
        "naive_mae": fit.naive_error,
    }
