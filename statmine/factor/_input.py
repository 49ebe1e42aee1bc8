"""Data, a hetcor result or a correlation or covariance matrix, as the matrix to analyse."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Table,
    as_frame,
    as_matrix,
    check_size,
    kind_of,
)
from statmine._core.errors import InputError
from statmine.correlation import Hetcor, hetcor
from statmine.descriptive import cor
from statmine.factor._scaling import Scaling


@dataclass(frozen=True)
class Correlations:
    matrix: Floats
    variables: pd.Index
    n_obs: float | None
    source: str  # for the printed result
    scaling: Scaling | None = None
    standard: pd.DataFrame | None = None  # the data as standard scores


def read_correlations(given: Table | Hetcor, *, all_ordinal: bool = False) -> Correlations:
    """Like psych, use each pair's complete rows, and take a symmetric table for covariances."""
    if isinstance(given, Hetcor):
        return _from_hetcor(given)
    data = as_frame(given)
    check_size(data, columns=2)
    if _is_symmetric(data):
        return Correlations(_from_covariances(as_matrix(data)), data.columns, None, "given")
    scaling = Scaling.of(data)
    standard = pd.DataFrame(scaling.apply(data), data.index, data.columns, copy=False)
    if all_ordinal or any(levels is not None for levels in scaling.levels.values()):
        ordinal = "all" if all_ordinal else ()
        found = _from_hetcor(hetcor(data, ordinal=ordinal, use="pairwise", std_err=False))
        return Correlations(found.matrix, data.columns, len(data), found.source, scaling, standard)
    return Correlations(_pearson(standard), data.columns, len(data), "Pearson", scaling, standard)


def _from_hetcor(result: Hetcor) -> Correlations:
    raw, ordinal = result.raw, result.ordinal
    for (x, y), why in result.problems.items():
        if np.isnan(raw.loc[x, y]):
            raise InputError(f"{x!r} and {y!r} have no correlation: {why}. Leave one out.")
    source = "polychoric" if ordinal.all() else "mixed" if ordinal.any() else "Pearson"
    n_obs = result.n_obs.to_numpy().max().item()
    return Correlations(result.correlations.to_numpy(), result.variables, n_obs, source)


def _pearson(standard: pd.DataFrame) -> Floats:
    """Unlike `hetcor`, this needs no compiled code and leaves a singular matrix as it is."""
    matrix = cor(standard, use="pairwise").to_numpy()
    if np.isnan(matrix).any():
        x, y = standard.columns[np.argwhere(np.isnan(matrix))[0]]
        raise InputError(f"{x!r} and {y!r} do not vary in the rows that they share. Leave one out.")
    return matrix


def _is_symmetric(frame: pd.DataFrame) -> bool:
    if len(frame) != frame.shape[1] or any(kind_of(c) != "numeric" for _, c in frame.items()):
        return False
    values = as_matrix(frame, allow_missing=True)
    return np.allclose(values, values.T, equal_nan=True)


def _from_covariances(covariances: Floats) -> Floats:
    variances = np.diag(covariances)
    if (variances > 0).all():
        matrix = covariances / np.outer(np.sqrt(variances), np.sqrt(variances))
        if (np.abs(matrix) <= 1 + 1e-12).all():
            return (matrix + matrix.T) / 2
    raise InputError(
        "`data` is symmetric but holds no correlations or covariances. Pass those, or the data."
    )
