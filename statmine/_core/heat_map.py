"""A labelled matrix of correlations as a heat map."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ANNOTATED = 225
_MOST_TICKS = 50


def heat_map(matrix: pd.DataFrame, legend: str, ax: "Axes | None", **style: Any) -> "Axes":
    """`style` goes to ``imshow``, in place of a scale from -1 in red to 1 in blue."""
    height, width = (min(3.5 + 0.25 * size, 10) for size in matrix.shape)
    ax = axes_or_new(ax, (width + 1, height))
    ax.set_facecolor("0.6")  # shows through where a value is missing
    style = {"cmap": "RdBu", "vmin": -1, "vmax": 1, **style}
    image = ax.imshow(matrix, interpolation="nearest", aspect="auto", **style)
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label=legend)
    for axis, labels, rotation in ((ax.yaxis, matrix.index, 0), (ax.xaxis, matrix.columns, 90)):
        ticks = range(0, len(labels), -(-len(labels) // _MOST_TICKS))
        axis.set_ticks(
            ticks, [literal(labels[tick]) for tick in ticks], rotation=rotation, fontsize="small"
        )
    if matrix.size <= _MOST_ANNOTATED:
        for (i, j), value in np.ndenumerate(matrix.to_numpy()):
            text = "NA" if np.isnan(value) else f"{value:z.2f}"
            colour = "white" if abs(value) > 0.6 else "black"
            ax.text(j, i, text, ha="center", va="center", color=colour, fontsize="small")
    return ax
