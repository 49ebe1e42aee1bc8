"""Tests of means."""

from typing import Any

import numpy as np

from statmine._core.columns import Column, Table
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_number
from statmine.stats._htest import HTest
from statmine.stats._moments import ROUNDING, Moments, group_moments, sample_moments
from statmine.stats._samples import read_groups, read_samples
from statmine.stats._tails import Tails, refuse_unused


def t_test(
    x: Column | str,
    y: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
) -> HTest:
    """R's ``t.test``: of one sample, of pairs, or of two samples, by default Welch's.

    Parameters
    ----------
    x, y
        One sample or two; or a formula and its table: "y ~ g", "y ~ 1" or "Pair(a, b) ~ 1".
    data, subset
        A formula's table, and its rows to use: a flag for each, or a condition in R's syntax.
    alternative
        "two.sided", "less" or "greater".
    mu
        The mean, or the difference in means, under the null hypothesis.
    paired
        Test the differences `x - y`.
    var_equal
        Pool the two variances, as Student's test does.
    conf_level
        The level of `conf_int`.

    Examples
    --------
    >>> test = t_test([5.1, 4.9, 6.2, 5.8], [4.1, 4.5, 3.9])
    >>> round(test.statistic, 4), round(test.parameter, 4), round(test.p_value, 4)
    (3.8052, 4.589, 0.0147)
    """
    from scipy.special import stdtr, stdtrit

    check_flags(paired=paired, var_equal=var_equal)
    tails, mu = Tails.checked(alternative, conf_level), check_number(mu, "mu")
    samples = read_samples(x, y, data, subset, paired=paired)
    samples.require(1 if var_equal and samples.about["n_obs"] > 2 else 2)
    moments = sample_moments(samples)
    means = (moments.means * moments.unit).tolist()
    if samples.y is None:
        refuse_unused("to one sample or to pairs", var_equal=var_equal)
        centre, df = means[0], moments.sizes[0] - 1
        error = np.sqrt(moments.variances[0] / moments.sizes[0])
        method = "Paired t-test" if samples.paired else "One Sample t-test"
        tested = "mean difference" if samples.paired else "mean"
        names = [tested if samples.paired else "mean of x"]
    else:
        centre = means[0] - means[1]
        error, df = difference_error(moments, 0, 1, var_equal)
        method = "Two Sample t-test" if var_equal else "Welch Two Sample t-test"
        tested, names = "difference in means", ["mean of x", "mean of y"]
        if samples.groups:
            tested += " between group {} and group {}".format(*samples.groups)
            names = [f"mean in group {name}" for name in samples.groups]
    if error <= ROUNDING * np.abs(moments.means).max():
        varying = "differences" if samples.paired else "values"
        raise InputError(f"The {varying} of {samples.name} do not vary, so they have no t test.")
    error = float(error * moments.unit)
    t, margin = (centre - mu) / error, -stdtrit(df, tails.beyond) * error
    return HTest(
        method,
        p_value=tails.p_value(stdtr(df, t), stdtr(df, -t)),
        statistics={"t": t},
        parameters={"df": float(df)},
        estimates=dict(zip(names, means, strict=True)),
        null_values={tested: mu},
        alternative=tails.alternative,
        std_error=error,
        **tails.interval(centre - margin, centre + margin),
        **samples.about,
    )


def difference_error(moments: Moments, i: Any, j: Any, var_equal: bool) -> tuple[Any, Any]:
    """The standard error of the difference of means `i` and `j`, and its degrees of freedom."""
    (m, n), (u, v) = moments.sizes[[i, j],], moments.variances[[i, j],]
    with np.errstate(invalid="ignore"):
        if var_equal:
            return np.sqrt(((m - 1) * u + (n - 1) * v) / (m + n - 2) * (1 / m + 1 / n)), m + n - 2
        total = u / m + v / n
        return np.sqrt(total), 1 / ((u / m / total) ** 2 / (m - 1) + (v / n / total) ** 2 / (n - 1))


def oneway_test(
    x: Column | Table | str,
    g: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
    var_equal: bool = False,
) -> HTest:
    """R's ``oneway.test``: whether several means are equal, by default by Welch's method.

    Parameters
    ----------
    x, g
        A formula and its table, where "y ~ a + b" compares every combination of levels; values
        and their groups; or a list, dict or table of samples.
    data, subset
        As in `t_test`.
    var_equal
        Pool the variances, which gives the F test of a one-way analysis of variance.

    Examples
    --------
    >>> oneway_test([[1, 2, 4], [3, 5, 6], [8, 9, 13]], var_equal=True).parameter.tolist()
    [2.0, 6.0]
    """
    from scipy.special import fdtrc

    check_flags(var_equal=var_equal)
    groups = read_groups(x, g, data, subset, link="and", crossed=True)
    moments = group_moments(groups)
    sizes, means, variances, _ = moments
    k = len(sizes)
    if var_equal:
        if not variances.any():
            raise InputError("No group varies within itself, so there is no F test.")
        weights, df, shrinkage = sizes / moments.pooled, sizes.sum() - k, 1.0
    else:
        remedy = "Welch's test needs a variance in each. Drop it, or pass `var_equal=True`."
        groups.refuse(sizes < 2, f"one value, but {remedy}")
        groups.refuse(variances == 0, f"equal values, but {remedy}")
        weights = sizes / variances
        imbalance = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (k * k - 1)
        df, shrinkage = 1 / (3 * imbalance), 1 + 2 * (k - 2) * imbalance
    f = weights @ (means - np.average(means, weights=weights)) ** 2 / (k - 1) / shrinkage
    return HTest(
        "One-way analysis of means" + ("" if var_equal else " (not assuming equal variances)"),
        p_value=float(fdtrc(k - 1, df, f)),
        statistics={"F": float(f)},
        parameters={"num df": k - 1, "denom df": float(df)},
        **groups.about,
    )
