"""Scale by powers of two, which is exact, to keep squares from overflowing or vanishing."""

import math

from statmine._core.columns import Floats


def power_of_two(size: float) -> float:
    """A divisor that brings `size` near to 1, and whose inverse is a double too."""
    return math.ldexp(1.0, min(max(math.frexp(size)[1], -1000), 1022))


def unit_of(values: Floats) -> float:
    """The `power_of_two` of the largest size among `values`, of which none is missing."""
    return power_of_two(max(values.max(), -values.min()))
