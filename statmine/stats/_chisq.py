"""Chi-squared tests of counts."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, Table, as_floats, as_series
from statmine._core.errors import InputError, listing, warn
from statmine._core.labels import is_unlabelled
from statmine._core.options import check_flags
from statmine._core.threads import spans
from statmine.rng import Seed
from statmine.stats._counts import Counts, read_counts, whole_numbers
from statmine.stats._htest import HTest
from statmine.stats._random_tables import CELLS_AT_ONCE, DEFAULT_REPLICATES, MonteCarlo, monte_carlo
from statmine.stats._tails import refuse_unused

_MOST_SAMPLED = 10_000


def chisq_test(
    x: Column | Table | None = None,
    y: Column | None = None,
    *,
    table: Column | Table | None = None,
    correct: bool = True,
    p: Column | None = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    b: int = DEFAULT_REPLICATES,
    seed: Seed = None,
) -> HTest:
    """R's ``chisq.test``: Pearson's test of independence, or of given probabilities.

    The result also has `observed`, `expected`, `residuals` and `stdres`.

    Parameters
    ----------
    x, y
        Two columns to cross. Alone, `x` is as `table`.
    table
        Counts: a matrix for independence, or one row of them for the goodness of fit.
    correct
        Use Yates's correction in a 2 × 2 table.
    p
        The probability of each count, by default equal. A dict or a Series is matched by label.
    rescale_p
        Divide `p` by its sum.
    simulate_p_value, b, seed
        Take the p-value from `b` random tables, which are R's after ``set.seed(seed)``.

    Examples
    --------
    >>> round(chisq_test(table=[[12, 5], [7, 9]]).p_value, 4)
    0.2276
    >>> chisq_test(table=[30, 10], p=[0.5, 0.5]).residuals.round(3).tolist()
    [2.236, -2.236]
    """
    from scipy.special import chdtrc

    check_flags(correct=correct, rescale_p=rescale_p, simulate_p_value=simulate_p_value)
    simulation, counts = monte_carlo(simulate_p_value, b, seed), read_counts(x, y, table)
    refuse_unused("without `p`", rescale_p=rescale_p and p is None)
    if counts.values.ndim == 2 and 1 in counts.values.shape:
        levels = max(counts.levels, key=len)
        counts = Counts(counts.values.ravel(), (levels,), counts.name, counts.n_missing)
    observed, n = counts.values, counts.values.sum()
    if observed.ndim == 1:
        method, shares = "Chi-squared test for given probabilities", _shares(p, rescale_p, counts)
        expected, spread = n * shares, 1 - shares
    else:
        refuse_unused("to a table of two variables", p=p is not None)
        method, (rows, columns) = "Pearson's Chi-squared test", _margins(counts)
        expected, spread = np.outer(rows, columns) / n, np.outer(1 - rows / n, 1 - columns / n)
    gaps = np.abs(observed - expected)
    if correct and not simulation and observed.shape == (2, 2) and gaps.min() > 0:
        gaps, method = gaps - min(gaps.min(), 0.5), f"{method} with Yates' continuity correction"
    statistic = float((gaps**2 / expected).sum())
    if simulation:
        method, df = method + simulation.title, math.nan
        p_value = _simulated(whole_numbers(observed, "The table"), expected, simulation)
    else:
        df = math.prod(size - 1 for size in observed.shape)
        p_value = float(chdtrc(df, statistic))
        warn_if_sparse(expected, "Try `simulate_p_value=True` or `fisher_test`.")
    residuals = (observed - expected) / np.sqrt(expected)
    return HTest(
        method,
        p_value=p_value,
        statistics={"X-squared": statistic},
        parameters={"df": df},
        observed=counts.labelled(observed),
        expected=counts.labelled(expected),
        residuals=counts.labelled(residuals),
        stdres=counts.labelled(residuals / np.sqrt(spread)),
        **counts.about,
    )


def warn_if_sparse(expected: Floats, remedy: str) -> None:
    if (least := expected.min()) < 5:
        warn(f"Chi-squared approximation may be incorrect: a cell expects {least:.3g}. {remedy}")


def _margins(counts: Counts) -> list[Floats]:
    margins = [counts.values.sum(axis=1), counts.values.sum(axis=0)]
    for sums, levels, noun in zip(margins, counts.levels, ("row", "column"), strict=True):
        if not sums.all():
            raise InputError(
                f"The table has no counts in {noun} {listing(levels[sums == 0])}. Drop it."
            )
    return margins


def _shares(p: Any, rescale: bool, counts: Counts) -> Floats:
    (levels,) = counts.levels
    if len(levels) < 2:
        raise InputError("This test needs two counts or more.")
    if p is None:
        return np.full(len(levels), 1 / len(levels))
    column = as_series(p, "`p`")
    if len(column) != len(levels):
        raise InputError(f"`p` has {len(column):,} values for {len(levels):,} counts.")
    has_labels = isinstance(p, Mapping | pd.Series) and levels.is_unique
    if has_labels and levels.isin(column.index).all():
        column = column.reindex(levels)
    elif has_labels and not (is_unlabelled(column.index) or is_unlabelled(levels)):
        raise InputError(
            f"`p` is for {listing(column.index)}, but the counts are of {listing(levels)}. "
            "Use the same labels, or give a list."
        )
    shares = as_floats(column, "`p`")
    if (shares <= 0).any():
        raise InputError(f"`p` must be positive, but is not for {listing(levels[shares <= 0])}.")
    if not rescale and abs(shares.sum() - 1) > math.sqrt(np.finfo(float).eps):
        raise InputError(f"`p` sums to {shares.sum():.9g}, not 1. Pass `rescale_p=True`.")
    return shares / shares.sum() if rescale else shares


def _simulated(observed: Integers, expected: Floats, simulation: MonteCarlo) -> float:
    if observed.ndim == 1:
        draws = _multinomials(int(observed.sum()), expected / expected.sum(), simulation)
    else:
        draws = simulation.tables(observed.sum(axis=1), observed.sum(axis=0))

    def score(tables: Integers) -> Floats:
        return ((tables - expected) ** 2 / expected).reshape(len(tables), -1).sum(axis=1)

    return simulation.p_value(observed, draws, score)


def _multinomials(n: int, shares: Floats, simulation: MonteCarlo) -> Iterator[Integers]:
    """R draws every observation, which is too slow to follow for a large `n`."""
    k, random = len(shares), simulation.random
    for start, stop in spans(simulation.replicates, CELLS_AT_ONCE // max(min(n, _MOST_SAMPLED), k)):
        if n > _MOST_SAMPLED:
            yield random.generator().multinomial(n, shares, stop - start)
        else:
            cells = random.sample(k, (stop - start) * n, replace=True, prob=shares).reshape(-1, n)
            cells = cells + k * np.arange(len(cells))[:, None]
            yield np.bincount(cells.ravel(), minlength=len(cells) * k).reshape(-1, k)


def mcnemar_test(
    x: Column | Table | None = None,
    y: Column | None = None,
    *,
    table: Table | None = None,
    correct: bool = True,
) -> HTest:
    """R's ``mcnemar.test``: whether a square table of paired answers is symmetric.

    Parameters
    ----------
    x, y, table
        As in `chisq_test`. Where rows and columns share labels, they are matched by label.
    correct
        Correct a 2 × 2 table for continuity.

    Examples
    --------
    >>> round(mcnemar_test(table=[[794, 150], [86, 570]]).statistic, 3)
    16.818
    """
    from scipy.special import chdtrc

    check_flags(correct=correct)
    counts = read_counts(x, y, table, keep_unused=True)
    square, levels = _square(counts)
    i, j = np.triu_indices(len(square), 1)
    gaps, changes = np.abs(square[i, j] - square[j, i]), square[i, j] + square[j, i]
    corrected = bool(correct and len(square) == 2 and gaps[0])
    if changes.all():
        statistic = float(((gaps - corrected) ** 2 / changes).sum())
    else:
        statistic, at = math.nan, changes.argmin()
        warn(f"No pair changes between {listing(levels[[i[at], j[at]]])}, so there is no test.")
    return HTest(
        "McNemar's Chi-squared test" + " with continuity correction" * corrected,
        p_value=float(chdtrc(len(i), statistic)),
        statistics={"McNemar's chi-squared": statistic},
        parameters={"df": len(i)},
        **counts.about,
    )


def _square(counts: Counts) -> tuple[Floats, pd.Index]:
    if counts.values.ndim == 1:
        counts.require_two_way()
    values, (rows, columns) = counts.values, counts.levels
    labelled = not (is_unlabelled(rows) or is_unlabelled(columns)) and rows.isin(columns).any()
    if rows.is_unique and columns.is_unique and (labelled or set(rows) == set(columns)):
        rows = rows.append(columns).unique()
        values = counts.labelled(values).reindex(index=rows, columns=rows, fill_value=0).to_numpy()
    if values.shape != (len(rows), len(rows)) or len(rows) < 2 or not values.any():
        raise InputError(
            "This test needs pairs with the same two or more levels on both sides, but the table "
            f"is {values.shape[0]} × {values.shape[1]}, with {values.sum():g} pairs."
        )
    return values, rows
