"""Means and central moments, free of overflow and of cancellation.

Values are scaled by a power of two, which is exact, and read in blocks that stay in the cache.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from statmine._core.columns import Floats
from statmine._core.magnitude import power_of_two

_BLOCK = 1 << 14
# Adding and removing this rounds a value below 4 so that a block's sum has no rounding error.
_SPLITTER = 8.0 * _BLOCK


class Moments(NamedTuple):
    """`g1` and `g2` are the plain moment estimates of skewness and excess kurtosis."""

    n: int
    mean: float
    sd: float
    g1: float
    g2: float

    def skewness(self, type: int) -> float:
        """The three types of Joanes and Gill (1998)."""
        n = self.n
        if type == 2:
            return self.g1 * math.sqrt(n * (n - 1)) / (n - 2) if n > 2 else math.nan
        return self.g1 if type == 1 or not n else self.g1 * (1 - 1 / n) ** 1.5

    def kurtosis(self, type: int) -> float:
        n = self.n
        if type == 2:
            return ((n + 1) * self.g2 + 6) * (n - 1) / ((n - 2) * (n - 3)) if n > 3 else math.nan
        return self.g2 if type == 1 or not n else (self.g2 + 3) * (1 - 1 / n) ** 2 - 3


def mean_of(values: Floats) -> float:
    return _mean(values, *_extremes(values))


def _extremes(values: Floats) -> tuple[float, float]:
    return (float(values.min()), float(values.max())) if len(values) else (math.nan, math.nan)


def _mean(values: Floats, low: float, high: float) -> float:
    if low == high or not (math.isfinite(low) and math.isfinite(high)):
        return low if low == high else low + high
    unit = power_of_two(max(-low, high))
    parts = []
    for block in _blocks(values, unit):
        leading = block + _SPLITTER
        leading -= _SPLITTER
        block -= leading
        parts += [leading.sum(), block.sum()]
    return math.fsum(parts) / len(values) * unit


def trimmed_mean_of(ordered: Floats, trim: float) -> float:
    """As in R, the number cut from each end is rounded down, and at most leaves the median."""
    cut = min(math.floor(len(ordered) * trim), max(len(ordered) - 1, 0) // 2)
    return mean_of(ordered[cut : len(ordered) - cut])


def moments_of(values: Floats) -> Moments:
    low, high = _extremes(values)
    n, mean = len(values), _mean(values, low, high)
    if n < 2 or not math.isfinite(mean):
        return Moments(n, mean, math.nan, math.nan, math.nan)
    if low == high:
        return Moments(n, mean, 0.0, math.nan, math.nan)
    unit = power_of_two(max(-low, high))
    sums = []
    for block in _blocks(values, unit):
        block -= mean / unit
        squares = block * block
        sums.append(
            (block.sum(), squares.sum(), (squares * block).sum(), (squares * squares).sum())
        )
    # The first moment is the rounding error of the mean, which matters when the spread is tiny.
    error, m2, m3, m4 = (math.fsum(parts) / n for parts in zip(*sums, strict=True))
    m4 -= error * (4 * m3 - error * (6 * m2 - 3 * error * error))
    m3 -= error * (3 * m2 - 2 * error * error)
    m2 -= error * error
    return Moments(n, mean, math.sqrt(m2 * n / (n - 1)) * unit, m3 / m2**1.5, m4 / (m2 * m2) - 3)


def _blocks(values: Floats, unit: float) -> Iterator[Floats]:
    return (values[start : start + _BLOCK] * (1 / unit) for start in range(0, len(values), _BLOCK))
