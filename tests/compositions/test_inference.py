"""Robust estimates, tests of groups, and random compositions."""

import itertools

import numpy as np
import pytest
from scipy.stats import chi2

from r_compat import Tolerance, assert_matches
from statmine import InputError, stats
from statmine import compositions as co
from statmine.compositions._mcd import tightest_half
from statmine.datasets import load
from statmine.rng import RRandom

ROUNDING = Tolerance(rtol=1e-10, atol=1e-10, why="rounding only")
JURA = load("juraset")
METALS, SEDIMENT = JURA.loc[:, "Cd":], load("ArcticLake").iloc[:, :3]
FEW = METALS.iloc[:40, :5]


@pytest.mark.parametrize("x", [SEDIMENT.iloc[:, :2], SEDIMENT, FEW], ids=["2", "3", "5"])
def test_robust_estimates_are_covmcds(attached, x):
    """On so few rows, R's random search finds the best half too."""
    theirs = attached(
        """set.seed(1); z <- cbind(plain(ilr(x))); k <- robustbase::covMcd(z, nsamp = 5000)
        squares <- mahalanobis(z, k$center, k$cov)
        lapply(list(mean = ilrInv(k$center), var = ilrvar2clr(k$cov),
          far = squares > qchisq(0.975, ncol(z)), distances = sqrt(squares),
          sdev = sqrt(eigen(k$cov)$values)), plain)""",
        x=x,
    )
    found = co.outliers(x, replicates=0)
    assert found.is_outlier.tolist() == theirs["far"].tolist()
    assert_matches(co.mean(x, robust=True).to_numpy(), theirs["mean"], ROUNDING)
    assert_matches(co.var(x, robust=True).to_numpy(), theirs["var"], ROUNDING)
    assert_matches(found.distances.to_numpy(), theirs["distances"], ROUNDING)
    assert co.princomp(x, robust=True).sdev.to_numpy() == pytest.approx(theirs["sdev"], rel=1e-10)


def test_no_seed_gives_r_a_tighter_half(attached, real_parts):
    code = "sapply(1:3, function(s) {set.seed(s); robustbase::covMcd(plain(ilr(x)))$crit})"
    z = co.ilr(real_parts := real_parts.iloc[:, :8]).to_numpy()
    ours = np.linalg.slogdet(np.cov(z[tightest_half(z)].T))[1]
    assert ours <= attached(code, x=real_parts).min() + 1e-9


def test_the_tightest_half_of_all():
    z = co.ilr(SEDIMENT.head(12)).to_numpy()
    best = min(itertools.combinations(range(12), 7), key=lambda s: np.linalg.det(np.cov(z[[*s]].T)))
    assert tuple(np.flatnonzero(tightest_half(z))) == best


def test_planted_outliers_among_many_rows():
    x = co.rnorm(2000, [1, 2, 3], np.eye(3), seed=1)
    x[:500, 0] *= np.exp(12)
    flags = co.outliers(x).is_outlier
    assert flags[:500].all()
    assert flags[500:].mean() < 0.05
    assert co.outliers(x, robust=False).is_outlier[:500].mean() < 0.05


def test_a_small_sample_gets_a_simulated_cutoff():
    assert co.outliers(FEW, replicates=0).cutoff == pytest.approx(chi2.ppf(0.975, 4) ** 0.5)
    assert co.outliers(FEW, replicates=10).cutoff > 1.2 * chi2.ppf(0.975, 4) ** 0.5


def test_robust_components_are_about_the_robust_centre(attached):
    """R takes the robust axes, but leaves the origin at the ordinary mean."""
    code = "set.seed(1); plain(princomp(acomp(x), robust = TRUE)$Center)"
    assert_matches(co.mean(SEDIMENT).to_numpy(), attached(code, x=SEDIMENT))
    fit = co.princomp(SEDIMENT, robust=True)
    assert_matches(fit.center, co.mean(SEDIMENT, robust=True))
    assert_matches(fit.predict(SEDIMENT), fit.scores, ROUNDING)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: co.mean(x, robust=True).sort_index(),
        lambda x: co.variation(x, robust=True).sort_index().sort_index(axis="columns"),
        lambda x: co.princomp(x, robust=True).scores.abs().sort_index(),
        lambda x: co.mahalanobis(x, center=METALS.iloc[0], var=co.var(METALS)).sort_index(),
        lambda x: co.location_test(x, JURA.Land[x.index]).statistic,
        lambda x: co.location_test(x, JURA.Land[x.index], var_equal=True).statistic,
        lambda x: co.location_test(x, center=METALS.iloc[0]).statistic,
        lambda x: co.spread_test(x, JURA.Land[x.index]).statistic,
    ],
)
def test_the_order_of_parts_and_rows_does_not_matter(function):
    assert_matches(function(METALS.iloc[::-1, ::-1]), function(METALS), ROUNDING)


def test_distances_and_draws_are_rs(attached, real_parts):
    x = real_parts.iloc[:, :5]
    theirs = attached(
        """y <- acomp(x); set.seed(7)
        lapply(list(MahalanobisDist(y), rDirichlet.acomp(4, c(0.3, 2, 9)), runif.acomp(2, 4),
                    rnorm.acomp(3, mean(y), var(y))), plain)""",
        x=x,
    )
    random = RRandom(7)
    ours = [
        co.mahalanobis(x),
        co.rdirichlet(4, [0.3, 2, 9], seed=random),
        co.rdirichlet(2, np.ones(4), seed=random),
        co.rnorm(3, co.mean(x), co.var(x.iloc[:, ::-1]), seed=random),
    ]
    for mine, expected in zip(ours, theirs, strict=True):
        assert_matches(np.asarray(mine), expected, ROUNDING)


def test_tests_of_centres(attached):
    wilks, likelihood, hotelling, box = attached(
        """z <- plain(ilr(x)); n <- c(table(g)); S <- lapply(split(as.data.frame(z), g), stats::var)
        pooled <- Reduce(`+`, Map(`*`, S, n - 1)) / sum(n - 1)
        list(unname(summary(manova(z ~ g), test = "Wilks")$stats[1, -1]),
             unname(acompNormalLocation.test(acomp(x), g, var.equal = TRUE, R = 0)$statistic),
             unname(unlist(stats::anova(lm(sweep(z, 2, z[1, ]) ~ 1))[1, c(3, 6)])),
             sum((n - 1) * log(det(pooled) / sapply(S, det))))""",
        x=METALS,
        g=JURA.Land,
    )
    test = co.location_test(METALS, JURA.Land, var_equal=True)
    assert_matches(np.array([test.estimate, test.statistic, *test.parameter, test.p_value]), wilks)
    assert_matches(-test.n_obs * np.log(test.estimate), likelihood)
    one = co.location_test(METALS, center=METALS.iloc[0])
    assert_matches(np.array([one.statistic, one.p_value]), hotelling, ROUNDING)
    df = JURA.Land.value_counts() - 1
    scale = 1 - ((1 / df).sum() - 1 / df.sum()) * 89 / 126  # Box (1949), for 6 dimensions, 4 groups
    assert_matches(co.spread_test(METALS, JURA.Land).statistic, box * scale)


def test_johansens_test_of_two_parts_is_welchs():
    ours = co.location_test(JURA[["Cd", "Cu"]], JURA.Rock)
    welch = stats.oneway_test("log(Cd / Cu) ~ Rock", JURA)
    assert_matches(ours.to_frame(), welch.to_frame(), ROUNDING)


def test_unequal_covariances_keep_the_level(attached):
    """Both groups are uniform, yet R's default test finds that their centres differ."""
    code = """set.seed(1); mean(replicate(40,
      acompNormalLocation.test(list(runif.acomp(20, 3), runif.acomp(30, 3)))$p.value < 0.05))"""
    assert attached(code) > 0.25
    samples = co.rdirichlet(50 * 200, [1, 1, 1], seed=1).reshape(200, 50, 3)
    rejected = [co.location_test(x, np.arange(50) < 20).p_value < 0.05 for x in samples]
    assert 0.02 <= np.mean(rejected) <= 0.09


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: co.var(METALS.head(9), robust=True), "needs 12 rows"),
        (lambda: co.var(FEW.assign(Cd=FEW.Cu.where(FEW.index > 9, 1)), robust=True), "Half of"),
        (lambda: co.mahalanobis(FEW.assign(Cd=FEW.Cu)), "every direction"),
        (lambda: co.mean(FEW, robust=True, weights=np.ones(40)), "no `weights`"),
        (lambda: co.outliers(FEW, corrected=True, replicates=9), "too few"),
        (lambda: co.location_test(METALS), "either `groups`"),
        (lambda: co.location_test(METALS, JURA.Rock), "'Portlandian' lacks them"),
        (lambda: co.rnorm(2, FEW.iloc[0], co.variation(FEW)), "variation2clrvar"),
        (lambda: co.rdirichlet(2, [1, 0]), "positive"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
