"""Confidence limits from the profile likelihood. R interpolates them; here they are solved for."""

import math
from collections.abc import Callable

import numpy as np

from statmine._core.columns import Floats
from statmine._model.least_squares import back_solve, upper
from statmine.stats._scoring import HALVINGS, Point

_MOST_STEPS = 300
_FARTHEST = 1e4  # in Wald half-widths; a profile that is still low there is taken to stay low
# A trace of the optimum's information keeps steps finite where all weights have vanished.
_DAMPING = 1e-6


def profile_limit(
    look: Callable[[Floats], Point | None], best: Point, j: int, side: int, target: float
) -> float:
    """Where the deviance, minimised over the other coefficients, has risen by `target`.

    `side` is -1 or 1. Each step moves coefficient `j` by Newton's rule for the root of the rise,
    and the others to their best values there. The answer is NaN if the search is stuck.
    """
    size = len(best.beta)
    order = np.append(np.delete(np.arange(size), j), [j, size])
    damping = _DAMPING * best.triangle[:size, order] * (order < size)
    point, inside, outside, first = best, 0.0, math.inf, math.nan
    for _ in range(_MOST_STEPS):
        triangle = upper(np.vstack([point.triangle[:size, order], damping]))
        others, own, effect = (
            triangle[: size - 1, -1],
            triangle[size - 1, -2],
            triangle[size - 1, -1],
        )
        slack, move = others @ others, 0.0  # what the other coefficients could still gain
        rise, distance = (
            point.deviance - slack - best.deviance,
            side * (point.beta[j] - best.beta[j]),
        )
        if math.isnan(first):
            move = first = math.sqrt(target) / abs(own)
        elif slack < 0.01 * target:
            slope, root = -2 * side * own * effect, math.sqrt(rise) if rise > 0 else 0.0
            move = 2 * root * (math.sqrt(target) - root) / slope if slope > 0 < root else math.inf
            if abs(rise - target) < 1e-4 * target and slack < 1e-7 * target and move < math.inf:
                return float(point.beta[j] + side * move)
            if rise + 3 * slack < target:
                inside = distance
                if distance > _FARTHEST * first:
                    return side * math.inf
            elif rise - 3 * slack > target:
                outside = distance
            if not inside <= distance + move < min(outside, 4 * distance):
                move = (inside + min(outside, 7 * distance)) / 2 - distance
        step = np.full(size, side * move)
        right = others - triangle[: size - 1, -2] * side * move
        step[order[:-2]] = back_solve(triangle[: size - 1, : size - 1], right)
        ceiling = point.deviance + (4 * target if move else 0)
        for _ in range(HALVINGS):
            if (trial := look(point.beta + step)) is not None and trial.deviance <= ceiling:
                point = trial
                break
            step /= 2
        else:
            break
    return math.nan
