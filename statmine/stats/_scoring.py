"""Fisher scoring for generalised linear models."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.result import Convergence
from statmine._model.design import DesignMatrix, Reader
from statmine._model.least_squares import (
    Solution,
    back_solve,
    lengths_of,
    padded_block,
    solve,
    sum_blocks,
    triangle_of,
)
from statmine.stats._families import BINOMIAL, Family
from statmine.stats._links import Mean

_ALIASED = 1e-11  # R's glm keeps columns that its lm would not
_LOST = 1e-13
_LARGEST_RESIDUAL = 1e6
_LEAST_RATIO = 0.1  # of the roots of observed and expected information, which must be positive
HALVINGS = 50


@dataclass(frozen=True)
class Control:
    epsilon: float = 1e-8
    maxit: int = 100


@dataclass(frozen=True, eq=False)
class Point:
    """A likelihood near `beta`: a move m changes the deviance by about |e - Rm|² - |e|².

    `triangle` is R, with e as a last column.
    """

    beta: Floats
    eta: Floats
    deviance: float
    triangle: Floats

    @cached_property
    def solution(self) -> Solution:
        return Solution.of(self.triangle, len(self.beta), _LOST)

    @property
    def step(self) -> Floats:
        return self.solution.spread(self.solution.coefficients()[:, 0], 0.0)

    @property
    def gain(self) -> float:
        """What the next step should take off the deviance."""
        return float((self.solution.effects**2).sum())


@dataclass(frozen=True, eq=False)
class Problem:
    """The `columns` of a design, and the response to fit to them."""

    family: Family
    y: Floats
    weights: Floats
    trials: Floats
    offset: Floats
    matrix: DesignMatrix
    columns: Integers
    observed: bool = False  # Newton's steps, which are surer far from a good fit than Fisher's

    @cached_property
    def read(self) -> Reader:
        return self.matrix.reader(self.columns)

    def weighted(self, mean: Mean, rows: slice = slice(None)) -> tuple[Floats, Floats]:
        """The signed roots of the working weights, and the Pearson residuals."""
        scale = np.sqrt(self.weights[rows]) / self.family.spread(mean)
        return scale * mean.slope, scale * self.family.error(self.y[rows], mean)

    def working_weights(self, mean: Mean) -> Floats:
        return self.weights * (mean.slope / self.family.spread(mean)) ** 2

    def curvature(self, eta: Floats, rows: slice) -> Floats:
        """Each row's observed information, by a central difference of its score."""
        half = 1e-5 * (np.abs(eta) if self.family.is_power else 1)
        below, above = (
            np.multiply(*self.weighted(self.family.functions.inverse(eta + shift), rows))
            for shift in (-half, half)
        )
        return (below - above) / (2 * half)

    def look(self, beta: Floats, guess: Floats | None = None) -> Point | None:
        """The point at `beta`, or None if its means are out of range.

        With a `guess` at the linear predictor, the point's step leads to the fit nearest to it.
        """
        sweep, width = _Sweep(self, beta, guess), len(beta)

        def block(start: int, stop: int) -> Floats:
            columns, roots, residuals = sweep.rows(start, stop)
            weighted = padded_block(width + 1, stop - start)
            np.multiply(columns, roots, out=weighted[:width])
            weighted[width] = residuals
            return weighted

        return sweep.point(triangle_of(block, len(self.y), width + 1))

    def glance(self, beta: Floats, near: Point) -> Point | None:
        """`look` in half the time, with the information of a point that is very `near`."""
        sweep, triangle = _Sweep(self, beta, None), near.triangle.copy()

        def slopes(start: int, stop: int) -> Floats:
            columns, roots, residuals = sweep.rows(start, stop)
            return columns @ (roots * residuals)

        gradient = sum_blocks(slopes, len(self.y), len(triangle))
        triangle[:-1, -1] = back_solve(triangle[:-1, :-1], gradient, transposed=True)
        return sweep.point(triangle)


class _Sweep:
    """One pass over the rows, which notes their linear predictors and deviances on the way."""

    def __init__(self, problem: Problem, beta: Floats, guess: Floats | None) -> None:
        self.problem, self.beta, self.guess, self.read = problem, beta, guess, problem.read
        self.eta = np.empty(len(problem.y))
        self.deviances: dict[int, float] = {}

    def rows(self, start: int, stop: int) -> tuple[Floats, Floats, Floats]:
        """The block's columns, the roots of its weights, and its weighted working residuals."""
        problem, family = self.problem, self.problem.family
        rows, columns = slice(start, stop), self.read(start, stop)
        linear = self.beta @ columns + problem.offset[rows]
        self.eta[rows] = eta = linear if self.guess is None else self.guess[rows]
        mean = family.functions.inverse(eta)
        total = problem.weights[rows] @ family.deviances(problem.y[rows], mean)
        self.deviances[start] = float(total) if family.allows(mean) else np.nan
        roots, residuals = problem.weighted(mean, rows)
        if problem.observed and not family.is_canonical:
            ratio = np.sqrt(problem.curvature(eta, rows) / roots**2).clip(_LEAST_RATIO)
            ratio[~np.isfinite(ratio)] = _LEAST_RATIO
            roots, residuals = roots * ratio, residuals / ratio
        if family.variance == BINOMIAL and np.abs(residuals).max() > _LARGEST_RESIDUAL:
            # A wild miss has a huge residual and no weight. Only their product matters.
            excess = np.maximum(np.abs(residuals) / _LARGEST_RESIDUAL, 1)
            roots, residuals = roots * excess, residuals / excess
        if self.guess is not None:
            residuals += roots * (eta - linear)
        return columns, roots, residuals

    def point(self, triangle: Floats) -> Point | None:
        deviance = sum(self.deviances[start] for start in sorted(self.deviances))
        valid = np.isfinite(deviance) and np.isfinite(triangle).all()
        return Point(self.beta, self.eta, deviance, triangle) if valid else None


class _Run(NamedTuple):
    before: Point  # R takes the standard errors from the weights of its last step
    last: Point
    iterations: int
    converged: bool
    at_boundary: bool


@dataclass(frozen=True, eq=False)
class Scored:
    """A finished fit. Its `problem` has only the columns that are not aliased."""

    problem: Problem
    aliasing: Solution
    before: Point
    last: Point
    convergence: Convergence
    at_boundary: bool


def score(problem: Problem, control: Control, start: Floats | None = None) -> Scored:
    """Take R's steps; if they fail or overshoot, start again and let none raise the deviance."""
    family, width = problem.family, len(problem.columns)
    first = None if start is None else problem.look(start)
    if start is not None and first is None:
        raise InputError("`start` gives means outside the family's range. Choose other values.")
    if start is None:
        with np.errstate(all="ignore"):
            guess = family.functions.forward(family.start(problem.y, problem.trials))
        first = problem.look(np.zeros(width), guess)
    is_guess = start is None and first is not None
    first = first or _level_start(problem)
    aliasing = Solution.of(first.triangle, width, _ALIASED)
    if aliasing.rank < width:
        problem = replace(problem, columns=problem.columns[aliasing.used])
        guess = first.eta
        first = problem.look(np.zeros(aliasing.rank), guess)
        assert first is not None
        is_guess = True
    return _finish(problem, aliasing, first, control, is_guess=is_guess)


def rescore(fit: Scored, problem: Problem, control: Control) -> Scored:
    """From where `fit` ended, on the same columns, with another family or kind of step."""
    first = problem.look(fit.last.beta) or _level_start(problem)
    return _finish(problem, fit.aliasing, first, control, is_guess=False)


def _finish(
    problem: Problem, aliasing: Solution, first: Point, control: Control, *, is_guess: bool
) -> Scored:
    run = _iterate(problem, first, control, is_guess=is_guess, cautious=False)
    if run is None or not run.converged:
        newton = replace(problem, observed=True)
        again = _iterate(newton, _level_start(newton, run), control, is_guess=False, cautious=True)
        assert again is not None
        if run is None or again.last.deviance < run.last.deviance:
            # Standard errors come from the expected information, as in R.
            before, last = (problem.look(x.beta) or x for x in (again.before, again.last))
            run = again._replace(before=before, last=last)
    iterations = run.iterations if aliasing.rank else 0
    convergence = Convergence(run.converged, iterations, run.last.gain**0.5)
    return Scored(problem, aliasing, run.before, run.last, convergence, run.at_boundary)


def _level_start(problem: Problem, run: _Run | None = None) -> Point:
    """The coefficients that come nearest to giving every row the overall mean."""
    means = problem.family.start(problem.y, problem.trials)
    with np.errstate(all="ignore"):
        level = problem.family.functions.forward(
            np.average(means, weights=problem.weights, keepdims=True)
        )
    point = None
    if np.isfinite(level[0]):
        target = (level - problem.offset)[:, None]
        point = problem.look(solve(problem.read, len(problem.columns), target)[1][:, 0])
    if (point := point or (run and run.last)) is None:
        raise InputError(
            f"No coefficients were found whose means suit the {problem.family.link} link of this "
            "family. Give `start`, or choose another link."
        )
    return point


def _iterate(
    problem: Problem, point: Point, control: Control, *, is_guess: bool, cautious: bool
) -> _Run | None:
    """Steps from `point`, or None if they leave the family's range at once or run away."""
    least = np.inf
    for iteration in range(1, control.maxit + 1):
        before, step, at_boundary = point, point.step, False
        if not cautious and before.gain < control.epsilon * abs(before.deviance):
            # The last step needs no new information, if it is indeed the last.
            last = problem.glance(before.beta + step, before)
            if (
                last
                and last.deviance <= least
                and _has_settled(problem.family, before, last, control.epsilon)
            ):
                return _Run(before, last, iteration, True, False)
        for _ in range(HALVINGS):
            trial = problem.look(before.beta + step)
            if trial is None and is_guess and iteration == 1:
                return None
            if trial is not None and not (cautious and trial.deviance > before.deviance):
                point = trial
                break
            step, at_boundary = step / 2, at_boundary or trial is None
        least = min(least, point.deviance)
        allowed = control.epsilon * (abs(point.deviance) + 0.1)
        if _has_settled(problem.family, before, point, control.epsilon):
            if point.deviance > least + 1e3 * allowed:
                return None
            if (converged := point.gain < 1e3 * allowed) or at_boundary or point is before:
                return _Run(before, point, iteration, converged, at_boundary)
    return _Run(before, point, control.maxit, False, at_boundary)


def _has_settled(family: Family, before: Point, point: Point, epsilon: float) -> bool:
    """R's test, which passes too soon if the response's units make every deviance small."""
    change, size = abs(point.deviance - before.deviance), abs(point.deviance)
    if change >= epsilon * (size + 0.1):
        return False
    if family.name in {"binomial", "quasibinomial", "poisson"} or change <= 100 * epsilon * size:
        return True
    return bool(np.abs(point.eta - before.eta).max() <= 1e-10 * np.abs(point.eta).max())


def diverging(fit: Scored, mean: Mean, mean_before: Mean) -> Flags:
    """Which coefficients have no finite estimate, because they separate the responses.

    At a maximum the steps vanish. Under separation each step takes some rows most of the way to
    their 0 or 1, in a direction that the other rows say nothing about.
    """
    problem, width = fit.problem, len(fit.last.beta)
    family, y = problem.family, problem.y
    none = np.zeros(width, bool)
    if not width or (family.is_power and family.link not in {"inverse", "1/mu^2"}):
        return none  # such a link reaches zero at a finite predictor
    ends = [(y <= 0, mean_before.mu, mean.mu)]
    if family.variance == BINOMIAL and family.link != "log":
        ends.append((y == 1, mean_before.rest, mean.rest))
    # Only a probability has a size that is small whatever the units.
    near = 1e-6 if family.variance == BINOMIAL else 1e-12 * np.abs(y).max()
    fleeing = np.any([at & (abs(now) < 0.9 * abs(was) + near) for at, was, now in ends], axis=0)
    if not fleeing.any():
        return none
    held = ~fleeing & (problem.weights > 0)
    triangle = triangle_of(lambda a, b: problem.read(a, b) * held[a:b], len(y), width)
    return _involved(Solution.of(triangle, width, _ALIASED).null_space(), lengths_of(triangle))


def _involved(combinations: Floats, lengths: Floats) -> Flags:
    """The columns that take part in any of these `combinations`, beyond rounding."""
    sizes = np.abs(combinations) * np.where(lengths > 0, lengths, 1)[:, None]
    return (sizes > 1e-7 * sizes.max(axis=0)).any(axis=1)
