"""Grow a tree depth first, and assign complexities on the way back up."""

from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, inner
from statmine._trees.engine.candidates import rank_candidate, start_candidate
from statmine._trees.engine.criterion import (
    MARGIN,
    Levels,
    Response,
    best_cut,
    best_levels,
    error,
    evaluate,
    prepare_cuts,
)
from statmine._trees.engine.layout import (
    HELD_OUT,
    LEFT,
    NOISE,
    RIGHT,
    STAY,
    TRAINING,
    WEIGHTLESS,
    ZERO,
    Data,
    Entries,
    GrowingTree,
    Limits,
    Records,
    Sides,
    Workspace,
    cut_between,
    is_right_child,
    row_of,
    span_of,
    weight_of,
)
from statmine._trees.engine.lists import SortedLists, divide, partition
from statmine._trees.engine.surrogates import assign_sides

_FINISHED = -1
_CELLS_PER_CALL = 2**20


@entry_point
def root_risk(response: Response, rows: Entries, value: Floats) -> float:
    return evaluate(response, rows, value)[1]


@entry_point
def grow(
    response: Response,
    factor: Levels,
    data: Data,
    presorted: SortedLists,
    limits: Limits,
    work: Workspace,
    tree: GrowingTree,
) -> bool:
    """Grow for a while, or until the arrays are full. Returns whether the tree is finished.

    The first call finds an empty tree, and the training rows marked LEFT in `work.sides`.
    """
    nodes, counters, variables = tree.nodes, tree.counters[0], len(data.levels)
    if counters.nodes == 0:
        counters.nodes, nodes[0].number, nodes[0].ceiling = 1, 1, np.inf
        rows = work.spare[: _take_rows(presorted, work)]
        _describe_node(response, work, tree, counters.at, rows)
    cells = 0
    while counters.at != _FINISHED:
        if cells > _CELLS_PER_CALL or not _has_room(data.levels, limits, tree):
            return False
        node = nodes[counters.at]
        node.complexity = limits.alpha
        spans = work.spans[_span_index(node)]
        if _worth_searching(node, limits):
            cells += node.n * variables
            _search(response, factor, data, limits, work, tree, node, spans)
        if response.stop[0]:
            break
        if node.first_split < 0:
            counters.rows_placed += node.n
            counters.at = _next_node(nodes, counters.at, limits.alpha)
            continue
        assign_sides(data, limits, work, tree, node, spans)
        if limits.reported:
            weightless = work.lists[span_of(spans, WEIGHTLESS)]
            _narrow_margins(tree.splits[node.first_split : counters.splits], data.x, weightless)
        held_out = work.lists[span_of(spans, HELD_OUT)]
        staying = work.spare[: _list_staying(held_out, work.sides, work.spare)]
        if len(staying):
            value = tree.values[counters.at]
            evaluate(response, work.lists[span_of(spans, TRAINING)], value)  # `error` relies on it
            node.stay_error, node.stay_error_squared = _errors(response, staying, value)
        children = work.spans[2 * node.depth + 2 : 2 * node.depth + 4]
        divide(work, spans, children, variables, len(spans))
        _add_children(nodes, counters, limits.alpha)
        for child in range(2):
            rows = work.lists[span_of(children[child], TRAINING)]
            _describe_node(response, work, tree, node.left + child, rows)
        left, right = nodes[node.left], nodes[node.left + 1]
        if _worth_searching(left, limits) or _worth_searching(right, limits):
            divide(work, spans, children, ZERO, variables)
        counters.at = node.left
    # A split goes when its parent does. Parents come before their children.
    for at in range(1, counters.nodes):
        nodes[at].complexity = min(nodes[at].complexity, nodes[nodes[at].parent].complexity)
    return True


@inner
def _take_rows(presorted: SortedLists, work: Workspace) -> int:
    """Copy the rows marked LEFT to the root's lists, and hold out those marked RIGHT.

    Counts the former, and leaves them in `work.spare` in row order, in which rpart sums a root.
    """
    start = 0
    for which in range(len(presorted.spans)):
        entries = presorted.entries[span_of(presorted.spans, which)]
        is_held_out, own = which == len(presorted.spans) - 1, work.lists[start:]
        left, right = (work.spare, own) if is_held_out else (own, work.spare)
        training, held_out = partition(entries, work.sides, left, right)
        length = held_out if is_held_out else training
        work.spans[1, which, 0], work.spans[1, which, 1] = start, start + length
        start += length
    return training


@inner
def _describe_node(
    response: Response, work: Workspace, tree: GrowingTree, at: int, rows: Entries
) -> None:
    """Describe a new node as a leaf, from its training `rows`, and score its held-out rows."""
    node, value, where = tree.nodes[at], tree.values[at], work.where
    node.weight, node.risk = evaluate(response, rows, value)
    node.n, node.first_split, node.branch_risk = len(rows), -1, node.risk
    held_out = work.lists[span_of(work.spans[_span_index(node)], HELD_OUT)]
    for i in range(len(rows)):
        where[row_of(rows[i])] = at
    for i in range(len(held_out)):
        where[row_of(held_out[i])] = at
    node.error, node.error_squared = _errors(response, held_out, value)


@inner
def _errors(response: Response, held_out: Entries, value: Floats) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(len(held_out)):
        row = row_of(held_out[i])
        weight = weight_of(response.weights, row)
        if weight > 0:
            own = error(response, row, value)
            total += weight * own
            squares += weight * own * own
    return total, squares


@inner
def _span_index(node: Any) -> int:
    return 2 * node.depth + is_right_child(node)


@inner
def _has_room(level_counts: Integers, limits: Limits, tree: GrowingTree) -> bool:
    counters, levels = tree.counters[0], 0
    for count in level_counts:
        levels += count
    return (
        counters.nodes + 2 <= len(tree.nodes)
        and counters.splits + 1 + limits.maxcompete + limits.maxsurrogate <= len(tree.splits)
        and counters.level_sides + 2 * levels <= len(tree.level_sides)
    )


@inner
def _worth_searching(node: Any, limits: Limits) -> bool:
    big_enough = node.n >= limits.minsplit and node.depth < limits.maxdepth
    return big_enough and node.risk > 0 and min(node.risk, node.ceiling) > limits.alpha


@inner
def _search(
    response: Response,
    factor: Levels,
    data: Data,
    limits: Limits,
    work: Workspace,
    tree: GrowingTree,
    node: Any,
    spans: Integers,
) -> None:
    """Record the node's best split and its competitors, if it has any."""
    candidate, counters = work.candidate[0], tree.counters[0]
    ranked = tree.splits[counters.splits : counters.splits + 1 + limits.maxcompete]
    unit, count = node.risk if limits.relative else 1.0, ZERO
    if response.prepare_cuts:
        prepare_cuts(response, data.levels, work.lists, spans)
    for variable in range(len(data.levels)):
        rows, x = work.lists[span_of(spans, variable)], data.x[variable]
        if len(rows) < 2 * limits.minbucket:
            continue
        levels, cost = data.levels[variable], data.cost[variable]
        to_beat = ranked[-1].improve * cost * unit * (1 - MARGIN) if count == len(ranked) else 0.0
        level_sides = tree.level_sides[counters.level_sides : counters.level_sides + levels]
        start_candidate(candidate, variable, level_sides, counters.level_sides)
        if levels:
            gain = best_levels(response, factor, rows, x, limits.minbucket, to_beat, level_sides)
        else:
            gain, below, goes_left = best_cut(response, rows, variable, limits.minbucket, to_beat)
            low, high = x[row_of(rows[below - 1])], x[row_of(rows[below])]
            candidate.cut, candidate.margin = cut_between(low, high)
            candidate.low_side = LEFT if goes_left else RIGHT
        counters.largest_improve = max(counters.largest_improve, gain / unit)
        if gain / unit > NOISE * counters.largest_improve:
            candidate.improve, candidate.count = gain / unit / cost, len(rows)
            count = rank_candidate(candidate, levels, ranked, count, counters)
    if count:
        node.first_split, node.competitors = counters.splits, count - 1
        counters.splits += count


@inner
def _narrow_margins(splits: Records, x: Floats, weightless: Entries) -> None:
    """Rows of weight 0 are not searched, so they can lie nearer to a cut than any that was."""
    for split in splits:
        for i in range(len(weightless)):
            distance = abs(x[split.variable, row_of(weightless[i])] - split.cut)
            if distance < split.margin:
                split.margin = distance


@inner
def _list_staying(rows: Entries, sides: Sides, staying: Entries) -> int:
    """List and count the rows that go to neither child."""
    count = 0
    for i in range(len(rows)):
        staying[count] = rows[i]
        count += sides[row_of(rows[i])] == STAY
    return count


@inner
def _add_children(nodes: Records, counters: Any, alpha: float) -> None:
    node = nodes[counters.at]
    node.left = counters.nodes
    counters.nodes += 2
    for side in range(2):
        child = nodes[node.left + side]
        child.number, child.parent, child.depth = (
            2 * node.number + side,
            counters.at,
            node.depth + 1,
        )
    nodes[node.left].ceiling = min(node.risk, node.ceiling) - alpha
    # At most this; `_next_node` lowers it once the left branch is known.
    nodes[node.left + 1].ceiling = node.ceiling - alpha


@inner
def _next_node(nodes: Records, at: int, alpha: float) -> int:
    """Close every branch that ends with the leaf `at`, and return the next node to grow."""
    while at and is_right_child(nodes[at]):
        at = nodes[at].parent
        _set_complexity(nodes[at], nodes[nodes[at].left], nodes[nodes[at].left + 1], alpha)
    if at == 0:
        return _FINISHED
    left, parent = nodes[at], nodes[nodes[at].parent]
    branch_gain = (parent.risk - left.branch_risk) / (left.branch_splits + 1)
    nodes[at + 1].ceiling = min(parent.ceiling, max(branch_gain, parent.risk - left.risk)) - alpha
    return at + 1


@inner
def _set_complexity(node: Any, left: Any, right: Any, alpha: float) -> None:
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
