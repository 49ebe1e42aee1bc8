"""Gram-Schmidt on long rows. Memory sets the pace, so the kernels read four rows at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel
from statmine.ssa._fourier import map_parts
from statmine.ssa._trajectory import EPSILON

_LONGEST_PART = 2**15
_SUMS_IN_ANY_ORDER = {"reassoc", "contract"}


def orthogonalize(rows: Floats, position: int) -> float:
    """Make row `position` orthogonal to those before it, and give its length."""
    for _ in range(3):
        overlaps = _sum_over_parts(_overlaps, rows, position)
        after = _sum_over_parts(_remove, rows, overlaps)
        if after >= overlaps[position] / 2:  # otherwise cancellation has spoilt the result
            break
    return math.sqrt(after)


def _sum_over_parts(function: Callable[..., Any], rows: Floats, argument: Any) -> Any:
    parts = map_parts(
        lambda part: function(rows, argument, part.start, part.stop), rows.shape[1], _LONGEST_PART
    )
    return sum(parts[1:], parts[0])


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def _overlaps(rows: Floats, position: int, start: int, stop: int) -> Floats:
    """The products of row `position` with each row up to itself, over some columns."""
    vector, products = rows[position, start:stop], np.empty(position + 4)
    for first in range(0, position + 1, 4):
        a = rows[first, start:stop]
        b = rows[min(first + 1, position), start:stop]
        c = rows[min(first + 2, position), start:stop]
        d = rows[min(first + 3, position), start:stop]
        with_a = with_b = with_c = with_d = 0.0
        for i in range(len(vector)):
            with_a += a[i] * vector[i]
            with_b += b[i] * vector[i]
            with_c += c[i] * vector[i]
            with_d += d[i] * vector[i]
        products[first], products[first + 1] = with_a, with_b
        products[first + 2], products[first + 3] = with_c, with_d
    return products[: position + 1]


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def _remove(rows: Floats, overlaps: Floats, start: int, stop: int) -> float:
    """Take the overlaps with earlier rows off the last row, and give its sum of squares."""
    position = len(overlaps) - 1
    vector = rows[position, start:stop]
    # An overlap within the rounding error of its own sum is not worth a pass over memory.
    ignored = EPSILON * math.sqrt(rows.shape[1] * overlaps[position]) / 2
    # Zeros pad the chosen rows to a multiple of four.
    chosen, shares, count = np.zeros(position + 4, np.intp), np.zeros(position + 4), 0
    for other in range(position):
        if abs(overlaps[other]) > ignored:
            chosen[count], shares[count] = other, overlaps[other]
            count += 1
    for k in range(0, count, 4):
        a, b = rows[chosen[k], start:stop], rows[chosen[k + 1], start:stop]
        c, d = rows[chosen[k + 2], start:stop], rows[chosen[k + 3], start:stop]
        of_a, of_b, of_c, of_d = shares[k], shares[k + 1], shares[k + 2], shares[k + 3]
        for i in range(len(vector)):
            vector[i] -= of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def subtract_scaled(image: Floats, factor: float, previous: Floats, out: Floats) -> float:
    """Set `out` to ``image - factor * previous``, and give its length."""
    total = 0.0
    for channel in range(out.shape[0]):
        for i in range(out.shape[1]):
            value = image[channel, i] - factor * previous[channel, i]
            out[channel, i] = value
            total += value * value
    return math.sqrt(total)
