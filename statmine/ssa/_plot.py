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
from statmine.ssa._dates import as_dates

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANELS_ACROSS = 5
_LEAST_HISTORY = 200
_MOST_IN_LEGEND = 10
_MOST_CHANNELS = 12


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
    panels = _stacked([name for name, _ in parts], ax)
    for panel, (_, part) in zip(panels, parts, strict=True):
        lines = panel.plot(_times(part.index), part.to_numpy(), linewidth=1)
        if panel is panels[0]:
            _name_channels(panel, lines, part)
    return ax


def forecast(
    observed: Any, mean: Any, bands: list[tuple[Any, Any]], title: str, ax: "Axes | None"
) -> "Axes":
    ax, panels = _channel_panels(observed, title, ax)
    first = max(len(observed) - max(_LEAST_HISTORY, 5 * len(mean)), 0)
    past, future = _times(observed.index)[first:], _times(mean.index)
    for channel, panel in enumerate(panels):
        panel.plot(past, _column(observed, channel)[first:], linewidth=1)
        marker = "o" if len(mean) == 1 else ""
        panel.plot(future, _column(mean, channel), color="C1", linestyle="--", marker=marker)
        for band in bands:
            lower, upper = (_column(side, channel) for side in band)
            panel.fill_between(future, lower, upper, color="C1", alpha=0.25)
    return ax


def backtest(observed: Any, cuts: Integers, paths: Floats, title: str, ax: "Axes | None") -> "Axes":
    """`paths` is (origin, mean and then each level's two bounds, channel, step)."""
    ax, panels = _channel_panels(observed, title, ax)
    times, steps = _times(observed.index), paths.shape[-1]
    first = max(cuts[0] - 2 * steps, 0)
    for channel, panel in enumerate(panels):
        panel.plot(times[first:], _column(observed, channel)[first:], linewidth=1, zorder=3)
        for cut, (mean, *bounds) in zip(cuts, paths[:, :, channel], strict=True):
            ahead = times[cut : cut + steps]
            panel.plot(ahead, mean, color="C1", linewidth=1, marker="o", markevery=[0], ms=3)
            for lower, upper in zip(bounds[::2], bounds[1::2], strict=True):
                panel.fill_between(ahead, lower, upper, color="C1", alpha=0.1)
    return ax


def spectrum(table: pd.DataFrame, label: str, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax, (8, 4))
    lines = ax.plot(table.index, table.to_numpy(), linewidth=1)
    scale = "log" if (table.to_numpy() > 0).any() else "linear"
    ax.set(xlabel=label, ylabel="spectral density", yscale=scale)
    _name_channels(ax, lines, table.squeeze(axis="columns"))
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


def _channel_panels(observed: Any, title: str, ax: "Axes | None") -> tuple["Axes", list["Axes"]]:
    """The axes themselves for one series, and otherwise a panel for each of the first channels."""
    names = list(observed.columns) if isinstance(observed, pd.DataFrame) else []
    if len(names) > _MOST_CHANNELS:
        title += f" (the first {_MOST_CHANNELS} of {len(names):,} series)"
    names = names[:_MOST_CHANNELS]
    ax = axes_or_new(ax, (8, max(4, 0.6 + 1.5 * len(names))))
    ax.set_title(title)
    return ax, _stacked(names, ax) if len(names) > 1 else [ax]


def _stacked(names: Sequence[Hashable], ax: "Axes") -> list["Axes"]:
    ax.set_axis_off()
    panels: list[Axes] = []
    for row, name in enumerate(names, 1):
        bounds = 0, 1 - row / len(names), 1, 0.88 / len(names)
        panels.append(ax.inset_axes(bounds, sharex=panels[0] if panels else None))
        panels[-1].set_ylabel(literal(name))
        panels[-1].tick_params(labelbottom=row == len(names), labelsize="small")
    return panels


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
    index = as_dates(index)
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
