"""The NIPALS iteration: one component at a time, by alternating regressions on observed cells."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.result import Convergence

_ROUNDING = 1e-26  # a share of a sum of squares that rounding alone can leave


@dataclass(frozen=True)
class Controls:
    maxiter: int
    tol: float
    startcol: int | None
    gramschmidt: bool


@dataclass(frozen=True)
class Component:
    size: float
    scores: Floats  # of unit length, like the loadings
    loadings: Floats
    explained: float
    convergence: Convergence


def components(values: Floats, missing: Flags, ncomp: int, how: Controls) -> Iterator[Component]:
    """Up to `ncomp` components; fewer if they leave nothing to explain."""
    residual = np.asfortranarray(np.where(missing, 0, values))
    observed = np.asfortranarray(~missing, np.float64) if missing.any() else None
    total = left = _sum_of_squares(residual)
    # `tol` is absolute, as in R, so data in small units would meet it before converging.
    tol = how.tol * min(1, total / max(missing.size - missing.sum() - missing.shape[1], 1))
    all_scores, all_loadings = (np.empty((ncomp, length)) for length in values.shape)
    for h in range(ncomp):
        if left <= _ROUNDING * total:
            return
        earlier = h if how.gramschmidt else 0
        scores, loadings, convergence = _alternate(
            residual, observed, all_scores[:earlier], all_loadings[:earlier], how, tol
        )
        size = float(np.linalg.norm(scores))
        if not size**2 > _ROUNDING * total:
            return
        fitted = np.outer(loadings, scores).T
        residual -= fitted if observed is None else fitted * observed
        before, left = left, _sum_of_squares(residual)
        all_scores[h], all_loadings[h] = scores / size, loadings
        yield Component(size, all_scores[h], loadings, (before - left) / total, convergence)


def _sum_of_squares(matrix: Floats) -> float:
    return float(np.einsum("ij,ij->", matrix, matrix))


def _alternate(
    residual: Floats,
    observed: Floats | None,
    earlier_scores: Floats,
    earlier_loadings: Floats,
    how: Controls,
    tol: float,
) -> tuple[Floats, Floats, Convergence]:
    scores = residual[:, _start(residual, how.startcol)]
    by_column = None if observed is None else observed.T
    for iteration in range(2, how.maxiter + 1):  # R counts the start as the first
        loadings = _without(_slopes(residual.T, by_column, scores), earlier_loadings)
        loadings /= np.sqrt(loadings @ loadings) or 1
        previous, scores = scores, _without(_slopes(residual, observed, loadings), earlier_scores)
        step = scores - previous
        change = float(step @ step)
        if change < tol or change <= _ROUNDING * (scores @ scores):
            return scores, loadings, Convergence(True, iteration, change**0.5)
    return scores, loadings, Convergence(False, how.maxiter, change**0.5)


def _start(residual: Floats, startcol: int | None) -> int:
    if startcol is not None and residual[:, startcol].any():
        return startcol
    return int(np.abs(residual).sum(axis=0).argmax())


def _slopes(residual: Floats, observed: Floats | None, predictor: Floats) -> Floats:
    """Each row's regression on `predictor` over its observed cells; 0 where that is undefined."""
    squares = predictor @ predictor if observed is None else observed @ (predictor * predictor)
    return residual @ predictor / np.maximum(squares, np.finfo(float).tiny)


def _without(vector: Floats, basis: Floats) -> Floats:
    return vector - (basis @ vector) @ basis if len(basis) else vector
