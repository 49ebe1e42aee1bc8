"""statmine.correlation beside polycor, lavaan and, where it is installed, EGAnet."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks._harness import (
    extra_megabytes,
    installed,
    report_limit,
    report_ratio,
    time_new_process,
    time_python,
    time_r,
)
from r_compat import RSession, Tolerance, assert_matches
from statmine import EstimateWarning
from statmine.correlation import hetcor, polychor, polyserial
from statmine.datasets import load
from statmine.descriptive import cor
from tests.correlation import oracle

POLYCOR = Tolerance(atol=3e-3, why="where polycor's optimiser stops")
LAVAAN = Tolerance(atol=1e-6, why="where lavaan's optimiser stops")
LAVAAN_MIXED = Tolerance(atol=2e-4, why="lavaan standardises with the divisor n")
EGANET = Tolerance(atol=1e-4, why="EGAnet's approximation of the bivariate normal")
LAVCOR = "unclass(lavaan::lavCor(d))"
FIRST_CALL = (
    "from statmine.correlation import hetcor; from statmine.datasets import load;"
    "hetcor(load('bfi')).correlations"
)


def survey(n_rows: int, n_items: int, n_numeric: int = 0) -> pd.DataFrame:
    """Five-point items, then numeric columns, from one latent factor."""
    rng = np.random.default_rng(1)
    factor, columns = rng.normal(size=n_rows), {}
    for i in range(n_items + n_numeric):
        loading = rng.uniform(0.4, 0.85)
        latent = loading * factor + np.sqrt(1 - loading**2) * rng.normal(size=n_rows)
        codes = np.digitize(latent, np.array([-1.2, -0.4, 0.4, 1.2]) + rng.uniform(-0.4, 0.4))
        item = pd.Categorical.from_codes(codes, range(1, 6), ordered=True)
        columns[f"v{i}"] = item if i < n_items else latent
    return pd.DataFrame(columns)


def time_hetcor(data, **options):
    def job():
        result = hetcor(data, **options)
        return result.correlations, result.std_errors

    seconds, (correlations, _) = time_python(job)
    return seconds, correlations


def beside(r, job, ours, peer, code, target, tolerance, **inputs):
    seconds, answer = ours
    report_ratio(job, seconds, peer, time_r(r, code, **inputs), target)
    assert_matches(answer, r("answer"), tolerance)


def beside_fastest(r, job, data, ours, target):
    if not installed(r, "EGAnet"):
        print("EGAnet is not installed, so lavCor is the peer.")
        beside(r, job, ours, "lavCor", LAVCOR, target, LAVAAN, d=data)
        return
    r("m <- data.matrix(d)", d=data)
    code = "EGAnet::polychoric.matrix(m)"
    beside(r, job, ours, "EGAnet (no standard errors)", code, target, EGANET)


def one_table(r, pair):
    seconds, fit = time_python(lambda: polychor(pair.A1, pair.A2, ml=True))
    theirs = time_r(r, "polycor::polychor(d$A1, d$A2, ML = TRUE, std.err = TRUE)", d=pair)
    report_ratio("polychor, ML, 6 × 6", seconds, "polycor", theirs, 500)
    # polycor stops 0.004 short on this table, so an independent solver is the judge.
    loglik = partial(oracle.table_loglik, pd.crosstab(pair.A1, pair.A2).to_numpy())
    stopped = r("unname(c(answer$rho, answer$row.cuts, answer$col.cuts))")
    assert fit.loglik > loglik(stopped[0], stopped[1:])
    assert_matches(fit.rho, oracle.solve(loglik, stopped[1:], ml=True)[0], Tolerance(atol=2e-6))


def wide_numbers():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(200, 2000)))
    with warnings.catch_warnings(action="ignore", category=EstimateWarning):  # it is singular
        ours, found = time_python(lambda: hetcor(data).raw)
    theirs, expected = time_python(partial(cor, data))
    assert_matches(found, expected)
    report_ratio("hetcor, 200 × 2,000 numbers", ours, "our cor", theirs, 0.1)


def run(r: RSession) -> None:
    items = load("bfi").iloc[:, :25]
    ours, job = time_hetcor(items), "hetcor, bfi's 25 items"
    beside(r, job, ours, "polycor", "polycor::hetcor(d)$correlations", 2000, POLYCOR, d=items)
    beside(r, job, ours, "lavCor", LAVCOR, 30, LAVAAN)
    beside_fastest(r, job, items.dropna(), ours, 2)

    if installed(r, "EGAnet"):  # lavCor would take minutes
        wide = survey(600, 300)
        bare = time_python(lambda: hetcor(wide, std_err=False, pd=False).correlations)
        beside_fastest(r, "hetcor, 600 × 300 items, the matrix alone", wide, bare, 2)
    wide_numbers()

    large = survey(100_000, 100)
    beside_fastest(r, "hetcor, 100,000 × 100 items", large, time_hetcor(large), 8)

    mixed = survey(5_000, 10, 10)
    job = "hetcor, 5,000 × (10 numeric + 10 ordinal)"
    beside(r, job, time_hetcor(mixed), "lavCor", LAVCOR, 10, LAVAAN_MIXED, d=mixed)

    one_table(r, items[["A1", "A2"]].dropna())

    ours = time_python(lambda: polyserial(mixed.v10, mixed.v0, method="two-step").rho)
    code = "polycor::polyserial(d$v10, d$v0, std.err = TRUE)$rho"
    beside(r, "polyserial, two-step, 5,000 rows", ours, "polycor", code, 1, POLYCOR, d=mixed)

    setup = "from benchmarks.correlation import *; hetcor(survey(99, 3)); d = survey(10**6, 100)"
    extra = extra_megabytes(setup, "hetcor(d)")
    report_limit("hetcor, 1,000,000 × 100 items, beyond the input", extra, 1000, "MB")
    report_limit("New process, bfi", time_new_process(FIRST_CALL, compiled=True), 2, "s")
    report_limit("Very first run, bfi", time_new_process(FIRST_CALL, compiled=False), 5, "s")
