"""Bivariate normal probabilities of the cells of a stack of tables: (pairs, rows, columns).

Ordinary cells are differences of the cdf at their corners. The cdf is that of independence, plus
the density integrated over rho (Plackett, 1954). So a search adds only the integral over each step.
"""

import math

import numpy as np
from scipy.special import ndtr

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import NO_ALLOCATION, entry_point, inner, kernel
from statmine.correlation._normal import LOG_SQRT_2PI
from statmine.correlation._rare_cells import log_rare_cells

# Below this, the rounding in a difference of cdf values would exceed 1e-10 of the probability.
RARE = 1e-5
_FAR = 1e3  # stands for an infinite edge

# Gauss-Legendre rules on (0, 1), end to end, and the widest ratio of a panel's ends for which each
# is exact to rounding.
_ORDERS = (2, 3, 4, 6, 8, 12, 20)
_WIDEST_RATIO = np.array([1.002, 1.02, 1.06, 1.23, 1.5, 2.2, 4.0])
_RULE_STARTS = np.cumsum([0, *_ORDERS])
_NODES, _WEIGHTS = np.hstack([np.polynomial.legendre.leggauss(order) for order in _ORDERS])
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2

_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(12, -1, -1)])
_LOG_2 = math.log(2)


class Cells:
    """The cells between the edges `rows` and `columns`, at a correlation that starts at 0."""

    def __init__(self, counts: Floats, rows: Floats, columns: Floats) -> None:
        self.counts, self.rows, self.columns = (
            np.require(x, np.float64, ["C", "W"]) for x in (counts, rows, columns)
        )
        self.rho = np.zeros(len(counts))
        self.probabilities = np.empty(counts.shape)
        self.rare_logs = np.empty(counts.shape)  # set for the occupied cells that are `RARE`
        self._masses = np.diff(ndtr(self.rows)), np.diff(ndtr(self.columns))
        self._excess = np.zeros((len(counts), rows.shape[1], columns.shape[1]))  # of the cdf

    def move(self, pairs: Integers, rho: Floats) -> None:
        """Give the tables at these positions these correlations."""
        work = np.empty((3, (self.rows.shape[1] - 2) * (self.columns.shape[1] - 2)))
        _integrate(pairs, self.rho[pairs], rho, self.rows, self.columns, self._excess, *work)
        self.rho[pairs] = rho
        if _differences(pairs, self._excess, *self._masses, self.counts, self.probabilities):
            among, i, j = np.nonzero((self.probabilities[pairs] <= RARE) & (self.counts[pairs] > 0))
            at, logs = pairs[among], np.empty(len(among))
            sides = [self.rows[at, i + n] for n in (0, 1)]
            sides += [self.columns[at, j + n] for n in (0, 1)]
            log_rare_cells(np.column_stack([*sides, self.rho[at]]), logs)
            self.rare_logs[at, i, j] = logs

    def logs(self, pairs: Integers) -> Floats:
        """The log probability of each occupied cell of tables that were moved, and 0 elsewhere."""
        cells = np.where(self.counts[pairs] > 0, self.probabilities[pairs], 1.0)
        return np.log(cells, out=self.rare_logs[pairs], where=cells > RARE)


def log_probabilities(counts: Floats, rows: Floats, columns: Floats, rho: Floats) -> Floats:
    """`Cells.logs` at one correlation for each table; NaN where that is ±1 or NaN."""
    cells, logs = Cells(counts, rows, columns), np.full(counts.shape, np.nan)
    pairs = np.flatnonzero(np.abs(rho) < 1)
    cells.move(pairs, rho[pairs])
    logs[pairs] = cells.logs(pairs)
    return logs


def goodness_of_fit(counts: Floats, logs: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood of cells with these log probabilities, and G² against a perfect fit."""
    with np.errstate(invalid="ignore"):
        shares = np.where(counts > 0, counts / np.einsum("pij->p", counts)[:, None, None], 1.0)
    deviance = 2 * np.einsum("pij,pij->p", counts, np.log(shares, out=shares) - logs)
    return np.einsum("pij,pij->p", counts, logs), np.maximum(deviance, 0.0)


@kernel(**NO_ALLOCATION, fastmath={"contract"})
def _integrate(
    pairs: Integers,
    old: Floats,
    new: Floats,
    rows: Floats,
    columns: Floats,
    excess: Floats,
    apart: Floats,
    together: Floats,
    sums: Floats,
) -> None:
    """Carry each corner's `excess` from the `old` correlation to the `new`.

    With t² = (1 - |rho|) / (1 + |rho|), the integrand is singular only at t = 0, so panels shrink
    towards that. The last three arguments are room for a value at each inner corner.
    """
    height, width = rows.shape[1] - 2, columns.shape[1] - 2
    for n in range(len(pairs)):
        pair, sign = pairs[n], math.copysign(1.0, new[n])
        kept = 1.0 if old[n] * sign > 0 else 0.0  # past 0, the integral starts again
        start = math.sqrt((1 - abs(new[n])) / (1 + abs(new[n])))
        end = math.sqrt((1 - kept * abs(old[n])) / (1 + kept * abs(old[n])))
        scale = sign / math.pi
        if start > end:
            start, end, scale = end, start, -scale
        for i in range(height):
            h = sign * (rows[pair, i + 1] if abs(rows[pair, i + 1]) < _FAR else _FAR)
            for j in range(width):
                k, corner = columns[pair, j + 1], i * width + j
                k = k if abs(k) < _FAR else _FAR
                apart[corner], together[corner] = (h - k) * (h - k), (h + k) * (h + k)
                sums[corner] = 0.0
        while start < end:
            rule = 0
            while rule < len(_ORDERS) - 1 and end > start * _WIDEST_RATIO[rule]:
                rule += 1
            stop = start * _WIDEST_RATIO[rule] if end > start * _WIDEST_RATIO[rule] else end
            for node in range(_RULE_STARTS[rule], _RULE_STARTS[rule + 1]):
                t = start + (stop - start) * _NODES[node]
                weight = scale * (stop - start) * _WEIGHTS[node] / (1 + t * t)
                along = -0.125 * (1 + t * t)
                across = along / (t * t)
                for corner in range(len(sums)):
                    # exp, written out so that it runs on four corners at once: 3 times as fast.
                    x = across * apart[corner] + along * together[corner]
                    x = x if x > -700.0 else -700.0
                    twos = np.floor(x * (1 / _LOG_2) + 0.5)
                    x, series = x - twos * _LOG_2, 0.0
                    for term in range(len(_EXP_SERIES)):
                        series = series * x + _EXP_SERIES[term]
                    power = np.int64((np.int32(twos) + 1023) << 52).view(np.float64)
                    sums[corner] += weight * series * power
            start = stop
        for i in range(height):
            for j in range(width):
                excess[pair, i + 1, j + 1] = kept * excess[pair, i + 1, j + 1] + sums[i * width + j]


@entry_point
def _differences(
    pairs: Integers, excess: Floats, rows: Floats, columns: Floats, counts: Floats, cells: Floats
) -> int:
    """Set the cells from the masses of `rows` and `columns`, and count the occupied rare ones."""
    rare = 0
    for n in range(len(pairs)):
        p = pairs[n]
        for i in range(cells.shape[1]):
            for j in range(cells.shape[2]):
                cell = excess[p, i + 1, j + 1] - excess[p, i + 1, j] - excess[p, i, j + 1]
                cells[p, i, j] = cell = cell + excess[p, i, j] + rows[p, i] * columns[p, j]
                rare += cell <= RARE and counts[p, i, j] > 0
    return rare


@inner
def corner_density(h: float, k: float, rho: float, log_spread: float) -> tuple[float, float]:
    """The log density at a finite corner, and its derivative in rho.

    `log_spread` is log(1 - rho²) / 2.
    """
    inverse = 1 / ((1 - rho) * (1 + rho))
    h_gap, k_gap = h - rho * k, k - rho * h
    exponent = -0.5 * (h_gap * h_gap * inverse + k * k) - log_spread
    return exponent - 2 * LOG_SQRT_2PI, (rho + h_gap * k_gap * inverse) * inverse
