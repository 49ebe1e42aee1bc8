"""Cut numeric columns into bins."""

from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
)
from statmine._core.shapes import has_columns
from statmine._model.estimator import class_codes
from statmine._trees.conditions import Cut
from statmine.descriptive import cut
from statmine.prepare._by_column import ByColumn
from statmine.prepare._cuts import find_cuts

_FEWEST_DIGITS = 12


class Discretizer(ByColumn):
    """Cut each numeric column at its `cut_points`, which are kept in `cuts_`.

    In a table the bins are ordered categoricals, closed on the left; in a matrix they are numbered
    from 0. The outer bins have no limit, and missing values stay missing.

    Parameters
    ----------
    method, bins, min_gain
        As in `cut_points`.

    Examples
    --------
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
        self._cuts = self._learn(table, lambda values: find_cuts(values, *options))
        self.cuts_ = {name: cuts for name, (cuts, _) in self._cuts.items()}
        return self

    def transform(self, X: Table) -> pd.DataFrame | np.ndarray:
        return self._change(X, "_cuts", _intervals if has_columns(X) else _bin_numbers)


def _bin_numbers(values: Floats, found: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, np.searchsorted(found[0], values, side="right"))


def _intervals(values: Floats, found: Floats) -> Any:
    """The labels have enough digits to hold exactly their bins' training values."""
    digits = max(
        [_FEWEST_DIGITS, *(Cut(*item).digits(_FEWEST_DIGITS) for item in found.T.tolist())]
    )
    breaks = np.concatenate([[-np.inf], found[0], [np.inf]])
    return cut(values, breaks, right=False, dig_lab=digits, ordered_result=True).array
