"""The two impurities of an Aitchison tree, as criteria for the tree engine.

`y` has a row for each isometric coordinate, so Aitchison distances are Euclidean ones. A node's
value is the mean of its coordinates.
"""

from typing import NamedTuple, Self

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import kernel
from statmine._trees.engine.anova import centre_and_spread, gather
from statmine._trees.engine.layout import (
    STAY,
    TRAINING,
    ZERO,
    Data,
    Entries,
    Sides,
    level_of,
    list_of,
    rises,
    row_of,
    weight_of,
)
from statmine._trees.engine.levels import best_subset, try_subsets
from statmine.compositions._pairs import distances, dot, sum_below

_NOTHING = np.empty((0, 0))


class Squares(NamedTuple):
    """The sum of squared distances to the centre. The left child is lower in the last coordinate.

    A group's sums are its deviations in each coordinate, its weight and its number of rows.
    """

    y: Floats
    weights: Floats
    scratch: Floats = _NOTHING
    stop: Flags = np.zeros(1, bool)

    @property
    def width(self) -> int:
        return len(self.y)

    def for_tree(self, training: Flags, variables: int, stop: Flags) -> Self:
        return self._replace(scratch=np.empty((2, len(training))), stop=stop)

    def evaluate(self, rows: Entries, value: Floats) -> tuple[float, float]:
        weight = risk = 0.0
        for k in range(len(self.y)):
            weight, squares = centre_and_spread(
                self.y[k], self.weights, rows, self.scratch[0], value[k:]
            )
            risk += squares
        return weight, risk

    def error(self, row: int, value: Floats) -> float:
        squares = 0.0
        for k in range(len(self.y)):
            squares += (self.y[k, row] - value[k]) ** 2
        return squares

    def best_cut(
        self, rows: Entries, variable: int, minbucket: int, floor: float
    ) -> tuple[float, int, bool]:
        weights, sums, gains = self.weights, self.scratch[0], self.scratch[1]
        total = low_weight = 0.0
        for k in range(len(self.y)):
            total, mean = gather(self.y[k], weights, rows, sums)
            low_sum = 0.0
            for i in range(len(rows)):
                low_sum += (sums[i] - mean) * weight_of(weights, row_of(rows[i]))
                sums[i], gains[i] = low_sum, low_sum * low_sum + (gains[i] if k else 0.0)
        for i in range(len(rows)):
            low_weight += weight_of(weights, row_of(rows[i]))
            gains[i] *= total / (low_weight * (total - low_weight)) if low_weight < total else 0.0
        gain, position = _largest(gains, rows, minbucket)
        return gain, position, sums[position - 1] < 0

    def best_levels(
        self, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
    ) -> float:
        weights, gathered, width = self.weights, self.scratch[0], len(self.y) + 2
        table, total = np.zeros((len(sides), width)), np.zeros(width)
        for k in range(len(self.y)):
            mean = gather(self.y[k], weights, rows, gathered)[1]
            for i in range(len(rows)):
                row = row_of(rows[i])
                table[level_of(codes, row), k] += (gathered[i] - mean) * weight_of(weights, row)
        for i in range(len(rows)):
            row = row_of(rows[i])
            table[level_of(codes, row), -2] += weight_of(weights, row)
            table[level_of(codes, row), -1] += 1
        _add_rows(table, total)
        return _rounded(best_subset(self, table, total, minbucket, floor, sides, self.stop))

    def pair_score(self, low: Floats, high: Floats) -> tuple[float, bool]:
        score = 0.0
        for group in (low, high):
            for k in range(len(group) - 2):
                score += group[k] * group[k] / group[-2] if group[-1] and group[-2] > 0 else 0.0
        return score, low[-3] < high[-3]


class Distances(NamedTuple):
    """The node's weight times its mean distance over pairs. The low side of a cut goes left.

    A group's sums are a flag for each level that it holds, its rows' distance to each level, its
    weight, its sum of squared weights and its number of rows.
    """

    y: Floats
    weights: Floats
    points: Floats = _NOTHING  # some rows' coordinates side by side, then their weights
    gains: Floats = _NOTHING  # of each variable's cuts, from `survey`
    scratch: Floats = np.empty(0)
    node: Floats = np.empty(0)  # the rows and the weight of the node that was evaluated last
    stop: Flags = np.zeros(1, bool)

    @property
    def width(self) -> int:
        return len(self.y)

    def for_tree(self, training: Flags, variables: int, stop: Flags) -> Self:
        rows = len(training)
        points, gains = np.empty((len(self.y) + 1, rows + 1)), np.empty((variables, rows))
        return self._replace(
            points=points, gains=gains, scratch=np.empty(rows), node=np.empty(2), stop=stop
        )

    def evaluate(self, rows: Entries, value: Floats) -> tuple[float, float]:
        points, scratch = self.points, self.scratch
        for k in range(len(self.y)):
            value[k] = gather(self.y[k], self.weights, rows, scratch)[1]
        _place(self.y, self.weights, rows, points)
        weight = pair_weight = pair_sum = 0.0
        for i in range(len(rows)):
            if self.stop[0]:
                break
            pair_sum += distances(points, i, ZERO, i, scratch)
            pair_weight += weight * points[-1, i]
            weight += points[-1, i]
        self.node[0], self.node[1] = len(rows), weight
        return weight, _risk(weight, pair_sum, pair_weight)

    def error(self, row: int, value: Floats) -> float:
        points, count = self.points, int(self.node[0])
        for k in range(len(self.y)):
            points[k, count] = self.y[k, row]
        points[-1, count] = 1 / self.node[1]
        return distances(points, count, ZERO, count, self.scratch)

    def survey(self, data: Data, lists: Entries, spans: Integers) -> None:
        """Score every cut of every variable, from one pass over the pairs.

        The low side's sum over pairs grows by each row's distance to the rows that rank below it.
        """
        training, variables = list_of(lists, spans, TRAINING), len(data.levels)
        _place(self.y, self.weights, training, self.points)
        places, count = self.scratch, 0
        for i in range(len(training)):
            places[row_of(training[i])] = i
        # A variable with gaps is also ranked downwards, as the high side is then not all the rest.
        ranks, first = np.empty((2 * variables, len(training))), np.empty(variables + 1, np.int64)
        for variable in range(variables):
            rows, first[variable] = list_of(lists, spans, variable), count
            if data.levels[variable] == 0:
                count += _rank(rows, places, ranks[count:])
        first[variables] = count
        below, everything = sum_below(self.points, ranks[:count], self.stop)
        for variable in range(variables):
            own = below[first[variable] : first[variable + 1]]
            if len(own):
                rows = list_of(lists, spans, variable)
                _score_cuts(rows, places, self.points[-1], own, everything, self.gains[variable])

    def best_cut(
        self, rows: Entries, variable: int, minbucket: int, floor: float
    ) -> tuple[float, int, bool]:
        gain, position = _largest(self.gains[variable], rows, minbucket)
        return gain, position, True

    def best_levels(
        self, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
    ) -> float:
        grouped, present, starts = _by_level(rows, codes, len(sides))
        points, count = self.points, len(present)
        _place(self.y, self.weights, grouped, points)
        table, total = np.zeros((count, 2 * count + 3)), np.zeros(2 * count + 3)
        for level in range(count):
            table[level, level] = 1
            for i in range(starts[level], starts[level + 1]):
                if self.stop[0]:
                    return 0.0
                for other in range(level + 1):
                    half = (
                        distances(points, i, starts[other], min(starts[other + 1], i), self.scratch)
                        / 2
                    )
                    table[level, count + other] += half
                    table[other, count + level] += half
                table[level, -3] += points[-1, i]
                table[level, -2] += points[-1, i] ** 2
                table[level, -1] += 1
        _add_rows(table, total)
        gain = try_subsets(self, table, total, minbucket, sides[:count])
        for place in range(count - 1, -1, -1):
            side, sides[place] = sides[place], STAY
            sides[present[place]] = side
        return _rounded(gain)

    def pair_score(self, low: Floats, high: Floats) -> tuple[float, bool]:
        count, risk = (len(low) - 3) // 2, 0.0
        for group in (low, high):
            if group[-1] > 1:
                pair_sum = dot(group[:count], group[count:])
                risk += _risk(group[-3], pair_sum, (group[-3] ** 2 - group[-2]) / 2)
        return -risk, low[0] > 0


@kernel
def _risk(weight: float, pair_sum: float, pair_weight: float) -> float:
    return weight * pair_sum / pair_weight if pair_weight > 0 else 0.0


@kernel
def _rounded(gain: float) -> float:
    """To 36 bits, so that of two equal splits the first wins, however their sums were rounded."""
    scaled = gain * (2.0**17 + 1)
    return scaled - (scaled - gain)


@kernel
def _largest(gains: Floats, rows: Entries, minbucket: int) -> tuple[float, int]:
    """The best gain, and the rows below its cut. `gains[i]` is that of a cut after row i."""
    best, position = 0.0, 0
    for i in range(minbucket - 1, len(rows) - minbucket):
        if (gains[i] > best) & rises(rows[i + 1]) and _rounded(gains[i]) > best:
            best, position = _rounded(gains[i]), i + 1
    return best, position


@kernel
def _add_rows(table: Floats, total: Floats) -> None:
    for level in range(len(table)):
        for column in range(len(total)):
            total[column] += table[level, column]


@kernel
def _place(y: Floats, weights: Floats, rows: Entries, points: Floats) -> None:
    for i in range(len(rows)):
        for k in range(len(y)):
            points[k, i] = y[k, row_of(rows[i])]
        points[-1, i] = weight_of(weights, row_of(rows[i]))


@kernel
def _rank(rows: Entries, places: Floats, ranks: Floats) -> int:
    """Write each place's rank upwards, and downwards if some have none. Returns 1 or 2."""
    for place in range(ranks.shape[1]):
        ranks[0, place] = ranks[1, place] = np.nan
    for i in range(len(rows)):
        place = int(places[row_of(rows[i])])
        ranks[0, place], ranks[1, place] = i, -i
    return 1 if len(rows) == ranks.shape[1] else 2


@kernel
def _score_cuts(
    rows: Entries, places: Floats, weights: Floats, below: Floats, everything: Floats, gains: Floats
) -> None:
    """The risk of all rows, less that of the high side and then that of the low side."""
    weight = pair_weight = pair_sum = risk = 0.0
    for i in range(len(rows) - 1, -1, -1):
        gains[i], place = -risk, int(places[row_of(rows[i])])
        pair_sum += below[1, place] if len(below) > 1 else everything[place] - below[0, place]
        pair_weight += weight * weights[place]
        weight += weights[place]
        risk = _risk(weight, pair_sum, pair_weight)
    weight = pair_weight = pair_sum = 0.0
    for i in range(len(rows)):
        place = int(places[row_of(rows[i])])
        pair_sum += below[0, place]
        pair_weight += weight * weights[place]
        weight += weights[place]
        gains[i] += risk - _risk(weight, pair_sum, pair_weight)


@kernel
def _by_level(rows: Entries, codes: Floats, levels: int) -> tuple[Entries, Integers, Integers]:
    """The rows grouped by level, the levels that have any, and where each of those begins."""
    sizes, present = np.zeros(levels, np.int64), np.empty(levels, np.int64)
    for i in range(len(rows)):
        sizes[level_of(codes, row_of(rows[i]))] += 1
    starts, free, count = np.zeros(levels + 1, np.int64), np.empty(levels, np.int64), 0
    for level in range(levels):
        if sizes[level]:
            present[count], free[level] = level, starts[count]
            starts[count + 1] = starts[count] + sizes[level]
            count += 1
    grouped = np.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        level = level_of(codes, row_of(rows[i]))
        grouped[free[level]] = rows[i]
        free[level] += 1
    return grouped, present[:count], starts
