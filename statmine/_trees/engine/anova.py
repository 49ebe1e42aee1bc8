"""Least squares. A group's sums are its deviations from the mean, its weight and its rows."""

from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import inner
from statmine._trees.engine.criterion import (
    MARGIN,
    TOTAL,
    Arrays,
    Criterion,
    Kernels,
    Levels,
    Response,
    Scoring,
    group_levels,
)
from statmine._trees.engine.layout import Entries, Sides, is_new_value, level_of, row_of, weight_of
from statmine._trees.engine.levels import best_prefix, clear_levels
from statmine._trees.engine.linking import by_address


@dataclass(frozen=True)
class Anova(Criterion):
    """A node's value is its mean, and its risk the sum of squares."""

    y: Floats
    weights: Floats

    @property
    def width(self) -> int:
        return 1

    def kernels(self, most_levels: int) -> Kernels:
        return Kernels(_evaluate, _best_cut, _best_levels, best_prefix, between_squares, _error)

    def arrays(self, rows: int, variables: int) -> Arrays:
        """The scratch space holds the responses in the order of a list."""
        return Arrays(np.empty((1, len(self.y))), self.weights, self.y[None])


@by_address
def _evaluate(response: Response, rows: Entries, value: Floats) -> tuple[float, float]:
    weight, value[0], squares = weight_mean_squares(
        response.y[0], response.weights, rows, response.scratch[0]
    )
    return weight, squares


@by_address
def _error(response: Response, row: int, value: Floats) -> float:
    residual = response.y[0, row] - value[0]
    return residual * residual


@by_address
def _best_cut(
    response: Response, rows: Entries, variable: int, minbucket: int, to_beat: float
) -> tuple[float, int, bool]:
    weights, gathered = response.weights, response.scratch[0]
    high_weight, mean = gather(response.y[0], weights, rows, gathered)
    low_sum = low_weight = best = 0.0
    threshold, position, goes_left = to_beat / high_weight * (1 - MARGIN), 0, False
    for i in range(len(rows) - minbucket):
        weight = weight_of(weights, row_of(rows[i]))
        low_sum += (gathered[i] - mean) * weight
        low_weight += weight
        high_weight -= weight
        # The gain against the threshold, with no division.
        promising = low_sum * low_sum > threshold * low_weight * high_weight
        if promising & is_new_value(rows[i + 1]) and i + 1 >= minbucket:
            gain = _explained(low_sum, low_weight) + _explained(low_sum, high_weight)
            if gain > best:
                best, position, goes_left = gain, i + 1, low_sum < 0
                threshold = gain / (low_weight + high_weight) * (1 - MARGIN)
    return best, position, goes_left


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
    weights, gathered, table = response.weights, response.scratch[0], levels.table
    clear_levels(levels, len(sides))
    levels.sums[TOTAL, 1], mean = gather(response.y[0], weights, rows, gathered)
    levels.sums[TOTAL, 2] = len(rows)
    for i in range(len(rows)):
        row = row_of(rows[i])
        level, weight = level_of(codes, row), weight_of(weights, row)
        table[level, 0] += (gathered[i] - mean) * weight
        table[level, 1] += weight
        table[level, 2] += 1
    for code in range(len(sides)):
        levels.keys[code] = table[code, 0] / table[code, 1]
    return group_levels(response, levels, minbucket, to_beat, sides)


@by_address
def between_squares(scoring: Scoring, low: Floats, high: Floats) -> tuple[float, bool]:
    """The `pair_score` of any number of coordinates. The lower in the last one goes left."""
    low_squares = high_squares = 0.0
    for k in range(len(low) - 2):
        low_squares += low[k] * low[k]
        high_squares += high[k] * high[k]
    score = low_squares / low[-2] if low[-1] and low[-2] > 0 else 0.0
    score += high_squares / high[-2] if high[-1] and high[-2] > 0 else 0.0
    return score, low[-3] < high[-3]


@inner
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


@inner
def weight_mean_squares(
    y: Floats, weights: Floats, rows: Entries, gathered: Floats
) -> tuple[float, float, float]:
    """The rows' weight, their mean and their sum of squares about it."""
    total, mean = gather(y, weights, rows, gathered)
    squares, lowest, highest = 0.0, np.inf, -np.inf
    for i in range(len(rows)):
        weight = weight_of(weights, row_of(rows[i]))
        if weight > 0:
            squares += (gathered[i] - mean) * (gathered[i] - mean) * weight
            lowest, highest = min(lowest, gathered[i]), max(highest, gathered[i])
    # The mean of equal values can be rounded off them, which would leave noise to split.
    return (total, lowest, 0.0) if lowest == highest else (total, mean, squares)


@inner
def _explained(deviations: float, weight: float) -> float:
    return deviations * deviations / weight if weight > 0 else 0.0
