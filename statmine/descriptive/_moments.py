"""Means and central moments, free of overflow and of cancellation.

Each function takes a sample, or a matrix with a sample in each row. Values are scaled by a power
of two, which is exact, and read in blocks that stay in the cache.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine.descriptive._order import PerSample, per_sample, undefined

_BLOCK = 1 << 14


class Moments(NamedTuple):
    """`g1` and `g2` are the plain moment estimates of skewness and excess kurtosis."""

    n: int
    mean: PerSample
    sd: PerSample
    g1: PerSample
    g2: PerSample

    def skewness(self, type: int) -> PerSample:
        """The three types of Joanes and Gill (1998)."""
        n = self.n
        if type == 2:
            return self.g1 * (math.sqrt(n * (n - 1)) / (n - 2) if n > 2 else math.nan)
        return self.g1 if type == 1 or not n else self.g1 * (1 - 1 / n) ** 1.5

    def kurtosis(self, type: int) -> PerSample:
        n = self.n
        if type == 2:
            return ((n + 1) * self.g2 + 6) * (n - 1) / ((n - 2) * (n - 3) if n > 3 else math.nan)
        return self.g2 if type == 1 or not n else (self.g2 + 3) * (1 - 1 / n) ** 2 - 3


def mean_of(values: Floats) -> PerSample:
    return per_sample(_mean_and_unit(values)[0]) if values.shape[-1] else undefined(values)


@np.errstate(all="ignore")
def _mean_and_unit(values: Floats) -> tuple[Any, Any]:
    n, low, high = values.shape[-1], values.min(axis=-1), values.max(axis=-1)
    size = np.maximum(-low, high)
    unit = np.ldexp(1.0, np.frexp(size)[1].clip(-1000, 1022))
    # Adding and removing this rounds a value below 4 so that n of them sum with no rounding error.
    splitter = 8.0 * 2 ** n.bit_length()
    exact = remainder = 0.0
    for block in _blocks(values, unit):
        leading = block + splitter
        leading -= splitter
        block -= leading
        exact, remainder = exact + leading.sum(axis=-1), remainder + block.sum(axis=-1)
    mean = np.where(np.isfinite(size), (exact + remainder) / n * unit, low + high)
    return np.where(low == high, low, mean), unit


def trimmed_mean_of(ordered: Floats, trim: float) -> PerSample:
    """As in R, the number cut from each end is rounded down, and at most leaves the median."""
    n = ordered.shape[-1]
    cut = min(math.floor(n * trim), max(n - 1, 0) // 2)
    return mean_of(ordered[..., cut : n - cut])


@np.errstate(all="ignore")
def moments_of(values: Floats) -> Moments:
    if (n := values.shape[-1]) < 2:
        return Moments(n, mean_of(values), *[undefined(values)] * 3)
    mean, unit = _mean_and_unit(values)
    sums = []
    for block in _blocks(values, unit):
        block -= (mean / unit)[..., None]
        squares = block * block
        powers = block, squares, squares * block, squares * squares
        sums.append([power.sum(axis=-1) for power in powers])
    # The first moment is the rounding error of the mean, which matters when the spread is tiny.
    error, m2, m3, m4 = np.sum(sums, axis=0) / n
    m4 -= error * (4 * m3 - error * (6 * m2 - 3 * error * error))
    m3 -= error * (3 * m2 - 2 * error * error)
    m2 -= error * error
    sd = np.sqrt(m2 * n / (n - 1)) * unit
    return Moments(n, *map(per_sample, (mean, sd, m3 / m2**1.5, m4 / (m2 * m2) - 3)))


def _blocks(values: Floats, unit: Any) -> Iterator[Floats]:
    inverse = (1 / unit)[..., None]
    return (values[..., i : i + _BLOCK] * inverse for i in range(0, values.shape[-1], _BLOCK))
