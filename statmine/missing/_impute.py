"""Three ways to fill the gaps of a numeric table. None changes an observed value."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError
from statmine.missing._conditional import batches, expect
from statmine.missing._em import moments, normal_em
from statmine.missing._input import Incomplete
from statmine.missing._nipals import nipals
from statmine.missing._nipals_result import Nipals

_LEAST_NOISE = 0.02


def impute_nipals(data: Table, ncomp: int = 2, **options: Any) -> pd.DataFrame:
    """Fill each gap with its value as rebuilt from `ncomp` components.

    A row with too few values to fix its scores gets its expected scores instead, and is kept
    within the columns' observed ranges.

    Parameters
    ----------
    data, ncomp, **options
        As in `nipals`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> impute_nipals(load("airquality").iloc[:, :4], 1).iloc[4].round(1).tolist()
    [-23.1, 90.4, 14.3, 56.0]
    """
    table = Incomplete.read(data)
    fit = nipals(table.frame, ncomp, **options)
    estimates, rows = np.array(fit.fitted), fit.undetermined.to_numpy()
    if rows.any():
        limits = np.nanmin(table.values, axis=0), np.nanmax(table.values, axis=0)
        estimates[rows] = np.clip(_expected_rows(fit, table.values[rows]), *limits)
    return table.filled(estimates)


def _expected_rows(fit: Nipals, values: Floats) -> Floats:
    """Conditional means in the probabilistic model of Tipping and Bishop (1999)."""
    loadings, center, scale = (x.to_numpy() for x in (fit.loadings, fit.center, fit.scale))
    # Shares of the total variance. The fit leaves almost none where it has a score for each value.
    noise = max(1 - fit.r2.sum(), _LEAST_NOISE) / max(len(loadings) - fit.ncomp, 1)
    precision = np.diag(noise / np.maximum(fit.r2.to_numpy(), noise * _LEAST_NOISE))
    standard, scores = (values - center) / scale, np.empty((len(values), fit.ncomp))
    patterns, pattern_of = np.unique(~np.isnan(values), axis=0, return_inverse=True)
    pattern_of = pattern_of.ravel()  # NumPy 2.0.0 makes it a column
    for number, rows in pd.Series(pattern_of).groupby(pattern_of).indices.items():
        seen = loadings[patterns[number]]
        weights = np.linalg.solve(seen.T @ seen + precision, seen.T)
        scores[rows] = standard[np.ix_(rows, patterns[number])] @ weights.T
    return center + scale * (scores @ loadings.T)


def impute_em(data: Table, **options: Any) -> pd.DataFrame:
    """Fill each gap with its conditional mean under `normal_em`.

    Parameters
    ----------
    data, **options
        As in `normal_em`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> impute_em(load("airquality").iloc[:, :4]).iloc[5].round(1).tolist()
    [28.0, 182.1, 14.9, 66.0]
    """
    return normal_em(data, **options).completed


def impute_regression(data: Table) -> pd.DataFrame:
    """Fill each gap by its least-squares regression on the columns that its row has.

    The regressions are fitted to the complete rows (Buck, 1960), so each value is what R's
    ``predict(lm(...))`` gives on ``na.omit(data)``.

    Parameters
    ----------
    data
        A table of numbers.

    Examples
    --------
    >>> impute_regression({"x": [1, 2, 3, 4], "y": [2, 5, 5, None]})["y"].round(1).tolist()
    [2.0, 5.0, 5.0, 7.0]
    """
    table = Incomplete.read(data)
    complete = ~table.missing.any(axis=1)
    if complete.sum() <= table.values.shape[1]:
        raise InputError(
            f"{complete.sum():,} complete rows are too few to regress {table.values.shape[1]:,} "
            "columns on one another. Use `impute_em` or `impute_nipals`."
        )
    centre, units = table.means(), table.deviations()
    standard = (table.values - centre) / units
    mean, cov = moments(standard[complete])
    expected = expect(standard, batches(table.missing), mean, cov, table.frame.columns)
    return table.filled(centre + units * expected.filled)
