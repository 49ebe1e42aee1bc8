import json

import numpy as np
import pandas as pd
import pytest

from r_compat import EXACT, assert_matches
from statmine import InputError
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
