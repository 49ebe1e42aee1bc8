"""How alike the factors of two solutions are."""

import pandas as pd

from statmine._core.columns import Table, as_frame, as_matrix
from statmine._core.errors import InputError, listing
from statmine.factor._result import FactorAnalysis
from statmine.factor._rotate import congruence


def factor_congruence(x: FactorAnalysis | Table, y: FactorAnalysis | Table) -> pd.DataFrame:
    """Tucker's coefficient for each factor of `x` with each of `y`: ``psych::factor.congruence``.

    It is the cosine of the two columns of loadings, which psych rounds to two decimals.

    Parameters
    ----------
    x, y
        Fits, or tables of loadings. Their variables are matched by name.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.factor import fa, principal
    >>> cars = load("mtcars")
    >>> factor_congruence(fa(cars), principal(cars)).round(3)
           PC1
    MR1  0.999
    """
    first, second = (
        fit.loadings if isinstance(fit, FactorAnalysis) else as_frame(fit, label)
        for fit, label in ((x, "`x`"), (y, "`y`"))
    )
    if len(unshared := first.index.symmetric_difference(second.index, sort=False)):
        raise InputError(
            f"Only one of `x` and `y` has {listing(unshared)}. Fit the same variables."
        )
    cosines = congruence(as_matrix(first), as_matrix(second.loc[first.index]))
    return pd.DataFrame(cosines, first.columns, second.columns)
