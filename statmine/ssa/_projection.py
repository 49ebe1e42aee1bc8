"""SSA with projection: polynomials are taken out of the rows, then the columns, before the SVD.

Golyandina and Shlemov (2017), Statistics and Its Interface 10, 47-57.
"""

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine.ssa._trajectory import Trajectory


class Projected(Trajectory):
    """What is left of one channel's trajectory matrix, and the special components taken out."""

    def __init__(self, values: Floats, window: int, n_rows: int, n_columns: int) -> None:
        super().__init__(values, window)
        whole = Trajectory(values, window)
        self._in_rows = _polynomials(self.complete[0], n_rows)
        self._in_columns = _polynomials(np.ones(window, bool), n_columns)
        self._row_images = np.reshape(
            [whole.times(row[None]).copy() for row in self._in_rows], (n_rows, window)
        )
        sigma = np.linalg.norm(self._row_images, axis=1, keepdims=True)
        column_images = _without(whole.project(self._in_columns), self._in_rows)
        units = self._row_images / np.where(sigma, sigma, 1)
        self.special_vectors = np.vstack([units, self._in_columns])
        self.special_principal = np.concatenate([(sigma * self._in_rows)[:, None], column_images])

    def columns(self, channel: int, span: slice) -> Floats:
        drift = self._in_rows[:, span][:, self.complete[channel, span]].T @ self._row_images
        return _without(super().columns(channel, span) - drift, self._in_columns)

    def times(self, right: Floats) -> Floats:
        return _without(super().times(_without(right, self._in_rows)), self._in_columns)

    def transposed_times(self, left: Floats) -> Floats:
        return _without(super().transposed_times(_without(left, self._in_columns)), self._in_rows)


def _polynomials(present: Flags, count: int) -> Floats:
    """Orthonormal polynomials of degree below `count`, as rows that are 0 where not `present`."""
    times = np.linspace(-1, 1, len(present))
    table = np.polynomial.legendre.legvander(times, count)[:, :count] * present[:, None]
    basis, triangle = np.linalg.qr(table)
    return np.ascontiguousarray((basis * np.sign(triangle.diagonal())).T) * present


def _without(vectors: Floats, basis: Floats) -> Floats:
    return vectors - np.dot(np.dot(vectors, basis.T), basis) if len(basis) else vectors
