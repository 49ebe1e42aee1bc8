"""Each row's influence on polychoric correlations, which depends only on its cell.

This is Muthén's (1984) two-stage sandwich. As in lavaan, the information is estimated by the
products of the rows' gradients.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from statmine._core.columns import Floats, Integers
from statmine._core.threads import spans
from statmine.correlation._cells import log_probabilities
from statmine.correlation._influence_margins import OrdinalMargin, finite_edges, on_shares
from statmine.correlation._normal import category_edges
from statmine.correlation._tables import cross

_CELLS_PER_BATCH = 200_000


def pair_counts(x: OrdinalMargin, y: OrdinalMargin, weights: Floats) -> Floats:
    return cross(x.codes, y.codes, weights, x.size + 1, y.size + 1)[:-1, :-1]


def influence_tables(
    pairs: Sequence[tuple[OrdinalMargin, OrdinalMargin]],
    rho: Floats,
    weights: Floats,
    by_column: bool,
) -> list[Floats]:
    """For each pair, the influence of each cell; the last row and column are for missing values."""
    by_shape = defaultdict(list)
    for position, (x, y) in enumerate(pairs):
        by_shape[x.size, y.size].append(position)
    tables: dict[int, Floats] = {}
    for (n_rows, n_columns), positions in by_shape.items():
        for span in spans(len(positions), _CELLS_PER_BATCH // (n_rows * n_columns)):
            batch = positions[slice(*span)]
            counts = np.array([pair_counts(*pairs[k], weights) for k in batch])
            if by_column:
                totals = [np.array([pairs[k][side].totals for k in batch]) for side in (0, 1)]
            else:
                totals = [counts.sum(axis=2), counts.sum(axis=1)]
            found = _batch(counts, totals[0], totals[1], rho[batch])
            if not by_column:
                found[:, -1, :] = found[:, :, -1] = 0
            tables.update(zip(batch, found, strict=True))
    return [tables[position] for position in range(len(pairs))]


def look_up(table: Floats, x: Integers, y: Integers) -> Floats:
    return table.take(np.multiply(x, table.shape[1], dtype=np.intp) + y)


def normal_mass(edges: Floats, axis: int) -> Floats:
    """The standard normal mass between neighbouring edges, each from its nearer tail."""
    tails = ndtr(-np.abs(edges))
    return np.diff(np.where(edges > 0, -tails, tails), axis=axis) + np.diff(edges > 0, axis=axis)


def _batch(counts: Floats, row_totals: Floats, column_totals: Floats, rhos: Floats) -> Floats:
    rows, columns = finite_edges(row_totals), finite_edges(column_totals)
    logs = log_probabilities(
        counts, category_edges(row_totals), category_edges(column_totals), rhos
    )
    inverse = np.where(counts > 0, np.exp(-np.maximum(logs, -690)), 0)
    h, k, rho = rows[:, :, None], columns[:, None, :], rhos[:, None, None]
    spread = np.sqrt((1 - rho) * (1 + rho))
    k_given_h, h_given_k = (k - rho * h) / spread, (h - rho * k) / spread
    corners = np.exp(-0.5 * (h * h + k_given_h**2)) / (2 * np.pi * spread)
    gradient = np.diff(np.diff(corners, axis=1), axis=2) * inverse

    # Moving a cumulative share moves probability between the cells on either side of its cut.
    pull = counts * gradient * inverse
    by_row = (np.diff(pull, axis=1) * normal_mass(k_given_h[:, 1:-1], 2)).sum(axis=2)
    by_column = (np.diff(pull, axis=2) * normal_mass(h_given_k[:, :, 1:-1], 1)).sum(axis=1)
    tables = np.zeros((len(counts), rows.shape[1], columns.shape[1]))
    tables[:, :-1, :-1] = gradient
    tables[:, :-1, :] += on_shares(by_row, row_totals)[:, :, None]
    tables[:, :, :-1] += on_shares(by_column, column_totals)[:, None, :]
    return tables / (counts * gradient**2).sum(axis=(1, 2), keepdims=True)
