"""Pearson's correlation with polycor's standard error, and the test of bivariate normality."""

import math

from statmine._core.columns import Floats
from statmine._core.compiled import kernel
from statmine.correlation import _estimate
from statmine.correlation._cells import cell_probabilities, goodness_of_fit
from statmine.correlation._estimate import Summary
from statmine.correlation._newton import Z_LIMIT
from statmine.correlation._sample import Continuous, bin_edges, shared_rows
from statmine.correlation._tables import cross


def normality_chisq(counts: Floats, rows: Floats, columns: Floats, rho: float) -> float:
    """G² of a table against the bivariate normal law, which does not exist at ±1."""
    if abs(rho) > math.tanh(Z_LIMIT):
        return math.nan
    return max(goodness_of_fit(counts, cell_probabilities(counts, rows, columns, rho)[1])[1], 0.0)


@kernel(fastmath={"reassoc"})
def _weighted_product(x: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    product = total = 0.0
    for row in range(len(x)):
        product += weights[row] * x[row] * y[row]
        total += weights[row]
    return product, total


def fit_pearson(first: Continuous, second: Continuous, test: bool) -> Summary:
    x, y = shared_rows(first, second)
    if not len(x.values):
        return Summary(_estimate.NO_ROWS, 0)
    if x.constant or y.constant:
        status = _estimate.FIRST_CONSTANT if x.constant else _estimate.SECOND_CONSTANT
        return Summary(status, x.weights.sum())
    product, n = _weighted_product(x.scores, y.scores, x.weights)
    rho = min(max(product / (n * x.variance_of_scores), -1.0), 1.0)
    chisq = math.nan
    if test:  # as in R, on each whole column's scores, not only on the rows that the pair shares
        counts = cross(first.binned, second.binned, first.weights, x.bins, y.bins)
        chisq = normality_chisq(counts, bin_edges(x.bins), bin_edges(y.bins), rho)
    return Summary(_estimate.INTERIOR, n, rho, _std_error(rho, n), chisq, x.bins**2 - 2)


def _std_error(rho: float, n: float) -> float:
    """A second-order series for the variance of r, at a nearly unbiased estimate of rho."""
    if n <= 3:
        return math.nan
    square = (rho * (1 + (1 - rho**2) / (2 * (n - 3)))) ** 2
    return math.sqrt((1 - square) ** 2 / (n + 6) * (1 + (14 + 11 * square) / (2 * (n + 6))))
