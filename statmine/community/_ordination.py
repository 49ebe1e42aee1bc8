"""What every ordination shares: its scores, and its diagram."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Factor, Flags, Table, as_frame, as_matrix, as_series
from statmine._core.errors import InputError, listing
from statmine._core.observed import check_squarable
from statmine._core.options import as_list, check_choice, check_flags, check_optional_flags
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import as_character
from statmine._core.result import Result
from statmine.community import _draw
from statmine.community._outlines import Outlines, ellipses, hulls
from statmine.community._sites import read_groups
from statmine.stats import PrincipalComponents, Scaling

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Choices = int | str | Sequence[int | str] | None


class Ordination(Result):
    """Sites as points on some axes. NumPy sees the sites' `scores`."""

    @abstractmethod
    def _scores(self, scaling: int | str | None) -> dict[str, pd.DataFrame]:
        """Each kind of score, on every axis."""

    def _axis_title(self, axis: str) -> str:
        return axis

    def _n_shown(self) -> int:
        return 2

    def _given_sites(self) -> tuple[pd.Index, Flags]:
        """The sites that the user gave, and which of them have scores."""
        sites = self._scores(None)["sites"].index
        return sites, np.ones(len(sites), bool)

    def scores(
        self, display: str = "sites", *, choices: Choices = None, scaling: int | str | None = None
    ) -> pd.DataFrame:
        """vegan's ``scores``.

        Parameters
        ----------
        display
            "sites" or "species"; for `betadisper`, "centroids"; and for `rda` also "lc" (fitted
            sites), "bp" (arrows), "cn" (centroids) and "reg" (standardized coefficients).
        choices
            Axes, by name or by position from 0. By default all those of `pcoa` and `meta_mds`,
            and otherwise the first two.
        scaling
            For `rda` alone: "species" (2, the default), "sites" (1), "symmetric" (3) or "none" (0).
        """
        found = self._scores(scaling)
        table = found[check_choice(display, "display", found)]
        return chosen_axes(table, choices, self._n_shown())

    def to_frame(self) -> pd.DataFrame:
        """The sites' scores."""
        return self.scores()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.scores(), dtype)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        groups: Column = None,
        ellipse: str | None = None,
        level: float | None = None,
        hull: bool = False,
        spider: bool = False,
        species: int = 0,
        labels: bool | None = None,
        choices: Choices = None,
        scaling: int | str | None = None,
    ) -> "Axes":
        """The sites on two axes of one scale, and the arrows and centroids of any constraints.

        Parameters
        ----------
        ax
            The axes to draw on; by default those of a new figure.
        groups
            Each site's group, which sets its colour and marker.
        ellipse, level
            Draw each group's ellipse, "sd" or "se", as in `ordiellipse`.
        hull, spider
            Draw each group's convex hull, or lines from its centre to its sites.
        species
            How many species to name: those farthest from the origin.
        labels
            Name the sites. By default up to 50 are named, unless there are `groups`.
        choices, scaling
            As in `scores`.
        """
        check_flags(hull=hull, spider=spider)
        check_optional_flags(labels=labels)
        if groups is None and (ellipse or hull or spider):
            raise InputError("`ellipse`, `hull` and `spider` need `groups`.")
        if level is not None and ellipse is None:
            raise InputError('`level` needs an `ellipse`, "sd" or "se".')
        found = self._scores(scaling)
        sites = plane(found["sites"], choices)
        layers = {kind: table[sites.columns] for kind, table in found.items()}
        named = _draw.farthest(layers.get("species"), species)
        factor = None if groups is None else groups_of(self, sites, groups)
        outlines = []
        if factor is not None:
            outlines += [ellipses(sites, factor, ellipse, level)] if ellipse else []
            outlines += [hulls(sites, factor)] if hull else []
        ax = axes_or_new(ax, (7, 5.5))
        _draw.sites(ax, sites, factor, labels, getattr(groups, "name", None))
        if factor is not None and spider:
            _draw.spiders(ax, sites, factor, layers.get("centroids"))
        for outline in outlines:
            outline.plot(ax)
        _draw.names(ax, named, _draw.SPECIES)
        self._draw_extras(ax, layers)
        ax.set(aspect="equal", adjustable="datalim")
        ax.set_xlabel(literal(self._axis_title(sites.columns[0])))
        ax.set_ylabel(literal(self._axis_title(sites.columns[1])))
        return ax

    def _draw_extras(self, ax: "Axes", layers: dict[str, pd.DataFrame]) -> None:
        """What only this kind of ordination shows, such as its constraints."""


def refuse_scaling(scaling: int | str | None) -> None:
    if scaling is not None:
        raise InputError("`scaling` applies only to the result of `rda`. Leave it out.")


def chosen_axes(table: pd.DataFrame, choices: Choices, default: int = 2) -> pd.DataFrame:
    if choices is None:
        return table.iloc[:, :default].copy()
    axes, names = table.columns, []
    for choice in as_list(choices):
        is_position = pd.api.types.is_integer(choice)
        if not (0 <= choice < len(axes) if is_position else choice in axes):
            raise InputError(
                f"`choices` has {choice!r}, but the axes are {listing(axes)}, at positions 0 to "
                f"{len(axes) - 1}."
            )
        names.append(axes[choice] if is_position else choice)
    if not names or len(set(names)) < len(names):
        raise InputError("`choices` must name one or more axes, each once.")
    return table[names].copy()


def plane(table: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    points = chosen_axes(table, choices)
    if points.shape[1] != 2:
        raise InputError(f"A diagram needs two axes, not {listing(points.columns)}.")
    return points


def centroids(points: pd.DataFrame, factors: dict[str, Factor]) -> pd.DataFrame:
    """The mean of each level's points, under R's name for the level."""
    means = [points.groupby(factor.codes).mean() for factor in factors.values()]
    names = [name + as_character(x) for name, factor in factors.items() for x in factor.levels]
    return pd.concat(means).set_axis(names)


def site_scores(ord: Ordination | Table, scaling: int | str | None) -> pd.DataFrame:
    """On every axis of an ordination, or of any table of points."""
    if isinstance(ord, Ordination):
        return ord._scores(scaling)["sites"]
    refuse_scaling(scaling)
    if isinstance(ord, Scaling | PrincipalComponents):
        ord = ord.points if isinstance(ord, Scaling) else ord.x
    frame = as_frame(ord, "`ord`")
    if frame.empty:
        raise InputError("`ord` has no points.")
    check_squarable(values := as_matrix(frame), frame.columns)
    return pd.DataFrame(values, frame.index, frame.columns)


def sites_of(ord: Ordination | Table, points: pd.DataFrame, n_rows: int) -> tuple[pd.Index, Flags]:
    """A column of `n_rows` may cover the sites that a fit left out, or only those that it used."""
    if isinstance(ord, Ordination) and n_rows != len(points):
        return ord._given_sites()
    return points.index, np.ones(len(points), bool)


def groups_of(ord: Ordination | Table, points: pd.DataFrame, groups: Column) -> Factor:
    sites, kept = sites_of(ord, points, len(as_series(groups, "`groups`")))
    factor = read_groups(groups, "`groups`", sites, allow_missing=True)
    return Factor(factor.codes[kept], factor.levels, factor.ordered).without_unused()


def ordiellipse(
    ord: Ordination | Table,
    groups: Column,
    *,
    kind: str = "sd",
    level: float | None = None,
    choices: Choices = None,
    scaling: int | str | None = None,
) -> Outlines:
    """Each group's ellipse in an ordination: vegan's ``ordiellipse``. Its `plot` draws them.

    A group of fewer than three sites has none, with a warning.

    Parameters
    ----------
    ord
        An ordination, or a table of points.
    groups
        Each site's group. A site whose group is missing belongs to none.
    kind
        "sd" for the spread of the sites, or "se" for the uncertainty of their centre.
    level
        The share that the ellipse should cover, by the chi-square law: R's `conf`. Without it,
        the ellipse spans one standard deviation or error.
    choices, scaling
        As in an ordination's `scores`.

    Examples
    --------
    >>> ordiellipse([[0, 0], [2, 0], [0, 2], [2, 2]], list("aaaa")).table.round(2)
             0    1  area  n_obs
    group
    a      1.0  1.0  4.19      4
    """
    points = plane(site_scores(ord, scaling), choices)
    return ellipses(points, groups_of(ord, points, groups), kind, level)


def ordihull(
    ord: Ordination | Table,
    groups: Column,
    *,
    choices: Choices = None,
    scaling: int | str | None = None,
) -> Outlines:
    """Each group's convex hull in an ordination: vegan's ``ordihull``. Its `plot` draws them.

    Parameters
    ----------
    ord, groups, choices, scaling
        As in `ordiellipse`.

    Examples
    --------
    >>> ordihull([[0, 0], [2, 0], [0, 2], [0.5, 0.5]], list("aaaa")).table["area"].tolist()
    [2.0]
    """
    points = plane(site_scores(ord, scaling), choices)
    return hulls(points, groups_of(ord, points, groups))
