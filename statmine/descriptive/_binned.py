"""Counts in adjoining classes, and their three charts."""

from typing import TYPE_CHECKING, Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.options import check_flags, check_optional_flags
from statmine._core.plotting import axes_or_new, axis_label
from statmine._core.result import Result, frozen
from statmine.descriptive._left_out import sample_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_OUTLINED = 200


@frozen
class Binned(Result):
    """Class i runs from ``breaks[i]`` to ``breaks[i + 1]``."""

    breaks: Floats
    counts: Integers
    name: Any
    missing: int
    infinite: int

    @property
    def mids(self) -> Floats:
        return self.breaks[:-1] / 2 + self.breaks[1:] / 2

    @property
    def density(self) -> Floats:
        return self.counts / self.counts.sum() / np.diff(self.breaks)

    @property
    def equidist(self) -> bool:
        widths, span = np.diff(self.breaks), self.breaks[-1] - self.breaks[0]
        return bool(np.isfinite(span) and np.ptp(widths) < 1e-7 * span)

    def plot(self, ax: "Axes | None" = None, *, freq: bool | None = None) -> "Axes":
        """R's histogram: of counts if `freq` or the classes are equal, and else of densities."""
        check_optional_flags(freq=freq)
        heights, label = self._heights(freq)
        ax = self._labelled(ax, label)
        ax.stairs(heights, self.breaks, fill=True, facecolor="lightgray", edgecolor="black", lw=0.8)
        if len(heights) <= _MOST_OUTLINED:
            walls = np.maximum(np.append(heights, 0), np.append(0, heights))
            ax.vlines(self.breaks, 0, walls, color="black", linewidth=0.8)
        return ax

    def plot_polygon(self, ax: "Axes | None" = None, *, freq: bool | None = None) -> "Axes":
        """The frequency polygon, through the midpoints and an empty class at each end."""
        check_optional_flags(freq=freq)
        heights, label = self._heights(freq)
        ax, mids = self._labelled(ax, label), self.mids
        ends = 2 * self.breaks[[0, -1]] - mids[[0, -1]]
        ax.plot(np.r_[ends[0], mids, ends[1]], np.r_[0, heights, 0], "o-")
        return ax

    def plot_ogive(self, ax: "Axes | None" = None, *, relative: bool = False) -> "Axes":
        """The ogive: the number, or the share, of the values up to each class boundary."""
        check_flags(relative=relative)
        totals = np.append(0, np.cumsum(self.counts))
        ax = self._labelled(ax, "Cumulative share" if relative else "Cumulative frequency")
        ax.plot(self.breaks, totals / totals[-1] if relative else totals, "o-")
        return ax

    def _heights(self, freq: bool | None) -> tuple[Any, str]:
        counted = self.equidist if freq is None else freq
        return (self.counts, "Frequency") if counted else (self.density, "Density")

    def _labelled(self, ax: "Axes | None", label: str) -> "Axes":
        ax = axes_or_new(ax)
        ax.set(xlabel=axis_label(self.name), ylabel=label)
        return ax

    def _sample(self) -> str:
        return sample_text(int(self.counts.sum()), self.missing, self.infinite)
