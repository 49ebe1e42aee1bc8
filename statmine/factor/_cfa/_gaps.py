"""Normal maximum likelihood from every observed value ("full information").

A row's precision matrix follows from the complete one and the inverse of its missing block, which
is usually far smaller than its observed block.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.memory import check_fits
from statmine._core.progress import progress
from statmine._core.threads import spans
from statmine.factor._cfa._discrepancy import (
    ChiSquare,
    Information,
    Point,
    Slopes,
    absorbed,
    inverse,
)
from statmine.factor._cfa._normal import VALUES_PER_BLOCK, Complete, Likelihood, precision_of

_MOST_EM_STEPS = 10_000
_EM_TOLERANCE = 1e-9


class _Batch(NamedTuple):
    """Rows that lack the same number of values, in runs that lack the same ones."""

    rows: Integers
    gaps: Integers  # (runs, values lacking)
    starts: Integers
    run_of_row: Integers


def _batches(missing: Flags) -> list[_Batch]:
    counts, batches = missing.sum(axis=1), []
    order = np.lexsort(np.packbits(missing, axis=1).T)
    for count in np.unique(counts):
        alike = order[counts[order] == count]
        for span in spans(len(alike), VALUES_PER_BLOCK // missing.shape[1] ** 2):
            rows = alike[slice(*span)]
            is_new = np.append(True, np.diff(missing[rows], axis=0).any(axis=1))
            gaps = np.nonzero(missing[rows[is_new]])[1].reshape(is_new.sum(), count)
            batches.append(_Batch(rows, gaps, np.flatnonzero(is_new), np.cumsum(is_new) - 1))
    return batches


class WithGaps(Likelihood):
    """`observed` and `means` are the unrestricted estimates."""

    slow_hessian = True
    usual_information = "observed"

    def __init__(self, values: Floats, weights: Floats, estimator: str) -> None:
        super().__init__(values.shape[1], len(values), estimator)
        size = len(self.rows)
        check_fits(64 * size**2, f"The covariances of {size:,} moments", "Use fewer items.")
        self._missing, self._values, self._weights = np.isnan(values), values, weights
        self._batches, self._least = _batches(self._missing), 0.0
        self._saturated = self._fit_by_em()
        self._least = self._saturated.value
        constant = np.log(2 * np.pi) * (weights @ (~self._missing).sum(axis=1)) / 2
        self.saturated_loglik = -self.n_obs * self._least - constant

    def _fit_by_em(self) -> Slopes:
        """A step of EM is a step down the gradient, in the metric of complete data."""
        means, spread = np.nanmean(self._values, axis=0), np.nanstd(self._values, axis=0)
        sigma = np.diag(spread**2)
        with progress(_MOST_EM_STEPS, "unrestricted model") as advance:
            for _ in range(_MOST_EM_STEPS):
                if (slopes := self.at(sigma, means)) is None:
                    break
                shift, change = -sigma @ slopes.in_means, -2 * sigma @ slopes.in_sigma @ sigma
                steps = np.vstack([shift, change / spread[:, None]]) / spread
                if np.abs(steps).max() < _EM_TOLERANCE:
                    self.observed, self.means = sigma, means
                    return slopes
                means, sigma = (
                    means + shift,
                    sigma + (change + change.T) / 2 - np.outer(shift, shift),
                )
                advance(1)
        raise InputError(
            "The items' covariances cannot be estimated: EM does not converge. Too few rows have "
            "some items together, or some items determine another. Leave such items out."
        )

    def at(self, sigma: Floats, means: Floats) -> Slopes | None:
        if (found := precision_of(sigma)) is None:
            return None
        (precision, log_size), size = found, len(sigma)
        centred = np.where(self._missing, 0, self._values - means)
        pull, unexplained = centred @ precision, np.zeros(size * size)
        for rows, gaps, starts, runs in self._batches:
            blocks = precision[gaps[:, :, None], gaps[:, None, :]]
            given, shares = np.linalg.inv(blocks), np.add.reduceat(self._weights[rows], starts)
            lacking = rows[:, None], gaps[runs]
            centred[lacking] = -np.einsum("rij,rj->ri", given[runs], pull[lacking])
            log_size += shares @ np.linalg.slogdet(blocks)[1] / self.n_obs
            places = (gaps[:, :, None] * size + gaps[:, None, :]).ravel()
            unexplained += np.bincount(places, (given * shares[:, None, None]).ravel(), size**2)
        z = centred @ precision
        shared = z * self._weights[:, None] / self.n_obs
        average = precision - precision @ unexplained.reshape(size, size) @ precision / self.n_obs
        value = (log_size + (shared * centred).sum()) / 2 - self._least
        in_sigma = (average - shared.T @ z) / 2
        return Slopes(value, in_sigma, -shared.sum(axis=0), (precision, z, average))

    def _precisions(self, precision: Floats, gaps: Integers) -> Floats:
        """The entries of each run's precision matrix, which is 0 where values are missing."""
        given = np.linalg.inv(precision[gaps[:, :, None], gaps[:, None, :]])
        lost = precision[gaps].transpose(0, 2, 1) @ given @ precision[gaps]
        return precision[self.rows, self.columns] - lost[:, self.rows, self.columns]

    def _information(self, slopes: Slopes, kind: Information) -> Floats:
        """Of the covariances and the means."""
        (precision, z, average), i, j = slopes.parts, self.rows, self.columns
        paired, crossed = np.zeros((len(i), len(i))), np.zeros((len(i), len(precision)))
        with progress(self.n_obs, "information") as advance:
            for rows, gaps, starts, _ in self._batches:
                own, weights = self._precisions(precision, gaps), self._weights[rows, None]
                excess = own * np.add.reduceat(weights, starts) / 2
                if kind == "observed":
                    shared = z[rows] * weights
                    excess = np.add.reduceat(shared[:, i] * z[rows][:, j], starts) - excess
                    crossed += own.T @ np.add.reduceat(shared, starts)
                paired += own.T @ excess
                advance(len(rows))
        place = np.empty(precision.shape, np.intp)
        place[i, j] = place[j, i] = range(len(i))
        among = np.empty_like(paired)
        for row, (a, b) in enumerate(zip(place[i], place[j], strict=True)):
            among[row] = paired[a[i], b[j]] + paired[a[j], b[i]]
            among[row] += paired[b[i], a[j]] + paired[b[j], a[i]]
        among *= np.outer(self.shares, self.shares / self.n_obs)
        across = (crossed[place[:, i], j] + crossed[place[:, j], i]) * self.shares / self.n_obs
        return np.block([[among, across.T], [across, average]])

    def weighted(self, at: Point, u: Floats, v: Floats, kind: Information) -> Floats:
        if kind == "complete":
            precision = at.slopes.parts[0]
            return block_diag(self.complete_weighted(precision, u, v), precision)
        if kind not in at.curvatures:
            at.curvatures[kind] = self._information(at.slopes, kind)
        return at.curvatures[kind] @ self.jacobian(u, v)

    def _gradients(self, slopes: Slopes) -> Iterator[Floats]:
        precision, z, _ = slopes.parts
        for rows, gaps, _, runs in self._batches:
            squares = z[rows][:, self.rows] * z[rows][:, self.columns]
            in_sigma = (squares - self._precisions(precision, gaps)[runs]) * self.shares
            yield np.hstack([in_sigma, z[rows]]) * self._weights[rows, None]

    def row_gradients(self, at: Point) -> Iterator[Floats]:
        return self._gradients(at.slopes)

    def saturated_trace(self, at: Point) -> float:
        information, gamma = self._unrestricted
        return float((information * gamma).sum())

    @cached_property
    def _unrestricted(self) -> tuple[Floats, Floats]:
        """The information of the moments' estimates, and n times their sandwich covariance."""
        information = self._information(self._saturated, "observed")
        bread, meat = inverse(information), sum(x.T @ x for x in self._gradients(self._saturated))
        return information, bread @ meat @ bread / self.n_obs

    def likelihood_test(self, at: Point) -> ChiSquare:
        """What complete data would show, and its scaling (Zhang and Savalei, 2023)."""
        (information, gamma), jacobian, i, j = (
            self._unrestricted,
            at.jacobian,
            self.rows,
            self.columns,
        )
        complete = Point(
            at.model, Complete(self.observed, self.n_obs), at.values[: at.model.n_free]
        )
        offset = self.means - at.means
        statistic = complete.statistic + self.n_obs * offset @ complete.slopes.parts[0] @ offset
        own = self._saturated.parts[0]
        among = own[i][:, i] * own[j][:, j] + own[i][:, j] * own[j][:, i]
        normal = block_diag(among * np.outer(self.shares, self.shares), own)
        pull = information @ jacobian
        response = pull @ inverse(jacobian.T @ pull)
        trace = (normal * gamma).sum() - absorbed(
            jacobian, normal @ jacobian, response, gamma @ response
        )
        return ChiSquare(float(statistic), at.df, trace / at.df if at.df else np.nan)
