"""The tree and its cp table as pictures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.plotting import axes_or_new
from statmine._model.encoding import level_name
from statmine._trees.diagram import check_drawable, draw_tree, wrapped
from statmine._trees.engine.validation import typical_complexities
from statmine._trees.fit import Fit
from statmine._trees.methods.base import tint
from statmine._trees.methods.classes import ClassMethod

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HUES = 10


def plot_tree(
    fit: Fit,
    fills: Floats,
    ax: "Axes | None",
    *,
    type: int,
    boxes: list[str],
    cex: float,
    digits: int,
    **layout: Any,
) -> "Axes":
    """`boxes` has each node's own text, which some types do not show at inner nodes."""
    structure, conditions = fit.structure, fit.conditions()
    boxes, below, over, above = list(boxes), *([""] * len(boxes) for _ in range(3))
    for at in np.flatnonzero(structure.inner):
        right = structure.rights[at]
        branches = conditions[at], conditions[right - 1]
        if type <= 2:
            (over if type == 1 else below)[at] = wrapped(branches[0].text(digits))
            if at == 0:
                above[1], above[right] = "yes", "no"
        elif type <= 4:
            above[at + 1], above[right] = (wrapped(item.text(digits)) for item in branches)
        else:
            boxes[at], fills[at] = wrapped(branches[0].name), 1.0
            above[at + 1], above[right] = (wrapped(item.values(digits)) for item in branches)
        if type in {0, 3}:
            boxes[at] = ""
    return draw_tree(structure.parents, boxes, below, above, fills, ax, cex, over=over, **layout)


def check_size(fit: Fit) -> None:
    remedy = "Prune it first, as in `tree.prune(0.01).plot()`."
    check_drawable(int(np.count_nonzero(~fit.structure.inner)), remedy)


def class_colours(classes: Sequence[Any]) -> dict[str, Floats]:
    """A colour for each class. Up to ten, they are the full tints of the boxes."""
    from matplotlib import colormaps

    count = len(classes)
    if count <= _HUES:
        colours = tint(np.arange(count), np.ones(count))
    else:
        # Steps of the golden angle keep neighbouring classes far apart.
        hues = colormaps["hsv"](np.arange(count) * 0.381966 % 1)[:, :3]
        colours = 1 - (1 - hues) * np.resize([0.6, 0.3], count)[:, None]
    return dict(zip(map(level_name, classes), colours, strict=True))


def legend_and_fills(fit: Fit, fills: Floats) -> tuple[dict[str, Floats] | None, Floats]:
    """With more than two classes, the colours of those that some node predicts."""
    if not isinstance(fit.method, ClassMethod) or len(fit.method.classes) <= 2:
        return None, fills
    colours = class_colours(fit.method.classes)
    predicted = fit.method.predict(fit.structure.values, "class").array.codes
    if len(colours) > _HUES:
        fills = np.array(list(colours.values()))[predicted]
    return dict(item for at, item in enumerate(colours.items()) if at in predicted), fills


def plot_rsq(table: pd.DataFrame, is_anova: bool, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (6.4, 4.2))
    ax.plot(table["nsplit"], table["apparent"], marker="o", markersize=4, label="apparent")
    if "cross_validated" in table:
        figures = table["nsplit"], table["cross_validated"], table["std_error"]
        ax.errorbar(*figures, marker="o", markersize=4, elinewidth=0.8, label="cross-validated")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set(xlabel="Splits", ylabel="R-square" if is_anova else "1 − relative error")
    ax.legend(frameon=False)
    return ax


def plot_cp(subtrees: Floats, one_se: float, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (6.4, 4.2))
    cps, splits, _, errors, spreads = subtrees.T
    places = np.arange(len(cps))
    ax.errorbar(places, errors, spreads, marker="o", markersize=4, elinewidth=0.8)
    ax.axhline(one_se, linestyle=":", color="grey", label="lowest + 1 standard error")
    ticks = places[:: -(-len(cps) // 9)]
    typical = np.append(np.inf, typical_complexities(cps))
    ax.set_xticks(ticks, [f"{cp:.2g}" for cp in typical[ticks]])
    ax.set(xlabel="cp", ylabel="Cross-validated relative error")
    top = ax.secondary_xaxis("top", xlabel="Leaves")
    top.set_xticks(ticks, [f"{count + 1:.0f}" for count in splits[ticks]])
    ax.legend(frameon=False)
    return ax
