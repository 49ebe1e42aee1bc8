"""A correlation matrix as a heat map."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.result import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ANNOTATED = 15
_MOST_TICKS = 50


def heat_map(correlations: pd.DataFrame, ax: "Axes | None") -> "Axes":
    size = len(correlations)
    inches = min(3.5 + 0.25 * size, 10)
    ax = axes_or_new(ax, (inches + 1, inches))
    ax.set_facecolor("0.6")  # shows through where a pair has no estimate
    image = ax.imshow(correlations, cmap="RdBu", vmin=-1, vmax=1, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="Correlation")
    ticks = range(0, size, -(-size // _MOST_TICKS))
    labels = [literal(correlations.index[tick]) for tick in ticks]
    ax.set_xticks(ticks, labels, rotation=90)
    ax.set_yticks(ticks, labels)
    if size <= _MOST_ANNOTATED:
        for (i, j), value in np.ndenumerate(correlations.to_numpy()):
            text = "NA" if np.isnan(value) else f"{value:z.2f}"
            colour = "white" if abs(value) > 0.6 else "black"
            ax.text(j, i, text, ha="center", va="center", color=colour, fontsize="small")
    return ax
