"""A dendrogram of variables, and the comparison of two dendrograms."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing
from statmine._core.options import check_integer
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine.cluster._clustering import label_series
from statmine.cluster._dendrogram import Dendrogram, cut_into
from statmine.cluster._hclust import Hclust
from statmine.descriptive import cor

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class VariableTree(Result):
    """`linkage` is SciPy's form of the tree, with heights of 1 - `similarity`.

    `n_obs` counts the rows used, or is None for given similarities; `n_dropped` those left out.
    """

    similarity: pd.DataFrame
    linkage: Floats
    coefficient: str
    method: str
    n_obs: int | None
    n_dropped: int

    @property
    def ultrametric(self) -> pd.DataFrame:
        """The similarity at which each pair of variables is joined."""
        from scipy.cluster.hierarchy import cophenet

        return 1 - Dissimilarity(cophenet(self.linkage), self.similarity.columns).to_frame()

    def cut(self, k: int) -> pd.Series:
        """The variables in `k` clusters, numbered in order of appearance: R's ``cutree``."""
        names = self.similarity.columns
        return label_series(cut_into(self.linkage, check_integer(k, "k", 1, len(names))), names)

    def to_frame(self) -> pd.DataFrame:
        """A row per step: the variables or earlier steps that it joins, and at what similarity."""
        steps = pd.RangeIndex(len(self.linkage), name="step")
        names = np.array([*map(str, self.similarity.columns), *(f"step {s}" for s in steps)])
        left, right, height, size = self.linkage.T
        joined = {"left": names[left.astype(int)], "right": names[right.astype(int)]}
        return pd.DataFrame({**joined, "similarity": 1 - height, "size": size.astype(int)}, steps)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The dendrogram, on the scale of the similarity."""
        names = self.similarity.columns
        ax = axes_or_new(ax, (6.4, min(2 + 0.2 * len(names), 30)))
        shape = Dendrogram.of(self.linkage, len(names))
        ax.plot(1 - shape.heights.T, shape.places.T, color="C0")
        ax.set_yticks(range(len(names)), map(literal, names[shape.first_leaves]))
        ax.set_xlim(left=1, right=1 - 1.05 * (self.linkage[-1, 2] or 1))
        ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"Similarity ({self._how()})")
        ax.spines[["top", "right", "left"]].set_visible(False)
        return ax

    def _how(self) -> str:
        return f"{self.coefficient}, {self.method} linkage"

    def _notes(self) -> list[str]:
        dropped = f"({self.n_dropped:,} observation(s) deleted due to missingness)"
        return [dropped] if self.n_dropped else []

    def _text(self) -> str:
        title = f"Clustering of {len(self.similarity):,} variables ({self._how()})"
        return "\n".join([title, frame_text(self.to_frame(), 4), *self._notes()])


def compare_dendrograms(
    tree: VariableTree | Hclust | Floats, other: VariableTree | Hclust | Floats
) -> float:
    """Spearman's correlation of two trees' ultrametrics: 1 if they join in the same order.

    In R this is ``cor(cophenetic(a), cophenetic(b), method = "spearman")``.

    Parameters
    ----------
    tree, other
        From `cluster_variables` or `hclust`, whose leaves are matched by name, or from SciPy's
        ``linkage``.

    Examples
    --------
    >>> from statmine.cluster import cluster_variables
    >>> from statmine.datasets import load
    >>> cars = load("mtcars")
    >>> trees = [cluster_variables(cars, method=method) for method in ("single", "complete")]
    >>> round(compare_dendrograms(*trees), 3)
    0.899
    """
    from scipy.cluster.hierarchy import cophenet

    first, second = cophenet(_linkage(tree, "`tree`")), cophenet(_linkage(other, "`other`"))
    if not (isinstance(tree, np.ndarray) or isinstance(other, np.ndarray)):
        second = _reordered(second, _leaves(other), _leaves(tree))
    if len(first) != len(second):
        raise InputError("The trees have different numbers of leaves.")
    if not (np.ptp(first) and np.ptp(second)):
        raise InputError("A tree that joins everything at one level has no order to compare.")
    return cor(first, second, method="spearman")


def _leaves(tree: VariableTree | Hclust) -> pd.Index:
    return tree.index if isinstance(tree, Hclust) else tree.similarity.columns


def _reordered(pairs: Floats, names: pd.Index, wanted: pd.Index) -> Floats:
    if names.equals(wanted):
        return pairs
    if len(unshared := wanted.symmetric_difference(names, sort=False)):
        raise InputError(f"Only one of the trees has {listing(unshared)}.")
    if not (names.is_unique and wanted.is_unique):
        raise InputError("The trees repeat a label, so their leaves cannot be matched.")
    return Dissimilarity(pairs, names).take(names.get_indexer(wanted)).condensed


def _linkage(tree: Any, label: str) -> Floats:
    from scipy.cluster.hierarchy import is_valid_linkage

    if isinstance(tree, VariableTree | Hclust):
        return tree.linkage
    if not (isinstance(tree, np.ndarray) and is_valid_linkage(tree)):
        raise InputError(f"{label} must come from `hclust`, `cluster_variables` or `linkage`.")
    return tree
