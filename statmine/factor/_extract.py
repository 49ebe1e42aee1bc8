"""Unrotated loadings from a correlation matrix.

statsmodels' `Factor` has no minres, and its ML starts at random and leaves uniquenesses unbounded.
"""

from collections.abc import Callable

import numpy as np

from statmine._core.columns import Floats
from statmine._core.result import Convergence

# The least uniqueness that the search considers, as in psych and factanal.
LEAST_UNIQUENESS = 0.005
_CONVERGED = 1e-5

Fit = tuple[float, Floats, Floats]  # the discrepancy, its gradient, and the loadings


def _descending(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def components(matrix: Floats, size: int) -> Floats:
    values, vectors = _descending(matrix)
    return vectors[:, :size] * np.sqrt(np.maximum(values[:size], 0))


def _minres(matrix: Floats, size: int, uniquenesses: Floats) -> Fit:
    reduced = matrix - np.diag(uniquenesses)
    loadings = components(reduced, size)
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


def common_factors(matrix: Floats, size: int, method: str) -> tuple[Floats, Floats, Convergence]:
    """The loadings and searched uniquenesses, starting from the squared multiple correlations."""
    from scipy.optimize import minimize

    def discrepancy(uniquenesses: Floats) -> tuple[float, Floats]:
        return METHODS[method](matrix, size, uniquenesses)[:2]

    start = np.clip(1 / np.diag(np.linalg.pinv(matrix, hermitian=True)), LEAST_UNIQUENESS, 1)
    search = minimize(
        discrepancy,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[(LEAST_UNIQUENESS, 1)] * len(matrix),
        options={"ftol": 0, "gtol": 1e-9, "maxiter": 5000},
    )
    _, gradient, loadings = METHODS[method](matrix, size, search.x)
    unspent = float(np.abs(np.clip(search.x - gradient, LEAST_UNIQUENESS, 1) - search.x).max())
    return loadings, search.x, Convergence(unspent < _CONVERGED, search.nit, unspent)


def likelihood_ratio(matrix: Floats, loadings: Floats) -> float:
    """The ML discrepancy of any loadings; NaN if the data or the model is singular."""
    model = loadings @ loadings.T
    np.fill_diagonal(model, 1)
    if min(np.linalg.eigvalsh(model)[0], np.linalg.eigvalsh(matrix)[0]) <= 1e-12:
        return np.nan
    ratio = np.linalg.solve(model, matrix)
    return max(float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(matrix)), 0.0)
