"""Classification. A group's sums are its class weights, then its mass, then its number of rows.

Sums and scores keep rpart's order of operations, because rounding is what settles ties.
"""

from typing import NamedTuple, Self

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import kernel
from statmine._trees.engine.criterion import MARGIN, pair_score
from statmine._trees.engine.layout import Entries, Sides, level_of, rises, row_of, weight_of
from statmine._trees.engine.levels import best_prefix, best_subset


class Classes(NamedTuple):
    """A node's value is its cheapest class, from 1, and then the weight of each class."""

    labels: Integers
    weights: Floats
    loss: Floats  # (true, predicted)
    scale: Floats  # each class's prior over its share of the weight
    altered: Floats  # the mass of a unit of weight in each class
    information: bool
    stop: Flags

    @property
    def width(self) -> int:
        return len(self.scale) + 1

    def for_tree(self, training: Flags, variables: int, stop: Flags) -> Self:
        return self._replace(stop=stop)

    def evaluate(self, rows: Entries, value: Floats) -> tuple[float, float]:
        sums = _totals(self.labels, self.weights, self.altered, rows)
        weight, risk = 0.0, np.inf
        for predicted in range(len(self.scale)):
            value[predicted + 1] = sums[predicted]
            weight += sums[predicted]
            cost = 0.0
            for true in range(len(self.scale)):
                cost += sums[true] * self.loss[true, predicted] * self.scale[true]
            if cost < risk:
                value[0], risk = predicted + 1, cost
        return weight, risk

    def error(self, row: int, value: Floats) -> float:
        return self.scale[self.labels[row]] * self.loss[self.labels[row], int(value[0]) - 1]

    def best_cut(
        self, rows: Entries, variable: int, minbucket: int, floor: float
    ) -> tuple[float, int, bool]:
        """The gain is bounded by the low side's distance from the overall mix of classes.

        Each row moves that by little, so from a poor cut the search can skip ahead.
        """
        labels, weights, altered = self.labels, self.weights, self.altered
        high = _totals(labels, weights, altered, rows)
        low, mass = np.zeros(len(high)), high[-2]
        shares, emphasis, step = np.zeros(len(altered)), np.zeros(len(altered)), 0.0
        for k in range(len(altered)):
            shares[k] = altered[k] * high[k] / mass
            emphasis[k] = 1 / shares[k] if self.information and shares[k] > 0 else 1.0
            step = max(step, np.sqrt(2 * emphasis[k]))
        base = best = pair_score(self, low, high)[0]
        low_mass, high_mass, resume, position, goes_left = 0.0, mass, 0.0, 0, False
        for i in range(len(rows) - minbucket):
            row = row_of(rows[i])
            label, weight = labels[row], weight_of(weights, row)
            low[label] += weight
            high[label] -= weight
            low_mass += altered[label] * weight
            high_mass -= altered[label] * weight
            if not (low_mass >= resume) & rises(rows[i + 1]) or i + 1 < minbucket:
                continue
            bar = max(max(floor, best - base) / mass - MARGIN, 0.0)
            needed, distance = np.sqrt(bar * low_mass * high_mass), 0.0
            for k in range(len(altered)):
                distance += emphasis[k] * (altered[k] * low[k] - shares[k] * low_mass) ** 2
            if np.sqrt(distance) < needed:
                resume = low_mass + (needed - np.sqrt(distance)) / (step + needed / high_mass)
                continue
            low[-2], high[-2] = low_mass, high_mass
            score, low_left = pair_score(self, low, high)
            if score > best:
                best, position, goes_left = score, i + 1, low_left
        return best - base, position, goes_left

    def best_levels(
        self, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
    ) -> float:
        total = _totals(self.labels, self.weights, self.altered, rows)
        classes_present = 0
        for k in range(len(self.altered)):
            classes_present += total[k] * self.altered[k] > 0
        if classes_present < 2:
            return 0.0
        table = _level_sums(self.labels, self.weights, self.altered, rows, codes, len(sides))
        return best_subset(self, table, total, minbucket, floor, sides, self.stop)

    def pair_score(self, low: Floats, high: Floats) -> tuple[float, bool]:
        total = low_class = high_class = 0.0
        for k in range(len(self.altered)):
            low_share = self.altered[k] * low[k] / low[-2] if low[-2] > 0 else 0.0
            high_share = self.altered[k] * high[k] / high[-2] if high[-2] > 0 else 0.0
            total += low[-2] * impurity(low_share, self.information)
            total += high[-2] * impurity(high_share, self.information)
            low_class += low_share * k
            high_class += high_share * k
        return -total, low_class < high_class


class TwoClasses(Classes):
    """With two classes the sums fit in registers, and levels can be ranked."""

    def best_cut(
        self, rows: Entries, variable: int, minbucket: int, floor: float
    ) -> tuple[float, int, bool]:
        labels, weights, altered = self.labels, self.weights, self.altered
        high = _totals(labels, weights, altered, rows)
        low, mass, second_mass = np.zeros(4), high[2], altered[1]
        base = best = pair_score(self, low, high)[0]
        share = second_mass * high[1] / mass
        # Gini's gain is 2 excess² mass / (low mass * high mass); chi-squared bounds information.
        unit = (share * (1 - share) if self.information else 0.5) / mass
        bar, position, goes_left = (floor - MARGIN * mass) * unit, 0, False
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
            promising = excess * excess > bar * low_mass * high_mass
            if promising & rises(rows[i + 1]) and i + 1 >= minbucket:
                low[0], low[1], low[2] = low_first, low_second, low_mass
                high[0], high[1], high[2] = high_first, high_second, high_mass
                score, low_left = pair_score(self, low, high)
                if score > best:
                    best, position, goes_left = score, i + 1, low_left
                    bar = (max(floor, best - base) - MARGIN * mass) * unit
        return best - base, position, goes_left

    def best_levels(
        self, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
    ) -> float:
        total = _totals(self.labels, self.weights, self.altered, rows)
        table = _level_sums(self.labels, self.weights, self.altered, rows, codes, len(sides))
        shares = np.zeros(len(sides))
        for level in range(len(sides)):
            shares[level] = table[level, 0] / table[level, 2] if table[level, 2] > 0 else 0.0
        return best_prefix(self, table, total, shares, minbucket, sides)


@kernel
def _totals(labels: Integers, weights: Floats, altered: Floats, rows: Entries) -> Floats:
    sums, first, second, mass = np.zeros(len(altered) + 2), 0.0, 0.0, 0.0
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
    return sums


@kernel
def _level_sums(
    labels: Integers, weights: Floats, altered: Floats, rows: Entries, codes: Floats, levels: int
) -> Floats:
    table = np.zeros((levels, len(altered) + 2))
    for i in range(len(rows)):
        row = row_of(rows[i])
        level, label, weight = level_of(codes, row), labels[row], weight_of(weights, row)
        table[level, label] += weight
        table[level, -2] += altered[label] * weight
        table[level, -1] += 1
    return table


@kernel
def impurity(share: float, information: bool) -> float:
    if information:
        return -share * np.log(share) if share > 0 else 0.0
    return share * (1 - share)
