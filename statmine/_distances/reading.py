"""The one reader of input that is data, dissimilarities, or either."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, as_frame, as_matrix, check_size, is_numeric
from statmine._core.errors import InputError, listing
from statmine._core.observed import check_observed, check_squarable
from statmine._core.options import check_choice, check_optional_flags
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.matrices import read_matrix
from statmine._distances.points import Points
from statmine._distances.triangle import pair_at

METRICS = ("euclidean", "manhattan")
Space: TypeAlias = Points | Dissimilarity


def read_distances(d: Table | Dissimilarity, label: str = "`d`") -> Dissimilarity:
    """For a method that takes only dissimilarities, such as `hclust`. None may be missing."""
    return _complete(d if isinstance(d, Dissimilarity) else Dissimilarity(*read_matrix(d, label)))


def read_space(
    data: Table | Dissimilarity,
    metric: str = "euclidean",
    stand: bool = False,
    *,
    diss: bool | None = None,
) -> Space:
    """Numbers, which may have gaps, or dissimilarities. Every pair of rows must be comparable."""
    check_choice(metric, "metric", METRICS)
    check_optional_flags(diss=diss)
    if diss or isinstance(data, Dissimilarity):
        return read_distances(data, "`data`")
    frame = read_rows(data)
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


def read_rows(data: Table) -> pd.DataFrame:
    if isinstance(data, Dissimilarity):
        raise InputError("This method needs the data's own columns, not their dissimilarities.")
    frame = as_frame(data)
    check_size(frame, rows=2)
    return frame


def read_numbers(data: Table, *, allow_missing: bool = False) -> pd.DataFrame:
    """A table of doubles in one block, which later steps read without a copy."""
    frame = read_rows(data)
    values = as_matrix(frame, allow_missing=allow_missing)
    check_values(values, frame)
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def check_values(values: Floats, frame: pd.DataFrame) -> None:
    check_observed(np.isnan(values), frame)
    check_squarable(values, frame.columns)


def numeric_points(values: Floats, index: pd.Index, metric: str, stand: bool) -> Points:
    if stand:
        varies = np.nanmin(values, axis=0) < np.nanmax(values, axis=0)
        values = values - np.nanmean(values, axis=0)
        values /= np.where(varies, np.nanmean(np.abs(values), axis=0), 1)
    return Points.numeric(values, metric, index)


def as_dissimilarity(space: Space) -> Dissimilarity:
    if isinstance(space, Dissimilarity):
        return space
    return Dissimilarity(space.triangle(), space.index, space.metric)


def _complete(pairs: Dissimilarity) -> Dissimilarity:
    if np.isnan(pairs.condensed.sum()):
        rows = pairs.index[np.ravel(pair_at(np.isnan(pairs.condensed).argmax(), len(pairs)))]
        raise InputError(
            f"Rows {listing(rows)} have no column to compare, so they have no dissimilarity. "
            "Fill or drop one of them."
        )
    return pairs
