"""Lay out and draw a tree of labelled boxes, whose nodes may have any number of children."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LEAVES = 256
# Text shrinks to fit a page: first to _COMFORTABLE, then in a tighter layout to _SMALLEST.
_FONT_POINTS, _COMFORTABLE, _SMALLEST = 9.0, 7.0, 5.0
_PAGE = np.array([10.0, 7.5])  # inches, within the margins of A4 or letter paper on its side
_LARGEST_FIGURE = 60.0  # inches; past it the text shrinks further
_WRAP, _NARROW_WRAP, _MOST_LINES = 26, 14, 4
# The layout is in units of the font's size.
_CHARACTER, _LINE, _PADDING, _GAP = 0.62, 1.25, 0.4, 0.8
_PANEL, _SCALE = np.array([3.6, 9.0]), 4.5  # a leaf's chart, and the room for their one scale
_LEGEND_KEY, _LEGEND_LINE = 4.0, 1.7
_GREY = "0.45"
# Draws the leaves' charts, given the left, bottom, width and height of each, and the font's size.
Panels = Callable[["Axes", Floats, float], None]


class _Texts(NamedTuple):
    """For each node, from the top down."""

    above: list[str]  # on the branch into it
    over: list[str]
    boxes: list[str]
    below: list[str]


@dataclass(frozen=True)
class _Layout:
    """Each text's centre is at its node's `x`, and at its height in `y`."""

    texts: _Texts
    x: Floats
    y: Floats  # (4, n_nodes)
    panels: Floats
    limits: Floats
    legend_columns: int

    def points_in(self, inches: Floats) -> float:
        return float((72 * inches / np.diff(self.limits)[:, 0]).min())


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
    *,
    over: list[str] | None = None,
    legend: Mapping[str, Any] | None = None,
    fallen: bool | None = None,
    panels: Panels | None = None,
) -> "Axes":
    """Nodes are in preorder, and the root is its own parent.

    Each has the text in its box, that below it, that on the branch above it, and a colour; and
    perhaps text right `over` its box. `legend` names colours. Leaves have `fallen` to the bottom
    always, never, or by default if there is room.
    """
    texts = _Texts(above, over or [""] * len(boxes), boxes, below)
    room = _PAGE if ax is None else np.array(ax.bbox.size) / ax.figure.dpi
    layouts = []
    for words, rows in _arrangements(parents, texts, fallen, panels is not None):
        layouts.append(_lay_out(parents, words, rows, list(legend or ()), panels is not None))
        if layouts[-1].points_in(room) >= _COMFORTABLE:
            break
    # A tighter layout is harder to read, so it has to gain a tenth.
    enough = min(max(tried.points_in(room) for tried in layouts) / 1.1, _COMFORTABLE)
    layout = next(tried for tried in layouts if tried.points_in(room) >= enough)
    ax, points = _fitted_axes(ax, layout, cex)
    _draw_nodes(ax, parents, layout, fills, points)
    if legend:
        _draw_legend(ax, legend, layout.legend_columns, points)
    if panels is not None:
        panels(ax, layout.panels, points)
    return ax


def _draw_nodes(ax: "Axes", parents: Integers, layout: _Layout, fills: Any, points: float) -> None:
    style: dict[str, Any] = {"fontsize": points, "ha": "center", "va": "center", "clip_on": False}
    plain = {"boxstyle": "square,pad=0.1", "facecolor": "white", "edgecolor": "none"}
    frame = {"boxstyle": f"round,pad={_PADDING}", "ec": _GREY, "lw": points / 12}
    x, (_, _, middles, forks) = layout.x, layout.y
    joints = np.where([bool(text) for text in layout.texts.boxes], middles, forks)
    for at, parent in enumerate(parents):
        if at:
            path_y = [joints[parent], forks[parent], forks[parent], joints[at]]
            ax.plot(x[[parent, parent, at, at]], path_y, color=_GREY, linewidth=points / 10)
        for part in ("boxes", "below", "over", "above"):
            if text := getattr(layout.texts, part)[at]:
                box = frame | {"fc": fills[at]} if part == "boxes" else plain
                weight = "bold" if part in {"below", "over"} else "normal"
                y = layout.y[_Texts._fields.index(part), at]
                ax.text(x[at], y, literal(text), bbox=box, weight=weight, **style)


def _draw_legend(ax: "Axes", legend: Mapping[str, Any], columns: int, points: float) -> None:
    from matplotlib.patches import Patch

    keys = [Patch(facecolor=colour, edgecolor=_GREY, linewidth=0.5) for colour in legend.values()]
    spacing: dict[str, Any] = {"borderaxespad": 0, "handlelength": 1.2, "columnspacing": 1.2}
    shown = ax.legend(
        keys, [" "] * len(keys), loc="upper left", ncols=columns, fontsize=points, **spacing
    )
    # Set afterwards, since matplotlib drops a name that starts with an underscore.
    for text, name in zip(shown.get_texts(), legend, strict=True):
        text.set_text(literal(name))
    shown.set(frame_on=False, in_layout=False)


def _depths(parents: Integers) -> Integers:
    depths = np.zeros(len(parents), int)
    for at in range(1, len(parents)):
        depths[at] = depths[parents[at]] + 1
    return depths


def _arrangements(
    parents: Integers, texts: _Texts, fallen: bool | None, has_panels: bool
) -> Iterator[tuple[_Texts, Integers]]:
    """The words, and the row of each node's box, from the easiest to read to the tightest."""
    depths, is_leaf = _depths(parents), ~np.isin(np.arange(len(parents)), parents[1:])
    in_line = np.where(is_leaf, depths.max(), depths)
    staggered = in_line + is_leaf * (np.cumsum(is_leaf) % 2 == 0)
    choices = {None: [in_line, depths, staggered], True: [in_line, staggered], False: [depths]}
    narrow = _Texts(*(list(map(_narrowed, part)) for part in texts))
    for rows in [in_line] if has_panels else choices[fallen]:
        yield from ((texts, rows), (narrow, rows))


def _narrowed(text: str) -> str:
    """Shorter lines, on which a comparison stays with its value."""
    lines = re.sub(r"(?<=[<=/]) ", "\0", text).split("\n")
    options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    return "\n".join(textwrap.fill(x, _NARROW_WRAP, **options) for x in lines).replace("\0", " ")


def _lay_out(
    parents: Integers, texts: _Texts, rows: Integers, legend: list[str], has_panels: bool
) -> _Layout:
    depths, leaves = _depths(parents), np.setdiff1d(np.arange(len(parents)), parents[1:])
    widths, heights = np.array([list(map(_size, part)) for part in texts]).transpose(2, 0, 1)
    widths[2, leaves] = np.maximum(widths[2, leaves], _PANEL[0] * has_panels)
    # A branch's text stays near the fork, however far its leaf has fallen.
    places = np.array([depths, rows, rows, rows])
    bands = np.zeros((rows.max() + 1, 4))
    np.maximum.at(bands, (places, np.arange(4)[:, None]), heights)
    forks = np.isin(np.arange(len(bands)), depths[parents[1:]])
    bands[:, 0] += _GAP * (bands[:, 0] == 0)
    bands[:, 3] = np.maximum(bands[:, 3], 2 * _GAP * forks)
    tops = -(np.cumsum(bands) - bands.ravel()).reshape(bands.shape)
    y = tops[places, np.arange(4)[:, None]] - heights / 2
    y[1] = tops[rows, 2] + heights[1] / 2
    y[3] = (tops - bands / 2)[rows, 3]

    # How far each node reaches to either side in each row. Between rows it is only a line.
    levels = np.arange(len(bands))
    reach = np.where((levels >= depths[:, None]) & (levels <= rows[:, None]), 0.0, -np.inf)
    np.maximum.at(reach, (np.arange(len(rows)), places), widths / 2)
    reach += _GAP / 2
    x = _centres(parents, reach, widths[3] + _GAP)
    left, right, bottom = (x - reach.max(axis=1)).min(), (x + reach.max(axis=1)).max(), -bands.sum()
    if has_panels:
        bottom, left = bottom - _PANEL[1] - _GAP / 2, left - _SCALE
    panels = np.array([[centre - _PANEL[0] / 2, bottom, *_PANEL] for centre in x[leaves]])
    entry = max((_size(name)[0] + _LEGEND_KEY for name in legend), default=1.0)
    columns = max(int((right - left) // entry), 1)
    top = _LEGEND_LINE * -(-len(legend) // columns)
    bottom -= _GAP + 2 * _LINE * has_panels
    limits = np.array([[left, max(right, left + entry)], [bottom, top]])
    return _Layout(texts, x, y, panels, limits, columns)


def _size(text: str) -> tuple[float, float]:
    if not text:
        return 0.0, 0.0
    lines = text.split("\n")
    width = max(len(line) + sum(map(str.isupper, line)) / 5 for line in lines)
    return _CHARACTER * width + 2 * _PADDING, _LINE * len(lines) + 2 * _PADDING


def _centres(parents: Integers, reach: Floats, least_spans: Floats) -> Floats:
    """Each parent is midway between its outer children, which are as close as their outlines."""
    shifts = np.zeros(len(parents))
    outlines: dict[int, Floats] = {}  # how far a branch reaches left and right in each row
    for at in range(len(parents) - 1, -1, -1):
        outline = np.column_stack([reach[at], reach[at]])
        children = np.flatnonzero(parents[1:] == at) + 1
        if len(children):
            branches = np.array([outlines.pop(child) for child in children.tolist()])
            shifts[children] = _side_by_side(branches, least_spans[at])
            outline = np.maximum(
                outline, (branches + shifts[children, None, None] * [-1, 1]).max(0)
            )
        outlines[at] = outline
    for at in range(1, len(parents)):
        shifts[at] += shifts[parents[at]]
    return shifts


def _side_by_side(outlines: Floats, least_span: float) -> Floats:
    """Centred places for branches, each clear of all those to its left."""
    places, edge = np.zeros(len(outlines)), outlines[0, :, 1]
    for at in range(1, len(outlines)):
        spread = places[at - 1] + least_span / (len(outlines) - 1)
        places[at] = max((edge + outlines[at, :, 0]).max(), spread)
        edge = np.maximum(edge, outlines[at, :, 1] + places[at])
    return places - places[-1] / 2


def _fitted_axes(ax: "Axes | None", layout: _Layout, cex: float) -> tuple["Axes", float]:
    """Axes that span the layout, and the size in points at which its text fits them."""
    points = float(np.clip(layout.points_in(_PAGE - 0.1), _SMALLEST, _FONT_POINTS)) * cex
    wanted = np.diff(layout.limits)[:, 0] * points / 72
    size = np.maximum(wanted * min(_LARGEST_FIGURE / wanted.max(), 1) + 0.1, (3.0, 2.0))
    is_new, ax = ax is None, axes_or_new(ax, tuple(size))
    inches = size - 0.1 if is_new else np.array(ax.bbox.size) / ax.figure.dpi
    ax.set(xlim=layout.limits[0], ylim=layout.limits[1])
    ax.set_axis_off()
    fitting = layout.points_in(inches)
    return ax, min(fitting, points) if is_new else min(fitting, _FONT_POINTS) * cex
