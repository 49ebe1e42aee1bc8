"""The components of a trajectory matrix, by LAPACK if it has a short side and else by Lanczos."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.magnitude import unit_of
from statmine._core.memory import check_fits
from statmine._core.threads import map_threads, spans
from statmine.ssa._fourier import fourier_for
from statmine.ssa._lanczos import leading_vectors
from statmine.ssa._projection import Projected
from statmine.ssa._signal import Signal
from statmine.ssa._trajectory import Trajectory

KINDS = ("basic", "toeplitz")
_RESIDUAL = 1e-10  # relative to each singular value
_CELLS_PER_BLOCK = 2**16
_BLOCKS_PER_TASK = 8


@dataclass(frozen=True)
class Decomposition:
    """The components above rounding error. `vectors` is (component, window).

    `principal` is (component, channel, width), or None if the vectors are orthonormal and it is
    the matrix's projection on them. The first `n_drifts` have polynomials for principal components.
    """

    sigma: Floats
    contributions: Floats
    vectors: Floats
    principal: Floats | None = None
    n_drifts: int = 0

    def signal(self, values: Floats, chosen: Integers) -> Signal:
        principal = None if self.principal is None else self.principal[chosen]
        matrix = Trajectory(values, self.vectors.shape[1])
        degree = int(max(chosen[chosen < self.n_drifts], default=-1))
        return Signal(matrix, self.vectors[chosen], principal, chosen < self.n_drifts, degree)


def decompose(
    values: Floats, window: int, count: int, kind: str, projectors: tuple[int, int] = (0, 0)
) -> Decomposition:
    """Up to `count` components of `values`, which is (channel, time).

    `projectors` are the sizes of the polynomial bases of the rows and of the columns. Their
    components come first, and are in addition to `count`.
    """
    scale = unit_of(np.nan_to_num(values))
    matrix = Trajectory(values / scale, window)
    if not matrix.frobenius_norm:
        return Decomposition(np.empty(0), np.empty(0), np.empty((0, window)))
    principal = None
    with serial_blas():
        if any(projectors):
            rest = Projected(values / scale, window, *projectors)
            vectors = _with_fixed_signs(singular_vectors(rest, count)[1])
            principal = np.concatenate([rest.special_principal, rest.project(vectors)])
            vectors = np.vstack([rest.special_vectors, vectors])
            sigma = np.linalg.norm(principal[:, 0], axis=1)
            principal *= scale
        else:
            solve = _toeplitz if kind == "toeplitz" else singular_vectors
            sigma, vectors = solve(matrix, count)
            vectors = _with_fixed_signs(vectors)
    shares = (sigma / matrix.frobenius_norm) ** 2
    return Decomposition(sigma * scale, shares, vectors, principal, projectors[0])


def singular_vectors(
    matrix: Trajectory, count: int, tolerance: float = _RESIDUAL
) -> tuple[Floats, Floats]:
    """Up to `count` singular values, and their left vectors as rows."""
    if not count:
        return np.empty(0), np.empty((0, matrix.window))
    if _is_narrow(matrix, count):
        return dense_vectors(matrix, count)
    return leading_vectors(matrix, count, tolerance)


def _is_narrow(matrix: Trajectory, count: int) -> bool:
    """Lanczos takes a few steps for each vector, and saves nothing if they would fill the space."""
    return min(matrix.window, int(matrix.complete.sum())) <= 4 * count + 50


def dense_vectors(matrix: Trajectory, count: int) -> tuple[Floats, Floats]:
    """LAPACK's SVD, after QR has reduced the columns, a block at a time, to a few triangles."""
    height = max(4 * matrix.window, _CELLS_PER_BLOCK // matrix.window)

    cells = matrix.window * min(matrix.window, int(matrix.complete.sum()))
    check_fits(64 * cells, f"{count:,} components", "Lower `n_components` or `window`.")

    def triangle(columns: Floats) -> Floats:
        reduced: Any = columns[:0]
        for start, stop in spans(len(columns), height):
            reduced = np.linalg.qr(np.vstack([reduced, columns[start:stop]]), mode="r")
        return reduced

    tasks = [
        (channel, slice(*span))
        for channel in range(matrix.channels)
        for span in spans(matrix.width, height * _BLOCKS_PER_TASK)
    ]
    triangles = map_threads(lambda task: triangle(matrix.columns(*task)), tasks)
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
    _, vectors = singular_vectors(Trajectory(sequence, window), count, tolerance=0)
    sigma = np.array([np.linalg.norm(matrix.transposed_times(vector)) for vector in vectors])
    order = np.argsort(-sigma, kind="stable")[: np.count_nonzero(sigma > matrix.negligible)]
    return sigma[order], vectors[order]


def _with_fixed_signs(vectors: Floats) -> Floats:
    """Make each vector's first sizeable entry positive, so that the solvers agree."""
    for vector in vectors:
        size = np.abs(vector)
        if vector[np.argmax(size > 0.45 * size.max())] < 0:
            vector *= -1
    return vectors
