"""The map's entries for lm, glm, polr and their methods."""

import pytest

from r_compat import assert_matches
from statmine import stats
from statmine.datasets import load

CARS = "d <- transform(mtcars[1:14, c(1, 2, 4, 6, 8, 11)], cyl = factor(cyl))"


def pythons(rows):
    return [row.python for row in rows]


def test_a_linear_model_and_its_methods_agree(ported):
    rows = ported(
        f"""
        {CARS}
        fit <- lm(mpg ~ wt + cyl, d, weights = 1 / hp, subset = hp > 65, offset = log(hp))
        coef(summary(fit)); confint(fit, 2); anova(fit); car::Anova(fit, type = "III")
        predict(fit, d[1:2, ], interval = "confidence", se.fit = TRUE)
        rstandard(fit, type = "predictive"); car::vif(fit); drop1(fit, test = "F"); AIC(fit)
        """,
        "agrees",
    )
    assert all(x in rows[0].python for x in ("subset='hp > 65'", "'1/hp'", "offset='log(hp)'"))


def test_variables_from_the_workspace_and_stored_contrasts(ported):
    rows = ported(
        f"""
        {CARS}
        contrasts(d$cyl) <- contr.sum(3)
        lm(mpg ~ cyl, d)
        TukeyHSD(aov(d$mpg ~ factor(d$vs)))
        counts <- cbind(d$carb, 5 - d$carb)
        glm(counts ~ d$wt, binomial("probit"))
        """,
        "agrees",
    )
    assert "contrasts={'cyl'" in rows[0].python
    assert "cbind(" in rows[-1].python


def test_a_term_that_only_r_can_compute_becomes_a_column(ported):
    fit, prediction = ported(
        f"""
        {CARS}
        half <- function(x) x / 2
        predict(lm(cumsum(mpg) ~ half(wt) + log(hp), d), d[1, ])
        """
    )
    assert (fit.status, prediction.status) == ("agrees", "not_covered")
    assert "'`cumsum(mpg)` ~ `half(wt)` + log(hp)'" in fit.python


def test_excluded_rows_keep_their_places(ported):
    _, *rows = ported(
        """
        fit <- lm(Ozone ~ Wind, airquality[1:8, ], na.action = na.exclude)
        residuals(fit); hatvalues(fit)
        """,
        "agrees",
    )
    assert all(".reindex(" in python for python in pythons(rows))


def test_a_search_takes_its_scope_from_fits(ported):
    rows = ported(
        f"""
        {CARS}
        small <- lm(mpg ~ 1, d)
        step(small, list(lower = small, upper = ~ wt + hp), trace = 0)
        """,
        "agrees",
    )
    assert any("scope={'lower': 'mpg ~ 1', 'upper': '~wt + hp'}" in x for x in pythons(rows))


def test_a_generalised_model_and_its_methods_agree(ported):
    ported(
        f"""
        {CARS}
        fit <- glm(carb ~ wt + hp, quasipoisson, d)
        summary(fit); confint(fit); anova(fit, test = "Rao"); car::Anova(fit, test.statistic = "F")
        """,
        "agrees",
    )


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("predict(lm(mpg ~ I(wt - mean(wt)), d), d[1:2, ])", "afresh"),
        (
            "predict(lm(mpg ~ wt + x, transform(d, x = 2 * wt)), list(wt = 1:2, x = c(2, 2)))",
            "aliased",
        ),
        ("dfbeta(glm(mpg ~ wt, Gamma, d))", "wrong sign"),
        ("glm(mpg ~ wt, data = d, weights = vs)", "infinite AIC"),
        ("lm(y ~ x, list(y = sin(1:25), x = ordered(1:25)))", "polynomial"),
    ],
    ids=["centred", "aliased", "sign", "weight", "contrasts"],
)
def test_faults_are_named(ported, code, fault):
    (row,) = [x for x in ported(f"{CARS}\nsuppressWarnings({code})") if x.status != "agrees"]
    assert (row.status, fault in row.note) == ("corrected", True)


def test_an_option_that_statmine_lacks_is_not_dropped(ported):
    *_, row = ported(f"{CARS}\nlogLik(lm(mpg ~ 1, d), REML = TRUE)")
    assert (row.status, "REML" in row.note) == ("not_covered", True)


@pytest.mark.parametrize(
    ("fitter", "code", "response"),
    [
        (stats.lm, "lm", "mpg"),
        (stats.aov, "aov", "mpg"),
        (stats.glm, "glm", "mpg"),
        (stats.glm_nb, "MASS::glm.nb", "hp"),
        (stats.polr, "MASS::polr", "ordered(gear)"),
    ],
    ids=["lm", "aov", "glm", "nb", "polr"],
)
def test_whole_fits_match(r, fitter, code, response):
    cars = load("mtcars")
    theirs = r(f"{code}({response} ~ wt, data = mtcars)")
    assert_matches(fitter(f"{response} ~ wt", cars), theirs)
    with pytest.raises(AssertionError, match="coefficients"):
        assert_matches(fitter(f"{response} ~ I(wt * 1.01)", cars), theirs)
