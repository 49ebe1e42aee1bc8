"""The likelihood of a cumulative-link model, and Newton's method for it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import lapack

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.result import Convergence
from statmine._model.design import DesignMatrix
from statmine._model.least_squares import Solution, back_solve, check_room, triangle_of, upper
from statmine.stats._links import LINKS, Link, Mean
from statmine.stats._regression import Sample
from statmine.stats._scoring import HALVINGS, Point

_MOST_STEPS = 200


def _mirrored(eta: Floats) -> Mean:
    rest, slope, mu = LINKS["cloglog"].inverse(-eta)
    return Mean(mu, slope, rest)


# Each distribution, and the slope of its density's logarithm.
METHODS: dict[str, tuple[Link, Callable[[Floats], Floats]]] = {
    "logistic": (LINKS["logit"], lambda t: -np.tanh(t / 2)),
    "probit": (LINKS["probit"], np.negative),
    "loglog": (Link(lambda p: -np.log(-np.log(p)), _mirrored), lambda t: np.expm1(-t)),
    "cloglog": (LINKS["cloglog"], lambda t: -np.expm1(t)),
    "cauchit": (LINKS["cauchit"], lambda t: -2 * t / (1 + t * t)),
}


def class_probabilities(method: str, low: Floats, high: Floats) -> Floats:
    inverse = METHODS[method][0].inverse
    return _between(inverse(low), inverse(high))


def _between(low: Mean, high: Mean) -> Floats:
    """From the nearer tail, where the difference keeps its digits."""
    return np.where(low.mu > 0.5, low.rest - high.rest, high.mu - low.mu)


class Cumulative:
    """The parameters are the coefficients of the `used` columns, and then the thresholds.

    The sums are taken over centred, orthonormal columns, so that units and origins cost no digits.
    """

    def __init__(
        self, method: str, sample: Sample, matrix: DesignMatrix, columns: Integers
    ) -> None:
        rows = np.flatnonzero(sample.weights)
        rows = rows[np.argsort(sample.y[rows], kind="stable")]
        self.method, self.classes = method, sample.y[rows].astype(np.intp)
        self.weights, self.offset = sample.weights[rows], sample.offset[rows]
        self.starts = np.flatnonzero(np.diff(self.classes, prepend=-1))
        check_room(len(columns) + len(self.starts), "The model has {:,} parameters")
        X = np.vstack([np.ones(len(rows)), matrix.to_array().T[np.ix_(columns, rows)]])
        self.aliasing = Solution.of(triangle_of(lambda a, b: X[:, a:b], len(rows), len(X)), len(X))
        self.used, triangle = self.aliasing.used[1:] - 1, self.aliasing.triangle
        self.basis = np.ascontiguousarray(
            self.aliasing.spread(self.aliasing.inverse(), 0.0)[:, 1:].T @ X
        )
        rank = len(self.used)
        self.to_basis = np.eye(rank + len(self.starts) - 1)
        self.to_basis[:rank, :rank] = triangle[1:, 1:]
        self.to_basis[rank:, :rank] = -triangle[0, 1:] / triangle[0, 0]

    def look(self, beta: Floats) -> Point | None:
        """The point at these parameters, or None if the thresholds are out of order."""
        (link, log_slope), rank = METHODS[self.method], len(self.used)
        inner = self.to_basis @ beta
        eta, cuts = inner[:rank] @ self.basis + self.offset, np.r_[-np.inf, inner[rank:], np.inf]
        with np.errstate(all="ignore"):
            ends = cuts[self.classes] - eta, cuts[self.classes + 1] - eta
            means = [link.inverse(end) for end in ends]
            shares = _between(*means)
            if not shares.min() > 0:
                return None
            # The first and second derivatives of each row's log-likelihood in its two ends.
            low, high = -means[0].slope / shares, means[1].slope / shares
            low[: self.starts[1]] = high[self.starts[-1] :] = 0
            bends = [
                self.weights * slope * (slope - log_slope(np.where(np.isinf(end), 0, end)))
                for slope, end in zip((low, high), ends, strict=True)
            ]
        mixed = self.weights * low * high
        low_bend, high_bend = bends[0] + mixed, bends[1] + mixed
        gradient = np.r_[
            -self.basis @ (self.weights * (low + high)),
            self._by_threshold(self.weights * low, self.weights * high),
        ]
        cross = -self._by_threshold(self.basis * low_bend, self.basis * high_bend)
        beside = np.diag(np.add.reduceat(mixed, self.starts)[1:-1], 1)
        information = np.block(
            [
                [self.basis * (low_bend + high_bend) @ self.basis.T, cross],
                [cross.T, np.diag(self._by_threshold(*bends)) + beside + beside.T],
            ]
        )
        if not np.isfinite(information).all():
            return None
        root = _root_of(information)
        effects = back_solve(root, gradient, transposed=True)
        stacked = np.vstack([np.c_[root @ self.to_basis, effects], np.zeros(len(beta) + 1)])
        return Point(beta, eta, float(-2 * self.weights @ np.log(shares)), upper(stacked))

    def _by_threshold(self, low: Floats, high: Floats) -> Floats:
        """A threshold is the low end of the class above it, and the high end of that below."""
        above, below = (np.add.reduceat(part, self.starts, axis=-1) for part in (low, high))
        return above[..., 1:] + below[..., :-1]

    def maximum(self) -> tuple[Point, Convergence]:
        """From the fit with no predictors. Only the Cauchy likelihood can have other maxima."""
        shares = np.cumsum(np.add.reduceat(self.weights, self.starts))
        cuts = METHODS[self.method][0].forward(shares[:-1] / shares[-1])
        slopes = -self.basis @ self.offset  # which cancel what they can of the offset
        inner = np.r_[slopes, cuts + self.offset.mean()]
        starts: list[Any] = [np.linalg.solve(self.to_basis, inner)]
        if self.method == "cauchit":
            self.method = "logistic"
            logistic = self.maximum()[0].beta
            self.method = "cauchit"
            starts += [logistic, 4 * logistic]
        points = [point for start in starts if (point := self.look(start)) is not None]
        if not points:
            raise InputError(
                "The offset leaves some rows' classes no probability. Check its scale."
            )
        return min(map(self._climb, points), key=lambda found: round(found[0].deviance, 8))

    def _climb(self, point: Point) -> tuple[Point, Convergence]:
        unit, iteration = self.weights.mean(), 0
        while point.gain > 1e-14 * unit and iteration < _MOST_STEPS:
            step, iteration = point.step, iteration + 1
            for _ in range(HALVINGS):
                trial = self.look(point.beta + step)
                if trial is not None and trial.deviance <= point.deviance * (1 + 1e-13):
                    point = trial
                    break
                step = step / 2
            else:
                break
        return point, Convergence(bool(point.gain < 1e-8 * unit), iteration, point.gain**0.5)

    def diverging(self, best: Point) -> Flags:
        """The coefficients whose steps still move the predictor, when they gain nothing."""
        rank = len(self.used)
        moves = np.abs(self.to_basis[:rank, :rank].T @ self.basis).max(axis=1) * best.step[:rank]
        return (np.abs(moves) > 1e-3) & (best.gain < 1e-8 * self.weights.mean())


def _root_of(information: Floats) -> Floats:
    """The Cholesky factor; or away from a maximum, that of the nearest matrix that has one."""
    root, failed = lapack.dpotrf(information)
    if not failed:
        return root
    values, vectors = np.linalg.eigh(information)
    sizes = np.maximum(np.abs(values), 1e-14 * np.abs(values).max())
    return upper(np.sqrt(sizes)[:, None] * vectors.T)
