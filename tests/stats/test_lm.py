import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from statmine import EstimateWarning, InputError, stats
from statmine import compositions as co
from statmine.datasets import load
from tests.stats.fits import ANSWERS, TESTS, assert_close, assert_same_fit, body

CARS, AIR = load("mtcars"), load("airquality")
CASES = {
    "factor": ("mpg ~ wt * factor(cyl)", CARS, {}),
    "aliased": ("mpg ~ wt + I(2 * wt) + factor(cyl):factor(gear)", CARS, {}),
    "missing": ("log(Ozone) ~ poly(Wind, 2) + ns(Temp, 3) + Solar.R", AIR, {}),
    "weights": ("Ozone ~ Wind", AIR, {"weights": "1 / Temp"}),
    "zero weights": ("mpg ~ wt + hp", CARS, {"weights": "carb - 1"}),
    "subset": ("mpg ~ scale(wt) + factor(carb)", CARS, {"subset": "carb < 5"}),
    "no intercept": ("mpg ~ 0 + wt", CARS, {}),
    "mean": ("mpg ~ 1", CARS, {}),
    "few rows": ("mpg ~ wt", CARS.head(6), {}),
    "logical": ("am == 1 ~ I(wt > 3) + hp", CARS, {}),
}


def both(r, case, then):
    formula, data, options = CASES[case]
    extra = "".join(f", {name} = {value}" for name, value in options.items())
    theirs = r(f"{ANSWERS} fit <- lm({formula}, d{extra})\n{then}", d=data)
    return stats.lm(formula, data, **options), theirs


@pytest.mark.parametrize("case", CASES)
def test_fit_and_summary_are_rs(r, case):
    fit, theirs = both(r, case, "c(answers(fit), list(limits = unname(confint(fit, level = 0.9))))")
    assert_same_fit(fit, theirs)
    assert_close(fit.confint(level=0.9), theirs["limits"])
    assert body(fit.summary()) == body(theirs["summary"])
    assert body(fit).startswith(body(theirs["print"]))


@pytest.mark.parametrize("case", ["factor", "aliased", "missing", "zero weights"])
def test_influence_is_rs(r, case):
    code = """lapply(list(cbind(hatvalues(fit), influence(fit)$sigma, rstandard(fit), rstudent(fit),
      cooks.distance(fit), dffits(fit), covratio(fit)), dfbeta(fit), dfbetas(fit)),
      function(x) unname(tail(x, 12)))"""
    fit, theirs = both(r, case, code)
    for ours, expected in zip([fit.influence(), fit.dfbeta(), fit.dfbetas()], theirs, strict=True):
        assert_close(ours.tail(12), expected)


def test_predictions_are_rs(r):
    new = pd.DataFrame({"Wind": [3, 25, 9], "Temp": [50, 70, np.nan], "Solar.R": [9, 200, 90]})
    r("NULL", new=new)
    code = """lapply(list(predict(fit, new, interval = "confidence", level = 0.9),
      predict(fit, new, interval = "prediction"), predict(fit, new, se.fit = TRUE)$se.fit,
      predict(fit, new, type = "terms")[1:2, ], vcov(fit),
      predict(fit, new, interval = "prediction", weights = 1:3)), unname)"""
    fit, theirs = both(r, "missing", code)
    fit = pickle.loads(pickle.dumps(fit))
    ours = [
        fit.predict(new, interval="confidence", level=0.9),
        fit.predict(new, interval="prediction"),
        fit.predict(new, se_fit=True)["std_error"],
        fit.predict(new, type="terms").head(2),
        fit.vcov(),
        fit.predict(new, interval="prediction", weights=[1, 2, 3]),
    ]
    for found, expected in zip(ours, theirs, strict=True):
        assert_close(found, expected)


def test_an_offset_is_fitted_and_predicted(r):
    formula = "mpg ~ wt + offset(hp / 10)"
    theirs = r(f"{ANSWERS} answers(lm({formula}, d))", d=CARS)
    fit, shifted = stats.lm(formula, CARS), stats.lm("I(mpg - hp / 10) ~ wt", CARS)
    assert_same_fit(fit, theirs)
    assert_close(fit.predict(CARS), fit.fitted)
    assert_close(fit.r_squared, shifted.r_squared)


def test_a_term_within_a_term_remembers_its_fit_where_r_forgets(r):
    formula, new = "mpg ~ I(wt - mean(wt))", CARS.head(3)
    fit = stats.lm(formula, CARS)
    assert_close(fit.predict(new), fit.fitted.head(3))
    theirs = r(f"unname(predict(lm({formula}, d), head(d, 3)))", d=CARS)
    assert (np.abs(theirs - fit.fitted.head(3)) > 3).all()


def test_a_prediction_that_aliasing_leaves_open_is_missing():
    fit = stats.lm("mpg ~ wt + double", CARS.assign(double=2 * CARS.wt))
    with pytest.warns(EstimateWarning, match="row 1 of `newdata` undetermined"):
        found = fit.predict({"wt": [3, 3], "double": [6, 1]})
    assert_close(found, [stats.lm("mpg ~ wt", CARS).predict({"wt": 3}).item(), np.nan])


def test_dates_are_days_in_every_regression():
    lake = load("ArcticLake").assign(days=np.arange(39) ** 2 + 18_000)
    lake["day"] = pd.to_datetime(lake.days, unit="D")
    assert_close(*(stats.lm(f"sand ~ {x}", lake).coefficients for x in ("day", "days")))
    fits = [co.lm(f"cbind(sand, silt, clay) ~ poly(depth, 2) + {x}", lake) for x in ("day", "days")]
    assert_close(fits[0].predict(lake.head(2)), fits[1].fitted.head(2))


def test_rows_left_out_are_counted():
    fit = stats.lm("Ozone ~ Wind", AIR, subset=AIR.Month > 5, weights=(AIR.Day > 1) * 1.0)
    assert (fit.n_obs, fit.n_missing) == (87, 32)
    for shown in (str(fit), str(fit.summary()), fit._repr_html_(), fit.summary()._repr_html_()):
        assert "32 observations deleted due to missingness" in shown
        assert "31 observations outside the subset" in shown
        assert "3 observations with zero weight" in shown


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    plain, scaled = (stats.lm("mpg ~ wt + hp", CARS * x) for x in (1, unit))
    assert_close(scaled.to_frame()["statistic"], plain.to_frame()["statistic"])
    assert_close([scaled.r_squared, scaled.sigma / unit], [plain.r_squared, plain.sigma])


def test_fits_with_nothing_left_over():
    exact = stats.lm("mpg ~ wt + hp + qsec", CARS.iloc[2:5])
    assert (exact.rank, exact.df_residual) == (3, 0)
    assert exact.std_errors.isna().all()
    assert "no residual degrees of freedom" in str(exact.summary())
    assert "essentially perfect" in str(stats.lm("I(3 * wt) ~ wt", CARS).summary())
    assert np.isnan(stats.lm("I(0 * wt + 0.1) ~ wt", CARS).r_squared)
    empty = stats.lm("mpg ~ 0", CARS)
    assert_close(empty.residuals(), CARS.mpg)
    assert "No Coefficients" in str(empty.summary())


def test_many_blocks_give_the_fit_of_one():
    data = AIR.dropna()
    formula = "Ozone ~ Wind * factor(Month) + Temp"
    once, often = stats.lm(formula, data), stats.lm(formula, pd.concat([data] * 1000))
    assert_close(often.coefficients, once.coefficients)
    assert_close(often.anova()["sum_sq"], 1000 * once.anova()["sum_sq"])
    assert_close(often.influence()["hat"].tail(111) * 1000, once.influence()["hat"])


LONGLEY = [
    -3482258.63459582,
    15.0618722713733,
    -0.358191792925910e-01,
    -2.02022980381683,
    -1.03322686717359,
    -0.511041056535807e-01,
    1829.15146461355,
]
# NIST's Wampler 3 adds these to Wampler 1; problems 4 and 5 add 100 and 10,000 times as much.
WAMPLER = np.array([759, -2048, 2048, -2048, 2523, -2048, 2048, -2048, 1838, -2048, 2048])


def nist_problem(r, name):
    if name == "longley":
        data = r("longley") * [1, 1000, 10, 10, 1000, 1, 1000]
        return "Employed ~ .", data.round(1), np.array(LONGLEY)
    x, noise = np.arange(21), np.r_[WAMPLER, WAMPLER[-2::-1]]
    powers = x[:, None] ** np.arange(6)
    assert not (noise @ powers).any()  # so the certified coefficients are exactly 1
    certified = 10.0 ** -np.arange(6) if name == 2 else np.ones(6)
    y = (powers @ certified).round(5) + {3: 1, 4: 100, 5: 10_000}.get(name, 0) * noise
    return "y ~ poly(x, 5, raw = TRUE)", pd.DataFrame({"x": x, "y": y}), certified


@pytest.mark.parametrize("name", ["longley", 1, 2, 3, 4, 5])
def test_nist_problems_have_as_many_digits_as_in_r(r, name):
    formula, data, certified = nist_problem(r, name)
    theirs = r("unname(coef(lm(as.formula(f), d)))", f=formula, d=data)
    ours = stats.lm(formula, data).coefficients.to_numpy()
    errors = [np.abs(found / certified - 1).max() for found in (ours, theirs)]
    # Wampler 2's responses are not doubles, so even the exact solution has only 13.2 digits.
    assert errors[0] <= max(errors[1], 6.5e-14 if name == 2 else 0)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_statsmodels_and_pingouin_agree():
    import pingouin
    import statsmodels.formula.api as smf

    fit = stats.lm("mpg ~ wt + hp", CARS, weights="gear")
    theirs = smf.wls("mpg ~ wt + hp", CARS, weights=CARS.gear).fit()
    assert_close(
        fit.to_frame().iloc[:, 1:], np.c_[theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues]
    )
    assert_close(fit.aic, theirs.aic + 2)  # statsmodels does not count the variance
    other = pingouin.linear_regression(CARS[["wt", "hp"]], CARS.mpg, weights=CARS.gear)
    assert_close(fit.coefficients, other["coef"])
    table = pingouin.anova(CARS, "mpg", ["cyl", "am"], ss_type=2)
    ours = stats.lm("mpg ~ factor(cyl) * factor(am)", CARS).anova(type=2)
    assert_close(ours[["sum_sq", "statistic"]], table[["SS", "F"]], TESTS)


def test_intervals_cover():
    rng = np.random.default_rng(5)
    x, hits = np.arange(9.0), []
    for y in x + rng.normal(size=(300, 9)):
        fit = stats.lm("y ~ x", {"x": x[:8], "y": y[:8]})
        slope = fit.confint("x", level=0.8).iloc[0]
        new = fit.predict({"x": 8}, interval="prediction", level=0.8).iloc[0]
        hits.append([slope.conf_low < 1 < slope.conf_high, new.conf_low < y[8] < new.conf_high])
    assert np.abs(np.mean(hits, axis=0) - 0.8).max() < 0.06


def test_model_matrix_keeps_unused_levels_as_r_does(r):
    data = load("iris").iloc[48:52]
    theirs = r("model.matrix(Sepal.Length ~ Species, d)", d=data)
    assert_close(stats.model_matrix("Sepal.Length ~ Species", data), theirs)
    assert stats.model_matrix("~ Species", data, drop_unused_levels=True).shape == (4, 2)


def test_plots_show_the_fits_own_measures():
    fit = stats.lm("mpg ~ wt", CARS)
    measures = fit.influence()
    expected = {
        1: (fit.fitted, fit.residuals()),
        3: (fit.fitted, measures.rstandard.abs() ** 0.5),
        5: (measures.hat, measures.rstandard),
        6: (measures.hat / (1 - measures.hat), measures.cooks_distance),
    }
    for which, points in expected.items():
        assert_close(fit.plot(which, ax=Figure().subplots()).lines[0].get_data(), points)
    labels = [text.get_text() for text in fit.plot(4, id_n=2, ax=Figure().subplots()).texts]
    assert labels == measures.cooks_distance.nlargest(2).index.tolist()
    assert len(fit.plot().figure.axes) == 4


FIT = stats.lm("mpg ~ wt + factor(cyl)", CARS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.predict({"wt": 1, "cyl": 5}), "'5', which the model has not seen"),
        (lambda: FIT.predict({"wt": 1}), "`newdata` has no column 'cyl'"),
        (lambda: FIT.predict({"wt": "a", "cyl": 4}), "must be numeric"),
        (lambda: FIT.predict(weights=2), "no use without"),
        (lambda: FIT.predict(type="terms", se_fit=True), "no standard errors"),
        (lambda: FIT.confint("hp"), "the coefficients are"),
        (lambda: FIT.confint(level=95), "below 1"),
        (lambda: FIT.plot(7), "at most 6"),
        (lambda: stats.lm("mpg ~ weight", CARS), "no column 'weight'"),
        (lambda: stats.lm("Species ~ .", load("iris")), "response, column 'Species', must be num"),
        (lambda: stats.lm("cbind(mpg, hp) ~ wt", CARS), "2 columns"),
        (lambda: stats.lm("mpg ~ log(am)", CARS), r"'log\(am\)' is infinite in rows"),
        (lambda: stats.lm("mpg ~ wt + offset(log(am))", CARS), "infinite"),
        (lambda: stats.lm("mpg ~ factor(cyl)", CARS, subset="cyl == 4"), "only 1 level.*'4'"),
        (lambda: stats.lm("mpg ~ wt", CARS, subset="cyl > 9"), "No row is left"),
        (lambda: stats.lm("mpg ~ wt", CARS.assign(wt=np.nan)), "32 have a missing value"),
        (lambda: stats.lm("mpg ~ offset(poly(wt, 2))", CARS), "must be one column"),
        (lambda: stats.lm("mpg ~ wt", CARS, subset=CARS.am), "True or False"),
        (lambda: stats.lm("mpg ~ wt", CARS, weights="-wt"), "negative in rows 'Mazda RX4'"),
        (lambda: stats.lm("mpg ~ wt", CARS, weights=[1, 2]), "2 rows"),
        (lambda: stats.lm("mpg ~ wt", CARS, weights=CARS.wt[::-1]), "different orders"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
