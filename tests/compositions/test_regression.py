import pickle

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import compositions as co
from statmine.datasets import load

JURA = load("juraset").assign(
    band=lambda d: pd.cut(d.Y, 5, labels=list("abcde")), east=lambda d: d.X > 3
)
LEAST_SQUARES = Tolerance(rtol=1e-8, atol=1e-10, why="rounding, times the condition number")


@pytest.mark.parametrize(
    "terms",
    [
        "log(X) + I(Y^2)",
        "X * Land",
        "band + east",
        "east * band",
        "Rock - 1 + east",
        "X:east + Y",
        "east / X",
        "factor(round(X))",
    ],
)
def test_agrees_with_lm(r, terms):
    data = JURA if terms != "east * band" else JURA.assign(band=pd.qcut(JURA.Y, 3, list("abc")))
    theirs = r(
        """d$z <- unclass(compositions::ilr(d[c("Cd", "Cu", "Pb", "Zn")]))[, ]
        colnames(d$z) <- paste0("ilr", 1:3)
        fit <- lm(reformulate(terms, "z"), d); tests <- as.matrix(anova(fit))
        list(coefficients = coef(fit), anova = tests[-nrow(tests), ],
             table = unname(cbind(do.call(rbind, lapply(summary(fit), coef)), confint(fit))),
             fitted = c(unclass(compositions::ilrInv(head(fitted(fit))))))""",
        d=data,
        terms=terms,
    )
    fit = co.lm(f"cbind(Cd, Cu, Pb, Zn) ~ {terms}", data)
    assert_matches(fit.ilr_coefficients, theirs["coefficients"], LEAST_SQUARES)
    assert_matches(fit.to_frame().loc[:, "estimate":], theirs["table"], LEAST_SQUARES)
    assert_matches(fit.anova().to_numpy(), theirs["anova"], LEAST_SQUARES)
    predicted = pickle.loads(pickle.dumps(fit)).predict(data.head(6).iloc[:, ::-1])
    assert_matches(predicted.to_numpy().ravel("F"), theirs["fitted"], LEAST_SQUARES)
    assert_matches(co.perturb(fit.fitted, fit.residuals), co.clo(data[fit.fitted.columns]))


def test_r_squared_is_the_share_of_the_total_variance():
    lake = load("ArcticLake")
    fit = co.lm("cbind(sand, silt, clay) ~ .", lake)
    assert fit.r_squared == pytest.approx(co.mvar(fit.fitted) / co.mvar(lake.iloc[:, :3]))
    huge = co.lm("cbind(sand, silt, clay) ~ .", lake * 1e200)
    assert_matches(huge.to_frame().statistic, fit.to_frame().statistic, LEAST_SQUARES)


def test_rows_are_dropped_only_when_asked():
    gaps = JURA.assign(X=JURA.X.mask(JURA.index == 8))
    with pytest.raises(InputError, match="column 'X' is missing in row 8"):
        co.lm("cbind(Cd, Cu) ~ X", gaps)
    fit = co.lm("cbind(Cd, Cu) ~ X", gaps, missing="drop")
    assert fit.n_obs == len(JURA) - 1
    assert all("1 observation deleted" in text for text in (str(fit), fit._repr_html_()))
    assert fit.predict(gaps).isna().all(axis="columns").equals(gaps.X.isna())


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("Cd ~ X", JURA, "at least 2 parts"),
        ("cbind(Cd, Cu) ~ X", JURA.assign(Cd=0), "part 'Cd' is 0"),
        ("alr(cbind(Cd, Cu, Pb)) ~ X", JURA, "Give the parts"),
        ("cbind(Cd, Cu) ~ X", JURA.head(2), "need more than 2 rows"),
        ("cbind(Cd, Cu) ~ X", JURA.assign(X=np.inf), "infinite"),
        ("cbind(Cd, Cu) ~ Land", JURA.assign(Land="a"), "1 level"),
        ("cbind(Cd, Cu) ~ offset(X)", JURA, "offset"),
    ],
)
def test_bad_input(formula, data, message):
    with pytest.raises(InputError, match=message):
        co.lm(formula, data)


def test_an_unseen_level_is_named():
    with pytest.raises(InputError, match="'Moon', which the model has not seen, in row 0"):
        co.lm("cbind(Cd, Cu) ~ Land", JURA).predict({"Land": ["Moon"]})


PARTS, BOUND = ["Cd", "Cu", "Pb", "Zn"], "cbind(Cd, Cu, Pb, Zn)"
BALANCES = "(Cd/Pb)/(Zn/Cu)"


@pytest.mark.parametrize("test", ["Pillai", "Wilks", "Hotelling-Lawley", "Roy"])
def test_weighted_nested_and_aliased_in_the_users_balances(r, test):
    basis = co.balance_basis(BALANCES, parts=PARTS)
    theirs = r(
        """d$z <- log(as.matrix(d[rownames(V)])) %*% as.matrix(V)
        each <- lapply(1:3, function(j) lm(z[, j] ~ Rock / Land + X, d, weights = sqrt(Y)))
        fit <- lm(z ~ Rock / Land + X, d); tests <- as.matrix(anova(fit, test = test))
        lapply(list(sapply(each, coef), sapply(each, function(m) sqrt(diag(vcov(m)))),
                    tests[-nrow(tests), ],
                    unlist(anova(lm(z ~ Rock, d), fit, test = test)[2, 4:8])), unname)""",
        d=JURA,
        V=basis,
        test=test,
    )
    formula = f"ilr({BOUND}) ~ Rock / Land + X"
    fit, plain = co.lm(formula, JURA, weights="sqrt(Y)", basis=BALANCES), co.lm(formula, JURA)
    assert fit.coefficients.isna().any(axis=None)
    assert "singularities" in str(fit)
    nested = co.lm(f"{BOUND} ~ Rock", JURA).anova(plain, test=test).iloc[0, 1:]
    ours = fit.ilr_coefficients, fit.std_errors, plain.anova(test=test), nested
    for mine, expected in zip(ours, theirs, strict=True):
        assert_matches(mine.to_numpy(), expected, LEAST_SQUARES)
    assert_matches(co.ilr_inv(fit.ilr_coefficients.dropna()), fit.coefficients.dropna())


def test_a_whole_weight_counts_as_repeated_rows():
    weights = np.arange(len(JURA)) % 3
    fit = co.lm(f"{BOUND} ~ X + Land", JURA, weights=weights)
    repeated = co.lm(f"{BOUND} ~ X + Land", JURA.loc[JURA.index.repeat(weights)])
    assert_matches(fit.anova().pillai, repeated.anova().pillai, LEAST_SQUARES)
    assert_matches(fit.r_squared, repeated.r_squared)
    assert (fit.n_obs, "120 observations with zero weight" in str(fit)) == (239, True)


def test_type_two_tests(r):
    code = """z <- unclass(compositions::ilr(d[c("Cd", "Cu", "Pb", "Zn")]))[, ]
              m <- car::Anova(lm(z ~ east * X + Land, d))
              unname(sapply(m$SSP, function(h) sum(diag(solve(h + m$SSPE, h)))))"""
    table = co.lm(f"{BOUND} ~ east * X + Land", JURA).anova(type=2)
    assert_matches(table.pillai.to_numpy(), r(code, d=JURA), LEAST_SQUARES)


def test_only_the_coordinates_depend_on_the_basis_or_the_order():
    plain = co.lm(f"{BOUND} ~ X + Land", JURA)
    other = co.lm("cbind(Zn, Cd, Pb, Cu) ~ X + Land", JURA, basis=co.pivot_basis(PARTS))
    for read in (
        lambda fit: fit.coefficients[PARTS],
        lambda fit: fit.var.loc[PARTS, PARTS],
        lambda fit: fit.anova(),
        lambda fit: fit.adj_r_squared,
        lambda fit: fit.regions().radii,
    ):
        assert_matches(read(other), read(plain), LEAST_SQUARES)


def test_what_aliasing_leaves_open_is_not_predicted():
    fit = co.lm(f"{BOUND} ~ X + twice", JURA.assign(twice=2 * JURA.X))
    with pytest.warns(EstimateWarning, match="row 1 of `newdata` undetermined"):
        predicted = fit.predict({"X": [1, 1], "twice": [2, 3]})
    assert predicted.Cd.isna().tolist() == [False, True]


def test_models_that_cannot_be_compared():
    fit = co.lm(f"{BOUND} ~ X", JURA)
    with pytest.raises(InputError, match="not nested"):
        fit.anova(co.lm(f"{BOUND} ~ Land", JURA))
    with pytest.raises(InputError, match="same parts, rows and weights"):
        fit.anova(co.lm(f"{BOUND} ~ X + Y", JURA, subset="Y > 1"))


def test_regions_have_rs_radius_and_for_two_parts_its_intervals(r):
    radius, limits = r(
        """z <- unclass(compositions::ilr(d[c("Cd", "Cu", "Pb", "Zn")]))[, ]
        one <- lm(log(Cd / Cu) ~ X, d, weights = Y)
        list(compositions::ConfRadius(lm(z ~ 1), 0.9),
             c(predict(one, data.frame(X = 9), interval = "prediction", weights = 2)))""",
        d=JURA,
    )
    whole = co.lm(f"{BOUND} ~ 1", JURA).regions(interval="confidence", level=0.9)
    assert_matches(whole.radii.iloc[0] * len(JURA) ** 0.5, radius)
    region = co.lm("cbind(Cd, Cu) ~ X", JURA, weights="Y").regions({"X": [9] * 4}, weights=2)
    ratios = np.exp(np.repeat(limits[1:], 2) + np.array([-1, 1, -1, 1]) * 1e-8)
    assert region.contains({"Cu": np.ones(4), "Cd": ratios}).tolist() == [False, True, True, False]
