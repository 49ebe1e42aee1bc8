"""Anderson's (2006) test that groups of sites are equally dispersed."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Factor, Flags, Floats, Integers, Table, rows_where
from statmine._core.errors import InputError, listing, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_choice, check_flags
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_numbers, named_text
from statmine._core.result import frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine.community._inertia import gower_matrix
from statmine.community._median import spatial_median
from statmine.community._ordination import Ordination, refuse_scaling
from statmine.community._partition import PermutationAnova, anova_table, pseudo_f
from statmine.community._pcoa import coordinates, eigenvalues_text, signs_note
from statmine.community._permutations import Count, Permutations, draw_permutations, p_values
from statmine.community._sites import (
    check_comparable,
    group_sums,
    left_out_note,
    read_groups,
    read_pairs,
)
from statmine.rng import Seed
from statmine.stats import AnovaModel, TukeyComparisons, aov, tukey_hsd

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Dispersion(Ordination):
    """`distances` are from each site to the centre of its `group`, which is in `centroids`.

    `vectors` and `eig` are the principal coordinates, those of negative eigenvalues included.
    """

    distances: pd.Series
    group: pd.Series
    centroids: pd.DataFrame
    vectors: pd.DataFrame
    eig: pd.Series
    type: str
    _sites: pd.Index
    _kept: Flags

    @property
    def n_obs(self) -> int:
        return len(self.distances)

    @property
    def group_distances(self) -> pd.Series:
        """Each group's mean distance."""
        return self.distances.groupby(self.group.array, observed=True).mean()

    def to_frame(self) -> pd.DataFrame:
        """Each site's group and distance."""
        return pd.DataFrame({"group": self.group.array, "distance": self.distances})

    def anova(self) -> pd.DataFrame:
        """The F test of the distances by group."""
        return self._model().anova()

    def tukey_hsd(self, *, ordered: bool = False, level: float = 0.95) -> TukeyComparisons:
        """Every difference between the groups' mean distances, as in `stats.tukey_hsd`."""
        check_flags(ordered=ordered)
        return tukey_hsd(self._model(), ordered=ordered, level=level)

    def permutest(
        self,
        *,
        pairwise: bool = False,
        permutations: Count = 999,
        strata: Column = None,
        seed: Seed = None,
    ) -> PermutationAnova:
        """The F test of the distances, with its p-value from permuting their residuals.

        Parameters
        ----------
        pairwise
            Also compare each two groups by Student's t. The p-values are not adjusted.
        permutations, strata, seed
            As in `adonis2`.
        """
        check_flags(pairwise=pairwise)
        groups, values = self._groups(), self.distances.to_numpy()
        orders = draw_permutations(permutations, strata, seed, self._sites, self._kept)
        sizes, means = groups.counts(), self.group_distances.to_numpy()
        residuals = values - means[groups.codes]
        between = orders.map(lambda o: group_sums(residuals[o], groups) ** 2 @ (1 / sizes), 0)
        within = residuals @ residuals - between
        between[0] = sizes @ (means - values.mean()) ** 2
        df = np.array([len(sizes) - 1, len(values) - len(sizes)])
        statistics = pseudo_f(between[:, None], df[:1], within, df[1], between[0] + within[0])
        table, permuted = anova_table(["Groups"], list(df), [between[0], within[0]], statistics)
        table.insert(2, "mean_sq", table["sum_sq"] / df)
        title = "Permutation test for homogeneity of multivariate dispersions"
        heading = (title, *orders.description.splitlines())
        compared = _pairwise(values, groups, orders) if pairwise else None
        notes = tuple(left_out_note(len(self._sites) - self.n_obs))
        return PermutationAnova(table, permuted, self.n_obs, heading, notes, compared)

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """The groups, with hulls and spiders. Options are as for `pcoa`'s plot."""
        if "groups" in options:
            raise InputError("This diagram shows the `groups` that `betadisper` was given.")
        shown: dict[str, Any] = {"hull": "ellipse" not in options, "spider": True} | options
        return Ordination.plot(self, ax, groups=self.group, **shown)

    def boxplot(self, ax: "Axes | None" = None) -> "Axes":
        """The distances by group."""
        ax, groups = axes_or_new(ax), self.distances.groupby(self.group.array, observed=True)
        ax.boxplot([values.to_numpy() for _, values in groups])
        names = [literal(name) for name, _ in groups]
        ax.set_xticks(range(1, len(names) + 1), names, rotation=90 * (len("".join(names)) > 50))
        ax.set_ylabel(f"Distance to {self.type}")
        return ax

    def _groups(self) -> Factor:
        groups = read_groups(self.group.array, "`group`", self.distances.index)
        check_comparable(groups, "`group`")
        if groups.counts().max() < 3:
            raise InputError(
                "Two sites are always equally far from their centre, so groups of at most two "
                "leave no residual variation to test against."
            )
        return groups

    def _model(self) -> AnovaModel:
        self._groups()
        return aov("distance ~ group", self.to_frame())

    def _scores(self, scaling: int | str | None) -> dict[str, pd.DataFrame]:
        refuse_scaling(scaling)
        return {"sites": self.vectors, "centroids": self.centroids}

    def _given_sites(self) -> tuple[pd.Index, Flags]:
        return self._sites, self._kept

    def _notes(self) -> list[str]:
        return left_out_note(len(self._sites) - self.n_obs)

    def _display(self) -> list[str | pd.DataFrame]:
        means = self.group_distances.to_frame(f"Average distance to {self.type}")
        return ["Homogeneity of multivariate dispersions", signs_note(self.eig), means]

    def _text(self) -> str:
        means = self.group_distances
        lines = ["Homogeneity of multivariate dispersions", signs_note(self.eig), ""]
        lines += [f"Average distance to {self.type}:"]
        lines += [named_text(format_numbers(means, 4), means.index), ""]
        return "\n".join([*lines, eigenvalues_text(self.eig), *self._notes()])


def _pairwise(values: Floats, groups: Factor, orders: Permutations) -> pd.DataFrame:
    from scipy.special import stdtr

    sizes, (a, b) = groups.counts(), np.triu_indices(len(groups.levels), 1)
    centred, df = values - values.mean(), sizes[a] + sizes[b] - 2
    check_fits(24 * len(a) * len(orders), f"{len(a):,} pairs of groups", "Use `tukey_hsd`.")

    def t_values(batch: Integers) -> Floats:
        means = group_sums(centred[batch], groups) / sizes
        squares = group_sums((centred[batch] - means[:, groups.codes]) ** 2, groups)
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = (squares[:, a] + squares[:, b]) / df * (1 / sizes[a] + 1 / sizes[b])
            return (means[:, a] - means[:, b]) / np.sqrt(variance)

    t = orders.map(t_values, 0, len(a))
    t[:, np.minimum(sizes[a], sizes[b]) < 2] = np.nan  # one site has no dispersion to compare
    names = [f"{groups.levels[i]}-{groups.levels[j]}" for i, j in zip(a, b, strict=True)]
    columns = {"statistic": t[0], "observed": 2 * stdtr(df, -np.abs(t[0]))}
    return pd.DataFrame(columns | {"permuted": p_values(np.abs(t))}, names)


def betadisper(
    d: Dissimilarity | Table,
    group: Column,
    *,
    type: str = "median",
    bias_adjust: bool = False,
    sqrt_dist: bool = False,
    add: bool | str = False,
) -> Dispersion:
    """Each site's distance to the centre of its group: vegan's ``betadisper``.

    The result's `anova`, `permutest` and `tukey_hsd` compare the groups. Sites whose group is
    missing are left out.

    Parameters
    ----------
    d
        Dissimilarities, such as ``vegdist(x)``.
    group
        Each site's group.
    type
        The centre: the spatial "median", or the "centroid", whose tests reject too often.
    bias_adjust
        Multiply by sqrt(n / (n - 1)), as small groups otherwise seem less dispersed.
    sqrt_dist, add
        As in `adonis2`.

    Examples
    --------
    >>> from statmine.community import vegdist
    >>> from statmine.datasets import load
    >>> spread = betadisper(vegdist(load("dune")), load("dune.env").Management)
    >>> spread.group_distances.round(3).to_dict()
    {'BF': 0.22, 'HF': 0.279, 'NM': 0.451, 'SF': 0.364}
    """
    check_choice(type, "type", ("median", "centroid"))
    check_flags(bias_adjust=bias_adjust, sqrt_dist=sqrt_dist)
    given = read_pairs(d)
    groups = read_groups(group, "`group`", given.index, allow_missing=True)
    if np.count_nonzero(kept := groups.codes >= 0) < 2:
        raise InputError("`group` is missing for all sites, or all but one.")
    pairs = given if kept.all() else read_pairs(given.take(np.flatnonzero(kept)))
    groups = replace(groups, codes=groups.codes[kept])
    sizes = groups.counts()
    if (sizes == 1).any():
        warn(f"There is one site in {listing(groups.levels[sizes == 1])}, whose distance is so 0.")
    vectors, eig = coordinates(gower_matrix(pairs, sqrt_dist, add)[0], pairs.index)
    points, is_real = vectors.to_numpy(), eig.to_numpy() > 0
    centres = np.array(
        [_centre(points[groups.codes == code], is_real, type) for code in range(len(sizes))]
    )
    squares = (points - centres[groups.codes]) ** 2 @ np.where(is_real, 1.0, -1.0)
    if (negative := squares < -1e-12 * eig.iloc[0]).any():
        warn(f"The squared distance is negative in {rows_where(negative, pairs.index)}; 0 is used.")
    squares[squares < 1e-24 * eig.iloc[0]] = 0  # or equal sites would be tested on rounding error
    factors = sizes / np.maximum(sizes - 1, 1) if bias_adjust else np.ones(len(sizes))
    labels = pd.Categorical.from_codes(groups.codes, groups.levels)
    return Dispersion(
        pd.Series(np.sqrt(squares * factors[groups.codes]), pairs.index, name="distance"),
        pd.Series(labels, pairs.index, name=getattr(group, "name", None)),
        pd.DataFrame(centres, groups.levels, eig.index),
        vectors,
        eig,
        type,
        given.index,
        kept,
    )


def _centre(points: Floats, is_real: Flags, type: str) -> Floats:
    """The real and the imaginary axes each have their own median."""
    if type == "centroid":
        return points.mean(axis=0)
    return np.r_[spatial_median(points[:, is_real]), spatial_median(points[:, ~is_real])]
