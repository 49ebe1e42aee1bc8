import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.missing import impute_em, impute_nipals, impute_regression, nipals, normal_em
from tests.missing.test_nipals import AIR, SAME_STEPS, with_gaps

LAVAAN = Tolerance(rtol=1e-4, atol=1e-5, why="lavaan's EM stops at 1e-5")
METHODS = [impute_em, impute_nipals, impute_regression]


def test_nipals_imputation_is_r_s_reconstruction(r):
    code = """x <- as.matrix(x)
    lapply(1:2, function(h) ifelse(is.na(x), nipals::nipals(x, h, fitted = TRUE)$fitted, x))"""
    one, two = r(code, x=AIR)
    assert_matches(impute_nipals(AIR, 1), one, SAME_STEPS)
    enough = AIR.count(axis=1).to_numpy() > 2
    assert_matches(impute_nipals(AIR).to_numpy()[enough], np.asarray(two)[enough], SAME_STEPS)


@pytest.mark.filterwarnings("ignore:.*did not converge")
@pytest.mark.parametrize("ncomp", [1, 2, 3])
def test_nipals_does_not_extrapolate_a_row_with_too_few_values(ncomp):
    flowers, wild, errors = load("iris").iloc[:, :4], [], []
    for seed in range(10):
        gappy = flowers.mask(np.random.default_rng(seed).random(flowers.shape) < 0.2)
        few = gappy.index[gappy.count(axis=1).between(1, ncomp)]
        gappy = gappy.dropna(how="all")
        filled = impute_nipals(gappy, ncomp).loc[few]
        assert ((filled >= gappy.min()) & (filled <= gappy.max())).all(axis=None)
        wild.append(nipals(gappy, ncomp).fitted.min(axis=None))
        guesses = filled, gappy.fillna(gappy.mean()).loc[few]
        errors.append([((x - flowers.loc[few]) ** 2).to_numpy().sum() for x in guesses])
    assert min(wild) < 0  # R's fitted values
    ours, by_means = np.sum(errors, axis=0)
    assert ours < by_means


def test_regression_imputation_is_lm_s_prediction(r):
    code = """filled <- x
    for (i in seq_len(nrow(x))) for (name in names(x)[is.na(x[i, ])]) {
      model <- lm(reformulate(names(x)[!is.na(x[i, ])], name), na.omit(x))
      filled[i, name] <- predict(model, x[i, ])
    }
    filled"""
    assert_matches(impute_regression(AIR), r(code, x=AIR.astype(float)))


@pytest.mark.parametrize("name", ["airquality", "bfi"])
def test_em_matches_lavaan(r, name):
    data = AIR if name == "airquality" else load("bfi").iloc[:500, :10].astype(float)
    code = """fit <- suppressWarnings(lavaan::lavCor(x, missing = "ml", estimator = "ML",
                                            output = "fit"))
    list(mean = unclass(lavaan::fitted(fit)$mean), cov = unclass(lavaan::fitted(fit)$cov),
         loglik = as.numeric(lavaan::logLik(fit)))"""
    fit = normal_em(data)
    assert_matches(
        {"mean": fit.mean, "cov": fit.cov, "loglik": fit.loglik}, r(code, x=data), LAVAAN
    )


def test_em_s_likelihood_and_imputations_follow_their_definitions():
    values = with_gaps(1, 60, 5)
    fit = normal_em(values)
    mean, cov, loglik = fit.mean.to_numpy(), fit.cov.to_numpy(), 0
    for row, completed in zip(values, fit.completed.to_numpy(), strict=True):
        seen = ~np.isnan(row)
        block = cov[np.ix_(seen, seen)]
        loglik += multivariate_normal(mean[seen], block).logpdf(row[seen])
        assert_allclose(completed, mean + cov[:, seen] @ np.linalg.solve(block, (row - mean)[seen]))
    assert fit.loglik == pytest.approx(loglik, rel=1e-12)


def test_em_reaches_the_closed_form_for_one_incomplete_column():
    pair = AIR[["Temp", "Ozone"]].astype(float)
    slope, intercept = np.polyfit(*pair.dropna().to_numpy().T, 1)
    fit = normal_em(pair, tol=1e-13)
    assert fit.mean["Ozone"] == pytest.approx(intercept + slope * pair["Temp"].mean(), rel=1e-10)
    assert fit.cov.loc["Temp", "Ozone"] == pytest.approx(slope * pair["Temp"].var(ddof=0))


@pytest.mark.parametrize("impute", METHODS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6))
def test_observed_values_never_change(impute, seed):
    values = with_gaps(seed, 80, 4) * 1e3 + 1e6
    values.flags.writeable = False
    filled, seen = impute(values).to_numpy(), ~np.isnan(values)
    assert_array_equal(filled[seen], values[seen])
    assert np.isfinite(filled).all()


@pytest.mark.parametrize("impute", METHODS)
def test_any_table_gives_the_same_values_under_its_own_labels(impute):
    expected = impute(AIR)
    odd = AIR.set_axis(["a"] * len(AIR)).set_axis([0, "b c", ("d", 1), None], axis="columns")
    tables = [odd, AIR.convert_dtypes(), AIR.convert_dtypes(dtype_backend="pyarrow")]
    for table in [*tables, pl.from_pandas(AIR), np.asfortranarray(AIR.astype(float))]:
        assert_allclose(impute(table).astype(float), expected)
    assert impute(odd).index.equals(odd.index)
    assert expected["Temp"].dtype == AIR["Temp"].dtype
    assert AIR["Ozone"].isna().sum() == 37


@pytest.mark.parametrize("impute", METHODS)
def test_empty_rows_and_columns_are_named(impute):
    with pytest.raises(InputError, match="rows 4 and 26"):
        impute(AIR.iloc[:, :2])
    with pytest.raises(InputError, match="'Wind' is missing"):
        impute(AIR.assign(Wind=None))


@pytest.mark.parametrize("impute", [impute_em, impute_regression])
def test_a_singular_covariance_is_named(impute):
    with pytest.raises(InputError, match="'Wind', 'Temp' and 'total' fit an exact"):
        impute(AIR.assign(total=AIR["Wind"] + AIR["Temp"]))
    with pytest.raises(InputError, match="impute_nipals"):
        impute(AIR.iloc[:4])


def test_em_warns_of_an_early_stop_and_of_columns_never_seen_together():
    with pytest.warns(EstimateWarning, match="did not converge in 2"):
        assert not normal_em(AIR, maxiter=2).convergence.converged
    apart = pd.DataFrame({"a": [1, 2, 4, None, None, None], "b": [None, None, None, 3, 1, 7]})
    with pytest.warns(EstimateWarning, match="No row has both 'a' and 'b'"):
        normal_em(apart)


def test_the_em_result_pickles_and_shows():
    fit = pickle.loads(pickle.dumps(normal_em(AIR)))
    assert "log-likelihood -2326.697, converged" in repr(fit)
    assert fit.to_frame().columns.tolist() == ["mean", "sd"]
    assert len(fit.plot(Figure().subplots()).images) == 1
