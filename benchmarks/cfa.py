"""Confirmatory factor analysis beside lavaan."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks._harness import extra_megabytes, report_limit, report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine.datasets import load
from statmine.factor import cfa

LAVAAN = Tolerance(rtol=1e-6, atol=1e-3, why="where lavaan's optimiser stops")
BIG_FIVE = "\n".join(f"{x} =~ {x}1 + {x}2 + {x}3 + {x}4 + {x}5" for x in "ACENO")
# Left to itself, lavaan would first try other marker items for bfi, and take longer.
IN_R = """fit <- lavaan::cfa(model, d, bad.marker.crit = 0, {})
list(measures = unclass(lavaan::fitMeasures(fit)), table = lavaan::parameterEstimates(fit))"""
JOBS = [
    ("Ordinal CFA of bfi", BIG_FIVE, {"ordered": True}, "ordered = TRUE", 20),
    ("ML", BIG_FIVE, {}, "estimator = 'ML'", 5),
    (
        "MLR with gaps, two of the factors",
        "\n".join(BIG_FIVE.splitlines()[:2]),
        {"estimator": "MLR", "missing": "ml"},
        "estimator = 'MLR', missing = 'ml'",
        5,
    ),
]


def survey(n_rows: int, n_factors: int) -> tuple[str, pd.DataFrame]:
    """Ten five-point items for each of several correlated factors."""
    rng = np.random.default_rng(1)
    factors = 0.8 * rng.normal(size=(n_rows, n_factors)) + 0.6 * rng.normal(size=(n_rows, 1))
    latent = 0.7 * factors.repeat(10, axis=1) + 0.7 * rng.normal(size=(n_rows, 10 * n_factors))
    data = pd.DataFrame(np.digitize(latent, [-1.2, -0.4, 0.4, 1.2])).add_prefix("x")
    groups = np.split(data.columns.to_numpy(), n_factors)
    return "\n".join(f"f{k} =~ {' + '.join(items)}" for k, items in enumerate(groups)), data


def analyse(model: str, data: pd.DataFrame, **options):
    fit = cfa(model, data, **options)
    return fit.fit_measures(), fit.parameter_estimates()


def run(r: RSession) -> None:
    items = load("bfi").iloc[:, :25].astype(float)
    r("suppressMessages(library(lavaan)); NULL")
    for job, model, options, arguments, target in JOBS:
        seconds, (measures, table) = time_python(partial(analyse, model, items, **options))
        theirs = time_r(r, IN_R.format(arguments), 4.0, model=model, d=items)
        report_ratio(job, seconds, "lavaan", theirs, target)
        expected = r("answer$measures").rename(lambda name: name.replace(".", "_"))
        shared = measures.index.intersection(expected.index)
        assert_matches(measures[shared].to_numpy(), expected[shared].to_numpy(), LAVAAN)
        figures = table[["estimate", "std_error"]].to_numpy()
        assert_matches(figures, r("unname(as.matrix(answer$table[c('est', 'se')]))"), LAVAAN)

    setup = (
        "from benchmarks.cfa import analyse, survey; analyse(*survey(500, 2), ordered=True);"
        "model, data = survey(10_000, 10)"
    )
    megabytes = extra_megabytes(setup, "analyse(model, data, ordered=True)")
    report_limit("Ordinal CFA of 100 items and 10,000 people", megabytes, 2000, "MB")
