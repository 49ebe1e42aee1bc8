"""Between centred and isometric log-ratios, their covariances, and the variation matrix."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError
from statmine._model.simplex import centred
from statmine.compositions._parts import Matrix, Parts, Rows
from statmine.compositions._transforms import (
    coordinates_of,
    read_coordinates,
    recall,
    to_logs,
    with_memory_of,
)

_ROUNDING = 1e-8


def clr2ilr(z: Table, *, basis: Table | str = None) -> Parts:
    """Centred log-ratios as isometric ones.

    Parameters
    ----------
    z
        Centred log-ratios, or any logs of the parts.
    basis
        As in `ilr`.

    Examples
    --------
    >>> clr2ilr([-1, 0, 1]).round(4)
    array([0.7071, 1.2247])
    """
    return coordinates_of(read_coordinates(z, least=2, of="clr"), basis)


def ilr2clr(z: Table, *, basis: Table | str = None, parts: Any = None) -> Parts:
    """Isometric log-ratios as centred ones.

    Parameters
    ----------
    z, basis, parts
        As in `ilr_inv`.

    Examples
    --------
    >>> ilr2clr([0.7071, 1.2247]).round(3) + 0
    array([-1.,  0.,  1.])
    """
    logs = to_logs(read_coordinates(z), recall(z, "ilr"), basis, parts)
    return logs.like(logs.values)


def clrvar2ilr(var: Table, *, basis: Table | str = None) -> Matrix:
    """The covariance of the centred log-ratios, as that of the isometric ones.

    Parameters
    ----------
    var
        A matrix of parts by parts, as `var` gives.
    basis
        As in `ilr`.

    Examples
    --------
    >>> clrvar2ilr([[1, -1], [-1, 1]]).round(4)
    array([[2.]])
    """
    matrix = _read_var(var)
    half = coordinates_of(matrix, basis)
    whole = coordinates_of(replace(matrix, values=np.asarray(half).T, labelled=False), basis)
    if not matrix.labelled:
        return whole
    return with_memory_of(half, pd.DataFrame(whole, half.columns, half.columns))


def ilrvar2clr(var: Table, *, basis: Table | str = None, parts: Any = None) -> Matrix:
    """The covariance of the isometric log-ratios, as that of the centred ones.

    Parameters
    ----------
    var
        A matrix of coordinates by coordinates.
    basis, parts
        As in `ilr_inv`.

    Examples
    --------
    >>> ilrvar2clr([[2]]).round(4)
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    matrix, memory = read_square(var, "`var`", least=1), recall(var, "ilr")
    half = to_logs(matrix, memory, basis, parts)
    whole = to_logs(replace(matrix, values=half.values.T), memory, basis, parts)
    return whole.per_column(whole.values)


def clrvar2variation(var: Table) -> Matrix:
    """The covariance of the centred log-ratios, as the variance of each two parts' log-ratio.

    Parameters
    ----------
    var
        A matrix of parts by parts, as `var` gives.

    Examples
    --------
    >>> clrvar2variation([[1, -1], [-1, 1]])
    array([[0., 4.],
           [4., 0.]])
    """
    matrix = _read_var(var)
    return matrix.per_column(variation_of(matrix.values))


def variation2clrvar(variation: Table) -> Matrix:
    """A variation matrix, as the covariance of the centred log-ratios.

    Parameters
    ----------
    variation
        A matrix of parts by parts, as `variation` gives.

    Examples
    --------
    >>> variation2clrvar([[0, 4], [4, 0]])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    matrix = read_square(variation, "`variation`")
    if np.abs(matrix.values.diagonal()).max() > _ROUNDING * np.abs(matrix.values).max():
        raise InputError("`variation` must have zeros on its diagonal. Is it a covariance matrix?")
    return matrix.per_column(centred(centred(matrix.values).T) / -2)


def variation_of(covariance: Floats) -> Floats:
    variances = covariance.diagonal()
    return np.maximum(variances + variances[:, None] - 2 * covariance, 0)


def read_square(given: Table, label: str, least: int = 2) -> Rows:
    matrix = Rows.read(given, label)
    values = matrix.values
    if values.shape[0] != values.shape[1] or len(values) < least or not np.isfinite(values).all():
        raise InputError(f"{label} must be a square matrix of numbers, with {least} rows or more.")
    if matrix.index.isin(matrix.columns).all() and matrix.index.is_unique:
        values = values[matrix.index.get_indexer(matrix.columns)]
    if np.abs(values - values.T).max() > _ROUNDING * np.abs(values).max():
        raise InputError(f"{label} must be symmetric.")
    return replace(matrix, values=values, index=matrix.columns)


def _read_var(var: Table) -> Rows:
    matrix = read_square(var, "`var`")
    if matrix.values.any() and not matrix.values.diagonal().any():
        raise InputError("`var` is a variation matrix. Pass `variation2clrvar` of it.")
    return matrix


def read_covariance(given: Table, label: str, parts: Rows) -> Floats:
    """A covariance of centred log-ratios, in the order of `parts`."""
    matrix = read_square(given, label)
    order = matrix.numbered().aligned(parts.columns, parts.label).values[0]
    covariance = centred(centred(matrix.values[np.ix_(order, order)]).T)
    variances = np.linalg.eigvalsh(covariance)
    if variances[0] < -_ROUNDING * np.abs(variances).max():
        raise InputError(
            f"{label} gives some log-ratio a negative variance. For a variation matrix, pass "
            "`variation2clrvar` of it."
        )
    return covariance
