"""Dissimilarities between communities."""

import numpy as np

from statmine._core.columns import Floats, Table, rows_where
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.ecology import INDICES, centred_euclidean, euclidean, manhattan
from statmine._distances.points import Points
from statmine._distances.triangle import check_memory, pairs_before
from statmine.community._standardize import (
    NO_COMPLETION,
    presences,
    pseudo_logs,
    within_rows,
)
from statmine.community._table import Community, read_community

_STANDARDIZED = {"hellinger": "hellinger", "chord": "normalize", "chisq": "chi.square"}
METHODS = (*INDICES, *_STANDARDIZED, "gower", "mahalanobis", "aitchison")
FOR_ANY_NUMBERS = ("euclidean", "manhattan", "gower", "mahalanobis")
# The dissimilarity of sites that share no species, where that is fixed.
CEILINGS = dict.fromkeys(["bray", "jaccard", "kulczynski", "horn", "morisita", "chao"], 1.0)
CEILINGS |= {"canberra": 1.0, "clark": 1.0, "raup": 1.0, "mountford": np.log(2)}
CEILINGS |= {"chord": np.sqrt(2), "hellinger": np.sqrt(2)}


def vegdist(
    x: Table, method: str = "bray", *, binary: bool = False, pseudocount: float | None = None
) -> Dissimilarity:
    """The dissimilarity of every pair of sites: vegan's ``vegdist``.

    The cost follows the non-zero counts, however wide the table is. Missing values are refused, and
    so are empty sites and negative values where the index has no meaning for them.

    Parameters
    ----------
    x
        Sites by species: a table, or a sparse one of SciPy's or pandas'.
    method
        "bray", "jaccard", "kulczynski", "horn", "morisita", "chao", "cao", "binomial", "canberra",
        "clark", "altGower", "mountford", "raup", "hellinger", "chord", "chisq" or "aitchison"; or,
        for any numbers, "euclidean", "manhattan", "gower" or "mahalanobis".
    binary
        Use presence alone. As in vegan, "jaccard" without this is Ružička's index of abundances.
    pseudocount
        What "aitchison" adds to every value first.

    Examples
    --------
    >>> vegdist([[5, 0, 1], [2, 2, 0], [0, 1, 0]]).condensed
    array([0.6, 1. , 0.6])
    """
    check_flags(binary=binary)
    return dissimilarities(read_community(x), method, binary, pseudocount)


def dissimilarities(
    table: Community, method: str, binary: bool = False, pseudocount: float | None = None
) -> Dissimilarity:
    if method == "robust.aitchison":
        raise InputError(NO_COMPLETION.format('"aitchison"'))
    check_choice(method, "method", METHODS)
    if pseudocount is not None and method != "aitchison":
        raise InputError('`pseudocount` applies only to method="aitchison". Leave it out.')
    check_memory(pairs_before(len(table.sites), len(table.sites)), len(table.sites))
    if binary or method not in (*FOR_ANY_NUMBERS, "chord"):
        table.refuse_negative(method)
    if method not in FOR_ANY_NUMBERS:
        table.refuse_empty_sites(method)
    if binary:
        table = presences(table)
    if method in {"morisita", "chao"}:
        _check_counts(table, method)
    pairs = _pairs(table, method, pseudocount)
    return Dissimilarity(pairs, table.sites, f"binary {method}" if binary else method)


def _pairs(table: Community, method: str, pseudocount: float | None) -> Floats:
    if method in INDICES:
        return INDICES[method](table.values)
    if method in _STANDARDIZED:
        return euclidean(within_rows(table, _STANDARDIZED[method]).values)
    if method == "aitchison":
        return centred_euclidean(pseudo_logs(table, pseudocount).values)
    if method == "gower":
        ranged = within_rows(table.transposed(), "range").transposed().values
        return manhattan(ranged) / (np.count_nonzero(np.diff(ranged.indptr)) or 1)
    return Points.numeric(_whitened(table), keeps_ties=False).triangle()


def _check_counts(table: Community, method: str) -> None:
    data = table.values.data
    table.refuse(data != np.rint(data), "fractional", f'{method!r} needs counts; "horn" does not.')
    repeated = np.bincount(table.values.indices, data > 1, len(table.sites))
    if method == "morisita" and (
        (table.values.sum(axis=1) == 1).any() or np.count_nonzero(repeated == 0) > 1
    ):
        raise InputError(
            f"No species has two individuals in {rows_where(repeated == 0, table.sites)}, so "
            "'morisita' is not defined there. Use method=\"horn\"."
        )


def _whitened(table: Community) -> Floats:
    n_sites = len(table.sites)
    if len(table.species) >= n_sites - 1:
        raise InputError(
            f"With {len(table.species):,} columns for {n_sites:,} sites, Mahalanobis distances say "
            "nothing: all are equal if the columns are independent. Use fewer columns."
        )
    values = table.dense()
    values = values[:, np.ptp(values, axis=0) > 0]
    if not values.size:
        return np.zeros((n_sites, 1))
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    axes, lengths, _ = np.linalg.svd(values, full_matrices=False)
    return axes[:, lengths > 1e-8 * lengths[0]] * np.sqrt(n_sites - 1)
