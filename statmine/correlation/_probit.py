"""The likelihood of an ordinal variable given standard scores x: an ordered probit.

With rho = tanh(z), its slope is sinh(z) and its edges are the thresholds times cosh(z).
"""

import math
from collections.abc import Sequence
from itertools import starmap

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, kernel
from statmine.correlation._newton import Derivatives, search_correlations
from statmine.correlation._normal import interval


@kernel
def probit_derivatives(
    x: Floats, y: Integers, weights: Floats, slope: float, edges: Floats
) -> Derivatives:
    """The log-likelihood, and its derivatives in each edge and then the slope."""
    last = len(edges)
    loglik, gradient, hessian = 0.0, np.zeros(last + 1), np.zeros((last + 1, last + 1))
    for row in range(len(x)):
        below, weight = y[row], weights[row]
        above = below + 1
        low, high = edges[below] - slope * x[row], edges[above] - slope * x[row]
        mass, shift, at_low, at_high = interval(low, high)
        loglik += weight * (math.log(mass) + shift)
        # An infinite edge has no density, and must not make 0 × inf.
        low_low = weight * at_low * (low - at_low) if at_low > 0 else 0.0
        high_high = -weight * at_high * (high + at_high) if at_high > 0 else 0.0
        low_high = weight * at_low * at_high
        gradient[below] -= weight * at_low
        gradient[above] += weight * at_high
        gradient[last] += weight * x[row] * (at_low - at_high)
        hessian[below, below] += low_low
        hessian[above, above] += high_high
        hessian[above, below] += low_high
        hessian[last, below] -= x[row] * (low_low + low_high)
        hessian[last, above] -= x[row] * (high_high + low_high)
        hessian[last, last] += x[row] * x[row] * (low_low + 2 * low_high + high_high)
    for i in range(last + 1):
        for j in range(i):
            hessian[j, i] = hessian[i, j]
    return loglik, gradient, hessian


def fit_slopes(
    pairs: Sequence[tuple[Floats, Integers, Floats, Floats]], starts: Floats
) -> tuple[Floats, ...]:
    """Maximise over rho alone, for each (x, y, weights, edges): see `search_correlations`."""

    def derivatives(going: Integers, z: Floats) -> Floats:
        calls = [(*pairs[n], at) for n, at in zip(going.tolist(), z.tolist(), strict=True)]
        return np.transpose(list(starmap(_slope_derivatives, calls)))

    return search_correlations(derivatives, starts)


@entry_point
def _slope_derivatives(
    x: Floats, y: Integers, weights: Floats, edges: Floats, z: float
) -> tuple[float, float]:
    """In z. Each limit moves along a hyperbola, on which acceleration equals position."""
    sinh, cosh = math.sinh(z), math.cosh(z)
    score = curvature = 0.0
    for row in range(len(x)):
        below, above = edges[y[row]], edges[y[row] + 1]
        low, high = below * cosh - x[row] * sinh, above * cosh - x[row] * sinh
        _, _, at_low, at_high = interval(low, high)
        first = second = 0.0
        if at_low > 0:  # an infinite edge has no density, and must not make 0 × inf
            speed = below * sinh - x[row] * cosh
            first, second = -at_low * speed, -at_low * low * (1 - speed * speed)
        if at_high > 0:
            speed = above * sinh - x[row] * cosh
            first, second = first + at_high * speed, second + at_high * high * (1 - speed * speed)
        score += weights[row] * first
        curvature += weights[row] * (second - first * first)
    return score, curvature
