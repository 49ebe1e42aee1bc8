"""Non-metric multidimensional scaling."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Table
from statmine._core.errors import EstimateWarning, InputError, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_choice, check_integer, check_optional_flags
from statmine._core.plotting import axes_or_new
from statmine._core.printing import format_number
from statmine._core.result import Convergence, frozen
from statmine._core.threads import thread_count
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.triangle import pairs_before
from statmine.community._nmds_search import PERFECT, Search
from statmine.community._ordination import Ordination, refuse_scaling
from statmine.community._pcoa import oriented
from statmine.community._sites import read_pairs
from statmine.community._standardize import double_standardized
from statmine.community._stress import RankedPairs, Stress
from statmine.community._table import Community, read_community
from statmine.community._vegdist import CEILINGS, METHODS, dissimilarities
from statmine.rng import Seed, as_random
from statmine.stats import cmdscale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROOT_ABOVE, _WISCONSIN_ABOVE = 50, 9  # vegan's limits for the largest value
_LINEAR_BELOW = 0.8  # the share of its ceiling up to which a dissimilarity follows distance
_MOST_DRAWN = 50_000
_SAME_STRESS = 1e-3  # relative


@frozen
class Nmds(Ordination):
    """`stress` is Kruskal's stress 1 of the `points`, and `species` their weighted averages.

    `stresses` has what each start reached, that from principal coordinates first. `transform`
    names what was done to the table before `dissimilarity` was taken.
    """

    points: pd.DataFrame
    stress: float
    species: pd.DataFrame | None
    stresses: Floats
    convergence: Convergence
    dissimilarity: Dissimilarity
    transform: str | None
    halfchange: bool

    @property
    def n_obs(self) -> int:
        return len(self.points)

    @property
    def repeats(self) -> int:
        """How many starts came within a thousandth of the least stress."""
        return int(
            np.count_nonzero(self.stresses <= max(self.stress * (1 + _SAME_STRESS), PERFECT))
        )

    def shepard(self) -> pd.DataFrame:
        """Each pair's `dissimilarity`, `distance` in the ordination, and its monotone `fitted`."""
        stress = self._evaluated()
        columns = {"dissimilarity": np.sort(self.dissimilarity.condensed)}
        table = pd.DataFrame(columns | {"distance": stress.distances, "fitted": stress.fitted})
        return table.sort_values(["dissimilarity", "distance"], ignore_index=True)

    def goodness(self) -> pd.Series:
        """Each site's part of the stress. Their squares sum to its square."""
        stress = self._evaluated()
        misfit = (stress.distances - stress.fitted) ** 2 / (2 * stress.distances @ stress.distances)
        sides = stress.pairs.first, stress.pairs.second
        squares = sum(np.bincount(side, misfit, self.n_obs) for side in sides)
        return pd.Series(np.sqrt(squares), self.points.index, name="goodness")

    def stressplot(self, ax: "Axes | None" = None) -> "Axes":
        """Shepard's diagram of distances against dissimilarities, for up to 50,000 of the pairs."""
        table, ax = self.shepard(), axes_or_new(ax)
        chosen = np.random.default_rng(0).permutation(len(table))[:_MOST_DRAWN]
        shown, steps = table.iloc[chosen], table.drop_duplicates("fitted")
        size = np.clip(4000 / len(shown), 1, 12)
        ax.scatter(shown["dissimilarity"], shown["distance"], size, linewidths=0, rasterized=True)
        steps = pd.concat([steps, table.iloc[-1:]])
        ax.step(steps["dissimilarity"], steps["fitted"], where="post", color="C3")
        spread = np.square(table["distance"] - table["distance"].mean()).sum()
        linear = 1 - np.square(table["distance"] - table["fitted"]).sum() / spread
        fits = f"Non-metric fit, R² = {1 - self.stress**2:.3f}\nLinear fit, R² = {linear:.3f}"
        ax.text(0.03, 0.97, fits, transform=ax.transAxes, va="top")
        ax.set(xlabel="Observed dissimilarity", ylabel="Ordination distance")
        return ax

    def _evaluated(self) -> Stress:
        stress = Stress(RankedPairs.of(self.dissimilarity.condensed, self.n_obs))
        stress.squared(np.array(self.points.to_numpy().T, order="C"))
        return stress

    def _scores(self, scaling: int | str | None) -> dict[str, pd.DataFrame]:
        refuse_scaling(scaling)
        return {"sites": self.points} | ({} if self.species is None else {"species": self.species})

    def _n_shown(self) -> int:
        return self.points.shape[1]

    def _draw_extras(self, ax: "Axes", layers: dict[str, pd.DataFrame]) -> None:
        ax.set_title(f"Stress {self.stress:.3f}", loc="right", size="medium")

    def _notes(self) -> list[str]:
        data = f" of {self.transform}" if self.transform else ""
        ending = [] if self.convergence.converged else ["The search did not converge."]
        return [
            f"Distance:   {self.dissimilarity.metric}{data}",
            f"Dimensions: {self.points.shape[1]}",
            f"Stress:     {format_number(self.stress)} (type 1, weak ties)",
            f"{self.repeats} of {len(self.stresses)} starts reached this stress by descent alone",
            "Scaling: centring, PC rotation" + ", halfchange scaling" * self.halfchange,
            *ending,
        ]

    def _text(self) -> str:
        title = f"Non-metric multidimensional scaling of {self.n_obs:,} sites"
        return "\n".join([title, *self._notes()])


def meta_mds(
    x: Dissimilarity | Table,
    *,
    k: int = 2,
    distance: str | None = None,
    autotransform: bool | None = None,
    tries: int = 20,
    maxit: int = 500,
    seed: Seed = None,
) -> Nmds:
    """Kruskal's non-metric scaling from many starts: vegan's ``metaMDS``.

    The points are centred and turned to their principal axes. Where the index has a ceiling, one
    unit halves the similarity. The search is not vegan's, so it may find a lower stress.

    Parameters
    ----------
    x
        Sites by species, or a `Dissimilarity`.
    k
        The number of dimensions.
    distance
        For a table, the method of `vegdist`; by default "bray".
    autotransform
        For a table, and by default: take square roots if a value is above 50, and then apply
        `wisconsin` if one was above 9.
    tries
        The number of random starts, beside that from principal coordinates: R's `try`.
    maxit
        The most iterations of one descent.
    seed
        Fixes the random starts.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(meta_mds(load("dune"), seed=1).stress, 4)
    0.1183
    """
    check_optional_flags(autotransform=autotransform)
    k, tries = check_integer(k, "k", 1), check_integer(tries, "tries", 0)
    maxit, stream = check_integer(maxit, "maxit", 1), as_random(seed)
    table, transform = None, None
    if not isinstance(x, Dissimilarity):
        distance = check_choice("bray" if distance is None else distance, "distance", METHODS)
        table, transform = _transformed(read_community(x), autotransform)
    elif distance is not None or autotransform is not None:
        raise InputError("`distance` and `autotransform` apply to a table, not to dissimilarities.")
    n_sites = len(x if table is None else table.sites)
    if n_sites < k + 2:
        raise InputError(f"{k} dimension(s) fit any {n_sites} sites exactly. Lower `k`.")
    needed = (48 + 120 * min(thread_count(), tries + 1)) * pairs_before(n_sites, n_sites)
    check_fits(needed, f"The ranked pairs of {n_sites:,} sites", "Use fewer, or `stats.cmdscale`.")
    pairs = read_pairs(x if table is None else dissimilarities(table, str(distance)), "`x`")
    if not np.ptp(pairs.condensed):
        raise InputError("The dissimilarities are all equal, so they have no order to keep.")
    starts = [stream.runif(n_sites * k).reshape(k, n_sites) for _ in range(tries)]
    search = Search(RankedPairs.of(pairs.condensed, n_sites), maxit)
    best, found = search.run([_metric_start(pairs, k), *starts])
    if best.stress < 10 * PERFECT:
        warn(
            "The stress is nearly 0, so other configurations fit as well. There may be too few "
            "sites, or some that share almost no species with the rest."
        )
    elif not best.convergence.converged:
        warn(f"The search did not converge in {best.convergence.iterations} steps. Raise `maxit`.")
    points, halfchange = _scaled(best.points.T, pairs)
    axes = [f"NMDS{at + 1}" for at in range(k)]
    species = None
    if table is not None and table.values.data.min() > 0:
        species = pd.DataFrame(_averages(points, table), table.species, axes)
    return Nmds(
        pd.DataFrame(points, pairs.index, axes),
        best.stress,
        species,
        np.array([solution.stress for solution in found]),
        best.convergence,
        pairs,
        transform,
        halfchange,
    )


def _transformed(table: Community, wanted: bool | None) -> tuple[Community, str | None]:
    data = table.values.data
    if wanted is not None and not wanted:
        return table, None
    table.refuse(data < 0, "negative", "Unless it holds abundances, pass `autotransform=False`.")
    if data.max(initial=0) > _ROOT_ABOVE:
        return double_standardized(table.with_data(np.sqrt(data))), "wisconsin(sqrt(x))"
    if data.max(initial=0) > _WISCONSIN_ABOVE:
        return double_standardized(table), "wisconsin(x)"
    return table, None


@serial_blas()
def _metric_start(pairs: Dissimilarity, k: int) -> Floats:
    with warnings.catch_warnings(action="ignore", category=EstimateWarning):
        found = np.array(cmdscale(pairs, k)).T
    # A trace of noise fills any missing axis, and parts sites that coincide.
    start = np.random.default_rng(0).normal(0, 1e-4 * found.std(), (k, len(pairs)))
    start[: len(found)] += found
    return start


@serial_blas()
def _scaled(points: Floats, pairs: Dissimilarity) -> tuple[Floats, bool]:
    """On principal axes, in units of half-change, or else with the range of the dissimilarities."""
    from scipy.spatial.distance import pdist

    axes, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    points, observed = oriented(axes * lengths), pairs.condensed
    distances, ceiling = pdist(points), CEILINGS.get(pairs.metric.removeprefix("binary "), 0)
    close = observed < _LINEAR_BELOW * ceiling
    if observed.max() <= ceiling * (1 + 1e-9) and close.sum() > 10 and np.ptp(distances[close]):
        spread = distances[close] - distances[close].mean()
        slope = spread @ observed[close] / (spread @ spread)
        intercept = observed[close].mean() - slope * distances[close].mean()
        if slope > 0:
            return points * (2 * slope / (ceiling - intercept)), True
    return points * (observed.max() / distances.max()), False


def _averages(points: Floats, table: Community) -> Floats:
    """Species' weighted averages of the points, stretched to the sites' weighted variance."""
    by_site, by_species = table.values.sum(axis=1), table.values.sum(axis=0)
    seen = by_species > 0
    averages = np.full((len(seen), points.shape[1]), np.nan)
    averages[seen] = (table.values.T @ points)[seen] / by_species[seen, None]
    centre = by_site @ points / by_site.sum()
    theirs = by_species[seen] @ (averages[seen] - centre) ** 2
    ours = by_site @ (points - centre) ** 2
    return centre + (averages - centre) * np.sqrt(
        ours / np.where(theirs > 1e-20 * ours, theirs, np.inf)
    )
