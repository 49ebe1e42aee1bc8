"""Expected values below detection limits, under normal models of the logs. Arrays only."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from statmine._core.blas import serial_blas
from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.progress import progress
from statmine._core.threads import spans
from statmine._model.simplex import ratios_to

_CELLS = 2**21  # of the conditional covariances that are held at once
_MOST_NEWTON_STEPS = 100


def shortfall(z: Floats) -> Floats:
    """How far below 0 a standard normal value is on average, given that it is below `z`."""
    return np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))


def censored_normal(seen: Floats, limits: Floats) -> tuple[float, float] | None:
    """The likeliest mean and SD, given some values and that others lie below `limits`.

    In terms of mean / SD and 1 / SD the log-likelihood is concave (Olsen, 1978). There is no
    maximum if the values are all the same and no limit is below them.
    """
    if not len(seen) or (np.ptp(seen) == 0 and limits.min() >= seen[0]):
        return None
    both = np.append(seen, limits)
    origin, unit = both.mean(), both.std()
    exact, below = (np.array([-np.ones(len(v)), (v - origin) / unit]) for v in (seen, limits))
    point = np.array([0.0, 1.0])
    for _ in range(_MOST_NEWTON_STEPS):
        z = point @ below
        pull = shortfall(z)
        slope = below @ pull - exact @ (point @ exact) + [0, len(seen) / point[1]]
        curvature = (below * (pull * (z + pull))) @ below.T + exact @ exact.T
        curvature[1, 1] += len(seen) / point[1] ** 2
        step = np.linalg.solve(curvature, slope)
        point += step if step[1] > -point[1] / 2 else step * (-point[1] / 2 / step[1])
        if np.abs(step).max() < 1e-10 * np.abs(point).max():
            return origin + unit * point[0] / point[1], unit / point[1]
    return None


@dataclass(frozen=True)
class Moments:
    """The mean and covariance of the log-ratios to the part at `reference`."""

    reference: int
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, logs: Floats, reference: int) -> "Moments":
        """Each mean uses the rows that have it, and the covariance the rows without any NaN."""
        ratios = ratios_to(logs, reference)
        complete = ratios[~np.isnan(ratios).any(axis=1)]
        complete -= complete.mean(axis=0)
        return cls(
            reference, np.nanmean(ratios, axis=0), complete.T @ complete / (len(complete) - 1)
        )

    def distance(self, other: "Moments") -> float:
        gaps = self.mean - other.mean, self.covariance - other.covariance
        return float(max(np.abs(gap).max() for gap in gaps))

    def model(self, center: bool) -> tuple[Floats, Floats]:
        """The centre and the precision of the logs, which no scaling of a row affects.

        Without `center`, the regressions are those of zCompositions: their slopes are fitted
        through the origin, and their intercepts have the opposite sign.
        """
        mean, covariance = self.mean, self.covariance
        if not center:
            mean, covariance = -mean, covariance + np.outer(mean, mean)
        variances, axes = np.linalg.eigh(covariance)
        if not variances[0] > 1e-14 * variances[-1]:
            raise InputError(
                "The log-ratios are collinear, so lrEM cannot predict one from the others. Drop a "
                "part that is in a fixed ratio to others, or use method='multLN'."
            )
        root = ratios_to(np.eye(len(mean) + 1), self.reference) @ (axes / np.sqrt(variances))
        return np.insert(mean, self.reference, 0), root @ root.T


@dataclass(frozen=True)
class _Batch:
    """Rows that lack the same number of parts."""

    rows: Integers  # (n, 1)
    columns: Integers  # (n, size)
    patterns: Integers  # (n_patterns, size): the distinct rows of `columns`
    pattern_of: Integers
    counts: Integers


def _batches(gaps: Flags) -> Iterator[_Batch]:
    sizes = gaps.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        chosen = np.flatnonzero(sizes == size)
        for start, stop in spans(len(chosen), _CELLS // size**2):
            rows = chosen[start:stop]
            columns = np.nonzero(gaps[rows])[1].reshape(-1, size)
            distinct = np.unique(columns, axis=0, return_inverse=True, return_counts=True)
            yield _Batch(rows[:, None], columns, distinct[0], distinct[1].ravel(), distinct[2])


def log_ratio_em(
    logs: Floats, limits: Floats, start: Moments, center: bool, tolerance: float, max_iter: int
) -> tuple[Floats, float]:
    """`logs` with each NaN replaced by its expectation below its log limit, and the last change.

    This is the algorithm of Palarea-Albaladejo and Martín-Fernández (2008). A value that is merely
    missing has an infinite limit. With the precision matrix, a row costs the cube of the number of
    parts that it lacks, and not of those that it has.
    """
    gaps, (n_rows, n_parts) = np.isnan(logs), logs.shape
    batches, filled, moments = list(_batches(gaps)), logs.copy(), start
    others = np.ix_(*[np.delete(np.arange(n_parts), start.reference)] * 2)
    with serial_blas(), progress(max_iter, "lrEM") as advance:
        for _ in range(max_iter):
            mean, precision = moments.model(center)
            pulls = np.where(gaps, 0, logs - mean) @ precision
            unexplained = np.zeros(n_parts**2)
            for batch in batches:
                pairs = batch.patterns[:, :, None] * n_parts + batch.patterns[:, None, :]
                covariances, cells = (
                    np.linalg.inv(precision.take(pairs)),
                    (batch.rows, batch.columns),
                )
                shifts = np.einsum("ijk,ik->ij", covariances[batch.pattern_of], pulls[cells])
                expected = mean[batch.columns] - shifts
                sds = np.sqrt(covariances.diagonal(axis1=1, axis2=2))[batch.pattern_of]
                filled[cells] = expected - sds * shortfall((limits[cells] - expected) / sds)
                covariances *= batch.counts[:, None, None]
                unexplained += np.bincount(pairs.ravel(), covariances.ravel(), n_parts**2)
            ratios = ratios_to(filled, start.reference)
            ratios -= (means := ratios.mean(axis=0))
            extra = unexplained.reshape(n_parts, n_parts)
            extra = extra - extra[start.reference]
            extra = (extra - extra[:, [start.reference]])[others]
            updated = Moments(start.reference, means, (ratios.T @ ratios + extra) / (n_rows - 1))
            change, moments = updated.distance(moments), updated
            if change <= tolerance:
                break
            advance(1)
    return filled, change
