"""The scatter plot matrix.

All its panels lie in one axes, each in a unit square: separate axes would take ten times as long.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from statmine._core.columns import Floats, Table, is_numeric
from statmine._core.errors import InputError
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_numbers
from statmine.descriptive._groups import split_rows
from statmine.descriptive._histogram import hist
from statmine.descriptive._input import numbers, scored_frame
from statmine.descriptive._pretty import check_span, pretty_breaks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PANELS, _MOST_GROUPS, _LEGEND_COLUMNS = 20, 40, 5
_MARKERS = "o^sD"
# As shares of a panel's square.
_GAP, _TICK, _TALLEST_BAR = 0.03, 0.025, 0.7
_INCHES_PER_DIGIT, _INCHES_PER_LINE = 0.065, 0.25


class _Variable(NamedTuple):
    """A column, with the limits of its panels' squares."""

    name: Any
    values: Floats
    low: float
    high: float
    ticks: Floats

    @classmethod
    def of(cls, name: Any, values: Floats, n_ticks: int) -> Self:
        finite = values[np.isfinite(values)]
        least, most = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        margin = 0.08 * (most - least or abs(least) or 1)
        low, high = least - margin, most + margin
        check_span(low, high)
        ticks = pretty_breaks(low, high, n_ticks, 1)
        inside = (ticks > low + margin / 2) & (ticks < high - margin / 2)
        return cls(name, values, low, high, ticks[inside])

    @property
    def labels(self) -> list[str]:
        return format_numbers(self.ticks, 12)

    def place(self, values: Floats) -> Floats:
        """From 0 to 1 along a square."""
        return (values - self.low) / (self.high - self.low)


def pairs(data: Table, ax: "Axes | None" = None, *, by: Any = None) -> "Axes":
    """R's ``pairs``: each numeric column against each other, with histograms on the diagonal.

    Parameters
    ----------
    data
        A table.
    ax
        The axes to draw on; by default new ones.
    by
        Groups that colour the points, as in `describe`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> ax = pairs(load("iris"), by="Species")
    """
    frame = scored_frame(data, "`data`")
    levels: Any = []
    groups: list[Any] = [slice(None)]
    if by is not None:
        frame, levels, groups = split_rows(frame, by)
    columns = {name: numbers(column) for name, column in frame.items() if is_numeric(column)}
    size = len(columns)
    if not 2 <= size <= _MOST_PANELS:
        raise InputError(f"`data` has {size} numeric columns; choose from 2 to {_MOST_PANELS}.")
    if not 1 <= len(groups) <= _MOST_GROUPS:
        raise InputError(f"`by` gives {len(groups):,} groups; use from 1 to {_MOST_GROUPS}.")
    n_ticks = 4 if size < 5 else 3
    variables = [_Variable.of(name, values, n_ticks) for name, values in columns.items()]
    ax = _bare_axes(ax, variables, len(levels))
    _panels(ax, size)
    lines = [_points(ax, variables, rows, number) for number, rows in enumerate(groups)]
    for position, variable in enumerate(variables):
        _diagonal(ax, position, variable, "medium" if size < 12 else "x-small")
    _ticks(ax, variables)
    if by is not None:
        labels = [", ".join(map(literal, level)) for level in levels]
        place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)}
        ax.legend(lines, labels, ncols=_LEGEND_COLUMNS, frameon=False, **place)
    return ax


def _bare_axes(ax: "Axes | None", variables: list[_Variable], n_groups: int) -> "Axes":
    """The panel of column i against column j spans j to j + 1 across, and -i - 1 to -i upwards."""
    size = len(variables)
    digits = max((len(label) for variable in variables for label in variable.labels), default=0)
    side = 0.15 + _INCHES_PER_DIGIT * digits
    top = 0.4 + _INCHES_PER_LINE * math.ceil(n_groups / _LEGEND_COLUMNS)
    inches = min(2 + 1.1 * size, 14)
    ax = axes_or_new(ax, (inches + 2 * side, inches + side + top), (side, side, side, top))
    ax.set(xlim=(0, size), ylim=(-size, 0))
    ax.set_axis_off()
    return ax


def _panels(ax: "Axes", size: int) -> None:
    from matplotlib.collections import PolyCollection

    square = _GAP + (1 - 2 * _GAP) * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    frames = [square + np.array([across, -1 - down]) for down, across in np.ndindex(size, size)]
    ax.add_collection(PolyCollection(frames, facecolors="none", edgecolors="black", lw=0.8))


def _points(ax: "Axes", variables: list[_Variable], rows: Any, number: int) -> Any:
    places = np.array([variable.place(variable.values[rows]) for variable in variables])
    down, across = np.nonzero(~np.eye(len(variables), dtype=bool))
    x, y = places[across] + across[:, None], places[down] - 1 - down[:, None]
    marker = _MARKERS[number // 10]
    return ax.plot(x.ravel(), y.ravel(), marker, color=f"C{number}", ms=3.8, mew=0, alpha=0.7)[0]


def _diagonal(ax: "Axes", position: int, variable: _Variable, font: str) -> None:
    if np.isfinite(variable.values).any():
        histogram, floor = hist(variable.values), _GAP - 1 - position
        edges = np.clip(variable.place(histogram.breaks), _GAP, 1 - _GAP) + position
        tops = floor + _TALLEST_BAR * histogram.counts / histogram.counts.max()
        ax.fill(*_outline(edges, floor, tops), facecolor="lightgray", edgecolor="black", lw=0.8)
    name = literal(variable.name)
    ax.text(position + 0.5, -position - 2 * _GAP, name, ha="center", va="top", fontsize=font)


def _outline(edges: Floats, floor: float, tops: Floats) -> tuple[Floats, Floats]:
    """One path up, along and down each bar."""
    floors = np.full(len(tops), floor)
    x = np.column_stack([edges[:-1], edges[:-1], edges[1:], edges[1:]])
    return x.ravel(), np.column_stack([floors, tops, tops, floors]).ravel()


def _ticks(ax: "Axes", variables: list[_Variable]) -> None:
    """Along the bottom and the left; for the first row, whose left is a histogram, the right."""
    from matplotlib.collections import LineCollection

    size, marks = len(variables), []
    crowded = size > 8 or any(len(label) > 4 for item in variables for label in item.labels)
    style: dict[str, Any] = {"fontsize": "x-small", "clip_on": False}
    for position, variable in enumerate(variables):
        side, outwards = (_GAP, -_TICK) if position else (size - _GAP, _TICK)
        for tick, label in zip(variable.place(variable.ticks), variable.labels, strict=True):
            x, y, bottom = position + tick, tick - 1 - position, _GAP - size
            marks += [[(x, bottom), (x, bottom - _TICK)], [(side, y), (side + outwards, y)]]
            ax.text(
                x, bottom - 2 * _TICK, label, ha="center", va="top", rotation=90 * crowded, **style
            )
            aligned = "right" if position else "left"
            ax.text(side + 2 * outwards, y, label, ha=aligned, va="center", **style)
    ax.add_collection(LineCollection(marks, colors="black", linewidths=0.8, clip_on=False))
