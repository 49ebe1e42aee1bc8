"""Grow, prune and follow a multiway tree, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import kernel
from statmine._core.progress import progress
from statmine._core.threads import map_threads
from statmine._trees.gain import TIE, best_split, sorted_rows

LEAF = -1
LOW, HIGH = 1, 2  # the branches of a cut; those of a factor are its levels' numbers


class Limits(NamedTuple):
    minbucket: int
    min_gain: float
    maxdepth: int


@dataclass(frozen=True, eq=False)
class Nodes:
    """In preorder. The root is its own parent, and a factor's cut is NaN."""

    parents: Integers
    branches: Integers
    columns: Integers
    cuts: Floats
    margins: Floats
    gains: Floats
    counts: Floats  # (nodes, classes)

    @cached_property
    def depths(self) -> Integers:
        depths = [0]
        for parent in self.parents[1:].tolist():
            depths.append(depths[parent] + 1)
        return np.array(depths)

    @cached_property
    def ends(self) -> Integers:
        """Where each node's descendants end, which is where its next sibling is."""
        sizes = [1] * len(self.parents)
        for at, parent in reversed(list(enumerate(self.parents.tolist()))[1:]):
            sizes[parent] += sizes[at]
        return np.arange(len(sizes)) + sizes

    def tests_made(self, n_columns: int) -> Flags:
        """For each node, the columns tested on the way to it and in it."""
        made = np.zeros((len(self.parents), n_columns), bool)
        for at in np.flatnonzero(self.columns != LEAF):
            made[at : self.ends[at], self.columns[at]] = True
        return made

    def pruned(self, as_leaf: Floats, of_test: Floats) -> Self:
        """Keep a split only if its test and its branches cost less than a leaf would."""
        costs, inner = of_test.tolist(), self.columns != LEAF
        for at, parent in reversed(list(enumerate(self.parents.tolist()))):
            if not inner[at] or as_leaf[at] <= costs[at] * (1 + TIE):
                costs[at], inner[at] = as_leaf[at], False
            costs[parent] += costs[at]
        kept = np.ones(len(inner), bool)
        for at in np.flatnonzero(~inner & (self.columns != LEAF)):
            kept[at + 1 : self.ends[at]] = False
        return type(self)(
            (np.cumsum(kept) - 1)[self.parents[kept]],
            self.branches[kept],
            np.where(inner, self.columns, LEAF)[kept],
            np.where(inner, self.cuts, np.nan)[kept],
            self.margins[kept],
            np.where(inner, self.gains, np.nan)[kept],
            self.counts[kept],
        )

    def follow(self, values: Floats) -> Integers:
        """The node at which each case ends."""
        sizes = self.counts.sum(axis=1)
        return _follow(values, self.columns, self.cuts, self.branches, self.ends, sizes)


def grow(
    values: Floats,
    by_level: Flags,
    labels: Integers,
    masses: Floats,
    log_costs: Callable[[Flags], Floats],
    limits: Limits,
) -> Nodes:
    """`log_costs` gives the logarithm of what divides each column's gain, from the tests made."""

    @cache
    def log_costs_after(made: frozenset[int]) -> Floats:
        return log_costs(np.isin(np.arange(len(values)), list(made)))

    # A node's rows are one span of each row of `order`, sorted by that column's values.
    order, n = np.array(map_threads(sorted_rows, values)), len(labels)
    sample, child_of = (values, order, by_level, labels, masses), np.empty(n, np.int32)
    nodes: list[tuple[int, int, int, float, float, float, Floats]] = []
    waiting: list[tuple[Any, ...]] = [(0, 0, 0, n, 0, frozenset[int]())]
    with progress(n, "Growing") as advance:
        while waiting:
            parent, branch, start, stop, depth, made = waiting.pop()
            minbucket = limits.minbucket if depth < limits.maxdepth else n
            column, cut, margin, gain, counts = _choose(
                *sample, start, stop, log_costs_after(made), minbucket, limits.min_gain
            )
            if column == LEAF:
                advance(stop - start)
            else:
                children = _divide(values[column], order, child_of, start, stop, column, cut)
                after = depth + 1, made | {column}
                waiting += [(len(nodes), *child, *after) for child in children[::-1].tolist()]
            nodes.append((parent, branch, column, cut, margin, gain, counts))
    return Nodes(*map(np.array, zip(*nodes, strict=True)))


@kernel
def _choose(
    values: Floats,
    order: Integers,
    by_level: Flags,
    labels: Integers,
    masses: Floats,
    start: int,
    stop: int,
    log_costs: Floats,
    minbucket: int,
    min_gain: float,
) -> tuple[int, float, float, float, Floats]:
    """A node's column, cut, margin, gain and counts. Ties go to the cheaper, then the first."""
    counts = np.zeros(len(masses))
    for row in order[0, start:stop]:
        counts[labels[row]] += 1
    chosen, best_cut, best_margin, best_gain, best = LEAF, np.nan, np.nan, np.nan, -np.inf
    pure = counts[labels[order[0, start]]] == stop - start
    for column in range(0 if pure or stop - start < 2 * minbucket else len(values)):
        rows = order[column, start:stop]
        gain, cut, margin = best_split(
            values[column], rows, labels, masses, by_level[column], minbucket
        )
        if gain < min_gain:
            continue
        score = np.log(gain) - log_costs[column] if gain > TIE else -np.inf
        tied = score >= best - 1e-9 and log_costs[column] < log_costs[chosen]
        if chosen == LEAF or tied or score > best + 1e-9:
            chosen, best_cut, best_margin, best_gain, best = column, cut, margin, gain, score
    return chosen, best_cut, best_margin, best_gain, counts


@kernel(inline="always")
def _branch(value: float, cut: float) -> int:
    if np.isnan(cut):
        return int(value)
    return LOW if value < cut else HIGH


@kernel
def _divide(
    values: Floats, order: Integers, child_of: Integers, start: int, stop: int, at: int, cut: float
) -> Integers:
    """Sort a node's span by child, and return each child's branch, start and stop."""
    children, count, largest = np.empty((stop - start, 3), np.int64), 0, 0
    for row in order[at, start:stop]:
        child = largest  # missing values come last, and join the largest child
        if not np.isnan(values[row]):
            branch = _branch(values[row], cut)
            if count == 0 or branch != children[count - 1, 0]:
                children[count, 0], children[count, 2] = branch, 0
                count += 1
            child = count - 1
        child_of[row] = child
        children[child, 2] += 1
        if children[child, 2] > children[largest, 2]:
            largest = child
    for child in range(count):
        children[child, 1] = children[child - 1, 1] + children[child - 1, 2] if child else start
    rows = np.empty(stop - start, np.int32)
    for column in range(len(order)):
        for child in range(count):
            children[child, 2] = children[child, 1]
        for i in range(len(rows)):
            rows[i] = order[column, start + i]
        for row in rows:
            order[column, children[child_of[row], 2]] = row
            children[child_of[row], 2] += 1
    return children[:count]


@kernel
def _follow(
    values: Floats, columns: Integers, cuts: Floats, branches: Integers, ends: Integers, n: Floats
) -> Integers:
    reached = np.empty(values.shape[1], np.int64)
    for case in range(len(reached)):
        node, following = -1, 0
        while following != node:
            node = following
            child = node + 1
            while child < ends[node]:
                value = values[columns[node], case]
                if np.isnan(value):
                    if following == node or n[child] > n[following]:
                        following = child
                elif branches[child] == _branch(value, cuts[node]):
                    following = child
                    break
                child = ends[child]
        reached[case] = node
    return reached
