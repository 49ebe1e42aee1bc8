"""Round breakpoints that cover a range, as R chooses them."""

import math
import sys

import numpy as np

from statmine._core.columns import Column, Floats
from statmine._core.errors import InputError
from statmine._core.options import check_integer
from statmine._model.intervals import MOST_CLASSES
from statmine.descriptive._input import numbers, sorted_finite

# Each round multiple of a power of ten, and how strongly it is favoured over the one before.
_MULTIPLES = (2, 1.5), (5, 2.75), (10, 1.5)
_INDISTINCT = 4.2 * sys.float_info.epsilon  # of the values' size, for each interval
_SMALLEST_WIDTH = sys.float_info.min / 1024


def pretty(x: Column, n: int = 5, *, min_n: int | None = None) -> Floats:
    """About `n` intervals that cover `x`, of 1, 2 or 5 times a power of ten: R's ``pretty``.

    Parameters
    ----------
    x
        Numbers. Those that are not finite are ignored.
    n
        The number of intervals to aim for.
    min_n
        The fewest intervals; by default a third of `n`.

    Examples
    --------
    >>> pretty([1, 10]).tolist()
    [0.0, 2.0, 4.0, 6.0, 8.0, 10.0]
    """
    n = check_integer(n, "n", 1, MOST_CLASSES)
    least = n // 3 if min_n is None else check_integer(min_n, "min_n", 0, n)
    ordered = sorted_finite(numbers(x))
    return pretty_breaks(ordered.item(0), ordered.item(-1), n, least)


def pretty_width(low: float, high: float, n: int, least: int = 1) -> float:
    size = max(-low, high)
    if size and high - low >= size * n * _INDISTINCT:
        wanted = (high - low) / n if math.isfinite(high - low) else high / n - low / n
    else:
        wanted = 0.75 * (9 + size / 10 if size > 10 else size or 1) / max(least, 1)
    wanted = min(max(wanted, _SMALLEST_WIDTH), sys.float_info.max / 1.25)
    width = base = 10.0 ** math.floor(math.log10(wanted))
    for multiple, favour in _MULTIPLES:
        if not multiple * base - wanted < favour * (wanted - width):
            break
        width = multiple * base
    return width


def pretty_breaks(low: float, high: float, n: int, least: int) -> Floats:
    width = pretty_width(low, high, n, least)
    first, last = math.floor(low / width + 1e-7), math.ceil(high / width - 1e-7)
    while first * width > low + 1e-10 * width:
        first -= 1
    while last * width < high - 1e-10 * width:
        last += 1
    if (short := least - (last - first)) > 0:
        # Extend both ways, but further towards zero, and never below it for data that start there.
        below = 0 if low == 0 < high else (short + (first >= 0)) // 2
        first, last = first - below, last + short - below
    start, stop = min(first * width, low), max(last * width, high)
    check_span(start, stop)
    breaks = np.linspace(start, stop, last - first + 1)
    breaks[np.abs(breaks) < 1e-14 * width] = 0.0
    return breaks


def check_span(low: float, high: float) -> None:
    if not math.isfinite(high - low):
        raise InputError("`x` spans more than a double can hold, about 1.8e308. Rescale it.")
