"""Covariances and Pearson's correlations of array columns, in which NaN is missing.

`measure` is "covariance", or else the correlation is given. Only correlations take `weights`.
"""

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.threads import map_threads, spans

# A sum of squares that centring shrinks below this share has lost too many digits.
_CANCELLED = 0.01
_CELLS = 1 << 16  # of the columns that one task copies


@np.errstate(all="ignore")
def of_whole_columns(x: Floats, y: Floats, measure: str, weights: Floats | None = None) -> Floats:
    """Between each column of `x` and of `y`; NaN for a column with a missing value."""
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    left, left_powers = _centred(x, weights)
    right, right_powers = (left, left_powers) if y is x else _centred(y, weights)
    sums = left.T @ right
    if measure == "covariance":
        return np.ldexp(sums / (len(x) - 1), np.add.outer(left_powers, right_powers))
    squares = (np.einsum("ij,ij->j", side, side) for side in (left, right))
    return (sums / np.sqrt(np.multiply.outer(*squares))).clip(-1, 1)


@np.errstate(all="ignore")
def of_shared_rows(x: Floats, y: Floats, measure: str, weights: Floats | None = None) -> Floats:
    """With each pair on the rows where both are present."""
    values, imprecise = _by_products(x, y, measure, weights)
    i, j = np.nonzero(np.triu(imprecise) if y is x else imprecise)

    def redo(span: tuple[int, int]) -> None:
        left, right = i[slice(*span)], j[slice(*span)]
        values[left, right] = _column_by_column(x[:, left], y[:, right], measure, weights)

    map_threads(redo, spans(len(i), _CELLS // len(x)))
    return mirrored(values) if y is x else values


def mirrored(values: Floats) -> Floats:
    """The upper triangle, on both sides."""
    return np.where(np.tri(len(values), dtype=bool), values.T, values)


def _by_products(
    x: Floats, y: Floats, measure: str, weights: Floats | None
) -> tuple[Floats, Flags]:
    """All pairs by matrix products, and the cells where that is not precise enough."""
    left, in_left, left_powers = _masked(x, weights)
    right, in_right, right_powers = (left, in_left, left_powers) if y is x else _masked(y, weights)
    heavy, in_heavy = _weighted(left, weights), _weighted(in_left, weights)
    n = in_left.T @ in_right
    total = n if weights is None else in_heavy.T @ in_right
    left_sums, right_sums = heavy.T @ in_right, in_heavy.T @ right
    left_raw, right_raw = (heavy * left).T @ in_right, in_heavy.T @ (right * right)
    left_squares, right_squares = left_raw - left_sums**2 / total, right_raw - right_sums**2 / total
    sums = heavy.T @ right - left_sums * right_sums / total
    precise = (left_squares > _CANCELLED * left_raw) & (right_squares > _CANCELLED * right_raw)
    precise &= np.minimum(left_squares, right_squares) > 1e-100
    if measure == "covariance":
        values = np.ldexp(sums / (n - 1), np.add.outer(left_powers, right_powers))
    else:
        values = (sums / np.sqrt(left_squares * right_squares)).clip(-1, 1)
    return np.where(n < 2, np.nan, values), ~precise & (n >= 2)


@np.errstate(all="ignore")
def _column_by_column(x: Floats, y: Floats, measure: str, weights: Floats | None) -> Floats:
    """Between each column of `x` and the same one of `y`, centred on the rows that they share."""
    gaps = np.isnan(x) | np.isnan(y)
    (left, present, left_powers), (right, _, right_powers) = (
        _masked(np.where(gaps, np.nan, side), weights) for side in (x, y)
    )
    sums = _sums(left * right, weights)
    if measure == "covariance":
        return np.ldexp(sums / (present.sum(axis=0) - 1), left_powers + right_powers)
    return (sums / np.sqrt(_sums(left * left, weights) * _sums(right * right, weights))).clip(-1, 1)


def _weighted(columns: Floats, weights: Floats | None) -> Floats:
    return columns if weights is None else columns * weights[:, None]


def _sums(columns: Floats, weights: Floats | None) -> Floats:
    return _weighted(columns, weights).sum(axis=0)


def _scaled(columns: Floats) -> tuple[Floats, Floats]:
    """Each column divided by the power of two that brings it near 1, and those powers."""
    columns = np.asfortranarray(columns)
    ends = (end.reduce(columns, initial=0) for end in (np.fmin, np.fmax))
    powers = np.frexp(np.maximum(*map(np.abs, ends)))[1].clip(-1000, 1022)
    return columns * np.ldexp(1.0, -powers), powers


def _centred(columns: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Centred columns times the roots of the weights, and the powers of two."""
    scaled, powers = _scaled(columns)
    scaled -= scaled[0].copy()  # so a constant is exactly 0, and the mean has little rounding
    scaled -= _sums(scaled, weights) / (len(scaled) if weights is None else weights.sum())
    return _weighted(scaled, None if weights is None else np.sqrt(weights)), powers


def _masked(columns: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Centred columns with 0 where missing, indicators of being present, and the powers of two."""
    scaled, powers = _scaled(columns)
    missing = np.isnan(scaled)
    present = 1.0 - missing
    scaled -= scaled[missing.argmin(axis=0), np.arange(scaled.shape[1])]  # as in `_centred`
    np.copyto(scaled, 0.0, where=missing)
    scaled -= _sums(scaled, weights) / _sums(present, weights)
    np.copyto(scaled, 0.0, where=missing)
    return scaled, present, powers
