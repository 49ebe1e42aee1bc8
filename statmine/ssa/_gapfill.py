"""Fill gaps by iterated reconstruction."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Flags, Floats, Table
from statmine._core.errors import InputError, warn
from statmine._core.magnitude import unit_of
from statmine._core.options import check_integer, check_number
from statmine._core.printing import frame_text
from statmine._core.result import Convergence, Result, frozen
from statmine.ssa import _plot
from statmine.ssa._decompose import decompose
from statmine.ssa._series import TimeSeries
from statmine.ssa._trajectory import Trajectory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_TOLERANCE = 1e-6


@frozen
class GapFill(Result):
    """`filled` is the completed series, and `gaps` is True where a value was missing.

    `convergence.gradient_norm` is the largest change in the last iteration.
    """

    filled: Any
    gaps: Any
    window: int
    n_components: int
    convergence: Convergence

    def to_frame(self) -> pd.DataFrame:
        """A row for each value that was filled in."""
        times, channels = np.nonzero(pd.DataFrame(self.gaps).to_numpy())
        estimates = pd.DataFrame(self.filled).to_numpy()[times, channels]
        table = pd.DataFrame({"estimate": estimates}, self.filled.index[times])
        if isinstance(self.filled, pd.DataFrame):
            table.insert(0, "channel", self.filled.columns.to_flat_index()[channels])
        return table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The completed series, with the filled values marked."""
        return _plot.filled(self.filled, self.gaps, ax)

    def _text(self) -> str:
        table, record = self.to_frame(), self.convergence
        title = (
            f"SSA gap filling: window {self.window:,}, {self.n_components} components, "
            f"{'converged' if record.converged else 'NOT converged'} "
            f"after {record.iterations:,} iterations"
        )
        return f"{title}\n\n{frame_text(table) if len(table) else 'No gaps.'}"


def gapfill(
    x: Column | Table,
    window: int | None = None,
    *,
    n_components: int,
    kind: str = "basic",
    tol: float | None = None,
    maxiter: int = 5000,
) -> GapFill:
    """Estimate missing values from the leading `n_components`, as Rssa's ``igapfill`` does.

    The gaps start at their channel's mean. Each iteration decomposes the series and replaces the
    gaps by their reconstruction, until none moves by `tol`. That is 1e-6 by default, adjusted for a
    series whose scale makes it too coarse or unreachable. Observed values never change. Reaching
    `maxiter` gives a warning.

    Kondrashov and Ghil (2006), Nonlinear Processes in Geophysics 13, 151-159.

    >>> from statmine.datasets import load
    >>> gapfill(load("presidents"), 16, n_components=3).filled[:3].round(2).tolist()
    [87.52, 87.0, 82.0]
    """
    series = TimeSeries.checked(x, allow_gaps=True)
    window, kind = series.check_window(window), series.check_kind(kind)
    count = series.check_count(n_components, window, kind)
    maxiter = check_integer(maxiter, "maxiter", 1)
    tol = _usual_tolerance(series.values) if tol is None else check_number(tol, "tol", 0)
    gaps = np.isnan(series.values)
    if gaps.any() and count == series.most_components(window, kind):
        raise InputError(
            f"All {count} components reproduce any guess at the gaps, so they cannot improve one. "
            "Lower `n_components`."
        )
    values = np.where(gaps, np.nanmean(series.values, axis=1, keepdims=True), series.values)
    record = _iterate(values, gaps, window, count, kind, tol, maxiter)
    if not record.converged:
        warn(
            f"The gaps still moved by {record.gradient_norm:.2g} after {maxiter:,} iterations. "
            "Raise `maxiter`, lower `n_components`, or use a window longer than the gaps."
        )
    return GapFill(series.labelled(values), series.labelled(gaps), window, count, record)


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
    while change > tol and iterations < maxiter:
        vectors = decompose(values, window, count, kind).vectors
        estimates = Trajectory(values, window).reconstruct(vectors)[gaps]
        iterations, change = iterations + 1, float(np.abs(estimates - values[gaps]).max())
        values[gaps] = estimates
    return Convergence(change <= tol, iterations, change)
