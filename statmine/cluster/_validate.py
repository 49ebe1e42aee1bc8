"""One report of quality indices for any partitions of the same rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Integers, Table, check_same_rows
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import frame_text, named_text
from statmine._core.repeat import repeat, task_seeds
from statmine._core.result import Result, frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine.cluster._clusterer import Clusterer, is_clusterer
from statmine.cluster._hclust import Hclust, cutree
from statmine.cluster._indices import INDICES, Partition, Rows, read_indices
from statmine.cluster._input import labelled_rows, read_counts
from statmine.cluster._labels import labels_of, read_labels
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HARTIGAN_LIMIT = 10


@frozen
class Validation(Result):
    """`indices` has a row per partition; `labels` and `silhouettes` have a column for each."""

    indices: pd.DataFrame
    n_clusters: pd.Series
    labels: pd.DataFrame
    silhouettes: pd.DataFrame | None

    @property
    def n_obs(self) -> int:
        return len(self.labels)

    @property
    def best(self) -> pd.Series:
        """The partition that each index prefers. Hartigan's is the first at or below 10."""
        votes = {}
        for name, values in self.indices.items():
            if name == "hartigan" and (enough := values <= _HARTIGAN_LIMIT).any():
                votes[name] = enough.idxmax()
            elif name in INDICES and INDICES[name].picks_k and values.notna().any():
                votes[name] = (INDICES[name].sign * values).idxmax()
        return pd.Series(votes, name=self.indices.index.name)

    def to_frame(self) -> pd.DataFrame:
        """A row per partition and index."""
        wide = self.indices.assign(n_clusters=self.n_clusters).reset_index()
        return wide.melt([wide.columns[0], "n_clusters"], var_name="index", value_name="estimate")

    def plot(self, ax: "Axes | None" = None, *, index: str | None = None) -> "Axes":
        """One index, by default the first, for each partition."""
        name = check_choice(index or self.indices.columns[0], "index", self.indices.columns)
        ax, values = axes_or_new(ax), self.indices[name]
        ax.plot(values.to_numpy(), "o-" if values.index.name == "k" else "o")
        ax.set_xticks(range(len(values)), map(literal, values.index))
        ax.set(xlabel=values.index.name, ylabel=name)
        return ax

    def _display(self) -> list[str | pd.DataFrame]:
        return ["Cluster validation", self.indices, *self._votes_shown()]

    def _votes_shown(self) -> list[pd.DataFrame]:
        several = len(self.indices) > 1 and len(self.best)
        return [self.best.to_frame("best").T] if several else []

    def _text(self) -> str:
        sections = [f"Cluster validation\n{frame_text(self.indices, 4)}"]
        for votes in self._votes_shown():
            sections.append(f"Best:\n{named_text([*map(str, votes.iloc[0])], votes.columns)}")
        return "\n\n".join(sections)


def validate(
    data: Table | Dissimilarity,
    clustering: Any,
    *,
    k: int | Iterable[int] | None = None,
    indices: str | Iterable[str] | None = None,
    diss: bool | None = None,
    seed: Seed = None,
) -> Validation:
    """How compact and how well separated the clusters are, by each of several indices.

    Complete numeric data are judged by Euclidean distance, and no n × n matrix is formed. A
    `Dissimilarity`, or data with gaps, gets the indices that need no cluster means. The values are
    those of ``fpc::cluster.stats`` and, for the indices that it lacks, of ``clusterCrit``.

    Parameters
    ----------
    data, diss
        As in `pam`.
    clustering
        A column of labels, a fitted clustering, or a dict of those; an `hclust` tree to cut at each
        `k`; or a clusterer to run for each `k`: "pam", "kmeans", "cmeans", a method of `hclust`, a
        function of (data, k) or a scikit-learn estimator. A clusterer also gets Hartigan's index,
        which compares each k with k + 1.
    k
        The numbers of clusters, for a tree or a clusterer.
    indices
        The names of those wanted.
    seed
        For a clusterer that draws its starts.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> report = validate(load("iris").iloc[:, :4], "pam", k=range(2, 6))
    >>> report.indices["silhouette"].round(3).tolist(), int(report.best["calinski_harabasz"])
    ([0.686, 0.553, 0.49, 0.487], 3)
    """
    rows = Rows(data, diss)
    rows.check_distinct(2)
    names = read_indices(indices, rows, "indices")
    if isinstance(clustering, Hclust) and k is not None:
        cuts = cutree(clustering, read_counts(k, clustering.n_obs))
        check_same_rows(cuts, "the tree", labelled_rows(data, rows.space.index), "`data`")
        return _report(rows, {count: cuts[count].to_numpy() for count in cuts}, names, "k")
    fitted = hasattr(clustering, "labels_") and k is None
    if is_clusterer(clustering) and not fitted:
        return _run(rows, Clusterer(clustering, k is not None), k, names, seed)
    if k is not None:
        raise InputError("`k` goes with a clusterer, but `clustering` is already a partition.")
    several = isinstance(clustering, Mapping | pd.DataFrame)
    given = dict(clustering.items()) if several else {"labels": clustering}
    if not given:
        raise InputError("`clustering` is empty. Give at least one partition.")
    partitions = {}
    for name, fit in given.items():
        label = f"partition {name!r}" if several else "`clustering`"
        partitions[name], _ = read_labels(fit, label)
        check_same_rows(labels_of(fit), label, labelled_rows(data, rows.space.index), "`data`")
    return _report(rows, partitions, names, "partition")


def _run(rows: Rows, clusterer: Clusterer, k: Any, names: list[str], seed: Seed) -> Validation:
    if k is None:
        codes = clusterer(rows.data, None, task_seeds(as_random(seed), 1)[0])
        return _report(rows, {"labels": codes}, names, "partition")
    n_rows = len(rows.space)
    counts = read_counts(k, n_rows)
    rows.check_distinct(counts[-1])
    following = set()
    if "within_ss" in names:
        most = min(len(rows.data.drop_duplicates()), n_rows - 1)
        following = {count + 1 for count in counts if count < most}
    needed = sorted({*counts, *following})
    seeds = task_seeds(as_random(seed), needed[-1])  # by k, so that none depends on the others
    tasks = [(rows.data, count, seeds[count - 1]) for count in needed]
    fits = dict(zip(needed, repeat(clusterer, tasks, len(tasks), "Clustering"), strict=True))
    report = _report(rows, {count: fits[count] for count in counts}, names, "k")
    if "within_ss" in names:
        within = pd.Series({c: Partition(rows, fits[c]).score("within_ss") for c in needed})
        ratio = within[counts] / within.reindex(np.add(counts, 1)).to_numpy()
        hartigan = (ratio - 1) * (n_rows - np.array(counts) - 1)
        return replace(report, indices=report.indices.assign(hartigan=hartigan))
    return report


def _report(rows: Rows, codes: dict[Any, Integers], names: list[str], title: str) -> Validation:
    partitions = [Partition(rows, labels) for labels in codes.values()]
    keys, index = pd.Index(list(codes), name=title, tupleize_cols=False), rows.space.index
    scores = [[partition.score(name) for name in names] for partition in partitions]
    silhouettes = None
    if "silhouette" in names:
        silhouettes = pd.DataFrame(np.transpose([p.widths for p in partitions]), index, keys)
    return Validation(
        indices=pd.DataFrame(scores, keys, names),
        n_clusters=pd.Series([len(partition.sizes) for partition in partitions], keys),
        labels=pd.DataFrame(np.transpose(list(codes.values())), index, keys),
        silhouettes=silhouettes,
    )
