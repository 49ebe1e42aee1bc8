"""Rows that move a linear regression."""

import numpy as np
import pandas as pd
from scipy.special import fdtri

from statmine._core.columns import Floats, Table, as_floats, as_frame, column_label
from statmine._core.errors import InputError
from statmine._core.observed import check_squarable
from statmine._core.options import check_number
from statmine._model.design import Design
from statmine._model.frame import model_frame
from statmine._model.least_squares import Solution, triangle_of
from statmine.outliers._result import Outliers

_ROUNDING = 1e-13
_MOST_UPDATED = 0.5  # an update after losing a row of higher leverage would be imprecise


def regression_influence(formula: str, data: Table, *, threshold: float | None = None) -> Outliers:
    """Delete the row with the largest Cook's distance and refit, while that exceeds `threshold`.

    An outlier's score is its distance when it was deleted, and `details` lists the deletions. Rows
    with a missing value, and those that alone determine a coefficient, have no score. At most half
    the rows are deleted.

    Parameters
    ----------
    formula, data
        As for ``stats.lm``.
    threshold
        By default the median of F(p, n - p): deleting such a row moves the coefficients outside
        their 50% confidence region.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> regression_influence("mpg ~ hp", load("mtcars")).rows.tolist()
    ['Maserati Bora']
    """
    table = as_frame(data)
    frame = model_frame(formula, table, missing="drop", for_design=True)
    if len(frame.response) != 1:
        raise InputError("The formula must have a response of one column.")
    ((name, response),) = frame.response.items()
    y = as_floats(response, column_label(name)) - (0 if frame.offset is None else frame.offset)
    check_squarable(y, [name])
    X = Design.of(frame).encode(frame.predictors, len(y)).to_array()
    n, p = X.shape
    if n < p + 2:
        raise InputError(
            f"`data` has {n} complete rows, and {p} coefficients need {p + 2} or more."
        )
    limit = fdtri(p, n - p, 0.5) if threshold is None else check_number(threshold, "threshold", 0)

    places, left, deleted = np.flatnonzero(frame.kept), np.arange(n), []
    scores = np.full(len(table), np.nan)
    basis = _basis(X)
    while True:
        scores[places[left]] = distances = _cooks_distances(basis, y[left])
        if not (distances > limit).any() or len(left) <= max(p + 2, (n + 1) // 2):
            break
        worst = np.nanargmax(distances)
        deleted.append(places[left[worst]])
        left, row = np.delete(left, worst), basis[worst]
        if row @ row < _MOST_UPDATED:
            basis = _restored(np.delete(basis, worst, axis=0), row)
        else:
            basis = _basis(X[left])
    columns = {"n": n - np.arange(len(deleted)), "distance": scores[deleted]}
    details = pd.DataFrame(columns, table.index.take(deleted))
    words = "Regression influence", "Cook's distance"
    return Outliers.of(words, table.index, scores, float(limit), details)


def _basis(X: Floats) -> Floats:
    """Orthonormal columns with the span of X's, without those that lm finds aliased."""
    # A second round takes away the first's rounding, which would hide a leverage of 1.
    return _orthonormalised(_orthonormalised(X))


def _orthonormalised(X: Floats) -> Floats:
    triangle = triangle_of(lambda start, stop: X[start:stop].T, *X.shape)
    solution = Solution.of(triangle, X.shape[1])
    return X @ solution.spread(solution.inverse(), 0.0)


def _restored(basis: Floats, lost_row: Floats) -> Floats:
    """A basis made orthonormal again after the loss of a row."""
    root = np.sqrt(1 - lost_row @ lost_row)
    return basis + np.outer(basis @ lost_row, lost_row / (root * (1 + root)))


def _cooks_distances(basis: Floats, y: Floats) -> Floats:
    residuals, leverages = y - basis @ (basis.T @ y), np.einsum("ij,ij->i", basis, basis)
    (n, rank), squares = basis.shape, residuals @ residuals
    if not rank or squares <= _ROUNDING**2 * (y @ y):
        return np.zeros(n)
    spare = np.where(leverages < 1 - _ROUNDING, 1 - leverages, np.nan)
    return (residuals / spare) ** 2 * leverages * (n - rank) / (rank * squares)
