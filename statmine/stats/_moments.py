"""Sizes, means and variances of samples, safe from overflow and from a large common offset."""

import sys
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine._core.magnitude import unit_of
from statmine.stats._samples import Groups, Samples

# A standard error below this share of the mean is rounding error.
ROUNDING = 10 * sys.float_info.epsilon


class Moments(NamedTuple):
    """An entry for each sample, in multiples of `unit`. A single value has variance 0."""

    sizes: Floats
    means: Floats
    variances: Floats
    unit: float

    @property
    def pooled(self) -> float:
        return float((self.sizes - 1) @ self.variances / (self.sizes - 1).sum())


def sample_moments(samples: Samples) -> Moments:
    sides = [side for side in (samples.x, samples.y) if side is not None]
    unit = max(map(unit_of, sides))
    rows = []
    for side in sides:
        shifted = side / unit - side[0] / unit  # so that a constant has a variance of exactly 0
        variance = shifted.var(ddof=1) if len(side) > 1 else 0.0
        rows.append((len(side), side[0] / unit + shifted.mean(), variance))
    sizes, means, variances = np.array(rows).T
    return Moments(sizes, means, variances, unit)


def group_moments(groups: Groups) -> Moments:
    unit, codes = unit_of(groups.values), groups.codes
    sizes = np.bincount(codes).astype(float)
    deviations, means = groups.values / unit, np.zeros(len(sizes))
    for _ in range(2):  # the second pass removes the first's rounding
        step = np.bincount(codes, deviations) / sizes
        deviations -= step[codes]
        means += step
    return Moments(sizes, means, np.bincount(codes, deviations**2) / (sizes - 1).clip(1), unit)
