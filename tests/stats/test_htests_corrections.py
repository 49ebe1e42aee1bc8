"""Where R's tests are wrong or give up. Each shows R's value, and proves ours another way."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, nchypergeom_fisher, ttest_rel

from r_compat import RError, assert_matches
from statmine import EstimateWarning, stats
from statmine.datasets import load
from tests.stats.htests import quietly


def test_pairs_stay_pairs_in_a_subset(r):
    code = "t.test(Pair(Wind, Temp) ~ 1, airquality, subset = Month == 5)$method"
    assert r(code) == "One Sample t-test"  # of both columns, end to end
    air = load("airquality")
    ours, may = stats.t_test("Pair(Wind, Temp) ~ 1", air, subset="Month == 5"), air[air.Month == 5]
    assert_matches(ours.statistic, ttest_rel(may.Wind, may.Temp).statistic)


@pytest.mark.parametrize(
    ("table", "in_r"), [([[3, 1], [1, 3]], 621.9), ([[75, 1], [1, 60]], 4.5e15)]
)
def test_limits_of_an_odds_ratio_solve_their_equations(r, table, in_r):
    assert r("fisher.test(table)$conf.int[2]", table=np.array(table)) == pytest.approx(in_r, 1e-3)
    test, ((a, b), (c, d)) = stats.fisher_test(table), table
    low, middle, high = (
        nchypergeom_fisher(a + b + c + d, a + b, a + c, odds)
        for odds in (test.conf_int[0], test.estimate, test.conf_int[1])
    )
    assert [low.sf(a - 1), middle.mean(), high.cdf(a)] == pytest.approx([0.025, a, 0.025], 1e-7)


def test_a_wilcoxon_interval_does_not_depend_on_the_unit(r):
    x = load("airquality").Wind.to_numpy()
    theirs = r("c(wilcox.test(x * 1e-6, conf.int = TRUE)$conf.int) * 1e6", x=x)
    ours = np.array(stats.wilcox_test(x * 1e-6, conf_int=True).conf_int) * 1e6
    assert_matches(ours, np.array(stats.wilcox_test(x, conf_int=True).conf_int))
    assert np.abs(ours - theirs).max() > 5


def test_the_hodges_lehmann_estimate_is_the_median_difference(r):
    x, y = np.array([1.0, 2, 9, 15]), np.array([0.0, 2.5])
    theirs = r("unname(wilcox.test(x, y, exact = FALSE, conf.int = TRUE)$estimate)", x=x, y=y)
    ours = stats.wilcox_test(x, y, exact=False, conf_int=True).estimate
    assert ours == np.median(np.subtract.outer(x, y)) != pytest.approx(theirs, abs=0.01)


def test_an_exact_interval_states_the_level_that_it_has(r):
    assert r("attr(wilcox.test(c(1, 2, 4, 8, 9), conf.int = TRUE)$conf.int, 'conf.level')") == 0.95
    with pytest.warns(EstimateWarning, match="level is 0.9375"):
        ours = stats.wilcox_test([1, 2, 4, 8, 9], conf_int=True)
    assert (ours.conf_int, ours.conf_level) == ((1, 9), 1 - 2 * binom.pmf(0, 5, 0.5))


def test_a_one_sided_interval_mirrors_the_other_side(r):
    x, code = (
        np.array([0.0, 1, 2, -4, 7, 9]),
        "suppressWarnings(wilcox.test(x, , side, conf.int = TRUE))",
    )
    above = r(f"{code}$conf.int[1]", x=-x, side="greater")
    assert r(f"{code}$conf.int[2]", x=x, side="less") < -above - 1
    with quietly():
        ours = stats.wilcox_test(x, alternative="less", conf_int=True)
    assert ours.conf_int[1] == pytest.approx(-above, abs=1e-4)


def test_mcnemar_matches_levels_by_name(r):
    x = pd.Categorical(["no"] * 12 + ["yes"] * 8, ["no", "yes"])
    y = pd.Categorical(["no"] * 3 + ["yes"] * 16 + ["no"], ["yes", "no"])
    assert r("unname(mcnemar.test(x, y, FALSE)$statistic)", x=x, y=y) == (7 - 3) ** 2 / 10
    assert stats.mcnemar_test(x, y, correct=False).statistic == (9 - 1) ** 2 / 10
    assert stats.mcnemar_test(list("aaab"), list("bbbb"), correct=False).statistic == 3


def test_probabilities_are_matched_by_name(r):
    assert r("unname(chisq.test(c(a = 10, b = 30), p = c(b = 0.75, a = 0.25))$statistic)") > 50
    assert stats.chisq_test({"a": 10, "b": 30}, p={"b": 0.75, "a": 0.25}).statistic == 0
    for first, second in [(0, 1), (4, 6)]:  # which pandas holds as a range
        counts = pd.Series([30, 10], [second, first])
        assert stats.chisq_test(counts, p={first: 0.25, second: 0.75}).statistic == 0
        table = pd.DataFrame(
            [[9, 3], [7, 1]], pd.RangeIndex(first, second + 1, second - first), [second, first]
        )
        assert stats.mcnemar_test(table, correct=False).statistic == (9 - 1) ** 2 / 10


def test_fisher_goes_on_where_r_runs_out_of_workspace(r, r_session):
    table = np.array([[190, 195, 210, 260, 210], [200, 230, 205, 170, 190]])
    with pytest.raises(RError, match="FEXACT"):
        r("fisher.test(table)$p.value", table=table)
    r_session.close()  # once it has failed, a later fisher.test in the same R can crash
    theirs = r("fisher.test(table, workspace = 2e7)$p.value", table=table)
    assert stats.fisher_test(table).p_value == pytest.approx(theirs, rel=1e-8)


def test_a_small_kolmogorov_p_value_is_not_zero(r):
    x = np.linspace(0.9, 0.95, 20)
    assert r("ks.test(x, 'punif', alternative = 'less')$p.value", x=x) < 1e-14
    assert r("ks.test(x, 'punif')$p.value", x=x) != pytest.approx(2e-20, rel=0.5, abs=0)
    # Birnbaum and Tingey's sum has two terms here, and the two sides exclude each other.
    one_side = 0.1**20 + 0.9 * 20 * 0.05**19
    assert stats.ks_test(x, "punif").p_value == pytest.approx(2 * one_side, rel=1e-9, abs=0)
