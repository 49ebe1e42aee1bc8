"""Least squares."""

from typing import NamedTuple, Self

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.compiled import kernel
from statmine._trees.engine.criterion import MARGIN
from statmine._trees.engine.layout import Entries, Sides, level_of, rises, row_of, weight_of
from statmine._trees.engine.levels import best_prefix


class Anova(NamedTuple):
    """A node's value is its mean, and its risk the sum of squares."""

    y: Floats
    weights: Floats
    gathered: Floats = np.empty(0)  # scratch: the responses in the order of a list

    @property
    def width(self) -> int:
        return 1

    def for_tree(self, training: Flags, variables: int, stop: Flags) -> Self:
        return self._replace(gathered=np.empty(len(self.y)))

    def evaluate(self, rows: Entries, value: Floats) -> tuple[float, float]:
        return centre_and_spread(self.y, self.weights, rows, self.gathered, value)

    def error(self, row: int, value: Floats) -> float:
        return (self.y[row] - value[0]) ** 2

    def best_cut(
        self, rows: Entries, variable: int, minbucket: int, floor: float
    ) -> tuple[float, int, bool]:
        y, weights, gathered = self
        high_weight, mean = gather(y, weights, rows, gathered)
        low_sum = low_weight = best = 0.0
        bar, position, goes_left = floor / high_weight * (1 - MARGIN), 0, False
        for i in range(len(rows) - minbucket):
            weight = weight_of(weights, row_of(rows[i]))
            low_sum += (gathered[i] - mean) * weight
            low_weight += weight
            high_weight -= weight
            # The gain against the bar, with no division.
            promising = low_sum * low_sum > bar * low_weight * high_weight
            if promising & rises(rows[i + 1]) and i + 1 >= minbucket:
                gain = _share(low_sum, low_weight) + _share(low_sum, high_weight)
                if gain > best:
                    best, position, goes_left = gain, i + 1, low_sum < 0
                    bar = gain / (low_weight + high_weight) * (1 - MARGIN)
        return best, position, goes_left

    def best_levels(
        self, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
    ) -> float:
        y, weights, gathered = self
        table, total, means = np.zeros((len(sides), 3)), np.zeros(3), np.zeros(len(sides))
        total[1], mean = gather(y, weights, rows, gathered)
        total[2] = len(rows)
        for i in range(len(rows)):
            row = row_of(rows[i])
            level, weight = level_of(codes, row), weight_of(weights, row)
            table[level, 0] += (gathered[i] - mean) * weight
            table[level, 1] += weight
            table[level, 2] += 1
        for level in range(len(sides)):
            means[level] = table[level, 0] / table[level, 1]
        return best_prefix(self, table, total, means, minbucket, sides)

    def pair_score(self, low: Floats, high: Floats) -> tuple[float, bool]:
        return _share(low[0], low[1]) + _share(high[0], high[1]), low[0] < high[0]


@kernel
def gather(y: Floats, weights: Floats, rows: Entries, gathered: Floats) -> tuple[float, float]:
    """Copy the rows' responses side by side, and return their weight and their mean."""
    total = weighted_sum = 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        weight = weight_of(weights, row)
        total += weight
        gathered[i] = y[row]
        weighted_sum += gathered[i] * weight
    return total, weighted_sum / total


@kernel
def centre_and_spread(
    y: Floats, weights: Floats, rows: Entries, gathered: Floats, centre: Floats
) -> tuple[float, float]:
    """Write the mean to `centre[0]`, and return the weight and the sum of squares."""
    total, mean = gather(y, weights, rows, gathered)
    squares, lowest, highest = 0.0, np.inf, -np.inf
    for i in range(len(rows)):
        weight = weight_of(weights, row_of(rows[i]))
        if weight > 0:
            squares += (gathered[i] - mean) * (gathered[i] - mean) * weight
            lowest, highest = min(lowest, gathered[i]), max(highest, gathered[i])
    # The mean of equal values can be rounded off them, which would leave noise to split.
    centre[0] = lowest if lowest == highest else mean
    return total, 0.0 if lowest == highest else squares


@kernel
def _share(deviations: float, weight: float) -> float:
    return deviations * deviations / weight if weight > 0 else 0.0
