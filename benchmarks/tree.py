"""statmine.tree against rpart and scikit-learn, from a formula and a DataFrame."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks._harness import (
    extra_megabytes,
    report_limit,
    report_ratio,
    time_new_process,
    time_python,
    time_r,
)
from r_compat import RSession, Tolerance, assert_matches
from statmine.datasets import load
from statmine.rng import RRandom
from statmine.tree import rpart

SAME = Tolerance(rtol=1e-8, atol=1e-10, why="the same tree")
FIRST_FIT = (
    "from statmine.datasets import load; from statmine.tree import rpart;"
    "rpart('Kyphosis ~ .', load('kyphosis'))"
)
# Each has a factor as well as numbers, since the search of a factor is compiled only if needed.
EVERY_KIND = """
from statmine.compositions import aitchison_tree
from statmine.datasets import load
from statmine.tree import rpart
cancer, soils = load("stagec"), load("juraset")
for y in "factor(pgstat)", "factor(grade)", "age", "cbind(pgtime, pgstat)", "Surv(pgtime, pgstat)":
    rpart(f"{y} ~ g2 + ploidy", cancer).predict(cancer)
for impurity in "distance", "squared":
    aitchison_tree("cbind(Cd, Cu, Pb) ~ X + Rock", soils, impurity=impurity)
"""


def simulated(rows: int, method: str, *, messy: bool = False, seed: int = 1) -> pd.DataFrame:
    """Friedman's first test function of 20 uniform predictors, or its sign about the median.

    A messy table has five of them as factors of eight levels, and 10% of each missing.
    """
    generator = np.random.default_rng(seed)
    x = generator.random((20, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    y += generator.normal(size=rows)
    table = pd.DataFrame({f"x{j}": column for j, column in enumerate(x)})
    if messy:
        for name in table.columns[::4]:
            codes = generator.permutation(8)[(8 * table[name]).astype(int)]
            table[name] = pd.Categorical.from_codes(codes, list("abcdefgh"))
        table = table.mask(generator.random(table.shape) < 0.1)
    classes = pd.Categorical.from_codes((y > np.median(y)).astype(int), ["low", "high"])
    return table.assign(y=y if method == "anova" else classes)


def with_many_levels(rows: int = 11_700) -> pd.DataFrame:
    generator = np.random.default_rng(2)
    state, x = generator.integers(0, 27, rows), generator.normal(size=(8, rows))
    score = generator.normal(0, 0.5, 27)[state] + x[0] + x[1] / 2 + generator.normal(size=rows)
    table = pd.DataFrame({f"x{j}": column for j, column in enumerate(x)})
    return table.assign(
        state=pd.Categorical.from_codes(state, [f"s{level}" for level in range(27)]),
        y=pd.Categorical.from_codes(np.digitize(score, [-1.2, 0.9]), ["a", "b", "c"]),
    )


def compare_fit(
    r: RSession, job: str, data: pd.DataFrame, target: float, xval: int = 10, formula: str = "y ~ ."
) -> float:
    ours, tree = time_python(partial(rpart, formula, data, xval=xval, seed=1))
    theirs = time_r(r, f"set.seed(1); rpart::rpart({formula}, d, xval = {xval})", d=data)
    expected = r("list(answer$frame$n, answer$splits[, 'improve'], unname(answer$cptable))")
    actual = [tree.frame["n"].to_numpy(), tree.splits["improve"], tree.cptable.to_numpy()]
    assert_matches(actual, expected, SAME)
    report_ratio(job, ours, "rpart", theirs, target)
    return ours


def time_scikit_learn(data: pd.DataFrame, method: str) -> float:
    """Its nearest settings. It stops at a small gain, so it grows less than rpart does."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    x, y = data.drop(columns="y"), data["y"]
    kind, risk = (
        (DecisionTreeRegressor, y.var()) if method == "anova" else (DecisionTreeClassifier, 0.5)
    )
    model = kind(min_samples_split=20, min_samples_leaf=7, min_impurity_decrease=0.01 * risk)
    return time_python(partial(model.fit, x, y))[0]


def large_fits(r: RSession) -> None:
    for method in ("anova", "class"):
        data, job = simulated(100_000, method), f"100,000 × 20, {method}"
        compare_fit(r, job, data, 8)
        ours = compare_fit(r, f"{job}, xval=0", data, 3, xval=0)
        report_ratio(f"{job}, xval=0", ours, "scikit-learn", time_scikit_learn(data, method), 3)
        messy = simulated(100_000, method, messy=True)
        compare_fit(r, f"{job}, factors and 10% missing", messy, 5)


def many_levels(r: RSession) -> None:
    compare_fit(r, "Three classes, a 27-level factor, 11,700 rows", with_many_levels(), 30)


def small_fits_and_prediction(r: RSession) -> None:
    compare_fit(r, "kyphosis", load("kyphosis"), 1, formula="Kyphosis ~ .")
    compare_fit(r, "ptitanic", load("ptitanic"), 1, formula="survived ~ .")
    data, new = simulated(20_000, "anova"), simulated(1_000_000, "anova", seed=2)
    r("fit <- rpart::rpart(y ~ ., d, xval = 0)", d=data)
    ours, predicted = time_python(partial(rpart("y ~ .", data, xval=0).predict, new))
    theirs = time_r(r, "predict(fit, new)", new=new)
    assert_matches(predicted, r("unname(answer)"), SAME)
    report_ratio("Predicting 1,000,000 rows", ours, "rpart", theirs, 5)


def random_numbers(r: RSession) -> None:
    for name in ("runif", "rnorm", "sample"):
        ours, _ = time_python(lambda name=name: getattr(RRandom(1), name)(1_000_000))
        report_ratio(f"{name}(1e6)", ours, "R", time_r(r, f"set.seed(1); {name}(1e6)"))


def memory_and_start() -> None:
    setup = (
        "from benchmarks.tree import rpart, simulated;"
        "rpart('y ~ .', simulated(500, 'anova')); data = simulated(1_000_000, 'anova')"
    )
    used = extra_megabytes(setup, "rpart('y ~ .', data)")
    report_limit("Extra memory, 1,000,000 × 20", used, round(3 * 20 * 8e6 / 2**20), "MB")
    report_limit("First fit, once compiled", time_new_process(FIRST_FIT, compiled=True), 2.5, "s")
    report_limit("First fit ever", time_new_process(FIRST_FIT, compiled=False), 8, "s")
    report_limit("Every kind of tree, ever", time_new_process(EVERY_KIND, compiled=False), 25, "s")


def run(r: RSession) -> None:
    large_fits(r)
    many_levels(r)
    small_fits_and_prediction(r)
    random_numbers(r)
    memory_and_start()
