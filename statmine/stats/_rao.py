"""Rao's score test, which needs only the fit of the smaller model."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._model.design import DesignMatrix
from statmine._model.least_squares import solve
from statmine.stats._glm import GeneralizedLinearModel
from statmine.stats._regression import Regression
from statmine.stats._scoring import score


def score_of_columns(
    fit: Regression, matrix: DesignMatrix, smaller: Integers, larger: Integers
) -> float:
    """The score statistic for widening a model of `fit`'s response, at a dispersion of 1."""
    assert isinstance(fit, GeneralizedLinearModel)
    eta = fit._sample.offset
    if len(smaller):
        eta = score(fit._problem(matrix, smaller), fit._setup.control).last.eta
    return _explained(fit, eta, matrix, larger)


def score_of_fits(first: Regression, second: Regression) -> float:
    """Negative if the second is the smaller, as the change of deviance is."""
    smaller, larger = sorted([first, second], key=lambda fit: fit.rank)
    assert isinstance(smaller, GeneralizedLinearModel)
    found = _explained(smaller, smaller._eta, larger._matrix, np.arange(larger._matrix.width))
    return found if smaller is first else -found


def _explained(
    fit: GeneralizedLinearModel, eta: Floats, matrix: DesignMatrix, columns: Integers
) -> float:
    """The weighted sum of squares of the working residuals at `eta` that `columns` explain."""
    mean = fit.family.mean(eta)
    roots = fit._problem(matrix, columns).weighted(mean)[0]
    working = fit.family.error(fit._sample.y, mean) / mean.slope
    solution = solve(matrix.reader(columns), len(columns), working[:, None], roots**2)[0]
    return float((solution.effects**2).sum())
