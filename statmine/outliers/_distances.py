"""Rows far from their neighbours, from every cluster, or from a self-organising map.

Each method judges the rows of `data`, or else takes those as normal and judges `newdata`.
"""

import math

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError
from statmine._core.openmp import kmeans
from statmine._core.options import check_integer, check_number
from statmine._core.repeat import task_seeds
from statmine._distances.nearest import nearest, neighbour_search
from statmine._distances.points import Points
from statmine.outliers._fences import quartiles
from statmine.outliers._result import Outliers
from statmine.outliers._som import train_map
from statmine.outliers._space import Space
from statmine.rng import Seed, as_random

_FAR_OUT = 3  # distances are skewed, so the usual 1.5 would flag too many
_MOST_UNITS = 2500
_ROUNDING = 1 + 1e-9


def neighbour_distance(
    data: Table,
    newdata: Table | None = None,
    *,
    k: int = 5,
    threshold: float | None = None,
    metric: str = "euclidean",
) -> Outliers:
    """Score each row by the distance to its `k`-th nearest row of `data`, other than itself.

    Parameters
    ----------
    data
        A table of numbers. Rows with a missing value have no score, and `details` sums up the rest.
    newdata
        Rows to judge instead.
    k
        Which neighbour.
    threshold
        By default 3 interquartile ranges above the upper quartile of the scores of `data`, or with
        `newdata` the largest of them.
    metric
        "euclidean", "standardised" or "mahalanobis".

    Examples
    --------
    >>> neighbour_distance([1, 2, 3, 4, 5, 6, 7, 50], k=2).rows.tolist()
    [7]
    """
    space = Space.of(data, newdata, metric)
    if (k := check_integer(k, "k", 1)) >= len(space.reference):
        raise InputError(f"`data` has {len(space.reference)} complete rows; `k` must be fewer.")
    search = neighbour_search(space.reference)
    usual = search(space.reference, k + 1)[1]
    scores = usual if newdata is None else search(space.judged, k)[1]
    words = "Neighbour distance", f"Distance to neighbour {k}"
    limit = _limit(usual, newdata, threshold)
    details = pd.Series(usual, name="distance").describe().to_frame().T
    return Outliers.of(words, space.index, space.by_row(scores), limit, details)


def cluster_radius(
    data: Table,
    newdata: Table | None = None,
    *,
    k: int = 1,
    min_size: int = 3,
    metric: str = "euclidean",
    seed: Seed = None,
) -> Outliers:
    """Find `k` clusters by k-means; an outlier lies beyond the radius of every one.

    The score is the least distance in radii, and `details` has each cluster's centre, size and
    radius.

    Parameters
    ----------
    data
        A table of numbers. A cluster's radius is 3 interquartile ranges above the upper quartile of
        its members' distances.
    newdata
        Rows to judge instead. A cluster's radius then reaches its farthest member.
    k, seed
        The number of clusters, and the seed of their starts.
    min_size
        A cluster with fewer members shelters nothing.
    metric
        As in `neighbour_distance`.

    Examples
    --------
    >>> cluster_radius([1, 2, 3, 11, 12, 13], [2.5, 7, 12], k=2, seed=1).rows.tolist()
    [1]
    """
    space, min_size = Space.of(data, newdata, metric), check_integer(min_size, "min_size", 1)
    distinct = np.count_nonzero(~pd.DataFrame(space.reference).duplicated())
    if (k := check_integer(k, "k", 1)) > distinct:
        raise InputError(f"`k` is {k}, but `data` has only {distinct} distinct complete row(s).")
    centres = kmeans(space.reference, k, task_seeds(as_random(seed), 1)[0]).cluster_centers_
    clusters, usual = nearest(space.reference, centres)
    sizes, radii = np.bincount(clusters, minlength=k), np.full(k, np.nan)
    if sizes.max() < min_size:
        raise InputError(f"No cluster has {min_size} members. Lower `k` or `min_size`.")
    scores, judged = np.full(len(space.judged), np.inf), Points.numeric(space.judged)
    for at in np.flatnonzero(sizes >= min_size):
        radii[at] = _limit(usual[clusters == at], newdata, None)
        distances = judged.seen_from(centres[at : at + 1])[0]
        with np.errstate(divide="ignore"):
            np.divide(distances, radii[at], out=distances, where=distances > 0)
        scores = np.minimum(scores, distances)
    details = pd.concat(
        [space.described(centres), pd.DataFrame({"n": sizes, "radius": radii})], axis=1
    )
    words = "Cluster radius", "Distance in radii"
    return Outliers.of(words, space.index, space.by_row(scores), 1.0, details)


def som_distance(
    data: Table,
    newdata: Table | None = None,
    *,
    grid: tuple[int, int] | None = None,
    epochs: int = 15,
    threshold: float | None = None,
    metric: str = "euclidean",
) -> Outliers:
    """Train a self-organising map on `data`, and score rows by the distance to their nearest unit.

    `details` has each unit's place and the rows that it wins.

    Parameters
    ----------
    data, newdata, threshold, metric
        As in `neighbour_distance`.
    grid
        The map's rows and columns. By default it is square, with about √n units and at most 20 ×
        20.
    epochs
        The number of passes over the data.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> flowers = load("iris").drop(columns="Species")
    >>> som_distance(flowers[:50], flowers[48:52]).is_outlier.tolist()
    [False, False, True, True]
    """
    space = Space.of(data, newdata, metric)
    shape = _grid_shape(grid, len(space.reference))
    units = train_map(space.reference, shape, check_integer(epochs, "epochs", 1))
    winners, usual = nearest(space.reference, units)
    scores = usual if newdata is None else nearest(space.judged, units)[1]
    wins = pd.Series(np.bincount(winners, minlength=len(units)), name="n")
    cells = pd.MultiIndex.from_product(map(range, shape), names=["row", "column"])
    details = pd.concat([space.described(units), wins], axis=1).set_axis(cells)
    words, limit = ("Self-organising map", "Distance to a unit"), _limit(usual, newdata, threshold)
    return Outliers.of(words, space.index, space.by_row(scores), limit, details)


def _grid_shape(grid: tuple[int, int] | None, n: int) -> tuple[int, int]:
    if grid is None:
        grid = (min(math.ceil(n**0.25), 20),) * 2
    if np.shape(grid) != (2,):
        raise InputError(f"`grid` is {grid!r}; it must be (rows, columns).")
    rows, columns = (check_integer(side, "grid", 1) for side in grid)
    if rows * columns > _MOST_UNITS:
        raise InputError(f"`grid` has {rows * columns:,} units, and the limit is {_MOST_UNITS:,}.")
    return rows, columns


def _limit(usual: Floats, newdata: Table | None, threshold: float | None) -> float:
    if threshold is not None:
        return check_number(threshold, "threshold", 0)
    if newdata is not None:
        return float(usual.max()) * _ROUNDING
    first, third = quartiles(usual)
    # On a regular grid most distances are equal, and a slightly longer one means nothing.
    return 2 * third if third <= first * _ROUNDING else third + _FAR_OUT * (third - first)
