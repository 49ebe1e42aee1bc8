"""Factor scores: each row's most probable factors, given the values that it has."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from statmine._core.columns import Flags, Floats, as_floats, column_label
from statmine._core.errors import InputError, listing, warn
from statmine._core.progress import progress
from statmine._core.threads import spans
from statmine.factor._cfa._discrepancy import Point
from statmine.factor._cfa._model import Implied
from statmine.factor._cfa._tables import THRESHOLD, margin_terms

_ROWS_PER_BLOCK = 5000
_MOST_STEPS = 100
_FAR = 1e3  # stands for an infinite threshold


def thresholds_of(point: Point) -> dict[str, Floats]:
    found: dict[str, list[float]] = {}
    for term, value in zip(*margin_terms(point), strict=True):
        if term.op == THRESHOLD:
            found.setdefault(term.lhs, []).append(value)
    return {item: np.array(cuts) for item, cuts in found.items()}


def factor_scores(
    point: Point, table: pd.DataFrame, center: Floats, levels: Mapping[Any, pd.Index], method: str
) -> Floats:
    """(rows, factors); NaN for a row whose values do not settle them."""
    if levels and method == "bartlett":
        raise InputError("Bartlett's scores need numeric items. Leave `method` out.")
    thresholds = thresholds_of(point)
    low, high = np.empty((2, *table.shape))
    for k, (name, column) in enumerate(table.items()):
        if name in levels:
            low[:, k], high[:, k] = _intervals(column, levels[name], thresholds[str(name)])
        else:
            values = as_floats(column, column_label(name), allow_missing=True)
            low[:, k] = high[:, k] = values - center[k]
    if not levels:
        return _linear_scores(point.implied, low, method)
    posterior = _Posterior(point.implied)
    with progress(len(table), "scores") as advance:
        blocks = [np.empty((0, len(point.model.factors)))]
        for span in spans(len(table), _ROWS_PER_BLOCK):
            blocks.append(posterior.modes(low[slice(*span)], high[slice(*span)]))
            advance(span[1] - span[0])
    return np.vstack(blocks)


def _intervals(column: pd.Series, levels: pd.Index, cuts: Floats) -> tuple[Floats, Floats]:
    codes = pd.Index(levels.tolist(), object).get_indexer(pd.Index(column.to_numpy(object), object))
    if (unseen := (codes < 0) & column.notna().to_numpy()).any():
        raise InputError(
            f"{column_label(column.name)} has {listing(column[unseen].unique().tolist())}, which "
            f"the fit did not see; its categories are {listing(levels.tolist())}. Recode them."
        )
    return np.r_[-_FAR, cuts, np.nan][codes], np.r_[cuts, _FAR, np.nan][codes]


def _linear_scores(implied: Implied, centred: Floats, method: str) -> Floats:
    p, missing = implied.model.n_items, np.isnan(centred)
    loadings, with_items = implied.loadings[:p, p:], implied.covariance[:p, p:]
    scores = np.full((len(centred), loadings.shape[1]), np.nan)
    patterns = pd.DataFrame(np.packbits(missing, axis=1))
    for rows in patterns.groupby(list(patterns.columns)).indices.values():
        if not (has := ~missing[rows[0]]).any():
            continue
        sigma, values = implied.sigma[np.ix_(has, has)], centred[np.ix_(rows, has)]
        if method == "regression":
            scores[rows] = values @ np.linalg.solve(sigma, with_items[has])
            continue
        # The model's covariance gives the same weights as the residuals', and is never singular.
        measured = np.flatnonzero(loadings[has].any(axis=0))
        own = loadings[np.ix_(has, measured)]
        if np.linalg.matrix_rank(own / np.linalg.norm(own, axis=0)) == len(measured):
            pull = np.linalg.solve(sigma, own)
            scores[np.ix_(rows, measured)] = values @ np.linalg.solve(own.T @ pull, pull.T).T
    return scores


class _Posterior:
    """Of independent standard normal variables, of which the factors are combinations."""

    def __init__(self, implied: Implied) -> None:
        p = implied.model.n_items
        values, vectors = np.linalg.eigh(implied.covariance[p:, p:])
        kept = values > 1e-12 * values[-1]
        self._to_factors = (vectors[:, kept] * np.sqrt(values[kept])).T
        slopes = implied.covariance[:p, p:] @ vectors[:, kept] / np.sqrt(values[kept])
        residual = implied.sigma.diagonal() - (slopes**2).sum(axis=1)
        if values[0] < -1e-9 * values[-1] or (residual < 1e-10 * implied.sigma.diagonal()).any():
            raise InputError(
                "With ordered items, scores need positive residual variances and factors whose "
                "covariances are positive definite. See the fit's `notes`."
            )
        self._spread, self._is_ordinal = np.sqrt(residual), implied.model.is_ordinal[:p]
        self._slopes = slopes / self._spread[:, None]

    def _derivatives(self, low: Floats, high: Floats, present: Flags) -> tuple[Floats, Floats]:
        """Each item's log-likelihood's slope in its mean, and minus its second derivative."""
        slope, curvature, ordinal = low.copy(), np.ones(low.shape), self._is_ordinal
        a, b = low[:, ordinal], high[:, ordinal]
        is_mirrored = a + b > 0
        near, far = log_ndtr(np.where(is_mirrored, -a, b)), log_ndtr(np.where(is_mirrored, -b, a))
        log_mass = near + np.log1p(-np.exp(far - near)) + np.log(2 * np.pi) / 2
        at_a, at_b = np.exp(-a * a / 2 - log_mass), np.exp(-b * b / 2 - log_mass)
        slope[:, ordinal] = at_a - at_b
        curvature[:, ordinal] = (at_a - at_b) ** 2 + b * at_b - a * at_a
        return np.where(present, slope, 0), np.where(present, curvature, 0)

    def modes(self, low: Floats, high: Floats) -> Floats:
        """Newton's method; the log density is concave, and each item's curvature is at most 1."""
        slopes, size, present = self._slopes, self._slopes.shape[1], ~np.isnan(low)
        low, high = low / self._spread, high / self._spread
        squares = (slopes[:, :, None] * slopes[:, None, :]).reshape(len(slopes), -1)
        modes, active = np.zeros((len(low), size)), np.arange(len(low))
        for steps in range(_MOST_STEPS):
            means = modes[active] @ slopes.T
            slope, curvature = self._derivatives(
                low[active] - means, high[active] - means, present[active]
            )
            # Should Newton's steps circle, those that take the bound on the curvature cannot.
            curvature = present[active] * 1.0 if 20 <= steps < 60 else curvature
            hessians = np.eye(size) + (curvature @ squares).reshape(-1, size, size)
            step = np.linalg.solve(hessians, (slope @ slopes - modes[active])[..., None])[..., 0]
            modes[active] += step
            if not len(active := active[np.abs(step).max(axis=1) > 1e-6]):
                break
        else:
            warn(f"The scores of {len(active):,} row(s) did not converge, and are NaN.")
        modes[active] = modes[~present.any(axis=1)] = np.nan
        return modes @ self._to_factors
