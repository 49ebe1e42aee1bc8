"""Fill gaps from the subspace of the complete windows.

Golyandina and Osipov (2007), Journal of Statistical Planning and Inference 137, 2642-2653.
"""

import numpy as np

from statmine._core.blas import serial_blas
from statmine._core.columns import Flags, Floats
from statmine._core.memory import check_fits
from statmine._core.progress import progress
from statmine._core.threads import spans
from statmine.ssa._recurrence import Subspace
from statmine.ssa._trajectory import EPSILON, Trajectory, moving_sums, runs

_CELLS_PER_BLOCK = 2**20


def estimate(values: Floats, basis: Floats, method: str, alpha: float | None) -> Floats:
    """(channel, time) with the `method`'s values in the gaps and around them."""
    with serial_blas():
        if method == "sequential":
            return np.array([_sequential(row, basis, alpha) for row in values])
        return np.array([_simultaneous(row, basis) for row in values])


def _sequential(values: Floats, basis: Floats, alpha: float | None) -> Floats:
    """Forecast across each cluster of gaps in one channel from both sides, and mix the two.

    `alpha` is the weight of the forecast from the right; by default it rises from 0 to 1.
    """
    order, filled = basis.shape[1] - 1, values.copy()
    forward, backward = Subspace(basis[:, None]), Subspace(basis[:, None, ::-1])
    clusters = _clusters(np.isnan(values), order)
    with progress(len(clusters), "gaps") as advance, np.errstate(over="ignore", invalid="ignore"):
        for start, stop in clusters:
            sides = []
            if start >= order:
                sides.append(forward.recur(values[None, None, :start], stop - start)[0, 0])
            if len(values) - stop > order:  # one more than is needed, as in Rssa
                future = values[None, None, : stop - 1 : -1]
                sides.append(backward.recur(future, stop - start)[0, 0, ::-1])
            weight = np.linspace(0, 1, stop - start) if alpha is None else alpha
            filled[start:stop] = (1 - weight) * sides[0] + weight * sides[-1]
            advance(1)
    return filled


def _clusters(gaps: Flags, order: int) -> list[tuple[int, int]]:
    """Gaps with under a window of values between them form one cluster."""
    starts, stops = runs(gaps).T
    apart = starts[1:] - stops[:-1] > order
    if not len(starts):
        return []
    return list(zip(starts[np.r_[True, apart]], stops[np.r_[apart, True]], strict=True))


def _simultaneous(values: Floats, basis: Floats) -> Floats:
    """Fit each window of one channel to the subspace by the values that it has, and average.

    A time is NaN if none of its windows has enough values to be fitted.
    """
    rank, window = basis.shape
    matrix = Trajectory(values[None], window)
    whole = Trajectory(matrix.values, window)  # with zeros in the gaps
    coordinates = whole.project(basis)
    fitted = matrix.complete[0].copy()
    gappy = np.flatnonzero(~fitted)
    first, second = np.triu_indices(rank)
    # Each window's normal equations are sums of products of two vectors over the values present.
    sums = Trajectory(1.0 - matrix.gaps, window)
    check_fits(8 * len(first) * len(gappy), "The windows with gaps", "Use fewer components.")
    products = np.empty((len(first), len(gappy)))
    for start, stop in spans(len(first), _CELLS_PER_BLOCK // len(values)):
        pairs = basis[first[start:stop]] * basis[second[start:stop]]
        products[start:stop] = sums.project(pairs)[:, 0, gappy]
    for start, stop in spans(len(gappy), _CELLS_PER_BLOCK // rank**2):
        grams = np.empty((stop - start, rank, rank))
        grams[:, first, second] = grams[:, second, first] = products[:, start:stop].T
        solvable = np.linalg.eigvalsh(grams)[:, 0] > np.sqrt(EPSILON)
        columns = gappy[start:stop][solvable]
        solved = np.linalg.solve(grams[solvable], coordinates[:, 0, columns].T[..., None])
        coordinates[:, 0, columns], fitted[columns] = solved[..., 0].T, True
    totals = whole.reconstruct(basis, coordinates * fitted)[0] * whole.weights[0]
    counts = moving_sums(np.pad(fitted, window - 1), window)
    return totals / np.where(counts, counts, np.nan)
