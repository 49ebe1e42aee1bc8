"""The centre and the spread of a sample of compositions."""

import math

import numpy as np

from statmine._core.columns import Column, Floats, Table, as_weights, rows_of
from statmine._core.errors import InputError
from statmine._core.options import check_flags
from statmine._model.simplex import (
    centred,
    clr_covariance,
    from_logs,
    helmert_coordinates,
    helmert_logs,
)
from statmine.compositions._bases import check_square
from statmine.compositions._conversions import variation_of
from statmine.compositions._mcd import Scatter, reweighted_mcd
from statmine.compositions._parts import Matrix, Rows, Vector, log_parts, read_parts


def mean(x: Table, *, weights: Column = None, robust: bool = False) -> Vector:
    """The centre: the closed geometric mean of each part.

    Parameters
    ----------
    x
        The compositions.
    weights
        One for each row.
    robust
        Whether to leave out the rows that lie far from the tightest half, which is the reweighted
        minimum covariance determinant (MCD) estimate.

    Examples
    --------
    >>> mean([[1, 2, 4], [2, 2, 1], [3, 1, 6], [5, 3, 2]]).round(7)
    array([0.3424712, 0.2723573, 0.3851714])
    """
    check_flags(robust=robust)
    logs = log_parts(x, least_rows=1)
    if robust and weights is not None:
        raise InputError("The robust centre takes no `weights`.")
    if robust:
        return logs.per_column(from_logs(helmert_logs(scatter_of(logs.values, robust).mean)))
    if weights is not None:
        weights = as_weights(weights, rows_of(None if logs.single else x, len(logs.index)), "`x`")
    return logs.per_column(from_logs(np.average(logs.values, axis=0, weights=weights)))


def var(x: Table, *, robust: bool = False) -> Matrix:
    """The D × D covariance of the centred log-ratios, with divisor n - 1.

    Parameters
    ----------
    x, robust
        As in `mean`.

    Examples
    --------
    >>> var([[1, 2], [2, 1]]).round(4)
    array([[ 0.2402, -0.2402],
           [-0.2402,  0.2402]])
    """
    parts, covariance = _covariance(x, robust)
    return parts.per_column(covariance)


def variation(x: Table, *, robust: bool = False) -> Matrix:
    """The variance of the log-ratio of every two parts.

    Parameters
    ----------
    x, robust
        As in `mean`.

    Examples
    --------
    >>> variation([[1, 2], [2, 1]]).round(4)
    array([[0.    , 0.9609],
           [0.9609, 0.    ]])
    """
    parts, covariance = _covariance(x, robust)
    return parts.per_column(variation_of(covariance))


def mvar(x: Table, *, robust: bool = False) -> float:
    """The total variance: the trace of `var`.

    Parameters
    ----------
    x, robust
        As in `mean`.

    Examples
    --------
    >>> round(mvar([[1, 2, 4], [2, 2, 1], [3, 1, 6], [5, 3, 2]]), 6)
    1.028976
    """
    check_flags(robust=robust)
    return _total_variance(log_parts(x, least_rows=2), robust)


def msd(x: Table, *, robust: bool = False) -> float:
    """The root of the total variance per dimension.

    Parameters
    ----------
    x, robust
        As in `mean`.

    Examples
    --------
    >>> round(msd([[1, 2, 4], [2, 2, 1], [3, 1, 6], [5, 3, 2]]), 6)
    0.717278
    """
    check_flags(robust=robust)
    logs = log_parts(x, least_rows=2)
    return math.sqrt(_total_variance(logs, robust) / (len(logs.columns) - 1))


def scatter_of(logs: Floats, robust: bool) -> Scatter:
    """The mean and covariance in R's isometric coordinates."""
    check_square(logs.shape[1])
    return (reweighted_mcd if robust else Scatter.of)(helmert_coordinates(logs))


def centred_covariance(covariance: Floats) -> Floats:
    """From R's isometric coordinates to the centred log-ratios."""
    return helmert_logs(helmert_logs(covariance).T)


def _covariance(x: Table, robust: bool) -> tuple[Rows, Floats]:
    check_flags(robust=robust)
    parts = read_parts(x, "`x`", least_rows=2)
    check_square(len(parts.columns))
    if robust:
        return parts, centred_covariance(scatter_of(parts.logs().values, robust).covariance)
    covariance = clr_covariance(parts.values)
    parts.check_positive(covariance)
    return parts, covariance


def _total_variance(logs: Rows, robust: bool) -> float:
    if robust:
        return float(np.trace(scatter_of(logs.values, robust).covariance))
    return float(centred(logs.values).var(axis=0, ddof=1).sum())
