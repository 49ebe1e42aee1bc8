"""Choose the window and the rank by rolling-origin forecast error."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError
from statmine._core.magnitude import unit_of
from statmine._core.options import check_integer
from statmine._core.printing import frame_text
from statmine._core.progress import progress
from statmine._core.result import Result, frozen
from statmine.ssa import _plot
from statmine.ssa._decompose import decompose
from statmine.ssa._fit import fit_series
from statmine.ssa._recurrence import Continuation, NoRecurrenceError
from statmine.ssa._result import SSA
from statmine.ssa._series import TimeSeries
from statmine.ssa._trajectory import Trajectory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_RANKS = range(1, 21)
_WINDOW_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
_SHORTEST_TRAINING = 4
_MOST_PRINTED = 5


@frozen
class Tuning(Result):
    """The best `window` and `rank`, their `rmse`, and the `fit` of the whole series with them.

    `errors` has a row for each rank and a column for each window. It is missing where that pair
    gave no forecast at some origin.
    """

    window: int
    rank: int
    rmse: float
    errors: pd.DataFrame
    fit: SSA
    steps: int
    origins: int

    @property
    def components(self) -> range:
        """The components to forecast with."""
        return range(self.rank)

    def to_frame(self) -> pd.DataFrame:
        """A row for each window and rank, the best first."""
        errors = self.errors.unstack().dropna().sort_values(kind="stable")
        return errors.rename("rmse").reset_index()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The error against the rank, with a line for each window."""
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
) -> Tuning:
    """Find the window and the number of leading components that forecast best `steps` ahead.

    The series is cut at up to `origins` points, spread over its last third. At each, only the
    values before the cut are decomposed and continued. The error is the root mean square over all
    origins, steps and channels. By default the `windows` are 10% to 50% of the shortest cut series.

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
    cuts = _cuts(len(series.index), continuation.steps, check_integer(origins, "origins", 1))
    if windows is None:
        windows = [max(round(share * cuts[0]), 2) for share in _WINDOW_SHARES]
    windows = _candidates(windows, "windows", 2, cuts[0] - 1)
    ranks = _candidates(ranks, "ranks", 1, np.inf)
    counts = [
        series.check_count(min(ranks[-1], series.most_components(window, kind)), window, kind)
        for window in windows
    ]
    scale = unit_of(series.values)
    values, squares = series.values / scale, np.zeros((len(ranks), len(windows)))
    with progress(len(windows) * len(cuts), "tune") as advance, serial_blas():
        for column, (window, count) in enumerate(zip(windows, counts, strict=True)):
            for cut in cuts:
                matrix = Trajectory(values[:, :cut], window)
                vectors = decompose(matrix.values, window, count, kind).vectors
                actual = values[:, cut : cut + continuation.steps]
                squares[:, column] += _squared_errors(matrix, vectors, ranks, continuation, actual)
                advance(1)
    rmse = np.where(np.isfinite(squares), scale * np.sqrt(squares / len(cuts)), np.nan)
    if np.isnan(rmse).all():
        raise InputError(
            "No window and rank gave a forecast at every origin. "
            "Try lower `ranks` or other `windows`."
        )
    row, column = divmod(int(np.nanargmin(rmse)), len(windows))
    errors = pd.DataFrame(rmse, pd.Index(ranks, name="rank"), pd.Index(windows, name="window"))
    fit = fit_series(series, windows[column], ranks[row], kind)
    best = float(rmse[row, column])
    return Tuning(fit.window, ranks[row], best, errors, fit, continuation.steps, len(cuts))


def _cuts(length: int, steps: int, origins: int) -> list[int]:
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


def _squared_errors(
    matrix: Trajectory,
    vectors: Floats,
    ranks: list[int],
    continuation: Continuation,
    actual: Floats,
) -> Floats:
    """The mean squared error of the forecast at each rank, or NaN if there is none."""
    errors, signal = np.full(len(ranks), np.nan), np.zeros_like(matrix.values)
    for rank, part in enumerate(matrix.elementary(vectors), 1):
        signal += part
        if rank in ranks:
            with suppress(NoRecurrenceError), np.errstate(over="ignore"):
                forecast = continuation(matrix, vectors[:rank], signal)
                errors[ranks.index(rank)] = np.mean((forecast - actual) ** 2)
    return errors
