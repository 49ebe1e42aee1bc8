"""R's smoothed periodogram."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError
from statmine._core.memory import check_fits
from statmine._core.observed import check_squarable
from statmine._core.options import as_list, check_flags, check_integer, check_number
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.ssa import _plot
from statmine.ssa._series import Labelled, TimeSeries

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PEAKS = 5


@frozen
class Periodogram(Result):
    """`spec` is the spectral density at each of `freq`, in cycles per `frequency` steps.

    An estimate is about its density times a chi-square with `df` degrees of freedom, over `df`.
    For several channels, `coh` and `phase` hold each pair's squared coherency and phase.
    """

    freq: Floats
    spec: Labelled
    coh: pd.DataFrame | None
    phase: pd.DataFrame | None
    df: float
    bandwidth: float
    frequency: float
    n_obs: int

    def to_frame(self) -> pd.DataFrame:
        """A row for each frequency, with its period in steps and each channel's density."""
        spec = self.spec
        table = spec.to_frame("spec") if isinstance(spec, pd.Series) else spec
        table.insert(0, "period", self.frequency / self.freq, allow_duplicates=True)
        return table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The density on a log scale.

        Parameters
        ----------
        ax
            The axes to draw on; by default, a new figure's.
        """
        return _plot.spectrum(pd.DataFrame(self.spec), self._unit(), ax)

    def _unit(self) -> str:
        return "cycles a step" if self.frequency == 1 else f"cycles per {self.frequency:g} steps"

    def _text(self) -> str:
        table = self.to_frame()
        power = np.pad(table.to_numpy()[:, 1], 1)
        peaks = np.flatnonzero((power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:]))
        highest = peaks[np.argsort(-power[1:-1][peaks], kind="stable")[:_PEAKS]]
        return (
            f"Periodogram of {self.n_obs:,} values, in {self._unit()}: bandwidth "
            f"{self.bandwidth:.3g}, {self.df:.3g} degrees of freedom\n\n"
            f"Highest peaks:\n{frame_text(table.iloc[highest].rename(index='{:.4g}'.format))}"
        )


def periodogram(
    x: Column | Table,
    *,
    spans: int | Sequence[int] | None = None,
    taper: float = 0.1,
    pad: float = 0,
    fast: bool = True,
    demean: bool = False,
    detrend: bool = True,
    frequency: float | None = None,
) -> Periodogram:
    """Estimate the spectral density, as R's ``spec.pgram`` and ``spectrum`` do.

    Bloomfield (1976), Fourier Analysis of Time Series.

    Parameters
    ----------
    x
        An evenly spaced series with no gaps, or a table with a column for each channel.
    spans
        The odd widths of modified Daniell smoothers, applied in turn; by default, none.
    taper
        The share of each end that a split cosine bell tapers.
    pad
        Zeros to add, as a share of the length.
    fast
        Whether to pad further, to a length whose only factors are 2, 3 and 5.
    demean, detrend
        Whether to remove the mean, or the least-squares line.
    frequency
        The steps in a unit of time, as in R's ``ts``; by default, the season of the index's dates,
        or 1.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> float(periodogram(load("co2"), spans=[3, 3]).spec.idxmax())
    1.0
    """
    check_flags(fast=fast, demean=demean, detrend=detrend)
    series = TimeSeries.checked(x)
    taper, pad = check_number(taper, "taper", 0, 0.5), check_number(pad, "pad", 0, 100)
    given = series.calendar()[0] if frequency is None else frequency
    frequency = check_number(given, "frequency", 0, strict=True)
    channels, length = series.values.shape
    check_squarable(series.values.T, ["x"] if series.channels is None else list(series.channels))
    size = _padded_length(length + int(length * pad), fast)
    kernel = _daniell(spans, size)
    check_fits(24 * size * channels**2, "The cross-spectra", "Use fewer channels.")

    transforms = np.fft.fft(_tapered(series.values, taper, demean, detrend), size)
    around = np.arange(1 - len(kernel) // 2, size // 2 + len(kernel) // 2 + 1)
    kept_power, kept_squares = 1 - 5 * taper / 4, 1 - 93 * taper / 64

    def density(first: int, second: int) -> np.ndarray:
        products = transforms[first] * transforms[second].conj() / (length * frequency)
        products[0] = (products[1] + products[-1]) / 2
        return np.convolve(products.take(around, mode="wrap"), kernel, "valid")

    own = np.array([density(channel, channel).real for channel in range(channels)])
    index = pd.Index(np.arange(1, size // 2 + 1) * frequency / size, name="frequency")
    coh = phase = None
    if series.channels is not None and channels > 1:
        pairs = sorted(itertools.combinations(range(channels), 2), key=lambda pair: pair[::-1])
        cross, (first, second) = np.array([density(*pair) for pair in pairs]), np.transpose(pairs)
        names = series.channels.to_flat_index()
        labels = pd.MultiIndex.from_arrays([names[first], names[second]])
        with np.errstate(divide="ignore", invalid="ignore"):
            squares = (np.abs(cross) / own[first]) * (np.abs(cross) / own[second])
        coh, phase = (pd.DataFrame(part.T, index, labels) for part in (squares, np.angle(cross)))
    offsets = np.arange(len(kernel)) - len(kernel) // 2
    return Periodogram(
        index.to_numpy(),
        series.labelled(own / kept_power, index),
        coh,
        phase,
        float(2 / (kernel @ kernel) * kept_power**2 / kept_squares * length / size),
        float(np.sqrt((1 / 12 + offsets**2) @ kernel) * frequency / size),
        frequency,
        length,
    )


def _padded_length(length: int, fast: bool) -> int:
    from scipy.fft import next_fast_len

    return next_fast_len(length, real=True) if fast else length


def _daniell(spans: int | Sequence[int] | None, size: int) -> Floats:
    """Moving averages whose two ends have half weight, one after another."""
    kernel = np.ones(1)
    for span in [] if spans is None else as_list(spans):
        half = check_integer(span, "spans", 2, size) // 2
        kernel = np.convolve(kernel, np.convolve(np.ones(2 * half), [0.5, 0.5]) / (2 * half))
    if len(kernel) > size:
        raise InputError(f"`spans` cover {len(kernel):,} frequencies, of {size:,}. Lower them.")
    return kernel


def _tapered(values: Floats, taper: float, demean: bool, detrend: bool) -> Floats:
    length = values.shape[1]
    if demean or detrend:
        values = values - values.mean(axis=1, keepdims=True)
    if detrend:
        times = np.arange(length) - (length - 1) / 2
        values = values - np.outer(values @ times / (times @ times), times)
    ends = int(length * taper)
    bell = (1 - np.cos(np.pi * (np.arange(ends) + 0.5) / max(ends, 1))) / 2
    return values * np.concatenate([bell, np.ones(length - 2 * ends), bell[::-1]])
