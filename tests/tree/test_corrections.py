"""Where rpart is wrong: each test shows its value, and the right one."""

import numpy as np
import pandas as pd
import pytest

from r_compat import RError, assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.tree import rpart
from tests.tree.cases import random_case
from tests.tree.criteria import cumulative_hazard
from tests.tree.in_r import FIT_CASES, PARITY, TABLES, for_r

KYPHOSIS = load("kyphosis")
FOLDS = np.arange(81) % 10 + 1


def test_cross_validation_charges_the_loss_the_right_way_round(r):
    loss = np.array([[0, 1.0], [5, 0]])
    in_r = r(
        """library(rpart); fit <- rpart(Kyphosis ~ ., d, parms = list(loss = loss), xval = folds)
        charged <- function(p) sum(loss[cbind(as.integer(d$Kyphosis), p)]) / fit$frame$dev[1]
        list(reported = unname(fit$cptable[, "xerror"]),
             true = unname(apply(xpred.rpart(fit, folds), 2, charged)))""",
        d=KYPHOSIS,
        loss=loss,
        folds=FOLDS,
    )
    xerror = rpart("Kyphosis ~ .", KYPHOSIS, loss=loss, xval=FOLDS).cptable["xerror"]
    assert (in_r["reported"][0], xerror[0]) == (5, 1)
    assert_matches(xerror, in_r["true"], PARITY)


def test_a_held_out_row_that_stops_is_scored_where_it_stops(r):
    x = np.where(np.arange(40) % 5, np.arange(40.0), np.nan)
    data = pd.DataFrame({"y": 10.0 * (np.arange(40) >= 20), "x": x, "z": 1.0})
    folds = np.arange(40) % 2 + 1
    reported = r(
        "rpart::rpart(y ~ ., d, usesurrogate = 0, minsplit = 10, xval = folds)$cptable[2, 4]",
        d=data,
        folds=folds,
    )
    tree = rpart("y ~ .", data, usesurrogate=0, minsplit=10, xval=folds)
    halves = [rpart("y ~ .", data[folds != k], usesurrogate=0, minsplit=10, xval=0) for k in (1, 2)]
    predicted = pd.concat(half.predict(data[folds == k]) for k, half in enumerate(halves, 1))
    assert tree.cptable["xerror"][1] == pytest.approx(((predicted - data.y) ** 2).sum() / 1000)
    assert tree.cptable["xerror"][1] >= 0.2 > reported


def test_a_list_of_two_keeps_its_runner_up(r):
    formula = "Kyphosis ~ Age + Number + Start"
    assert r(f"rpart::rpart({formula}, d, maxcompete = 1)$frame$ncompete[1]", d=KYPHOSIS) == 0
    assert rpart(formula, KYPHOSIS, maxcompete=1).splits["var"][:2].tolist() == ["Start", "Number"]


def test_information_finds_the_best_cut_with_fractional_weights(r):
    """rpart skips a cut if subtraction leaves a class a weight just below 0."""
    case = random_case(256)
    theirs = r(TABLES + FIT_CASES + "fit_case(case)$splits[1, 'improve']", case=for_r(case))
    assert theirs == pytest.approx(10.143322)
    assert case.fit().splits["improve"][0] == pytest.approx(10.345005)  # see test_random_fits


def test_minsplit_1_still_splits(r):
    data = pd.DataFrame({"x": np.arange(30.0), "y": np.random.default_rng(1).normal(size=30)})
    sizes = r(
        """grown <- function(...) nrow(rpart::rpart(y ~ x, d, minsplit = 1, cp = 0, ...)$frame)
        c(grown(), grown(minbucket = 1))""",
        d=data,
    )
    assert sizes[0] < sizes[1] == len(rpart("y ~ x", data, minsplit=1, cp=0).frame) == 59


def test_infinite_predictors_are_ordinary_values(r):
    data = pd.DataFrame({"x": np.repeat([-np.inf, 0, 1, np.inf], [10, 10, 15, 10])})
    data["y"] = np.repeat([0.0, 1, 2, 3], [10, 10, 15, 10])
    assert r("fit <- rpart::rpart(y ~ x, d); sum(predict(fit) != d$y)", d=data) == 35
    tree = rpart("y ~ x", data)
    assert tree.predict().tolist() == tree.predict(data).tolist() == data.y.tolist()


def test_adjacent_doubles_are_separated(r):
    data = pd.DataFrame({"x": np.repeat([1, 1 + 2.0**-52], 15), "y": np.repeat([0.0, 1], 15)})
    assert r("nrow(rpart::rpart(y ~ x, d)$frame)", d=data) == 1
    assert rpart("y ~ x", data).predict(data).tolist() == data.y.tolist()


def test_a_constant_response_is_a_root_with_no_error(r):
    data = pd.DataFrame({"x": np.arange(30.0), "y": 1.0})
    assert np.isnan(r("rpart::rpart(y ~ x, d)$cptable[1, 'rel error']", d=data))
    for value in (1.0, 0.1):
        tree = rpart("y ~ x", data.assign(y=value), cp=0)
        assert tree.frame[["dev", "yval"]].to_numpy().tolist() == [[0, value]]
        assert tree.cptable.to_numpy().tolist() == [[0, 0, 1, 0, 0]]


def test_an_infinite_response_is_refused(r):
    data = pd.DataFrame({"x": np.arange(30.0), "y": [np.inf, *range(29)]})
    assert np.isnan(r("rpart::rpart(y ~ x, d)$frame$dev", d=data))
    with pytest.raises(InputError, match="infinite in row 0"):
        rpart("y ~ x", data)


def test_the_scale_of_the_weights_does_not_change_probabilities(r):
    theirs = r("predict(rpart::rpart(Kyphosis ~ ., d, weights = rep(1/81, 81)))[1, 1]", d=KYPHOSIS)
    ours = rpart("Kyphosis ~ .", KYPHOSIS, weights=np.full(81, 1 / 81)).predict().iloc[0, 0]
    assert (theirs, ours) == pytest.approx((0.732, 8 / 19), abs=5e-4)


def test_priors_may_sum_to_1_within_rounding(r):
    iris, prior = load("iris"), [0.01, 0.29, 0.70]
    with pytest.raises(RError, match="sum to 1"):
        r("rpart::rpart(Species ~ ., d, parms = list(prior = prior))", d=iris, prior=prior)
    root = rpart("Species ~ .", iris, prior=prior).frame.filter(like="prob_").loc[1]
    assert root.tolist() == pytest.approx(prior)


def test_an_unknown_split_is_refused(r):
    code = "class(rpart::rpart(Kyphosis ~ ., d, parms = list(split = 'entropy')))"
    assert r(code, d=KYPHOSIS) == "rpart"
    with pytest.raises(InputError, match="'gini', 'information'"):
        rpart("Kyphosis ~ .", KYPHOSIS, split="entropy")


def test_one_class_and_an_unused_last_class(r):
    iris = load("iris")
    for rows, probabilities in [(50, [1, 0, 0]), (100, [0, 1, 0])]:
        with pytest.raises(RError):
            r("predict(rpart::rpart(Species ~ ., d))", d=iris[:rows])
        assert rpart("Species ~ .", iris[:rows]).predict().iloc[-1].tolist() == probabilities


def test_fold_labels_need_not_count_from_1(r):
    code = "rpart::rpart(Kyphosis ~ ., d, xval = folds)$cptable[1, 'xerror']"
    assert r(code, d=KYPHOSIS, folds=FOLDS - 1) < 1
    for labels in (FOLDS - 1, [f"site {fold}" for fold in FOLDS]):
        assert rpart("Kyphosis ~ .", KYPHOSIS, xval=labels).cptable["xerror"][0] == 1


def test_late_entry_into_a_survival_study(r):
    data = load("stagec").assign(entry=lambda d: (d.pgtime * (d.age % 4) / 5).round(2))
    with pytest.raises(RError):
        r("rpart::rpart(survival::Surv(entry, pgtime, pgstat) ~ g2 + grade, d)", d=data)
    start, stop, events = data[["entry", "pgtime", "pgstat"]].to_numpy().T
    data["exposure"] = cumulative_hazard(stop, events, start)
    expected = r("rpart::rpart(cbind(exposure, pgstat) ~ g2 + grade, d)$frame$dev", d=data)
    assert_matches(rpart("Surv(entry, pgtime, pgstat) ~ g2 + grade", data).frame["dev"], expected)


def test_survival_times_that_differ_only_by_rounding_are_tied(r):
    generator = np.random.default_rng(1)
    data = pd.DataFrame({"x": generator.random(200), "e": generator.integers(0, 2, 200)})
    data["t"] = generator.integers(1, 9, 200) / 10 + generator.integers(0, 9, 200) / 10
    summed, rounded = r(
        """risk <- function(d) rpart::rpart(survival::Surv(t, e) ~ x, d)$frame$dev[1]
        c(risk(d), risk(round(d, 8)))""",
        d=data,
    )
    assert (summed, rounded) == pytest.approx((249.878, 236.077), abs=1e-3)
    assert rpart("Surv(t, e) ~ x", data).frame["dev"][1] == pytest.approx(rounded)


def test_residuals_of_classes_are_those_that_rpart_documents(r):
    theirs = r(
        """fit <- rpart::rpart(Kyphosis ~ ., d)
        unname(cbind(residuals(fit, "pearson"), residuals(fit, "deviance")))""",
        d=KYPHOSIS,
    )
    tree, p = rpart("Kyphosis ~ .", KYPHOSIS), 8 / 19
    ours = np.column_stack([tree.residuals("pearson"), tree.residuals("deviance")])
    assert ours[0] == pytest.approx([(1 - p) / np.sqrt(p * (1 - p)), np.sqrt(-2 * np.log(p))])
    assert_matches(ours**2, theirs)


def test_residuals_of_rates_are_those_of_a_poisson_model(r):
    solder = load("solder")[::9]
    in_r = r(
        """fit <- rpart::rpart(skips ~ ., d, method = "poisson", parms = list(shrink = 0), xval = 0)
        model <- glm(d$skips ~ factor(fit$where), poisson, control = list(epsilon = 1e-14))
        both <- function(m) unname(cbind(residuals(m, "pearson"), residuals(m, "deviance")))
        list(rpart = suppressWarnings(both(fit)), glm = both(model))""",
        d=solder,
    )
    tree = rpart("skips ~ .", solder, method="poisson", shrink=0)
    assert not np.isfinite(in_r["rpart"]).any()
    ours = np.column_stack([tree.residuals("pearson"), tree.residuals("deviance")])
    assert_matches(ours, in_r["glm"], PARITY)


def test_a_tree_with_no_split_is_cross_validated(r):
    data, folds = pd.DataFrame({"x": np.arange(15), "y": np.arange(15.0) ** 2}), np.arange(15) + 1
    assert r("rpart::rpart(y ~ x, d, xval = folds)$cptable[1, 'xerror']", d=data, folds=folds) == 0
    errors = (15 / 14 * (data.y - data.y.mean())) ** 2
    xstd = np.sqrt(15) * errors.std(ddof=0) / (14 * data.y.var())
    table = rpart("y ~ x", data, xval=folds).cptable
    assert table[["xerror", "xstd"]].iloc[0].tolist() == pytest.approx([(15 / 14) ** 2, xstd])


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("survived ~ .", "ptitanic"),
        ("Surv(pgtime, pgstat) ~ .", "stagec"),
        ("Ozone ~ .", "airquality"),
    ],
)
def test_a_root_has_the_error_that_it_has_in_a_larger_tree(formula, name):
    root, larger = (rpart(formula, load(name), cp=cp, seed=1).cptable for cp in (0.9, 0.01))
    assert_matches(root[["xerror", "xstd"]], larger[["xerror", "xstd"]][:1])


def test_weights_that_cannot_be_counts_do_not_inflate_the_standard_error(r):
    cars = load("cu.summary").dropna(subset="Mileage")
    theirs = r(
        """xstd <- function(w) {
          set.seed(1); rpart::rpart(Mileage ~ ., d, weights = rep(w, 60))$cptable[, "xstd"] }
        unname(cbind(xstd(1), xstd(1 / 60), xstd(3)))""",
        d=cars,
    )
    assert_matches(theirs[:, 1], theirs[:, 0] * np.sqrt(60))
    for weight, column in [(1, 0), (1 / 60, 0), (1e-9, 0), (0.9, 0), (3, 2)]:
        tree = rpart("Mileage ~ .", cars, weights=np.full(60, weight), seed=1)
        assert_matches(tree.cptable["xstd"], theirs[:, column])
        assert len(tree.prune_1se().frame) == 5
    uneven = np.random.default_rng(1).integers(0, 4, 60) / 4
    small, smaller = (rpart("Mileage ~ .", cars, weights=uneven / k, seed=1) for k in (1, 1024))
    assert_matches(smaller.cptable, small.cptable)
