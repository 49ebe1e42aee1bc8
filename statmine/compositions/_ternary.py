"""The ternary diagram, and a matrix of them."""

import itertools
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, warn
from statmine._core.groups import Groups, point_size
from statmine._core.options import as_list, check_choice, check_flags, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._model.simplex import closed, from_logs, helmert_logs
from statmine.compositions._margins import make_room
from statmine.compositions._moments import centred_covariance, scatter_of
from statmine.compositions._multivariate import hotelling_radius
from statmine.compositions._overlays import ellipse_points
from statmine.compositions._parts import Rows, one_composition, parts_with_zeros, with_zeros
from statmine.compositions._subcompositions import subcomposition

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ELLIPSES = {"data": "--", "confidence": "-"}
_RESTS = {"geometric": "geometric mean", "sum": "sum"}
_MOST_IN_A_MATRIX = 15
_PANEL = np.array([[0, 0], [0.82, 0], [0.41, 0.71]])


def ternary(
    x: Table,
    *,
    groups: Column = None,
    center: bool | Table = False,
    ellipse: str | list[str] | None = None,
    level: float = 0.95,
    robust: bool = False,
    ax: Any = None,
    **style: Any,
) -> "Axes":
    """Three-part compositions in a triangle. Zeros lie on its sides.

    As in R, the parts are at the left, the right and the top. The axes take them in that order, so
    that ``ax.scatter(*mean(x))`` lands among the data, whether or not they are centred.

    Parameters
    ----------
    x
        The compositions.
    groups
        Each row's group, for its colour.
    center
        True to move the data's centre to the middle, or a composition to put there. The grid still
        shows the true shares.
    ellipse
        For each group: "data", dashed, which holds the share `level` of a logistic-normal
        population; "confidence", solid, which is Hotelling's region for the centre; or both.
    level
        That of the ellipses.
    robust
        Whether the centre and the "data" ellipses are robust, as in `mean`.
    ax
        An earlier diagram, or axes from ``subplot(projection="ternary")``, whose corners are the
        top, the left and the right.
    style
        For ``scatter``.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> ax = ternary(load("juraset")[["Cd", "Cu", "Pb"]], center=True, ellipse="data")
    """
    from statmine.compositions._triangle import center_on, triangle_for

    check_flags(robust=robust)
    kinds = [check_choice(k, "ellipse", _ELLIPSES) for k in as_list(ellipse) if k is not None]
    level = check_number(level, "level", 0, 1, strict=True)
    if robust and "confidence" in kinds:
        raise InputError("A robust centre has no exact confidence region. Use ellipse='data'.")
    if not kinds and (level != 0.95 or (robust and center is not True)):
        raise InputError("`level` and `robust` have no use here. Add `ellipse`, or leave them out.")
    parts = parts_with_zeros(x)
    grouped = Groups.read(groups, parts.rows)
    is_new, (ax, parts) = ax is None, triangle_for(parts, ax)
    if not isinstance(center, bool | np.bool_):
        center_on(ax, from_logs(one_composition(center, "`center`", parts).values[0]))
    elif center:
        center_on(ax, _center(parts, robust))
    look = {"s": point_size(len(parts.index), 26), "clip_on": False, "zorder": 3}
    look |= {"alpha": 0.6} if kinds else {}
    handles = grouped.scatter(ax, closed(with_zeros(parts).values), **look | style)
    grouped.legend(ax, handles, (0.8, 1.05) if len(handles) < 8 else (1.02, 1.05))
    if is_new:
        make_room(ax, ax.get_legend())
    logs = parts.logs().values if kinds else np.empty(0)
    for (name, rows), handle in zip(grouped.rows.items(), handles, strict=True):
        if kinds and len(logs[rows]) < (least := 6 if robust else 3):
            warn(f"An ellipse needs {least} rows, so {name or '`x`'} has none.")
        elif kinds:
            colour = handle.get_facecolor()[0, :3] if len(handle.get_facecolor()) == 1 else "0.2"
            _draw_ellipses(ax, logs[rows], kinds, level, robust, colour)
    return ax


def _center(parts: Rows, robust: bool) -> Floats:
    """Of the rows that have no zero."""
    if not len(logs := np.log(parts.values[(parts.values > 0).all(axis=1)])):
        raise InputError("Every row of `x` has a zero, so there is no centre. Use `replace_zeros`.")
    return from_logs(helmert_logs(scatter_of(logs, robust).mean) if robust else logs.mean(axis=0))


def _draw_ellipses(
    ax: Any, logs: Floats, kinds: list[str], level: float, robust: bool, colour: Any
) -> None:
    scatter, n = scatter_of(logs, robust), len(logs)
    radii = {
        "data": chdtri(2, 1 - level) ** 0.5,
        "confidence": hotelling_radius(2, n - 1, level) / n**0.5,
    }
    for kind in kinds:
        covariance = centred_covariance(scatter.covariance)
        points = ellipse_points(helmert_logs(scatter.mean), covariance, radii[kind])
        ax.plot(*points.T, _ELLIPSES[kind], color=colour, zorder=4, path_effects=_halo())


def _halo() -> list[Any]:
    from matplotlib.patheffects import withStroke

    return [withStroke(linewidth=3, foreground="white")]


def ternary_matrix(
    x: Table,
    *,
    groups: Column = None,
    third: Any = "geometric",
    center: bool = False,
    ax: "Axes | None" = None,
    **style: Any,
) -> "Axes":
    """A triangle for every two parts, with the others at its top: R's ``plot`` of many parts.

    Parameters
    ----------
    x
        Compositions of 3 to 15 parts.
    groups, style
        As in `ternary`.
    third
        What is at the top: the "geometric" mean of the other parts, their "sum", or one part.
    center
        Whether to move each triangle's centre to its middle.
    ax
        Ordinary axes, in which all of the triangles are drawn.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> ax = ternary_matrix(load("juraset").loc[:, "Cd":"Co"], center=True)
    """
    check_flags(center=center)
    parts = parts_with_zeros(x)
    if not 3 <= (size := len(parts.columns)) <= _MOST_IN_A_MATRIX:
        raise InputError(f"`x` has {size:,} parts; a matrix shows 3 to {_MOST_IN_A_MATRIX}.")
    grouped = Groups.read(groups, parts.rows)
    rest = third if isinstance(third, str) and third in _RESTS else None
    top = [] if rest else parts.positions([third], "third")
    others, table = (
        parts.columns.delete(top),
        pd.DataFrame(parts.values, parts.index, parts.columns),
    )
    panels = []
    for pair in itertools.combinations(others, 2):
        panel = Rows.read(subcomposition(table, [*pair, *parts.columns[top]], rest=rest), "`x`")
        panels.append(closed(panel.values / _center(panel, False)) if center else panel.values)

    is_new, inches = ax is None, min(0.5 + 1.5 * len(others), 14)
    ax = axes_or_new(ax, (inches, 0.95 * inches + 0.3))
    points = (np.array(panels) @ _draw_panels(ax, others)).reshape(-1, 2)
    numbers = np.arange(len(points)).reshape(len(panels), -1)
    grouped = replace(
        grouped, rows={k: numbers[:, rows].ravel() for k, rows in grouped.rows.items()}
    )
    look = {"s": point_size(len(table), 24 / (len(others) - 1) ** 0.8), "rasterized": True} | style
    grouped.legend(ax, grouped.scatter(ax, points, **look), (0.8, 1))
    what = f"the {_RESTS[rest]} of the other parts" if rest else literal(parts.columns[top[0]])
    ax.set_title(f"At the top: {what}{'. Centred' if center else ''}", size="medium", loc="left")
    make_room(ax, ax.get_legend() if is_new else None)
    return ax


def _draw_panels(ax: "Axes", names: pd.Index) -> Floats:
    """A labelled triangle for every two names, below the diagonal. Gives their corners."""
    from matplotlib.collections import PolyCollection

    pairs, side = np.array([*itertools.combinations(range(len(names)), 2)]), len(names) - 1
    corners = _PANEL + (pairs * [1, -0.95])[:, None]
    ax.add_collection(PolyCollection(corners, facecolors="none", edgecolors="0.3", linewidths=0.8))
    places = corners[:, :2] + np.array([[0.04, -0.03], [-0.04, -0.03]])
    for part, (x, y) in zip(pairs.ravel(), places.reshape(-1, 2), strict=True):
        size = "small" if side < 9 else "x-small"
        ax.text(x, y, literal(names[part]), ha="center", va="top", size=size)
    ax.set(aspect="equal", xlim=(-0.1, side - 0.08), ylim=(-0.95 * side - 0.15, -0.18))
    ax.set_axis_off()
    return corners
