"""The Poisson-lognormal integral, by the trapezoid rule outwards from its peak.

The normal law of the log rate x is written exp(u y - y² / (2 σ²)), with y = x - u and
u = μ / (1 + σ²). Unlike μ, u stays finite both as σ tends to 0 and on the way to the power-law
limit, and no large terms cancel at either end. `log_normaliser` makes this a density.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from statmine._core.compiled import kernel
from statmine.abundance._special import LOG_TWO_PI, log_poisson

# Nodes this far below the peak, in logs, do not change a double.
NEGLIGIBLE = -36.0
# For a σ above this, nodes thin out with distance, on this scale, from where exp(-rate) falls.
_STRETCH = 8.0
# Stands in for a variance of 0, from which no double can tell it.
LEAST_VARIANCE = 1e-60
# A false `or_more`. For a literal False, numba would compile `integrate` a second time.
EXACTLY: Any = np.False_


class Integral(NamedTuple):
    """The log of the integral, and the moments of y and of the rate under the integrand."""

    log: float
    mean: float
    variance: float
    third: float  # central
    square_variance: float  # of (y - mean)²
    rate_mean: float
    rate_variance: float


@kernel
def log_normaliser(u: float, sigma2: float) -> float:
    return 0.5 * (u * u * sigma2 + math.log(sigma2) + LOG_TWO_PI)


@kernel
def node_spacing(curvature: float, steepness: float) -> float:
    """Resolves, to 1e-15, a normal peak and the fall of exp(-exp(steepness × x))."""
    return 1 / math.sqrt(curvature / 0.55 + 16 * steepness * steepness)


@kernel
def _mode(count: float, u: float, sigma2: float) -> float:
    """The y at which the integrand peaks. Newton's method cannot overshoot from above."""
    exponent = count + u
    y = min(sigma2 * exponent, max(math.log(exponent) - u, 0.0) if exponent > 0 else 0.0)
    for _ in range(1000):
        rate = math.exp(u + y)
        excess = rate + y / sigma2 - exponent
        step = excess / (rate + 1 / sigma2)
        y -= step
        if not (step * excess > 1e-3 or step > 0.1):
            break
    return y


@kernel
def _log_seen_per_rate(x: float) -> float:
    return math.log(-math.expm1(-math.exp(x))) - x if x > NEGLIGIBLE else 0.0


@kernel
def integrate(count: float, u: float, sigma2: float, or_more: bool) -> Integral:
    """The unnormalised probability of `count`; `or_more` needs a count of 1 and u ≤ 0."""
    y = _mode(count, u, sigma2)
    x, precision, reach = u + y, 1 / sigma2, 9 * math.sqrt(sigma2)
    rate = math.exp(x)
    meets_fall = x + reach > NEGLIGIBLE
    spacing = node_spacing(rate + precision, 1.0 if meets_fall else 0.0)
    stretched = meets_fall and sigma2 > _STRETCH * _STRETCH
    offset = min(x, 0.0)
    first_angle = math.asinh(offset / _STRETCH)
    slope = count + u - y * precision

    total = t1 = t2 = t3 = t4 = r1 = r2 = 0.0
    for step in (spacing, -spacing):
        node = 0 if step > 0 else 1
        while True:
            t, width = node * step, 1.0
            if stretched:
                angle = first_angle + t / _STRETCH
                t, width = _STRETCH * math.sinh(angle) - offset, math.cosh(angle)
            rise = rate * math.expm1(t) if t < 1 else math.exp(x + t) - rate
            height = t * (slope - 0.5 * precision * t)
            height += rate + _log_seen_per_rate(x + t) if or_more else -rise
            if not height > NEGLIGIBLE:
                break
            weight = width * math.exp(height)
            total += weight
            t1 += weight * t
            t2 += weight * t * t
            t3 += weight * t * t * t
            t4 += weight * t * t * t * t
            r1 += weight * rise
            r2 += weight * rise * rise
            node += 1

    t1, t2, t3, t4, r1, r2 = t1 / total, t2 / total, t3 / total, t4 / total, r1 / total, r2 / total
    variance = t2 - t1 * t1
    third = t3 - t1 * (3 * variance + t1 * t1)
    fourth = t4 - t1 * (4 * third + t1 * (6 * variance + t1 * t1))
    log = log_poisson(count, x) + y * (u - 0.5 * precision * y) + math.log(total * spacing)
    return Integral(
        log, y + t1, variance, third, fourth - variance * variance, rate + r1, r2 - r1 * r1
    )
