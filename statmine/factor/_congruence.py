"""How alike the factors of two solutions are."""

import pandas as pd

from statmine._core.columns import Table, as_frame, as_matrix, check_size
from statmine._core.errors import InputError, listing
from statmine._core.magnitude import unit_of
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
    first, second = _loadings(x, "`x`"), _loadings(y, "`y`")
    if not first.index.equals(second.index):
        unshared = first.index.symmetric_difference(second.index, sort=False)
        if len(unshared) or not (first.index.is_unique and second.index.is_unique):
            raise InputError(
                "`x` and `y` must have the same variables, each once; they differ in "
                f"{listing(unshared) or 'their repeats'}."
            )
        second = second.loc[first.index]
    values = [as_matrix(table) for table in (first, second)]
    cosines = congruence(*(table / unit_of(table) for table in values))
    return pd.DataFrame(cosines, first.columns, second.columns)


def _loadings(fit: FactorAnalysis | Table, label: str) -> pd.DataFrame:
    loadings = fit.loadings if isinstance(fit, FactorAnalysis) else as_frame(fit, label)
    check_size(loadings, label=label)
    return loadings
