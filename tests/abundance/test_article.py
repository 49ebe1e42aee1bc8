"""The PAM article's sample. The exact values were worked out apart, at 30 digits."""

import math

import numpy as np
import pytest

from statmine import EstimateWarning
from statmine import abundance as ab
from tests.abundance.samples import ARTICLE

INF = math.inf
limits_allowed = pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")


def test_printed_numbers():
    fit = ab.pam_fit(ARTICLE, "lognorm")
    test = fit.gof(4)
    assert round(ab.diversity(ARTICLE, index="simpson_unbiased"), 4) == 0.7874
    assert (round(test.statistic, 2), test.df, round(test.p_value, 3)) == (3.16, 2, 0.206)
    assert round(fit.aic, 2) == 40.27
    assert test.table.observed.tolist() == [17, 8, 1, 2, 3]
    rarefied = ab.rarefied_diversity(ARTICLE, 98, index="simpson_unbiased", seed=1)
    assert rarefied == pytest.approx(0.7879, abs=0.001)


def test_exact_maximum_is_259_not_260():
    profile = ab.pam_fit(ARTICLE, "lognorm").profile([258, 259, 260, 1e3, 1e6, 1e12])
    assert profile.tolist()[:3] == pytest.approx(
        [-20.7081973457, -20.7081939003, -20.708196637], abs=1e-9
    )
    assert profile.tolist()[3:] == pytest.approx([-20.8777, -21.5541, -21.8714], abs=5e-5)


def test_probabilities_at_the_printed_parameters():
    exact = [0.880950997679, 0.0688087159512, 0.0196836035958, 0.00899328316054]
    exact += [0.00509664238666, 0.00326194818592, 0.000162632177385, 0.0000213342793576]
    ours = ab.dpoilog([0, 1, 2, 3, 4, 5, 21, 52], -3.850676, math.sqrt(6.075205))
    assert ours == pytest.approx(exact, rel=1e-11)


@limits_allowed
@pytest.mark.parametrize(
    ("model", "diversity", "params", "loglik", "interval", "pearson", "aic"),
    [
        ("homog", 31, [3.935484], -141.787983, (31, 33), 102.866, 284.3527),
        ("geom", 41, [2.975610], -37.807285, (35, 51), 19.4065, 73.7230),
        ("yule", 91, [1.959177], -21.563585, (62, 140), 2.7099, 40.2625),
        ("lognorm", 259, [-3.846003, 6.081263], -20.708194, (59, INF), 3.1591, 40.2664),
        ("gamma", INF, [0, 0], -26.079326, (103, INF), 7.933, 50.8814),
    ],
)
def test_full_fits(model, diversity, params, loglik, interval, pearson, aic):
    fit = ab.pam_fit(ARTICLE, model)
    assert (fit.diversity, fit.diversity_interval()) == (diversity, interval)
    assert [*fit.params, fit.loglik] == pytest.approx([*params, loglik], abs=1e-6)
    assert fit.gof().statistic == pytest.approx(pearson, abs=5e-4)
    assert fit.aic == pytest.approx(aic, abs=5e-5)
    assert fit.convergence.converged


@limits_allowed
@pytest.mark.parametrize(
    ("model", "params", "loglik", "diversity"),
    [
        ("homog", [3.851897], -174.439782, 31.673),
        ("geom", [2.935484], -69.148749, 41.560),
        ("yule", [1.984794], -52.419025, 92.529),
        ("lognorm", [-4.239767, 6.622993], -51.417463, 304.559),
        ("gamma", [0, 0], -56.730105, INF),
    ],
)
def test_conditional_fits(model, params, loglik, diversity):
    fit = ab.pam_fit(ARTICLE, model, likelihood="conditional")
    assert [*fit.params, fit.loglik] == pytest.approx([*params, loglik], abs=1e-6)
    assert fit.diversity == pytest.approx(diversity, abs=5e-4)


@limits_allowed
@pytest.mark.parametrize(
    ("most", "model", "diversity", "params", "interval", "p_value", "conditional"),
    [
        (
            21,
            "lognorm",
            107,
            [-1.662415, 2.372436],
            (46, pytest.approx(96_400, abs=50)),
            0.320,
            119.572,
        ),
        (21, "homog", 34, [2.058824], (31, 40), 0.0066, 34.559),
        (21, "geom", 52, [1.346154], (39, 72), 0.217, 52.500),
        (21, "yule", 109, [2.649985], (70, 178), 0.545, 110.213),
        (21, "gamma", INF, [0, 0], (64, INF), 0.233, INF),
        (5, "lognorm", 52, [-0.243737, 0.369419], (34, 244), 0.346, 56.895),
        (5, "homog", 41, [1.195122], (33, 58), 0.212, 42.244),
        (5, "geom", 70, [0.7], (47, 112), 0.5815, 71.050),
        (5, "yule", 135, [3.666911], (80, 242), 0.411, 136.014),
        (5, "gamma", 57, [0.859649, 1.790795], (34, INF), 0.348, 69.199),
    ],
)
def test_without_the_most_abundant(most, model, diversity, params, interval, p_value, conditional):
    table = ab.max_abund_sensitivity(ARTICLE, model, [most])
    row, fit = table.table.loc[most], table.fits[most]
    assert (row.diversity, (row.conf_low, row.conf_high)) == (diversity, interval)
    assert fit.params.tolist() == pytest.approx(params, abs=1e-6)
    assert fit.observed + fit.dropped == 31
    assert row.p_value == pytest.approx(p_value, abs=5e-4)
    other = ab.pam_fit(ARTICLE, model, likelihood="conditional", max_abund=most)
    assert other.diversity == pytest.approx(conditional, abs=5e-4)


def test_gamma_has_no_maximum_and_says_so():
    with pytest.warns(EstimateWarning, match="keeps rising") as caught:
        fit = ab.pam_fit(ARTICLE, "gamma")
    assert len(caught) == 1
    assert fit.on_boundary
    assert "log-series law with x = 0.901005" in repr(fit)
    assert (np.diff(fit.profile([100, 1e3, 1e4, 1e6])) > 0).all()


def test_lognormal_upper_end_appears_where_the_power_law_limit_is_rejected():
    # The limit's log-likelihood, -22.1431, is 1.4349 below the maximum: a level of 0.90975.
    fit = ab.pam_fit(ARTICLE, "lognorm")
    assert fit.diversity_interval(0.9098)[1] == INF
    assert 1e12 < fit.diversity_interval(0.90)[1] < INF


def test_printing_shows_the_intervals():
    assert repr(ab.pam_fit(ARTICLE, "yule")).splitlines()[:4] == [
        "Yule model, full likelihood",
        "31 species, 122 individuals",
        "          Estimate    2.5 %   97.5 %",
        "diversity       91       62      140",
    ]
    assert "no upper limit" in ab.pam_fit(ARTICLE, "lognorm")._repr_html_()


def test_models_are_listed_by_aic():
    table = ab.compare_models(ARTICLE).to_frame()
    assert table.index.tolist() == ["yule", "lognorm", "gamma", "geom", "homog"]
    assert table.p_value.tolist() == pytest.approx(
        [0.4386, 0.2061, 0.019, 0.00023, 4e-22], rel=0.07
    )
