"""The trajectory matrix, which is never formed: its products are correlations."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.threads import map_threads, spans
from statmine.ssa._fourier import Fourier, Spectrum, fourier_for

EPSILON = float(np.finfo(float).eps)
_CELLS_PER_BATCH = 2**15
_CELLS_HALVED = 2**18


def moving_sums(flags: Flags, window: int) -> Integers:
    """How many of each `window` consecutive flags are set, along the last axis."""
    totals: Integers = np.cumsum(flags, axis=-1, dtype=np.intp)
    sums = totals[..., window - 1 :].copy()
    sums[..., 1:] -= totals[..., :-window]
    return sums


def runs(flags: Flags) -> Integers:
    """The start and the stop of each run of set flags, as rows."""
    padded = np.concatenate([[False], flags, [False]])
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


class Trajectory:
    """The matrix whose columns are every `window` consecutive values of each channel in turn.

    `values` is (channel, time). Left vectors are (component, window), and right vectors are
    (component, channel, width). A window that holds a gap (NaN) is left out: its column is 0.
    The object holds work space, so threads must not share one.
    """

    def __init__(self, values: Floats, window: int) -> None:
        self.gaps, self.window = np.isnan(values), window
        self.channels, self.length = values.shape
        self.width = self.length - window + 1
        self.has_gaps = bool(self.gaps.any())
        self.values = np.where(self.gaps, 0, values) if self.has_gaps else values

    @cached_property
    def complete(self) -> Flags:
        """Which windows hold no gap, (channel, width)."""
        if not self.has_gaps:
            return np.ones((self.channels, self.width), bool)
        return moving_sums(self.gaps, self.window) == 0

    @cached_property
    def weights(self) -> Floats:
        """How often each value appears in the matrix, (channel, time)."""
        if self.has_gaps:
            padded = np.pad(self.complete, [(0, 0), (self.window - 1, self.window - 1)])
            return moving_sums(padded, self.window).astype(float)
        rising = np.arange(1.0, self.length + 1)
        weights = np.minimum(np.minimum(rising, rising[::-1]), min(self.window, self.width))
        return np.broadcast_to(weights, self.values.shape)

    @cached_property
    def frobenius_norm(self) -> float:
        return float(np.sqrt(np.einsum("ct,ct,ct->", self.values, self.values, self.weights)))

    @cached_property
    def norm_bound(self) -> float:
        """At least the largest singular value: the matrix is part of a circulant one."""
        peaks = np.abs(self._spectra).reshape(self.channels, -1).max(axis=1)
        return min(float(np.linalg.norm(peaks)), self.frobenius_norm)

    @property
    def negligible(self) -> float:
        """Singular values up to this size are rounding error."""
        return EPSILON * max(self.window, self.width, 16) * self.frobenius_norm

    def columns(self, channel: int, span: slice) -> Floats:
        """Some of a channel's complete windows, as rows."""
        windows = sliding_window_view(self.values[channel], self.window)[span]
        return windows[self.complete[channel, span]] if self.has_gaps else windows

    def times(self, right: Floats) -> Floats:
        """The matrix times one right vector. The result lasts until the next product."""
        right = right * self.complete if self.has_gaps else right
        return self._fourier.correlate(right, self._spectra, summed=True)[0, : self.window]

    def transposed_times(self, left: Floats) -> Floats:
        """The transpose times left vectors. The result lasts until the next product."""
        products = self._fourier.correlate(left[..., None, :], self._spectra)[..., : self.width]
        return products * self.complete if self.has_gaps else products

    def project(self, vectors: Floats) -> Floats:
        """The principal components: each column's coordinates on the left `vectors`."""
        projections = np.empty((len(vectors), self.channels, self.width))
        for batch in self._batches(len(vectors)):
            projections[batch] = self.transposed_times(vectors[batch])
        return projections

    def reconstruct(self, vectors: Floats, principal: Floats | None = None) -> Floats:
        """Average the antidiagonals of a sum of rank-one terms: (channel, time).

        The terms pair the left `vectors` with their `principal` components, by default the
        matrix's projections. A time that no window covers is NaN.
        """
        spectra = self._spectra

        def add_up(part: slice) -> Spectrum:
            total = np.zeros_like(spectra)
            rights = None if principal is None else principal[part]
            for terms in self._term_spectra(vectors[part], rights):
                for term in terms:
                    total += term
            return total

        # Until a series is very long, threads gain more from whole transforms than from parts.
        halved = self.values.size <= _CELLS_HALVED < len(vectors) * self.values.size
        middle = len(vectors) // 2
        totals = map_threads(
            add_up, [slice(middle), slice(middle, None)] if halved else [slice(None)]
        )
        return self._averaged(sum(totals[1:], totals[0]))

    def elementary(self, vectors: Floats, principal: Floats | None = None) -> Iterator[Floats]:
        """The reconstruction from each of `vectors` alone."""
        for terms in self._term_spectra(vectors, principal):
            yield from self._averaged(terms)

    @cached_property
    def _fourier(self) -> Fourier:
        return fourier_for(self.length)

    @cached_property
    def _spectra(self) -> Spectrum:
        return self._fourier.forward(self.values).copy()

    def _term_spectra(self, vectors: Floats, principal: Floats | None) -> Iterator[Spectrum]:
        """The spectra of the antidiagonal sums of each rank-one term, a batch at a time."""
        spectra, one, other = self._spectra, fourier_for(self.length), fourier_for(self.length)
        for batch in self._batches(len(vectors)):
            left = one.forward(vectors[batch, None])
            if principal is None:
                right = other.inverse(left.conj() * spectra)[..., : self.width]
                right = right * self.complete if self.has_gaps else right
            else:
                right = principal[batch]
            terms = other.forward(right)
            terms *= left
            yield terms

    def _averaged(self, spectrum: Spectrum) -> Floats:
        weights = np.where(self.weights, self.weights, np.nan) if self.has_gaps else self.weights
        return self._fourier.inverse(spectrum)[..., : self.length] / weights

    def _batches(self, count: int) -> list[slice]:
        return [slice(*span) for span in spans(count, _CELLS_PER_BATCH // self.values.size)]
