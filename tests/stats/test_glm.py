import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_ndtr, ndtri

from r_compat import Tolerance
from statmine import EstimateWarning, InputError, stats
from statmine.datasets import load
from tests.stats.fits import ANSWERS, TESTS, assert_close, assert_same_fit, body

CARS, ESOPH, KYPHOSIS = load("mtcars"), load("esoph"), load("kyphosis")
ESOPH_FORMULA = "cbind(ncases, ncontrols) ~ agegp + as.numeric(alcgp)"
INTERPOLATED = Tolerance(rtol=0, atol=2e-3, why="R interpolates a spline; this is in widths")
ALTERNATED = Tolerance(rtol=1e-5, atol=1e-7, why="glm.nb stops alternating sooner")
CASES = {
    **{f"gaussian {x}": ("mpg ~ wt + hp", CARS) for x in ["identity", "log", "inverse"]},
    **{f"Gamma {x}": ("mpg ~ wt + hp", CARS) for x in ["inverse", "identity", "log"]},
    **{
        f"inverse.gaussian {x}": ("mpg ~ wt + qsec", CARS)
        for x in ["1/mu^2", "inverse", "identity", "log"]
    },
    **{
        f"binomial {x}": ("Kyphosis ~ Age + Start", KYPHOSIS)
        for x in ["logit", "probit", "cloglog", "cauchit"]
    },
    "binomial log": ("cbind(carb, 30 - carb) ~ wt", CARS),
    **{f"poisson {x}": ("carb ~ hp + factor(am)", CARS) for x in ["log", "identity", "sqrt"]},
    "binomial logit two columns": (ESOPH_FORMULA, ESOPH),
    "binomial logit two columns weighted": (ESOPH_FORMULA, ESOPH, "as.numeric(tobgp)"),
    "binomial logit shares": ("I(carb / 10) ~ wt", CARS, "0 * wt + 10"),
    "binomial logit logical": ("I(Ozone > 40) ~ Wind + Temp", load("airquality")),
    "binomial logit three levels": ("factor(gear) ~ mpg", CARS),
    "poisson log offset": ("ncases ~ tobgp + offset(log(ncases + ncontrols))", ESOPH),
    "poisson log aliased": ("carb ~ wt + I(2 * wt) + hp", CARS),
    "poisson log no intercept": ("carb ~ 0 + wt", CARS, "gear"),
    "gaussian identity weighted": ("mpg ~ wt", CARS, "gear"),
    "Gamma log weighted": ("mpg ~ wt", CARS, "gear"),
    "inverse.gaussian log weighted": ("mpg ~ wt", CARS, "gear"),
    "quasibinomial logit": (ESOPH_FORMULA, ESOPH),
    "quasipoisson log": ("ncases ~ alcgp", ESOPH),
}


def both(r, case, then):
    family, link = case.split()[:2]
    formula, data, weights = (*CASES[case], None)[:3]
    call = f'glm({formula}, {family}("{link}"), d, weights = {weights or "NULL"})'
    theirs = r(f"{ANSWERS} fit <- {call}\n{then}", d=data)
    return stats.glm(formula, data, family=family, link=link, weights=weights), theirs


@pytest.mark.parametrize("case", CASES)
def test_fit_and_print_outs_are_rs(r, case):
    fit, theirs = both(r, case, "answers(fit)")
    assert fit.converged
    assert_same_fit(fit, theirs)
    assert body(fit.summary()) == body(theirs["summary"])
    assert body(pickle.loads(pickle.dumps(fit))) == body(theirs["print"])


@pytest.mark.parametrize(
    ("link", "variance", "formula"),
    [
        ("log", "mu", "carb ~ wt"),
        ("log", "mu^2", "mpg ~ wt"),
        ("inverse", "mu^3", "mpg ~ wt"),
        ("sqrt", "constant", "mpg ~ wt"),
        ("probit", "mu(1-mu)", "I(mpg / 40) ~ wt"),
        (1 / 3, "mu", "mpg ~ wt"),
    ],
)
def test_quasi_families_are_rs(r, link, variance, formula):
    written = repr(link) if isinstance(link, str) else f"power({link!r})"
    theirs = r(f"{ANSWERS} answers(glm({formula}, quasi({written}, {variance!r}), d))", d=CARS)
    assert_same_fit(stats.glm(formula, CARS, family="quasi", link=link, variance=variance), theirs)


SOME = [
    "binomial logit two columns",
    "binomial probit",
    "Gamma log",
    "poisson log offset",
    "quasipoisson log",
]


@pytest.mark.parametrize("case", SOME)
def test_residuals_influence_and_predictions_are_rs(r, case):
    code = """lapply(list(
      sapply(c("deviance", "pearson", "working", "response"), residuals, object = fit),
      cbind(hatvalues(fit), influence(fit)$sigma, rstandard(fit), rstudent(fit),
            cooks.distance(fit), dffits(fit), covratio(fit)), dfbeta(fit), dfbetas(fit),
      do.call(cbind, predict(fit, d, se.fit = TRUE)[1:2]),
      do.call(cbind, predict(fit, d, type = "response", se.fit = TRUE)[1:2])),
      function(x) unname(tail(x, 4)))"""
    fit, theirs = both(r, case, code)
    kinds, data = [None, "pearson", "working", "response"], CASES[case][1]
    ours = [
        pd.concat(map(fit.residuals, kinds), axis=1),
        fit.influence(),
        fit.dfbeta(),
        fit.dfbetas(),
    ]
    ours += [fit.predict(data, type=kind, se_fit=True) for kind in (None, "response")]
    for found, expected in zip(ours, theirs, strict=True):
        assert_close(found.tail(4), expected)


@pytest.mark.parametrize(
    "case", [*SOME, "Gamma inverse", "poisson log aliased", "binomial cauchit"]
)
def test_profile_intervals_are_rs(r, case):
    code = """suppressMessages(list(unname(confint(profile(fit, del = 0.1, maxsteps = 40))),
      unname(confint.default(fit))))"""
    fit, (profile, wald) = both(r, case, code)
    widths = np.diff(wald)
    assert_close(fit.confint() / widths, profile / widths, INTERPOLATED)
    assert_close(fit.confint(method="wald"), wald)


@pytest.mark.parametrize("link", ["logit", "cloglog"])
def test_the_deviance_at_a_profile_limit_has_risen_by_the_quantile(link):
    fit = stats.glm("Kyphosis ~ Age + Start", KYPHOSIS, family="binomial", link=link)
    for limit in fit.confint("Start", level=0.99).iloc[0]:
        formula = f"Kyphosis ~ Age + offset({limit!r} * Start)"
        held = stats.glm(formula, KYPHOSIS, family="binomial", link=link, epsilon=1e-13)
        assert_close(held.deviance - fit.deviance, ndtri(0.995) ** 2, TESTS)


def test_dfbeta_has_the_sign_of_a_deletion_where_r_reverses_it(r):
    fit, theirs = both(r, "Gamma inverse", "unname(dfbeta(fit)[17, ])")
    without = stats.glm("mpg ~ wt + hp", CARS.drop(CARS.index[16]), family="Gamma")
    assert fit.dfbeta().iloc[16].to_numpy() == pytest.approx(
        fit.coefficients - without.coefficients, rel=0.3
    )
    assert_close(fit.dfbeta().iloc[16], -theirs)


def test_an_interval_of_the_mean_is_that_of_the_predictor_transformed():
    fit = stats.glm("mpg ~ wt", CARS, family="Gamma")
    link, mean = (fit.predict(type=x, interval="confidence") for x in ("link", "response"))
    assert_close(mean, 1 / link[["estimate", "conf_high", "conf_low"]])
    assert fit.predict({"wt": -0.4}, type="response", interval="confidence").conf_high[0] == np.inf


@pytest.mark.parametrize(
    ("link", "weights"), [("log", None), ("sqrt", None), ("log", "as.numeric(tobgp)")]
)
def test_negative_binomial_is_mass(r, link, weights):
    formula = "ncontrols ~ alcgp + as.numeric(agegp)"
    theirs = r(
        f"""{ANSWERS} fit <- MASS::glm.nb({formula}, d, link = {link},
          weights = {weights or "NULL"}, control = glm.control(1e-12, 100))
        again <- MASS::theta.ml(fit$y, fitted(fit), weights = fit$prior.weights,
          limit = 99, eps = 1e-11)
        c(answers(fit), list(theta = c(fit$theta, fit$null.deviance),
                             error = attr(again, "SE")))""",
        d=ESOPH,
    )
    fit = stats.glm_nb(formula, ESOPH, link=link, weights=weights)
    assert fit.converged
    assert_same_fit(fit, theirs, ALTERNATED)
    assert_close([fit.theta, fit.null_deviance], theirs["theta"], ALTERNATED)
    assert_close(fit.theta_std_error, theirs["error"], ALTERNATED)
    ours, expected = (
        [line for line in body(text).splitlines() if line and "iterations" not in line]
        for text in (fit.summary(), theirs["summary"])
    )
    assert ours == expected


@pytest.mark.filterwarnings("ignore:Separation", "ignore:The counts vary")
def test_sparse_counts_reach_the_best_theta_of_a_grid():
    rng = np.random.default_rng(4)
    for _ in range(25):
        data = pd.DataFrame(rng.normal(size=(15, 3)), columns=list("abc"))
        data["y"] = rng.negative_binomial(0.2, 0.2 / (0.2 + np.exp(data.a))) + (data.index == 0)
        fit = stats.glm_nb("y ~ .", data)
        assert fit.converged or fit.separated
        for theta in (0.1, 1, 10):
            held = stats.glm("y ~ .", data, family="negative.binomial", theta=theta)
            assert fit.loglik > held.loglik - 1e-5


def test_a_known_theta_is_mass(r):
    theirs = r(f"{ANSWERS} answers(glm(ncases ~ alcgp, MASS::negative.binomial(2), d))", d=ESOPH)
    fit = stats.glm("ncases ~ alcgp", ESOPH, family="negative_binomial", theta=2)
    assert_same_fit(fit, theirs)
    assert body(fit.summary()) == body(theirs["summary"])


def test_counts_that_vary_too_little_give_the_poisson_fit():
    with pytest.warns(EstimateWarning, match="theta is infinite"):
        fit = stats.glm_nb("gear ~ wt", CARS)
    poisson = stats.glm("gear ~ wt", CARS, family="poisson")
    assert_close([*fit.coefficients, fit.loglik], [*poisson.coefficients, poisson.loglik], TESTS)
    assert "Theta:  inf" in str(fit.summary())


STEP = pd.DataFrame({"x": np.arange(10.0), "y": np.arange(10) > 4})
GROUPS = pd.DataFrame({"g": list("aaaabbbbcccc"), "y": [0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 0, 0]})


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_complete_separation_is_reported(link):
    with pytest.warns(EstimateWarning, match="Separation"):
        fit = stats.glm("y ~ x", STEP, family="binomial", link=link)
    assert fit.separated == ("(Intercept)", "x")
    assert not fit.converged
    assert all("Separation" in text for text in (str(fit), str(fit.summary()), fit._repr_html_()))
    low, high = fit.confint("x").iloc[0]
    held = stats.glm(f"y ~ offset({low!r} * x)", STEP, family="binomial", link=link)
    assert_close([held.deviance, high], [ndtri(0.975) ** 2, np.inf], ALTERNATED)


@pytest.mark.parametrize("family", ["binomial", "poisson", "quasipoisson"])
@pytest.mark.parametrize("copies", [1, 20_000])
def test_a_group_with_no_events_is_named(family, copies):
    data = pd.concat([GROUPS[:8]] * copies + [GROUPS[8:9]])
    with pytest.warns(EstimateWarning, match="no finite estimate of 'gc'\\."):
        fit = stats.glm("y ~ g", data, family=family)
    low, high = fit.confint("gc").iloc[0]
    assert low == -np.inf
    held = stats.glm(f"y ~ I(g == 'b') + offset({high!r} * (g == 'c'))", data, family=family)
    assert (held.deviance - fit.deviance) / fit.dispersion == pytest.approx(3.8415, abs=5e-3)


def test_r_is_silent_about_a_group_with_no_events(r):
    assert r("glm(y ~ g, binomial, d)$converged", d=GROUPS)  # a warning would fail this test
    with pytest.warns(EstimateWarning, match="Separation"):
        assert not stats.glm("y ~ g", GROUPS, family="binomial").converged


def test_profile_intervals_cover_and_likelihood_ratios_hold_their_level():
    rng, hits = np.random.default_rng(8), []
    x, noise = rng.normal(size=(2, 60))
    for y in rng.poisson(np.exp(0.5 + 0.4 * x), (200, 60)):
        fit = stats.glm("y ~ x + z", {"x": x, "z": noise, "y": y}, family="poisson")
        low, high = fit.confint("x", level=0.8).iloc[0]
        hits.append([low < 0.4 < high, fit.anova()["p_value"]["z"] > 0.2])
    assert np.abs(np.mean(hits, axis=0) - 0.8).max() < 0.07


def test_a_group_of_zeros_has_no_logarithm_in_any_family():
    with pytest.warns(EstimateWarning, match="no finite estimate of 'gc'"):
        stats.glm("y ~ g", GROUPS, link="log")


def test_a_far_row_is_not_taken_for_separation():
    data = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 1e5], "y": [0, 0, 1, 0, 1, 1, 1]})
    fit, near = (stats.glm("y ~ x", rows, family="binomial") for rows in (data, data[:-1]))
    assert fit.converged
    assert_close(fit.coefficients, near.coefficients, ALTERNATED)


def test_a_wild_miss_counts_in_full_where_r_caps_it(r):
    data = pd.DataFrame({"x": [-1, 1, -1, 1, 9], "y": [0, 1, 1, 0, 0], "n": [950, 950, 50, 50, 1]})
    fit = stats.glm("y ~ x", data, family="binomial", link="probit", weights="n")
    theirs = r("suppressWarnings(coef(glm(y ~ x, binomial('probit'), d, n)))", d=data)

    def deviance(beta):
        return -2 * data.n @ log_ndtr((2 * data.y - 1) * (beta.iloc[0] + beta.iloc[1] * data.x))

    assert_close(fit.deviance, deviance(fit.coefficients))
    assert fit.deviance < deviance(theirs) - 5


def test_small_units_do_not_stop_the_fit_early_as_they_do_in_r(r):
    data = CARS.assign(mpg=CARS.mpg * 1e-8)
    plain, small = (stats.glm("mpg ~ wt", d, link="log", epsilon=1e-8) for d in (CARS, data))
    assert_close(small.coefficients["wt"], plain.coefficients["wt"], ALTERNATED)
    theirs = r("coef(glm(mpg ~ wt, gaussian('log'), d))[['wt']]", d=data)
    assert abs(theirs / plain.coefficients["wt"] - 1) > 0.01


@pytest.mark.parametrize(
    ("formula", "family", "link", "start"),
    [
        ("vs ~ I(hp > 100)", "binomial", "log", "c(-1, 0)"),
        ("I(mpg - 11) ~ wt", "gaussian", "log", "c(3, 0)"),
    ],
)
def test_no_start_is_needed_where_r_asks_for_one(r, formula, family, link, start):
    code = f"""glm({formula}, {family}("{link}"), d, start = {start}, epsilon = 1e-14)"""
    theirs = r(
        f"unname(coef(suppressWarnings({code})))",
        d=CARS.assign(vs=CARS.vs * (CARS.carb < 4) * (CARS.wt > 1.6)),
    )
    data = CARS.assign(vs=CARS.vs * (CARS.carb < 4) * (CARS.wt > 1.6))
    fit = stats.glm(formula, data, family=family, link=link, epsilon=1e-14)
    assert_close(fit.coefficients, theirs, ALTERNATED)
    again = stats.glm(formula, data, family=family, link=link, start=fit.coefficients[::-1])
    assert again.convergence.iterations == 1


def test_failure_to_converge_and_boundaries_are_reported():
    with pytest.warns(EstimateWarning, match="did not converge in 2 iterations"):
        fit = stats.glm("am ~ wt", CARS, family="binomial", maxit=2)
    assert not fit.converged
    assert fit.convergence.gradient_norm > 0.1
    with pytest.warns(EstimateWarning, match="boundary"):
        stats.glm("am ~ wt", CARS, family="binomial", link="log")


def test_zero_weights_leave_rows_out(r):
    assert r("AIC(glm(mpg ~ wt, gaussian, d, am))", d=CARS) == np.inf
    weighted = stats.glm("mpg ~ wt", CARS, weights="am")
    part = stats.glm("mpg ~ wt", CARS, subset="am == 1")
    assert_close(*([*x.std_errors, x.aic, x.bic, x.null_deviance] for x in (weighted, part)))


def test_text_classes_say_which_is_a_success():
    fit = stats.glm("Kyphosis ~ Start", KYPHOSIS.astype({"Kyphosis": str}), family="binomial")
    assert fit.coefficients["Start"] < 0
    assert "success is 'present'" in str(fit)


def test_fractions_of_counts_warn():
    with pytest.warns(EstimateWarning, match="not whole numbers"):
        stats.glm("I(mpg / 40) ~ wt", CARS, family="binomial")
    with pytest.warns(EstimateWarning, match="AIC is infinite"):
        assert stats.glm("mpg ~ wt", CARS, family="poisson").aic == np.inf


def test_many_blocks_give_the_fit_of_one():
    formula = "Kyphosis ~ Age + I(Start + 1e5) + I(2 * Age)"
    once, often = (
        stats.glm(formula, pd.concat([KYPHOSIS] * copies), family="binomial")
        for copies in (1, 2500)
    )
    assert_close(often.coefficients, once.coefficients)
    assert_close(often.std_errors * 50, once.std_errors)


def test_statsmodels_agrees():
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    theirs = smf.glm("carb ~ wt + hp", CARS, family=sm.families.Poisson()).fit(tol=1e-13)
    fit = stats.glm("carb ~ wt + hp", CARS, family="poisson", epsilon=1e-14)
    assert_close(
        [*fit.coefficients, *fit.std_errors, fit.aic],
        [*theirs.params, *theirs.bse, theirs.aic],
        TESTS,
    )
    data = ESOPH.assign(age=ESOPH.agegp.cat.codes)
    theirs = smf.negativebinomial("ncases ~ age", data).fit(method="newton", disp=False)
    fit = stats.glm_nb("ncases ~ age", data)
    assert_close(
        [*fit.coefficients, 1 / fit.theta, fit.loglik], [*theirs.params, theirs.llf], TESTS
    )


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("gear ~ wt", {"family": "binomial"}, "out of range in rows 'Mazda RX4'.*from 0 to 1"),
        ("cbind(am, vs - 1) ~ wt", {"family": "binomial"}, "neither negative"),
        ("cbind(0 * am, 0 * vs) ~ wt", {"family": "binomial"}, "no trials"),
        ("factor(wt > 0) ~ wt", {"family": "binomial"}, "needs two classes"),
        ("I(carb - 2) ~ wt", {"family": "poisson"}, "no negative values"),
        ("am ~ wt", {"family": "Gamma"}, "above 0"),
        ("factor(am) ~ wt", {"family": "poisson"}, "must be numeric"),
        ("cbind(am, vs) ~ wt", {"family": "poisson"}, "2 columns"),
        ("I(0 * am) ~ wt", {"family": "negative.binomial"}, "0 in every row"),
        ("am ~ wt", {"family": "logit"}, "`family` is 'logit'"),
        ("am ~ wt", {"family": "binomial(link = 'probit')"}, "Name it alone"),
        ("am ~ wt", {"family": "poisson", "link": "logit"}, "`link` is 'logit'"),
        ("am ~ wt", {"theta": 2}, "`theta` has no use"),
        ("am ~ wt", {"variance": "mu"}, "`variance` has no use"),
        ("am ~ wt", {"start": [1]}, "a value for each"),
        ("am ~ wt", {"family": "poisson", "link": "identity", "start": [-1, 0]}, "outside"),
        ("I(-mpg) ~ wt", {"link": "log"}, "No coefficients were found"),
        ("I(mpg * 1e200) ~ wt", {}, "Change its unit"),
        ("Surv(mpg, am) ~ wt", {}, "survival model"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(InputError, match=message):
        stats.glm(formula, CARS, **options)
