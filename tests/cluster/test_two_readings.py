"""Dissimilarities are never clustered as data, and ordinary data are not taken for them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist, squareform

from statmine import InputError, cluster, outliers
from statmine.cluster import Dissimilarity, dist, hclust, pam
from tests.cluster.samples import CARS, IRIS, blobs, r_tables

X = blobs(1, size=10)[0]
PAIRS = pdist(X)
SQUARE = squareform(PAIRS)
LOWER = np.tri(30, dtype=bool)
FORMS = {
    "condensed": PAIRS,
    "list": PAIRS.tolist(),
    "series": pd.Series(PAIRS),
    "square": SQUARE,
    "table": pd.DataFrame(SQUARE).add_prefix("V"),
    "lower": np.tril(SQUARE),
    "upper": np.triu(SQUARE),
    "lower with gaps": np.where(LOWER, SQUARE, np.nan),
    "upper with gaps": np.where(LOWER, np.nan, SQUARE),
    "rounding": SQUARE + 1e-15 * (LOWER - 0.5),
}
EITHER = {
    "pam": lambda data, **diss: pam(data, 3, **diss).labels,
    "spanning": lambda data, **diss: cluster.spanning_tree_clusters(data, **diss).labels,
    "evolve": lambda data, **diss: cluster.evolve_clusters(data, k_max=3, seed=1, **diss).labels,
    "validate": lambda data, **diss: cluster.validate(data, pam, k=3, **diss).labels,
    "stability": lambda data, **diss: cluster.stability(data, "pam", 3, b=1, seed=1, **diss).runs,
}
DATA_ONLY = {
    "dist": dist,
    "daisy": cluster.daisy,
    "kmeans": lambda data: cluster.kmeans(data, 3, seed=1),
    "cmeans": lambda data: cluster.cmeans(data, 3, iter_max=999, seed=1),
    "gap": lambda data: cluster.clus_gap(data, "pam", 2, b=2),
    "null": lambda data: cluster.null_thresholds(data, "pam", 2, b=3, level=0.5),
    "neighbours": outliers.neighbour_distance,
}


@pytest.mark.parametrize("call", EITHER.values(), ids=EITHER)
def test_likely_dissimilarities_are_refused_until_diss_settles_it(call):
    expected = call(dist(X))
    for form in FORMS.values():
        with pytest.raises(InputError, match=r"looks like.*`diss=True`.*`diss=False`"):
            call(form)
        assert_array_equal(call(form, diss=True), expected)
    assert_array_equal(call(SQUARE, diss=False), call(SQUARE[:, ::-1]))


@pytest.mark.parametrize("call", DATA_ONLY.values(), ids=DATA_ONLY)
def test_methods_for_data_refuse_them_and_name_a_remedy_that_works(call):
    for form in FORMS.values():
        with pytest.raises(InputError, match="own columns"):
            call(form)
    call(np.reshape(PAIRS, (-1, 1)))
    call(SQUARE[:, ::-1])


def test_hclust_reads_every_form():
    for form in FORMS.values():
        assert_array_equal(hclust(form).merge, hclust(dist(X)).merge)
    assert hclust(FORMS["table"]).index[0] == "V0"
    table = dist(CARS).to_frame()
    assert_array_equal(Dissimilarity.from_matrix(table.iloc[:, ::-1]), dist(CARS))


def test_a_matrix_with_one_wrong_cell_is_refused_by_that_cell():
    table = dist(CARS).to_frame()
    table.iloc[2, 5] += 0.01
    with pytest.raises(InputError, match="looks like a matrix"):
        pam(table, 3)
    with pytest.raises(InputError, match=r"symmetric.*'Datsun 710' and 'Valiant'"):
        pam(table, 3, diss=True)
    with pytest.raises(InputError, match="looks like a matrix"):
        pam(SQUARE * np.random.default_rng(0).uniform(0.95, 1.05, SQUARE.shape), 3)


@pytest.mark.parametrize(
    "metric",
    ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "braycurtis"],
)
def test_distances_of_any_kind_and_size_are_noticed(metric):
    for data in (CARS[:6], CARS[:12], CARS, IRIS, np.random.default_rng(0).random((600, 8))):
        with pytest.raises(InputError, match=f"between {len(data)} rows"):
            pam(pdist(data, metric), 2)


@pytest.mark.parametrize("length", [105, 300, 435])
def test_columns_as_long_as_a_triangle_are_data(length):
    generator, time = np.random.default_rng(length), np.arange(length)
    noise = generator.normal(size=length)
    for column in [
        *[170 + 10 * noise, np.exp(noise), generator.random(length), time, time[::-1], time % 5],
        *[100 + noise.cumsum(), 20 + 8 * np.sin(time / 2) + noise, 30 - 10 * (time > 50) + noise],
    ]:
        assert pam(column, 2).n_obs == length


def test_short_columns_are_data():
    for column in ([1, 2, 3], [1, 2, 3, 10, 11, 12], CARS["wt"].to_numpy()[:15], {"x": PAIRS[:10]}):
        assert pam(column, 2).k == 2


@pytest.mark.live_r
def test_r_s_data_sets_are_told_from_their_distances(r_session):
    for data in r_tables(r_session, complete=True).values():
        with pytest.raises(InputError, match="looks like"):
            pam(pdist(data), 2)
        rows = int(np.sqrt(2 * len(data)))
        for column in data.to_numpy().T:
            assert len(dist(column[: rows * (rows - 1) // 2])) == rows * (rows - 1) // 2


def test_r_s_dist_objects_are_read_as_distances(r):
    expected = r("cluster::pam(eurodist, 3)$id.med - 1")
    assert_array_equal(pam(r("eurodist"), 3).medoids, expected)


def test_options_that_cannot_apply_are_refused():
    for options in ({"metric": "manhattan"}, {"stand": True}, {"diss": False}):
        with pytest.raises(InputError, match=next(iter(options))):
            pam(dist(X), 3, **options)
    with pytest.raises(InputError, match="like dissimilarities"):
        cluster.cluster_variables(1 - CARS.corr().abs(), similarity="given")
