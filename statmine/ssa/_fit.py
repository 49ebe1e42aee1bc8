"""Singular spectrum analysis of one series or several."""

import pandas as pd

from statmine._core.columns import Column, Table
from statmine._core.errors import InputError
from statmine.ssa._decompose import decompose
from statmine.ssa._result import SSA
from statmine.ssa._series import TimeSeries

_USUAL_COMPONENTS = 50


def ssa(
    x: Column | Table,
    window: int | None = None,
    *,
    n_components: int | None = None,
    kind: str = "basic",
) -> SSA:
    """Decompose an evenly spaced series by the SVD of its lagged windows, as Rssa's ``ssa`` does.

    A table is a multichannel series, with a column for each channel. Nothing is centred or scaled.
    Missing values are refused; see `gapfill`. `window` is half the length by default.
    `n_components` is at most 50 by default; components that are only rounding error are left out,
    and every other one has converged. `kind="toeplitz"` takes the basis from the lag covariances,
    which suits a stationary series with mean 0.

    Golyandina, Nekrutkin and Zhigljavsky (2001), Analysis of Time Series Structure.

    >>> from statmine.datasets import load
    >>> fit = ssa(load("AirPassengers"), 36)
    >>> fit.sigma[:3].round(3).tolist()
    [18159.16, 1542.043, 1535.571]
    >>> fit.reconstruct(range(13))[:3].round(4).tolist()
    [112.1413, 117.6243, 134.1743]
    """
    series = TimeSeries.checked(x)
    return fit_series(series, series.check_window(window), n_components, series.check_kind(kind))


def fit_series(series: TimeSeries, window: int, n_components: int | None, kind: str) -> SSA:
    most = series.most_components(window, kind)
    asked = min(most, _USUAL_COMPONENTS) if n_components is None else n_components
    count = series.check_count(asked, window, kind)
    parts = decompose(series.values, window, count, kind)
    if not len(parts.sigma):
        raise InputError("`x` is 0 throughout, so it has no components.")
    numbers = pd.RangeIndex(len(parts.sigma), name="component")
    return SSA(
        window,
        kind,
        pd.Series(parts.sigma, numbers, name="sigma"),
        pd.Series(parts.contributions, numbers, name="contribution"),
        series,
        parts.vectors,
        _at_rank=len(numbers) < count or count == most,
    )
