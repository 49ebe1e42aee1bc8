"""Rotate loadings, and put the factors in psych's order and signs."""

from typing import Any

import numpy as np

from statmine._core.columns import Floats

ROTATIONS = ("none", "varimax", "promax", "oblimin")
_PROMAX_POWER = 4
_TOLERANCE = 1e-7
_MOST_STEPS = 5000


def rotate(loadings: Floats, method: str, *, components: bool) -> tuple[Floats, Floats]:
    """The pattern and the factors' correlations, by falling variance and with positive sums.

    psych treats `components` apart: their promax target is not normalised by row, and their order
    ignores the correlations.
    """
    phi: Any = np.eye(loadings.shape[1])
    transform = phi
    if method != "none" and len(phi) > 1:
        transform = _transform(loadings, method, components)
        phi = phi if method == "varimax" else np.linalg.inv(transform.T @ transform)
    pattern = loadings @ transform
    sizes = explained_variances(pattern, np.eye(len(phi)) if components else phi)
    order, signs = np.argsort(-sizes, kind="stable"), np.where(pattern.sum(axis=0) < 0, -1, 1)
    return (pattern * signs)[:, order], (phi * signs * signs[:, None])[np.ix_(order, order)]


def _transform(loadings: Floats, method: str, components: bool) -> Any:
    if method == "oblimin":
        return np.linalg.inv(_gradient_projection(loadings, "quartimin")).T
    normalised = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-8)
    varimax = _gradient_projection(normalised, "varimax")
    if method == "varimax":
        return varimax
    return varimax @ _promax((loadings if components else normalised) @ varimax)


def _gradient_projection(loadings: Floats, criterion: str) -> Floats:
    from statsmodels.multivariate.factor_rotation import rotate_factors

    # Slightly off the identity: for symmetric loadings that is the worst rotation, with no slope.
    size = loadings.shape[1]
    basis, triangle = np.linalg.qr(np.eye(size) + 1e-3 * np.tri(size, k=-1))
    start = basis * np.sign(np.diag(triangle))
    options = {"algorithm": "gpa", "T": start, "tol": _TOLERANCE, "max_tries": _MOST_STEPS}
    return rotate_factors(loadings, criterion, **options)[1]


def _promax(varimax: Floats) -> Floats:
    """The oblique transform nearest to a sharpened pattern. statsmodels' `promax` is not R's."""
    target = varimax * np.abs(varimax) ** (_PROMAX_POWER - 1)
    transform = np.linalg.lstsq(varimax, target)[0]
    return transform * np.sqrt(np.diag(np.linalg.inv(transform.T @ transform)))


def explained_variances(pattern: Floats, phi: Floats) -> Floats:
    return np.diag(phi @ pattern.T @ pattern)
