"""The dendrogram of balances (Egozcue and Pawlowsky-Glahn, 2005)."""

from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError
from statmine._core.groups import Groups
from statmine._core.options import as_list, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._model.simplex import balance_vectors, centred
from statmine.compositions._bases import principal_balances, read_basis
from statmine.compositions._parts import Rows, log_parts, refuse_no_spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PARTS = 150


def balance_dendrogram(
    x: Table,
    basis: Table | str = None,
    *,
    groups: Column = None,
    span: tuple[float, float] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A sequential binary partition, with each balance's data: R's ``CoDaDendrogram``.

    Each horizontal bar is the axis of a balance, with its numerator to the right, and carries a box
    plot of the quartiles and extremes. A vertical line rises from the mean, and its length is the
    balance's variance.

    Parameters
    ----------
    x
        Compositions of up to 150 parts.
    basis
        Balances, as `ilr` takes them. By default, `principal_balances`.
    groups
        Each row's group, for a box plot each.
    span
        The values at the two ends of every bar, as in R's `range`. By default each bar runs from
        its balance's least value to its greatest.
    ax
        The axes to draw on.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> ax = balance_dendrogram(load("ArcticLake").iloc[:, :3], "sand/(silt/clay)")
    """
    from matplotlib.collections import LineCollection

    logs = log_parts(x, least_rows=2)
    if (size := len(logs.columns)) > _MOST_PARTS:
        raise InputError(f"`x` has {size:,} parts; a dendrogram can show {_MOST_PARTS}.")
    refuse_no_spread(logs)
    grouped = Groups.read(groups, logs.rows)
    signs = _signs(principal_balances(x) if basis is None else basis, logs)
    values = centred(logs.values) @ balance_vectors(signs).T
    low, high = (values.min(axis=0), values.max(axis=0)) if span is None else _checked(span)
    shares = 0.5 + (values - (low + high) / 2) / np.maximum(high - low, 1e-9)
    order, bars, lines = _layout(signs, shares.mean(axis=0).clip(0, 1), values.var(axis=0, ddof=1))

    width = max(6.4, 1 + 0.5 * min(size, 24), 0.13 * size) + grouped.legend_width()
    ax, top = axes_or_new(ax, (width, 5.6)), max(line[:, 1].max() for line in lines)
    ax.add_collection(LineCollection(lines, colors="0.25", linewidths=1))
    _draw_boxes(ax, shares.clip(0, 1), bars, grouped, top)
    names = [literal(name) for name in logs.columns[order]]
    upright = max(map(len, names)) * size > 10 * width
    ax.set_xticks(range(size), names, rotation=90 * upright, size="small" if size > 40 else None)
    ax.set(xlim=(-0.5, size - 0.5), ylim=(-0.06 * top, 1.02 * top), ylabel="Variance")
    ends = "its least value to its greatest" if span is None else f"{low:g} to {high:g}"
    ax.set_xlabel(f"Each balance runs from {ends}")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _checked(span: tuple[float, float]) -> tuple[Any, Any]:
    ends = [check_number(end, "span") for end in as_list(span)]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"`span` is {span!r}; it must be a lower and a higher number.")
    return ends[0], ends[1]


def _signs(basis: Table | str, logs: Rows) -> Floats:
    vectors = read_basis(basis).aligned(logs.columns, "`x`").values
    signs = np.sign(vectors.round(8))
    if np.abs(balance_vectors(signs) - vectors).max() > 1e-7:
        raise InputError("`basis` is not made of balances, so it has no dendrogram.")
    return signs


def _draw_boxes(ax: "Axes", shares: Floats, bars: Floats, grouped: Groups, top: float) -> None:
    """`shares` says how far along its bar each value lies."""
    count, handles = len(grouped.rows), []
    gap = top * min(0.016, 0.04 / count)
    for number, rows in enumerate(grouped.rows.values()):
        quartiles = np.quantile(shares[rows], np.linspace(0, 1, 5), axis=0)
        places = bars[:, 0] + quartiles * (bars[:, 1] - bars[:, 0])
        heights, colour = bars[:, 2] + gap * (number - (count - 1) / 2), f"C{number % 10}"
        ax.hlines(heights, places[0], places[4], colour, linewidth=0.8)
        widths = places[3] - places[1]
        handles.append(ax.barh(heights, widths, gap, places[1], color=colour, zorder=3))
        ax.vlines(places[2], heights - gap / 2, heights + gap / 2, "black", linewidth=0.8, zorder=4)
    grouped.legend(ax, handles)


def _layout(
    signs: Floats, means: Floats, variances: Floats
) -> tuple[list[int], Floats, list[Floats]]:
    """The parts from left to right; each bar's two ends and its height; and the lines to draw.

    `means` are the shares of their bars at which the vertical lines stand.
    """
    balance_of = {tuple(np.flatnonzero(row).tolist()): number for number, row in enumerate(signs)}
    order: list[int] = []
    bars, lines = np.empty((len(signs), 3)), []

    def place(parts: tuple[int, ...]) -> tuple[float, float]:
        """The top of the vertical line above these parts."""
        if len(parts) == 1:
            order.append(parts[0])
            return len(order) - 1, 0.0
        at = balance_of[parts]
        left, right = (place(tuple(np.flatnonzero(signs[at] == sign))) for sign in (-1, 1))
        height, x = max(left[1], right[1]), left[0] + means[at] * (right[0] - left[0])
        bars[at] = left[0], right[0], height
        # A part's own line starts below 0, so that the lowest bars stand clear of the axis.
        ends = [(x_at, y_at or -variances.sum()) for x_at, y_at in (left, right)]
        lines.append(np.array([ends[0], (left[0], height), (right[0], height), ends[1]]))
        lines.append(np.array([(x, height), (x, height + variances[at])]))
        return x, height + variances[at]

    place(tuple(range(signs.shape[1])))
    return order, bars, lines
