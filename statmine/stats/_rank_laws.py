"""Wilcoxon's two statistics, and their distributions under the null hypothesis."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine.stats._tails import Tails

# Each of these takes a few seconds.
_MOST_SIGNED, _MOST_PAIRS = 1_000, 100_000


@dataclass(frozen=True)
class RankStatistic:
    """V of one sample, or W of two. It counts pairs of values, from 0 to `pairs`."""

    value: float
    sizes: tuple[int, ...]
    variance: float
    tied: bool

    @property
    def pairs(self) -> int:
        n, *other = self.sizes
        return n * other[0] if other else n * (n + 1) // 2

    def z(self, tails: Tails, correct: bool) -> float:
        if not self.variance:
            return math.nan
        excess = self.value - self.pairs / 2
        side = np.sign(excess) if tails.sides == 2 else -1 if tails.alternative == "less" else 1
        return float(excess - correct * side / 2) / math.sqrt(self.variance)

    def exact_chances(self) -> Floats:
        """The chance of at most 0, 1, ..., `pairs`, without ties."""
        one_sample = len(self.sizes) == 1
        if self.sizes[0] > _MOST_SIGNED if one_sample else self.pairs > _MOST_PAIRS:
            raise InputError(
                f"The exact Wilcoxon test takes up to {_MOST_SIGNED:,} differences, or two samples "
                f"whose sizes multiply to {_MOST_PAIRS:,}. Leave `exact` out."
            )
        return _signed_chances(*self.sizes) if one_sample else _sum_chances(*sorted(self.sizes))

    def exact_tails(self) -> tuple[float, float]:
        chances, value = self.exact_chances(), round(self.value)
        return chances[value], chances[self.pairs - value]

    def normal_tails(self, tails: Tails, correct: bool) -> tuple[float, float]:
        z = self.z(tails, correct) / math.sqrt(2)
        return math.erfc(-z) / 2, math.erfc(z) / 2


def midranks(values: Floats) -> Floats:
    """Ties share their mean rank."""
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[positions]


def tie_sum(counts: np.ndarray) -> float:
    """The sum of t³ - t over the sizes t of the ties."""
    return float((counts * (counts - 1.0) * (counts + 1.0)).sum())


def signed_rank(differences: Floats) -> RankStatistic:
    """Zeros are left out."""
    positive, negative = np.sort(differences[differences > 0]), -differences[differences < 0]
    above, ties = _pairs_above(positive, np.sort(negative))
    n = len(positive) + len(negative)
    value = above + len(positive) * (len(positive) + 1) / 2
    return RankStatistic(value, (n,), n * (n + 1) * (2 * n + 1) / 24 - ties / 48, ties > 0)


def rank_sum(x: Floats, y: Floats) -> RankStatistic:
    """Both samples are sorted."""
    above, ties = _pairs_above(x, y)
    m, n = len(x), len(y)
    constant = min(x[0], y[0]) == max(x[-1], y[-1])
    variance = 0.0 if constant else m * n / 12 * (m + n + 1 - ties / ((m + n) * (m + n - 1)))
    return RankStatistic(above, (m, n), variance, ties > 0)


def _pairs_above(x: Floats, y: Floats) -> tuple[float, float]:
    """In how many pairs sorted `x` exceeds sorted `y`, with a half for a tie; and the `tie_sum`."""
    above = (y.searchsorted(x, "left").sum() + y.searchsorted(x, "right").sum()) / 2
    merged = np.concatenate([x, y])
    merged.sort(kind="stable")  # merges the two runs in one pass
    if (differs := merged[1:] != merged[:-1]).all():
        return float(above), 0.0
    ends = np.concatenate([[-1], differs.nonzero()[0], [len(differs)]])
    return float(above), tie_sum(ends[1:] - ends[:-1])


@lru_cache(64)
def _signed_chances(n: int) -> Floats:
    chances = np.zeros(n * (n + 1) // 2 + 1)
    chances[0] = 0.5**n
    for rank in range(1, n + 1):
        end = rank * (rank + 1) // 2 + 1
        chances[rank:end] += chances[: end - rank]
    return np.cumsum(chances)


@lru_cache(256)
def _sum_chances(m: int, n: int) -> Floats:
    """From the generating function, the product of (1 - q^(n + i)) / (1 - q^i) for i to m.

    That product cancels badly in doubles, so the counts are Python's integers.
    """
    half = m * n // 2 + 1
    counts = np.zeros(half + m, object)
    counts[0] = 1
    for i in range(1, m + 1):
        part = counts[: -(-min(half, i * n + 1) // i) * i]
        part[n + i :] = part[n + i :] - part[: -n - i]
        part[:] = part.reshape(-1, i).cumsum(axis=0).ravel()
    lower = (np.cumsum(counts[:half]) / math.comb(m + n, m)).astype(float)
    return np.concatenate([lower, 1 - lower[: m * n - half][::-1], [1.0]])
