"""Hierarchical clustering of rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    Table,
    as_floats,
    as_series,
    check_same_rows,
)
from statmine._core.errors import InputError
from statmine._core.observed import check_squarable
from statmine._core.options import as_list, check_choice, check_integer, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.result import Result, frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.reading import read_distances
from statmine._distances.triangle import check_memory
from statmine.cluster._clustering import label_series
from statmine.cluster._dendrogram import Dendrogram, cut_into, leaf_order
from statmine.cluster._linkage import METHODS, agglomerate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUNDING = 1e-12  # equal heights may differ by this share
_MOST_NAMED = 300  # tips of a dendrogram


@frozen
class Hclust(Result):
    """`linkage` is the tree in SciPy's form, and `index` has the labels of its rows."""

    linkage: Floats
    index: pd.Index
    method: str
    dist_method: str

    @property
    def n_obs(self) -> int:
        return len(self.index)

    @property
    def merge(self) -> Integers:
        """As in R, and so counted from 1: -j is the j-th row, and j the cluster of step j."""
        nodes = self.linkage[:, :2].astype(np.int64)
        return np.where(nodes < self.n_obs, -nodes - 1, nodes - self.n_obs + 1)

    @property
    def height(self) -> Floats:
        return self.linkage[:, 2].copy()

    @property
    def order(self) -> Integers:
        """The rows' positions, from left to right in the dendrogram."""
        return leaf_order(self.linkage)

    def to_frame(self) -> pd.DataFrame:
        """A row per step: what it joins, as in `merge`, its height and its number of rows."""
        (left, right), size = self.merge.T, self.linkage[:, 3].astype(np.int64)
        columns = {"left": left, "right": right, "height": self.height, "size": size}
        return pd.DataFrame(columns, pd.RangeIndex(1, self.n_obs, name="step"))

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        k: int | None = None,
        h: float | None = None,
        labels: Column | Literal[False] | None = None,
        max_leaves: int = 80,
    ) -> "Axes":
        """The dendrogram.

        Parameters
        ----------
        ax
            The axes to draw on, by default those of a new figure.
        k, h
            Draw a box around each cluster of this cut, as R's ``rect.hclust`` does. The boxes
            have the numbers that `cutree` gives.
        labels
            A name for each row, in place of its own label, or False for none.
        max_leaves
            A larger tree is drawn down to this many branches, each marked with its size.
        """
        n_boxes = 0 if k is None and h is None else _count(self, k, h)
        n_tips = min(max(check_integer(max_leaves, "max_leaves", 2), n_boxes), self.n_obs)
        shape = Dendrogram.of(self.linkage, n_tips)
        names = [] if labels is False else self._tip_names(shape, labels)
        ax = axes_or_new(ax, (max(6.4, 1 + 0.13 * len(names)), 4.8))
        lines = [np.insert(x, 4, np.nan, axis=1).ravel() for x in (shape.places, shape.heights)]
        ax.plot(*lines, color="0.15", linewidth=1 if n_tips <= _MOST_NAMED else 0.4)
        ax.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
        ax.tick_params(axis="x", length=0)
        ax.spines[["top", "right", "bottom"]].set_visible(False)
        shown = f"; the top {n_tips:,} branches of {self.n_obs:,} rows" * (n_tips < self.n_obs)
        ax.set(xlim=(-1, n_tips), ylabel="Height", xlabel=f"{self.method} linkage{shown}")
        ax.set_title("Cluster Dendrogram")
        if n_boxes:
            self._draw_boxes(ax, shape, n_boxes)
        ax.set_ylim(bottom=0)
        return ax

    def _tip_names(self, shape: Dendrogram, labels: Column | None) -> list[str]:
        names = self.index if labels is None else _per_row(labels, "`labels`", self.index).array
        if len(shape.sizes) > _MOST_NAMED:
            return []
        tips = zip(names[shape.first_leaves], shape.sizes, strict=True)
        return [literal(name) if size == 1 else f"({size:,} rows)" for name, size in tips]

    def _draw_boxes(self, ax: "Axes", shape: Dendrogram, k: int) -> None:
        clusters = cut_into(self.linkage, k)[shape.first_leaves]
        levels = np.r_[0, np.maximum.accumulate(self.height), 1.06 * self.height.max()]
        top = levels[self.n_obs - k : self.n_obs - k + 2].mean()
        for cluster in range(k):
            tips, colour = np.flatnonzero(clusters == cluster), f"C{cluster % 10}"
            ax.bar(tips.mean(), top, len(tips) - 0.2, facecolor=(colour, 0.08), edgecolor=colour)
            ax.text(tips[0] - 0.3, top, str(cluster), color=colour, va="bottom", weight="bold")

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._text().splitlines(), self.to_frame()]

    def _text(self) -> str:
        distance = f"Distance         : {self.dist_method}\n" * (self.dist_method != "unspecified")
        return f"Cluster method   : {self.method}\n{distance}Number of objects: {self.n_obs}"


def hclust(
    d: Dissimilarity | Table, method: str = "complete", *, members: Column | None = None
) -> Hclust:
    """Join the two nearest clusters until one is left: R's ``hclust``, ties included.

    Murtagh (1985), Multidimensional Clustering Algorithms.

    Parameters
    ----------
    d
        Dissimilarities: from `dist` or `daisy`, or a condensed vector, a square matrix or one
        triangle of it. None may be missing.
    method
        "complete", "single", "average", "mcquitty", "ward.D2", "ward.D", "centroid" or "median".
        Ward's criterion is "ward.D2", which SciPy calls "ward". The last three take `d` as it is:
        for their geometric meaning, pass ``dist(x) ** 2``.
    members
        The number of observations that each row stands for, to start from clusters.

    Examples
    --------
    >>> from statmine.cluster import dist
    >>> tree = hclust(dist({"x": [0, 1, 5, 7]}), "average")
    >>> tree.merge.tolist(), tree.height.tolist()
    ([[-1, -2], [-3, -4], [1, 2]], [1.0, 2.0, 5.5])
    """
    if method == "ward":
        raise InputError(
            '"ward" has two meanings. Pass "ward.D2" for Ward\'s criterion, as in SciPy, or '
            '"ward.D" for what R runs under that name.'
        )
    check_choice(method, "method", METHODS)
    pairs = read_distances(d)
    check_squarable(np.array([pairs.condensed.max()]), ["d"])
    sizes = np.ones(len(pairs))
    if members is not None:
        sizes = as_floats(_per_row(members, "`members`", pairs.index), "`members`")
        check_squarable(sizes, ["members"])
        if (sizes <= 0).any():
            raise InputError("`members` must be positive: it counts each row's observations.")
    return Hclust(agglomerate(pairs.condensed, method, sizes), pairs.index, method, pairs.metric)


@overload
def cutree(tree: Hclust, k: int | None = None, *, h: float | None = None) -> pd.Series: ...
@overload
def cutree(tree: Hclust, k: Iterable[int]) -> pd.DataFrame: ...
@overload
def cutree(tree: Hclust, *, h: Iterable[float]) -> pd.DataFrame: ...
def cutree(tree: Hclust, k: Any = None, *, h: Any = None) -> pd.Series | pd.DataFrame:
    """Each row's cluster, numbered from 0 in order of appearance: R's ``cutree``, less 1.

    Parameters
    ----------
    tree
        A result of `hclust`.
    k, h
        The number of clusters, or else the height to cut at. Several give a column each.

    Examples
    --------
    >>> from statmine.cluster import dist
    >>> tree = hclust(dist({"x": [0, 1, 5, 7]}))
    >>> cutree(tree, 2).tolist(), cutree(tree, h=1.5).tolist()
    ([0, 0, 1, 1], [0, 0, 1, 2])
    """
    _check_tree(tree)
    given = h if k is None else k
    if not (cuts := as_list(given)):
        raise InputError("`k` or `h` is empty. Give one cut, or several.")
    counts = [_count(tree, None, cut) if k is None else _count(tree, cut, h) for cut in cuts]
    labels = np.transpose([cut_into(tree.linkage, count) for count in counts])
    if not isinstance(given, Iterable):
        return label_series(labels[:, 0], tree.index)
    return pd.DataFrame(labels, tree.index, pd.Index(cuts, name="h" if k is None else "k"))


def cophenetic(tree: Hclust) -> Dissimilarity:
    """The height at which each pair of rows is first joined: R's ``cophenetic``.

    Parameters
    ----------
    tree
        A result of `hclust`.

    Examples
    --------
    >>> from statmine.cluster import dist
    >>> cophenetic(hclust(dist({"x": [0, 1, 5]}))).condensed
    array([1., 5., 5.])
    """
    from scipy.cluster.hierarchy import cophenet

    _check_tree(tree)
    check_memory(tree.n_obs**2 // 2, tree.n_obs)
    return Dissimilarity(cophenet(tree.linkage), tree.index, "cophenetic")


def _check_tree(tree: Hclust) -> None:
    if not isinstance(tree, Hclust):
        raise InputError(f"`tree` must come from `hclust`, but it is a {type(tree).__name__}.")


def _count(tree: Hclust, k: int | None, h: float | None) -> int:
    """The number of clusters of a cut."""
    if (k is None) == (h is None):
        raise InputError("Give either `k`, the number of clusters, or `h`, the height to cut at.")
    if k is not None:
        return check_integer(k, "k", 1, tree.n_obs)
    rising = np.maximum.accumulate(tree.height)
    if (tree.height < rising * (1 - _ROUNDING)).any():
        raise InputError(
            f"The heights of this {tree.method} tree fall at some steps, so a height does not "
            "define its clusters. Give `k`."
        )
    return tree.n_obs - int(np.searchsorted(rising, check_number(h, "h"), "right"))


def _per_row(values: Column, label: str, index: pd.Index) -> pd.Series:
    column = as_series(values, label)
    check_same_rows(values, label, pd.DataFrame(index=index), "`d`")
    return column
