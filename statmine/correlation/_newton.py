"""Newton's method: on one correlation inside kernels, and on several parameters from Python."""

import math
from collections.abc import Callable

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel
from statmine._core.result import Convergence
from statmine.correlation._estimate import BOUNDARY, INTERIOR, NOT_CONVERGED

# Correlations are searched as z = atanh(rho). At this z, rho is within 2e-13 of 1.
Z_LIMIT = 15.0
MOST_STEPS = 200
# The last step is taken, so the error that remains is about its square.
_LAST_STEP = 1e-7
_LARGEST_BLIND_STEP = 1e-3
_LOGLIK_NOISE = 1e-11

Derivatives = tuple[float, Floats, Floats]  # log-likelihood, gradient, Hessian


@kernel
def starting_z(rho: float) -> float:
    return math.atanh(min(max(rho, -0.95), 0.95))


@kernel
def bracketed_step(
    z: float, score: float, curvature: float, low: float, high: float
) -> tuple[float, float, float, bool]:
    """The next z, the narrowed bracket of the maximum, and whether the search has converged."""
    if score > 0:
        low = z
    else:
        high = z
    step = min(max(-score / curvature, -1.0), 1.0) if curvature < 0 else math.copysign(1.0, score)
    if abs(step) >= _LAST_STEP and not low < z + step < high:
        step = (low + high) / 2 - z
    return z + step, low, high, abs(step) < _LAST_STEP and math.isfinite(score)


@kernel
def conclude(z: float, curvature: float, converged: bool) -> tuple[float, float, float]:
    """The status, rho and standard error of a finished search."""
    if abs(z) > Z_LIMIT - 1e-3:
        return BOUNDARY, math.copysign(1.0, z), math.nan
    if not converged:
        return NOT_CONVERGED, math.tanh(z), math.nan
    return INTERIOR, math.tanh(z), 1 / (math.cosh(z) ** 2 * math.sqrt(-curvature))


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
