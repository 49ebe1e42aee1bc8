"""Least squares on polychoric correlations, with a mean- and variance-adjusted test.

Muthén, du Toit and Spisic (1997). Thresholds and means are free, so they equal their estimates.
"""

import numpy as np
from scipy.linalg import block_diag

from statmine._core.columns import Flags, Floats
from statmine.correlation import AsymptoticCovariance
from statmine.factor._cfa._discrepancy import (
    ChiSquare,
    Discrepancy,
    Information,
    Point,
    Slopes,
    absorbed,
    inverse,
    scaled_and_shifted,
)
from statmine.factor._cfa._normal import Complete, precision_of


class LeastSquares(Discrepancy):
    """The moments are the numeric items' variances, and then all pairs' covariances.

    `margins` are the thresholds and means. `gamma` is n times the moments' covariance.
    """

    def __init__(self, found: AsymptoticCovariance, is_ordinal: Flags, estimator: str) -> None:
        margins, correlations = found.margins(), found.correlations.to_numpy()
        is_variance = (margins.term == "variance").to_numpy()
        numeric, deviations = np.flatnonzero(~is_ordinal), np.ones(len(is_ordinal))
        deviations[numeric] = np.sqrt(margins.estimate[is_variance])
        first, second = np.triu_indices(len(is_ordinal), 1)
        self.rows, self.columns = np.append(numeric, first), np.append(numeric, second)
        self.observed = correlations * np.outer(deviations, deviations)
        self.margins, self.n_obs, self.divisor = margins[~is_variance], found.n_obs, found.n_obs - 1

        joint = found.matrix(margins=True)
        joint *= self.n_obs
        if len(numeric):
            joint = self._of_covariances(joint, is_variance, deviations)
        size = len(self.margins)
        self.gamma, self._with_margins = joint[size:, size:], joint[:size]
        self.weights = (
            1 / self.gamma.diagonal() if estimator == "WLSMV" else np.ones(len(self.rows))
        )

    def _of_covariances(self, joint: Floats, is_variance: Flags, deviations: Floats) -> Floats:
        """The delta method, from correlations to covariances. The variances join the moments."""
        from scipy.sparse import diags_array

        order = np.argsort(
            np.append(is_variance, np.ones(len(joint) - len(is_variance))), stable=True
        )
        size, n_numeric = len(self.margins), int(is_variance.sum())
        i, j, pairs = self.rows[n_numeric:], self.columns[n_numeric:], len(is_variance)
        change = diags_array(np.append(np.ones(pairs), deviations[i] * deviations[j])).tolil()
        for place, item in enumerate(self.rows[:n_numeric], size):
            own = np.flatnonzero((i == item) | (j == item))
            change[pairs + own, place] = self.observed[i[own], j[own]] / deviations[item] ** 2 / 2
        change = change.tocsr()
        return change @ (change @ joint[np.ix_(order, order)]).T

    def at(self, sigma: Floats, means: Floats) -> Slopes:
        residuals, slope = (sigma - self.observed)[self.rows, self.columns], np.zeros(sigma.shape)
        slope[self.rows, self.columns] = pull = self.weights * residuals
        return Slopes(float(pull @ residuals) / 2, (slope + slope.T) / 2, means)

    def weighted(self, at: Point, u: Floats, v: Floats, kind: Information) -> Floats:
        return self.weights[:, None] * self.products(u, v)

    def response(self, at: Point) -> tuple[Floats, Floats]:
        """How the estimates follow the moments, (moments, parameters); and `gamma` times it."""
        if "response" not in at.curvatures:
            response = at.weighted("expected") @ inverse(at.information("expected"))
            at.curvatures.update(response=response, spread=self.gamma @ response)
        return at.curvatures["response"], at.curvatures["spread"]

    def covariance(self, at: Point) -> Floats:
        (response, spread), size = self.response(at), len(self.margins)
        joint = block_diag(response.T @ spread, self._with_margins[:, :size])
        joint[-size:, :-size] = across = self._with_margins[:, size:] @ response
        joint[:-size, -size:] = across.T
        return joint / self.divisor

    def test(self, at: Point) -> ChiSquare:
        # The statistic is a sum of χ² variables, weighted by the eigenvalues of (W - pull R') Γ.
        spread, pull, weights = self.response(at)[1], at.weighted("expected"), self.weights
        fitted = spread.T @ pull
        trace = weights @ self.gamma.diagonal() - fitted.trace()
        squares = np.einsum("ij,ij,j->i", self.gamma, self.gamma, weights) @ weights
        # Γ pull is Γ R times the information, which spares a second large product.
        twice = (spread.T @ (weights[:, None] * spread) * (at.jacobian.T @ pull)).sum()
        squares += (fitted * fitted.T).sum() - 2 * twice
        return scaled_and_shifted(at.statistic, at.df, trace, squares)

    def likelihood_test(self, at: Point) -> ChiSquare | None:
        """Savalei's (2021), which needs ordered items alone, and positive-definite matrices."""
        found, (i, j) = precision_of(at.implied.sigma), (self.rows, self.columns)
        if found is None or precision_of(self.observed) is None or (i == j).any():
            return None
        precision, (response, spread), trace = found[0], self.response(at), 0.0
        likelihood = Point(at.model, Complete(self.observed, self.n_obs), at.values)
        for first in range(len(precision) - 1):
            own = i == first
            near, far = precision[first], precision[j[own]]
            trace += ((near[i] * far[:, j] + near[j] * far[:, i]) * self.gamma[own]).sum()
        # An ordered item's variance does not move, so the diagonal is left out of each derivative.
        u, v = at.directions()
        weighted = self.products(precision @ u, precision @ v)
        weighted = at.pooled(weighted - (precision[i] * precision[j]) @ (2 * u * v))
        trace -= absorbed(at.jacobian, weighted, response, spread)
        return ChiSquare(likelihood.statistic, at.df, trace / at.df if at.df else np.nan)
