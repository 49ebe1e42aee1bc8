"""Covariance and correlation under R's rules for missing values."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_floats,
    as_matrix,
    as_series,
    check_same_rows,
    column_label,
    rows_of,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_choice, check_flags, check_use
from statmine._core.shapes import is_table
from statmine.descriptive._association import complete, pairwise, rank_covariances
from statmine.descriptive._input import numbers, scored, scored_frame

METHODS = "pearson", "spearman", "kendall"


class Columns(NamedTuple):
    """`y` is `x` itself if only a table was given. `rows` counts those before any were dropped."""

    x: Floats
    y: Floats
    x_names: Sequence[Any]
    y_names: Sequence[Any]
    rows: int
    by_pair: bool


def cov(
    x: Table | Column,
    y: Table | Column | None = None,
    *,
    use: str = "everything",
    method: str = "pearson",
) -> float | pd.DataFrame:
    """Covariances, with divisor n - 1: R's ``cov``.

    Parameters
    ----------
    x, y, use
        As in `cor`.
    method
        "pearson"; "spearman" for the covariance of ranks; or "kendall" for the concordant less the
        discordant pairs of rows, each counted in both orders. Ranks cannot be had pair by pair.

    Examples
    --------
    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    columns = read_columns(x, y, use)
    if check_choice(method, "method", METHODS) == "pearson":
        return _labelled(associations(columns, "covariance"), columns, x, y)
    if columns.by_pair:
        raise InputError(f"{method!r} covariances need common rows. Give `use='complete'`.")
    return _labelled(rank_covariances(columns.x, columns.y, method), columns, x, y)


def var(
    x: Table | Column,
    y: Table | Column | None = None,
    *,
    na_rm: bool = False,
    use: str | None = None,
) -> float | pd.DataFrame:
    """The variance of a column, with divisor n - 1, or else covariances: R's ``var``.

    Parameters
    ----------
    x, y
        Columns or tables, as for `cov`.
    na_rm
        Whether to drop the rows with a missing value, which otherwise makes the answer NaN.
    use
        Another of `cor`'s rules for missing values, in place of `na_rm`.

    Examples
    --------
    >>> var([1, None, 3], na_rm=True)
    2.0
    """
    check_flags(na_rm=na_rm)
    if na_rm and use == "everything":
        raise InputError("`na_rm` drops missing values, but `use` keeps them. Give one of the two.")
    rule = ("na.or.complete" if na_rm else "everything") if use is None else use
    if y is None and not is_table(x):
        values = numbers(as_series(x, "`x`"), allow_missing=rule != "all.obs")
        return np.asarray(cov(pd.DataFrame({"x": values}, copy=False), use=rule)).item()
    return cov(x, y, use=rule)


def cor(
    x: Table | Column,
    y: Table | Column | None = None,
    *,
    use: str = "everything",
    method: str = "pearson",
) -> float | pd.DataFrame:
    """Correlations among the columns of `x`, or between those of `x` and `y`: R's ``cor``.

    Returns a number for two columns, and otherwise a labelled matrix.

    Parameters
    ----------
    x, y
        Columns or tables of numbers.
    use
        With missing values, this gives NaN for their columns ("everything"), an error ("all.obs"),
        or drops rows: from all columns ("complete.obs", "na.or.complete") or from each pair
        ("pairwise.complete.obs").
    method
        "pearson", "spearman" or "kendall" (tau-b).

    Examples
    --------
    >>> cor([1, 2, 3, None], [2, 4, 9, 1], use="complete", method="spearman")
    1.0
    """
    columns = read_columns(x, y, use)
    values = associations(columns, check_choice(method, "method", METHODS))
    if y is None and len(columns.x) > 1:
        diagonal = np.where(np.isnan(values.diagonal()) & columns.by_pair, np.nan, 1.0)
        np.fill_diagonal(values, diagonal)
    return _labelled(values, columns, x, y)


def read_columns(x: Table | Column, y: Table | Column | None, use: str) -> Columns:
    rule = check_use(use, ("everything", "all.obs", "na.or.complete"))
    if y is None and not is_table(x):
        raise InputError("`x` is one column. Give `y` too, or a table.")
    left, x_names = _matrix(x, "x", rule)
    right, y_names = (left, x_names) if y is None else _matrix(y, "y", rule)
    if y is not None:
        check_same_rows(rows_of(y, len(right)), "`y`", rows_of(x, len(left)), "`x`")
    rows, widths = len(left), (left.shape[1], right.shape[1])
    matrices = 12 if rule == "pairwise" else 3  # at the peak of the computation
    subject = f"The associations of {widths[0]:,} by {widths[1]:,} columns"
    check_fits(8 * matrices * widths[0] * widths[1], subject, "Give fewer columns.")
    if rule in {"complete", "na.or.complete"}:
        kept = ~(np.isnan(left).any(axis=1) | np.isnan(right).any(axis=1))
        if rule == "complete" and not kept.any():
            raise InputError("No row is complete. Try `use='pairwise'`, or leave out some columns.")
        left = left.T.compress(kept, axis=1).T
        right = left if y is None else right.T.compress(kept, axis=1).T
    return Columns(left, right, x_names, y_names, rows, rule == "pairwise")


def _matrix(data: Table | Column, name: str, rule: str) -> tuple[Floats, Sequence[Any]]:
    allowed = {"allow_missing": rule != "all.obs", "allow_infinite": True}
    if not is_table(data):
        column = scored(as_series(data, f"`{name}`"))
        title = name if column.name is None else column.name
        return as_floats(column, column_label(title), **allowed)[:, None], [title]
    frame = scored_frame(data, f"`{name}`")
    if not frame.shape[1]:
        raise InputError(f"`{name}` has no columns.")
    return np.asfortranarray(as_matrix(frame, **allowed)), frame.columns


def associations(columns: Columns, measure: str) -> Floats:
    gaps = columns.by_pair and (np.isnan(columns.x).any() or np.isnan(columns.y).any())
    with np.errstate(all="ignore"):
        values = (pairwise if gaps else complete)(columns.x, columns.y, measure)
    if measure != "covariance" and len(columns.x) > 1 and np.isnan(values).any():
        constant = _constant(columns.x, columns.x_names) | _constant(columns.y, columns.y_names)
        if constant:
            warn(f"There is no variation in {listing(list(constant))}, so correlations are NaN.")
    return values


def _constant(values: Floats, names: Sequence[Any]) -> dict[Any, None]:
    return dict.fromkeys(compress(names, np.fmin.reduce(values) == np.fmax.reduce(values)))


def _labelled(values: Floats, columns: Columns, x: Any, y: Any) -> Any:
    if is_table(x) or is_table(y):
        return pd.DataFrame(values, columns.x_names, columns.y_names)
    return values.item()
