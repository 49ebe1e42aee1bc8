"""Clusters as the pieces of a minimum spanning tree, less its inconsistent edges."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Integers, Table
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine._core.plotting import axes_or_new
from statmine._core.result import frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.reading import as_dissimilarity, read_space
from statmine._distances.triangle import check_memory, pair_at
from statmine.cluster._clustering import Clustering, by_first_row, label_series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUNDING = 1e-9  # equal edges of a grid differ in their last digits


@frozen
class SpanningTreeClustering(Clustering):
    """`edges` is the tree: two row positions, the `length`, its `limit`, and if it was `cut`."""

    edges: pd.DataFrame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A histogram of the edges' lengths, which shows those that were cut."""
        ax, length, cut = axes_or_new(ax), self.edges["length"], self.edges["cut"]
        parts = [length[~cut], length[cut]]
        ax.hist(parts, 40, stacked=True, color=["0.7", "C3"], label=["Kept", "Cut"])
        ax.set_yscale("symlog", linthresh=1)
        ax.set(xlabel="Length of edge", ylabel="Edges")
        ax.legend()
        return ax

    def _display(self) -> list[str | pd.DataFrame]:
        return [f"Spanning-tree clustering with {self.k:,} cluster(s)", self.size.to_frame().T]

    def _text(self) -> str:
        return f"Spanning-tree clustering with {self.k:,} cluster(s)\n\n{self._sizes_text()}"


def spanning_tree_clusters(
    data: Table | Dissimilarity,
    *,
    depth: int = 4,
    deviations: float = 4,
    ratio: float = 3,
    ends: str = "both",
    unmask: bool = True,
    min_size: int = 3,
    metric: str = "euclidean",
    stand: bool = False,
    diss: bool | None = None,
) -> SpanningTreeClustering:
    """Find clusters of any shape, and their number, by cutting a minimum spanning tree.

    Zahn (1971), Graph-theoretical methods for detecting and describing gestalt clusters.

    Parameters
    ----------
    data, metric, stand, diss
        As in `pam`. Repeated rows count once, except in sizes.
    depth, deviations, ratio
        At one end of an edge, take the edges within `depth` steps. The edge is inconsistent there
        if it is longer than their mean plus `deviations` standard deviations, and than `ratio`
        times their mean.
    ends
        An edge is cut if it is inconsistent at "both" ends, or at "either". An end with fewer than
        two edges has no say.
    unmask
        Long edges near one another would hide each other, so this repeats the test without those
        that are inconsistent at some end.
    min_size
        Pieces with fewer rows rejoin their nearest neighbour.

    Examples
    --------
    >>> spanning_tree_clusters({"x": [1, 2, 3, 4, 5, 20, 21, 22, 23]}).labels.tolist()
    [0, 0, 0, 0, 0, 1, 1, 1, 1]
    """
    check_flags(unmask=unmask, stand=stand)
    depth, min_size = check_integer(depth, "depth", 1), check_integer(min_size, "min_size", 1)
    deviations, ratio = check_number(deviations, "deviations", 0), check_number(ratio, "ratio", 0)
    check_choice(ends, "ends", ("both", "either"))
    space = read_space(data, metric, stand, diss=diss)
    check_memory(9 * len(space) ** 2 // 8, len(space))  # two triangles, and a flag for each pair
    links, lengths = _minimum_tree(as_dissimilarity(space))

    suspect = np.zeros(len(lengths), bool)
    while True:
        means, spreads = _neighbourhoods(links, lengths, ~suspect, depth)
        limits = np.maximum(means + deviations * spreads, ratio * means)
        found = _exceeds(lengths, limits).any(axis=0) & ~suspect
        if not (unmask and found.any()):
            break
        suspect |= found
    limit = (np.fmax if ends == "both" else np.fmin).reduce(limits)
    cut = _keep_small_pieces_joined(links, _exceeds(lengths, limit), min_size)
    edges = {"row": links[0], "other": links[1], "length": lengths, "limit": limit, "cut": cut}
    labels = by_first_row(_pieces(links, ~cut))
    return SpanningTreeClustering(label_series(labels, space.index), pd.DataFrame(edges))


def _exceeds(lengths: Floats, limits: Floats) -> Flags:
    return lengths > limits * (1 + _ROUNDING)


def _minimum_tree(pairs: Dissimilarity) -> tuple[Integers, Floats]:
    """The tree's edges, of shape (2, n - 1), from the shortest, and their lengths."""
    from scipy.cluster.hierarchy import cophenet, linkage
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    # Only a pair that single linkage joins at its own distance can be an edge. That leaves SciPy
    # about n pairs to sort, not n² / 2.
    n, distances = len(pairs), pairs.condensed
    possible = np.flatnonzero(cophenet(linkage(distances, "single")) == distances)
    possible = possible[np.argsort(distances[possible], kind="stable")]
    ranks = np.arange(1.0, len(possible) + 1)  # SciPy would take a length of 0 for no edge
    ends = np.array(pair_at(possible, n), np.int32)
    tree = minimum_spanning_tree(csr_array((ranks, tuple(ends)), (n, n)))
    chosen = np.sort(tree.data).astype(np.intp) - 1
    return ends[:, chosen].astype(np.intp), distances[possible[chosen]]


def _pieces(links: Integers, kept: Flags) -> Integers:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    n, ends = len(kept) + 1, links[:, kept].astype(np.int32)
    return connected_components(csr_array((kept[kept], tuple(ends)), (n, n)), directed=False)[1]


def _neighbourhoods(
    links: Integers, lengths: Floats, counted: Flags, depth: int
) -> tuple[Floats, Floats]:
    """The mean and standard deviation of the edges near each end of each edge, or NaN."""
    real = lengths > 0
    nodes, size = _pieces(links, ~real)[links], len(lengths) + 1
    own = np.array([real, lengths, lengths**2])[:, None, :] * counted
    # The count, sum and sum of squares of the edges behind each end, one step deeper each time.
    behind = np.zeros((3, *links.shape))
    for _ in range(min(depth, len(lengths))):
        through = (own + behind[:, ::-1]) * real
        at_node = np.array([np.bincount(nodes.ravel(), part.ravel(), size) for part in through])
        behind = at_node[:, nodes] - through
    count = np.where(real & (behind[0] > 1), behind[0], np.nan)
    means = behind[1] / count
    return means, np.sqrt(np.maximum(behind[2] - count * means**2, 0) / (count - 1))


def _keep_small_pieces_joined(links: Integers, cut: Flags, min_size: int) -> Flags:
    from scipy.cluster.hierarchy import DisjointSet

    pieces = _pieces(links, ~cut)
    sizes = np.bincount(pieces)
    joined, cut = DisjointSet(range(len(sizes))), cut.copy()
    for edge in np.flatnonzero(cut):
        one, other = (joined[piece] for piece in pieces[links[:, edge]])
        if min(sizes[one], sizes[other]) < min_size:
            joined.merge(one, other)
            sizes[joined[one]], cut[edge] = sizes[one] + sizes[other], False
    return cut
