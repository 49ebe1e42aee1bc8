from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from statmine import EstimateWarning, InputError
from statmine.correlation import polyserial
from tests.correlation import oracle

METHODS = ["closed-form", "two-step", "ml"]
X, Y = np.arange(1.0, 11), np.array([1, 1, 2, 1, 2, 2, 3, 2, 3, 3])
every_method = pytest.mark.parametrize("method", METHODS)


def test_the_three_estimators():
    found = [polyserial(X, Y, method=method).rho for method in METHODS]
    assert found == pytest.approx([0.9512642, 0.9111642, 0.9195053], abs=1e-7)


def test_where_r_clips_or_crashes(r):
    x, y = [1, 2, 3, 4, 11, 12, 13, 14, 3.5], [1, 1, 1, 1, 2, 2, 2, 2, 2]
    clipped, crashed = r(
        """suppressWarnings(list(polycor::polyserial(x, y),
        inherits(try(polycor::polyserial(x, y, std.err = TRUE), silent = TRUE), "try-error")))""",
        x=x,
        y=y,
    )
    assert (clipped, crashed) == (0.9999, True)
    with pytest.warns(EstimateWarning, match='method="two-step"'):
        closed = polyserial(x, y)
    assert (closed.rho, closed.on_boundary) == (1, True)
    assert polyserial(x, y, method="two-step").rho == pytest.approx(0.8710406, abs=1e-7)
    assert polyserial(x, y, method="ml").rho == pytest.approx(0.9719112, abs=1e-7)


def test_normality_test_uses_the_real_categories(r):
    x, latent = oracle.latent_pair(np.random.default_rng(3), 1000, 0.5)
    y = np.searchsorted([569, 677, 799], stats.rankdata(latent))
    assert r("polycor::polyserial(x, y, std.err = TRUE)$chisq", x=x, y=y) > 400
    fit = polyserial(x, y, method="two-step")
    assert fit.chisq == pytest.approx(oracle.serial_chisq(x, y, fit.rho, fit.cuts))
    assert (fit.df, fit.p_value > 0.05) == (11, True)


def test_normality_test_and_closed_form_error_are_calibrated():
    rng, fits = np.random.default_rng(0), []
    for _ in range(600):
        x, latent = oracle.latent_pair(rng, 500, 0.6)
        fits.append(polyserial(x, np.searchsorted(stats.norm.ppf([0.5, 0.75, 0.9, 0.97]), latent)))
    assert 0.01 < np.mean([fit.p_value < 0.05 for fit in fits]) < 0.08
    spread = np.std([fit.rho for fit in fits])
    assert np.mean([fit.std_error for fit in fits]) == pytest.approx(spread, rel=0.08)


def test_closed_form_error_is_the_infinitesimal_jackknifes():
    def closed_form(weights):
        covariance = np.cov(X, Y, aweights=weights, ddof=0)
        cuts = oracle.margin_cuts(np.bincount(Y - 1, weights))
        return covariance[0, 1] / np.sqrt(covariance[0, 0]) / stats.norm.pdf(cuts).sum()

    slopes = [(closed_form(1 + step) - closed_form(1 - step)) / 2e-6 for step in 1e-6 * np.eye(10)]
    assert polyserial(X, Y).std_error == pytest.approx(np.linalg.norm(slopes), rel=1e-7)


def test_an_unused_level_changes_nothing(r):
    y = pd.Categorical([1, 1, 3, 1, 1, 3, 4, 3, 1, 4], [1, 2, 3, 4], ordered=True)
    theirs = r("suppressWarnings(polycor::polyserial(x, y))", x=X, y=y)
    with pytest.warns(EstimateWarning, match="empty categories"):
        ours = polyserial(X, y).rho
    assert [theirs, ours] == pytest.approx([0.613719, 0.641024], abs=1e-6)


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_far_outlier_keeps_its_weight(method):
    x, latent = oracle.latent_pair(np.random.default_rng(1), 20_000, 0.999)
    y = np.searchsorted([-0.5, 0.5], latent)
    x[0], y[0] = -6, 2
    loglik, ml = partial(oracle.serial_loglik, x, y), method == "ml"
    rho, cuts = oracle.solve(loglik, oracle.margin_cuts(np.bincount(y)), ml)
    fit = polyserial(x, y, method=method)
    assert (cuts[-1] + 6 * rho) / np.sqrt(1 - rho**2) > 40  # its probability underflows
    assert fit.rho == pytest.approx(rho, abs=1e-7)
    assert fit.std_error == pytest.approx(oracle.std_errors(loglik, rho, cuts, ml)[0], rel=1e-4)


@every_method
@pytest.mark.parametrize("sign", [1, -1])
def test_separated_categories_are_on_the_boundary(method, sign):
    with pytest.warns(EstimateWarning, match="on the boundary"):
        fit = polyserial(sign * X, X > 5, method=method)
    assert (fit.rho, fit.on_boundary) == (sign, True)
    assert np.isnan([fit.std_error, fit.p_value]).all()


@every_method
@pytest.mark.parametrize("scale", [1e-200, -3, 1e200])
def test_units_do_not_matter(method, scale):
    base, fit = polyserial(X, Y, method=method), polyserial((X + 1e6) * scale, Y, method=method)
    assert fit.rho == pytest.approx(np.sign(scale) * base.rho, abs=1e-9)


@every_method
def test_weights_are_frequencies(method):
    weights = np.array([1, 3, 0, 2, 5, 1, 1, 4, 2, 1])
    weighted = polyserial([*X, np.nan], [*Y, 1], weights=[*weights, 9], method=method)
    repeated = polyserial(X.repeat(weights), Y.repeat(weights), method=method)
    pd.testing.assert_frame_equal(weighted.to_frame(), repeated.to_frame(), rtol=1e-8)
    shares = polyserial(X, Y, weights=np.full(10, 0.11), method=method, std_err=False)
    assert shares.rho == pytest.approx(polyserial(X, Y, method=method).rho)


@given(st.lists(st.tuples(st.integers(-9, 30), st.integers(0, 3)), min_size=3, max_size=25))
@pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")
def test_two_step_is_the_global_maximum(rows):
    x, y = np.transpose(rows)
    assume(np.ptp(x) and np.ptp(y))
    y = np.unique(y, return_inverse=True)[1]
    fit, joint = (polyserial(x, y, method=method) for method in METHODS[1:])
    assert fit.convergence.converged
    assert joint.convergence.converged
    loglik = partial(oracle.serial_loglik, x, y, cuts=fit.cuts.to_numpy())
    best = max(map(loglik, np.linspace(-0.99, 0.99, 45)))
    assert loglik(np.clip(fit.rho, -1 + 1e-12, 1 - 1e-12)) >= best - 1e-9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": X * 0}, "`x` is constant"),
        ({"y": Y * 0}, "`y` is constant"),
        ({"x": [np.inf, *X[1:]]}, "`x` is infinite in row 0"),
        ({"x": X * np.nan}, "no row has both"),
        ({"x": list("abcdefghij")}, "`x` must be numeric"),
        ({"y": list("abcabcabca")}, "no stated order"),
        ({"method": "ML"}, "`method`"),
        ({"bins": 1}, "`bins`"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        polyserial(**{"x": X, "y": Y} | arguments)
