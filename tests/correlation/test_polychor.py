import json
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import ndtri

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.correlation import polychor
from statmine.correlation._cells import log_probabilities
from statmine.correlation._normal import category_edges
from tests.correlation import oracle

CASES = json.loads((Path(__file__).parents[1] / "data" / "polychoric.json").read_text())["cases"]
PLAIN = np.array([[20, 10, 3], [8, 25, 9], [2, 11, 22]])
X, Y = np.repeat(np.indices(PLAIN.shape).reshape(2, -1), PLAIN.ravel(), axis=1)
PLAIN_RHO = pytest.approx(0.6710195804622658, abs=1e-12)
counts = st.sampled_from([0, 0, 1, 2, 7, 40, 900, 10**6])
tables = arrays(
    np.int64, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=5), elements=counts
)


def cases_with(key):
    return pytest.mark.parametrize(
        "case", [pytest.param(c, id=c["name"]) for c in CASES if c.get(key) is not None]
    )


@cases_with("exact_ml")
@pytest.mark.filterwarnings("ignore:(Dropped the empty|The counts are not)")
def test_exact_values(case):
    two_step, ml = polychor(table=case["table"]), polychor(table=case["table"], ml=True)
    assert two_step.rho == pytest.approx(case["exact_two_step"], abs=1e-10)
    assert two_step.std_error == pytest.approx(case["se_two_step"], rel=1e-6)
    assert ml.rho == pytest.approx(case["exact_ml"], abs=1e-10)
    assert ml.convergence.converged


@cases_with("boundary")
@pytest.mark.parametrize("ml", [False, True])
def test_boundary_tables(case, ml):
    with pytest.warns(EstimateWarning, match="on the boundary") as caught:
        fit = polychor(table=case["table"], ml=ml)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert (fit.rho, fit.on_boundary, fit.chisq) == (case["boundary"], True, 0)
    assert np.isnan([fit.std_error, *fit.confint()]).all()
    assert abs(case["r_two_step"]) < 0.9998


def test_r_overshoots_on_an_ordinary_table(r):
    table = np.array([[45, 5], [5, 45]])
    assert r("suppressWarnings(polycor::polychor(t, std.err = TRUE))$rho[[1]]", t=table) == 0.9999
    assert polychor(table=table).rho == pytest.approx(np.cos(np.pi / 10), abs=1e-13)


def test_a_saturated_table_fits_perfectly(r):
    table = np.array([[30, 10], [12, 20]])
    assert r("polycor::polychor(t, std.err = TRUE)$chisq", t=table) > 1e-6
    fit = polychor(table=table)
    assert (fit.chisq, fit.df, np.isnan(fit.p_value)) == (0, 0, True)


def test_zero_cell_correction_is_psychs(r):
    table = np.array([[30, 10], [0, 20]])
    expected = r("suppressMessages(psych::tetrachoric(t))$rho", t=table)
    fit = polychor(table=table, correct=0.5)
    assert_matches(fit.rho, expected, Tolerance(atol=5e-5, why="psych's optimiser"))
    assert fit.n_obs == 60


def exact_log_cell(a, b, c, d, rho):
    with mpmath.workdps(25):
        spread = mpmath.sqrt(1 - mpmath.mpf(rho) ** 2)

        def density(x):
            low, high = (c - rho * x) / spread, (d - rho * x) / spread
            low, high = (-high, -low) if low > 0 else (low, high)
            return mpmath.npdf(x) * (mpmath.ncdf(high) - mpmath.ncdf(low))

        a, b = max(a, -40), min(b, 40)
        closer = (b - a) * 0.25 ** np.arange(1, 10)
        inner = [x for x in (c / rho, d / rho) if a < x < b]
        points = sorted([a, b, *(a + closer), *(b - closer), *inner])
        peak = max(map(density, points))  # quad's stopping rule is absolute
        total = mpmath.quad(lambda x: density(x) / peak, points, method="gauss-legendre")
        return float(mpmath.log(total * peak))


@pytest.mark.parametrize("rho", [-0.9999, -0.8, 0.05, 0.6, 0.93, 0.997])
def test_cells_keep_relative_accuracy_in_the_tails(rho):
    rows, columns = np.array([-np.inf, -5.5, 0.4, np.inf]), np.array([-np.inf, -1.1, -1, 4, np.inf])
    (logs,) = log_probabilities(np.ones((1, 3, 4)), rows[None], columns[None], np.array([rho]))
    assert np.exp(logs).sum() == pytest.approx(1, abs=1e-14)
    for i, j in [(0, 0), (0, 1), (0, 3), (1, 3), (2, 0), (2, 1), (2, 3)]:
        exact = exact_log_cell(*rows[i : i + 2], *columns[j : j + 2], rho)
        assert logs[i, j] == pytest.approx(exact, abs=1e-10, rel=1e-12)


@given(st.floats(-290, 0))
def test_thresholds_are_normal_quantiles_in_both_tails(power):
    edges = category_edges(np.array([10**power, 1, 10**power]))
    expected = ndtri(10**power / (1 + 2 * 10**power))
    assert edges[1:3] == pytest.approx([expected, -expected], rel=1e-14)


@given(tables, st.booleans())
@pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")
def test_symmetries_and_the_boundary_rule(table, ml):
    assume(min(table.any(axis=0).sum(), table.any(axis=1).sum()) > 1)
    fit = polychor(table=table, ml=ml)
    assert fit.convergence.converged
    assert fit.on_boundary == (min(oracle.count_pairs(table)) == 0)
    assert polychor(table=table.T, ml=ml).rho == pytest.approx(fit.rho, abs=1e-7)
    assert polychor(table=table[::-1], ml=ml).rho == pytest.approx(-fit.rho, abs=1e-7)
    assert polychor(table=table * 4, ml=ml).std_error == pytest.approx(
        fit.std_error / 2, nan_ok=True
    )
    assert fit.loglik >= polychor(table=table).loglik * (1 + 1e-10)


@pytest.mark.parametrize("ml", [False, True])
@pytest.mark.parametrize("rho", [-0.99, 0.3, 0.96])
def test_population_tables_return_their_parameters(rho, ml):
    rows, columns = [-1.0, 0.2, 1.5], [-0.7, 0.9]
    fit = polychor(table=oracle.cell_probabilities(rho, rows, columns), ml=ml, std_err=False)
    assert [fit.rho, *fit.row_cuts, *fit.col_cuts] == pytest.approx(
        [rho, *rows, *columns], abs=1e-9
    )


def test_joint_standard_errors_match_a_numerical_hessian():
    fit = polychor(table=PLAIN, ml=True)
    cuts = np.r_[fit.row_cuts, fit.col_cuts]
    expected = oracle.std_errors(lambda *p: oracle.table_loglik(PLAIN, *p), fit.rho, cuts, True)
    assert [fit.std_error, *fit.cut_std_errors] == pytest.approx(expected, rel=1e-5)


def test_intervals_cover():
    rng = np.random.default_rng(0)
    cells = oracle.cell_probabilities(0.7, [-0.5, 0.8], [-1, 0, 1])
    draws = rng.multinomial(300, cells.ravel() / cells.sum(), 1000).reshape(-1, 3, 4)
    low, high = np.transpose([polychor(table=table).confint(0.9) for table in draws])
    assert np.mean((low < 0.7) & (high > 0.7)) == pytest.approx(0.9, abs=0.03)


def test_vectors_weights_and_missing_values():
    assert polychor(X, Y).rho == PLAIN_RHO
    assert polychor([*X, None, 2], [*Y, 1, np.nan]).n_obs == 110
    assert polychor(X * 0.5 - 7, Y * 1000).rho == PLAIN_RHO
    rows, columns = np.indices(PLAIN.shape).reshape(2, -1)
    weighted = polychor([*rows, 9], [*columns, 0], weights=[*PLAIN.ravel(), 0])
    assert weighted.rho == PLAIN_RHO
    assert weighted.std_error == pytest.approx(0.06778958607587478)


def test_category_order_is_respected():
    levels = ["low", "mid", "high"]
    fit = polychor(pd.Categorical.from_codes(X, levels, ordered=True), Y)
    assert fit.rho == PLAIN_RHO
    assert list(fit.row_cuts.index) == ["low", "mid"]
    assert polychor(np.where(X > 0, "Yes", "no"), Y).rho == polychor(X > 0, Y).rho > 0


@pytest.mark.parametrize("kind", [np.array, pd.Categorical])
def test_unordered_text_is_refused_with_the_line_that_fixes_it(kind):
    scope = {"pd": pd, "x": kind(np.array(["2", "9", "10"])[X])}
    with pytest.raises(InputError, match="no stated order") as caught:
        polychor(scope["x"], Y)
    exec(str(caught.value).splitlines()[-1].strip(), scope)
    assert polychor(scope["x"], Y).rho == PLAIN_RHO


def test_warnings():
    with pytest.warns(EstimateWarning, match="empty categories of `x`: 7"):
        assert polychor(pd.Categorical(X, [0, 7, 1, 2], ordered=True), Y).rho == PLAIN_RHO
    with pytest.warns(EstimateWarning, match="not whole numbers"):
        assert polychor(table=PLAIN / 110).std_error == pytest.approx(0.711, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"table": [[10, -2], [3, 8]]}, r"negative counts at \(row, column\) \(0, 1\)"),
        ({"table": [[10, None], [3, 8]]}, "missing counts"),
        ({"table": [[10, np.inf], [3, 8]]}, "infinite counts"),
        ({"table": [[10, 20, 30]]}, "row variable is constant"),
        ({"table": np.zeros((2, 2))}, "no row has both"),
        ({"table": np.ones((2, 2, 2))}, "two dimensions"),
        ({"table": np.ones((900, 2))}, "raw data"),
        ({"table": [["a", "b"], ["c", "d"]]}, "must be numeric"),
        ({"table": pd.crosstab(X, Y, margins=True)}, "includes its totals"),
        ({"table": pd.DataFrame(PLAIN, [1, 2, None])}, "category of missing values"),
        ({"table": PLAIN, "x": X}, "not both"),
        ({"table": PLAIN, "correct": -1}, "`correct`"),
        ({"x": np.c_[X, Y]}, "table=counts"),
        ({"x": X, "y": Y[1:]}, "109 rows"),
        ({"x": X, "y": Y * 0}, "`y` is constant"),
        ({"x": [], "y": []}, "no row has both"),
        ({"x": [None, None], "y": [1, 2]}, "no row has both"),
        ({"x": [1, 2, np.inf], "y": [1, 2, 3]}, "`x` is infinite in row 2"),
        ({"x": [1, "a", 2], "y": [1, 2, 3]}, "no order"),
        ({"x": np.arange(5000), "y": np.arange(5000) % 2}, "5,000 levels"),
        ({"x": X, "y": Y, "weights": -np.ones(110)}, "`weights` is negative"),
        ({"x": pd.Series(X)[::-1], "y": pd.Series(Y).sample(frac=1, random_state=1)}, "orders"),
        ({"x": pd.Series(X), "y": pd.Series(Y)[::-1]}, "different orders"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        polychor(**arguments)


def test_result_prints_pickles_and_is_frozen():
    fit = pickle.loads(pickle.dumps(polychor(table=PLAIN, ml=True)))
    assert str(fit).startswith("Polychoric Correlation, ML est. = 0.6733 (")
    assert fit.to_frame().estimate.item() == float(fit) == fit.rho
    with pytest.raises(AttributeError):
        fit.rho = 0
