"""Forests against ranger, scikit-learn and YDF if it is installed, and bagging against ipred.

Each peer uses as many threads as statmine, and is timed once. Forests have their own draws, so the
check is that statmine's error on new rows is not above a peer's by three standard errors.
"""

import importlib.util
import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, assert_matches
from statmine._core.threads import thread_count
from statmine.tree import Forest, bagging, random_forest

NEW_ROWS = 2000


def mixed(rows: int, *, classes: bool, missing: float) -> pd.DataFrame:
    """Friedman's first test function of 10 numbers and 5 factors, or its sign about the median."""
    generator = np.random.default_rng(1)
    x = generator.random((15, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    y += generator.normal(size=rows)
    table = pd.DataFrame({f"x{j}": column for j, column in enumerate(x)})
    for name in table.columns[::3]:
        codes = generator.permutation(8)[(8 * table[name]).astype(int)]
        table[name] = pd.Categorical.from_codes(codes, list("abcdefgh"))
    table = table.mask(generator.random(table.shape) < missing)
    return table.assign(y=pd.qcut(y, 2, ["low", "high"]).as_unordered() if classes else y)


def wide(rows: int) -> pd.DataFrame:
    """Two classes that differ in 50 of 5,000 measurements."""
    generator = np.random.default_rng(1)
    x, codes = generator.normal(size=(rows, 5000)), generator.integers(0, 2, rows)
    x[:, :50] += 0.4 * codes[:, None]
    return pd.DataFrame(x).add_prefix("x").assign(y=pd.Categorical.from_codes(codes, ["a", "b"]))


def ranger(r: RSession, forest: Forest, data: pd.DataFrame, new: pd.DataFrame) -> tuple[float, Any]:
    seconds = time_r(
        r,
        f"""ranger::ranger(x = d[names(d) != "y"], y = d$y, num.trees = {forest.ntree},
          mtry = {forest.mtry}, respect.unordered.factors = "order",
          num.threads = {thread_count()}, seed = 1, verbose = FALSE)""",
        d=data,
    )
    return seconds, r("predict(answer, new)$predictions", new=new)


def scikit_learn(forest: Forest, data: pd.DataFrame, new: pd.DataFrame) -> tuple[float, Any]:
    """It cuts a factor's codes like numbers, and is not asked for an out-of-bag error."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    def coded(table: pd.DataFrame) -> Any:
        factors = table.drop(columns="y").select_dtypes("category")
        codes = {name: column.cat.codes.where(column.notna()) for name, column in factors.items()}
        return table.drop(columns="y").assign(**codes).to_numpy(float)

    kind = RandomForestClassifier if forest.method == "class" else RandomForestRegressor
    sizes = {"max_features": forest.mtry, "min_samples_split": forest.nodesize + 1}
    model, x = kind(forest.ntree, n_jobs=thread_count(), random_state=1, **sizes), coded(data)
    start = time.perf_counter()
    model.fit(x, data["y"])
    return time.perf_counter() - start, model.predict(coded(new))


def ydf(forest: Forest, data: pd.DataFrame, new: pd.DataFrame) -> tuple[float, Any]:
    """Its trees are grown in full too, in place of its default depth of 16 and leaves of 5."""
    from ydf import RandomForestLearner

    def as_text(table: pd.DataFrame) -> pd.DataFrame:
        factors = table.select_dtypes("category")
        return table.assign(**{name: factors[name].astype(object).fillna("") for name in factors})

    sizes = {"num_candidate_attributes": forest.mtry, "max_depth": -1, "min_examples": 1}
    learner = RandomForestLearner("y", num_trees=forest.ntree, num_threads=thread_count(), **sizes)
    table, start = as_text(data), time.perf_counter()
    model = learner.train(table, verbose=0)
    return time.perf_counter() - start, model.predict_class(as_text(new))


def losses(predicted: Any, y: pd.Series) -> pd.Series:
    if isinstance(y.dtype, pd.CategoricalDtype):
        return y.astype(str) != np.asarray(predicted, str)
    return (y - np.asarray(predicted)) ** 2


def compare(
    r: RSession, job: str, table: pd.DataFrame, rows: int, ntree: int, targets: dict[str, float]
) -> None:
    data, new = table[:rows], table[rows:]
    ours, forest = time_python(partial(random_forest, "y ~ .", data, ntree=ntree, seed=1))
    own = losses(forest.predict(new), new["y"])
    peers = {"ranger": partial(ranger, r), "scikit-learn": scikit_learn, "YDF": ydf}
    for name, target in targets.items():
        theirs, predicted = peers[name](forest, data, new)
        error = losses(predicted, new["y"]).mean()
        assert own.mean() < error + 3 * own.sem(), (job, name, own.mean(), error)
        errors = f"errors {own.mean():.3f} and {error:.3f}"
        report_ratio(f"{job}, {ntree} trees ({errors})", ours, name, theirs, target)


def forests(r: RSession) -> None:
    both = {"ranger": 2.0, "scikit-learn": 2.0}
    all_three = both | {"ranger": 4.0} | ({"YDF": 2.0} if importlib.util.find_spec("ydf") else {})
    gappy = mixed(20_000 + NEW_ROWS, classes=True, missing=0.05)
    compare(r, "20,000 × 15, 5 factors, 5% missing", gappy, 20_000, 200, all_three)
    letters = r('data(LetterRecognition, package = "mlbench"); LetterRecognition')
    compare(r, "26 classes, 18,000 × 16", letters.rename(columns={"lettr": "y"}), 18_000, 200, both)
    # With missing values ranger takes seconds for each of these trees.
    numbers = mixed(20_000 + NEW_ROWS, classes=False, missing=0)
    compare(r, "Numeric response, 20,000 × 15", numbers, 20_000, 100, both)
    compare(r, "500 × 5,000", wide(800), 500, 500, both)


def bagged(r: RSession) -> None:
    data = mixed(5000, classes=False, missing=0)
    ours, fit = time_python(partial(bagging, "y ~ .", data, seed=1))
    theirs = time_r(r, "set.seed(1); ipred::bagging(y ~ ., d, coob = TRUE)", d=data)
    assert_matches(fit.err, r("answer$err"))
    report_ratio("Bagging, 5,000 × 15, 25 trees", ours, "ipred", theirs)


def run(r: RSession) -> None:
    forests(r)
    bagged(r)
