"""`fa`'s methods, rotations, names, indices and scores, against psych."""

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.correlation import hetcor
from statmine.datasets import load
from statmine.factor import fa, factor_congruence, principal
from statmine.factor._extract import Method, extract
from statmine.factor._rotate import ROTATIONS
from statmine.factor._stack import extract_each

pytestmark = pytest.mark.filterwarnings("ignore::r_compat.RWarning")
ITEMS = load("bfi").iloc[:, :25].astype(float)
FEW = ITEMS.iloc[:400, :10]
PSYCH = Tolerance(atol=3e-4, rtol=1e-4, why="psych's optimisers")
VARIMAX = Tolerance(atol=5e-3, why="stats::varimax stops early")


def quietly(code):
    return f"b <- psych::bfi[1:25]; few <- b[1:400, 1:10]; suppressMessages({{{code}}})"


@pytest.mark.parametrize("rotate", [name for name in ROTATIONS if name != "simplimax"])
def test_rotations_have_psychs_loadings_names_and_order(r, rotate):
    code = """assign("vgQ.bimin", psych::vgQ.bimin, globalenv())
    unclass(psych::fa(b[1:20], 4, rotate = how)$loadings)"""  # GPArotation looks it up by name
    theirs = r(quietly(code), how=rotate)
    ours = fa(ITEMS.iloc[:, :20], 4, rotate=rotate).loadings
    assert ours.columns.tolist() == theirs.columns.tolist()
    assert_matches(ours, theirs, VARIMAX if ROTATIONS[rotate].by_row else PSYCH)


def test_simplimax_is_at_least_as_simple_as_psychs(r):
    theirs = r(quietly("unclass(psych::fa(b, 5, rotate = 'simplimax')$loadings)"))
    ours = fa(ITEMS, 5, rotate="simplimax").loadings
    small = [np.sort(np.ravel(x) ** 2)[:100].sum() for x in (ours, theirs)]
    assert small[0] <= small[1] + 1e-8


@pytest.mark.parametrize("fm", ["minres", "uls", "mle", "pa"])
def test_names_indices_and_residuals(r, fm):
    code = """f <- psych::fa(b, 5, fm = fm)
    list(names = colnames(f$loadings), complexity = f$complexity, residuals = f$residual[1:3, ],
         indices = unname(with(f, c(STATISTIC, RMSEA[1:3], TLI, CFI, SABIC - BIC, rms, crms,
                                    chi, fit, fit.off, null.chisq, STATISTIC - BIC))))"""
    fit = fa(ITEMS, 5, fm=fm)
    m = fit.fit_measures()
    indices = [fit.chisq, fit.rmsea, *fit.rmsea_interval(), fit.tli, m.cfi, m.sabic - fit.bic]
    indices += [fit.rms, m.crms, m.empirical_chisq, m.fit, m.fit_off, m.null_chisq]
    theirs = r(quietly(code), fm=fm)
    assert fit.loadings.columns.tolist() == list(theirs.pop("names"))
    ours = {"complexity": fit.complexity, "residuals": fit.residuals[:3]}
    ours["indices"] = np.array([*indices, fit.chisq - fit.bic])
    assert_matches(ours, theirs, Tolerance(atol=1e-4, rtol=5e-4, why="psych's optimisers"))


def test_components_have_psychs_names(r):
    code = "lapply(how, function(x) colnames(psych::principal(b, 5, rotate = x)$loadings))"
    rotations = ["none", "varimax", "oblimin"]
    theirs = r(quietly(code), how=np.array(rotations))
    assert [list(principal(ITEMS, 5, rotate=x).loadings) for x in rotations] == [
        list(names) for names in theirs
    ]


def test_psych_halves_the_residuals_of_a_matrix(r):
    code = "few <- na.omit(few); c(psych::fa(few, 2)$rms, psych::fa(cor(few), 2)$rms)"
    from_data, from_matrix = r(quietly(code))
    ours = [fa(data, 2).rms for data in (FEW.dropna(), FEW.dropna().corr())]
    assert_matches(ours, [from_data, from_data], PSYCH)
    assert from_matrix == pytest.approx(from_data / np.sqrt(2))


@pytest.mark.parametrize("scores", ["Thurstone", "tenBerge", "Bartlett", "Anderson"])
def test_scores(r, scores):
    theirs = r(quietly("unname(psych::fa(few, 2, scores = how)$scores[60:69, ])"), how=scores)
    fit = fa(FEW, 2, scores=scores)
    assert_matches(fit.scores.to_numpy()[59:69], theirs, PSYCH)
    assert_matches(fa(FEW, 2).predict(FEW, method=scores), fit.scores)


def test_scores_of_rows_with_gaps():
    fit = fa(FEW, 2)
    assert_matches(fit.predict(FEW, impute="median"), fit.predict(FEW.fillna(FEW.median())))
    assert_matches(fit.predict(FEW, impute="mean"), fit.predict(FEW.fillna(FEW.mean())))
    complete = fa(FEW, 2, use="complete")
    assert_matches(complete.scores, fa(FEW.dropna(), 2).scores.reindex(FEW.index))
    assert f"{400 - complete.n_obs} row(s) with missing values are left out" in str(complete)


@pytest.mark.parametrize(
    ("cor", "data", "in_r"),
    [
        ("poly", FEW, "few"),
        ("tet", (FEW > 4).where(FEW.notna()).astype(float), "(few > 4) + 0"),
        ("mixed", FEW.dropna().assign(C5=lambda d: d.C5 + np.arange(len(d)) % 7 / 5), "d"),
    ],
)
def test_correlations_follow_psych(r, cor, data, in_r):
    code = f"unname(unclass(psych::fa({in_r}, 2, cor = kind)$loadings))"
    theirs = r(quietly(code), kind=cor, d=data if in_r == "d" else None)
    assert_matches(fa(data, 2, cor=cor).loadings.to_numpy(), theirs, PSYCH)


def test_correct_fills_empty_cells():
    few = FEW.head(250)
    expected = hetcor(few, ordinal="all", use="pairwise", thresholds="column", correct=0.1)
    assert_matches(fa(few, cor="poly", correct=0.1).correlations, expected.correlations)


def test_principal_axes_take_psychs_settings(r):
    code = "unclass(psych::fa(few, 2, fm = 'pa', SMC = FALSE, min.err = 1e-6, max.iter = 99)$load)"
    fit = fa(FEW, 2, fm="pa", smc=False, min_err=1e-6, max_iter=99)
    assert_matches(fit.loadings, r(quietly(code)), PSYCH)


def weighted_misfit(residuals, weights):
    """tr((W E)²), with the diagonal of E that makes it least."""
    residuals = np.asarray(residuals)
    best = np.linalg.solve(weights**2, np.diag(weights @ residuals @ weights))
    return np.trace(np.linalg.matrix_power(weights @ (residuals - np.diag(best)), 2))


@pytest.mark.parametrize("fm", ["wls", "gls", "covar"])
def test_weighted_least_squares_reach_the_optimum_that_psych_misses(r, fm):
    from scipy.optimize import minimize

    options = {"covar": True} if fm == "covar" else {"fm": fm}
    data = FEW.dropna()
    matrix = (data.cov() if fm == "covar" else data.corr()).to_numpy()
    inverse = np.linalg.inv(matrix)
    weights = {"wls": np.diag(np.diag(inverse)), "gls": inverse, "covar": np.eye(10)}[fm]
    code = "do.call(psych::fa, c(list(na.omit(few), 2), options))$residual"
    theirs = weighted_misfit(r(quietly(code), options=options), weights)
    fit = fa(data, 2, rotate="none", **options)

    def misfit(loadings):
        return weighted_misfit(
            matrix - loadings.reshape(10, 2) @ loadings.reshape(10, 2).T, weights
        )

    best = minimize(misfit, principal(data, 2).loadings.to_numpy().ravel()).fun
    assert weighted_misfit(fit.residuals, weights) == pytest.approx(best, rel=1e-6)
    assert theirs > 1.001 * best


def test_components_of_covariances(r):
    code = """list(unclass(psych::principal(few, 2, cor = "cov", rotate = "Varimax")$loadings),
                   sum(psych::principal(few, 2, covar = TRUE)$values))"""
    loadings, total = r(quietly(code))
    fit = principal(FEW, 2, covar=True, rotate="Varimax")
    assert_matches(fit.loadings, loadings, PSYCH)
    assert_matches([fit.values.sum(), total], [FEW.var().sum(), 10])  # psych ignores `covar`
    assert_matches(principal(FEW.dropna(), 2, covar=True).scores.cov().to_numpy(), np.eye(2))


def test_likelihood_of_covariances_is_that_of_correlations():
    data = FEW.dropna()
    plain, scaled = (fa(data, 2, fm="ml", rotate="none", covar=x) for x in (False, True))
    assert_matches(scaled.communalities, plain.communalities * data.var(), PSYCH)
    assert_matches(scaled.chisq, plain.chisq)


@pytest.mark.parametrize("cor", ["cor", "poly"])
def test_sampling_weights_give_the_loadings_of_repeated_rows(cor):
    counts = np.arange(400) % 4
    fit = fa(FEW.assign(w=counts * 1234.5), 2, cor=cor, sampling_weights="w")
    repeated = fa(FEW.iloc[np.repeat(np.arange(400), counts)], 2, cor=cor)
    assert_matches(fit.loadings, repeated.loadings, Tolerance(atol=1e-6, why="the searches"))
    assert fit.n_obs == 300
    assert "100 row(s) with a weight of 0" in str(fit)
    assert fit.test.statistic == pytest.approx(
        fa(FEW, 2, cor=cor, sampling_weights=counts).test.statistic
    )


@pytest.mark.parametrize("fm", ["minres", "ml", "wls", "gls", "pa"])
def test_a_stack_has_the_factors_of_each_matrix(fm):
    stack = np.array([ITEMS.iloc[start::4, :10].corr() for start in range(4)])
    for matrix, loadings in zip(stack, extract_each(stack, 2, Method(fm)), strict=True):
        assert_matches(loadings, extract(matrix, 2, Method(fm)).loadings, PSYCH, up_to_sign=True)


@pytest.mark.parametrize("rotate", ["oblimin", "promax", "none"])
def test_bootstrap_errors_are_those_of_new_samples(rotate):
    pattern = np.kron(np.eye(2), np.ones((4, 1))) * [0.8, 0.6]
    truth = pattern @ [[1, 0.3], [0.3, 1]] @ pattern.T
    np.fill_diagonal(truth, 1)
    # Unlike the default's singular vectors, Cholesky's factor is the same on every machine.
    draws = np.random.default_rng(0).normal(size=(80, 500, 8)) @ np.linalg.cholesky(truth).T
    spread = np.std([fa(x, 2, rotate=rotate).loadings.to_numpy().T.ravel() for x in draws], axis=0)
    for data, size in ((draws[0], None), (truth, 500)):
        table = fa(data, 2, rotate=rotate, n_obs=size, n_iter=100, seed=1).confint()
        assert np.mean(table.std_error[:16] / spread) == pytest.approx(1, abs=0.2)
        assert table.estimate.between(table.conf_low, table.conf_high).all()
        assert len(table) == 16 + (rotate in {"oblimin", "promax"})


def test_bootstrap_does_not_depend_on_the_threads(monkeypatch):
    tables = []
    for threads in "13":
        monkeypatch.setenv("STATMINE_THREADS", threads)
        tables.append(fa(FEW, 2, cor="poly", n_iter=6, seed=1).confint(0.5))
    pd.testing.assert_frame_equal(*tables)


def test_resamples_without_a_solution_are_counted():
    rare = FEW.dropna().iloc[:60, :5].assign(A1=np.arange(60) == 0).astype(float)
    with pytest.warns(EstimateWarning, match=r"\d+ resample\(s\) had no solution"):
        fa(rare, n_iter=20, seed=1)


def test_congruence(r):
    code = "psych::factor.congruence(psych::fa(few, 2), psych::fa(few, 1), digits = 8)"
    ours = factor_congruence(fa(FEW, 2), fa(FEW.iloc[:, ::-1]))
    assert_matches(ours, r(quietly(code)), PSYCH)


def test_the_table_is_sorted_and_cut_with_the_wording(r):
    data = FEW.copy()
    data.attrs["labels"] = {"A1": "Am <b>indifferent</b> to $ and $", "C2": "Continue\nuntil done"}
    fit = fa(data, 2)
    table = fit.table(cut=0.4)
    assert list(table.loadings.index) == list(
        r(quietly("rownames(psych::fa.sort(psych::fa(few, 2))$loadings)"))
    )
    assert_matches(table.to_frame().iloc[:, :2], fit.loadings.where(fit.loadings.abs() >= 0.4))
    assert str(table) in str(fit.summary(cut=0.4))
    assert "  Continue until done" in str(fit)
    assert "Am &lt;b&gt;indifferent" in fit._repr_html_()
    ax = table.plot()
    assert len(ax.texts) == np.count_nonzero(fit.loadings.abs() >= 0.4)
    assert r"Am <b>indifferent</b> to \$ and \$  A1" in [x.get_text() for x in ax.get_yticklabels()]
    assert any("Continue until done" in text.get_text() for text in fit.diagram().texts)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fa(FEW.corr(), cor="poly"), "`cor` applies to raw data"),
        (lambda: fa(FEW.corr(), sampling_weights=np.ones(10)), "`sampling_weights` applies"),
        (lambda: fa(FEW, correct=0.5), "ordinal columns"),
        (lambda: fa(FEW, cor="tet"), "up to 2 values"),
        (lambda: fa(load("mtcars"), cor="poly"), 'Set cor="mixed"'),
        (lambda: fa(FEW, cor="poly", covar=True), "no units"),
        (lambda: fa(FEW, max_iter=100), 'fm="pa" alone'),
        (lambda: fa(FEW, seed=1), "`n_iter`"),
        (lambda: fa(FEW.corr(), n_iter=10), "`n_obs`"),
        (lambda: fa(FEW, 2, rotate="bifactor"), "two groups"),
        (lambda: fa(FEW).confint(), "need a bootstrap"),
        (lambda: fa(FEW, sampling_weights=-np.ones(400)), "`sampling_weights`"),
        (lambda: fa(load("iris"), cor="cor"), "no stated order"),
        (lambda: principal(FEW).predict(FEW, method="Bartlett"), "exact sums"),
        (lambda: factor_congruence(fa(FEW), fa(FEW.iloc[:, 1:])), "'A1'"),
    ],
)
def test_options_that_cannot_apply_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
