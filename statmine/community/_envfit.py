"""Environmental variables fitted onto an ordination."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Factor,
    Floats,
    Integers,
    Table,
    as_factor,
    as_frame,
    as_matrix,
    as_series,
    check_size,
    column_label,
    kind_of,
    refuse_missing_rows,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice, check_flags, check_number
from statmine._core.plotting import axes_or_new
from statmine._core.result import Result, frozen
from statmine._core.shapes import is_table
from statmine.community import _draw
from statmine.community._inertia import orthonormal
from statmine.community._ordination import (
    Choices,
    Ordination,
    centroids,
    chosen_axes,
    plane,
    site_scores,
    sites_of,
)
from statmine.community._partition import table_text
from statmine.community._permutations import (
    Count,
    Permutations,
    draw_permutations,
    inverses,
    p_values,
)
from statmine.community._sites import (
    NA_REMEDY,
    check_aligned,
    check_comparable,
    group_sums,
    left_out_note,
    read_strata,
)
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class EnvironmentFit(Result):
    """`vectors` has each number's direction, of unit length, with its `r2` and `p_value`.

    `factors` has the last two for each factor, and `centroids` the mean point of each level.
    """

    vectors: pd.DataFrame
    factors: pd.DataFrame
    centroids: pd.DataFrame
    n_obs: int
    _owners: Integers  # the row of `factors` for each centroid
    _remarks: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """A row for each variable, the numbers first."""
        tables = [table for table in (self.vectors, self.factors) if len(table)]
        return pd.concat(tables).rename_axis("term").reset_index()

    def scores(self, display: str = "vectors") -> pd.DataFrame:
        """The "vectors", each as long as its correlation, or the centroids of the "factors"."""
        if check_choice(display, "display", ("vectors", "factors")) == "factors":
            return self.centroids.copy()
        return self.vectors.iloc[:, :-2].mul(self.vectors["r2"] ** 0.5, axis=0)

    def plot(
        self, ax: "Axes | None" = None, *, p_max: float | None = None, choices: Choices = None
    ) -> "Axes":
        """Add the arrows and centroids to the ordination's diagram. The longest 30 are drawn.

        Parameters
        ----------
        ax
            What the ordination's `plot` returned.
        p_max
            Leave out variables whose p-value is above this.
        choices
            Two of the fitted axes, by default the first.
        """
        tips, centres = plane(self.scores(), choices), plane(self.centroids, choices)
        if p_max is not None:
            if self.to_frame()["p_value"].isna().all():
                raise InputError("`p_max` needs p-values, but `envfit` had no permutations.")
            tips = tips[self.vectors["p_value"] <= check_number(p_max, "p_max", 0, 1)]
            centres = centres[self.factors["p_value"].to_numpy()[self._owners] <= p_max]
        ax = axes_or_new(ax)
        _draw.names(ax, centres, _draw.VARIABLES)
        _draw.arrows(ax, tips)
        return ax

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Vectors": self.vectors, "Centroids": self.centroids, "Factors": self.factors}
        return {title: table for title, table in tables.items() if len(table)}

    def _notes(self) -> list[str]:
        return list(self._remarks)

    def _display(self) -> list[str | pd.DataFrame]:
        return [part for title, table in self._tables().items() for part in (title, table)]

    def _text(self) -> str:
        parts = [
            f"{title}:\n{table_text(table.rename(columns={'p_value': 'Pr(>r)'}))}\n"
            for title, table in self._tables().items()
        ]
        return "\n".join([*parts, *self._remarks])


def envfit(
    ord: Ordination | Table,
    env: Table,
    *,
    permutations: Count = 999,
    strata: Column | str = None,
    choices: Choices = None,
    scaling: int | str | None = None,
    na_rm: bool = False,
    seed: Seed = None,
) -> EnvironmentFit:
    """How well an ordination reflects each variable on its own: vegan's ``envfit``.

    A number gets the direction in which it rises fastest, and a factor its levels' centroids.

    Parameters
    ----------
    ord
        An ordination, or a table of points.
    env
        The variables, with a row for each site, or one such column.
    permutations, strata, seed
        As in `adonis2`.
    choices, scaling
        As in an ordination's `scores`, but by default two axes.
    na_rm
        Leave out the sites at which any variable is missing.

    Examples
    --------
    >>> from statmine.community import rda
    >>> from statmine.datasets import load
    >>> envfit(rda(load("dune")), load("dune.env"), seed=1).factors["r2"].round(3).to_dict()
    {'Moisture': 0.471, 'Management': 0.554, 'Use': 0.171, 'Manure': 0.485}
    """
    check_flags(na_rm=na_rm)
    points = chosen_axes(site_scores(ord, scaling), choices)
    table = as_frame(env, "`env`") if is_table(env) else as_series(env, "`env`").to_frame()
    check_size(table, label="`env`")
    sites, scored = sites_of(ord, points, len(table))
    check_aligned(env, len(table), "`env`", sites)
    missing = table.isna().to_numpy() & scored[:, None]
    if not na_rm:
        label = f"`env`'s {listing(table.columns[missing.any(axis=0)])}"
        refuse_missing_rows(missing.any(axis=1), sites, label, NA_REMEDY)
    kept = scored & ~missing.any(axis=1)
    strata, table, points = read_strata(strata, table), table[kept], points[kept[scored]]
    if len(points) < points.shape[1] + 2:
        raise InputError(
            f"{len(points)} sites leave no residual degrees of freedom on {points.shape[1]} axes."
        )
    if (constant := (table.nunique() < 2).to_numpy()).any():
        raise InputError(f"`env`'s {listing(table.columns[constant])} does not vary. Leave it out.")
    is_number = np.array([kind_of(column) == "numeric" for _, column in table.items()])
    factors = {
        str(name): as_factor(column, column_label(name)).without_unused()
        for name, column in table.loc[:, ~is_number].items()
    }
    for name, factor in factors.items():
        check_comparable(factor, f"`env`'s {column_label(name)}")
    seed = None if seed is None else as_random(seed)
    # vegan discards its first draws, and then makes one set for the numbers and one for factors.
    for _ in range(2):
        orders = draw_permutations(permutations, strata, seed, sites, kept)
    vectors = _vectors(points, table.loc[:, is_number], orders)
    if factors and len(vectors):
        orders = draw_permutations(permutations, strata, seed, sites, kept)
    centred = (points - points.mean()).to_numpy()
    fits = [_factor_r2(centred, factor, orders) for factor in factors.values()]
    tests = [(r2[0], float(p_values(r2))) for r2 in fits]
    return EnvironmentFit(
        vectors,
        pd.DataFrame(tests, table.columns[~is_number], ["r2", "p_value"], float),
        centroids(points, factors) if factors else points.iloc[:0],
        len(points),
        np.repeat(np.arange(len(factors)), [len(factor.levels) for factor in factors.values()]),
        (*orders.description.splitlines(), *left_out_note(len(sites) - len(points))),
    )


def _vectors(points: pd.DataFrame, numbers: pd.DataFrame, orders: Permutations) -> pd.DataFrame:
    axes = (points - points.mean()).to_numpy()
    basis = orthonormal(axes)[0]
    if basis.shape != axes.shape:
        raise InputError("An axis of `ord` is constant, or follows from the others. Leave it out.")
    values = as_matrix(numbers).reshape(numbers.shape)
    values = (values - values.mean(axis=0)) / np.ptp(values, axis=0)
    values /= np.linalg.norm(values, axis=0)

    def r_squared(batch: Integers) -> Floats:
        moved = basis.T.take(inverses(batch), axis=1).reshape(-1, len(basis))
        return np.square(moved @ values).reshape(basis.shape[1], len(batch), -1).sum(axis=0)

    columns = [*points.columns, "r2", "p_value"]
    if not values.size:
        return pd.DataFrame(columns=columns, dtype=float)
    r2 = orders.map(r_squared, values.size * basis.shape[1], values.shape[1])
    slopes = np.linalg.solve(basis.T @ axes, basis.T @ values)
    lengths = np.linalg.norm(slopes, axis=0)
    directions = slopes / np.where(lengths > 0, lengths, 1)
    return pd.DataFrame(np.c_[directions.T, r2[0], p_values(r2)], numbers.columns, columns)


def _factor_r2(centred: Floats, factor: Factor, orders: Permutations) -> Floats:
    def between(batch: Integers) -> Floats:
        moved = inverses(batch)
        return sum(group_sums(x[moved], factor) ** 2 for x in centred.T) @ (1 / factor.counts())

    return orders.map(between, 0) / np.square(centred).sum()
