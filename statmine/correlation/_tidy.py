"""The tests and intervals that follow from estimates, for one pair or for arrays of them."""

from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtri

from statmine._core.options import check_number


def normality_p_value(chisq: Any, df: Any) -> Any:
    """NaN where the model is saturated, as it is for a 2 × 2 table."""
    return np.where(df > 0, chdtrc(np.maximum(df, 1), chisq), np.nan)


def confidence_limits(rho: Any, std_error: Any, level: float) -> tuple[Any, Any]:
    """Wald limits on Fisher's z scale, which stay within ±1."""
    quantile = ndtri((1 + check_number(level, "level", 0, 1, strict=True)) / 2)
    rho = np.where(np.abs(rho) < 1, rho, np.nan)
    z, margin = np.arctanh(rho), quantile * std_error / (1 - rho**2)
    return np.tanh(z - margin), np.tanh(z + margin)


def tidy_columns(
    rho: Any, std_error: Any, chisq: Any, df: Any, n_obs: Any, level: float
) -> dict[str, Any]:
    conf_low, conf_high = confidence_limits(rho, std_error, level)
    return {
        "estimate": rho,
        "std_error": std_error,
        "conf_low": conf_low,
        "conf_high": conf_high,
        "n_obs": n_obs,
        # Named in the table, lest its p-value be read as a test of rho = 0.
        "test": "bivariate normality",
        "statistic": chisq,
        "df": df,
        "p_value": normality_p_value(chisq, df),
    }
