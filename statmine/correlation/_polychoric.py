"""The two-step polychoric correlation: thresholds from the margins, then rho by likelihood."""

import math

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel
from statmine.correlation._cells import RARE, cell_probabilities, corner_density, goodness_of_fit
from statmine.correlation._estimate import (
    BOUNDARY,
    FIRST_CONSTANT,
    NO_ROWS,
    SECOND_CONSTANT,
    Summary,
)
from statmine.correlation._newton import MOST_STEPS, Z_LIMIT, bracketed_step, conclude, starting_z
from statmine.correlation._normal import LOG_SQRT_2PI, category_edges

_FIELDS = len(Summary._fields)


@kernel
def margins(counts: Floats) -> tuple[Floats, Floats]:
    rows, columns = np.zeros(counts.shape[0]), np.zeros(counts.shape[1])
    for i in range(len(rows)):
        for j in range(len(columns)):
            rows[i] += counts[i, j]
            columns[j] += counts[i, j]
    return rows, columns


@kernel
def _positive(values: Floats) -> tuple[Integers, int]:
    """The positions of the positive values, and their number."""
    positions, found = np.empty(len(values), np.int64), 0
    for position in range(len(values)):
        positions[found] = position
        found += values[position] > 0
    return positions, found


@kernel
def table_to_fit(counts: Floats, correct: float) -> tuple[Floats, float]:
    """The table less its empty rows and columns, with `correct` in empty cells; and its total."""
    row_totals, column_totals = margins(counts)
    (rows, n_rows), (columns, n_columns) = _positive(row_totals), _positive(column_totals)
    table, total = np.empty((n_rows, n_columns)), 0.0
    for i in range(n_rows):
        for j in range(n_columns):
            count = counts[rows[i], columns[j]]
            table[i, j] = count if count > 0 else correct
            total += count
    return table, total


@kernel
def _boundary_sign(table: Floats) -> float:
    """1 if no two observations are discordant, -1 if none are concordant, otherwise 0.

    That correlation then reproduces the table exactly, so nothing else can be more likely.
    """
    rising = falling = True
    lowest, highest = table.shape[1], -1  # the occupied columns of the rows above
    for i in range(table.shape[0]):
        first, last = table.shape[1], -1
        for j in range(table.shape[1]):
            if table[i, j] > 0:
                first, last = min(first, j), j
        rising, falling = rising and first >= highest, falling and last <= lowest
        lowest, highest = min(lowest, first), max(highest, last)
    return 1.0 if rising else -1.0 if falling else 0.0


@kernel
def _relative_means(margin: Floats, edges: Floats, total: float) -> Floats:
    """The latent mean of each category, over the variance of those means."""
    means, variance, previous = np.empty(len(margin)), 0.0, 0.0
    for category in range(len(margin)):
        density = math.exp(-0.5 * edges[category + 1] ** 2 - LOG_SQRT_2PI)
        means[category] = (previous - density) * total / margin[category]
        variance += (previous - density) * means[category]
        previous = density
    for category in range(len(margin)):
        means[category] /= variance
    return means


@kernel
def _rho_derivatives(
    table: Floats, rows: Floats, columns: Floats, rho: float
) -> tuple[float, float, Floats]:
    """The log-likelihood's first two derivatives in atanh(rho), and the log cell probabilities."""
    cells, logs = cell_probabilities(table, rows, columns, rho)
    # A cell's derivative in rho is the signed sum of the densities at its corners.
    corners = np.zeros((len(rows), len(columns), 3))
    for i in range(len(rows)):
        for j in range(len(columns)):
            if 0 < i < len(rows) - 1 and 0 < j < len(columns) - 1:
                log_density, slope = corner_density(rows[i], columns[j], rho)
                corners[i, j, 0], corners[i, j, 1] = log_density, slope
                corners[i, j, 2] = math.exp(log_density)
            else:
                corners[i, j, 0] = -math.inf
    score = curvature = 0.0
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            if table[i, j] == 0:
                continue
            first, second, inverse = 0.0, 0.0, 1 / cells[i, j]
            for corner in range(4):
                h, k = i + corner // 2, j + corner % 2
                if cells[i, j] > RARE:
                    share = corners[h, k, 2] * inverse
                else:
                    share = math.exp(corners[h, k, 0] - logs[i, j])
                share = share if corner in (0, 3) else -share
                first += share
                second += share * corners[h, k, 1]
            score += table[i, j] * first
            curvature += table[i, j] * (second - first * first)
    residual = (1 - rho) * (1 + rho)
    return score * residual, residual * (curvature * residual - 2 * rho * score), logs


@kernel
def two_step(table: Floats, n_obs: float) -> Summary:
    """Fit a table that has no empty row or column."""
    n_rows, n_columns = table.shape
    nan, df = math.nan, float(n_rows * n_columns - n_rows - n_columns)
    if n_rows < 2 or n_columns < 2:
        status = FIRST_CONSTANT if n_rows == 1 else SECOND_CONSTANT if n_rows > 1 else NO_ROWS
        return Summary(status, n_obs, nan, nan, nan, nan, nan, 0.0, 0.0)
    sign = _boundary_sign(table)
    if sign != 0:
        # Against log probabilities of zero, G² is twice the perfect fit's log-likelihood.
        loglik = goodness_of_fit(table, np.zeros(table.shape))[1] / 2
        return Summary(BOUNDARY, n_obs, sign, nan, 0.0, df, loglik, 0.0, 0.0)

    row_totals, column_totals = margins(table)
    rows, columns = category_edges(row_totals), category_edges(column_totals)
    return fit_rho(table, n_obs, rows, columns, _first_order_rho(table, rows, columns))


@kernel
def fit_rho(table: Floats, n_obs: float, rows: Floats, columns: Floats, start: float) -> Summary:
    """The most likely correlation, given the edges of the rows and of the columns."""
    df = float(table.size - len(table) - table.shape[1])
    z, low, high = starting_z(start), -Z_LIMIT, Z_LIMIT
    iterations = 0.0
    while True:
        score, curvature, logs = _rho_derivatives(table, rows, columns, math.tanh(z))
        z, low, high, converged = bracketed_step(z, score, curvature, low, high)
        iterations += 1
        if converged or iterations == MOST_STEPS:
            break
    loglik, chisq = goodness_of_fit(table, logs)
    status, rho, std_error = conclude(z, curvature, converged)
    chisq = max(chisq, 0.0) if df > 0 else 0.0
    return Summary(status, n_obs, rho, std_error, chisq, df, loglik, iterations, abs(score))


def with_margins(counts: Floats, correct: float, rows: Floats, columns: Floats) -> Summary:
    """Fit a table with the thresholds of other margins, such as those of its whole columns."""
    own = two_step(*table_to_fit(counts, correct))
    table = counts[np.ix_(rows > 0, columns > 0)]
    is_same = np.allclose(np.concatenate(margins(counts)), np.append(rows, columns), 1e-12, 0)
    if math.isnan(own.rho) or (is_same and (not correct or table.all())):
        return own
    row_edges, column_edges = (category_edges(margin[margin > 0]) for margin in (rows, columns))
    table = np.ascontiguousarray(np.where(table > 0, table, correct))
    return fit_rho(table, own.n_obs, row_edges, column_edges, 0.9 * own.rho)


@kernel
def _first_order_rho(table: Floats, rows: Floats, columns: Floats) -> float:
    """A start: the covariance of the categories' latent means, corrected for their coarseness."""
    row_totals, column_totals = margins(table)
    total = 0.0
    for count in row_totals:
        total += count
    row_means = _relative_means(row_totals, rows, total)
    column_means = _relative_means(column_totals, columns, total)
    rho = 0.0
    for i in range(len(row_means)):
        for j in range(len(column_means)):
            rho += table[i, j] * row_means[i] * column_means[j]
    return rho / total


@kernel
def table_in(slab: Floats, offsets: Integers, first: int, row: int, column: int) -> Floats:
    """The table of two variables, from the slab that starts at variable `first`."""
    top, left = offsets[row] - offsets[first], offsets[column]
    table = np.empty((offsets[row + 1] - offsets[row], offsets[column + 1] - left))
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            table[i, j] = slab[top + i, left + j]
    return table


@kernel
def two_step_slab(slab: Floats, offsets: Integers, first: int, stop: int, correct: float) -> Floats:
    """The summaries of variables `first` to `stop`, each with all that precede it, in order."""
    summaries, pair = np.empty(((stop * (stop - 1) - first * (first - 1)) // 2, _FIELDS)), 0
    for row in range(first, stop):
        for column in range(row):
            table, n_obs = table_to_fit(table_in(slab, offsets, first, row, column), correct)
            summary = two_step(table, n_obs)
            for position in range(_FIELDS):
                summaries[pair, position] = summary[position]
            pair += 1
    return summaries
