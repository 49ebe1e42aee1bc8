import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.correlation import hetcor
from statmine.datasets import load
from statmine.factor import fa, ordinal_alpha, principal

ITEMS = load("bfi").iloc[:, :25]
CARS = load("mtcars")
PSYCH = Tolerance(atol=2e-4, why="psych's optimisers stop at a gradient of about 1e-5")
LOOSE_VARIMAX = Tolerance(atol=5e-3, why="stats::varimax stops when its criterion gains under 1e-5")
FIELDS = """function(f) list(
  loadings = unname(unclass(f$loadings)), communalities = f$communality,
  phi = unname(if (is.null(f$Phi)) diag(ncol(f$loadings)) else f$Phi), weights = unname(f$weights),
  variance = unname(f$Vaccounted[1:3, ]), scores = unname(head(f$scores, 12)))"""


def fields(fit):
    names = ["loadings", "communalities", "phi", "weights", "variance"]
    return {name: getattr(fit, name) for name in names} | {"scores": fit.scores.head(12)}


def test_a_covariance_matrix_agrees_with_factanal(r):
    ability = r("ability.cov")
    theirs = r("factanal(factors = 2, covmat = ability.cov)$uniquenesses")
    fit = fa(ability["cov"], 2, fm="ml", rotate="varimax", n_obs=ability["n.obs"])
    assert_matches(fit.uniquenesses, theirs, PSYCH)


@pytest.mark.parametrize("rotate", ["none", "varimax", "promax", "oblimin"])
@pytest.mark.parametrize("method", ["principal", "minres", "ml"])
def test_agrees_with_psych(r, method, rotate):
    data = ITEMS.astype(float)
    call = (
        "principal(d, 5, rotate = rotate)"
        if method == "principal"
        else "fa(d, 5, fm = fm, rotate = rotate)"
    )
    theirs = r(f"({FIELDS})(suppressMessages(psych::{call}))", d=data, fm=method, rotate=rotate)
    fit = (
        principal(data, 5, rotate=rotate)
        if method == "principal"
        else fa(data, 5, fm=method, rotate=rotate)
    )
    assert_matches(fields(fit), theirs, LOOSE_VARIMAX if "max" in rotate else PSYCH)


@pytest.mark.parametrize("function", [principal, fa])
def test_oblique_factors_of_similar_size_are_in_psychs_order(r, function):
    data = ITEMS.astype(float)
    code = """fit <- suppressMessages(getExportedValue("psych", f)(d, k, rotate = "oblimin"))
    unname(unclass(fit$loadings))"""
    for size in (6, 7, 8) if function is fa else (6, 7):  # see test_optima for 8 components
        expected = r(code, f=function.__name__, d=data, k=size)
        assert_matches(
            function(data, size, rotate="oblimin").loadings,
            expected,
            Tolerance(atol=2e-3, why="weak factors"),
        )


@pytest.mark.parametrize("size", [2, 3, 5])
def test_varimax_is_stats_varimax_at_convergence(r, size):
    code = """u <- psych::principal(d, k, rotate = "none")$loadings
    v <- unclass(varimax(u, eps = 1e-15)$loadings); unname(v[, order(-colSums(v^2))])"""
    tight = Tolerance(atol=1e-6, why="both searches are limited by rounding")
    assert_matches(principal(CARS, size).loadings, r(code, d=CARS, k=size), tight, up_to_sign=True)


def test_maximum_likelihood_is_factanals(r):
    code = """f <- factanal(d, 3, control = list(opt = list(factr = 1)))
    list(f$uniquenesses, c(unname(f$STATISTIC), f$dof, unname(f$PVAL)))"""
    fit = fa(CARS, 3, fm="ml")
    ours = [fit.uniquenesses, [fit.chisq, fit.df, fit.p_value]]
    assert_matches(ours, r(code, d=CARS), Tolerance(atol=1e-5, why="factanal's optimiser"))


def test_from_polychoric_correlations(r):
    code = """rho <- psych::polychoric(d, correct = 0, global = FALSE, progress = FALSE)$rho
    list(unname(unclass(psych::fa(rho, 2)$loadings)),
         psych::alpha(rho[1:5, 1:5], keys = "A1")[c("total", "alpha.drop", "item.stats")])"""
    items = ITEMS.iloc[:, :10].dropna()
    loadings, alpha = r(f"suppressMessages({{{code}}})", d=items.astype(int))
    mixed = hetcor(items)
    for given_as in (items, mixed, mixed.correlations, mixed.correlations.to_numpy()):
        assert_matches(fa(given_as, 2).loadings, loadings, PSYCH)
    assert_matches(fa(mixed, 2).predict(items), fa(items, 2).scores)

    ours = ordinal_alpha(items.iloc[:, :5].astype(int), keys=["A1"])
    assert_matches(
        [ours.alpha, ours.average_r], alpha["total"][["std.alpha", "average_r"]].iloc[0], PSYCH
    )
    assert_matches(ours.items.alpha_if_dropped, alpha["alpha.drop"]["std.alpha"].to_numpy(), PSYCH)
    assert_matches(ours.items.r_drop, alpha["item.stats"]["r.drop"].to_numpy(), PSYCH)


@given(st.integers(0, 10**6), st.sampled_from(["minres", "ml"]))
def test_an_exact_model_is_recovered(seed, method):
    pattern = np.kron(np.eye(3), np.ones((4, 1))) * np.random.default_rng(seed).uniform(
        0.4, 0.9, (12, 1)
    )
    matrix = pattern @ (0.7 * np.eye(3) + 0.3) @ pattern.T
    np.fill_diagonal(matrix, 1)
    fit = fa(matrix, 3, fm=method, n_obs=100)
    found = fit.loadings.to_numpy()[:, fit.loadings.iloc[::4].to_numpy().argmax(axis=1)]
    assert found == pytest.approx(pattern, abs=1e-5)
    assert fit.phi.to_numpy() == pytest.approx(0.7 * np.eye(3) + 0.3, abs=1e-5)
    assert fit.chisq == pytest.approx(0, abs=1e-8)


def test_varimax_leaves_a_symmetric_start(r):
    matrix = 0.2 + np.kron(np.eye(2), np.full((3, 3), 0.4)) + 0.4 * np.eye(6)
    theirs = r("min(abs(psych::principal(m, 2)$loadings))", m=matrix)
    assert theirs > 0.45
    assert principal(matrix, 2).loadings.abs().min(axis=None) < 0.15


def test_scores():
    fit = pickle.loads(pickle.dumps(principal(CARS * 1e200, 3)))
    assert_matches(fit.scores.cov().to_numpy(), np.eye(3))
    assert_matches(fit.predict(CARS.iloc[:2, ::-1] * 1e200), fit.scores.head(2))
    assert_matches(fit.plot().images[0].get_array().data, fit.loadings)
    ordinal = fa(ITEMS, 5)
    assert_matches(ordinal.predict(ITEMS.head(20).astype(float)), ordinal.scores.head(20))
    assert "polychoric correlations" in str(ordinal)


def test_warnings():
    with pytest.warns(EstimateWarning, match="Heywood case.*'Petal.Length'"):
        fa(load("iris").iloc[:, :4], fm="ml")
    with pytest.warns(EstimateWarning, match="'A1' run"):
        ordinal_alpha(ITEMS.iloc[:, :5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fa(CARS, 7), "cannot identify 7"),
        (lambda: fa(CARS, 2, rotate="quartimix"), "`rotate`"),
        (lambda: principal(CARS, 12), "`nfactors`"),
        (lambda: principal(CARS.assign(mpg=1)), "'mpg' is constant"),
        (lambda: principal(CARS.head(3).loc[:, "mpg":"wt"], 3), "only 2 factor"),
        (lambda: principal(1 - CARS.corr()), "holds no correlations"),
        (lambda: principal([[1, 3], [3, 4]]), "holds no correlations"),
        (lambda: fa(CARS.assign(twin=CARS.mpg), fm="ml"), "not positive definite"),
        (lambda: fa(CARS.corr()[:-1], n_obs=32), "no symmetric matrix"),
        (lambda: principal(CARS.corr()).scores, "predict"),
        (lambda: principal(CARS).predict(CARS[["mpg"]]), "lacks 'cyl'"),
        (lambda: fa(ITEMS).predict(ITEMS.astype(float) + 1), "has '7'"),
        (lambda: ordinal_alpha(ITEMS, keys="Z"), "`keys` names 'Z'"),
        (lambda: ordinal_alpha(pd.DataFrame({"a": [1, 2]})), "at least 2 columns"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_eigenvalues_are_those_of_the_correlations():
    flowers = load("iris").iloc[:, :4]
    assert_matches(principal(flowers, 2).eigenvalues, np.linalg.svd(flowers.corr())[1])


@pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")  # 40 rows need the repair
@pytest.mark.parametrize("n_rows", [40, 600])
def test_polychoric_scores_are_psychs(r, n_rows):
    items = ITEMS.dropna().head(n_rows)
    code = """f <- suppressWarnings(suppressMessages(psych::fa(d, 3, cor = "poly", correct = 0)))
    list(unname(apply(f$scores, 2, sd)),
         unname(head(scale(d), 12) %*% solve(cor(d))))"""
    fit = fa(items, 3)
    spread, regressors = r(code, d=items.astype(int))
    assert_matches(fit.scores.std(), spread, Tolerance(atol=0.02, why="psych's own polychorics"))
    assert_matches(fit.scores.to_numpy()[:12], regressors @ fit.structure.to_numpy())
    mixed = hetcor(items)
    assert_matches(fa(mixed, 3).predict(items), fit.scores, Tolerance(atol=1e-6))
    for function in (fa, principal):
        assert function(mixed.correlations, 3).predict(items).std().between(0.8, 1.2).all()


@pytest.mark.filterwarnings("ignore:Heywood")
def test_scores_from_pairwise_correlations_that_are_nearly_singular():
    items = ITEMS.dropna().astype(float).head(60)
    gaps = np.random.default_rng(0).random(items.shape) < 0.3
    gaps[:15] = False
    fit = fa(items.mask(gaps), 3)
    assert fit.eigenvalues[-1] < 0
    assert fit.scores.std().between(0.6, 1.4).all()
    assert "come from the model's" in str(fit)


BELOW = np.tri(11, dtype=bool)


@pytest.mark.parametrize("matrix", [CARS.corr(), CARS.cov() * 1e-12])
@pytest.mark.parametrize(
    "typed",
    [
        lambda m: m.where(BELOW),
        lambda m: m.where(BELOW.T, 0).to_numpy(),
        lambda m: m.iloc[::-1],
    ],
)
def test_a_triangle_is_a_matrix(matrix, typed):
    expected = fa(CARS, 2)
    fit = fa(typed(matrix), 2, n_obs=32)
    assert_matches([fit.loadings.to_numpy(), fit.chisq], [expected.loadings, expected.chisq], PSYCH)


def test_correlations_need_no_diagonal():
    assert_matches(
        principal(CARS.corr().mask(BELOW), 2).loadings, principal(CARS, 2).loadings, PSYCH
    )


@pytest.mark.parametrize("matrix", [CARS.corr(), CARS.cov()])
@pytest.mark.parametrize("slip", [0.01, 8, np.nan])
@pytest.mark.parametrize("function", [fa, principal, ordinal_alpha])
def test_an_asymmetric_matrix_is_refused_by_its_cell(matrix, slip, function):
    matrix = matrix.copy()
    matrix.loc["wt", "cyl"] += slip
    with pytest.raises(InputError, match=r"\['wt', 'cyl'\] is"):
        function(matrix)
    with pytest.raises(InputError, match=r"\[5, 1\] is"):
        function(matrix.to_numpy())


@pytest.mark.parametrize("table", [CARS.head(11) * 1e-12, ITEMS.dropna().head(25).astype(int)])
def test_square_raw_data_stay_data(table):
    assert_matches(principal(table).correlations, table.corr())
