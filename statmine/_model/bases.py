"""Polynomial and spline bases, with the columns of R's poly, bs and ns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import InputError


@dataclass(frozen=True)
class Polynomials:
    """Orthonormal polynomials on a sample, kept as their three-term recurrence."""

    center: float
    spread: float
    shifts: Floats
    norms: Floats

    @classmethod
    def of(cls, x: Floats, degree: int) -> Self:
        if degree >= (distinct := len(np.unique(x))):
            raise InputError(f"the degree must be below the number of distinct values, {distinct}.")
        center, spread = x.mean(), np.ptp(x)
        z, shifts, norms = (x - center) / spread, [], [np.sqrt(len(x))]
        before, last = np.zeros(len(x)), np.full(len(x), 1 / norms[0])
        for _ in range(degree):
            shifts.append(z * last @ last)
            following = (z - shifts[-1]) * last - norms[-1] * before
            norms.append(np.linalg.norm(following))
            before, last = last, following / norms[-1]
        return cls(center, spread, np.array(shifts), np.array(norms))

    def at(self, x: Floats) -> Floats:
        z = (x - self.center) / self.spread
        columns = [np.zeros(len(x)), np.full(len(x), 1 / self.norms[0])]
        for shift, norm, following in zip(self.shifts, self.norms, self.norms[1:], strict=False):
            columns.append(((z - shift) * columns[-1] - norm * columns[-2]) / following)
        return np.array(columns[2:]).T


def spline_knots(x: Floats, count: int, ends: Floats) -> Floats:
    """Quantiles of the values between `ends`.

    As in R, one that falls on an end moves an eighth of the way to the next knot.
    """
    inside = x[(x >= ends[0]) & (x <= ends[1])]
    if not count:
        return np.empty(0)
    if not len(inside):
        raise InputError("no value lies between the boundary knots. Widen them.")
    knots = np.quantile(inside, np.linspace(0, 1, count + 2)[1:-1])
    for end in ends:
        if not len(others := knots[knots != end]):
            raise InputError(f"every knot falls on the tied value {end:g}. Give `knots`.")
        knots[knots == end] = end + (others[np.abs(others - end).argmin()] - end) / 8
    return knots


def b_splines(x: Floats, knots: Floats, ends: Floats, degree: int, derivative: int = 0) -> Floats:
    """A column for each B-spline. Beyond `ends`, the outer polynomials go on."""
    from scipy.interpolate import BSpline

    mesh = np.sort(np.concatenate([np.repeat(ends, degree + 1), knots]))
    return BSpline(mesh, np.eye(len(mesh) - degree - 1), degree)(x, derivative)


def natural_splines(x: Floats, knots: Floats, ends: Floats, intercept: bool) -> Floats:
    """The cubic splines with no curvature at `ends`, and straight beyond them."""
    first = 0 if intercept else 1
    nearest = x.clip(*ends)
    basis = b_splines(nearest, knots, ends, 3)
    if (beyond := x != nearest).any():
        basis[beyond] += (x - nearest)[beyond, None] * b_splines(nearest[beyond], knots, ends, 3, 1)
    curvatures = b_splines(ends, knots, ends, 3, 2)[:, first:]
    return basis[:, first:] @ np.linalg.qr(curvatures.T, mode="complete")[0][:, 2:]
