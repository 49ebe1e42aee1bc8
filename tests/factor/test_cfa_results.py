"""`cfa` without R: its syntax, identities, named problems and displays."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.factor import cfa, lav_test_lrt
from statmine.factor._cfa._discrepancy import Point
from statmine.factor._path_diagram import path_diagram

ONE = "f =~ N1 + N2 + N3 + N4"
SECOND = "N =~ N1 + N2 + N3; E =~ E3 + E4 + E5; C =~ C1 + a*C2 + a*C3; g =~ E + C + N; N1 ~~ E3"


@pytest.fixture(scope="module")
def items():
    return load("bfi").iloc[:400, :25].astype(float)


def matrix(values):
    names = list("abcdef")[: len(values)]
    return pd.DataFrame(values, names, names)


def test_a_population_gives_back_its_parameters():
    loadings = np.array([[1, 0], [-0.8, 0], [3, 0.5], [0, 1], [0, 20], [0, 0.1]])
    sigma = loadings @ [[2, -0.5], [-0.5, 1]] @ loadings.T + np.diag([1, 2, 3, 4, 50, 0.01])
    fit = cfa("x =~ a + b + c; y =~ d + e + f + c", matrix(sigma * 100 / 99), n_obs=100)
    expected = [-0.8, 3, 20, 0.1, 0.5, 1, 2, 3, 4, 50, 0.01, 2, 1, -0.5]
    assert_allclose(fit.coefficients, expected, rtol=1e-6)
    assert fit.statistic < 1e-9
    assert fit.convergence.converged


@pytest.mark.parametrize("options", [{}, {"missing": "ml"}, {"ordered": ["N1", "E3", "C1"]}])
def test_derivatives_are_those_of_the_discrepancy(items, options):
    best = cfa(SECOND, items, **options)._point
    at = Point(best.model, best.data, best.values * 1.05)
    steps = [
        [Point(at.model, at.data, at.values + sign * 1e-5 * step) for sign in (1, -1)]
        for step in np.eye(len(at.values))
    ]
    assert_allclose(at.gradient, [(a.value - b.value) / 2e-5 for a, b in steps], atol=1e-7)
    hessian = [(a.gradient - b.gradient) / 2e-5 for a, b in steps]
    assert_allclose(at.information("observed"), hessian, atol=1e-6)


@pytest.mark.parametrize("options", [{"estimator": "MLR", "missing": "ml"}, {"ordered": "N2"}])
def test_units_and_the_scale_of_factors_do_not_matter(items, options):
    fit = cfa(ONE, items, **options)
    other = cfa(ONE, items.assign(N1=items.N1 * 1e8, N3=items.N3 / 1e8), std_lv=True, **options)
    assert_allclose(other.loadings, fit.loadings, atol=1e-6)
    assert_allclose(other.statistic, fit.statistic, rtol=1e-6)


def test_a_fixed_correlation_finds_the_better_direction(items):
    model = "x =~ N1 + N2 + N3; y =~ {} ; x ~~ 0.3*y"
    fits = [cfa(model.format(y), items, std_lv=True) for y in ("E1 + E2 + E4", "E4 + E2 + E1")]
    assert_allclose(fits[0].statistic, fits[1].statistic)


def test_ways_of_writing_one_model(items):
    plain = cfa("f =~ N1 + k*N2 + k*N3 + 0.5*N4\nN1 ~~ N2\nN1 ~~ N3", items)
    written = """# a comment
        f =~ 1*`N 1+` +   ! another
             label("k")*N2
           + start(2)*N3 + (5e-1)*N4; f =~ k*N3
        N2 + N3 ~~ `N 1+`"""
    other = cfa(written, items.rename(columns={"N1": "N 1+"}))
    assert_allclose(other.coefficients, plain.coefficients, atol=1e-6)


@pytest.mark.parametrize(
    ("extra", "name"),
    [
        ("f ~ A1", "Regressions"),
        ("N1 ~ 1", "intercepts"),
        ("N1 | t1", "Thresholds"),
        ("N1 ~*~ N1", "Scale factors"),
        ("g <~ A1", "Composites"),
        ("d := a*b", "Defined"),
        ("a == b", "one label"),
        ("a > 0", "Inequality"),
        ("level: 2", "levels"),
        ("f =~ c(a, b)*N2", "several groups"),
        ("f =~ equal('x')*N2", "equal"),
        ("efa('e')*g =~ N2", "efa"),
        ("f =~ 1*N2 + 2*N2", "both 1.0 and 2.0"),
        ("f =~ k*N1 + 2*k*N2", "different values"),
        ("g =~ A1 +", "name is missing"),
        ("g =~ g + A1", "measured by itself"),
        ("A1 =~ A2 + A3", "both a factor and a column"),
        ("g =~ A9 + A3", "lacks 'A9'"),
        ("g =~ A1 + A2; f ~~ 0*g", "not identified: no data can settle 'g =~ A2'"),
        ("N1 ~~ N2 + N3 + N4", "11 free parameters"),
    ],
)
def test_a_faulty_model_is_refused_by_name(items, extra, name):
    with pytest.raises(InputError, match=name):
        cfa(f"{ONE}\n{extra}", items)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, {"ordered": True, "estimator": "ML"}, "not for ordered"),
        ({}, {"estimator": "WLSMV"}, "not for numeric"),
        ({}, {"missing": "pairwise"}, "no valid test"),
        ({}, {"missing": "ml", "estimator": "MLM"}, "complete rows"),
        ({}, {"n_obs": 400}, "symmetric"),
        ({}, {"sampling_weights": "N1"}, "`sampling_weights` is missing"),
        ({"N2": 1.0}, {}, "'N2' does not vary"),
        ({"N2": 1.0}, {"ordered": True}, "'N2' does not vary"),
        ({"N2": lambda d: d.N1 + d.N3}, {}, "because of 'N1', 'N2' and 'N3'"),
        ({"N2": lambda d: d.N1}, {"ordered": True}, r"±1 or undefined for \('N1', 'N2'\)"),
        ({"N2": lambda d: d.N2.astype("category")}, {}, "name it in `ordered`"),
        ({"N2": np.nan}, {"missing": "ml"}, "'N2' has no values"),
    ],
)
def test_faulty_data_are_refused(items, change, options, cause):
    with pytest.raises(InputError, match=cause):
        cfa(ONE, items.assign(**change), **options)


def test_one_ordered_item_cannot_give_a_factor_its_variance(items):
    with pytest.raises(InputError, match="no data can settle 'g ~~ g'"):
        cfa(ONE + "; g =~ A2", items, ordered=True)


def test_a_matrix_is_not_taken_for_rows(items):
    with pytest.raises(InputError, match="give `n_obs`"):
        cfa(ONE, items.cov())


def test_heywood_cases_are_named():
    data = matrix([[1, 0.8, 0.7], [0.8, 1, 0.4], [0.7, 0.4, 1]])
    with pytest.warns(EstimateWarning, match=r"Heywood case.*'a' \(-0.396\)"):
        fit = cfa("x =~ a + b + c", data, n_obs=100)
    assert "Heywood" in repr(fit)
    assert "Heywood" in fit._repr_html_()
    data = matrix(0.5 + 0.5 * np.eye(4) - 0.1 * np.eye(4)[[1, 0, 3, 2]])
    with pytest.warns(EstimateWarning, match=r"beyond ±1 for x ~~ y \(1.250\)"):
        cfa("x =~ a + b; y =~ c + d", data, n_obs=100)


def test_a_model_with_no_solution_says_so():
    data = matrix([[1, 0.4, 0.4], [0.4, 1, -0.2], [0.4, -0.2, 1]])
    with pytest.warns(EstimateWarning, match="did not converge|not identified by these data"):
        fit = cfa("x =~ a + b + c", data, n_obs=100, std_lv=True)
    assert not fit.convergence.converged
    assert fit.parameter_estimates().std_error.iloc[:3].isna().all()
    assert "did not converge" in repr(fit)
    with pytest.raises(InputError, match="no fit measures"):
        fit.fit_measures()


def test_data_that_do_not_identify_a_model_are_named():
    data = matrix(np.kron(np.eye(2), [[1, 0.5], [0.5, 1]]))
    with pytest.warns(EstimateWarning, match="not identified by these data.*x =~ b"):
        cfa("x =~ a + b; y =~ c + d", data, n_obs=100)


def test_rows_left_out_are_counted(items):
    gappy = items.assign(N1=items.N1.where(np.arange(400) % 3 == 0))
    with pytest.warns(EstimateWarning, match='missing="ml"'):
        fit = cfa(ONE, gappy)
    kept = gappy[["N1", "N2", "N3", "N4"]].dropna()
    assert fit.n_obs == len(kept)
    assert fit.scores.index.equals(kept.index)
    for shown in repr(fit), fit._repr_html_():
        assert f"{400 - len(kept)} row(s) with missing values are left out" in shown


def test_every_value_is_used_when_few_rows_are_complete(items):
    gappy = items.mask(np.random.default_rng(1).random(items.shape) < 0.45)
    for missing, ordered in (("ml", False), ("pairwise", True)):
        with pytest.warns(EstimateWarning, match=f'missing="{missing}" is used'):
            fit = cfa(ONE, gappy, ordered=ordered)
        assert fit.statistic == cfa(ONE, gappy, ordered=ordered, missing=missing).statistic


def test_reversing_an_item_by_hand_or_by_option(items):
    model = "f =~ E3 + E1 + E2 + E4"
    fit = cfa(model, items, ordered=True)
    by_hand = cfa(model, items.assign(E1=-items.E1, E2=-items.E2), ordered=True)
    assert_allclose(fit.reliability(reverse=True), by_hand.reliability(), atol=1e-6)
    assert_allclose(fit.scores, by_hand.scores, atol=1e-5)
    with pytest.warns(EstimateWarning, match="both directions"):
        assert fit.reliability().omega.f < 0.2
    with pytest.raises(InputError, match="did not see"):
        fit.predict(items.assign(E1=9))


def test_only_like_fits_are_compared(items):
    fit = cfa(ONE, items)
    for other, cause in (
        (cfa(ONE, items, estimator="MLR"), "`estimator`"),
        (cfa(ONE + " + N5", items), "different items"),
        (cfa(ONE + "; N1 ~~ N2", items[:300]), "different data"),
    ):
        with pytest.raises(InputError, match=cause):
            lav_test_lrt(fit, other)


def test_the_diagram_and_the_print_out_have_the_wording(items):
    items = items.copy()
    items.attrs["labels"] = {"N1": "Get angry for $1 or $2"}
    fit = cfa(SECOND, items)
    texts = [text.get_text() for text in fit.plot(Figure().subplots()).texts]
    assert r"N1  Get angry for \$1 or \$2" in texts
    assert {"g", "N", f"{fit.loadings.N.N2:.2f}"} <= set(texts)
    assert len(texts) == 9 + 4 + 9 + 3 + 1  # items, factors, their loadings, and a covariance
    assert "Get angry" in repr(fit)
    assert "Get angry" in fit._repr_html_()


def test_no_labels_overlap_at_seventy_items():
    from matplotlib import pyplot

    loadings = pd.DataFrame(np.tile(0.6 * np.eye(7), (10, 1)) + 0.1)
    ax = path_diagram(loadings, phi=pd.DataFrame(0.6 * np.eye(7) + 0.4))
    renderer = ax.figure.canvas.get_renderer()
    boxes = [text.get_window_extent(renderer) for text in ax.texts]
    pyplot.close(ax.figure)
    assert len(boxes) == 70 + 7 + 70 + 21
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert min(text.get_fontsize() for text in ax.texts) > 6.9
