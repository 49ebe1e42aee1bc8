"""Unrotated loadings from a correlation matrix.

statsmodels' `Factor` has no minres, and its ML starts at random and leaves uniquenesses unbounded.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine._core.result import Convergence

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

# The least uniqueness that the search considers, as in psych and factanal.
LEAST_UNIQUENESS = 0.005
_CONVERGED = _DISTINCT = 1e-4
_SETTLED, _MOST_AXIS_STEPS = 1e-3, 50  # psych's min.err and max.iter
_USUAL_STARTS, _MOST_OTHER_STARTS = 2, 16
_MOST_EVALUATIONS, _MANY_FACTORS, _MANY_VARIABLES = 1500, 9, 15
# In a small unit the first step is short, and so stays in the start's own valley.
_UNIT = 0.01
_ROUGH = {"ftol": 1e-10, "gtol": 1e-5 * _UNIT, "maxcor": 5, "maxfun": 400}
_FINE = {"ftol": 0, "gtol": 1e-9 * _UNIT, "maxcor": 30, "maxls": 10, "maxfun": 1000}

Fit = tuple[float, Floats, Floats]  # the discrepancy, its gradient, and the loadings


def _descending(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def components(matrix: Floats, size: int) -> tuple[Floats, Floats]:
    """The loadings of the first components, and every eigenvalue."""
    values, vectors = _descending(matrix)
    return vectors[:, :size] * np.sqrt(np.maximum(values[:size], 0)), values


def _minres(matrix: Floats, size: int, uniquenesses: Floats) -> Fit:
    reduced = matrix - np.diag(uniquenesses)
    loadings = components(reduced, size)[0]
    residuals = reduced - loadings @ loadings.T
    return float((residuals**2).sum()) / 2, -np.diag(residuals), loadings


def _maximum_likelihood(matrix: Floats, size: int, uniquenesses: Floats) -> Fit:
    scales = np.sqrt(uniquenesses)[:, None]
    values, vectors = _descending(matrix / scales / scales.T)
    common = np.maximum(values[:size] - 1, 0)
    loadings = scales * vectors[:, :size] * np.sqrt(common)
    rest = values[np.count_nonzero(common) :]
    gradient = ((loadings**2).sum(axis=1) + uniquenesses - 1) / uniquenesses**2
    return float((rest - np.log(rest) - 1).sum()), gradient, loadings


METHODS: dict[str, Callable[[Floats, int, Floats], Fit]] = {
    "minres": _minres,
    "ml": _maximum_likelihood,
}


class Factors(NamedTuple):
    loadings: Floats
    uniquenesses: Floats
    discrepancy: float
    convergence: Convergence
    beats_first: bool  # whether another start led to a better optimum than psych's


def common_factors(matrix: Floats, size: int, method: str) -> Factors:
    """The loadings and searched uniquenesses at the best optimum that the fixed starts lead to.

    With many factors, or a variable that they explain fully, there are often several optima.
    """
    fit = partial(METHODS[method], matrix, size)
    found: list[OptimizeResult] = []
    # Optima multiply with the factors, and each evaluation grows dearer with the variables.
    budget = (
        _MOST_EVALUATIONS * min(1, size / _MANY_FACTORS) * min(1, _MANY_VARIABLES / len(matrix))
    )
    for start in _starts(matrix, size):
        found.append(_descend(fit, start, rough=True))
        spent = sum(search.nfev for search in found[_USUAL_STARTS:])
        if spent > budget or _has_one_optimum(found):
            break
    best = _descend(fit, min(found, key=lambda search: search.fun).x, rough=False)
    _, gradient, loadings = fit(best.x)
    # In proportion to each uniqueness, since the likelihood is very steep in small ones.
    moved = np.clip(best.x * (1 - gradient), LEAST_UNIQUENESS, 1)
    unspent = float(np.abs(moved - best.x).max())
    iterations = sum(search.nit for search in [*found, best])
    convergence = Convergence(unspent < _CONVERGED, iterations, unspent)
    return Factors(loadings, best.x, best.fun, convergence, found[0].fun - best.fun > _DISTINCT)


def principal_axes(matrix: Floats, size: int) -> Factors:
    """Factor again with the communalities on the diagonal, until their sum settles, as psych does.

    Its limit is the minres solution, but the loadings that people report are those at this stop.
    """
    following, steps, change = next(_starts(matrix, size)), 0, np.inf
    while change > _SETTLED and steps < _MOST_AXIS_STEPS:
        uniquenesses = following
        discrepancy, gradient, loadings = _minres(matrix, size, uniquenesses)
        following, steps, change = uniquenesses - gradient, steps + 1, abs(gradient.sum())
    convergence = Convergence(bool(change <= _SETTLED), steps, float(np.abs(gradient).max()))
    return Factors(loadings, uniquenesses, discrepancy, convergence, beats_first=False)


def _starts(matrix: Floats, size: int) -> Iterator[Floats]:
    """psych's start, Jöreskog's (1963), and then others scattered around them."""
    n = len(matrix)
    unexplained = 1 / np.maximum(np.diag(np.linalg.pinv(matrix, hermitian=True)), 1)
    yield unexplained
    yield unexplained * (1 - size / (2 * n))
    random = np.random.RandomState(0)  # NumPy promises never to change this stream
    for turn in range(_MOST_OTHER_STARTS):
        start = unexplained * random.uniform(0.7, 1.3, n)
        if turn % 4 == 0:  # factors that are tied to single variables
            start[random.choice(n, random.randint(1, size + 1), replace=False)] /= 20
        yield start


def _has_one_optimum(found: "list[OptimizeResult]") -> bool:
    """A variable at its bound is the usual sign of several, so then more starts must agree."""
    needed = _USUAL_STARTS + (1 if (found[0].x > LEAST_UNIQUENESS).all() else 5)
    return len(found) >= needed and bool(np.ptp([search.fun for search in found]) < 1e-6)


def _descend(fit: Callable[[Floats], Fit], start: Floats, *, rough: bool) -> "OptimizeResult":
    from scipy.optimize import Bounds, minimize

    def discrepancy(point: Floats) -> tuple[float, Floats]:
        value, gradient, _ = fit(point * _UNIT)
        return value, gradient * _UNIT

    search = minimize(
        discrepancy,
        np.clip(start, LEAST_UNIQUENESS, 1) / _UNIT,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(LEAST_UNIQUENESS / _UNIT, 1 / _UNIT),
        options=_ROUGH if rough else _FINE,
    )
    search.x = search.x * _UNIT
    return search


def likelihood_ratio(matrix: Floats, loadings: Floats) -> float:
    """The ML discrepancy of any loadings; NaN if the data or the model is singular."""
    model = loadings @ loadings.T
    np.fill_diagonal(model, 1)
    if min(np.linalg.eigvalsh(model)[0], np.linalg.eigvalsh(matrix)[0]) <= 1e-12:
        return np.nan
    ratio = np.linalg.solve(model, matrix)
    return max(float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(matrix)), 0.0)
