"""The scatter plot matrix."""

from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import (
    Floats,
    Table,
    is_numeric,
)
from statmine._core.errors import InputError
from statmine._core.plotting import axes_or_new, literal
from statmine.descriptive._groups import split_rows
from statmine.descriptive._histogram import hist
from statmine.descriptive._input import numbers, scored_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PANELS, _MOST_GROUPS = 20, 40
_MARKERS = "o^sD"


def pairs(data: Table, ax: "Axes | None" = None, *, by: Any = None) -> "Axes":
    """R's ``pairs``: each numeric column against each other, with histograms on the diagonal.

    `by` colours the points by group, as in `describe`. The panels are ``ax.child_axes``, by row.

    >>> from statmine.datasets import load
    >>> len(pairs(load("iris"), by="Species").child_axes)
    16
    """
    frame = scored_frame(data, "`data`")
    levels: Any = [()]
    groups: list[Any] = [slice(None)]
    if by is not None:
        frame, levels, groups = split_rows(frame, by)
    columns = {name: numbers(column) for name, column in frame.items() if is_numeric(column)}
    size = len(columns)
    if not 2 <= size <= _MOST_PANELS:
        raise InputError(f"`data` has {size} numeric columns; choose from 2 to {_MOST_PANELS}.")
    if not 1 <= len(groups) <= _MOST_GROUPS:
        raise InputError(f"`by` gives {len(groups):,} groups; use from 1 to {_MOST_GROUPS}.")
    ax = axes_or_new(ax, (min(2 + 1.5 * size, 14),) * 2)
    ax.set_axis_off()
    for (row, (name, y)), (place, x) in product(
        enumerate(columns.items()), enumerate(columns.values())
    ):
        panel = ax.inset_axes((place / size, 1 - (row + 1) / size, 0.94 / size, 0.94 / size))
        if row == place:
            _diagonal(panel, x, name)
        else:
            _scatter(panel, x, y, groups)
        panel.set_xlim(_limits(x))
        panel.tick_params(labelsize="x-small", labelbottom=row == size - 1, labelleft=place == 0)
    ax.child_axes[size - 1].yaxis.tick_right()  # the first row has a histogram on its left
    ax.child_axes[size - 1].tick_params(labelright=True)
    if by is not None:
        labels = [", ".join(map(literal, level)) for level in levels]
        lines = ax.child_axes[1].lines
        ax.legend(
            lines, labels, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False
        )
    return ax


def _scatter(panel: "Axes", x: Floats, y: Floats, groups: list[Any]) -> None:
    for number, rows in enumerate(groups):
        panel.plot(x[rows], y[rows], _MARKERS[number // 10], color=f"C{number}", ms=3, alpha=0.7)
    panel.set_ylim(_limits(y))


def _diagonal(panel: "Axes", values: Floats, name: Any) -> None:
    if np.isfinite(values).any():
        histogram = hist(values)
        histogram.plot(panel)
        panel.set(ylim=(0, 1.4 * histogram.counts.max()), ylabel="")
    panel.set_yticks([])
    panel.text(0.5, 0.95, literal(name), ha="center", va="top", transform=panel.transAxes)


def _limits(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    margin = 0.06 * (high - low or abs(low) or 1)
    return low - margin, high + margin
