"""Grow a forest's trees: on rows with multiplicities, from variables drawn at each node.

The criteria and the searches are those of a single tree. Nothing is pruned or cross-validated, so
there is no limit of depth, and missing values need no surrogates: each split tries them on both
sides, and for a factor they are one more level.
"""

from typing import Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, inner
from statmine._trees.engine.criterion import (
    Levels,
    Response,
    best_cut,
    best_levels,
    evaluate,
    prepare_cuts,
)
from statmine._trees.engine.grove import LEAF
from statmine._trees.engine.layout import (
    FALSE,
    LEFT,
    NOISE,
    RIGHT,
    STAY,
    ZERO,
    Entries,
    Records,
    Sides,
    as_int,
    cut_between,
    entry_of,
    level_of,
    row_of,
)
from statmine._trees.engine.lists import partition
from statmine._trees.engine.ranks import SortingSpace, sort_rows

# A node that is yet to be grown, and the span of its rows.
WAITING = np.dtype([(name, np.int32) for name in ("node", "start", "stop", "depth")])
GROVE_COUNTERS = np.dtype(
    [
        *((name, np.int64) for name in ("trees", "nodes", "leaves", "level_sides")),
        ("first_waiting", np.int64),
        ("end_waiting", np.int64),
        ("rows_placed", np.int64),
        ("random", np.uint64),
    ]
)
_CELLS_PER_CALL = 2**22
# Knuth's 64-bit linear congruential generator, of which only the high half is used.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)


class RankedData(NamedTuple):
    x: Floats  # as in `Data`, but a factor's missing values have a last level of their own
    levels: Integers  # with that level
    ranks: Records
    missing_ranks: Integers


class ForestLimits(NamedTuple):
    mtry: int
    nodesize: int  # a node of this many draws or fewer is a leaf
    maxdepth: int
    maxnodes: int  # the most leaves in a tree, or 0 for any number


class GroveWorkspace(NamedTuple):
    rows: Entries
    spare: Entries  # twice as long
    weights: Floats  # the criterion reads the same memory
    sides: Sides
    trial_sides: Sides
    variables: Integers  # those drawn are shuffled to the front
    spans: Integers  # as `prepare_cuts` wants them, for one list that is also the training list
    waiting: Records


class GrowingGrove(NamedTuple):
    draws: Integers  # (trees, rows): how often each row is in each tree's sample
    roots: Integers
    nodes: Records
    values: Floats
    level_sides: Sides
    gains: Floats  # by variable
    counters: Records


@entry_point
def grow_grove(
    response: Response,
    factor: Levels,
    data: RankedData,
    limits: ForestLimits,
    work: GroveWorkspace,
    sorting: SortingSpace,
    grove: GrowingGrove,
) -> bool:
    """Grow for a while, or until `level_sides` is full. Returns whether all trees are finished."""
    counters, waiting, cells = grove.counters[0], work.waiting, 0
    while counters.first_waiting < counters.end_waiting or counters.trees < len(grove.roots):
        is_full = counters.level_sides + len(work.trial_sides) > len(grove.level_sides)
        if cells > _CELLS_PER_CALL or is_full or response.stop[0]:
            return False
        if counters.first_waiting == counters.end_waiting:
            grove.roots[counters.trees] = counters.nodes
            count = _take_sample(grove.draws[counters.trees], work.rows, work.weights)
            counters.trees += 1
            counters.first_waiting = counters.end_waiting = 0
            _add_node(waiting, counters, ZERO, count, ZERO)
        # Depth first keeps the rows in the cache, but a limit on leaves needs level by level.
        if limits.maxnodes:
            taken = waiting[counters.first_waiting]
            counters.first_waiting += 1
        else:
            counters.end_waiting -= 1
            taken = waiting[counters.end_waiting]
        start, stop, depth = as_int(taken.start), as_int(taken.stop), as_int(taken.depth)
        node, rows = grove.nodes[taken.node], work.rows[start:stop]
        weight, risk = evaluate(response, rows, grove.values[counters.leaves])
        leaves = (counters.nodes - grove.roots[counters.trees - 1] + 1) >> 1
        gain, level_sides = 0.0, grove.level_sides[counters.level_sides :]
        may_split = (
            weight > limits.nodesize and depth < limits.maxdepth and leaves != limits.maxnodes
        )
        if may_split and risk > 0:
            cells += len(rows) * limits.mtry
            _draw_variables(work.variables, limits.mtry, counters)
            drawn = work.variables[: limits.mtry]
            gain = _search(response, factor, data, work, sorting, rows, drawn, node, level_sides)
        if gain > NOISE * abs(risk):
            level_sides = level_sides[: data.levels[node.variable]]
            _assign_sides(node, data.x[node.variable], level_sides, rows, work.weights, work.sides)
            on_left, on_right = partition(rows, work.sides, rows, work.spare)
            for i in range(on_right):
                rows[on_left + i] = work.spare[i]
            if node.is_factor:
                node.cut = counters.level_sides
                counters.level_sides += len(level_sides)
            node.left = counters.nodes
            grove.gains[node.variable] += gain
            _add_node(waiting, counters, start, start + on_left, depth + 1)
            _add_node(waiting, counters, start + on_left, stop, depth + 1)
        else:
            node.variable, node.left = LEAF, counters.leaves
            counters.leaves += 1
            counters.rows_placed += as_int(weight)
    return True


@inner
def _take_sample(draws: Integers, rows: Entries, weights: Floats) -> int:
    count = 0
    for row in range(len(draws)):
        rows[count], weights[row] = entry_of(row, FALSE), draws[row]
        count += draws[row] > 0
    return count


@inner
def _add_node(waiting: Records, counters: Any, start: int, stop: int, depth: int) -> None:
    added = waiting[counters.end_waiting]
    added.node, added.start, added.stop, added.depth = counters.nodes, start, stop, depth
    counters.nodes += 1
    counters.end_waiting += 1


@inner
def _draw_variables(variables: Integers, count: int, counters: Any) -> None:
    for place in range(count):
        counters.random = counters.random * _MULTIPLIER + _INCREMENT
        other = place + (as_int(counters.random >> 32) * (len(variables) - place) >> 32)
        variables[place], variables[other] = variables[other], variables[place]


@inner
def _search(
    response: Response,
    factor: Levels,
    data: RankedData,
    work: GroveWorkspace,
    sorting: SortingSpace,
    rows: Entries,
    drawn: Integers,
    node: Any,
    level_sides: Sides,
) -> float:
    """Write the best split on the `drawn` variables to `node`, and return its gain.

    `node.missing_right` is for now the side of the missing values, or STAY if the rows have none.
    """
    best, count, low, high = 0.0, len(rows), row_of(rows[0]), row_of(rows[0])
    for variable in drawn:
        if data.levels[variable]:
            trial = work.trial_sides[: data.levels[variable]]
            for level in range(len(trial)):
                trial[level] = STAY
            gain = best_levels(response, factor, rows, data.x[variable], 1, best, trial)
            if gain > best:
                best, node.variable, node.is_factor = gain, variable, True
                node.missing_right = trial[-1]
                for level in range(len(trial)):
                    level_sides[level] = trial[level]
            continue
        # The missing rows come last. With a copy of them in front, a shifted list has them first.
        lists = work.spare
        missing = sort_rows(
            rows, data.ranks[variable], data.missing_ranks[variable], sorting, lists[count:]
        )
        for i in range(missing):
            lists[count - missing + i] = lists[2 * count - missing + i]
        for missing_first in range(2 if 0 < missing < count else 1):
            start, side = (count - missing, LEFT) if missing_first else (count, RIGHT)
            ascending = lists[start : start + count]
            if response.prepare_cuts:  # to which this list is variable 0, with 0 levels
                work.spans[0, 1] = count
                prepare_cuts(response, work.spans[0, :1], ascending, work.spans)
            gain, below, _ = best_cut(response, ascending, 0, 1, best)
            if gain > best:
                best, node.variable, node.is_factor = gain, variable, False
                node.missing_right = side if missing else STAY
                low, high = row_of(ascending[below - 1]), row_of(ascending[below])
    if best and not node.is_factor:
        x = data.x[node.variable]
        # A cut beside the missing values parts them from all others, however large or small.
        node.cut = -np.inf if np.isnan(x[low]) else cut_between(x[low], x[high])[0]
    return best


@inner
def _assign_sides(
    node: Any, x: Floats, level_sides: Sides, rows: Entries, weights: Floats, sides: Sides
) -> None:
    """Find each row's side. Levels and missing values that no row has will go the heavier way."""
    missing, cut, balance = node.missing_right, node.cut, 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        if len(level_sides):
            side = as_int(level_sides[level_of(x, row)])
        else:
            side = as_int(missing) if np.isnan(x[row]) else LEFT + (x[row] >= cut)
        sides[row] = side
        balance += weights[row] * (2 * side - LEFT - RIGHT)
    heavier = RIGHT if balance > 0 else LEFT
    for level in range(len(level_sides)):
        level_sides[level] = heavier if level_sides[level] == STAY else level_sides[level]
    node.missing_right = (heavier if missing == STAY else missing) == RIGHT
