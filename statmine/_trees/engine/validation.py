"""Read cross-validation's results off the trees of the folds."""

import math

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, inner
from statmine._core.magnitude import power_of_two
from statmine._trees.engine.layout import ZERO, Records
from statmine._trees.engine.run import Folds, Grown


def typical_complexities(complexities: Floats) -> Floats:
    """For each row of a cp table but the first, the geometric mean of the range that it covers."""
    upper, lower = complexities[:-1], complexities[1:]
    # Scaling by a power of two keeps the product in range and changes no digit.
    scale = power_of_two(complexities[0])
    means = np.sqrt(np.maximum((upper / scale) * (lower / scale), 0)) * scale
    return np.where(lower < 0, lower, means)


def held_out_errors(trees: dict[int, Grown], folds: Folds, thresholds: Floats) -> Floats:
    """The total error and its standard error, as two columns, at each falling threshold."""
    sums = np.zeros((2 * len(thresholds), 2))
    for fold, scaled in enumerate(folds.rescaled(thresholds)):
        nodes = trees[fold].nodes
        _add_errors(nodes, trees[fold].alpha, scaled, sums, np.empty(len(nodes), np.int64))
    _add_to_leaves(sums)
    errors, squares = sums[len(thresholds) :].T
    with np.errstate(invalid="ignore"):  # an event where a rate of 0 was predicted
        spread = np.sqrt(np.maximum(squares - errors * errors / folds.total_weight, 0))
    return np.column_stack([errors, spread])


def error_scale(weights: Floats) -> float:
    """What the standard error of a total is multiplied by, if `weights` cannot be counts.

    Its formula counts a row as so many cases. With a mean weight below 1, each row is still one.
    """
    return math.sqrt(min(weights[weights > 0].mean(), 1.0)) if weights.any() else 1.0


def held_out_values(trees: dict[int, Grown], folds: Folds, thresholds: Floats) -> Floats:
    """For each threshold and row, the value of the row's node in the tree that held it out."""
    width = trees[0].values.shape[1]
    values = np.empty((len(thresholds), len(folds.labels), width))
    for fold, scaled in enumerate(folds.rescaled(thresholds)):
        tree, rows = trees[fold], np.flatnonzero(folds.labels == fold)
        parents, complexities = tree.nodes["parent"], tree.nodes["complexity"]
        at = tree.where.copy()
        for column in np.argsort(scaled):
            least = max(scaled[column], tree.alpha)
            while (rising := (at > 0) & (complexities[parents[at]] <= least)).any():
                at[rising] = parents[at[rising]]
            values[column, rows] = tree.values[at]
    return values


@entry_point
def _add_errors(
    nodes: Records, alpha: float, thresholds: Floats, sums: Floats, opens: Integers
) -> None:
    """A node is a leaf from the threshold at which its parent opens to that at which it does."""
    for at in range(len(nodes)):
        node, low, high = nodes[at], 0, len(thresholds)
        while node.complexity > alpha and low < high:  # np.searchsorted is slow to compile
            middle = (low + high) >> 1
            low, high = (
                (low, middle) if thresholds[middle] < node.complexity else (middle + 1, high)
            )
        opens[at] = high
        reached = opens[node.parent] if at else ZERO
        _add_to_range(sums, reached, opens[at], node.error, node.error_squared)
        _add_to_range(sums, opens[at], len(thresholds), node.stay_error, node.stay_error_squared)


@inner
def _add_to_range(sums: Floats, start: int, stop: int, error: float, squared: float) -> None:
    """`sums` is a segment tree. Running differences would lose a small error beside a large."""
    start, stop = start + len(sums) // 2, stop + len(sums) // 2
    while start < stop:
        if start & 1:
            sums[start, 0] += error
            sums[start, 1] += squared
        if stop & 1:
            sums[stop - 1, 0] += error
            sums[stop - 1, 1] += squared
        start, stop = (start + 1) // 2, stop // 2


@entry_point
def _add_to_leaves(sums: Floats) -> None:
    for segment in range(2, len(sums)):
        sums[segment, 0] += sums[segment // 2, 0]
        sums[segment, 1] += sums[segment // 2, 1]
