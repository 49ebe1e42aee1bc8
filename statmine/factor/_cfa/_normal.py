"""Normal maximum likelihood for complete data, with its two robust tests."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from statmine._core.columns import Floats
from statmine._core.threads import spans
from statmine.factor._cfa._discrepancy import (
    ChiSquare,
    Discrepancy,
    Information,
    Point,
    Slopes,
    inverse,
    paired_traces,
)

VALUES_PER_BLOCK = 2_000_000


def precision_of(sigma: Floats) -> tuple[Floats, float] | None:
    """The inverse and the log determinant, if `sigma` is positive definite."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    root, failed = dpotrf(sigma, lower=True)
    if failed or not np.isfinite(root).all():
        return None
    half = dtrtri(root, lower=True)[0]
    return half.T @ half, 2 * np.log(root.diagonal()).sum()


class Likelihood(Discrepancy):
    """`estimator` is "ML", "MLM" (Satorra and Bentler) or "MLR" (Yuan and Bentler)."""

    saturated_loglik: float
    usual_information: Information

    def __init__(self, size: int, n_obs: int, estimator: str) -> None:
        self.n_obs = self.divisor = n_obs
        self.estimator, (self.rows, self.columns) = estimator, np.triu_indices(size)
        # An entry off the diagonal stands for its mirror image too.
        self.shares = np.where(self.rows == self.columns, 0.5, 1)

    @abstractmethod
    def row_gradients(self, at: Point) -> Iterator[Floats]:
        """Of the log-likelihood in the moments, times the weights, for some rows at a time."""

    @abstractmethod
    def saturated_trace(self, at: Point) -> float:
        """The sum of the ratios of the moments' true variances to their normal ones."""

    def complete_weighted(self, precision: Floats, u: Floats, v: Floats) -> Floats:
        return self.shares[:, None] * self.products(precision @ u, precision @ v)

    def _bread(self, at: Point) -> Floats:
        if "bread" not in at.curvatures:
            at.curvatures["bread"] = inverse(at.information(self.usual_information))
        return at.curvatures["bread"]

    def _meat(self, at: Point) -> Floats:
        if "meat" not in at.curvatures:
            blocks = (block @ at.jacobian for block in self.row_gradients(at))
            at.curvatures["meat"] = np.asarray(sum(x.T @ x for x in blocks)) / self.n_obs
        return at.curvatures["meat"]

    def covariance(self, at: Point) -> Floats:
        bread = self._bread(at)
        return (bread if self.estimator == "ML" else bread @ self._meat(at) @ bread) / self.n_obs

    def test(self, at: Point) -> ChiSquare:
        if self.estimator == "ML":
            return ChiSquare(at.statistic, at.df)
        trace = self.saturated_trace(at) - (self._bread(at) * self._meat(at)).sum()
        return ChiSquare(at.statistic, at.df, trace / at.df if at.df and trace > 0 else np.nan)


class Complete(Likelihood):
    """`observed` has divisor n. The robust estimators need the `centred` rows and their weights."""

    def __init__(
        self,
        observed: Floats,
        n_obs: int,
        estimator: str = "ML",
        rows: tuple[Floats, Floats] = (np.empty((0, 0)), np.empty(0)),
    ) -> None:
        super().__init__(len(observed), n_obs, estimator)
        self.observed, (self._centred, self._weights) = observed, rows
        self.usual_information = "observed" if estimator == "MLR" else "expected"
        self._log_size = np.linalg.slogdet(observed)[1]
        constant = len(observed) * (np.log(2 * np.pi) + 1)
        self.saturated_loglik = -n_obs / 2 * (self._log_size + constant)

    def at(self, sigma: Floats, means: Floats) -> Slopes | None:
        if (found := precision_of(sigma)) is None:
            return None
        precision, log_size = found
        value = log_size - self._log_size + (precision * self.observed).sum() - len(sigma)
        spread = precision @ self.observed @ precision
        return Slopes(value / 2, (precision - spread) / 2, means, (precision, spread))

    def weighted(self, at: Point, u: Floats, v: Floats, kind: Information) -> Floats:
        """Only the expected information is ever needed in this form."""
        return self.complete_weighted(at.slopes.parts[0], u, v)

    def information(self, at: Point, kind: Information) -> Floats:
        precision, spread = at.slopes.parts
        excess = (spread if kind == "observed" else precision) - precision / 2
        return at.pooled(at.pooled(paired_traces(*at.directions(), precision, excess)).T)

    def row_gradients(self, at: Point) -> Iterator[Floats]:
        precision, spread = at.slopes.parts
        center = (spread if self.estimator == "MLM" else precision)[self.rows, self.columns]
        for span in spans(self.n_obs, VALUES_PER_BLOCK // len(self.rows)):
            z, weights = self._centred[slice(*span)] @ precision, self._weights[slice(*span), None]
            yield (z[:, self.rows] * z[:, self.columns] - center) * self.shares * weights

    def saturated_trace(self, at: Point) -> float:
        precision = at.slopes.parts[0] if self.estimator == "MLM" else self._own_precision
        z, ratio = self._centred @ precision, precision @ self.observed
        distances = (z * self._centred).sum(axis=1)
        squares = distances**2 - 2 * (z @ self.observed * z).sum(axis=1) + (ratio * ratio.T).sum()
        return float(self._weights**2 @ squares / (2 * self.n_obs))

    def likelihood_test(self, at: Point) -> ChiSquare:
        return self.test(at)

    @cached_property
    def _own_precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.observed), float)
