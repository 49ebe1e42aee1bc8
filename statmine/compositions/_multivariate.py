"""The four statistics of a multivariate analysis of variance, with R's F approximations."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import fdtrc, fdtri

from statmine._core.columns import Floats
from statmine._core.errors import InputError

TESTS = ("Pillai", "Wilks", "Hotelling-Lawley", "Roy")


def check_residuals(products: Floats) -> None:
    if np.linalg.matrix_rank(products, hermitian=True) < (size := len(products)):
        raise InputError(
            f"The residuals span fewer than the {size} dimensions to be tested. Use fewer parts, "
            "or a permutation test of the distances, `community.adonis2`."
        )


def manova(
    explained: Floats, residual: Floats, df: int, df_residual: int, test: str
) -> tuple[float, float, float, float, float]:
    """From the two matrices of products: the statistic, F, its degrees of freedom, and p."""
    p, roots = len(residual), eigh(explained, residual, eigvals_only=True).clip(0)
    rank, spare = min(p, df), df_residual - p
    numerator = p * df
    denominator: float
    if test == "Pillai":
        value, denominator = (roots / (1 + roots)).sum(), rank * (spare + rank)
        ratio = value / (rank - value)
    elif test == "Wilks":
        power = np.sqrt((numerator**2 - 4) / (p**2 + df**2 - 5)) if p**2 + df**2 > 5 else 1.0
        value, ratio = np.exp(-np.log1p(roots).sum()), np.expm1(np.log1p(roots).sum() / power)
        denominator = (df_residual - (p - df + 1) / 2) * power - (numerator - 2) / 2
    elif test == "Hotelling-Lawley":
        value, denominator = roots.sum(), rank * (spare - 1) + 2
        ratio = value / rank
    else:
        value = ratio = roots.max()
        numerator, denominator = max(p, df), df_residual - max(p, df) + df
    statistic = ratio * denominator / numerator
    return value, statistic, numerator, denominator, fdtrc(numerator, denominator, statistic)


def hotelling_radius(p: int, df: int, level: float) -> float:
    """The Mahalanobis distance that holds `level`, where the covariance has `df` degrees."""
    return float(np.sqrt(p * df / (df - p + 1) * fdtri(p, df - p + 1, level)))
