"""The Hodges-Lehmann estimate, and the interval that inverts a Wilcoxon test."""

import math
import sys
from dataclasses import replace

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import InputError, warn
from statmine._core.magnitude import unit_of
from statmine.stats._rank_laws import RankStatistic, signed_rank, tie_sum
from statmine.stats._tails import Tails


class _Differences:
    """Every x - y, or every mean of two values of x, searched without being stored."""

    def __init__(self, x: Floats, y: Floats | None) -> None:
        self.one_sample = y is None
        self.unit = unit_of(x) if y is None else max(unit_of(x), unit_of(y))
        x, y = (x / 2, -x / 2) if y is None else (x, y)
        self.x, self.x_counts = np.unique(x / self.unit, return_counts=True)
        self.y, self.y_counts = np.unique(y / self.unit, return_counts=True)
        self.y_below = np.append(0, np.cumsum(self.y_counts))
        self.ends = self.x[0] - self.y[-1], self.x[-1] - self.y[0]

    def above(self, shift: float) -> float:
        count = float(self.x_counts @ self.y_below[self.y.searchsorted(self.x - shift)])
        return (count + self.x_counts[2 * self.x > shift].sum()) / 2 if self.one_sample else count

    def where_above(self, count: int) -> float:
        """The difference at which the number of greater ones falls to `count` or below."""
        from scipy.optimize import brentq

        (low, high), edge = self.ends, count + 0.5
        if self.above(low) < edge or self.above(high) > edge:
            return float((low if self.above(low) < edge else high) * self.unit)
        sizes = np.abs(np.append(self.x, self.y))
        precision = max(sys.float_info.epsilon * sizes[sizes > 0].min(), sys.float_info.min)
        root = brentq(lambda at: self.above(at) - edge, low, high, xtol=precision, maxiter=10_000)
        beside = self.y.searchsorted(self.x - root) - np.array([[0], [1]])
        near = (self.x - self.y.take(beside, mode="clip")).ravel()
        return float(near[np.abs(near - root).argmin()] * self.unit)

    def variance(self, sizes: tuple[int, ...]) -> float:
        """Of the statistic after a shift, which leaves only the ties within each sample."""
        n = sum(sizes)
        if self.one_sample:
            return n * (n + 1) * (2 * n + 1) / 24 - tie_sum(self.x_counts) / 48
        ties = tie_sum(self.x_counts) + tie_sum(self.y_counts)
        return math.prod(sizes) / 12 * (n + 1 - ties / (n * (n - 1)))


def shift_interval(
    x: Floats, y: Floats | None, statistic: RankStatistic, tails: Tails, exact: bool, correct: bool
) -> tuple[float, dict[str, object]]:
    """The estimate, and the interval as fields of an `HTest`."""
    from scipy.special import ndtri

    if not all(np.isfinite(side).all() for side in (x, y) if side is not None):
        raise InputError("An interval needs finite values. Drop the infinite ones, or `conf_int`.")
    if not len(x):
        return math.nan, {"conf_int": (math.nan, math.nan), "conf_level": tails.level}
    differences, pairs, asked = _Differences(x, y), statistic.pairs, tails.level
    if exact:
        chances = statistic.exact_chances()
        # The margin keeps a chance that equals the level, but for rounding, on one side.
        outside = max(int(chances.searchsorted(tails.beyond * (1 - 1e-12))), 1) - 1
        if chances[0] > tails.beyond * (1 + 1e-12):
            tails = replace(tails, level=float(1 - tails.sides * chances[0]))
    else:
        if y is None:
            tails = _reachable(x, tails, correct)
        spread = math.sqrt(differences.variance(statistic.sizes))
        margin = correct / 2 - ndtri(tails.beyond) * spread if tails.level else 0
        outside = math.floor(pairs / 2 - margin)
    estimate = sum(differences.where_above(count) / 2 for count in ((pairs - 1) // 2, pairs // 2))
    if tails.level < asked:
        warn(f"So few values allow no {asked:.4g} interval. This one's level is {tails.level:.4g}.")
    low = -math.inf if tails.alternative == "less" else differences.where_above(pairs - 1 - outside)
    high = math.inf if tails.alternative == "greater" else differences.where_above(outside)
    return estimate, tails.interval(*((low, high) if tails.level else (estimate, estimate)))


def _reachable(x: Floats, tails: Tails, correct: bool) -> Tails:
    """As in R, the error rate doubles until the test rejects the extremes of the sample."""
    ends = {"greater": [x.min()], "less": [x.max()]}.get(tails.alternative, [x.min(), x.max()])
    sizes = [abs(signed_rank(x - end).z(tails, correct)) for end in ends]
    chance = math.erfc(np.min(sizes) / math.sqrt(2)) / 2
    while tails.level > 0 and not chance <= tails.beyond:
        tails = replace(tails, level=max(2 * tails.level - 1, 0.0))
    return tails
