"""The design matrix, its terms that remember their fit, and the solver."""

import pickle

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine._model.design import Design
from statmine._model.frame import evaluate, model_frame
from statmine._model.functions import Scope
from statmine._model.least_squares import Solution, solve, triangle_of
from statmine._model.syntax import parse
from statmine.tree import rpart

ROUNDING = Tolerance(rtol=1e-9, atol=1e-11, why="rounding only")
VARIABLES = [
    *"aabbooxxzlt",
    "`w s`",
    "day",
    "log(z)",
    "I(x^2)",
    "factor(k)",
    "poly(x, 2)",
    "poly(z, 1)",
    "poly(z, 3, raw = TRUE)",
    "poly(x, z, degree = 2)",
    "scale(x)",
    "scale(z, center = FALSE)",
    "ns(x, df = 3)",
    "splines::ns(z, knots = c(2, 3), intercept = TRUE)",
    "bs(z, df = 5)",
    "bs(x, degree = 1, knots = 0)",
    "cut(x, c(-Inf, -0.5, 0.5, Inf))",
    "cut(z, 3)",
    'relevel(b, ref = "q")',
    "interaction(a, l)",
    "round(x, 1)",
    "as.numeric(o)",
    "as.numeric(day)",
    "cbind(x, z)",
    "C(b, sum)",
    "C(b, base = 2)",
    'I(o >= "mid")',
]


def sample(n=24, seed=1):
    rng = np.random.default_rng(seed)

    def levels(names, ordered=False):
        return pd.Categorical(rng.permutation(np.resize(names, n)), names, ordered)

    return pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "z": rng.uniform(1, 5, n),
            "k": rng.permutation(np.resize([4, 6, 10], n)),
            "a": levels(["u", "v"]),
            "b": levels(["r", "p", "q"]),
            "o": levels(["low", "mid", "high", "top"], ordered=True),
            "l": rng.permutation(np.resize([True, False], n)),
            "t": np.asarray(levels(["b", "A", "c"])),
            "w s": levels(["1", "2"]),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, n), "D"),
        }
    )


def generated_formula(rng):
    pool = rng.choice(VARIABLES, 5)

    def part(depth):
        if not depth or rng.random() < 0.25:
            return str(rng.choice(pool))
        operator = rng.choice([":", ":", ":", " * ", " * ", " + ", "/", " %in% ", "^"])
        if operator == "^":
            return f"({part(0)} + {part(0)} + {part(depth - 1)})^2"
        return f"({part(depth - 1)}{operator}{part(depth - 1)})"

    terms = " + ".join(part(rng.integers(1, 3)) for _ in range(rng.integers(1, 4)))
    return "~ " + terms + rng.choice(["", "", "", " - 1", " + 0", f" - {part(1)}"])


def design_of(formula, data, contrasts=None):
    frame = model_frame(formula, data, one_sided=True, for_design=True)
    design = Design.of(frame, contrasts)
    return design, design.encode(frame.predictors, len(data)).to_array()


MODEL_MATRIX = """library(splines); d$day <- as.Date(d$day)
lapply(formulas, function(f) { m <- model.matrix(as.formula(f), d)
  list(names = as.list(colnames(m)), values = c(unname(m[rows, , drop = FALSE]), 0, 0)) })"""


def check_formulas(r, formulas, rows):
    data = sample()
    answers = r(MODEL_MATRIX, d=data, formulas=formulas, rows=np.arange(rows) + 1)
    for formula, theirs in zip(formulas, answers, strict=True):
        design, matrix = design_of(formula, data)
        assert design.names() == list(theirs["names"]), formula
        assert_matches(matrix[:rows].ravel("F"), theirs["values"][:-2], ROUNDING)


def test_each_variable_and_rule_of_coding_is_rs(r):
    rules = ["x:a + x:b", "x:z + x:a", "a:b", "0 + x:a + b", "0 + x + l", "a/b", "o * l - o"]
    check_formulas(r, [f"~ {terms}" for terms in [*rules, *dict.fromkeys(VARIABLES)]], 3)


@pytest.mark.live_r
def test_500_generated_formulas(r_session):
    rng = np.random.default_rng(17)
    formulas = {}
    while len(formulas) < 500:
        formulas[generated_formula(rng)] = None
    check_formulas(r_session, list(formulas), 24)


@pytest.mark.parametrize("kind", ["sum", "helmert", "poly", "SAS", "treatment"])
def test_contrasts_are_rs(r, kind):
    data, chosen = sample(8), dict.fromkeys(["o", "l"], f"contr.{kind}")
    theirs = r("model.matrix(~ o * l, d, contrasts.arg = chosen)", d=data, chosen=chosen)
    design, matrix = design_of("~ o * l", data, chosen)
    assert design.names() == list(theirs)
    assert_matches(matrix, theirs.to_numpy(), ROUNDING)


def test_a_matrix_of_contrasts_is_matched_by_its_labels():
    data = sample()
    design, matrix = design_of("~ b", data, {"b": pd.DataFrame({"k": {"p": 1, "q": -1, "r": 0}})})
    assert design.names() == ["(Intercept)", "bk"]
    assert_matches(matrix[:, 1], (data.b == "p").to_numpy(float) - (data.b == "q").to_numpy())


def test_polynomial_contrasts_stay_orthonormal_with_many_levels():
    _, matrix = design_of("~ ordered(k)", pd.DataFrame({"k": range(150)}))
    assert_matches(matrix[:, 1:].T @ matrix[:, 1:], np.eye(149))


@pytest.mark.parametrize(
    "term",
    [
        *dict.fromkeys(VARIABLES),
        "I(x - mean(x))",
        "I(scale(x)^2)",
        "poly(scale(z), 2)",
        "cut(x, quantile(x), include.lowest = TRUE)",
        "ns(z, knots = quantile(z, c(0.3, 0.6)))",
        "I(z > median(z))",
        "factor(k, labels = c('s', 'm', 'l'))",
        "as.numeric(ordered(k))",
    ],
)
def test_new_rows_are_coded_as_they_were_in_the_fit(term):
    data = sample()
    design, matrix = design_of(f"~ {term}", data)
    design = pickle.loads(pickle.dumps(design))
    plain = data.astype(dict.fromkeys("abo", str))
    for rows in ([5], [7, 2], []):
        assert_matches(design.read_new(plain.iloc[rows])[0].to_array(), matrix[rows])
    gaps = pd.concat([plain.iloc[:1], pd.DataFrame(index=[1])])
    assert np.isnan(design.read_new(gaps)[0].to_array()[1, 1:]).all()


@pytest.mark.parametrize("term", ["poly(z, 3)", "ns(z, 4)", "bs(z, 5)", "scale(z)", "ns(k, 2)"])
@pytest.mark.filterwarnings("ignore:.*boundary knots")
def test_terms_extrapolate_as_in_r(r, term):
    data, new = sample(), pd.DataFrame({"z": [-3, 2.5, 9], "k": [1, 5, 12]})
    code = """library(splines); t <- terms(model.frame(as.formula(f), d))
    unname(model.matrix(t, model.frame(t, new)))[, ]"""
    ours = design_of(f"~ {term}", data)[0].read_new(new)[0].to_array()
    assert_matches(ours, r(code, f=f"~ {term}", d=data, new=new), ROUNDING)


@pytest.mark.filterwarnings("ignore:.*shoving")
def test_knots_that_tie_with_a_boundary_move_inside(r):
    x = np.r_[np.zeros(8), 1, 2, 3, 5, 8, 9, np.full(6, 10)]
    theirs = r("unname(splines::bs(x, df = 8)[, ])", x=x)
    assert_matches(design_of("~ 0 + bs(x, df = 8)", pd.DataFrame({"x": x}))[1], theirs, ROUNDING)


def test_b_splines_warn_beyond_their_boundary():
    with pytest.warns(EstimateWarning, match="extrapolates"):
        design_of("~ bs(z, 4)", sample())[0].read_new({"z": 99})


@pytest.mark.parametrize(
    "term",
    ["poly(x, 2)", "scale(x)", "ns(x, 2)", "cut(x, 3)", "I(x - mean(x))", "as.numeric(o)"],
)
def test_what_depends_on_all_rows_is_refused_without_a_memory(term):
    with pytest.raises(InputError, match="depends on all the rows"):
        rpart(f"z ~ {term}", sample())
    with pytest.raises(InputError, match="depends on all the rows"):
        evaluate([parse(term)], Scope(sample()))


def test_a_tree_takes_the_terms_that_work_row_by_row():
    data = sample(200)
    tree = rpart("z ~ cut(z, c(0, 2, 4, 6)) + relevel(t, 'c') + interaction(a, l)", data)
    assert_matches(tree.predict(data.iloc[[3]]), tree.predict().iloc[[3]])
    with pytest.raises(InputError, match="is several columns"):
        rpart("z ~ cbind(x, k)", data)


@pytest.mark.parametrize(
    ("formula", "contrasts", "message"),
    [
        ("~ poly(k, 3)", None, "below the number of distinct values, 3"),
        ("~ poly(x, k + 1, 2)", None, "constants stands where a column"),
        ("~ ns(x, knots = 50)", None, "between the boundaries"),
        ("~ ns(x, df = 5, knots = 0)", None, "Leave out `df`"),
        ("~ bs(x, df = 2)", None, "at least 3"),
        ("~ scale(x * 0)", None, "constant"),
        ("~ log(poly(x, 2))", None, "several columns"),
        ("~ relevel(b, 'none')", None, "not among the levels"),
        ("~ relevel(o, 'mid')", None, "no reference level"),
        ("~ cut(x, c(1, 1))", None, "repeats"),
        ("~ C(b, sum, 1)", None, "must be like"),
        ("~ b + Error(a)", None, "error strata"),
        ("~ b", {"c": "contr.sum"}, "the factors are 'b'"),
        ("~ x", {"x": "contr.sum"}, "no factor"),
        ("~ b", {"b": "contr.other"}, "must be one of"),
        ("~ b", {"b": np.eye(3)}, "fewer columns"),
        ("~ b", ["contr.sum"], "must be like"),
    ],
)
def test_bad_terms_are_named(formula, contrasts, message):
    with pytest.raises(InputError, match=message):
        design_of(formula, sample(), contrasts)


def test_a_design_too_large_is_refused_at_once():
    ids = pd.DataFrame({"id": np.arange(300_000), "g": np.arange(300_000) % 900})
    with pytest.raises(InputError, match=r"300,000 levels, which need .* GB"):
        design_of("~ factor(id)", ids)
    with pytest.raises(InputError, match="810,001 columns"):
        design_of("~ factor(g):factor(id %% 900)", ids)
    with pytest.raises(InputError, match="columns squared"):
        solve(None, 5_000, np.zeros((1_000_000, 1)))
    with pytest.raises(InputError, match="over 20,000 terms"):
        design_of("~ .^20", pd.DataFrame(np.eye(40)))


@pytest.mark.parametrize("n_rows", [4, 30, 3_000, 150_000])
@pytest.mark.parametrize("shift", [0, 1e5])
def test_the_solver_agrees_with_the_svd_at_every_size_and_condition(n_rows, shift):
    rng = np.random.default_rng(n_rows)
    X, y = np.c_[np.ones(n_rows), rng.normal(size=(n_rows, 3))], rng.normal(size=(n_rows, 2))
    weights = rng.uniform(0.1, 3, n_rows)
    roots = np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(X * roots, y * roots)[0]
    shifted = np.add(X, [0, shift, 0, 0])
    _, coefficients, fitted = solve(lambda a, b: shifted[a:b].T, 4, y, weights)
    close = Tolerance(rtol=1e-8, atol=1e-9, why="the shift costs five digits")
    assert_matches(coefficients[1:], expected[1:], close)
    np.testing.assert_allclose(fitted, X @ expected, atol=1e-8)


def test_aliased_columns_are_those_of_rs_pivoting(r):
    rng = np.random.default_rng(2)
    matrices = []
    for n_rows in [3, 6, 12, 12, 12, 12]:
        X = rng.integers(-3, 4, (n_rows, 4)) @ rng.integers(-1, 2, (4, 9)).astype(float)
        X[:, rng.integers(9)] = 0
        X[0, 5] += 1e-9
        X[1, 7] += 1e-4
        matrices.append(X * 10.0 ** rng.integers(-9, 9, 9))
    theirs = r("lapply(m, function(x) with(qr(x), pivot[seq_len(rank)]))", m=matrices)
    for X, pivots in zip(matrices, theirs, strict=True):
        solution = Solution.of(triangle_of(lambda a, b, X=X: X[a:b].T, *X.shape), 9)
        assert (solution.used + 1).tolist() == pivots.tolist()
