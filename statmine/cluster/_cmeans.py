"""Fuzzy c-means."""

from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Column, Floats, Integers, Table, as_weights
from statmine._core.errors import warn
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.printing import format_number, frame_text
from statmine._core.progress import counted
from statmine._core.result import Convergence, frozen
from statmine._distances.points import Points
from statmine._distances.reading import METRICS, read_numbers
from statmine.cluster._clustering import Clustering, label_series
from statmine.cluster._input import labelled_rows
from statmine.cluster._starts import draw_centres, read_centres
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class FuzzyClustering(Clustering):
    """`labels` is each row's largest `membership`, and `objective` is R's ``withinerror``."""

    centers: pd.DataFrame
    membership: pd.DataFrame
    objective: float
    convergence: Convergence

    @property
    def size(self) -> pd.Series:
        return super().size.reindex(self.centers.index, fill_value=0)

    def to_frame(self) -> pd.DataFrame:
        """A row per row of the data: its cluster and its memberships."""
        shares = self.membership.add_prefix("membership_")
        return pd.concat([self.labels, shares], axis="columns", sort=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each row's membership of its own cluster."""
        return self._profile(self.membership.to_numpy().max(axis=1), "Membership", ax)

    def _display(self) -> list[str | pd.DataFrame]:
        return [f"Centres of {self.k} fuzzy clusters", self.centers, self.size.to_frame().T]

    def _notes(self) -> list[str]:
        ending = "" if self.convergence.converged else " (not converged)"
        return [f"Objective function: {format_number(self.objective)}{ending}"]

    def _text(self) -> str:
        return (
            f"Fuzzy c-means clustering with {self.k} clusters\n\n"
            f"Cluster centers:\n{frame_text(self.centers)}\n\n{self._sizes_text()}\n\n"
        ) + "\n".join(self._notes())


def cmeans(
    data: Table,
    centers: int | Table,
    *,
    iter_max: int = 100,
    dist: str = "euclidean",
    m: float = 2,
    weights: Column | None = None,
    reltol: float = 2**-26,
    seed: Seed = None,
) -> FuzzyClustering:
    """Give each row a degree of membership of each cluster: R's ``e1071::cmeans``.

    Minimises the mean over rows of the sum of membership ** `m` times squared distance, or times
    Manhattan distance.

    Bezdek (1981), Pattern Recognition with Fuzzy Objective Function Algorithms.

    Parameters
    ----------
    data
        A table of numbers.
    centers, seed
        A table of starting centres; or their number, and then `seed` picks the rows that R's
        ``set.seed`` does.
    iter_max, reltol
        The search stops when the objective falls by less than the share `reltol`, and warns if
        `iter_max` comes first.
    dist
        "euclidean" or "manhattan".
    m
        The fuzziness, above 1.
    weights
        A weight for each row.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = cmeans(load("iris").iloc[:, :4], 3, seed=1)
    >>> fit.size.tolist(), round(fit.objective, 4)
    ([60, 40, 50], 0.4034)
    """
    frame, random = read_numbers(data), as_random(seed)
    check_choice(dist, "dist", METRICS)
    m, iter_max = check_number(m, "m", 1, strict=True), check_integer(iter_max, "iter_max", 1)
    reltol = check_number(reltol, "reltol", 0, 1, strict=True)
    shares = np.ones(len(frame))
    if weights is not None:
        shares = as_weights(weights, labelled_rows(data, frame.index))
    if isinstance(centers, Real):
        centres = draw_centres(frame, check_integer(centers, "centers", 2), random)[0]
    else:
        centres = read_centres(centers, frame, least=2)
    if random is seed:
        random.sample(len(frame))  # R shuffles the rows, and the user's stream must keep in step

    fuzzy = _Fuzzy(frame.to_numpy(), shares / shares.sum(), m, dist)
    with serial_blas():
        centres, membership, objective, convergence = fuzzy.fit(centres, iter_max, reltol)
    if not convergence.converged:
        warn(f"c-means did not converge in {iter_max:,} iterations. Raise `iter_max`.")
    clusters = pd.RangeIndex(len(centres), name="cluster")
    return FuzzyClustering(
        labels=label_series(membership.argmax(axis=0), frame.index),
        centers=pd.DataFrame(centres, clusters, frame.columns),
        membership=pd.DataFrame(membership.T, frame.index, clusters, copy=False),
        objective=objective,
        convergence=convergence,
    )


class _Fuzzy:
    """The two alternating steps. Memberships and distances have shape (k, n)."""

    def __init__(self, values: Floats, shares: Floats, m: float, dist: str) -> None:
        self.values, self.shares, self.m = np.ascontiguousarray(values), shares, m
        self.points = Points.numeric(values, "sqeuclidean" if dist == "euclidean" else dist)
        self.order = np.argsort(values.T, kind="stable") if dist == "manhattan" else None

    def fit(
        self, centres: Floats, iter_max: int, reltol: float
    ) -> tuple[Floats, Floats, float, Convergence]:
        membership, pull, objective = self._assign(centres)
        iterations, converged, change = 0, False, np.inf
        for _ in counted(range(iter_max), iter_max, "c-means"):
            centres, previous = self._centres(pull, centres), objective
            membership, pull, objective = self._assign(centres)
            change = abs(previous - objective)
            iterations, converged = iterations + 1, change <= reltol * previous
            if converged:
                break
        return centres, membership, objective, Convergence(converged, iterations, change)

    def _assign(self, centres: Floats) -> tuple[Floats, Floats, float]:
        """The memberships, each row's weight in each centre, and the objective."""
        distances = self.points.seen_from(centres)
        # Relative to the nearest, no power overflows, and a row at a centre belongs to it alone.
        with np.errstate(invalid="ignore"):
            membership = distances.min(axis=0) / distances
        np.fmin(membership, 1, out=membership)
        membership **= 1 / (self.m - 1)
        membership /= membership.sum(axis=0)
        pull = membership**self.m
        pull *= self.shares
        return membership, pull, float(np.vdot(pull, distances))

    def _centres(self, pull: Floats, previous: Floats) -> Floats:
        """Weighted means or medians. A centre that no row pulls stays where it is."""
        totals = pull.sum(axis=1, keepdims=True)
        if self.order is None:
            return np.divide(pull @ self.values, totals, previous.copy(), where=totals > 0)
        middles = [_middle(pull, order, totals) for order in self.order]
        medians = np.take_along_axis(self.values, np.transpose(middles), axis=0)
        return np.where(totals > 0, medians, previous)


def _middle(pull: Floats, order: Integers, totals: Floats) -> Integers:
    """For each cluster, the row at which the weights, taken in `order`, reach half their total."""
    return order[(pull.take(order, axis=1).cumsum(axis=1) >= totals / 2).argmax(axis=1)]
