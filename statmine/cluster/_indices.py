"""The quality indices of a partition."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers, Table
from statmine._core.compiled import kernel, read_only
from statmine._core.errors import InputError, listing
from statmine._core.options import as_list, check_choice
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.points import Points
from statmine._distances.reading import Space, read_either, read_numbers, read_space
from statmine.cluster._input import check_distinct
from statmine.cluster._pairs import PairSummary, summarise_pairs

_SMALL_MATRIX = 1400  # rows whose distances are kept, in 16 MB, for the next partition


class Rows:
    """The rows under study. `data` is what a clusterer gets: numbers or dissimilarities."""

    def __init__(
        self, data: Table | Dissimilarity, diss: bool | None, *, uses_matrix: bool = False
    ) -> None:
        read = read_either(data, diss)
        given = isinstance(read, Dissimilarity)
        self.space: Space = (
            read if isinstance(read, Dissimilarity) else read_space(read, diss=False)
        )
        self.data: Any = read if given else read_numbers(read, allow_missing=True, diss=False)
        self.has_centres = isinstance(self.space, Points)
        self.uses_matrix = uses_matrix or len(self.space) <= _SMALL_MATRIX

    def check_distinct(self, k: int) -> None:
        if isinstance(self.data, pd.DataFrame):
            check_distinct(self.data, k)

    @cached_property
    def matrix(self) -> Floats:
        return self.space.square()

    @cached_property
    def centred(self) -> Floats:
        values = self.data.to_numpy()
        return values - values.mean(axis=0)

    @cached_property
    def standard(self) -> Floats:
        """For scikit-learn, which loses digits far from 0 and takes small distances for 0."""
        return self.centred / np.abs(self.centred).max()


class Partition:
    """Two or more clusters of `rows`, with what several indices share computed once."""

    def __init__(self, rows: Rows, codes: Integers) -> None:
        self.rows, self.codes, self.sizes = rows, codes, np.bincount(codes)
        if len(self.sizes) < 2:
            raise InputError("All rows are in one cluster, which has nothing to be compared with.")
        if len(self.sizes) == len(codes):
            raise InputError("Every row is a cluster of its own, which no index can judge.")

    def score(self, name: str) -> float:
        from joblib import parallel_config

        # scikit-learn would send each small block of distances to the user's workers.
        with parallel_config("sequential"), np.errstate(divide="ignore", invalid="ignore"):
            return float(INDICES[name].measure(self))

    @cached_property
    def pairs(self) -> PairSummary:
        return summarise_pairs(self.rows.space, self.codes)

    @cached_property
    def centres(self) -> Floats:
        sums = [np.bincount(self.codes, column) for column in self.rows.centred.T]
        return np.transpose(sums) / self.sizes[:, None]

    @cached_property
    def squared_residuals(self) -> Floats:
        return ((self.rows.centred - self.centres[self.codes]) ** 2).sum(axis=1)

    @cached_property
    def widths(self) -> Floats:
        """Each row's silhouette."""
        codes = read_only(self.codes, np.int64)

        def of_block(distances: Floats, start: int) -> Floats:
            return _silhouettes(read_only(distances), start, codes, self.sizes)

        if self.rows.uses_matrix or not isinstance(space := self.rows.space, Points):
            return of_block(self.rows.matrix, 0)
        return np.concatenate(space.map_blocks(of_block, self.rows.data.to_numpy()))


@kernel
def _silhouettes(distances: Floats, start: int, codes: Integers, sizes: Integers) -> Floats:
    """The widths of the rows from `start` on, given their distances to all rows."""
    widths, sums = np.zeros(len(distances)), np.zeros(len(sizes))
    for row in range(len(distances)):
        for other, code in enumerate(codes):
            sums[code] += distances[row, other]
        own, outside = codes[start + row], np.inf
        inside = sums[own] / (sizes[own] - 1)
        for cluster, size in enumerate(sizes):
            if cluster != own:
                outside = min(outside, sums[cluster] / size)
            sums[cluster] = 0
        if sizes[own] > 1 and inside != outside:
            widths[row] = (outside - inside) / max(inside, outside)
    return widths


def _within_ss(partition: Partition) -> float:
    return partition.squared_residuals.sum()


def _log_ss_ratio(partition: Partition) -> float:
    between = partition.sizes @ (partition.centres**2).sum(axis=1)
    return np.log(between / _within_ss(partition))


def _calinski_harabasz(partition: Partition) -> float:
    from sklearn.metrics import calinski_harabasz_score

    if not _within_ss(partition):
        return np.inf  # scikit-learn gives 1 for these perfect clusters
    return calinski_harabasz_score(partition.rows.centred, partition.codes)


def _davies_bouldin(partition: Partition) -> float:
    from sklearn.metrics import davies_bouldin_score

    if len(np.unique(partition.centres, axis=0)) < len(partition.centres):
        return np.inf  # scikit-learn overlooks clusters that share a centre
    return davies_bouldin_score(partition.rows.standard, partition.codes)


def _pbm(partition: Partition) -> float:
    total = np.linalg.norm(partition.rows.centred, axis=1).sum()
    within = np.sqrt(partition.squared_residuals).sum()
    widest = Points.numeric(partition.centres).triangle().max()
    return (total / within * widest / len(partition.sizes)) ** 2


def _hubert_gamma(partition: Partition) -> float:
    """The correlation, over pairs of rows, of their dissimilarity with their being apart."""
    pairs = partition.pairs
    count = pairs.n_within + pairs.n_between
    variance = pairs.sum_of_squares / count - ((pairs.sum_within + pairs.sum_between) / count) ** 2
    difference = pairs.sum_between / pairs.n_between - pairs.sum_within / pairs.n_within
    return difference * np.sqrt(pairs.n_within * pairs.n_between / count**2 / variance)


@dataclass(frozen=True)
class Index:
    measure: Callable[[Partition], float]
    sign: int  # 1 if more is better
    needs_centres: bool = False
    picks_k: bool = True  # not so if it improves with every further cluster


INDICES = {
    "silhouette": Index(lambda partition: partition.widths.mean(), 1),
    "dunn": Index(lambda partition: partition.pairs.separation / partition.pairs.diameter, 1),
    "hubert_gamma": Index(_hubert_gamma, 1),
    "calinski_harabasz": Index(_calinski_harabasz, 1, needs_centres=True),
    "davies_bouldin": Index(_davies_bouldin, -1, needs_centres=True),
    "pbm": Index(_pbm, 1, needs_centres=True),
    "log_ss_ratio": Index(_log_ss_ratio, 1, needs_centres=True, picks_k=False),
    "within_ss": Index(_within_ss, -1, needs_centres=True, picks_k=False),
}


def read_indices(names: str | Iterable[str] | None, rows: Rows, argument: str) -> list[str]:
    """The indices asked for; by default, all that these rows allow."""
    allowed = [
        name for name, index in INDICES.items() if rows.has_centres or not index.needs_centres
    ]
    if names is None:
        return allowed
    chosen = list(dict.fromkeys(check_choice(name, argument, INDICES) for name in as_list(names)))
    if not chosen:
        raise InputError(f"`{argument}` is empty. Name at least one index.")
    if refused := [name for name in chosen if name not in allowed]:
        raise InputError(
            f"Cluster means, and so complete numeric data, are needed for {listing(refused)}. "
            f"Choose among {listing(allowed)}."
        )
    return chosen
