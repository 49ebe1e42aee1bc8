"""Star plots."""

import math
from typing import TYPE_CHECKING

import numpy as np

from statmine._core.columns import (
    Column,
    Table,
)
from statmine._core.options import check_flags
from statmine._core.plotting import literal
from statmine.descriptive._glyphs import CELL, lay_out, read_glyphs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def stars(
    data: Table, ax: "Axes | None" = None, *, labels: Column | None = None, scale: bool = True
) -> "Axes":
    """R's ``stars``: a ray for each numeric column, anticlockwise from the right, and a key.

    Parameters
    ----------
    data
        A table. A missing value has no ray.
    ax
        The axes to draw on; by default new ones.
    labels
        A name for each row; by default the index.
    scale
        Whether to make each column run from 0 at its minimum to 1 at its maximum. Otherwise the
        values must lie there already.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> ax = stars(load("mtcars").iloc[:8, :7])
    """
    from matplotlib.collections import LineCollection, PolyCollection

    check_flags(scale=scale)
    values, names, titles = read_glyphs(data, labels, scale)
    angles = 2 * math.pi * np.arange(len(names)) / len(names)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    ax, centres = lay_out(ax, titles)
    # The key stands to the right of the first row, with room for its names.
    key = np.array([centres[:, 0].max() + 2 * CELL[0], 0.0])
    centres, values = (
        np.vstack([centres, key]),
        np.vstack([np.nan_to_num(values), np.ones(len(names))]),
    )
    tips = centres[:, None] + values[:, :, None] * rays
    spokes = np.stack([np.broadcast_to(centres[:, None], tips.shape), tips], axis=2).reshape(
        -1, 2, 2
    )
    ax.add_collection(
        PolyCollection(list(tips), facecolors="lightgray", edgecolors="black", lw=0.8)
    )
    ax.add_collection(LineCollection(list(spokes), colors="black", linewidths=0.4))
    for name, ray in zip(names, rays, strict=True):
        side = "center" if abs(ray[0]) < 0.1 else "left" if ray[0] > 0 else "right"
        x, y = key + 1.2 * ray
        ax.text(x, y, literal(name), ha=side, va="center", fontsize="x-small")
    ax.set_xlim(right=key[0] + CELL[0])
    return ax
