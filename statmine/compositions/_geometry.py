"""Closure, and the operations that make the simplex a Euclidean space."""

from dataclasses import replace

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_floats,
    as_series,
    check_same_rows,
    rows_of,
)
from statmine._core.labels import is_unlabelled
from statmine._core.options import check_number
from statmine._distances.points import Points
from statmine._model.simplex import centred, closed, from_logs
from statmine.compositions._parts import Matrix, Parts, PerRow, Rows, log_parts, parts_with_zeros


def clo(x: Table, *, total: float = 1.0) -> Parts:
    """Scale each row to sum to `total`. Zeros are kept.

    Parameters
    ----------
    x
        The compositions.
    total
        What each row adds up to.

    Examples
    --------
    >>> clo([1, 0, 4], total=100)
    array([20.,  0., 80.])
    """
    parts = parts_with_zeros(x)
    return parts.like(closed(parts.values) * check_number(total, "total", 0, strict=True))


def perturb(x: Table, y: Table) -> Parts:
    """The closed product of two compositions, part by part: R's ``x + y``.

    Either may be one composition, which then meets every row of the other. Parts align by name.

    Parameters
    ----------
    x, y
        The compositions.

    Examples
    --------
    >>> perturb([1, 2, 4], [2, 1, 1])
    array([0.25, 0.25, 0.5 ])
    """
    shape, first, second = _paired(x, y)
    return shape.like(from_logs(first + second))


def power(x: Table, s: float | Column) -> Parts:
    """The closed power of each composition: R's ``s * x``. `s` is a number, or one for each row.

    Parameters
    ----------
    x
        The compositions.
    s
        The exponent.

    Examples
    --------
    >>> power([1, 2, 4], 2).round(4)
    array([0.0476, 0.1905, 0.7619])
    """
    logs = log_parts(x)
    if pd.api.types.is_list_like(s):
        exponents = as_floats(as_series(s, "`s`"), "`s`")[:, None]
        if logs.single:
            logs = replace(logs, single=False, index=as_series(s, "`s`").index)
        else:
            check_same_rows(s, "`s`", rows_of(x, len(logs.index)), "`x`")
    else:
        exponents = np.array([[check_number(s, "s")]])
    # Measured from the part that will be largest, a log can overflow only towards a share of 0.
    signed = np.sign(exponents) * logs.values
    with np.errstate(over="ignore"):
        return logs.like(
            from_logs(np.abs(exponents) * (signed - signed.max(axis=1, keepdims=True)))
        )


def inner(x: Table, y: Table) -> PerRow:
    """Aitchison's inner product, row by row: R's ``scalar``.

    Parameters
    ----------
    x, y
        The compositions.

    Examples
    --------
    >>> round(inner([1, 2, 4], [4, 2, 1]), 4)
    -0.9609
    """
    shape, first, second = _paired(x, y)
    return shape.per_row((centred(first) * centred(second)).sum(axis=1))


def norm(x: Table) -> PerRow:
    """Each composition's Aitchison distance from equal parts.

    Parameters
    ----------
    x
        The compositions.

    Examples
    --------
    >>> round(norm([1, 2, 4]), 4)
    0.9803
    """
    logs = log_parts(x)
    return logs.per_row(np.linalg.norm(centred(logs.values), axis=1))


def dist(x: Table, y: Table = None) -> Matrix | PerRow:
    """Aitchison distances: the square matrix of all rows of `x`, or from `x` to `y` row by row.

    Parameters
    ----------
    x, y
        The compositions. A matrix that would not fit in memory is refused.

    Examples
    --------
    >>> round(dist([1, 2, 4], [2, 2, 1]), 6)
    1.497369
    """
    if y is not None:
        shape, first, second = _paired(x, y)
        return shape.per_row(np.linalg.norm(centred(first - second), axis=1))
    logs = log_parts(x)
    matrix = Points.numeric(centred(logs.values), keeps_ties=False).square()
    return replace(logs, single=False).like(matrix, logs.index)


def _paired(x: Table, y: Table) -> tuple[Rows, Floats, Floats]:
    """The labels that a result takes, and the logs of both with their parts in one order."""
    first = log_parts(x)
    second = log_parts(y, "`y`").aligned(first.columns, "`x`")
    if not (first.single or second.single):
        check_same_rows(rows_of(y, len(second.index)), "`y`", rows_of(x, len(first.index)), "`x`")
    shape = replace(
        second if first.single or not (first.labelled or second.single) else first,
        columns=second.columns if is_unlabelled(first.columns) else first.columns,
        labelled=first.labelled or second.labelled,
    )
    return shape, first.values, second.values
