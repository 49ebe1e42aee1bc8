"""The standard normal law inside kernels, with relative accuracy in the tails.

scipy.special has these, but numba cannot cache a kernel that calls it.
"""

import math

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
_SQRT_HALF = math.sqrt(0.5)
# Beyond this, probabilities are close to underflow and the asymptotic series is exact.
_FAR_TAIL = -30.0


@kernel
def cdf(x: float) -> float:
    return 0.5 * math.erfc(-x * _SQRT_HALF)


@kernel
def _density(x: float) -> float:
    return math.exp(-0.5 * x * x - LOG_SQRT_2PI)


@kernel
def _far_mills_ratio(x: float) -> float:
    """cdf(x) / density(x) for x below `_FAR_TAIL`."""
    inverse_square, series = 1 / (x * x), 1.0
    for odd in range(15, 0, -2):
        series = 1 - odd * inverse_square * series
    return -series / x


@kernel
def interval(low: float, high: float) -> tuple[float, float, float, float]:
    """The mass of (low, high) as (m, s), meaning m·exp(s), then each end's density over it."""
    mirrored = low + high > 0
    far, near = (-high, -low) if mirrored else (low, high)
    if near > _FAR_TAIL:
        mass, shift, at_near, at_far = cdf(near), 0.0, _density(near), 0.0
        if far > -math.inf:
            mass, at_far = mass - cdf(far), _density(far)
    else:
        shift, at_near = -0.5 * near * near - LOG_SQRT_2PI, 1.0
        at_far = math.exp(0.5 * (near - far) * (near + far))
        mass = _far_mills_ratio(near) - at_far * _far_mills_ratio(far)
    at_low, at_high = (at_near, at_far) if mirrored else (at_far, at_near)
    return mass, shift, at_low / mass, at_high / mass


@kernel
def _lower_quantile(probability: float) -> float:
    """Halley's method on the log of the cdf, from Pólya's approximation; for at most one half."""
    target = math.log(probability)
    x = -math.sqrt(abs(0.5 * math.pi * math.log(4 * probability * (1 - probability))))
    for _ in range(20):
        mass, shift, _, slope = interval(-math.inf, x)
        newton = (math.log(mass) + shift - target) / slope
        x -= newton / (1 + 0.5 * newton * (x + slope))
        if abs(newton) < 1e-6:
            break
    return x


@kernel
def category_edges(margin: Floats) -> Floats:
    """-inf, the thresholds that give categories these positive totals, and inf."""
    size = len(margin)
    edges = np.empty(size + 1)
    # Each threshold comes from its smaller tail, which a difference from the total would blur.
    above = 0.0
    for category in range(size - 1, 0, -1):
        above += margin[category]
        edges[category] = above
    below, total = 0.0, above + margin[0]
    for category in range(1, size):
        below += margin[category - 1]
        if below == edges[category]:
            edges[category] = 0.0
        elif below < edges[category]:
            edges[category] = _lower_quantile(below / total)
        else:
            edges[category] = -_lower_quantile(edges[category] / total)
    edges[0], edges[size] = -math.inf, math.inf
    return edges


def edges_around(cuts: Floats) -> Floats:
    return np.concatenate([[-math.inf], cuts, [math.inf]])
