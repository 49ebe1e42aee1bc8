"""Reduce samples to the number of species at each abundance, which is all that methods need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.threads import map_threads, spans

_VALUES_PER_TASK = 1 << 18
_MOST_BINS = 1 << 16


@dataclass(frozen=True, eq=False)
class Tally:
    """Site i has ``frequencies[j]`` species with ``counts[j]`` individuals, for j from
    ``starts[i]`` to ``starts[i + 1]``. Zeros are left out, and a large count may be repeated.
    """

    counts: Floats
    frequencies: Floats
    starts: Integers

    @property
    def n_sites(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def species(self) -> Floats:
        return self.total(1.0)

    @cached_property
    def individuals(self) -> Floats:
        return self.total(self.counts)

    def total(self, each: Floats | float) -> Floats:
        """Each site's sum over its species of a value that depends on the count."""
        return self.reduce(np.add, self.frequencies * each)

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """`operation` over each site's entries; 0 for a site that has none."""
        reduced = np.zeros(self.n_sites)
        occupied = self.starts[:-1] < self.starts[1:]
        reduced[occupied] = operation.reduceat(values, self.starts[:-1][occupied])
        return reduced

    def spread(self, by_site: Floats) -> Floats:
        """A value for each site, repeated for each of its entries."""
        return np.repeat(by_site, np.diff(self.starts))

    def seen(self, times: int) -> Floats:
        """Each site's number of species with this count."""
        return self.total((self.counts == times).astype(np.float64))

    def site(self, position: int) -> tuple[Floats, Floats]:
        """One site's distinct counts in increasing order, and their frequencies."""
        entries = slice(self.starts[position], self.starts[position + 1])
        counts, inverse = np.unique(self.counts[entries], return_inverse=True)
        return counts, np.bincount(inverse, self.frequencies[entries]).astype(np.float64)


def tally_rows(table: Any) -> Tally:
    """Tally a sites × species array, or compressed sparse rows, of any numeric type and layout."""
    if not isinstance(table, np.ndarray):
        return tally_runs(table.data, table.indptr)
    n_sites, n_species = table.shape

    def tally_span(span: tuple[int, int]) -> Tally:
        rows = read_only(table[slice(*span)])
        return tally_runs(rows.ravel(), n_species * np.arange(len(rows) + 1))

    return stacked(map_threads(tally_span, spans(n_sites, _VALUES_PER_TASK // n_species)))


def tally_one(values: Any) -> Tally:
    """Tally one site."""
    return tally_runs(values, np.array([0, len(values)]))


def tally_runs(values: Any, starts: Integers) -> Tally:
    """Tally sites whose counts lie end to end: site i has ``values[starts[i]:starts[i + 1]]``."""
    counts, frequencies = np.empty(len(values)), np.empty(len(values))
    tallied = np.zeros(len(starts), np.int64)
    bins = np.zeros(min(len(values) // len(starts) // 2 + 16, _MOST_BINS), np.int64)
    _tally(read_only(values), read_only(starts, np.int64), bins, counts, frequencies, tallied)
    return Tally(counts[: tallied[-1]].copy(), frequencies[: tallied[-1]].copy(), tallied)


def stacked(parts: list[Tally]) -> Tally:
    """The sites of several tallies, in order."""
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    return Tally(
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.frequencies for part in parts]),
        np.append(0, np.cumsum(sizes)),
    )


@kernel
def _tally(
    values: Floats,
    starts: Integers,
    bins: Integers,
    counts: Floats,
    frequencies: Floats,
    tallied: Integers,
) -> None:
    """Small whole numbers are binned. Anything else, even NaN, passes through for checking."""
    used = 0
    for site in range(len(starts) - 1):
        for value in values[starts[site] : starts[site + 1]]:
            if 0 <= value < len(bins) and value == int(value):
                bins[int(value)] += 1
            else:
                counts[used], frequencies[used] = value, 1.0
                used += 1
        for count in range(1, len(bins)):
            if bins[count]:
                counts[used], frequencies[used] = count, bins[count]
                bins[count] = 0
                used += 1
        tallied[site + 1] = used
