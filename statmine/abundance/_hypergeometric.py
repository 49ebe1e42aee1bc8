"""What a subsample, drawn without replacement, is expected to hold.

Site i has ``totals[i]`` individuals or sampling units, of which ``sizes[i, j]`` are drawn.
"""

import math
from collections.abc import Callable

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.progress import progress
from statmine._core.threads import map_threads, spans
from statmine.abundance._special import log_missed
from statmine.abundance._tally import Tally

_TERMS_PER_TASK = 200_000
# A species missed less often than exp of this changes no sum.
_NEVER_MISSED = -50.0
# Up to so many steps from the last count cost less than the formula. It halves the time of `inext`.
_MOST_STEPS = 30
# Above this expected count, moments give the mean of k log k to 12 digits, at a fixed cost.
_LARGE_MEAN = 2000
# A count this much less likely than the commonest changes no mean.
_NEGLIGIBLE_CHANCE = 1e-13
_K_LOG_K = np.arange(2.0 * _LARGE_MEAN) * np.log(np.maximum(np.arange(2.0 * _LARGE_MEAN), 1))


def expected_species(tally: Tally, totals: Floats, sizes: Floats) -> Floats:
    """The number of species; all of them at a size beyond the total."""
    return _at_each_size(_species, tally, totals, sizes)


def expected_k_log_k(tally: Tally, totals: Floats, sizes: Floats) -> Floats:
    """The sum over species of k log k, where k is the count in the subsample."""
    return _at_each_size(_k_log_k, tally, totals, sizes, _K_LOG_K)


def _at_each_size(
    function: Callable[..., Floats], tally: Tally, totals: Floats, sizes: Floats, *others: Floats
) -> Floats:
    data = [
        *map(read_only, (tally.counts, tally.frequencies, totals)),
        read_only(tally.starts, int),
    ]
    flat = read_only(sizes).ravel()

    def on_span(span: tuple[int, int]) -> Floats:
        values = function(*data, np.arange(*span) // sizes.shape[1], flat[slice(*span)], *others)
        advance(len(values))
        return values

    tasks = spans(len(flat), _TERMS_PER_TASK * tally.n_sites // (len(tally.counts) + 1))
    with progress(len(flat), "Rarefying") as advance:
        return np.concatenate([flat[:0], *map_threads(on_span, tasks)]).reshape(sizes.shape)


@kernel
def _species(
    counts: Floats,
    frequencies: Floats,
    totals: Floats,
    starts: Integers,
    sites: Integers,
    sizes: Floats,
) -> Floats:
    species = np.zeros(len(sites))
    for i, site in enumerate(sites):
        size, total = min(sizes[i], totals[site]), totals[site]
        count, found = 0.0, 0.0  # the chance of finding a species with `count` individuals
        for j in range(starts[site], starts[site + 1]):
            if counts[j] * size > -_NEVER_MISSED * total or counts[j] + size > total:
                count, found = counts[j], 1.0
            elif not 0 <= counts[j] - count <= _MOST_STEPS:
                count, found = counts[j], -math.expm1(log_missed(counts[j], size, total))
            while count < counts[j]:
                found += (1 - found) * (size / (total - count))
                count += 1
            species[i] += frequencies[j] * found
    return species


@kernel
def _k_log_k(
    counts: Floats,
    frequencies: Floats,
    totals: Floats,
    starts: Integers,
    sites: Integers,
    sizes: Floats,
    table: Floats,
) -> Floats:
    sums = np.zeros(len(sites))
    for i, site in enumerate(sites):
        for j in range(starts[site], starts[site + 1]):
            sums[i] += frequencies[j] * _mean_k_log_k(counts[j], sizes[i], totals[site], table)
    return sums


@kernel
def _mean_k_log_k(count: float, size: float, total: float, table: Floats) -> float:
    mean, rest = count * size / total, total - count - size
    if mean > _LARGE_MEAN:
        variance = mean * (1 - count / total) * (total - size) / (total - 1)
        third = variance * (1 - 2 * count / total) * (total - 2 * size) / (total - 2)
        bias = variance / 2 - (third / 6 - variance * variance / (4 * mean)) / mean
        return mean * math.log(mean) + bias / mean
    # Outwards from the mode, each chance is a simple multiple of the last.
    mode = int((count + 1) * (size + 1) / (total + 2))
    chances, weighted = 1.0, table[mode]
    k, chance = mode, 1.0
    while chance > _NEGLIGIBLE_CHANCE:
        chance *= (count - k) * (size - k) / ((k + 1) * (rest + k + 1))
        k += 1
        chances += chance
        weighted += chance * table[k]
    k, chance = mode, 1.0
    while chance > _NEGLIGIBLE_CHANCE and k > 0:
        chance *= k * (rest + k) / ((count - k + 1) * (size - k + 1))
        k -= 1
        chances += chance
        weighted += chance * table[k]
    return weighted / chances


def species_errors(tally: Tally, sizes: Floats) -> Floats:
    """The standard deviation of the number of species, at the same `sizes` for every site."""
    sites = [tally.site(position) for position in range(tally.n_sites)]

    def error(task: tuple[int, int]) -> float:
        site, column = task
        variance = _variance(*sites[site], tally.individuals[site], sizes[column])
        advance(1)
        return math.sqrt(max(variance, 0))

    shape = tally.n_sites, len(sizes)
    with progress(math.prod(shape), "Standard errors") as advance:
        return np.reshape(map_threads(error, np.ndindex(shape)), shape)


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
