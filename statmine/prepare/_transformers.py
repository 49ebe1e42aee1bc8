"""scikit-learn transformers that change numeric columns and pass the others through."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    Table,
    as_floats,
    as_frame,
    column_label,
    kind_of,
)
from statmine._core.compiled import kernel, read_only
from statmine._core.estimator import TableEstimator, class_codes, has_columns
from statmine._core.options import check_choice, check_integer
from statmine._core.threads import map_threads
from statmine.descriptive import cut
from statmine.prepare._cuts import find_cuts


class _ByColumn(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """A table comes back as a DataFrame with its labels, and a matrix as a matrix."""

    def _learn(self, table: pd.DataFrame, learn: Callable[[Floats], Any]) -> dict[str, Any]:
        numeric = {name: _numbers(x) for name, x in table.items() if kind_of(x) == "numeric"}
        return dict(zip(numeric, map_threads(learn, numeric.values()), strict=True))

    def _change(self, X: Table, fitted: str, change: Callable[[Floats, Any], Any]) -> Any:
        table = self._table(X, reset=False)
        learnt = getattr(self, fitted)
        columns = {
            name: change(_numbers(x), learnt[name]) if name in learnt else x.array
            for name, x in table.items()
        }
        changed = pd.DataFrame(columns, table.index)
        if not has_columns(X):
            return changed.to_numpy(float, copy=True)
        named = hasattr(self, "feature_names_in_")
        return changed if named else changed.set_axis(as_frame(X).columns, axis=1)


def _numbers(column: pd.Series) -> Floats:
    return as_floats(column, column_label(column.name), allow_missing=True)


def _bin_numbers(values: Floats, cuts: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values, side="right"))


class Discretizer(_ByColumn):
    """Cut each numeric column at its `cut_points`, which are kept in `cuts_`.

    In a table the bins are ordered categoricals, closed on the left; in a matrix they are numbered
    from 0. The outer bins have no limit, and missing values stay missing.

    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> binned = Discretizer().fit_transform(iris, iris["Species"])
    >>> binned["Petal.Width"].cat.categories.tolist()
    ['[-Inf,0.8)', '[0.8,1.75)', '[1.75, Inf)']
    """

    def __init__(
        self, method: str = "entropy", *, bins: int | None = None, min_gain: float | None = None
    ) -> None:
        self.method, self.bins, self.min_gain = method, bins, min_gain

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.method == "entropy"
        return tags

    def fit(self, X: Table, y: Column | None = None) -> Self:
        table = self._table(X, reset=True)
        labels = class_codes(y, X, len(table))[1] if self.method == "entropy" else None
        options = labels, self.method, self.bins, self.min_gain
        self.cuts_ = self._learn(table, lambda values: find_cuts(values, *options))
        return self

    def transform(self, X: Table) -> Any:
        return self._change(X, "cuts_", _intervals if has_columns(X) else _bin_numbers)


def _intervals(values: Floats, cuts: Floats) -> Any:
    breaks = np.concatenate([[-np.inf], cuts, [np.inf]])
    return cut(values, breaks, right=False, dig_lab=12, ordered_result=True).array


class BinSmoother(_ByColumn):
    """Replace each number by its bin's "mean" or "median", or the nearer of its "boundaries".

    The sorted values fill bins of `depth` values, except that equal values stay together in the
    lower bin. A value midway between two boundaries takes the lower. `bins_` describes the bins.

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

    def transform(self, X: Table) -> Any:
        return self._change(X, "_bins", self._smooth)

    def _smooth(self, values: Floats, bins: dict[str, Any]) -> Floats:
        low, high = bins["low"], bins["high"]
        if not len(low):
            return values
        at = _nearest_bins(read_only(values), read_only(low), read_only(high))
        if self.by == "boundaries":
            smooth = np.where(values - low[at] <= high[at] - values, low[at], high[at])
        else:
            smooth = bins[self.by][at]
        return np.where(np.isnan(values), np.nan, smooth)


@kernel
def _nearest_bins(values: Floats, low: Floats, high: Floats) -> Integers:
    """Bisects for all values in step, with no branch to mispredict, unlike ``searchsorted``."""
    places, left = np.zeros(len(values), np.int64), len(high)
    while left > 1:
        half = left // 2
        for i, value in enumerate(values):
            above = places[i] + half
            places[i] += half * (value - high[above - 1] >= low[above] - value)
        left -= half
    return places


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


class DecimalScaler(_ByColumn):
    """Divide each numeric column by the least power of ten that brings it between -1 and 1.

    The exponents are `powers_`; that of a column of small numbers is negative.

    >>> DecimalScaler().fit_transform({"a": [-986, 917], "b": [1000, 5]}).to_dict("list")
    {'a': [-0.986, 0.917], 'b': [0.1, 0.0005]}
    """

    def fit(self, X: Table, y: Column | None = None) -> Self:
        self.powers_ = self._learn(self._table(X, reset=True), _power_of_ten)
        return self

    def transform(self, X: Table) -> Any:
        return self._change(X, "powers_", lambda values, power: _shifted(values, -power))

    def inverse_transform(self, X: Table) -> Any:
        return self._change(X, "powers_", _shifted)


def _power_of_ten(values: Floats) -> int:
    largest = float(np.fmax.reduce(np.abs(values), initial=0))
    return Decimal(repr(largest)).adjusted() + 1 if largest else 0


def _shifted(values: Floats, places: int) -> Floats:
    """Negative powers of ten are inexact in binary, so divide by positive ones instead."""
    if abs(places) > 300:
        return _shifted(_shifted(values, places // 2), places - places // 2)
    return values * 10.0**places if places > 0 else values / 10.0**-places
