"""A group of components of one series."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.magnitude import unit_of
from statmine._core.options import check_choice
from statmine.ssa._trajectory import Trajectory

_DEPENDENT = 1e-10  # a singular value of unit vectors that is taken for 0


def orthonormal(vectors: Floats) -> Floats:
    """Orthonormal rows with the span of these unit `vectors`."""
    columns, sizes, _ = np.linalg.svd(vectors.T, full_matrices=False)
    return columns.T[sizes > _DEPENDENT]


@dataclass(frozen=True)
class Signal:
    """The sum of the products of left `vectors` and their `principal` components.

    `principal` is None if the vectors are orthonormal and it is the matrix's projection on them.
    Where `is_drift`, it is a polynomial of at most `degree`.
    """

    matrix: Trajectory
    vectors: Floats
    principal: Floats | None = None
    is_drift: Flags = field(default_factory=lambda: np.zeros(0, bool))
    degree: int = -1

    def reconstruct(self) -> Floats:
        return self.matrix.reconstruct(self.vectors, self.principal)

    def elementary(self) -> Iterator[Floats]:
        return self.matrix.elementary(self.vectors, self.principal)

    def principal_components(self) -> Floats:
        return self.matrix.project(self.vectors) if self.principal is None else self.principal

    def basis(self) -> Floats:
        """Orthonormal rows that span the left vectors."""
        return self.vectors if self.principal is None else orthonormal(self.vectors)

    def lagged(self, subspace: str) -> tuple[Floats, Flags]:
        """The left or the right unit vectors, (vector, block, lag), and which lags are present."""
        if check_choice(subspace, "subspace", ("column", "row")) == "column":
            return self.vectors[:, None], np.ones((1, self.matrix.window), bool)
        principal = self.principal_components()
        principal = principal / unit_of(principal)
        lengths = np.linalg.norm(principal, axis=(1, 2), keepdims=True)
        return principal / np.where(lengths, lengths, 1), self.matrix.complete

    def last_columns(self) -> Floats:
        """The last window of each channel's signal, (window, channel)."""
        if self.principal is not None:
            return self.vectors.T @ self.principal[:, :, -1]
        return self.vectors.T @ (self.vectors @ self.matrix.values[:, -self.matrix.window :].T)

    def without_drift(self) -> "Signal":
        rest = ~self.is_drift
        return Signal(self.matrix, self.vectors[rest], self.principal_components()[rest])

    def drift(self) -> Floats:
        """The drifting part of a window, as (power, lag): the coefficients of a polynomial.

        Its variable is the window's time after the last one's, in units of the matrix's width.
        """
        complete, width = self.matrix.complete[0], self.matrix.width
        times = (np.flatnonzero(complete) - (width - 1)) / width
        principal = self.principal_components()[self.is_drift, 0][:, complete]
        powers = np.vander(times, self.degree + 1, increasing=True)
        return np.linalg.lstsq(powers, principal.T)[0] @ self.vectors[self.is_drift]
