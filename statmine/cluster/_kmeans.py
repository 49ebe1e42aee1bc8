"""k-means."""

import math
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, as_frame, as_matrix, check_size
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_numbers, frame_text, named_text
from statmine._core.progress import progress
from statmine._core.result import frozen
from statmine._core.threads import map_threads, spans
from statmine._distances.nearest import nearest
from statmine._distances.reading import read_numbers, same_columns
from statmine.cluster import _transfers
from statmine.cluster._clustering import Clustering, label_series
from statmine.cluster._starts import draw_centres, read_centres
from statmine.cluster._transfers import Search
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ALGORITHMS = {
    "Hartigan-Wong": _transfers.hartigan_wong,
    "Lloyd": _transfers.lloyd,
    "Forgy": _transfers.lloyd,
    "MacQueen": _transfers.macqueen,
}
_STARTS_AT_ONCE = 32  # each holds a label for every row
_LEAST_THREADED = 10_000  # values
_MOST_PRINTED = 150  # rows' clusters
_MOST_PLOTTED = 20_000


@frozen
class Kmeans(Clustering):
    """`withinss` has each cluster's sum of squares. `iter` and `ifault` are R's."""

    centers: pd.DataFrame
    withinss: pd.Series
    totss: float
    iter: int
    ifault: int
    _sample: pd.DataFrame  # evenly spaced rows of the data, indexed by their clusters, to plot

    @property
    def size(self) -> pd.Series:
        return super().size.reindex(self.centers.index, fill_value=0)

    @property
    def tot_withinss(self) -> float:
        return math.fsum(self.withinss)

    @property
    def betweenss(self) -> float:
        return self.totss - self.tot_withinss

    @property
    def converged(self) -> bool:
        return self.ifault == _transfers.CONVERGED

    @property
    def fitted(self) -> pd.DataFrame:
        """The centre of each row's cluster."""
        return self.centers.iloc[self.labels.to_numpy()].set_axis(self.labels.index)

    def predict(self, newdata: Table) -> pd.Series:
        """The cluster whose centre is nearest to each row.

        Parameters
        ----------
        newdata
            Complete rows with the data's columns.
        """
        frame = same_columns(as_frame(newdata, "`newdata`"), self.centers.columns)
        check_size(frame, label="`newdata`")
        used = self.centers.dropna()
        found = nearest(as_matrix(frame), used.to_numpy())[0]
        return label_series(used.index.to_numpy()[found], frame.index)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The rows by cluster, on their two columns or their first two principal components."""
        ax, clusters, centres = axes_or_new(ax), self._sample.index, self.centers.dropna()
        points, names = np.vstack([self._sample, centres]), [*map(literal, centres.columns)]
        if len(names) == 1:
            points, names = np.c_[points, np.r_[clusters, centres.index]], [*names, "Cluster"]
            ax.locator_params("y", integer=True)
        elif len(names) > 2:
            points -= self._sample.to_numpy().mean(axis=0)
            axes = np.linalg.svd(points[: len(clusters)], full_matrices=False).Vh[:2]
            points, names = points @ axes.T, ["PC1", "PC2"]
        colours, size = [f"C{c % 10}" for c in clusters], np.clip(8000 / len(clusters), 2, 20)
        across, up = points[: len(clusters)].T
        ax.scatter(across, up, s=size, c=colours, alpha=0.7, linewidths=0)
        box = {"boxstyle": "circle", "facecolor": "white", "alpha": 0.8}
        for cluster, (x, y) in zip(centres.index, points[len(clusters) :], strict=True):
            ax.text(x, y, str(cluster), ha="center", va="center", bbox=box)
        ax.set(xlabel=names[0], ylabel=names[1])
        return ax

    def _title(self) -> str:
        sizes = ", ".join(map(str, self.size))
        ending = "" if self.converged else " (not converged)"
        return f"K-means clustering with {self.k} clusters of sizes {sizes}{ending}"

    def _share(self) -> str:
        share = 100 * self.betweenss / self.totss if self.totss else 0
        return f"(between_SS / total_SS = {max(share, 0):5.1f} %)"

    def _display(self) -> list[str | pd.DataFrame]:
        sums = pd.concat([self.size, self.withinss], axis="columns")
        return [self._title(), "Cluster means:", self.centers, sums, self._share()]

    def _text(self) -> str:
        shown = self.labels.iloc[:_MOST_PRINTED]
        more = f"\n... and {self.n_obs - len(shown):,} more" * (self.n_obs > len(shown))
        return (
            f"{self._title()}\n\nCluster means:\n{frame_text(self.centers.rename_axis(None))}\n\n"
            f"Clustering vector:\n{named_text(shown.astype(str).tolist(), shown.index)}{more}\n\n"
            "Within cluster sum of squares by cluster:\n"
            f"{named_text(format_numbers(self.withinss), self.withinss.index)}\n {self._share()}"
        )


def kmeans(
    data: Table,
    centers: int | Table,
    *,
    iter_max: int = 10,
    nstart: int = 1,
    algorithm: str = "Hartigan-Wong",
    seed: Seed = None,
) -> Kmeans:
    """Clusters with a small sum of squares around their means: R's ``kmeans``.

    The search makes R's moves, and so ends at R's local optimum. It warns if it stops short of one.

    Hartigan and Wong (1979), Algorithm AS 136: A k-means clustering algorithm.

    Parameters
    ----------
    data
        A table of numbers without gaps.
    centers
        The number of clusters, or a table of distinct starting centres.
    iter_max
        The most iterations of each search.
    nstart
        How many sets of rows to draw as starting centres. The best result is kept.
    algorithm
        "Hartigan-Wong", "Lloyd" (also called "Forgy") or "MacQueen".
    seed
        Draws the rows that R draws after ``set.seed``.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = kmeans(load("iris").iloc[:, :4], 3, nstart=10, seed=1)
    >>> fit.size.tolist(), round(fit.tot_withinss, 4)
    ([62, 38, 50], 78.8514)
    """
    frame, random = read_numbers(data), as_random(seed)
    iter_max, nstart = check_integer(iter_max, "iter_max", 1), check_integer(nstart, "nstart", 1)
    check_choice(algorithm, "algorithm", _ALGORITHMS)
    if isinstance(centers, Real):
        starts = draw_centres(frame, check_integer(centers, "centers", 1), random, nstart)
    elif nstart > 1:
        raise InputError("`nstart` needs `centers` to be a number, not the centres themselves.")
    else:
        starts = [read_centres(centers, frame, least=1)]
    values, k = read_only(frame.to_numpy()), len(starts[0])
    best = _best_search(values, starts, algorithm if k > 1 else "MacQueen", iter_max)
    _report(best, iter_max)
    clusters, every = pd.RangeIndex(k, name="cluster"), math.ceil(len(frame) / _MOST_PLOTTED)
    return Kmeans(
        labels=label_series(best.labels, frame.index),
        centers=pd.DataFrame(best.centres, clusters, frame.columns),
        withinss=pd.Series(best.withinss, clusters, name="withinss"),
        totss=float(np.square(values - values.mean(axis=0)).sum()),
        iter=best.iterations,
        ifault=best.fault,
        _sample=pd.DataFrame(values[::every], best.labels[::every], copy=True),
    )


def _best_search(values: Floats, starts: list[Floats], algorithm: str, iter_max: int) -> Search:
    """The first of those with the least sum of squares."""

    def search(centres: Floats) -> Search:
        found = _ALGORITHMS[algorithm](values, np.array(centres, order="C"), iter_max)
        advance(1)
        return found

    run = map_threads if values.size >= _LEAST_THREADED else map
    best: list[Search] = []
    with progress(len(starts), "Starts") as advance:
        for start, stop in spans(len(starts), _STARTS_AT_ONCE):
            found = [*best, *run(search, starts[start:stop])]
            best = [min(found, key=lambda fit: math.fsum(fit.withinss))]
    return best[0]


def _report(search: Search, iter_max: int) -> None:
    empty = np.flatnonzero(np.isnan(search.centres[:, 0])).tolist()
    if search.fault == _transfers.EMPTY_CLUSTER:
        raise InputError(f"No row is nearest to centre {listing(empty)}. Give other `centers`.")
    if len(empty):
        warn(f"Cluster {listing(empty)} is empty. Try other starts, or Hartigan and Wong's search.")
    if search.fault == _transfers.OUT_OF_ITERATIONS:
        warn(f"k-means did not converge in {iter_max:,} iterations. Raise `iter_max`.")
    if search.fault == _transfers.OUT_OF_STEPS:
        warn(
            f"k-means did not converge: as in R, it stopped after {_transfers.MOST_QUICK_PASSES} "
            "quick-transfer passes. To go on, pass this fit's `centers` as `centers`."
        )
