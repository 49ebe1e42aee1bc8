import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from r_compat import Tolerance
from statmine import EstimateWarning, InputError, stats
from statmine.datasets import load
from tests.stats.fits import TESTS, assert_close, body

OPTIM = Tolerance(rtol=1e-4, atol=1e-5, why="R's BFGS, and its Hessian by differences")
CARS, FORMULA = load("mtcars"), "Sat ~ Infl + Type + Cont"
FIT = """fit <- function(f, ...) { call <- bquote(MASS::polr(.(f), MASS::housing, weights = Freq,
  Hess = TRUE, control = list(reltol = 1e-15), ..(list(...))), splice = TRUE); eval(call) }
"""


@pytest.fixture
def housing(r):
    return r("MASS::housing")


@pytest.mark.parametrize("method", ["logistic", "probit", "loglog", "cloglog"])
def test_fit_is_mass(r, housing, method):
    theirs = r(
        f"""{FIT} m <- fit({FORMULA}, method = "{method}")
        list(table = coef(summary(m)),
             measures = c(deviance(m), AIC(m), BIC(m), nobs(m), m$df.residual),
             probs = head(predict(m, MASS::housing, type = "probs")), classes = predict(m),
             limits = suppressMessages(confint(m)))"""
    )
    fit = pickle.loads(pickle.dumps(stats.polr(FORMULA, housing, weights="Freq", method=method)))
    assert fit.converged
    assert fit.to_frame()["term"].tolist() == theirs["table"].index.tolist()
    assert_close(fit.to_frame().iloc[:, 1:4], theirs["table"], OPTIM)
    assert_close([fit.deviance, fit.aic, fit.bic, fit.n_obs, fit.df_residual], theirs["measures"])
    assert_close(fit.predict(housing.head(6), type="probs"), theirs["probs"], OPTIM)
    assert fit.predict().tolist() == list(theirs["classes"])
    assert_close(
        fit.confint(), theirs["limits"], Tolerance(rtol=0, atol=1e-4, why="R interpolates")
    )


def test_summary_and_tests_are_mass(r, housing):
    theirs = r(
        f"""{FIT} m <- fit({FORMULA}); plain <- function(x) unname(as.matrix(as.data.frame(x)))
        list(summary = paste(capture.output(summary(m)), collapse = "\\n"),
             type2 = plain(car::Anova(m)), drop = plain(drop1(m, test = "Chisq")),
             pair = anova(fit(Sat ~ Infl), m)[2, "LR stat."], vif = unname(car::vif(m)),
             step = as.list(names(coef(step(m, ~ .^2, trace = 0)))))"""
    )
    fit = stats.polr(FORMULA, housing, weights="Freq")
    assert body(fit.summary()) == body(theirs["summary"])
    assert_close(fit.anova(type=2)[["statistic", "df", "p_value"]], theirs["type2"], OPTIM)
    assert_close(stats.drop1(fit)[["df", "aic", "statistic", "p_value"]], theirs["drop"], OPTIM)
    small = stats.polr("Sat ~ Infl", housing, weights="Freq")
    assert_close(small.anova(fit)["statistic"].iloc[1], theirs["pair"], OPTIM)
    assert_close(fit.anova()["deviance"].iloc[2:].sum(), theirs["pair"], OPTIM)
    assert_close(stats.vif(fit), theirs["vif"], OPTIM)
    assert stats.step(fit, "~ .^2").coefficients.index.tolist() == list(theirs["step"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_cauchy_fit_is_statsmodels_where_mass_cuts_off_the_tails(r, housing):
    from scipy.stats import cauchy
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    cases = housing.loc[housing.index.repeat(housing.Freq)]
    model = OrderedModel(cases.Sat, stats.model_matrix("~ Infl", cases).iloc[:, 1:], distr=cauchy)
    theirs = model.fit(method="newton", disp=False)
    fit = stats.polr("Sat ~ Infl", housing, weights="Freq", method="cauchit")
    ours = [*fit.coefficients, *fit.std_errors, fit.loglik]
    assert_close(ours, [*theirs.params[:2], *theirs.bse[:2], theirs.llf], OPTIM)
    assert (
        r(f"{FIT} deviance(fit(Sat ~ Infl, method = 'cauchit', start = c(0, 0, -1, 1)))")
        > fit.deviance + 10
    )


def test_origins_units_and_aliased_columns_change_nothing():
    plain = stats.polr("gear ~ wt + qsec", CARS)
    odd = stats.polr("gear ~ I(wt * 1e9) + I(qsec + 1e6) + I(2 * wt + 1)", CARS)
    assert_close(odd.coefficients * [1e9, 1, 1], [*plain.coefficients, np.nan], TESTS)
    assert_close(odd.std_errors * [1e9, 1, 1], [*plain.std_errors, np.nan], TESTS)
    assert_close(odd.predict(CARS, type="probs"), plain.fitted, TESTS)


def test_an_offset_at_a_profile_limit_raises_the_deviance_by_the_quantile():
    fit = stats.polr("gear ~ wt + qsec", CARS)
    for limit in fit.confint("wt").iloc[0]:
        held = stats.polr(f"gear ~ qsec + offset({limit!r} * wt)", CARS)
        assert_close(held.deviance - fit.deviance, ndtri(0.975) ** 2, TESTS)


def test_missing_values_are_counted_and_predicted_as_missing():
    gaps = CARS.assign(wt=CARS.wt.mask(CARS.carb > 5))
    fit = stats.polr("gear ~ wt", gaps)
    assert "2 observations deleted" in str(fit)
    assert (fit.predict(gaps).isna() == gaps.wt.isna()).all()


@pytest.mark.parametrize("method", ["logistic", "probit", "loglog", "cloglog", "cauchit"])
def test_separation_is_reported(method):
    data = pd.DataFrame({"g": list("aaaabbbbcc"), "y": [1, 2, 3, 1, 1, 2, 3, 3, 3, 3]})
    with pytest.warns(EstimateWarning, match="no finite estimate of 'gc'\\."):
        assert not stats.polr("y ~ g", data, method=method).converged
    with pytest.warns(EstimateWarning, match="no finite estimate of 'x'"):
        stats.polr("y ~ x", {"x": range(9), "y": np.arange(9) // 3}, method=method)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("am ~ wt", "2 of the 3 classes"),
        ("mpg ~ wt", "not whole numbers"),
        ("gear ~ wt - 1", "cannot remove"),
        ("cbind(gear, carb) ~ wt", "one column"),
        ("ordered(gear, 2:5) ~ wt", "no case of '2'"),
        ("ifelse(gear > 4, 'high', ifelse(gear > 3, 'mid', 'low')) ~ wt", "no stated order"),
    ],
)
def test_bad_input(formula, message):
    with pytest.raises(InputError, match=message):
        stats.polr(formula, CARS)
