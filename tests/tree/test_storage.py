import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from r_compat import EXACT, assert_matches
from statmine import InputError
from statmine.compositions import aitchison_tree
from statmine.datasets import load
from statmine.tree import Tree, rpart
from tests.tree.cases import random_case
from tests.tree.in_r import tables


@pytest.mark.parametrize("seed", range(10))
def test_a_loaded_tree_is_the_saved_one(seed, tmp_path):
    case = random_case(seed)
    tree = case.fit()
    tree.save(tmp_path / "tree.json")
    loaded = Tree.load(tmp_path / "tree.json")
    assert_matches(tables(loaded.prune(0.03), case.new), tables(tree.prune(0.03), case.new), EXACT)
    assert str(loaded.summary()) == str(tree.summary())
    assert loaded.residuals().equals(tree.residuals())
    assert loaded.xpred(case.data, seed=1).equals(tree.xpred(case.data, seed=1))


def test_odd_names_labels_and_infinite_cuts_are_plain_json(tmp_path):
    data = pd.DataFrame(
        {"a `b`\\é": np.repeat([1, np.inf], 20), "y": np.repeat([True, False], 20)},
        pd.date_range("2020-01-01", periods=40),
    )
    tree = rpart("y ~ .", data, method="class")
    tree.save(tmp_path / "tree.json")
    json.loads((tmp_path / "tree.json").read_bytes(), parse_constant=pytest.fail)
    loaded = Tree.load(tmp_path / "tree.json")
    assert loaded.predict(data, "class").tolist() == data.y.tolist()
    assert loaded.xpred(data, seed=1).shape == (40, 2)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 3, "version 3"),
        (["format"], "other", "its format"),
        (["method", "name"], "user", "its method is 'user'"),
        (["method", "loss"], [[0]], "its values"),
        (["frame", "node", 1], 5, "its nodes"),
        (["frame", "nsurrogate", 0], 40, "its"),
        (["splits", "sides", 0], "LRL", "its splits"),
        (["splits", "var", 0], "nobody", "damaged"),
        (["values", 0, 0], 9, "its values"),
        (["rows", "where", 0], 99, "its rows"),
        (["rows", "y", 0, 0], 7, "its values"),
        (["predictors", 2, "time"], {"kind": "moment", "unit": "years"}, "its predictors"),
        (["predictors", 2, "time"], {"moments": 3}, "its predictors"),
        (["predictors", 2, "time"], "days", "damaged"),
        (["splits", "margin"], [1, 2], "damaged"),
        (["cptable"], [], "cp table"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, path, value, message):
    file = tmp_path / "tree.json"
    rpart("survived ~ .", load("ptitanic")).save(file)
    part = document = json.loads(file.read_bytes())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    file.write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"tree.json.*{message}"):
        Tree.load(file)


def test_files_that_cannot_be_read_or_written(tmp_path):
    (tmp_path / "cut.json").write_text('{"format": "statm')
    with pytest.raises(InputError, match=r"cut\.json.*damaged"):
        Tree.load(tmp_path / "cut.json")
    with pytest.raises(InputError, match=r"none\.json"):
        Tree.load(tmp_path / "none.json")
    with pytest.raises(InputError, match="Cannot write"):
        rpart("Species ~ .", load("iris")).save(tmp_path / "no folder" / "tree.json")


# Files in format version 1, as the release that had it wrote them.
VERSION_1 = Path(__file__).parents[1] / "data" / "trees"
STEP, START = np.arange(1, 61), pd.Timestamp("2024-01-01")
TIMES = pd.DataFrame(
    {
        "y": (STEP > 20) + 2.0 * (STEP > 45),
        "day": START + pd.to_timedelta(STEP, "D"),
        "minute": START + pd.to_timedelta(STEP, "min"),
        "zoned": (START + pd.to_timedelta(STEP, "h")).tz_localize("Asia/Tokyo"),
        "clock": pd.to_datetime(600 * STEP, unit="s"),
        "wait": pd.to_timedelta(STEP, "min"),
    }
)


@pytest.mark.parametrize("name", ["day", "minute", "zoned", "clock", "zoned_from_r"])
def test_version_1_trees_of_times_predict_rightly(name, tmp_path):
    tree = Tree.load(VERSION_1 / f"{name}.json")
    tree.save(tmp_path / "again.json")
    for model in (tree, Tree.load(tmp_path / "again.json")):
        assert model.predict(TIMES).tolist() == TIMES["y"].tolist()


def test_version_1_trees_still_take_days_as_numbers_and_show_every_digit():
    days = pd.DataFrame({"minute": 19723 + STEP / 1440})
    tree = Tree.load(VERSION_1 / "minute.json")
    assert tree.predict(days).tolist() == TIMES["y"].tolist()
    for node, rule in tree.rules().table["rule"].items():
        assert days.query(rule).index.equals(days.index[tree.where == node])


@pytest.mark.parametrize(
    ("name", "formula", "data", "options"),
    [
        ("classes", "Kyphosis ~ .", load("kyphosis"), {"loss": [[0, 1], [3, 0]]}),
        ("survival", "Surv(pgtime, pgstat) ~ g2 + ploidy", load("stagec")[:70], {}),
        ("light_weights", "Mileage ~ .", load("cu.summary"), {"weights": np.full(117, 1 / 117)}),
        ("aitchison", "cbind(sand, silt, clay) ~ depth", load("ArcticLake"), {}),
    ],
)
def test_version_1_trees_open_whole(name, formula, data, options):
    fresh = (aitchison_tree if name == "aitchison" else rpart)(formula, data, seed=1, **options)
    old = type(fresh).load(VERSION_1 / f"{name}.json")

    def parts(tree):
        predicted = [tree.predict(data), tree.residuals(), np.asarray(tree.xpred(data, seed=2))]
        return [tree.frame, tree.splits, tree.cptable, tree.prune_1se().frame, *predicted]

    assert_matches(parts(old), parts(fresh))
    assert str(old) == str(fresh)


def test_a_version_1_root_does_not_claim_an_error_of_0():
    tree = Tree.load(VERSION_1 / "root.json")
    assert tree.cptable[["xerror", "xstd"]].isna().all(axis=None)
    assert tree.prune_1se() is tree
    tree.plot_cp().figure.draw_without_rendering()


@pytest.mark.parametrize("name", ["day", "minute", "zoned", "wait"])
def test_a_saved_tree_remembers_how_it_counts_time(name, tmp_path):
    tree = rpart(f"y ~ {name}", TIMES)
    tree.save(tmp_path / "tree.json")
    loaded = Tree.load(tmp_path / "tree.json")
    assert loaded.predict(TIMES).tolist() == TIMES["y"].tolist()
    assert str(loaded) == str(tree)
    with pytest.raises(InputError, match="when the model was fitted"):
        loaded.predict({name: 19723.0})
