import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.missing import nipals

SAME_STEPS = Tolerance(rtol=1e-8, atol=1e-9, why="R's own iterates, with other rounding")
AIR = load("airquality").iloc[:, :4]
IRIS = load("iris").iloc[:, :4]
FIELDS = """
fields <- function(f) list(eig = f$eig, scores = unname(f$scores), loadings = unname(f$loadings),
                           r2 = f$R2, iter = f$iter)
"""


def fields(fit):
    return {
        name: getattr(fit, name).to_numpy() for name in ["eig", "scores", "loadings", "r2", "iter"]
    }


def with_gaps(seed, n_rows, n_columns):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, n_columns)).cumsum(axis=1)
    gaps = rng.random(values.shape) < 0.12
    gaps[:3], gaps[np.arange(n_rows), rng.integers(n_columns, size=n_rows)] = False, False
    return np.where(gaps, np.nan, values)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({}, ""),
        ({"scale": False}, ", scale = FALSE"),
        ({"center": False}, ", center = FALSE"),
        ({"gramschmidt": False}, ", gramschmidt = FALSE"),
        ({"startcol": 2, "tol": 1e-10}, ", startcol = 3, tol = 1e-10"),
    ],
    ids=["default", "unscaled", "uncentred", "oblique", "start"],
)
def test_airquality_takes_the_steps_of_r(r, options, arguments):
    expected = r(f"{FIELDS} fields(nipals::nipals(as.matrix(x){arguments}))", x=AIR)
    assert_matches(fields(nipals(AIR, **options)), expected, SAME_STEPS)


def test_fitted_values_and_scaling_match_r(r):
    code = "nipals::nipals(as.matrix(x), 2, fitted = TRUE)[c('fitted', 'center', 'scale')]"
    fit = nipals(AIR, 2)
    ours = {"fitted": fit.fitted, "center": fit.center, "scale": fit.scale}
    assert_matches(ours, r(code, x=AIR), SAME_STEPS)


def test_questionnaire_and_complete_data_match_r(r):
    tables = [load("bfi").iloc[:300, :25].astype(float), load("mtcars")]
    code = f"{FIELDS} lapply(tables, function(x) fields(nipals::nipals(as.matrix(x), 4)))"
    assert_matches([fields(nipals(x, 4)) for x in tables], r(code, tables=tables), SAME_STEPS)


def test_generated_tables_match_r(r):
    tables = [with_gaps(seed, 8 + 2 * seed, 4 + seed * 7 % 13) for seed in range(25)]
    code = f"{FIELDS} lapply(tables, function(x) fields(nipals::nipals(x, 2)))"
    assert_matches([fields(nipals(x, 2)) for x in tables], r(code, tables=tables), SAME_STEPS)


def test_small_units_converge_where_r_stops_at_once(r):
    small = IRIS * 1e-5
    exact = np.linalg.svd(small - small.mean(), compute_uv=False)
    theirs = r("nipals::nipals(as.matrix(x), scale = FALSE)$eig", x=small)
    assert abs(theirs[1] / exact[1] - 1) > 0.02
    assert_allclose(nipals(small, scale=False).eig, exact, rtol=1e-6)


def test_large_units_converge():
    assert nipals(AIR * 1e15, scale=False).converged.all()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(10, 40), st.integers(2, 5))
def test_complete_data_give_the_singular_value_decomposition(seed, n_rows, n_columns):
    values = np.random.default_rng(seed).normal(size=(n_rows, n_columns)) * 3.0 ** np.arange(
        n_columns
    )
    fit = nipals(values, scale=False, tol=1e-16)
    assert_allclose(fit.eig, np.linalg.svd(values - values.mean(axis=0), compute_uv=False))
    assert_allclose(fit.fitted, values, atol=1e-6)
    assert fit.r2.sum() == pytest.approx(1)


def test_components_of_incomplete_data_are_orthonormal():
    fit = nipals(AIR)
    for matrix in (fit.scores, fit.loadings):
        assert_allclose(matrix.T @ matrix, np.eye(4), atol=1e-10)


def test_a_component_that_does_not_converge_is_named(r):
    with pytest.warns(EstimateWarning, match="PC1 and PC2 did not converge in 3 iter") as caught:
        fit = nipals(AIR, 2, maxiter=3)
    assert len(caught) == 1
    code = f"{FIELDS} fields(suppressWarnings(nipals::nipals(as.matrix(x), 2, maxiter = 3)))"
    assert_matches(fields(fit), r(code, x=AIR), SAME_STEPS)
    assert "Not converged: PC1 PC2" in repr(fit)


def test_components_stop_when_nothing_is_left_where_r_returns_rounding(r):
    three = IRIS.iloc[[0, 59, 119]]
    assert r("nipals::nipals(as.matrix(x))$eig < 1e-12", x=three).tolist() == [False, False, True]
    assert nipals(three).ncomp == 2
    with pytest.warns(EstimateWarning, match="only 2 of the 3"):
        nipals(three, 3)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (AIR.assign(Wind=np.nan), {}, "Every value of 'Wind' is missing"),
        (AIR.iloc[:, :2], {}, "Every value is missing in rows 4 and 26"),
        (AIR.assign(Wind=1), {}, "'Wind' do not vary"),
        (AIR.assign(Wind=np.inf), {}, "'Wind' is infinite"),
        (AIR * 1e-200, {}, "Rescale"),
        (AIR * 1e200, {}, "Rescale"),
        (load("iris"), {}, "'Species' must be numeric"),
        (AIR.iloc[:1], {}, "at least 2 rows"),
        (pd.DataFrame(), {}, "at least 1 column"),
        (np.ones((4, 2)), {"scale": False}, "No column"),
        (AIR, {"ncomp": 5}, "`ncomp`"),
        (AIR, {"startcol": 4}, "`startcol`"),
        (AIR, {"scale": "no"}, "`scale`"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(InputError, match=message):
        nipals(data, **options)


def test_the_result_keeps_labels_pickles_and_shows():
    cars = load("mtcars")
    fit = pickle.loads(pickle.dumps(nipals(cars, 2)))
    assert fit.scores.index.equals(cars.index)
    assert fit.fitted.columns.equals(cars.columns)
    assert "32 rows and 11 columns" in repr(fit)
    assert "cumulative_r2" in fit._repr_html_()
    assert fit.plot(Figure().subplots()).get_yticklabels()[0].get_text() == "mpg"
