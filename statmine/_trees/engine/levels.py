"""Searches over the ways to group a factor's levels: the choices for `group_levels`.

Each reads the sums of the first ``len(sides)`` levels and their total from `Levels`, writes the
levels' `sides`, and returns the gain in `pair_score`.
"""

from typing import Any

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import inner
from statmine._trees.engine.criterion import HIGH, LOW, TOTAL, Levels, Response, Scoring, pair_score
from statmine._trees.engine.layout import FALSE, LEFT, RIGHT, ZERO, Sides
from statmine._trees.engine.linking import allocating_by_address, by_address

# Up to here, trying every subset is quick, and settles ties by the same rounding as rpart.
_MOST_ENUMERATED = 12
_TIED = 1e-13
_POWER_STEPS = 3


def most_levels_searched(dimensions: int) -> int:
    """The levels that `best_subset` searches in about a second, for so many classes or parts.

    The bound rules out less as the dimensions grow.
    """
    return 32 if dimensions <= 10 else 28 if dimensions <= 20 else 24 if dimensions <= 40 else 20


def exact_search(most_levels: int) -> Any:
    """`best_subset`, or the part of it that few levels need, which is quicker to compile."""
    return try_subsets if most_levels <= _MOST_ENUMERATED else best_subset


@by_address
def best_prefix(
    response: Response, levels: Levels, minbucket: int, to_beat: float, sides: Sides
) -> float:
    """Rank the levels by their keys, and cut the ranking."""
    order = levels.order[: _start_search(levels, len(sides))]
    _sort_by_key(order, levels.keys)
    low, high = levels.sums[LOW], levels.sums[HIGH]
    base = best = pair_score(response.scoring, low, high)[0]
    length, goes_left = 0, False
    for taken in range(1, len(order)):
        _move(levels.table, order[taken - 1], 1.0, low, high)
        if low[-1] >= minbucket and high[-1] >= minbucket:
            score, low_left = pair_score(response.scoring, low, high)
            if score > best:
                best, length, goes_left = score, taken, low_left
    for place in range(len(order)):
        sides[order[place]] = LEFT if (place < length) == goes_left else RIGHT
    return best - base


@by_address
def best_on_main_axis(
    response: Response, levels: Levels, minbucket: int, to_beat: float, sides: Sides
) -> float:
    """Rank the levels along the first principal axis of their means, and cut the ranking.

    The sums are deviations in each coordinate, the weight and the rows. The search is exact if the
    means lie on a line, as those of two classes do (Coppersmith, Hong and Hosking 1999).
    """
    table, keys, axis = levels.table, levels.keys, levels.sums[LOW]
    present = levels.order[: _start_search(levels, len(sides))]
    dimensions, farthest, longest = len(axis) - 2, 0, 0.0
    for level in present:
        squares = 0.0
        for k in range(dimensions):
            squares += table[level, k] * table[level, k]
        if squares > longest * table[level, -2]:
            farthest, longest = level, squares / table[level, -2]
    if longest == 0:
        return 0.0
    for level in present:
        keys[level] = level == farthest
    for _ in range(_POWER_STEPS if len(present) > 2 else 0):
        clear(axis)
        for level in present:
            for k in range(dimensions):
                axis[k] += table[level, k] * keys[level]
        for level in present:
            projection = 0.0
            for k in range(dimensions):
                projection += table[level, k] * axis[k]
            keys[level] = projection / (table[level, -2] * longest)
    return best_prefix(response, levels, minbucket, to_beat, sides)


@by_address
def try_subsets(
    response: Response, levels: Levels, minbucket: int, to_beat: float, sides: Sides
) -> float:
    """Try every subset in Gray order, which moves one level at a time."""
    present = levels.order[: _start_search(levels, len(sides))]
    movable = len(present) - (levels.table[len(sides) - 1, -1] > 0)
    low, high = levels.sums[LOW], levels.sums[HIGH]
    base = best = pair_score(response.scoring, low, high)[0]
    subset = chosen = ZERO
    goes_left = FALSE
    for step in range(1, 1 << movable):
        bit = 0
        while not step >> bit & 1:
            bit += 1
        subset ^= 1 << bit
        _move(levels.table, present[bit], 1.0 if subset >> bit & 1 else -1.0, low, high)
        if low[-1] >= minbucket and high[-1] >= minbucket:
            score, low_left = pair_score(response.scoring, low, high)
            if score > best:
                best, chosen, goes_left = score, subset, low_left
    _write_subset(present, chosen, goes_left, sides)
    return best - base


@allocating_by_address
def best_subset(
    response: Response, levels: Levels, minbucket: int, to_beat: float, sides: Sides
) -> float:
    """The best of all subsets, for a score that merging groups can only lower.

    Many levels are searched by repetitive branch and bound. Levels yet to be placed can add
    no more than their own best score, so the search is run on ever longer tails of the levels.
    """
    count = _start_search(levels, len(sides))
    if count <= _MOST_ENUMERATED:
        return try_subsets(response, levels, minbucket, to_beat, sides)
    scoring, stop, table, keys = response.scoring, response.stop, levels.table, levels.keys
    present, low, high = levels.order[:count], levels.sums[LOW], levels.sums[HIGH]
    base = pair_score(scoring, low, high)[0]
    bits, slack = np.zeros(count, np.int64), _TIED * abs(base)
    for bit in range(count):
        slack += _TIED * abs(pair_score(scoring, low, table[present[bit]])[0])
        _move(table, present[bit], 1.0, low, high)
        bits[bit], keys[bit] = bit, -pair_score(scoring, low, high)[0]
        _move(table, present[bit], -1.0, low, high)
    # The levels that stand out most are placed first, so that bad branches fail early.
    _sort_by_key(bits, keys)
    ranked, groups = np.zeros((count, len(low))), np.zeros((2 * count + 2, len(low)))
    for place in range(count):
        for column in range(len(low)):
            ranked[place, column] = table[present[bits[place]], column]
    tails, tried, subset = np.zeros(count + 1), np.zeros(count + 1, np.int64), ZERO
    for first in range(count - 1, -1, -1):
        least = -np.inf if first else base + max(to_beat, 4 * count * slack)
        fewest = ZERO if first else minbucket
        score, subset = _branch_and_bound(
            scoring, ranked, bits, tails, first, subset, least, fewest, slack, stop, groups, tried
        )
        tails[first] = score + slack
    if subset < 0:
        return 0.0
    for bit in range(count):
        _move(table, present[bit], 1.0 * (subset >> bit & 1), low, high)
    score, goes_left = pair_score(scoring, low, high)
    _write_subset(present, subset, goes_left, sides)
    return score - base


@inner
def _branch_and_bound(
    scoring: Scoring,
    levels: Floats,
    bits: Integers,
    tails: Floats,
    first: int,
    guess: int,
    least: float,
    minbucket: int,
    slack: float,
    stop: Flags,
    groups: Floats,
    tried: Integers,
) -> tuple[float, int]:
    """The best score above `least` for the levels from `first` on, and its subset, or -1.

    At each place `groups` has the sums outside and inside the subset, which are 0 up to `first`,
    and `tried` counts the sides that the level has been put on.
    """
    count, width = levels.shape
    tried[first], rows = 0, 0.0
    for place in range(first, count):
        rows += levels[place, -1]
    best, best_subset, subset, place = least, -1, 0, first
    while place >= first and not stop[0]:
        # Swapping the groups changes nothing, so one level keeps its side.
        if tried[place] == (1 if place == first + 1 else 2):
            place -= 1
            continue
        bit = bits[place]
        inside = (guess >> bit & 1) ^ (tried[place] > 0)
        tried[place] += 1
        subset = subset & ~(1 << bit) | inside << bit
        high, low = groups[2 * place + 2], groups[2 * place + 3]
        for column in range(width):
            high[column] = groups[2 * place, column] + (1 - inside) * levels[place, column]
            low[column] = groups[2 * place + 1, column] + inside * levels[place, column]
        if rows - max(low[-1], high[-1]) < minbucket:
            continue
        bound = pair_score(scoring, low, high)[0] + tails[place + 1]
        # Only the last search must look among ties, for the first in Gray order.
        if bound <= (best - slack if first == 0 and best_subset >= 0 else best + slack):
            continue
        if place + 1 < count:
            place += 1
            tried[place] = 0
            continue
        found = subset ^ ((1 << count) - 1) if subset >> (count - 1) else subset
        if bound > best + slack or _gray_rank(found) < _gray_rank(best_subset):
            best, best_subset = max(bound, best), found
    return best, best_subset


@inner
def _gray_rank(subset: int) -> int:
    rank = 0
    while subset > 0:
        rank ^= subset
        subset >>= 1
    return rank


@inner
def clear(sums: Floats) -> None:
    """``sums[:] = 0``, which takes numba far longer to compile."""
    for column in range(len(sums)):
        sums[column] = 0.0


@inner
def clear_levels(levels: Levels, count: int) -> None:
    """Set the total, and the sums of the first `count` levels, to 0."""
    clear(levels.sums[TOTAL])
    for level in range(count):
        clear(levels.table[level])


@inner
def _start_search(levels: Levels, count: int) -> int:
    """Put everything in the high group, list the levels that have rows, and count them."""
    sums, present = levels.sums, 0
    for column in range(sums.shape[1]):
        sums[LOW, column], sums[HIGH, column] = 0.0, sums[TOTAL, column]
    for level in range(count):
        levels.order[present] = level
        present += levels.table[level, -1] > 0
    return present


@inner
def _sort_by_key(items: Integers, keys: Floats) -> None:
    """Shell's sort by key, then item. numba's own stable sort takes seconds to compile."""
    gap = len(items)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for end in range(gap, len(items)):
            item, place = items[end], end
            while place >= gap:
                other = items[place - gap]
                if not (keys[item] < keys[other] or (keys[item] == keys[other] and item < other)):
                    break
                items[place] = other
                place -= gap
            items[place] = item


@inner
def _move(table: Floats, level: int, sign: float, low: Floats, high: Floats) -> None:
    for column in range(len(low)):
        low[column] += sign * table[level, column]
        high[column] -= sign * table[level, column]


@inner
def _write_subset(present: Integers, subset: int, goes_left: bool, sides: Sides) -> None:
    for bit in range(len(present)):
        sides[present[bit]] = LEFT if (subset >> bit & 1) == goes_left else RIGHT
