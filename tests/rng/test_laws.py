"""Each law against R, with the uniform value that follows it to show that the streams agree."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from r_compat import EXACT, Tolerance, assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.rng import RRandom

LAST_BITS = Tolerance(rtol=1e-12, atol=1e-300, why="the order of products, and two maths libraries")
# Both sides of each point at which an algorithm, or its set of constants, changes.
REGIMES = {
    "rnorm": [(1, 2)],
    "rexp": [(2.5,)],
    "rgamma": [(a, 3) for a in (0, 0.01, 0.999, 1, 1.5, 3.686, 3.7, 13.022, 13.1, 1e6)],
    "rchisq": [(0,), (1,), (7,), (3, 0), (3, 2), (0, 40)],
    "rt": [(0.5,), (7,), (np.inf,), (4, 0), (4, 1.5)],
    "rbeta": [
        *[(0.5, 0.5), (1, 1), (0.2, 3), (3, 0.2), (1, 4), (2, 2), (5, 2), (2, 50)],
        *[(1e-3, 2e-3), (0, 0), (0, 1), (1, 0), (2, 3, 1)],
    ],
    "rpois": [(mean,) for mean in (0, 0.1, 9.99, 10, 14, 100, 1e5, 1e12)],
    "rbinom": [
        *[(0, 0.5), (5, 0), (5, 1), (1, 0.5), (20, 0.9), (59, 0.5), (60, 0.5), (100, 0.31)],
        *[(1000, 0.7), (1e6, 0.2), (1e8, 0.5), (1e9, 1e-8)],
    ],
}
CARS = load("mtcars")


def compare(r, law, parameters, n, seed=7):
    """The last draws, the mean of all, and the next uniform value."""
    names = dict(zip("abc", map(np.float64, parameters), strict=False))
    code = (
        f"set.seed({seed}); x <- {law}({n}, {', '.join(names)}); c(tail(x, 3), mean(x), runif(1))"
    )
    random = RRandom(seed)
    values = getattr(random, law)(n, *parameters)
    assert_matches([*values[-3:], values.mean(), *random.runif(1)], r(code, **names), LAST_BITS)


@pytest.mark.parametrize("law", REGIMES)
def test_every_regime_matches_r(r, law):
    for parameters in REGIMES[law]:
        compare(r, law, parameters, 40_000)


@pytest.mark.live_r
@pytest.mark.parametrize("law", REGIMES)
def test_long_streams_match_r(r_session, law):
    for parameters in REGIMES[law]:
        compare(r_session, law, parameters, 1_000_000, seed=11)


@pytest.mark.live_r
def test_parameters_that_change_with_every_draw_match_r(r_session):
    generator, n = np.random.default_rng(1), 300_000
    a, b = 10 ** generator.uniform(-2, 3, (2, n))
    size, prob = np.floor(10 ** generator.uniform(0, 6, n)), generator.random(n)
    for law, parameters in [
        *[("rexp", [a]), ("rgamma", [a, b]), ("rchisq", [a, b]), ("rt", [a + 1])],
        *[("rbeta", [a, b]), ("rpois", [a]), ("rbinom", [size, prob])],
    ]:
        compare(r_session, law, parameters, n)


def test_one_stream_runs_through_single_draws_and_recycled_parameters(r):
    expected = r(
        """set.seed(2)
        c(replicate(8, c(rpois(1, 30), sample(9, 1), rgamma(1, 2), rbinom(1, 90, 0.5))),
          rpois(5, c(3, 0, 40)), rbinom(4, c(3e9, 7), 0.3), rgamma(3, 2, scale = c(0, 2)),
          rexp(2.9), runif(1))"""
    )
    s = RRandom(2)
    turns = [
        [s.rpois(1, 30), s.sample(9, 1) + 1, s.rgamma(1, 2), s.rbinom(1, 90, 0.5)] for _ in range(8)
    ]
    rest = s.rpois(5, [3, 0, 40]), s.rbinom(4, [3e9, 7], 0.3), s.rgamma(3, 2, scale=[0, 2])
    assert_matches(np.r_[np.ravel(turns), *rest, s.rexp(2.9), s.runif(1)], expected, LAST_BITS)


def test_huge_binomial_counts_have_the_variance_that_r_misses(r):
    variance = 2e9 * 0.4 * 0.6
    assert r("set.seed(7); var(rbinom(1e5, 2e9, 0.4))") / variance > 1.15
    counts = RRandom(7).rbinom(100_000, 2e9, 0.4)
    assert counts.var() / variance == pytest.approx(1, abs=0.015)  # 3 standard errors
    assert stats.kstest(counts, stats.binom(2e9, 0.4).cdf).pvalue > 0.01


@pytest.mark.parametrize("size", [0, 1, 12, 5000])
def test_multinomial_counts_match_r(r, size):
    for prob in ([1.0], [1, 3, 6, 10], [0, 0.1, 0.2, 0, 0.7, 0], [0.1] * 10, np.arange(300) % 7):
        code = "set.seed(4); x <- rmultinom(500, size, p); c(head(x[, 500], 12), runif(1))"
        random = RRandom(4)
        counts = random.rmultinom(500, size, prob)
        expected = r(code, size=size, p=np.float64(prob))
        assert_matches(np.r_[counts[:12, -1], random.runif(1)], expected, EXACT)
        assert_array_equal(counts.sum(axis=0), size)


def test_names_label_the_draws():
    assert RRandom(1).rmultinom(2, 5, {"a": 1, "b": 2}).index.tolist() == ["a", "b"]
    assert RRandom(1).mvrnorm(2, CARS.mean(), CARS.cov()).columns.equals(CARS.columns)
    assert RRandom(1).rmvnorm(2, {"x": 0, "y": 1}).columns.tolist() == ["x", "y"]


COVARIANCES = {
    "one": [[4.0]],
    "help page": [[10.0, 3], [3, 2]],
    "correlation": [[1, -0.5], [-0.5, 1]],
    "identity": np.eye(3),
    "autoregressive": 0.5 ** np.abs(np.subtract.outer(range(5), range(5))),
    "cars": CARS.iloc[:, :6].cov().to_numpy().round(4),
}
EXCHANGEABLE = np.eye(4) / 2 + 0.5
DECOMPOSED = Tolerance(rtol=1e-9, atol=1e-9, why="two builds of LAPACK")


@pytest.mark.parametrize("name", COVARIANCES)
def test_mvrnorm_matches_mass(r, name):
    sigma = np.array(COVARIANCES[name])
    mu = np.arange(len(sigma), dtype=float)
    for empirical in (False, True):
        code = "set.seed(1); c(MASS::mvrnorm(12, mu, s, empirical = e)[1:2, ], runif(1))"
        random = RRandom(1)
        values = random.mvrnorm(12, mu, sigma, empirical=empirical)
        expected = r(code, mu=mu, s=sigma, e=empirical)
        assert_matches(np.r_[values[:2].ravel("F"), random.runif(1)], expected, DECOMPOSED)
    assert_allclose(np.atleast_2d(np.cov(values.T)), sigma, atol=1e-9)


@pytest.mark.parametrize("method", ["eigen", "svd", "chol"])
def test_rmvnorm_matches_mvtnorm(r, method):
    for sigma in map(np.array, [*COVARIANCES.values(), EXCHANGEABLE]):
        code = "set.seed(1); c(mvtnorm::rmvnorm(2, sigma = s, method = m), runif(1))"
        random = RRandom(1)
        values = random.rmvnorm(2, sigma=sigma, method=method)
        assert_matches(
            np.r_[values.ravel("F"), random.runif(1)], r(code, s=sigma, m=method), DECOMPOSED
        )


def test_r_s_cholesky_root_of_a_singular_matrix_is_wrong(r):
    code = """set.seed(1); s <- outer(1:3, 1:3)
    var(suppressWarnings(mvtnorm::rmvnorm(1e5, sigma = s, method = "chol"))[, 1])"""
    assert r(code) > 1.9  # for 1, which the next test finds


@pytest.mark.parametrize("sigma", [EXCHANGEABLE, np.outer([1, 2, 3], [1, 2, 3])])
def test_repeated_and_zero_eigenvalues_give_the_right_law(sigma):
    random, zeros = RRandom(1), np.zeros(len(sigma))
    for values in (
        random.mvrnorm(100_000, zeros, sigma),
        random.rmvnorm(100_000, zeros, sigma, method="chol"),
    ):
        assert_allclose(np.cov(values.T), sigma, rtol=0.03)


@pytest.mark.parametrize(
    ("count", "size", "replace", "weighted"),
    [
        (10, 10, False, False),
        (1, 1, False, False),
        (70_000, 50_000, True, False),
        (10**7 + 1, 50_000, False, False),
        (2**31 - 1, 30, True, False),
        (2**31, 30, True, False),
        (2**40, 30, False, False),
        (50, 20, False, True),
        (50, 200, True, True),
        (900, 5000, True, True),
    ],
)
def test_the_sampler_before_r_3_6_matches_r(r, count, size, replace, weighted):
    expected = r(
        """suppressWarnings(set.seed(3, sample.kind = "Rounding"))
        x <- sample(count, size, replace, if (weighted) sqrt(1:count))
        x <- c(tail(x, 10), runif(1))
        RNGkind(sample.kind = "default")
        x""",
        count=float(count),
        size=size,
        replace=replace,
        weighted=weighted,
    )
    random = RRandom(3, sample_kind="Rounding")
    prob = np.sqrt(np.arange(1, count + 1)) if weighted else None
    picks = random.sample(count, size, replace=replace, prob=prob) + 1
    assert_matches(np.append(picks[-10:], random.runif(1)), expected, EXACT)


def test_a_fractional_size_is_truncated(r):
    expected = r("set.seed(1); c(sample(32, 0.7 * 32), sample(100, 0.29 * 100), sample(3.7))")
    s = RRandom(1)
    picks = np.r_[s.sample(32, 0.7 * 32), s.sample(100, 0.29 * 100), s.sample(3.7)]
    assert_matches(picks + 1, expected, EXACT)


def test_no_draws_leave_the_stream_alone():
    random = RRandom(1)
    for law, regimes in REGIMES.items():
        assert getattr(random, law)(0, *regimes[-1]).shape == (0,)
    assert random.rmultinom(0, 3, [1, 1]).shape == (2, 0)
    assert_array_equal(random.runif(2), RRandom(1).runif(2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.rexp(2, 0), "`rate` is 0"),
        (lambda s: s.rgamma(2, [1, -1]), "`shape` is -1"),
        (lambda s: s.rgamma(2, 1, 2, scale=2), "not both"),
        (lambda s: s.rchisq(2, 1, -1), "`ncp` is -1"),
        (lambda s: s.rt(2, 0), "`df` is 0"),
        (lambda s: s.rt(2, -np.inf), "`df` is -inf"),
        (lambda s: s.rbeta(2, np.nan, 1), "`shape1` is missing"),
        (lambda s: s.rbeta(2, 1e200, 1e200), "`shape1` is 1e\\+200"),
        (lambda s: s.rbeta(2, 1, 1e-310), "below 1e-100"),
        (lambda s: s.rbinom(2, 2**53, 0.5), "`size`"),
        (lambda s: s.rpois(2, 1e19), "`lambda_`"),
        (lambda s: s.rbinom(2, 5.5, 0.5), "whole number"),
        (lambda s: s.rbinom(2, 5, 1.5), "`prob` is 1.5"),
        (lambda s: s.rmultinom(2, 5, [0, 0]), "positive weight"),
        (lambda s: s.mvrnorm(2, [0, 0], [[1, 2], [2, 1]]), "eigenvalue -1"),
        (lambda s: s.mvrnorm(2, [0, 0], [[1, 0], [0.5, 1]]), "symmetric"),
        (lambda s: s.mvrnorm(2, [0, 0], np.eye(2), empirical=True), "more rows"),
        (lambda s: s.mvrnorm(2, CARS.mean()[::-1], CARS.cov()), "different orders"),
        (lambda s: s.rmvnorm(2, pd.Series([0, 0, 0]), np.eye(2)), "3 values"),
        (lambda s: s.sample(5, -0.5), "`size` is -0.5"),
        (lambda s: RRandom(1, sample_kind="old"), "`sample_kind`"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(RRandom(1))
