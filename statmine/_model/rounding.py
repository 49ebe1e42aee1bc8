"""R's rounding of arrays, for formulas and for statmine.descriptive."""

import math

import numpy as np

from statmine._core.columns import Floats

_LARGEST_POWER = 308
_RELIABLE_DIGITS = 15
# Read from text, so that each is the nearest double on every platform.
_POWERS = np.array([float(f"1e{power}") for power in range(_LARGEST_POWER + 1)])


def round_to(values: Floats, digits: int) -> Floats:
    if digits == 0:
        return np.rint(values)
    if digits < -_LARGEST_POWER:
        return np.where(np.isfinite(values), 0.0, values)
    digits = min(digits, 2 * _LARGEST_POWER)
    # A power of ten too large for a double is applied in two steps.
    first = float(f"1e{min(digits, _LARGEST_POWER)}")
    second = _POWERS[max(digits - _LARGEST_POWER, 0)]
    sizes = np.abs(values)
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = sizes * first * second
        floor = np.floor(scaled)
        down, up = floor / first / second, np.ceil(scaled) / first / second
        below, above = sizes - down, up - sizes
        even = np.floor(floor / 2) * 2 == floor
        nearest = np.where((below < above) | (even & (below == above)), down, up)
    already_short = (np.frexp(sizes)[1] - 0.5) * math.log10(2) + digits > _RELIABLE_DIGITS
    return np.where(already_short, values, np.copysign(nearest, values))


def signif_to(values: Floats, digits: int) -> Floats:
    if digits > 22:
        return values.copy()
    ordinary = np.isfinite(values) & (values != 0)
    shift = (
        max(digits, 1) - 1 - np.floor(np.log10(np.abs(np.where(ordinary, values, 1.0)))).astype(int)
    )
    up, down = _POWERS[shift.clip(0, _LARGEST_POWER)], _POWERS[(-shift).clip(0)]
    further = _POWERS[(shift - _LARGEST_POWER).clip(0)]
    with np.errstate(over="ignore"):
        rounded = np.rint(values * up * further / down) / up / further * down
    return np.where(np.isfinite(rounded), rounded, values)
