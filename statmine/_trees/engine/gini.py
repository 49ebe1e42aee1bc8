"""Gini's impurity for forests, which need no priors, no losses and none of rpart's rounding.

It is the sum of squares of the classes' indicators. With whole weights those sums are exact, and a
row updates them in the same time for any number of classes.
"""

from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._trees.engine.anova import between_squares
from statmine._trees.engine.criterion import (
    TOTAL,
    Arrays,
    Criterion,
    Kernels,
    Levels,
    Response,
    group_levels,
)
from statmine._trees.engine.layout import Entries, Sides, is_new_value, level_of, row_of
from statmine._trees.engine.levels import best_on_main_axis, clear, clear_levels
from statmine._trees.engine.linking import by_address

# The rows of the scratch space, which hold class weights. The node's end with their sum and the
# sum of their squares.
_NODE, _LOW = 0, 1


@dataclass(frozen=True)
class Gini(Criterion):
    """A node's value is its heaviest class, from 1.

    Every row needs a weight, and a search must be over all rows of the node evaluated last.
    """

    labels: Integers
    weights: Floats
    classes: int

    @property
    def width(self) -> int:
        return 1

    @property
    def group_width(self) -> int:
        return self.classes + 2

    def kernels(self, most_levels: int) -> Kernels:
        return Kernels(_evaluate, _best_cut, _best_levels, best_on_main_axis, between_squares)

    def arrays(self, rows: int, variables: int) -> Arrays:
        return Arrays(np.empty((2, self.classes + 2)), self.weights, labels=self.labels)


@by_address
def _evaluate(response: Response, rows: Entries, value: Floats) -> tuple[float, float]:
    node = response.scratch[_NODE]
    clear(node)
    for i in range(len(rows)):
        row = row_of(rows[i])
        node[np.uint16(response.labels[row])] += response.weights[row]
    weight = squares = heaviest = 0.0
    for k in range(len(node) - 2):
        weight += node[k]
        squares += node[k] * node[k]
        if node[k] > heaviest:
            value[0], heaviest = k + 1, node[k]
    node[-2], node[-1] = weight, squares
    return weight, weight - squares / weight


@by_address
def _best_cut(
    response: Response, rows: Entries, variable: int, minbucket: int, to_beat: float
) -> tuple[float, int, bool]:
    labels, weights = response.labels, response.weights
    node, low = response.scratch[_NODE], response.scratch[_LOW]
    clear(low)
    low_weight, low_squares, high_weight, high_squares = 0.0, 0.0, node[-2], node[-1]
    base = high_squares / high_weight
    best, position = base + to_beat, 0
    for i in range(len(rows) - minbucket):
        row = row_of(rows[i])
        label, weight = np.uint16(labels[row]), weights[row]
        growth = 2 * low[label] + weight
        low[label] += weight
        low_squares += weight * growth
        high_squares += weight * (growth - 2 * node[label])
        low_weight += weight
        high_weight -= weight
        if is_new_value(rows[i + 1]) and i + 1 >= minbucket:
            # Each side's squares over its weight, on a common denominator to spare the divisions.
            score = low_squares * high_weight + high_squares * low_weight
            if score > best * (low_weight * high_weight):
                best, position = score / (low_weight * high_weight), i + 1
    return (best - base if position else 0.0), position, True


@by_address
def _best_levels(
    response: Response,
    levels: Levels,
    rows: Entries,
    codes: Floats,
    minbucket: int,
    to_beat: float,
    sides: Sides,
) -> float:
    node, table = response.scratch[_NODE], levels.table
    clear_levels(levels, len(sides))
    for i in range(len(rows)):
        row = row_of(rows[i])
        level, weight = level_of(codes, row), response.weights[row]
        table[level, np.uint16(response.labels[row])] += weight
        table[level, -2] += weight
        table[level, -1] += 1
    for code in range(len(sides)):
        share = table[code, -2] / node[-2]
        for k in range(len(node) - 2 if share else 0):
            table[code, k] -= share * node[k]
    levels.sums[TOTAL, -2], levels.sums[TOTAL, -1] = node[-2], len(rows)
    return group_levels(response, levels, minbucket, to_beat, sides)
