"""Factor many matrices side by side, each from one start, for resampling.

SciPy's optimisers take one problem at a time, and their overhead is three quarters of such a fit.
"""

import numpy as np

from statmine._core.columns import Floats
from statmine.factor._extract import (
    DISCREPANCIES,
    LEAST_UNIQUENESS,
    Method,
    diagonal,
    extract,
    unexplained,
)

_MOST_STEPS, _CONVERGED, _LONGEST_STEP = 300, 1e-5, 0.2
_SINGULAR = 1e-10


def usable(stack: Floats, *, definite: bool) -> Floats:
    """The matrices that have no gap and, if `definite`, can be inverted."""
    stack = stack[np.isfinite(stack).all(axis=(1, 2))]
    return stack[np.linalg.eigvalsh(stack)[:, 0] > _SINGULAR] if definite else stack


def extract_each(
    matrices: Floats,
    size: int,
    method: Method,
    *,
    start: Floats | None = None,
    deviations: Floats | None = None,
) -> Floats:
    """The standardised loadings of each matrix. `start` holds standardised uniquenesses."""
    if method.name == "pa":
        each = [None] * len(matrices) if deviations is None else deviations
        found = [extract(m, size, method, d).loadings for m, d in zip(matrices, each, strict=True)]
        return np.reshape(found, (*matrices.shape[:2], size))
    units = method.units(matrices, deviations)[..., None]
    scaled = matrices * units * units.mT
    points = unexplained(scaled) if start is None else start * diagonal(scaled)
    return _descend(scaled, size, method, points) / units


def _descend(matrices: Floats, size: int, method: Method, points: Floats) -> Floats:
    """BFGS on the uniquenesses, of which those that press on a bound stay there."""
    fit, high = DISCREPANCIES[method.name], diagonal(matrices)
    low, identity = LEAST_UNIQUENESS * high, np.eye(points.shape[1])
    points = np.clip(points, low, high)
    values, gradients, loadings = (np.array(part) for part in fit(matrices, size, points))
    # Near a good fit, least squares has a curvature of about 1, and the others of 1 / uniqueness².
    scales = points**2 if method.name in {"ml", "gls"} else np.ones(points.shape)
    inverses, fractions = scales[..., None] * identity, np.ones((len(points), 1))
    for _ in range(_MOST_STEPS):
        free = np.where(gradients > 0, points > low, points < high)
        live = np.flatnonzero((np.abs(gradients * free * scales) / high).max(axis=1) > _CONVERGED)
        if not len(live):
            break
        point, gradient = points[live], gradients[live]
        step = -(inverses[live] @ (gradient * free[live])[..., None])[..., 0] * free[live]
        longest = (np.abs(step) / high[live]).max(axis=1, keepdims=True)
        step *= fractions[live] / np.maximum(longest / _LONGEST_STEP, 1)
        tried = np.clip(point + step, low[live], high[live])
        value, following, found = fit(matrices[live], size, tried)
        change = (following - gradient) * free[live]
        inverses[live] = _updated(inverses[live], (tried - point)[..., None], change[..., None])
        better = value <= values[live]
        fractions[live] = np.where(better[:, None], 1, fractions[live] / 4)
        moved = live[better]
        points[moved], values[moved] = tried[better], value[better]
        gradients[moved], loadings[moved] = following[better], found[better]
    return loadings


def _updated(inverses: Floats, steps: Floats, changes: Floats) -> Floats:
    """Where the curvature is negative, the next step along that line is twice as long."""
    curvature = steps.mT @ changes
    is_convex = curvature > 0
    weight = is_convex / np.where(is_convex, curvature, 1)
    image = inverses @ changes
    along = weight * (1 + weight * (changes.mT @ image))
    mixed = weight * image * steps.mT
    updated = inverses + along * steps * steps.mT - mixed - mixed.mT
    return np.where(is_convex, updated, 2 * inverses)
