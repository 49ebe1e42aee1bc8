import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.metrics import calinski_harabasz_score
from sklearn.tree import DecisionTreeClassifier

from r_compat import assert_matches
from statmine import InputError
from statmine.cluster import Gap, clus_gap, daisy, null_thresholds, pam, stability, validate
from tests.cluster.samples import AIR, CARS, IRIS, blobs

RULES = ["firstSEmax", "Tibs2001SEmax", "globalSEmax", "firstmax", "globalmax"]
BLOBS = blobs(1)[0]


@pytest.mark.parametrize(
    ("data", "space", "power"),
    [(IRIS, "scaledPCA", 1), (CARS, "scaledPCA", 2), (IRIS.assign(one=1.0), "original", 1)],
    ids=["iris", "mtcars", "original"],
)
def test_the_gap_statistic_is_r_s_for_a_seed(r, data, space, power):
    code = """set.seed(7); unname(cluster::clusGap(x, cluster::pam, 5, B = 8, d.power = power,
        spaceH0 = space, verbose = FALSE)$Tab)"""
    ours = clus_gap(data, "pam", 5, b=8, d_power=power, space_h0=space, seed=7)
    assert_matches(ours.table.to_numpy(), r(code, x=data, space=space, power=power))


def test_the_rules_for_k_match_maxse(r):
    rng = np.random.default_rng(1)
    gaps, errors = rng.normal(0.3, 1, (40, 7)).cumsum(axis=1).round(), rng.uniform(0, 1, (40, 7))
    code = """unname(sapply(rules, function(rule) sapply(1:40, function(i)
        cluster::maxSE(gaps[i, ], errors[i, ], rule, SE.factor = 2))))"""
    tables = [pd.DataFrame({"gap": g, "std_error": e}) for g, e in zip(gaps, errors, strict=True)]
    ours = [[Gap(table, 10, "original", 50).max_se(rule, 2) for rule in RULES] for table in tables]
    assert_matches(np.array(ours), r(code, gaps=gaps, errors=errors, rules=np.array(RULES)))


@pytest.mark.parametrize("space", ["scaledPCA", "original", "normal"])
def test_plain_clusters_are_found_against_each_null(space):
    assert clus_gap(BLOBS, "pam", 5, b=5, space_h0=space, seed=1).k == 3
    assert null_thresholds(BLOBS, "pam", [2, 3, 4], b=19, space_h0=space, seed=1).k == 3


def test_homogeneous_data_pass_at_about_the_stated_rate():
    rng = np.random.default_rng(1)
    options = {"index": "dunn", "b": 9, "level": 0.8, "space_h0": "original"}
    tests = [null_thresholds(rng.random((30, 2)), "pam", 2, seed=s, **options) for s in range(60)]
    table = pd.concat([test.table for test in tests])
    assert 0.08 < table["passes"].mean() < 0.35
    assert_array_equal(table["passes"], table["p_value"] <= 0.2)
    assert {test.k for test in tests} == {1, 2}


def test_an_index_that_should_be_small_has_a_lower_threshold():
    found = null_thresholds(BLOBS, "pam", 3, index="davies_bouldin", b=19, seed=1)
    assert found.table.loc[3, "threshold"] == found.simulated[3].min()
    assert found.table.loc[3, "p_value"] == 1 / 20


def test_any_function_serves_as_an_index():
    own, named = (
        null_thresholds(IRIS, "pam", 2, index=index, b=19, seed=1).table.astype(float)
        for index in (calinski_harabasz_score, "calinski_harabasz")
    )
    assert_allclose(own, named)


@pytest.mark.parametrize(
    ("data", "clusterer", "options"),
    [
        (BLOBS, "pam", {}),
        (BLOBS, AgglomerativeClustering(), {"classifier": DecisionTreeClassifier()}),
        (daisy(BLOBS), "pam", {}),
        (daisy(BLOBS), "pam", {"method": "weighted"}),
        (BLOBS, "cmeans", {"method": "weighted"}),
        (BLOBS, KMeans(), {"method": "weighted"}),
    ],
    ids=["neighbour", "tree", "dissimilarity", "weighted", "fuzzy", "k-means"],
)
def test_only_the_true_number_of_clusters_is_stable(data, clusterer, options):
    means = stability(data, clusterer, [3, 6], b=4, seed=1, **options).mean["adjusted_rand"]
    assert means[3] > 0.97
    assert means[6] < 0.85


def test_the_halves_are_disjoint_and_their_weights_complementary():
    seen = []

    def spy(data, k, weights=None):
        seen.append(data.index if weights is None else data.index[weights > 0.5])
        return pam(data, k, weights=weights)

    for method in ("cross-validation", "weighted"):
        stability(CARS, spy, 2, method=method, b=1, seed=1)
    assert sorted([*seen[0], *seen[1]]) == sorted(CARS.index)
    assert [len(rows) for rows in seen] == [16] * 4
    assert seen[0].equals(seen[2])
    assert seen[1].equals(seen[3])


def test_the_nearest_neighbour_is_the_same_from_data_and_dissimilarities():
    runs = [stability(data, "pam", 5, b=3, seed=1).runs for data in (BLOBS, daisy(BLOBS))]
    assert_allclose(*runs)


def test_stability_takes_gaps_and_clusterers_that_choose_k():
    assert stability(BLOBS, DBSCAN(4), b=2, seed=1).mean.loc["own", "matched"] == 1
    assert len(stability(AIR, "pam", 2, b=2, seed=1).to_frame()) == 11


def test_a_seed_gives_the_same_result_on_two_processes():
    def results():
        return [
            clus_gap(CARS, "cmeans", 3, b=4, seed=1).table,
            null_thresholds(CARS, "cmeans", 3, index="pbm", b=19, seed=1).simulated,
            stability(CARS, "cmeans", 3, b=4, seed=1).runs,
            validate(CARS, "cmeans", k=[2, 3], seed=1).indices,
        ]

    with joblib.parallel_config("loky", n_jobs=2):
        parallel = results()
    for ours, expected in zip(parallel, results(), strict=True):
        assert_array_equal(ours, expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: clus_gap(IRIS, "pam", 1), "`k_max`"),
        (lambda: clus_gap(IRIS, "pam", 150), "149 distinct"),
        (lambda: clus_gap(AIR, "pam", 3), "'Ozone' is missing"),
        (lambda: null_thresholds(IRIS, "pam", 1), "one cluster"),
        (lambda: null_thresholds(IRIS, "pam", 2, b=10), "too few"),
        (lambda: null_thresholds(CARS, "pam", 2, index=lambda *_: np.nan, b=19), "undefined"),
        (lambda: stability(IRIS, "pam", 80), "at most 74"),
        (lambda: stability(IRIS[:4], "pam", 2), "at least 6 rows"),
        (lambda: stability(IRIS, AgglomerativeClustering(), 2, method="weighted"), "`weights`"),
        (lambda: stability(IRIS, "pam", 2, classifier="tree"), "`classifier`"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
