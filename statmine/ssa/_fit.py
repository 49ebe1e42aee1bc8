"""Singular spectrum analysis of one series or several."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Table, rows_where
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_integer
from statmine.ssa._decompose import decompose
from statmine.ssa._recipe import Recipe
from statmine.ssa._result import SSA
from statmine.ssa._series import TimeSeries
from statmine.ssa._trajectory import EPSILON, Trajectory, runs

_USUAL_COMPONENTS = 50
_PROJECTORS = {"none": 0, "constant": 1, "centering": 1, "linear": 2, "quadratic": 3, "cubic": 4}
_MOST_POLYNOMIALS = 10


def ssa(
    x: Column | Table,
    window: int | None = None,
    *,
    n_components: int | None = None,
    kind: str = "basic",
    column_projector: int | str = 0,
    row_projector: int | str = 0,
) -> SSA:
    """Decompose an evenly spaced series by the SVD of its lagged windows, as Rssa's ``ssa`` does.

    Nothing is centred or scaled. Components that are only rounding error are left out, and every
    other one has converged.

    Golyandina, Nekrutkin and Zhigljavsky (2001), Analysis of Time Series Structure.

    Parameters
    ----------
    x
        A series, or a table with a column for each channel. Windows that hold a missing value are
        left out, so channels may differ in length.
    window
        The length of the windows; by default, half that of the shortest channel.
    n_components
        How many to compute, besides those of the projectors; at most 50 by default.
    kind
        "basic", or "toeplitz" to take the basis from the lag covariances, which suits a stationary
        series with mean 0.
    column_projector, row_projector
        How many polynomials to project the columns and the rows on: a number, or "constant",
        "linear", "quadratic" or "cubic". Their components come first, and hold exactly a trend
        whose degree is one less than the two numbers' sum.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = ssa(load("AirPassengers"), 36)
    >>> fit.sigma[:3].round(3).tolist()
    [18159.16, 1542.043, 1535.571]
    >>> fit.reconstruct(range(13))[:3].round(4).tolist()
    [112.1413, 117.6243, 134.1743]
    """
    series = TimeSeries.checked(x, allow_gaps=True)
    projectors = _size(row_projector, "row_projector"), _size(column_projector, "column_projector")
    recipe = Recipe(series.check_window(window), series.check_kind(kind), projectors)
    matrix = Trajectory(series.values, recipe.window)
    _check_gaps(series, matrix, kind)
    _check_projectors(matrix, recipe)
    fit = fit_series(series, recipe, n_components)
    _check_nothing_lost(series, fit)
    return fit


def fit_series(series: TimeSeries, recipe: Recipe, n_components: int | None) -> SSA:
    window, kind = recipe.window, recipe.kind
    most = series.most_components(window, kind)
    asked = min(most, _USUAL_COMPONENTS) if n_components is None else n_components
    count = series.check_count(asked, window, kind)
    parts = decompose(series.values, window, count, kind, recipe.projectors)
    if not len(parts.sigma):
        raise InputError("`x` is 0 throughout, so it has no components.")
    found = len(parts.sigma) - sum(recipe.projectors)
    return SSA(series, recipe, parts, _asked=count, _at_rank=found < count or count == most)


def _size(projector: int | str, name: str) -> int:
    if isinstance(projector, str):
        return _PROJECTORS[check_choice(projector, name, _PROJECTORS)]
    return check_integer(projector, name, 0, _MOST_POLYNOMIALS)


def _check_projectors(matrix: Trajectory, recipe: Recipe) -> None:
    rows, columns = recipe.projectors
    if not rows + columns:
        return
    if matrix.channels > 1 or recipe.kind != "basic":
        raise InputError("Projectors apply only to one channel, with `kind='basic'`.")
    if rows >= matrix.complete.sum() or columns >= matrix.window:
        raise InputError(
            f"The trajectory matrix is {matrix.window:,} by {matrix.complete.sum():,}, which is "
            "too small for these projectors. Lower them, or change `window`."
        )


def _check_gaps(series: TimeSeries, matrix: Trajectory, kind: str) -> None:
    if not matrix.has_gaps:
        return
    where = rows_where(matrix.gaps.max(axis=0), series.index)
    if kind == "toeplitz":
        raise InputError(
            f"`x` is missing in {where}, but Toeplitz SSA takes no gaps; see `gapfill`."
        )
    if not matrix.complete.any(axis=1).all():
        longest = min(int(np.diff(runs(~gaps)).max()) for gaps in matrix.gaps)
        raise InputError(
            f"`x` is missing in {where}, so no window of {matrix.window:,} is complete: the "
            f"longest run of values has {longest:,}. Lower `window`, or use `gapfill`."
        )
    if (unused := ~matrix.gaps & (matrix.weights == 0)).any():
        warn(
            f"No complete window holds {rows_where(unused.any(axis=0), series.index)}, so those "
            f"values ({unused.sum():,}) are left out. Lower `window`, or use `gapfill`."
        )


def _check_nothing_lost(series: TimeSeries, fit: SSA) -> None:
    """Beside a huge mean, real components can be as small as the mean's rounding error."""
    if fit.n_components - fit.n_special >= fit._asked:
        return
    spread = (np.nanmax(series.values, axis=1) - np.nanmin(series.values, axis=1)).max()
    size = np.nanmax(np.abs(series.values))
    if 0 < spread < 1e-3 * size:
        lost = pd.DataFrame(fit.residuals()).abs().max().max()
        if lost > max(1e-4 * spread, 4 * EPSILON * size):
            warn(
                f"Only {fit.n_components} of {fit._asked} components stand above the rounding "
                f"error of values near {size:.3g}, which vary by {spread:.3g}. "
                "Subtract the mean."
            )
