"""Lay out and draw a tree of labelled boxes, whose nodes may have any number of children."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LEAVES = 256
_FONT_POINTS = 9.0
_LARGEST_FIGURE = 60.0  # inches; past it the text shrinks
_WRAP, _MOST_LINES = 26, 4
# The layout is in units of the font's size.
_CHARACTER, _LINE, _PADDING, _GAP = 0.62, 1.25, 0.4, 0.8
_GREY = "0.45"


def check_drawable(leaves: int, remedy: str) -> None:
    if leaves > _MOST_LEAVES:
        raise InputError(
            f"The tree has {leaves:,} leaves, and a plot can show {_MOST_LEAVES}. {remedy}"
        )


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "<1%"


def wrapped(text: str) -> str:
    lines = textwrap.wrap(
        text, _WRAP, break_long_words=False, max_lines=_MOST_LINES, placeholder=" …"
    )
    return "\n".join(lines)


def draw_tree(
    parents: Integers,
    boxes: list[str],
    below: list[str],
    above: list[str],
    fills: Any,
    ax: "Axes | None",
    cex: float,
) -> "Axes":
    """Nodes are in preorder, and the root is its own parent.

    Each has the text in its box, that below it, that on the branch above it, and a colour.
    """
    depths = np.zeros(len(parents), int)
    for at in range(1, len(parents)):
        depths[at] = depths[parents[at]] + 1
    inner = np.isin(np.arange(len(parents)), parents[1:])
    box_sizes, below_sizes, above_sizes = (
        np.array(list(map(_size, x))) for x in (boxes, below, above)
    )
    widths = np.max([box_sizes[:, 0], below_sizes[:, 0], above_sizes[:, 0]], axis=0) + _GAP
    tallest = box_sizes[inner, 1].max(initial=0) + below_sizes[:, 1].max()
    step = tallest + above_sizes[:, 1].max() + 2 * _GAP
    # Leaves line up at the bottom. Each y is the top of a box.
    x, y = _centres(parents, depths, widths), -step * np.where(inner, depths, depths.max())
    limits = np.array(
        [
            [(x - widths / 2).min(), (x + widths / 2).max()],
            [(y - box_sizes[:, 1]).min() - _GAP, _GAP],
        ]
    )
    ax, points = _fitted_axes(ax, limits, cex)
    style: dict[str, Any] = {"fontsize": points, "ha": "center", "va": "center", "clip_on": False}
    plain = {"boxstyle": "square,pad=0.1", "facecolor": "white", "edgecolor": "none"}
    frame = {"boxstyle": f"round,pad={_PADDING}", "ec": _GREY, "lw": points / 12}
    forks = y - box_sizes[:, 1] - np.maximum(below_sizes[:, 1] / 2, _GAP)
    for at, parent in enumerate(parents):
        if at:
            path_y = [y[parent] - _LINE, forks[parent], forks[parent], y[at] - _LINE]
            ax.plot(x[[parent, parent, at, at]], path_y, color=_GREY, linewidth=points / 10)
        middle = y[at] - box_sizes[at, 1] / 2
        ax.text(x[at], middle, literal(boxes[at]), bbox=frame | {"fc": fills[at]}, **style)
        if below[at]:
            ax.text(x[at], forks[at], literal(below[at]), bbox=plain, weight="bold", **style)
        if above[at]:
            height = forks[parent] - (above_sizes[at, 1] + _PADDING) / 2
            ax.text(x[at], height, literal(above[at]), bbox=plain, **style)
    return ax


def _size(text: str) -> tuple[float, float]:
    if not text:
        return 0.0, 0.0
    lines = text.split("\n")
    width = max(len(line) + sum(map(str.isupper, line)) / 5 for line in lines)
    return _CHARACTER * width + 2 * _PADDING, _LINE * len(lines) + 2 * _PADDING


def _centres(parents: Integers, depths: Integers, widths: Floats) -> Floats:
    """Each parent is midway between its outer children, which are as close as their outlines."""
    shifts = np.zeros(len(widths))
    outlines: dict[int, Floats] = {}  # how far a branch reaches left and right at each depth
    for at in range(len(widths) - 1, -1, -1):
        outline = np.full((depths.max() + 1, 2), -np.inf)
        children = np.flatnonzero(parents[1:] == at) + 1
        if len(children):
            branches = np.array([outlines.pop(child) for child in children.tolist()])
            shifts[children] = _side_by_side(branches, widths[at])
            outline = (branches + shifts[children, None, None] * [-1, 1]).max(axis=0)
            outline[depths[at]] = widths[at] / 2
        else:
            outline[depths[at] :] = widths[at] / 2
        outlines[at] = outline
    for at in range(1, len(widths)):
        shifts[at] += shifts[parents[at]]
    return shifts


def _side_by_side(outlines: Floats, least_span: float) -> Floats:
    """Centred places for branches. Each reaches the bottom, so only neighbours can touch."""
    gaps = (outlines[:-1, :, 1] + outlines[1:, :, 0]).max(axis=1)
    places = np.append(0, np.cumsum(np.maximum(gaps, least_span / max(len(gaps), 1))))
    return places - places[-1] / 2


def _fitted_axes(ax: "Axes | None", limits: Floats, cex: float) -> tuple["Axes", float]:
    """Axes that span the layout, and the size in points at which its text fits them."""
    extent = np.diff(limits)[:, 0]
    wanted = extent * _FONT_POINTS * cex / 72
    size = np.maximum(wanted * min(_LARGEST_FIGURE / wanted.max(), 1) + 0.1, (3.0, 2.0))
    is_new, ax = ax is None, axes_or_new(ax, tuple(size))
    inches = size - 0.1 if is_new else np.array(ax.bbox.size) / ax.figure.dpi
    ax.set(xlim=limits[0], ylim=limits[1])
    ax.set_axis_off()
    fitting = float((72 * inches / extent).min())
    return ax, min(fitting, _FONT_POINTS * cex) if is_new else min(fitting, _FONT_POINTS) * cex
