"""The reliability of a scale of ordinal items."""

import math

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.result import frozen
from statmine.correlation import Hetcor
from statmine.factor._alpha import cronbach, keyed, rest_correlations
from statmine.factor._input import read_correlations
from statmine.factor._items import Keys, marked, reversed_items
from statmine.factor._report import Report, Sections


@frozen
class OrdinalAlpha(Report):
    """`items` holds alpha without each item, and the item's correlation with the rest.

    `std_alpha` is that of the standardised items. It differs from `alpha` only for covariances.
    """

    alpha: float
    std_alpha: float
    average_r: float
    items: pd.DataFrame
    n_obs: float | None
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return self.items.copy()

    def __float__(self) -> float:
        return self.alpha

    def _sections(self) -> Sections:
        items = self.items
        table = items.drop(columns="reversed").set_axis(marked(items.index, items.reversed.array))
        title = f"Ordinal alpha = {self.alpha:.2f}"
        if not math.isclose(self.alpha, self.std_alpha):
            title = f"Raw alpha = {self.alpha:.2f}, standardised alpha = {self.std_alpha:.2f}"
        return [f"{title}, average r = {self.average_r:.2f}\n", table, *self.notes]


def ordinal_alpha(data: Table | Hetcor, *, keys: Keys = ()) -> OrdinalAlpha:
    """Cronbach's alpha of the polychoric correlations: R's ``psych::alpha(rho, keys=)``.

    Items that run against the rest, and are not reversed, warn.

    Parameters
    ----------
    data
        Every column of a table is taken as ordinal, and each pair uses its complete rows. A
        `hetcor` result or a matrix of correlations or covariances is used as it is.
    keys
        The items to reverse, as in `alpha`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(ordinal_alpha(load("bfi").loc[:, "A1":"A5"], keys="A1").alpha, 2)
    0.76
    """
    correlations = read_correlations(data, all_ordinal=True)
    items, deviations = correlations.variables, correlations.deviations
    flipped = reversed_items(keys, items)
    matrix, size = keyed(correlations, flipped), len(items)
    units = np.ones(size) if deviations is None else deviations / deviations.max()
    covariance = matrix * units * units[:, None]
    others = [np.arange(size) != item for item in range(size)]
    table = {
        "reversed": flipped,
        "alpha_if_dropped": [cronbach(covariance[np.ix_(kept, kept)]) for kept in others],
        "r_drop": rest_correlations(covariance),
    }
    return OrdinalAlpha(
        float(cronbach(covariance)),
        float(cronbach(matrix)),
        float((matrix.sum() - size) / (size**2 - size)),
        pd.DataFrame(table, items),
        correlations.n_obs,
        correlations.notes,
    )
