"""The spatial median: the point with the least sum of distances to some others."""

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats
from statmine._core.errors import warn

_MOST_STEPS = 1000
_SETTLED = 1e-12  # the mean of the unit vectors towards the points
_SAME = 1e-10  # a distance, as a share of the largest


@serial_blas()
def spatial_median(points: Floats) -> Floats:
    """By Weiszfeld's iteration, with Newton's step where that does better."""
    if len(points) < 3 or not points.size:
        return points.mean(axis=0)
    start = np.median(points, axis=0)
    scale = np.abs(points - start).max()
    if not scale:
        return start
    moved, centre = (points - start) / scale, np.zeros(len(start))
    for step in range(_MOST_STEPS):
        units, weights, excess = _pull(moved, centre)
        if excess <= _SETTLED * len(points):
            break
        # The iteration crawls towards a median that is one of the points, so try the nearest.
        nearest = moved[weights.argmax()]
        if _pull(moved, nearest)[2] < -_SETTLED * len(points):
            return start + nearest * scale
        pull = units.sum(axis=0)
        options = [centre + pull * (excess / np.linalg.norm(pull) / weights.sum())]
        if step >= 30:  # which are enough unless the points nearly lie on a line
            newton = _newton_step(units, weights)
            options = [*(centre + newton / 4**halving for halving in range(6)), *options]
        totals = np.array([np.linalg.norm(moved - option, axis=1).sum() for option in options])
        centre = options[np.argmax(totals <= totals.min() * (1 + 1e-15))]
    else:
        warn("The search for a group's spatial median did not converge.")
    return start + centre * scale


def _pull(points: Floats, centre: Floats) -> tuple[Floats, Floats, float]:
    """Unit vectors to the points, their inverse distances, and the slope of the steepest descent.

    Points at the centre itself each hold it back by 1 (Vardi and Zhang, 2000).
    """
    lengths = np.linalg.norm(points - centre, axis=1)
    weights = (lengths > _SAME) / np.maximum(lengths, _SAME)
    units = (points - centre) * weights[:, None]
    return units, weights, float(np.linalg.norm(units.sum(axis=0)) - (lengths <= _SAME).sum())


def _newton_step(units: Floats, weights: Floats) -> Floats:
    """The Hessian is a multiple of the identity less a matrix of low rank."""
    _, lengths, axes = np.linalg.svd(units * np.sqrt(weights)[:, None], full_matrices=False)
    curvatures = np.maximum(weights.sum() - lengths**2, 1e-14 * weights.sum())
    return (axes @ units.sum(axis=0) / curvatures) @ axes
