"""Read a column under R's rules for missing values, and label the answer to match."""

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    as_floats,
    as_matrix,
    as_series,
)
from statmine._core.errors import InputError
from statmine._core.options import check_flags
from statmine._core.shapes import as_variables, is_table
from statmine._core.threads import map_threads

Outcome = TypeVar("Outcome")
Numbers: TypeAlias = float | Floats | pd.Series | pd.DataFrame
_ROWS_FOR_THREADS = 20_000


def scored(column: pd.Series) -> pd.Series:
    """An ordered categorical whose levels are numbers, such as a rating, as those numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        levels = column.cat.categories
        if levels.dtype.kind in "iuf":
            values = np.append(levels.to_numpy(np.float64), np.nan)[column.array.codes]
            return pd.Series(values, column.index, name=column.name, copy=False)
    return column


def scored_frame(data: Any, label: str) -> pd.DataFrame:
    frame = as_variables(data, label) if is_table(data) else as_series(data, label).to_frame()
    if "category" not in (dtype.name for dtype in set(frame.dtypes)):
        return frame
    return pd.concat([scored(column) for _, column in frame.items()], axis="columns", sort=False)


def numbers(x: Column, label: str = "`x`", *, allow_missing: bool = True) -> Floats:
    column = scored(as_series([x] if isinstance(x, Real) else x, label))
    return as_floats(column, label, allow_missing=allow_missing, allow_infinite=True)


def sort_present(values: Floats) -> Floats:
    """The values in order, without the missing ones."""
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def finite_part(ordered: Floats) -> Floats:
    return ordered[np.searchsorted(ordered, -np.inf, "right") : np.searchsorted(ordered, np.inf)]


def sorted_finite(values: Floats) -> Floats:
    ordered = finite_part(np.sort(values))
    if not len(ordered):
        raise InputError("`x` has no finite values. Give at least one.")
    return ordered


def present_or_nothing(x: Column, na_rm: bool) -> Floats:
    """Empty if a missing value is to be kept, since every statistic of nothing is NaN too."""
    check_flags(na_rm=na_rm)
    values = numbers(x)
    if not (missing := np.isnan(values)).any():
        return values
    return values[~missing] if na_rm else values[:0]


def refuse_missing(values: Floats, na_rm: bool) -> None:
    if not na_rm and (missing := np.isnan(values).sum()):
        raise InputError(f"`x` has {missing:,} missing values. Drop them with `na_rm=True`.")


def map_numbers(x: Any, function: Callable[[Floats], Floats]) -> Numbers:
    """Apply `function` to a number, a column or a matrix, and keep the shape and the labels."""
    if isinstance(x, Real):
        return function(np.array([x], np.float64)).item()
    if not is_table(x):
        values = function(numbers(x))
        return pd.Series(values, x.index, name=x.name) if isinstance(x, pd.Series) else values
    frame = scored_frame(x, "`x`")
    values = function(as_matrix(frame, allow_missing=True, allow_infinite=True))
    return values if isinstance(x, np.ndarray) else pd.DataFrame(values, frame.index, frame.columns)


def map_columns(function: Callable[[pd.Series], Outcome], frame: pd.DataFrame) -> list[Outcome]:
    columns = [column for _, column in frame.items()]
    if len(frame) < _ROWS_FOR_THREADS:  # short columns are all Python, which threads only slow
        return list(map(function, columns))
    return map_threads(function, columns)
