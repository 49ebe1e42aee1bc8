"""The expected number of species in a smaller or a larger sample."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats
from statmine._core.errors import warn
from statmine._core.options import check_flags, check_integer
from statmine.abundance._curve import Curve, check_sizes, size_axis, tidy
from statmine.abundance._hypergeometric import expected_species, species_errors
from statmine.abundance._samples import Counts, as_samples
from statmine.abundance._survey import Survey
from statmine.abundance._tally import Tally


def rarefy(
    counts: Counts, sample: int | Column, *, se: bool = False, extrapolate: bool = False
) -> float | pd.Series | pd.DataFrame:
    """The expected number of species among `sample` individuals: ``vegan::rarefy``.

    Individuals are drawn without replacement. Beyond the size of the data the answer is the
    observed richness, with a warning, unless `extrapolate` asks for iNEXT's estimate.

    Returns a number for one sample and size; several sites or sizes each give an axis. With `se`,
    returns a tidy table with the standard deviation over subsamples.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.
    sample
        One or several numbers of individuals.
    se
        Whether to give standard deviations too.
    extrapolate
        Whether to estimate the species of a larger sample than the one at hand.

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> rarefy(counts, [50, 122, 200], extrapolate=True).round(2).to_dict()
    {50: 17.69, 122: 31.0, 200: 39.13}
    """
    check_flags(se=se, extrapolate=extrapolate)
    samples, sizes = as_samples(counts), check_sizes(sample)
    tally = samples.tally
    grid = np.tile(sizes, (tally.n_sites, 1))
    if not extrapolate and (short := (tally.individuals < sizes.max()) & (tally.species > 0)).any():
        warn(
            f"`sample` exceeds the individuals in {samples.names(short)}, so the observed "
            "richness is given there. Use `extrapolate=True` to estimate it instead."
        )
    species = _expected_species(tally, grid, extrapolate)
    if not se:
        return samples.labelled(species, "species", size_axis(sample, sizes))
    errors = np.where(
        extrapolate & (grid > tally.individuals[:, None]), np.nan, species_errors(tally, sizes)
    )
    return tidy(samples, grid, estimate=species, std_error=errors).drop(columns="extrapolated")


def rarecurve(counts: Counts, *, endpoint: int | None = None, knots: int = 40) -> Curve:
    """Each site's rarefaction curve at about `knots` sizes: ``vegan::rarecurve`` and ``iNEXT``.

    A curve ends at the site's own size, or goes on to `endpoint` by extrapolation, which is
    dependable up to about twice that size. `inext` adds intervals and other orders.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.
    endpoint
        The number of individuals at which every curve ends.
    knots
        The number of points on a curve.

    Examples
    --------
    >>> rarecurve([1, 1, 2, 6], endpoint=20, knots=3).table[["sample", "extrapolated"]]
       sample  extrapolated
    0       1         False
    1       6         False
    2      10         False
    3      20          True
    """
    samples = as_samples(counts)
    totals = samples.tally.individuals
    ends = (
        totals if endpoint is None else np.full(len(totals), check_integer(endpoint, "endpoint", 1))
    )
    # Knots are closer near the origin, where the curve bends most.
    steps = np.linspace(0, 1, check_integer(knots, "knots", 2)) ** 2
    grid = np.sort(
        np.column_stack([1 + np.outer(ends - 1, steps).round(), np.minimum(totals, ends)])
    )
    table = tidy(samples, grid, estimate=_expected_species(samples.tally, grid, extrapolate=True))
    wanted = (np.diff(grid, prepend=0) > 0) & (totals > 0)[:, None]
    return Curve("Species", table[wanted.ravel()].reset_index(drop=True))


def _expected_species(tally: Tally, grid: Floats, extrapolate: bool) -> Floats:
    totals = tally.individuals[:, None]
    species = expected_species(tally, tally.individuals, grid)
    return (
        species + Survey.of_individuals(tally).new_species(grid - totals)
        if extrapolate
        else species
    )
