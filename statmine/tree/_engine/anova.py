"""Least squares."""

from typing import NamedTuple, Self

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.compiled import kernel
from statmine.tree._engine.criterion import MARGIN
from statmine.tree._engine.layout import Entries, Sides, weight_of
from statmine.tree._engine.levels import best_prefix


class Anova(NamedTuple):
    """A node's value is its mean, and its risk the sum of squares."""

    y: Floats
    weights: Floats

    @property
    def width(self) -> int:
        return 1

    def for_tree(self, training: Flags, stop: Flags) -> Self:
        return self

    def evaluate(self, rows: Entries, value: Floats) -> tuple[float, float]:
        return centre_and_spread(self.y, self.weights, rows, value)

    def error(self, row: int, value: Floats, training: Entries) -> float:
        return (self.y[row] - value[0]) ** 2

    def best_cut(
        self, rows: Entries, variable: int, minbucket: int, floor: float
    ) -> tuple[float, int, bool]:
        y, weights = self
        high_weight, mean = weight_and_mean(y, weights, rows)
        low_sum = low_weight = best = 0.0
        bar, position, goes_left = floor / high_weight * (1 - MARGIN), 0, False
        for i in range(len(rows) - minbucket):
            row = rows[i] >> 1
            weight = weight_of(weights, row)
            low_sum += (y[row] - mean) * weight
            low_weight += weight
            high_weight -= weight
            # The gain against the bar, with no division.
            promising = low_sum * low_sum > bar * low_weight * high_weight
            if promising & rows[i + 1] & 1 and i + 1 >= minbucket:
                gain = _share(low_sum, low_weight) + _share(low_sum, high_weight)
                if gain > best:
                    best, position, goes_left = gain, i + 1, low_sum < 0
                    bar = gain / (low_weight + high_weight) * (1 - MARGIN)
        return best, position, goes_left

    def best_levels(
        self, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
    ) -> float:
        y, weights = self
        table, total, means = np.zeros((len(sides), 3)), np.zeros(3), np.zeros(len(sides))
        total[1], mean = weight_and_mean(y, weights, rows)
        total[2] = len(rows)
        for i in range(len(rows)):
            row = rows[i] >> 1
            level, weight = np.uint32(codes[row] - 1), weight_of(weights, row)
            table[level, 0] += (y[row] - mean) * weight
            table[level, 1] += weight
            table[level, 2] += 1
        for level in range(len(sides)):
            means[level] = table[level, 0] / table[level, 1]
        return best_prefix(self, table, total, means, minbucket, sides)

    def pair_score(self, low: Floats, high: Floats) -> tuple[float, bool]:
        return _share(low[0], low[1]) + _share(high[0], high[1]), low[0] < high[0]


@kernel
def weight_and_mean(y: Floats, weights: Floats, rows: Entries) -> tuple[float, float]:
    total = weighted_sum = 0.0
    for i in range(len(rows)):
        row = rows[i] >> 1
        weight = weight_of(weights, row)
        total += weight
        weighted_sum += y[row] * weight
    return total, weighted_sum / total


@kernel
def centre_and_spread(
    y: Floats, weights: Floats, rows: Entries, centre: Floats
) -> tuple[float, float]:
    """Write the mean to `centre[0]`, and return the weight and the sum of squares."""
    total, mean = weight_and_mean(y, weights, rows)
    squares, lowest, highest = 0.0, np.inf, -np.inf
    for i in range(len(rows)):
        row = rows[i] >> 1
        weight = weight_of(weights, row)
        if weight > 0:
            squares += (y[row] - mean) * (y[row] - mean) * weight
            lowest, highest = min(lowest, y[row]), max(highest, y[row])
    # The mean of equal values can be rounded off them, which would leave noise to split.
    centre[0] = lowest if lowest == highest else mean
    return total, 0.0 if lowest == highest else squares


@kernel
def _share(deviations: float, weight: float) -> float:
    return deviations * deviations / weight if weight > 0 else 0.0
