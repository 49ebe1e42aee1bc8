"""Mahalanobis distances of compositions, and the rows that lie too far out."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtri

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError, listing
from statmine._core.options import check_flags, check_integer, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.progress import progress
from statmine._core.result import Result, frozen
from statmine._model.simplex import from_logs, helmert_coordinates, helmert_logs
from statmine.compositions._conversions import read_covariance
from statmine.compositions._mcd import Scatter, reweighted_mcd
from statmine.compositions._moments import centred_covariance, scatter_of
from statmine.compositions._parts import PerRow, log_parts, one_composition
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 10


def mahalanobis(
    x: Table, *, center: Table = None, var: Table = None, robust: bool = False
) -> PerRow:
    """Each row's Mahalanobis distance from the centre, not squared: R's ``MahalanobisDist``.

    Parameters
    ----------
    x
        The compositions.
    center, var
        A composition, and a covariance of centred log-ratios. By default, those of `x`.
    robust
        Whether to estimate them robustly, as in `mean`.

    Examples
    --------
    >>> mahalanobis([[1, 4], [1, 1], [4, 1]]).round(4)
    array([1., 0., 1.])
    """
    check_flags(robust=robust)
    is_given = center is not None and var is not None
    if robust and is_given:
        raise InputError("`center` and `var` are both given, so `robust` has nothing to estimate.")
    logs = log_parts(x, least_rows=0 if is_given else 2)
    size = len(logs.columns) - 1
    own = Scatter(np.empty(size), np.empty(0)) if is_given else scatter_of(logs.values, robust)
    mean, covariance = own.mean, own.covariance
    if center is not None:
        mean = helmert_coordinates(one_composition(center, "`center`", logs).values)[0]
    if var is not None:
        covariance = helmert_coordinates(helmert_coordinates(read_covariance(var, "`var`", logs)).T)
    squares = Scatter(mean, covariance).squared_distances(helmert_coordinates(logs.values))
    return logs.per_row(np.sqrt(squares))


@frozen
class Outliers(Result):
    """`distances` are from `center`, in the metric of `var`. Those above `cutoff` are outliers."""

    distances: pd.Series
    cutoff: float
    center: pd.Series
    var: pd.DataFrame
    method: str

    @property
    def n_obs(self) -> int:
        return len(self.distances)

    @property
    def is_outlier(self) -> pd.Series:
        return (self.distances > self.cutoff).rename("outlier")

    def to_frame(self) -> pd.DataFrame:
        """Each row's distance, and whether it is an outlier."""
        return pd.DataFrame({"distance": self.distances, "outlier": self.is_outlier.array})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The distances by row, with the cut-off. The farthest outliers are labelled."""
        ax, distances, flags = axes_or_new(ax), self.distances, self.is_outlier.to_numpy()
        values, size = distances.to_numpy(), 12 if self.n_obs < 5000 else 2
        for chosen, colour in ((~flags, "0.6"), (flags, "C3")):
            ax.scatter(np.flatnonzero(chosen), values[chosen], s=size, color=colour)
        ax.axhline(self.cutoff, color="C3", linestyle=":")
        for at in np.argsort(-values)[: min(flags.sum(), _MOST_LABELS)]:
            name, place = literal(distances.index[at]), (at, values[at])
            ax.annotate(name, place, (3, 2), textcoords="offset points", size="x-small")
        ax.set(xlabel="Row", ylabel="Mahalanobis distance", ylim=(0, None))
        return ax

    def _notes(self) -> list[str]:
        return [f"Cut-off {self.cutoff:.4g}: {self.method}"]

    def _text(self) -> str:
        far = self.distances[self.is_outlier.to_numpy()].sort_values(ascending=False)
        lines = [f"{len(far):,} of {self.n_obs:,} compositions are outliers", *self._notes()]
        return "\n".join(
            lines + [f"Farthest first: {listing(far.index, most=10)}"] * bool(len(far))
        )


def outliers(
    x: Table,
    *,
    level: float = 0.975,
    robust: bool = True,
    corrected: bool = False,
    replicates: int | None = None,
    seed: Seed = None,
) -> Outliers:
    """The rows whose robust Mahalanobis distance is too large for a logistic-normal sample.

    Parameters
    ----------
    x
        The compositions.
    level
        The chance that a regular row is not flagged.
    robust
        Whether the centre and covariance are robust, as in `mean`. Otherwise outliers can hide
        each other, and the cut-off is that of the exact beta distribution.
    corrected
        Whether `level` is instead the chance that no row of a regular sample is flagged, as in R's
        ``IsMahalanobisOutlier``.
    replicates
        The robust cut-off comes from so many normal samples of the same size. With 0 it comes from
        the chi-squared distribution, as in robustbase, which flags too many rows of a small sample.
        The default is 200 if `corrected`; 0 with 50 rows or more for each dimension; and otherwise
        enough for 4,000 distances.
    seed
        For those samples, which are not R's. By default they are always the same.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> outliers(load("ArcticLake")[["sand", "silt", "clay"]], robust=False).is_outlier.sum()
    np.int64(2)
    """
    check_flags(robust=robust, corrected=corrected)
    level = check_number(level, "level", 0, 1, strict=True)
    logs = log_parts(x, least_rows=2)
    n, p = len(logs.index), len(logs.columns) - 1
    if n < p + 2:
        raise InputError(f"Outliers among {p + 1:,} parts need {p + 2:,} rows, not {n:,}.")
    if not robust and (replicates is not None or seed is not None):
        raise InputError(
            "Without `robust` nothing is simulated. Leave out `replicates` and `seed`."
        )
    if replicates is None:
        replicates = robust * (200 if corrected else -(-4000 // n) if n < 50 * p else 0)
    replicates = check_integer(replicates, "replicates", 0)
    scatter = scatter_of(logs.values, robust)
    squares = scatter.squared_distances(helmert_coordinates(logs.values))
    each = level ** (1 / n) if corrected else level
    if replicates:
        cutoff, law = (
            _simulated(n, p, level, corrected, replicates, seed),
            f"{replicates:,} samples",
        )
    elif robust:
        cutoff, law = chdtri(p, 1 - each), "chi-squared"
    else:
        cutoff, law = (n - 1) ** 2 / n * betaincinv(p / 2, (n - p - 1) / 2, each), "beta"
    return Outliers(
        pd.Series(np.sqrt(squares), logs.index, name="distance"),
        float(np.sqrt(cutoff)),
        pd.Series(from_logs(helmert_logs(scatter.mean)), logs.columns),
        pd.DataFrame(centred_covariance(scatter.covariance), logs.columns, logs.columns),
        f"the {100 * level:g}% point of {'the largest' if corrected else 'each'} "
        f"{'robust' if robust else 'classical'} distance ({law})",
    )


def _simulated(n: int, p: int, level: float, corrected: bool, replicates: int, seed: Seed) -> float:
    if (replicates if corrected else replicates * n) * (1 - level) < 1 - 1e-9:
        raise InputError(f"`replicates` is {replicates}, too few for a `level` of {level:g}.")
    random, found = as_random(1 if seed is None else seed).generator(), []
    with progress(replicates, "Simulating the cut-off") as advance:
        for _ in range(replicates):
            points: Floats = random.standard_normal((n, p))
            squares = reweighted_mcd(points).squared_distances(points)
            found.append(squares.max() if corrected else squares)
            advance(1)
    return float(np.quantile(found, level, method="weibull"))
