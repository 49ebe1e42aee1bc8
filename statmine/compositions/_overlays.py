"""Ellipses and lines of Aitchison's geometry, drawn on a ternary diagram."""

from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import Floats, Table
from statmine._core.errors import InputError
from statmine._core.options import check_number
from statmine._model.simplex import centred, from_logs, helmert_coordinates, helmert_logs
from statmine.compositions._conversions import read_covariance
from statmine.compositions._parts import Rows, log_parts, one_composition

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 241


def ellipses(mean: Table, var: Table, r: float = 1, *, ax: Any = None, **style: Any) -> "Axes":
    """Draw the compositions whose Mahalanobis distance from `mean` is `r`.

    Parameters
    ----------
    mean, var
        A centre, or several, and a covariance of centred log-ratios. Of more than three parts, the
        diagram shows the outline in its own three.
    r
        The distance.
    ax
        A diagram from `ternary`; by default a new one.
    style
        For ``plot``.

    Examples
    --------
    >>> ax = ellipses([1, 2, 4], np.eye(3) / 10, 2, color="red")
    """
    centers = log_parts(mean, "`mean`", least_rows=1)
    radii = np.full(len(centers.index), check_number(r, "r", 0))
    return draw_ellipses(centers, read_covariance(var, "`var`", centers), radii, ax, style)


def draw_ellipses(
    centers: Rows, covariance: Floats, radii: Floats, ax: Any, style: dict[str, Any]
) -> "Axes":
    ax, three = _shown(centers, ax)
    block = covariance[np.ix_(three, three)]
    pairs = zip(centers.values[:, three], radii, strict=True)
    return _draw(ax, [ellipse_points(center, block, radius) for center, radius in pairs], style)


def ellipse_points(center: Floats, covariance: Floats, radius: float) -> Floats:
    """From the logs of three parts, and a covariance of those logs."""
    variances, axes = np.linalg.eigh(helmert_coordinates(helmert_coordinates(covariance).T))
    angles = np.linspace(0, 2 * np.pi, _STEPS)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return from_logs(center + helmert_logs(circle * np.sqrt(variances.clip(0)) @ axes.T))


def straight(x: Table, d: Table, *, ax: Any = None, **style: Any) -> "Axes":
    """Draw the whole line through each row of `x`, in the direction of the composition `d`.

    Parameters
    ----------
    x, d
        The line is ``perturb(x, power(d, t))``, for every t. So `d` may be a coefficient of `lm`,
        a gradient, or `clr_inv` of a component's loadings.
    ax, style
        As in `ellipses`.

    Examples
    --------
    >>> ax = straight([1, 1, 1], [1, 2, 4])
    """
    starts = log_parts(x, least_rows=1)
    direction = one_composition(d, "`d`", starts).values[0]
    ax, three = _shown(starts, ax)
    if (length := np.linalg.norm(direction := centred(direction[three]))) < 1e-12:
        raise InputError("`d` is the same in the diagram's three parts, so it has no direction.")
    steps = np.sinh(np.linspace(-5, 5, 2 * _STEPS))[:, None] * direction / length
    return _draw(ax, [from_logs(start + steps) for start in starts.values[:, three]], style)


def lines(x: Table, *, ax: Any = None, **style: Any) -> "Axes":
    """Join the rows of `x` in order, by the shortest paths in Aitchison's geometry.

    Parameters
    ----------
    x
        The compositions.
    ax, style
        As in `ellipses`.

    Examples
    --------
    >>> ax = lines([[8, 1, 1], [1, 8, 3], [1, 1, 8]])
    """
    logs = log_parts(x, least_rows=2)
    ax, three = _shown(logs, ax)
    corners = np.arange(len(logs.index))
    along = np.linspace(0, corners[-1], corners[-1] * max(2000 // len(corners), 8) + 1)
    path = np.column_stack([np.interp(along, corners, logs.values[:, part]) for part in three])
    return _draw(ax, [from_logs(path)], style)


def _shown(parts: Rows, ax: Any) -> tuple[Any, Any]:
    """The axes, and the positions of their three parts."""
    from statmine.compositions._triangle import triangle_for

    ax, shown = triangle_for(parts.numbered(), ax)
    return ax, shown.values[0]


def _draw(ax: Any, curves: list[Floats], style: dict[str, Any]) -> "Axes":
    """As one line with gaps, which has one colour and one entry in a legend."""
    gap = np.full((1, 3), np.nan)
    points = np.concatenate([piece for curve in curves for piece in (gap, curve)][1:])
    look = {"zorder": 4} if {"c", "color"} & set(style) else {"zorder": 4, "color": "0.15"}
    ax.plot(*points.T, **look | style)
    return ax
