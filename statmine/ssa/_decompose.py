"""Singular values and left vectors of a trajectory matrix, by the quicker of two solvers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats
from statmine._core.magnitude import unit_of
from statmine._core.threads import map_threads, spans
from statmine.ssa._fourier import fourier_for
from statmine.ssa._trajectory import Trajectory

KINDS = ("basic", "toeplitz")
_RESIDUAL = 1e-10  # relative to each singular value
_CELLS_PER_BLOCK = 2**16
_BLOCKS_PER_TASK = 8


@dataclass(frozen=True)
class Decomposition:
    """The components above rounding error, largest first. `vectors` is (component, window)."""

    sigma: Floats
    contributions: Floats
    vectors: Floats


def decompose(values: Floats, window: int, count: int, kind: str) -> Decomposition:
    """Up to `count` components of `values`, which is (channel, time)."""
    scale = unit_of(values)
    matrix = Trajectory(values / scale, window)
    if not matrix.frobenius_norm:
        return Decomposition(np.empty(0), np.empty(0), np.empty((0, window)))
    with serial_blas():
        if kind == "toeplitz":
            sigma, vectors = _toeplitz(matrix, count)
        else:
            sigma, vectors = _singular_vectors(matrix, count, _RESIDUAL)
    _fix_signs(vectors)
    return Decomposition(sigma * scale, (sigma / matrix.frobenius_norm) ** 2, vectors)


def _singular_vectors(matrix: Trajectory, count: int, tolerance: float) -> tuple[Floats, Floats]:
    if _dense_is_quicker(matrix, count):
        return dense_vectors(matrix, count)
    from statmine.ssa._lanczos import leading_vectors  # short series never load numba

    return leading_vectors(matrix, count, tolerance)


def _dense_is_quicker(matrix: Trajectory, count: int) -> bool:
    """Compares rough costs in nanoseconds."""
    short, long = sorted((matrix.window, matrix.channels * matrix.width))
    steps = min(short, 3 * count + 30)
    dense = short**2 * (0.2 * long + 0.9 * short)
    step = 6e4 + min(4 + 0.15 * short, 30) * matrix.values.size
    return dense <= steps * step + 2 * steps**3


def dense_vectors(matrix: Trajectory, count: int) -> tuple[Floats, Floats]:
    """LAPACK's SVD, after QR has reduced the columns, a block at a time, to a few triangles."""
    height = max(4 * matrix.window, _CELLS_PER_BLOCK // matrix.window)

    def triangle(columns: Floats) -> Floats:
        reduced: Any = columns[:0]
        for start, stop in spans(len(columns), height):
            reduced = np.linalg.qr(np.vstack([reduced, columns[start:stop]]), mode="r")
        return reduced

    tasks = [
        channel[start:stop]
        for channel in sliding_window_view(matrix.values, matrix.window, axis=1)
        for start, stop in spans(matrix.width, height * _BLOCKS_PER_TASK)
    ]
    triangles = map_threads(triangle, tasks)
    stacked = triangles[0] if len(triangles) == 1 else triangle(np.vstack(triangles))
    _, sigma, vectors = np.linalg.svd(stacked, full_matrices=False)
    count = min(count, int(np.count_nonzero(sigma > matrix.negligible)))
    return sigma[:count], vectors[:count].copy()


def _toeplitz(matrix: Trajectory, count: int) -> tuple[Floats, Floats]:
    """The lag-covariance matrix's leading eigenvectors, in order of the length of projection."""
    window, length = matrix.window, matrix.length
    fourier = fourier_for(length + window)
    products = fourier.correlate(matrix.values, fourier.forward(matrix.values).copy())[0, :window]
    covariances = products / (length - np.arange(window))
    # With its columns reversed, a Toeplitz matrix is the trajectory matrix of this sequence.
    sequence = np.concatenate([covariances[:0:-1], covariances])[None]
    # Adding to the diagonal makes it positive definite, so singular values order as eigenvalues.
    sequence[0, window - 1] += 2 * Trajectory(sequence, window).norm_bound
    _, vectors = _singular_vectors(Trajectory(sequence, window), count, tolerance=0)
    sigma = np.array([np.linalg.norm(matrix.transposed_times(vector)) for vector in vectors])
    order = np.argsort(-sigma, kind="stable")[: np.count_nonzero(sigma > matrix.negligible)]
    return sigma[order], vectors[order]


def _fix_signs(vectors: Floats) -> None:
    """Make each vector's first sizeable entry positive, so that the solvers agree."""
    for vector in vectors:
        size = np.abs(vector)
        if vector[np.argmax(size > 0.45 * size.max())] < 0:
            vector *= -1
