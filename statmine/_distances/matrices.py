"""Dissimilarities in a plain matrix or vector."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, as_frame, as_matrix
from statmine._core.errors import InputError, listing
from statmine._distances.triangle import pair_at, rows_of_triangle

_ROUNDING = 1e-10


def read_matrix(matrix: Table, label: str) -> tuple[Floats, pd.Index]:
    """The pairs and the row labels of a condensed vector, a symmetric matrix or one triangle."""
    from scipy.spatial.distance import squareform

    frame = as_frame(matrix, label)
    values = as_matrix(frame, allow_missing=True)
    n_rows = rows_of_triangle(len(values)) if frame.shape[1] == 1 else 0
    if not n_rows and (len(frame) < 2 or len(frame) != frame.shape[1]):
        raise InputError(
            f"{label} must hold dissimilarities, square or condensed, but has shape {frame.shape}. "
            "If it holds data, pass `dist(data)`."
        )
    rounding = _ROUNDING * np.fmax.reduce(values, None)
    if (values < -rounding).any():
        raise InputError(f"{label} has negative values, which are no dissimilarities.")
    if n_rows:
        return np.maximum(values[:, 0], 0), pd.RangeIndex(n_rows)
    index, values = _labels(frame, values)
    if (off := np.diag(values) > rounding).any():
        raise InputError(
            f"{label} must have zeros on its diagonal, but has {np.diag(values)[off][0]:g} for "
            f"row {listing(index[off][:1])}. If it holds data, pass `dist(data)`."
        )
    lower, upper = squareform(values.T, checks=False), squareform(values, checks=False)
    if not (lower > 0).any() and not np.isnan(upper).all():
        lower = upper
    elif (upper > 0).any():
        lower = np.where(np.isnan(lower), upper, lower)
        if (unequal := np.abs(lower - upper) > rounding).any():
            at = unequal.argmax()
            rows = listing(index[np.ravel(pair_at(at, len(index)))])
            raise InputError(
                f"{label} must be symmetric, but has {upper[at]:.12g} and {lower[at]:.12g} for "
                f"rows {rows}. Correct that, or pass one triangle, as `np.tril` gives it."
            )
    return np.maximum(lower, 0, out=lower), index


def _labels(frame: pd.DataFrame, values: Floats) -> tuple[pd.Index, Floats]:
    """The rows' labels, or else the columns', and the columns in the order of the rows."""
    if frame.index.equals(pd.RangeIndex(len(frame))):
        return frame.columns, values
    if not frame.index.equals(frame.columns) and set(frame.index) == set(frame.columns):
        values = values[:, frame.columns.get_indexer(frame.index)]
    return frame.index, values
