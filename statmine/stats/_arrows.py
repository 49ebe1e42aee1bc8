"""A biplot's arrows, with labels that keep clear of each other."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.plotting import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_LABEL = 24
_FONT = 9  # points


def draw_arrows(ax: "Axes", tips: Floats, names: pd.Index, most: int, colour: str) -> None:
    """Of very many variables, only the longest arrows can be read."""
    longest = np.argsort(-np.hypot(*tips.T), kind="stable")[:most]
    if len(longest) < len(tips):
        ax.set_title(f"The {len(longest)} longest of {len(tips):,} arrows", size="medium")
    if not len(longest):
        return
    tips, labels = tips[longest], [_shortened(str(name)) for name in names[longest]]
    ax.update_datalim(tips)
    # Roughly, for the layout is not yet known: the data's units in a point of type.
    points = 72 * np.array(ax.get_position().size) * np.array(ax.figure.bbox.size) / ax.figure.dpi
    unit = 1.25 * (ax.dataLim.size / points).max()
    sizes = unit * _FONT * np.array([(0.62 * len(label) + 0.3, 1.15) for label in labels])
    places = _clear_places(tips, sizes)
    for label, tip, place, size in zip(labels, tips, places, sizes, strict=True):
        arrow = {"arrowstyle": "->", "color": colour, "shrinkA": 0, "shrinkB": 0, "linewidth": 0.9}
        ax.annotate("", tip, (0, 0), arrowprops=arrow)
        is_apart = (np.abs(place - tip) > size / 2 + size[1] / 2).any()
        leader = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.5} if is_apart else None
        look = {"color": colour, "size": _FONT, "ha": "center", "va": "center"}
        look["bbox"] = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        ax.annotate(literal(label), tip, place, arrowprops=leader, **look)  # type: ignore[arg-type]
    ax.update_datalim(np.vstack([places - sizes / 2, places + sizes / 2]))
    ax.autoscale_view()


def _shortened(label: str) -> str:
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"


def _clear_places(tips: Floats, sizes: Floats) -> Floats:
    """The middle of each label: just beyond its tip, or the nearest free place above or below."""
    directions = tips / np.maximum(np.abs(tips).max(axis=1, keepdims=True), 1e-300)
    places = tips + directions * sizes / 2
    steps = np.outer(np.arange(2 * len(tips) + 1) / 2, [1, -1]).ravel()
    for at in range(1, len(tips)):
        tried = places[at] + np.outer(steps, [0, sizes[at, 1]])
        overlaps = np.abs(tried[:, None] - places[:at]) < 0.999 * (sizes[at] + sizes[:at]) / 2
        places[at] = tried[overlaps.all(axis=2).any(axis=1).argmin()]
    return places
