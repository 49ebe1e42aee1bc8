"""Grow a tree depth first, and assign complexities on the way back up."""

from typing import Any

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import kernel
from statmine._trees.engine.candidates import offer, start_candidate
from statmine._trees.engine.criterion import MARGIN, best_cut, best_levels, error, evaluate, survey
from statmine._trees.engine.layout import (
    HELD_OUT,
    LEFT,
    RIGHT,
    STAY,
    TRAINING,
    WEIGHTLESS,
    ZERO,
    Data,
    Entries,
    Limits,
    Records,
    Store,
    Work,
    cut_between,
    is_right_child,
    list_of,
    row_of,
    weight_of,
)
from statmine._trees.engine.lists import SortedLists, divide, partition
from statmine._trees.engine.surrogates import assign_sides

_FINISHED = -1
# A split must improve by this share of the largest improvement so far; less is rounding.
_NOISE = 1e-10
_CELLS_PER_CALL = 2**20


@kernel
def root_risk(criterion: Any, rows: Entries, value: Floats) -> float:
    return evaluate(criterion, rows, value)[1]


@kernel
def grow(
    criterion: Any,
    data: Data,
    master: SortedLists,
    limits: Limits,
    work: Work,
    store: Store,
    stop: Flags,
) -> bool:
    """Grow for a while, or until the store is full. Returns whether the tree is finished.

    The first call finds an empty store, and the training rows marked LEFT in `work.sides`.
    """
    nodes, tally, variables = store.nodes, store.tally[0], len(data.levels)
    if tally.nodes == 0:
        tally.nodes, nodes[0].number, nodes[0].ceiling = 1, 1, np.inf
        _open_node(criterion, data, work, store, tally.at, _take_rows(master, work))
    cells = 0
    while tally.at != _FINISHED:
        if cells > _CELLS_PER_CALL or not _has_room(data, limits, store):
            return False
        node = nodes[tally.at]
        node.complexity = limits.alpha
        spans = work.spans[_slot(node)]
        if _worth_searching(node, limits):
            cells += node.n * variables
            _search(criterion, data, limits, work, store, node, spans)
        if stop[0]:
            break
        if node.first_split < 0:
            tally.rows_placed += node.n
            tally.at = _climb(nodes, tally.at, limits.alpha)
            continue
        assign_sides(data, limits, work, store, node, spans)
        if limits.reported:
            weightless = list_of(work.lists, spans, WEIGHTLESS)
            _narrow_margins(store.splits[node.first_split : tally.splits], data.x, weightless)
        stayers = _stayers(work, list_of(work.lists, spans, HELD_OUT))
        if len(stayers):
            value = store.values[tally.at]
            evaluate(criterion, list_of(work.lists, spans, TRAINING), value)  # `error` relies on it
            node.stay_error, node.stay_error_squared = _errors(criterion, data, stayers, value)
        children = work.spans[2 * node.depth + 2 : 2 * node.depth + 4]
        divide(work, spans, children, variables, len(spans))
        _add_children(nodes, tally, limits.alpha)
        for child in range(2):
            rows = list_of(work.lists, children[child], TRAINING)
            _open_node(criterion, data, work, store, node.left + child, rows)
        left, right = nodes[node.left], nodes[node.left + 1]
        if _worth_searching(left, limits) or _worth_searching(right, limits):
            divide(work, spans, children, ZERO, variables)
        tally.at = node.left
    # A split goes when its parent does. Parents come before their children.
    for at in range(1, tally.nodes):
        nodes[at].complexity = min(nodes[at].complexity, nodes[nodes[at].parent].complexity)
    return True


@kernel
def _take_rows(master: SortedLists, work: Work) -> Entries:
    """Copy the rows marked LEFT to the root's lists, and hold out those marked RIGHT.

    Returns the former in row order, which is the order in which rpart sums a root.
    """
    start = 0
    for which in range(len(master.spans)):
        entries = list_of(master.entries, master.spans, which)
        if which < len(master.spans) - 1:
            length = partition(entries, work.sides, work.lists[start:], work.spare)[0]
        else:
            training, length = partition(entries, work.sides, work.spare, work.lists[start:])
        work.spans[1, which, 0], work.spans[1, which, 1] = start, start + length
        start += length
    return work.spare[:training]


@kernel
def _open_node(
    criterion: Any, data: Data, work: Work, store: Store, at: int, rows: Entries
) -> None:
    """Describe a new node as a leaf, from its training `rows`, and score its held-out rows."""
    node, value, where = store.nodes[at], store.values[at], work.where
    node.weight, node.risk = evaluate(criterion, rows, value)
    node.n, node.first_split, node.branch_risk = len(rows), -1, node.risk
    held_out = list_of(work.lists, work.spans[_slot(node)], HELD_OUT)
    for arrived in (rows, held_out):
        for i in range(len(arrived)):
            where[row_of(arrived[i])] = at
    node.error, node.error_squared = _errors(criterion, data, held_out, value)


@kernel
def _errors(criterion: Any, data: Data, held_out: Entries, value: Floats) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(len(held_out)):
        row = row_of(held_out[i])
        weight = weight_of(data.weights, row)
        if weight > 0:
            own = error(criterion, row, value)
            total += weight * own
            squares += weight * own * own
    return total, squares


@kernel
def _slot(node: Any) -> int:
    return 2 * node.depth + is_right_child(node)


@kernel
def _has_room(data: Data, limits: Limits, store: Store) -> bool:
    tally, levels = store.tally[0], 0
    for count in data.levels:
        levels += count
    return (
        tally.nodes + 2 <= len(store.nodes)
        and tally.splits + 1 + limits.maxcompete + limits.maxsurrogate <= len(store.splits)
        and tally.level_sides + 2 * levels <= len(store.level_sides)
    )


@kernel
def _worth_searching(node: Any, limits: Limits) -> bool:
    big_enough = node.n >= limits.minsplit and node.depth < limits.maxdepth
    return big_enough and node.risk > 0 and min(node.risk, node.ceiling) > limits.alpha


@kernel
def _search(
    criterion: Any, data: Data, limits: Limits, work: Work, store: Store, node: Any, spans: Integers
) -> None:
    """Store the node's best split and its competitors, if it has any."""
    candidate, tally = work.candidate[0], store.tally[0]
    ranked = store.splits[tally.splits : tally.splits + 1 + limits.maxcompete]
    unit, count = node.risk if limits.relative else 1.0, ZERO
    survey(criterion, data, work.lists, spans)
    for variable in range(len(data.levels)):
        rows, x = list_of(work.lists, spans, variable), data.x[variable]
        if len(rows) < 2 * limits.minbucket:
            continue
        levels, cost = data.levels[variable], data.cost[variable]
        floor = ranked[-1].improve * cost * unit * (1 - MARGIN) if count == len(ranked) else 0.0
        level_sides = start_candidate(candidate, variable, levels, store.level_sides, tally)
        if levels:
            gain = best_levels(criterion, rows, x, limits.minbucket, floor, level_sides)
        else:
            gain, below, goes_left = best_cut(criterion, rows, variable, limits.minbucket, floor)
            low, high = x[row_of(rows[below - 1])], x[row_of(rows[below])]
            candidate.cut, candidate.margin = cut_between(low, high)
            candidate.low_side = LEFT if goes_left else RIGHT
        tally.largest_improve = max(tally.largest_improve, gain / unit)
        if gain / unit > _NOISE * tally.largest_improve:
            candidate.improve, candidate.count = gain / unit / cost, len(rows)
            count = offer(candidate, levels, ranked, count, tally)
    if count:
        node.first_split, node.competitors = tally.splits, count - 1
        tally.splits += count


@kernel
def _narrow_margins(splits: Records, x: Floats, weightless: Entries) -> None:
    """Rows of weight 0 are not searched, so they can lie nearer to a cut than any that was."""
    for split in splits:
        for i in range(len(weightless)):
            distance = abs(x[split.variable, row_of(weightless[i])] - split.cut)
            if distance < split.margin:
                split.margin = distance


@kernel
def _stayers(work: Work, rows: Entries) -> Entries:
    count = 0
    for i in range(len(rows)):
        work.spare[count] = rows[i]
        count += work.sides[row_of(rows[i])] == STAY
    return work.spare[:count]


@kernel
def _add_children(nodes: Records, tally: Any, alpha: float) -> None:
    node = nodes[tally.at]
    node.left = tally.nodes
    tally.nodes += 2
    for side in range(2):
        child = nodes[node.left + side]
        child.number, child.parent, child.depth = 2 * node.number + side, tally.at, node.depth + 1
    nodes[node.left].ceiling = min(node.risk, node.ceiling) - alpha
    # At most this; `_climb` lowers it once the left branch is known.
    nodes[node.left + 1].ceiling = node.ceiling - alpha


@kernel
def _climb(nodes: Records, at: int, alpha: float) -> int:
    """Close every branch that ends with the leaf `at`, and return the next node to grow."""
    while at and is_right_child(nodes[at]):
        at = nodes[at].parent
        _close(nodes[at], nodes[nodes[at].left], nodes[nodes[at].left + 1], alpha)
    if at == 0:
        return _FINISHED
    left, parent = nodes[at], nodes[nodes[at].parent]
    branch_gain = (parent.risk - left.branch_risk) / (left.branch_splits + 1)
    nodes[at + 1].ceiling = min(parent.ceiling, max(branch_gain, parent.risk - left.risk)) - alpha
    return at + 1


@kernel
def _close(node: Any, left: Any, right: Any, alpha: float) -> None:
    """The node's complexity is its gain per split, without children that would be pruned first."""
    weaker, stronger = (left, right) if right.complexity > left.complexity else (right, left)
    risk = weaker.branch_risk + stronger.branch_risk
    splits = weaker.branch_splits + stronger.branch_splits + 1
    if (node.risk - risk) / splits > weaker.complexity:
        risk, splits = weaker.risk + stronger.branch_risk, stronger.branch_splits + 1
        if (node.risk - risk) / splits > stronger.complexity:
            risk, splits = weaker.risk + stronger.risk, 1
    node.complexity = (node.risk - risk) / splits
    if node.complexity > alpha:
        node.branch_risk, node.branch_splits = risk, splits
