"""Newton's method on a discrepancy, and the names of what can go wrong."""

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing
from statmine._core.progress import progress
from statmine._core.result import Convergence
from statmine.factor._cfa._discrepancy import (
    SINGULAR,
    Discrepancy,
    Point,
    paired_traces,
    unit_diagonal,
)
from statmine.factor._cfa._model import Implied, Model
from statmine.factor._cfa._normal import Complete, precision_of
from statmine.factor._cfa._start import starts

_MOST_STEPS = 200
_LEAST_STARTS = 4
# On the fall that one more step promises. Its root is the error left, in standard units.
_TOLERANCE = 1e-15
_STALLED = 1e-10
_STEPS_BEFORE_SLOW_HESSIANS = 40
_ROUNDING = 1e-13


def fit_model(model: Model, data: Discrepancy) -> tuple[Point, Convergence]:
    """The best of several starts, unless the first ends well in a model with simple structure."""
    if data.slow_hessian:  # the unrestricted covariances have their optima in the same places
        near = fit_model(model, Complete(data.observed, data.n_obs))[0]
        return descend(Point(model, data, np.append(near.values, data.means)))
    found: list[tuple[Point, Convergence]] = []
    for theta in starts(model, data.observed):
        point = Point(model, data, theta)
        if not np.isfinite(point.value):
            continue
        # A search that is slow to end is nearly always leaving for infinity.
        has_answer = any(convergence.converged for _, convergence in found)
        found.append(descend(point, _MOST_STEPS // (4 if has_answer else 2 if found else 1)))
        point, convergence = found[-1]
        is_settled = convergence.converged and model.is_simple() and not improper(point.implied)
        if is_settled or (len(found) >= _LEAST_STARTS and (has_answer or convergence.converged)):
            break
    if not found:
        raise InputError(
            "The fixed values imply a covariance matrix that is not positive definite. Free some."
        )
    candidates = [fit for fit in found if fit[1].converged] or found
    least = min(point.value for point, _ in candidates)
    point, convergence = next(fit for fit in candidates if fit[0].value <= least + 1e-9)
    return _oriented(point), convergence


def _oriented(point: Point) -> Point:
    """Each factor's first loading is positive, wherever the model leaves that open."""
    model, (rows, columns, is_loading) = point.model, point.model.cells
    for factor in model.from_lowest:
        k, values = model.position[factor], point.implied.values
        loadings = values[is_loading & (columns == k) & (values != 0)]
        if len(loadings) and loadings[0] < 0:
            flipped = np.where((rows == k) != (columns == k), -values, values)
            other = Point(model, point.data, np.append(model.nearest(flipped), point.means))
            point = other if np.allclose(other.implied.values, flipped, 1e-9, 0) else point
    return point


def descend(point: Point, most_steps: int = _MOST_STEPS) -> tuple[Point, Convergence]:
    patience = _STEPS_BEFORE_SLOW_HESSIANS if point.data.slow_hessian else 2
    with progress(most_steps, "cfa") as advance, np.errstate(all="ignore"):
        for steps in range(most_steps + 1):
            direction = _direction(point, newton=steps >= patience)
            promise = float(-direction @ point.gradient)
            if not promise > _TOLERANCE or (better := _step(point, direction, promise)) is None:
                break
            point = better
            advance(1)
    converged = promise < (_TOLERANCE if steps == most_steps else _STALLED)
    return point, Convergence(converged, steps, abs(promise) ** 0.5)


def _direction(point: Point, newton: bool) -> Floats:
    """Newton's where the Hessian is positive definite, and otherwise Fisher's."""
    if not len(point.values):
        return point.values
    if newton:
        hessian, scale = unit_diagonal(point.information("observed"))
        if found := precision_of(hessian):
            return -scale * (found[0] @ (scale * point.gradient))
    information, scale = unit_diagonal(point.information("complete"))
    found = precision_of(information + 1e-9 * np.eye(len(scale)))
    return -scale * (found[0] @ (scale * point.gradient)) if found else point.values * np.nan


def _step(point: Point, direction: Floats, promise: float) -> Point | None:
    for length in 0.5 ** np.arange(30):
        trial = Point(point.model, point.data, point.values + length * direction)
        slack = _ROUNDING * (length == 1)
        if trial.value < point.value - 0.1 * length * promise + slack:
            return trial
    return None


def check_identified(model: Model, data: Discrepancy) -> None:
    """The derivatives of the moments have the same rank almost everywhere, so one point tells."""
    if model.n_free > len(data.rows):
        raise InputError(
            f"The model is not identified: it has {model.n_free} free parameters, and the data "
            f"have only {len(data.rows)} variances and covariances. A lone factor needs three "
            "items. Add items, fix parameters, or give several one label."
        )
    implied = Implied(model, np.random.default_rng(0).uniform(0.3, 0.9, model.n_free))
    u, v = (x[: model.n_items] for x in implied.directions(model.cells.take(model.is_free)))
    whole = paired_traces(u, v, np.eye(len(u)), np.eye(len(u)))
    unseen = 2 * (u * v)[model.is_ordinal[: len(u)]]  # an ordered item's variance tells nothing
    products = whole - unseen.T @ unseen
    is_seen = products.diagonal() > SINGULAR * whole.diagonal()
    products *= np.outer(is_seen, is_seen)
    if names := confounded(model, model.pooled(model.pooled(products).T)):
        raise InputError(
            f"The model is not identified: no data can settle {names}. Each factor needs a scale, "
            "and three indicators, or two and a correlation with another factor. Fix a parameter, "
            "or give two one label."
        )


def confounded(model: Model, information: Floats) -> str:
    """The parameters that can move together at no cost."""
    values, vectors = np.linalg.eigh(np.nan_to_num(unit_diagonal(information)[0]))
    shares = (vectors[: model.n_free, values < SINGULAR] ** 2).sum(axis=1)
    names = model.free_names()
    return listing([names[k] for k in np.flatnonzero(shares > 1e-4)], most=8)


def improper(implied: Implied) -> list[str]:
    """A note for each way in which no population could have these estimates."""
    model, variances = implied.model, implied.residual.diagonal()
    if len(negative := np.flatnonzero(variances < 0)):
        cases = [f"{model.names[k]!r} ({variances[k]:.3g})" for k in negative]
        return [f"Heywood case: the variance is negative for {listing(cases, quote=False)}."]
    scaled, notes = unit_diagonal(implied.residual)[0], []
    if len(beyond := np.argwhere(np.triu(np.abs(scaled) > 1 + 1e-9, 1))):
        cases = [f"{model.names[i]} ~~ {model.names[j]} ({scaled[i, j]:.3f})" for i, j in beyond]
        notes.append(
            f"Heywood case: the correlation is beyond ±1 for {listing(cases, quote=False)}."
        )
    elif (found := np.linalg.eigh(scaled))[0][0] < -1e-9:
        names = [model.names[k] for k in np.flatnonzero(np.abs(found[1][:, 0]) > 1e-3)]
        notes.append(
            f"Heywood case: the covariances of {listing(names)} are not positive definite."
        )
    return notes
