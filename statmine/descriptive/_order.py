"""Statistics of a sorted sample, or of each row of a matrix of them. NaN for an empty one."""

import math
import sys
from typing import Any

import numpy as np

from statmine._core.columns import Floats

MAD_CONSTANT = 1.4826
_FUZZ = 4 * sys.float_info.epsilon
# Hyndman and Fan's (1996) plotting positions, (k - a) / (n + 1 - a - b).
_POSITIONS = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}

PerSample = Any  # a float for one sample, and an array for a matrix of them


def per_sample(values: Any) -> PerSample:
    return values if np.ndim(values) else float(values)


def undefined(samples: Floats) -> PerSample:
    return per_sample(np.full(samples.shape[:-1], math.nan))


@np.errstate(all="ignore")
def quantile_of(ordered: Floats, probability: float, type: int = 7) -> PerSample:
    n = ordered.shape[-1]
    if not n or math.isnan(probability):
        return undefined(ordered)
    rank, share = _place(n, probability, type)
    below, above = (ordered[..., min(max(i, 0), n - 1)] for i in (rank - 1, rank))
    if not 0 < share < 1:
        return per_sample(above if share == 1 else below)
    return per_sample(np.where(below == above, below, (1 - share) * below + share * above))


def _place(n: int, probability: float, type: int) -> tuple[int, float]:
    """The rank, from 1, of the value below the quantile, and the weight of the next value."""
    if type == 7:
        position = 1 + (n - 1) * probability
        return math.floor(position), position % 1
    if type > 3:
        a, b = _POSITIONS[type]
        position = a + probability * (n + 1 - a - b)
        rank = math.floor(position * (1 + _FUZZ))
        return rank, position - rank if position - rank >= _FUZZ else 0.0
    position = n * probability - (0.5 if type == 3 else 0)
    rank = math.floor(position * (1 + _FUZZ))
    if type == 3:
        return rank, float(position != rank or rank % 2 == 1)
    return rank, 1.0 if position > rank else 0.5 if type == 2 else 0.0


@np.errstate(all="ignore")
def halfway(one: PerSample, other: PerSample) -> PerSample:
    total = one + other
    return per_sample(np.where(np.isfinite(total), total / 2, one / 2 + other / 2))


def fivenum_of(ordered: Floats) -> list[float]:
    """The extremes, Tukey's hinges and the median."""
    n = len(ordered)
    if not n:
        return [math.nan] * 5
    hinge = (n + 3) // 2 / 2 - 1
    places = 0, hinge, (n - 1) / 2, n - 1 - hinge, n - 1
    return [halfway(ordered.item(math.floor(i)), ordered.item(math.ceil(i))) for i in places]


@np.errstate(all="ignore")
def iqr_of(ordered: Floats, type: int = 7) -> PerSample:
    return quantile_of(ordered, 0.75, type) - quantile_of(ordered, 0.25, type)


@np.errstate(all="ignore")
def median_distance(
    ordered: Floats, centre: PerSample, *, low: bool = False, high: bool = False
) -> PerSample:
    if not (n := ordered.shape[-1]):
        return undefined(ordered)
    origin = np.asarray(centre)[..., None]

    def distance(rank: int) -> Any:
        """The values nearest to the centre are a run, and its further end has their distance."""
        below = origin - ordered[..., : n - rank]
        return np.maximum(below, ordered[..., rank:] - origin, out=below).min(axis=-1)

    upper = distance(n // 2)
    lower = upper if n % 2 else distance(n // 2 - 1)
    middle = lower if low else upper if high else halfway(lower, upper)
    return per_sample(np.where(np.isfinite(centre), np.abs(middle), math.nan))
