"""R's default kernel density estimate."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_series, as_weights
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine._core.plotting import axes_or_new, axis_label
from statmine._core.printing import format_number
from statmine._core.result import Result, frozen
from statmine.descriptive._input import numbers, refuse_missing, sorted_finite
from statmine.descriptive._left_out import left_out, sample_text
from statmine.descriptive._moments import moments_of
from statmine.descriptive._order import iqr_of
from statmine.descriptive._pretty import check_span
from statmine.descriptive._summary import summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RULES = {"nrd0": 0.9, "nrd": 1.06}
_LEAST_BINS, _MOST_POINTS = 512, 1 << 22
_MARGIN = 4  # bandwidths that the bins reach beyond the points


@frozen
class Density(Result):
    """The density `y` at each of the points `x`, from `n` finite values and the bandwidth `bw`."""

    x: Floats
    y: Floats
    bw: float
    n: int
    name: Any
    missing: int
    infinite: int

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        ax = axes_or_new(ax)
        ax.plot(self.x, self.y)
        ax.set(xlabel=axis_label(self.name), ylabel="Density")
        return ax

    def _text(self) -> str:
        sample = sample_text(self.n, self.missing, self.infinite)
        heading = f"Density of {sample}; bandwidth {format_number(self.bw, 4)}"
        return f"{heading}\n{summary(self.to_frame())}"


def density(
    x: Column,
    *,
    bw: str | float = "nrd0",
    adjust: float = 1.0,
    weights: Column | None = None,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3.0,
    na_rm: bool = False,
) -> Density:
    """A Gaussian kernel estimate at `n` points, binned and convolved as by R's ``density``.

    The kernel's standard deviation is `adjust` times `bw`: a number, Silverman's rule ("nrd0") or
    Scott's ("nrd"). The points reach `cut` bandwidths beyond the data, unless `from_` or `to` is
    given. `weights` are scaled to sum to 1. Infinite values keep their share of the mass.

    >>> round(density([1, 2, 4, 8]).bw, 3)
    1.654
    """
    check_flags(na_rm=na_rm)
    column = as_series(x, "`x`")
    values = numbers(column)
    refuse_missing(values, na_rm)
    ordered = sorted_finite(values)
    mass = np.ones(len(values)) if weights is None else as_weights(weights, x, "`x`")
    mass = mass / mass.max()
    if not (total := mass[~np.isnan(values)].sum()):
        raise InputError("`weights` is 0 wherever `x` is present, which leaves nothing to analyse.")
    width = check_number(adjust, "adjust", 0, strict=True) * _bandwidth(ordered, bw)
    reach = check_number(cut, "cut", 0) * width
    low = ordered.item(0) - reach if from_ is None else check_number(from_, "from_")
    high = ordered.item(-1) + reach if to is None else check_number(to, "to", low)
    start, stop = low - _MARGIN * width, high + _MARGIN * width
    check_span(start, stop)
    if low > high or not stop > start:
        raise InputError("There is no range to estimate over. Check `from_`, `to` and `bw`.")
    n = check_integer(n, "n", 1, _MOST_POINTS)
    grid, step = np.linspace(start, stop, max(1 << (n - 1).bit_length(), _LEAST_BINS), retstep=True)
    inside = (values > start - step) & (values < stop + step)
    heights = _smoothed(
        _binned((values[inside] - start) / step, mass[inside], len(grid)), step / width
    )
    points = np.linspace(low, high, n)
    y = np.interp(points, grid, heights) / total / width
    return Density(points, y, width, len(ordered), column.name, *left_out(values, ordered))


def _bandwidth(ordered: Floats, bw: str | float) -> float:
    if not isinstance(bw, str):
        return check_number(bw, "bw", 0, strict=True)
    factor = _RULES[check_choice(bw, "bw", _RULES)]
    if len(ordered) < 2:
        raise InputError(
            "`x` needs two finite values to choose a bandwidth. Give a number as `bw`."
        )
    sd = moments_of(ordered).sd
    spread = min(sd, iqr_of(ordered) / 1.34) or sd or abs(ordered.item(0)) or 1
    return factor * spread * len(ordered) ** -0.2


def _binned(positions: Floats, mass: Floats, size: int) -> Floats:
    """Each value's mass, shared between the two nearest bins."""
    below = np.floor(positions)
    upper, bins = mass * (positions - below), (below.astype(np.intp) + 1).clip(0, size)
    totals = np.bincount(bins, mass - upper, size + 2) + np.bincount(bins + 1, upper, size + 2)
    return totals[1:-1].astype(np.float64)


def _smoothed(bins: Floats, step: float) -> Floats:
    """Convolved with the standard normal density. Padding keeps the ends from wrapping round."""
    size = 2 * len(bins)
    lags = np.minimum(np.arange(size), size - np.arange(size)) * min(step, 40)
    kernel = np.exp(-0.5 * lags * lags) / math.sqrt(2 * math.pi)
    return np.fft.irfft(np.fft.rfft(bins, size) * np.fft.rfft(kernel))[: len(bins)].clip(0)
