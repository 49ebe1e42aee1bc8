"""Whether other rows of the same data would give the same clusters."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers, Table
from statmine._core.errors import InputError
from statmine._core.openmp import serial_openmp
from statmine._core.options import check_choice, check_integer
from statmine._core.plotting import axes_or_new
from statmine._core.printing import frame_text
from statmine._core.repeat import repeat, task_seeds
from statmine._core.result import Result, frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.nearest import neighbour_search
from statmine.cluster._agreement import cross, measure
from statmine.cluster._clusterer import Clusterer, seeded
from statmine.cluster._clustering import by_first_row
from statmine.cluster._indices import Rows
from statmine.cluster._input import read_counts
from statmine.rng import RRandom, Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEFT_OUT = 1e-10  # the weight of a row of the other half: it gets a label but has no influence


@frozen
class Stability(Result):
    """`runs` has a row per k and split, and a column per index of `agreement`."""

    runs: pd.DataFrame
    method: str
    n_obs: int

    @property
    def mean(self) -> pd.DataFrame:
        return self.runs.groupby(level="k").mean()

    def to_frame(self) -> pd.DataFrame:
        """A row per k and index: its mean and standard deviation over the splits."""
        values = self.runs.rename_axis(columns="index").stack()
        groups = values.groupby(level=["k", "index"], sort=False)
        return groups.agg(estimate="mean", sd="std").reset_index()

    def plot(self, ax: "Axes | None" = None, *, index: str = "adjusted_rand") -> "Axes":
        """A box plot of one index over the splits, for each k."""
        values = self.runs[check_choice(index, "index", self.runs.columns)].unstack("k")
        ax = axes_or_new(ax)
        ax.boxplot([column.dropna() for _, column in values.items()], tick_labels=values.columns)
        ax.set(xlabel="k", ylabel=index)
        return ax

    def _title(self) -> str:
        return f"Stability ({self.method}): means of {self.runs.index.levshape[1]:,} splits"

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), self.mean]

    def _text(self) -> str:
        return f"{self._title()}\n{frame_text(self.mean.T.round(3))}"


def stability(
    data: Table | Dissimilarity,
    clusterer: Any,
    k: int | Iterable[int] | None = None,
    *,
    method: str = "cross-validation",
    classifier: Any = None,
    b: int = 20,
    diss: bool | None = None,
    seed: Seed = None,
) -> Stability:
    """The `agreement` of the clusters that the two halves of the rows give, over `b` splits.

    Cardoso (2010), Avaliação de agrupamentos, Boletim da SPE.

    Parameters
    ----------
    data, clusterer, diss
        As in `validate`.
    k
        The numbers of clusters. Leave it out if the clusterer chooses its own.
    method
        With "cross-validation", a classifier learns one half's clusters and labels the other half,
        whose own clusters are then compared with those labels. With "weighted", all rows are
        clustered twice, each time with one half weighted to almost nothing; that needs a clusterer
        that takes weights.
    classifier
        Any of scikit-learn's; by default the nearest neighbour.
    b, seed
        The number of splits, and their seed.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> found = stability(load("iris").iloc[:, :4], "pam", [2, 6], b=5, seed=1)
    >>> (found.mean["adjusted_rand"] > 0.9).tolist()
    [True, False]
    """
    rows, fit = Rows(data, diss), Clusterer(clusterer, k is not None)
    n_rows, b = len(rows.space), check_integer(b, "b", 1)
    check_choice(method, "method", ("cross-validation", "weighted"))
    if n_rows < 6:
        raise InputError(f"Stability needs at least 6 rows to split, not {n_rows}.")
    counts: list[Any] = [None] if k is None else read_counts(k, n_rows // 2)
    rows.check_distinct(counts[-1] or 2)
    if method == "weighted":
        if classifier is not None or not fit.takes_weights:
            raise InputError(
                'method="weighted" takes no `classifier`, and needs a clusterer with `weights` or '
                '`sample_weight`. Otherwise use method="cross-validation".'
            )
        compare = partial(_weighted, rows, fit)
    else:
        if classifier is not None and not (rows.has_centres and hasattr(classifier, "predict")):
            raise InputError(
                "`classifier` must be a scikit-learn classifier, and needs complete numeric data. "
                "Leave it out to use the nearest neighbour."
            )
        compare = partial(_cross_validated, rows, fit, classifier)

    seeds = task_seeds(as_random(seed), b)
    tasks = [(count, split) for count in counts for split in seeds]
    runs = repeat(compare, tasks, len(tasks), "Stability")
    keys = [[count or "own" for count in counts], range(b)]
    index = pd.MultiIndex.from_product(keys, names=["k", "split"])
    return Stability(pd.DataFrame(runs, index), method, n_rows)


def _halves(n_rows: int, seed: int) -> list[Integers]:
    return [np.sort(half) for half in np.array_split(RRandom(seed).sample(n_rows), 2)]


def _weighted(rows: Rows, fit: Clusterer, k: int | None, seed: int) -> dict[str, float]:
    partitions = []
    for half in _halves(len(rows.space), seed):
        weights = np.full(len(rows.space), _LEFT_OUT)
        weights[half] = 1
        partitions.append(fit(rows.data, k, seed, weights))
    return measure(cross(*partitions))


def _cross_validated(
    rows: Rows, fit: Clusterer, classifier: Any, k: int | None, seed: int
) -> dict[str, float]:
    train, test = _halves(len(rows.space), seed)
    learnt, found = fit(rows.data.take(train), k, seed), fit(rows.data.take(test), k, seed)
    if isinstance(rows.space, Dissimilarity):
        predicted = learnt[[rows.space.between(row, train).argmin() for row in test]]
    else:
        values = rows.data.to_numpy()
        predicted = _classify(classifier, seed, values[train], learnt, values[test])
    return measure(cross(by_first_row(predicted), found))


def _classify(classifier: Any, seed: int, known: Floats, labels: Integers, new: Floats) -> Integers:
    if classifier is None:
        return labels[neighbour_search(known)(new, 1)[0]]
    with serial_openmp():
        return seeded(classifier, seed).fit(known, labels).predict(new)
