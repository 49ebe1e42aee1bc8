"""The work behind `SSA.forecast`: line the channels up, continue them, and bound the forecast."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._core.repeat import repeat
from statmine.ssa import _errors
from statmine.ssa._bootstrap import Bootstrap
from statmine.ssa._decompose import Decomposition
from statmine.ssa._forecast import Forecast, Level, check_levels, labelled_bounds
from statmine.ssa._recipe import Refit
from statmine.ssa._recurrence import NoRecurrenceError, Subspace
from statmine.ssa._series import TimeSeries

if TYPE_CHECKING:
    from statmine.rng import Seed


def forecast(
    series: TimeSeries,
    parts: Decomposition,
    refit: Refit,
    level: Level,
    interval: str,
    replicates: int | None,
    seed: "Seed",
    reverse: bool,
) -> Forecast:
    levels, continuation = check_levels(level), refit.continuation
    check_choice(interval, "interval", ("backtest", "prediction", "confidence"))
    values, parts, early = _ending_together(series.values, parts, reverse)
    index = series.future(continuation.steps, reverse=reverse, early=early)
    signal = parts.signal(values, refit.components)

    def placed(paths: Floats) -> Floats:
        """(..., channel, step) on the `index`: each channel's steps follow its own end."""
        table = np.full((*paths.shape[:-1], len(index)), np.nan)
        for channel, start in enumerate(early.max() - early):
            table[..., channel, start : start + continuation.steps] = paths[..., channel, :]
        _check_finite(paths)
        return table[..., ::-1] if reverse else table

    with serial_blas():
        mean = continuation(signal)
        _check_finite(mean)
        average, bounds = None, np.empty((2, 0, *mean.shape))
        if levels and (interval != "backtest" or replicates is not None):
            if signal.matrix.has_gaps:
                raise InputError("The bootstrap takes no gaps. Use `interval='backtest'`.")
            bootstrap = Bootstrap.checked(replicates, seed)
            path, bounds = bootstrap.summarise(
                refit, values, signal.reconstruct(), levels, interval
            )
            average = series.labelled(placed(path), index)
        if levels and interval == "backtest":
            widths = _back_tested(values, mean, refit, levels) * refit.recipe.optimism
            bounds = np.stack([mean - widths, mean + widths])
    has_recurrence = continuation.direction == "column" and not signal.is_drift.any()
    return Forecast(
        series.labelled(placed(mean), index),
        *labelled_bounds(series, index, level, placed(bounds)),
        series.labelled(series.values.copy()),
        interval,
        continuation.method,
        by_lag(signal.basis()) if has_recurrence else None,
        average,
    )


def by_lag(basis: Floats) -> pd.Series:
    """The recurrence of the span of `basis`."""
    coefficients = Subspace(basis[:, None]).coefficients()[::-1]
    lags = pd.RangeIndex(1, len(coefficients) + 1, name="lag")
    return pd.Series(coefficients, lags, name="coefficient")


def _ending_together(
    values: Floats, parts: Decomposition, reverse: bool
) -> tuple[Floats, Decomposition, Integers]:
    """Each channel moved up to the last time, and how far; `reverse` turns time round first."""
    principal = parts.principal
    if reverse:
        values, parts = values[:, ::-1], replace(parts, vectors=parts.vectors[:, ::-1])
        principal = None if principal is None else principal[..., ::-1]
    early = np.isnan(values[:, ::-1]).argmin(axis=1)

    def moved(table: Floats) -> Floats:
        rows = [np.roll(table[..., row, :], by, axis=-1) for row, by in enumerate(early)]
        return np.stack(rows, axis=-2) if early.any() else table

    principal = None if principal is None else moved(principal)
    return moved(values), replace(parts, principal=principal), early


def _back_tested(values: Floats, mean: Floats, refit: Refit, levels: list[float]) -> Floats:
    """Half-widths, (level, channel, step), from the errors of the same forecast made earlier."""
    steps, rank = refit.continuation.steps, int(refit.components.max()) + 1
    start = int(np.isnan(values).argmin(axis=1).max())
    cuts = _errors.origins_in_last_half(
        values, start + min(2 * rank + 1, refit.recipe.window + rank)
    )
    tasks = ((values[:, :cut], _shortened(refit, cut - start, rank)) for cut in cuts)
    forecasts = repeat(_attempt, tasks, len(cuts), "back-test")
    made = [number for number, path in enumerate(forecasts) if path is not None]
    if not made:
        raise InputError(
            f"`x` is too short, or too gappy, to test forecasts from {rank} components on its own "
            "past. Use fewer components, or `auto_forecast`; or `interval='prediction'` for "
            "Rssa's bootstrap, which trusts the residuals."
        )
    paths, cuts = np.array([forecasts[number] for number in made]), cuts[made]
    # A refit that explodes says little about a forecast that does not.
    seen = np.hstack([values, mean])
    paths = paths.clip(np.nanmin(seen, axis=1)[:, None], np.nanmax(seen, axis=1)[:, None])
    widths = [
        _errors.half_widths(_errors.outcomes(row, cuts, steps) - paths[:, channel], cuts, levels)
        for channel, row in enumerate(values)
    ]
    return np.stack(widths, axis=1)


def _shortened(refit: Refit, length: int, rank: int) -> Refit:
    """The window is kept if it leaves a cut series enough columns, and else is half its length."""
    window = refit.recipe.window
    if length - window < max(rank, length // 3):
        window = min(window, max((length + 1) // 2, rank + 1))
    return replace(refit, recipe=replace(refit.recipe, window=window))


def _attempt(past: Floats, refit: Refit) -> Floats | None:
    try:
        path = refit(past)
    except NoRecurrenceError:
        return None
    return path if np.isfinite(path).all() else None


def _check_finite(forecast: Floats) -> None:
    if not np.isfinite(forecast).all():
        raise InputError(
            "The forecast grows past the largest number. Ask for fewer `steps`, or leave out the "
            "components whose roots lie outside the unit circle (see `esprit`)."
        )
