"""Many subsamples of one sample, at the cost of one table look-up for each species.

Each individual is first kept with a fixed chance, which gives every species a binomial count and
nearly always too few individuals. Others, drawn at random, then make up the size. Whatever number
was first kept, every set of that size is equally likely, so the subsample is exactly uniform.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel


class Thinning(NamedTuple):
    """The binomial law of each distinct count. Law j has the entries from ``starts[j]`` on."""

    law_of: Integers  # by species
    ends: Integers  # the individuals up to and including each species
    starts: Integers
    values: Integers
    cumulative: Floats
    guide: Integers  # where to start a search of `cumulative`, for equal steps of probability


def thinning(counts: Integers, size: int) -> Thinning:
    """The tables for subsamples of `size`, which should be at most half of the individuals."""
    from scipy.special import bdtr

    # A standard deviation short, so that at most about one try in six keeps too many.
    chance = max(size - math.sqrt(size), 0) / counts.sum()
    distinct, law_of = np.unique(counts, return_inverse=True)
    means = distinct * chance
    reach = 9 * np.sqrt(means) + 12
    lows, highs = np.maximum(means - reach, 0).astype(int), np.minimum(means + reach, distinct)
    lengths = highs.astype(int) - lows + 1
    starts = np.append(0, np.cumsum(lengths))
    laws = np.repeat(np.arange(len(distinct)), lengths)
    steps = np.arange(starts[-1]) - starts[laws]
    values = lows[laws] + steps
    cumulative = bdtr(values, distinct[laws], chance)
    cumulative[starts[1:] - 1] = 1.0
    guide = np.concatenate(
        [
            start
            + np.searchsorted(cumulative[start:stop], np.arange(stop - start) / (stop - start))
            for start, stop in pairwise(starts)
        ]
    )
    return Thinning(law_of, np.cumsum(counts), starts, values, cumulative, guide)


@kernel
def draw_subsamples(laws: Thinning, size: int, out: Floats, random: np.random.Generator) -> None:
    """Fill each row of `out` with the species' counts in a subsample."""
    law_of, ends, starts, values, cumulative, guide = laws
    for row in out:
        taken = size + 1
        while taken > size:
            taken = 0
            for species, law in enumerate(law_of):
                start, u = starts[law], random.random()
                entry = guide[start + int(u * (starts[law + 1] - start))]
                while cumulative[entry] <= u:
                    entry += 1
                row[species] = values[entry]
                taken += values[entry]
        while taken < size:
            individual = int(random.random() * ends[-1])
            species = int(np.searchsorted(ends, individual, side="right"))
            # Individuals of a species are alike, so let those already taken be its last.
            if ends[species] - individual > row[species]:
                row[species] += 1
                taken += 1
