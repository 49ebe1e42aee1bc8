"""The three estimators of the polyserial correlation."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from statmine._core.columns import Floats
from statmine.correlation import _estimate
from statmine.correlation._estimate import Estimate, Summary, joint_estimate
from statmine.correlation._influence import margin_of
from statmine.correlation._influence_numeric import closed_form_polyserial
from statmine.correlation._newton import SEARCH_FIELDS, Derivatives, maximise, starting_z
from statmine.correlation._normal import LOG_SQRT_2PI, edges_around
from statmine.correlation._pearson import normality_chisq
from statmine.correlation._probit import fit_slopes, probit_derivatives
from statmine.correlation._sample import Continuous, Ordinal, bin_edges, shared_rows
from statmine.correlation._tables import cross

METHODS = "closed-form", "two-step", "ml"


def fit_polyserial(
    variables: Iterable[tuple[Continuous, Ordinal]], method: str, test: bool
) -> list[Estimate]:
    shared = [shared_rows(x, y) for x, y in variables]
    undefined = [_undefined(x, y) for x, y in shared]
    pairs = [_Pair(*both) for both, why in zip(shared, undefined, strict=True) if why is None]
    estimates = _two_step(pairs) if method == "two-step" else list(map(_ONE_BY_ONE[method], pairs))
    tests = _normality_tests(pairs, estimates) if test and pairs else [math.nan] * len(pairs)
    found = (
        replace(estimate, summary=estimate.summary._replace(chisq=chisq, df=pair.df))
        for pair, estimate, chisq in zip(pairs, estimates, tests, strict=True)
    )
    return [next(found) if why is None else Estimate(why) for why in undefined]


def _undefined(x: Continuous, y: Ordinal) -> Summary | None:
    if not len(x.values):
        return Summary(_estimate.NO_ROWS, 0)
    if x.constant or np.count_nonzero(y.margin) < 2:
        status = _estimate.FIRST_CONSTANT if x.constant else _estimate.SECOND_CONSTANT
        return Summary(status, y.margin.sum())
    return None


def _normality_tests(pairs: list["_Pair"], estimates: list[Estimate]) -> list[float]:
    size, bins = max(len(pair.margin) for pair in pairs), pairs[0].x.bins
    counts = np.array([cross(p.y.ranks, p.x.binned, p.x.weights, size, bins) for p in pairs])
    rows = np.full((len(pairs), size + 1), math.inf)
    for edges, estimate in zip(rows, estimates, strict=True):
        edges[0], edges[1 : len(estimate.cuts) + 1] = -math.inf, estimate.cuts
    rho = np.array([estimate.summary.rho for estimate in estimates])
    return normality_chisq(counts, rows, bin_edges(bins), rho).tolist()


def conditional_loglik(x: Continuous, y: Ordinal, estimate: Estimate) -> float:
    """The log-likelihood of y given x at an estimate; NaN on the boundary."""
    rho = estimate.summary.rho
    if abs(rho) == 1:
        return math.nan
    x, y = shared_rows(x, y)
    spread = math.sqrt(1 - rho**2)
    edges = edges_around(estimate.cuts) / spread
    return probit_derivatives(x.scores, y.ranks, x.weights, rho / spread, edges)[0]


class _Pair:
    """Two variables that vary and have no missing value, with what every estimator starts from."""

    def __init__(self, x: Continuous, y: Ordinal) -> None:
        self.x, self.y, self.rows = x, y, (x.scores, y.ranks, x.weights)
        self.margin = y.margin[y.margin > 0]
        self.n_obs = float(self.margin.sum())
        self.df = len(self.margin) * (x.bins - 1) - 1
        self.edges = y.edges
        self.cuts = self.edges[1:-1]
        self.lowest, self.highest = np.full((2, len(self.margin)), [[math.inf], [-math.inf]])
        np.minimum.at(self.lowest, y.ranks, x.scores)
        np.maximum.at(self.highest, y.ranks, x.scores)
        sums = np.bincount(y.ranks, x.weights * x.scores)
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

    def is_separated_by_cuts(self) -> bool:
        lowest, highest = self.latent_ranges()
        return bool((highest[:-1] <= self.cuts).all() and (self.cuts <= lowest[1:]).all())


def _closed_form(pair: _Pair) -> Estimate:
    rho = pair.closed_form
    if abs(rho) >= 1:
        return pair.on_boundary(pair.cuts)
    influence = closed_form_polyserial(margin_of(pair.x), margin_of(pair.y), rho)(slice(None))
    std_error = math.sqrt(pair.x.weights @ influence**2)
    return Estimate(Summary(_estimate.INTERIOR, pair.n_obs, rho, std_error), pair.cuts)


def _two_step(pairs: list[_Pair]) -> list[Estimate]:
    is_inside = [not pair.is_separated_by_cuts() for pair in pairs]
    inside = list(compress(pairs, is_inside))
    starts = np.array([pair.closed_form for pair in inside])
    searches = iter(np.transpose(fit_slopes([(*p.rows, p.edges) for p in inside], starts)).tolist())

    def estimate(pair: _Pair) -> Estimate:
        fields = dict(zip(SEARCH_FIELDS, next(searches), strict=True))
        return Estimate(Summary(n_obs=pair.n_obs, **fields), pair.cuts)

    each = zip(pairs, is_inside, strict=True)
    return [estimate(pair) if found else pair.on_boundary(pair.cuts) for pair, found in each]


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
        loglik, gradient, hessian = probit_derivatives(*pair.rows, point[0], edges)
        return loglik, gradient[free], hessian[np.ix_(free, free)]

    z = starting_z(pair.closed_form)
    start = np.append(math.sinh(z), pair.cuts * math.cosh(z))
    point, covariance, convergence = maximise(derivatives, start)
    cosh = math.hypot(1, point[0])
    jacobian = np.eye(len(point)) / cosh
    jacobian[:, 0] = np.append(1, -point[0] * point[1:]) / cosh**3
    summary = Summary(_estimate.INTERIOR, pair.n_obs, float(point[0] / cosh))
    return joint_estimate(summary, point[1:] / cosh, jacobian, covariance, convergence)


_ONE_BY_ONE = {"closed-form": _closed_form, "ml": _maximum_likelihood}
