"""Tests of terms, stepwise selection, and comparisons of means."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import studentized_range

from r_compat import Tolerance
from statmine import EstimateWarning, InputError, stats
from statmine.datasets import load
from statmine.stats._studentized_range import StudentizedRange
from tests.stats.fits import TESTS, assert_close, body

CARS = load("mtcars").astype({"cyl": "category", "am": "category"})
ITERATED = Tolerance(rtol=2e-4, atol=1e-7, why="R's optimisers stop sooner")
RANGE = Tolerance(rtol=1e-5, atol=1e-7, why="R's qtukey seeks four digits")
# R's call, our options, and the response.
MODELS = {
    "lm": ("lm({}, d, weights = gear)", stats.lm, {"weights": "gear"}, "mpg"),
    "poisson": ("glm({}, poisson, d)", stats.glm, {"family": "poisson"}, "carb"),
    "gaussian": ("glm({}, gaussian, d)", stats.glm, {}, "mpg"),
    "Gamma": ("glm({}, Gamma, d)", stats.glm, {"family": "Gamma"}, "mpg"),
    "nb": ("MASS::glm.nb({}, d)", stats.glm_nb, {}, "hp"),
}


def fitted(r, model, terms, name="fit", **more):
    call, function, options, response = MODELS[model]
    formula = f"{response} ~ {terms}"
    r(f"{name} <- {call.format(formula)}", d=CARS)
    return function(formula, CARS, **options, **more)


def table(r, code):
    return r(f"suppressWarnings(as.data.frame(unclass({code}), row.names = rownames({code})))")


def assert_table(ours, theirs, columns, model):
    """`columns` are ours, in R's order; "-" skips one of R's."""
    assert len(columns.split()) == theirs.shape[1]
    for name, (_, expected) in zip(columns.split(), theirs.items(), strict=True):
        if name != "-":
            found, tolerance = (
                ours[name].iloc[: len(expected)],
                ITERATED if model == "nb" else TESTS,
            )
            assert_close(found, expected.astype(float).iloc[: len(found)], tolerance)


@pytest.mark.parametrize("model", MODELS)
def test_sequential_tests_are_rs(r, model):
    ours = fitted(r, model, "cyl * wt + I(2 * wt) + qsec").anova()
    theirs = table(r, "anova(fit)")
    assert ours.index.tolist() == theirs.index.tolist()
    statistic = "statistic" if model in {"gaussian", "Gamma"} else ""
    columns = f"df deviance df_residual residual_deviance {statistic} p_value"
    assert_table(
        ours, theirs, "df sum_sq mean_sq statistic p_value" if model == "lm" else columns, model
    )


@pytest.mark.parametrize("model", MODELS)
def test_comparisons_of_models_are_rs(r, model):
    fits = [fitted(r, model, terms, f"m{i}") for i, terms in enumerate(["1", "wt", "wt * cyl"])]
    columns = {
        "lm": "df_residual rss df sum_sq statistic p_value",
        "poisson": "df_residual residual_deviance df deviance p_value",
        "nb": "- theta df_residual - - df statistic p_value",
    }.get(model, "df_residual residual_deviance df deviance statistic p_value")
    assert_table(stats.anova(*fits), table(r, "anova(m0, m1, m2)"), columns, model)
    assert_close(fits[2].anova(fits[1])["p_value"].iloc[1], stats.anova(*fits)["p_value"].iloc[2])


@pytest.mark.parametrize("type", [2, 3])
@pytest.mark.parametrize(
    "case", ["lm F", "poisson LR", "poisson Wald", "poisson F", "Gamma LR", "Gamma F", "nb LR"]
)
def test_type_2_and_3_tests_are_cars(r, case, type):
    model, test = case.split()
    r("old <- options(contrasts = c('contr.sum', 'contr.poly'))")
    fit = fitted(r, model, "cyl * am + wt * am", contrasts="contr.sum")
    theirs = table(r, f"car::Anova(fit, type = {type}, test.statistic = '{test}')")
    r("invisible(options(old)); NULL")
    ours = fit.anova(type=type, test=test)
    columns = {"F": "- df statistic p_value", "LR": "statistic df p_value"}
    assert ours.index.tolist() == theirs.index.tolist()[: len(ours)]
    assert_table(ours, theirs, columns.get(test, "df statistic p_value"), model)


def test_type_2_tests_allow_an_empty_cell_and_type_3_do_not(r):
    fit = fitted(r, "lm", "cyl * factor(gear)")
    theirs = table(r, "suppressMessages(car::Anova(fit))")
    assert_table(fit.anova(type=2), theirs, "sum_sq df statistic p_value", "lm")
    with pytest.raises(InputError, match=r"aliased coefficients 'cyl8:factor\(gear\)4'"):
        fit.anova(type=3)
    with pytest.warns(EstimateWarning, match="do not sum to zero"):
        stats.lm("mpg ~ cyl * am", CARS).anova(type=3)


@pytest.mark.parametrize("model", ["lm", "poisson"])
def test_vif_is_cars(r, model):
    assert_close(stats.vif(fitted(r, model, "cyl + poly(wt, 2) + qsec")), r("car::vif(fit)"), TESTS)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("test", ["F", "Chisq"])
def test_drop1_and_add1_are_rs(r, model, test):
    fit = fitted(r, model, "cyl * wt + am")
    columns = "df deviance aic statistic p_value"
    if model == "lm":
        columns = f"df sum_sq rss aic {'statistic' * (test == 'F')} p_value"
    scope = "~ (. + qsec)^2"
    pairs = {
        f"drop1(fit, test = '{test}', k = 3)": stats.drop1(fit, test=test, k=3),
        f"drop1(fit, ~ ., test = '{test}')": stats.drop1(fit, "~ .", test=test),
        f"add1(fit, {scope}, test = '{test}')": stats.add1(fit, scope, CARS, test=test),
    }
    for code, ours in pairs.items():
        theirs = table(r, code)
        assert ours.index.tolist() == theirs.index.tolist()
        assert_table(ours, theirs, columns, model)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("terms", "code", "options"),
    [
        ("wt * am + cyl + qsec + drat + I(2 * drat)", "", {}),
        (
            "1",
            "~ wt * am + disp * qsec, direction = 'forward'",
            {"scope": "~ wt * am + disp * qsec", "direction": "forward"},
        ),
        (
            "drat + wt",
            "list(lower = ~ drat, upper = ~ (. + cyl + qsec)^2), k = 3",
            {"scope": {"lower": "~ drat", "upper": "~ (. + cyl + qsec)^2"}, "k": 3},
        ),
    ],
    ids=["backward", "forward", "both"],
)
def test_step_takes_rs_path(r, model, terms, code, options):
    fit = stats.step(fitted(r, model, terms), data=CARS, **options)
    theirs = r(
        f"""s <- suppressWarnings(step(fit, trace = 0, {code}))
        list(steps = as.list(as.character(s$anova$Step)), aic = s$anova$AIC, coef = coef(s))"""
    )
    assert fit.steps["step"].tolist() == list(theirs["steps"])
    assert fit.coefficients.index.tolist() == theirs["coef"].index.tolist()
    tolerance = ITERATED if model == "nb" else TESTS
    assert_close(
        [*fit.coefficients, *fit.steps["aic"]], np.r_[theirs["coef"], theirs["aic"]], tolerance
    )


def test_a_stepped_model_keeps_its_rows_and_needs_only_its_own_columns():
    air = load("airquality")
    full = stats.lm("Ozone ~ poly(Wind, 2) + Solar.R + Day", air)
    fit = stats.step(full, k=30)
    assert (fit.formula, fit.n_obs) == ("Ozone ~ poly(Wind, 2)", full.n_obs)
    assert_close(fit.predict(air[["Wind"]].head(2)), fit.fitted.head(2))
    small = stats.lm("Ozone ~ 1", air, subset=air["Solar.R"].notna())
    assert stats.step(small, full, k=30).formula == fit.formula


@pytest.mark.parametrize(
    ("formula", "data", "options"),
    [
        ("breaks ~ wool * tension", "warpbreaks", {}),
        ("weight ~ feed", "chickwts", {"ordered": True, "level": 0.9}),
        ("yield ~ block + N * P", "npk", {}),
        ("breaks ~ wool * tension", "warpbreaks[-(1:4), ]", {}),
    ],
)
@pytest.mark.filterwarnings("ignore:The design is unbalanced")
def test_aov_and_tukey_are_rs(r, formula, data, options):
    theirs = r(
        f"""fit <- aov({formula}, {data}); pairs <- TukeyHSD(fit, ordered = o, conf.level = level)
        text <- function(x) paste(capture.output(x), collapse = "\\n")
        list(data = {data}, print = text(fit), summary = text(summary(fit)),
             pairs = do.call(rbind, pairs))""",
        o=options.get("ordered", False),
        level=options.get("level", 0.95),
    )
    fit = stats.aov(formula, theirs["data"])
    assert body(fit.summary()) == body(theirs["summary"])
    assert body(theirs["print"]).startswith(body(fit))
    pairs = stats.tukey_hsd(fit, **options)
    assert pairs.to_frame()["comparison"].tolist() == theirs["pairs"].index.tolist()
    assert_close(pairs.table, theirs["pairs"], RANGE)
    assert ("unbalanced" in str(pairs)) == ("[" in data)
    assert len(pairs.plot(ax=Figure().subplots()).get_yticks()) == len(pairs.table)


def test_adjusted_means_are_averaged_predictions_with_their_exact_errors(r):
    fit = stats.aov("mpg ~ wt + cyl * am", CARS)
    theirs = r(
        """fit <- lm(mpg ~ wt + cyl * am, d)
        grid <- expand.grid(cyl = levels(d$cyl), am = levels(d$am), wt = mean(d$wt))
        rows <- rowsum(model.matrix(~ wt + cyl * am, grid), grid$cyl) / 2
        pairs <- rows[c(2, 3, 3), ] - rows[c(1, 1, 2), ]
        gap <- drop(pairs %*% coef(fit)); se <- sqrt(diag(pairs %*% vcov(fit) %*% t(pairs)) / 2)
        margin <- qtukey(0.95, 3, fit$df.residual) * se
        unname(cbind(gap, gap - margin, gap + margin, 1 - ptukey(abs(gap) / se, 3, 25)))""",
        d=CARS,
    )
    assert_close(stats.tukey_hsd(fit, "cyl", adjusted=True).table, theirs, RANGE)
    with pytest.warns(EstimateWarning, match="Pass adjusted=True"):
        stats.tukey_hsd(fit, "cyl")
    one_way = stats.aov("mpg ~ cyl", CARS, weights="gear")
    assert_close(stats.tukey_hsd(one_way, adjusted=True).table, stats.tukey_hsd(one_way).table)


def test_an_empty_cell_has_no_comparisons():
    with pytest.warns(EstimateWarning, match="no mean to compare for '8:4'"):
        pairs = stats.tukey_hsd(stats.aov("mpg ~ cyl * factor(gear)", CARS), "cyl:factor(gear)")
    empty = pairs.to_frame()["comparison"].str.contains("8:4")
    assert (pairs.table["p_value"].isna().to_numpy() == empty).all()


@pytest.mark.parametrize(("count", "df"), [(2, 1), (3, 4), (12, 40), (200, 5000)])
def test_the_studentized_range_is_scipys(count, df):
    q, law = np.array([0.5, 3, 6, 9]), StudentizedRange(count, df)
    close = Tolerance(rtol=1e-6, atol=1e-9, why="two quadratures")
    assert_close(law.beyond(q), studentized_range.sf(q, count, df), close)
    assert_close(studentized_range.cdf(law.quantile(0.99), count, df), 0.99, close)


def test_pingouin_agrees_on_tukeys_test():
    import pingouin

    theirs = pingouin.pairwise_tukey(load("mtcars"), "mpg", "cyl").filter(regex="^p.tukey")
    assert_close(stats.tukey_hsd(stats.aov("mpg ~ cyl", CARS)).table["p_value"], theirs, RANGE)


FIT, AIR = stats.lm("mpg ~ wt", CARS), load("airquality")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.anova(stats.lm("hp ~ wt", CARS)), "same response"),
        (lambda: FIT.anova(stats.lm("mpg ~ 1", CARS[1:])), "32 and 31 rows"),
        (lambda: FIT.anova(stats.glm("mpg ~ 1", CARS)), "of one kind"),
        (lambda: FIT.anova(FIT, type=2), "no use"),
        (lambda: FIT.anova(test="Wald"), "must be one of"),
        (lambda: stats.anova(CARS), "not a DataFrame"),
        (lambda: stats.vif(FIT), "at least two terms"),
        (lambda: stats.drop1(FIT, "~ hp"), "which the model lacks"),
        (lambda: stats.add1(FIT, "~ wt"), "no term"),
        (lambda: stats.step(FIT, "~ . + hp"), "Pass its data"),
        (lambda: stats.step(FIT, "~ . + hp", CARS[::-1]), "same order"),
        (lambda: stats.step(FIT, direction="forward"), "no term to add"),
        (lambda: stats.step(FIT, {"lower": "~ hp"}), "lacks 'hp'"),
        (lambda: stats.step(FIT, "~ hp", CARS), "upper scope lacks 'wt'"),
        (lambda: stats.step(stats.lm("Wind ~ 1", AIR), "~ Ozone", AIR), "share their rows"),
        (lambda: stats.step(stats.glm("carb ~ wt", CARS, family="quasipoisson")), "no finite AIC"),
        (lambda: stats.tukey_hsd(FIT), r"write factor\(group\)"),
        (lambda: stats.tukey_hsd(stats.aov("mpg ~ cyl + wt", CARS), "wt"), "the factors are 'cyl'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
