"""The three searches for k-means. Each changes its starting `centres` and says how it ended.

Sums run in the order of the rows and columns, without reassociation, so that ties fall as in R.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import kernel

CONVERGED, EMPTY_CLUSTER, OUT_OF_ITERATIONS, OUT_OF_STEPS = 0, 1, 2, 4  # R's `ifault`
MOST_QUICK_PASSES = 50
_NEARLY = 1 + 1e-12
Ending: TypeAlias = tuple[int, int]  # the iterations and the fault


class Search(NamedTuple):
    labels: Integers
    centres: Floats
    withinss: Floats
    iterations: int
    fault: int


def hartigan_wong(values: Floats, centres: Floats, iter_max: int) -> Search:
    """Move single rows while that lowers the sum of squares: Algorithm AS 136."""
    labels, seconds = np.empty((2, len(values)), np.int64)
    _two_nearest(values, centres, labels, seconds)
    sizes, ending = _set_means(values, labels, centres), (0, EMPTY_CLUSTER)
    if sizes.all():
        ending = _alternate((values, centres, sizes, labels, seconds), iter_max)
    _set_means(values, labels, centres)  # afresh, since each move rounds them
    return Search(labels, centres, _sums_of_squares(values, labels, centres, True), *ending)


def _alternate(state: tuple[Floats, Floats, Floats, Integers, Integers], iter_max: int) -> Ending:
    """A pass in which a row may go to any cluster, then quick ones, to its second best alone."""
    n, k = len(state[0]), len(state[1])
    # The step at which each cluster last changed, counted from the start of the optimal pass; n
    # keeps it live for all of that pass.
    changed, quiet = np.full(k, n), 0
    for iteration in range(1, iter_max + 1):
        if (quiet := _optimal_pass(*state, changed, quiet)) == n:
            return iteration, CONVERGED
        moved = np.zeros(k, np.bool_)
        if not _quick_passes(*state, changed, moved):
            return iteration, OUT_OF_STEPS
        if k == 2:  # the second best is then the only other cluster
            return iteration, CONVERGED
        quiet = 0 if moved.any() else quiet
        changed = np.where(moved, n, np.where(changed == n, -n, changed - n))
    return iter_max + 1, OUT_OF_ITERATIONS


def lloyd(values: Floats, centres: Floats, iter_max: int) -> Search:
    """Give every row to its nearest centre, then move every centre to its rows' mean."""
    labels, seconds = np.full((2, len(values)), -1)

    def moves() -> bool:
        previous = labels.copy()
        _two_nearest(values, centres, labels, seconds)
        _set_means(values, labels, centres)
        return not np.array_equal(labels, previous)

    ending = _until_still(moves, iter_max)
    return Search(labels, centres, _sums_of_squares(values, labels, centres, False), *ending)


def macqueen(values: Floats, centres: Floats, iter_max: int) -> Search:
    """Give each row in turn to its nearest centre, and move the two centres at once."""
    labels, seconds = np.empty((2, len(values)), np.int64)
    _two_nearest(values, centres, labels, seconds)
    sizes = _set_means(values, labels, centres)
    ending = _until_still(lambda: _nearest_pass(values, centres, sizes, labels), iter_max)
    return Search(labels, centres, _sums_of_squares(values, labels, centres, False), *ending)


def _until_still(moves: Callable[[], bool], iter_max: int) -> Ending:
    for iteration in range(1, iter_max + 1):
        if not moves():
            return iteration, CONVERGED
    return iter_max + 1, OUT_OF_ITERATIONS


@kernel(inline="always")
def _square(values: Floats, row: int, centres: Floats, cluster: int) -> float:
    total, i, j = 0.0, np.uintp(row), np.uintp(cluster)  # unsigned: no test for a negative index
    for c in range(values.shape[1]):
        total += (values[i, c] - centres[j, c]) ** 2
    return total


@kernel(inline="always")
def _two_squares(
    values: Floats, row: int, centres: Floats, one: int, other: int
) -> tuple[float, float]:
    """Each sum waits for its last addition, so two together take little longer than one."""
    first, second, i, j, k = 0.0, 0.0, np.uintp(row), np.uintp(one), np.uintp(other)
    for c in range(values.shape[1]):
        first += (values[i, c] - centres[j, c]) ** 2
        second += (values[i, c] - centres[k, c]) ** 2
    return first, second


@kernel
def _two_nearest(values: Floats, centres: Floats, labels: Integers, seconds: Integers) -> None:
    for row in range(len(values)):
        best, second, least, next_least = 0, 0, np.inf, np.inf
        for cluster in range(len(centres)):
            square = _square(values, row, centres, cluster)
            if square < least:
                best, second, least, next_least = cluster, best, square, least
            elif square < next_least:
                second, next_least = cluster, square
        labels[row], seconds[row] = best, second


@kernel
def _set_means(values: Floats, labels: Integers, centres: Floats) -> Floats:
    """Returns the clusters' sizes. An empty one gets a centre of NaN."""
    sizes = np.zeros(len(centres))
    centres.fill(0.0)
    for row in range(len(values)):
        sizes[labels[row]] += 1
        for c in range(values.shape[1]):
            centres[labels[row], c] += values[row, c]
    for cluster in range(len(centres)):
        for c in range(values.shape[1]):
            centres[cluster, c] /= sizes[cluster]
    return sizes


@kernel
def _sums_of_squares(values: Floats, labels: Integers, centres: Floats, by_column: bool) -> Floats:
    """In R's order for each search: the last bit chooses among starts that end equally well."""
    sums, width = np.zeros(len(centres)), values.shape[1]
    for first in range(width if by_column else 1):
        for row in range(len(values)):
            for c in range(first, first + 1 if by_column else width):
                sums[labels[row]] += (values[row, c] - centres[labels[row], c]) ** 2
    return sums


@kernel(inline="always")
def _transfer(values: Floats, row: int, centres: Floats, sizes: Floats, old: int, new: int) -> None:
    for c in range(values.shape[1]):
        centres[old, c] = (centres[old, c] * sizes[old] - values[row, c]) / (sizes[old] - 1)
        centres[new, c] = (centres[new, c] * sizes[new] + values[row, c]) / (sizes[new] + 1)
    sizes[old] -= 1
    sizes[new] += 1


@kernel
def _optimal_pass(
    values: Floats,
    centres: Floats,
    sizes: Floats,
    labels: Integers,
    seconds: Integers,
    changed: Integers,
    quiet: int,
) -> int:
    """Returns how many steps have passed without a move, and stops if that is all the rows.

    A pair of clusters is tried only if one of them is live: it changed in the last n steps.
    """
    n = len(values)
    for row in range(n):
        quiet += 1
        own, tried = labels[row], seconds[row]
        if sizes[own] > 1:
            best = tried
            cost = _square(values, row, centres, best) * (sizes[best] / (sizes[best] + 1))
            for cluster in range(len(centres)):
                is_live = max(changed[own], changed[cluster]) > row - n
                if is_live and cluster != own and cluster != tried:
                    square = _square(values, row, centres, cluster)
                    share = sizes[cluster] / (sizes[cluster] + 1)
                    if square < cost / share:
                        best, cost = cluster, square * share
            seconds[row] = best
            if cost < _square(values, row, centres, own) * (sizes[own] / (sizes[own] - 1)):
                _transfer(values, row, centres, sizes, own, best)
                labels[row], seconds[row], quiet = best, own, 0
                changed[own] = changed[best] = row
        if quiet == n:
            break
    return quiet


@kernel
def _quick_passes(
    values: Floats,
    centres: Floats,
    sizes: Floats,
    labels: Integers,
    seconds: Integers,
    changed: Integers,
    moved: Flags,
) -> bool:
    """Swap rows' best and second clusters until n steps make no move. False if that takes too long.

    Marks the clusters that `moved`.
    """
    n, quiet, row = len(values), 0, 0
    latest = np.empty(len(centres), np.int64)  # counted from the start of the optimal pass
    for cluster in range(len(centres)):
        latest[cluster] = changed[cluster] if changed[cluster] < n else -1
    for step in range(n, n + MOST_QUICK_PASSES * n - 1):
        quiet += 1
        own, other = labels[np.uintp(row)], seconds[np.uintp(row)]
        size, others = sizes[own], sizes[other]
        if size > 1 and (latest[own] > step - n) | (latest[other] > step - n):
            here, there = _two_squares(values, row, centres, own, other)
            # The first test spares most rows the divisions of the second, which has R's rounding.
            is_close = there * others * (size - 1) <= here * size * (others + 1) * _NEARLY
            if is_close and there < here * (size / (size - 1)) / (others / (others + 1)):
                _transfer(values, row, centres, sizes, own, other)
                labels[row], seconds[row], quiet = other, own, 0
                latest[own] = latest[other] = step
                moved[own] = moved[other] = True
        if quiet == n:
            return True
        row = row + 1 if row + 1 < n else 0
    return False


@kernel
def _nearest_pass(values: Floats, centres: Floats, sizes: Floats, labels: Integers) -> bool:
    """Returns whether a row moved."""
    moved = False
    for row in range(len(values)):
        old, new, least = labels[row], 0, np.inf
        for cluster in range(len(centres)):
            square = _square(values, row, centres, cluster)
            if square < least:
                new, least = cluster, square
        if new != old:
            moved, labels[row] = True, new
            sizes[old] -= 1
            sizes[new] += 1
            for c in range(values.shape[1]):
                centres[old, c] += (centres[old, c] - values[row, c]) / sizes[old]
                centres[new, c] += (values[row, c] - centres[new, c]) / sizes[new]
    return moved
