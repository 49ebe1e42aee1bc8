"""Composite reliability: the share of a sum score's variance that its factor explains."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import listing, warn
from statmine.factor._cfa._discrepancy import Point
from statmine.factor._cfa._scores import thresholds_of

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)


def reliability(point: Point, reverse: bool) -> pd.DataFrame:
    model, implied, p = point.model, point.implied, point.model.n_items
    thresholds, rows, opposed = thresholds_of(point), {}, []
    for factor in model.factors:
        k = model.position[factor]
        own = np.flatnonzero(implied.effects[:p, k])
        effects, among = implied.effects[own, k], np.ix_(own, own)
        signs = np.sign(effects) if reverse else np.ones(len(own))
        if (signs * effects > 0).any() and (signs * effects < 0).any():
            opposed.append(factor)
        explained = implied.covariance[k, k] * np.outer(effects, effects)
        extracted = explained.trace() / implied.sigma[among].trace() if len(own) else np.nan
        matrices = [explained, point.data.observed[among]]
        if (is_ordinal := model.is_ordinal[own]).all():
            cuts = [thresholds[model.items[item]] for item in own]
            matrices = [_of_categories(matrix, cuts) for matrix in matrices]
        true, total = (signs @ matrix @ signs for matrix in matrices)
        is_summable = len(own) and (is_ordinal.all() or not is_ordinal.any())
        rows[factor] = true / total if is_summable else np.nan, extracted, len(own)
    if opposed:
        warn(
            f"The items of {listing(opposed)} load in both directions, so their plain sum is "
            "unreliable. Set reverse=True to score the negative ones backwards."
        )
    return pd.DataFrame(list(rows.values()), list(rows), ["omega", "ave", "n_items"])


def _of_categories(correlations: Floats, cuts: list[Floats]) -> Floats:
    """The covariances of category numbers (Green and Yang, 2009), by Plackett's integral."""
    covariances = np.empty(correlations.shape)
    for i, j in combinations_with_replacement(range(len(cuts)), 2):
        if abs(rho := correlations[i, j]) > 1:
            return covariances * np.nan
        h, k = cuts[i][:, None, None], cuts[j][:, None]
        angles = np.arcsin(rho) * (_NODES + 1) / 2
        exponents = (h * h + k * k - 2 * h * k * np.sin(angles)) / (2 * np.cos(angles) ** 2)
        integral = np.exp(-exponents).sum(axis=(0, 1)) @ _WEIGHTS * np.arcsin(rho) / 2
        covariances[i, j] = covariances[j, i] = integral / (2 * np.pi)
    return covariances
