"""Kruskal's stress of a configuration, with weak ties, and its gradient."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine._distances.triangle import pair_at

_TIED = 1e-10  # as in vegan, dissimilarities that differ by rounding are tied
_FEW = 48  # tied pairs, which are sorted by insertion


@dataclass(frozen=True)
class RankedPairs:
    """The pairs of sites by rising dissimilarity. Each row of `ties` spans some equal ones."""

    first: Integers
    second: Integers
    ties: Integers
    n_sites: int

    @classmethod
    def of(cls, condensed: Floats, n_sites: int) -> Self:
        order = np.argsort(condensed, kind="stable")
        steps = np.diff(condensed[order], prepend=-np.inf, append=np.inf)
        edges = np.flatnonzero(steps > _TIED * condensed[order[-1]])
        ties = np.column_stack([edges[:-1], edges[1:]])[np.diff(edges) > 1]
        first, second = (rows.astype(np.uint32) for rows in pair_at(order, n_sites))
        return cls(first, second, ties, n_sites)


class Stress:
    """Of one configuration after another. It keeps working space, so each thread needs its own."""

    def __init__(self, pairs: RankedPairs) -> None:
        size = len(pairs.first)
        self.pairs, self.distances, self.fitted = pairs, np.empty(size), np.empty(size)
        self._order, self._spare = np.arange(size, dtype=np.uint32), np.empty(size, np.uint32)
        self._sums, self._ends = np.empty(size), np.empty(size + 1, np.int64)
        self._runs = np.arange(1, size + 1)

    def squared(self, points: Floats) -> tuple[float, Floats]:
        """`points` has a row for each axis. Also sets `distances` and their `fitted` values."""
        pairs, gradient = self.pairs, np.zeros(points.shape)
        _distances(points, pairs.first, pairs.second, self.distances)
        if len(pairs.ties):
            _break_ties(self.distances, pairs.ties, self._order, self._spare)
        _monotone(self.distances, self._order, self._runs, self._sums, self._ends, self.fitted)
        space = self.distances, self.fitted, self._sums, gradient
        return _stress(points, pairs.first, pairs.second, *space), gradient


@kernel
def _distances(points: Floats, first: Integers, second: Integers, out: Floats) -> None:
    for at in range(len(out)):
        out[at] = 0.0
    for axis in points:
        for at in range(len(out)):
            out[at] += (axis[first[at]] - axis[second[at]]) ** 2
    for at in range(len(out)):
        out[at] = np.sqrt(out[at])


@kernel
def _break_ties(distances: Floats, ties: Integers, order: Integers, spare: Integers) -> None:
    """Tied pairs may take any order, and that of their distances fits best.

    Many are sorted by the four bytes of a 32-bit key, which is three times as fast as comparing.
    """
    starts = np.empty(257, np.int64)
    for tie in range(len(ties)):
        run = order[ties[tie, 0] : ties[tie, 1]]
        if len(run) <= _FEW:
            for at in range(1, len(run)):
                pair, place = run[at], at
                while place and distances[run[place - 1]] > distances[pair]:
                    run[place] = run[place - 1]
                    place -= 1
                run[place] = pair
            continue
        other, largest = spare[: len(run)], 1e-100
        for pair in run:
            largest = distances[pair] if distances[pair] > largest else largest
        scale = (2**32 - 1) / largest
        for shift in range(0, 32, 8):
            for at in range(257):
                starts[at] = 0
            for pair in run:
                starts[(np.int64(distances[pair] * scale) >> shift & 255) + 1] += 1
            for at in range(256):
                starts[at + 1] += starts[at]
            for pair in run:
                byte = np.int64(distances[pair] * scale) >> shift & 255
                other[np.uintp(starts[byte])] = pair
                starts[byte] += 1
            run, other = other, run


@kernel
def _monotone(
    values: Floats, order: Integers, runs: Integers, sums: Floats, ends: Integers, fitted: Floats
) -> None:
    """Pool adjacent violators. `runs` holds where the last call's pools ended, and is updated.

    A stretch in which no beginning lies below the mean ends up in one pool. Most of the last
    call's pools still are such, and taking them whole halves the time.
    """
    count = start = run = 0
    ends[0] = 0
    while start < len(values):
        stop, total = runs[run], 0.0
        for pair in order[start:stop]:
            total += values[pair]
        mean, surplus, is_whole = total / (stop - start), 0.0, True
        for pair in order[start : stop - 1]:
            surplus += values[pair] - mean
            is_whole &= surplus >= 0
        while start < stop:
            pooled = total if is_whole else values[order[start]]
            start = stop if is_whole else start + 1
            while count and sums[count - 1] * (start - ends[count]) >= pooled * (
                ends[count] - ends[count - 1]
            ):
                count -= 1
                pooled += sums[count]
            sums[count], ends[count + 1] = pooled, start
            count += 1
        run += 1
    for pool in range(count):
        runs[pool], mean = ends[pool + 1], sums[pool] / (ends[pool + 1] - ends[pool])
        for pair in order[ends[pool] : ends[pool + 1]]:
            fitted[pair] = mean


@kernel(fastmath={"reassoc", "contract"})
def _stress(
    points: Floats,
    first: Integers,
    second: Integers,
    distances: Floats,
    fitted: Floats,
    forces: Floats,
    gradient: Floats,
) -> float:
    misfit = total = 0.0
    for at in range(len(distances)):
        misfit += (distances[at] - fitted[at]) ** 2
        total += distances[at] ** 2
    squared, scale = misfit / total, 2 / total
    for at in range(len(distances)):
        force = scale * (1 - squared - fitted[at] / distances[at])
        forces[at] = force if distances[at] > 0 else 0.0
    for k in range(len(points)):
        axis, slopes = points[k], gradient[k]
        for at in range(len(distances)):
            push = forces[at] * (axis[first[at]] - axis[second[at]])
            slopes[first[at]] += push
            slopes[second[at]] -= push
    return squared
