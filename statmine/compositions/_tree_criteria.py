"""The two impurities of an Aitchison tree, as criteria for the tree engine.

`y` has a row for each isometric coordinate, so Aitchison distances are Euclidean ones. A node's
value is the mean of its coordinates.
"""

from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import inner, kernel
from statmine._trees.engine.anova import between_squares, gather, weight_mean_squares
from statmine._trees.engine.criterion import (
    TOTAL,
    Arrays,
    Criterion,
    Kernels,
    Levels,
    Response,
    Scoring,
    group_levels,
)
from statmine._trees.engine.layout import (
    STAY,
    TRAINING,
    ZERO,
    Entries,
    Sides,
    as_int,
    is_new_value,
    level_of,
    row_of,
    span_of,
    weight_of,
)
from statmine._trees.engine.levels import best_on_main_axis, clear_levels, exact_search, try_subsets
from statmine._trees.engine.linking import allocating_by_address, by_address
from statmine.compositions._pairs import distances, dot, sum_below

# The last rows of the scratch space of `Distances`. `_NODE` holds the rows and the weight of the
# node that was evaluated last.
_SPARE, _NODE = -2, -1
_SPLITTER = 2.0**17 + 1  # as in Veltkamp's splitting, it drops the last 17 bits


@dataclass(frozen=True)
class Squares(Criterion):
    """The sum of squared distances to the centre. The left child is lower in the last coordinate.

    A group's sums are its deviations in each coordinate, its weight and its number of rows.
    """

    y: Floats
    weights: Floats
    exact: bool = True  # whether every grouping of a factor's levels is considered

    @property
    def width(self) -> int:
        return len(self.y)

    def kernels(self, most_levels: int) -> Kernels:
        search = exact_search(most_levels) if self.exact else best_on_main_axis
        return Kernels(
            _squares, _squares_cut, _squares_levels, search, between_squares, _squared_distance
        )

    def arrays(self, rows: int, variables: int) -> Arrays:
        return Arrays(np.empty((2, rows)), self.weights, self.y)


@dataclass(frozen=True)
class Distances(Criterion):
    """The node's weight times its mean distance over pairs. The low side of a cut goes left.

    A group's sums are a flag for each level that it holds, its rows' distance to each level, its
    weight, its sum of squared weights and its number of rows.
    """

    y: Floats
    weights: Floats

    @property
    def width(self) -> int:
        return len(self.y)

    def kernels(self, most_levels: int) -> Kernels:
        return Kernels(
            _distances,
            _distances_cut,
            _distances_levels,
            try_subsets,
            _distances_score,
            _mean_distance,
            _score_all_cuts,
        )

    def arrays(self, rows: int, variables: int) -> Arrays:
        """Scratch: some rows' coordinates, their weights, each variable's gains, and two more."""
        scratch = np.empty((len(self.y) + 1 + variables + 2, rows + 1))
        return Arrays(scratch, self.weights, self.y)


@by_address
def _squares(response: Response, rows: Entries, value: Floats) -> tuple[float, float]:
    weight = risk = 0.0
    for k in range(len(value)):
        weight, value[k], squares = weight_mean_squares(
            response.y[k], response.weights, rows, response.scratch[0]
        )
        risk += squares
    return weight, risk


@by_address
def _squared_distance(response: Response, row: int, value: Floats) -> float:
    squares = 0.0
    for k in range(len(value)):
        squares += (response.y[k, row] - value[k]) * (response.y[k, row] - value[k])
    return squares


@by_address
def _squares_cut(
    response: Response, rows: Entries, variable: int, minbucket: int, to_beat: float
) -> tuple[float, int, bool]:
    weights, sums, gains = response.weights, response.scratch[0], response.scratch[1]
    total = low_weight = 0.0
    for k in range(len(response.y)):
        total, mean = gather(response.y[k], weights, rows, sums)
        low_sum = 0.0
        for i in range(len(rows)):
            low_sum += (sums[i] - mean) * weight_of(weights, row_of(rows[i]))
            sums[i], gains[i] = low_sum, low_sum * low_sum + (gains[i] if k else 0.0)
    for i in range(len(rows)):
        low_weight += weight_of(weights, row_of(rows[i]))
        gains[i] *= total / (low_weight * (total - low_weight)) if low_weight < total else 0.0
    gain, position = _largest(gains, rows, minbucket)
    return gain, position, sums[position - 1] < 0


@by_address
def _squares_levels(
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
    for k in range(len(response.y)):
        mean = gather(response.y[k], weights, rows, gathered)[1]
        for i in range(len(rows)):
            row = row_of(rows[i])
            table[level_of(codes, row), k] += (gathered[i] - mean) * weight_of(weights, row)
    for i in range(len(rows)):
        row = row_of(rows[i])
        table[level_of(codes, row), -2] += weight_of(weights, row)
        table[level_of(codes, row), -1] += 1
    _add_up(levels, len(sides))
    return _rounded(group_levels(response, levels, minbucket, to_beat, sides))


@by_address
def _distances(response: Response, rows: Entries, value: Floats) -> tuple[float, float]:
    y, scratch = response.y, response.scratch
    points, spare = scratch[: len(y) + 1], scratch[_SPARE]
    for k in range(len(y)):
        value[k] = gather(y[k], response.weights, rows, spare)[1]
    _place(y, response.weights, rows, points)
    weight = pair_weight = pair_sum = 0.0
    for i in range(len(rows)):
        if response.stop[0]:
            break
        pair_sum += distances(points, i, ZERO, i, spare)
        pair_weight += weight * points[-1, i]
        weight += points[-1, i]
    scratch[_NODE, 0], scratch[_NODE, 1] = len(rows), weight
    return weight, _risk(weight, pair_sum, pair_weight)


@by_address
def _mean_distance(response: Response, row: int, value: Floats) -> float:
    y, scratch = response.y, response.scratch
    points, count = scratch[: len(y) + 1], as_int(scratch[_NODE, 0])
    for k in range(len(y)):
        points[k, count] = y[k, row]
    points[-1, count] = 1 / scratch[_NODE, 1]
    return distances(points, count, ZERO, count, scratch[_SPARE])


@allocating_by_address
def _score_all_cuts(response: Response, levels: Integers, lists: Entries, spans: Integers) -> None:
    """Score every cut of every variable, from one pass over the pairs.

    The low side's sum over pairs grows by each row's distance to the rows that rank below it.
    """
    training, variables, scratch = lists[span_of(spans, TRAINING)], len(levels), response.scratch
    points, places, count = scratch[: len(response.y) + 1], scratch[_SPARE], 0
    _place(response.y, response.weights, training, points)
    for i in range(len(training)):
        places[row_of(training[i])] = i
    # A variable with gaps is also ranked downwards, as the high side is then not all the rest.
    ranks, first = np.zeros((2 * variables, len(training))), np.zeros(variables + 1, np.int64)
    for variable in range(variables):
        first[variable] = count
        if levels[variable] == 0:
            count += _rank(lists[span_of(spans, variable)], places, ranks[count:])
    first[variables] = count
    below, everything = sum_below(points, ranks[:count], response.stop)
    for variable in range(variables):
        own = below[first[variable] : first[variable + 1]]
        if len(own):
            rows, gains = lists[span_of(spans, variable)], scratch[len(points) + variable]
            _score_cuts(rows, places, points[-1], own, everything, gains)


@by_address
def _distances_cut(
    response: Response, rows: Entries, variable: int, minbucket: int, to_beat: float
) -> tuple[float, int, bool]:
    gain, position = _largest(response.scratch[len(response.y) + 1 + variable], rows, minbucket)
    return gain, position, True


@allocating_by_address
def _distances_levels(
    response: Response,
    levels: Levels,
    rows: Entries,
    codes: Floats,
    minbucket: int,
    to_beat: float,
    sides: Sides,
) -> float:
    grouped, present, starts = _by_level(rows, codes, len(sides))
    points, spare = response.scratch[: len(response.y) + 1], response.scratch[_SPARE]
    _place(response.y, response.weights, grouped, points)
    count = len(present)
    table = np.zeros((count, 2 * count + 3))
    for level in range(count):
        table[level, level] = 1
        for i in range(starts[level], starts[level + 1]):
            if response.stop[0]:
                return 0.0
            for other in range(level + 1):
                half = distances(points, i, starts[other], min(starts[other + 1], i), spare) / 2
                table[level, count + other] += half
                table[other, count + level] += half
            table[level, -3] += points[-1, i]
            table[level, -2] += points[-1, i] * points[-1, i]
            table[level, -1] += 1
    own = Levels(table, np.zeros((3, 2 * count + 3)), levels.keys, levels.order)
    _add_up(own, count)
    gain = group_levels(response, own, minbucket, to_beat, sides[:count])
    for place in range(count - 1, -1, -1):
        side, sides[place] = sides[place], STAY
        sides[present[place]] = side
    return _rounded(gain)


@by_address
def _distances_score(scoring: Scoring, low: Floats, high: Floats) -> tuple[float, bool]:
    count, risk = (len(low) - 3) // 2, 0.0
    for group in (low, high):
        if group[-1] > 1:
            pair_sum = dot(group[:count], group[count:])
            risk += _risk(group[-3], pair_sum, (group[-3] * group[-3] - group[-2]) / 2)
    return -risk, low[0] > 0


@inner
def _risk(weight: float, pair_sum: float, pair_weight: float) -> float:
    return weight * pair_sum / pair_weight if pair_weight > 0 else 0.0


@inner
def _rounded(gain: float) -> float:
    """To 36 bits, so that of two equal splits the first wins, however their sums were rounded."""
    scaled = gain * _SPLITTER
    return scaled - (scaled - gain)


@inner
def _largest(gains: Floats, rows: Entries, minbucket: int) -> tuple[float, int]:
    """The best gain, and the rows below its cut. `gains[i]` is that of a cut after row i."""
    best, position = 0.0, 0
    for i in range(minbucket - 1, len(rows) - minbucket):
        if (gains[i] > best) & is_new_value(rows[i + 1]) and _rounded(gains[i]) > best:
            best, position = _rounded(gains[i]), i + 1
    return best, position


@inner
def _add_up(levels: Levels, count: int) -> None:
    for level in range(count):
        for column in range(levels.table.shape[1]):
            levels.sums[TOTAL, column] += levels.table[level, column]


@inner
def _place(y: Floats, weights: Floats, rows: Entries, points: Floats) -> None:
    for i in range(len(rows)):
        for k in range(len(y)):
            points[k, i] = y[k, row_of(rows[i])]
        points[-1, i] = weight_of(weights, row_of(rows[i]))


@inner
def _rank(rows: Entries, places: Floats, ranks: Floats) -> int:
    """Write each place's rank upwards, and downwards if some have none. Returns 1 or 2."""
    for place in range(ranks.shape[1]):
        ranks[0, place] = ranks[1, place] = np.nan
    for i in range(len(rows)):
        place = as_int(places[row_of(rows[i])])
        ranks[0, place], ranks[1, place] = i, -i
    return 1 if len(rows) == ranks.shape[1] else 2


@inner
def _score_cuts(
    rows: Entries, places: Floats, weights: Floats, below: Floats, everything: Floats, gains: Floats
) -> None:
    """The risk of all rows, less that of the high side and then that of the low side."""
    weight = pair_weight = pair_sum = risk = 0.0
    for i in range(len(rows) - 1, -1, -1):
        gains[i], place = -risk, as_int(places[row_of(rows[i])])
        pair_sum += below[1, place] if len(below) > 1 else everything[place] - below[0, place]
        pair_weight += weight * weights[place]
        weight += weights[place]
        risk = _risk(weight, pair_sum, pair_weight)
    weight = pair_weight = pair_sum = 0.0
    for i in range(len(rows)):
        place = as_int(places[row_of(rows[i])])
        pair_sum += below[0, place]
        pair_weight += weight * weights[place]
        weight += weights[place]
        gains[i] += risk - _risk(weight, pair_sum, pair_weight)


@kernel
def _by_level(rows: Entries, codes: Floats, levels: int) -> tuple[Entries, Integers, Integers]:
    """The rows grouped by level, the levels that have any, and where each of those begins."""
    sizes, present = np.zeros(levels, np.int64), np.zeros(levels, np.int64)
    for i in range(len(rows)):
        sizes[level_of(codes, row_of(rows[i]))] += 1
    starts, free, count = np.zeros(levels + 1, np.int64), np.zeros(levels, np.int64), 0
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
