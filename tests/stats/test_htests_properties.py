"""Brute force, second oracles, invariances, and levels by simulation."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats as scipy_stats
from statsmodels.stats import contingency_tables, multitest, oneway, proportion

from r_compat import assert_matches
from statmine import stats
from statmine.datasets import load
from tests.stats.htests import SIDES, TAILS, quietly

SAMPLES = st.lists(st.integers(-6, 6), min_size=1, max_size=6).map(np.array)


def tables(rows, columns):
    if len(rows) == 1:
        yield [columns]
        return
    for first in product(*(range(min(column, rows[0]) + 1) for column in columns)):
        if sum(first) == rows[0]:
            rest = [column - cell for column, cell in zip(columns, first, strict=True)]
            yield from ([first, *others] for others in tables(rows[1:], rest))


@given(arrays(int, st.tuples(st.integers(2, 4), st.integers(2, 5)), elements=st.integers(0, 2)))
def test_fisher_is_the_sum_over_all_tables(table):
    assume(0 < table.sum() <= 13)

    def weight(cells):
        return Fraction(1, math.prod(math.factorial(cell) for row in cells for cell in row))

    weights = [weight(t) for t in tables(table.sum(axis=1).tolist(), table.sum(axis=0).tolist())]
    exact = sum(w for w in weights if w <= weight(table)) / sum(weights)
    assert stats.fisher_test(table).p_value == pytest.approx(float(exact), rel=1e-10)


@given(SAMPLES, SAMPLES, st.sampled_from(SIDES))
def test_smirnov_is_the_share_of_all_splits(x, y, side):
    pooled = np.append(x, y)
    below = pooled[:, None] <= pooled

    def gap(rows):
        gaps = below[list(rows)].sum(axis=0) * len(pooled) - below.sum(axis=0) * len(x)
        return {"less": -gaps, "greater": gaps}.get(side, abs(gaps)).max()

    gaps = np.array([gap(rows) for rows in combinations(range(len(pooled)), len(x))])
    assert stats.ks_test(x, y, alternative=side).p_value == pytest.approx((gaps >= gaps[0]).mean())


@given(SAMPLES, SAMPLES, st.sampled_from([0.1, 1, 1e-200, 1e200]))
def test_estimates_are_medians_of_all_differences(x, y, unit):
    with quietly():
        two = stats.wilcox_test(x * unit, y * unit, conf_int=True)
        one = stats.wilcox_test((x + 0.5) * unit, conf_int=True)
    assert two.estimate / unit == pytest.approx(np.median(np.subtract.outer(x, y)))
    walsh = np.add.outer(x, x)[np.triu_indices(len(x))] / 2 + 0.5
    assert one.estimate / unit == pytest.approx(np.median(walsh))
    assert two.conf_int[0] <= two.estimate <= two.conf_int[1]


@given(st.lists(st.sampled_from([0, 1e-30, 0.01, 0.02, 1]) | st.floats(1e-9, 1), min_size=1))
def test_adjustments_match_statsmodels(p):
    for ours, theirs in [("hommel",) * 2, ("BY", "fdr_by"), ("hochberg", "simes-hochberg")]:
        with np.errstate(divide="ignore"):
            assert_matches(
                stats.p_adjust(p, ours), multitest.multipletests(p, method=theirs)[1], TAILS
            )


def test_pingouin_agrees():
    air = load("airquality").query("Day < 31")
    x, y = air.Wind[:40].to_numpy(), air.Wind[100:130].to_numpy()

    def p(table):
        return table.rename(columns=lambda name: name.replace("-", "_")).filter(
            regex="^p_?(val|unc)$"
        )

    for ours, theirs in [
        (stats.t_test(x, y), pingouin.ttest(x, y, correction=True)),
        (stats.wilcox_test(x, y), pingouin.mwu(x, y)),
        (stats.kruskal_test("Wind ~ Month", air), pingouin.kruskal(air, "Wind", "Month")),
        (stats.oneway_test("Wind ~ Month", air), pingouin.welch_anova(air, "Wind", "Month")),
        (
            stats.friedman_test("Wind ~ Month | Day", air),
            pingouin.friedman(air, "Wind", "Month", "Day"),
        ),
        (
            stats.bartlett_test("Wind ~ Month", air),
            pingouin.homoscedasticity(air, "Wind", "Month", "bartlett"),
        ),
    ]:
        assert_matches(ours.p_value, p(theirs).squeeze(), TAILS)


def test_statsmodels_and_scipy_agree():
    table, random = [[30, 12], [25, 41]], np.random.default_rng(1)
    samples = [random.normal(size=n) for n in (90, 80, 7)]
    wilson = proportion.proportion_confint(30, 42, method="wilson")
    assert_matches(list(stats.prop_test(30, 42, correct=False).conf_int), list(wilson))
    for ours, theirs in [
        (stats.mcnemar_test(table), contingency_tables.mcnemar(table, exact=False)),
        (stats.oneway_test(samples), oneway.anova_oneway(samples)),
        (stats.fisher_test(table), scipy_stats.fisher_exact(table)),
        (
            stats.wilcox_test(*samples[:2], exact=True),
            scipy_stats.mannwhitneyu(*samples[:2], method="exact"),
        ),
    ]:
        assert_matches(ours.p_value, theirs.pvalue, TAILS)


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 2.0**30)])
def test_units_do_not_matter(unit, offset):
    x, y = np.array([1.0, 4, 2, 8, 5]), np.array([3.0, 9, 14, 7])
    moved = [side * unit + offset for side in (x, y)]
    for test in (stats.t_test, stats.var_test, stats.ks_test, stats.wilcox_test):
        assert test(*moved).p_value == pytest.approx(test(x, y).p_value, rel=1e-6)
    for test in (stats.oneway_test, stats.bartlett_test):
        assert test(moved).p_value == pytest.approx(test([x, y]).p_value, rel=1e-6)
    assert stats.shapiro_test(moved[0]).p_value == pytest.approx(stats.shapiro_test(x).p_value)
    ours, plain = (stats.pairwise_t_test([a[:4], b], paired=True) for a, b in (moved, (x, y)))
    assert_matches(ours.p_value, plain.p_value)


def test_huge_counts():
    table = [[5_000_000, 5_003_000], [5_002_000, 4_999_000]]
    assert stats.fisher_test(table).p_value == pytest.approx(stats.chisq_test(table).p_value, 1e-3)
    assert stats.fisher_test([[10**6, 3], [5, 10**6]]).p_value == 0
    fit = stats.chisq_test([500_900, 499_100], simulate_p_value=True, b=20_000, seed=1)
    assert fit.p_value == pytest.approx(stats.chisq_test([500_900, 499_100]).p_value, abs=0.008)


def counts(random, shape, n):
    return random.multinomial(n, np.full(math.prod(shape), 1 / math.prod(shape))).reshape(shape)


# Under each true null: the test, the value that its interval should cover, and its least level.
NULLS = {
    "t": (lambda g: stats.t_test(g.normal(size=8), 3 * g.normal(size=15)), 0, 0.05),
    "var": (lambda g: stats.var_test(2 * g.normal(size=8), g.normal(size=15), ratio=4), 4, 0.05),
    "rank sum": (lambda g: stats.wilcox_test(*g.standard_cauchy((2, 14)), conf_int=True), 0, 0.045),
    "signed rank": (lambda g: stats.wilcox_test(g.laplace(size=60), conf_int=True), 0, 0.05),
    "kruskal": (lambda g: stats.kruskal_test(list(g.integers(5, size=(4, 20)))), None, 0.045),
    "friedman": (lambda g: stats.friedman_test(g.integers(5, size=(25, 4))), None, 0.045),
    "oneway": (lambda g: stats.oneway_test([s * g.normal(size=15) for s in (1, 2, 5)]), None, 0.05),
    "bartlett": (lambda g: stats.bartlett_test(list(g.normal(size=(4, 10)))), None, 0.05),
    "shapiro": (lambda g: stats.shapiro_test(g.normal(size=30)), None, 0.05),
    "ks": (lambda g: stats.ks_test(g.normal(size=30), "pnorm"), None, 0.05),
    "chisq": (lambda g: stats.chisq_test(counts(g, (3, 4), 200)), None, 0.05),
    "mcnemar": (lambda g: stats.mcnemar_test(counts(g, (3, 3), 200)), None, 0.045),
    "fisher": (lambda g: stats.fisher_test(counts(g, (2, 2), 200)), 1, 0.03),
    "fisher 3 x 3": (lambda g: stats.fisher_test(counts(g, (3, 3), 50)), None, 0.045),
    "binom": (lambda g: stats.binom_test(g.binomial(150, 0.3), 150, 0.3), 0.3, 0.035),
    "prop": (lambda g: stats.prop_test(g.binomial(200, 0.3, 2), [200, 200]), 0, 0.035),
}


@pytest.mark.live_r  # needs no R, but is as slow as the sweeps that do
@pytest.mark.parametrize("name", NULLS)
def test_levels_hold_and_intervals_cover(name):
    (draw, truth, least), random, n = NULLS[name], np.random.default_rng(1), 800
    tests = pd.Series([draw(random) for _ in range(n)])
    errors = [tests.map(lambda test: test.p_value <= 0.05).mean()]
    if truth is not None:
        errors.append(tests.map(lambda t: not t.conf_int[0] <= truth <= t.conf_int[1]).mean())
    noise = 3 * math.sqrt(0.05 * 0.95 / n)
    assert least - noise < min(errors) <= max(errors) < 0.05 + noise
