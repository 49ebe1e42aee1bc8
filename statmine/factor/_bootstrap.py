"""Percentile intervals for loadings and for the factors' correlations."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.memory import check_fits
from statmine.factor._extract import INVERTING, Method
from statmine.factor._input import Correlations, standardised
from statmine.factor._resample import from_normal, from_rows, replicate
from statmine.factor._rotate import Rotated, rotate_alike
from statmine.factor._stack import extract_each, usable
from statmine.rng import Seed, as_random


class Replicates(NamedTuple):
    patterns: Floats  # (replicates, variables, factors)
    phis: Floats
    n_failed: int


def bootstrap(
    correlations: Correlations,
    method: Method,
    uniquenesses: Floats,
    rotated: Rotated,
    count: int,
    seed: Seed,
    *,
    covar: bool,
) -> Replicates:
    """Each resample is rotated by the fit's own criterion, to the optimum next to the fit's."""
    rows, (n_variables, size) = correlations.rows, rotated.pattern.shape
    check_fits(24 * count * n_variables * size, f"{count:,} sets of loadings", "Lower `n_iter`.")
    if rows is not None:
        draw = from_rows(rows, shuffle=False, as_cov=covar)
    elif not correlations.is_plain:
        raise InputError("These correlations are not those of normal rows. Bootstrap the raw data.")
    elif correlations.n_obs is None:
        raise InputError("Intervals from a matrix need `n_obs`.")
    else:
        draw = from_normal(correlations.matrix, correlations.n_obs)

    units = correlations.deviations if covar else None

    def refit(stack: Floats) -> tuple[Floats, Floats]:
        matrices, spreads = standardised(usable(stack, definite=method.name in INVERTING))
        deviations = None if units is None else spreads * units
        loadings = extract_each(matrices, size, method, start=uniquenesses, deviations=deviations)
        loadings = loadings if deviations is None else loadings * deviations[..., None]
        return rotate_alike(loadings[np.abs(loadings).max(axis=1).all(axis=1)], rotated)

    shape = (1 if rows is None else len(rows.standard), n_variables)
    found = replicate(draw, refit, count, as_random(seed), shape, "bootstrap")
    patterns, phis = map(np.concatenate, zip(*found, strict=True))
    if len(patterns) < 2:
        raise InputError("Hardly any resample can be factored. The data have too few rows.")
    return Replicates(patterns, phis, count - len(patterns))


def intervals(
    replicates: Replicates, loadings: pd.DataFrame, phi: pd.DataFrame | None, level: float
) -> pd.DataFrame:
    """A row for each loading, factor by factor, and then for each correlation in `phi`."""
    factors, variables = loadings.columns.tolist(), loadings.index.tolist()
    terms = [("loading", factor, variable) for factor in factors for variable in variables]
    estimates = loadings.to_numpy().T.ravel()
    drawn = replicates.patterns.mT.reshape(len(replicates.patterns), -1)
    if phi is not None:
        first, second = np.triu_indices(len(factors), 1)
        terms += [("phi", factors[i], factors[j]) for i, j in zip(first, second, strict=True)]
        estimates = np.append(estimates, phi.to_numpy()[first, second])
        drawn = np.hstack([drawn, replicates.phis[:, first, second]])
    # With 100 replicates, the usual quantiles would cover 93% for 95%.
    low, high = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
    return pd.DataFrame(terms, columns=["kind", "factor", "term"]).assign(
        estimate=estimates, std_error=drawn.std(axis=0, ddof=1), conf_low=low, conf_high=high
    )
