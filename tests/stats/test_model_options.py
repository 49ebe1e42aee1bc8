"""Offsets, `update`, the score test and Mallows' Cp."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError, stats
from statmine.datasets import load
from statmine.stats._step import update

CARS = load("mtcars")
CLOSE = Tolerance(rtol=1e-7, why="rounding in an iteration")
LAGGED = Tolerance(rtol=1e-3, why="R's weights are those of the step before the last")


def test_an_offset_is_text_or_values(r):
    r("fit <- glm(carb ~ ., poisson, mtcars[c('carb', 'wt', 'hp')], offset = log(hp))")
    data = CARS[["carb", "wt", "hp"]]
    by_text = stats.glm("carb ~ .", data, family="poisson", offset="log(hp)")
    by_values = stats.glm("carb ~ .", data, family="poisson", offset=np.log(data.hp))
    for fit in by_text, by_values:
        assert_matches(fit.coefficients, r("coef(fit)"), CLOSE)
    new, theirs = data.head(2), r("predict(fit, mtcars[1:2, ])")
    assert_matches(by_text.predict(new), theirs, CLOSE)
    assert_matches(by_values.predict(new.assign(**{"(offset)": np.log(new.hp)})), theirs, CLOSE)
    with pytest.raises(InputError, match="offset"):
        by_values.predict(new)
    with pytest.raises(InputError, match="offset"):
        stats.lm("mpg ~ wt", CARS, offset=[1, 2])


@pytest.mark.parametrize("change", [". ~ . - wt + factor(cyl)", "~ .^2", ". ~ . + 1", "~ . * qsec"])
def test_update(r, change):
    fit = stats.lm("mpg ~ wt + hp + offset(am) - 1", CARS, weights="gear")
    code = f"coef(update(lm(mpg ~ wt + hp + offset(am) - 1, mtcars, weights = gear), {change}))"
    assert_matches(update(fit, change, CARS).coefficients, r(code), CLOSE)


def test_update_keeps_the_rows_and_the_response():
    fit = stats.lm("Wind ~ Ozone + Temp", load("airquality"))
    with pytest.warns(EstimateWarning, match="37 incomplete rows"):
        assert update(fit, ". ~ . - Ozone").n_obs == 116
    for change, cause in [("Day ~ .", "response"), ("~ . + offset(Temp)", "offset")]:
        with pytest.raises(InputError, match=cause):
            update(fit, change)


@pytest.mark.parametrize("family", ["poisson", "Gamma"])
def test_score_tests(r, family):
    r(f"fit <- glm(carb ~ wt + factor(cyl), {family}, mtcars, weights = gear)")
    fit = stats.glm("carb ~ wt + factor(cyl)", CARS, family=family, weights="gear")
    for code, ours in {
        "anova(fit": fit.anova(test="Rao"),
        "anova(update(fit, ~ wt), fit": stats.anova(update(fit, "~ wt"), fit, test="Rao"),
        "drop1(fit": stats.drop1(fit, test="Rao"),
        "add1(fit, ~ . + qsec": stats.add1(fit, "~ . + qsec", CARS, test="Rao"),
    }.items():
        assert_matches(ours["p_value"].to_numpy(), r(f"{code}, test = 'Rao')$`Pr(>Chi)`"), LAGGED)


def test_the_score_test_of_independence_is_pearsons():
    cells = stats.table(CARS.cyl, CARS.am)
    fit = stats.glm("Freq ~ factor(cyl) + factor(am)", cells.to_frame(), family="poisson")
    table = stats.add1(fit, "~ .^2", test="Rao")
    assert table["statistic"].iloc[1] == pytest.approx(chi2_contingency(cells.values)[0], 1e-6)


def test_mallows_cp(r):
    small, large = stats.lm("mpg ~ wt", CARS), stats.lm("mpg ~ wt + hp", CARS)
    theirs = r("anova(lm(mpg ~ wt, mtcars), lm(mpg ~ wt + hp, mtcars), test = 'Cp')$Cp")
    assert_matches(stats.anova(small, large, test="Cp")["cp"].to_numpy(), theirs)
    theirs = r("anova(glm(carb ~ wt + hp, poisson, mtcars), test = 'Cp')$Cp")
    fit = stats.glm("carb ~ wt + hp", CARS, family="poisson")
    assert_matches(fit.anova(test="Cp")["cp"].to_numpy(), theirs, CLOSE)
    for test in "Cp", "Rao":
        with pytest.raises(InputError, match=test):
            small.anova(test=test)


def test_a_fits_design_and_a_saturated_summary(r):
    fit = stats.aov("mpg ~ factor(cyl)", CARS.iloc[[0, 2, 4]])
    r("fit <- aov(mpg ~ factor(cyl), mtcars[c(1, 3, 5), ])")
    assert_matches(fit.model_matrix(), r("model.matrix(fit)"))
    assert_matches(fit.summary().coefficients["df"].to_numpy(), r("summary(fit)[[1]]$Df"))


def test_a_table_from_counts():
    counts = pd.Series([2, 5, 1], pd.MultiIndex.from_tuples([("b", 1), ("a", 2), ("b", 2)]))
    assert stats.CrossTable.from_counts(counts).values.tolist() == [[2, 1], [0, 5]]
    for bad, cause in [([1, -1], "negative"), (pd.Series([1, 2], ["a", "a"]), "twice")]:
        with pytest.raises(InputError, match=cause):
            stats.CrossTable.from_counts(bad)
