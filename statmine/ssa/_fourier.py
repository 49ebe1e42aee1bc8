"""Cyclic correlation and convolution of real sequences, on all cores when they are long."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from statmine._core.columns import Floats
from statmine._core.threads import map_threads, spans

Spectrum: TypeAlias = NDArray[np.complex128]
Outcome = TypeVar("Outcome")

_FAST_LENGTHS = sorted(2**a * 3**b * 5**c for a in range(32) for b in range(3) for c in range(14))
_SHORTEST_SPLIT = 8000
_MOST_CELLS_PER_TASK = 2**17


def map_parts(function: Callable[[slice], Outcome], length: int, most: int) -> list[Outcome]:
    """Apply `function` to equal slices of `length`: one, or an even number of at most `most`."""
    if length <= most:
        return [function(slice(0, length))]
    count = 2 * math.ceil(length / (2 * max(most, 1)))
    return map_threads(function, [slice(*span) for span in spans(length, -(-length // count))])


def fourier_for(length: int) -> "Fourier":
    """Transforms along the last axis, padded with zeros to at least `length`.

    A result lasts only until the object's next call, and each thread needs its own object.
    """
    if length < _SHORTEST_SPLIT:
        return Fourier(_fast_length(length))
    return _SplitFourier(*_table_shape(length))


class Fourier:
    def __init__(self, size: int) -> None:
        self._size = size

    def forward(self, values: Floats) -> Spectrum:
        return np.fft.rfft(values, self._size)

    def inverse(self, spectrum: Spectrum) -> Floats:
        """The sequences with this spectrum, which may be overwritten."""
        return np.fft.irfft(spectrum, self._size)

    def correlate(self, values: Floats, spectra: Spectrum, *, summed: bool = False) -> Floats:
        """Slide (..., channel, time) along each channel's sequence, given by its spectrum.

        `values` may have one channel that stands for all. `summed` adds up the channels.
        """
        product = self.forward(values).conj() * spectra
        if summed and len(spectra) > 1:
            product = product.sum(axis=-2, keepdims=True)
        return self.inverse(product)


class _SplitFourier(Fourier):
    """Bailey's four-step method: down the columns of a table, a twiddle, and along its rows.

    Batches of short transforms vectorise, stay in the cache and divide among threads. The spectrum
    stays in the table's order, which multiplying and transforming back do not mind. Fresh memory
    would cost more than the arithmetic, so buffers are reused.
    """

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__(rows * columns)
        self._rows, self._columns = rows, columns
        self._buffers: dict[tuple[object, ...], NDArray[Any]] = {}
        self._twiddle = _twiddle(rows, columns)
        self._untwiddle = self._twiddle.conj() / self._size  # spares both inverses their scaling

    def forward(self, values: Floats) -> Spectrum:
        half = self._down_columns(values)
        self._each_band(lambda band: self._along_rows(half, band), half)
        return half

    def inverse(self, spectrum: Spectrum) -> Floats:
        self._each_band(lambda band: self._back_along_rows(spectrum, band), spectrum)
        return self._up_columns(spectrum)

    def correlate(self, values: Floats, spectra: Spectrum, *, summed: bool = False) -> Floats:
        half = self._down_columns(values)
        product = self._buffer((*half.shape[:-3], *spectra.shape), complex)
        result = product[..., :1, :, :] if summed else product

        def filter_band(band: slice) -> None:
            self._along_rows(half, band)
            cells = np.conjugate(half[..., band, :], out=product[..., band, :])
            cells *= spectra[:, band]
            if summed and len(spectra) > 1:
                result[..., 0, band, :] = cells.sum(axis=-3)
            self._back_along_rows(result, band)

        self._each_band(filter_band, product)
        return self._up_columns(result)

    def _down_columns(self, values: Floats) -> Spectrum:
        batch = values.shape[:-1]
        table = self._buffer((*batch, self._rows, self._columns), float)
        half = self._buffer((*batch, self._rows // 2 + 1, self._columns), complex)
        padded = table.reshape(*batch, -1)
        padded[..., : values.shape[-1]] = values
        padded[..., values.shape[-1] :] = 0
        self._each_strip(lambda s: np.fft.rfft(table[..., s], axis=-2, out=half[..., s]), table)
        return half

    def _up_columns(self, half: Spectrum) -> Floats:
        batch, rows = half.shape[:-2], self._rows
        table = self._buffer((*batch, rows, self._columns), float)
        self._each_strip(
            lambda s: np.fft.irfft(half[..., s], rows, -2, "forward", table[..., s]), table
        )
        return table.reshape(*batch, -1)

    def _along_rows(self, half: Spectrum, band: slice) -> None:
        cells = half[..., band, :]
        cells *= self._twiddle[band]
        np.fft.fft(cells, out=cells)

    def _back_along_rows(self, half: Spectrum, band: slice) -> None:
        cells = half[..., band, :]
        np.fft.ifft(cells, norm="forward", out=cells)
        cells *= self._untwiddle[band]

    def _each_strip(self, function: Callable[[slice], object], table: Floats) -> None:
        most = _MOST_CELLS_PER_TASK * self._columns // table.size
        map_parts(function, self._columns, max(most, 32))

    def _each_band(self, function: Callable[[slice], object], half: Spectrum) -> None:
        height = half.shape[-2]
        map_parts(function, height, max(_MOST_CELLS_PER_TASK * height // (2 * half.size), 2))

    def _buffer(self, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
        if (shape, dtype) not in self._buffers:
            self._buffers[shape, dtype] = np.empty(shape, dtype)
        return self._buffers[shape, dtype]


def _fast_length(least: int) -> int:
    return _FAST_LENGTHS[bisect_left(_FAST_LENGTHS, least)]


@lru_cache(maxsize=64)
def _table_shape(length: int) -> tuple[int, int]:
    """The smallest, then the squarest, table of fast lengths that holds `length` values."""
    root = math.isqrt(length)
    heights = [rows for rows in _FAST_LENGTHS if root // 3 <= rows <= root][::-1]
    shapes = [(rows, _fast_length(-(-length // rows))) for rows in heights]
    # A column whose cells lie a multiple of a high power of two apart fits the cache badly.
    return min(shapes, key=lambda shape: math.prod(shape) * (1 if shape[1] % 64 else 1.2))


def _twiddle(rows: int, columns: int) -> Spectrum:
    """exp(-2πi row column / size), as products from two small tables."""
    angles = np.arange(rows // 2 + 1)[:, None] * (-2j * np.pi / (rows * columns))
    step = math.isqrt(columns)
    coarse, fine = np.exp(angles * np.arange(0, columns, step)), np.exp(angles * np.arange(step))
    return (coarse[:, :, None] * fine[:, None, :]).reshape(len(angles), -1)[:, :columns]
