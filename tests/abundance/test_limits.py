"""The log-series, octaves, and diversities that the data cannot bound."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import abundance as ab
from tests.abundance.samples import ARTICLE

MOTHS = "data(moths, package = 'sads'); "
# Nearly a power law, as the clones of a T-cell repertoire are.
CLONES = np.repeat([1, 2, 3, 4, 6, 10, 25, 80], [4000, 520, 190, 100, 110, 70, 40, 6])


@pytest.fixture
def moths(r):
    return r(f"{MOTHS}moths")


@pytest.mark.parametrize("likelihood", ["full", "conditional"])
def test_log_series_matches_sads(r, moths, likelihood):
    code = """fit <- sads::fitls(moths)
        list(alpha = unname(fit@coef), aic = stats4::AIC(fit), seen = sads::octav(moths)$Freq,
             ends = unname(bbmle::confint(fit)), expected = sads::octavpred(fit)$Freq)"""
    theirs = r(MOTHS + code)
    fit = ab.pam_fit(moths, "logseries", likelihood=likelihood)
    search = Tolerance(rtol=1e-7, why="where R's optimiser stops")
    assert_matches(
        [fit.params.alpha, fit.conditional_aic], [theirs["alpha"], theirs["aic"]], search
    )
    assert fit.params.alpha == pytest.approx(ab.fisher_alpha(moths), rel=1e-9)
    spline = Tolerance(rtol=1e-4, why="R interpolates its profile")
    assert_matches(fit.confint().loc["alpha"].to_numpy(), theirs["ends"], spline)
    assert fit.octaves().observed.tolist() == theirs["seen"][:-1].tolist()
    assert_matches(fit.octaves().expected.to_numpy()[:8], theirs["expected"][:8], search)
    assert fit.diversity == math.inf
    assert "assumes infinitely many" in str(fit)
    x = moths.sum() / (moths.sum() + fit.params.alpha)
    assert fit.sad([1, 9]).to_numpy() == pytest.approx(stats.logser.pmf([1, 9], x))
    with pytest.raises(InputError, match="no finite diversity"):
        fit.plot_profile()


def test_fits_are_plotted_in_octaves(moths):
    bars = [bar.get_height() for bar in ab.pam_fit(moths, "lognorm").plot().patches]
    assert bars[:4] == [35, 11, 29, 32]
    assert sum(bars) == 240
    assert max(bars) == 35


def test_wide_octaves_hold_the_fitted_chances():
    fit = ab.pam_fit([1, 3, 900, 40_000, 2**20, 3 * 10**6], "geom", likelihood="conditional")
    table = fit.octaves()
    expected = 6 * stats.geom.cdf(table.upper, 1 / (1 + fit.params["mean"]))
    assert table.expected.cumsum().to_numpy() == pytest.approx(expected, rel=1e-7)
    assert table.observed[[0, 2, 20, 22]].tolist() == [1] * 4


@pytest.mark.parametrize("likelihood", ["full", "conditional"])
def test_an_impossible_diversity_leads_with_its_lower_limit(likelihood):
    with pytest.warns(EstimateWarning, match="cannot bound the diversity in practice"):
        fit = ab.pam_fit(CLONES, "lognorm", likelihood=likelihood)
    low, high = fit.diversity_interval()
    assert fit.diversity == high == math.inf
    assert not fit.bounded
    assert len(CLONES) < low < fit.diversity_at_maximum < math.inf
    assert fit.diversity_at_maximum > 1e6
    assert str(fit).splitlines()[2].startswith(f"At least {low:,} species")
    assert "cannot bound" in fit._repr_html_()
    assert "cannot bound" in str(ab.compare_models(CLONES, ["lognorm"]))


def test_a_large_diversity_that_the_data_support_stands():
    # As with birthdays, 50 matches among 20,000 mean about 20,000² / 100 species.
    fit = ab.pam_fit(ab.frequency_counts({1: 19_900, 2: 50}), "homog")
    assert fit.diversity == pytest.approx(4e6, rel=0.01)


def test_a_table_by_site_shows_the_test_and_the_coverage(r):
    sites = {"clones": CLONES, "article": ARTICLE}
    with pytest.warns(EstimateWarning, match="row 'clones' the data cannot bound"):
        fits = ab.pam_fit(sites, "lognorm")
    table = fits.to_frame()
    assert table.loc["article", ["diversity", "df"]].tolist() == [259, 2]
    assert table.p_value["article"] == pytest.approx(0.2061, abs=5e-5)
    theirs = r("iNEXT::DataInfo(x)$SC", x=ARTICLE.astype(float))
    assert round(table.coverage["article"], 4) == theirs
    for shown in (str(fits), fits._repr_html_().replace("&gt;", ">")):
        assert f">= {table.conf_low['clones']:.0f}" in shown
        assert "p_value" in shown
        assert "coverage" in shown
        assert "1 of 2 sites" in shown


def test_a_rejected_model_says_so():
    assert "test rejects this model" in str(ab.pam_fit(ARTICLE, "geom"))
    assert "rejects the model at 1 of 1" in str(ab.pam_fit(pd.DataFrame([ARTICLE]), "geom"))


def test_log_series_by_site_plots_alpha():
    sites = {"clones": CLONES, "article": ARTICLE}
    points = ab.pam_fit(sites, "logseries").plot().lines[0].get_ydata()
    assert points == pytest.approx(ab.fisher_alpha(sites).to_numpy())
