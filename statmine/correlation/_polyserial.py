"""The three estimators of the polyserial correlation."""

import math
from dataclasses import replace

import numpy as np

from statmine._core.columns import Floats
from statmine.correlation import _estimate
from statmine.correlation._estimate import Estimate, Summary, joint_estimate
from statmine.correlation._influence import margin_of
from statmine.correlation._influence_numeric import closed_form_polyserial
from statmine.correlation._newton import Derivatives, maximise, starting_z
from statmine.correlation._normal import LOG_SQRT_2PI, category_edges, edges_around
from statmine.correlation._pearson import normality_chisq
from statmine.correlation._probit import category_ranges, fit_slope, probit_derivatives
from statmine.correlation._sample import Continuous, Ordinal, bin_edges, shared_rows
from statmine.correlation._tables import cross


def fit_polyserial(x: Continuous, y: Ordinal, method: str, test: bool) -> Estimate:
    x, y = shared_rows(x, y)
    if not len(x.values):
        return Estimate(Summary(_estimate.NO_ROWS, 0))
    size = int(np.count_nonzero(y.margin))
    if x.constant or size < 2:
        status = _estimate.FIRST_CONSTANT if x.constant else _estimate.SECOND_CONSTANT
        return Estimate(Summary(status, y.margin.sum()))
    estimate = METHODS[method](_Pair(x, y))
    chisq = math.nan
    if test:
        counts = cross(y.ranks, x.binned, x.weights, size, x.bins)
        rows, columns = edges_around(estimate.cuts), bin_edges(x.bins)
        chisq = normality_chisq(counts, rows, columns, estimate.summary.rho)
    summary = estimate.summary._replace(chisq=chisq, df=size * x.bins - size - 1)
    return replace(estimate, summary=summary)


def conditional_loglik(x: Continuous, y: Ordinal, estimate: Estimate) -> float:
    """The log-likelihood of y given x at an estimate; NaN on the boundary."""
    rho = estimate.summary.rho
    if abs(rho) == 1:
        return math.nan
    x, y = shared_rows(x, y)
    spread = math.sqrt(1 - rho**2)
    edges = edges_around(estimate.cuts) / spread
    return probit_derivatives(x.scores, y.ranks, x.weights, rho / spread, edges, True)[0]


class _Pair:
    """Two variables that vary and have no missing value, with what every estimator starts from."""

    def __init__(self, x: Continuous, y: Ordinal) -> None:
        self.x, self.y, self.rows = x, y, (x.scores, y.ranks, x.weights)
        self.margin = y.margin[y.margin > 0]
        self.n_obs = float(self.margin.sum())
        self.edges = category_edges(self.margin)
        self.cuts = self.edges[1:-1]
        self.lowest, self.highest, sums = category_ranges(*self.rows, len(self.margin))
        density_sum = float(np.exp(-0.5 * self.cuts**2 - LOG_SQRT_2PI).sum())
        covariance = sums @ np.arange(len(sums)) / (self.n_obs * math.sqrt(x.variance_of_scores))
        # Olsson, Drasgow and Dorans's estimate, which can exceed 1.
        self.closed_form = float(covariance / density_sum)

    def on_boundary(self, cuts: Floats) -> Estimate:
        rho = math.copysign(1.0, self.closed_form)
        return Estimate(Summary(_estimate.BOUNDARY, self.n_obs, rho), cuts)

    def latent_ranges(self) -> tuple[Floats, Floats]:
        """Each category's lowest and highest latent value, if the correlation were perfect."""
        if self.closed_form > 0:
            return self.lowest, self.highest
        return -self.highest, -self.lowest


def _closed_form(pair: _Pair) -> Estimate:
    rho = pair.closed_form
    if abs(rho) >= 1:
        return pair.on_boundary(pair.cuts)
    influence = closed_form_polyserial(margin_of(pair.x), margin_of(pair.y), rho)(slice(None))
    std_error = math.sqrt(pair.x.weights @ influence**2)
    return Estimate(Summary(_estimate.INTERIOR, pair.n_obs, rho, std_error), pair.cuts)


def _two_step(pair: _Pair) -> Estimate:
    lowest, highest = pair.latent_ranges()
    if (highest[:-1] <= pair.cuts).all() and (pair.cuts <= lowest[1:]).all():
        return pair.on_boundary(pair.cuts)
    status, rho, std_error, iterations, score = fit_slope(*pair.rows, pair.edges, pair.closed_form)
    summary = Summary(
        status, pair.n_obs, rho, std_error, iterations=iterations, gradient_norm=score
    )
    return Estimate(summary, pair.cuts)


def _maximum_likelihood(pair: _Pair) -> Estimate:
    lowest, highest = pair.latent_ranges()
    if (highest[:-1] <= lowest[1:]).all():  # free thresholds fit any gap between the categories
        return pair.on_boundary((highest[:-1] + lowest[1:]) / 2)
    # The search runs over the probit's slope and edges, in which the likelihood is concave.
    free = np.append(-1, np.arange(1, len(pair.margin)))

    def derivatives(point: Floats) -> Derivatives | None:
        edges = edges_around(point[1:])
        if np.diff(edges).min() <= 0:
            return None
        loglik, gradient, hessian = probit_derivatives(*pair.rows, point[0], edges, True)
        return loglik, gradient[free], hessian[np.ix_(free, free)]

    z = starting_z(pair.closed_form)
    start = np.append(math.sinh(z), pair.cuts * math.cosh(z))
    point, covariance, convergence = maximise(derivatives, start)
    cosh = math.hypot(1, point[0])
    jacobian = np.eye(len(point)) / cosh
    jacobian[:, 0] = np.append(1, -point[0] * point[1:]) / cosh**3
    summary = Summary(_estimate.INTERIOR, pair.n_obs, float(point[0] / cosh))
    return joint_estimate(summary, point[1:] / cosh, jacobian, covariance, convergence)


METHODS = {"closed-form": _closed_form, "two-step": _two_step, "ml": _maximum_likelihood}
