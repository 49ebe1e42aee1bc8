"""Brent's (1973, chapter 4) search for a root.

SciPy's `brentq` accepts other steps, so at a loose tolerance it stops up to 1% from R's `uniroot`.
"""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple


class _Point(NamedTuple):
    x: float
    y: float


def find_root(f: Callable[[float], float], low: float, high: float, tolerance: float) -> float:
    """A root of `f`, whose signs at `low` and `high` differ."""
    previous = opposite = _Point(low, f(low))
    best = _Point(high, f(high))
    while True:
        last_step = abs(best.x - previous.x)
        if abs(opposite.y) < abs(best.y):
            previous, best, opposite = best, opposite, best
        least = 2 * sys.float_info.epsilon * abs(best.x) + tolerance / 2
        step = (opposite.x - best.x) / 2
        if abs(step) <= least or best.y == 0:
            return best.x
        if last_step >= least and abs(previous.y) > abs(best.y):
            guess = _interpolated({previous, best, opposite}) - best.x
            if 0 < guess / step < 1.5 - least / abs(2 * step) and abs(guess) < last_step / 2:
                step = guess
        x = best.x + math.copysign(max(abs(step), least), step)
        previous, best = best, _Point(x, f(x))
        if (best.y > 0) == (opposite.y > 0):
            opposite = previous


def _interpolated(points: set[_Point]) -> float:
    """Where y is 0 on the line or the parabola in y that passes through the points."""
    return math.fsum(
        point.x * math.prod(other.y / (other.y - point.y) for other in points - {point})
        for point in points
    )
