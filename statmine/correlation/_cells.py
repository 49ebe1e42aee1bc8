"""Bivariate normal probabilities of the cells of a table.

Ordinary cells are differences of the cdf at their corners. A difference has only absolute
accuracy, so a rare cell is integrated by itself, in logarithms.
"""

import math

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel
from statmine.correlation._normal import LOG_SQRT_2PI, cdf, interval

# Below this, the rounding in a difference of cdf values would exceed 1e-10 of the probability.
RARE = 1e-5
# A rare cell's integrand is followed until it has fallen by exp(-40).
_NEGLIGIBLE = 40.0

# Gauss-Legendre rules on (0, 1), end to end, and the widest ratio of angles over which each
# integrates Plackett's formula to rounding error.
_ORDERS = (6, 12, 20)
_WIDEST_RATIO = np.array([1.24, 2.17, 4.0])
_RULE_STARTS = np.cumsum([0, *_ORDERS])
_NODES, _WEIGHTS = np.hstack([np.polynomial.legendre.leggauss(order) for order in _ORDERS])
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2


@kernel
def _corner_cdf(rows: Floats, columns: Floats, rho: float) -> Floats:
    """The cdf at every pair of edges: independence, plus the density integrated over rho."""
    corners = np.empty((len(rows), len(columns)))
    for j in range(len(columns)):
        corners[-1, j] = cdf(columns[j])
    for i in range(len(rows) - 1):
        margin = cdf(rows[i])
        for j in range(len(columns)):
            corners[i, j] = margin * corners[-1, j]

    # With |rho| = cos(angle) the integrand is singular at angle 0, so panels shrink towards it.
    sign, start = math.copysign(1.0, rho), math.acos(abs(rho))
    while start < math.pi / 2:
        stop, rule = min(start * _WIDEST_RATIO[-1], math.pi / 2), 0
        while rule < 2 and stop > start * _WIDEST_RATIO[rule]:
            rule += 1
        for node in range(_RULE_STARTS[rule], _RULE_STARTS[rule + 1]):
            angle = start + (stop - start) * _NODES[node]
            weight = sign * (stop - start) * _WEIGHTS[node] / (2 * math.pi)
            across, along = -0.5 / math.sin(angle) ** 2, -1 / (1 + math.cos(angle))
            for i in range(1, len(rows) - 1):
                h = sign * rows[i]
                for j in range(1, len(columns) - 1):
                    k = columns[j]
                    corners[i, j] += weight * math.exp(across * (h - k) ** 2 + along * h * k)
        start = stop
    return corners


@kernel
def _clip(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


@kernel
def _densest_gap(a: float, b: float, c: float, d: float, rho: float) -> float:
    """x - y at the densest point of the cell (a, b) × (c, d)."""
    # The best y for an x is rho·x, and conversely. If the origin's neighbour in one coordinate
    # is not the answer, that in the other is.
    x, y = _clip(0.0, a, b), _clip(0.0, c, d)
    y_for_x, x_for_y = _clip(rho * x, c, d), _clip(rho * y, a, b)
    if x * x + y_for_x * (y_for_x - 2 * rho * x) < y * y + x_for_y * (x_for_y - 2 * rho * y):
        return x - y_for_x
    return x_for_y - y


@kernel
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
            for node in range(_RULE_STARTS[2], _RULE_STARTS[3]):
                t = v + (stop - v) * _NODES[node]
                low, high = max(a - beta * t, c + beta * t), min(b - beta * t, d + beta * t)
                mass, shift, _, _ = interval(low / alpha, high / alpha)
                height = max(mass, 0.0) * math.exp(shift - 0.5 * t * t + least)
                total += abs(stop - v) * _WEIGHTS[node] * height
            v = stop
    return math.log(total) - least - LOG_SQRT_2PI


@kernel
def cell_probabilities(
    counts: Floats, rows: Floats, columns: Floats, rho: float
) -> tuple[Floats, Floats]:
    """Each cell's probability, to absolute accuracy, and each occupied cell's log probability."""
    corners = _corner_cdf(rows, columns, rho)
    cells, logs = np.empty(counts.shape), np.empty(counts.shape)
    for i in range(counts.shape[0]):
        for j in range(counts.shape[1]):
            cell = corners[i + 1, j + 1] - corners[i + 1, j] - corners[i, j + 1] + corners[i, j]
            cells[i, j] = cell
            if counts[i, j] == 0:
                logs[i, j] = 0.0
            elif cell > RARE:
                logs[i, j] = math.log(cell)
            else:
                logs[i, j] = _log_rare_cell(rows[i], rows[i + 1], columns[j], columns[j + 1], rho)
    return cells, logs


@kernel
def corner_density(h: float, k: float, rho: float) -> tuple[float, float]:
    """The log density at a finite corner, and its derivative in rho."""
    residual = (1 - rho) * (1 + rho)
    h_given_k, k_given_h = (h - rho * k) / residual, (k - rho * h) / residual
    exponent = -0.5 * (h_given_k * h_given_k * residual + k * k + math.log(residual))
    return exponent - 2 * LOG_SQRT_2PI, rho / residual + h_given_k * k_given_h


@kernel
def goodness_of_fit(counts: Floats, logs: Floats) -> tuple[float, float]:
    """The log-likelihood of cells with these log probabilities, and G² against a perfect fit."""
    total = 0.0
    for count in counts.flat:
        total += count
    loglik = deviance = 0.0
    for i in range(counts.shape[0]):
        for j in range(counts.shape[1]):
            if counts[i, j] > 0:
                loglik += counts[i, j] * logs[i, j]
                deviance += 2 * counts[i, j] * (math.log(counts[i, j] / total) - logs[i, j])
    return loglik, deviance
