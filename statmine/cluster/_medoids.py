"""PAM's BUILD and SWAP, with the effect of every possible move kept up to date.

A move changes the nearest or second-nearest medoid of only some rows, so only their terms are
revised. The moves themselves are the original algorithm's: always the best one.
"""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.progress import counted
from statmine._core.threads import map_threads, spans
from statmine.cluster._input import too_many_clusters

_COLUMNS = 768  # candidates in one thread's task
_DRIFT = 1e-12  # revised sums are trusted to this share of the largest that they have been
_NO_SLOT = -1
_LEAST_GAIN = 16 * np.finfo(float).eps


@kernel
def _revise(
    matrix: Floats,
    rows: Integers,
    terms: Floats,
    start: int,
    stop: int,
    added: Floats,
    removed: Floats,
) -> None:
    """Add the terms (weight, slot, nearest, second) of `rows` for candidates `start` to `stop`."""
    if_added = added[start:stop]
    for t in range(len(rows)):
        weight, nearest, second = terms[t, 0], terms[t, 2], terms[t, 3]
        distances = matrix[rows[t], start:stop]
        if_removed = removed[int(terms[t, 1]), start:stop]
        for c in range(len(distances)):
            if_added[c] += weight * min(distances[c], nearest)
            if_removed[c] += weight * (min(max(distances[c], nearest), second) - nearest)


@kernel
def _reassign(
    matrix: Floats,
    medoids: Integers,
    weights: Floats,
    far: float,
    held: tuple[Integers, Floats, Floats],
) -> tuple[Integers, Floats]:
    """Update each row's (slot, nearest, second), and list the rows and terms for `_revise`."""
    slots, nearests, seconds = held
    rows, terms, count = np.empty(2 * len(matrix), np.int64), np.empty((2 * len(matrix), 4)), 0
    for row in range(len(matrix)):
        slot, nearest, second = 0, far, far
        for place in range(len(medoids)):
            distance = matrix[medoids[place], row]
            if distance < nearest:
                slot, nearest, second = place, distance, nearest
            elif distance < second:
                second = distance
        if slot == slots[row] and nearest == nearests[row] and second == seconds[row]:
            continue
        # A row's old terms leave just before its new ones enter, while it is in the cache.
        for sign in (-1, 1):
            if sign > 0:
                slots[row], nearests[row], seconds[row] = slot, nearest, second
            if slots[row] != _NO_SLOT:
                rows[count], terms[count, 0], terms[count, 1] = row, sign * weights[row], slots[row]
                terms[count, 2], terms[count, 3] = nearests[row], seconds[row]
                count += 1
    return rows[:count], terms[:count]


class Medoids:
    """A set of medoids under search.

    With candidate c added, the objective would be ``added[c]``; with c in place of the medoid in
    slot s, it would be ``added[c] + removed[s, c]``.
    """

    def __init__(self, matrix: Floats, weights: Floats, k: int) -> None:
        n = len(matrix)
        self.matrix, self.weights, self.k = matrix, read_only(weights), k
        self.rows: Integers = np.empty(0, np.int64)
        self.added, self.removed = np.zeros(n), np.zeros((k, n))
        self._alone = weights @ matrix  # the objective with each row as the only medoid
        self._drift = _DRIFT * self._alone.max()
        self.slot = np.full(n, _NO_SLOT, np.int64)
        # Stands for "no medoid". Its value decides how ties for the first medoid are rounded.
        self.far = 1.1 * max(map_threads(lambda s: matrix[slice(*s)].max(), spans(n, 256))) + 1
        self.nearest, self.second = np.full(n, self.far), np.full(n, self.far)

    @property
    def objective(self) -> float:
        return float(self.weights @ self.nearest)

    def build(self) -> None:
        """Add the most useful row until there are `k`; of equals, the last."""
        for _ in counted(range(self.k), self.k, "Medoids"):
            if not self.objective:
                raise too_many_clusters(self.k, len(self.rows))
            totals = (self.added if len(self.rows) else self._alone).copy()
            totals[self.rows] = np.inf
            close = self._close_to_least(totals)[::-1]
            if len(close) > 1:
                close = close[[np.argmin([self._change(row, self.nearest) for row in close])]]
            self.move_to(np.concatenate([self.rows, close]))

    def swap(self) -> None:
        """Make the best exchange until none helps; of equals, that of the first rows."""
        while self.objective:
            totals = self.added + self.removed
            totals[:, self.rows] = np.inf
            slots, candidates = np.divmod(self._close_to_least(totals.ravel()), len(self.matrix))
            moves = [
                (self._change(c, np.where(self.slot == s, self.second, self.nearest)), c, row, s)
                for c, row, s in zip(candidates, self.rows[slots], slots, strict=True)
            ]
            change, candidate, leaving, _ = min(moves)
            if change >= -_LEAST_GAIN * self.objective:
                return
            self.move_to(np.where(self.rows == leaving, candidate, self.rows))

    def move_to(self, rows: Integers) -> None:
        self.rows, held = rows, (self.slot, self.nearest, self.second)
        changed, terms = _reassign(self.matrix, rows, self.weights, self.far, held)
        map_threads(
            lambda span: _revise(self.matrix, changed, terms, *span, self.added, self.removed),
            spans(len(self.matrix), _COLUMNS),
        )

    def _close_to_least(self, totals: Floats) -> Integers:
        return (totals <= totals.min() + self._drift).nonzero()[0]

    def _change(self, candidate: int, others: Floats) -> float:
        """The change in the objective, summed in row order so that ties fall as they do in R."""
        terms = self.weights * (np.minimum(self.matrix[candidate], others) - self.nearest)
        return float(terms.cumsum()[-1])
