"""Unrotated loadings from a correlation matrix.

statsmodels' `Factor` has no minres, and its ML starts at random and leaves uniquenesses unbounded.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine._core.result import Convergence

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

# The least uniqueness that the search considers, as in psych and factanal.
LEAST_UNIQUENESS = 0.005
_CONVERGED = _DISTINCT = 1e-4
_USUAL_STARTS, _MOST_OTHER_STARTS = 2, 16
_MOST_EVALUATIONS, _MANY_FACTORS, _MANY_VARIABLES = 1500, 9, 15
# In a small unit the first step is short, and so stays in the start's own valley.
_UNIT = 0.01
_ROUGH = {"ftol": 1e-10, "gtol": 1e-5 * _UNIT, "maxcor": 5, "maxfun": 400}
_FINE = {"ftol": 0, "gtol": 1e-9 * _UNIT, "maxcor": 30, "maxls": 10, "maxfun": 1000}

Fit = tuple[Any, Floats, Floats]  # the discrepancy, its gradient, and the loadings


def _descending(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[..., ::-1], vectors[..., ::-1]


def diagonal(matrix: Any) -> Floats:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def less_diagonal(matrix: Floats, uniquenesses: Floats) -> Floats:
    return matrix - uniquenesses[..., None] * np.eye(matrix.shape[-1])


def components(matrix: Floats, size: int) -> tuple[Floats, Floats]:
    """The loadings of the first components, and every eigenvalue."""
    values, vectors = _descending(matrix)
    return vectors[..., :size] * np.sqrt(np.maximum(values[..., None, :size], 0)), values


def unexplained(matrix: Floats) -> Floats:
    """The variance of each variable that its regression on the others leaves."""
    return 1 / np.maximum(diagonal(np.linalg.pinv(matrix, hermitian=True)), 1 / diagonal(matrix))


def _least_squares(matrix: Floats, size: int, uniquenesses: Floats) -> Fit:
    reduced = less_diagonal(matrix, uniquenesses)
    loadings = components(reduced, size)[0]
    residuals = reduced - loadings @ loadings.mT
    return (residuals**2).sum(axis=(-2, -1)) / 2, -diagonal(residuals), loadings


def _canonical(matrix: Floats, size: int, uniquenesses: Floats) -> tuple[Floats, Floats, Floats]:
    """The loadings, and the eigenvalues and vectors of the matrix in units of its uniquenesses.

    The eigenvalues that the factors reproduce are set to 1, where they add to no discrepancy.
    """
    scales = np.sqrt(uniquenesses)[..., None]
    values, vectors = _descending(matrix / scales / scales.mT)
    common = np.maximum(values[..., None, :size] - 1, 0)
    values[..., :size] = np.minimum(values[..., :size], 1)
    return scales * vectors[..., :size] * np.sqrt(common), values, vectors


def _maximum_likelihood(matrix: Floats, size: int, uniquenesses: Floats) -> Fit:
    loadings, rest, _ = _canonical(matrix, size, uniquenesses)
    gradient = ((loadings**2).sum(axis=-1) + uniquenesses - 1) / uniquenesses**2
    return (rest - np.log(rest) - 1).sum(axis=-1), gradient, loadings


def _generalised(matrix: Floats, size: int, uniquenesses: Floats) -> Fit:
    """Jöreskog and Goldberger's (1972) least squares, weighted by the inverse correlations."""
    loadings, rest, vectors = _canonical(matrix, size, uniquenesses)
    gradient = (vectors**2 * ((1 - rest) / rest**2)[..., None, :]).sum(axis=-1) / uniquenesses
    return ((1 / rest - 1) ** 2).sum(axis=-1) / 2, gradient, loadings


# Each takes one matrix or a stack of them.
DISCREPANCIES: dict[str, Callable[[Floats, int, Floats], Fit]] = {
    "minres": _least_squares,
    "wls": _least_squares,
    "ml": _maximum_likelihood,
    "gls": _generalised,
}
# psych's spellings, with the method that each stands for and the stem of its factors' names.
SPELLINGS = {
    "minres": ("minres", "MR"),
    "ols": ("minres", "MR"),
    "uls": ("minres", "ULS"),
    "wls": ("wls", "WLS"),
    "gls": ("gls", "GLS"),
    "pa": ("pa", "PA"),
    "ml": ("ml", "ML"),
    "mle": ("ml", "ML"),
}
INVERTING = ("wls", "gls", "ml")  # these need a positive-definite matrix


class Method(NamedTuple):
    """The settings after the name are those of principal axes, with psych's defaults."""

    name: str
    min_err: float = 1e-3
    max_iter: int = 50
    smc: bool = True

    def units(self, matrix: Floats, deviations: Floats | None) -> Floats:
        """The standard deviations with which the variables are factored.

        Weighted least squares, and least squares on covariances, are minres in other units.
        """
        if self.name == "wls":
            units = 1 / np.sqrt(unexplained(matrix))
        elif deviations is None or self.name in INVERTING:
            return np.ones(matrix.shape[:-1])
        else:
            units = deviations
        typical = np.sqrt((units**2).mean(axis=-1, keepdims=True))
        # psych's rule for stopping principal axes is in the data's units, unless those are tiny.
        return units / (np.minimum(typical, 1) if self.name == "pa" else typical)


class Factors(NamedTuple):
    loadings: Floats
    uniquenesses: Floats
    discrepancy: float
    convergence: Convergence
    beats_first: bool  # whether another start led to a better optimum than psych's


def extract(matrix: Floats, size: int, method: Method, deviations: Floats | None = None) -> Factors:
    """Standardised factors of the correlations, or with `deviations` of the covariances."""
    units = method.units(matrix, deviations)
    scaled = matrix * units * units[:, None]
    search = _principal_axes if method.name == "pa" else _common_factors
    found = search(scaled, size, method)
    return found._replace(
        loadings=found.loadings / units[:, None], uniquenesses=found.uniquenesses / units**2
    )


def _common_factors(matrix: Floats, size: int, method: Method) -> Factors:
    """The loadings and searched uniquenesses at the best optimum that the fixed starts lead to.

    With many factors, or a variable that they explain fully, there are often several optima.
    """
    fit, variances = partial(DISCREPANCIES[method.name], matrix, size), diagonal(matrix)
    found: list[OptimizeResult] = []
    # Optima multiply with the factors, and each evaluation grows dearer with the variables.
    budget = (
        _MOST_EVALUATIONS * min(1, size / _MANY_FACTORS) * min(1, _MANY_VARIABLES / len(matrix))
    )
    for start in _starts(matrix, size):
        found.append(_descend(fit, start, variances, rough=True))
        spent = sum(search.nfev for search in found[_USUAL_STARTS:])
        if spent > budget or _has_one_optimum(found, variances):
            break
    best = _descend(fit, min(found, key=lambda search: search.fun).x, variances, rough=False)
    _, gradient, loadings = fit(best.x)
    # In proportion to each uniqueness, since the likelihood is very steep in small ones.
    shares = best.x / variances
    moved = np.clip(shares * (1 - gradient / variances), LEAST_UNIQUENESS, 1)
    unspent = float(np.abs(moved - shares).max())
    iterations = sum(search.nit for search in [*found, best])
    convergence = Convergence(unspent < _CONVERGED, iterations, unspent)
    return Factors(loadings, best.x, best.fun, convergence, found[0].fun - best.fun > _DISTINCT)


def _principal_axes(matrix: Floats, size: int, method: Method) -> Factors:
    """Factor again with the communalities on the diagonal, until their sum settles, as psych does.

    Its limit is the minres solution, but the loadings that people report are those at this stop.
    """
    following = unexplained(matrix) if method.smc else np.zeros(len(matrix))
    steps, change = 0, np.inf
    while change > method.min_err and steps < method.max_iter:
        uniquenesses = following
        discrepancy, gradient, loadings = _least_squares(matrix, size, uniquenesses)
        following, steps, change = uniquenesses - gradient, steps + 1, abs(gradient.sum())
    convergence = Convergence(bool(change <= method.min_err), steps, float(np.abs(gradient).max()))
    return Factors(loadings, uniquenesses, discrepancy, convergence, beats_first=False)


def _starts(matrix: Floats, size: int) -> Iterator[Floats]:
    """psych's start, Jöreskog's (1963), and then others scattered around them."""
    n, usual = len(matrix), unexplained(matrix)
    yield usual
    yield usual * (1 - size / (2 * n))
    random = np.random.RandomState(0)  # NumPy promises never to change this stream
    for turn in range(_MOST_OTHER_STARTS):
        start = usual * random.uniform(0.7, 1.3, n)
        if turn % 4 == 0:  # factors that are tied to single variables
            start[random.choice(n, random.randint(1, size + 1), replace=False)] /= 20
        yield start


def _has_one_optimum(found: "list[OptimizeResult]", variances: Floats) -> bool:
    """A variable at its bound is the usual sign of several, so then more starts must agree."""
    needed = _USUAL_STARTS + (1 if (found[0].x > LEAST_UNIQUENESS * variances).all() else 5)
    return len(found) >= needed and bool(np.ptp([search.fun for search in found]) < 1e-6)


def _descend(
    fit: Callable[[Floats], Fit], start: Floats, variances: Floats, *, rough: bool
) -> "OptimizeResult":
    from scipy.optimize import Bounds, minimize

    least = LEAST_UNIQUENESS * variances

    def discrepancy(point: Floats) -> tuple[float, Floats]:
        value, gradient, _ = fit(point * _UNIT)
        return value, gradient * _UNIT

    search = minimize(
        discrepancy,
        np.clip(start, least, variances) / _UNIT,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(least / _UNIT, variances / _UNIT),
        options=_ROUGH if rough else _FINE,
    )
    search.x = search.x * _UNIT
    return search


def most_factors(n_variables: int) -> int:
    """The most that leave no negative degrees of freedom: Ledermann's bound."""
    return max(size for size in range(n_variables) if degrees_of_freedom(n_variables, size) >= 0)


def degrees_of_freedom(n_variables: int, size: int) -> int:
    return ((n_variables - size) ** 2 - n_variables - size) // 2
