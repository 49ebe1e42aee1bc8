"""Estimate the negative binomial's shape, in turn with the coefficients."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy.special import digamma, polygamma

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.result import Convergence
from statmine.stats._scoring import Control, Problem, Scored, rescore, score

_Tally: TypeAlias = tuple[Floats, Floats]  # the distinct counts, and their total weights
_SMALL_THETA = 0.2
_BEYOND_COUNTS = 1e6  # a shape this many times the largest mean is Poisson's, to rounding


def score_with_theta(
    problem: Problem, control: Control, start: Floats | None
) -> tuple[Scored, float]:
    """The fit, whose family has the estimate, and that estimate's standard error."""
    if not (problem.weights @ problem.y):
        raise InputError("The response is 0 in every row, so it has no theta to estimate.")
    counts, positions = np.unique(problem.y, return_inverse=True)
    tally = counts, np.bincount(positions, problem.weights).astype(np.float64)
    family = replace(problem.family, theta=math.inf)
    poisson = score(replace(problem, family=family), control, start)
    fit = _alternate(poisson, control, tally)
    if fit.problem.family.theta == math.inf:
        # A Poisson fit that chases one large count can be a local maximum.
        other = _alternate(_with_theta(poisson, _SMALL_THETA, control), control, tally)
        fit = other if _loglik(other) > _loglik(fit) + 1e-6 else fit
    # Standard errors come from the expected information, as in R.
    last = rescore(fit, replace(fit.problem, observed=False), control)
    converged = fit.convergence.converged and last.convergence.converged
    last = replace(last, convergence=replace(fit.convergence, converged=converged))
    return last, _theta_error(last, tally)


def _with_theta(fit: Scored, theta: float, control: Control) -> Scored:
    """By Newton's steps, because with a small theta Fisher's can circle the maximum for ever."""
    family = replace(fit.problem.family, theta=theta)
    return rescore(fit, replace(fit.problem, family=family, observed=True), control)


def _alternate(fit: Scored, control: Control, tally: _Tally) -> Scored:
    iteration, converged = 0, False
    while not converged and iteration < control.maxit:
        earlier = fit.problem.family.theta or math.inf
        theta = _best_theta(fit.problem, fit.problem.family.mean(fit.last.eta).mu, tally, earlier)
        fit, iteration = _with_theta(fit, theta, control), iteration + 1
        # The two are nearly orthogonal, so one round is a good measure of what is left.
        converged = math.isclose(theta, earlier, rel_tol=10 * control.epsilon)
    return replace(fit, convergence=Convergence(converged, iteration, fit.last.gain**0.5))


def _loglik(fit: Scored) -> float:
    family, y, weights = fit.problem.family, fit.problem.y, fit.problem.weights
    return family.loglik(y, family.mean(fit.last.eta), weights, weights, fit.last.deviance)


def _theta_error(fit: Scored, tally: _Tally) -> float:
    problem, (counts, totals) = fit.problem, tally
    if (theta := problem.family.theta or math.inf) == math.inf:
        return math.nan
    mu = problem.family.mean(fit.last.eta).mu
    information = totals @ (polygamma(1, theta) - polygamma(1, theta + counts))
    information -= problem.weights @ ((mu * mu + theta * problem.y) / (theta * (theta + mu) ** 2))
    return float(information**-0.5) if information > 0 else math.nan


def _best_theta(problem: Problem, mu: Floats, tally: _Tally, near: float) -> float:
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
