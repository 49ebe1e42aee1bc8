"""R's kernel density estimate."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_series, as_weights
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine._core.plotting import axes_or_new, axis_label
from statmine._core.printing import format_number
from statmine._core.result import Result, frozen
from statmine.descriptive._bandwidth import bandwidth_of
from statmine.descriptive._input import numbers, refuse_missing, sorted_finite
from statmine.descriptive._left_out import left_out, sample_text
from statmine.descriptive._pretty import check_span
from statmine.descriptive._summary import summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each kernel's shape from -1 to 1, and the variance of that shape.
_BOUNDED: dict[str, tuple[Callable[[Floats], Floats], float]] = {
    "epanechnikov": (lambda u: 3 / 4 * (1 - u * u), 1 / 5),
    "rectangular": (lambda u: np.full_like(u, 1 / 2), 1 / 3),
    "triangular": (lambda u: 1 - u, 1 / 6),
    "biweight": (lambda u: 15 / 16 * (1 - u * u) ** 2, 1 / 7),
    "cosine": (lambda u: (1 + np.cos(np.pi * u)) / 2, 1 / 3 - 2 / np.pi**2),
    "optcosine": (lambda u: np.pi / 4 * np.cos(np.pi * u / 2), 1 - 8 / np.pi**2),
}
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
    kernel: str = "gaussian",
    weights: Column | None = None,
    subdensity: bool = False,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3.0,
    na_rm: bool = False,
) -> Density:
    """A kernel estimate at `n` points, binned and convolved as by R's ``density``.

    Infinite values keep their share of the mass.

    Parameters
    ----------
    x
        Numbers.
    bw, adjust
        The kernel's standard deviation is their product. `bw` is a number, or a rule of
        `bandwidth`, which takes no account of `weights`.
    kernel
        "gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine" or
        "optcosine".
    weights, subdensity
        The values' masses. They are scaled to sum to 1, unless `subdensity` keeps them as R does.
    n, from_, to, cut
        The points. They reach `cut` bandwidths beyond the data, unless `from_` or `to` is given.
    na_rm
        Whether to drop missing values, which are otherwise refused.

    Examples
    --------
    >>> round(density([1, 2, 4, 8]).bw, 3)
    1.654
    """
    check_flags(na_rm=na_rm, subdensity=subdensity)
    check_choice(kernel, "kernel", ("gaussian", *_BOUNDED))
    if subdensity and weights is None:
        raise InputError("`subdensity` keeps `weights` as they are, but none were given.")
    column = as_series(x, "`x`")
    values = numbers(column)
    refuse_missing(values, na_rm)
    ordered = sorted_finite(values)
    mass = np.ones(len(values)) if weights is None else as_weights(weights, x, "`x`")
    heaviest = mass.max()
    mass = mass / heaviest
    if not (total := mass[~np.isnan(values)].sum()):
        raise InputError("`weights` is 0 wherever `x` is present, which leaves nothing to analyse.")
    if subdensity and not math.isclose(mass.sum() * heaviest, 1, rel_tol=1.5e-8):
        total = 1 / heaviest  # but weights that summed to 1 still do without the missing values
    width = check_number(adjust, "adjust", 0, strict=True) * (
        bandwidth_of(ordered, bw, "bw")
        if isinstance(bw, str)
        else check_number(bw, "bw", 0, strict=True)
    )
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
    bins = _binned((values[inside] - start) / step, mass[inside], len(grid))
    heights = _smoothed(bins, step / width, kernel)
    points = np.linspace(low, high, n)
    y = np.interp(points, grid, heights) / total / width
    return Density(points, y, width, len(ordered), column.name, *left_out(values, ordered))


def _binned(positions: Floats, mass: Floats, size: int) -> Floats:
    """Each value's mass, shared between the two nearest bins."""
    below = np.floor(positions)
    upper, bins = mass * (positions - below), (below.astype(np.intp) + 1).clip(0, size)
    totals = np.bincount(bins, mass - upper, size + 2) + np.bincount(bins + 1, upper, size + 2)
    return totals[1:-1].astype(np.float64)


def _smoothed(bins: Floats, step: float, kernel: str) -> Floats:
    """Convolved with a kernel of variance 1. Padding keeps the ends from wrapping round."""
    size = 2 * len(bins)
    lags = np.minimum(np.arange(size), size - np.arange(size)) * min(step, 40)
    if kernel == "gaussian":
        heights = np.exp(-0.5 * lags * lags) / math.sqrt(2 * math.pi)
    else:
        shape, variance = _BOUNDED[kernel]
        u = lags * math.sqrt(variance)
        heights = np.where(u < 1, shape(u) * math.sqrt(variance), 0)
    return np.fft.irfft(np.fft.rfft(bins, size) * np.fft.rfft(heights))[: len(bins)].clip(0)
