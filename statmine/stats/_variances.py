"""Tests of variances."""

import numpy as np

from statmine._core.columns import Column, Table
from statmine._core.errors import InputError
from statmine._core.options import check_number
from statmine.stats._htest import HTest
from statmine.stats._moments import group_moments, sample_moments
from statmine.stats._samples import read_groups, read_samples
from statmine.stats._tails import Tails


def var_test(
    x: Column | str,
    y: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
    ratio: float = 1,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
) -> HTest:
    """R's ``var.test``: the F test of the variances of two normal samples.

    Parameters
    ----------
    x, y
        Two samples, or "y ~ g" and its table.
    ratio
        The variance of `x` over that of `y` under the null hypothesis.
    data, subset, alternative, conf_level
        As in `t_test`.

    Examples
    --------
    >>> var_test([1, 3, 5], [1, 2, 3]).estimate
    4.0
    """
    from scipy.special import fdtr, fdtrc, fdtri

    tails = Tails.checked(alternative, conf_level)
    ratio = check_number(ratio, "ratio", 0, strict=True)
    samples = read_samples(x, y, data, subset)
    if samples.y is None:
        raise InputError("This test compares two samples. Give `y`, or a formula such as 'y ~ g'.")
    samples.require(2)
    sizes, _, variances, _ = sample_moments(samples)
    if not variances.any():
        raise InputError("Neither sample varies, so their variances have no ratio.")
    with np.errstate(divide="ignore"):
        estimate = float(variances[0] / variances[1])
    f, (m, n) = estimate / ratio, (sizes - 1).tolist()
    limits = estimate * fdtri(n, m, tails.beyond), estimate / fdtri(m, n, tails.beyond)
    return HTest(
        "F test to compare two variances",
        p_value=tails.p_value(fdtr(m, n, f), fdtrc(m, n, f)),
        statistics={"F": f},
        parameters={"num df": m, "denom df": n},
        estimates={"ratio of variances": estimate},
        null_values={"ratio of variances": ratio},
        alternative=tails.alternative,
        **tails.interval(*limits, (0, np.inf)),
        **samples.about,
    )


def bartlett_test(
    x: Column | Table | str,
    g: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
) -> HTest:
    """R's ``bartlett.test``: whether several normal samples have one variance.

    Parameters
    ----------
    x, g
        "y ~ g" and its table; values and their groups; or a list, dict or table of samples.
    data, subset
        As in `t_test`.

    Examples
    --------
    >>> round(bartlett_test([[1, 3, 5], [1, 2, 3]]).statistic, 4)
    0.7141
    """
    from scipy.special import chdtrc

    groups = read_groups(x, g, data, subset)
    moments = group_moments(groups)
    groups.refuse(moments.sizes < 2, "one value, and so no variance. Drop it.")
    if not moments.variances.any():
        raise InputError("No group varies within itself, so there are no variances to compare.")
    dfs, df = moments.sizes - 1, len(moments.sizes) - 1
    with np.errstate(divide="ignore"):
        spread = max(-dfs @ np.log(moments.variances / moments.pooled), 0)
    statistic = float(spread / (1 + ((1 / dfs).sum() - 1 / dfs.sum()) / (3 * df)))
    return HTest(
        "Bartlett test of homogeneity of variances",
        p_value=float(chdtrc(df, statistic)),
        statistics={"Bartlett's K-squared": statistic},
        parameters={"df": df},
        **groups.about,
    )
