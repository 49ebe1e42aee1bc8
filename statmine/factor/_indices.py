"""psych's indices of fit. Those built on the likelihood assume complete, normal data."""

import math

import numpy as np
from scipy.special import chdtrc, chndtr

from statmine._core.columns import Floats
from statmine.factor._extract import degrees_of_freedom
from statmine.factor._input import Correlations

_SINGULAR = 1e-12


def likelihood_ratio(matrix: Floats, loadings: Floats) -> float:
    """The ML discrepancy of any loadings; NaN if the data or the model is singular."""
    model = loadings @ loadings.T
    np.fill_diagonal(model, 1)
    if min(np.linalg.eigvalsh(model)[0], np.linalg.eigvalsh(matrix)[0]) <= _SINGULAR:
        return np.nan
    ratio = np.linalg.solve(model, matrix)
    return max(float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(matrix)), 0.0)


def bartlett_size(n_obs: float | None, n_variables: int, size: int = 0) -> float:
    """What turns the discrepancy into a χ²; NaN if the rows are unknown or too few."""
    multiplier = (n_obs or 0) - 1 - (2 * n_variables + 5) / 6 - 2 * size / 3
    return multiplier if multiplier > 0 else math.nan


def upper_tail(chisq: float, df: float) -> float:
    return float(chdtrc(df, chisq)) if df > 0 else math.nan


def rmsea_interval(chisq: float, df: int, n_obs: float | None, level: float) -> tuple[float, float]:
    """From the non-centralities that put `chisq` in either tail."""
    from scipy.optimize import brentq

    if df <= 0 or n_obs is None or math.isnan(chisq):
        return math.nan, math.nan

    def limit(below: float) -> float:
        if chndtr(chisq, df, 0) <= below:
            return 0.0
        found = brentq(lambda shift: chndtr(chisq, df, shift) - below, 0, 2 * chisq + 200)
        return math.sqrt(found / (df * (n_obs - 1)))

    return limit((1 + level) / 2), limit((1 - level) / 2)


def indices(correlations: Correlations, loadings: Floats, objective: float) -> dict[str, float]:
    """Of unrotated standardised loadings, whose ML discrepancy is `objective`."""
    matrix, (n_variables, size) = correlations.matrix, loadings.shape
    n, df = correlations.n_obs or math.nan, degrees_of_freedom(n_variables, size)
    below = np.tril_indices(n_variables, -1)
    residuals = matrix - loadings @ loadings.T
    squares, null_df = residuals[below] ** 2, len(below[0])
    shares = 1 if correlations.counts is None else correlations.counts[below] / n

    null = math.nan if math.isnan(objective) else -float(np.linalg.slogdet(matrix)[1])
    multiplier = bartlett_size(correlations.n_obs, n_variables, size)
    chisq, null_chisq = objective * multiplier, null * bartlett_size(n, n_variables)
    free = np.float64(df if df > 0 else math.nan)
    with np.errstate(divide="ignore", invalid="ignore"):  # uncorrelated variables have no misfit
        found = {
            "objective": objective,
            "chisq": chisq,
            "df": df,
            "normal_p_value": upper_tail(chisq, df),
            "null_chisq": null_chisq,
            "null_df": null_df,
            "rmsea": np.sqrt(np.maximum(chisq / (free * n) - 1 / (n - 1), 0)),
            "tli": (null / null_df - objective / free) / (null / null_df - 1 / multiplier),
            "cfi": 1 - np.maximum(chisq - free, 0) / np.maximum(null_chisq - null_df, 0),
            "bic": chisq - free * math.log(n),
            "sabic": chisq - free * math.log((n + 2) / 24),
            "rms": np.sqrt(squares.mean()),
            "crms": np.sqrt(squares.sum() / free),
            "empirical_chisq": n * (shares * squares).sum(),
            "fit": 1 - (residuals**2).sum() / (matrix**2).sum(),
            "fit_off": 1 - (shares * squares).sum() / (shares * matrix[below] ** 2).sum(),
        }
    return {name: float(value) for name, value in found.items()}


def complexity(pattern: Floats) -> Floats:
    """Hofmann's (1978) number of factors that each variable needs."""
    with np.errstate(invalid="ignore"):
        return (pattern**2).sum(axis=1) ** 2 / (pattern**4).sum(axis=1)
