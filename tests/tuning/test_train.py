import joblib
import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.metrics import post_resample
from statmine.rng import RRandom
from statmine.tree import rpart
from statmine.tuning import create_folds, train
from tests.tuning.in_r import (
    REAL,
    SCORES,
    assert_same_tuning,
    caret_train,
    listed,
    positions,
    real_data,
)

CV = {"resampling": "cv", "number": 4}
TWO = "classProbs = TRUE, summaryFunction"
# The data, the formula, the rest of the call in R with its trainControl, and that in Python.
CASES = {
    "boot": ("iris", "Species ~ .", "'rpart'", "number = 4", {"number": 4}),
    "repeats": (
        "kyphosis",
        "Kyphosis ~ .",
        "'rpart', tuneLength = 5, metric = 'Kappa'",
        "'repeatedcv', 3, 2",
        {
            "tune_length": 5,
            "metric": "kappa",
            "resampling": "repeatedcv",
            "number": 3,
            "repeats": 2,
        },
    ),
    "one-se": (
        "cu.summary",
        "log(Price) ~ Country + Type + Reliability",
        "'rpart', tuneLength = 4, na.action = na.omit",
        "'cv', 4, selectionFunction = 'oneSE'",
        CV | {"tune_length": 4, "na_action": "omit", "selection": "one_se"},
    ),
    "tolerance": (
        "mtcars",
        "mpg ~ wt * factor(cyl)",
        "'rpart', tuneGrid = data.frame(cp = c(.1, 0, .02)), weights = hp, "
        "control = rpart::rpart.control(minsplit = 6)",
        "'LGOCV', 3, p = 0.6, selectionFunction = 'tolerance'",
        {"tune_grid": {"cp": [0.1, 0, 0.02]}, "weights": "hp", "minsplit": 6}
        | {"resampling": "LGOCV", "number": 3, "p": 0.6, "selection": "tolerance"},
    ),
    "gaps": (
        "airquality",
        "Temp ~ .",
        "'rpart', na.action = na.pass",
        "'cv', 4",
        CV | {"na_action": "pass"},
    ),
    "roc": (
        "kyphosis",
        "Kyphosis ~ .",
        "'rpart', metric = 'ROC', parms = list(split = 'information')",
        f"'cv', 4, {TWO} = twoClassSummary",
        CV | {"metric": "roc", "split": "information"},
    ),
    "bagged": (
        "iris",
        "Species ~ .",
        "'treebag', nbagg = 7",
        "'cv', 4",
        CV | {"method": "treebag", "nbagg": 7},
    ),
    "lm": ("mtcars", "mpg ~ poly(wt, 2) + factor(am)", "'lm'", "'cv', 4", CV | {"method": "lm"}),
    "loo": ("mtcars", "mpg ~ wt", "'lm'", "'LOOCV'", {"method": "lm", "resampling": "LOOCV"}),
    "logistic": ("kyphosis", "Kyphosis ~ .", "'glm'", "'cv', 4", CV | {"method": "glm"}),
    "log-loss": (
        "kyphosis",
        "Kyphosis ~ .",
        "'glm', metric = 'logLoss'",
        f"'cv', 4, {TWO} = mnLogLoss",
        CV | {"method": "glm", "metric": "log_loss"},
    ),
    "poisson": (
        "mtcars",
        "carb ~ hp",
        "'glm', family = poisson",
        "'cv', 4",
        CV | {"method": "glm", "family": "poisson"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_tuning_and_the_final_model_are_carets(r, case):
    name, formula, in_r, control, options = CASES[case]
    data, random = load(name), RRandom(1)
    call = f"{formula}, d, method = {in_r}, trControl = trainControl({control})"
    expected = caret_train(r, call, d=data)
    tuned = train(formula, data, seed=random, **options)
    assert_same_tuning(tuned, expected)
    assert random.runif(1)[0] == expected["next_draw"]
    new = data.dropna().iloc[::7]
    assert_matches(
        tuned.predict(new).tolist(), list(r("unname(predict(fit, new))", new=new)), SCORES
    )
    # caret lists an awkward name twice, once with 0.
    sizes = np.ravel(r("x <- varImp(fit, scale = FALSE)$importance[[1]]; sort(x[x > 0], TRUE)"))
    assert_matches(tuned.var_imp(scale=False).loc[lambda x: x > 0].to_numpy(), sizes, SCORES)
    if tuned.classes is not None:
        shares = r("predict(fit, new, type = 'prob')")
        assert_matches(tuned.predict(new, "prob").to_numpy(), shares.to_numpy(), SCORES)
        assert_matches(
            tuned.var_imp(), r("x <- varImp(fit)$importance; setNames(x[[1]], rownames(x))"), SCORES
        )
        counts = r("unclass(confusionMatrix(fit)$table)")
        assert_matches(tuned.confusion_matrix().to_numpy(), np.asarray(counts), SCORES)


def test_unexpanded_factors_are_carets_x_and_y(r):
    data = load("cu.summary")[["Price", "Country", "Type", "Mileage"]]
    expected = caret_train(r, "d[-1], d$Price, 'rpart', trControl = trainControl('cv', 4)", d=data)
    tuned = train("Price ~ .", data, expand_factors=False, na_action="pass", seed=1, **CV)
    assert_same_tuning(tuned, expected)
    assert_matches(tuned.predict(data).to_numpy(), np.asarray(r("predict(fit, d)")), SCORES)


def parts_at_a_tie(r, table):
    """Whether R's tree differs. The first split that does must be exactly as good as R's."""
    theirs = r(
        """x <- rpart::rpart(outcome ~ ., m, cp = 0, xval = 0, maxcompete = 0, maxsurrogate = 0)
        data.frame(var = rownames(x$splits), x$splits[, c("count", "improve"), drop = FALSE],
                   row.names = NULL)""",
        m=table,
    )
    ours = rpart("outcome ~ .", table, cp=0, xval=0).splits.query("role == 'primary'")
    for one, other in zip(ours.itertuples(), theirs.itertuples(), strict=False):
        assert one.improve == pytest.approx(other.improve, rel=1e-10)
        if one.var != other.var:
            return True
    return False


@pytest.mark.live_r
@pytest.mark.parametrize(("package", "name", "outcome"), REAL)
def test_resampling_tables_are_carets_on_real_data(r_session, package, name, outcome):
    data, formula = real_data(r_session, package, name), f"{outcome} ~ ."
    call = f"{formula}, d, method = 'rpart', tuneLength = 6, trControl = trainControl"
    tuned = train(formula, data, tune_length=6, resampling="cv", number=5, seed=1)
    expected = caret_train(r_session, f"{call}('cv', 5)")
    if name == "Zoo":
        # One fold has a proven tie, and the others must still agree.
        assert listed(tuned.index.values()) == positions(expected["index"])
        table = r_session("data.frame(model.matrix(type ~ ., d)[, -1], outcome = d$type)")
        folds = tuned.index.items()
        index = {k: x for k, x in folds if not parts_at_a_tie(r_session, table.iloc[x])}
        assert len(index) >= 4
        tuned = train(formula, data, tune_length=6, index=index)
        expected = caret_train(r_session, f"{call}(index = fit$control$index[kept])", kept=[*index])
    assert_same_tuning(tuned, expected)


def test_no_tree_cuts_between_equal_contrasts_of_an_ordered_factor(r):
    in_r = np.asarray(r("contr.poly(5)[, 4]"))
    assert (len(set(in_r.round(9))), len(set(in_r)) > 3) == (3, True)
    data = pd.DataFrame(
        {"x": pd.Categorical([*range(5)] * 9, ordered=True), "y": [0, 1, 0, 0, 0] * 9}
    )
    tuned = train("y ~ x", data, resampling="none", tune_grid=[0.01])
    perfect = tuned.final_model.splits.query(
        "node == 1 and role != 'surrogate' and improve > 0.999"
    )
    assert perfect["var"].tolist() == ["x.C"]  # the one contrast in which level 1 is an extreme


@pytest.mark.parametrize("columns", [1, 2, 4, 60, 600])
def test_a_forests_default_grid_is_carets(r, columns):
    expected = r(
        """grid <- function(...) { capture.output(x <- caret::var_seq(p, ...)); pmin(x, p) }
        list(grid(TRUE, 1), grid(FALSE, 1), grid(TRUE, 3), grid(TRUE, 5))""",
        p=columns,
    )
    data = pd.DataFrame(np.random.default_rng(0).random((12, columns + 1))).add_prefix("x")
    cases = [("I(x0 > 0.5)", 1), ("x0", 1), ("I(x0 > 0.5)", 3), ("I(x0 > 0.5)", 5)]
    for (outcome, length), grid in zip(cases, expected, strict=True):
        options = {"method": "rf", "resampling": "oob", "ntree": 9, "tune_length": length}
        tuned = train(f"{outcome} ~ .", data, seed=1, **options)
        assert tuned.results["mtry"].tolist() == np.ravel(grid).tolist()


def test_a_forest_is_tuned_on_carets_resamples_to_within_chance_of_its_scores(r):
    call = "Species ~ ., d, method = 'rf', ntree = 50, trControl = trainControl('cv', 4)"
    expected = caret_train(r, call, d=(data := load("iris")))
    tuned = train("Species ~ .", data, method="rf", ntree=50, seed=1, **CV)
    assert listed(tuned.index.values()) == positions(expected["index"])
    three_flowers = Tolerance(atol=3 / 150, why="the forests' draws differ")
    assert_matches(
        tuned.results["accuracy"].to_numpy(),
        expected["results"]["Accuracy"].to_numpy(),
        three_flowers,
    )
    assert tuned.final_model.mtry == tuned.best_tune["mtry"]
    assert set(tuned.var_imp().index[:2]) == {"Petal.Length", "Petal.Width"}
    assert tuned.predict(data, "prob").idxmax(axis=1).tolist() == tuned.predict(data).tolist()


def test_out_of_bag_scores_are_of_rows_that_a_tree_did_not_see():
    noise = pd.DataFrame(np.random.default_rng(1).random((200, 3)), columns=list("abc"))
    tuned = train("I(a > 0.5) ~ b + c", noise, method="rf", resampling="oob", ntree=30, seed=1)
    assert abs(tuned.results["accuracy"][0] - 0.5) < 0.12
    assert (tuned.predict() == (noise["a"] > 0.5)).mean() > 0.95


def test_a_pruned_tree_scores_as_a_tree_fitted_by_hand():
    data = load("ptitanic")
    folds = create_folds(data["survived"], 3, return_train=True, seed=2)
    options = {"expand_factors": False, "na_action": "pass", "save_predictions": True}
    tuned = train("survived ~ .", data, tune_grid=[0.001, 0.02], index=folds, **options)
    for rows, (name, found) in zip(folds, tuned.resample.iterrows(), strict=True):
        tree = rpart("survived ~ .", data.iloc[rows], cp=0.001, xval=0)
        held, saved = data.drop(data.index[rows]), tuned.pred.query(f"resample == '{name}'")
        predicted = tree.prune(tuned.best_tune["cp"]).predict(held, "class")
        assert_matches(found, post_resample(predicted, held["survived"]))
        assert saved["pred"].equals(predicted)


def test_any_backend_gives_the_same_table():
    def results():
        return train("Species ~ .", load("iris"), number=6, seed=1).results

    with joblib.parallel_config("threading", n_jobs=3):
        threaded = results()
    assert threaded.equals(results())


def test_a_fold_that_lacks_a_level_is_scored_as_in_caret_and_named(r):
    data = load("mtcars").assign(carb=lambda d: d["carb"].astype(int).astype(str))
    call = "mpg ~ wt + carb, d, method = 'lm', trControl = trainControl('cv', 4)"
    with pytest.warns(EstimateWarning, match="In Fold.: No coefficient could be found for 'carb"):
        tuned = train("mpg ~ wt + carb", data, method="lm", seed=1, **CV)
    assert_same_tuning(tuned, caret_train(r, call, d=data))


def test_a_fold_that_lacks_a_class_has_a_defined_result():
    data = pd.DataFrame({"y": ["rare"] + ["usual"] * 23, "x": np.arange(24) % 5})
    tuned = train("y ~ x", data, tune_grid=[0.01], metric="spec", seed=1, **CV)
    assert tuned.resample["roc"].isna().sum() == 3
    assert "roc in 3" in str(tuned)
    assert "roc in 3" in tuned._repr_html_()
    with pytest.warns(EstimateWarning) as caught:
        tuned = train("y ~ x", data, method="glm", seed=1, **CV)
    assert "all of one class. The resample is left out." in str(caught[0].message)
    assert tuned.resample["accuracy"].isna().sum() == 1


def test_every_row_gets_a_prediction_where_caret_drops_some(r):
    data = load("airquality")
    caret_train(r, "Temp ~ ., na.omit(d), method = 'lm', trControl = trainControl('none')", d=data)
    assert r("length(predict(fit, d))") == 111
    tuned = train("Temp ~ .", data, method="lm", resampling="none", na_action="omit")
    predicted = tuned.predict(data)
    assert (len(predicted), predicted.count(), tuned.n_obs) == (153, 111, 111)
    assert "42 rows deleted" in str(tuned)


def test_the_plot_shows_the_table_and_the_choice():
    tuned = train("Species ~ .", load("iris"), seed=1, **CV)
    ax = tuned.plot(metric="kappa")
    assert ax.lines[0].get_ydata().tolist() == tuned.results["kappa"].tolist()
    assert ax.lines[-1].get_xdata().tolist() == [tuned.best_tune["cp"]]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Mileage ~ .", {}, "missing values in rows"),
        ("Price ~ Type + offset(Price)", {}, "no offset"),
        ("Type ~ Price", {"method": "lm"}, "needs a numeric outcome"),
        ("Type ~ Price", {"method": "glm"}, "two classes, not 6"),
        ("Type ~ Price", {"metric": "roc"}, "two classes, not 6"),
        ("Type ~ Price", {"metric": "rmse"}, "`metric` is 'rmse'"),
        ("Type ~ Price", {"cp": 0.1}, "Give it in `tune_grid`"),
        ("Type ~ Price", {"min_split": 5}, "no option 'min_split'"),
        ("Type ~ Price", {"minsplit": -1}, "`minsplit` is -1"),
        ("Type ~ Price", {"tune_grid": {"mtry": [1]}}, "must have 'cp'"),
        ("Type ~ Price", {"tune_grid": [0.1], "tune_length": 5}, "not both"),
        ("Type ~ Price", {"repeats": 3, "resampling": "cv"}, "only with 'repeatedcv'"),
        ("Type ~ Price", {"resampling": "oob"}, "no out-of-bag rows"),
        ("Type ~ Price", {"resampling": "none", "tune_grid": [0, 1]}, "only one candidate"),
        ("Type ~ Price", {"resampling": "LOOCV", "selection": "one_se"}, "no standard error"),
        ("Type ~ Price", {"index": [[1, 117]]}, "from 0 to 116"),
        ("Type ~ Price", {"index": [range(117)]}, "holds none out"),
        ("Price ~ Type", {"split": "gini"}, "no use with a numeric outcome"),
        ("Price ~ Type", {"method": "lm", "tune_length": 5}, "nothing to tune"),
        ("Price ~ Type", {"metric": "rsquared", "tune_grid": [1], **CV}, "undefined in every"),
        ("Price ~ Type:Country", {"expand_factors": False}, "An interaction needs"),
    ],
)
def test_bad_input_is_named(formula, options, message):
    with pytest.raises(InputError, match=message):
        train(formula, load("cu.summary"), **options)
