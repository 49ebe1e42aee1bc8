"""Agreement with polycor, at the distance that its optimisers keep from the optimum."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from r_compat import CLOSED_FORM, Tolerance, assert_matches
from statmine.correlation import hetcor, polychor, polyserial
from statmine.datasets import load
from tests.correlation import oracle

WHY = "polycor's largest error on 100 random tables or 60 random samples"
SAME = Tolerance(atol=1e-12, why="no optimiser is involved")
near = partial(Tolerance, why=WHY)
POLYCHORIC = {
    "plain": {"rho": near(atol=5e-5), "cuts": SAME},
    "two-step": {"rho": near(atol=2e-3), "cuts": SAME, "se": near(5e-3), "chisq": near(atol=1e-3)},
    "ml": {
        "rho": near(atol=3e-3),
        "cuts": near(atol=1e-2),
        "se": near(1e-2),
        "chisq": near(atol=1e-2),
    },
}
POLYSERIAL = {
    "two-step": {"rho": near(atol=1e-3), "cuts": SAME, "se": near(5e-3)},
    "ml": {"rho": near(atol=1e-3), "cuts": near(atol=3e-3), "se": near(3e-3)},
}
SOLVER = Tolerance(atol=2e-6, why="the independent solver sees only function values")
NUMERICAL_HESSIAN = Tolerance(rtol=1e-4, why="finite differences")
# By batch, the only generated tables on which polycor's ML search stops too far from the optimum.
STOPPED_SHORT = {2: 1, 5: 1}
FIGURES = """
figures <- function(fit) list(
  rho = unname(fit$rho), cuts = unname(c(fit$row.cuts, fit$col.cuts, fit$cuts)),
  se = unname(sqrt(diag(as.matrix(fit$var)))), chisq = fit$chisq, df = fit$df)
"""


def figures(fit):
    cuts = fit.cuts if hasattr(fit, "cuts") else np.r_[fit.row_cuts, fit.col_cuts]
    errors = np.r_[fit.std_error, fit.cut_std_errors if fit.method == "ml" else []]
    return {"rho": fit.rho, "cuts": np.asarray(cuts), "se": errors, "chisq": fit.chisq}


def is_excused(ours, theirs, tolerances, loglik, start, ml):
    """False if R agrees; True if it does not and is provably the one that is off; else fails."""
    gain = loglik(ours["rho"], ours["cuts"]) - loglik(theirs["rho"], np.atleast_1d(theirs["cuts"]))
    assert gain > -1e-9
    try:
        for name, tolerance in tolerances.items():
            assert_matches(ours[name], theirs[name], tolerance)
    except AssertionError:
        assert gain > 0
        rho, cuts = oracle.solve(loglik, start, ml)
        assert_matches(np.r_[ours["rho"], ours["cuts"]], np.r_[rho, cuts], SOLVER)
        assert_matches(ours["se"], oracle.std_errors(loglik, rho, cuts, ml), NUMERICAL_HESSIAN)
        return True
    return False


def interior_tables(seed, count):
    rng, tables = np.random.default_rng(seed), []
    while len(tables) < count:
        latent = oracle.latent_pair(rng, rng.integers(100, 5000), rng.uniform(-0.9, 0.9))
        codes = [oracle.categorise(rng, values, rng.integers(2, 6)) for values in latent]
        table = pd.crosstab(*codes).to_numpy()
        if min(oracle.count_pairs(table)) > 0:
            tables.append(table)
    return tables


@pytest.mark.parametrize("batch", range(10))
def test_generated_tables(r, batch):
    tables = interior_tables(batch, 20)
    answers = r(
        FIGURES
        + """suppressWarnings(lapply(tables, function(t) list(
          plain = list(rho = polycor::polychor(t)),
          `two-step` = figures(polycor::polychor(t, std.err = TRUE)),
          ml = figures(polycor::polychor(t, ML = TRUE, std.err = TRUE)))))""",
        tables=tables,
    )
    excused = dict.fromkeys(POLYCHORIC, 0)
    for table, answer in zip(tables, answers, strict=True):
        loglik = partial(oracle.table_loglik, table)
        start = np.r_[oracle.margin_cuts(table.sum(1)), oracle.margin_cuts(table.sum(0))]
        for method, tolerances in POLYCHORIC.items():
            fit, theirs = (
                polychor(table=table, ml=method == "ml"),
                answer["two-step"] | answer[method],
            )
            ours = figures(fit)
            assert fit.df == theirs["df"]
            assert fit.loglik == pytest.approx(loglik(fit.rho, ours["cuts"]), rel=1e-11)
            assert fit.chisq == pytest.approx(oracle.deviance(table, fit.loglik), abs=1e-8)
            excused[method] += is_excused(ours, theirs, tolerances, loglik, start, method == "ml")
    assert excused == dict.fromkeys(POLYCHORIC, 0) | {"ml": STOPPED_SHORT.get(batch, 0)}


@pytest.mark.parametrize("batch", range(2))
def test_generated_polyserial_samples(r, batch):
    rng, samples = np.random.default_rng(100 + batch), []
    for _ in range(30):
        x, latent = oracle.latent_pair(rng, rng.integers(50, 1000), rng.uniform(-0.85, 0.85))
        samples.append({"x": 50 + 7 * x, "y": oracle.categorise(rng, latent, rng.integers(2, 6))})
    answers = r(
        FIGURES
        + """suppressWarnings(lapply(samples, function(s) list(
          closed = polycor::polyserial(s$x, s$y),
          `two-step` = figures(polycor::polyserial(s$x, s$y, std.err = TRUE)),
          ml = figures(polycor::polyserial(s$x, s$y, ML = TRUE, std.err = TRUE)))))""",
        samples=samples,
    )
    excused = dict.fromkeys(POLYSERIAL, 0)
    for sample, answer in zip(samples, answers, strict=True):
        x, y = sample.values()
        assert_matches(polyserial(x, y).rho, answer["closed"], SAME)
        loglik, start = partial(oracle.serial_loglik, x, y), oracle.margin_cuts(np.bincount(y))
        for method, tolerances in POLYSERIAL.items():
            fit, theirs = polyserial(x, y, method=method), answer[method]
            ours = figures(fit)
            assert fit.df == theirs["df"]
            assert fit.loglik == pytest.approx(loglik(fit.rho, ours["cuts"]), rel=1e-11)
            assert fit.chisq == pytest.approx(oracle.serial_chisq(x, y, fit.rho, ours["cuts"]))
            excused[method] += is_excused(ours, theirs, tolerances, loglik, start, method == "ml")
    assert not any(excused.values())


def test_rs_maximum_likelihood_stops_short_on_a_real_table(r):
    bfi = load("bfi")
    table = pd.crosstab(bfi.N1, bfi.N2).to_numpy()
    theirs = r(FIGURES + "figures(polycor::polychor(t, ML = TRUE, std.err = TRUE))", t=table)
    ours, loglik = figures(polychor(table=table, ml=True)), partial(oracle.table_loglik, table)
    assert [theirs["rho"], ours["rho"]] == pytest.approx([0.7653, 0.7699], abs=1e-4)
    assert is_excused(ours, theirs, POLYCHORIC["ml"], loglik, theirs["cuts"], ml=True)


def ordered(frame, *names):
    return frame.astype(dict.fromkeys(names, pd.CategoricalDtype(ordered=True)))


REAL_DATA = {
    "bfi": lambda: load("bfi"),
    "esoph": lambda: load("esoph"),
    "airquality": lambda: ordered(load("airquality"), "Month"),
    "mtcars": lambda: ordered(load("mtcars")[["mpg", "drat", "qsec", "carb", "am"]], "carb", "am"),
}


def pair_loglik(pair):
    """The two-step log-likelihood of two columns, as a function of rho; None for two numerics."""
    is_ordinal = [dtype == "category" for dtype in pair.dtypes]
    columns = [
        column.cat.remove_unused_categories().cat.codes.to_numpy()
        if flag
        else column.to_numpy(float)
        for (_, column), flag in zip(pair.items(), is_ordinal, strict=True)
    ]
    cuts = [
        oracle.margin_cuts(np.bincount(c))
        for c, flag in zip(columns, is_ordinal, strict=True)
        if flag
    ]
    if len(cuts) == 2:
        return partial(oracle.table_loglik, pd.crosstab(*columns).to_numpy()), np.concatenate(cuts)
    x, y = columns[::-1] if is_ordinal[0] else columns
    return partial(oracle.serial_loglik, x, y), cuts[0]


@pytest.mark.parametrize(
    ("name", "use"), [*((name, "complete") for name in REAL_DATA), ("airquality", "pairwise")]
)
def test_real_data(r, name, use):
    data = REAL_DATA[name]()
    theirs = r(
        "suppressWarnings(unclass(polycor::hetcor(d, use = use, pd = FALSE)))",
        d=data,
        use={"complete": "complete.obs", "pairwise": "pairwise.complete.obs"}[use],
    )
    result = hetcor(data, use=use, pd=False)
    assert_matches(result.types, theirs["type"])
    assert_matches(result.n_obs, np.broadcast_to(theirs["n"], result.n_obs.shape))
    rows, excused = data.dropna() if use == "complete" else data, 0
    for pair in result.to_frame().itertuples():
        rho, se, p = (
            theirs[k].loc[pair.x, pair.y] for k in ("correlations", "std.errors", "tests")
        )
        if pair.type == "Pearson":
            assert_matches([pair.estimate, pair.std_error], [rho, se], CLOSED_FORM)
        if pair.type != "Polyserial":  # R's test of those is wrong
            assert_matches(pair.p_value, p, Tolerance(2e-3, 1e-12, "R adds 1e-6 to each count"))
        if pair.type != "Pearson":
            loglik, cuts = pair_loglik(rows[[pair.x, pair.y]].dropna())
            limits = (POLYCHORIC if pair.type == "Polychoric" else POLYSERIAL)["two-step"]
            excused += is_excused(
                {"rho": pair.estimate, "se": pair.std_error, "cuts": cuts},
                {"rho": rho, "se": se, "cuts": cuts},
                {key: limits[key] for key in ("rho", "se")},
                loglik,
                cuts,
                ml=False,
            )
    assert not excused


def test_maximum_likelihood_matrix(r):
    data = load("bfi")[["A1", "gender", "education", "age"]].head(600)
    theirs = r("unclass(polycor::hetcor(d, ML = TRUE))", d=data)
    result = hetcor(data, ml=True)
    assert_matches(result.correlations, theirs["correlations"], POLYCHORIC["ml"]["rho"])
    assert_matches(result.std_errors, theirs["std.errors"], POLYCHORIC["ml"]["se"])


@pytest.mark.parametrize("use", ["complete.obs", "pairwise.complete.obs"])
def test_matrix_prints_as_in_r(r, use):
    data = load("airquality")[["Ozone", "Solar.R", "Wind", "Temp"]]
    lines = r("capture.output(polycor::hetcor(d, use = use))", d=data, use=use)
    expected = "\n".join(line.removesuffix(" ") if "n = " in line else line for line in lines)
    assert str(hetcor(data, use=use)).partition("\n\nLeast eigenvalue")[0] == expected.strip()
