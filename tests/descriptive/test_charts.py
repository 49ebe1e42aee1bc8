import numpy as np
import pandas as pd
import pytest

from statmine import descriptive as ds
from statmine.datasets import load


def test_box_runs_between_hinges():
    box = ds.boxplot([1, 2, 3, 4, 5, 9.5]).patches[0]
    assert set(box.get_path().vertices[:4, 1]) == {2, 5}


def test_boxes_by_group_are_in_rs_order():
    ax = ds.boxplot({"y": [1, 2, 3, 4], "g": ["b", "A", None, "a"]}, by="g")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "A", "b"]
    assert [box.get_path().vertices[0, 1] for box in ax.patches] == [4, 2, 1]


def test_unequal_classes_are_drawn_as_densities():
    ax = ds.hist([1, 1, 3, 5], [0, 1, 5]).plot()
    assert (ax.get_ylabel(), ax.patches[0].get_data().values.tolist()) == ("Density", [0.5, 0.125])


@pytest.mark.parametrize("x", [list("abbbcc"), {"a": 1, "b": 3, "c": 2}])
def test_pareto_orders_and_accumulates(x):
    ax = ds.pareto(x)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["b", "c", "a"]
    assert ax.lines[0].get_ydata().tolist() == [3, 5, 6]


def test_pareto_pools_a_long_tail():
    heights = [bar.get_height() for bar in ds.pareto(np.ones(80)).patches]
    assert heights == [1] * 49 + [31]


def test_pairs_puts_each_group_in_each_panel_on_the_scale_of_its_ticks():
    iris = load("iris")
    ax = ds.pairs(iris, by="Species")
    points = ax.lines[2].get_xydata()
    assert len({(int(x), int(y)) for x, y in points}) == 12
    x, y = points[(points[:, 0] // 1 == 1) & (points[:, 1] > -1)].T
    labels = np.array([(*t.get_position(), float(t.get_text())) for t in ax.texts[4:]])
    below = labels[(labels[:, 0] // 1 == 1) & (labels[:, 1] < -4)]
    right = labels[labels[:, 0] > 4]
    virginica = iris[iris.Species == "virginica"]
    for places, ticks, name in (
        (x, below[:, ::2], "Sepal.Width"),
        (y, right[:, 1:], "Sepal.Length"),
    ):
        read_off = np.polyval(np.polyfit(*ticks.T, 1), places)
        assert read_off == pytest.approx(virginica[name].to_numpy())


def test_star_rays_are_scaled_by_column():
    data = pd.DataFrame([[0, 10, 5, 1], [4, 20, 0, 3], [1, 15, 5, np.nan]])
    tips = ds.stars(data).collections[0].get_paths()[2].vertices[:4]
    assert tips - tips[3] == pytest.approx(np.array([[0.25, 0], [0, 0.5], [-1, 0], [0, 0]]))


def test_every_column_changes_the_face():
    data = np.vstack([np.zeros(15), np.eye(15)])
    paths = ds.faces(data).collections[0].get_paths()
    outlines = np.vstack([path.vertices for path in paths]).reshape(16, -1, 2)
    outlines -= outlines[:, :1]
    assert (np.abs(outlines[1:] - outlines[0]).max(axis=(1, 2)) > 0.05).all()


@pytest.mark.parametrize("chart", [ds.boxplot, ds.pairs, ds.stars, ds.faces])
def test_awkward_tables_are_drawn_on_the_given_axes(chart):
    from matplotlib import pyplot

    data = pd.DataFrame({"$a_$": [1, 2, 3], "same": 1, "none": np.nan, "text": "x"}, ["$^$"] * 3)
    figure, ax = pyplot.subplots()
    assert chart(data, ax) is ax
    figure.canvas.draw()


@pytest.mark.parametrize(
    "item",
    [
        pd.Categorical(list("bbbccad"), list("dcbae"), ordered=True),
        pd.Categorical([3, 3, 3, 1, 2, 2]),
        ds.cut([1, 9, 9, 9, 20, 20], [0, 5, 10, 100]),
    ],
)
def test_a_scale_is_plotted_in_its_own_order(item):
    item = pd.Series(item)
    ax = ds.frequency_table(item).plot()
    assert [bar.get_height() for bar in ax.patches] == item.value_counts(sort=False).tolist()
    assert [x.get_text() for x in ax.get_xticklabels()] == list(map(str, item.cat.categories))


def test_a_list_of_samples_gets_a_box_each():
    ax = ds.boxplot([np.arange(40), np.arange(20), np.arange(5)])
    assert len(ax.patches) == 3
