"""Iterative oblique SSA, which separates groups of components that are not orthogonal.

Golyandina and Shlemov (2015), Statistics and Its Interface 8, 277-294.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.magnitude import unit_of
from statmine._core.options import check_integer, check_number
from statmine._core.progress import progress
from statmine._core.result import Convergence
from statmine._core.threads import map_threads
from statmine.ssa._decompose import Decomposition, singular_vectors
from statmine.ssa._signal import Signal
from statmine.ssa._trajectory import Trajectory

_WORST_CONDITION = 1e12


@dataclass(frozen=True)
class Separation:
    """One call of `SSA.iossa`, which can be applied to any decomposed series."""

    groups: tuple[Integers, ...]
    kappa: float | None
    balance: float
    tol: float
    maxiter: int

    @classmethod
    def checked(
        cls, groups: list[Integers], kappa: float | None, balance: float, tol: float, maxiter: int
    ) -> Self:
        if len(groups) < 2 or len(set(np.concatenate(groups))) < sum(map(len, groups)):
            raise InputError(
                "`groups` must be two or more that share no component, such as `[[0], [1, 2]]`."
            )
        return cls(
            tuple(groups),
            None if kappa is None else check_number(kappa, "kappa", 1, strict=True),
            check_number(balance, "kappa_balance", 0, 1),
            check_number(tol, "tol", 0),
            check_integer(maxiter, "maxiter", 1),
        )

    @property
    def members(self) -> Integers:
        return np.sort(np.concatenate(self.groups))

    @property
    def new_groups(self) -> list[Integers]:
        """With `kappa`, the components come out in the order of their groups."""
        if self.kappa is None:
            return list(self.groups)
        return np.split(self.members, np.cumsum([len(group) for group in self.groups[:-1]]))

    def __call__(self, values: Floats, parts: Decomposition) -> tuple[Decomposition, Convergence]:
        members, scale = self.members, unit_of(np.nan_to_num(values))
        everything = parts.signal(values, np.arange(len(parts.sigma)))
        principal = everything.principal_components().copy()
        vectors, sigma = parts.vectors.copy(), parts.sigma.copy()
        with serial_blas():
            left, right, record = self._iterate(
                everything.matrix, vectors[members], principal[members] / scale, self.tol / scale
            )
        lengths = np.linalg.norm(left, axis=1, keepdims=True)
        vectors[members], principal[members] = left / lengths, right * (lengths * scale)[:, None]
        sigma[members] = np.linalg.norm(right, axis=(1, 2)) * lengths[:, 0] * scale
        first = np.argmax(parts.sigma)
        shares = parts.contributions[first] * (sigma / parts.sigma[first]) ** 2
        separated = Decomposition(sigma, shares, vectors, principal, parts.n_drifts)
        return separated, replace(record, gradient_norm=record.gradient_norm * scale)

    def _iterate(
        self, matrix: Trajectory, left: Floats, right: Floats, tol: float
    ) -> tuple[Floats, Floats, Convergence]:
        """New left vectors and principal components, whose products add up to the same matrix."""
        shape = right.shape
        columns, column_factor = np.linalg.qr(left.T)
        rows, row_factor = np.linalg.qr(right.reshape(len(right), -1).T)
        core = column_factor @ row_factor.T  # the matrix, in the bases of its columns and rows

        def reconstructions(groups: list[Integers]) -> Floats:
            places = [np.searchsorted(self.members, group) for group in groups]
            return np.array([matrix.reconstruct(left[place], right[place]) for place in places])

        series, change, iterations = reconstructions(list(self.groups)), np.inf, 0
        with progress(self.maxiter, "iossa") as advance:
            while change >= tol and iterations < self.maxiter:
                in_columns, in_rows = self._own_bases(series, matrix.window, columns, rows)
                seen = np.linalg.solve(in_columns, np.linalg.solve(in_rows, core.T).T)
                turn_left, sizes, turn_right = np.linalg.svd(seen)
                left = (in_columns @ turn_left).T @ columns.T
                right = ((sizes[:, None] * turn_right @ in_rows.T) @ rows.T).reshape(shape)
                series, before = reconstructions(self.new_groups), series
                change = float(np.sqrt(np.nanmean((series - before) ** 2, axis=(1, 2)).max()))
                iterations += 1
                advance(1)
        return left, right, Convergence(change < tol, iterations, change)

    def _own_bases(
        self, series: Floats, window: int, columns: Floats, rows: Floats
    ) -> tuple[Floats, Floats]:
        """Each group's own leading singular vectors, in the bases of the `columns` and `rows`."""

        def leading(number: int) -> tuple[Floats, Floats, Floats]:
            own, rank = Trajectory(series[number], window), len(self.groups[number])
            sigma, vectors = singular_vectors(own, rank)
            if len(sigma) < rank:
                raise _inseparable()
            factors = own.project(vectors).reshape(rank, -1) / sigma[:, None]
            return sigma, vectors @ columns, factors @ rows

        lefts, rights, least = [], [], np.inf
        for sigma, left, right in map_threads(leading, range(len(series))):
            # Stretching a group's vectors keeps its singular values `kappa` times below the last's.
            stretch = 1.0 if self.kappa is None else max(self.kappa * sigma[0] / least, 1.0)
            least = sigma[-1] / stretch
            lefts.append(left * stretch**self.balance)
            rights.append(right * stretch ** (1 - self.balance))
        bases = np.vstack(lefts).T, np.vstack(rights).T
        if max(map(np.linalg.cond, bases)) > _WORST_CONDITION:
            raise _inseparable()
        return bases


def oblique_products(signal: Signal, series: list[Floats]) -> Floats:
    """Inner products of trajectory matrices, under which the `signal`'s terms are orthogonal."""
    rank, scale = len(signal.vectors), unit_of(signal.matrix.values)
    left = np.asarray(np.linalg.pinv(signal.vectors.T), float)
    right = np.linalg.pinv(signal.lagged("row")[0].reshape(rank, -1))
    matrices = (Trajectory(values / scale, signal.matrix.window) for values in series)
    cores = np.array([(each.project(left).reshape(rank, -1) @ right).ravel() for each in matrices])
    return cores @ cores.T


def _inseparable() -> InputError:
    return InputError("The `groups` cannot be told apart. Use fewer components, or regroup them.")
