"""The reliability of a scale of ordinal items."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import listing, warn
from statmine._core.options import check_names
from statmine._core.result import Result, frozen
from statmine.correlation import Hetcor
from statmine.factor._extract import components
from statmine.factor._input import read_correlations
from statmine.factor._result import two_decimals


@frozen
class OrdinalAlpha(Result):
    """`items` holds alpha without each item, and the item's correlation with the rest.

    `std_alpha` is that of the standardised items. It differs from `alpha` only for covariances.
    """

    alpha: float
    std_alpha: float
    average_r: float
    items: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.items.copy()

    def __float__(self) -> float:
        return self.alpha

    def _text(self) -> str:
        marked = [f"{name}{'-' * flag}" for name, flag in self.items.reversed.items()]
        table = two_decimals(self.items.drop(columns="reversed").set_axis(marked))
        title = f"Ordinal alpha = {self.alpha:.2f}"
        if not math.isclose(self.alpha, self.std_alpha):
            title = f"Raw alpha = {self.alpha:.2f}, standardised alpha = {self.std_alpha:.2f}"
        return f"{title}, average r = {self.average_r:.2f}\n\n{table}"


def ordinal_alpha(data: Table | Hetcor, *, keys: str | Iterable[Hashable] = ()) -> OrdinalAlpha:
    """Cronbach's alpha of the polychoric correlations, with the items in `keys` reversed.

    Every column of a table is taken as ordinal, and each pair uses its complete rows. A `hetcor`
    result or a matrix of correlations or covariances is used as it is. This is R's
    ``psych::alpha(rho, keys=)``. Items that run against the rest, and are not reversed, warn.

    >>> from statmine.datasets import load
    >>> round(ordinal_alpha(load("bfi").loc[:, "A1":"A5"], keys="A1").alpha, 2)
    0.76
    """
    correlations = read_correlations(data, all_ordinal=True)
    items = correlations.variables
    flipped = items.isin(check_names(keys, "keys", items, "items"))
    signs = np.where(flipped, -1, 1)
    matrix, size = correlations.matrix * signs * signs[:, None], len(items)

    first = components(matrix, 1)[0].ravel()
    if (against := first * np.copysign(1, first.sum()) < 0).any():
        warn(f"{listing(items[against])} run(s) against the other items. Check `keys`.")
    deviations = np.ones(size) if correlations.deviations is None else correlations.deviations
    deviations = deviations / deviations.max()
    variances, sums = deviations**2, matrix @ deviations * deviations
    total, standard_total = sums.sum(), matrix.sum()
    rest = total - 2 * sums + variances  # the variance of the sum without each item
    with np.errstate(divide="ignore", invalid="ignore"):
        table = {
            "reversed": flipped,
            "alpha_if_dropped": _alpha(size - 1, (variances.sum() - variances) / rest)
            if size > 2
            else np.nan,
            "r_drop": (sums - variances) / np.sqrt(rest * variances),
        }
        raw, standard = _alpha(size, np.array([variances.sum() / total, size / standard_total]))
    average_r = float((standard_total - size) / (size**2 - size))
    return OrdinalAlpha(float(raw), float(standard), average_r, pd.DataFrame(table, items))


def _alpha(size: int, own_share: Floats) -> Floats:
    """From the items' own variances, as a share of the variance of their sum."""
    return size / (size - 1) * (1 - own_share)
