"""The two-step polychoric correlation: thresholds from the margins, then rho by likelihood.

Tables come in stacks, (pairs, rows, columns), and may have empty rows and columns.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.special import xlogy

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import entry_point
from statmine.correlation._cells import RARE, Cells, corner_density, goodness_of_fit
from statmine.correlation._estimate import (
    BOUNDARY,
    FIRST_CONSTANT,
    INTERIOR,
    NO_ROWS,
    SECOND_CONSTANT,
    Summary,
)
from statmine.correlation._newton import SEARCH_FIELDS, search_correlations
from statmine.correlation._normal import LOG_SQRT_2PI, category_edges

Margins = tuple[Floats, Floats]  # the totals of each table's rows, and of its columns
_SEARCHED = np.array([Summary._fields.index(name) for name in SEARCH_FIELDS])


def margins_of(tables: Floats) -> Margins:
    return np.einsum("pij->pi", tables), np.einsum("pij->pj", tables)


def filled(tables: Floats, margins: Margins, correct: float) -> Floats:
    """With `correct` in each empty cell whose row and column are in use."""
    in_use = (margins[0] > 0)[:, :, None] & (margins[1] > 0)[:, None, :]
    return np.where(tables > 0, tables, correct * in_use)


def two_step(
    tables: Floats, correct: float = 0.0, *, test: bool = True, margins: Margins | None = None
) -> Floats:
    """A row for each field of `Summary`, and a column for each table.

    Other `margins`, such as those of the whole columns, give the thresholds instead.
    """
    own = margins_of(tables)
    n_rows, n_columns = _categories_in_use(own)
    found = np.repeat(np.array(Summary(INTERIOR, 0))[:, None], len(tables), axis=1)
    status, n_obs, rho, _, chisq, df, loglik, _, _ = found
    n_obs[:] = np.einsum("pi->p", own[0])
    status[n_columns < 2], status[n_rows == 1] = SECOND_CONSTANT, FIRST_CONSTANT
    status[n_rows == 0] = NO_ROWS
    if margins is not None:
        n_rows, n_columns = _categories_in_use(margins)
    df[:] = np.where(status == INTERIOR, n_rows * n_columns - n_rows - n_columns, np.nan)

    if correct:
        tables = filled(tables, margins or own, correct)
        own = margins_of(tables)
    # Only a staircase of cells, of fewer than this many, can be fitted by a perfect correlation.
    occupied = tables > 0
    few = np.einsum("pij->p", occupied, dtype=np.intp) < n_rows + n_columns
    if len(at := np.flatnonzero(few & (status == INTERIOR))):
        signs = _boundary_signs(occupied[at])
        for mine, other in zip(own, margins or own, strict=True):
            signs *= np.isclose(mine[at], other[at], 1e-12, 0).all(axis=1)
        at, signs = at[signs != 0], signs[signs != 0]
        status[at], rho[at], chisq[at] = BOUNDARY, signs, 0.0
        shares = tables[at] / tables[at].sum(axis=(1, 2), keepdims=True)
        loglik[at] = xlogy(tables[at], shares).sum(axis=(1, 2))

    if len(at := np.flatnonzero(status == INTERIOR)):
        rows, columns = (totals[at] for totals in margins or own)
        cells = Cells(tables[at], category_edges(rows), category_edges(columns))
        starts = _first_order_rho(cells, rows, columns)
        searched = search_correlations(partial(_derivatives_at, cells), starts)
        found[_SEARCHED[:, None], at] = searched
        if test:
            loglik[at], deviance = goodness_of_fit(cells.counts, cells.logs(np.arange(len(at))))
            chisq[at] = np.where(df[at] > 0, deviance, 0.0)
    return found


def _categories_in_use(margins: Margins) -> list[Integers]:
    return [np.einsum("pi->p", totals > 0, dtype=np.intp) for totals in margins]


def _boundary_signs(occupied: Flags) -> Floats:
    """1 if no two observations are discordant, -1 if none are concordant, otherwise 0.

    That correlation then reproduces the table exactly, so nothing else can be more likely.
    """

    def has_concordant(cells: Flags) -> Any:
        before = np.logical_or.accumulate(np.logical_or.accumulate(cells, axis=1), axis=2)
        return (cells[:, 1:, 1:] & before[:, :-1, :-1]).any(axis=(1, 2))

    return has_concordant(occupied).astype(float) - has_concordant(occupied[:, :, ::-1])


def _first_order_rho(cells: Cells, rows: Floats, columns: Floats) -> Floats:
    """A start: the covariance of the categories' latent means, corrected for their coarseness."""
    relative_means = []
    for totals, edges in ((rows, cells.rows), (columns, cells.columns)):
        moments = -np.diff(np.exp(-0.5 * edges * edges - LOG_SQRT_2PI))
        shares = totals / np.einsum("pi->p", totals)[:, None]
        means = moments / np.where(shares > 0, shares, 1.0)
        relative_means.append(means / np.einsum("pi,pi->p", moments, means)[:, None])
    products = np.einsum("pij,pi,pj->p", cells.counts, *relative_means)
    return np.nan_to_num(products / np.einsum("pij->p", cells.counts))


def _derivatives_at(cells: Cells, pairs: Integers, z: Floats) -> Floats:
    cells.move(pairs, np.tanh(z))
    found = np.empty((2, len(z)))
    corners = np.empty((cells.rows.shape[1], cells.columns.shape[1], 3))
    tables = cells.counts, cells.probabilities, cells.rare_logs
    _rho_derivatives(pairs, cells.rho, cells.rows, cells.columns, *tables, corners, found)
    return found


@entry_point
def _rho_derivatives(
    pairs: Integers,
    rhos: Floats,
    rows: Floats,
    columns: Floats,
    counts: Floats,
    cells: Floats,
    rare_logs: Floats,
    corners: Floats,
    found: Floats,
) -> None:
    """The log-likelihood's first two derivatives in atanh(rho).

    A cell's derivative in rho is the signed sum of the densities at its corners.
    """
    for n in range(len(pairs)):
        p = pairs[n]
        rho = rhos[p]
        residual = (1 - rho) * (1 + rho)
        log_spread = 0.5 * math.log(residual)
        for i in range(rows.shape[1]):
            for j in range(columns.shape[1]):
                log_density, slope, density = -math.inf, 0.0, 0.0
                if abs(rows[p, i]) + abs(columns[p, j]) < math.inf:
                    log_density, slope = corner_density(rows[p, i], columns[p, j], rho, log_spread)
                    density = math.exp(log_density)
                corners[i, j, 0], corners[i, j, 1], corners[i, j, 2] = log_density, slope, density
        score = curvature = 0.0
        for i in range(counts.shape[1]):
            for j in range(counts.shape[2]):
                if counts[p, i, j] == 0:
                    continue
                first, second, inverse = 0.0, 0.0, 1 / cells[p, i, j]
                for corner in range(4):
                    h, k = i + (corner >> 1), j + (corner & 1)
                    share = corners[h, k, 2] * inverse
                    if cells[p, i, j] <= RARE:
                        share = math.exp(corners[h, k, 0] - rare_logs[p, i, j])
                    share = share if h - i == k - j else -share
                    first += share
                    second += share * corners[h, k, 1]
                score += counts[p, i, j] * first
                curvature += counts[p, i, j] * (second - first * first)
        found[0, n] = score * residual
        found[1, n] = residual * (curvature * residual - 2 * rho * score)
