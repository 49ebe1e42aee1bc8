"""The leading singular vectors by Golub-Kahan-Lanczos bidiagonalisation with thick restarts.

Working on the matrix, not on its square, keeps small components accurate beside a large mean.
Only the left vectors are stored and kept orthogonal (Simon and Zha's one-sided scheme).

One Krylov space holds one vector of a repeated singular value. So each run is followed by a short
probe from a new random vector, and by another run if the probe cannot rule out a missed value.
"""

import math
from collections.abc import Callable

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import StatmineError
from statmine._core.progress import progress
from statmine.ssa._fourier import map_parts
from statmine.ssa._trajectory import EPSILON, Trajectory, runs

_TIE = 1e-9  # singular values this close, relatively, are interchangeable
_MISS_CHANCE = 1e-3  # at most, that a probe overlooks a repeated value
_EXTRA_ROWS = 42
_COLUMNS_PER_TASK = 2**16
_MOST_RESTARTS = 500


def leading_vectors(matrix: Trajectory, count: int, tolerance: float) -> tuple[Floats, Floats]:
    """Up to `count` singular values above the negligible, and their left vectors as rows.

    Each residual is at most `tolerance` times its singular value, or at the level of rounding.
    """
    rows = np.empty((2 * count + _EXTRA_ROWS, matrix.window))
    random = np.random.default_rng(0)
    sigma, attempts, complete = np.empty(0), 0, False
    with progress(count, "SSA") as advance:
        while not complete:
            run = _Run(matrix, rows, len(sigma), random)
            found, spare = run.converge(sigma, count, tolerance, advance)
            if not len(found):
                break
            sigma, attempts = np.append(sigma, found), attempts + 1
            least = _least_to_enter(sigma, count, matrix.negligible)
            seen = len(sigma) + spare
            complete = seen == matrix.window or _Run(matrix, rows, seen, random).stays_below(least)
            if attempts > 1:
                order = np.argsort(-sigma, kind="stable")[:count]
                sigma, rows[: len(order)] = sigma[order], rows[order]
    del run
    # Shrinking in place spares a copy at the peak of memory. The runs and their views are gone.
    rows.resize((len(sigma), matrix.window), refcheck=False)
    return _refined(matrix, rows) if attempts > 1 else (sigma, rows)


def _refined(matrix: Trajectory, vectors: Floats) -> tuple[Floats, Floats]:
    """The SVD within the span of `vectors`: to a later run, earlier errors look like components."""
    projections = np.array([matrix.transposed_times(vector).flatten() for vector in vectors])
    _, sigma, rotation = np.linalg.svd(np.linalg.qr(projections.T, mode="r"), full_matrices=False)
    real = sigma > matrix.negligible
    return sigma[real], rotation[real] @ vectors


def _least_to_enter(sigma: Floats, count: int, negligible: float) -> float:
    """What a new singular value must exceed to be among the `count` largest."""
    return np.sort(sigma)[-count] * (1 + _TIE) if len(sigma) >= count else negligible


class _Run:
    """A bidiagonalisation from a random vector orthogonal to the first `locked` of `rows`.

    With this run's rows as U, and right vectors P of which only the last is kept,
    X'U = P B and X P = U B' + beta (next row) (last unit vector)'.
    """

    def __init__(
        self, matrix: Trajectory, rows: Floats, locked: int, random: np.random.Generator
    ) -> None:
        self.matrix, self.rows, self.locked = matrix, rows, locked
        self.capacity = len(rows) - locked - 1
        self.rounding = 4 * EPSILON * matrix.norm_bound
        self.projected = np.zeros((self.capacity + 1, self.capacity + 1))  # B
        self.right = np.zeros((matrix.channels, matrix.width))
        self.size, self.alpha, self.beta = 0, 0.0, 0.0
        self.lead = rows[locked]  # what the next step multiplies
        self.exhausted = False
        random.random(out=self.lead)
        self.lead -= 0.5
        self.lead /= _orthogonalize(rows, locked)

    def converge(
        self, known: Floats, count: int, tolerance: float, advance: Callable[[float], None]
    ) -> tuple[Floats, int]:
        """The singular values that enter the `count` largest beside the `known` ones.

        Their vectors follow the locked rows. Also says how many unconverged vectors follow those.
        """
        negligible = self.matrix.negligible
        next_check, settled = max(count - len(known), 1), 0
        for steps in range(1, _MOST_RESTARTS * self.capacity):
            self._step()
            full = self.size == self.capacity
            if steps < next_check and not full and self.beta > negligible:
                continue
            left, values, rotation = np.linalg.svd(self.projected[: self.size, : self.size])
            coupling = self.beta * left[-1]
            entering = _count_entering(values, known, count, negligible)
            # The first value to stay out must settle too, or it might yet rise and enter.
            wanted = min(entering + 1, count)
            allowed = np.maximum(tolerance * values + self.rounding, negligible - values)
            converged = (np.abs(coupling) <= allowed)[:wanted]
            advance(max(converged.sum() - settled, 0))
            settled = max(converged.sum(), settled)
            keep = min(wanted + (self.capacity - wanted) // 3, self.size)
            if converged.all():
                self._rotate(rotation[:keep])
                return values[:entering], keep - entering
            # A check takes the SVD of B, so it waits until the steps have done as much work.
            next_check = steps + 1 + 4 * self.size**2 // self.matrix.values.size + self.size // 32
            if full:
                self._restart(values[:keep], rotation[:keep], coupling[:keep])
        raise StatmineError(
            "The singular values lie too close together to converge. "
            "Ask for a different `n_components`, or use a shorter window."
        )

    def stays_below(self, limit: float) -> bool:
        """Whether no singular value outside the locked rows exceeds `limit`, beyond doubt.

        The start vector's share in such a value is at most 1 over the Lanczos polynomial there.
        """
        decisive = math.sqrt(self.matrix.window) / _MISS_CHANCE
        before, value, link = 0.0, 1.0, 0.0
        while not self.exhausted and value < decisive:
            if self.size == self.capacity:
                return False
            beta = self.beta
            self._step()
            growth = (limit**2 - self.alpha**2 - beta**2) * value - link * before
            if growth <= 0:
                return False
            link = self.alpha * self.beta
            before, value = value, growth / link if link else math.inf
        return True

    def _step(self) -> None:
        """Add a row and a column to B, and the next left vector to the rows."""
        size, position = self.size, self.locked + self.size
        self.right *= -self.beta
        self.right += self.matrix.transposed_times(self.lead)
        self.alpha = float(np.linalg.norm(self.right))
        self.projected[size, size] = self.alpha
        self.size, self.beta = size + 1, 0.0
        if self.alpha > self.rounding and position + 1 < self.matrix.window:
            self.right *= 1 / self.alpha
            following = np.multiply(self.rows[position], -self.alpha, out=self.rows[position + 1])
            following += self.matrix.times(self.right)
            self.beta = _orthogonalize(self.rows, position + 1)
        self.exhausted = self.beta <= self.rounding
        if not self.exhausted:
            self.projected[size, size + 1] = self.beta
            self.lead = self.rows[position + 1]
            self.lead *= 1 / self.beta

    def _restart(self, values: Floats, rotation: Floats, coupling: Floats) -> None:
        """Go on from the best Ritz vectors and the next row."""
        keep, following = len(values), self.lead
        # The right Ritz vectors are not stored, so their share comes off before the product.
        self._rotate(np.vstack([rotation, (coupling / values) @ rotation]))
        self.lead = following - self.rows[self.locked + keep]
        self.rows[self.locked + keep] = following
        self.projected[:] = 0
        self.projected[:keep, :keep] = np.diag(values)
        self.projected[:keep, keep] = coupling
        self.size, self.beta = keep, 0.0

    def _rotate(self, rotation: Floats) -> None:
        """Replace this run's first rows by combinations of all of them, in place."""
        own = self.rows[self.locked : self.locked + self.size]

        def rotate(part: slice) -> None:
            own[: len(rotation), part] = rotation @ own[:, part]

        map_parts(rotate, self.matrix.window, 2048)


def _orthogonalize(rows: Floats, position: int) -> float:
    """Make row `position` orthogonal to those before it, and give its length."""
    length = float(np.linalg.norm(rows[position]))
    for _ in range(3):
        _remove_overlaps(rows[position], rows[:position], length)
        before, length = length, float(np.linalg.norm(rows[position]))
        if length >= before / math.sqrt(2):  # otherwise cancellation has spoilt the result
            break
    return length


def _remove_overlaps(row: Floats, earlier: Floats, length: float) -> None:
    shares = map_parts(lambda part: earlier[:, part] @ row[part], len(row), _COLUMNS_PER_TASK)
    overlaps = sum(shares[1:], shares[0])
    # Most are within the rounding error of their own sums, and are not worth reading a row again.
    real = runs(np.abs(overlaps) > EPSILON * math.sqrt(len(row)) * length / 2).tolist()

    def remove(part: slice) -> None:
        for start, stop in real:
            row[part] -= overlaps[start:stop] @ earlier[start:stop, part]

    map_parts(remove, len(row), _COLUMNS_PER_TASK)


def _count_entering(values: Floats, known: Floats, count: int, negligible: float) -> int:
    ahead = (known * (1 + _TIE) >= values[:, None]).sum(axis=1) + np.arange(len(values))
    return int(np.count_nonzero((ahead < count) & (values > negligible)))
