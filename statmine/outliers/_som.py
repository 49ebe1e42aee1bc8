"""Kohonen's self-organising map, trained in batches."""

import numpy as np

from statmine._core.columns import Floats
from statmine._core.progress import counted
from statmine._distances.nearest import nearest

_LAST_RADIUS = 1.0  # a narrower neighbourhood would let a unit settle on a lone outlier


def train_map(points: Floats, shape: tuple[int, int], epochs: int) -> Floats:
    """The units of a rectangular grid, row by row.

    They start on the plane of the first two principal components, so no seed is needed. In each
    epoch a unit moves to the mean of the points, weighted by a Gaussian of the grid distance from
    their winners, whose radius shrinks.
    """
    cells = np.indices(shape).reshape(2, -1).T
    squared = ((cells[:, None] - cells) ** 2).sum(axis=2)
    units = _principal_plane(points, (2 * cells + 1) / shape - 1)
    radii = np.geomspace(_LAST_RADIUS, max(max(shape) / 3, _LAST_RADIUS), epochs)[::-1]
    for radius in counted(radii, epochs, "Training"):
        winners = nearest(points, units)[0]
        counts = np.bincount(winners, minlength=len(units))
        sums = np.column_stack([np.bincount(winners, x, len(units)) for x in points.T])
        gaps = squared[:, counts > 0]
        # Measured from the nearest winner, so that a far unit's weights do not all underflow.
        pull = np.exp((gaps.min(axis=1, keepdims=True) - gaps) / (2 * radius**2))
        units = pull @ sums[counts > 0] / (pull @ counts[counts > 0])[:, None]
    return units


def _principal_plane(points: Floats, places: Floats) -> Floats:
    variances, vectors = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(vectors))])
    axes = (vectors * np.sqrt(np.abs(variances))).T[::-1][:2]
    return points.mean(axis=0) + 2 * places[:, : len(axes)] @ axes
