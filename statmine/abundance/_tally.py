"""Reduce samples to the number of species at each abundance, which is all that methods need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.threads import map_threads, spans

_CELLS_PER_TASK = 1 << 18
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

    def site(self, position: int) -> tuple[Floats, Floats]:
        """One site's distinct counts in increasing order, and their frequencies."""
        entries = slice(self.starts[position], self.starts[position + 1])
        counts, inverse = np.unique(self.counts[entries], return_inverse=True)
        return counts, np.bincount(inverse, self.frequencies[entries]).astype(np.float64)


def tally_rows(table: Any) -> Tally:
    """Tally a sites × species array, or sparse rows, of any numeric type and layout."""

    def tally_span(span: tuple[int, int]) -> tuple[Floats, Floats, Integers]:
        rows = table[slice(*span)]
        rows = read_only(rows if isinstance(rows, np.ndarray) else rows.toarray())
        counts, frequencies, ends = (
            np.empty(rows.size),
            np.empty(rows.size),
            np.empty(len(rows), int),
        )
        bins = np.zeros(min(rows.shape[1] // 4 + 16, _MOST_BINS), int)
        _tally(rows, bins, counts, frequencies, ends)
        return counts[: ends[-1]].copy(), frequencies[: ends[-1]].copy(), np.diff(ends, prepend=0)

    n_sites, n_species = table.shape
    parts = map_threads(tally_span, spans(n_sites, _CELLS_PER_TASK // n_species))
    counts, frequencies, sizes = (np.concatenate(part) for part in zip(*parts, strict=True))
    return Tally(counts, frequencies, np.append(0, np.cumsum(sizes)))


@kernel
def _tally(
    rows: Floats, bins: Integers, counts: Floats, frequencies: Floats, ends: Integers
) -> None:
    """Small whole numbers are binned. Anything else, even NaN, passes through for checking."""
    used = 0
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            value = rows[i, j]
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
        ends[i] = used
