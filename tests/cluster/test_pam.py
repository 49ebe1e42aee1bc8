import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform

from r_compat import assert_matches
from statmine import InputError
from statmine.cluster import daisy, pam
from statmine.datasets import load
from tests.cluster.samples import AIR, CARS, IRIS

FIELDS = """
fields <- function(f) list(medoids = f$id.med - 1, labels = unname(f$clustering) - 1,
                           objective = unname(f$objective))
"""


def fields(fit):
    objectives = [fit.build_objective, fit.objective]
    return {"medoids": fit.medoids, "labels": fit.labels.to_numpy(), "objective": objectives}


@pytest.mark.parametrize("data", [IRIS, CARS, AIR], ids=["iris", "mtcars", "airquality"])
@pytest.mark.parametrize(("metric", "stand"), [("euclidean", False), ("manhattan", True)])
def test_real_data_end_at_r_s_medoids(r, data, metric, stand):
    code = f"{FIELDS} lapply(1:8, function(k) fields(cluster::pam(x, k, metric = m, stand = s)))"
    ours = [fields(pam(data, k, metric=metric, stand=stand)) for k in range(1, 9)]
    assert_matches(ours, r(code, x=data, m=metric, s=stand))


@pytest.mark.parametrize("name", ["cu.summary", "esoph", "stagec"])
def test_gower_dissimilarities_end_at_r_s_medoids(r, name):
    code = f"""{FIELDS} d <- suppressWarnings(cluster::daisy(x))
    lapply(2:8, function(k) fields(cluster::pam(d, k)))"""
    pairs = daisy(load(name))
    assert_matches([fields(pam(pairs, k)) for k in range(2, 9)], r(code, x=load(name)))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_ties_fall_as_in_r(r, metric, decimals):
    rng = np.random.default_rng(decimals)
    shapes = zip(rng.integers(15, 60, 40), rng.integers(1, 4, 40), strict=True)
    tables = [rng.uniform(0, 9, shape).round(decimals) for shape in shapes]
    counts = rng.integers(2, 7, 40)
    code = f"{FIELDS} Map(function(x, k) fields(cluster::pam(x, k, metric = m)), tables, counts)"
    ours = [fields(pam(x, k, metric=metric)) for x, k in zip(tables, counts, strict=True)]
    assert_matches(ours, r(code, tables=tables, counts=counts, m=metric))


def test_a_thousand_rows_and_many_clusters_match_r(r):
    data = load("bfi").iloc[:1000, :25].astype(float)
    assert_matches(fields(pam(data, 12)), r(f"{FIELDS} fields(cluster::pam(x, 12))", x=data))


def test_starting_medoids_and_the_cluster_table_match_r(r):
    code = f"""{FIELDS} list(fields(cluster::pam(x, 3, medoids = 1:3)),
    fields(cluster::pam(x, 3, do.swap = FALSE)), cluster::pam(x, 3)$clusinfo[, 1:3])"""
    ours = [fields(pam(IRIS, 3, medoids=[0, 1, 2])), fields(pam(IRIS, 3, do_swap=False))]
    table = pam(IRIS, 3).clusinfo[["size", "max_diss", "av_diss"]].reset_index(drop=True)
    assert_matches([*ours, table], r(code, x=IRIS))


def test_a_factor_is_refused_where_r_takes_its_codes_for_numbers(r):
    coded = IRIS.assign(Species=load("iris")["Species"].cat.codes)
    theirs = r("unname(cluster::pam(x, 3)$objective[2])", x=load("iris"))
    assert theirs == pytest.approx(pam(coded, 3).objective)
    with pytest.raises(InputError, match=r"'Species'.*daisy\(data\)"):
        pam(load("iris"), 3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from([1, 1e12]))
def test_no_single_exchange_helps(seed, k, outlier):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=(25, 2)), rng.uniform(0.1, 3, 25)
    values[0] *= outlier
    fit, matrix = pam(values, k, weights=weights), cdist(values, values)

    def cost(rows):
        return np.average(matrix[rows].min(axis=0), weights=weights)

    assert fit.objective == pytest.approx(cost(fit.medoids))
    for slot, row in np.ndindex(k, 25):
        assert cost([*np.delete(fit.medoids, slot), row]) >= fit.objective * (1 - 1e-12)


def test_scipy_s_distances_serve_as_dissimilarities():
    for matrix in (pdist(CARS), squareform(pdist(CARS))):
        assert_array_equal(pam(matrix, 3, diss=True).medoids, pam(CARS, 3).medoids)


def test_whole_weights_act_as_repeated_rows():
    weights = np.random.default_rng(1).integers(1, 4, len(CARS))
    repeated = CARS.loc[CARS.index.repeat(weights)]
    fit, expected = pam(CARS, 3, weights=weights), pam(repeated, 3)
    assert_array_equal(fit.clusinfo.index, expected.clusinfo.index)
    assert fit.objective == pytest.approx(expected.objective)


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (4, {}, "no more than 3 distinct"),
        (4, {"medoids": [0, 1, 2, 3]}, "no more than 3 distinct"),
        (9, {}, "9 clusters were asked for"),
        (0, {}, "`k`"),
        (2, {"medoids": [0, 0]}, "2 different row positions"),
        (2, {"medoids": [0, 6]}, "`medoids` is 6"),
        (2, {"weights": [1, 2]}, "`weights` has 2 rows"),
    ],
)
def test_bad_input_is_named(k, options, message):
    with pytest.raises(InputError, match=message):
        pam({"x": [1, 1, 2, 2, 3, 3]}, k, **options)


@pytest.mark.parametrize("nstart", [1, 3])
def test_the_faster_variant_ends_at_r_s_medoids_for_a_seed(r, nstart):
    data, sizes = np.random.default_rng(3).normal(size=(150, 3)), [1, 2, 5, 12]
    code = f"""{FIELDS} lapply(sizes, function(k) {{
        set.seed(k); fields(cluster::pam(x, k, variant = 'faster', nstart = n))[1:2] }})"""
    fits = [pam(data, k, variant="faster", nstart=nstart, seed=k) for k in sizes]
    ours = [{"medoids": fit.medoids, "labels": fit.labels.to_numpy()} for fit in fits]
    assert_matches(ours, r(code, x=data, sizes=np.array(sizes), n=nstart))


def test_no_exchange_improves_the_faster_variant_s_weighted_medoids():
    weights = np.arange(len(IRIS)) % 4
    fit = pam(IRIS, 6, variant="faster", weights=weights, seed=1)
    again = pam(IRIS, 6, medoids=fit.medoids, weights=weights)
    assert again.objective == pytest.approx(fit.objective, rel=1e-12)
    assert fit.objective < fit.build_objective


def test_given_and_random_starts_are_not_mixed():
    with pytest.raises(InputError, match="asks for random ones"):
        pam(IRIS, 2, medoids=[0, 1], nstart=2)
