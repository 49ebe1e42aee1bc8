"""The weights that turn standard scores into factor scores."""

import numpy as np

from statmine._core.columns import Floats
from statmine.factor._extract import LEAST_UNIQUENESS

SCORINGS = ("regression", "Thurstone", "tenBerge", "Bartlett", "Anderson")
# Regression scores of a factor of variance 1 should have less; psych's reach about 1.1.
_MOST_VARIANCE = 2.0
_SINGULAR = 1e-10


def component_weights(pattern: Floats) -> Floats:
    """Components are exact sums of the variables, so no correlation matrix need be inverted."""
    return np.linalg.pinv(pattern).T.astype(float)


def factor_weights(
    method: str, pattern: Floats, phi: Floats, uniquenesses: Floats, correlations: Floats
) -> tuple[Floats, bool]:
    """The weights for values with these `correlations`, and whether those could serve.

    Correlations that were repaired, or come from different rows, can be nearly singular in a
    direction in which the values do vary. The model's own correlations then take their place.
    """
    weighted = pattern / np.maximum(uniquenesses, LEAST_UNIQUENESS)[:, None]
    if method == "Bartlett":  # weighted least squares, which is unbiased for the factors
        return np.linalg.solve(pattern.T @ weighted, weighted.T).T.astype(float), True
    structure = pattern @ phi
    weights = _regression(structure, correlations)
    from_data = weights is not None
    if weights is None:
        correlations = structure @ pattern.T
        correlations += np.diag(np.maximum(1 - np.diag(correlations), LEAST_UNIQUENESS))
        weights = np.linalg.solve(correlations, structure).astype(float)
    if method == "Anderson":  # and Rubin's (1956) scores are uncorrelated
        weights = weighted @ _power(weighted.T @ correlations @ weighted, -0.5)
    elif method == "tenBerge":  # and others' (1999) have the correlations of the factors
        inverse_root = _power(phi, -0.5)
        whitened = weights @ inverse_root
        spread = whitened.T @ structure @ inverse_root
        weights = whitened @ _power(spread, -0.5) @ _power(phi, 0.5)
    return weights, from_data


def _regression(structure: Floats, correlations: Floats) -> Floats | None:
    if np.isnan(correlations).any():
        return None
    values, vectors = np.linalg.eigh(correlations)
    kept = np.abs(values) > _SINGULAR * values[-1]
    shares = vectors[:, kept].T @ structure / values[kept, None]
    is_sound = (values[kept] > 0).all() and (values[kept] @ shares**2 <= _MOST_VARIANCE).all()
    return vectors[:, kept] @ shares if is_sound else None


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values**exponent @ vectors.T
