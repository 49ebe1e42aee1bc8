"""Covariance and correlation matrices of array columns, in which NaN is missing."""

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.threads import map_threads, spans

# A sum of squares that centring shrinks below this share has lost too many digits.
_CANCELLED = 0.01
_CELLS = 1 << 16  # of the columns that one task copies


def complete(x: Floats, y: Floats, measure: str) -> Floats:
    """`measure` between each column of `x` and of `y`; NaN for a column with a missing value."""
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    if measure == "kendall":
        gaps = np.logical_or.outer(np.isnan(x).any(axis=0), np.isnan(y).any(axis=0))
        return np.where(gaps, np.nan, pairwise(x, y, measure))
    prepare = _centred_ranks if measure == "spearman" else _centred
    left, left_powers = prepare(x)
    right, right_powers = (left, left_powers) if y is x else prepare(y)
    sums = left.T @ right
    if measure == "covariance":
        return np.ldexp(sums / (len(x) - 1), np.add.outer(left_powers, right_powers))
    squares = (np.einsum("ij,ij->j", side, side) for side in (left, right))
    return (sums / np.sqrt(np.multiply.outer(*squares))).clip(-1, 1)


def rank_covariances(x: Floats, y: Floats, method: str) -> Floats:
    """Of ranks; or for "kendall", concordant less discordant pairs, counted in both orders."""
    if method == "spearman" or len(x) < 2:
        return complete(_centred_ranks(x)[0], _centred_ranks(y)[0], "covariance")
    untied = np.multiply.outer(_untied_pairs(x), _untied_pairs(y))
    return np.rint(np.where(untied == 0, 0, complete(x, y, "kendall") * np.sqrt(untied)))


def _untied_pairs(columns: Floats) -> Floats:
    ties = [np.sum(np.unique(column, return_counts=True)[1] ** 2.0) for column in columns.T]
    return np.where(np.isnan(columns).any(axis=0), np.nan, len(columns) ** 2 - np.array(ties))


def pairwise(x: Floats, y: Floats, measure: str) -> Floats:
    """As `complete`, with each pair on the rows where both are present."""
    if measure in {"covariance", "pearson"}:
        values, imprecise = _pairwise_products(x, y, measure)
        i, j = np.nonzero(np.triu(imprecise) if y is x else imprecise)

        def redo(span: tuple[int, int]) -> None:
            left, right = i[slice(*span)], j[slice(*span)]
            values[left, right] = _column_by_column(x[:, left], y[:, right], measure)

        map_threads(redo, spans(len(i), _CELLS // len(x)))
    else:
        from statmine.descriptive._rank_pairs import rank_correlations  # loads numba

        values = rank_correlations(x, y, measure)
    return _mirrored(values) if y is x else values


@np.errstate(all="ignore")
def _column_by_column(x: Floats, y: Floats, measure: str) -> Floats:
    """Between each column of `x` and the same one of `y`, centred on the rows that they share."""
    gaps = np.isnan(x) | np.isnan(y)
    (left, present, left_powers), (right, _, right_powers) = (
        _masked(np.where(gaps, np.nan, side)) for side in (x, y)
    )
    sums = (left * right).sum(axis=0)
    if measure == "covariance":
        return np.ldexp(sums / (present.sum(axis=0) - 1), left_powers + right_powers)
    return (sums / np.sqrt((left * left).sum(axis=0) * (right * right).sum(axis=0))).clip(-1, 1)


def _pairwise_products(x: Floats, y: Floats, measure: str) -> tuple[Floats, Flags]:
    """All pairs by matrix products, and the cells where that is not precise enough."""
    left, in_left, left_powers = _masked(x)
    right, in_right, right_powers = (left, in_left, left_powers) if y is x else _masked(y)
    n, left_sums, right_sums = in_left.T @ in_right, left.T @ in_right, in_left.T @ right
    left_raw, right_raw = (left * left).T @ in_right, in_left.T @ (right * right)
    left_squares, right_squares = left_raw - left_sums**2 / n, right_raw - right_sums**2 / n
    sums = left.T @ right - left_sums * right_sums / n
    precise = (left_squares > _CANCELLED * left_raw) & (right_squares > _CANCELLED * right_raw)
    precise &= np.minimum(left_squares, right_squares) > 1e-100
    if measure == "covariance":
        values = np.ldexp(sums / (n - 1), np.add.outer(left_powers, right_powers))
    else:
        values = (sums / np.sqrt(left_squares * right_squares)).clip(-1, 1)
    return np.where(n < 2, np.nan, values), ~precise & (n >= 2)


def _scaled(columns: Floats) -> tuple[Floats, Floats]:
    """Each column divided by the power of two that brings it near 1, and those powers."""
    columns = np.asfortranarray(columns)
    ends = (end.reduce(columns, initial=0) for end in (np.fmin, np.fmax))
    powers = np.frexp(np.maximum(*map(np.abs, ends)))[1].clip(-1000, 1022)
    return columns * np.ldexp(1.0, -powers), powers


def _centred(columns: Floats) -> tuple[Floats, Floats]:
    scaled, powers = _scaled(columns)
    for _ in range(2):  # the second pass removes the first's rounding, and makes a constant 0
        scaled -= scaled.sum(axis=0) / len(scaled)
    return scaled, powers


def _masked(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Centred columns with 0 where missing, indicators of being present, and the powers of two."""
    scaled, powers = _scaled(columns)
    missing = np.isnan(scaled)
    present = 1.0 - missing
    np.copyto(scaled, 0.0, where=missing)
    for _ in range(2):  # as in `_centred`
        scaled -= scaled.sum(axis=0) / present.sum(axis=0)
        np.copyto(scaled, 0.0, where=missing)
    return scaled, present, powers


def _centred_ranks(columns: Floats) -> tuple[Floats, Floats]:
    """Ties share their mean rank. scipy's `rankdata` sorts stably, at several times the cost."""
    ranks = np.full(columns.shape, np.nan, order="F")
    for column, target in zip(columns.T, ranks.T, strict=True):
        if not np.isnan(column).any():
            order = np.argsort(column)
            ordered = column[order]
            ends = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
            target[order] = np.repeat(
                (ends[:-1] + ends[1:] - len(column)) / 2, ends[1:] - ends[:-1]
            )
    return ranks, np.zeros(columns.shape[1], int)


def _mirrored(values: Floats) -> Floats:
    return np.where(np.tri(len(values), dtype=bool), values.T, values)
