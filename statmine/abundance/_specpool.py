"""The size of a pool of species, from their incidence in a set of sites."""

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    as_factor,
    as_series,
    check_same_rows,
    refuse_missing_rows,
    rows_of,
)
from statmine._core.compiled import kernel, read_only
from statmine._core.options import check_flags
from statmine._core.progress import progress
from statmine._core.threads import map_threads, spans
from statmine.abundance._incidence import Incidence, as_sites
from statmine.abundance._samples import Counts
from statmine.abundance._survey import chao_unseen, chao_variance

_COLUMNS = ["species", "chao", "chao_se", "jack1", "jack1_se", "jack2", "boot", "boot_se", "n"]
_PAIRS_PER_TASK = 1 << 25


def specpool(
    x: Counts, pool: Column | None = None, *, smallsample: bool = True
) -> pd.Series | pd.DataFrame:
    """Chao's, the jackknife and the bootstrap estimates of richness: ``vegan::specpool``.

    Only presence counts, so cover will do. Returns a Series, or with `pool` a row for each pool.

    Parameters
    ----------
    x
        A sites × species table.
    pool
        The pool of each site. By default all are in one.
    smallsample
        Whether Chao's estimate has the factor 1 - 1/n, for n sites.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> specpool(load("BCI"))[["species", "chao", "jack1"]].round(2).to_dict()
    {'species': 225.0, 'chao': 236.37, 'jack1': 245.58}
    """
    check_flags(smallsample=smallsample)
    rows, sites = as_sites(x)
    if pool is None:
        return pd.Series(pool_estimates(Incidence.of(rows), smallsample), _COLUMNS, name="specpool")
    column = as_series(pool, "`pool`")
    check_same_rows(pool, "`pool`", rows_of(x, len(sites)), "`x`")
    refuse_missing_rows(column.isna().to_numpy(), sites, "`pool`")
    pools = as_factor(column, "`pool`").without_unused()
    table = [
        pool_estimates(Incidence.of(rows[np.flatnonzero(pools.codes == code)]), smallsample)
        for code in range(len(pools.levels))
    ]
    return pd.DataFrame(table, pd.Index(pools.levels, name="pool"), _COLUMNS).astype({"n": int})


def pool_estimates(incidence: Incidence, smallsample: bool) -> list[float]:
    n, frequencies = incidence.n_sites, incidence.frequencies
    seen = len(frequencies)
    if not seen:
        return [0.0] * 8 + [n]
    once, twice = (float(np.sum(frequencies == count)) for count in (1, 2))
    chao = [np.array(part) for part in (once, twice, 1 - 1 / n if smallsample else 1.0)]
    uniques = np.bincount(incidence.sites[frequencies[incidence.species] == 1])  # by site
    missed = (1 - np.arange(2 * n + 1) / n) ** n  # by a resample, for each number of sites
    return [
        seen,
        seen + float(chao_unseen(*chao)),
        float(np.sqrt(chao_variance(np.array(seen), *chao))),
        seen + once * (n - 1) / n,
        np.sqrt((uniques @ uniques - once / n) * (n - 1) / n),
        seen + once * (2 * n - 3) / n - twice * (n - 2) ** 2 / (n * (n - 1)) if n > 1 else seen,
        seen + missed[frequencies].sum(),
        np.sqrt(max(_bootstrap_variance(incidence, missed * (np.arange(2 * n + 1) < n)), 0)),
        n,
    ]


def _bootstrap_variance(incidence: Incidence, missed: Floats) -> float:
    """Of the number of species that a resample of the sites misses (Smith and van Belle, 1984).

    Two species are both missed if all the sites of either are. Pairs are first counted as though
    they shared no site, which needs only the frequencies, and then those that do are corrected.
    """
    frequencies = incidence.frequencies
    values, species = np.unique(frequencies, return_counts=True)
    apart = species @ missed[np.add.outer(values, values)] @ species
    by_species = incidence.sites[np.argsort(incidence.species, kind="stable")]
    columns = (
        read_only(by_species, np.int64),
        read_only(np.append(0, frequencies.cumsum()), np.int64),
    )

    def on_span(span: tuple[int, int]) -> float:
        total = _gain_from_sharing(*span, incidence.species, incidence.starts, *columns, missed)
        advance(span[1] - span[0])
        return total

    pairs = int((np.diff(incidence.starts) ** 2).sum())
    tasks = spans(len(frequencies), _PAIRS_PER_TASK * len(frequencies) // pairs)
    with progress(len(frequencies), "Pairs of species") as advance:
        shared = sum(map_threads(on_span, tasks))
    return float(apart + shared - (species @ missed[values]) ** 2)


@kernel
def _gain_from_sharing(
    first: int,
    stop: int,
    species: Integers,
    site_starts: Integers,
    sites: Integers,
    species_starts: Integers,
    missed: Floats,
) -> float:
    shared = np.zeros(len(species_starts) - 1, np.int32)
    partners = np.empty(len(shared) + 1, np.int64)
    total = 0.0
    for one in range(first, stop):
        found = 0
        for site in sites[species_starts[one] : species_starts[one + 1]]:
            for other in species[site_starts[site] : site_starts[site + 1]]:
                if other > one:  # a site's species are in order, and each pair is met once
                    break
                partners[found] = other
                found += shared[other] == 0
                shared[other] += 1
        own, gain = species_starts[one + 1] - species_starts[one], 0.0
        for other in partners[:found]:
            both = own + species_starts[other + 1] - species_starts[other]
            gain += (1 + (other != one)) * (missed[both - shared[other]] - missed[both])
            shared[other] = 0
        total += gain
    return total
