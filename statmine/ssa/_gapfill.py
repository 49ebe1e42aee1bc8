"""A series with its gaps filled, and filling by iterated reconstruction."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Flags, Floats, Table, as_floats, as_series
from statmine._core.errors import InputError, warn
from statmine._core.magnitude import unit_of
from statmine._core.options import check_integer, check_number
from statmine._core.printing import frame_text
from statmine._core.progress import progress
from statmine._core.result import Convergence, Result, frozen
from statmine.ssa import _plot
from statmine.ssa._decompose import decompose
from statmine.ssa._series import Labelled, TimeSeries
from statmine.ssa._trajectory import Trajectory, runs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_TOLERANCE = 1e-6
_USUAL_ITERATIONS = 5000


@frozen
class GapFill(Result):
    """`filled` is the completed series, and `gaps` is True where a value was missing.

    `estimates` holds the method's own values wherever it made one, in place of the observed ones.
    `convergence` is None for a method that does not iterate; its `gradient_norm` is the largest
    change in the last iteration.
    """

    filled: Labelled
    gaps: Labelled
    window: int
    n_components: int
    convergence: Convergence | None
    estimates: Labelled
    method: str

    @property
    def n_obs(self) -> int:
        """The number of times at which a value was observed."""
        return int((~pd.DataFrame(self.gaps)).any(axis=1).sum())

    def to_frame(self) -> pd.DataFrame:
        """A row for each value that was filled in."""
        times, channels = np.nonzero(pd.DataFrame(self.gaps).to_numpy())
        estimates = pd.DataFrame(self.filled).to_numpy()[times, channels]
        table = pd.DataFrame({"estimate": estimates}, self.filled.index[times])
        if isinstance(self.filled, pd.DataFrame):
            table.insert(0, "channel", self.filled.columns.to_flat_index()[channels])
        return table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The completed series, with the filled values marked.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        return _plot.filled(self.filled, self.gaps, ax)

    def _text(self) -> str:
        table, record = self.to_frame(), self.convergence
        title = f"SSA gap filling: window {self.window:,}, {self.n_components} components, "
        if record is None:
            title += self.method
        else:
            state = "converged" if record.converged else "NOT converged"
            title += f"{state} after {record.iterations:,} iterations"
        return f"{title}\n\n{frame_text(table) if len(table) else 'No gaps.'}"


def gapfill(
    x: Column | Table,
    window: int | None = None,
    *,
    n_components: int,
    kind: str = "basic",
    tol: float | None = None,
    maxiter: int | None = None,
    fill: float | Column | Table | None = None,
) -> GapFill:
    """Estimate missing values from the leading `n_components`, as Rssa's ``igapfill`` does.

    Each iteration decomposes the series and replaces the gaps by their reconstruction. Observed
    values never change. For a few long gaps, `SSA.gapfill` is quicker.

    Kondrashov and Ghil (2006), Nonlinear Processes in Geophysics 13, 151-159.

    Parameters
    ----------
    x
        A series, or a table with a column for each channel.
    window, kind
        As in `ssa`. A gap longer than the window is refused, unless `maxiter` is given.
    n_components
        How many leading components make up the signal.
    tol
        The iterations stop when no value moves by more. It is 1e-6 by default, adjusted for a
        series whose scale makes that too coarse or unreachable.
    maxiter
        Reaching this many iterations, 5,000 by default, gives a warning.
    fill
        Where the gaps start: a number, or values shaped like `x`. By default, at the mean.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> gapfill(load("presidents"), 16, n_components=3).filled[:3].round(2).tolist()
    [87.52, 87.0, 82.0]
    """
    series = TimeSeries.checked(x, allow_gaps=True)
    window = series.check_window((len(series.index) + 1) // 2 if window is None else window)
    kind = series.check_kind(kind)
    count = series.check_count(n_components, window, kind)
    if maxiter is None:
        _check_spanned(series, window)
    maxiter = check_integer(_USUAL_ITERATIONS if maxiter is None else maxiter, "maxiter", 1)
    tol = _usual_tolerance(series.values) if tol is None else check_number(tol, "tol", 0)
    gaps = np.isnan(series.values)
    if gaps.any() and count == series.most_components(window, kind):
        raise InputError(
            f"All {count} components reproduce any guess at the gaps, so they cannot improve one. "
            "Lower `n_components`."
        )
    values = np.where(gaps, _start(series, fill), series.values)
    record = _iterate(values, gaps, window, count, kind, tol, maxiter)
    if not record.converged:
        warn(
            f"The gaps still moved by {record.gradient_norm:.2g} after {maxiter:,} iterations. "
            "Raise `maxiter`, lower `n_components`, or use a window longer than the gaps."
        )
    signal = Trajectory(values, window).reconstruct(decompose(values, window, count, kind).vectors)
    filled, estimates = series.labelled(values), series.labelled(signal)
    return GapFill(filled, series.labelled(gaps), window, count, record, estimates, "iterative")


def _check_spanned(series: TimeSeries, window: int) -> None:
    """A window wholly within a gap sees only guesses, and keeps them almost as they are."""
    gaps = np.vstack([runs(np.isnan(row)) for row in series.values])
    start, stop = max(gaps.tolist(), key=lambda gap: gap[1] - gap[0], default=(0, 0))
    if stop - start > window:
        raise InputError(
            f"The gap of {stop - start:,} values from row {series.index[start]} is longer than the "
            f"window of {window:,}, so iterating would hardly move it. Raise `window`, or forecast "
            f"across it with `ssa(x, {window}).gapfill(components)`. To try anyway, give `maxiter`."
        )


def _start(series: TimeSeries, fill: float | Column | Table | None) -> Floats | float:
    if fill is None:
        return np.nanmean(series.values, axis=1, keepdims=True)
    if np.isscalar(fill):
        return check_number(fill, "fill")
    values = as_floats(as_series(np.ravel(fill, order="F"), "`fill`"), "`fill`", allow_missing=True)
    if values.size != series.values.size or np.isnan(values[np.isnan(series.values).ravel()]).any():
        raise InputError(
            "`fill` must be a number, or be shaped like `x` with a value in every gap."
        )
    return values.reshape(series.values.shape)


def _usual_tolerance(values: Floats) -> float:
    observed = values[~np.isnan(values)]
    size = unit_of(observed)
    spread = size * float(np.nanstd(values / size, axis=1).max())
    reachable = max(1e-9 * spread, 1e-13 * size)
    return max(_USUAL_TOLERANCE * min(spread, 1), reachable)


def _iterate(
    values: Floats, gaps: Flags, window: int, count: int, kind: str, tol: float, maxiter: int
) -> Convergence:
    """Improve the `gaps` of `values` in place."""
    iterations, change = 0, np.inf if gaps.any() else 0.0
    with progress(maxiter, "gapfill") as advance:
        while change > tol and iterations < maxiter:
            vectors = decompose(values, window, count, kind).vectors
            estimates = Trajectory(values, window).reconstruct(vectors)[gaps]
            iterations, change = iterations + 1, float(np.abs(estimates - values[gaps]).max())
            values[gaps] = estimates
            advance(1)
    return Convergence(change <= tol, iterations, change)
