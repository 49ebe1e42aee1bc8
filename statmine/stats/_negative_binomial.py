"""Estimate the negative binomial's shape, in turn with the coefficients."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import digamma, polygamma

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.result import Convergence
from statmine.stats._scoring import Control, Problem, Scored, score

_BEYOND_COUNTS = 1e6  # a shape this many times the largest mean is Poisson's, to rounding


def score_with_theta(
    problem: Problem, control: Control, start: Floats | None
) -> tuple[Scored, float]:
    """The fit, whose family has the estimate, and that estimate's standard error."""
    if not (problem.weights @ problem.y):
        raise InputError("The response is 0 in every row, so it has no theta to estimate.")
    counts, positions = np.unique(problem.y, return_inverse=True)
    tally = counts, np.bincount(positions, problem.weights).astype(np.float64)
    first = score(replace(problem, family=replace(problem.family, theta=math.inf)), control, start)
    fit, theta, iteration, converged = first, math.inf, 0, False
    while not converged and iteration < control.maxit:
        mu, earlier = problem.family.mean(fit.last.eta).mu, theta
        theta = _best_theta(problem, mu, tally, earlier)
        shaped = replace(fit.problem, family=replace(problem.family, theta=theta))
        fit, iteration = score(shaped, control, fit.last.beta), iteration + 1
        # The two are nearly orthogonal, so one round is a good measure of what is left.
        converged = (
            math.isclose(theta, earlier, rel_tol=1e-7) and fit.last.gain < 1e-7 * control.epsilon
        )
        converged |= math.isclose(theta, earlier, rel_tol=1e-10) and iteration > 20
        converged |= theta == earlier == math.inf
    error = math.nan
    if theta < math.inf:
        mu, y = problem.family.mean(fit.last.eta).mu, problem.y
        smooth = (mu * mu + theta * y) / (theta * (theta + mu) ** 2)
        information = tally[1] @ (polygamma(1, theta) - polygamma(1, theta + counts))
        information -= problem.weights @ smooth
        error = information**-0.5 if information > 0 else math.nan
    converged = converged and fit.convergence.converged
    convergence = Convergence(converged, iteration, fit.convergence.gradient_norm)
    return replace(fit, aliasing=first.aliasing, convergence=convergence), float(error)


def _best_theta(problem: Problem, mu: Floats, tally: tuple[Floats, Floats], near: float) -> float:
    from scipy.optimize import brentq

    def slope(logged: float) -> float:
        theta, (counts, totals) = math.exp(logged), tally
        smooth = (mu - problem.y) / (theta + mu) - np.log1p(mu / theta)
        return totals @ (digamma(theta + counts) - digamma(theta)) + problem.weights @ smooth

    here, highest = math.log(near) if near < math.inf else 0.0, math.log(_BEYOND_COUNTS * mu.max())
    if near == math.inf and problem.weights @ ((problem.y - mu) ** 2 - problem.y) <= 0 < slope(
        here
    ):
        return math.inf
    direction, reach = math.copysign(1, slope(here)), 0.01 if near < math.inf else 1.0
    while slope(there := here + direction * reach) * direction > 0:
        if there > highest:
            return math.inf
        here, reach = there, min(4 * reach, 2)
    return math.exp(brentq(slope, here, there, xtol=1e-11))
