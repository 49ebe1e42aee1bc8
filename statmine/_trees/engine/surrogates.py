"""Splits on other variables that imitate the primary, for rows that lack it."""

from typing import Any

import numpy as np
from numba import from_dtype, typeof, types

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import inner, read_only
from statmine._trees.engine.candidates import rank_candidate, start_candidate
from statmine._trees.engine.layout import (
    GROWING_NODE,
    HELD_OUT,
    LEFT,
    RIGHT,
    STAY,
    TRAINING,
    WEIGHTLESS,
    Data,
    Entries,
    GrowingTree,
    Limits,
    Sides,
    Workspace,
    cut_between,
    is_new_value,
    level_of,
    row_of,
    span_of,
    weight_of,
)
from statmine._trees.engine.linking import Slot, by_address
from statmine._trees.engine.route import follow_surrogates, heavier_side, side_of

_LEAST_ADJ = 1e-10
# By side. Multiplying by these is faster than an unpredictable branch.
_IS_LEFT, _IS_RIGHT = np.eye(3)[LEFT], np.eye(3)[RIGHT]


def _search_slot() -> Slot:
    """Called directly, the search would be optimised three times, for a tenth of the first wait."""
    data = Data(np.empty((0, 0)), np.empty(0, np.int64), np.empty(0), read_only([]))
    limits = Limits(0.0, 0, 0, 0, 0, 0, 0, 0, relative=False, reported=False)
    tuples = map(typeof, (Workspace.empty(0, 0, 0, 0, 0), data, limits, GrowingTree.empty(0)))
    return Slot(
        "find_surrogates", types.int64(*tuples, from_dtype(GROWING_NODE), types.int64[:, ::1])
    )


_SEARCH = _search_slot()
_call_search = _SEARCH.call


def surrogate_search(limits: Limits) -> int:
    """The address for `Workspace.find_surrogates`."""
    return _SEARCH.address_of(_find_surrogates if limits.maxsurrogate else None)


@inner
def assign_sides(
    data: Data, limits: Limits, work: Workspace, tree: GrowingTree, node: Any, spans: Integers
) -> None:
    """Find the side of each of the node's rows, and the surrogates that this takes."""
    primary, sides, splits = tree.splits[node.first_split], work.sides, tree.splits
    x, level_sides = data.x[primary.variable], tree.level_sides
    lacking = 0
    for which in (TRAINING, HELD_OUT):
        rows = work.lists[span_of(spans, which)]
        for i in range(len(rows)):
            row = row_of(rows[i])
            sides[row] = side_of(primary, level_sides, x[row])
            lacking += sides[row] == STAY
    majority = STAY
    if limits.maxsurrogate and (limits.reported or (lacking and limits.usesurrogate)):
        majority = _call_search(work, data, limits, tree, node, spans)
    if not (lacking and limits.usesurrogate):
        return
    first, count = node.first_split + 1 + node.competitors, node.surrogates
    for which in (TRAINING, HELD_OUT):
        rows = work.lists[span_of(spans, which)]
        for i in range(len(rows)):
            row = row_of(rows[i])
            # A weightless row stays if its level is absent from the split.
            if sides[row] != STAY or (which == TRAINING and not np.isnan(x[row])):
                continue
            side, position = follow_surrogates(first, count, splits, level_sides, data.x, row)
            if side != STAY:
                splits[position].count += which == TRAINING
            elif limits.usesurrogate == 2:
                side = RIGHT if which == HELD_OUT and majority == STAY else majority
            sides[row] = side


@by_address
def _find_surrogates(
    work: Workspace, data: Data, limits: Limits, tree: GrowingTree, node: Any, spans: Integers
) -> int:
    """Record the node's surrogates, and return the primary's heavier side."""
    lists, sides, weights = work.lists, work.sides, data.weights
    candidate, counters = work.candidate[0], tree.counters[0]
    training = lists[span_of(spans, TRAINING)]
    weightless = lists[span_of(spans, WEIGHTLESS)]
    all_left, all_right = _side_weights(training, sides, weights)
    ranked = tree.splits[counters.splits : counters.splits + limits.maxsurrogate]
    for variable in range(len(data.levels)):
        if variable == tree.splits[node.first_split].variable:
            continue
        rows, x = lists[span_of(spans, variable)], data.x[variable]
        levels = data.levels[variable]
        level_sides = tree.level_sides[counters.level_sides : counters.level_sides + levels]
        start_candidate(candidate, variable, level_sides, counters.level_sides)
        left, right = all_left, all_right
        if len(weights) or len(rows) < len(training):
            left, right = _side_weights(rows, sides, weights)
        if levels:
            agreement = _surrogate_levels(
                rows, x, sides, weights, left > right, level_sides, work.level_counts
            )
        else:
            agreement = _surrogate_cut(rows, weightless, x, sides, weights, left, right, candidate)
        if limits.surrogatestyle == 0:
            left, right = all_left, all_right
        majority = max(left, right) / (left + right)
        candidate.improve = agreement / (left + right)
        candidate.adj = (candidate.improve - majority) / (1 - majority)
        if candidate.adj > _LEAST_ADJ and majority < 1:
            node.surrogates = rank_candidate(candidate, levels, ranked, node.surrogates, counters)
    counters.splits += node.surrogates
    return heavier_side(all_left, all_right)


@inner
def _side_weights(rows: Entries, sides: Sides, weights: Floats) -> tuple[float, float]:
    left = right = 0.0
    for i in range(len(rows)):
        row = row_of(rows[np.uint64(len(rows) - 1 - i)])  # downwards, to round as rpart does
        left += weight_of(weights, row) * _IS_LEFT[sides[row]]
        right += weight_of(weights, row) * _IS_RIGHT[sides[row]]
    return left, right


@inner
def _surrogate_cut(
    rows: Entries,
    weightless: Entries,
    x: Floats,
    sides: Sides,
    weights: Floats,
    left: float,
    right: float,
    candidate: Any,
) -> float:
    """The most weight that a cut sends the primary's way, or 0 if no cut beats the majority."""
    first, last, seen = 0, len(rows), 0  # the cuts that leave two placed rows on each side
    while seen < 2 and first < len(rows):
        seen += sides[row_of(rows[first])] != STAY
        first += 1
    while seen < 4 and last > 0:
        last -= 1
        seen += sides[row_of(rows[last])] != STAY
    best, position, low_left, low_right = max(left, right), 0, 0.0, 0.0
    for i in range(min(last, len(rows) - 1)):
        row = row_of(rows[i])
        weight, side = weight_of(weights, row), sides[row]
        low_left, left = low_left + weight * _IS_LEFT[side], left - weight * _IS_LEFT[side]
        low_right, right = low_right + weight * _IS_RIGHT[side], right - weight * _IS_RIGHT[side]
        same, opposite = low_left + right, low_right + left
        if (max(same, opposite) > best) & is_new_value(rows[i + 1]) and i + 1 >= first:
            best, position = max(same, opposite), i + 1
            candidate.low_side = LEFT if same >= opposite else RIGHT
    if position == 0:
        return 0.0
    below, above = x[row_of(rows[position - 1])], x[row_of(rows[position])]
    for i in range(len(weightless)):
        if below < x[row_of(weightless[i])] < above:
            above = x[row_of(weightless[i])]
    candidate.cut, candidate.margin = cut_between(below, above)
    return best


@inner
def _surrogate_levels(
    rows: Entries,
    codes: Floats,
    sides: Sides,
    weights: Floats,
    ties_left: bool,
    level_sides: Sides,
    table: Floats,
) -> float:
    """The weight that agrees if each level goes its heavier way.

    As in rpart, two rows must agree and two disagree, which rules out a copy of the primary.
    """
    for code in range(len(level_sides)):
        for column in range(6):  # for each side, its weight and then its rows
            table[code, column] = 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        level = level_of(codes, row)
        table[level, sides[row]] += weight_of(weights, row)
        table[level, 3 + sides[row]] += 1
    agreement = agreeing = disagreeing = 0.0
    for code in range(len(level_sides)):
        left, right = table[code, LEFT], table[code, RIGHT]
        if left + right > 0:
            side = LEFT if left > right or (left == right and ties_left) else RIGHT
            level_sides[code] = side
            agreement += table[code, side]
            agreeing += table[code, 3 + side]
            disagreeing += table[code, 3 + LEFT + RIGHT - side]
    return agreement if agreeing >= 2 and disagreeing >= 2 else 0.0
