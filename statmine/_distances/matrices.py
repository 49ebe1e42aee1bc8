"""Dissimilarities in a plain matrix or vector: how to read them, and how to tell them from data."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, as_frame, as_matrix
from statmine._core.errors import InputError, listing
from statmine._distances.triangle import rows_of_triangle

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
    if (values < 0).any():
        raise InputError(f"{label} has negative values, which are no dissimilarities.")
    if n_rows:
        return values[:, 0].copy(), pd.RangeIndex(n_rows)
    index = frame.columns if frame.index.equals(pd.RangeIndex(len(frame))) else frame.index
    rounding = _ROUNDING * np.fmax.reduce(values, None)
    if (off := np.diag(values) > rounding).any():
        raise InputError(
            f"{label} must have zeros on its diagonal, but has {np.diag(values)[off][0]:g} for "
            f"{listing(index[off][:1])}. If it holds data, pass `dist(data)`."
        )
    lower, upper = squareform(values.T, checks=False), squareform(values, checks=False)
    if not (upper > 0).any():
        return lower, index
    if not (lower > 0).any():
        return upper, index
    if (np.abs(lower - upper) > rounding).any():
        raise InputError(f"{label} must be symmetric.")
    return lower, index
