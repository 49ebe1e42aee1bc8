"""Newton's method in one variable, kept safe by a bracket.

It reads only slopes, so it copes with likelihoods that are flat to within their rounding, which
are the rule here and which stop scipy's line searches early.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

_LEAST_GAIN = 1e-11
_MOST_STEPS = 300


class LineMaximum(NamedTuple):
    at: float
    value: float
    step: float  # from the last point evaluated to `at`
    slope: float  # at the last point evaluated
    steps: int
    converged: bool


def maximise(
    function: Callable[[float], tuple[float, float, float]], x: float, low: float, high: float
) -> LineMaximum:
    """Maximise, from `low` to `high`, a function that returns its value, slope and curvature."""
    left, right = -math.inf, math.inf  # the maximum is known to lie between these
    x, longest, stride, last_newton = min(max(x, low), high), 1.0, 0.0, math.inf
    for steps in range(1, _MOST_STEPS + 1):
        value, slope, curvature = function(x)
        newton = abs(slope / curvature) if curvature < 0 else math.inf
        uphill = 1.0 if slope > 0 else -1.0
        if x == (high if slope > 0 else low) or slope == 0:
            return LineMaximum(x, value, 0.0, 0.0, steps, True)
        gain = 0.5 * abs(slope) * newton
        if gain < _LEAST_GAIN and newton < 0.1:
            return LineMaximum(
                x + uphill * newton, value + gain, uphill * newton, slope, steps, True
            )
        left, right = (x, right) if slope > 0 else (left, x)
        if right - left < 1e-14 * max(abs(x), 1):
            return LineMaximum(x, value, 0.0, slope, steps, True)
        shrinking = newton < 0.75 * last_newton
        if math.isfinite(right - left):
            stride = newton if shrinking and newton < right - left else (right - left) / 2
        else:
            stride = min(newton if shrinking else max(newton, 2 * stride), longest)
            longest = max(longest, 2 * stride)
        x, last_newton = min(max(x + uphill * stride, low), high), newton
    return LineMaximum(x, value, 0.0, slope, steps, False)
