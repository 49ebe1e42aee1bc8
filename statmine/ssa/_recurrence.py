"""Continue a series within a subspace of lagged vectors."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer
from statmine.ssa._trajectory import EPSILON, Trajectory

_MOST_STEPS = 10**7
_NEARLY_VERTICAL = math.sqrt(EPSILON)


class NoRecurrenceError(InputError):
    """The subspace leaves the last value of a lagged vector free."""


class Subspace:
    """The span of orthonormal lagged vectors, given as (vector, block, lag).

    Left vectors have one block. Right vectors have a block for each channel.
    """

    def __init__(self, basis: Floats) -> None:
        self.basis = basis
        self._turn, self._ends, self._blocks = np.linalg.svd(basis[:, :, -1], full_matrices=False)
        if 1 - self._ends[0] ** 2 < _NEARLY_VERTICAL:
            raise NoRecurrenceError(
                f"These {len(basis)} components define no recurrence: they leave a window's last "
                "value free of those before it (verticality 1). Use fewer components, or change "
                "`window`."
            )
        self._gain = self._ends / (1 - self._ends**2)

    def coefficients(self) -> Floats:
        """The recurrence of a one-block subspace, oldest value first."""
        return (self._blocks * self._gain * self._predictors()[:, 0])[0]

    def recur(self, history: Floats, steps: int) -> Floats:
        """Continue (series, block, time) by `steps`, each the least-squares fit to the subspace."""
        order = self.basis.shape[2] - 1
        predictors, mixing = self._predictors(), self._gain[:, None] * self._blocks
        # Time before block, so that the last `order` times are one contiguous row.
        predictors = predictors.transpose(0, 2, 1).reshape(len(predictors), -1).T
        series = np.empty((len(history), order + steps, history.shape[1]))
        series[:, :order] = history[:, :, -order:].transpose(0, 2, 1)
        for step in range(steps):
            past = series[:, step : step + order].reshape(len(series), -1)
            series[:, step + order] = past @ predictors @ mixing
        return series[:, order:].transpose(0, 2, 1)

    def shift(self, solve: str = "ls") -> Floats:
        """The matrix that moves a lagged vector's coordinates one step on."""
        rank = len(self.basis)
        earlier, later = (
            part.reshape(rank, -1) for part in (self.basis[:, :, :-1], self.basis[:, :, 1:])
        )
        cross = earlier @ later.T
        if solve == "ls":  # the basis is orthonormal, so the normal equations invert directly
            return cross + (self._turn * self._ends * self._gain) @ self._turn.T @ cross
        gram = np.block([[earlier @ earlier.T, cross], [cross.T, later @ later.T]])
        least = np.linalg.eigh(gram)[1][:, :rank]
        return -least[:rank] @ np.linalg.pinv(least[rank:])

    def advance(self, coordinates: Floats, steps: int) -> Floats:
        """The vector forecast, (series, block, step), from (vector, series) coordinates."""
        shift = self.shift()
        reading = _antidiagonal_mean(self.basis, shift)
        forecast = np.empty((coordinates.shape[1], len(reading), steps))
        for step in range(steps):
            coordinates = shift @ coordinates
            forecast[:, :, step] = (reading @ coordinates).T
        return forecast

    def _predictors(self) -> Floats:
        return np.einsum("va,vbl->abl", self._turn, self.basis[:, :, :-1])


def _antidiagonal_mean(basis: Floats, shift: Floats) -> Floats:
    """The mean over i of (the basis at i lags from its end) @ shift**i, as (block, vector)."""
    terms, power = basis[:, :, ::-1].transpose(1, 2, 0), shift
    while True:
        folded = terms[:, ::2].copy()
        folded[:, : terms.shape[1] // 2] += terms[:, 1::2] @ power
        if folded.shape[1] == 1:
            return folded[:, 0] / basis.shape[2]
        terms, power = folded, power @ power


@dataclass(frozen=True)
class Continuation:
    """One way of forecasting, which can be applied to any decomposed series."""

    steps: int
    method: str
    direction: str
    base: str

    @classmethod
    def checked(
        cls, steps: int, method: str, direction: str | None, base: str, channels: int
    ) -> Self:
        check_choice(method, "method", ("recurrent", "vector"))
        check_choice(direction, "direction", (None, "row", "column"))
        check_choice(base, "base", ("reconstructed", "original"))
        if method == "vector" and base == "original":
            raise InputError("`base='original'` applies only to `method='recurrent'`.")
        direction = direction or ("row" if channels > 1 else "column")
        return cls(check_integer(steps, "steps", 1, _MOST_STEPS), method, direction, base)

    def __call__(self, matrix: Trajectory, vectors: Floats, signal: Floats | None = None) -> Floats:
        """(channel, step) from the left `vectors`, whose reconstruction may be known as `signal`.

        An explosive recurrence gives values that are not finite.
        """
        by_row = self.direction == "row"
        if by_row:
            subspace, last = _row_space(matrix, vectors)
        else:
            subspace = Subspace(vectors[:, None])
            last = vectors @ matrix.values[:, -matrix.window :].T
        if self.base == "original":
            signal = matrix.values
        with np.errstate(over="ignore", invalid="ignore"):
            if self.method == "vector":
                forecast = subspace.advance(last, self.steps)
            else:
                signal = matrix.reconstruct(vectors) if signal is None else signal
                forecast = subspace.recur(signal[None] if by_row else signal[:, None], self.steps)
        return forecast.reshape(matrix.channels, self.steps)


def _row_space(matrix: Trajectory, vectors: Floats) -> tuple[Subspace, Floats]:
    """The span of the principal components, and the matrix's last row in its basis."""
    basis, triangle = np.linalg.qr(matrix.project(vectors).reshape(len(vectors), -1).T)
    subspace = Subspace(basis.T.reshape(-1, matrix.channels, matrix.width))
    return subspace, triangle @ vectors[:, -1:]
