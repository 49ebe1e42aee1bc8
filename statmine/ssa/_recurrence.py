"""Continue a series within a subspace of lagged vectors."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer
from statmine.ssa._signal import Signal
from statmine.ssa._trajectory import EPSILON, runs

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
        if len(basis) and 1 - self._ends[0] ** 2 < _NEARLY_VERTICAL:
            raise NoRecurrenceError(
                f"These {len(basis)} components define no recurrence: they leave a window's last "
                "value free of those before it (verticality 1). Use fewer components, or change "
                "`window`."
            )
        self._gain = self._ends / (1 - self._ends**2)

    def coefficients(self) -> Floats:
        """The recurrence of a one-block subspace, oldest value first."""
        return (self._gain @ self._blocks) * self._predictors()[:, 0].sum(axis=0)

    def recur(self, history: Floats, steps: int, forcing: Floats | None = None) -> Floats:
        """Continue (series, block, time) by `steps`, each the least-squares fit to the subspace.

        `forcing` is added at each step.
        """
        order, blocks = self.basis.shape[2] - 1, self.basis.shape[1]
        predictors, mixing = self._predictors(), self._gain[:, None] * self._blocks
        # Time before block, so that the last `order` times are one contiguous row.
        predictors = predictors.transpose(0, 2, 1).reshape(-1, order * blocks).T
        series = np.zeros((len(history), order + steps, blocks))
        series[:, :order] = history[:, :, -order:].transpose(0, 2, 1)
        if forcing is not None:
            series[0, order:, 0] = forcing
        for step in range(steps):
            past = series[:, step : step + order].reshape(len(series), -1)
            series[:, step + order] += past @ predictors @ mixing
        return series[:, order:].transpose(0, 2, 1)

    def fit(self, beginnings: Floats) -> Floats:
        """The coordinates that best match lagged vectors whose last values are absent."""
        cross = np.tensordot(self.basis[:, :, :-1], beginnings, ((1, 2), (1, 2)))
        # The basis is orthonormal, so the normal equations invert directly.
        return cross + (self._turn * self._ends * self._gain) @ self._turn.T @ cross

    def shift(self) -> Floats:
        """The matrix that moves a lagged vector's coordinates one step on."""
        return self.fit(self.basis[:, :, 1:])

    def _predictors(self) -> Floats:
        return np.einsum("va,vbl->abl", self._turn, self.basis[:, :, :-1])


def _advance(
    basis: Floats, shift: Floats, coordinates: Floats, lags: Integers | int, steps: int
) -> Floats:
    """The vector forecast, (series, block, step), from (vector, series) coordinates.

    `lags` is the length of each block of the `basis`.
    """
    reading = _antidiagonal_sum(basis, shift) / np.reshape(lags, (-1, 1))
    forecast = np.empty((coordinates.shape[1], len(reading), steps))
    for step in range(steps):
        coordinates = shift @ coordinates
        forecast[:, :, step] = (reading @ coordinates).T
    return forecast


def _antidiagonal_sum(basis: Floats, shift: Floats) -> Floats:
    """The sum over i of (the basis at i lags from its end) @ shift**i, as (block, vector)."""
    terms, power = basis[:, :, ::-1].transpose(1, 2, 0), shift
    while True:
        folded = terms[:, ::2].copy()
        folded[:, : terms.shape[1] // 2] += terms[:, 1::2] @ power
        if folded.shape[1] == 1:
            return folded[:, 0]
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
        return cls(check_steps(steps), method, direction, base)

    def __call__(self, signal: Signal, reconstruction: Floats | None = None) -> Floats:
        """(channel, step) from the end of `signal`, whose `reconstruction` may be known.

        An explosive recurrence gives values that are not finite.
        """
        matrix = signal.matrix
        if not matrix.complete[:, -1].all():
            raise NoRecurrenceError(
                f"A forecast starts from the last {matrix.window:,} values, but they have a gap. "
                "Fill it with `gapfill`, or use `auto_forecast`."
            )
        if self.direction == "row":  # they serve both the subspace and the reconstruction
            signal = replace(signal, principal=signal.principal_components())
        history = None
        if self.base == "original":
            history = matrix.values
        elif self.method == "recurrent":
            history = signal.reconstruct() if reconstruction is None else reconstruction
            history = np.nan_to_num(history) if matrix.has_gaps else history
        with np.errstate(over="ignore", invalid="ignore"):
            if self.direction == "row":
                forecast = self._by_rows(signal, history)
            elif signal.is_drift.any():
                forecast = self._with_drift(signal, history)
            else:
                forecast = self._by_columns(signal, history)
        return forecast.reshape(matrix.channels, self.steps)

    def _by_columns(self, signal: Signal, history: Floats | None) -> Floats:
        subspace = Subspace(signal.basis()[:, None])
        if history is not None:
            return subspace.recur(history[:, None], self.steps)
        last = subspace.basis[:, 0] @ signal.last_columns()
        return _advance(subspace.basis, subspace.shift(), last, signal.matrix.window, self.steps)

    def _by_rows(self, signal: Signal, history: Floats | None) -> Floats:
        matrix = signal.matrix
        if signal.is_drift.any() or any(len(runs(row)) > 1 for row in matrix.complete):
            raise InputError(
                "A row forecast takes neither gaps within a channel nor a `row_projector`. "
                "Use `direction='column'`."
            )
        # Unit right vectors are near to orthogonal, so their small Gram matrix serves for a QR.
        units = signal.lagged("row")[0].reshape(len(signal.vectors), -1)
        sizes, turn = np.linalg.eigh(units @ units.T)
        kept = sizes > _NEARLY_VERTICAL
        basis = (turn[:, kept] / np.sqrt(sizes[kept])).T @ units
        subspace = Subspace(basis.reshape(-1, matrix.channels, matrix.width))
        if history is not None:
            return subspace.recur(history[None], self.steps)
        last_row = basis @ np.tensordot(
            signal.vectors[:, -1], signal.principal_components(), 1
        ).reshape(-1, 1)
        lags = matrix.complete.sum(axis=1)
        return _advance(subspace.basis, subspace.shift(), last_row, lags, self.steps)

    def _with_drift(self, signal: Signal, history: Floats | None) -> Floats:
        """Each window is a polynomial in its time, which is continued, plus one of a subspace."""
        rest, drift = signal.without_drift(), signal.drift()
        subspace, width = Subspace(rest.basis()[:, None]), signal.matrix.width
        if history is not None:
            surprises = drift[:, -1] - drift[:, :-1] @ subspace.coefficients()
            forcing = np.polyval(surprises[::-1], np.arange(1, self.steps + 1) / width)
            return subspace.recur(history[:, None], self.steps, forcing)
        # The powers of the time join the coordinates. They move on by the binomial theorem.
        powers = range(len(drift))
        onward = np.array([[math.comb(p, q) / width ** (p - q) for q in powers] for p in powers])
        pull = subspace.fit((drift[:, 1:] - onward.T @ drift[:, :-1])[:, None])
        shift = np.block([[subspace.shift(), pull], [0 * pull.T, onward]])
        last = np.vstack([subspace.basis[:, 0] @ rest.last_columns(), np.eye(len(drift), 1)])
        basis = np.concatenate([subspace.basis, drift[:, None]])
        return _advance(basis, shift, last, signal.matrix.window, self.steps)


def check_steps(steps: int) -> int:
    return check_integer(steps, "steps", 1, _MOST_STEPS)
