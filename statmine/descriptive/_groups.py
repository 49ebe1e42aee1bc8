"""Divide a table into the groups of `by`."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Integers,
    as_factor,
    as_series,
    check_same_rows,
)
from statmine._core.errors import InputError, listing


def split_rows(frame: pd.DataFrame, by: Any) -> tuple[pd.DataFrame, pd.Index, list[Any]]:
    """As `group_rows`, with the row positions of each group."""
    frame, labels, rows, starts = group_rows(frame, by)
    return frame, labels, np.split(rows, starts)[1:]


def group_rows(frame: pd.DataFrame, by: Any) -> tuple[pd.DataFrame, pd.Index, Integers, Integers]:
    """The other columns, the groups that occur in R's order, their rows, and where each starts.

    `by` is a column, a table of them, or the names of columns. Rows whose group is missing are
    left out.
    """
    names = by if isinstance(by, list) else [by]
    if names and all(pd.api.types.is_scalar(name) and name in frame.columns for name in names):
        keys, frame = [frame[name] for name in names], frame.drop(columns=names)
    elif isinstance(by, pd.DataFrame) and by.shape[1]:
        keys = [key for _, key in by.items()]
        check_same_rows(by, "`by`", frame, "the data")
    elif pd.api.types.is_list_like(by) and len(by) == len(frame):
        keys = [as_series(by, "`by`")]
        check_same_rows(by, "`by`", frame, "the data")
    else:
        raise InputError(
            f"`by` must name columns, such as {listing(frame.columns[-1:])}, or give a group for "
            f"each of the {len(frame):,} rows."
        )
    factors = [as_factor(key, "`by`") for key in keys]
    codes = np.array([factor.codes for factor in factors])
    rows = np.flatnonzero((codes >= 0).all(axis=0))
    rows = rows[np.lexsort(codes[::-1, rows])]
    starts = np.flatnonzero(np.diff(codes[:, rows], prepend=-1).any(axis=0))
    levels = [
        factor.levels[code] for factor, code in zip(factors, codes[:, rows[starts]], strict=True)
    ]
    titles = ["group" if key.name is None else key.name for key in keys]
    return frame, pd.MultiIndex.from_arrays(levels, names=titles), rows, starts
