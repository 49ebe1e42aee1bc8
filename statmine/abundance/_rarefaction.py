"""The expected number of species in a smaller or a larger sample."""

import math
from typing import Any

import numpy as np

from statmine._core.columns import Column, Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.errors import warn
from statmine._core.options import check_flags, check_integer
from statmine._core.threads import map_threads, spans
from statmine.abundance._curve import Curve, check_sizes, size_axis, tidy
from statmine.abundance._richness import rare_frequencies
from statmine.abundance._samples import Counts, as_samples
from statmine.abundance._special import log_missed
from statmine.abundance._tally import Tally

_TERMS_PER_TASK = 50_000
# A species missed less often than exp of this changes no sum.
_NEVER_MISSED = -50.0


def rarefy(
    counts: Counts, sample: int | Column, *, se: bool = False, extrapolate: bool = False
) -> Any:
    """The expected number of species among `sample` individuals: ``vegan::rarefy``.

    Individuals are drawn without replacement. Beyond the size of the data the answer is the
    observed richness, with a warning, unless `extrapolate` asks for iNEXT's estimate.

    Returns a number for one sample and size; several sites or sizes each give an axis. With `se`,
    returns a tidy table with the standard deviation over subsamples.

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
        extrapolate & (grid > tally.individuals[:, None]), np.nan, _errors(tally, sizes)
    )
    return tidy(samples, grid, estimate=species, std_error=errors).drop(columns="extrapolated")


def rarecurve(counts: Counts, *, endpoint: int | None = None, knots: int = 40) -> Curve:
    """Each site's rarefaction curve at about `knots` sizes: ``vegan::rarecurve`` and ``iNEXT``.

    A curve ends at the site's own size, or goes on to `endpoint` by extrapolation, which is
    dependable up to about twice that size.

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
    counts, frequencies, totals = (
        read_only(tally.counts),
        read_only(tally.frequencies),
        tally.individuals,
    )

    def rarefy_span(span: tuple[int, int]) -> Floats:
        sites = np.arange(*span) // grid.shape[1]
        sizes = read_only(grid.ravel()[slice(*span)])
        return _rarefied(counts, frequencies, tally.starts, totals, sites, sizes)

    per_task = _TERMS_PER_TASK * tally.n_sites // (len(counts) + 1)
    species = np.concatenate(map_threads(rarefy_span, spans(grid.size, per_task))).reshape(
        grid.shape
    )
    return species + _new_species(tally, grid) if extrapolate else species


@kernel
def _rarefied(
    counts: Floats,
    frequencies: Floats,
    starts: Integers,
    totals: Floats,
    sites: Integers,
    sizes: Floats,
) -> Floats:
    species = np.zeros(len(sites))
    for i, site in enumerate(sites):
        for j in range(starts[site], starts[site + 1]):
            certain = counts[j] * sizes[i] > -_NEVER_MISSED * totals[site]
            missed = -math.inf if certain else log_missed(counts[j], sizes[i], totals[site])
            species[i] -= frequencies[j] * math.expm1(missed)
    return species


def _new_species(tally: Tally, grid: Floats) -> Floats:
    """The species that further individuals would add (Colwell and others, 2012)."""
    totals, rare = tally.individuals[:, None], rare_frequencies(tally)
    once, twice = rare[:, :1], rare[:, 1:2]
    with np.errstate(divide="ignore", invalid="ignore"):
        unseen = np.where(twice > 0, once * once / twice, once * (once - 1)) / 2 * (1 - 1 / totals)
        found = -np.expm1(-np.maximum(grid - totals, 0) * np.log1p(once / (totals * unseen)))
    return np.where(unseen > 0, unseen * found, 0.0)


def _errors(tally: Tally, sizes: Floats) -> Floats:
    def site_errors(position: int) -> list[float]:
        counts, frequencies = tally.site(position)
        total = tally.individuals[position]
        return [math.sqrt(max(_variance(counts, frequencies, total, size), 0)) for size in sizes]

    return np.array(map_threads(site_errors, range(tally.n_sites)))


@kernel
def _variance(counts: Floats, frequencies: Floats, total: float, size: float) -> float:
    """Of the number of species in a subsample (Heck and others, 1975). `counts` increase."""
    logs = np.empty(len(counts))
    variance = 0.0
    for i in range(len(counts)):
        logs[i] = log_missed(counts[i], size, total)
        if logs[i] < _NEVER_MISSED:
            break
        variance -= frequencies[i] * math.exp(logs[i]) * math.expm1(logs[i])
        for j in range(i + 1):
            if logs[i] + logs[j] < _NEVER_MISSED:
                break
            pairs = frequencies[i] * (frequencies[i] - 1 if i == j else 2 * frequencies[j])
            if pairs:
                excess = log_missed(counts[j], size, total - counts[i]) - logs[j]
                variance += pairs * math.exp(logs[i] + logs[j]) * math.expm1(excess)
    return variance
