"""The leading singular vectors by Golub-Kahan-Lanczos bidiagonalisation with thick restarts.

Working on the matrix, not on its square, keeps small components accurate beside a large mean.
Only the left vectors are stored and kept orthogonal (Simon and Zha's one-sided scheme).

One Krylov space holds one vector of a repeated singular value. So each run is followed by a short
probe from a new random vector, and by another run if the probe cannot rule out a missed value.
"""

import math

import numpy as np

from statmine._core.columns import Floats
from statmine._core.errors import StatmineError
from statmine.ssa._fourier import map_parts
from statmine.ssa._narrow import quickest_form
from statmine.ssa._orthogonal import orthogonalize, subtract_scaled
from statmine.ssa._trajectory import EPSILON, Trajectory

_TIE = 1e-9  # singular values this close, relatively, are interchangeable
_MISS_CHANCE = 1e-3  # at most, that a probe overlooks a repeated value
_EXTRA_ROWS = 42
_STEPS_PER_DIGIT = 2.5  # when the last vectors to converge are noise
_MOST_RESTARTS = 500


def leading_vectors(matrix: Trajectory, count: int, tolerance: float) -> tuple[Floats, Floats]:
    """Up to `count` singular values above the negligible, and their left vectors as rows.

    Each residual is at most `tolerance` times its singular value, or at the level of rounding.
    """
    matrix = quickest_form(matrix)
    rows = np.empty((2 * count + _EXTRA_ROWS, matrix.window))
    random = np.random.default_rng(0)
    sigma, runs, complete = np.empty(0), 0, False
    while not complete:
        found, spare = _Run(matrix, rows, len(sigma), random).converge(sigma, count, tolerance)
        if not len(found):
            break
        sigma, runs = np.append(sigma, found), runs + 1
        bar = _entry_bar(sigma, count, matrix.negligible)
        seen = len(sigma) + spare
        complete = seen == matrix.window or _Run(matrix, rows, seen, random).stays_below(bar)
        if runs > 1:
            order = np.argsort(-sigma, kind="stable")[:count]
            sigma, rows[: len(order)] = sigma[order], rows[order]
    # Shrinking in place spares a copy at the peak of memory. The runs and their views are gone.
    rows.resize((len(sigma), matrix.window), refcheck=False)
    return _refined(matrix, rows) if runs > 1 else (sigma, rows)


def _refined(matrix: Trajectory, vectors: Floats) -> tuple[Floats, Floats]:
    """The SVD within the span of `vectors`: to a later run, earlier errors look like components."""
    projections = np.array([matrix.transposed_times(vector).flatten() for vector in vectors])
    _, sigma, rotation = np.linalg.svd(np.linalg.qr(projections.T, mode="r"), full_matrices=False)
    real = sigma > matrix.negligible
    return sigma[real], rotation[real] @ vectors


def _entry_bar(sigma: Floats, count: int, negligible: float) -> float:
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
        self.lead /= orthogonalize(rows, locked)

    def converge(self, known: Floats, count: int, tolerance: float) -> tuple[Floats, int]:
        """The singular values that enter the `count` largest beside the `known` ones.

        Their vectors follow the locked rows. Also says how many unconverged vectors follow those.
        """
        negligible = self.matrix.negligible
        due = fewest = max(count - len(known), 1)
        for steps in range(1, _MOST_RESTARTS * self.capacity):
            self._step()
            full = self.size == self.capacity
            if steps < due and not full and self.beta > negligible:
                continue
            left, values, rotation = np.linalg.svd(self.projected[: self.size, : self.size])
            coupling = self.beta * left[-1]
            entering = _count_entering(values, known, count, negligible)
            # The first value to stay out must settle too, or it might yet rise and enter.
            wanted = min(entering + 1, count)
            allowed = np.maximum(tolerance * values + self.rounding, negligible - values)
            excess = float(np.max(np.abs(coupling / allowed)[:wanted]))
            keep = min(wanted + (self.capacity - wanted) // 3, self.size)
            if excess <= 1:
                self._rotate(rotation[:keep])
                return values[:entering], keep - entering
            due = steps + self._steps_to_next_check(steps - fewest, excess)
            if full:
                self._restart(values[:keep], rotation[:keep], coupling[:keep])
        raise StatmineError(
            "The singular values lie too close together to converge. "
            "Ask for a different `n_components`, or use a shorter window."
        )

    def stays_below(self, bar: float) -> bool:
        """Whether no singular value outside the locked rows exceeds `bar`, beyond doubt.

        The start vector's share in such a value is at most 1 over the Lanczos polynomial there.
        """
        decisive = math.sqrt(self.matrix.window) / _MISS_CHANCE
        before, value, link = 0.0, 1.0, 0.0
        while not self.exhausted and value < decisive:
            if self.size == self.capacity:
                return False
            beta = self.beta
            self._step()
            growth = (bar**2 - self.alpha**2 - beta**2) * value - link * before
            if growth <= 0:
                return False
            link = self.alpha * self.beta
            before, value = value, growth / link if link else math.inf
        return True

    def _steps_to_next_check(self, steps_over: int, excess: float) -> int:
        """Check seldom while progress is slow and the goal far, or if steps are cheap."""
        cheap = self.size**2 // self.matrix.values.size
        to_go = int(_STEPS_PER_DIGIT * math.log10(excess))
        return 1 + cheap + min(steps_over * (1 + cheap), to_go)

    def _step(self) -> None:
        """Add a row and a column to B, and the next left vector to the rows."""
        size, position = self.size, self.locked + self.size
        image = self.matrix.transposed_times(self.lead)
        self.alpha = subtract_scaled(image, self.beta, self.right, self.right)
        self.projected[size, size] = self.alpha
        self.size, self.beta = size + 1, 0.0
        if self.alpha > self.rounding and position + 1 < self.matrix.window:
            self.right *= 1 / self.alpha
            image, rows = self.matrix.times(self.right)[None], self.rows
            subtract_scaled(image, self.alpha, rows[None, position], rows[None, position + 1])
            self.beta = orthogonalize(self.rows, position + 1)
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


def _count_entering(values: Floats, known: Floats, count: int, negligible: float) -> int:
    ahead = (known * (1 + _TIE) >= values[:, None]).sum(axis=1) + np.arange(len(values))
    return int(np.count_nonzero((ahead < count) & (values > negligible)))
