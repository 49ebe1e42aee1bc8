"""Forests against ranger, against rpart where nothing is random, and against definitions."""

import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from r_compat import EXACT, assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.tree import Bagging, Forest, ForestClassifier, ForestRegressor, random_forest, rpart

REAL = {
    "iris": "Species ~ .",
    "kyphosis": "Kyphosis ~ .",
    "ptitanic": "survived ~ .",
    "stagec": "ploidy ~ .",
    "juraset": "Rock ~ . - X - Y",
    "mtcars": "mpg ~ .",
    "airquality": "Ozone ~ .",
    "solder": "skips ~ .",
    "cu.summary": "Price ~ .",
    "esoph": "ncases ~ .",
}


def row_losses(forest, y):
    predicted = forest.predict()
    y = y[predicted.index]
    return (
        (predicted - y) ** 2 if forest.method == "anova" else predicted.astype(str) != y.astype(str)
    )


@pytest.mark.parametrize("name", REAL)
def test_the_out_of_bag_error_is_within_a_standard_error_of_rangers(r, name):
    formula, data = REAL[name], load(name)
    response = formula.partition(" ")[0]
    # ranger's regression can take very long with missing values.
    data = data if name in {"ptitanic", "stagec"} else data.dropna()
    forest = random_forest(formula, data, ntree=300, seed=1)
    expected = r(
        """mean(sapply(1:3, function(seed) ranger::ranger(as.formula(formula), d, 300, mtry,
             respect.unordered.factors = "order", seed = seed,
             num.threads = 1)$prediction.error))""",
        formula=formula,
        d=data,
        mtry=forest.mtry,
    )
    losses = row_losses(forest, data[response])
    assert forest.oob_error == pytest.approx(losses.mean())
    assert abs(forest.oob_error - expected) < losses.sem()


def simulated(rows, seed=0):
    generator = np.random.default_rng(seed)
    data = pd.DataFrame(generator.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    data["b"] = data["b"].round(1)
    data["f"] = pd.Categorical(generator.choice(list("pqrstu"), rows))
    effect = np.array([0, 2, -1, 1, 3, -2])[data["f"].cat.codes]
    return data.assign(y=2 * data["a"] + data["b"] ** 2 + effect + generator.normal(size=rows))


def one_tree(formula, data, **options):
    """With every row and every predictor, nothing is left to chance."""
    mtry = data.shape[1] - 1
    every = {"replace": False, "sampsize": len(data), "mtry": mtry}
    return random_forest(formula, data, ntree=1, seed=1, **every | options)


@pytest.mark.parametrize("kind", ["numbers", "two classes", "five classes"])
def test_a_tree_on_all_rows_and_predictors_is_rparts(kind):
    data = simulated(5000)
    if kind != "numbers":
        data["y"] = pd.qcut(data["y"], 2 if kind == "two classes" else 5, False).astype(str)
    if kind == "five classes":
        del data["f"]  # a forest does not try every grouping of levels
    forest = one_tree("y ~ .", data, nodesize=299, maxdepth=6)
    tree = rpart("y ~ .", data, cp=-1, minsplit=300, minbucket=1, maxdepth=6, xval=0)
    assert forest.tree_sizes[0] == (tree.frame["var"] == "<leaf>").sum() > 15
    expected = tree.predict(data, "vector" if kind == "numbers" else "class")
    assert_matches(forest.predict(data), expected)
    gains = tree.splits.query("role == 'primary'")
    gains = gains["improve"] * (
        tree.frame.query("var != '<leaf>'")["dev"].to_numpy() if kind == "numbers" else 1
    )
    assert forest.importance().sum() == pytest.approx(gains.sum())


def test_a_row_drawn_twice_counts_twice():
    data = pd.DataFrame({"x": 0.0, "y": 1000.0 ** np.arange(3)})
    for seed in range(5):
        forest = random_forest("y ~ x", data, ntree=1, sampsize=7, seed=seed)
        total = round(7 * forest.predict(data)[0])
        draws = np.array([total % 1000, total // 1000 % 1000, total // 10**6])
        assert draws.sum() == 7
        assert ((draws == 0) == forest.oob_times).all()


def test_a_tree_may_be_deeper_than_30():
    data = pd.DataFrame({"x": range(200), "y": list("ab") * 100})
    assert one_tree("y ~ x", data).predict(data).tolist() == data["y"].tolist()


def test_maxnodes_grows_level_by_level():
    data = simulated(500)
    assert set(random_forest("y ~ .", data, ntree=5, maxnodes=11, seed=1).tree_sizes) == {11}
    by_depth, by_leaves = (
        one_tree("y ~ .", data, **{k: n}) for k, n in [("maxdepth", 2), ("maxnodes", 4)]
    )
    assert_matches(by_leaves.predict(data), by_depth.predict(data))


@pytest.mark.parametrize("like", ["low", "high", "neither"])
def test_one_split_puts_missing_values_where_they_fit(like):
    x = np.r_[-np.inf, 1:9, np.inf, [np.nan] * 4]
    y = np.where(np.isnan(x), like == "high", x > 4) if like != "neither" else np.isnan(x)
    data = pd.DataFrame({"x": x, "y": y.astype(str)})
    for table in (data, data.assign(x=pd.Categorical(x))):
        forest = one_tree("y ~ x", table, maxdepth=1, weights=np.ones(len(x)))
        assert forest.predict(table).tolist() == table["y"].tolist()


@pytest.mark.parametrize("larger", ["a", "b"])
def test_values_that_a_split_never_saw_go_with_most_rows(larger):
    y = sorted("aabb" + 3 * larger)
    factor = pd.DataFrame({"x": pd.Categorical(y, ["a", "unused", "b"]), "y": y})
    assert set(one_tree("y ~ x", factor).predict({"x": ["unused", None]})) == {larger}
    number = factor.assign(x=range(7))
    assert one_tree("y ~ x", number).predict({"x": [np.nan]})[0] == larger


def test_a_factor_of_300_levels_is_grouped_for_several_classes():
    codes = np.random.default_rng(0).integers(0, 300, 3000)
    data = pd.DataFrame({"f": pd.Categorical(codes), "y": (codes * 7 % 4).astype(str)})
    forest = random_forest("y ~ f", data, ntree=30, seed=1)
    assert forest.oob_error < 0.01
    assert forest.tree_sizes.max() == 4


def test_rows_are_drawn_by_class_and_by_weight():
    iris, sizes = load("iris"), {"virginica": 0, "setosa": 10, "versicolor": 30}
    forest = random_forest("Species ~ .", iris, ntree=9, replace=False, sampsize=sizes, seed=1)
    assert (
        (9 - forest.oob_times).groupby(iris["Species"], observed=True).sum() / 9
    ).to_dict() == sizes
    weights = np.repeat([0, 1, 3], 50)
    forest = random_forest("Species ~ .", iris, ntree=200, sampsize=40, weights=weights, seed=1)
    shares = forest.oob_times.to_numpy().reshape(3, 50).mean(axis=1) / 200
    assert shares == pytest.approx((1 - np.array([0, 1, 3]) / 200) ** 40, abs=0.02)


def test_the_forest_is_the_same_on_any_number_of_threads(monkeypatch):
    data, answers = simulated(5000).mask(lambda table: table.eq(0.5)), []
    for threads in "13":
        monkeypatch.setenv("STATMINE_THREADS", threads)
        forest = random_forest("y ~ .", data, ntree=60, nodesize=200, seed=5)
        importances = forest.importance(), forest.importance("permutation", seed=1)
        answers.append([forest.predict(), forest.predict(data), *importances])
    assert_matches(*answers, EXACT)
    assert (
        random_forest("y ~ .", data, ntree=60, nodesize=200, seed=6).oob_error != forest.oob_error
    )


@pytest.fixture(scope="module")
def fitted():
    data = simulated(600)
    return random_forest("y ~ .", data, ntree=50, mtry=3, seed=1), data


def test_permutation_importance_is_that_of_random_forest(r, fitted):
    forest, data = fitted
    expected = r(
        """set.seed(1); fit <- randomForest::randomForest(y ~ ., d, mtry = 3, importance = TRUE)
           unname(randomForest::importance(fit, scale = FALSE))""",
        d=data,
    )
    rises = forest.importance("permutation", seed=1)
    assert rises.to_numpy() == pytest.approx(expected[:, 0], rel=0.1, abs=0.1)
    assert forest.importance().to_numpy() == pytest.approx(expected[:, 1], rel=0.1, abs=60)
    scaled = forest.importance("permutation", scale=True, seed=1)
    assert abs(scaled["noise"]) < 3 < scaled.drop("noise").min()


def test_errors_by_size_are_those_of_smaller_forests(fitted):
    forest, data = fitted
    smaller = random_forest("y ~ .", data, ntree=25, mtry=3, seed=1)
    assert_matches(
        forest.errors_by_size()[[25, 50]].tolist(), [smaller.oob_error, forest.oob_error]
    )


def test_partial_dependence_is_the_mean_prediction(fitted):
    forest, data = fitted
    means = forest.partial_dependence(["f", "a"], grid={"a": [-1, 2]})["estimate"]
    assert len(means) == 12
    assert means["s", 2] == pytest.approx(forest.predict(data.assign(f="s", a=2)).mean())
    grid = forest.partial_dependence("a", data[:20], n_pt=3).index
    assert grid.tolist() == pytest.approx(
        np.linspace(data["a"][:20].min(), data["a"][:20].max(), 3)
    )


def test_partial_dependence_on_a_date_is_by_date():
    days = pd.date_range("2024-01-01", periods=41)
    data = pd.DataFrame({"day": days, "y": np.where(days.month == 1, "early", "late")})
    means = random_forest("y ~ day", data, ntree=20, seed=1).partial_dependence("day", n_pt=2)
    assert means["late"].to_dict() == {days[0]: 0, days[-1]: 1}


def test_the_plots_show_the_tables(fitted):
    forest, _ = fitted
    assert_matches(forest.plot().lines[0].get_ydata(), forest.errors_by_size().to_numpy())
    ax = forest.plot_importance(n_var=2)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["f", "a"]
    means = forest.partial_dependence("f")["estimate"].to_numpy()
    assert_matches(forest.plot_partial("f").lines[0].get_ydata(), means)


def test_a_saved_forest_answers_as_before(tmp_path):
    data, path = load("ptitanic"), tmp_path / "forest"
    forest = random_forest("survived ~ .", data, ntree=30, seed=1)
    forest.save(path)
    loaded = Forest.load(path)
    assert str(loaded) == str(forest)
    assert loaded.predict(data, "prob").equals(forest.predict(data, "prob"))
    assert loaded.errors_by_size(data).equals(forest.errors_by_size())
    with pytest.raises(InputError, match="does not hold the training predictors"):
        loaded.importance("permutation")
    with pytest.raises(InputError, match="row for row"):
        loaded.importance("permutation", data=data[::-1])
    with pytest.raises(InputError, match="holds a statmine forest"):
        Bagging.load(path)


@pytest.mark.parametrize(
    ("field", "value"), [("left", 0), ("left", 10**8), ("variable", 9), ("cut", 1e9), (None, None)]
)
def test_a_damaged_file_is_refused(tmp_path, field, value):
    path = tmp_path / "forest.npz"
    random_forest("survived ~ sex", load("ptitanic"), ntree=2, seed=1).save(path)
    if field is None:
        path.write_bytes(path.read_bytes()[:-100])
    else:
        with np.load(path) as archive:
            arrays = dict(archive)
        arrays["0/nodes"][field][0] = value
        np.savez(path, **arrays)
    with pytest.raises(InputError, match="damaged"):
        Forest.load(path)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Species ~ .", {"mtry": 5}, "`mtry` is 5.*at most 4"),
        ("Species ~ .", {"ntree": 0}, "`ntree` is 0"),
        ("Species ~ .", {"sampsize": 151, "replace": False}, "has 150 that can be drawn"),
        ("Species ~ .", {"sampsize": [9, 9, 51], "replace": False}, "'virginica' has 50"),
        ("Species ~ .", {"sampsize": [9, 9]}, "one for each of 'setosa'"),
        ("Species ~ .", {"sampsize": {"rose": 3}}, "names 'rose'"),
        ("Species ~ .", {"sampsize": [0, 0, 0]}, "0 for every class"),
        ("Sepal.Width ~ .", {"sampsize": [9, 9]}, "has no classes"),
        ("cbind(Sepal.Width, Petal.Width) ~ .", {}, "aitchison_forest"),
        ("I(Sepal.Width * 1e200) ~ Species", {}, "too large"),
        ("I(Sepal.Width * 1e-200) ~ Species", {}, "too small"),
    ],
)
def test_bad_options_are_named(formula, options, message):
    with pytest.raises(InputError, match=message):
        random_forest(formula, load("iris"), **options)


def test_codes_of_classes_are_not_silently_taken_as_numbers():
    with pytest.warns(UserWarning, match="five values or fewer"):
        assert random_forest("cyl ~ .", load("mtcars"), ntree=2).method == "anova"
    classes = random_forest("cyl ~ .", load("mtcars"), ntree=2, method="class")
    assert classes.predict(type="prob").columns.tolist() == [4, 6, 8]


def test_with_no_row_out_of_bag_there_is_no_error():
    forest = one_tree("Species ~ .", load("iris"))
    assert np.isnan(forest.oob_error)
    assert forest.predict().isna().all()
    assert "no out-of-bag error" in str(forest)
    with pytest.raises(InputError, match="none is out of bag"):
        forest.importance("permutation")


@pytest.mark.parametrize(
    ("ntree", "message"), [(10**8, "trees need"), (10**5, "size of the first")]
)
def test_a_forest_that_would_not_fit_is_refused(monkeypatch, ntree, message):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e8))
    with pytest.raises(InputError, match=message):
        random_forest("y ~ .", simulated(600), ntree=ntree)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_a_long_forest():
    script = """
import atexit, numpy as np, os, signal, threading, time
from statmine.tree import random_forest
data = np.random.default_rng(0).random((100_000, 4))
random_forest("`0` ~ .", data[:100], ntree=1)
def interrupt():
    start = time.process_time()
    atexit.register(lambda: print(time.process_time() - start, flush=True))
    os.kill(os.getpid(), signal.SIGINT)
threading.Timer(0.4, interrupt).start()
random_forest("`0` ~ .", data, ntree=200)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -signal.SIGINT
    assert float(ended.stdout) < 2  # seconds of work, which a busy machine does not stretch


@parametrize_with_checks(
    [ForestClassifier(ntree=5), ForestRegressor(ntree=5)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Weights are chances of being drawn."
    },
)
@pytest.mark.filterwarnings("default")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_classifier_is_the_forest():
    data = load("ptitanic")
    model = ForestClassifier(ntree=15, random_state=1).fit(data.drop(columns="sex"), data["sex"])
    forest = random_forest("sex ~ .", data, ntree=15, seed=1)
    assert model.predict(data).tolist() == forest.predict(data).tolist()
    assert model.oob_score_ == 1 - forest.oob_error
