"""Hierarchical clustering of variables."""

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Table,
    as_frame,
    as_matrix,
    check_size,
    column_label,
    rows_where,
)
from statmine._core.errors import InputError, listing
from statmine._core.memory import check_fits
from statmine._core.observed import check_columns_observed
from statmine._core.options import check_choice, check_flags, check_use
from statmine._distances.likeness import is_square_like
from statmine._distances.reading import read_rows
from statmine.cluster._linkage import agglomerate
from statmine.cluster._variable_tree import VariableTree
from statmine.correlation import Hetcor, hetcor
from statmine.descriptive import cor

_SIMILARITIES = ("affinity", "pearson", "spearman", "kendall", "hetcor", "polychoric", "given")
_LINKAGES = ("average", "single", "complete", "mcquitty")


def affinity(data: Table, *, use: str = "complete") -> pd.DataFrame:
    """The affinity coefficient of each pair of non-negative columns.

    A column's profile is its values over their sum. The coefficient is the sum over rows of the
    square root of the product of two profiles: 1 if the columns are proportional, and 0 if no row
    is positive in both.

    Bacelar-Nicolau (2000), The affinity coefficient.

    Parameters
    ----------
    data
        A table of numbers.
    use
        The "complete" rows, or "pairwise" for those that each pair has.

    Examples
    --------
    >>> affinity({"a": [1, 1, 0], "b": [2, 2, 0], "c": [0, 5, 5]}).round(2)
         a    b    c
    a  1.0  1.0  0.5
    b  1.0  1.0  0.5
    c  0.5  0.5  1.0
    """
    frame = read_rows(data, diss=False)
    values = as_matrix(frame, allow_missing=True)
    width = values.shape[1]
    check_fits(32 * width**2, f"The affinities of {width:,} columns", "Give fewer columns.")
    if (negative := values < 0).any():
        j = negative.any(axis=0).argmax()
        raise InputError(
            f"{column_label(frame.columns[j])} is negative in "
            f"{rows_where(negative[:, j], frame.index)}, but the affinity coefficient needs values "
            "of 0 or more. Shift the column, or use a correlation."
        )
    values = _usable_rows(values, frame, use)
    observed = ~np.isnan(values)
    values = np.where(observed, values, 0)
    if (empty := ~values.any(axis=0)).any():
        raise InputError(f"{listing(frame.columns[empty])} has no positive value. Leave it out.")
    totals = values.sum(axis=0)[:, None] if observed.all() else values.T @ observed
    roots, root_totals = np.sqrt(values), np.sqrt(totals)
    with np.errstate(invalid="ignore"):
        matrix = np.minimum(roots.T @ roots / (root_totals * root_totals.T), 1)
    np.fill_diagonal(matrix, 1)
    return _defined(pd.DataFrame(matrix, frame.columns, frame.columns), "affinity")


def cluster_variables(
    data: Table | Hetcor,
    *,
    similarity: str = "affinity",
    method: str = "average",
    use: str = "complete",
    absolute: bool = False,
) -> VariableTree:
    """Join the most similar columns first: R's ``hclust(as.dist(1 - similarity), method)``.

    Parameters
    ----------
    data
        A table, or a `hetcor` result.
    similarity
        "affinity", "pearson", "spearman", "kendall", "hetcor" (by the columns' types) or
        "polychoric" (all ordinal). With "given", `data` is itself a matrix of similarities of at
        most 1.
    method
        "average", "single", "complete" or "mcquitty".
    use
        As in `affinity`.
    absolute
        Whether to ignore the signs of correlations.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> cluster_variables(load("iris").iloc[:, :4]).cut(2).tolist()
    [0, 0, 1, 1]
    """
    check_flags(absolute=absolute)
    check_choice(similarity, "similarity", _SIMILARITIES)
    check_choice(method, "method", _LINKAGES)
    n_obs, n_dropped = None, 0
    if isinstance(data, Hetcor):
        matrix, similarity = _defined(data.raw, "correlation"), "hetcor"
        n_obs, n_dropped = int(data.n_obs.max(axis=None)), data.n_incomplete * data.listwise
    else:
        matrix = _similarities(frame := as_frame(data), similarity, use := check_use(use))
        if similarity != "given":
            needed = frame.shape[1] if use == "complete" else 1
            n_obs = int((frame.count(axis="columns") >= needed).sum())
            n_dropped = len(frame) - n_obs
    if absolute:
        matrix = matrix.abs()
    distances = np.maximum(1 - matrix.to_numpy()[np.triu_indices(len(matrix), 1)], 0)
    linkage = agglomerate(distances, method, np.ones(len(matrix)))
    return VariableTree(matrix, linkage, similarity, method, n_obs, n_dropped)


def _similarities(frame: pd.DataFrame, similarity: str, use: str) -> pd.DataFrame:
    check_size(frame, columns=2)
    if similarity == "affinity":
        return affinity(frame, use=use)
    if similarity == "given":
        return _given(frame)
    if similarity in {"hetcor", "polychoric"}:
        ordinal = "all" if similarity == "polychoric" else ()
        fit = hetcor(frame, ordinal=ordinal, use=use, std_err=False, pd=False)
        return _defined(fit.raw, "correlation")
    values = _usable_rows(as_matrix(read_rows(frame, diss=False), allow_missing=True), frame, use)
    if (constant := np.fmin.reduce(values) == np.fmax.reduce(values)).any():
        raise InputError(f"{listing(frame.columns[constant])} does not vary. Leave it out.")
    numbers = pd.DataFrame(values, columns=frame.columns, copy=False)
    return _defined(cor(numbers, use="pairwise", method=similarity), "correlation")


def _usable_rows(values: Floats, frame: pd.DataFrame, use: str) -> Floats:
    values = np.asfortranarray(values)  # every later step runs down the columns
    missing = np.isnan(values)
    check_columns_observed(missing, frame)
    if check_use(use) == "pairwise" or not missing.any():
        return values
    if (complete := ~missing.any(axis=1)).sum() < 2:
        raise InputError('`data` has fewer than 2 complete rows. Pass use="pairwise", or impute.')
    return np.asfortranarray(values[complete])


def _given(frame: pd.DataFrame) -> pd.DataFrame:
    values = as_matrix(frame)
    if len(values) != values.shape[1] or not np.allclose(values, values.T):
        raise InputError("A matrix of similarities must be square and symmetric.")
    if is_square_like(values):
        raise InputError(
            "`data` has zeros on its diagonal, like dissimilarities. Pass those to `hclust`; give "
            "similarities ones on the diagonal."
        )
    if values.max() > 1 + 1e-12:
        raise InputError("Similarities must be at most 1. Rescale them.")
    return pd.DataFrame(values, frame.columns, frame.columns, copy=True)


def _defined(matrix: pd.DataFrame, name: str) -> pd.DataFrame:
    if (undefined := np.isnan(matrix.to_numpy())).any():
        x, y = matrix.columns[np.argwhere(undefined)[0]]
        raise InputError(f"The rows that {x!r} and {y!r} share give them no {name}. Leave one out.")
    return matrix
