"""The test of fit holds its level where psych's does not."""

import numpy as np
import pytest

from statmine.correlation import asymptotic_covariance, hetcor
from statmine.datasets import load
from statmine.factor import fa

PATTERN = np.kron(np.eye(2), np.array([[0.8], [0.7], [0.6], [0.5]]))
TRUTH = PATTERN @ [[1, 0.3], [0.3, 1]] @ PATTERN.T
np.fill_diagonal(TRUTH, 1)
FEW = load("bfi").iloc[:400, :8]


def sample(kind, random):
    data = random.multivariate_normal(np.zeros(8), TRUTH, 600)
    if kind == "missing":
        return np.where(random.random(data.shape) < 0.2, np.nan, data), {}
    if kind == "ordinal":
        return np.digitize(data + np.linspace(-0.5, 0.5, 8), [-0.5, 0.5]), {"cor": "poly"}
    return data, {"sampling_weights": random.lognormal(0, 0.6, 600)} if kind == "weighted" else {}


def fits(kind, count):
    random = np.random.default_rng(1)
    samples = (sample(kind, random) for _ in range(count))
    return [fa(data, 2, rotate="none", **options) for data, options in samples]


@pytest.mark.parametrize("kind", ["missing", "ordinal", "weighted"])
def test_the_statistic_has_the_mean_of_its_law_and_psychs_has_not(kind):
    found = fits(kind, 15)  # the mean of 15 χ² on 13 df has a standard error of 1.3
    assert np.mean([fit.test.statistic for fit in found]) == pytest.approx(13, abs=3.5)
    assert np.mean([fit.chisq for fit in found]) > 17


@pytest.mark.live_r  # it needs no R, but belongs with the slow sweeps
@pytest.mark.parametrize("kind", ["complete", "missing", "ordinal"])
def test_a_true_model_is_rejected_3_to_8_percent_of_the_time(kind):
    assert 0.03 <= np.mean([fit.p_value < 0.05 for fit in fits(kind, 400)]) <= 0.08


@pytest.mark.parametrize("fm", ["minres", "gls"])
def test_the_statistic_from_an_explicit_jacobian(fm):
    fit = fa(FEW, 2, rotate="none", fm=fm)
    loadings, above = fit.loadings.to_numpy(), np.triu_indices(8, 1)
    steps = np.eye(16).reshape(16, 8, 2) @ loadings.T
    jacobian = np.array([(step + step.T)[above] for step in steps]).T
    rest = np.eye(28) - jacobian @ np.linalg.pinv(jacobian, 1e-8)
    rows = rest @ np.hstack(list(asymptotic_covariance(FEW, use="pairwise").influence()))
    products = rows.T @ rows
    variance = 2 * (np.sum(products**2) - np.sum(np.diag(products) ** 2))
    excess = np.sum((rest @ fit.residuals.to_numpy()[above]) ** 2) - np.trace(products)
    assert fit.test.statistic == pytest.approx(13 + excess * np.sqrt(26 / variance), rel=1e-6)


def test_too_few_factors_are_rejected():
    data, _ = sample("missing", np.random.default_rng(1))
    assert fa(data, 1).p_value < 1e-10


def test_normal_theory_serves_only_where_it_holds():
    numbers = FEW.astype(float).dropna()
    for fit in (fa(numbers, 2, fm="ml"), fa(numbers.corr(), 2, n_obs=len(numbers))):
        assert fit.p_value == fit.normal_p_value
        assert "Likelihood-ratio test that 2" in str(fit)
    assert fa(hetcor(numbers), 2).p_value == pytest.approx(fit.normal_p_value, rel=1e-4)
    weights = 1 + np.arange(len(numbers)) % 3
    for matrix in (hetcor(FEW), hetcor(numbers, sampling_weights=weights)):
        fit = fa(matrix, 2)
        assert np.isnan(fit.p_value)
        assert fit.normal_p_value > 0
        assert "no valid test of fit: that needs the raw data" in str(fit)
