"""Newton's method: on many correlations side by side, and on several parameters together."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.result import Convergence
from statmine.correlation._estimate import BOUNDARY, INTERIOR, NOT_CONVERGED

# Correlations are searched as z = atanh(rho). At this z, rho is within 2e-13 of 1.
Z_LIMIT = 15.0
MOST_STEPS = 200
# The last step is taken, so the error that remains is about its square.
_LAST_STEP = 1e-7
_LARGEST_BLIND_STEP = 1e-3
_LEVEL = 1e-30
_LOGLIK_NOISE = 1e-11

SEARCH_FIELDS = "status", "rho", "std_error", "iterations", "gradient_norm"
Derivatives = tuple[float, Floats, Floats]  # log-likelihood, gradient, Hessian


def starting_z(rho: Any) -> Any:
    return np.arctanh(np.clip(rho, -0.95, 0.95))


@np.errstate(all="ignore")
def search_correlations(
    derivatives: Callable[[Integers, Floats], Floats], starts: Floats
) -> tuple[Floats, ...]:
    """The `SEARCH_FIELDS` of the search from each of the correlations `starts`.

    `derivatives` takes the positions of the unfinished searches and their z, and gives the score
    and the curvature in z as two rows. A step that leaves the bracket of the maximum bisects it.
    """
    z, ends = starting_z(starts), np.empty((4, len(starts)))
    going, status = np.arange(len(z)), np.full(len(z), NOT_CONVERGED)
    low, high = np.full(len(z), -Z_LIMIT), np.full(len(z), Z_LIMIT)
    steepest = np.zeros(len(z))
    for iteration in range(1, MOST_STEPS + 1):
        if not len(going):
            break
        score, curvature = derivatives(going, z)
        low, high = np.where(score > 0, z, low), np.where(score > 0, high, z)
        step = np.where(curvature < 0, (-score / curvature).clip(-1, 1), np.copysign(1.0, score))
        is_safe = (np.abs(step) < _LAST_STEP) | ((low < z + step) & (z + step < high))
        step = np.where(is_safe, step, (low + high) / 2 - z)
        # A likelihood that levels off has reached its limit at ±1, to which steps would only creep.
        relief = np.abs(score) + np.abs(curvature)
        steepest = np.maximum(steepest, relief)
        is_level = relief < _LEVEL * steepest
        z, step = np.where(is_level, np.copysign(Z_LIMIT, z), z + step), step * ~is_level
        ends[:3, going], ends[3, going] = (z, score, curvature), iteration
        if (done := (np.abs(step) < _LAST_STEP) & np.isfinite(score)).any():
            status[going[done]] = INTERIOR
            going, z, low, high, steepest = (x[~done] for x in (going, z, low, high, steepest))
    z, score, curvature, iterations = ends
    status[np.abs(z) > Z_LIMIT - 1e-3] = BOUNDARY
    rho = np.where(status == BOUNDARY, np.sign(z), np.tanh(z))
    std_error = np.where(status == INTERIOR, 1 / (np.cosh(z) ** 2 * np.sqrt(-curvature)), np.nan)
    return status, rho, std_error, iterations, np.abs(score)


def maximise(
    derivatives: Callable[[Floats], Derivatives | None], start: Floats, resolution: float = 0.0
) -> tuple[Floats, Floats, Convergence]:
    """The maximum, its inverse information, and how the search ended.

    `derivatives` returns None outside the parameter space, and cannot tell apart points that are
    closer than `resolution`.
    """
    point, current = start, derivatives(start)
    assert current is not None
    for iteration in range(1, MOST_STEPS + 1):
        loglik, gradient, hessian = current
        if not np.isfinite(hessian).all():
            break
        covariance = _positive_inverse(-hessian)
        step = covariance @ gradient
        # A threshold in a wide gap between categories can move far without changing anything.
        flat = gradient @ step < np.finfo(float).eps * abs(loglik)
        if flat or np.all(np.abs(step) < _LAST_STEP * np.maximum(np.abs(point), 1) + resolution):
            last = point if np.abs(step).max() > _LARGEST_BLIND_STEP else point + step
            return last, covariance, Convergence(True, iteration, math.hypot(*gradient))
        for fraction in 0.5 ** np.arange(50):
            trial = derivatives(point + fraction * step)
            if trial is not None and trial[0] >= loglik - _LOGLIK_NOISE * abs(loglik):
                point, current = point + fraction * step, trial
                break
        else:
            break
    unknown = np.full_like(hessian, np.nan)
    return point, unknown, Convergence(False, iteration, math.hypot(*gradient))


def _positive_inverse(matrix: Floats) -> Floats:
    """The inverse with negative curvature reversed, so that a Newton step always climbs."""
    scale = 1 / np.sqrt(np.maximum(np.abs(np.diag(matrix)), np.finfo(float).tiny))
    values, vectors = np.linalg.eigh(matrix * scale * scale[:, None])
    vectors *= scale[:, None]
    return (vectors / np.maximum(np.abs(values), 1e-14)) @ vectors.T
