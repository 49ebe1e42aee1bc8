"""What an index would reach if the data had no clusters."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Table
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine._distances.reading import read_numbers
from statmine.cluster._clusterer import Clusterer
from statmine.cluster._homogeneous import NULLS, score_with_nulls
from statmine.cluster._indices import INDICES, Partition, Rows
from statmine.cluster._input import check_distinct, read_counts
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class NullThresholds(Result):
    """`table` has a row per k, and `simulated` a row per sample and a column per k."""

    table: pd.DataFrame
    simulated: pd.DataFrame
    index_name: str
    level: float
    n_obs: int

    @property
    def k(self) -> int:
        """The k that passes its threshold by the widest margin; 1 if none does."""
        passed = self.table[self.table["passes"]]
        margins = (passed["estimate"] - passed["threshold"]).abs()
        return int(margins.idxmax()) if len(passed) else 1

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The index for each k, beside its null mean and its threshold."""
        ax, table = axes_or_new(ax), self.table
        ax.plot(table["estimate"], "o-", label="Data")
        ax.plot(table["threshold"], "_--", color="C3", label=f"{100 * self.level:g}% threshold")
        ax.plot(table["null_mean"], "_:", color="0.4", label="Null mean")
        ax.set(xlabel="k", ylabel=literal(self.index_name), xticks=table.index)
        ax.legend()
        return ax

    def _text(self) -> str:
        return (
            f"{self.index_name} against {len(self.simulated):,} samples without clusters, "
            f"at level {self.level:g}: {self.k} cluster(s)\n"
            f"{frame_text(self.table, 4)}"
        )


def null_thresholds(
    data: Table,
    clusterer: Any,
    k: int | Iterable[int],
    *,
    index: str | Callable[..., float] = "silhouette",
    level: float = 0.95,
    b: int = 99,
    space_h0: str = "scaledPCA",
    seed: Seed = None,
) -> NullThresholds:
    """Test an index against its values when `clusterer` is run on `b` samples without clusters.

    `p_value` is the share of samples, with the data as one, that do at least as well.

    Cardoso (2010), Avaliação de agrupamentos, Boletim da SPE.

    Parameters
    ----------
    data, clusterer, b, space_h0, seed
        As in `clus_gap`.
    k
        The numbers of clusters. Each is tested alone, with no allowance for trying several.
    index
        A name from `validate`, or a function of (data, labels) for which more is better.
    level
        `threshold` is the value to beat for a `p_value` of at most 1 - `level`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> null_thresholds(load("iris").iloc[:, :4], "pam", [2, 3], b=19, seed=1).table["p_value"]
    k
    2    0.05
    3    0.05
    Name: p_value, dtype: float64
    """
    frame = read_numbers(data)
    counts, b = read_counts(k, len(frame)), check_integer(b, "b", 2)
    check_distinct(frame, counts[-1])
    check_choice(space_h0, "space_h0", NULLS)
    level = check_number(level, "level", 0, 1, strict=True)
    rank = min(int(round((1 - level) * (b + 1), 9)), b)
    if not rank:
        raise InputError(f"{b:,} samples are too few for a `level` of {level:g}. Raise `b`.")
    sign = 1 if callable(index) else INDICES[check_choice(index, "index", INDICES)].sign

    score = partial(_scores, Clusterer(clusterer, has_k=True), counts, index)
    observed, simulated = score_with_nulls(score, frame, space_h0, b, as_random(seed))
    if np.isnan(observed).any() or not np.isfinite(simulated).all():
        raise InputError("`index` was undefined for some of the clusterings. Choose another.")
    threshold = sign * np.sort(sign * simulated, axis=0)[-rank]
    columns = {
        "estimate": observed,
        "null_mean": simulated.mean(axis=0),
        "null_sd": simulated.std(axis=0, ddof=1),
        "threshold": threshold,
        "p_value": (1 + (sign * simulated >= sign * observed).sum(axis=0)) / (b + 1),
        "passes": sign * observed > sign * threshold,
    }
    ks = pd.Index(counts, name="k")
    name = index if isinstance(index, str) else getattr(index, "__name__", "index")
    return NullThresholds(
        pd.DataFrame(columns, ks), pd.DataFrame(simulated, None, ks), name, level, len(frame)
    )


def _scores(
    clusterer: Clusterer, counts: list[int], index: Any, frame: pd.DataFrame, seed: int
) -> list[float]:
    partitions = [clusterer(frame, k, seed) for k in counts]
    if callable(index):
        return [float(index(frame, codes)) for codes in partitions]
    rows = Rows(frame, diss=False)
    return [Partition(rows, codes).score(index) for codes in partitions]
