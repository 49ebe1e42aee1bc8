"""The polychoric correlation with rho and the thresholds estimated together."""

import math

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import inner, kernel
from statmine.correlation._cells import corner_density, goodness_of_fit, log_probabilities
from statmine.correlation._estimate import INTERIOR, Estimate, Summary, joint_estimate
from statmine.correlation._newton import Z_LIMIT, Derivatives, maximise
from statmine.correlation._normal import LOG_SQRT_2PI, category_edges, edges_around, interval
from statmine.correlation._polychoric import two_step


def fit_table(counts: Floats, *, ml: bool, correct: float) -> Estimate:
    """Fit one table; the cuts are those of its occupied rows, then its occupied columns."""
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    start = Summary(*two_step(counts[None], correct)[:, 0].tolist())
    return with_thresholds(counts, start, ml=ml, correct=correct)


def with_thresholds(counts: Floats, start: Summary, *, ml: bool, correct: float) -> Estimate:
    """Complete a table's two-step fit, or with `ml` climb from it."""
    if math.isnan(start.rho):
        return Estimate(start)
    table = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    table = np.ascontiguousarray(np.where(table > 0, table, correct))
    cuts = np.concatenate([category_edges(table.sum(axis=axis))[1:-1] for axis in (1, 0)])
    if not ml or start.status != INTERIOR:
        return Estimate(start, cuts)

    def logs_at(rows: Floats, columns: Floats, rho: float) -> Floats:
        return log_probabilities(table[None], rows[None], columns[None], np.array([rho]))[0]

    def unpack(point: Floats) -> tuple[Floats, Floats, float]:
        row_cuts, column_cuts = point[1 : len(table)], point[len(table) :]
        return edges_around(row_cuts), edges_around(column_cuts), math.tanh(point[0])

    def derivatives(point: Floats) -> Derivatives | None:
        rows, columns, rho = unpack(point)
        if abs(point[0]) > Z_LIMIT or min(np.diff(rows).min(), np.diff(columns).min()) <= 0:
            return None
        logs = logs_at(rows, columns, rho)
        gradient, hessian = _derivatives(table, logs, rows, columns, rho)
        hessian[0, 0] -= 2 * rho * gradient[0] / (1 - rho**2)  # from rho to z = atanh(rho)
        scale = _rho_per_z(point)
        return float(np.vdot(table, logs)), gradient * scale, hessian * scale * scale[:, None]

    resolution = 1e-15 / (1 - start.rho**2)  # near ±1, neighbouring doubles are this far apart in z
    point = np.append(math.atanh(start.rho), cuts)
    point, covariance, convergence = maximise(derivatives, point, resolution)
    rows, columns, rho = unpack(point)
    (loglik,), (chisq,) = goodness_of_fit(table[None], logs_at(rows, columns, rho)[None])
    summary = start._replace(rho=rho, loglik=float(loglik), chisq=float(chisq) if start.df else 0.0)
    return joint_estimate(summary, point[1:], np.diag(_rho_per_z(point)), covariance, convergence)


def _rho_per_z(point: Floats) -> Floats:
    return np.append(math.cosh(point[0]) ** -2, np.ones(len(point) - 1))


@inner
def _cell_derivatives(
    sides: Floats, log_cell: float, rho: float, first: Floats, second: Floats
) -> None:
    """Add a cell's derivatives over its probability, in rho (0) and its sides (1 to 4).

    `sides` holds nothing, then the row's lower and upper edge, then the column's.
    """
    residual = (1 - rho) * (1 + rho)
    for side in range(1, 5):
        h, sign = sides[side], 1.0 if side % 2 == 0 else -1.0
        if math.isinf(h):
            continue
        ends = (3, 4) if side < 3 else (1, 2)
        low, high = sides[ends[0]] - rho * h, sides[ends[1]] - rho * h
        mass, shift, _, _ = interval(low / math.sqrt(residual), high / math.sqrt(residual))
        first[side] = sign * mass * math.exp(shift - 0.5 * h * h - LOG_SQRT_2PI - log_cell)
        second[side, side] = -h * first[side]
        for end in ends:
            if math.isinf(sides[end]):
                continue
            log_density, slope = corner_density(h, sides[end], rho, 0.5 * math.log(residual))
            corner = sign * (1.0 if end % 2 == 0 else -1.0) * math.exp(log_density - log_cell)
            second[side, side] -= rho * corner
            second[side, end] = corner
            second[side, 0] -= corner * (h - rho * sides[end]) / residual
            first[0] += corner / 2  # each corner is met from both of its sides
            second[0, 0] += corner * slope / 2
        second[0, side] = second[side, 0]


@kernel
def _derivatives(
    table: Floats, logs: Floats, rows: Floats, columns: Floats, rho: float
) -> tuple[Floats, Floats]:
    """The log-likelihood's derivatives in rho, the row cuts and the column cuts."""
    n_rows, n_columns = table.shape
    size = n_rows + n_columns - 1
    gradient, hessian, sides = np.zeros(size), np.zeros((size, size)), np.zeros(5)
    for i in range(n_rows):
        for j in range(n_columns):
            if table[i, j] == 0:
                continue
            sides[1], sides[2], sides[3], sides[4] = (
                rows[i],
                rows[i + 1],
                columns[j],
                columns[j + 1],
            )
            first, second = np.zeros(5), np.zeros((5, 5))
            _cell_derivatives(sides, logs[i, j], rho, first, second)
            # An infinite side adds zeros, so it only needs some place in range.
            places = (0, i, i + 1, n_rows - 1 + j, (n_rows + j) % size)
            for a in range(5):
                gradient[places[a]] += table[i, j] * first[a]
                for b in range(5):
                    change = second[a, b] - first[a] * first[b]
                    hessian[places[a], places[b]] += table[i, j] * change
    return gradient, hessian
