"""Choose the window and the rank by rolling-origin forecast error."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Column, Flags, Floats, Table
from statmine._core.errors import InputError
from statmine._core.magnitude import unit_of
from statmine._core.options import check_integer
from statmine._core.printing import frame_text
from statmine._core.progress import progress
from statmine._core.result import Result, frozen
from statmine.ssa import _plot
from statmine.ssa._decompose import decompose
from statmine.ssa._fit import fit_series
from statmine.ssa._recipe import Recipe
from statmine.ssa._recurrence import Continuation, NoRecurrenceError
from statmine.ssa._result import SSA
from statmine.ssa._series import Period, TimeSeries
from statmine.ssa._signal import Signal
from statmine.ssa._trajectory import Trajectory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_RANKS = range(1, 21)
_WINDOW_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
_SHORTEST_TRAINING = 4
_MOST_PRINTED = 5
_MOST_OPTIMISM = 2.0
_ROUNDING = 1e-9
_PANEL = 10  # the best pairs, whose median forecast shows up one that runs away


@frozen
class Tuning(Result):
    """The best `window` and `rank`, their `rmse`, and the `fit` of the whole series with them.

    `errors` has a row for each rank and a column for each window. It is missing where that pair
    gave no forecast at some origin, or one from the whole series that runs away. The back-tested
    intervals of `fit` are widened by the ratio of the median error to `rmse`, up to 2.
    """

    window: int
    rank: int
    rmse: float
    errors: pd.DataFrame
    fit: SSA
    steps: int
    origins: int

    @property
    def n_obs(self) -> int:
        return self.fit.n_obs

    @property
    def components(self) -> range:
        """The components to forecast with."""
        return range(self.rank)

    def to_frame(self) -> pd.DataFrame:
        """A row for each window and rank, the best first."""
        errors = self.errors.unstack().dropna().sort_values(kind="stable")
        return errors.rename("rmse").reset_index()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The error against the rank, with a line for each window.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        return _plot.errors(self.errors, self.rank, self.rmse, ax)

    def _text(self) -> str:
        return (
            f"Best SSA forecasts of {self.steps:,} steps from {self.origins:,} origins: "
            f"window {self.window:,}, rank {self.rank}\n\n"
            + frame_text(self.to_frame(), most=_MOST_PRINTED)
        )


def tune(
    x: Column | Table,
    steps: int,
    *,
    windows: int | Iterable[int] | None = None,
    ranks: int | Iterable[int] = _USUAL_RANKS,
    origins: int = 10,
    method: str = "recurrent",
    direction: str | None = None,
    kind: str = "basic",
    period: Period = None,
) -> Tuning:
    """Find the window and the number of leading components that forecast best `steps` ahead.

    The series is cut at up to `origins` points, spread over its last third. At each, only the
    values before the cut are decomposed and continued. The error is the root mean square over all
    origins, steps and channels. For the best forecast, rather than one model, use `auto_forecast`.

    Parameters
    ----------
    x
        A series with no gaps, or a table with a column for each channel.
    steps
        How far ahead to forecast.
    windows
        The candidates. By default they are 10% to 50% of the shortest cut series, and the one to
        three seasons that it can hold.
    ranks
        The candidate numbers of leading components.
    origins
        How many times to cut the series.
    method, direction
        As in `SSA.forecast`.
    kind
        As in `ssa`.
    period
        The length of the season for the default `windows`; by default, as in `auto_forecast`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> best = tune(load("AirPassengers"), 12, windows=[24, 36, 48])
    >>> len(best.fit.forecast(12, best.components).mean)
    12
    """
    series = TimeSeries.checked(x)
    kind = series.check_kind(kind)
    continuation = Continuation.checked(
        steps, method, direction, "reconstructed", len(series.values)
    )
    origins = check_integer(origins, "origins", 1)
    cuts = cuts_in_last_third(len(series.index), continuation.steps, origins)
    if windows is None:
        season = series.periods(period)[0][0][0]
        windows = [max(round(share * cuts[0]), 2) for share in _WINDOW_SHARES]
        windows += [n * season for n in (1, 2, 3) if n < season * n <= 0.75 * cuts[0]]
    elif period is not None:
        raise InputError("`period` only chooses the default `windows`. Give one or the other.")
    windows = _candidates(windows, "windows", 2, cuts[0] - 1)
    ranks = _candidates(ranks, "ranks", 1, np.inf)
    counts = [
        series.check_count(min(ranks[-1], series.most_components(window, kind)), window, kind)
        for window in windows
    ]
    scale = unit_of(series.values)
    values, ends = series.values / scale, [*cuts, len(series.index)]
    # (origin, rank, window, channel, step); the last origin is the end of the series.
    paths = np.empty((len(ends), len(ranks), len(windows), len(values), continuation.steps))
    with progress(len(windows) * len(ends), "tune") as advance, serial_blas():
        for column, (window, count) in enumerate(zip(windows, counts, strict=True)):
            for origin, end in enumerate(ends):
                vectors = decompose(values[:, :end], window, count, kind).vectors
                signal = Signal(Trajectory(values[:, :end], window), vectors)
                paths[origin, :, column] = _by_rank(signal, ranks, continuation)
                advance(1)
    actual = np.array([values[:, cut : cut + continuation.steps] for cut in cuts])
    with np.errstate(over="ignore", invalid="ignore"):
        rmse = np.sqrt(np.mean((paths[:-1] - actual[:, None, None]) ** 2, axis=(0, 3, 4)))
        rmse[~np.isfinite(rmse) | ~np.isfinite(paths[-1]).all(axis=(2, 3))] = np.nan
        rmse = _without(rmse, _explosive(paths[-1], values, cuts))
        rmse = _without(rmse, _astray(paths[-1], rmse))
    rmse *= scale
    if np.isnan(rmse).all():
        raise InputError(
            "No window and rank gave a forecast at every origin. "
            "Try lower `ranks` or other `windows`."
        )
    row, column = divmod(int(np.nanargmin(rmse)), len(windows))
    errors = pd.DataFrame(rmse, pd.Index(ranks, name="rank"), pd.Index(windows, name="window"))
    best = float(rmse[row, column])
    # The least of many errors is partly luck, so intervals allow for those of a typical pair.
    optimism = min(float(np.nanmedian(rmse)) / best, _MOST_OPTIMISM) if best else 1.0
    fit = fit_series(series, Recipe(windows[column], kind, optimism=optimism), ranks[row])
    return Tuning(fit.window, ranks[row], best, errors, fit, continuation.steps, len(cuts))


def cuts_in_last_third(length: int, steps: int, origins: int) -> list[int]:
    """The lengths of the cut series, of which the longest leaves just `steps` values over."""
    last = length - steps
    if last < _SHORTEST_TRAINING:
        raise InputError(
            f"`steps` is {steps:,}, which leaves too few of the {length:,} values to fit. "
            "Ask for fewer."
        )
    first = max(2 * last // 3, _SHORTEST_TRAINING)
    return sorted({round(cut) for cut in np.linspace(last, first, min(origins, last))})


def _candidates(values: Any, name: str, low: float, high: float) -> list[int]:
    items = values if isinstance(values, Iterable) else [values]
    if candidates := sorted({check_integer(item, name, low, high) for item in items}):
        return candidates
    raise InputError(f"`{name}` is empty. Give at least one.")


def _by_rank(signal: Signal, ranks: list[int], continuation: Continuation) -> Floats:
    """The forecast at each rank, or NaN if there is none."""
    matrix = signal.matrix
    paths = np.full((len(ranks), matrix.channels, continuation.steps), np.nan)
    reconstruction = np.zeros_like(matrix.values)
    for rank, part in enumerate(signal.elementary(), 1):
        reconstruction += part
        if rank in ranks:
            with suppress(NoRecurrenceError):
                leading = Signal(matrix, signal.vectors[:rank])
                paths[ranks.index(rank)] = continuation(leading, reconstruction)
    return paths


def _without(rmse: Floats, unwanted: Flags) -> Floats:
    """NaN for the `unwanted` pairs, unless that would leave none."""
    return np.where(unwanted, np.nan, rmse) if np.isfinite(rmse[~unwanted]).any() else rmse


def _explosive(paths: Floats, values: Floats, cuts: list[int]) -> Flags:
    """Which forecasts take a positive series below 0, or leave its range further than it does."""

    def excursion(ahead: Floats, past: Floats) -> Floats:
        low, high = past.min(axis=1, keepdims=True), past.max(axis=1, keepdims=True)
        beyond = np.maximum(ahead - high, low - ahead) / (high - low + _ROUNDING)
        return beyond.max(axis=(-2, -1))

    steps = paths.shape[-1]
    usual = np.median([excursion(values[:, cut : cut + steps], values[:, :cut]) for cut in cuts])
    negative = (paths[:, :, values.min(axis=1) > 0] < 0).any(axis=(2, 3))
    return negative | (excursion(paths, values) > max(1, 2 * usual))


def _astray(paths: Floats, rmse: Floats) -> Flags:
    """Which forecasts are over twice their own error from what the best pairs agree on."""
    best = np.argsort(rmse, axis=None)[: np.clip(np.isfinite(rmse).sum(), 1, _PANEL)]
    agreed = np.median(paths.reshape(-1, *paths.shape[2:])[best], axis=0)
    return np.sqrt(np.mean((paths - agreed) ** 2, axis=(2, 3))) > 2 * rmse + _ROUNDING
