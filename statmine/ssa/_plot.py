"""Draw what has been computed. A plot of several panels draws them inside its one axes."""

import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statmine._core.columns import Floats, Integers
from statmine._core.heat_map import heat_map
from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANELS_ACROSS = 5
_LEAST_HISTORY = 200
_MOST_IN_LEGEND = 10


def singular_values(sigma: pd.Series, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax)
    ax.semilogy(sigma.index, sigma, marker="o", markersize=4, linewidth=1)
    ax.set(xlabel="component", ylabel="singular value")
    ax.locator_params(axis="x", integer=True)
    return ax


def vectors(rows: Floats, contributions: pd.Series, ax: "Axes | None") -> "Axes":
    ax, panels = _grid(len(rows), ax)
    for panel, row, (number, share) in zip(panels, rows, contributions.items(), strict=True):
        panel.axhline(0, color="0.8", linewidth=0.8)
        panel.plot(row, linewidth=1)
        panel.set_title(f"{number} ({100 * share:.3g}%)", fontsize="small", pad=3)
    return ax


def paired(rows: Floats, numbers: Integers, ax: "Axes | None") -> "Axes":
    ax, panels = _grid(len(rows) - 1, ax)
    for first, panel in enumerate(panels):
        panel.plot(rows[first], rows[first + 1], linewidth=0.8)
        panel.set_title(f"{numbers[first]} and {numbers[first + 1]}", fontsize="small", pad=3)
        panel.set_box_aspect(1)
    return ax


def correlations(table: pd.DataFrame, ax: "Axes | None") -> "Axes":
    return heat_map(table.abs(), "absolute w-correlation", ax, cmap="Greys", vmin=0, origin="lower")


def components(parts: Sequence[tuple[Hashable, Any]], ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (8, 1 + 0.9 * len(parts)))
    ax.set_axis_off()
    height = 1 / len(parts)
    for row, (name, part) in enumerate(parts, 1):
        panel = ax.inset_axes((0, 1 - row * height, 1, 0.88 * height))
        lines = panel.plot(_times(part.index), part.to_numpy(), linewidth=1)
        panel.set_ylabel(literal(name))
        panel.tick_params(labelbottom=row == len(parts), labelsize="small")
        if row == 1:
            _name_channels(panel, lines, part)
    return ax


def forecast(
    observed: Any, mean: Any, lower: Any, upper: Any, title: str, ax: "Axes | None"
) -> "Axes":
    ax = axes_or_new(ax, (8, 4))
    first = max(len(observed) - max(_LEAST_HISTORY, 5 * len(mean)), 0)
    past, future = _times(observed.index)[first:], _times(mean.index)
    lines = ax.plot(past, observed.to_numpy()[first:], linewidth=1)
    for channel, line in enumerate(lines):
        colour = line.get_color() if len(lines) > 1 else "C1"
        marker = "o" if len(mean) == 1 else ""
        ax.plot(future, _column(mean, channel), color=colour, linestyle="--", marker=marker)
        if lower is not None:
            band = _column(lower, channel), _column(upper, channel)
            ax.fill_between(future, *band, color=colour, alpha=0.25)
    ax.set_title(title)
    _name_channels(ax, lines, observed)
    return ax


def coefficients(by_lag: pd.Series, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (8, 4))
    ax.axhline(0, color="0.6", linewidth=0.8)
    ax.vlines(by_lag.index, 0, by_lag)
    ax.set(xlabel="lag", ylabel="coefficient")
    ax.locator_params(axis="x", integer=True)
    return ax


def roots(values: NDArray[np.complex128], ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (5, 5))
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 361))
    ax.plot(circle.real, circle.imag, color="0.7", linewidth=0.8)
    ax.plot(values.real, values.imag, "o", markersize=4)
    ax.set(xlabel="real part", ylabel="imaginary part", aspect="equal")
    return ax


def filled(series: Any, gaps: Any, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (8, 4))
    times = _times(series.index)
    lines = ax.plot(times, series.to_numpy(), linewidth=1)
    ax.plot(times, np.where(gaps, series, np.nan), "o", color="black", markersize=3)
    ax.set_title("Filled values are marked")
    _name_channels(ax, lines, series)
    return ax


def errors(table: pd.DataFrame, rank: int, rmse: float, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax)
    for window, column in table.items():
        ax.plot(column, marker=".", label=f"{window:,}")
    ax.plot(rank, rmse, "o", markersize=11, markerfacecolor="none", color="black")
    ax.set(xlabel="rank", ylabel="root mean square error", yscale="log" if rmse else "linear")
    ax.locator_params(axis="x", integer=True)
    # A few explosive forecasts would flatten the rest.
    if (top := 3 * np.nanmedian(table)) < np.nanmax(table) and rmse:
        ax.set_ylim(0.9 * rmse, top)
    ax.legend(title="window")
    return ax


def _grid(count: int, ax: "Axes | None") -> tuple["Axes", list["Axes"]]:
    across = min(count, _PANELS_ACROSS)
    down = math.ceil(count / across)
    ax = axes_or_new(ax, (1.8 * across + 0.4, 1.9 * down))
    ax.set_axis_off()
    cells = [divmod(cell, across) for cell in range(count)]
    return ax, [
        ax.inset_axes(
            (column / across, 1 - (row + 1) / down, 0.94 / across, 0.86 / down),
            xticks=[],
            yticks=[],
        )
        for row, column in cells
    ]


def _times(index: pd.Index) -> Any:
    """The labels as something that matplotlib can place, or else positions."""
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if index.dtype.kind == "m":
        return pd.TimedeltaIndex(index).total_seconds()
    placeable = index.dtype.kind in "iufM" or index.inferred_type in {"date", "datetime"}
    return index if placeable else np.arange(len(index))


def _column(data: Any, channel: int) -> Floats:
    return data.to_numpy().reshape(len(data), -1)[:, channel]


def _name_channels(ax: "Axes", lines: Sequence[Any], data: Any) -> None:
    if isinstance(data, pd.DataFrame) and len(lines) <= _MOST_IN_LEGEND:
        ax.legend(lines, map(literal, data.columns), fontsize="small", ncols=min(len(lines), 5))
