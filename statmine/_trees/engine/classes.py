"""Classification. A group's sums are its class weights, then its mass, then its number of rows.

Sums and scores keep rpart's order of operations, because rounding is what settles ties.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import inner, read_only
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
from statmine._trees.engine.levels import best_prefix, clear, clear_levels, exact_search
from statmine._trees.engine.linking import by_address

# The rows of the parameters. The matrix of losses comes last.
_ALTERED, _SCALE, _INFORMATION, _LOSS = 0, 1, 2, 3
# The rows of the scratch space.
_LOW, _HIGH, _SHARES, _METRIC = 0, 1, 2, 3


@dataclass(frozen=True)
class Classes(Criterion):
    """A node's value is its cheapest class, from 1, and then the weight of each class."""

    labels: Integers
    weights: Floats
    loss: Floats  # (true, predicted)
    scale: Floats  # each class's prior over its share of the weight
    altered: Floats  # the mass of a unit of weight in each class
    information: bool

    @property
    def width(self) -> int:
        return len(self.scale) + 1

    @property
    def group_width(self) -> int:
        return len(self.scale) + 2

    def kernels(self, most_levels: int) -> Kernels:
        """With two classes the sums fit in registers, and levels can be ranked."""
        if len(self.scale) == 2:
            return Kernels(_evaluate, _best_cut_of_two, _best_levels, best_prefix, _score, _error)
        search = exact_search(most_levels)
        return Kernels(_evaluate, _best_cut, _best_levels, search, _score, _error)

    def arrays(self, rows: int, variables: int) -> Arrays:
        scratch = np.empty((4, self.group_width))
        return Arrays(scratch, self.weights, labels=self.labels, parameters=self._parameters)

    @cached_property
    def _parameters(self) -> Floats:
        information = np.full(len(self.scale), self.information)
        return read_only([self.altered, self.scale, information, *self.loss])


@by_address
def _evaluate(response: Response, rows: Entries, value: Floats) -> tuple[float, float]:
    parameters, sums = response.scoring.parameters, response.scratch[_HIGH]
    _sum_classes(response.labels, response.weights, parameters[_ALTERED], rows, sums)
    weight, risk = 0.0, np.inf
    for predicted in range(len(value) - 1):
        value[predicted + 1] = sums[predicted]
        weight += sums[predicted]
        cost = 0.0
        for true in range(len(value) - 1):
            cost += sums[true] * parameters[_LOSS + true, predicted] * parameters[_SCALE, true]
        if cost < risk:
            value[0], risk = predicted + 1, cost
    return weight, risk


@by_address
def _error(response: Response, row: int, value: Floats) -> float:
    parameters, label = response.scoring.parameters, response.labels[row]
    return parameters[_SCALE, label] * parameters[_LOSS + label, np.int64(value[0]) - 1]


@by_address
def _best_cut(
    response: Response, rows: Entries, variable: int, minbucket: int, to_beat: float
) -> tuple[float, int, bool]:
    """The gain is bounded by the low side's distance from the overall mix of classes.

    Each row moves that by little, so from a poor cut the search can skip ahead.
    """
    labels, weights, scoring = response.labels, response.weights, response.scoring
    altered, information = scoring.parameters[_ALTERED], scoring.parameters[_INFORMATION, 0]
    low, high = response.scratch[_LOW], response.scratch[_HIGH]
    shares, metric = response.scratch[_SHARES], response.scratch[_METRIC]
    _sum_classes(labels, weights, altered, rows, high)
    clear(low)
    mass, longest_step = high[-2], 0.0
    for k in range(len(altered)):
        shares[k] = altered[k] * high[k] / mass
        metric[k] = 1 / shares[k] if information and shares[k] > 0 else 1.0
        longest_step = max(longest_step, np.sqrt(2 * metric[k]))
    base = best = _score(scoring, low, high)[0]
    low_mass, high_mass, resume, position, goes_left = 0.0, mass, 0.0, 0, False
    for i in range(len(rows) - minbucket):
        row = row_of(rows[i])
        label, weight = labels[row], weight_of(weights, row)
        low[label] += weight
        high[label] -= weight
        low_mass += altered[label] * weight
        high_mass -= altered[label] * weight
        if not (low_mass >= resume) & is_new_value(rows[i + 1]) or i + 1 < minbucket:
            continue
        threshold = max(max(to_beat, best - base) / mass - MARGIN, 0.0)
        needed, distance = np.sqrt(threshold * low_mass * high_mass), 0.0
        for k in range(len(altered)):
            excess = altered[k] * low[k] - shares[k] * low_mass
            distance += metric[k] * excess * excess
        if np.sqrt(distance) < needed:
            resume = low_mass + (needed - np.sqrt(distance)) / (longest_step + needed / high_mass)
            continue
        low[-2], high[-2] = low_mass, high_mass
        score, low_left = _score(scoring, low, high)
        if score > best:
            best, position, goes_left = score, i + 1, low_left
    return best - base, position, goes_left


@by_address
def _best_cut_of_two(
    response: Response, rows: Entries, variable: int, minbucket: int, to_beat: float
) -> tuple[float, int, bool]:
    labels, weights, scoring = response.labels, response.weights, response.scoring
    altered, information = scoring.parameters[_ALTERED], scoring.parameters[_INFORMATION, 0]
    low, high = response.scratch[_LOW], response.scratch[_HIGH]
    _sum_classes(labels, weights, altered, rows, high)
    low[0] = low[1] = low[2] = 0.0
    mass, second_mass = high[2], altered[1]
    base = best = _score(scoring, low, high)[0]
    share = second_mass * high[1] / mass
    # Gini's gain is 2 excess² mass / (low mass * high mass); chi-squared bounds information.
    unit = (share * (1 - share) if information else 0.5) / mass
    threshold, position, goes_left = (to_beat - MARGIN * mass) * unit, 0, False
    low_first = low_second = low_mass = 0.0
    high_first, high_second, high_mass = high[0], high[1], mass
    for i in range(len(rows) - minbucket):
        row = row_of(rows[i])
        label, weight = labels[row], weight_of(weights, row)
        second, moved = weight * label, weight * altered[label]
        low_first, high_first = low_first + (weight - second), high_first - (weight - second)
        low_second, high_second = low_second + second, high_second - second
        low_mass, high_mass = low_mass + moved, high_mass - moved
        excess = second_mass * low_second - share * low_mass
        promising = excess * excess > threshold * low_mass * high_mass
        if promising & is_new_value(rows[i + 1]) and i + 1 >= minbucket:
            low[0], low[1], low[2] = low_first, low_second, low_mass
            high[0], high[1], high[2] = high_first, high_second, high_mass
            score, low_left = _score(scoring, low, high)
            if score > best:
                best, position, goes_left = score, i + 1, low_left
                threshold = (max(to_beat, best - base) - MARGIN * mass) * unit
    return best - base, position, goes_left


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
    labels, weights, table = response.labels, response.weights, levels.table
    altered, total = response.scoring.parameters[_ALTERED], levels.sums[TOTAL]
    clear_levels(levels, len(sides))
    _sum_classes(labels, weights, altered, rows, total)
    classes_present = 0
    for k in range(len(altered)):
        classes_present += total[k] * altered[k] > 0
    if classes_present < 2 < len(altered):
        return 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        level, label, weight = level_of(codes, row), labels[row], weight_of(weights, row)
        table[level, label] += weight
        table[level, -2] += altered[label] * weight
        table[level, -1] += 1
    for code in range(len(sides)):
        levels.keys[code] = table[code, 0] / table[code, -2] if table[code, -2] > 0 else 0.0
    return group_levels(response, levels, minbucket, to_beat, sides)


@by_address
def _score(scoring: Scoring, low: Floats, high: Floats) -> tuple[float, bool]:
    altered, information = scoring.parameters[_ALTERED], scoring.parameters[_INFORMATION, 0] > 0
    total = low_class = high_class = 0.0
    low_mass, high_mass = low[-2], high[-2]
    for k in range(len(altered)):
        low_share = altered[k] * low[k] / low_mass if low_mass > 0 else 0.0
        high_share = altered[k] * high[k] / high_mass if high_mass > 0 else 0.0
        total += low_mass * impurity(low_share, information)
        total += high_mass * impurity(high_share, information)
        low_class += low_share * k
        high_class += high_share * k
    return -total, low_class < high_class


@inner
def _sum_classes(
    labels: Integers, weights: Floats, altered: Floats, rows: Entries, sums: Floats
) -> None:
    clear(sums)
    first = second = mass = 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        label, weight = labels[row], weight_of(weights, row)
        mass += altered[label] * weight
        if len(altered) > 2:
            sums[label] += weight
        else:
            first += weight - weight * label
            second += weight * label
    sums[0] += first
    sums[1] += second
    sums[-2], sums[-1] = mass, len(rows)


@inner
def impurity(share: float, information: bool) -> float:
    if information:
        return -share * np.log(share) if share > 0 else 0.0
    return share * (1 - share)
