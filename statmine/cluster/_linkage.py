"""Agglomeration by a list of nearest neighbours (Murtagh 1985), which settles ties as R does.

A cluster goes by its first row, and keeps its nearest neighbour among the later ones. SciPy's
chains of neighbours take ties in another order, and so give other trees on rounded data.
"""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine._core.progress import counted
from statmine._core.threads import spans
from statmine._distances.triangle import check_memory, pairs_before

METHODS = ("ward.D", "ward.D2", "single", "complete", "average", "mcquitty", "median", "centroid")
_WARD, _WARD_SQUARED, _SINGLE, _COMPLETE, _AVERAGE, _MCQUITTY, _MEDIAN, _CENTROID = range(8)
_STEPS_AT_ONCE = 256  # so that Ctrl-C is seen soon


def agglomerate(pairs: Floats, method: str, members: Floats) -> Floats:
    """SciPy's linkage matrix: per step, the two nodes, their height and their number of leaves."""
    n, squared = len(members), method == "ward.D2"
    check_memory(len(pairs), n)
    pairs = np.square(pairs) if squared else np.array(pairs, np.float64)
    rows = np.arange(n)
    origins = pairs_before(rows, n) - rows - 1  # the pair (i, j) lies at origins[i] + j
    neighbours, gaps, linkage = np.zeros(n, np.int64), np.full(n, np.inf), np.empty((n - 1, 4))
    state = neighbours, gaps, rows, rows.copy(), members.copy(), linkage
    batches = spans(n - 1, _STEPS_AT_ONCE)
    for start, stop in counted(batches, len(batches), "Joining"):
        _join(pairs, origins, METHODS.index(method), start, stop, *state)
    if squared:
        linkage[:, 2] **= 0.5
    return linkage


@kernel
def _join(
    pairs: Floats,
    origins: Integers,
    method: int,
    start: int,
    stop: int,
    neighbours: Integers,
    gaps: Floats,
    live: Integers,
    nodes: Integers,
    sizes: Floats,
    linkage: Floats,
) -> None:
    """Make steps `start` to `stop`. The first n - step of `live` are the clusters that remain."""
    n = len(origins)
    for row in range(n if start == 0 else 0):
        _find_neighbour(pairs, origins, live, row, n, neighbours, gaps)
    for step in range(start, stop):
        count, low = n - step - 1, live[0]
        for place in range(count):
            if gaps[live[place]] < gaps[low]:
                low = live[place]
        high, height = neighbours[low], gaps[low]
        _record(linkage, step, nodes[low], nodes[high], height)
        for place in range(count):
            if live[place] >= high:
                live[place] = live[place + 1]

        for place in range(count):
            other = live[place]
            if other == low:
                continue
            kept = origins[min(low, other)] + max(low, other)
            gone = origins[min(high, other)] + max(high, other)
            masses = sizes[low], sizes[high], sizes[other]
            pairs[kept] = _lance_williams(method, pairs[kept], pairs[gone], height, *masses)
        sizes[low] += sizes[high]
        nodes[low] = n + step

        for place in range(count):
            other = live[place]
            if other < low and pairs[origins[other] + low] < gaps[other]:
                neighbours[other], gaps[other] = low, pairs[origins[other] + low]
            elif neighbours[other] == low or neighbours[other] == high:
                _find_neighbour(pairs, origins, live, place, count, neighbours, gaps)


@kernel
def _find_neighbour(
    pairs: Floats,
    origins: Integers,
    live: Integers,
    place: int,
    count: int,
    neighbours: Integers,
    gaps: Floats,
) -> None:
    """The first of the nearest among the clusters after ``live[place]``."""
    row, nearest, least = live[place], -1, np.inf
    origin = origins[row]
    for later in range(place + 1, count):
        gap = pairs[np.uintp(origin + live[later])]
        if gap < least:
            nearest, least = live[later], gap
            if least <= 0:  # spares a search of all the others for each repeated row
                break
    neighbours[row], gaps[row] = nearest, least


@kernel
def _lance_williams(
    method: int, a: float, b: float, between: float, size_a: float, size_b: float, size: float
) -> float:
    """A cluster's dissimilarity from the union of two others, which are at `a` and `b` from it."""
    if method == _SINGLE:
        return min(a, b)
    if method == _COMPLETE:
        return max(a, b)
    if method == _AVERAGE:
        return (size_a * a + size_b * b) / (size_a + size_b)
    if method == _MCQUITTY:
        return (a + b) / 2
    if method == _MEDIAN:
        return (a + b - between / 2) / 2
    both = size_a + size_b
    if method == _CENTROID:
        return (size_a * a + size_b * b - size_a * size_b * between / both) / both
    return ((size_a + size) * a + (size_b + size) * b - size * between) / (both + size)


@kernel
def _record(linkage: Floats, step: int, one: int, other: int, height: float) -> None:
    n, leaves = len(linkage) + 1, 0.0
    for node in (one, other):
        leaves += 1.0 if node < n else linkage[node - n, 3]
    linkage[step, 0], linkage[step, 1] = min(one, other), max(one, other)
    linkage[step, 2], linkage[step, 3] = height, leaves
