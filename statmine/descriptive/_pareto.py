"""The Pareto chart."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import (
    Column,
    Floats,
    as_factor,
    as_floats,
    as_series,
    kind_of,
)
from statmine._core.errors import InputError
from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 50


def pareto(x: Column, ax: "Axes | None" = None) -> "Axes":
    """Bars from the commonest category to the rarest, under a line of their running total.

    Parameters
    ----------
    x
        A category for each observation, or a Series or dict of totals by category. Past 50 bars,
        the rarest are pooled as "(Other)".
    ax
        The axes to draw on; by default new ones.

    Examples
    --------
    >>> ax = pareto({"Slamming": 12478, "Rates": 4473, "Cramming": 1214, "Marketing": 1007})
    """
    column = as_series(x, "`x`")
    if kind_of(column) == "numeric":
        labels, totals = column.index, as_floats(column, "`x`")
    else:
        factor = as_factor(column, "`x`")
        labels, totals = factor.levels, factor.counts().astype(float)
    if (totals < 0).any() or not totals.any():
        raise InputError("`x` must have totals of 0 or more, and at least one above 0.")
    order = np.argsort(-totals, kind="stable")
    heights, names = totals[order], list(labels[order[:_MOST_BARS]])
    if len(heights) > _MOST_BARS:
        heights, names[-1] = np.add.reduceat(heights, np.arange(_MOST_BARS)), "(Other)"
    return cumulative_bars(names, heights, ax)


def cumulative_bars(labels: Sequence[Any], heights: Floats, ax: "Axes | None") -> "Axes":
    """Bars in the order given, under a line of their running total."""
    step = -(-len(heights) // _MOST_BARS) or 1
    names = [literal(label) for label in labels[::step]]
    ax, positions, total = axes_or_new(ax), np.arange(len(heights)), heights.sum() or 1
    ax.bar(positions, heights, color="lightgray", edgecolor="black", linewidth=0.8)
    ax.plot(positions, np.cumsum(heights), "o-" if step == 1 else "-")
    ax.set_xticks(positions[::step], names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_ylabel("Frequency")
    conversions: Any = (lambda y: y / total * 100, lambda percent: percent / 100 * total)
    percent = ax.secondary_yaxis("right", conversions)
    percent.set_ylabel("Cumulative percent")
    return ax
