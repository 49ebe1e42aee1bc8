"""The log probability of a cell that is too rare to be a difference of cdf values."""

import math

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import entry_point, inner
from statmine.correlation._normal import LOG_SQRT_2PI, interval

# The integrand is followed until it has fallen by exp(-40).
_NEGLIGIBLE = 40.0
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(20)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2


@inner
def _clip(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


@inner
def _densest_gap(a: float, b: float, c: float, d: float, rho: float) -> float:
    """x - y at the densest point of the cell (a, b) × (c, d)."""
    # The best y for an x is rho·x, and conversely. If the origin's neighbour in one coordinate
    # is not the answer, that in the other is.
    x, y = _clip(0.0, a, b), _clip(0.0, c, d)
    y_for_x, x_for_y = _clip(rho * x, c, d), _clip(rho * y, a, b)
    if x * x + y_for_x * (y_for_x - 2 * rho * x) < y * y + x_for_y * (x_for_y - 2 * rho * y):
        return x - y_for_x
    return x_for_y - y


@inner
def _log_rare_cell(a: float, b: float, c: float, d: float, rho: float) -> float:
    """The log probability of (a, b) × (c, d).

    With x = αu + βv and y = αu - βv, u and v are independent. The integral over u is a normal
    interval, and what remains is log-concave in v and smooth between two kinks, at any rho.
    """
    if rho < 0:
        c, d, rho = -d, -c, -rho
    alpha, beta = math.sqrt((1 + rho) / 2), math.sqrt((1 - rho) / 2)
    kinks = (a - c) / (2 * beta), (b - d) / (2 * beta)  # NaN, and so ignored, if both are infinite
    peak = _densest_gap(a, b, c, d, rho) / (2 * beta)
    total, least = 0.0, math.nan
    for direction, end in ((-1.0, (a - d) / (2 * beta)), (1.0, (b - c) / (2 * beta))):
        v = peak
        while True:
            u = _clip(0.0, max(a - beta * v, c + beta * v), min(b - beta * v, d + beta * v)) / alpha
            depth = 0.5 * (u * u + v * v)
            least = depth if v == peak else least
            width = min(16 / (4 + abs(u) + abs(v)), direction * (end - v))
            if not (direction * (v + direction * width - v) > 0 and depth < least + _NEGLIGIBLE):
                break
            stop = v + direction * width
            for kink in kinks:
                if min(v, stop) < kink < max(v, stop):
                    stop = kink
            for node in range(len(_NODES)):
                t = v + (stop - v) * _NODES[node]
                low, high = max(a - beta * t, c + beta * t), min(b - beta * t, d + beta * t)
                mass, shift, _, _ = interval(low / alpha, high / alpha)
                height = max(mass, 0.0) * math.exp(shift - 0.5 * t * t + least)
                total += abs(stop - v) * _WEIGHTS[node] * height
            v = stop
    return math.log(total) - least - LOG_SQRT_2PI


@entry_point
def log_rare_cells(cells: Floats, logs: Floats) -> None:
    """Each row of `cells` has the two edges of x, the two of y, and rho."""
    for n in range(len(cells)):
        logs[n] = _log_rare_cell(cells[n, 0], cells[n, 1], cells[n, 2], cells[n, 3], cells[n, 4])
