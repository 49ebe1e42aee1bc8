"""Statistics that read a few places of a sorted array. All are NaN for an empty one."""

import math
import sys
from bisect import bisect_left

from statmine._core.columns import Floats

MAD_CONSTANT = 1.4826
_FUZZ = 4 * sys.float_info.epsilon
# Hyndman and Fan's (1996) plotting positions, (k - a) / (n + 1 - a - b).
_POSITIONS = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}


def quantile_of(ordered: Floats, probability: float, type: int = 7) -> float:
    n = len(ordered)
    if not n or math.isnan(probability):
        return math.nan
    rank, share = _place(n, probability, type)
    below, above = (ordered.item(min(max(i, 0), n - 1)) for i in (rank - 1, rank))
    if share <= 0 or below == above:
        return below
    return above if share == 1 else (1 - share) * below + share * above


def _place(n: int, probability: float, type: int) -> tuple[int, float]:
    """The rank, from 1, of the value below the quantile, and the weight of the next value."""
    if type == 7:
        position = 1 + (n - 1) * probability
        return math.floor(position), position % 1
    if type > 3:
        a, b = _POSITIONS[type]
        position = a + probability * (n + 1 - a - b)
        rank = math.floor(position * (1 + _FUZZ))
        return rank, position - rank if position - rank >= _FUZZ else 0.0
    position = n * probability - (0.5 if type == 3 else 0)
    rank = math.floor(position * (1 + _FUZZ))
    if type == 3:
        return rank, float(position != rank or rank % 2 == 1)
    return rank, 1.0 if position > rank else 0.5 if type == 2 else 0.0


def halfway(one: float, other: float) -> float:
    total = one + other
    return total / 2 if math.isfinite(total) else one / 2 + other / 2


def fivenum_of(ordered: Floats) -> list[float]:
    """The extremes, Tukey's hinges and the median."""
    n = len(ordered)
    if not n:
        return [math.nan] * 5
    hinge = (n + 3) // 2 / 2 - 1
    places = 0, hinge, (n - 1) / 2, n - 1 - hinge, n - 1
    return [halfway(ordered.item(math.floor(i)), ordered.item(math.ceil(i))) for i in places]


def iqr_of(ordered: Floats, type: int = 7) -> float:
    return quantile_of(ordered, 0.75, type) - quantile_of(ordered, 0.25, type)


def median_distance(
    ordered: Floats, centre: float, *, low: bool = False, high: bool = False
) -> float:
    n = len(ordered)
    if not n or not math.isfinite(centre):
        return math.nan
    lower, upper = (_distance(ordered, centre, rank) for rank in ((n - 1) // 2, n // 2))
    return lower if low else upper if high else halfway(lower, upper)


def _distance(ordered: Floats, centre: float, rank: int) -> float:
    """The distance from `centre` that has this rank, from 0. The nearer values are one run."""
    item, starts = ordered.item, range(len(ordered) - rank)
    balanced = bisect_left(starts, True, key=lambda i: item(i + rank) - centre >= centre - item(i))
    rivals = starts[max(balanced - 1, 0) : balanced + 1]
    return min(max(centre - item(i), item(i + rank) - centre) for i in rivals)
