"""Bagged trees against ipred, vote for vote."""

import numpy as np
import pytest

from r_compat import EXACT, assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.rng import RRandom
from statmine.tree import BaggedClassifier, BaggedRegressor, Bagging, bagging

FIT = "set.seed(1); fit <- ipred::bagging(as.formula(formula), d, coob = TRUE{})\n"


@pytest.mark.parametrize(
    ("name", "formula", "in_r", "options"),
    [
        ("iris", "Species ~ .", "", {}),
        ("kyphosis", "Kyphosis ~ .", ", nbagg = 30, ns = 50", {"nbagg": 30, "ns": 50}),
        (
            "stagec",
            "ploidy ~ .",
            ", control = rpart::rpart.control()",
            {"cp": 0.01, "minsplit": 20, "xval": 10},
        ),
    ],
)
def test_votes_are_ipreds(r, name, formula, in_r, options):
    data = load(name)
    expected = r(
        FIT.format(in_r)
        + """list(fit$err, unname(predict(fit, type = "prob")),
             unname(predict(fit, d, type = "prob")),
             unname(predict(fit, d, type = "prob", aggregation = "average")),
             { set.seed(2); as.character(predict(fit)) })""",
        formula=formula,
        d=data,
    )
    fit = bagging(formula, data, seed=1, **options)
    shares = (
        fit.predict(type="prob"),
        fit.predict(data, "prob"),
        fit.predict(data, "prob", aggregation="average"),
    )
    actual = [fit.err, *(table.to_numpy() for table in shares), fit.predict(seed=2).to_numpy(str)]
    assert_matches(actual, expected)


@pytest.mark.parametrize(
    ("name", "formula"), [("airquality", "Ozone ~ ."), ("solder", "skips ~ .")]
)
def test_means_are_ipreds(r, name, formula):
    data = load(name)
    code = FIT.format("") + "list(fit$err, length(fit$y), unname(predict(fit, d[1:60, ])))"
    fit = bagging(formula, data, seed=1)
    actual = [fit.err, fit.n_obs, fit.predict(data[:60]).to_numpy()]
    assert_matches(actual, r(code, formula=formula, d=data))


def test_a_row_that_every_tree_drew_gets_no_class_where_ipred_draws_one(r):
    iris = load("iris")
    error, classes = r(
        FIT.format(", nbagg = 10") + "list(fit$err, replicate(8, as.character(predict(fit)[71])))",
        formula="Species ~ .",
        d=iris,
    )
    assert (error, len(set(classes))) == (pytest.approx(10 / 150), 3)
    fit = bagging("Species ~ .", iris, nbagg=10, seed=1)
    assert np.flatnonzero(fit.predict().isna()).tolist() == [70]
    assert fit.oob_error == pytest.approx(9 / 149)
    assert "without 1 that every tree drew" in str(fit)


@pytest.mark.filterwarnings("ignore:number of rows of result")
def test_a_blank_new_row_does_not_shift_the_others_as_in_ipred(r):
    iris = load("iris")
    new = iris.iloc[[0, 1, 60, 140], :4].copy()
    new.iloc[1] = np.nan
    code = FIT.format("") + "as.character(predict(fit, new))"
    in_r = r(code, formula="Species ~ .", d=iris, new=new)
    assert list(in_r[2:]) == ["virginica", "setosa"]
    predicted = bagging("Species ~ .", iris, seed=1).predict(new)
    assert predicted.tolist()[2:] == ["versicolor", "virginica"]


def test_the_stream_moves_by_the_samples_alone():
    ours, plain = RRandom(1), RRandom(1)
    fit = bagging("Species ~ .", load("iris"), nbagg=4, seed=ours)
    for tree in fit.trees:
        assert (
            tree.where.index.tolist()
            == load("iris").index[plain.sample(150, replace=True)].tolist()
        )
    assert ours.runif(1) == plain.runif(1)


def test_rows_with_missing_values_are_left_out_or_kept():
    data = load("airquality")
    assert "n = 111 (42 left out" in str(bagging("Ozone ~ .", data, nbagg=2))
    assert bagging("Ozone ~ .", data, nbagg=2, na_action="rpart").n_obs == 116
    with pytest.raises(InputError, match="Every row has a missing value"):
        bagging("Ozone ~ .", data.assign(Wind=np.nan))


def test_a_sample_may_lack_classes():
    fit = bagging("Species ~ .", load("iris"), nbagg=12, ns=1, seed=1)
    drawn = load("iris")["Species"][[tree.where.index[0] for tree in fit.trees]]
    expected = drawn.value_counts(normalize=True, sort=False).to_numpy()
    for aggregation in ("majority", "average"):
        shares = fit.predict(load("iris")[:1], "prob", aggregation=aggregation)
        assert_matches(shares.to_numpy()[0], expected)


def test_threads_and_saving_change_nothing(monkeypatch, tmp_path):
    data, answers = load("ptitanic"), []
    for threads in "13":
        monkeypatch.setenv("STATMINE_THREADS", threads)
        fit = bagging("survived ~ .", data, nbagg=4, cp=0.003, seed=1)
        answers.append([fit.predict(data, "prob"), fit.importance("permutation", seed=1)])
    fit.save(tmp_path / "trees")
    loaded = Bagging.load(tmp_path / "trees")
    again = [loaded.predict(data, "prob"), loaded.importance("permutation", data=data, seed=1)]
    assert_matches([answers[0], again], [answers[1], answers[1]], EXACT)
    assert str(loaded) == str(fit)
    assert fit.importance().idxmax() == answers[0][1].idxmax() == "sex"


def test_the_estimators_are_the_function():
    data = load("ptitanic").dropna()
    for kind, response in [(BaggedClassifier, "survived"), (BaggedRegressor, "age")]:
        model = kind(nbagg=3, random_state=1).fit(data.drop(columns=response), data[response])
        fit = bagging(f"{response} ~ .", data, nbagg=3, seed=1)
        assert model.predict(data).tolist() == fit.predict(data).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ns": 33}, "`ns` is 33"),
        ({"nbagg": 1, "ns": 9}, "no use with one tree"),
        ({"nbagg": 10**12}, "trees need"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        bagging("mpg ~ .", load("mtcars"), **options)
