"""Starting values, from each factor's first principal axis. They follow the items' units."""

from collections.abc import Iterator

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine.factor._cfa._model import Implied, Model

# The first start is the natural one. The others vary the loadings' sizes, and from 1 their signs.
_VARIED = (0.0, 0.5, 0.5, 1.5, 0.5, 1.5, 1.5, 1.5)


def starts(model: Model, observed: Floats) -> Iterator[Floats]:
    generator = np.random.default_rng(0)
    for number, spread in enumerate(_VARIED):
        factors = 1 + spread * generator.uniform(-1, 1, len(model.terms))
        # A constraint can make a factor's direction matter, so the factors take turns to flip.
        flips = number >> (model.cells.columns - model.n_items) % 3 & 1
        yield _start(model, observed, factors * (1 - 2 * flips), follow_user=not number)


def _first_axis(correlations: Floats) -> Floats:
    reduced = correlations.copy()
    loadings = np.sqrt(np.abs(reduced - np.eye(len(reduced))).max(axis=0).clip(0.1))
    for _ in range(3):
        np.fill_diagonal(reduced, loadings**2)
        values, vectors = np.linalg.eigh(reduced)
        loadings = (vectors[:, -1] * np.sqrt(values[-1])).clip(-0.95, 0.95)
    return np.copysign(np.abs(loadings).clip(0.1), loadings) * np.copysign(1, loadings[0])


def _start(model: Model, observed: Floats, varied: Floats, follow_user: bool) -> Floats:
    (rows, columns, is_loading), size, p = model.cells, len(model.names), model.n_items
    deviations, correlations = np.ones(size), np.eye(size)
    deviations[:p] = np.sqrt(observed.diagonal())
    correlations[:p, :p] = observed / np.outer(deviations[:p], deviations[:p])
    values, unexplained = np.zeros(len(rows)), np.ones(size)
    can_load = is_loading & (model.fixed != 0)
    n_causes = np.bincount(rows[can_load], minlength=size)
    is_variance = (rows == columns) & ~is_loading
    for factor in model.from_lowest:
        k = model.position[factor]
        if not len(own := np.flatnonzero(can_load & (columns == k))):
            continue
        below = rows[own]
        axis = _first_axis(correlations[np.ix_(below, below)]) if len(own) > 1 else np.array([0.9])
        loadings = (axis * varied[own]).clip(-0.95, 0.95) / np.sqrt(n_causes[below])
        axis = axis * np.copysign(1, axis @ loadings)
        if len(markers := np.flatnonzero(~model.is_free[own])):
            at = markers[0]
            scale = loadings[at] * deviations[below[at]] / model.fixed[own[at]]
            axis, loadings, deviations[k] = (
                axis * np.sign(scale),
                loadings * np.sign(scale),
                abs(scale),
            )
        elif (variance := model.fixed[is_variance & (rows == k)][0]) > 0:
            deviations[k] = np.sqrt(variance * (2 if n_causes[k] else 1))
        related = (axis @ correlations[below] / (axis @ axis)).clip(-0.9, 0.9)
        correlations[k] = correlations[:, k] = related
        correlations[k, k] = 1
        values[own] = loadings * deviations[below] / deviations[k]
        unexplained[below] -= loadings**2
    residual = unexplained.clip(0.1) * deviations**2
    values[is_variance] = residual[rows[is_variance]]
    among_factors = (
        ~is_loading & ~is_variance & (columns >= p) & (n_causes[rows] + n_causes[columns] == 0)
    )
    guesses = 0.5 * correlations[rows, columns] * deviations[rows] * deviations[columns]
    values[among_factors] = guesses[among_factors]
    if follow_user:
        given = np.array([np.nan if term.start is None else term.start for term in model.terms])
        values = np.where(np.isnan(given), values, given)
    return _positive_definite(model, values, is_variance)


def _positive_definite(model: Model, values: Floats, is_variance: Flags) -> Floats:
    """Fixed covariances can call for larger variances than the data suggest."""
    for _ in range(20):
        theta = model.nearest(values)
        if model.is_ordinal.any() or np.linalg.eigvalsh(Implied(model, theta).sigma)[0] > 0:
            break
        values = values * (1 + is_variance)
    return theta
