"""The tree and its cp table as pictures."""

from typing import TYPE_CHECKING

import numpy as np

from statmine._core.columns import Floats
from statmine._core.plotting import axes_or_new
from statmine._trees.diagram import check_drawable, draw_tree, percent, wrapped
from statmine._trees.engine.validation import typical_complexities
from statmine._trees.fit import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_tree(
    fit: Fit, fills: Floats, ax: "Axes | None", type: int, cex: float, digits: int
) -> "Axes":
    structure = fit.structure
    remedy = "Prune it first, as in `tree.prune(0.01).plot()`."
    check_drawable(int(np.count_nonzero(~structure.inner)), remedy)
    if type == 5:
        fills[structure.inner] = 1.0
    return draw_tree(structure.parents, *_labels(fit, type, digits), fills, ax, cex)


def _labels(fit: Fit, type: int, digits: int) -> tuple[list[str], list[str], list[str]]:
    """For each node, the text in its box, that below it, and that on the branch above it."""
    structure, conditions = fit.structure, fit.conditions()
    shares = structure.nodes["weight"] / structure.nodes["weight"][0]
    captions = fit.method.captions(structure.values, digits)
    boxes = [
        f"{caption}\n{percent(share)}" for caption, share in zip(captions, shares, strict=True)
    ]
    below, above = [""] * len(boxes), [""] * len(boxes)
    for at in np.flatnonzero(structure.inner):
        right = structure.rights[at]
        branches = conditions[at], conditions[right - 1]
        if type == 2:
            below[at] = wrapped(branches[0].text(digits))
            if at == 0:
                above[1], above[right] = "yes", "no"
        elif type == 4:
            above[at + 1], above[right] = (wrapped(item.text(digits)) for item in branches)
        else:
            boxes[at] = wrapped(branches[0].name)
            above[at + 1], above[right] = (wrapped(item.values(digits)) for item in branches)
    return boxes, below, above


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
