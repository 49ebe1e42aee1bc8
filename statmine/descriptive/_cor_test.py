"""Tests of no correlation, with a row for each pair of columns."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyval2d

from statmine._core.columns import Column, Floats, Integers, Table
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_flags, check_number, check_optional_flags
from statmine._core.progress import counted
from statmine.descriptive._correlation import METHODS, Columns, associations, read_columns

# The largest samples for which R uses each method.
_ENUMERATED_SPEARMAN, _SERIES_SPEARMAN, _EXACT_KENDALL = 9, 1290, 49
_MOST_EXACT_KENDALL = 2_000  # a few seconds
# Best and Roberts's (1975) Edgeworth series: rows are powers of z², and columns of 1 / n.
_EDGEWORTH = [
    [0.2274, 0.2531, 0.1745],
    [-0.0758, 0.1033, 0.3932],
    [0, -0.0879, -0.0151],
    [0, 0.0072, -0.0831],
    [0, 0, 0.0131],
    [0, 0, -0.00046],
]


def cor_test(
    x: Table | Column,
    y: Table | Column | None = None,
    *,
    method: str = "pearson",
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    exact: bool | None = None,
    continuity: bool = False,
    use: str = "pairwise",
    adjust: str | None = None,
) -> pd.DataFrame:
    """R's ``cor.test`` for two columns, every pair in a table, or every pair across two tables.

    `statistic` is t for "pearson", which alone has an interval; S for "spearman"; and T or z for
    "kendall". A pair with fewer than three rows has no test.

    Parameters
    ----------
    x, y, method, use
        As in `cor`. `n_missing` counts the rows that `use` dropped.
    alternative
        "two.sided", "less" or "greater".
    conf_level
        The level of Pearson's interval.
    exact
        Without ties, Kendall's test is exact by default under 50 rows, and with True up to 2,000.
        Spearman's is exact under 10 rows and uses R's series up to 1,290, unless this is False.
        True warns of pairs that get the approximation all the same.
    continuity
        Correct the approximations of the rank tests for continuity.
    adjust
        A method of `stats.p_adjust`, which adds `p_adjusted`.

    Examples
    --------
    >>> cor_test([1, 2, 3, 4, 5], [2, 1, 4, 3, 7])[["n_obs", "estimate", "p_value"]].round(4)
       n_obs  estimate  p_value
    0      5    0.8242   0.0861
    """
    check_flags(continuity=continuity)
    check_optional_flags(exact=exact)
    check_choice(method, "method", METHODS)
    check_choice(alternative, "alternative", ("two.sided", "two-sided", "less", "greater"))
    conf_level = check_number(conf_level, "conf_level", 0, 1, strict=True)
    _refuse_unused(method, exact, continuity)
    columns = read_columns(x, y, use)
    tested = np.ones((len(columns.x_names), len(columns.y_names)), bool)
    i, j = np.nonzero(np.triu(tested, 1) if y is None else tested)
    if not len(i):
        raise InputError("`x` has one column. Give `y` too, or a table with more.")
    n, r = _shared_rows(columns)[i, j], associations(columns, method)[i, j]
    testable = np.where(n > 2, r, np.nan)
    table: dict[str, Any] = {
        "x": _taken(columns.x_names, i),
        "y": _taken(columns.y_names, j),
        "n_obs": n.astype(int),
    }
    table |= {"n_missing": columns.rows - n.astype(int), "estimate": r}
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic, below, above = _t_test(testable, n)
        if method == "pearson":
            table |= _fisher_interval(r, n, conf_level, alternative) | {"df": n.astype(int) - 2}
    if method != "pearson":
        inexact = 0
        places = np.flatnonzero(~np.isnan(testable))
        for k in counted(places, len(places), "Tests"):
            ties = _tie_sizes(columns, i[k], j[k])
            is_exact = _is_exact(method, int(n[k]), ties, exact)
            inexact += not is_exact
            if method == "kendall":
                found = _kendall(int(n[k]), ties, r[k], is_exact, continuity)
            else:
                found = _spearman(int(n[k]), r[k], is_exact, continuity, below[k], above[k])
            statistic[k], below[k], above[k] = found
        if exact and inexact:
            cause = "Ties" if method == "kendall" else f"Ties, or over {_SERIES_SPEARMAN:,} rows,"
            warn(f"{cause} leave only an approximate p-value for {inexact} of {len(r)} pairs.")
    both = np.minimum(2 * np.minimum(below, above), 1)
    table |= {
        "statistic": statistic,
        "p_value": {"less": below, "greater": above}.get(alternative, both),
    }
    if adjust is not None:
        from statmine.stats import p_adjust

        table["p_adjusted"] = p_adjust(table["p_value"], adjust)
    return pd.DataFrame(table, copy=False)


def _refuse_unused(method: str, exact: bool | None, continuity: bool) -> None:
    # Pearson's t test is exact, so `exact=True` holds.
    if method == "pearson" and (continuity or not (exact is None or exact)):
        option = "continuity" if continuity else "exact"
        raise InputError(
            f"`{option}` applies to 'kendall' and 'spearman'. Set `method`, or leave it out."
        )


def _is_exact(method: str, n: int, ties: list[Floats], exact: bool | None) -> bool:
    if min(map(len, ties)) < n or not (exact is None or exact):
        return False
    if method == "spearman":
        return n <= _SERIES_SPEARMAN
    if exact and n > _MOST_EXACT_KENDALL:
        raise InputError(
            f"Kendall's exact test takes up to {_MOST_EXACT_KENDALL:,} rows, not {n:,}. "
            "Leave `exact` out."
        )
    return bool(exact) or n <= _EXACT_KENDALL


def _taken(names: Iterable[Any], positions: Integers) -> list[Any]:
    listed = list(names)
    return [listed[position] for position in positions.tolist()]


def _shared_rows(columns: Columns) -> Floats:
    """The number of rows that each pair has."""
    x, y = np.isnan(columns.x), np.isnan(columns.y)
    if x.any() or y.any():
        return (1.0 - x).T @ (1.0 - y)
    return np.full((x.shape[1], y.shape[1]), float(len(x)))


def _tie_sizes(columns: Columns, i: int, j: int) -> list[Floats]:
    """For each column of a pair, how often each value occurs in the rows that both have."""
    x, y = columns.x[:, i], columns.y[:, j]
    both = ~(np.isnan(x) | np.isnan(y))
    return [np.unique(side[both], return_counts=True)[1].astype(np.float64) for side in (x, y)]


def _t_test(r: Any, n: Any) -> tuple[Any, Any, Any]:
    """The statistic, and the chances of a correlation at most and at least as large."""
    from scipy.special import stdtr

    t = r * np.sqrt((n - 2) / ((1 - r) * (1 + r)))
    return t, stdtr(n - 2, t), stdtr(n - 2, -t)


def _fisher_interval(r: Floats, n: Floats, level: float, alternative: str) -> dict[str, Floats]:
    from scipy.special import ndtri

    z = np.where(n > 3, np.arctanh(r), np.nan)
    margin = ndtri((1 + level) / 2 if alternative.startswith("two") else level) / np.sqrt(n - 3)
    unlimited = np.where(np.isnan(z), np.nan, 1.0)
    return {
        "conf_low": -unlimited if alternative == "less" else np.tanh(z - margin),
        "conf_high": unlimited if alternative == "greater" else np.tanh(z + margin),
    }


def _spearman(
    n: int, rho: float, exact: bool, continuity: bool, below: float, above: float
) -> tuple[float, float, float]:
    """`below` and `above` are the tails by the t approximation."""
    middle = (n**3 - n) / 6
    s = middle * (1 - rho)
    if not exact:
        if continuity:
            with np.errstate(divide="ignore"):
                _, below, above = _t_test(1 - s / (middle + 1), n)
        return s, below, above
    s = round(s)
    # Far in a tail the series turns negative, where R reports a p-value of 0.
    one_order = math.exp(-math.lgamma(n + 1))
    tails = (_spearman_at_least(s, n), below), (_spearman_at_least(2 * middle - s, n), above)
    below, above = (min(p, 1) if p > 0 else max(rough, one_order) for p, rough in tails)
    return s, below, above


def _spearman_at_least(s: float, n: int) -> float:
    if n <= _ENUMERATED_SPEARMAN:
        return float(_spearman_counts(n)[int(s) :].sum() / math.factorial(n))
    if s <= 0:
        return 1.0
    z = (6 * (s - 1) / (n**3 - n) - 1) * math.sqrt(n - 1)
    correction = z / n * float(polyval2d(z * z, 1 / n, _EDGEWORTH))
    return correction * math.exp(-z * z / 2) + math.erfc(z / math.sqrt(2)) / 2


@cache
def _spearman_counts(n: int) -> Any:
    """How many orders of n ranks give each sum of squared differences."""
    orders = np.fromiter(permutations(range(n)), (np.int16, n))
    return np.bincount(((orders - np.arange(n)) ** 2).sum(axis=1))


def _kendall(
    n: int, ties: list[Floats], tau: float, exact: bool, continuity: bool
) -> tuple[float, float, float]:
    if exact:
        chances = _concordance_chances(n)
        concordant = round((tau + 1) * n * (n - 1) / 4)
        return (
            concordant,
            min(chances[: concordant + 1].sum(), 1),
            min(chances[concordant:].sum(), 1),
        )
    pairs = n * (n - 1.0)
    twos = [(t * (t - 1)).sum() for t in ties]
    threes = [(t * (t - 1) * (t - 2)).sum() for t in ties]
    untied = (pairs - twos[0]) * (pairs - twos[1])
    triples = pairs * (n - 2)
    # Kendall's variance of the score with ties, in a form that does not cancel.
    variance = untied / (2 * pairs) + (triples - threes[0]) * (triples - threes[1]) / (9 * triples)
    score = round(tau * math.sqrt(untied) / 2)
    z = (score - continuity * np.sign(score)) / math.sqrt(variance)
    return z, math.erfc(-z / math.sqrt(2)) / 2, math.erfc(z / math.sqrt(2)) / 2


@lru_cache(64)
def _concordance_chances(n: int) -> Floats:
    """The k-th value is equally likely to exceed 0, 1, ..., k - 1 of the earlier ones."""
    chances = np.full(2, 0.5)
    for k in range(3, n + 1):
        size = len(chances) + k - 1
        # Differences of running sums would cancel in the upper tail, so it mirrors the lower one.
        sums = np.cumsum(chances[: (size + 1) // 2]) / k
        sums[k:] = sums[k:] - sums[:-k]
        chances = np.concatenate([sums, sums[: size // 2][::-1]])
    return chances
