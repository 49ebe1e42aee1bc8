"""The tables of estimates, of standardised estimates and of modification indices."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from statmine._core.columns import Floats
from statmine._core.options import check_number
from statmine._core.threads import spans
from statmine.factor._cfa._discrepancy import Point, inverse
from statmine.factor._cfa._least_squares import LeastSquares
from statmine.factor._cfa._model import Cells, Implied
from statmine.factor._cfa._normal import VALUES_PER_BLOCK
from statmine.factor._cfa._syntax import COVARIANCE, LOADING, Term

THRESHOLD, INTERCEPT, SCALE = "|", "~1", "~*~"
_ORDER_OF_DEFAULTS = {THRESHOLD: 1, COVARIANCE: 2, SCALE: 3, INTERCEPT: 4}


def margin_terms(point: Point) -> tuple[list[Term], Floats]:
    """The thresholds and means, in the order in which they follow the model's free parameters."""
    if isinstance(point.data, LeastSquares):
        table = point.data.margins
        terms = [
            Term(x, INTERCEPT, "") if term == "mean" else Term(x, THRESHOLD, term)
            for x, term in zip(table.x.tolist(), table.term.tolist(), strict=True)
        ]
        return terms, table.estimate.to_numpy()
    return [Term(x, INTERCEPT, "") for x in point.model.items[: len(point.means)]], point.means


def _powers(implied: Implied, cells: Cells, kind: str) -> Floats:
    """What standardises each cell: powers of all the variances, and then of the residual ones."""
    (rows, columns, is_loading), size = cells, len(implied.model.names)
    is_scaled = np.arange(size) >= (implied.model.n_items if kind == "std_lv" else 0)
    # A covariance becomes the correlation of the residuals, and a variance a share of the total.
    offset = size * (~is_loading & (rows != columns))
    powers, each = np.zeros((len(rows), 2 * size)), np.arange(len(rows))
    powers[each, rows + offset] -= 0.5 * is_scaled[rows]
    powers[each, columns + offset] += np.where(is_loading, 0.5, -0.5) * is_scaled[columns]
    return powers


def _multipliers(implied: Implied, powers: Floats) -> Floats:
    """NaN where a variance that is needed is not positive."""
    variances = np.append(implied.covariance.diagonal(), np.abs(implied.residual.diagonal()))
    factors = np.exp(powers @ np.log(np.where(variances > 0, variances, 1)))
    return np.where((powers[:, variances <= 0] != 0).any(axis=1), np.nan, factors)


def _estimates(point: Point, kind: str | None) -> tuple[list[Term], Floats, Floats]:
    """All terms, their values, and the derivatives of those in the free parameters."""
    model, implied = point.model, point.implied
    (margins, estimates), size = margin_terms(point), len(model.names)
    n_terms, (rows, columns, is_loading) = len(model.terms), model.cells
    values = np.append(implied.values, estimates)
    slopes = np.zeros((len(values), model.n_free + len(margins)))
    slopes[np.flatnonzero(model.is_free), model.free] = 1
    slopes[n_terms:, model.n_free :] = np.eye(len(margins))
    if kind:
        u, v = implied.directions(model.cells.take(model.is_free))
        variances = np.flatnonzero(~is_loading & (rows == columns))
        moves = np.zeros((2 * size, slopes.shape[1]))  # of the variances, then the residual ones
        moves[:size, : model.n_free] = model.pooled(2 * u * v)
        ordinal = variances[model.is_ordinal[rows[variances]]]
        slopes[ordinal], moves[rows[ordinal]] = -moves[rows[ordinal]], 0
        moves[size + rows[variances]] = slopes[variances]
        powers = np.zeros((len(values), 2 * size))
        powers[:n_terms] = _powers(implied, model.cells, kind)
        for row, term in enumerate(margins if kind == "std_all" else [], n_terms):
            powers[row, model.position[term.lhs]] = -0.5
        sizes = np.append(implied.covariance.diagonal(), implied.residual.diagonal())
        relative = moves / np.where(sizes != 0, sizes, np.inf)[:, None]
        multipliers = _multipliers(implied, powers)
        slopes = multipliers[:, None] * (slopes + values[:, None] * (powers @ relative))
        values = np.where(values == 0, 0, values * multipliers)

    terms, implicit = [*model.terms, *margins], []
    if margins:  # as lavaan lists them
        with_means = {term.lhs for term in margins if term.op == INTERCEPT}
        implicit += [Term(x, SCALE, x, 1.0) for x in model.items if x not in with_means]
        implicit += [Term(x, INTERCEPT, "", 0.0) for x in model.names if x not in with_means]
    values = np.append(values, [term.fixed for term in implicit])
    return terms + implicit, values, np.pad(slopes, [(0, len(implicit)), (0, 0)])


def standardised(point: Point, kind: str) -> Floats:
    return _estimates(point, kind)[1]


def estimates_table(
    point: Point, covariance: Floats, level: float, kind: str | None = None, extra: bool = False
) -> pd.DataFrame:
    """`kind` standardises the estimates, and `extra` adds both standardised columns."""
    quantile = ndtri((1 + check_number(level, "level", 0, 1, strict=True)) / 2)
    terms, values, slopes = _estimates(point, kind)
    is_constant = ~(np.abs(slopes) > 0).any(axis=1)
    errors = np.sqrt(np.maximum((slopes @ covariance * slopes).sum(axis=1), 0))
    errors[(is_constant & ~np.isnan(values)) | (errors < 1e-12 * np.abs(values))] = 0
    z = values / np.where(errors > 0, errors, np.nan)
    columns: dict[str, Any] = _names(terms) | {"label": [term.label for term in terms]}
    columns |= {"estimate": values, "std_error": errors, "statistic": z}
    columns |= {"p_value": 2 * ndtr(-np.abs(z))}
    columns |= {"conf_low": values - quantile * errors, "conf_high": values + quantile * errors}
    if extra:
        columns |= {name: standardised(point, name) for name in ("std_lv", "std_all")}
    position = point.model.position
    ranks = [
        (0, 0)
        if term.is_written
        else (_ORDER_OF_DEFAULTS[term.op], position[term.lhs] * (term.op == INTERCEPT))
        for term in terms
    ]
    order = sorted(range(len(terms)), key=ranks.__getitem__)
    return pd.DataFrame(columns).iloc[order].reset_index(drop=True)


def _names(terms: list[Term]) -> dict[str, Any]:
    return {side: [getattr(term, side) for term in terms] for side in ("lhs", "op", "rhs")}


def _candidates(point: Point) -> list[Term]:
    """The fixed terms, and every loading and covariance that the model leaves out."""
    model = point.model
    fixed = [
        term
        for term, is_free in zip(model.terms, model.is_free, strict=True)
        if not is_free and not (term.lhs == term.rhs and model.is_ordinal[model.position[term.lhs]])
    ]
    loaded = {term.rhs for term in model.terms if term.op == LOADING}
    absent = [Term(f, LOADING, x) for f in model.factors for x in model.items if x in loaded]
    for names in (model.items, model.factors):
        absent += [Term(x, COVARIANCE, y) for x, y in combinations(names, 2)]
    present = set(map(str, model.terms))
    return fixed + [term for term in absent if str(term) not in present]


def modification_indices(point: Point) -> pd.DataFrame:
    """Score tests by the expected information. A term that could not be identified is left out."""
    data, terms = point.data, _candidates(point)
    cells, bread = point.model.cells_of(terms), inverse(point.information("expected"))
    slopes, information = np.zeros((2, len(terms)))
    for span in spans(len(terms), VALUES_PER_BLOCK // len(data.rows)):
        part, count = slice(*span), span[1] - span[0]
        u, v = point.directions(cells.take(part))
        weighted = data.weighted(point, u, v, "expected")[:, :count]
        own = (data.products(u, v) * weighted[: len(data.rows)]).sum(axis=0)
        shared = weighted.T @ point.jacobian
        left = own - (shared @ bread * shared).sum(axis=1)
        slopes[part], information[part] = (
            point.slopes_along(u, v),
            np.where(left > 1e-8 * own, left, np.nan),
        )
    slopes *= data.divisor / data.n_obs
    change = -slopes / information
    columns = _names(terms) | {"mi": data.n_obs * slopes**2 / information, "epc": change}
    for name, kind in (("sepc_lv", "std_lv"), ("sepc_all", "std_all")):
        columns[name] = change * _multipliers(point.implied, _powers(point.implied, cells, kind))
    return pd.DataFrame(columns).dropna(subset="mi").reset_index(drop=True)
