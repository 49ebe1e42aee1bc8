"""Survey weights, the rules for frequencies, and the asymptotic covariance."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from statmine import InputError
from statmine.correlation import (
    asymptotic_covariance,
    hetcor,
    hetcor_bootstrap,
    polychor,
    polyserial,
)
from statmine.datasets import load
from tests.correlation import oracle

ITEMS = ["A1", "A2", "A3"]


@pytest.fixture(scope="module")
def survey():
    data = load("bfi")[[*ITEMS, "age", "C1"]].iloc[:200].astype(float).reset_index(drop=True)
    data["A1"], data["A2"], data["A3"] = data.A1.clip(1, 3), data.A2.clip(4), 1.0 * (data.A3 > 3)
    data.loc[:30, "A2"] = data.loc[20:60, "C1"] = np.nan
    return data.assign(w=100.5 + 150 * (np.arange(200) * 7 % 11))


@pytest.mark.parametrize("missing", ["listwise", "pairwise"])
def test_estimates_and_covariance_are_lavaans(r, survey, missing):
    expected = r(
        """fit <- lavaan::lavCor(d, ordered = c("A1", "A2", "A3"), missing = missing,
            sampling.weights = "w", se = "robust.sem", estimator = "DWLS", output = "fit")
        gamma <- unclass(lavaan::lavInspect(fit, "gamma"))
        kept <- grep("^A.[|]|^A.~~A", rownames(gamma))
        list(gamma = unname(gamma[kept, kept]),
            cor = unname(cov2cor(unclass(lavaan::lavInspect(fit, "sampstat")$cov))))""",
        d=survey,
        missing=missing,
    )
    use = missing.replace("listwise", "complete")
    found = asymptotic_covariance(
        survey, ordinal=ITEMS, use=use, sampling_weights="w", mimic="lavaan"
    )
    table, matrix = found.to_frame(), found.matrix(margins=True)
    kept = np.flatnonzero(table.x.isin(ITEMS) & (table.y.isin(ITEMS) | table.y.isna()))
    assert_allclose(found.correlations, expected["cor"], atol=1e-6)
    assert_allclose(found.n_obs * matrix[np.ix_(kept, kept)], expected["gamma"], atol=1e-5)
    assert_allclose(table.std_error**2, matrix.diagonal())


@pytest.mark.parametrize("method", ["two-step", "closed-form"])
def test_influence_is_the_effect_of_a_rows_weight(survey, method):
    data, counts = survey[["A1", "age", "C1"]], np.full(200, 10_000)
    options = {"ordinal": "A1", "use": "pairwise", "polyserial": method}
    (influence,) = asymptotic_covariance(data, weights=counts, **options).influence()
    before = hetcor(data, weights=counts, **options).to_frame().estimate
    for row in (0, 25, 70, 100):
        after = hetcor(data, weights=counts + 10 * (data.index == row), **options)
        change = (after.to_frame().estimate - before) / 10
        assert_allclose(influence[:, row] / 100, change, rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("thresholds", ["pair", "column"])
def test_so_it_is_for_a_table_that_fits_exactly(thresholds):
    cells = oracle.cell_probabilities(0.5, np.array([-1, 0.5]), np.array([0, 1, 1.5]))
    cells = np.block([[cells, cells.sum(1)[:, None] / 3], [cells.sum(0) / 2, 0.1]])
    counts = np.rint(1e7 * cells.ravel())
    data = pd.DataFrame(product([1, 2, 3, np.nan], [1, 2, 3, 4, np.nan]))
    options = {"ordinal": "all", "use": "pairwise", "thresholds": thresholds}
    (influence,) = asymptotic_covariance(data, weights=counts, **options).influence()
    before = hetcor(data, weights=counts, **options).raw[0][1]
    after = [hetcor(data, weights=counts + 100 * more, **options).raw[0][1] for more in np.eye(20)]
    change = (np.array(after) - before) / 100
    assert_allclose(influence[0] / np.sqrt(counts), change, rtol=1e-3, atol=1e-10)


def test_sampling_weights_have_no_unit(survey):
    options = {"ordinal": ITEMS, "use": "pairwise"}
    fit = hetcor(survey, sampling_weights="w", **options)
    again = hetcor(survey.drop(columns="w"), sampling_weights=survey.w / 1e6, **options)
    assert_allclose(fit.std_errors, again.std_errors)
    joint = asymptotic_covariance(survey, sampling_weights="w", **options)
    assert_allclose(fit.to_frame().std_error ** 2, joint.matrix().diagonal())
    assert fit.n_obs.loc["A2", "C1"] == survey[["A2", "C1"]].notna().all(axis=1).sum()
    assert fit.tests.isna().all(axis=None)
    assert "200 rows with sampling weights" in repr(fit)
    pair = polychor(survey.A1, survey.A2, sampling_weights=survey.w)
    assert_allclose(pair.std_error, fit.std_errors.A1.A2)
    assert pair.n_obs == fit.n_obs.A1.A2
    mixed = polyserial(survey.age, survey.A3, method="two-step", sampling_weights=survey.w)
    assert_allclose([mixed.rho, mixed.std_error], [fit.raw.age.A3, fit.std_errors.age.A3])


def test_the_bootstrap_keeps_each_rows_weight(survey):
    data = survey[["A1", "A2", "C1", "w"]]
    options = {"ordinal": ["A1", "A2"], "sampling_weights": "w"}
    drawn = hetcor_bootstrap(data, replicates=200, seed=1, **options).to_frame()
    table = hetcor(data, **options).to_frame()
    assert_allclose(drawn.estimate, table.estimate)
    assert_allclose(drawn.std_error, table.std_error, rtol=0.2)


def test_frequencies_are_repeated_rows(survey):
    data, counts = survey.drop(columns="w"), 1 + np.arange(200) % 3
    found = asymptotic_covariance(data, ordinal=ITEMS, weights=counts)
    repeated = asymptotic_covariance(data.loc[data.index.repeat(counts)], ordinal=ITEMS)
    assert_allclose(found.matrix(margins=True), repeated.matrix(margins=True), atol=1e-10)
    fit = hetcor(data, use="pairwise", weights=counts)
    for shown in repr(fit), fit._repr_html_():
        assert "200 rows, whose weights count as 399 observations" in shown


def test_refusals(survey):
    for call in (
        lambda: hetcor(survey, weights="w"),
        lambda: polychor(survey.A1, survey.A2, weights=survey.w),
        lambda: polyserial(survey.age, survey.A2, weights=survey.w),
    ):
        with pytest.raises(InputError, match=r"not whole numbers.*`sampling_weights`"):
            call()
    for options, message in (
        ({"weights": "w"}, "not both"),
        ({"ml": True}, "no standard errors"),
        ({"sampling_weights": -survey.w}, "`sampling_weights` is negative"),
        ({"sampling_weights": "v"}, "`sampling_weights` names 'v'"),
    ):
        with pytest.raises(InputError, match=message):
            hetcor(survey, **{"sampling_weights": "w"} | options)
    assert_allclose(
        hetcor(survey, weights="w", std_err=False).raw, hetcor(survey, sampling_weights="w").raw
    )


def test_least_eigenvalue(survey):
    fit = hetcor(survey[["A1", "age"]])
    assert_allclose(fit.least_eigenvalue, 1 - abs(fit.raw.A1.age))
    assert f"Least eigenvalue = {fit.least_eigenvalue:.4g}" in repr(fit)
