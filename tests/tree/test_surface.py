"""Subsets, snipping and paths, and the plots' types, captions and panels."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import InputError
from statmine.compositions import aitchison_tree
from statmine.datasets import load
from statmine.tree import Tree, rpart
from tests.tree.in_r import PARITY

FIGURES = "list(nodes = as.numeric(rownames(fit$frame)), dev = fit$frame$dev, cp = fit$cptable)"


def assert_same_tree(tree, expected):
    found = {"nodes": tree.frame.index, "dev": tree.frame["dev"], "cp": tree.cptable}
    pair = ({name: np.asarray(x, float) for name, x in side.items()} for side in (found, expected))
    assert_matches(*pair, PARITY)


def assert_legible(ax):
    ax.figure.draw_without_rendering()
    boxes = [t.get_bbox_patch().get_window_extent() for t in ax.texts if t.get_bbox_patch()]
    boxes += [ax.get_legend().get_window_extent()] if ax.get_legend() else []
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize(
    ("in_r", "options", "heading"),
    [
        ("subset = Month > 5", {"subset": "Month > 5"}, "n=90 (32 observations"),
        ("na.action = na.omit", {"na_action": "omit"}, "n=111 (42 observations"),
        (
            "subset = Day < 25, na.action = na.omit, weights = Wind",
            {"subset": "Day < 25", "na_action": "omit", "weights": "Wind"},
            "n=89 (31 observations",
        ),
    ],
)
def test_subset_and_na_action_are_rparts(r, in_r, options, heading):
    data = load("airquality")
    expected = r(f"set.seed(1); fit <- rpart::rpart(Ozone ~ ., d, {in_r}); {FIGURES}", d=data)
    tree = rpart("Ozone ~ .", data, seed=1, **options)
    assert_same_tree(tree, expected)
    assert heading in str(tree)
    assert heading in r("capture.output(print(fit))[1]")


def test_weights_and_folds_for_all_rows_follow_a_subset():
    data = load("mtcars")
    chosen, folds, weights = data["am"] == 0, np.arange(32) % 3, data["hp"].where(data["am"] == 0)
    tree = rpart("mpg ~ wt", data, subset=chosen, xval=folds, weights=weights, minsplit=6)
    same = rpart("mpg ~ wt", data[chosen], xval=folds[chosen], weights="hp", minsplit=6)
    assert tree.cptable.equals(same.cptable)
    assert tree.xpred(data[chosen], seed=1).equals(same.xpred(data[chosen], seed=1))


def test_snipping_and_paths_are_rparts(r, tmp_path):
    data = load("ptitanic")
    code = "set.seed(1); fit <- rpart::snip.rpart(rpart::rpart(survived ~ ., d), c(13, 5, 26))"
    tree = rpart("survived ~ .", data, seed=1).snip([13, 5, 26])
    assert_same_tree(tree, r(f"{code}; {FIGURES}", d=data))
    assert_matches(tree.frame["complexity"].to_numpy(), r("fit$frame$complexity"), PARITY)
    assert tree.where.tolist() == r("as.integer(rownames(fit$frame))[unname(fit$where)]").tolist()
    paths = r("rpart::path.rpart(fit, c(13, 4), print.it = FALSE)")
    assert tree.path([13, 4]) == {int(node): list(path) for node, path in paths.items()}
    assert list(tree.path()) == tree.rules().to_frame().index.tolist()
    tree.save(tmp_path / "tree.json")
    assert Tree.load(tmp_path / "tree.json").predict(data).equals(tree.predict(data))
    assert "the root was snipped" in str(tree.snip(1))


def test_rsq_is_the_share_of_variance_explained():
    data = load("mtcars")
    tree = rpart("mpg ~ .", data, seed=1)
    table = tree.rsq()
    assert table["apparent"].iloc[-1] == pytest.approx(tree.predict().corr(data["mpg"]) ** 2)
    assert (table["cross_validated"] + tree.cptable["xerror"]).tolist() == pytest.approx([1] * 3)
    assert tree.plot_rsq().lines[0].get_ydata().tolist() == table["apparent"].tolist()


def test_each_extra_is_rpart_plots(r):
    """Its labels of node 3, which has 8 of 64 absent and 11 of 17 present."""
    extras, tree = [*range(12), 102], rpart("Kyphosis ~ .", load("kyphosis"), maxdepth=1)
    expected = r(
        """fit <- rpart::rpart(Kyphosis ~ ., rpart::kyphosis, maxdepth = 1); pdf(NULL)
        labels <- sapply(extras, function(x) rpart.plot::rpart.plot(fit, extra = x)$labs[3])
        dev.off(); labels""",
        extras=extras,
    )
    ax = tree.plot()
    for extra, label in zip(extras, expected, strict=True):
        box = [t for t in tree.plot(ax, extra=extra).texts if t.get_text() != "no"][-1]
        assert box.get_text().replace("0.", ".").split() == label.replace("0.", ".").split()


def test_other_methods_have_their_own_extras():
    def root(tree, **options):
        return tree.plot(**options).texts[0].get_text()

    assert root(rpart("mpg ~ wt", load("mtcars")), extra=101, nn=True) == "[1]\n20.09\nn=32\n100%"
    assert root(rpart("Surv(pgtime, pgstat) ~ age", load("stagec")), extra=1).endswith("\n54 / 146")


@pytest.mark.parametrize("type", [0, 1, 3])
def test_the_other_types_are_legible(type):
    ax = rpart("Species ~ .", load("iris")).plot(type=type, nn=True)
    assert_legible(ax)
    assert sum(text.get_text().startswith("[") for text in ax.texts) == (5 if type == 1 else 3)
    assert [t.get_text() for t in ax.get_legend().get_texts()] == [
        "setosa",
        "versicolor",
        "virginica",
    ]


def test_a_tree_of_twenty_leaves_fits_a_page():
    tree = rpart("Opening ~ skips + Solder + Mask + PadType", load("solder"), cp=0.003, xval=0)
    ax = tree.plot()
    assert len(tree.path()) == 22
    assert (ax.figure.get_size_inches() <= [10.01, 7.51]).all()
    assert ax.texts[0].get_fontsize() >= 5
    assert_legible(ax)
    assert_legible(tree.plot(fallen_leaves=True))


def test_leaves_show_their_shares_quartiles_and_survival(r):
    tree = rpart("Kyphosis ~ .", load("kyphosis"), maxdepth=1)
    ax = tree.plot_distributions()
    heights = [np.ptp(bar.get_xy()[:, 1]) for bar in ax.patches]
    assert heights == pytest.approx([56 / 62, 6 / 62, 8 / 19, 11 / 19])
    assert_legible(ax)

    tree = aitchison_tree("cbind(sand, silt, clay) ~ depth", load("ArcticLake"), xval=0)
    heights = [np.ptp(bar.get_xy()[:, 1]) for bar in tree.plot_distributions().patches]
    assert heights == pytest.approx(tree.centres.to_numpy().ravel())

    cars = load("mtcars")
    tree = rpart("mpg ~ wt", cars, maxdepth=1)
    box = tree.plot_distributions().patches[0].get_xy()[1:3, 1]
    assert_matches(
        box, r("quantile(x, c(.25, .75), FALSE, FALSE, 2)", x=cars["mpg"][tree.where == 2])
    )

    data = load("stagec").assign(entry=lambda d: d["pgtime"] * (np.arange(146) % 3) / 4)
    for response in ("Surv(pgtime, pgstat)", "Surv(entry, pgtime, pgstat)"):
        tree = rpart(f"{response} ~ grade", data, maxdepth=1)
        lines = tree.plot_distributions(data=data).lines
        curve = [line for line in lines if line.get_drawstyle() == "steps-post"][-1]
        expected = r(f"library(survival); survfit({response} ~ 1, d)$surv", d=data[tree.where == 3])
        assert_matches(curve.get_ydata()[1:], expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: tree.snip(99), "no node 99. Its nodes are 1, 2"),
        (lambda tree: tree.path(0), "`nodes` is 0"),
        (lambda tree: tree.plot(type=6), "`type` is 6"),
        (lambda tree: tree.plot(extra=104), "one of 0 and 1, or that plus 100"),
        (lambda tree: tree.plot_distributions(data=pd.DataFrame()), "no use with any other"),
        (lambda _: rpart("Ozone ~ .", load("airquality"), na_action="fail"), "in rows"),
        (lambda _: rpart("mpg ~ .", load("mtcars"), subset="mpg < 0"), "no row with both"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(rpart("mpg ~ .", load("mtcars")))
