"""Searches over the ways to group a factor's levels.

`table` has a row of sums for each level, the last being its number of rows, and `total` has the
sums over all levels. Each search writes the levels' `sides`, and returns the gain in `pair_score`.
"""

from typing import Any

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import kernel
from statmine._trees.engine.criterion import pair_score
from statmine._trees.engine.layout import LEFT, RIGHT, Sides

# Up to here, trying every subset is quick, and settles ties by the same rounding as rpart.
_MOST_ENUMERATED = 12
_TIED = 1e-13


def most_bounded(dimensions: int) -> int:
    """The levels that `best_subset` searches in about a second, for so many classes or parts.

    The bound rules out less as the dimensions grow.
    """
    return 32 if dimensions <= 10 else 28 if dimensions <= 20 else 24 if dimensions <= 40 else 20


@kernel
def best_prefix(
    criterion: Any, table: Floats, total: Floats, keys: Floats, minbucket: int, sides: Sides
) -> float:
    """Rank the levels by `keys`, and cut the ranking."""
    order = _ranked(_present(table), keys)
    low, high = np.zeros(len(total)), total.copy()
    base = best = pair_score(criterion, low, high)[0]
    length, goes_left = 0, False
    for taken in range(1, len(order)):
        _move(table, order[taken - 1], 1.0, low, high)
        if low[-1] >= minbucket and high[-1] >= minbucket:
            score, low_left = pair_score(criterion, low, high)
            if score > best:
                best, length, goes_left = score, taken, low_left
    for place in range(len(order)):
        sides[order[place]] = LEFT if (place < length) == goes_left else RIGHT
    return best - base


@kernel
def try_subsets(
    criterion: Any, table: Floats, total: Floats, minbucket: int, sides: Sides
) -> float:
    """Try every subset in Gray order, which moves one level at a time."""
    present = _present(table)
    movable = len(present) - (table[-1, -1] > 0)
    low, high = np.zeros(len(total)), total.copy()
    base = best = pair_score(criterion, low, high)[0]
    subset = best_subset = 0
    goes_left = False
    for step in range(1, 1 << movable):
        bit = 0
        while not step >> bit & 1:
            bit += 1
        subset ^= 1 << bit
        _move(table, present[bit], 1.0 if subset >> bit & 1 else -1.0, low, high)
        if low[-1] >= minbucket and high[-1] >= minbucket:
            score, low_left = pair_score(criterion, low, high)
            if score > best:
                best, best_subset, goes_left = score, subset, low_left
    _write_subset(present, best_subset, goes_left, sides)
    return best - base


@kernel
def best_subset(
    criterion: Any,
    table: Floats,
    total: Floats,
    minbucket: int,
    floor: float,
    sides: Sides,
    stop: Flags,
) -> float:
    """The best of all subsets, for a score that merging groups can only lower.

    Many levels are searched by repetitive branch and bound. Levels yet to be placed can add
    no more than their own best score, so the search is run on ever longer tails of the levels.
    """
    present = _present(table)
    count = len(present)
    if count <= _MOST_ENUMERATED:
        return try_subsets(criterion, table, total, minbucket, sides)
    low, high = np.zeros(len(total)), total.copy()
    base = pair_score(criterion, low, high)[0]
    levels, keys, slack = np.empty((count, len(total))), np.empty(count), _TIED * abs(base)
    for bit in range(count):
        level = table[present[bit]]
        slack += _TIED * abs(pair_score(criterion, low, level)[0])
        _move(table, present[bit], 1.0, low, high)
        keys[bit] = -pair_score(criterion, low, high)[0]
        _move(table, present[bit], -1.0, low, high)
    # The levels that stand out most are placed first, so that bad branches fail early.
    bits = _ranked(np.arange(count), keys)
    for place in range(count):
        for column in range(len(total)):
            levels[place, column] = table[present[bits[place]], column]
    tails, subset = np.zeros(count + 1), 0
    for first in range(count - 1, -1, -1):
        least = -np.inf if first else base + max(floor, 4 * count * slack)
        fewest = 0 if first else minbucket
        score, subset = _branch(
            criterion, levels, bits, tails, first, subset, least, fewest, slack, stop
        )
        tails[first] = score + slack
    if subset < 0:
        return 0.0
    for bit in range(count):
        _move(table, present[bit], 1.0 * (subset >> bit & 1), low, high)
    score, goes_left = pair_score(criterion, low, high)
    _write_subset(present, subset, goes_left, sides)
    return score - base


@kernel
def _branch(
    criterion: Any,
    levels: Floats,
    bits: Integers,
    tails: Floats,
    first: int,
    guess: int,
    least: float,
    minbucket: int,
    slack: float,
    stop: Flags,
) -> tuple[float, int]:
    """The best score above `least` for the levels from `first` on, and its subset, or -1."""
    count, width = levels.shape
    groups = np.zeros((2 * count + 2, width))  # at each place, the sums outside and inside
    tried, rows = np.zeros(count + 1), 0.0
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
        bound = pair_score(criterion, low, high)[0] + tails[place + 1]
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


@kernel
def _gray_rank(subset: int) -> int:
    rank = 0
    while subset > 0:
        rank ^= subset
        subset >>= 1
    return rank


@kernel
def _present(table: Floats) -> Integers:
    present, count = np.empty(len(table), np.int64), 0
    for level in range(len(table)):
        present[count] = level
        count += table[level, -1] > 0
    return present[:count]


@kernel
def _ranked(items: Integers, keys: Floats) -> Integers:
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
    return items


@kernel
def _move(table: Floats, level: int, sign: float, low: Floats, high: Floats) -> None:
    for column in range(len(low)):
        low[column] += sign * table[level, column]
        high[column] -= sign * table[level, column]


@kernel
def _write_subset(present: Integers, subset: int, goes_left: bool, sides: Sides) -> None:
    for bit in range(len(present)):
        sides[present[bit]] = LEFT if (subset >> bit & 1) == goes_left else RIGHT
