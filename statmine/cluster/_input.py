"""The rows to cluster, as numbers or as dissimilarities, and how many clusters they allow."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Integers,
    Table,
    as_frame,
    as_matrix,
    check_size,
    is_numeric,
    rows_of,
)
from statmine._core.errors import InputError, listing
from statmine._core.observed import check_observed, check_squarable
from statmine._core.options import check_choice, check_integer
from statmine.cluster._dissimilarity import Dissimilarity
from statmine.cluster._distances import Points, pairs_before

METRICS = ("euclidean", "manhattan")
Space: TypeAlias = Points | Dissimilarity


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
    return Points.numeric(values, index, metric)


def read_space(
    data: Table | Dissimilarity, metric: str = "euclidean", stand: bool = False
) -> Space:
    """Numbers, which may have gaps, or dissimilarities. Every pair of rows must be comparable."""
    check_choice(metric, "metric", METRICS)
    if isinstance(data, Dissimilarity):
        return _complete(data)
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


def pair_at(position: Any, n_rows: int) -> tuple[Integers, Integers]:
    """The two rows of each position in the triangle."""
    starts = pairs_before(np.arange(n_rows), n_rows)
    low = np.searchsorted(starts, position, "right") - 1
    return low, position - starts[low] + low + 1


def read_counts(k: int | Iterable[int], n_rows: int) -> list[int]:
    """One or more numbers of clusters to compare."""
    counts = list(k) if isinstance(k, Iterable) else [k]
    if not counts:
        raise InputError("`k` is empty. Give one number of clusters, or several.")
    if 1 in counts:
        raise InputError("`k` includes 1, but one cluster has nothing to be compared with.")
    return sorted({check_integer(count, "k", 2, n_rows - 1) for count in counts})


def too_many_clusters(k: int, n_distinct: int) -> InputError:
    return InputError(
        f"{k:,} clusters were asked for, but there are no more than {n_distinct:,} distinct "
        "row(s). Ask for fewer."
    )


def check_distinct(frame: pd.DataFrame, k: int) -> None:
    # The first rows nearly always settle it.
    if len(np.unique(frame.to_numpy()[: 4 * k], axis=0)) >= k:
        return
    if (n_distinct := len(frame.drop_duplicates())) < k:
        raise too_many_clusters(k, n_distinct)


def labelled_rows(data: Table | Dissimilarity, index: pd.Index) -> Any:
    """As `rows_of`, with the labels that dissimilarities keep."""
    return (
        pd.DataFrame(index=index) if isinstance(data, Dissimilarity) else rows_of(data, len(index))
    )
