"""Grubbs' test, repeated until it finds nothing."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from statmine._core.columns import Column, Floats, as_floats, as_series
from statmine._core.errors import InputError, warn
from statmine._core.observed import check_squarable
from statmine._core.options import check_flags, check_number
from statmine._core.run_sums import sums_from
from statmine.outliers._result import Outliers

_FEWEST = 3
_FEWEST_RELIABLE = 7  # below this, repeated tests condemn most of a sample


class _Suspect(NamedTuple):
    """The farthest from the mean of the `n` values left, by its position among the sorted."""

    position: int
    n: int
    mean: float
    sd: float
    statistic: float


def grubbs(
    x: Column, *, alpha: float = 0.05, two_sided: bool = True, critical: float | None = None
) -> Outliers:
    """Remove the value farthest from the mean, in standard deviations, while it is significant.

    The test is R's ``outliers::grubbs.test``, and assumes that the other values are normal. It is
    not repeated on fewer than 7 values. An outlier's score is its statistic when it was removed,
    and `details` has a row for each test.

    Parameters
    ----------
    x
        Numbers. Missing values are ignored.
    alpha, two_sided
        The level of each test, and whether it looks at both tails.
    critical
        A fixed limit for the statistic, in place of `alpha`.

    Examples
    --------
    >>> grubbs([5.1, 4.9, 4.7, 4.6, 5.0, 5.4, 4.6, 5.0, 0.7]).rows.tolist()
    [8]
    """
    check_flags(two_sided=two_sided)
    alpha = check_number(alpha, "alpha", 0, 1, strict=True)
    tails = 1 + two_sided
    critical = None if critical is None else check_number(critical, "critical", 0, strict=True)
    column = as_series(x, "`x`")
    values = as_floats(column, "`x`", allow_missing=True)
    check_squarable(values, ["x"])
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    if len(order) < _FEWEST:
        raise InputError(
            f"`x` has {len(order)} value(s), and Grubbs' test needs {_FEWEST} or more."
        )
    if len(order) < _FEWEST_RELIABLE:
        warn(f"`x` has {len(order)} values; Grubbs' test is unreliable below {_FEWEST_RELIABLE}.")

    tests = []
    for suspect in _suspects(values[order]):
        limit = critical or _critical_value(suspect.n, alpha / tails)
        tests.append((*suspect, limit))
        if suspect.statistic <= limit or suspect.n <= _FEWEST_RELIABLE:
            break
    table = pd.DataFrame(tests, columns=[*_Suspect._fields, "critical"])
    rows = order[table.pop("position")]
    table.insert(0, "value", values[rows])
    table["p_value"] = np.minimum(tails * _upper_tail(table["statistic"], table["n"]), 1)
    table["outlier"] = table["statistic"] > table["critical"]

    scores, flags = np.abs(values - suspect.mean) / (suspect.sd or 1), np.zeros(len(values), bool)
    scores[rows], flags[rows] = table["statistic"], table["outlier"]
    details = table.set_axis(column.index[rows])
    return Outliers.of(("Grubbs' test", "G"), column.index, scores, limit, details, flags)


def _suspects(values: Floats) -> Iterator[_Suspect]:
    """Take the sorted values from either end. Sums about a central one keep their precision."""
    low, high, anchor = 0, len(values), -1
    while True:
        n = high - low
        if not low + n // 4 <= anchor < high - n // 4:
            anchor = low + n // 2
            centred = values - values[anchor]
            sums, squares = sums_from(centred, anchor), sums_from(centred**2, anchor)
        shift = (sums[high] - sums[low]) / n
        sd = math.sqrt((squares[high] - squares[low] - n * shift**2) / (n - 1))
        at = high - 1 if centred[high - 1] - shift >= shift - centred[low] else low
        yield _Suspect(at, n, values[anchor] + shift, sd, abs(centred[at] - shift) / (sd or 1))
        low, high = (low + 1, high) if at == low else (low, at)


def _critical_value(n: int, tail: float) -> float:
    t = stdtrit(n - 2, tail / n)
    return (n - 1) / math.sqrt(n * (1 + (n - 2) / t**2))


def _upper_tail(statistic: pd.Series, n: pd.Series) -> pd.Series:
    """Bonferroni's bound, which is exact for large statistics."""
    squared = n * statistic**2 / (n - 1) ** 2
    return n * stdtr(n - 2, -np.sqrt((n - 2) * squared / (1 - squared).clip(lower=0)))
