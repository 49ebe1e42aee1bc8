"""`cfa` against lavaan."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.factor import cfa, lav_test_lrt

LAVAAN = Tolerance(rtol=1e-5, atol=1e-4, why="where lavaan's optimiser stops")
DERIVED = Tolerance(rtol=1e-4, atol=1e-3, why="taken where lavaan's optimiser stops")
TWO = "N =~ N1 + N3 + N4; E =~ E3 + E4 + E2"
CONSTRAINED = "N =~ N1 + a*N3 + a*N4; E =~ NA*E3 + start(1)*E4 + -1*E2; E2 ~~ N4"
FREER = TWO + "; N =~ E2; E4 ~~ N1"
SECOND = "N =~ N1 + N3 + N4; E =~ E3 + E4 + E2; A =~ A2 + A3 + A5; g =~ k*E + k*A + N"
FIT = "fit <- do.call(lavaan::cfa, c(list(model, d, bad.marker.crit = 0), options))"
TABLES = f"""{FIT}
term <- function(x, columns) `rownames<-`(as.data.frame(x)[columns], paste0(x$lhs, x$op, x$rhs))
list(measures = c(unclass(lavaan::fitMeasures(fit))),
  estimates = term(lavaan::parameterEstimates(fit), c("est", "se")),
  standardized = term(lavaan::standardizedSolution(fit), c("est.std", "se")),
  indices = head(term(subset(suppressWarnings(lavaan::modindices(fit, sort = TRUE)), op != "~*~"),
    c("mi", "epc", "sepc.all")), 4))"""


@pytest.fixture(scope="module")
def items():
    names = ["N1", "N3", "N4", "E2", "E3", "E4", "A2", "A3", "A5", "age"]
    data = load("bfi")[names].iloc[:300].astype(float).reset_index(drop=True)
    data[names[:6]] = data[names[:6]].clip(2, 5)
    data["E4"] = 1.0 * (data.E4 > 4)
    data.loc[20:50, "N3"] = data.loc[40:90, "E2"] = np.nan
    return data


def in_r(options):
    return {name.replace("_", "."): value for name, value in (options | {"warn": False}).items()}


def by_term(table, columns):
    return table.set_index(table.lhs + table.op + table.rhs)[columns]


def assert_is_lavaans(r, model, data, options):
    fit, theirs = cfa(model, data, **options), r(TABLES, model=model, d=data, options=in_r(options))
    for name, table in (
        ("estimates", fit.parameter_estimates()),
        ("standardized", fit.standardized_solution()),
    ):
        ours = by_term(table, ["estimate", "std_error"])
        assert ours.index.tolist() == theirs[name].index.tolist()
        assert_matches(ours.to_numpy(), theirs[name].to_numpy(), LAVAAN)
    measures = fit.fit_measures().drop("ntotal")
    expected = theirs["measures"].rename(lambda name: name.replace(".", "_"))
    assert_matches(measures, expected[measures.index], DERIVED)
    indices = by_term(fit.modification_indices(), ["mi", "epc", "sepc_all"])
    expected = theirs["indices"]
    assert_matches(indices.loc[expected.index].to_numpy(), expected.to_numpy(), DERIVED)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (CONSTRAINED, {}),
        (SECOND, {"std_lv": True, "estimator": "MLM"}),
        (TWO, {"sampling_weights": "age", "orthogonal": True}),
        (TWO + "; one =~ A2", {"missing": "ml"}),
        (CONSTRAINED, {"missing": "ml", "sampling_weights": "age"}),
        (SECOND, {"ordered": True}),
        (CONSTRAINED, {"ordered": True, "missing": "pairwise", "sampling_weights": "age"}),
        (TWO, {"ordered": ["N1", "E4", "E2"], "missing": "pairwise", "std_lv": True}),
        (TWO, {"ordered": True, "estimator": "ULSMV"}),
    ],
    ids=["ml", "mlm", "mlr", "fiml", "fiml-mlr", "wlsmv", "pairwise", "mixed", "ulsmv"],
)
def test_every_table_is_lavaans(r, items, model, options):
    assert_is_lavaans(r, model, items, options)


def test_an_empty_cell_of_two_binary_items(r, items):
    data = 1.0 * (items.dropna()[["N1", "N3", "N4", "E2", "E3"]] > [4, 3, 3, 3, 3])
    data.loc[data.N1 == 1, "E2"] = 1.0
    theirs = r(
        "unclass(lavaan::lavInspect(lavaan::cfa(model, d, ordered = TRUE, do.fit = FALSE), "
        "'sampstat')$cov)",
        model=(model := "f =~ N3 + N1 + N4 + E2 + E3"),
        d=data,
    )
    fit = cfa(model, data, ordered=True)
    assert_matches(fit.fitted + fit.residuals(), theirs, LAVAAN)


def test_a_covariance_matrix(r, items):
    rows = items.dropna()
    theirs = r(
        "c(unclass(lavaan::coef(lavaan::cfa(model, sample.cov = as.matrix(s), sample.nobs = n, "
        "bad.marker.crit = 0))))",
        model=TWO,
        s=rows.cov(),
        n=len(rows),
    )
    fit = cfa(TWO, rows.cov(), n_obs=len(rows))
    assert_matches(fit.coefficients, theirs, LAVAAN)
    assert_allclose(fit.fit_measures(), cfa(TWO, rows).fit_measures())


@pytest.mark.parametrize("options", [{}, {"estimator": "MLR", "missing": "ml"}, {"ordered": True}])
def test_nested_models(r, items, options):
    table = lav_test_lrt(plain=cfa(TWO, items, **options), freer=cfa(FREER, items, **options))
    found = table.loc["plain", ["chisq_diff", "df_diff", "p_value"]].to_numpy(float)
    assert_matches(found, lavaans_difference(r, FREER, items, options), DERIVED)


def test_lavaans_scaled_difference_depends_on_the_order_of_items(r, items):
    reordered, options = "E =~ E3 + E4 + E2; N =~ N1 + N3 + N4 + E2; E4 ~~ N1", {"ordered": True}
    table = lav_test_lrt(cfa(TWO, items, **options), cfa(reordered, items, **options))
    assert round(table.chisq_diff.iloc[1], 2) == 5.33
    assert round(lavaans_difference(r, FREER, items, options)[0], 2) == 5.33
    assert round(lavaans_difference(r, reordered, items, options)[0], 2) == 2.10


def lavaans_difference(r, freer, items, options):
    return r(
        f"{FIT}; first <- fit; model <- freer; {FIT}\n"
        "test <- lavaan::lavTestLRT(first, fit)\n"
        "unname(unlist(test[2, c('Chisq diff', 'Df diff', 'Pr(>Chisq)')]))",
        model=TWO,
        freer=freer,
        d=items,
        options=in_r(options),
    )


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({"missing": "ml"}, "regression"),
        ({}, "bartlett"),
        ({"ordered": ["N1", "E4", "E2"], "missing": "pairwise"}, "regression"),
    ],
)
def test_scores(r, items, options, method):
    theirs = r(
        f"{FIT}; unname(lavaan::lavPredict(fit, method = method)[35:45, ])",
        model=TWO,
        d=items.iloc[:150],
        options=in_r(options),
        method=method,
    )
    scores = cfa(TWO, items.iloc[:150], **options).predict(method=method)
    assert_matches(scores.to_numpy()[34:45], theirs, DERIVED)


@pytest.mark.parametrize("ordered", [False, True])
def test_reliability_is_that_of_semtools(r, items, ordered):
    model = "N =~ N1 + N3 + N4; A =~ A2 + A3 + A5"
    theirs = r(
        f"{FIT}; unname(cbind(sapply(semTools::compRelSEM(fit), c), c(semTools::AVE(fit))))",
        model=model,
        d=items,
        options=in_r({"ordered": ordered}),
    )
    found = cfa(model, items, ordered=ordered).reliability()
    assert_matches(found[["omega", "ave"]].to_numpy(), theirs, LAVAAN)


def test_lavaan_shifts_scores_when_a_factor_covaries_with_an_item(r, items):
    model = "N =~ A2 + A3 + A5; N ~~ age"
    theirs = r(f"{FIT}; c(lavaan::lavPredict(fit))", model=model, d=items, options=in_r({}))
    scores = cfa(model, items).scores.N
    assert abs(scores.mean()) < 1e-12 < 0.005 < abs(theirs.mean())
    assert_matches(scores.to_numpy(), theirs - theirs.mean(), LAVAAN)


def test_lavaan_tests_models_that_are_not_nested(r, items):
    other = "N =~ N1 + N3 + N4 + E2; E =~ E3 + E4 + N1"
    p_value = r(
        f"{FIT}; first <- fit; model <- other; {FIT}\n"
        "suppressWarnings(lavaan::lavTestLRT(first, fit))[2, 'Pr(>Chisq)']",
        model=TWO,
        other=other,
        d=items,
        options=in_r({}),
    )
    with pytest.warns(EstimateWarning, match="not nested"):
        table = lav_test_lrt(cfa(TWO, items), cfa(other, items))
    assert 0 <= p_value <= 1
    assert table.p_value.isna().all()


def test_lavaan_gives_estimates_that_no_data_could_settle(r, items):
    model = "N =~ NA*N1 + N3 + N4 + E2"
    assert r(f"{FIT}; lavaan::coef(fit)[[1]]", model=model, d=items, options=in_r({})) != 0
    with pytest.raises(InputError, match=r"not identified.*'N =~ N1'.*'N ~~ N'"):
        cfa(model, items)


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("data", "scales"),
    [
        ("psych::bfi", "split(names(d)[11:20], rep(c('E', 'N'), each = 5))"),
        ("psychTools::ability", "split(names(d), sub('[.].*', '', names(d)))"),
        ("psychTools::epi", "lapply(psychTools::epi.keys[c('E', 'N')], head, 7)"),
        ("psychTools::spi", "lapply(psychTools::spi.keys[c('Consc', 'Neuro')], head, 5)"),
        ("psychTools::sai", "list(f = c('calm', 'secure', 'at.ease', 'tense', 'nervous'))"),
        ("psychTools::msq", "list(f = c('active', 'lively', 'alert'), g = c('sleepy', 'tired'))"),
        ("psych::lsat7", "list(f = names(d))"),
    ],
)
def test_real_questionnaires(r_session, data, scales):
    found = r_session(
        f"""d <- as.data.frame({data})
        scales <- lapply({scales}, sub, pattern = "^-", replacement = "")
        sums <- sapply(scales, paste, collapse = " + ")
        list(d = d[unlist(scales)], model = paste(names(scales), "=~", sums, collapse = ";"))"""
    )
    rows = pd.DataFrame(found["d"]).astype(float).reset_index(drop=True)
    assert_is_lavaans(r_session, found["model"], rows, {"ordered": True, "missing": "pairwise"})
