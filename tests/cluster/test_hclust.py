import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage

from r_compat import EXACT, assert_matches
from statmine import InputError
from statmine.cluster import (
    agreement,
    clus_gap,
    compare_dendrograms,
    cophenetic,
    cutree,
    dist,
    hclust,
    stability,
    validate,
)
from tests.cluster.samples import CARS, IRIS, SPECIES, blobs, r_tables

METHODS = ["ward.D", "ward.D2", "single", "complete", "average", "mcquitty", "median", "centroid"]
GRID = np.random.default_rng(1).integers(0, 3, (24, 3)).astype(float)  # ties at every step
TREE = hclust(dist(CARS), "average")
PARTS = "list(merge = h$merge, height = h$height, order = h$order - 1)"


def parts(tree):
    return {"merge": tree.merge, "height": tree.height, "order": tree.order}


@pytest.mark.parametrize("method", METHODS)
def test_trees_match_r_ties_included(r, method):
    for data in (CARS.iloc[:16, :7], GRID, GRID[:2], np.ones((5, 2))):
        expected = r(f"h <- hclust(dist(x), m); {PARTS}", x=data, m=method)
        assert_matches(parts(hclust(dist(data), method)), expected, EXACT)


@pytest.mark.live_r
def test_r_s_data_sets_give_r_s_distances_and_trees(r_session):
    for name, data in r_tables(r_session, complete=False).items():
        for metric in ("euclidean", "maximum", "manhattan", "binary"):
            pairs = dist(data, metric)
            assert_array_equal(pairs, r_session("c(d <- dist(x, m))", x=data, m=metric), name)
            for method in METHODS:
                expected = r_session(f"h <- hclust(d, m); {PARTS}", m=method)
                assert_matches(parts(hclust(pairs, method)), expected, EXACT)


def test_a_start_from_clusters_matches_r(r):
    groups = cutree(hclust(dist(CARS) ** 2, "centroid"), 10)
    centres, sizes = CARS.groupby(groups).mean(), np.bincount(groups)
    for method in ("centroid", "average", "ward.D2"):
        expected = r(f"h <- hclust(dist(x)^2, m, w); {PARTS}", x=centres, m=method, w=sizes)
        assert_matches(parts(hclust(dist(centres) ** 2, method, members=sizes)), expected)


def test_cuts_and_cophenetic_distances_match_r(r):
    expected = r(
        """h <- hclust(dist(x), "average")
        list(k = unname(cutree(h, c(1, 3, 9, 24))) - 1, c = cophenetic(h)[1:60],
             h = unname(cutree(h, h = c(-1, 0, 1, 1.5, 9))) - 1)""",
        x=GRID,
    )
    tree = hclust(dist(GRID), "average")
    actual = {
        "k": cutree(tree, [1, 3, 9, 24]).to_numpy(),
        "h": cutree(tree, h=[-1, 0, 1, 1.5, 9]).to_numpy(),
        "c": cophenetic(tree).condensed[:60],
    }
    assert_matches(actual, expected, EXACT)


@pytest.mark.parametrize(
    ("method", "scipys"),
    [("ward.D2", "ward"), ("mcquitty", "weighted"), ("single", "single"), ("average", "average")],
)
def test_many_rows_without_ties_match_scipy(method, scipys):
    values = np.random.default_rng(0).normal(size=(700, 3))
    pairs = dist(values)
    before = pairs.condensed.copy()
    assert_allclose(hclust(pairs, method).linkage, linkage(values, scipys))
    assert_array_equal(pairs, before)


def test_the_print_out_is_r_s(r):
    lines = r("capture.output(hclust(dist(mtcars), 'average'))")
    assert repr(TREE).splitlines() == [line.rstrip() for line in lines[4:7]]
    assert cutree(TREE, 2).index.equals(CARS.index)


def test_trees_work_with_validation():
    report = validate(CARS, TREE, k=[2, 3])
    assert_array_equal(report.labels, cutree(TREE, [2, 3]))
    assert_allclose(validate(CARS, "average", k=[2, 3]).silhouettes, report.silhouettes)
    values = blobs(1)[0]
    assert clus_gap(values, "ward.D2", 5, b=5, seed=1).k == 3
    assert stability(dist(values), "complete", 3, b=2, seed=1).mean["rand"].item() == 1
    assert compare_dendrograms(TREE, hclust(dist(CARS[::-1]), "average")) == pytest.approx(1)


def test_the_dendrogram_has_r_s_leaves_and_boxes():
    ax = TREE.plot(Figure().subplots(), k=3)
    assert [t.get_text() for t in ax.get_xticklabels()] == CARS.index[TREE.order].tolist()
    assert_allclose(ax.lines[0].get_ydata()[1::5], TREE.height)
    clusters = cutree(TREE, 3).to_numpy()[TREE.order]
    assert len(ax.patches) == 3
    for cluster, box in enumerate(ax.patches):
        inside = [box.get_bbox().containsx(place) for place in range(len(CARS))]
        assert_array_equal(inside, clusters == cluster)
        assert TREE.height[-3] < box.get_height() < TREE.height[-2]


def test_a_large_dendrogram_shows_its_top_branches():
    tree = hclust(dist(IRIS))
    ax = tree.plot(Figure().subplots(), labels=SPECIES, max_leaves=40)
    names = [tick.get_text() for tick in ax.get_xticklabels()]
    sizes = [1 if name in set(SPECIES) else int(name[1:].split()[0]) for name in names]
    assert sorted(sizes) == sorted(cutree(tree, 40).value_counts())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hclust(CARS), r"pass `dist\(data\)`"),
        (lambda: hclust(CARS["mpg"][:28]), "a column of a table"),
        (lambda: hclust([1, np.nan, 2]), "Rows 0 and 2 .* is missing"),
        (lambda: hclust(dist(CARS), "ward"), "two meanings"),
        (lambda: hclust(dist(CARS) * 1e200), "Rescale"),
        (lambda: hclust(dist(CARS), members=[1, 2]), "2 rows"),
        (lambda: hclust(dist(CARS), members=CARS["am"]), "positive"),
        (lambda: cutree(TREE), "either"),
        (lambda: cutree(TREE, 2, h=1), "either"),
        (lambda: cutree(TREE, 33), "at most 32"),
        (lambda: cutree(hclust([1, 1, 1], "centroid"), h=1), "fall"),
        (lambda: cophenetic(TREE.linkage), "from `hclust`"),
        (lambda: agreement(TREE, CARS["am"]), "cutree"),
        (lambda: validate(CARS[::-1], TREE, k=2), "different orders"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
