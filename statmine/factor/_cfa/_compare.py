"""Tests between nested models."""

from copy import copy
from itertools import pairwise

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.errors import InputError, warn
from statmine.factor._cfa._discrepancy import ChiSquare, Point, inverse, scaled_and_shifted
from statmine.factor._cfa._least_squares import LeastSquares
from statmine.factor._cfa._normal import Complete
from statmine.factor._cfa._result import Cfa
from statmine.factor._cfa._search import descend, fit_model

# The discrepancy that is left when one model imitates another that is nested in it.
_IMITATED = 1e-7


def lav_test_lrt(*fits: Cfa, **named: Cfa) -> pd.DataFrame:
    """Test each model against the next freer one: R's ``lavaan::lavTestLRT`` and ``anova``.

    ML's statistics are subtracted. MLM and MLR take Satorra and Bentler's (2001) scaled difference,
    and ordered items Satorra's (2000), scaled and shifted. Models that are not nested get no test.

    Parameters
    ----------
    *fits, **named
        Two or more results of `cfa`, for the same items and rows by the same estimator. A keyword
        names its row.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> from statmine.factor import cfa
    >>> plain = "worry =~ N1 + N2 + N3 + N4 + N5"
    >>> fits = [cfa(model, load("bfi")) for model in (plain, plain + "; N1 ~~ N2")]
    >>> lav_test_lrt(*fits)[["df", "chisq", "chisq_diff", "df_diff"]].round(1)
             df  chisq  chisq_diff  df_diff
    model 2   4   22.0         NaN      NaN
    model 1   5  261.7       324.6      1.0
    """
    given = {f"model {k}": fit for k, fit in enumerate(fits, 1)} | named
    if len(given) < 2 or not all(isinstance(fit, Cfa) for fit in given.values()):
        raise InputError("Give two or more results of `cfa`.")
    names = sorted(given, key=lambda name: given[name].df)
    table = pd.DataFrame([given[name].fit_measures() for name in names], names)
    table = table.filter(["df", "aic", "bic", "chisq"]).astype({"df": int})
    tests = [(np.nan, np.nan, np.nan)]
    for free, strict in pairwise(names):
        with serial_blas():
            test = _difference(given[free], given[strict], f"{free!r} and {strict!r}")
        tests.append((test.scaled, test.df, test.p_value(test.scaled)))
    table[["chisq_diff", "df_diff", "p_value"]] = np.array(tests)
    return table


def _difference(free: Cfa, strict: Cfa, names: str) -> ChiSquare:
    first, df = free._point, strict.df - free.df
    data, items = first.data, first.model.items
    if free.estimator != strict.estimator or free._sample.missing != strict._sample.missing:
        raise InputError(f"{names} differ in `estimator` or `missing`. Fit them alike.")
    if set(items) != set(strict._point.model.items):
        raise InputError(f"{names} have different items. Keep an item with a loading of 0.")
    order = np.array([strict._point.model.position[item] for item in items])
    among = np.ix_(order, order)
    is_same = np.allclose(data.observed, strict._point.data.observed[among], 1e-6, 0)
    if not is_same or free.n_obs != strict.n_obs:
        raise InputError(f"{names} were fitted to different data. Use the same rows and weights.")
    if not _can_imitate(first, strict._point.implied.sigma[among]):
        warn(f"{names} are not nested, so there is no test. Compare their fit indices.")
        return ChiSquare(np.nan, df)
    standard = strict._test.standard - free._test.standard
    if not df:
        return ChiSquare(standard, df)
    if isinstance(data, LeastSquares):
        u, v = strict._point.directions()
        narrow = strict._point.pooled(data.products(u[order], v[order]))
        return _satorra(first, data, narrow, standard)
    traces = [fit.df * fit._test.scaling if fit.df else 0.0 for fit in (strict, free)]
    if not (scaling := (traces[0] - traces[1]) / df) > 0:
        warn(f"The scaling factor for {names} is not positive, so there is no test.")
    return ChiSquare(standard, df, scaling if scaling > 0 else np.nan)


def _can_imitate(point: Point, sigma: np.ndarray) -> bool:
    """Bentler and Satorra's (2010) check: a freer model fits a nested one's covariances exactly."""
    target = copy(point.data) if isinstance(point.data, LeastSquares) else Complete(sigma, 1)
    target.observed = sigma
    start = Point(point.model, target, point.values[: point.model.n_free])
    return (
        descend(start)[0].value < _IMITATED or fit_model(point.model, target)[0].value < _IMITATED
    )


def _satorra(free: Point, data: LeastSquares, narrow: np.ndarray, standard: float) -> ChiSquare:
    """`narrow` is the stricter Jacobian, whose missing directions are the restrictions."""
    within = np.linalg.lstsq(free.jacobian, narrow)[0]
    restrictions = np.linalg.svd(within)[0][:, narrow.shape[1] :]
    response, spread = data.response(free)
    naive = restrictions.T @ inverse(free.information("expected")) @ restrictions
    ratio = inverse(naive) @ restrictions.T @ (response.T @ spread) @ restrictions
    return scaled_and_shifted(standard, len(ratio), ratio.trace(), (ratio * ratio.T).sum())
