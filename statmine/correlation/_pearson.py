"""Pearson's correlation with polycor's standard error, and the test of bivariate normality."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._model.covariances import of_shared_rows, of_whole_columns
from statmine.correlation import _estimate
from statmine.correlation._cells import goodness_of_fit, log_probabilities
from statmine.correlation._newton import Z_LIMIT
from statmine.correlation._sample import Continuous, bin_edges, shared_rows
from statmine.correlation._tables import Tabulator


def fit_pearson(first: Sequence[Continuous], second: Sequence[Continuous]) -> list[Any]:
    """The fields of `Summary` up to `df`, for each of `first` with each of `second`; no test."""
    x = np.array([sample.values for sample in first]).T
    y = x if second is first else np.array([sample.values for sample in second]).T
    weights = first[0].weights
    shares = None if (weights == 1).all() else weights / weights.max()
    if all(sample.complete for sample in (*first, *second)):
        rho = of_whole_columns(x, y, "pearson", shares)
        n_obs = np.full(rho.shape, weights.sum())
    else:
        rho = of_shared_rows(x, y, "pearson", shares)
        n_obs = (~np.isnan(x).T * weights) @ (1.0 - np.isnan(y))
    status = np.where(n_obs > 0, _estimate.INTERIOR, _estimate.NO_ROWS)
    for i, j in np.argwhere(np.isnan(rho) & (n_obs > 0)).tolist():
        is_first = shared_rows(first[i], second[j])[0].constant
        status[i, j] = _estimate.FIRST_CONSTANT if is_first else _estimate.SECOND_CONSTANT
    df = np.where(np.isnan(rho), np.nan, first[0].bins ** 2 - 2)
    return [status, n_obs, rho, _std_error(rho, n_obs), np.nan, df]


@np.errstate(all="ignore")
def _std_error(rho: Floats, n: Floats) -> Floats:
    """A second-order series for the variance of r, at a nearly unbiased estimate of rho."""
    square = (rho * (1 + (1 - rho**2) / (2 * (n - 3)))) ** 2
    variance = (1 - square) ** 2 / (n + 6) * (1 + (14 + 11 * square) / (2 * (n + 6)))
    return np.where(n > 3, np.sqrt(variance), np.nan)


def pearson_chisq(binned: Tabulator, first: Integers, second: Integers, rho: Floats) -> Floats:
    """As in R, on each whole column's bins, and not on those of the rows that the pair shares."""
    edges = bin_edges(int(binned.offsets[1]))
    return normality_chisq(binned.tables(first, second), edges, edges, rho)


def normality_chisq(counts: Floats, rows: Floats, columns: Floats, rho: Floats) -> Floats:
    """G² of each table against the bivariate normal law, which does not exist at ±1."""
    rows, columns = (np.broadcast_to(x, (len(counts), x.shape[-1])) for x in (rows, columns))
    rho = np.where(np.abs(rho) > math.tanh(Z_LIMIT), np.nan, rho)
    return goodness_of_fit(counts, log_probabilities(counts, rows, columns, rho))[1]
