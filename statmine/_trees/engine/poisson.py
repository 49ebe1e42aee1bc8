"""Event rates. A group's sums are its events, its exposure and its number of rows."""

from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.compiled import entry_point, inner, read_only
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
from statmine._trees.engine.layout import (
    Entries,
    Sides,
    entries_of,
    is_new_value,
    level_of,
    row_of,
    weight_of,
)
from statmine._trees.engine.levels import best_prefix, clear_levels
from statmine._trees.engine.linking import by_address

# The columns of `y`, and of the parameters, which are the prior's.
_EXPOSURE, _EVENTS = 0, 1


@dataclass(frozen=True)
class Poisson(Criterion):
    """A node's value is its shrunken rate and its events, and its risk the deviance."""

    y: Floats  # (rows, exposure or events)
    weights: Floats
    prior_events: float
    root_errors: bool

    @property
    def width(self) -> int:
        return 2

    @property
    def group_width(self) -> int:
        return 3

    def kernels(self, most_levels: int) -> Kernels:
        error = _root_error if self.root_errors else _deviance
        return Kernels(_evaluate, _best_cut, _best_levels, best_prefix, _pair_score, error)

    def arrays(self, rows: int, variables: int) -> Arrays:
        return Arrays(np.empty((0, 0)), self.weights, self.y)

    def for_rows(self, response: Response, training: Flags) -> Response:
        """Rates shrink towards that of the tree's own rows."""
        events, exposure = _totals(self.y, self.weights, entries_of(np.flatnonzero(training)))
        prior_exposure = self.prior_events / (events / exposure) if events else np.inf
        prior = read_only([[prior_exposure, self.prior_events]])
        return response._replace(scoring=response.scoring._replace(parameters=prior))


@by_address
def _evaluate(response: Response, rows: Entries, value: Floats) -> tuple[float, float]:
    y, weights, prior = response.y, response.weights, response.scoring.parameters
    events, exposure = _totals(y, weights, rows)
    rate = (events + prior[0, _EVENTS]) / (exposure + prior[0, _EXPOSURE])
    value[0], value[1] = rate, events
    total = half_deviance = 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        weight = weight_of(weights, row)
        expected, observed = rate * y[row, _EXPOSURE], y[row, _EVENTS]
        total += weight
        half_deviance += (expected - observed) * weight
        if observed > 0 and weight > 0:
            half_deviance -= observed * np.log(expected / observed) * weight
    return total, max(2 * half_deviance, 0.0)


@by_address
def _deviance(response: Response, row: int, value: Floats) -> float:
    expected, observed = value[0] * response.y[row, _EXPOSURE], response.y[row, _EVENTS]
    return 2 * (expected - observed + _log_likelihood(observed, expected))


@by_address
def _root_error(response: Response, row: int, value: Floats) -> float:
    residual = np.sqrt(response.y[row, _EVENTS]) - np.sqrt(value[0] * response.y[row, _EXPOSURE])
    return residual * residual


@by_address
def _best_cut(
    response: Response, rows: Entries, variable: int, minbucket: int, to_beat: float
) -> tuple[float, int, bool]:
    y, weights = response.y, response.weights
    events, exposure = high_events, high_exposure = _totals(y, weights, rows)
    base = best = 2 * _log_likelihood(events, exposure)
    rate, low_events, low_exposure = events / exposure, 0.0, 0.0
    # The gain is at most twice Pearson's chi-squared, which needs no logarithm.
    unit, margin = rate / exposure / 2, MARGIN * (events + abs(base))
    threshold, position, goes_left = (to_beat - margin) * unit, 0, False
    for i in range(len(rows) - minbucket):
        row = row_of(rows[i])
        weight = weight_of(weights, row)
        time, count = y[row, _EXPOSURE] * weight, y[row, _EVENTS] * weight
        low_events, high_events = low_events + count, high_events - count
        low_exposure, high_exposure = low_exposure + time, high_exposure - time
        excess = low_events - rate * low_exposure
        promising = excess * excess > threshold * low_exposure * high_exposure
        if promising & is_new_value(rows[i + 1]) and i + 1 >= minbucket:
            score, low_left = _score(low_events, low_exposure, high_events, high_exposure)
            if score > best:
                best, position, goes_left = score, i + 1, low_left
                threshold = (max(to_beat, best - base) - margin) * unit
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
    y, weights, table = response.y, response.weights, levels.table
    clear_levels(levels, len(sides))
    levels.sums[TOTAL, 0], levels.sums[TOTAL, 1] = _totals(y, weights, rows)
    levels.sums[TOTAL, 2] = len(rows)
    for i in range(len(rows)):
        row = row_of(rows[i])
        level, weight = level_of(codes, row), weight_of(weights, row)
        table[level, 0] += y[row, _EVENTS] * weight
        table[level, 1] += y[row, _EXPOSURE] * weight
        table[level, 2] += 1
    for code in range(len(sides)):
        levels.keys[code] = -table[code, 0] / table[code, 1]
    return group_levels(response, levels, minbucket, to_beat, sides)


@by_address
def _pair_score(scoring: Scoring, low: Floats, high: Floats) -> tuple[float, bool]:
    return _score(low[0], low[1], high[0], high[1])


@entry_point
def _totals(y: Floats, weights: Floats, rows: Entries) -> tuple[float, float]:
    events = exposure = 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        events += y[row, _EVENTS] * weight_of(weights, row)
        exposure += y[row, _EXPOSURE] * weight_of(weights, row)
    return events, exposure


@inner
def _log_likelihood(events: float, exposure: float) -> float:
    return events * np.log(events / exposure) if events > 0 else 0.0


@inner
def _score(
    low_events: float, low_exposure: float, high_events: float, high_exposure: float
) -> tuple[float, bool]:
    if high_exposure <= 0:  # lost to rounding beside a vastly longer exposure
        return -np.inf, False
    score = _log_likelihood(low_events, low_exposure) + _log_likelihood(high_events, high_exposure)
    return 2 * score, low_events / low_exposure < high_events / high_exposure
