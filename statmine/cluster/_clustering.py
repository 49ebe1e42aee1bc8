"""What every clustering of rows shares."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import named_text
from statmine._core.result import Result, frozen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SIZES = 40


@frozen
class Clustering(Result):
    """`labels` numbers each row's cluster from 0."""

    labels: pd.Series

    @property
    def size(self) -> pd.Series:
        return pd.Series(np.bincount(self.labels), name="size").rename_axis("cluster")

    @property
    def n_obs(self) -> int:
        return len(self.labels)

    @property
    def k(self) -> int:
        return len(self.size)

    def to_frame(self) -> pd.DataFrame:
        """A row per row of the data."""
        return self.labels.to_frame().copy()

    def _sizes_text(self) -> str:
        size = self.size.iloc[:_MOST_SIZES]
        more = f"\n... and {self.k - len(size):,} more" if self.k > len(size) else ""
        return f"Cluster sizes:\n{named_text(size.astype(str).tolist(), size.index)}{more}"

    def _profile(self, values: Floats, name: object, ax: "Axes | None") -> "Axes":
        """A bar per row, largest first within each cluster, as in a silhouette plot."""
        ax, labels, top = axes_or_new(ax), self.labels.to_numpy(), 0.0
        middles = {}
        for cluster in np.unique(labels):
            bars = -np.sort(-values[labels == cluster])
            edges = top + np.arange(len(bars) + 1)
            ax.stairs(bars, edges, orientation="horizontal", fill=True, color=f"C{cluster % 10}")
            middles[f"{cluster} (n = {len(bars):,})"] = edges.mean()
            top = edges[-1] + len(labels) / 50
        ax.set_yticks(list(middles.values()), list(middles))
        ax.set(xlabel=literal(name), ylabel="Cluster", ylim=(top, -len(labels) / 50))
        return ax


def by_first_row(labels: Integers) -> Integers:
    """The same partition, with its clusters numbered in order of appearance."""
    return pd.factorize(labels)[0]


def label_series(labels: Integers, index: pd.Index) -> pd.Series:
    return pd.Series(labels, index, name="cluster")
