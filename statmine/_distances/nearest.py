"""Nearest points."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.openmp import serial_openmp
from statmine._core.threads import map_with_progress, spans
from statmine._distances.points import Points

_WIDEST_TREE = 10  # with more columns, a k-d tree is slower than trying every pair
_ROWS_AT_ONCE = 2**12  # so that Ctrl-C is seen soon


def nearest(points: Floats, prototypes: Floats) -> tuple[Integers, Floats]:
    """Each point's nearest prototype, and its distance."""

    def closest(block: Floats, start: int) -> tuple[Integers, Floats]:
        rows = block.argmin(axis=1)
        return rows, block[np.arange(len(rows)), rows]

    found = Points.numeric(prototypes, "sqeuclidean").map_blocks(closest, points)
    rows, squares = map(np.concatenate, zip(*found, strict=True))
    return rows, np.sqrt(squares)


def neighbour_search(reference: Floats) -> Callable[[Floats, int], tuple[Integers, Floats]]:
    """A function that gives each point's k-th nearest row of `reference`, and its distance."""
    table = pd.DataFrame(reference)
    earlier_copies = table.groupby(list(table), sort=False).cumcount().to_numpy()
    searcher = _by_tree if reference.shape[1] <= _WIDEST_TREE else _by_pairs

    def search(points: Floats, k: int) -> tuple[Integers, Floats]:
        # No more than k copies of a row can matter, and a tree would have to read them all.
        kept = np.flatnonzero(earlier_copies < k)
        rows, distances = _found(partial(searcher(reference[kept]), k), points, reference[kept])
        return kept[rows], distances

    return search


def _found(
    search: Callable[[Floats], Integers], points: Floats, reference: Floats
) -> tuple[Integers, Floats]:
    """The row of `reference` that `search` finds for each point, and its distance.

    That is taken again by subtraction, because the searches round more.
    """
    blocks = [points[start:stop] for start, stop in spans(len(points), _ROWS_AT_ONCE)]
    rows = np.concatenate(map_with_progress(search, blocks, "Neighbours"))
    return rows, np.linalg.norm(points - reference[rows], axis=1)


def _by_tree(reference: Floats) -> Callable[[int, Floats], Integers]:
    from scipy.spatial import KDTree

    tree = KDTree(reference, leafsize=32)
    return lambda k, points: tree.query(points, [k])[1][:, 0]


def _by_pairs(reference: Floats) -> Callable[[int, Floats], Integers]:
    from sklearn.neighbors import NearestNeighbors

    centre = reference.mean(axis=0)  # scikit-learn loses digits far from 0
    search = NearestNeighbors(algorithm="brute").fit(reference - centre)

    @serial_openmp()
    def kth(k: int, points: Floats) -> Integers:
        return search.kneighbors(points - centre, k, return_distance=False)[:, -1]

    return kth
