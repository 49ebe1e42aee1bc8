"""Real data sets, and caret's side of a comparison."""

import numpy as np
import pandas as pd

from r_compat import Tolerance, assert_matches

SCORES = Tolerance(rtol=1e-8, atol=1e-10, why="rounding in fits and sums")
# The package, the data set and its outcome.
REAL = [
    ("mlbench", "Sonar", "Class"),
    ("mlbench", "Glass", "Type"),
    ("mlbench", "Vehicle", "Class"),
    ("mlbench", "Zoo", "type"),
    ("mlbench", "HouseVotes84", "Class"),
    ("mlbench", "Servo", "Class"),
    ("MASS", "Boston", "medv"),
    ("MASS", "Pima.te", "type"),
    ("caret", "GermanCredit", "Class"),
    ("carData", "Prestige", "prestige"),
    ("carData", "Mroz", "lfp"),
    ("rpart", "kyphosis", "Kyphosis"),
]


def real_data(r, package, name):
    """The complete rows, which R keeps as `d`."""
    return r(f"data({name}, package = '{package}'); d <- na.omit({name}); rownames(d) <- NULL; d")


def positions(lists):
    """R's list of row numbers."""
    return [(np.atleast_1d(rows) - 1).tolist() for rows in lists.values()]


def listed(arrays):
    return [rows.tolist() for rows in arrays]


def caret_train(r, call, seed=1, **inputs):
    """What is compared of ``train(call)``. R keeps the model as `fit`."""
    return r(
        f"""suppressMessages(library(caret)); set.seed({seed})
        fit <- suppressWarnings(train({call})); next_draw <- runif(1)
        list(results = fit$results, best = fit$bestTune, index = fit$control$index,
             resample = fit$resample, next_draw = next_draw)""",
        **inputs,
    )


def renamed(table):
    """caret's columns under statmine's names."""
    table = table.drop(columns=["parameter", "intercept"], errors="ignore")
    names = {x: x.replace("SD", "_sd").replace("logLoss", "log_loss").lower() for x in table}
    return table.rename(columns=names).reset_index(drop=True)


def assert_same_tuning(tuned, expected):
    assert listed(tuned.index.values()) == positions(expected["index"])
    assert list(tuned.index) == list(expected["index"])
    assert_matches(tuned.results, renamed(expected["results"]).astype(float), SCORES)
    for name, value in tuned.best_tune.items():
        assert_matches(value, float(expected["best"][name].iloc[0]), SCORES)
    if isinstance(expected["resample"], pd.DataFrame):
        by_name = renamed(expected["resample"]).set_index("resample").astype(float)
        assert_matches(tuned.resample, by_name, SCORES)
