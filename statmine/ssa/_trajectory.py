"""The trajectory matrix, which is never formed: its products are correlations."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from statmine._core.columns import Floats
from statmine._core.threads import map_threads, spans
from statmine.ssa._fourier import Fourier, Spectrum, fourier_for

EPSILON = float(np.finfo(float).eps)
_CELLS_PER_BATCH = 2**15
_CELLS_HALVED = 2**18


class Trajectory:
    """The matrix whose columns are every `window` consecutive values of each channel in turn.

    `values` is (channel, time). Left vectors are (component, window), and right vectors are
    (component, channel, width). It holds work space, so threads must not share one.
    """

    def __init__(self, values: Floats, window: int) -> None:
        self.values, self.window = values, window
        self.channels, self.length = values.shape
        self.width = self.length - window + 1

    @cached_property
    def weights(self) -> Floats:
        """How often each time appears in the matrix."""
        rising = np.arange(1.0, self.length + 1)
        return np.minimum(np.minimum(rising, rising[::-1]), min(self.window, self.width))

    @cached_property
    def frobenius_norm(self) -> float:
        return float(np.sqrt(np.einsum("ct,ct,t->", self.values, self.values, self.weights)))

    @cached_property
    def norm_bound(self) -> float:
        """At least the largest singular value: the matrix is part of a circulant one."""
        peaks = np.abs(self._spectra).reshape(self.channels, -1).max(axis=1)
        return min(float(np.linalg.norm(peaks)), self.frobenius_norm)

    @property
    def negligible(self) -> float:
        """Singular values up to this size are rounding error."""
        return EPSILON * max(self.window, self.width, 16) * self.frobenius_norm

    def times(self, right: Floats) -> Floats:
        """The matrix times one right vector. The result lasts until the next product."""
        return self._fourier.correlate(right, self._spectra, summed=True)[0, : self.window]

    def transposed_times(self, left: Floats) -> Floats:
        """The transpose times left vectors. The result lasts until the next product."""
        return self._fourier.correlate(left[..., None, :], self._spectra)[..., : self.width]

    def project(self, vectors: Floats) -> Floats:
        """The principal components: each column's coordinates on the left `vectors`."""
        projections = np.empty((len(vectors), self.channels, self.width))
        for batch in self._batches(len(vectors)):
            projections[batch] = self.transposed_times(vectors[batch])
        return projections

    def reconstruct(self, vectors: Floats) -> Floats:
        """Project on the span of `vectors` and average the antidiagonals: (channel, time)."""
        spectra = self._spectra

        def add_up(part: Floats) -> Spectrum:
            total = np.zeros_like(spectra)
            for terms in self._term_spectra(part):
                for term in terms:
                    total += term
            return total

        # Until a series is very long, threads gain more from whole transforms than from parts.
        halved = self.values.size <= _CELLS_HALVED < len(vectors) * self.values.size
        totals = map_threads(add_up, np.array_split(vectors, 2) if halved else [vectors])
        return self._averaged(sum(totals[1:], totals[0]))

    def elementary(self, vectors: Floats) -> Iterator[Floats]:
        """The reconstruction from each of `vectors` alone."""
        for terms in self._term_spectra(vectors):
            yield from self._averaged(terms)

    @cached_property
    def _fourier(self) -> Fourier:
        return fourier_for(self.length)

    @cached_property
    def _spectra(self) -> Spectrum:
        return self._fourier.forward(self.values).copy()

    def _term_spectra(self, vectors: Floats) -> Iterator[Spectrum]:
        """The spectra of the antidiagonal sums of each rank-one term, a batch at a time."""
        spectra, one, other = self._spectra, fourier_for(self.length), fourier_for(self.length)
        for batch in self._batches(len(vectors)):
            left = one.forward(vectors[batch, None])
            projections = other.inverse(left.conj() * spectra)[..., : self.width]
            terms = other.forward(projections)
            terms *= left
            yield terms

    def _averaged(self, spectrum: Spectrum) -> Floats:
        return self._fourier.inverse(spectrum)[..., : self.length] / self.weights

    def _batches(self, count: int) -> list[slice]:
        return [slice(*span) for span in spans(count, _CELLS_PER_BATCH // self.values.size)]
