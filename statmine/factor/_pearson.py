"""Pearson correlations by matrix products, fast enough to repeat for every resample."""

import numpy as np

from statmine._core.columns import Floats

_CONSTANT = 1e-12


def pearson(standard: Floats, weights: Floats | None = None) -> Floats:
    """Of standard scores, each pair on the rows that it has; NaN if one is constant there.

    Unlike `hetcor`, this needs no compiled code and leaves a singular matrix as it is.
    """
    products, spreads, _ = _sums(standard, weights)
    with np.errstate(invalid="ignore"):
        matrix = np.clip(products / np.sqrt(spreads * spreads.T), -1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def covariances(standard: Floats, weights: Floats | None = None) -> Floats:
    """Likewise, as R's pairwise ``cov``. The `weights` must have a mean of 1."""
    products, _, counts = _sums(standard, weights)
    return products / np.where(counts > 1, counts - 1, np.nan)


def pair_counts(standard: Floats) -> Floats:
    present = (~np.isnan(standard)).astype(float)
    return present.T @ present


def _sums(standard: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Each pair's centred products, the row variable's centred squares, and the total weight."""
    absent, size = np.isnan(standard), standard.shape[1]
    values = np.where(absent, 0, standard)
    weighted = values if weights is None else values * weights[:, None]
    # A pair's sums are those of whole columns, less the rows that the other variable lacks.
    gappy = np.flatnonzero(absent.any(axis=1))
    gaps, some = absent[gappy].astype(float), weighted[gappy]
    lacking = gaps if weights is None else gaps * weights[gappy, None]
    products, total = weighted.T @ values, len(values) if weights is None else weights.sum()
    sums = (np.ones(len(values)) @ weighted)[:, None] - some.T @ gaps
    squares = np.diag(products)[:, None] - (some * values[gappy]).T @ gaps
    lacked = lacking.T @ gaps
    counts = np.full((size, size), total) - np.diag(lacked) - np.diag(lacked)[:, None] + lacked
    divisors = np.where(counts > _CONSTANT * total, counts, np.nan)
    spreads = squares - sums**2 / divisors
    spreads[~(spreads > _CONSTANT * np.diag(products)[:, None])] = np.nan
    products = products - sums * sums.T / divisors
    return (products + products.T) / 2, spreads, counts
