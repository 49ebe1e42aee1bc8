"""Ellipses and convex hulls around groups of points."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Factor, Floats
from statmine._core.errors import listing, warn
from statmine._core.options import check_choice, check_number
from statmine._core.plotting import axes_or_new
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.community._draw import colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ANGLES = np.linspace(0, 2 * np.pi, 101)


@frozen
class Outlines(Result):
    """`table` has each group's centre, area and size, and `paths` the corners of its outline."""

    table: pd.DataFrame
    paths: pd.DataFrame
    n_obs: int
    _title: str

    def to_frame(self) -> pd.DataFrame:
        return self.table.reset_index()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Add the outlines to a diagram, in the colours that its `groups` have."""
        from matplotlib.collections import PolyCollection

        ax, groups = axes_or_new(ax), self.table.index
        paths = dict(iter(self.paths.groupby(level=0, sort=False)))
        edges = colours(len(groups))[groups.get_indexer(list(paths))]
        shapes = [path.to_numpy() for path in paths.values()]
        fills = edges * [1, 1, 1, 0.12]
        ax.add_collection(PolyCollection(shapes, edgecolors=edges, facecolors=fills, zorder=0.5))
        ax.autoscale_view()
        return ax

    def _text(self) -> str:
        return f"{self._title}\n{frame_text(self.table, 4)}"


def _outlined(
    points: pd.DataFrame,
    groups: Factor,
    title: str,
    outline: Callable[[Floats], tuple[Floats, float, Floats]],
) -> Outlines:
    """`outline` gives the centre, the area and the path of one group's points."""
    values, index = points.to_numpy(), groups.levels.rename("group")
    found = [outline(values[groups.codes == code]) for code in range(len(index))]
    table = pd.DataFrame([centre for centre, _, _ in found], index, points.columns)
    table = table.assign(area=[area for _, area, _ in found], n_obs=groups.counts())
    corners = np.vstack([np.empty((0, 2)), *(path for _, _, path in found)])
    paths = pd.DataFrame(corners, index.repeat([len(path) for _, _, path in found]), points.columns)
    return Outlines(table, paths, int(groups.counts().sum()), title)


def ellipses(points: pd.DataFrame, groups: Factor, kind: str, level: float | None) -> Outlines:
    check_choice(kind, "kind", ("sd", "se"))
    radius, extent = 1.0, "one"
    if level is not None:
        radius = np.sqrt(-2 * np.log1p(-check_number(level, "level", 0, 1, strict=True)))
        extent = f"{100 * level:g}% by the"
    if (small := groups.counts() < 3).any():
        warn(f"An ellipse needs 3 sites, so there is none for {listing(groups.levels[small])}.")

    def ellipse(members: Floats) -> tuple[Floats, float, Floats]:
        centre = members.mean(axis=0)
        if len(members) < 3:
            return centre, np.nan, np.empty((0, 2))
        variances, axes = np.linalg.eigh(np.cov(members.T) / (len(members) if kind == "se" else 1))
        halves = radius * np.sqrt(variances.clip(0))
        circle = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
        return centre, np.pi * halves.prod(), centre + (circle * halves) @ axes.T

    spread = "deviation" if kind == "sd" else "error"
    return _outlined(points, groups, f"Ellipses of {extent} standard {spread}", ellipse)


def hulls(points: pd.DataFrame, groups: Factor) -> Outlines:
    return _outlined(points, groups, "Convex hulls", _hull)


def _hull(members: Floats) -> tuple[Floats, float, Floats]:
    from scipy.spatial import ConvexHull, QhullError

    try:
        corners = members[ConvexHull(members).vertices]
    except QhullError:  # the points lie on a line
        ends = members[np.lexsort(members.T)[[0, -1]]]
        return ends.mean(axis=0), 0.0, ends
    here = corners - corners[0]
    after = np.roll(here, -1, axis=0)
    twice = here[:, 0] * after[:, 1] - here[:, 1] * after[:, 0]  # each triangle's area
    centre = corners[0] + twice @ (here + after) / (3 * twice.sum())
    return centre, twice.sum() / 2, np.vstack([corners, corners[:1]])
