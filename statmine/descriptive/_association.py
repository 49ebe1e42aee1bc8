"""Covariance and correlation matrices of array columns, in which NaN is missing."""

import numpy as np

from statmine._core.columns import Floats
from statmine._model.covariances import mirrored, of_shared_rows, of_whole_columns


def complete(x: Floats, y: Floats, measure: str) -> Floats:
    """`measure` between each column of `x` and of `y`; NaN for a column with a missing value."""
    if measure == "kendall" and len(x) > 1:
        gaps = np.logical_or.outer(np.isnan(x).any(axis=0), np.isnan(y).any(axis=0))
        return np.where(gaps, np.nan, pairwise(x, y, measure))
    if measure == "spearman":
        ranks = _centred_ranks(x)
        return of_whole_columns(ranks, ranks if y is x else _centred_ranks(y), measure)
    return of_whole_columns(x, y, measure)


def rank_covariances(x: Floats, y: Floats, method: str) -> Floats:
    """Of ranks; or for "kendall", concordant less discordant pairs, counted in both orders."""
    if method == "spearman" or len(x) < 2:
        return complete(_centred_ranks(x), _centred_ranks(y), "covariance")
    untied = np.multiply.outer(_untied_pairs(x), _untied_pairs(y))
    return np.rint(np.where(untied == 0, 0, complete(x, y, "kendall") * np.sqrt(untied)))


def _untied_pairs(columns: Floats) -> Floats:
    ties = [np.sum(np.unique(column, return_counts=True)[1] ** 2.0) for column in columns.T]
    return np.where(np.isnan(columns).any(axis=0), np.nan, len(columns) ** 2 - np.array(ties))


def pairwise(x: Floats, y: Floats, measure: str) -> Floats:
    """As `complete`, with each pair on the rows where both are present."""
    if measure in {"covariance", "pearson"}:
        return of_shared_rows(x, y, measure)
    from statmine.descriptive._rank_pairs import rank_correlations  # loads numba

    values = rank_correlations(x, y, measure)
    return mirrored(values) if y is x else values


def _centred_ranks(columns: Floats) -> Floats:
    """Ties share their mean rank. scipy's `rankdata` sorts stably, at several times the cost."""
    ranks = np.full(columns.shape, np.nan, order="F")
    for column, target in zip(columns.T, ranks.T, strict=True):
        if not np.isnan(column).any():
            order = np.argsort(column)
            ordered = column[order]
            ends = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
            target[order] = np.repeat(
                (ends[:-1] + ends[1:] - len(column)) / 2, ends[1:] - ends[:-1]
            )
    return ranks
