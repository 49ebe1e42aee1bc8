"""The rotation that minimises a criterion, which usually has several local minima.

Many fixed starts descend side by side, by Jennrich's (2001, 2002) gradient projection with Barzilai
and Borwein's steps. That is slow on a flat criterion, so BFGS finishes the best of them.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine._core.result import Convergence
from statmine.factor._criteria import Criterion

_STARTS_PER_FACTOR, _LEAST_STARTS = 6, 8
_MOST_CELLS = 60_000  # of all the starts' patterns together, which bounds the time of a step
_SCREENING_STEPS, _SCREENED = (30, 60, 120), 1e-4  # the best third survives each round
_MEMORY = 10  # a step must improve on the worst of this many values
_FEW_FACTORS, _MOST_STEPS = 12, 1000
_MOST_HALVINGS, _LONGEST_STEP = 10, 20.0
_DISTINCT = 1e-5
_CONVERGED = 1e-5


@dataclass(frozen=True)
class _Problem:
    """The columns of `axes` (..., size, size) are the factors, of length 1.

    `loadings` is one matrix for all the axes, or a stack with one for each.
    """

    loadings: Floats
    criterion: Criterion
    oblique: bool

    def among(self, chosen: Any) -> "_Problem":
        return self if self.loadings.ndim == 2 else replace(self, loadings=self.loadings[chosen])

    def transform(self, axes: Floats) -> Any:
        return np.linalg.inv(axes).mT if self.oblique else axes

    def slope(self, axes: Floats) -> tuple[Any, Any]:
        """The criterion, and its gradient along the allowed rotations."""
        transform = self.transform(axes)
        value, by_pattern = self.criterion.measure(self.loadings @ transform)
        gradient = self.loadings.mT @ by_pattern
        if self.oblique:
            gradient = -transform @ gradient.mT @ transform
            gradient -= axes * (axes * gradient).sum(axis=-2, keepdims=True)
        else:
            gradient = (gradient - axes @ gradient.mT @ axes) / 2
        return value / self.loadings.shape[-2], gradient / self.loadings.shape[-2]

    def moved(self, axes: Floats, step: Floats) -> tuple[Any, Callable[[Floats], Floats]]:
        """The allowed axes near ``axes + step``, and the map from their gradient to the step's."""
        if self.oblique:
            lengths = np.linalg.norm(axes + step, axis=-2, keepdims=True)
            return (axes + step) / lengths, lambda gradient: gradient / lengths
        turn = axes.mT @ step
        inverse = np.linalg.inv(np.eye(axes.shape[-1]) - (turn - turn.mT) / 4)  # Cayley's transform
        turned = 2 * axes @ inverse - axes
        return turned, lambda gradient: axes @ inverse @ turned.mT @ gradient @ inverse.mT


class Rotation(NamedTuple):
    transform: Floats
    convergence: Convergence
    beats_first: bool  # whether another start led to a better optimum


def usual_axes(loadings: Floats, criterion: Criterion, *, oblique: bool) -> Floats:
    """Where gradient projection ends from no rotation, with the steps that GPArotation documents.

    Which factor ends in which column depends on every step, and gives psych's factors their names.
    """
    problem, n_variables = _Problem(loadings, criterion, oblique), len(loadings)
    axes, length = np.eye(loadings.shape[1]), 2.0
    value, gradient = (part * n_variables for part in problem.slope(axes))
    recent = deque([value], _MEMORY)
    for _ in range(_MOST_STEPS):
        if (steepness := _inner(gradient, gradient)) < _CONVERGED**2:
            break
        for _ in range(_MOST_HALVINGS + 1):
            tried = axes - length * gradient
            if oblique:
                tried /= np.linalg.norm(tried, axis=0)
            else:
                left, _, right = np.linalg.svd(tried)
                tried = left @ right
            value, following = (part * n_variables for part in problem.slope(tried))
            if value < max(recent) - steepness * length / 2:
                break
            length /= 2
        step = tried - axes
        length = _inner(step, step) / (abs(_inner(step, following - gradient)) + 1e-300)
        length = min(length, _LONGEST_STEP)
        axes, gradient = tried, following
        recent.append(value)
    return axes


def nearest_rotations(
    loadings: Floats, criterion: Criterion, starts: Floats, *, oblique: bool
) -> Floats:
    """For a stack of loadings, the transform at the optimum next to each start."""
    problem, axes = _normalised(loadings, criterion, oblique), starts.copy()
    _descend(problem, axes, _MOST_STEPS, _CONVERGED)
    return problem.transform(axes)


def _normalised(loadings: Floats, criterion: Criterion, oblique: bool) -> _Problem:
    """With a criterion whose size, and so the tolerances, do not depend on that of the loadings."""
    scale = np.sqrt((loadings**2).sum(axis=-1).mean())
    weight = scale**-criterion.degree

    def scaled(patterns: Floats) -> tuple[Floats, Floats]:
        value, gradient = criterion.measure(patterns)
        return value * weight, gradient * weight

    return _Problem(loadings, criterion._replace(measure=scaled), oblique)


def best_rotation(
    loadings: Floats, criterion: Criterion, first: Floats, *, oblique: bool
) -> Rotation:
    """The matrix that turns `loadings` into the best pattern. `first` is one of the starts."""
    problem = _normalised(loadings, criterion, oblique)
    starts = np.concatenate([first[None], _scattered(*loadings.shape)])
    for steps in _SCREENING_STEPS:
        values = _descend(problem, starts, steps)
        ranked = np.argsort(values, kind="stable")
        starts = starts[[0, *ranked[ranked > 0][: len(starts) // 3 + 1]]]
    # If `first` is behind, it may still be on its way down.
    moving = np.linalg.norm(problem.slope(starts[0])[1]) > _SCREENED
    finalists = starts[:1] if ranked[0] == 0 else starts[:2] if moving else starts[1:2]
    finished = [_finish(problem, start) for start in finalists]
    axes, convergence = min(finished, key=lambda pair: problem.slope(pair[0])[0])
    from_first, best = (
        problem.slope(x)[0] for x in (finished[0][0] if moving else starts[0], axes)
    )
    return Rotation(problem.transform(axes), convergence, from_first - best > _DISTINCT)


def _scattered(n_variables: int, size: int) -> Floats:
    affordable = max(_MOST_CELLS // (n_variables * size), _LEAST_STARTS)
    shape = min(_STARTS_PER_FACTOR * size, affordable), size, size
    # RandomState, because NumPy promises never to change its stream.
    return np.linalg.qr(np.random.RandomState(0).normal(size=shape))[0]


def _descend(problem: _Problem, axes: Any, n_steps: int, tolerance: float = _SCREENED) -> Floats:
    """Move each start to the lowest point that it reaches, and return their values."""
    points = axes.copy()
    lowest, gradients = problem.slope(points)
    recent, steps = np.tile(lowest, (_MEMORY, 1)), np.ones(len(axes))
    for turn in range(n_steps):
        live = np.flatnonzero(_inner(gradients, gradients) > tolerance**2)
        if not len(live):
            break
        step = -steps[live, None, None] * gradients[live]
        tried = problem.moved(points[live], step)[0]
        value, gradient = problem.among(live).slope(tried)
        curvature = np.abs(_inner(step, gradient - gradients[live]))
        taken, best = value < recent[:, live].max(axis=0), value < lowest[live]
        steps[live] = np.where(taken, _inner(step, step) / (curvature + 1e-30), steps[live] / 4)
        moved = live[taken]
        points[moved], gradients[moved] = tried[taken], gradient[taken]
        recent[turn % _MEMORY, moved] = value[taken]
        axes[live[best]], lowest[live[best]] = tried[best], value[best]
    return lowest


def _finish(problem: _Problem, start: Floats) -> tuple[Floats, Convergence]:
    from scipy.optimize import minimize

    def criterion(step: Floats) -> tuple[float, Floats]:
        axes, to_step = problem.moved(start, step.reshape(start.shape))
        value, gradient = problem.slope(axes)
        return value, to_step(gradient).ravel()

    # A full matrix of curvatures copes with nearly flat criteria, but costs size⁶ a step.
    method, options = ("BFGS", {}) if len(start) <= _FEW_FACTORS else ("L-BFGS-B", {"ftol": 0.0})
    options |= {"gtol": 1e-9, "maxiter": _MOST_STEPS}
    search = minimize(criterion, np.zeros(start.size), jac=True, method=method, options=options)
    axes = problem.moved(start, search.x.reshape(start.shape))[0]
    unspent = float(np.linalg.norm(problem.slope(axes)[1]))
    return axes, Convergence(unspent < _CONVERGED, search.nit, unspent)


def _inner(first: Floats, second: Floats) -> Any:
    return np.einsum("...ij,...ij", first, second)
