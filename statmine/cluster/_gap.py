"""The gap statistic."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Table, as_floats, as_series
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.plotting import axes_or_new
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine._distances.points import Points
from statmine._distances.reading import read_numbers
from statmine.cluster._clusterer import Clusterer
from statmine.cluster._homogeneous import NULLS, score_with_nulls
from statmine.cluster._input import check_distinct
from statmine.cluster._pairs import sum_of_powers
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RULES = ("firstSEmax", "Tibs2001SEmax", "globalSEmax", "firstmax", "globalmax")


@frozen
class Gap(Result):
    """`table` has a row per k: R's ``logW``, ``E.logW``, ``gap`` and ``SE.sim``."""

    table: pd.DataFrame
    b: int
    space_h0: str
    n_obs: int

    @property
    def k(self) -> int:
        return self.max_se()

    def max_se(self, method: str = "firstSEmax", se_factor: float = 1) -> int:
        """The number of clusters by one of the rules of R's ``maxSE``."""
        return self.best_k(self.table["gap"], self.table["std_error"], method, se_factor)

    @staticmethod
    def best_k(
        values: Column, std_errors: Column, method: str = "firstSEmax", se_factor: float = 1
    ) -> int:
        """`max_se` of any curve, which has a value and a standard error for each k from 1."""
        check_choice(method, "method", _RULES)
        gap = as_floats(as_series(values, "`values`"), "`values`")
        errors = as_series(std_errors, "`std_errors`").to_numpy(float)
        if not len(gap) or len(errors) != len(gap):
            raise InputError("`values` and `std_errors` need one number each for every k.")
        slack = check_number(se_factor, "se_factor", 0) * errors
        following = gap[1:] - slack[1:] if method == "Tibs2001SEmax" else gap[1:]
        peak = np.append(gap[:-1] >= following, True).argmax()
        if method.startswith("global"):
            peak = gap.argmax()
        if method in {"firstSEmax", "globalSEmax"}:
            peak = (gap >= gap[peak] - slack[peak]).argmax()
        return int(peak) + 1

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The gap for each k, with one standard error each way."""
        ax, table = axes_or_new(ax), self.table
        ax.errorbar(table.index, table["gap"], table["std_error"], fmt="o-", capsize=3)
        ax.axvline(self.k, color="0.5", linestyle=":")
        ax.set(xlabel="k", ylabel="Gap", xticks=table.index)
        return ax

    def _display(self) -> list[str | pd.DataFrame]:
        return [f"Gap statistic: {self.k} cluster(s) by the rule firstSEmax", self.table]

    def _text(self) -> str:
        return (
            f"Clustering Gap statistic\nB={self.b} simulated reference sets, "
            f'k = 1..{len(self.table)}; spaceH0="{self.space_h0}"\n'
            f" --> Number of clusters (method 'firstSEmax', SE.factor=1): {self.k}\n"
            f"{frame_text(self.table)}"
        )


def clus_gap(
    data: Table,
    clusterer: Any,
    k_max: int,
    *,
    b: int = 100,
    d_power: float = 1,
    space_h0: str = "scaledPCA",
    seed: Seed = None,
) -> Gap:
    """How much tighter the clusters are than those of `b` samples that have none: R's ``clusGap``.

    Tibshirani, Walther and Hastie (2001), Estimating the number of clusters via the gap statistic.

    Parameters
    ----------
    data
        A table of numbers.
    clusterer
        As in `validate`.
    k_max
        The most clusters to try.
    b
        The number of samples.
    d_power
        Tightness sums the distances within clusters to this power; the original article has 2.
    space_h0
        The samples are uniform on the box around the principal components ("scaledPCA") or the
        columns ("original"), or "normal".
    seed
        Draws R's samples, so a clusterer that draws nothing itself, such as "pam", gives R's table.
        So does the function `kmeans`, or a ``functools.partial`` of it.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> clus_gap(load("iris").iloc[:, :4], "pam", 4, b=5, seed=1).table["gap"].round(3).tolist()
    [0.098, 0.409, 0.51, 0.564]
    """
    frame = read_numbers(data)
    k_max, b = check_integer(k_max, "k_max", 2), check_integer(b, "b", 2)
    check_distinct(frame, k_max)
    check_integer(k_max, "k_max", 2, len(frame) - 1)
    power = check_number(d_power, "d_power", 0, strict=True)
    check_choice(space_h0, "space_h0", NULLS)
    fit, random = Clusterer(clusterer, has_k=True), as_random(seed)
    score = partial(_log_dispersions, fit, k_max, power)
    observed, simulated = score_with_nulls(score, frame, space_h0, b, random, fit.shares_stream)
    columns = {
        "log_w": observed,
        "expected_log_w": simulated.mean(axis=0),
        "gap": simulated.mean(axis=0) - observed,
        "std_error": simulated.std(axis=0, ddof=1) * np.sqrt(1 + 1 / b),
    }
    table = pd.DataFrame(columns, pd.RangeIndex(1, k_max + 1, name="k"))
    return Gap(table, b, space_h0, len(frame))


def _log_dispersions(
    clusterer: Clusterer, k_max: int, power: float, frame: pd.DataFrame, seed: Seed
) -> list[float]:
    points = Points.numeric(frame.to_numpy())
    logs = []
    for k in range(1, k_max + 1):
        codes = clusterer(frame, k, seed) if k > 1 else np.zeros(len(frame), int)
        clusters = [points.take(np.flatnonzero(codes == c)) for c in range(codes.max() + 1)]
        dispersion = sum(sum_of_powers(cluster, power) / len(cluster) for cluster in clusters) / 2
        logs.append(np.log(dispersion) if dispersion else -np.inf)
    return logs
