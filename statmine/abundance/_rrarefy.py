"""One random subsample of each site."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Integers, check_same_rows, rows_of, rows_where
from statmine._core.compiled import kernel
from statmine._core.errors import InputError, warn
from statmine._core.heap_order import heap_order
from statmine._core.progress import progress
from statmine.abundance._curve import check_sizes
from statmine.abundance._samples import Counts, as_sparse_rows
from statmine.abundance._subsample import check_drawable
from statmine.rng import RRandom, Seed, as_random

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# R's draws need a list of the site's individuals, and `sample` keeps none beyond this.
_MOST_LISTED = 10**7
# R's draws from more species than this are those of a line with the commonest first.
_MOST_UNSORTED = 100


def rrarefy(
    x: Counts, sample: int | Column, *, seed: Seed = None
) -> "pd.Series | pd.DataFrame | csr_array":
    """Draw `sample` individuals from each site, without replacement: ``vegan::rrarefy``.

    Returns counts in the shape of `x`; a sparse table stays sparse. A site that has fewer
    individuals is kept whole, with a warning.

    Parameters
    ----------
    x
        One sample, or a sites × species table.
    sample
        The number of individuals: one for all sites, or one for each.
    seed
        Gives R's draws, unless a site has more than ten million individuals.

    Examples
    --------
    >>> rrarefy([5, 3, 8, 1, 20, 9], 10, seed=2).tolist()
    [0, 2, 3, 0, 5, 0]
    """
    rows, sites, species = as_sparse_rows(x, "`x`", whole=True)
    rows, sizes, totals = rows.astype(np.int64), check_sizes(sample), rows.sum(axis=1)
    if len(sizes) > 1:
        check_same_rows(
            sample, "`sample`", rows_of(x, len(totals)) if sites is not None else totals, "`x`"
        )
    if sites is None and not rows.nnz:
        raise InputError("`x` has no individuals. Give at least one count above 0.")
    sizes = np.broadcast_to(sizes, totals.shape).astype(np.int64)

    def named(flags: np.ndarray) -> str:
        return "the sample" if sites is None else rows_where(flags, sites)

    check_drawable(np.where(totals > sizes, totals, 0), named)
    if (short := totals < sizes).any():
        warn(f"`sample` exceeds the individuals in {named(short)}, so all are kept there.")
    stream = as_random(seed)
    with progress(len(totals), "Rarefying") as advance:
        for site, size in enumerate(sizes.tolist()):
            if size < totals[site]:
                counts = rows.data[rows.indptr[site] : rows.indptr[site + 1]]
                counts[:] = _draw(counts, size, stream)
            advance(1)
    rows.eliminate_zeros()
    if hasattr(x, "tocsr"):
        return rows
    if sites is None:
        return pd.Series(rows.toarray()[0], species, name=getattr(x, "name", None))
    if isinstance(x, pd.DataFrame) and isinstance(x.dtypes.iloc[0], pd.SparseDtype):
        return pd.DataFrame.sparse.from_spmatrix(rows, sites, species)
    return pd.DataFrame(rows.toarray(), sites, species)


def _draw(counts: Integers, size: int, stream: RRandom) -> Integers:
    total = int(counts.sum())
    if total > _MOST_LISTED:
        return stream.generator().multivariate_hypergeometric(counts, size)
    long = len(counts) > _MOST_UNSORTED
    order = heap_order(counts.astype(np.float64)) if long else np.arange(len(counts))
    taken = np.empty_like(counts)
    taken[order] = _take_in_order(counts[order], _places(stream.sample(total, size), total))
    return taken


@kernel
def _places(drawn: Integers, total: int) -> Integers:
    """The random numbers behind a `sample`, each below the number of items that were left.

    `sample` takes the item in that place of a list, whose last item fills the gap.
    """
    item_at, place_of = np.arange(total), np.arange(total)
    for turn in range(len(drawn)):
        place, last = place_of[drawn[turn]], item_at[total - 1 - turn]
        item_at[place], place_of[last], drawn[turn] = last, place, place
    return drawn


@kernel
def _take_in_order(counts: Integers, places: Integers) -> Integers:
    """Take the individual in each place, of those left when they are lined up by species."""
    leaves = 1
    while leaves < len(counts):
        leaves *= 2
    left = np.zeros(2 * leaves, np.int64)  # a binary tree: each node is the sum of its two children
    for species, count in enumerate(counts):
        left[leaves + species] = count
    for node in range(leaves - 1, 0, -1):
        left[node] = left[2 * node] + left[2 * node + 1]
    taken = np.zeros(len(counts), np.int64)
    for place in places:
        node = 1
        while node < leaves:
            beyond = place >= left[2 * node]
            place -= beyond * left[2 * node]
            node = 2 * node + beyond
            left[node] -= 1
        taken[node - leaves] += 1
    return taken
