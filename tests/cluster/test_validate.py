import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from r_compat import Tolerance, assert_matches
from statmine import InputError
from statmine.cluster import (
    agreement,
    cmeans,
    daisy,
    l_method,
    pam,
    spanning_tree_clusters,
    validate,
)
from statmine.datasets import load
from tests.cluster.samples import AIR, CARS, IRIS, SPECIES, blobs

DOT_PRODUCTS = Tolerance(
    rtol=1e-7, atol=1e-8, why="scikit-learn's distances come from dot products"
)
CRITERIA = ["dunn", "calinski_harabasz", "davies_bouldin", "pbm", "log_ss_ratio", "trace_w"]
CASES = {"iris": (IRIS, SPECIES), "mtcars": (CARS, CARS["carb"])}


@pytest.mark.parametrize("name", CASES)
def test_indices_match_clustercrit_and_fpc(r, name):
    data, labels = CASES[name]
    code = """g <- as.integer(factor(g)); f <- fpc::cluster.stats(dist(x), g)
    c(unlist(clusterCrit::intCriteria(as.matrix(x), g, criteria)),
      silhouette = f$avg.silwidth, hubert_gamma = f$pearsongamma)"""
    expected = r(code, x=data, g=labels.array, criteria=np.array(CRITERIA))
    ours = validate(data, labels).indices.iloc[0]
    assert_matches(ours, expected.rename({"trace_w": "within_ss"}), DOT_PRODUCTS)


def test_the_silhouette_averages_rows_where_clustercrit_averages_clusters(r):
    code = "clusterCrit::intCriteria(as.matrix(x), as.integer(factor(x$cyl)), 'sil')$silhouette"
    report, theirs = validate(CARS, CARS["cyl"]), r(code, x=CARS)
    by_cluster = report.silhouettes["labels"].groupby(CARS["cyl"]).mean()
    assert_matches(by_cluster.mean(), theirs, DOT_PRODUCTS)
    by_row = r("mean(cluster::silhouette(x$cyl, dist(x))[, 3])", x=CARS)
    assert_matches(report.indices["silhouette"].item(), by_row, DOT_PRODUCTS)
    assert (round(theirs, 4), round(by_row, 4)) == (0.4347, 0.4389)


@pytest.mark.parametrize("name", ["cu.summary", "airquality"])
def test_dissimilarities_and_gaps_match_fpc(r, name):
    data = AIR if name == "airquality" else load(name)
    labels = np.arange(len(data)) * 4 // len(data) + 1
    code = """d <- cluster::daisy(x); f <- fpc::cluster.stats(d, g)
    list(c(silhouette = f$avg.silwidth, dunn = f$dunn, hubert_gamma = f$pearsongamma),
         cluster::silhouette(g, d)[, 3])"""
    report = validate(data if name == "airquality" else daisy(data), labels)
    ours = [report.indices.iloc[0], report.silhouettes["labels"].to_numpy()]
    assert_matches(ours, r(code, x=data, g=labels))


def test_hartigan_s_index_follows_its_definition(r):
    code = """w <- sapply(2:5, function(k) fpc::cluster.stats(
        dist(x), cluster::pam(x, k)$clustering)$within.cluster.ss)
    (w[1:3] / w[2:4] - 1) * (nrow(x) - 2:4 - 1)"""
    ours = validate(IRIS, "pam", k=range(2, 5)).indices["hartigan"].to_numpy()
    assert_matches(ours, r(code, x=IRIS))


def test_pair_indices_in_many_blocks_follow_their_definitions():
    values, labels = blobs(1, k=4, size=400, spread=3)
    order = np.random.default_rng(1).permutation(len(labels))
    values, labels = values[order], labels[order]
    distances, apart = pdist(values), pdist(labels[:, None]) > 0
    dunn = distances[apart].min() / distances[~apart].max()
    for data in (values, daisy(values)):
        ours = validate(data, labels, indices=["dunn", "hubert_gamma"]).indices.iloc[0]
        assert_allclose(ours, [dunn, np.corrcoef(distances, apart)[0, 1]], rtol=1e-10)


def test_no_square_matrix_is_formed():
    values, labels = blobs(1, size=2000)
    validate(values[::100], labels[::100])
    tracemalloc.start()
    validate(values, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(values) ** 2 / 5


def test_ratios_ignore_origin_and_units():
    names = ["silhouette", "dunn", "hubert_gamma", "calinski_harabasz", "davies_bouldin"]
    expected = validate(IRIS, SPECIES, indices=names).indices
    for data in (IRIS * 1e-12, IRIS + 1e7):
        assert_allclose(validate(data, SPECIES, indices=names).indices, expected, rtol=1e-7)


def test_perfect_and_concentric_clusters_get_the_limits():
    perfect = validate({"x": [0, 0, 5, 5]}, [0, 0, 1, 1]).indices.iloc[0]
    assert perfect[["silhouette", "hubert_gamma"]].tolist() == pytest.approx([1, 1])
    assert np.isposinf(perfect[["dunn", "calinski_harabasz", "pbm"]]).all()
    concentric = validate({"x": [-1, 1, -5, 5]}, [0, 0, 1, 1]).indices.iloc[0]
    assert concentric["davies_bouldin"] == np.inf


@pytest.mark.parametrize(
    "clusterer",
    [
        "pam",
        "kmeans",
        "cmeans",
        pam,
        partial(cmeans, m=1.5, iter_max=1000),
        lambda data, k: KMeans(k, random_state=1).fit(data),
        AgglomerativeClustering(),
        GaussianMixture(),
        make_pipeline(StandardScaler(), KMeans()),
    ],
    ids=["pam", "kmeans", "cmeans", "pam()", "cmeans()", "function", "ward", "mixture", "pipeline"],
)
def test_any_clusterer_finds_plain_clusters(clusterer):
    values, labels = blobs(1)
    report = validate(values, clusterer, k=[2, 3, 4], seed=1)
    assert (report.best.drop("hartigan", errors="ignore") == 3).all()
    assert agreement(report.labels[3], labels).indices["matched"] == 1


@pytest.mark.parametrize("clusterer", [DBSCAN(3), spanning_tree_clusters], ids=["dbscan", "tree"])
def test_a_clusterer_may_choose_its_own_k(clusterer):
    values, _ = blobs(1)
    assert validate(values, clusterer).n_clusters.item() >= 3


def test_several_partitions_make_one_tidy_table():
    given = {"species": SPECIES, "pam": pam(IRIS, 2), "ward": AgglomerativeClustering(4).fit(IRIS)}
    report = validate(IRIS, given)
    tidy = report.to_frame()
    assert tidy.columns.tolist() == ["partition", "n_clusters", "index", "estimate"]
    assert tidy["n_clusters"].tolist() == [3, 2, 4] * 8
    assert report.best["silhouette"] == "pam"


def test_an_estimator_gets_dissimilarities_only_if_it_expects_them():
    pairs = daisy(load("iris"))
    model = AgglomerativeClustering(metric="precomputed", linkage="average")
    assert agreement(validate(pairs, model, k=3).labels[3], SPECIES).indices["matched"] == 1
    with pytest.raises(InputError, match="precomputed"):
        validate(pairs, KMeans(), k=3)


@pytest.mark.parametrize(
    ("data", "clustering", "options", "message"),
    [
        (IRIS, [1] * 150, {}, "one cluster"),
        (IRIS, "pam", {"k": range(1, 4)}, "one cluster"),
        (IRIS, range(150), {}, "cluster of its own"),
        (IRIS, [1, 2], {}, "has 2 rows"),
        (IRIS, SPECIES[::-1], {}, "different orders"),
        (IRIS, SPECIES.where(SPECIES.index != 3), {}, "missing in row 3"),
        (IRIS, SPECIES, {"k": 3}, "already a partition"),
        (IRIS, SPECIES, {"indices": "gini"}, "`indices`"),
        (IRIS, "pam", {}, "needs `k`"),
        (IRIS, pam, {}, "needs `k`"),
        (IRIS, KMeans, {"k": 2}, "`clusterer` must be"),
        (IRIS, DBSCAN(), {"k": 2}, "Leave `k` out"),
        (IRIS, lambda data, k: [0, 1], {"k": 2}, "2 labels for 150 rows"),
        (AIR, "pam", {"k": 2, "indices": "pbm"}, "complete numeric data"),
        (daisy(IRIS), "kmeans", {"k": 2}, "own columns"),
        ({"x": [1, 1, 2, 2, 2]}, "kmeans", {"k": 3}, "no more than 2 distinct"),
        (np.ones((4, 2)), [0, 0, 1, 1], {}, "no more than 1 distinct"),
    ],
)
def test_bad_input_is_named(data, clustering, options, message):
    with pytest.raises(InputError, match=message):
        validate(data, clustering, **options)


@pytest.mark.parametrize("k", [3, 4, 5])
def test_the_l_method_finds_plain_clusters_from_either_kind_of_curve(k):
    values = np.random.default_rng(k).normal(size=(20 * k, k)) + 15 * np.eye(k).repeat(20, axis=0)
    within = validate(values, "pam", k=range(2, 11), indices="within_ss").indices["within_ss"]
    heights = linkage(values, "average")[::-1, 2]
    assert l_method(within) == l_method(heights, range(2, 20 * k + 1), merges=True) == k


@pytest.mark.parametrize("merges", [False, True])
def test_the_l_method_minimises_the_error_of_two_fitted_lines(merges):
    def error(x, y):
        return len(x) * np.sqrt(np.mean((y - np.polyval(np.polyfit(x, y, 1), x)) ** 2))

    x, rng = np.arange(2, 30), np.random.default_rng(1)
    for power in np.linspace(0.2, 3, 20):
        y = x**-power + rng.normal(0, 0.002, len(x))
        totals = {
            x[c]: error(x[: c + 1], y[: c + 1]) + error(x[c + merges :], y[c + merges :])
            for c in range(1, len(x) - 1 - merges)
        }
        knee = l_method(pd.Series(y, x)[::-1], merges=merges, refine=False)
        assert knee == min(totals, key=totals.get)


def test_refining_brings_the_knee_back_from_a_long_tail():
    k = np.arange(2, 500)
    curve = np.maximum(35 - 5 * k, 0) + 100 * np.exp(-k / 60)
    assert l_method(curve, k, refine=False) > 50
    assert l_method(curve, k) == 7


@pytest.mark.parametrize(("values", "k"), [([4, 2, 1], [1, 2, 3]), ([9, 4, 2, 1], None)])
def test_the_l_method_needs_four_labelled_points(values, k):
    with pytest.raises(InputError, match="clusters"):
        l_method(values, k)
