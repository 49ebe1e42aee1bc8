from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot

from statmine import InputError
from statmine.datasets import load
from statmine.tree import rpart

FITS = [
    ("survived ~ .", "ptitanic", 0.004),
    ("Reliability ~ .", "cu.summary", 0.01),
    ("Surv(pgtime, pgstat) ~ .", "stagec", 0.01),
]


def test_rules_select_exactly_the_rows_of_their_leaves():
    data = load("kyphosis")
    tree = rpart("Kyphosis ~ .", data)
    for node, rule in tree.rules().to_frame()["rule"].items():
        assert data.query(rule.replace("&", "and")).index.equals(data.index[tree.where == node])
    assert "22) absent (0.14)   17% when 8.5 <= Start < 14.5 & Age >= 111" in str(tree.rules())


def test_rules_merge_the_levels_of_a_factor():
    rules = rpart("Mileage ~ .", load("cu.summary")).rules().to_frame()["rule"]
    assert rules[9] == "Price >= 9446.5 & Type = Medium"


@pytest.mark.parametrize("type", [2, 4, 5])
@pytest.mark.parametrize(("formula", "name", "cp"), FITS)
@pytest.mark.parametrize("size", [None, (5, 3)])
def test_no_label_of_a_plot_overlaps_another_or_leaves_the_figure(formula, name, cp, type, size):
    tree = rpart(formula, load(name), cp=cp, xval=0)
    ax = tree.plot(pyplot.subplots(figsize=size, dpi=300)[1] if size else None, type=type)
    ax.figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert len(boxes) > len(tree.frame)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_the_cp_plot_shows_the_table():
    tree = rpart("survived ~ .", load("ptitanic"), seed=1)
    table, ax = tree.cptable, tree.plot_cp()
    assert ax.lines[0].get_ydata().tolist() == table["xerror"].tolist()
    best = table.loc[table["xerror"].idxmin()]
    assert ax.lines[-1].get_ydata()[0] == best["xerror"] + best["xstd"]


def test_names_stay_text_in_html_and_plots():
    name = r"<b>$\oops$"
    tree = rpart("y ~ .", {name: range(40), "y": np.repeat([r"$\a$", "<i>"], 20)})
    assert "<b>" not in tree._repr_html_()
    assert "<i>" not in tree._repr_html_()
    tree.plot().figure.draw_without_rendering()


def test_a_tree_too_large_to_read_is_not_drawn():
    data = np.random.default_rng(0).random((600, 2))
    with pytest.raises(InputError, match="Prune it first"):
        rpart("`0` ~ .", data, cp=0, minsplit=2, xval=0).plot()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"minsplit": 41}, "n is below minsplit=41"),
        ({"minsplit": 2, "minbucket": 21}, "n is too small for two leaves of minbucket=21"),
        ({"maxdepth": 0}, "maxdepth is 0"),
        ({"cp": 0.9}, "lowers the relative error by more than cp=0.9"),
        ({"y": np.ones(40)}, "the root has no error to reduce"),
        ({"x": np.ones(40)}, "none with minbucket=7 rows on each side"),
        ({"prune": 0.9}, "the tree was pruned at cp=0.9"),
    ],
)
def test_a_root_says_why_it_has_no_split(options, reason, capsys):
    options = dict(options)
    data, cp = {name: options.pop(name, range(40)) for name in "xy"}, options.pop("prune", 0)
    tree = rpart("y ~ x", data, **options).prune(cp)
    tree.printcp()
    for text in (str(tree), str(tree.summary()), tree._repr_html_(), capsys.readouterr().out):
        assert text.count(reason) == 1
    assert "No split" not in str(rpart("y ~ x", {"x": range(40), "y": range(40)}))


def test_jupyter_shows_the_deleted_rows():
    shown = rpart("Mileage ~ .", load("cu.summary"))._repr_html_()
    assert shown.count("n=60 (57 observations deleted due to missingness)") == 1
