"""The search for the configuration of least stress."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats
from statmine._core.progress import progress
from statmine._core.result import Convergence
from statmine._core.threads import map_threads
from statmine.community._stress import RankedPairs, Stress

PERFECT = 1e-4  # a stress below which many configurations fit alike
_ROUGH, _CLOSE, _FINE = 1e-5, 1e-7, 1e-12  # relative falls in squared stress that end a descent
_FLAT = 1e-4  # the gradient of the stress, for points of unit total size, at a minimum
_MOST_PLACES = 200  # that are tried for each site
_MOST_ROUNDS = 10
_REFINED = 3  # solutions whose sites are moved
_SHAKES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4)  # noise that is added to the best, beside its spread


@dataclass(frozen=True)
class Solution:
    points: Floats  # a row for each axis
    stress: float
    convergence: Convergence


class Search:
    """Descents from many starts, which all stop when one is interrupted."""

    def __init__(self, pairs: RankedPairs, maxit: int) -> None:
        self._pairs, self._maxit, self._stopped = pairs, maxit, Event()

    def run(self, starts: list[Floats]) -> tuple[Solution, list[Solution]]:
        """The best solution, and the one that each start led to."""
        n_tasks = len(starts) + _REFINED + len(_SHAKES) + 1
        with progress(n_tasks, "NMDS") as self._advance, serial_blas():
            found = self._each(partial(self._descend, _ROUGH), starts)
            best = _least(self._each(self._relocated, _distinct(found)[:_REFINED])).points
            noise = np.random.default_rng(0).normal(0, best.std(), (len(_SHAKES), *best.shape))
            shaken = [
                best,
                *(best + size * part for size, part in zip(_SHAKES, noise, strict=True)),
            ]
            best = _least(self._each(partial(self._descend, _CLOSE), shaken)).points
            return self._descend(_FINE, best), found

    def _each(self, work: Callable[..., Solution], tasks: list[Any]) -> list[Solution]:
        def watched(task: object) -> Solution:
            try:
                return work(task)
            except BaseException:
                self._stopped.set()
                raise
            finally:
                self._advance(1)

        try:
            return map_threads(watched, tasks)
        except BaseException:
            self._stopped.set()
            raise

    def _descend(self, tolerance: float, start: Floats) -> Solution:
        from scipy.optimize import minimize

        stress = Stress(self._pairs)

        def objective(flat: Floats) -> tuple[float, Floats]:
            """The logarithm makes the tolerance relative, and is flat once the fit is perfect."""
            if self._stopped.is_set():
                raise KeyboardInterrupt
            squared, gradient = stress.squared(flat.reshape(start.shape))
            if squared < (PERFECT / 2) ** 2:
                return 2 * np.log(PERFECT / 2), np.zeros(start.size)
            return np.log(squared), gradient.ravel() / squared

        # At this size, the first step of unit length is about the right one.
        centred = start - start.mean(axis=1, keepdims=True)
        first = (centred * (4 / np.linalg.norm(centred))).ravel()
        options = {"maxiter": self._maxit, "ftol": tolerance / 4, "gtol": 0, "maxcor": 6}
        fit = minimize(objective, first, jac=True, method="L-BFGS-B", options=options)
        value = float(np.sqrt(stress.squared(fit.x.reshape(start.shape))[0]))
        slope = float(np.linalg.norm(fit.jac) * np.linalg.norm(fit.x) * value / 2)
        record = Convergence(slope < _FLAT or value < PERFECT, fit.nit, slope)
        return Solution(fit.x.reshape(start.shape), value, record)

    def _relocated(self, solution: Solution) -> Solution:
        """Most local minima have a few sites on the wrong side of others, with a ridge between."""
        for _ in range(_MOST_ROUNDS):
            moved = None if solution.stress < PERFECT else self._moved(solution.points)
            if moved is None or (found := self._descend(_ROUGH, moved)).stress >= solution.stress:
                break
            solution = found
        return solution

    def _moved(self, points: Floats) -> Floats | None:
        """Each site at the best of many other places, if it fits better there than where it is."""
        from scipy.spatial.distance import cdist

        pairs, stress = self._pairs, Stress(self._pairs)
        stress.squared(points)
        wanted = np.zeros((pairs.n_sites, pairs.n_sites))
        wanted[pairs.first, pairs.second] = wanted[pairs.second, pairs.first] = stress.fitted
        sites = points.T - points.mean(axis=1)
        sample = sites[:: -(-len(sites) // _MOST_PLACES)]
        places = np.vstack([sample, 1.5 * sample, -sample])
        reach = cdist(places, sites)
        costs = np.square(reach).sum(axis=1) - 2 * wanted @ reach.T - np.square(reach.T)
        costs[sites.std() / 2 > reach.T] = np.inf  # a descent would have found these
        tried = places[costs.argmin(axis=1)]

        def gaps(at: Floats) -> Floats:
            lengths = cdist(at, sites)
            np.fill_diagonal(lengths, 0)
            return lengths

        for _ in range(8):  # steps of majorisation, for each site with the others held
            if self._stopped.is_set():
                raise KeyboardInterrupt
            shares = wanted / np.maximum(gaps(tried), 1e-12)
            tried = (tried * shares.sum(axis=1)[:, None] - shares @ sites - sites) / (
                len(sites) - 1
            )
        before, after = (np.square(gaps(at) - wanted).sum(axis=1) for at in (sites, tried))
        better = (after < before) & (np.linalg.norm(tried - sites, axis=1) > sites.std() / 10)
        return np.ascontiguousarray(np.where(better, tried.T, sites.T)) if better.any() else None


def _least(solutions: list[Solution]) -> Solution:
    return min(solutions, key=lambda solution: solution.stress)


def _distinct(solutions: list[Solution]) -> list[Solution]:
    """By rising stress, without those that repeat the one before."""
    ranked = sorted(solutions, key=lambda solution: solution.stress)
    pairs = zip(ranked[1:], ranked, strict=False)
    return [ranked[0], *(one for one, last in pairs if one.stress > last.stress * (1 + 1e-4))]
