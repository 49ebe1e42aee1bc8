"""The centre and the spread of a sample of compositions."""

import math
from typing import Any

import numpy as np

from statmine._core.columns import Column, Floats, Table, as_weights, rows_of
from statmine._model.simplex import centred, clr_covariance, from_logs
from statmine.compositions._parts import Rows, log_parts, read_parts


def mean(x: Table, *, weights: Column = None) -> Any:
    """The centre: the closed geometric mean of each part.

    >>> mean([[1, 2, 4], [2, 2, 1], [3, 1, 6], [5, 3, 2]]).round(7)
    array([0.3424712, 0.2723573, 0.3851714])
    """
    logs = log_parts(x, least_rows=1)
    if weights is not None:
        weights = as_weights(weights, rows_of(None if logs.single else x, len(logs.index)), "`x`")
    return logs.per_column(from_logs(np.average(logs.values, axis=0, weights=weights)))


def var(x: Table) -> Any:
    """The D × D covariance of the centred log-ratios, with divisor n - 1."""
    parts, covariance = _covariance(x)
    return parts.per_column(covariance)


def variation(x: Table) -> Any:
    """The variance of the log-ratio of every two parts."""
    parts, covariance = _covariance(x)
    variances = np.diag(covariance)
    return parts.per_column(np.maximum(variances + variances[:, None] - 2 * covariance, 0))


def mvar(x: Table) -> float:
    """The total variance: the trace of `var`."""
    return _total_variance(log_parts(x, least_rows=2))


def msd(x: Table) -> float:
    """The root of the total variance per dimension."""
    logs = log_parts(x, least_rows=2)
    return math.sqrt(_total_variance(logs) / (len(logs.columns) - 1))


def _covariance(x: Table) -> tuple[Rows, Floats]:
    parts = read_parts(x, "`x`", least_rows=2)
    covariance = clr_covariance(parts.values)
    parts.check_positive(covariance)
    return parts, covariance


def _total_variance(logs: Rows) -> float:
    return float(centred(logs.values).var(axis=0, ddof=1).sum())
