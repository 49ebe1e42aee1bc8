"""Tests of whether groups of compositions share their centre, or their spread."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from statmine._core.columns import Column, Floats, Table, as_factor
from statmine._core.errors import InputError, listing
from statmine._core.groups import group_column
from statmine._core.options import check_flags
from statmine._model.simplex import helmert_coordinates
from statmine.compositions._bases import check_square
from statmine.compositions._mcd import Scatter
from statmine.compositions._multivariate import check_residuals, manova
from statmine.compositions._parts import log_parts, one_composition
from statmine.stats import HTest


@dataclass(frozen=True)
class _Groups:
    names: pd.Index
    sizes: Floats
    means: Floats
    products: Floats  # (n_groups, p, p), of the deviations from each group's mean
    data_name: str
    n_missing: int

    @classmethod
    def read(cls, x: Table, groups: Column) -> "_Groups":
        logs = log_parts(x, least_rows=2)
        column = group_column(groups, logs.rows, "`x`")
        factor = as_factor(column, "`groups`").without_unused()
        if len(factor.levels) < 2:
            raise InputError(f"`groups` must have at least 2 levels, not {len(factor.levels)}.")
        check_square(int(len(logs.columns) * len(factor.levels) ** 0.5))
        sizes, n_missing = factor.counts(), int(np.count_nonzero(factor.codes < 0))
        order = np.argsort(factor.codes, kind="stable")[n_missing:]
        parts = np.split(helmert_coordinates(logs.values)[order], np.cumsum(sizes)[:-1])
        means = np.array([part.mean(axis=0) for part in parts])
        products = np.array(
            [(x := part - mean).T @ x for part, mean in zip(parts, means, strict=True)]
        )
        name = f"x by {'groups' if column.name is None else column.name}"
        return cls(factor.levels, sizes.astype(float), means, products, name, n_missing)

    def covariances(self, remedy: str) -> Floats:
        p = self.means.shape[1]
        if (flat := np.linalg.matrix_rank(self.products, hermitian=True) < p).any():
            raise InputError(
                f"Each group needs {p + 1} rows or more that vary in every direction, but "
                f"{listing(self.names[flat])} lacks them. {remedy}"
            )
        return self.products / (self.sizes - 1)[:, None, None]

    def test(self, method: str, p_value: float, statistics: dict[str, float], **df: float) -> HTest:
        parameters = {name.replace("_", " "): float(value) for name, value in df.items()}
        counts = int(self.sizes.sum()), self.n_missing
        return HTest(method, self.data_name, float(p_value), *counts, statistics, parameters)


def location_test(
    x: Table, groups: Column = None, *, center: Table = None, var_equal: bool = False
) -> HTest:
    """Test whether logistic-normal groups have one centre, or one sample has a given centre.

    Parameters
    ----------
    x
        The compositions.
    groups
        Each row's group. Rows that have none are left out, and counted.
    center
        Instead of `groups`, a composition for Hotelling's test. For pairs, test the differences,
        ``perturb(x, power(y, -1))``, against equal parts.
    var_equal
        Whether the groups share a covariance. Then this is Wilks's test, which for two groups is
        Hotelling's. Otherwise it is Johansen's (1980), which for two parts is Welch's.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> lake = load("ArcticLake")
    >>> test = location_test(lake[["sand", "silt", "clay"]], lake.depth > 40)
    >>> round(test.statistic, 1), test.p_value < 0.001
    (19.0, True)
    """
    check_flags(var_equal=var_equal)
    if (groups is None) == (center is None):
        raise InputError("Give either `groups`, or the `center` that one sample should have.")
    if center is not None:
        if var_equal:
            raise InputError("`var_equal` is for `groups`. Leave it out.")
        return _hotelling(x, center)
    sample = _Groups.read(x, groups)
    return _wilks(sample) if var_equal else _johansen(sample)


def _hotelling(x: Table, center: Table) -> HTest:
    logs = log_parts(x, least_rows=2)
    n, p = len(logs.index), len(logs.columns) - 1
    if n <= p:
        raise InputError(f"The test of {p + 1:,} parts needs {p + 1:,} rows, not {n:,}.")
    null = helmert_coordinates(one_composition(center, "`center`", logs).values)
    square = n * Scatter.of(helmert_coordinates(logs.values)).squared_distances(null)[0]
    statistic = square * (n - p) / (p * (n - 1))
    title, df = "Hotelling's test of the centre", {"num df": p, "denom df": n - p}
    return HTest(title, "x", float(fdtrc(p, n - p, statistic)), n, 0, {"F": statistic}, df)


def _wilks(sample: _Groups) -> HTest:
    check_residuals(within := sample.products.sum(axis=0))
    gaps = sample.means - np.average(sample.means, axis=0, weights=sample.sizes)
    n, k = int(sample.sizes.sum()), len(sample.sizes)
    wilks, statistic, *df, p_value = manova(
        gaps.T * sample.sizes @ gaps, within, k - 1, n - k, "Wilks"
    )
    title, statistics = "Wilks's test of equal centres", {"F": statistic}
    test = sample.test(title, p_value, statistics, num_df=df[0], denom_df=df[1])
    return replace(test, estimates={"Wilks's lambda": wilks})


def _johansen(sample: _Groups) -> HTest:
    covariances = sample.covariances("Use fewer parts, or `var_equal=True`.")
    weights = np.linalg.inv(covariances) * sample.sizes[:, None, None]
    shares = np.linalg.solve(weights.sum(axis=0), weights)
    gaps = sample.means - np.einsum("gij,gj->i", shares, sample.means)
    k, p = gaps.shape
    rest = np.eye(p) - shares
    traces = np.einsum("gij,gji->g", rest, rest) + np.einsum("gii->g", rest) ** 2
    df, noise = p * (k - 1), (traces / (sample.sizes - 1)).sum() / 2
    statistic = np.einsum("gi,gij,gj->", gaps, weights, gaps) / (
        df + 2 * noise - 6 * noise / (df + 2)
    )
    df_error, title = df * (df + 2) / (3 * noise), "Johansen's test of equal centres"
    p_value = fdtrc(df, df_error, statistic)
    return sample.test(title, p_value, {"F": statistic}, num_df=df, denom_df=df_error)


def spread_test(x: Table, groups: Column) -> HTest:
    """Box's M test of whether logistic-normal groups share a covariance.

    Like Bartlett's test, it also rejects for heavy tails.

    Parameters
    ----------
    x, groups
        As in `location_test`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> lake = load("ArcticLake")
    >>> spread_test(lake[["sand", "silt", "clay"]], lake.depth > 40).parameter
    3.0
    """
    sample = _Groups.read(x, groups)
    own = np.linalg.slogdet(sample.covariances("Use fewer parts."))[1]
    (k, p), df = sample.means.shape, sample.sizes - 1
    pooled = np.linalg.slogdet(sample.products.sum(axis=0) / df.sum())[1]
    excess = ((1 / df).sum() - 1 / df.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (k - 1))
    statistic, df_test = max(df @ (pooled - own), 0) * (1 - excess), (k - 1) * p * (p + 1) / 2
    title, p_value = "Box's M test of equal covariances", chdtrc(df_test, statistic)
    return sample.test(title, p_value, {"X-squared": statistic}, df=df_test)
