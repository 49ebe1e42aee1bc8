"""Adequacy, normality and the number of factors."""

import numpy as np
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.correlation import hetcor
from statmine.datasets import load
from statmine.factor import cortest_bartlett, fa_parallel, kmo, mardia, scree, smc, vss

pytestmark = pytest.mark.filterwarnings("ignore::r_compat.RWarning")
ITEMS = load("bfi").iloc[:400, :10].astype(float)
PSYCH = Tolerance(atol=2e-4, rtol=1e-4, why="psych's optimisers")
VARIMAX = Tolerance(atol=2e-3, why="stats::varimax stops early")


def quietly(code):
    return f"""d <- psych::bfi[1:400, 1:10]; pdf(NULL)
    invisible(capture.output(x <- suppressMessages({{{code}}}))); invisible(dev.off()); x"""


def test_adequacy(r):
    code = """list(psych::KMO(d)$MSA, psych::KMO(d)$MSAi, psych::smc(d),
    psych::smc(cov(d, use = "pairwise"), covar = TRUE),
    unname(unlist(psych::cortest.bartlett(d))))"""
    found, test = kmo(ITEMS), cortest_bartlett(ITEMS)
    figures = np.array([test.statistic, test.p_value, test.parameter])
    ours = [found.msa, found.msai, smc(ITEMS), smc(ITEMS, cor="cov"), figures]
    assert_matches(ours, r(quietly(code)))


def test_a_total_among_the_items(r):
    data = ITEMS.dropna().iloc[:, :4].assign(total=lambda d: d.A2 + d.A3)
    assert r(quietly("psych::KMO(x)$MSA"), x=data) == 0.5
    with pytest.raises(InputError, match=r"lies among 'total', 'A[23]' and 'A[23]':"):
        kmo(data)
    assert_matches(smc(data)[["A2", "A3", "total"]].to_numpy(), np.ones(3))
    assert_matches(smc(data).A1, smc(data.iloc[:, :4]).A1, Tolerance(atol=1e-6, why="singular"))


def test_bartletts_test_warns_where_gaps_may_explain_it():
    random = np.random.default_rng(0)
    noise = np.where(random.random((300, 10)) < 0.3, np.nan, random.normal(size=(300, 10)))
    with pytest.warns(EstimateWarning, match="rejects too readily"):
        assert cortest_bartlett(noise).p_value < 0.05


def test_mardia(r):
    names = ["n.obs", "b1p", "b2p", "skew", "small.skew", "p.skew", "p.small", "kurtosis", "p.kurt"]
    code = "psych::mardia(d[1:70, 1:3], plot = FALSE)[wanted]"
    found = mardia(ITEMS.iloc[:70, :3])
    ours = {name: getattr(found, name.replace(".", "_")) for name in names}
    assert_matches(ours, r(quietly(code), wanted=np.array(names)))
    assert found.n_missing == 70 - found.n_obs > 0
    assert len(found.plot().lines[0].get_xdata()) == found.n_obs


@pytest.mark.parametrize(
    ("in_r", "options"),
    [
        ("", {}),
        (", SMC = TRUE", {"smc": True}),
        (", fm = 'ml', nfactors = 2", {"fm": "ml", "nfactors": 2}),
    ],
)
def test_parallel_analysis(r, in_r, options):
    code = f"""set.seed(1); options(mc.cores = 1); p <- psych::fa.parallel(d, n.iter = 40{in_r})
    p[c("pc.values", "fa.values", "pc.sim", "pc.simr", "fa.simr", "ncomp")]"""
    theirs, found = r(quietly(code)), fa_parallel(ITEMS, n_iter=40, seed=1, **options)
    ours = {name: getattr(found, name.replace(".", "_")) for name in theirs}
    chance = Tolerance(atol=0.04, why="the means of 40 random eigenvalues")
    for name in ("pc.sim", "pc.simr", "fa.simr"):  # the first factors of noise vary widely
        skipped = 2 * name.startswith("fa")
        assert_matches(ours.pop(name)[skipped:], theirs.pop(name)[skipped:], chance)
    assert_matches(ours, theirs, PSYCH)
    assert len(found.plot(fa="pc").get_legend().texts) == 2


def test_scree(r):
    found = scree(ITEMS)
    ours = {"fv": found.fa_values, "pcv": found.pc_values}
    assert_matches(ours, r(quietly("psych::scree(d)[1:2]")), PSYCH)


def test_noise_in_binary_items_is_no_factor(r):
    noise = (np.random.default_rng(1).random((300, 8)) < 0.25).astype(int)
    code = (
        "set.seed(1); options(mc.cores = 1); psych::fa.parallel(x, cor = 'tet', n.iter = 5)$ncomp"
    )
    assert r(quietly(code), x=noise) >= 2
    found = fa_parallel(noise, cor="tet", seed=1)
    assert (found.nfact, found.ncomp) == (0, 0)
    with pytest.warns(EstimateWarning, match="too many factors"):
        assert fa_parallel(hetcor(noise, ordinal="all"), seed=1).nfact > 0


def test_a_matrix_is_compared_with_normal_rows():
    found = fa_parallel(np.eye(30), n_obs=10, n_iter=200, seed=1, smc=True)
    rows = np.random.default_rng(1).normal(size=(200, 30, 10))
    expected = np.mean([np.linalg.eigvalsh(np.corrcoef(x))[::-1] for x in rows], axis=0)
    assert_matches(found.pc_sim, expected, Tolerance(atol=0.2, why="chance"))
    assert np.isnan(found.pc_simr).all()


@pytest.mark.parametrize(("fm", "rotate"), [("minres", "none"), ("pc", "varimax")])
def test_vss(r, fm, rotate):
    code = """v <- psych::vss(d, 3, rotate = rotate, fm = fm, plot = FALSE)
    unname(cbind(v$map, v$cfit.1, v$cfit.2, v$vss.stats$fit))"""
    found = vss(ITEMS, 3, fm=fm, rotate=rotate)
    ours = found.to_frame()[["map", "vss1", "vss2", "fit"]].fillna(0).to_numpy()
    assert_matches(ours, r(quietly(code), fm=fm, rotate=rotate), VARIMAX)
    assert found.best["map"] == 2
    assert len(found.plot().lines) == 3


def test_the_whole_models_fit_does_not_depend_on_its_rotation(r):
    code = """c(psych::fa(d, 3)$fit,
    psych::vss(d, 3, rotate = "oblimin", plot = FALSE)$vss.stats$fit[3])"""
    of_fa, of_vss = r(quietly(code))
    assert_matches(vss(ITEMS, 3, rotate="oblimin").to_frame()["fit"][3], of_fa, PSYCH)
    assert of_vss < of_fa - 0.05


def test_vss_fits_only_what_can_be_identified():
    table = vss(ITEMS.iloc[:, :5]).to_frame()
    assert table["map"].count() == 4
    assert table["fit"].count() == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cortest_bartlett(ITEMS.corr()), "`n`"),
        (lambda: fa_parallel(ITEMS.corr()), "`n_obs`"),
        (lambda: fa_parallel(ITEMS.corr(), n_obs=99, sim=False), "no rows to resample"),
        (lambda: fa_parallel(ITEMS, smc=True, nfactors=2), "takes the place"),
        (lambda: fa_parallel(ITEMS, nfactors=8), "cannot identify"),
        (lambda: mardia(ITEMS.head(9)), "at least 12 rows"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
