"""What follows from a linkage matrix: its clusters, and the lines of its dendrogram."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine.cluster._clustering import by_first_row


def cut_into(linkage: Floats, k: int) -> Integers:
    """Each leaf's cluster before the last k - 1 steps, numbered in order of appearance."""
    n = len(linkage) + 1
    tops = np.arange(2 * n - 1)
    tops[linkage[: n - k, :2].astype(np.intp)] = np.arange(n, 2 * n - k)[:, None]
    for _ in range(n.bit_length()):  # each pass doubles the distance climbed
        tops = tops[tops]
    return by_first_row(tops[:n])


def leaf_order(linkage: Floats) -> Integers:
    from scipy.cluster.hierarchy import leaves_list

    return leaves_list(linkage).astype(np.intp)


@dataclass(frozen=True)
class Dendrogram:
    """The top of a tree. Its tips lie at 0, 1, ..., and each is a leaf or a whole branch."""

    first_leaves: Integers  # of each tip
    sizes: Integers  # of each tip
    places: Floats  # (steps, 4): the corners of the bracket that each step draws
    heights: Floats  # likewise

    @classmethod
    def of(cls, linkage: Floats, n_tips: int) -> Self:
        n, order = len(linkage) + 1, leaf_order(linkage)
        starts = np.flatnonzero(np.diff(cut_into(linkage, n_tips)[order], prepend=-1))
        top = linkage[n - n_tips :]
        children, made = top[:, :2].astype(np.intp), 2 * n - n_tips
        tips, waiting = [], [2 * n - 2]
        while waiting:
            if (node := waiting.pop()) < made:
                tips.append(node)
            else:
                waiting.extend(children[node - made, ::-1])
        places, heights = np.zeros((2, 2 * n - 1))
        places[tips], heights[made:] = np.arange(n_tips), top[:, 2]
        for node, pair in enumerate(children, made):
            places[node] = places[pair].mean()
        corners = heights[children[:, 0]], top[:, 2], top[:, 2], heights[children[:, 1]]
        sizes = np.diff(starts, append=n)
        return cls(order[starts], sizes, places[children].repeat(2, 1), np.transpose(corners))
