"""The one reader of input that is data, dissimilarities, or either."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Table,
    as_frame,
    as_matrix,
    check_size,
    is_numeric,
    select_columns,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.observed import check_observed, check_squarable
from statmine._core.options import check_choice, check_optional_flags
from statmine._core.shapes import is_table
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.likeness import is_condensed_like, is_square_like
from statmine._distances.matrices import read_matrix
from statmine._distances.points import Points
from statmine._distances.triangle import pair_at, rows_of_triangle

METRICS = ("euclidean", "manhattan")
Space: TypeAlias = Points | Dissimilarity


def read_distances(d: Table | Dissimilarity, label: str = "`d`") -> Dissimilarity:
    """For a method that takes only dissimilarities, such as `hclust`. None may be missing."""
    if isinstance(d, Dissimilarity):
        return _complete(d)
    if not _is_bare_vector(d) and as_frame(d, label).shape[1] == 1:
        raise InputError(
            f"{label} is a column of a table. If it holds data, pass `dist(data)`; if "
            "dissimilarities, `Dissimilarity.from_matrix(d)`."
        )
    return _complete(Dissimilarity(*read_matrix(d, label)))


def read_either(data: Table | Dissimilarity, diss: bool | None) -> pd.DataFrame | Dissimilarity:
    """Dissimilarities where that is known, by their type or by `diss`, and otherwise a table."""
    check_optional_flags(diss=diss)
    if isinstance(data, Dissimilarity):
        if diss is not None and not diss:
            raise InputError("`diss` is False, but `data` is a Dissimilarity. Leave `diss` out.")
        return _complete(data)
    if diss:
        return _complete(Dissimilarity(*read_matrix(data, "`data`")))
    frame = _table(data)
    if diss is None and (form := _likely_form(data, frame, expected=True)):
        raise InputError(
            f"`data` looks like {form}. Pass `diss=True` if it is, or `diss=False` if it is data."
        )
    return frame


def read_space(
    data: Table | Dissimilarity,
    metric: str = "euclidean",
    stand: bool = False,
    *,
    diss: bool | None = None,
) -> Space:
    """Numbers, which may have gaps, or dissimilarities. Every pair of rows must be comparable."""
    check_choice(metric, "metric", METRICS)
    frame = read_either(data, diss)
    if isinstance(frame, Dissimilarity):
        if stand or metric != "euclidean":
            raise InputError("`metric` and `stand` apply to data, not to dissimilarities.")
        return frame
    try:
        values = as_matrix(frame, allow_missing=True)
    except InputError:
        other = [name for name, c in frame.items() if not is_numeric(c)]
        if other:
            raise InputError(
                f"`data` has columns that are not numeric: {listing(other)}. "
                "Leave them out, or pass `daisy(data)` for Gower's dissimilarity."
            ) from None
        raise
    check_values(values, frame)
    points = numeric_points(values, frame.index, metric, stand)
    return _complete(as_dissimilarity(points)) if points.gaps else points


def read_rows(data: Table, *, diss: Literal[False] | None = None) -> pd.DataFrame:
    """For a method that takes only data. `diss=False` says that they are known to be so."""
    frame = _table(data)
    if diss is None:
        refuse_distances(data, frame)
    return frame


def refuse_distances(data: Table, frame: pd.DataFrame) -> None:
    """`frame` is the user's `data` as a table."""
    if form := _likely_form(data, frame, expected=False):
        as_data = "`np.reshape(data, (-1, 1))`" if frame.shape[1] == 1 else "its columns reversed"
        raise InputError(
            f"`data` looks like {form}, but this method needs the data's own columns; `pam` and "
            f"`hclust` take dissimilarities. If it is data, pass {as_data}."
        )


def _table(data: Table) -> pd.DataFrame:
    if isinstance(data, Dissimilarity):
        raise InputError("This method needs the data's own columns, not their dissimilarities.")
    frame = as_frame(data)
    check_size(frame, rows=2)
    return frame


def _is_bare_vector(data: Any) -> bool:
    """A name, or a second axis, says that numbers are a column of data."""
    return not is_table(data) and getattr(data, "name", None) in (None, "")


def _likely_form(data: Table, frame: pd.DataFrame, expected: bool) -> str | None:
    n_rows, width = frame.shape
    is_vector = width == 1 and rows_of_triangle(n_rows) and _is_bare_vector(data)
    if not (is_vector or width == n_rows) or not all(is_numeric(c) for _, c in frame.items()):
        return None
    values = as_matrix(frame, allow_missing=True)
    if is_vector and is_condensed_like(values[:, 0], expected):
        return f"the {n_rows:,} dissimilarities between {rows_of_triangle(n_rows):,} rows"
    return "a matrix of dissimilarities" if is_square_like(values) else None


def read_numbers(
    data: Table, *, allow_missing: bool = False, diss: Literal[False] | None = None
) -> pd.DataFrame:
    """A table of doubles in one block, which later steps read without a copy."""
    frame = read_rows(data, diss=diss)
    values = as_matrix(frame, allow_missing=allow_missing)
    check_values(values, frame)
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def same_columns(table: pd.DataFrame, columns: pd.Index) -> pd.DataFrame:
    """New data's columns by name, or by position if either table has no names."""
    if isinstance(table.columns, pd.RangeIndex) or isinstance(columns, pd.RangeIndex):
        if table.shape[1] != len(columns):
            raise InputError(f"`newdata` has {table.shape[1]} columns, and `data` {len(columns)}.")
        return table.set_axis(columns, axis=1)
    return select_columns(table, columns, "`newdata`")


def check_values(values: Floats, frame: pd.DataFrame) -> None:
    check_observed(np.isnan(values), frame)
    check_squarable(values, frame.columns)


def numeric_points(values: Floats, index: pd.Index, metric: str, stand: bool) -> Points:
    if stand:
        varies = np.nanmin(values, axis=0) < np.nanmax(values, axis=0)
        values = values - np.nanmean(values, axis=0)
        values /= np.where(varies, np.nanmean(np.abs(values), axis=0), 1)
    return Points.numeric(values, metric, index)


def all_pairs(points: Points) -> Floats:
    """The triangle, for a user who may keep its missing values."""
    pairs = points.triangle()
    if points.gaps and (count := np.count_nonzero(np.isnan(pairs))):
        warn(f"{count:,} pair(s) of rows have no column to compare; their dissimilarity is NaN.")
    return pairs


def as_dissimilarity(space: Space) -> Dissimilarity:
    if isinstance(space, Dissimilarity):
        return space
    return Dissimilarity(space.triangle(), space.index, space.metric)


def _complete(pairs: Dissimilarity) -> Dissimilarity:
    if len(pairs) < 2:
        raise InputError("Dissimilarities of at least 2 rows are needed.")
    if np.isinf(total := pairs.condensed.sum()):
        raise InputError("Some dissimilarities are infinite. Give them a large, finite value.")
    if np.isnan(total):
        rows = pairs.index[np.ravel(pair_at(np.isnan(pairs.condensed).argmax(), len(pairs)))]
        raise InputError(
            f"Rows {listing(rows)} have no column to compare, or their dissimilarity is missing. "
            "Fill or drop one of them."
        )
    return pairs
