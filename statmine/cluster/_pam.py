"""k-medoids."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Column, Floats, Integers, Table, as_series, as_weights
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_integer
from statmine._core.printing import format_numbers, frame_text, named_text
from statmine._core.result import frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.reading import read_space
from statmine.cluster._clustering import Clustering, label_series
from statmine.cluster._input import labelled_rows, too_many_clusters
from statmine.cluster._medoids import Medoids

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Pam(Clustering):
    """`medoids` holds row positions, in the order of the clusters.

    `objective` is the mean of `dissimilarity`, each row's to its medoid. `margin` is 1 minus the
    ratio of that to the next medoid's: the medoid silhouette.
    """

    medoids: Integers
    objective: float
    build_objective: float
    dissimilarity: pd.Series
    margin: pd.Series

    @property
    def clusinfo(self) -> pd.DataFrame:
        """A row per cluster, labelled by its medoid."""
        groups = self.dissimilarity.groupby(self.labels.to_numpy())
        columns = {"size": self.size, "max_diss": groups.max(), "av_diss": groups.mean()}
        table = pd.DataFrame({"cluster": range(self.k), "position": self.medoids, **columns})
        return table.set_axis(self.labels.index[self.medoids])

    def to_frame(self) -> pd.DataFrame:
        """A row per row of the data."""
        return pd.concat([self.labels, self.dissimilarity, self.margin], axis="columns", sort=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each row's `margin`, by cluster."""
        return self._profile(self.margin.to_numpy(), "Medoid silhouette", ax)

    def _display(self) -> list[str | pd.DataFrame]:
        return [f"Medoids, at a mean dissimilarity of {self.objective:.7g}", self.clusinfo]

    def _text(self) -> str:
        objectives = format_numbers([self.build_objective, self.objective])
        return (
            f"Medoids:\n{frame_text(self.clusinfo)}\n"
            f"Objective function:\n{named_text(objectives, ['build', 'swap'])}"
        )


def pam(
    data: Table | Dissimilarity,
    k: int,
    *,
    diss: bool | None = None,
    metric: str = "euclidean",
    stand: bool = False,
    medoids: Column | None = None,
    do_swap: bool = True,
    weights: Column | None = None,
) -> Pam:
    """The `k` rows that leave the least mean dissimilarity to the nearest: R's ``cluster::pam``.

    `data` is a numeric table, which may have gaps, or a `Dissimilarity`. With `diss=True` it is a
    square, triangular or condensed matrix of dissimilarities; numbers that look like one are
    refused until `diss` says what they are. `metric` and `stand` are as in `daisy`. The
    search makes the moves of R's default and so ends at its medoids, a local optimum. `medoids`
    gives row positions to start from, and `weights` a weight to each row.

    Kaufman and Rousseeuw (1990), Finding Groups in Data, chapter 2.

    >>> from statmine.datasets import load
    >>> fit = pam(load("iris").iloc[:, :4], 3)
    >>> fit.medoids, round(fit.objective, 4)
    (array([  7,  78, 112]), 0.6542)
    """
    check_flags(stand=stand, do_swap=do_swap)
    space = read_space(data, metric, stand, diss=diss)
    k, n_rows = check_integer(k, "k", 1), len(space)
    if k > n_rows:
        raise too_many_clusters(k, n_rows)
    start = None if medoids is None else _read_medoids(medoids, k, n_rows)
    shares = (
        np.ones(n_rows)
        if weights is None
        else as_weights(weights, labelled_rows(data, space.index))
    )
    search, built = _search(space.square(), k, shares, start, do_swap)
    labels, rows = _clusters(search)
    ratio = np.divide(search.nearest, search.second, np.ones(n_rows), where=search.second > 0)
    return Pam(
        labels=label_series(labels, space.index),
        medoids=rows,
        objective=search.objective / float(shares.sum()),
        build_objective=built / float(shares.sum()),
        dissimilarity=pd.Series(search.nearest, space.index, name="dissimilarity", copy=False),
        margin=pd.Series(1 - ratio if k > 1 else np.nan, space.index, name="margin", copy=False),
    )


def medoid_labels(matrix: Floats, k: int, weights: Floats | None = None) -> Integers:
    """`pam`'s labels alone, for methods that cluster many times over."""
    shares = np.ones(len(matrix)) if weights is None else weights
    return _clusters(_search(matrix, k, shares, None, do_swap=True)[0])[0]


def _search(
    matrix: Floats, k: int, weights: Floats, start: Integers | None, do_swap: bool
) -> tuple[Medoids, float]:
    """The finished search, and its objective before any swap."""
    with serial_blas():
        search = Medoids(matrix, weights, k)
        if start is None:
            search.build()
        else:
            search.move_to(start)
        built = search.objective
        if do_swap:
            search.swap()
    return search, built


def _clusters(search: Medoids) -> tuple[Integers, Integers]:
    """Each row's cluster, numbered in order of appearance, and each cluster's medoid."""
    matrix, rows, k = search.matrix, np.sort(search.rows), search.k
    if not search.objective and (zeros := np.triu(matrix[np.ix_(rows, rows)] == 0, 1)).any():
        raise too_many_clusters(k, k - int(zeros.any(axis=0).sum()))
    nearest = matrix[rows].argmin(axis=0)
    nearest[rows] = np.arange(k)
    order = pd.unique(nearest)
    return np.argsort(order)[nearest], rows[order]


def _read_medoids(medoids: Column, k: int, n_rows: int) -> Integers:
    given = as_series(medoids, "`medoids`").tolist()
    rows = [check_integer(row, "medoids", 0, n_rows - 1) for row in given]
    if not len(rows) == len(set(rows)) == k:
        raise InputError(f"`medoids` must hold {k:,} different row positions, one per cluster.")
    return np.array(rows, np.int64)
