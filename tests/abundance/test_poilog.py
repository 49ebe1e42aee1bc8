import itertools

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.tools.numdiff import approx_hess3

from r_compat import Tolerance, assert_matches
from statmine import abundance as ab
from statmine.datasets import load

POILOG = Tolerance(rtol=1e-4, why="poilog's quadrature, where it works")


def exact_log(k, mu, sigma):
    """By Gauss-Legendre quadrature at 25 digits, on panels that double in width from the peak."""
    with mp.workdps(25):
        variance = mp.mpf(sigma) ** 2
        peak = mu + k * variance - mp.lambertw(variance * mp.exp(mu + k * variance)).real
        width = min(1 / mp.sqrt(mp.exp(peak) + 1 / variance), 1)

        def height(x):
            return k * x - mp.exp(x) - (x - mu) ** 2 / (2 * variance)

        top, panels = height(peak), [peak]
        for step in (width, -width):
            while height(peak + step / 2) > top - 45:
                panels.append(peak + step)
                step *= 2
        area = mp.quad(lambda x: mp.exp(height(x) - top), sorted(panels), method="gauss-legendre")
        return float(top + mp.log(area / mp.sqrt(2 * mp.pi * variance)) - mp.loggamma(k + 1))


@pytest.mark.parametrize("sigma", [0.01, 0.3, 1, 2.5, 5, 8, 30])
def test_probabilities_match_mpmath(sigma):
    for k, mu in itertools.product([0, 1, 2, 9, 100, 12_345, 1_000_000], [-10, 0.5, 13.8]):
        exact = exact_log(k, mu, sigma)
        # Beyond exp(-1000), only the log can be held, and its own precision is the limit.
        assert ab.dpoilog(k, mu, sigma, log=True) == pytest.approx(exact, abs=1e-10, rel=1e-13)


def test_right_where_poilog_is_16_percent_off(r):
    assert r("poilog::dpoilog(2, -10, 2.5)") == pytest.approx(4.30986e-5, rel=1e-5)
    assert np.exp(exact_log(2, -10, 2.5)) == pytest.approx(3.72701e-5, rel=1e-5)
    assert ab.dpoilog(2, -10, 2.5) == pytest.approx(np.exp(exact_log(2, -10, 2.5)), rel=1e-10)


def test_distribution_matches_r(r):
    k = np.arange(60)
    assert_matches(ab.dpoilog(k, 1, 1.5), r("poilog::dpoilog(0:59, 1, 1.5)"), POILOG)
    assert_matches(ab.ppoilog(k, 1, 1.5), r("sads::ppoilog(0:59, 1, 1.5)"), POILOG)


@given(st.floats(-30, 6), st.floats(0, 8))
def test_distribution_function_sums_the_probabilities(mu, sigma):
    k = np.arange(300)
    chances = ab.dpoilog(k, mu, sigma)
    assert ab.ppoilog(k, mu, sigma) == pytest.approx(np.cumsum(chances), rel=1e-10, abs=1e-280)
    upper = ab.ppoilog(k, mu, sigma, lower_tail=False)
    assert upper[:-1] == pytest.approx(upper[1:] + chances[1:], rel=1e-10, abs=1e-280)
    assert upper[0] + chances[0] == pytest.approx(1, rel=1e-12)


def test_no_spread_is_poisson():
    k = np.arange(40)
    assert ab.dpoilog(k, 2, 0) == pytest.approx(stats.poisson.pmf(k, np.exp(2)), rel=1e-12, abs=0)


def test_shapes_and_labels_come_back():
    assert isinstance(ab.dpoilog(3, 0, 1), float)
    assert ab.ppoilog([[1, 2], [3, 4]], 0, 1).shape == (2, 2)
    assert ab.dpoilog(pd.Series([1, 2], ["a", "b"]), 0, 1).index.tolist() == ["a", "b"]
    assert ab.dpoilog([], 0, 1).shape == ab.ppoilog([], 0, 1).shape == (0,)


def test_draws_follow_the_distribution():
    draws = ab.rpoilog(100_000, 0, 1.5, nu=2, keep0=True, seed=1)
    chances = ab.dpoilog(np.arange(20), np.log(2), 1.5)
    expected = 100_000 * np.append(chances, 1 - chances.sum())
    assert stats.chisquare(np.bincount(np.minimum(draws, 20)), expected).pvalue > 0.01
    assert ab.rpoilog(100_000, 0, 1.5, nu=2, seed=1).tolist() == draws[draws > 0].tolist()


@pytest.mark.parametrize("keep0", [False, True])
def test_a_seed_gives_poilogs_draws(r, keep0):
    theirs = r("set.seed(3); poilog::rpoilog(40, 1, 3, 0.5, keep0 = k)", k=keep0)
    assert_matches(ab.rpoilog(40, 1, 3, nu=0.5, keep0=keep0, seed=3), theirs)
    theirs = r("set.seed(3); unname(poilog::rbipoilog(40, 0, 1, 2, 3, -0.4, 0.5, 2, keep0 = k))")
    assert_matches(ab.rbipoilog(40, 0, 1, 2, 3, -0.4, nu1=0.5, nu2=2, keep0=keep0, seed=3), theirs)
    assert ab.rbipoilog(0, 0, 1, 2, 3, 0).shape == (0, 2)


def test_bivariate_probabilities_match_poilog(r):
    k1, k2 = np.array([0, 1, 0, 5, 40, 3]), np.array([0, 0, 2, 7, 25, 30])
    expected = r("poilog::dbipoilog(k1, k2, 0.5, 1, 1.2, 1.8, 0.6)", k1=k1, k2=k2)
    assert_matches(ab.dbipoilog(k1, k2, 0.5, 1, 1.2, 1.8, 0.6), expected, POILOG)


@given(st.integers(0, 2000), st.integers(0, 50), st.floats(0.2, 4), st.floats(-1, 1))
def test_bivariate_identities(k1, k2, sigma, rho):
    swapped = ab.dbipoilog(k2, k1, 1, -1, 2, sigma, rho)
    assert ab.dbipoilog(k1, k2, -1, 1, sigma, 2, rho) == pytest.approx(
        swapped, rel=1e-10, abs=1e-300
    )
    product = ab.dpoilog(k1, -1, sigma) * ab.dpoilog(k2, 1, 2)
    assert ab.dbipoilog(k1, k2, -1, 1, sigma, 2, 0) == pytest.approx(product, rel=1e-10, abs=1e-300)
    # With equal rates, the total is Poisson-lognormal and is split binomially.
    split = ab.dpoilog(k1 + k2, np.log(2), sigma) * stats.binom.pmf(k1, k1 + k2, 0.5)
    assert ab.dbipoilog(k1, k2, 0, 0, sigma, sigma, 1) == pytest.approx(
        split, rel=1e-10, abs=1e-290
    )


@pytest.mark.parametrize(("name", "rows"), [("BCI", [1, 2]), ("BCI", [5, 35]), ("mite", [1, 8])])
def test_bivariate_fit_matches_poilog(r, name, rows):
    x, y = load(name).loc[rows].to_numpy()
    code = "suppressWarnings(poilog::bipoilogMLE(cbind(x, y)[x + y > 0, ]))['par']"
    theirs, fit = r(code, x=x, y=y), ab.bipoilog_fit(x, y)
    assert_matches(
        fit.params.to_numpy(), theirs["par"].to_numpy(), Tolerance(atol=2e-3, why="optim")
    )
    seen = x + y > 0
    chances = ab.dbipoilog(x[seen], y[seen], *theirs["par"]) / (
        1 - ab.dbipoilog(0, 0, *theirs["par"])
    )
    assert -1e-9 <= fit.loglik - np.log(chances).sum() < 1e-3


def test_bivariate_fit_recovers_a_simulated_community():
    truth = [0, 0.5, 1.2, 1.0, -0.4]
    fit = ab.bipoilog_fit(*ab.rbipoilog(1500, *truth, seed=1).T)
    assert (abs(fit.params - truth) < 3 * fit.std_errors).all()
    assert (fit.std_errors < 0.1).all()
    assert fit.diversity == pytest.approx(1500, rel=0.05)


def test_identical_samples_lie_on_the_boundary():
    counts = load("mite").iloc[0]
    with pytest.warns(UserWarning, match="boundary"):
        fit = ab.bipoilog_fit(counts, counts)
    assert (fit.rho, fit.on_boundary) == (1, True)
    assert fit.std_errors.isna().all()


def test_bivariate_fit_reports_no_search_bound():
    heavy = np.repeat([1, 2, 3, 40, 900], [40, 3, 1, 1, 1])
    with pytest.warns(UserWarning, match="keeps rising"):
        fit = ab.bipoilog_fit(np.r_[heavy, 0 * heavy], np.r_[0 * heavy, heavy])
    assert fit.diversity == np.inf
    assert fit.params.isna().all()


def test_bivariate_standard_errors_are_those_of_the_observed_information():
    x, y = ab.rbipoilog(400, 0.5, 1.0, 1.2, 1.5, 0.6, seed=3).T
    fit, seen = ab.bipoilog_fit(x, y), x + y > 0

    def loglik(params):
        chances = ab.dbipoilog(x[seen], y[seen], *params) / (1 - ab.dbipoilog(0, 0, *params))
        return np.log(chances).sum()

    information = -approx_hess3(fit.params.to_numpy(), loglik, 1e-3)
    expected = np.sqrt(np.diag(np.linalg.inv(information)))
    assert_matches(fit.std_errors, expected, Tolerance(rtol=1e-3, why="finite differences"))
