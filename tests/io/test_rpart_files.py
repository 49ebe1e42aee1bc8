"""Trees that R saved. Each travels as bytes, so these tests replay without R too."""

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import InputError
from statmine.datasets import load
from statmine.io import read_rds
from statmine.tree import Tree, rpart


@pytest.fixture
def written(r, tmp_path):
    """The file that some R code writes to the path `f`."""

    def written(code):
        content = r(
            f"f <- tempfile(); suppressWarnings({{{code}}}); readBin(f, 'raw', file.size(f))"
        )
        (tmp_path / "fit.rds").write_bytes(content)
        return tmp_path / "fit.rds"

    return written


MODELS = {
    "anova": ("Mileage ~ Price + Country + Reliability + Type", "cu.summary", ""),
    "class": ("factor(pgstat) ~ age + log(g2) + gleason + ploidy", "stagec", ""),
    "three classes": (
        "ploidy ~ g2 + gleason + age",
        "stagec",
        ", weights = age, parms = list(split = 'information', prior = c(.3, .3, .4))",
    ),
    "poisson": ("cbind(pgtime, pgstat) ~ g2 + gleason + ploidy", "stagec", ""),
    "exp": ("Surv(pgtime, pgstat) ~ g2 + gleason + ploidy", "stagec", ""),
    "root": ("age ~ g2", "stagec", ", cp = 1"),
}


@pytest.mark.parametrize("keep", ["", ", model = TRUE"], ids=["y", "model"])
@pytest.mark.parametrize("name", MODELS)
def test_saved_rpart_models(r, written, tmp_path, name, keep):
    formula, data, options = MODELS[name]
    path = written(
        f"""Surv <- survival::Surv; set.seed(1)
        fit <- rpart::rpart({formula}, rpart::{data}{options}{keep})
        fit$functions <- NULL; saveRDS(fit, f)"""
    )
    tree, new = read_rds(path), load(data)
    new = new.mask(np.random.default_rng(0).random(new.shape) < 0.2)
    theirs = r(
        """small <- rpart::prune(fit, 0.03); plain <- function(x) unname(drop(x))
        list(plain(predict(fit, new)), plain(predict(small, new)), plain(predict(fit)),
             c(fit$variable.importance, numeric()))""",
        new=new,
    )
    ours = [
        tree.predict(new),
        tree.prune(0.03).predict(new),
        tree.predict(),
        tree.variable_importance,
    ]
    assert_matches(ours, theirs)
    tree.plot().figure.canvas.draw()
    tree.save(tmp_path / "tree.json")
    assert str(Tree.load(tmp_path / "tree.json").summary()) == str(tree.summary())
    if not options:
        native = rpart(formula, load(data), seed=1)
        # R's file does not say how near the rows come to a cut, so its cuts are shown in full.
        assert_matches(tree.frame, native.frame)
        assert tree.rules().table["rule"].equals(native.rules(digits=15).table["rule"])
        assert_matches(tree.residuals().to_numpy(), native.residuals().to_numpy())


TIMES = """
i <- 1:120; y <- (i > 40) + 2 * (i > 90) + sin(i) / 50
d <- data.frame(
  y, day = as.Date("2024-01-01") + i, wait = as.difftime(i, units = "mins"),
  t = as.POSIXct("2024-01-01", tz = "Asia/Tokyo") + 3600 * i,
  clock = as.POSIXct("1970-01-01", tz = "UTC") + 600 * i,
  old = as.POSIXct("1899-12-31", tz = "UTC") + 60 * i)
"""


def saved_times(r, written, term, options=""):
    """A tree on one term, the data, and R's predictions of them."""
    code = f"fit <- rpart::rpart(y ~ {term}, d, xval = 0{options}); fit$functions <- NULL"
    tree = read_rds(written(f"{TIMES}{code}; saveRDS(fit, f)"))
    return tree, r("d"), r("unname(predict(fit, d))")


@pytest.mark.parametrize("keep", ["", ", model = TRUE"], ids=["y", "model"])
@pytest.mark.parametrize("term", ["day", "t", "clock", "old", "as.numeric(t)"])
def test_dates_and_times_predict_as_in_r(r, written, tmp_path, term, keep):
    tree, data, expected = saved_times(r, written, term, keep)
    assert len(set(expected)) == 3
    tree.save(tmp_path / "tree.json")
    for model in (tree, Tree.load(tmp_path / "tree.json")):
        assert_matches(model.predict(data).to_numpy(), expected)
    # Alone, a row at midnight or noon must not be taken for another kind of time.
    for row in (23, 71, 95):
        assert tree.predict(data.iloc[[row]]).tolist() == [expected[row]]
    if term == "day":
        later = data.assign(day=(data["day"] + pd.Timedelta(hours=1)).dt.tz_localize("UTC"))
        assert_matches(tree.predict(later).to_numpy(), expected)
    if term == "t" and not keep:
        midnights = data["t"].dt.tz_convert("UTC").dt.tz_localize(None)[8::24]
        assert_matches(tree.predict({"t": midnights}).to_numpy(), expected[8::24])


def test_a_kept_model_frame_gives_units_and_prints_times(r, written):
    tree, data, expected = saved_times(r, written, "wait", ", model = TRUE")
    assert_matches(tree.predict(data).to_numpy(), expected)
    assert "wait< 0 days 01:30:30" in str(tree)
    assert "t< 2024-01-04 18:30:00+09:00" in str(saved_times(r, written, "t", ", model = TRUE")[0])


def test_a_difftime_of_unknown_unit_is_refused_with_a_remedy_that_works(r, written):
    tree, data, expected = saved_times(r, written, "wait")
    with pytest.raises(InputError, match=r"'wait' holds durations.*which unit.*model = TRUE"):
        tree.predict(data)
    minutes = data["wait"] / pd.Timedelta(minutes=1)
    assert_matches(tree.predict({"wait": minutes}).to_numpy(), expected)


def test_rs_cuts_are_shown_in_full(r, written):
    code = """d <- data.frame(lat = 52.5029 + sqrt(1:60) / 1e5, y = rep(0:1, each = 30))
    fit <- rpart::rpart(y ~ lat, d, xval = 0); fit$functions <- NULL; saveRDS(fit, f)"""
    tree, data = read_rds(written(code)), r("d")
    for node, rule in tree.rules(digits=3).table["rule"].items():
        assert data.query(rule).index.equals(data.index[tree.where == node])


def test_rs_faults_in_cross_validation_are_not_read(r, written):
    code = """set.seed(1); fit <- rpart::rpart(Mileage ~ ., rpart::cu.summary, {})
    fit$functions <- NULL; saveRDS(fit, f)"""
    light = read_rds(written(code.format("weights = rep(1/117, 117)")))
    assert_matches(light.cptable, rpart("Mileage ~ .", load("cu.summary"), seed=1).cptable)
    root = read_rds(written(code.format("cp = 0.9")))
    assert root.cptable[["xerror", "xstd"]].isna().all(axis=None)


def test_cross_validated_predictions_need_the_weights(r, written):
    code = """set.seed(1)
    fit <- rpart::rpart(mpg ~ hp, mtcars, weights = wt, minsplit = 8, model = {})
    fit$functions <- NULL; saveRDS(fit, f)"""
    cars = load("mtcars")
    with pytest.raises(InputError, match="did not keep this model's weights"):
        read_rds(written(code.format("FALSE"))).xpred(cars)
    kept = read_rds(written(code.format("TRUE")))
    expected = r("unname(rpart::xpred.rpart(fit, rep(1:4, 8)))")
    assert_matches(kept.xpred(cars, xval=np.arange(32) % 4).to_numpy(), expected)


CARET = {
    "formula": "Species ~ ., iris, method = 'rpart'",
    "dummies": "Mileage ~ ., na.omit(rpart::cu.summary), method = 'rpart'",
    "x and y": "rpart::cu.summary[-1], rpart::cu.summary$Price, method = 'rpart'",
    "root": "Kyphosis ~ ., rpart::kyphosis, method = 'rpart', tuneGrid = data.frame(cp = 0.9)",
    "depth": "Species ~ ., iris, method = 'rpart2', weights = 1:150",
    "one se": "mpg ~ log(wt) + hp * am, mtcars, method = 'rpart1SE'",
}


@pytest.mark.live_r  # whole models hold bytecode, which differs from run to run
@pytest.mark.parametrize("name", CARET)
def test_carets_final_model(r_session, tmp_path, name):
    found = r_session(
        f"""suppressMessages(library(caret)); set.seed(1)
        m <- suppressWarnings(train({CARET[name]}, trControl = trainControl("cv", 2)))
        saveRDS(m, whole); saveRDS(m$finalModel, final)
        new <- m$trainingData
        if (!is.null(m$terms)) new <- as.data.frame(model.matrix(delete.response(m$terms), new))
        list(new = new, predicted = unname(predict(m$finalModel, new)))""",
        whole=tmp_path / "train.rds",
        final=tmp_path / "final.rds",
    )
    for tree in (read_rds(tmp_path / "final.rds"), read_rds(tmp_path / "train.rds")["finalModel"]):
        assert_matches(tree.predict(found["new"]).to_numpy(), found["predicted"])
        assert tree.rules().table["n"].sum() == tree.n_obs
        tree.save(tmp_path / "tree.json")
        assert str(Tree.load(tmp_path / "tree.json").summary()) == str(tree.summary())
