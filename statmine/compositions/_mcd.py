"""The reweighted minimum covariance determinant estimate, scaled as robustbase's ``covMcd``.

The search is FAST-MCD (Rousseeuw and Van Driessen, 1999), with many subsets advancing at once. Its
starts are fixed, and no choice of coordinates or order of the rows changes the answer.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtri

from statmine._core.blas import serial_blas
from statmine._core.columns import Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.progress import progress
from statmine._core.threads import map_threads, spans

_STARTS, _FINALISTS, _REFINED = 500, 50, 10
_SAMPLE = 1500  # from more rows than this, the starts are tried on a sample
_CELLS = 2**19  # subsets times rows times columns in one task
_EDGE = 40  # rows on each side of a subset's boundary that may be swapped
_KEPT = 0.975
_SINGULAR = 1e-12
# The small-sample factors of Pison, Van Aelst and Willems (2002) are 1 / (1 - exp(s)), where s is
# linear in 1, log n, log p, log p · log n and log² p. These weights give covMcd's values.
_RAW: dict[int, tuple[float, ...]] = {
    1: (0.26202421189713, -0.6047566806305, 0, 0, 0),
    2: (0.67329262352208, -0.6913658649619, 0, 0, 0),
    3: (0.86277277455563, -0.73107999723017, 0.24473729257438, -0.06522520570452, 0.13045041140904),
}
_REWEIGHTED: dict[int, tuple[float, ...]] = {
    1: (1.1109814341266, -1.518289027041, 0, 0, 0),
    2: (3.1110171293197, -1.9140105672611, 0, 0, 0),
    3: (2.3269583003778, -3.3166535938864, 4.4149416599459, 0.7816041270786, -1.5632082541557),
}


@dataclass(frozen=True)
class Scatter:
    """A centre and a covariance of coordinates."""

    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, points: Floats, factor: float = 1.0) -> "Scatter":
        deviations = points - (mean := points.mean(axis=0))
        return cls(mean, deviations.T @ deviations * (factor / (len(points) - 1)))

    def whitened(self, points: Floats, subject: str = "The rows") -> Floats:
        """In coordinates in which the centre is 0 and the covariance is the identity."""
        variances, axes = np.linalg.eigh(self.covariance)
        if not variances[0] > _SINGULAR * variances[-1] or variances[-1] < 1e-26:
            raise InputError(
                f"{subject} do not vary in every direction: some log-ratio of the parts is "
                "constant, as when several parts were replaced by their limits. Use fewer parts."
            )
        return (points - self.mean) @ (axes / np.sqrt(variances))

    def squared_distances(self, points: Floats, subject: str = "The rows") -> Floats:
        return (self.whitened(points, subject) ** 2).sum(axis=1)


def reweighted_mcd(points: Floats) -> Scatter:
    """The moments of the rows that lie near the tightest half, scaled to suit normal data."""
    n, p = points.shape
    if n < (least := max(2 * p, p + 3, 6)):
        raise InputError(f"A robust estimate for {p + 1:,} parts needs {least:,} rows, not {n:,}.")
    best = tightest_half(points)
    factor = _consistency(p, best.mean()) * _small_sample(_RAW, n, p)
    # In one dimension, covMcd divides by the number of rows and not by one less.
    raw = Scatter.of(points[best], factor * (1 - (p == 1) / best.sum()))
    kept = raw.squared_distances(points, "Half of the rows") < chdtri(p, 1 - _KEPT)
    factor = _consistency(p, _KEPT) * _small_sample(_REWEIGHTED, n, p)
    return Scatter.of(points[kept], 1.0 if kept.all() else factor)


def _consistency(p: int, share: float) -> float:
    return share / chdtr(p + 2, chdtri(p, 1 - share))


def _small_sample(weights: dict[int, tuple[float, ...]], n: int, p: int) -> float:
    rows, columns = np.log(n), np.log(p)
    lost = np.exp(np.dot(weights[min(p, 3)], [1, rows, columns, rows * columns, columns**2]))
    if lost >= 1:
        raise InputError(f"{n} rows are too few for a robust estimate for {p + 1} parts.")
    return 1 / (1 - lost)


def tightest_half(points: Floats) -> Flags:
    """The (n + p + 1) // 2 rows whose covariance has the least determinant found."""
    n, p = points.shape
    white = Scatter.of(points).whitened(points)
    order = np.argsort((white**2).sum(axis=1), kind="stable")
    white, random, half = white[order], np.random.default_rng(0), (n + p + 1) // 2
    size = max(_SAMPLE, 10 * p)
    sample = white if n <= size else white[random.choice(n, size, replace=False)]
    starts = random.random((_STARTS, len(sample))).argpartition(p, axis=1)[:, : p + 1]
    n_sampled = len(sample) * half // n
    with serial_blas(), progress(3, "Robust covariance") as advance:
        subsets = _best(sample, sample, starts, n_sampled, 3, _FINALISTS, advance)
        subsets = _best(sample, sample, subsets, n_sampled, 200, _REFINED, advance)
        if n > size:
            best = _best(sample, white, subsets, half, 200, 1, advance)[0]
        else:
            best = min((_exchanged(white, subset) for subset in subsets), key=lambda x: x[0])[1]
    return np.isin(np.arange(n), order[best])


def _exchanged(points: Floats, subset: Integers) -> tuple[float, Integers]:
    """Swap rows at the subset's edge while that lowers the determinant (Hawkins, 1994)."""
    h, inside, outside = len(subset), subset.copy(), np.delete(np.arange(len(points)), subset)
    while True:
        mean, root, criterion = (x[0] for x in _moments(points[inside][None]))
        white = (points - mean) @ np.linalg.inv(root).T / np.sqrt(h)
        squares = (white**2).sum(axis=1)
        leaving, joining = squares[inside].argsort()[-_EDGE:], squares[outside].argsort()[:_EDGE]
        a, b = squares[inside[leaving], None], squares[outside[joining]]
        c = white[inside[leaving]] @ white[outside[joining]].T
        changes = b - a - (a + b - 2 * c) / h - a * b + c**2  # as shares of the determinant
        if changes.min() > -1e-9 or root.diagonal().min() ** 2 < 100 * _SINGULAR:
            return criterion, inside
        i, j = np.unravel_index(changes.argmin(), changes.shape)
        inside[leaving[i]], outside[joining[j]] = outside[joining[j]], inside[leaving[i]]


def _best(
    source: Floats,
    points: Floats,
    subsets: Integers,
    size: int,
    steps: int,
    count: int,
    advance: Callable[[float], None],
) -> Integers:
    """From subsets of `source`, the `count` best distinct ones of `points` after `steps`."""

    def concentrate(span: tuple[int, int]) -> tuple[Integers, Floats]:
        means, roots, _ = _moments(source[subsets[slice(*span)]])
        chosen, criteria = np.empty((len(means), size), np.intp), np.full(len(means), np.inf)
        active = np.arange(len(means))
        for _ in range(steps):
            inverses = np.linalg.inv(roots)
            white = (inverses.reshape(-1, points.shape[1]) @ points.T).reshape(*means.shape, -1)
            white -= inverses @ means[:, :, None]
            squares = np.einsum("ijk,ijk->ik", white, white)
            chosen[active] = squares.argpartition(size - 1, axis=1)[:, :size]
            means, roots, found = _moments(points[chosen[active]])
            falling, criteria[active] = found < criteria[active] - 1e-10, found
            if not falling.any():
                break
            active, means, roots = active[falling], means[falling], roots[falling]
        advance((span[1] - span[0]) / len(subsets))
        return chosen, criteria

    parts = map_threads(concentrate, spans(len(subsets), _CELLS // points.size))
    chosen, criteria = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(criteria, kind="stable")
    return chosen[order[np.diff(criteria[order], prepend=-np.inf) > 1e-10][:count]]


def _moments(subsets: Floats) -> tuple[Floats, Floats, Floats]:
    """Each subset's mean, a root of its scatter, and the log of that root's determinant."""
    _, size, p = subsets.shape
    means = np.full(size, 1 / size) @ subsets
    subsets -= means[:, None]
    roots = np.linalg.cholesky(subsets.mT @ subsets / size + _SINGULAR * np.eye(p))
    return means, roots, np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
