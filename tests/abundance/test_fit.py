import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning
from statmine import abundance as ab
from statmine.datasets import load
from tests.abundance.samples import ARTICLE, MODELS, simulate

limits_allowed = pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")
LOG_PMF = {
    "homog": stats.poisson.logpmf,
    "geom": lambda k, mean: stats.geom.logpmf(k + 1, 1 / (1 + mean)),
    "gamma": lambda k, mean, shape: stats.nbinom.logpmf(k, shape, shape / (shape + mean)),
    "lognorm": lambda k, mu, sigma2: ab.dpoilog(k, mu, math.sqrt(sigma2), log=True),
    "yule": lambda k, rho: stats.yulesimon.logpmf(k + 1, rho),
}


def conditional(model, counts, *params):
    logs = LOG_PMF[model](np.append(0, counts[counts > 0]), *params)
    return (logs[1:] - np.log(-np.expm1(logs[0]))).sum()


def full(model, counts, diversity, *params):
    k, m = np.unique(counts[counts > 0], return_counts=True)
    k, m = np.append(0, k), np.append(diversity - m.sum(), m)
    orderings = special.gammaln(diversity + 1) - special.gammaln(m + 1).sum()
    return orderings + m @ LOG_PMF[model](k, *params)


def best(loglik, start):
    options = {"xatol": 1e-6, "fatol": 1e-9}
    return -optimize.minimize(
        lambda p: -loglik(*p), start, method="Nelder-Mead", options=options
    ).fun


@pytest.mark.parametrize("model", MODELS)
def test_full_fit_and_interval_follow_their_definitions(model):
    counts = simulate(model, 300, np.random.default_rng(1))
    fit = ab.pam_fit(counts, model)
    low, high = fit.diversity_interval()

    def profile(diversity):
        return best(lambda *params: full(model, counts, diversity, *params), fit.params)

    assert fit.loglik == pytest.approx(full(model, counts, fit.diversity, *fit.params), abs=1e-8)
    assert max(map(profile, fit.diversity + np.arange(-1, 2))) == pytest.approx(
        fit.loglik, abs=1e-8
    )
    inside = [fit.loglik - profile(d) < 1.920729 for d in (low - 1, low, high, high + 1)]
    assert inside == [False, True, True, False]
    k = np.arange(30)
    assert fit.sad(k).to_numpy() == pytest.approx(np.exp(LOG_PMF[model](k, *fit.params)), rel=1e-10)


@pytest.mark.parametrize("likelihood", ["conditional", "full"])
@pytest.mark.parametrize("model", MODELS)
def test_parameter_intervals_end_where_the_profile_has_dropped(model, likelihood):
    counts = simulate(model, 300, np.random.default_rng(2))
    fit = ab.pam_fit(counts, model, likelihood=likelihood)
    function, start = conditional, fit.params.tolist()
    if likelihood == "full":
        function, start = full, [fit.diversity, *start]
    top = best(lambda *p: function(model, counts, *p), start)
    for at, ends in enumerate(fit.confint(0.9).to_numpy()[1:], len(start) - len(fit.params)):
        for end in ends:

            def fixed(*p, at=at, end=end):
                return function(model, counts, *p[:at], end, *p[at:])

            value = best(fixed, np.delete(start, at)) if len(start) > 1 else fixed()
            assert top - value == pytest.approx(stats.chi2.ppf(0.9, 1) / 2, abs=1e-6)


@limits_allowed
@pytest.mark.parametrize("name", ["BCI", "mite"])
def test_lognormal_likelihood_is_never_worse_than_poilogs(r, name):
    table = load(name)
    table.loc[0] = table.sum()
    code = """t(apply(d, 1, function(x) {
        fit <- suppressWarnings(poilog::poilogMLE(x[x > 0])); unname(c(fit$par, fit$logLval)) }))"""
    theirs = np.asarray(r(code, d=table.to_numpy()))
    fits = ab.pam_fit(table, "lognorm", likelihood="conditional")
    for counts, fit, (mu, sigma, loglik) in zip(table.to_numpy(), fits.fits, theirs, strict=True):
        exact = conditional("lognorm", counts, mu, sigma**2)
        assert fit.loglik >= exact - 1e-9
        if abs(exact - loglik) < 1e-3 and not fit.on_boundary:  # poilog's quadrature was sound
            assert fit.loglik == pytest.approx(loglik, abs=0.01)
    pooled = [fits[0].params.mu, math.sqrt(fits[0].params.sigma2)]
    assert_matches(pooled, theirs[-1, :2], Tolerance(atol=2e-3, why="optim stops early"))


@limits_allowed
@pytest.mark.parametrize("name", ["BCI", "mite"])
def test_fits_match_sads(r, name):
    totals = load(name).sum().to_numpy()
    code = """suppressWarnings(lapply(list(
        geom = sads::fitgeom(x), lognorm = sads::fitpoilog(x), series = sads::fitls(x),
        gamma = sads::fitnbinom(x, start.value = c(0.3, mean(x)))), function(fit) -fit@min))"""
    theirs = r(code, x=totals.astype(float))
    ours = ab.compare_models(totals, likelihood="conditional").fits
    assert ours["geom"].loglik == pytest.approx(theirs["geom"], abs=1e-8)
    assert ours["lognorm"].loglik == pytest.approx(theirs["lognorm"], abs=1e-3)
    # sads stops short of the gamma model's maximum on mite, so find that apart.
    top = best(lambda *logs: conditional("gamma", totals, *np.exp(logs)), [4, -1])
    assert ours["gamma"].loglik == pytest.approx(top, abs=1e-6)
    assert ours["gamma"].loglik >= max(theirs["gamma"], theirs["series"]) - 1e-9


def test_bci_totals():
    fit = ab.pam_fit(load("BCI").sum(), "lognorm")
    assert fit.diversity == 239
    assert [*fit.params, fit.loglik] == pytest.approx([2.940705, 3.785312, -319.082717], abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_interval_coverage(model):
    random = np.random.default_rng(3)
    fits = ab.pam_fit(np.array([simulate(model, 300, random) for _ in range(200)]), model)
    low, high = fits.diversity_interval().to_numpy().T
    assert stats.binomtest(int(((low <= 300) & (high >= 300)).sum()), 200, 0.95).pvalue > 0.01


abundances = st.integers(1, 6) | st.integers(1, 300) | st.integers(1, 10**9)
tables = st.dictionaries(
    abundances, st.integers(1, 8) | st.integers(1, 10**6), min_size=1, max_size=6
)


@limits_allowed
@given(tables.filter(lambda table: max(table) > 1), st.sampled_from(["full", "conditional"]))
def test_any_table_gives_nested_likelihoods_and_intervals_around_the_estimate(table, likelihood):
    counts = ab.frequency_counts(table)
    fits = {model: ab.pam_fit(counts, model, likelihood=likelihood) for model in MODELS}
    for fit in fits.values():
        frame = fit.to_frame()
        assert fit.convergence.converged
        assert (frame.conf_low <= frame.estimate).all()
        assert (frame.estimate <= frame.conf_high).all()
        assert frame.conf_low.diversity >= sum(table.values())
    for wide, narrow in [("gamma", "geom"), ("gamma", "homog"), ("lognorm", "homog")]:
        assert fits[wide].loglik >= fits[narrow].loglik - 1e-6 - 1e-12 * abs(fits[narrow].loglik)


@pytest.mark.parametrize("model", ["gamma", "lognorm"])
@pytest.mark.parametrize("counts", [[7], [3, 3, 4, 4, 5]])
def test_even_counts_give_the_poisson_limit(model, counts):
    with pytest.warns(EstimateWarning, match="no more than Poisson"):
        fit = ab.pam_fit(counts, model)
    assert fit.diversity == len(counts)
    assert fit.loglik == pytest.approx(
        full("homog", np.array(counts), len(counts), np.mean(counts))
    )
    assert fit.params.iloc[1] == {"gamma": math.inf, "lognorm": 0}[model]


def test_heavy_tail_gives_the_power_law_limit():
    counts = np.repeat([1, 2, 3, 900, 50_000], [40, 3, 1, 1, 1])
    with pytest.warns(EstimateWarning, match="keeps rising"):
        fit = ab.pam_fit(counts, "lognorm", likelihood="conditional")
    sibuya = best(lambda index: np.log(abs(special.binom(index, counts))).sum(), [0.7])
    assert fit.loglik == pytest.approx(sibuya, abs=1e-7)
    assert (fit.diversity, *fit.params) == (math.inf, -math.inf, math.inf)
    assert fit.sad([0, 1]).tolist() == [1, 0]


def test_a_table_is_fitted_row_by_row():
    table = pd.DataFrame([ARTICLE, 0 * ARTICLE, ARTICLE > 0, 2 * ARTICLE], list("abcd"), dtype=int)
    with pytest.warns(EstimateWarning, match="seen twice in rows 'b' and 'c'"):
        fits = ab.pam_fit(table, "yule")
    frame = pickle.loads(pickle.dumps(fits)).to_frame()
    assert frame.loc["a", ["diversity", "conf_low", "conf_high"]].tolist() == [91, 62, 140]
    assert frame.loc[["b", "c"]].isna().all(axis=None)
    assert repr(fits["d"]) == repr(ab.pam_fit(2 * ARTICLE, "yule"))


def test_cost_does_not_follow_the_diversity_or_the_largest_count():
    counts = ab.frequency_counts({1: 10**10, 2: 5 * 10**9, 10**12: 1})
    mean = (2e10 + 1e12) / (1.5e10 + 1) - 1  # a zero-truncated geometric count is one more
    fit = ab.pam_fit(counts, "geom", likelihood="conditional")
    assert fit.params["mean"] == pytest.approx(mean, rel=1e-9)


@limits_allowed
@pytest.mark.parametrize("singletons", [600, 200_000])
def test_no_mixture_beats_poisson_on_singletons_and_doubletons(singletons):
    counts = ab.frequency_counts({1: singletons, 2: 3})
    fit = ab.pam_fit(counts, "lognorm", likelihood="conditional")
    poisson = conditional("homog", np.repeat([1, 2], [singletons, 3]), 6 / singletons)
    assert fit.params.sigma2 == 0
    assert fit.loglik == pytest.approx(poisson, abs=1e-3)
    # The power-law limit is lower by about 3 log 2 = 2.08, between the cut-offs for these levels.
    assert fit.confint(0.95).conf_high.sigma2 < math.inf == fit.confint(0.97).conf_high.sigma2
