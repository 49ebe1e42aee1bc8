"""Rotate loadings, and give the factors psych's numbers, order and signs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.result import Convergence
from statmine.factor import _criteria
from statmine.factor._criteria import Criterion
from statmine.factor._rotation_search import best_rotation, nearest_rotations, usual_axes

_PROMAX_POWER = 4
_MOST_USUAL_STEPS = 300


def _by_row(loadings: Floats) -> Floats:
    """Kaiser's normalisation."""
    return loadings / np.maximum(np.linalg.norm(loadings, axis=-1, keepdims=True), 1e-8)


def _towards(pattern: Floats, target: Floats) -> Floats:
    """The oblique transform nearest to a target. statsmodels' `promax` is not R's."""
    transform = np.linalg.pinv(pattern) @ target
    lengths = np.linalg.norm(np.linalg.inv(transform), axis=-1)
    return transform * lengths[..., None, :]


def _promax(varimax: Floats) -> Floats:
    return _towards(varimax, varimax * np.abs(varimax) ** (_PROMAX_POWER - 1))


def _normalised_promax(varimax: Floats) -> Floats:
    return _promax(_by_row(varimax))


def _cluster(varimax: Floats) -> Floats:
    sizes = np.abs(varimax)
    return _towards(varimax, np.sign(varimax) * (sizes == sizes.max(axis=-1, keepdims=True)))


class Recipe(NamedTuple):
    """Minimise the `criterion`, perhaps `by_row`, and then perhaps `sharpen` the pattern."""

    criterion: Criterion | None
    oblique: bool = False
    by_row: bool = False
    sharpen: Callable[[Floats], Floats] | None = None

    @property
    def correlates(self) -> bool:
        return self.oblique or self.sharpen is not None


ROTATIONS = {
    "none": Recipe(None),
    "varimax": Recipe(_criteria.VARIMAX, by_row=True),
    "Varimax": Recipe(_criteria.VARIMAX),
    "quartimax": Recipe(_criteria.QUARTIMAX),
    "equamax": Recipe(_criteria.EQUAMAX),
    "varimin": Recipe(_criteria.VARIMIN),
    "geominT": Recipe(_criteria.GEOMIN),
    "bentlerT": Recipe(_criteria.BENTLER),
    "bifactor": Recipe(_criteria.BIFACTOR),
    "promax": Recipe(_criteria.VARIMAX, by_row=True, sharpen=_normalised_promax),
    "Promax": Recipe(_criteria.VARIMAX, by_row=True, sharpen=_promax),
    "cluster": Recipe(_criteria.VARIMAX, by_row=True, sharpen=_cluster),
    "oblimin": Recipe(_criteria.QUARTIMIN, oblique=True),
    "quartimin": Recipe(_criteria.QUARTIMIN, oblique=True),
    "geominQ": Recipe(_criteria.GEOMIN, oblique=True),
    "bentlerQ": Recipe(_criteria.BENTLER, oblique=True),
    "simplimax": Recipe(_criteria.SIMPLIMAX, oblique=True),
    "biquartimin": Recipe(_criteria.BIFACTOR, oblique=True),
}


class Rotated(NamedTuple):
    """The factors by falling variance, with loadings that have a positive sum."""

    pattern: Floats
    phi: Floats
    numbers: Integers  # each factor's column, from 0, before they were sorted
    convergence: Convergence
    beats_first: bool  # whether R's start leads to a worse optimum
    recipe: Recipe
    unrotated: Floats
    axes: Floats  # at the criterion's optimum, unsorted but with the signs of `pattern`


def rotate(loadings: Floats, method: str, *, components: bool = False) -> Rotated:
    """psych treats `components` apart, as factanal treats its factors.

    Their promax target is not normalised by row, and their order ignores the correlations.
    """
    size = loadings.shape[1]
    recipe = ROTATIONS["Promax" if components and method == "promax" else method]
    if recipe.criterion is _criteria.BIFACTOR and size == 2:
        raise InputError(f"{method!r} needs a general factor and two groups. Set `nfactors` to 3.")
    recipe = recipe if size > 1 else ROTATIONS["none"]
    transform: Any = np.eye(size)
    convergence, beats_first = Convergence(True, 0, 0.0), False
    if recipe.criterion is not None:
        searched = _by_row(loadings) if recipe.by_row else loadings
        first = (
            _usual_varimax(searched)
            if recipe.by_row
            else usual_axes(searched, recipe.criterion, oblique=recipe.oblique)
        )
        transform, convergence, beats_first = best_rotation(
            searched, recipe.criterion, first, oblique=recipe.oblique
        )
        usual = np.linalg.inv(first).T if recipe.oblique else first
        # The general factor is the criterion's first, whatever it resembles.
        free = slice(1 if recipe.criterion is _criteria.BIFACTOR else 0, None)
        found = transform[:, free]
        transform[:, free] = found[:, _likeliest(loadings @ usual[:, free], loadings @ found)]
    pattern, phi = _finished(loadings, transform, recipe)
    sizes = explained_variances(pattern, np.eye(size) if components else phi)
    order, signs = np.argsort(-sizes, kind="stable"), np.where(pattern.sum(axis=0) < 0, -1, 1)
    return Rotated(
        (pattern * signs)[:, order],
        (phi * signs * signs[:, None])[np.ix_(order, order)],
        order,
        convergence,
        beats_first,
        recipe,
        loadings,
        np.linalg.inv(transform * signs).T,
    )


def rotate_alike(loadings: Floats, original: Rotated) -> tuple[Floats, Floats]:
    """The patterns and correlations of a stack of loadings, at the optimum next to the original."""
    recipe, order, overlap = original.recipe, original.numbers, loadings.mT @ original.unrotated
    if recipe.criterion is None:
        transforms = np.sign(overlap * original.axes)
    else:
        left, _, right = np.linalg.svd(overlap)
        searched = _by_row(loadings) if recipe.by_row else loadings
        starts = left @ right @ original.axes
        transforms = nearest_rotations(searched, recipe.criterion, starts, oblique=recipe.oblique)
    patterns, phis = _finished(loadings, transforms, recipe)
    return patterns[..., order], phis[..., order][..., order, :]


def _finished(loadings: Floats, transform: Floats, recipe: Recipe) -> tuple[Floats, Floats]:
    if recipe.sharpen is not None:
        transform = transform @ recipe.sharpen(loadings @ transform)
    if recipe.correlates:
        return loadings @ transform, np.linalg.inv(transform.mT @ transform).astype(float)
    return loadings @ transform, np.zeros(transform.shape) + np.eye(transform.shape[-1])


def _likeliest(wanted: Floats, found: Floats) -> Integers:
    """The column of `found` for each of `wanted`."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(np.abs(congruence(wanted, found)), maximize=True)[1]


def congruence(first: Floats, second: Floats) -> Floats:
    """Tucker's coefficient for each pair of columns: their cosine."""
    return _by_row(first.T) @ _by_row(second.T).T


def _usual_varimax(loadings: Floats) -> Floats:
    """Horst's (1965) iteration from no rotation. It leads to the optimum that R finds."""
    axes, value = np.eye(loadings.shape[1]), np.array(np.inf)
    for _ in range(_MOST_USUAL_STEPS):
        before, (value, gradient) = value, _criteria.VARIMAX.measure(loadings @ axes)
        if before - value <= 1e-6 * abs(value):
            break
        left, _, right = np.linalg.svd(-loadings.T @ gradient)
        axes = left @ right
    return axes


def explained_variances(pattern: Floats, phi: Floats) -> Floats:
    return np.diag(phi @ pattern.T @ pattern)
