import pickle

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import InputError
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
        ("cbind(Cd, Cu) ~ X + I(2 * X)", JURA, "cannot be told apart"),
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
