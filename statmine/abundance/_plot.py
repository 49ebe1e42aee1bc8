"""Drawing. Everything here is given its numbers."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats
from statmine._core.plotting import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_IN_LEGEND = 10
_MOST_TICKS = 30
_MOST_CHARACTERS = 56  # along an axis


def observed_and_fitted(ax: "Axes | None", table: pd.DataFrame, title: str, axis: str) -> "Axes":
    ax = axes_or_new(ax)
    positions = np.arange(len(table))
    ax.bar(positions, table["observed"], color="0.8", edgecolor="0.4", label="Observed")
    ax.plot(positions, table["expected"], "o", label=title)
    _label_positions(ax, table.index)
    ax.set(xlabel=axis, ylabel="Species")
    ax.legend()
    return ax


def ranked_counts(ax: "Axes | None", counts: Floats, frequencies: Floats, label: object) -> "Axes":
    """One step for each distinct count, however many species share it."""
    ax = axes_or_new(ax)
    edges = np.append(0, np.cumsum(frequencies[::-1])) + 0.5
    ax.stairs(counts[::-1], edges, baseline=None, linewidth=1.5, label=literal(label))
    ax.set(xlabel="Species rank", ylabel="Abundance", yscale="log")
    _plain_log_ticks(ax)
    return ax


def fitted_ranks(ax: "Axes", ranks: Floats, counts: Floats, title: str) -> "Axes":
    ax.plot(ranks, counts, color="C1", label=title)
    ax.legend()
    return ax


def profile(
    ax: "Axes | None", logliks: pd.Series, estimate: float, cutoff: float, level: float
) -> "Axes":
    ax = axes_or_new(ax)
    ax.plot(logliks.index, logliks)
    ax.axhline(cutoff, color="0.4", linestyle="--", label=f"{100 * level:g}% cut-off")
    if np.isfinite(estimate):
        ax.axvline(estimate, color="0.4", linestyle=":", label="Estimate")
    scale = _scale(logliks.index.to_numpy())
    ax.set(xlabel="Diversity", ylabel="Profile log-likelihood", xscale=scale)
    ax.legend()
    return ax


def estimates(
    ax: "Axes | None", table: pd.DataFrame, label: str, name: str = "diversity"
) -> "Axes":
    """Points with intervals. A huge or infinite value runs off the top, marked by a triangle."""
    ax = axes_or_new(ax)
    values = table[[name, "conf_low", "conf_high"]].to_numpy()
    finite = np.where(np.isfinite(values), values, 1.0)
    top = min(1.5 * finite.max(), 100 * finite[:, :2].max())
    estimate, low, high = np.minimum(values, top).T
    positions = np.arange(len(table))
    ax.vlines(positions, low, high, color="0.5")
    ax.plot(positions[estimate < top], estimate[estimate < top], "o")
    if (high == top).any():
        ax.plot(positions[high == top], high[high == top], "^", color="0.5", label="Off the scale")
        ax.legend()
    _label_positions(ax, table.index)
    ax.set(xlabel=label, ylabel=name.capitalize(), yscale=_scale(np.append(low[low < top], top)))
    return ax


def curves(ax: "Axes | None", table: pd.DataFrame, title: str, labelled: bool) -> "Axes":
    """A line for each site, with its name at its end if `labelled`."""
    ax = axes_or_new(ax)
    sites = table.groupby("site", sort=False, dropna=False)
    for number, (site, rows) in enumerate(sites):
        x, y = rows["sample"].to_numpy(), rows["estimate"].to_numpy()
        band = list(rows[["conf_low", "conf_high"]].to_numpy().T) if "conf_low" in rows else None
        within = int((~rows["extrapolated"]).sum())
        dot = np.arange(len(x)) == within - 1
        curve(ax, x, y, band, within, dot, f"C{number}", literal(site))
        if labelled and len(sites) > 1:
            label_end(ax, x[-1], y[-1], literal(site), f"C{number}")
    ax.set(xlabel="Individuals", ylabel=title)
    if labelled and 1 < len(sites) <= MOST_IN_LEGEND:
        ax.legend()
    return ax


def curve(
    ax: "Axes",
    x: Floats,
    y: Floats,
    band: list[Floats] | None,
    within: int,
    dot: Flags,
    color: str,
    label: str | None,
) -> None:
    """A line that is solid for its first `within` points, and dashed from there on."""
    ax.plot(x[:within], y[:within], color=color, label=label)
    ax.plot(x[max(within - 1, 0) :], y[max(within - 1, 0) :], "--", color=color)
    ax.plot(x[dot], y[dot], "o", color=color)
    if band is not None:
        ax.fill_between(x, band[0], band[1], color=color, alpha=0.2, linewidth=0)


def label_end(ax: "Axes", x: float, y: float, text: str, color: str) -> None:
    place: dict[str, Any] = {"xytext": (5, 0), "textcoords": "offset points", "va": "center"}
    ax.annotate(text, (x, y), color=color, fontsize="small", **place)
    ax.margins(x=0.1)


def _plain_log_ticks(ax: "Axes") -> None:
    """1, 2, 5, 10 and so on, as in R. Typesetting powers of ten would double the drawing time."""
    from matplotlib.ticker import LogLocator

    low, high = ax.dataLim.intervaly
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()


def _label_positions(ax: "Axes", labels: pd.Index) -> None:
    shown = np.arange(len(labels))[:: len(labels) // _MOST_TICKS + 1]
    texts = [literal(label) for label in labels[shown]]
    crowded = len(texts) * max(map(len, texts)) > _MOST_CHARACTERS
    ax.set_xticks(shown, texts, rotation=90 * crowded)


def _scale(values: Floats) -> str:
    return "log" if len(values) and values.max() > 10 * values.min() else "linear"
