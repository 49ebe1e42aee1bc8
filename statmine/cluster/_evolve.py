"""An evolutionary search for a partition and its number of clusters."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Integers, Table
from statmine._core.options import check_choice, check_integer
from statmine._core.plotting import axes_or_new
from statmine._core.progress import progress
from statmine._core.repeat import task_seeds
from statmine._core.result import frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine.cluster._breeding import Breeder
from statmine.cluster._clustering import Clustering, label_series
from statmine.cluster._indices import INDICES, Partition, Rows, read_indices
from statmine.cluster._input import too_many_clusters
from statmine.cluster._pam import medoid_labels
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class EvolvedClustering(Clustering):
    """`objective` is the `fitness` of `labels`, and `history` has the best of each generation."""

    objective: float
    fitness: str
    history: pd.DataFrame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The best fitness in each generation."""
        ax = axes_or_new(ax)
        ax.plot(self.history["objective"], "o-")
        ax.locator_params("x", integer=True)
        ax.set(xlabel="Generation", ylabel=self.fitness)
        return ax

    def _title(self) -> str:
        return (
            f"Evolutionary clustering: {self.k} clusters with {self.fitness} {self.objective:.7g}, "
            f"after {len(self.history) - 1:,} generations"
        )

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), self.size.to_frame().T]

    def _text(self) -> str:
        return f"{self._title()}\n\n{self._sizes_text()}"


def evolve_clusters(
    data: Table | Dissimilarity,
    *,
    k_min: int = 2,
    k_max: int = 10,
    fitness: str = "silhouette",
    population: int = 20,
    generations: int = 100,
    patience: int = 10,
    diss: bool | None = None,
    seed: Seed = None,
) -> EvolvedClustering:
    """Breed partitions of `k_min` to `k_max` clusters for the best value of an index of `validate`.

    The first generation is `pam`'s partition for each k, and the best always survives, so the
    result is never worse than that of R's ``fpc::pamk``. Offspring take clusters from two parents,
    and mutate by splitting, merging or dissolving a cluster or by moving a row.

    Hruschka, Campello and de Castro (2006), Evolving clusters in gene-expression data.

    Parameters
    ----------
    data, diss
        As in `pam`.
    k_min, k_max
        The fewest and the most clusters.
    fitness
        The name of the index.
    population
        The number of partitions in a generation.
    generations, patience
        The search ends after `generations`, or after `patience` of them without a gain.
    seed
        Makes the search repeatable.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = evolve_clusters(load("iris").iloc[:, :4], seed=1)
    >>> fit.size.tolist(), round(fit.objective, 4)
    ([50, 100], 0.6867)
    """
    rows = Rows(data, diss, uses_matrix=True)
    check_choice(fitness, "fitness", [name for name, index in INDICES.items() if index.picks_k])
    read_indices(fitness, rows, "fitness")
    k_min = check_integer(k_min, "k_min", 2, len(rows.space) - 1)
    k_max = check_integer(k_max, "k_max", k_min)
    population = check_integer(population, "population", 2)
    generations = check_integer(generations, "generations", 0)
    patience = check_integer(patience, "patience", 1)
    n_distinct = len(np.unique(rows.matrix.argmin(axis=1)))
    if n_distinct < k_min:
        raise too_many_clusters(k_min, n_distinct)
    counts = range(k_min, min(k_max, n_distinct, len(rows.space) - 1) + 1)
    breeder = Breeder(rows.matrix, np.random.default_rng(task_seeds(as_random(seed), 1)))
    pool, history = _Pool(rows, fitness, counts), []

    with serial_blas(), progress(generations, "Evolving") as advance:
        pool.admit([medoid_labels(rows.matrix, k) for k in counts], population)
        history.append(pool.best())
        for _ in range(generations):
            pool.admit([breeder.offspring(pool.members) for _ in range(population)], population)
            history.append(pool.best())
            advance(1)
            if len(history) > patience and history[-1] == history[-1 - patience]:
                break

    table = pd.DataFrame(history, columns=["objective", "k"]).rename_axis("generation")
    labels = label_series(pool.members[0], rows.space.index)
    return EvolvedClustering(labels, history[-1][0], fitness, table)


class _Pool:
    """The surviving partitions, best first. None is scored twice."""

    def __init__(self, rows: Rows, fitness: str, counts: range) -> None:
        self.rows, self.fitness, self.counts = rows, fitness, counts
        self.members: list[Integers] = []
        self._scores: dict[bytes, float] = {}

    def best(self) -> tuple[float, int]:
        return self._scores[self.members[0].tobytes()], int(self.members[0].max()) + 1

    def admit(self, candidates: list[Integers], capacity: int) -> None:
        for codes in candidates:
            if int(codes.max()) + 1 in self.counts and codes.tobytes() not in self._scores:
                self._scores[codes.tobytes()] = Partition(self.rows, codes).score(self.fitness)
                self.members.append(codes)
        self.members.sort(key=self._merit, reverse=True)
        # The best of each k comes first, or variants of one partition would crowd out the rest.
        champions = ~pd.Index([codes.max() for codes in self.members]).duplicated()
        survivors = np.sort(np.argsort(~champions, kind="stable")[:capacity])
        self.members = [self.members[position] for position in survivors]

    def _merit(self, codes: Integers) -> float:
        score = self._scores[codes.tobytes()]
        return -np.inf if np.isnan(score) else INDICES[self.fitness].sign * score
