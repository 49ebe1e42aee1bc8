import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_curve
from sklearn.neighbors import KNeighborsClassifier

from r_compat import assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.metrics import (
    bootstrap_632,
    cost_curve,
    cost_difference,
    expected_cost,
    probability_cost,
)

CARS, GRID, LOSS = load("mtcars"), np.linspace(0, 1, 101), [[0, 1], [10, 0]]


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(2, 12)), max_size=50))
def test_a_cost_curve_is_the_lowest_line_of_the_roc_points(rows):
    y, score = np.array([(0, 5), (1, 6), *rows]).T
    fpr, tpr, _ = roc_curve(y, score)
    curve = cost_curve(y, score)
    lowest = (np.outer(1 - tpr, GRID) + np.outer(fpr, 1 - GRID)).min(axis=0)
    assert_allclose(curve(GRID), lowest, atol=1e-12)
    for line in curve.lines.itertuples():
        assert line.fpr == pytest.approx((score[y == 0] >= line.threshold).mean())
        assert line.fnr == pytest.approx((score[y == 1] < line.threshold).mean())


def test_predicted_classes_give_one_line_between_the_constant_ones():
    actual, predicted = ["well"] * 10 + ["ill"] * 5, ["well"] * 9 + ["ill"] * 5 + ["well"]
    curve = cost_curve(actual, predicted, positive="ill")
    assert_allclose(curve.lines[["fpr", "fnr"]], [[0, 1], [0.1, 0.2], [1, 0]])
    assert_allclose(curve.operating_range, [0.1 / 0.9, 0.9 / 1.1])
    mean_cost = (1 * 3 + 1 * 1) / 15
    place = probability_cost(1 / 3, false_negative=3)
    assert curve(place) * (1 / 3 * 3 + 2 / 3) == pytest.approx(mean_cost)
    assert curve.plot(label="model").get_legend().texts[0].get_text() == "model"


def test_areas_of_useless_and_perfect_models():
    assert cost_curve([0, 1], [0.5, 0.5]).area == 0.25
    assert cost_curve([0, 1], [0.1, 0.9]).area == 0


def test_the_interval_of_one_kind_of_error_is_binomial():
    found = expected_cost([1] * 200, [0] * 30 + [1] * 170, LOSS, laplace=0, n_boot=50_000, seed=1)
    errors = stats.binom(200, 0.15)
    assert found.estimate == 1.5
    assert_allclose([found.conf_low, found.conf_high], errors.ppf([0.025, 0.975]) / 20, atol=0.051)
    assert found.std_error == pytest.approx(errors.std() / 20, rel=0.02)


def test_laplace_allows_for_an_error_that_was_not_seen():
    y = [0, 1] * 20
    assert expected_cost(y, y, LOSS, laplace=0, seed=1).conf_high == 0
    assert expected_cost(y, y, LOSS, seed=1).conf_high == 10 / 40


def test_a_difference_is_paired():
    actual, first = np.random.default_rng(1).integers(0, 2, (2, 400))
    second = np.where(np.arange(400) < 40, actual, first)
    found = cost_difference(actual, first, second, LOSS, n_boot=50_000, seed=1)
    each = np.array(LOSS)[actual, first] - np.array(LOSS)[actual, second]
    assert found.estimate == each.mean()
    assert found.std_error == pytest.approx(each.std() / 20, rel=0.02)
    assert found.conf_low > 0
    assert repr(found) == repr(cost_difference(actual, first, second, LOSS, n_boot=50_000, seed=1))


def test_a_labelled_loss_is_read_by_its_labels():
    loss = pd.DataFrame({"a": [4, 0, 7], "c": [5, 2, 0], "b": [0, 1, 8]}, ["b", "a", "c"])
    for actual, predicted in [("a", "b"), ("b", "c"), ("c", "a"), ("b", "a")]:
        assert expected_cost([actual], [predicted], loss).estimate == loss.loc[actual, predicted]


def test_632_of_a_regression_is_rs_loop(r):
    theirs = r(
        """set.seed(1); n <- nrow(mtcars)
        loss <- function(rows) (mtcars$mpg - predict(lm(mpg ~ wt + hp, mtcars[rows, ]), mtcars))^2
        out <- replicate(30, {bag <- sample(n, replace = TRUE); replace(loss(bag), bag, NA)})
        0.368 * mean(loss(1:n)) + 0.632 * mean(rowMeans(out, na.rm = TRUE))"""
    )
    with joblib.parallel_config("threading", n_jobs=2):
        ours = bootstrap_632(LinearRegression(), CARS[["wt", "hp"]], CARS.mpg, n_boot=30, seed=1)
    assert_matches(ours.estimate, theirs)


def test_632_of_a_nearest_neighbour_on_noise_is_efrons_0316():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(2000, 2)), rng.integers(0, 2, 2000)
    found = bootstrap_632(KNeighborsClassifier(1), X, y, n_boot=10, seed=1)
    assert found.apparent == 0
    assert found.estimate == pytest.approx(0.316, abs=0.025)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cost_curve([1, 1], [0.1, 0.2]), "two classes"),
        (lambda: cost_curve([0, 1], [0.1, 0.2], positive=2), "`positive`"),
        (lambda: cost_curve(["a", "b"], ["a", "c"]), "or the classes"),
        (lambda: expected_cost([0, 1], [0, 2], LOSS), "0.*1.*2"),
        (lambda: expected_cost(["x"], ["a"], pd.DataFrame(LOSS, ["a", "b"])), "lacks 'x'"),
        (lambda: expected_cost([0, 1], [0, 1], LOSS, level=95), "`level`"),
        (lambda: bootstrap_632(LinearRegression(), [[1]], [1]), "2 or more rows"),
        (lambda: bootstrap_632(LinearRegression(), CARS, CARS.mpg, loss=np.dot), "each case"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
