"""Measures of centre, spread, shape and position for one column.

As in R, a missing value makes the answer NaN unless `na_rm`; `quantile` and `iqr` refuse it.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_factor, as_series, as_weights
from statmine._core.errors import InputError
from statmine._core.magnitude import power_of_two
from statmine._core.options import check_flags, check_integer, check_number
from statmine.descriptive._input import (
    numbers,
    present_or_nothing,
    refuse_missing,
    sort_present,
)
from statmine.descriptive._moments import mean_of, moments_of, trimmed_mean_of
from statmine.descriptive._order import (
    MAD_CONSTANT,
    fivenum_of,
    halfway,
    iqr_of,
    median_distance,
    quantile_of,
)

_PROBABILITY_SLACK = 100 * np.finfo(float).eps


def quantile(
    x: Column, probs: Any = (0, 0.25, 0.5, 0.75, 1), *, type: int = 7, na_rm: bool = False
) -> float | pd.Series:
    """Sample quantiles by any of R's nine definitions (Hyndman and Fan, 1996).

    Returns a Series with R's labels, or a number for a single probability.

    Parameters
    ----------
    x
        Numbers.
    probs
        One probability, or several.
    type
        The definition, from 1 to 9.
    na_rm
        Whether to drop missing values, which are otherwise refused.

    Examples
    --------
    >>> quantile(range(1, 101), [0.29, 0.5], type=2).to_dict()
    {'29%': 29.5, '50%': 50.5}
    """
    type, chosen = check_integer(type, "type", 1, 9), check_probabilities(probs, "`probs`")
    ordered = _sorted_without_missing(x, na_rm)
    values = [quantile_of(ordered, p, type) for p in chosen]
    if not np.ndim(probs):
        return values[0]
    return pd.Series(values, ["" if math.isnan(p) else f"{100 * p:.7g}%" for p in chosen], float)


def check_probabilities(probs: Any, label: str) -> list[float]:
    values = numbers(probs, label)
    if (outside := np.abs(values - 0.5) > 0.5 + _PROBABILITY_SLACK).any():
        raise InputError(f"{label} has {values[outside][0]:g}; a probability is from 0 to 1.")
    return values.clip(0, 1).tolist()


def _sorted_without_missing(x: Column, na_rm: bool) -> Floats:
    check_flags(na_rm=na_rm)
    values = numbers(x)
    refuse_missing(values, na_rm)
    return sort_present(values)


def fivenum(x: Column, *, na_rm: bool = True) -> Floats:
    """The minimum, lower hinge, median, upper hinge and maximum. Hinges are medians of halves.

    Parameters
    ----------
    x
        Numbers.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> fivenum([1, 2, 3, 4, 5, 9.5]).tolist()
    [1.0, 2.0, 3.5, 5.0, 9.5]
    """
    return np.array(fivenum_of(np.sort(present_or_nothing(x, na_rm))))


def iqr(x: Column, *, type: int = 7, na_rm: bool = False) -> float:
    """The distance between the quartiles of this `type`: R's ``IQR``.

    Parameters
    ----------
    x, type, na_rm
        As in `quantile`.

    Examples
    --------
    >>> iqr([1, 2, 3, 4, 5, 9.5])
    2.5
    """
    return iqr_of(_sorted_without_missing(x, na_rm), check_integer(type, "type", 1, 9))


def mad(
    x: Column,
    *,
    center: float | None = None,
    constant: float = MAD_CONSTANT,
    na_rm: bool = False,
    low: bool = False,
    high: bool = False,
) -> float:
    """The median absolute deviation, scaled to estimate a normal standard deviation.

    Parameters
    ----------
    x
        Numbers.
    center
        What distances are taken from; by default the median.
    constant
        The multiplier.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.
    low, high
        Take the smaller, or the larger, of two middle distances, in place of their mean.

    Examples
    --------
    >>> mad([1, 2, 3, 4, 10]), mad([1, 2, 4, 10], constant=1, high=True)
    (1.4826, 2.0)
    """
    check_flags(low=low, high=high)
    if low and high:
        raise InputError("`low` and `high` are both True. Choose one.")
    ordered = np.sort(present_or_nothing(x, na_rm))
    center = quantile_of(ordered, 0.5) if center is None else check_number(center, "center")
    return check_number(constant, "constant") * median_distance(ordered, center, low=low, high=high)


def median(x: Column, *, na_rm: bool = False) -> float:
    """The middle value, or halfway between the two middle ones.

    Parameters
    ----------
    x
        Numbers.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> median([1, 2, 4, 10])
    3.0
    """
    values = present_or_nothing(x, na_rm)
    if not (n := len(values)):
        return math.nan
    parted = np.partition(values, n // 2)
    upper = parted.item(n // 2)
    return upper if n % 2 else halfway(parted[: n // 2].max().item(), upper)


def mean(x: Column, *, trim: float = 0.0, na_rm: bool = False) -> float:
    """The mean, in which large values do not swamp small ones.

    Parameters
    ----------
    x
        Numbers.
    trim
        The share cut from each end first.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> mean([1e16, 3, -1e16]), mean([1, 2, 3, 4, 100], trim=0.2)
    (1.0, 3.0)
    """
    values, trim = present_or_nothing(x, na_rm), check_number(trim, "trim", 0, 1)
    return trimmed_mean_of(np.sort(values), trim) if trim else mean_of(values)


def weighted_mean(x: Column, weights: Column, *, na_rm: bool = False) -> float:
    """R's ``weighted.mean``: a value of weight 0 is ignored, even if it is infinite or missing.

    With class midpoints and frequencies, this is the mean of grouped data.

    Parameters
    ----------
    x
        Numbers.
    weights
        One that is not negative for each value.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> weighted_mean([49.5, 149.5, 249.5, 349.5, 449.5], [11, 12, 14, 1, 2])
    177.0
    """
    check_flags(na_rm=na_rm)
    values, given = numbers(as_series(x, "`x`")), as_weights(weights, x, "`x`")
    kept = (given > 0) & ~np.isnan(values) if na_rm else given > 0
    values, given = values[kept], given[kept]
    if not len(values):
        return math.nan
    shares = given / power_of_two(given.max()) / 4
    return mean_of(values * shares) / mean_of(shares)


def midrange(x: Column, *, na_rm: bool = False) -> float:
    """Halfway between the smallest and the largest value.

    Parameters
    ----------
    x
        Numbers.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> midrange([0, 3, 491])
    245.5
    """
    values = present_or_nothing(x, na_rm)
    return halfway(values.min().item(), values.max().item()) if len(values) else np.nan


def modes(x: Column) -> list[Any]:
    """Every most frequent value, of any type, in R's order. There is none if no value repeats.

    Parameters
    ----------
    x
        A column. Missing values are not counted.

    Examples
    --------
    >>> modes([1, 173, 5, 173, 1]), modes(["a", "b"])
    ([1, 173], [])
    """
    factor = as_factor(as_series(x, "`x`"), "`x`")
    counts = factor.counts()
    return factor.levels[counts == counts.max(initial=2)].tolist()


def sd(x: Column, *, na_rm: bool = False) -> float:
    """The standard deviation, with divisor n - 1. It is exactly 0 for a constant.

    Parameters
    ----------
    x
        Numbers.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> sd([1e200, 2e200, 3e200]) / 1e200
    1.0
    """
    return moments_of(present_or_nothing(x, na_rm)).sd


def coefficient_of_variation(x: Column, *, na_rm: bool = False) -> float:
    """The standard deviation over the mean, as a ratio; NaN if the mean is 0.

    Parameters
    ----------
    x
        Numbers.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> coefficient_of_variation([1, 2, 3])
    0.5
    """
    moments = moments_of(present_or_nothing(x, na_rm))
    return moments.sd / moments.mean if moments.mean else math.nan


def skewness(x: Column, *, type: int = 3, na_rm: bool = False) -> float:
    """The standardised third moment: ``e1071::skewness``.

    Parameters
    ----------
    x
        Numbers.
    type
        1 is SciPy's default, 2 that of pandas, SAS and SPSS, and 3 that of e1071 and psych.
    na_rm
        Whether to drop missing values, which otherwise make the answer NaN.

    Examples
    --------
    >>> round(skewness([1, 2, 3, 4, 10]), 6)
    0.814587
    """
    return moments_of(present_or_nothing(x, na_rm)).skewness(check_integer(type, "type", 1, 3))


def kurtosis(x: Column, *, type: int = 3, na_rm: bool = False) -> float:
    """Excess kurtosis: ``e1071::kurtosis``.

    Parameters
    ----------
    x, type, na_rm
        As in `skewness`.

    Examples
    --------
    >>> round(kurtosis([1, 2, 3, 4, 10]), 6)
    -1.21568
    """
    return moments_of(present_or_nothing(x, na_rm)).kurtosis(check_integer(type, "type", 1, 3))
