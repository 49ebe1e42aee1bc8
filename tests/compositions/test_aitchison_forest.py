"""The Aitchison forest against the tree, the plain forest and the geometry of the simplex."""

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import InputError
from statmine.compositions import AitchisonForest, aitchison_forest, aitchison_tree, clo, clr
from statmine.datasets import load
from statmine.tree import Forest, random_forest

PARTS = ["Cd", "Cu", "Pb", "Zn"]
FORMULA = "cbind(Cd, Cu, Pb, Zn) ~ X + Y + Rock + Land"


@pytest.mark.parametrize("impurity", ["squared", "distance"])
def test_a_tree_on_all_rows_and_predictors_is_the_aitchison_tree(impurity):
    soils, formula = load("juraset"), "cbind(Cd, Cu, Pb, Zn) ~ X + Y + Ni"
    every = {"replace": False, "sampsize": len(soils), "mtry": 3}
    forest = aitchison_forest(formula, soils, impurity=impurity, ntree=1, nodesize=59, **every)
    tree = aitchison_tree(
        formula, soils, impurity=impurity, cp=-1, minsplit=60, minbucket=1, xval=0
    )
    assert forest.tree_sizes[0] > 8
    assert_matches(forest.predict(soils), tree.predict(soils))


def test_units_totals_and_the_order_of_parts_change_nothing():
    soils = load("juraset")
    other = soils.assign(**clo(soils[PARTS].assign(Cd=1000 * soils["Cd"])))
    forest = aitchison_forest(FORMULA, soils, ntree=20, seed=1)
    changed = aitchison_forest(FORMULA.replace("Cd, Cu", "Cu, Cd"), other, ntree=20, seed=1)
    back = changed.predict(soils)[PARTS].assign(Cd=lambda shares: shares["Cd"] / 1000)
    assert_matches(clo(back), forest.predict(soils))


def test_the_error_is_the_squared_aitchison_distance_and_beats_a_tree():
    soils = load("juraset")
    forest = aitchison_forest(FORMULA, soils, ntree=100, mtry=2, seed=1)
    squares = ((clr(forest.predict()) - clr(soils[PARTS])) ** 2).sum(axis=1)
    assert forest.oob_error == pytest.approx(squares.mean())
    tree = aitchison_tree(FORMULA, soils, impurity="squared", seed=1)
    assert 1 - forest.rsq < tree.cptable["xerror"].min()
    means = forest.partial_dependence("Rock")
    centre = np.exp(np.log(forest.predict(soils.assign(Rock=means.index[1]))).mean())
    assert_matches(means.iloc[1].to_numpy(), (centre / centre.sum()).to_numpy())


def test_two_parts_are_a_forest_of_their_log_ratio():
    soils = load("juraset")
    options = {"ntree": 10, "nodesize": 40, "seed": 1}
    shares = aitchison_forest("cbind(Cd, Zn) ~ X + Rock", soils, **options).predict(soils)
    ratios = random_forest("log(Cd / Zn) ~ X + Rock", soils, **options).predict(soils)
    assert_matches(np.log(shares["Cd"] / shares["Zn"]).to_numpy(), ratios.to_numpy())


def test_a_saved_forest_opens_only_as_its_own_kind(tmp_path):
    soils = load("juraset")
    forest = aitchison_forest(FORMULA, soils, ntree=3, seed=1)
    forest.save(tmp_path / "soils")
    assert AitchisonForest.load(tmp_path / "soils").predict(soils).equals(forest.predict(soils))
    with pytest.raises(InputError, match="its method is 'squared'"):
        Forest.load(tmp_path / "soils")


def test_zeros_and_single_parts_are_refused():
    data = pd.DataFrame({"a": [1, 0, 2], "b": [1, 2, 3], "x": [1, 2, 3]})
    with pytest.raises(InputError, match="'a'"):
        aitchison_forest("cbind(a, b) ~ x", data)
    with pytest.raises(InputError, match="two or more parts"):
        aitchison_forest("b ~ x", data)
