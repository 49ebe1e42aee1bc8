"""Read the counts of a test: a table of them, or two columns to cross."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_floats,
    as_frame,
    as_matrix,
    as_series,
    check_same_rows,
    is_numeric,
)
from statmine._core.errors import InputError, listing
from statmine._core.shapes import is_table
from statmine.stats._samples import name_of
from statmine.stats._table import CrossTable
from statmine.stats._table import table as cross

LARGEST_COUNT = 2**53  # doubles hold every whole number up to here
_WHOLE = 1e-7  # R's allowance for a count that was computed


@dataclass(frozen=True)
class Counts:
    """`values` has an axis for each of `levels`, of which there are one or two."""

    values: Floats
    levels: tuple[pd.Index, ...]
    name: str
    n_missing: int = 0

    @property
    def about(self) -> dict[str, Any]:
        """The fields of an `HTest`."""
        n_obs = round(float(self.values.sum()))
        return {"data_name": self.name, "n_obs": n_obs, "n_missing": self.n_missing}

    def labelled(self, values: Floats) -> pd.Series | pd.DataFrame:
        return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, *self.levels, copy=True)

    def require_two_way(self) -> None:
        if self.values.ndim < 2 or min(self.values.shape) < 2:
            raise InputError("This test needs two columns to cross, or a table of at least 2 × 2.")


def read_counts(x: Any, y: Column | None, table: Any, *, keep_unused: bool = False) -> Counts:
    if (x is None) == (table is None) or (table is not None and y is not None):
        raise InputError("Give two columns as `x` and `y`, or their counts as `table=`.")
    if y is not None:
        return _crossed(x, y, keep_unused)
    given, name = (table, "table") if x is None else (x, "x")
    if isinstance(given, CrossTable):
        if given.has_margins or given.values.dtype.kind == "f" or given.values.ndim > 2:
            raise InputError(
                "This test needs the counts of one or two variables, without sums or shares."
            )
        names = [str(levels.name) for levels in given.levels if levels.name is not None]
        name = " and ".join(names) or name
        counts = Counts(given.values.astype(float), given.levels, name, given.n_missing)
    elif is_table(given):
        counts = _matrix(as_frame(given, f"`{name}`"), name, is_certain=x is None)
    else:
        column = as_series(given, f"`{name}`")
        if not is_numeric(column) or column.dtype.kind == "b":
            raise InputError(f"`{name}` holds categories. Count them with `table(x)`, or give `y`.")
        counts = Counts(as_floats(column, f"`{name}`"), (column.index,), name_of(given, name))
    if ((counts.values < 0) | (counts.values > LARGEST_COUNT)).any() or not counts.values.any():
        raise InputError(f"The counts in `{name}` must be from 0 to 2^53, and not all 0.")
    return counts


def _matrix(frame: pd.DataFrame, name: str, is_certain: bool) -> Counts:
    observations = len(frame) > 2 and frame.index.name is None and frame.index.dtype.kind in "iu"
    named = frame.shape[1] == 2 and all(isinstance(label, str) for label in frame.columns)
    if observations and named and not is_certain:
        raise InputError(
            "`x` has two columns, which may hold counts or observations. Write `table=x` for "
            "counts, or give the two columns as `x` and `y`."
        )
    values = as_matrix(frame)
    if len(frame) > 2 and frame.shape[1] > 2 and frame.index[-1] == frame.columns[-1] == "All":
        raise InputError(f"`{name}` ends in the sums 'All'. Cross it without `margins=True`.")
    return Counts(values, (frame.index, frame.columns), name)


def _crossed(x: Column, y: Column | Table, keep_unused: bool) -> Counts:
    if isinstance(x, str):
        raise InputError("This test takes no formula. Give two columns, or `table=`.")
    columns = as_series(x, "`x`"), as_series(y, "`y`")
    check_same_rows(y, "`y`", x, "`x`")
    crossed = cross(columns[0], columns[1].set_axis(columns[0].index))
    values, (rows, others) = crossed.values.astype(float), crossed.levels
    if not keep_unused:
        used = values.any(axis=1), values.any(axis=0)
        values, rows, others = values[np.ix_(*used)], rows[used[0]], others[used[1]]
        for levels, label in ((rows, "`x`"), (others, "`y`")):
            if len(levels) < 2:
                found = f"only {listing(levels)}" if len(levels) else "no values"
                raise InputError(f"{label} has {found} in the complete rows; it needs two levels.")
    name = f"{name_of(x, 'x')} and {name_of(y, 'y')}"
    return Counts(values, (rows, others), name, crossed.n_missing)


def whole_numbers(values: Floats, label: str) -> np.ndarray:
    rounded = np.rint(values)
    if len(odd := values[np.abs(values - rounded) > _WHOLE]):
        raise InputError(
            f"{label} must hold counts, which are whole numbers, not {listing(odd.tolist())}."
        )
    return rounded.astype(np.int64)
