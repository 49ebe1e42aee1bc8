"""The tree and its cp table as pictures."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.result import axes_or_new, literal
from statmine.tree._conditions import branch_conditions
from statmine.tree._engine.validation import typical_complexities
from statmine.tree._structure import Structure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from statmine.tree._tree import Tree

_MOST_LEAVES = 256
_FONT_POINTS = 9.0
_LARGEST_FIGURE = 60.0  # inches; past it the text shrinks
_WRAP, _MOST_LINES = 26, 4
# The layout is in units of the font's size.
_CHARACTER, _LINE, _PADDING, _GAP = 0.62, 1.25, 0.4, 0.8
_GREY = "0.45"


def plot_tree(tree: "Tree", ax: "Axes | None", type: int, cex: float, digits: int) -> "Axes":
    structure = tree._structure
    if (leaves := np.count_nonzero(~structure.inner)) > _MOST_LEAVES:
        raise InputError(
            f"The tree has {leaves:,} leaves, and a plot can show {_MOST_LEAVES}. "
            "Prune it first, as in `tree.prune(0.01).plot()`."
        )
    boxes, below, above = _labels(tree, type, digits)
    box_sizes, below_sizes, above_sizes = (
        np.array(list(map(_size, x))) for x in (boxes, below, above)
    )
    widths = np.max([box_sizes[:, 0], below_sizes[:, 0], above_sizes[:, 0]], axis=0) + _GAP
    tallest = box_sizes[structure.inner, 1].max(initial=0) + below_sizes[:, 1].max()
    step = tallest + above_sizes[:, 1].max() + 2 * _GAP
    # Leaves line up at the bottom. Each y is the top of a box.
    x = _centres(structure, widths)
    y = -step * np.where(structure.inner, structure.depths, structure.depths.max())
    limits = np.array(
        [
            [(x - widths / 2).min(), (x + widths / 2).max()],
            [(y - box_sizes[:, 1]).min() - _GAP, _GAP],
        ]
    )
    ax, points = _fitted_axes(ax, limits, cex)
    style: dict[str, Any] = {"fontsize": points, "ha": "center", "va": "center", "clip_on": False}
    plain = {"boxstyle": "square,pad=0.1", "facecolor": "white", "edgecolor": "none"}
    colours = tree._method.colours(structure.values)
    forks = y - box_sizes[:, 1] - np.maximum(below_sizes[:, 1] / 2, _GAP)
    for at, parent in enumerate(structure.parents):
        if at:
            path_x, path_y = (
                [x[parent], x[parent], x[at], x[at]],
                [y[parent], *forks[[parent] * 2], y[at]],
            )
            ax.plot(
                path_x, np.add(path_y, [-_LINE, 0, 0, -_LINE]), color=_GREY, linewidth=points / 10
            )
        fill = "white" if type == 5 and structure.inner[at] else colours[at]
        frame = {"boxstyle": f"round,pad={_PADDING}", "fc": fill, "ec": _GREY, "lw": points / 12}
        ax.text(x[at], y[at] - box_sizes[at, 1] / 2, literal(boxes[at]), bbox=frame, **style)
        if below[at]:
            ax.text(x[at], forks[at], literal(below[at]), bbox=plain, weight="bold", **style)
        if above[at]:
            height = forks[parent] - (above_sizes[at, 1] + _PADDING) / 2
            ax.text(x[at], height, literal(above[at]), bbox=plain, **style)
    return ax


def _labels(tree: "Tree", type: int, digits: int) -> tuple[list[str], list[str], list[str]]:
    """For each node, the text in its box, that below it, and that on the branch above it."""
    structure, conditions = tree._structure, branch_conditions(tree)
    shares = structure.nodes["weight"] / structure.nodes["weight"][0]
    captions = tree._method.captions(structure.values, digits)
    boxes = [
        f"{caption}\n{_percent(share)}" for caption, share in zip(captions, shares, strict=True)
    ]
    below, above = [""] * len(boxes), [""] * len(boxes)
    for at in np.flatnonzero(structure.inner):
        right = structure.rights[at]
        branches = conditions[at], conditions[right - 1]
        if type == 2:
            below[at] = _wrapped(branches[0].text(digits))
            if at == 0:
                above[1], above[right] = "yes", "no"
        elif type == 4:
            above[at + 1], above[right] = (_wrapped(item.text(digits)) for item in branches)
        else:
            boxes[at] = _wrapped(branches[0].name)
            above[at + 1], above[right] = (_wrapped(item.values(digits)) for item in branches)
    return boxes, below, above


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "<1%"


def _wrapped(text: str) -> str:
    lines = textwrap.wrap(
        text, _WRAP, break_long_words=False, max_lines=_MOST_LINES, placeholder=" …"
    )
    return "\n".join(lines)


def _size(text: str) -> tuple[float, float]:
    if not text:
        return 0.0, 0.0
    lines = text.split("\n")
    width = max(len(line) + sum(map(str.isupper, line)) / 5 for line in lines)
    return _CHARACTER * width + 2 * _PADDING, _LINE * len(lines) + 2 * _PADDING


def _centres(structure: Structure, widths: Floats) -> Floats:
    """Each parent is midway between its children, whose branches are as close as their outlines."""
    rows, shifts = structure.depths.max() + 1, np.zeros(len(widths))
    outlines: dict[int, Floats] = {}  # how far a branch reaches left and right at each depth
    for at in range(len(widths) - 1, -1, -1):
        outline = np.full((rows, 2), -np.inf)
        if structure.inner[at]:
            left, right = outlines.pop(at + 1), outlines.pop(structure.rights[at])
            half = max((left[:, 1] + right[:, 0]).max(), widths[at]) / 2
            shifts[at + 1], shifts[structure.rights[at]] = -half, half
            outline = np.maximum(left + np.array([half, -half]), right + np.array([-half, half]))
            outline[structure.depths[at]] = widths[at] / 2
        else:
            outline[structure.depths[at] :] = widths[at] / 2
        outlines[at] = outline
    for at in range(1, len(widths)):
        shifts[at] += shifts[structure.parents[at]]
    return shifts


def _fitted_axes(ax: "Axes | None", limits: Floats, cex: float) -> tuple["Axes", float]:
    """Axes that span the layout, and the size in points at which its text fits them."""
    extent = np.diff(limits)[:, 0]
    wanted = extent * _FONT_POINTS * cex / 72
    size = np.maximum(wanted * min(_LARGEST_FIGURE / wanted.max(), 1) + 0.1, (3.0, 2.0))
    is_new, ax = ax is None, axes_or_new(ax, tuple(size))
    inches = size - 0.1 if is_new else ax.bbox.size / ax.figure.dpi
    ax.set(xlim=limits[0], ylim=limits[1])
    ax.set_axis_off()
    fitting = float((72 * inches / extent).min())
    return ax, min(fitting, _FONT_POINTS * cex) if is_new else min(fitting, _FONT_POINTS) * cex


def plot_cp(subtrees: Floats, one_se: float, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (6.4, 4.2))
    cps, splits, _, errors, spreads = subtrees.T
    places = np.arange(len(cps))
    ax.errorbar(places, errors, spreads, marker="o", markersize=4, elinewidth=0.8)
    ax.axhline(one_se, linestyle=":", color=_GREY, label="lowest + 1 standard error")
    ticks = places[:: -(-len(cps) // 9)]
    typical = np.append(np.inf, typical_complexities(cps))
    ax.set_xticks(ticks, [f"{cp:.2g}" for cp in typical[ticks]])
    ax.set(xlabel="cp", ylabel="Cross-validated relative error")
    top = ax.secondary_xaxis("top", xlabel="Leaves")
    top.set_xticks(ticks, [f"{count + 1:.0f}" for count in splits[ticks]])
    ax.legend(frameon=False)
    return ax
