"""FasterPAM's search: try each row in turn, and make its best exchange at once if that helps.

Schubert and Rousseeuw (2021), Fast and eager k-medoids clustering, Information Systems 101.
"""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only

_CELLS = 1 << 24  # that are read between two chances for Ctrl-C
_LEAST_GAIN = 1e-12  # as a share of the objective, or rounding could make a cycle of exchanges


def swap_eagerly(matrix: Floats, weights: Floats, start: Integers) -> Integers:
    """The medoids that no exchange improves."""
    n, medoids, weights = len(matrix), start.astype(np.int64), read_only(weights)
    slots, distances = np.zeros((2, n), np.int32), np.zeros((2, n))
    losses = np.empty(len(medoids))
    candidate, untried = 0, n
    _update(matrix, weights, medoids, -1, slots, distances, losses)
    while untried:
        tries = min(untried, _CELLS // n, n - candidate)
        tried, slot = _first_gain(matrix, weights, candidate, tries, slots, distances, losses)
        untried -= tried
        if slot >= 0:
            medoids[slot], untried = candidate + tried - 1, n - 1
            _update(matrix, weights, medoids, slot, slots, distances, losses)
        candidate = (candidate + tried) % n
    return medoids


@kernel
def _update(
    matrix: Floats,
    weights: Floats,
    medoids: Integers,
    changed: int,
    slots: Integers,
    distances: Floats,
    losses: Floats,
) -> None:
    """Each row's two nearest medoids, and what removing each medoid would cost.

    `changed` is the slot that has a new medoid, or -1 for all.
    """
    for slot in range(len(losses)):
        losses[slot] = 0
    for row in range(len(matrix)):
        first, last = changed, changed + 1
        if changed < 0 or changed == slots[0, row] or changed == slots[1, row]:
            first, last = 0, len(medoids)
            distances[0, row] = distances[1, row] = np.inf
        for slot in range(first, last):
            distance = matrix[medoids[slot], row]
            if distance < distances[0, row]:
                slots[1, row], distances[1, row] = slots[0, row], distances[0, row]
                slots[0, row], distances[0, row] = slot, distance
            elif distance < distances[1, row]:
                slots[1, row], distances[1, row] = slot, distance
        losses[slots[0, row]] += weights[row] * (distances[1, row] - distances[0, row])


@kernel
def _first_gain(
    matrix: Floats,
    weights: Floats,
    start: int,
    tries: int,
    slots: Integers,
    distances: Floats,
    losses: Floats,
) -> tuple[int, int]:
    """How many candidates were tried, and the slot that the last should take, or -1."""
    nearest, second = distances[0], distances[1]
    near, changes = np.empty(len(matrix), np.uint32), np.empty(len(losses))
    objective = 0.0
    for row in range(len(matrix)):
        objective += weights[row] * nearest[row]
    for tried in range(tries):
        to_candidate, count = matrix[start + tried], np.uint64(0)
        for row in range(len(matrix)):  # listed with no branch, which would be mispredicted
            near[count] = row
            count += np.uint64(to_candidate[row] < second[row])
        for slot in range(len(losses)):
            changes[slot] = losses[slot]
        shared = 0.0
        for row in near[:count]:
            distance, weight = to_candidate[row], weights[row]
            shared += weight * min(distance - nearest[row], 0.0)
            changes[slots[0, row]] += weight * (max(distance, nearest[row]) - second[row])
        best = 0
        for slot in range(len(losses)):
            if changes[slot] < changes[best]:
                best = slot
        if shared + changes[best] < -_LEAST_GAIN * objective:
            return tried + 1, best
    return tries, -1
