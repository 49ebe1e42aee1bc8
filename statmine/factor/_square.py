"""Tell a matrix of correlations or covariances, as people type or paste one, from square data."""

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, as_matrix, kind_of
from statmine._core.errors import InputError

_ROUNDING = 1e-5


def correlations_in(frame: pd.DataFrame) -> tuple[Floats, Floats] | None:
    """The correlations and standard deviations of a symmetric or triangular table, or else None."""
    if len(frame) != frame.shape[1] or any(kind_of(c) != "numeric" for _, c in frame.items()):
        return None
    names = frame.columns
    same_names = names.inferred_type == "string" and set(frame.index) == set(names)
    values = _mirrored(as_matrix(frame.loc[names] if same_names else frame, allow_missing=True))
    scale = np.sqrt(np.abs(np.diag(values)))
    allowed = _ROUNDING * np.fmax(np.outer(scale, scale), np.abs(values))
    with np.errstate(over="ignore"):
        unequal = ~(np.abs(values - values.T) <= allowed)
    if not unequal.any():
        return _standardised(values), scale
    if same_names or _is_nearly_symmetric(values, unequal):
        i, j = np.argwhere(unequal)[0]
        row, column = names[[i, j]].tolist()
        raise InputError(
            f"`data` looks like a matrix of correlations or covariances, but [{row!r}, {column!r}] "
            f"is {values[i, j]:.10g} and [{column!r}, {row!r}] is {values[j, i]:.10g}. Make them "
            "equal numbers, or if these are raw data, pass `hetcor(data)`."
        )
    return None


def _mirrored(values: Floats) -> Floats:
    """With an empty triangle filled from the other, and an empty diagonal of correlations too."""
    above = np.triu(np.ones(values.shape, bool), 1)
    for is_empty in (np.isnan(values), np.isnan(values) | (values == 0)):
        for side in (above, above.T):
            if is_empty[side].all():
                values = np.where(side, values.T, values)
                if is_empty.diagonal().all() and (np.abs(values[side]) <= 1).all():
                    np.fill_diagonal(values, 1)
                return values
    return values


def _is_nearly_symmetric(values: Floats, unequal: Flags) -> bool:
    """Raw ratings are often equal to their mirror images, but seldom with such a diagonal."""
    diagonal = np.diag(values)
    if not (diagonal[~np.isnan(diagonal)] > 0).all():
        return False
    possible = ~(np.abs(values) > np.outer(np.sqrt(diagonal), np.sqrt(diagonal)))
    like_correlations = (diagonal == 1).all() and possible.mean() > 0.9
    pairs = len(values) * (len(values) - 1)
    return bool(like_correlations or unequal.sum() <= max(pairs / 4, 2 * (pairs > 2)))


def _standardised(covariances: Floats) -> Floats:
    variances = np.diag(covariances)
    if (variances > 0).all():
        matrix = covariances / np.outer(np.sqrt(variances), np.sqrt(variances))
        if (np.abs(matrix) <= 1 + 1e-12).all():
            return (matrix + matrix.T) / 2
    raise InputError(
        "`data` is symmetric but holds no correlations or covariances. Pass those, or the data."
    )
