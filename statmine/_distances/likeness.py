"""Whether numbers that were passed as data are more likely to be dissimilarities."""

import numpy as np

from statmine._core.columns import Floats
from statmine._distances.triangle import pairs_before, rows_of_triangle

_MOST_ROWS = 60  # of a supposed matrix, which are enough to judge it
_REARRANGEMENTS = 60  # of each kind
_ENOUGH_ROWS = 8  # for the evidence to convince
_CONVINCING = 3  # standard deviations
_MOST_NEGATIVE = -0.25  # eigenvalue, as a share of the largest; unrelated numbers reach -1
_ROUNDING = 1e-6


def is_square_like(values: Floats) -> bool:
    """Square, 0 on the diagonal, not negative, and nearly symmetric or with one triangle empty."""
    if len(values) < 3 or len(values) != values.shape[1]:
        return False
    filled = np.nan_to_num(values)
    if max(np.diag(filled).max(), -filled.min()) >= _ROUNDING * filled.max():
        return False
    lower, upper = np.tril(filled, -1), np.triu(filled, 1).T
    sizes, mirrored = (lower.sum(), upper.sum()), (lower > 0) & np.isclose(lower, upper)
    return bool(
        min(sizes) <= 0
        or np.abs(lower - upper).sum() < 0.1 * sum(sizes)
        or 2 * mirrored.sum() > np.count_nonzero(lower + upper)
    )


def is_condensed_like(values: Floats, expected: bool) -> bool:
    """As long as a triangle, and shaped in that order as the distances between points are.

    Length alone proves nothing: 300 rows is the triangle of 25. Nor does the triangle inequality,
    which people's heights obey. But distances lose their shape when they are rearranged, and a
    column of data has none to lose. Where distances are `expected`, a short
    vector is suspected sooner.
    """
    n, steps = rows_of_triangle(len(values)), np.diff(values[:: len(values) // 2**16 + 1])
    if n < 4 or not ((steps > 0).any() and (steps < 0).any()):
        return False
    if np.nanmin(values) < -_ROUNDING * np.nanmax(values):
        return False
    rows = np.linspace(0, n - 1, min(n, _MOST_ROWS)).astype(int)
    low, high = np.triu_indices(len(rows), 1)
    places = pairs_before(rows[low], n) + rows[high] - rows[low] - 1
    typical = np.nanmean(values)
    pairs = np.nan_to_num(values[places] / typical, nan=1)
    plain, squared = _eigenvalues(_matrices(np.array([pairs, pairs**2])))
    own = _shape(pairs[None])[0]
    if plain[0] < _MOST_NEGATIVE * plain[-1] and own[2] < -_ROUNDING:
        return False
    # Distances in a few dimensions give an eigenvalue of exactly 0, which chance does not.
    is_rounded = np.allclose(values[places], values[places].round(4), 1e-7, 0, equal_nan=True)
    if abs(squared[0]) < 1e-10 * squared[-1] and (n > 5 or not is_rounded):
        return True

    # Shifts keep the seasons and smoothness of a series, and shuffles within rows keep its trend.
    shifts = np.arange(1, min(len(values), _REARRANGEMENTS) // 2 + 1) * (n // len(rows))
    shifted = values.take(places + np.r_[shifts, -shifts][:, None], mode="wrap") / typical
    noise = np.random.default_rng(0).random((_REARRANGEMENTS, len(pairs)))
    others = _shape(np.nan_to_num(shifted, nan=1)), _shape(pairs[np.argsort(low + noise)])
    if n >= _ENOUGH_ROWS:
        if all(_stands_out(own, shapes, _CONVINCING) for shapes in others):
            return True
        # A law that these numbers keep is striking if nearly every rearrangement breaks it.
        breaches = [-0.05 * plain[-1], 0, -0.1]
        broken = np.min([np.mean(shapes < breaches, axis=0) for shapes in others], axis=0)
        if ((own > -_ROUNDING) & (broken > 0.9)).any():
            return True
    if plain[0] < -_ROUNDING:
        return False
    # Few values can give little evidence, so then it also counts that they look computed.
    needed = max(1.5, (n - 4) / 2) if is_rounded else (n - 7) / 2
    return expected and all(_stands_out(own, shapes, needed) for shapes in others)


def _stands_out(own: Floats, shapes: Floats, deviations: float) -> bool:
    return bool((own > shapes.mean(axis=0) + deviations * shapes.std(axis=0) + _ROUNDING).any())


def _shape(triangles: Floats) -> Floats:
    """Marks of distances: no negative eigenvalue, rows far from all others, and no short cut."""
    matrices = _matrices(triangles)
    shortened = [np.mean((m[:, :, None] + m).min(axis=1) < m - _ROUNDING) for m in matrices]
    spreads = matrices.mean(axis=1).std(axis=1)
    return np.column_stack([_eigenvalues(matrices)[:, 0], spreads, np.negative(shortened)])


def _matrices(triangles: Floats) -> Floats:
    n = rows_of_triangle(triangles.shape[1])
    matrices, (low, high) = np.zeros((len(triangles), n, n)), np.triu_indices(n, 1)
    matrices[:, low, high] = matrices[:, high, low] = triangles
    return matrices


def _eigenvalues(matrices: Floats) -> Floats:
    """Those of classical scaling, from the least, without the 0 that centring always gives."""
    from scipy.linalg import helmert

    contrasts = helmert(matrices.shape[1])
    return np.linalg.eigvalsh(-contrasts @ matrices @ contrasts.T)
