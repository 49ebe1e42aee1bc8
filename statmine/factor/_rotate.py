"""Rotate loadings, and put the factors in psych's order and signs."""

from typing import Any

import numpy as np

from statmine._core.columns import Floats
from statmine._core.result import Convergence
from statmine.factor._rotation_search import Rotation, best_rotation

ROTATIONS = ("none", "varimax", "promax", "oblimin")
_PROMAX_POWER = 4
_MOST_USUAL_STEPS = 300


def rotate(loadings: Floats, method: str, *, components: bool) -> tuple[Floats, Floats, Rotation]:
    """The pattern and the factors' correlations, by falling variance and with positive sums.

    psych treats `components` apart: their promax target is not normalised by row, and their order
    ignores the correlations. factanal treats its factors in that way.
    """
    phi: Any = np.eye(loadings.shape[1])
    found = Rotation(phi, Convergence(True, 0, 0.0), beats_first=False)
    if method != "none" and len(phi) > 1:
        found = _search(loadings, method, components)
        phi = phi if method == "varimax" else np.linalg.inv(found.transform.T @ found.transform)
    pattern = loadings @ found.transform
    sizes = explained_variances(pattern, np.eye(len(phi)) if components else phi)
    order, signs = np.argsort(-sizes, kind="stable"), np.where(pattern.sum(axis=0) < 0, -1, 1)
    phi = (phi * signs * signs[:, None])[np.ix_(order, order)]
    return (pattern * signs)[:, order], phi, found


def _search(loadings: Floats, method: str, components: bool) -> Rotation:
    if method == "oblimin":
        return best_rotation(loadings, _quartimin, np.eye(loadings.shape[1]), oblique=True)
    normalised = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-8)
    found = best_rotation(normalised, _varimax, _usual_varimax(normalised), oblique=False)
    if method == "varimax":
        return found
    sharpening = _promax((loadings if components else normalised) @ found.transform)
    return found._replace(transform=found.transform @ sharpening)


def _varimax(patterns: Floats) -> tuple[Floats, Floats]:
    squares = patterns * patterns
    gradient = patterns * (squares.mean(axis=-2, keepdims=True) - squares)
    return np.einsum("...ij,...ij", gradient, patterns) / 4, gradient


def _usual_varimax(loadings: Floats) -> Floats:
    """Horst's (1965) iteration from no rotation. It leads to the optimum that R finds."""
    axes, value = np.eye(loadings.shape[1]), np.array(np.inf)
    for _ in range(_MOST_USUAL_STEPS):
        before, (value, gradient) = value, _varimax(loadings @ axes)
        if before - value <= 1e-6 * abs(value):
            break
        left, _, right = np.linalg.svd(-loadings.T @ gradient)
        axes = left @ right
    return axes


def _quartimin(patterns: Floats) -> tuple[Floats, Floats]:
    gradient = patterns * ((patterns * patterns) @ (1 - np.eye(patterns.shape[-1])))
    return np.einsum("...ij,...ij", gradient, patterns) / 4, gradient


def _promax(varimax: Floats) -> Floats:
    """The oblique transform nearest to a sharpened pattern. statsmodels' `promax` is not R's."""
    target = varimax * np.abs(varimax) ** (_PROMAX_POWER - 1)
    transform = np.linalg.lstsq(varimax, target)[0]
    return transform * np.sqrt(np.diag(np.linalg.inv(transform.T @ transform)))


def explained_variances(pattern: Floats, phi: Floats) -> Floats:
    return np.diag(phi @ pattern.T @ pattern)
