"""The nearest positive-definite correlation matrix."""

import numpy as np

from statmine._core.columns import Floats

# As in R's Matrix::nearPD, the least eigenvalue ends at this share of the greatest.
_EIGENVALUE_FLOOR = 1e-8


def is_positive_definite(matrix: Floats) -> bool:
    """Whether every eigenvalue is positive by more than rounding could explain."""
    lowered = matrix.copy()
    np.fill_diagonal(lowered, matrix.diagonal() - 1e-13 * len(matrix))
    try:
        np.linalg.cholesky(lowered)
    except np.linalg.LinAlgError:
        return False
    return True


def nearest_correlation(matrix: Floats) -> Floats:
    """Higham's (2002) nearest correlation matrix, found where its smooth dual is level.

    statsmodels' `corr_nearest` has no stopping rule for this problem, and takes 100 eigenvalue
    decompositions per variable.
    """
    from scipy.optimize import root

    def gradient(shifts: Floats) -> Floats:
        values, vectors = np.linalg.eigh(matrix + np.diag(shifts))
        return shifts - vectors**2 @ np.minimum(values, 0)

    # A line search on the dual itself would waste many decompositions on its rounding error.
    options = {"ftol": 0, "fatol": 1e-10}
    shifts = root(gradient, np.zeros(len(matrix)), method="df-sane", options=options).x
    return smoothed_correlation(matrix + np.diag(shifts))


def lifted_correlation(matrix: Floats) -> Floats:
    """For a matrix that is only singular, which is its own nearest: no decomposition is needed."""
    from scipy.sparse.linalg import eigsh

    start = np.cos(np.arange(len(matrix)))
    (greatest,) = eigsh(matrix, 1, v0=start, tol=1e-6, return_eigenvectors=False)
    lifted = matrix / (1 + _EIGENVALUE_FLOOR * greatest)
    np.fill_diagonal(lifted, 1)
    return lifted


def smoothed_correlation(matrix: Floats) -> Floats:
    """With its least eigenvalues raised to just above 0, and scaled to a unit diagonal."""
    values, vectors = np.linalg.eigh(matrix)
    factor = vectors * np.sqrt(np.maximum(values, _EIGENVALUE_FLOOR * values[-1]))
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    nearest = factor @ factor.T
    np.fill_diagonal(nearest, 1)
    return nearest
