"""caret's `train` and splits, and the judging of pROC, ROCR and caret."""

import numpy as np
import pandas as pd

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import metrics, tuning

_ROUNDING = Tolerance(rtol=1e-8, atol=1e-10, why="rounding in fits and sums")
_SONAR = """set.seed(1); train(Class ~ ., Sonar, method = "rpart", tuneLength = 10,
  trControl = trainControl("repeatedcv", number = 10, repeats = 5))$results"""


def run(r: RSession, rows: int = 20_000, scores: int = 1_000_000) -> None:
    r("suppressMessages({library(caret); library(pROC)}); NULL")
    sonar = r("data(Sonar, package = 'mlbench'); Sonar")

    def compare(job, ours, peer, code, target=1):
        seconds, answer = time_python(ours)
        theirs = time_r(r, code)
        assert_matches(np.asarray(answer, float), np.asarray(r("answer"), float), _ROUNDING)
        report_ratio(job, seconds, peer, theirs, target)

    def results(*arguments, **options):
        return lambda: tuning.train(*arguments, seed=1, **options).results

    repeated = {"resampling": "repeatedcv", "number": 10, "repeats": 5}
    r("invisible(train(Class ~ V1, Sonar, method = 'rpart'))")  # R compiles its code on first use
    compare(
        "train, rpart, Sonar, 10 values of cp, 5 × 10 folds",
        results("Class ~ .", sonar, tune_length=10, **repeated),
        "caret",
        _SONAR,
        target=10,
    )

    data = _cases(rows)
    r("NULL", d=data)
    for method, formula, kept in (("rpart", "y", ""), ("lm", "x0", "[-1]"), ("glm", "y", "[-1]")):
        compare(
            f"train, {method}, {rows:,} rows, 10 numbers and 5 factors, 10 folds",
            results(f"{formula} ~ .", data, method=method, resampling="cv"),
            "caret",
            f"set.seed(1); train({formula} ~ ., d, method = '{method}', "
            f"trControl = trainControl('cv'))$results{kept}",
        )

    random = np.random.default_rng(1)
    y = pd.Series(pd.Categorical.from_codes(random.integers(2, size=scores), ["no", "yes"]))
    a, b = (y.cat.codes.to_numpy() * gain + random.normal(size=scores) for gain in (1, 0.99))
    guess = pd.Series(pd.Categorical.from_codes((a > 0.5).astype(int), dtype=y.dtype))
    r("NULL", y=y, a=a, b=b, guess=guess)
    jobs = {
        "caret": {
            "set.seed(1); createDataPartition(y, p = 0.8)[[1]]": lambda: (
                tuning.create_data_partition(y, p=0.8, seed=1) + 1
            ),
            "set.seed(1); createFolds(a)[[1]]": lambda: tuning.create_folds(a, seed=1)[0] + 1,
            "confusionMatrix(guess, y)$byClass": lambda: (
                metrics.confusion_matrix(guess, y).by_class
            ),
        },
        "pROC": {
            "c(ci.auc(roc(y, a, quiet = TRUE)))[-2]": lambda: metrics.roc(y, a).confint(),
            "unname(roc.test(y, a, b, quiet = TRUE)$statistic)": lambda: (
                metrics.roc_test(metrics.roc(y, a), metrics.roc(y, b)).statistic
            ),
        },
        "ROCR": {
            "ROCR::performance(ROCR::prediction(a, y), 'prec', 'rec')@y.values[[1]]": lambda: (
                metrics.performance(metrics.prediction(a, y), "prec", "rec").y
            ),
        },
    }
    for peer, calls in jobs.items():
        for code, ours in calls.items():
            compare(f"{code}, {scores:,} rows", ours, peer, code)


def _cases(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(rows, 10))).add_prefix("x")
    for number in range(5):
        data[f"f{number}"] = pd.Categorical.from_codes(random.integers(4, size=rows), list("abcd"))
    signal = data["x0"] + data["x1"] * data["x2"] + (data["f0"] == "b") + random.normal(size=rows)
    return data.assign(y=pd.Categorical.from_codes((signal > 0).astype(int), ["no", "yes"]))
