"""k-medoids."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Column, Floats, Integers, Table, as_series, as_weights
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags, check_integer
from statmine._core.printing import format_numbers, frame_text, named_text
from statmine._core.result import frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.reading import read_space
from statmine.cluster._clustering import Clustering, label_series
from statmine.cluster._eager_swaps import swap_eagerly
from statmine.cluster._input import labelled_rows, too_many_clusters
from statmine.cluster._medoids import Medoids
from statmine.rng import Seed, as_random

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
    variant: str = "original",
    nstart: int | None = None,
    seed: Seed = None,
) -> Pam:
    """The `k` rows that leave the least mean dissimilarity to the nearest: R's ``cluster::pam``.

    Kaufman and Rousseeuw (1990), Finding Groups in Data, chapter 2.

    Parameters
    ----------
    data
        A numeric table, which may have gaps, or a `Dissimilarity`.
    k
        The number of clusters.
    diss
        True for a square, triangular or condensed matrix of dissimilarities. Numbers that look
        like one are refused until this says what they are.
    metric, stand
        As in `daisy`.
    medoids
        Row positions to start from.
    do_swap
        False stops at the starting medoids.
    weights
        A weight for each row.
    variant
        "original" always makes the best exchange. "faster" starts from random rows, and makes the
        first exchange that helps. Each ends at R's medoids, a local optimum.
    nstart, seed
        The number of random starts, of which the best is kept, and R's seed for them.

    Examples
    --------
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
    eager = check_choice(variant, "variant", ("original", "faster")) == "faster"
    starts = _starts(medoids, 1 if eager and medoids is nstart is None else nstart, seed, k, n_rows)
    shares = (
        np.ones(n_rows)
        if weights is None
        else as_weights(weights, labelled_rows(data, space.index))
    )
    matrix = space.square()

    def objective(rows: Integers) -> float:
        return float(shares @ matrix[rows].min(axis=0) / shares.sum())

    searches = [_search(matrix, k, shares, start, do_swap, eager) for start in starts]
    built, found = min(searches, key=lambda search: objective(search[1]))
    labels, rows = _clusters(matrix, found)
    nearest, second = np.sort(matrix[rows], axis=0)[[0, min(k - 1, 1)]]
    ratio = np.divide(nearest, second, np.ones(n_rows), where=second > 0)
    return Pam(
        labels=label_series(labels, space.index),
        medoids=rows,
        objective=objective(rows),
        build_objective=objective(built),
        dissimilarity=pd.Series(nearest, space.index, name="dissimilarity", copy=False),
        margin=pd.Series(1 - ratio if k > 1 else np.nan, space.index, name="margin", copy=False),
    )


def medoid_labels(matrix: Floats, k: int, weights: Floats | None = None) -> Integers:
    """`pam`'s labels alone, for methods that cluster many times over."""
    shares = np.ones(len(matrix)) if weights is None else weights
    return _clusters(matrix, _search(matrix, k, shares, None, do_swap=True, eager=False)[1])[0]


def _starts(
    medoids: Column | None, nstart: int | None, seed: Seed, k: int, n_rows: int
) -> list[Integers | None]:
    """None stands for the medoids that PAM builds."""
    if nstart is None:
        return [None if medoids is None else _read_medoids(medoids, k, n_rows)]
    if medoids is not None:
        raise InputError("`medoids` is a start, and `nstart` asks for random ones. Give one.")
    random = as_random(seed)
    return [random.sample(n_rows, k) for _ in range(check_integer(nstart, "nstart", 1))]


def _search(
    matrix: Floats, k: int, weights: Floats, start: Integers | None, do_swap: bool, eager: bool
) -> tuple[Integers, Integers]:
    """The medoids before any exchange, and after the last."""
    if start is not None and eager and do_swap and k > 1:
        return start, swap_eagerly(matrix, weights, start)
    with serial_blas():
        search = Medoids(matrix, weights, k)
        if start is None:
            search.build()
        else:
            search.move_to(start)
        built = search.rows
        if do_swap:
            search.swap()
    return built, search.rows


def _clusters(matrix: Floats, medoids: Integers) -> tuple[Integers, Integers]:
    """Each row's cluster, numbered in order of appearance, and each cluster's medoid."""
    rows, k = np.sort(medoids), len(medoids)
    to_medoids = matrix[rows]
    if not to_medoids.min(axis=0).any() and (zeros := np.triu(to_medoids[:, rows] == 0, 1)).any():
        raise too_many_clusters(k, k - int(zeros.any(axis=0).sum()))
    nearest = to_medoids.argmin(axis=0)
    nearest[rows] = np.arange(k)
    order = pd.unique(nearest)
    return np.argsort(order)[nearest], rows[order]


def _read_medoids(medoids: Column, k: int, n_rows: int) -> Integers:
    given = as_series(medoids, "`medoids`").tolist()
    rows = [check_integer(row, "medoids", 0, n_rows - 1) for row in given]
    if not len(rows) == len(set(rows)) == k:
        raise InputError(f"`medoids` must hold {k:,} different row positions, one per cluster.")
    return np.array(rows, np.int64)
