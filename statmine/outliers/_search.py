"""Nearest points. Distances are taken again by subtraction, because the searches round more."""

from collections.abc import Callable

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.threads import spans, thread_count

_WIDEST_TREE = 10  # with more columns, a k-d tree is slower than trying every pair
_ROWS_AT_ONCE = 2**12  # so that Ctrl-C is seen soon


def nearest(points: Floats, prototypes: Floats) -> tuple[Integers, Floats]:
    """Each point's nearest prototype, and its distance."""
    from sklearn.metrics import pairwise_distances_argmin

    winners = pairwise_distances_argmin(points, prototypes)
    return winners, np.linalg.norm(points - prototypes[winners], axis=1)


def neighbour_search(reference: Floats) -> Callable[[Floats, int], Floats]:
    """A function that gives each point's distance to its k-th nearest in `reference`."""
    kth = (_by_tree if reference.shape[1] <= _WIDEST_TREE else _by_pairs)(reference)

    def distances(points: Floats, k: int) -> Floats:
        found = [kth(points[start:stop], k) for start, stop in spans(len(points), _ROWS_AT_ONCE)]
        return np.linalg.norm(points - reference[np.concatenate(found)], axis=1)

    return distances


def _by_tree(reference: Floats) -> Callable[[Floats, int], Integers]:
    from scipy.spatial import KDTree

    tree = KDTree(reference, leafsize=32)
    return lambda points, k: tree.query(points, [k], workers=thread_count())[1][:, 0]


def _by_pairs(reference: Floats) -> Callable[[Floats, int], Integers]:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(algorithm="brute").fit(reference)
    return lambda points, k: search.kneighbors(points, k, return_distance=False)[:, -1]
