"""Each test's fields and print-out, on the examples of R's help pages and on every option."""

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import stats
from statmine.datasets import load
from tests.stats.htests import (
    DEFINE,
    R_ROOT,
    R_SUBTRACTS,
    ROYSTON,
    SIDES,
    TAILS,
    assert_same_test,
    lines,
    quietly,
)

# Hollander and Wolfe's depression scores and permeabilities, and Agresti's job satisfaction.
X = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
Y = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
U = np.array([0.80, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46])
V = np.array([1.15, 0.88, 0.90, 0.74, 1.21])
JOB = np.array([[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]])
AIR, CARS, IRIS = load("airquality"), load("mtcars"), load("iris")
R_ODDS = Tolerance(rtol=2e-2, why="R's search for an odds ratio stops at 1e-4 in its inverse")


@pytest.fixture
def check(r):
    r(DEFINE, x=X, y=Y, u=U, v=V, job=JOB)

    def compare(ours, code, tolerance=TAILS, roots=None, data_name=False, **variables):
        theirs = r(f"fields({code})", **variables)
        assert_same_test(ours, theirs, tolerance, roots=roots, data_name=data_name)

    with quietly():
        yield compare


@pytest.mark.parametrize("side", SIDES)
def test_t_and_f(check, side):
    options = {"alternative": side, "conf_level": 0.9}
    more = f"alternative = '{side}', conf.level = 0.9"
    check(stats.t_test(X, mu=1, **options), f"t.test(x, mu = 1, {more})", data_name=True)
    check(stats.t_test(X, V, mu=-0.5, **options), f"t.test(x, v, mu = -0.5, {more})")
    check(stats.t_test(X, Y, paired=True, **options), f"t.test(x, y, paired = TRUE, {more})")
    check(
        stats.t_test(X, [2], var_equal=True, **options), f"t.test(x, 2, var.equal = TRUE, {more})"
    )
    check(stats.var_test(X, V, ratio=2, **options), f"var.test(x, v, ratio = 2, {more})")


@pytest.mark.parametrize(
    ("name", "formula", "data", "subset"),
    [
        ("t", "mpg ~ am", "mtcars", None),
        ("t", "log(Ozone) ~ 1", "airquality", None),
        ("t", "Pair(Ozone, Temp) ~ 1", "airquality", None),
        ("t", "Sepal.Width ~ Species", "iris", "Species != 'setosa'"),
        ("t", "Wind ~ I(Ozone > 50)", "airquality", None),
        ("wilcox", "Ozone ~ Month", "airquality", "Month %in% c(5, 8)"),
        ("wilcox", "Pair(Ozone, Temp) ~ 1", "airquality", None),
        ("ks", "Ozone ~ Month", "airquality", "Month %in% c(5, 8)"),
        ("var", "mpg ~ vs", "mtcars", None),
        ("kruskal", "Ozone ~ Month", "airquality", None),
        ("bartlett", "Ozone ~ Month", "airquality", None),
        ("bartlett", "mpg ~ interaction(am, vs)", "mtcars", None),
        ("oneway", "Petal.Length ~ Species", "iris", None),
        ("oneway", "mpg ~ am + vs", "mtcars", None),
        ("friedman", "Ozone ~ Month | Day", "airquality", "Day < 31"),
    ],
)
def test_formulas(check, name, formula, data, subset):
    ours = getattr(stats, f"{name}_test")(formula, load(data), subset=subset)
    code = f"{name}.test({formula}, {data}{f', subset = {subset}' if subset else ''})"
    if name == "friedman":  # R drops the rows with a gap, and then finds their blocks incomplete
        code = code[:-1] + ", na.action = na.pass)"
    check(ours, code, R_SUBTRACTS, data_name=True)


def test_several_samples(check):
    check(stats.kruskal_test([X, Y, V]), "kruskal.test(list(x, y, v))")
    check(stats.bartlett_test({"a": X, "b": V}), "bartlett.test(list(x, v))")
    check(stats.kruskal_test(AIR.Wind, AIR.Month), "kruskal.test(Wind ~ Month, airquality)")
    ours = stats.oneway_test(CARS.mpg, CARS.gear, var_equal=True)
    check(ours, "oneway.test(mpg ~ gear, mtcars, var.equal = TRUE)", data_name=True)
    check(stats.friedman_test(JOB), "friedman.test(job)")
    esoph = load("esoph")
    check(stats.kruskal_test("alcgp ~ agegp", esoph), "kruskal.test(alcgp ~ agegp, esoph)")


@pytest.mark.parametrize("side", SIDES)
def test_wilcoxon(check, side):
    options, more = {"alternative": side, "conf_int": True}, f"'{side}', conf.int = TRUE"
    check(stats.wilcox_test(U, V, mu=0.105, **options), f"wilcox.test(u, v, {more}, mu = 0.105)")
    check(
        stats.wilcox_test(X, Y, paired=True, **options), f"wilcox.test(x, y, {more}, paired = TRUE)"
    )
    check(stats.wilcox_test(X, Y, **options), f"wilcox.test(x, y, {more})", roots=R_ROOT)
    ours = stats.wilcox_test(X, mu=0.1, correct=False, **options)
    check(ours, f"wilcox.test(x, NULL, {more}, mu = 0.1, correct = FALSE)", roots=R_ROOT)
    if side != "less":  # where R lowers the level further than for the mirror image
        ours = stats.wilcox_test([0, 1, 2, -4, 7, 9], **options)
        check(ours, f"wilcox.test(c(0, 1, 2, -4, 7, 9), NULL, {more})", roots=R_ROOT)


def test_wilcoxon_sizes_and_ties(check):
    for n, exact in [(49, None), (50, None), (70, True), (20, False)]:
        x, y = np.sin(np.arange(1, n + 1)), np.cos(np.arange(1, 31)) - 0.3
        given = f"exact = {str(exact).upper().replace('NONE', 'NULL')}"
        check(stats.wilcox_test(x, exact=exact), f"wilcox.test(sin(1:{n}), {given})")
        check(
            stats.wilcox_test(x, y, exact=exact),
            f"wilcox.test(sin(1:{n}), cos(1:30) - 0.3, {given})",
        )
    x, y = np.array([4, 3, 2]) / 10, np.array([3, 2, 1]) / 10
    check(stats.wilcox_test(x, y, paired=True), "wilcox.test(4:2 / 10, 3:1 / 10, paired = TRUE)")
    ours = stats.wilcox_test(x, y, paired=True, digits_rank=9)
    check(ours, "wilcox.test(4:2 / 10, 3:1 / 10, paired = TRUE, digits.rank = 9)")
    check(stats.wilcox_test([1, np.inf, 3], [0, 2]), "wilcox.test(c(1, Inf, 3), c(0, 2))")
    check(stats.wilcox_test([1, 1], [1, 1]), "wilcox.test(c(1, 1), c(1, 1))")


@pytest.mark.parametrize("side", SIDES)
def test_kolmogorov_smirnov(check, side):
    def both(x, y, code, *args, **options):
        ours = stats.ks_test(x, y, *args, alternative=side, **options)
        check(ours, f"ks.test({code}, alternative = '{side}')", R_SUBTRACTS)

    both(X, Y, "x, y")
    both(U, V, "u, v")
    both(X, Y, "x, y, exact = FALSE", exact=False)
    both(X, "pgamma", "x, 'pgamma', 3, 2", 3, 2)
    both(Y, "pnorm", "y, 'pnorm'")
    both(AIR.Wind, AIR.Temp / 8, "airquality$Wind, airquality$Temp / 8, exact = TRUE", exact=True)
    ours = stats.ks_test(X, Y, alternative=side, exact=False, simulate_p_value=True, seed=1)
    code = f"ks.test(x, y, alternative = '{side}', exact = FALSE, simulate.p.value = TRUE)"
    check(ours, f"{{set.seed(1); {code}}}")


def test_distributions_have_the_parameters_of_r(r):
    laws = {"pexp": [3], "pt": [3], "pchisq": [1]}
    laws |= dict.fromkeys(["pbeta", "pcauchy", "pf", "pgamma", "plnorm", "plogis"], (0.4, 2))
    laws |= dict.fromkeys(["pnorm", "punif", "pweibull"], (0.4, 2))
    for law, parameters in laws.items():
        theirs = r(f"unname(ks.test(u / 2, '{law}', {str(list(parameters))[1:-1]})$statistic)", u=U)
        assert_matches(stats.ks_test(U / 2, law, *parameters).statistic, theirs)
    theirs = r("unname(ks.test(u, 'pgamma', shape = 2, scale = 3)$statistic)")
    assert_matches(stats.ks_test(U, "pgamma", shape=2, scale=3).statistic, theirs)


def test_shapiro_wilk(check):
    for n in (3, 4, 5, 6, 11, 12, 153):
        check(stats.shapiro_test(AIR.Wind[:n]), f"shapiro.test(airquality$Wind[1:{n}])", ROYSTON)
    check(stats.shapiro_test(AIR.Ozone), "shapiro.test(airquality$Ozone)", ROYSTON)


def test_chi_squared(check, r):
    check(stats.chisq_test(CARS.am, CARS.vs), "chisq.test(mtcars$am, mtcars$vs)")
    check(stats.chisq_test(JOB[:2, 2:]), "chisq.test(job[1:2, 3:4])", R_SUBTRACTS)
    check(
        stats.chisq_test(JOB[2:, 2:], correct=False), "chisq.test(job[3:4, 3:4], correct = FALSE)"
    )
    check(stats.chisq_test(table=JOB[:1]), "chisq.test(job[1, ])")
    given = {"p": [40, 20, 19, 5], "rescale_p": True}
    for ours, code in [
        (stats.chisq_test(table=JOB), "chisq.test(job)"),
        (stats.chisq_test(JOB[2], **given), "chisq.test(job[3, ], p = c(40, 20, 19, 5) / 84)"),
    ]:
        check(ours, code)
        for name in ("observed", "expected", "residuals", "stdres"):
            assert_matches(getattr(ours, name).to_numpy(), r(f"suppressWarnings({code})${name}"))


def test_simulations_draw_what_r_draws(check):
    options = {"simulate_p_value": True, "b": 500, "seed": 7}
    more = "simulate.p.value = TRUE, B = 500"
    for table in (
        JOB,
        JOB[:2, :2],
        JOB * 300 + 700 * np.outer([20, 22, 33, 21], [4, 13, 43, 36]),
        np.eye(5) + np.eye(5, k=1),
    ):
        for name in ("chisq", "fisher")[: 1 + (table.size > 4)]:
            ours = getattr(stats, f"{name}_test")(table, **options)
            check(ours, f"{{set.seed(7); {name}.test(table, {more})}}", table=table)
    ours = stats.chisq_test([4, 9, 5], p=[0.2, 0.3, 0.5], **options)
    check(ours, f"{{set.seed(7); chisq.test(c(4, 9, 5), p = c(0.2, 0.3, 0.5), {more})}}")


@pytest.mark.parametrize("side", SIDES)
def test_fisher_two_by_two(check, side):
    for table in ([[3, 1], [1, 3]], [[2, 15], [10, 3]], [[0, 5], [4, 2]], [[700, 90], [650, 140]]):
        ours = stats.fisher_test(table, alternative=side, or_=2, conf_level=0.9)
        code = f"fisher.test(table, alternative = '{side}', or = 2, conf.level = 0.9)"
        check(ours, code, roots=R_ODDS, table=np.array(table))


def test_fisher_larger_tables(check):
    mehta_patel = [[1, 2, 2, 1, 1, 0, 1], [2, 0, 0, 2, 3, 0, 0], [0, 1, 1, 1, 2, 7, 3]]
    mehta_patel += [[1, 1, 2, 0, 0, 0, 1], [0, 1, 1, 1, 1, 0, 0]]
    for table in (JOB, mehta_patel, [[3, 0, 1], [1, 0, 5]], [[120, 95, 60], [80, 110, 75]]):
        check(stats.fisher_test(table), "fisher.test(table)", table=np.array(table))
    check(stats.fisher_test(CARS.cyl, CARS.carb), "fisher.test(mtcars$cyl, mtcars$carb)")


def test_mcnemar(check):
    for table in ([[794, 150], [86, 570]], [[3, 2], [2, 5]], JOB):
        for correct in (True, False):
            ours = stats.mcnemar_test(table, correct=correct)
            check(ours, "mcnemar.test(table, correct = on)", table=np.array(table), on=correct)
    check(stats.mcnemar_test(CARS.am, CARS.vs), "mcnemar.test(mtcars$am, mtcars$vs)")


@pytest.mark.parametrize("side", SIDES)
def test_proportions(check, side):
    options, more = {"alternative": side, "conf_level": 0.9}, f"'{side}', 0.9"
    for x, n, p in [(682, 925, 0.75), (0, 12, 0.3), (12, 12, 0.3), (50, 100, 0.5), (3, 10, 0.43)]:
        for name in ("binom", "prop"):
            ours = getattr(stats, f"{name}_test")(x, n, p, **options)
            check(ours, f"{name}.test({x}, {n}, {p}, {more})", data_name=True)
    ours = stats.prop_test([15, 25], [50, 52], **options)
    check(ours, f"prop.test(c(15, 25), c(50, 52), NULL, {more})", data_name=True)
    ours = stats.prop_test(JOB[2:, 2:], correct=False, **options)
    check(ours, f"prop.test(job[3:4, 3:4], , NULL, {more}, FALSE)")


def test_other_forms_of_proportions(check):
    ours = stats.prop_test([83, 90, 129, 70], [86, 93, 136, 82])
    check(ours, "prop.test(c(83, 90, 129, 70), c(86, 93, 136, 82))", data_name=True)
    ours = stats.prop_test([15, 25], [50, 50], [0.4, 0.5])
    check(ours, "prop.test(c(15, 25), c(50, 50), c(0.4, 0.5))", data_name=True)
    check(stats.binom_test([682, 243], p=0.75), "binom.test(c(682, 243), p = 0.75)")
    check(stats.prop_test(stats.table(CARS.am)), "prop.test(table(mtcars$am))")


@pytest.mark.parametrize(
    ("name", "options", "written"),
    [
        ("t", {}, ""),
        ("t", {"pool_sd": False, "p_adjust_method": "none"}, "'none', FALSE"),
        ("t", {"pool_sd": False, "var_equal": True}, "pool.sd = FALSE, var.equal = TRUE"),
        ("t", {"alternative": "less", "p_adjust_method": "BH"}, "'BH', alternative = 'less'"),
        ("t", {"paired": True, "alternative": "g"}, "paired = TRUE, alternative = 'g'"),
        ("wilcox", {"alternative": "less"}, "alternative = 'less'"),
        ("wilcox", {"paired": True, "correct": False}, "paired = TRUE, correct = FALSE"),
    ],
)
def test_pairwise(r, name, options, written):
    for data, x, g in [(AIR[AIR.Day < 31], "Ozone", "Month"), (IRIS, "Sepal.Length", "Species")]:
        ours = getattr(stats, f"pairwise_{name}_test")(data[x], data[g], **options)
        call = f"pairwise.{name}.test({', '.join(filter(None, [x, g, written]))})"
        code = (
            f"test <- suppressWarnings(with(d, {call})); list(test$p.value, capture.output(test))"
        )
        p_values, text = r(code, d=data[[x, g]])
        assert_matches(ours.p_value, p_values, TAILS)
        assert lines(ours) == lines("\n".join(text))


def test_a_pooled_deviation_serves_a_group_of_one(r):
    theirs = r("pairwise.t.test(c(1, 2, 4, 3, 6, 9), c(1, 1, 1, 2, 2, 3))$p.value")
    assert_matches(stats.pairwise_t_test([[1, 2, 4], [3, 6], [9]]).p_value, theirs)


@pytest.mark.parametrize("method", ["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "none"])
def test_p_adjust(r, method):
    p = np.append(np.random.default_rng(1).random(12) ** 4, [0, 0.02, 0.02, np.nan, 1])
    named = pd.Series(p, [f"test {at}" for at in range(len(p))])
    assert_matches(stats.p_adjust(named, method), r("p.adjust(p, m)", p=named, m=method), TAILS)
    assert_matches(stats.p_adjust(p[:5], method, n=30), r("p.adjust(p, m, 30)", p=p[:5]), TAILS)
