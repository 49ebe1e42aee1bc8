"""The likelihood of an ordinal variable given standard scores x: an ordered probit.

With rho = tanh(z), its slope is sinh(z) and its edges are the thresholds times cosh(z).
"""

import math

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine.correlation._newton import (
    MOST_STEPS,
    Z_LIMIT,
    Derivatives,
    bracketed_step,
    conclude,
    starting_z,
)
from statmine.correlation._normal import interval


@kernel
def probit_derivatives(
    x: Floats, y: Integers, weights: Floats, slope: float, edges: Floats, with_loglik: bool
) -> Derivatives:
    """The log-likelihood, if asked for, and its derivatives in each edge and then the slope."""
    last = len(edges)
    loglik, gradient, hessian = 0.0, np.zeros(last + 1), np.zeros((last + 1, last + 1))
    for row in range(len(x)):
        below, weight = y[row], weights[row]
        above = below + 1
        low, high = edges[below] - slope * x[row], edges[above] - slope * x[row]
        mass, shift, at_low, at_high = interval(low, high)
        if with_loglik:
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


@kernel
def fit_slope(
    x: Floats, y: Integers, weights: Floats, thresholds: Floats, start: float
) -> tuple[float, float, float, float, float]:
    """Maximise over rho alone: its status, rho, standard error, iterations and last score."""
    last = len(thresholds)
    edges, velocity = np.empty(last), np.zeros(last + 1)
    z, low, high = starting_z(start), -Z_LIMIT, Z_LIMIT
    iterations, converged = 0.0, False
    while not converged and iterations < MOST_STEPS:
        sinh, cosh = math.sinh(z), math.cosh(z)
        for i in range(last):
            edges[i] = thresholds[i] * cosh
        _, gradient, hessian = probit_derivatives(x, y, weights, sinh, edges, converged)
        # The parameters move along a hyperbola, on which acceleration equals position.
        velocity[last], score, curvature = cosh, 0.0, gradient[last] * sinh
        for i in range(1, last - 1):
            velocity[i] = thresholds[i] * sinh
            curvature += gradient[i] * edges[i]
        for i in range(last + 1):
            score += gradient[i] * velocity[i]
            for j in range(last + 1):
                curvature += velocity[i] * hessian[i, j] * velocity[j]
        z, low, high, converged = bracketed_step(z, score, curvature, low, high)
        iterations += 1
    status, rho, std_error = conclude(z, curvature, converged)
    return status, rho, std_error, iterations, abs(score)


@kernel
def category_ranges(x: Floats, y: Integers, weights: Floats, size: int) -> Floats:
    """Each category's lowest score, highest score and weighted sum of scores, as three rows."""
    ranges = np.zeros((3, size))
    for category in range(size):
        ranges[0, category], ranges[1, category] = math.inf, -math.inf
    for row in range(len(x)):
        ranges[0, y[row]] = min(ranges[0, y[row]], x[row])
        ranges[1, y[row]] = max(ranges[1, y[row]], x[row])
        ranges[2, y[row]] += weights[row] * x[row]
    return ranges
