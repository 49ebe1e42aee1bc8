"""The weights that turn standard scores into factor scores."""

import numpy as np

from statmine._core.columns import Floats
from statmine.factor._extract import LEAST_UNIQUENESS

# Regression scores of a factor of variance 1 should have less; psych's reach about 1.1.
_MOST_VARIANCE = 2.0
_SINGULAR = 1e-10


def component_weights(pattern: Floats) -> Floats:
    """Components are exact sums of the variables, so no correlation matrix need be inverted."""
    return np.linalg.pinv(pattern).T.astype(float)


def regression_weights(pattern: Floats, phi: Floats, correlations: Floats) -> tuple[Floats, bool]:
    """Thurstone's weights from the scored values' `correlations`, and whether those could serve.

    Correlations that were repaired, or come from different rows, can be nearly singular in a
    direction in which the values do vary. The model's own correlations then take their place.
    """
    structure = pattern @ phi
    if not np.isnan(correlations).any():
        values, vectors = np.linalg.eigh(correlations)
        kept = np.abs(values) > _SINGULAR * values[-1]
        shares = vectors[:, kept].T @ structure / values[kept, None]
        if (values[kept] > 0).all() and (values[kept] @ shares**2 <= _MOST_VARIANCE).all():
            return vectors[:, kept] @ shares, True
    model = structure @ pattern.T
    model += np.diag(np.maximum(1 - np.diag(model), LEAST_UNIQUENESS))
    return np.linalg.solve(model, structure).astype(float), False


def bartlett_weights(pattern: Floats, uniquenesses: Floats) -> Floats:
    """Weighted least squares, whose scores are unbiased for the factors."""
    weighted = pattern / uniquenesses[:, None]
    return np.linalg.solve(pattern.T @ weighted, weighted.T).T.astype(float)
