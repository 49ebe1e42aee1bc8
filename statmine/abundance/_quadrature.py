"""The Poisson-lognormal integral, by the trapezoid rule outwards from its peak.

The normal law of the log rate x is written exp(u y - y² / (2 σ²)), with y = x - u and
u = μ / (1 + σ²). Unlike μ, u stays finite both as σ tends to 0 and on the way to the power-law
limit, and no large terms cancel at either end. `log_normaliser` makes this a density.
"""

import math
from typing import NamedTuple

from statmine._core.compiled import kernel
from statmine.abundance._special import LOG_TWO_PI, log_poisson

# Nodes this far below the peak, in logs, do not change a double.
NEGLIGIBLE = -36.0
# Reached only when σ is in the thousands, far from any estimate.
_MOST_NODES = 1e5
# Stands in for a variance of 0, from which no double can tell it.
LEAST_VARIANCE = 1e-60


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
def _peak(count: float, u: float, sigma2: float) -> float:
    """The y at which the integrand peaks. Newton's method cannot overshoot from above."""
    pull = count + u
    y = min(sigma2 * pull, max(math.log(pull) - u, 0.0) if pull > 0 else 0.0)
    for _ in range(1000):
        rate = math.exp(u + y)
        excess = rate + y / sigma2 - pull
        step = excess / (rate + 1 / sigma2)
        y -= step
        if not (step * excess > 1e-3 or step > 0.1):
            break
    return y


@kernel
def integrate(count: float, u: float, sigma2: float, or_more: bool) -> Integral:
    """The unnormalised probability of `count`; `or_more` needs a count of 1 and u ≤ 0."""
    y = _peak(count, u, sigma2)
    x, precision, reach = u + y, 1 / sigma2, 9 * math.sqrt(sigma2)
    rate = math.exp(x)
    spacing = node_spacing(rate + precision, 1.0 if x + reach > NEGLIGIBLE else 0.0)
    slowest_decay = min(rate, abs(u)) if or_more else rate
    spacing = max(spacing, min(reach, -NEGLIGIBLE / slowest_decay) / _MOST_NODES)
    slope = count + u - y * precision

    total = t1 = t2 = t3 = t4 = r1 = r2 = 0.0
    for step in (spacing, -spacing):
        node = 0 if step > 0 else 1
        while True:
            t = node * step
            rise = rate * math.expm1(t) if t < 1 else math.exp(x + t) - rate
            height = t * (slope - 0.5 * precision * t)
            if not or_more:
                height -= rise
            elif x + t > NEGLIGIBLE:
                height += rate + math.log(-math.expm1(-math.exp(x + t))) - (x + t)
            if not height > NEGLIGIBLE:
                break
            weight = math.exp(height)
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
