"""Event rates. A group's sums are its events, its exposure and its number of rows."""

from typing import NamedTuple, Self

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.compiled import kernel
from statmine._trees.engine.criterion import MARGIN
from statmine._trees.engine.layout import (
    Entries,
    Sides,
    entries_of,
    level_of,
    rises,
    row_of,
    weight_of,
)
from statmine._trees.engine.levels import best_prefix


class Poisson(NamedTuple):
    """A node's value is its shrunken rate and its events, and its risk the deviance."""

    y: Floats  # (rows, exposure or events)
    weights: Floats
    prior_events: float
    root_errors: bool
    prior_exposure: float = 0.0

    @property
    def width(self) -> int:
        return 2

    def for_tree(self, training: Flags, variables: int, stop: Flags) -> Self:
        """Rates shrink towards that of the tree's own rows."""
        rows = entries_of(np.flatnonzero(training))
        events, exposure = _totals(self.y, self.weights, rows)
        prior = self.prior_events / (events / exposure) if events else np.inf
        return self._replace(prior_exposure=prior)

    def evaluate(self, rows: Entries, value: Floats) -> tuple[float, float]:
        y, weights = self.y, self.weights
        events, exposure = _totals(y, weights, rows)
        rate = (events + self.prior_events) / (exposure + self.prior_exposure)
        value[0], value[1] = rate, events
        total = half_deviance = 0.0
        for i in range(len(rows)):
            row = row_of(rows[i])
            weight, expected, observed = weight_of(weights, row), rate * y[row, 0], y[row, 1]
            total += weight
            half_deviance += (expected - observed) * weight
            if observed > 0 and weight > 0:
                half_deviance -= observed * np.log(expected / observed) * weight
        return total, max(2 * half_deviance, 0.0)

    def error(self, row: int, value: Floats) -> float:
        expected, observed = value[0] * self.y[row, 0], self.y[row, 1]
        if self.root_errors:
            return (np.sqrt(observed) - np.sqrt(expected)) ** 2
        return 2 * (expected - observed + _log_likelihood(observed, expected))

    def best_cut(
        self, rows: Entries, variable: int, minbucket: int, floor: float
    ) -> tuple[float, int, bool]:
        y, weights = self.y, self.weights
        events, exposure = high_events, high_exposure = _totals(y, weights, rows)
        base = best = 2 * _log_likelihood(events, exposure)
        rate, low_events, low_exposure = events / exposure, 0.0, 0.0
        # The gain is at most twice Pearson's chi-squared, which needs no logarithm.
        unit, margin = rate / exposure / 2, MARGIN * (events + abs(base))
        bar, position, goes_left = (floor - margin) * unit, 0, False
        for i in range(len(rows) - minbucket):
            row = row_of(rows[i])
            weight = weight_of(weights, row)
            time, count = y[row, 0] * weight, y[row, 1] * weight
            low_events, high_events = low_events + count, high_events - count
            low_exposure, high_exposure = low_exposure + time, high_exposure - time
            excess = low_events - rate * low_exposure
            promising = excess * excess > bar * low_exposure * high_exposure
            if promising & rises(rows[i + 1]) and i + 1 >= minbucket:
                score, low_left = _score(low_events, low_exposure, high_events, high_exposure)
                if score > best:
                    best, position, goes_left = score, i + 1, low_left
                    bar = (max(floor, best - base) - margin) * unit
        return best - base, position, goes_left

    def best_levels(
        self, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
    ) -> float:
        y, weights = self.y, self.weights
        table, total, keys = np.zeros((len(sides), 3)), np.zeros(3), np.zeros(len(sides))
        total[0], total[1] = _totals(y, weights, rows)
        total[2] = len(rows)
        for i in range(len(rows)):
            row = row_of(rows[i])
            level, weight = level_of(codes, row), weight_of(weights, row)
            table[level, 0] += y[row, 1] * weight
            table[level, 1] += y[row, 0] * weight
            table[level, 2] += 1
        for level in range(len(sides)):
            keys[level] = -table[level, 0] / table[level, 1]
        return best_prefix(self, table, total, keys, minbucket, sides)

    def pair_score(self, low: Floats, high: Floats) -> tuple[float, bool]:
        return _score(low[0], low[1], high[0], high[1])


@kernel
def _totals(y: Floats, weights: Floats, rows: Entries) -> tuple[float, float]:
    events = exposure = 0.0
    for i in range(len(rows)):
        row = row_of(rows[i])
        events += y[row, 1] * weight_of(weights, row)
        exposure += y[row, 0] * weight_of(weights, row)
    return events, exposure


@kernel
def _log_likelihood(events: float, exposure: float) -> float:
    return events * np.log(events / exposure) if events > 0 else 0.0


@kernel
def _score(
    low_events: float, low_exposure: float, high_events: float, high_exposure: float
) -> tuple[float, bool]:
    if high_exposure <= 0:  # lost to rounding beside a vastly longer exposure
        return -np.inf, False
    score = _log_likelihood(low_events, low_exposure) + _log_likelihood(high_events, high_exposure)
    return 2 * score, low_events / low_exposure < high_events / high_exposure
