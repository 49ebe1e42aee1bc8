"""Smooth numeric columns by bins of equal depth."""

from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.options import check_choice, check_integer
from statmine.prepare._by_column import ByColumn


class BinSmoother(ByColumn):
    """Replace each number by its bin's "mean" or "median", or the nearer of its "boundaries".

    `bins_` describes the bins.

    Parameters
    ----------
    depth
        The sorted values fill bins of this many, except that equal values stay together in the
        lower bin.
    by
        "mean", "median" or "boundaries". A value midway between two boundaries takes the lower.

    Examples
    --------
    >>> prices = {"price": [4, 8, 15, 21, 21, 24, 25, 28, 34]}
    >>> BinSmoother(3, by="boundaries").fit_transform(prices)["price"].tolist()
    [4.0, 4.0, 15.0, 21.0, 21.0, 24.0, 25.0, 25.0, 34.0]
    """

    def __init__(self, depth: int = 3, *, by: str = "mean") -> None:
        self.depth, self.by = depth, by

    def fit(self, X: Table, y: Column | None = None) -> Self:
        depth = check_integer(self.depth, "depth", 1)
        check_choice(self.by, "by", ("mean", "median", "boundaries"))
        self._bins = self._learn(self._table(X, reset=True), lambda x: _equal_depth(x, depth))
        return self

    @property
    def bins_(self) -> dict[str, pd.DataFrame]:
        return {name: pd.DataFrame(bins) for name, bins in self._bins.items()}

    def transform(self, X: Table) -> pd.DataFrame | Floats:
        return self._change(X, "_bins", self._smooth)

    def _smooth(self, values: Floats, bins: dict[str, Any]) -> Floats:
        low, high = bins["low"], bins["high"]
        if not len(low):
            return values.copy()
        order, at = np.argsort(values), np.empty(len(values), np.intp)
        at[order] = np.searchsorted(high[:-1], values[order])  # in order, it stays in the cache
        below = np.maximum(at - 1, 0)
        at = np.where(values - high[below] < low[at] - values, below, at)  # between two bins
        if self.by == "boundaries":
            smooth = np.where(values - low[at] <= high[at] - values, low[at], high[at])
        else:
            smooth = bins[self.by][at]
        return np.where(np.isnan(values), np.nan, smooth)


def _equal_depth(values: Floats, depth: int) -> dict[str, Any]:
    values = np.sort(values[~np.isnan(values)])
    highs = np.unique(np.append(values[depth - 1 :: depth], values[-1:]))
    edges = np.append(0, np.searchsorted(values, highs, side="right"))
    starts, stops, sizes = edges[:-1], edges[1:], np.diff(edges)
    return {
        "low": values[starts],
        "high": highs,
        "n": sizes,
        "mean": np.add.reduceat(values, starts) / sizes,
        "median": (values[(starts + stops - 1) // 2] + values[(starts + stops) // 2]) / 2,
    }
