import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine.cluster import Dissimilarity, daisy, pam, spanning_tree_clusters
from statmine.datasets import load
from tests.cluster.samples import AIR, CARS, IRIS


def mixed(seed, n=14):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "number": rng.normal(size=n).round(3),
            "nominal": pd.Categorical(rng.choice(list("abc"), n)),
            "ordinal": pd.Categorical(rng.choice([1, 2, 5], n), range(7), ordered=True),
            "flag": pd.array(rng.random(n) < 0.4, "boolean"),
            "constant": 3.0,
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.2).assign(count=rng.integers(1, 9, n))


@pytest.mark.parametrize("name", ["cu.summary", "stagec", "ptitanic", "esoph"])
def test_gower_matches_r_on_real_data(r, name):
    data = load(name).iloc[:: max(len(load(name)) // 50, 1)]
    assert_matches(daisy(data).condensed, r("c(suppressWarnings(cluster::daisy(x)))", x=data))


def test_gower_matches_r_on_generated_data_with_weights(r):
    tables, weights = [mixed(seed) for seed in range(25)], np.array([1, 2, 0.5, 3, 0, 1])
    code = "lapply(tables, function(x) c(suppressWarnings(cluster::daisy(x, weights = w))))"
    ours = [daisy(table, weights=weights).condensed for table in tables]
    assert_matches(ours, r(code, tables=tables, w=weights))
    by_name = daisy(tables[0], weights={"flag": 3, "nominal": 2, "ordinal": 0.5, "constant": 0})
    assert_array_equal(by_name, ours[0])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@pytest.mark.parametrize("stand", [False, True])
def test_numbers_with_gaps_match_r(r, metric, stand):
    expected = r("c(cluster::daisy(x, metric, stand))", x=AIR[:30], metric=metric, stand=stand)
    assert_matches(daisy(AIR[:30], metric=metric, stand=stand).condensed, expected)


def test_declared_types_match_r(r):
    types = {"asymm": "vs", "symm": ["am"], "logratio": "disp", "ordratio": "carb"}
    code = """d <- cluster::daisy(x, type = list(asymm = "vs", symm = "am", logratio = "disp",
        ordratio = "carb")); list(c(d), attr(d, "Types"))"""
    ours = daisy(CARS, type=types)
    assert_matches([ours.condensed, ours.types.to_numpy()], r(code, x=CARS))


@pytest.mark.parametrize(("kind", "expected"), [("ordered", [0.5, 1, 0.5]), ("factor", [1, 1, 1])])
def test_a_declared_type_holds_for_numbers_where_r_ignores_it(r, kind, expected):
    column = pd.DataFrame({"a": [2.0, 3, 9]})
    code = "c(cluster::daisy(x, type = setNames(list('a'), kind)))"
    assert r(code, x=column, kind=kind).tolist() == [1, 7, 6]
    assert daisy(column, type={kind: "a"}).condensed.tolist() == expected


def test_weights_without_gower_are_refused_where_r_ignores_them(r):
    assert_matches(pdist(IRIS[:5]), r("c(cluster::daisy(x, weights = 1:4))", x=IRIS[:5]))
    with pytest.raises(InputError, match="only to Gower"):
        daisy(IRIS[:5], weights=[1, 2, 3, 4])


def test_printing_is_r_s(r):
    data = load("iris").iloc[[0, 60, 120]].set_axis(list("abc"))
    expected = r("capture.output(print(cluster::daisy(x)))", x=data)
    assert repr(daisy(data)).split() == " ".join(expected).split()


def test_many_rows_match_scipy_on_any_number_of_threads(monkeypatch):
    values = np.random.default_rng(1).normal(size=(1300, 3))
    both = daisy(values).condensed
    assert_allclose(both, pdist(values), rtol=1e-14)
    assert_allclose(daisy(values, metric="manhattan"), pdist(values, "cityblock"), rtol=1e-14)
    monkeypatch.setenv("STATMINE_THREADS", "1")
    assert_array_equal(daisy(values), both)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_gower_lies_in_the_unit_interval_and_ignores_units_and_row_order(seed):
    data, order = mixed(seed), np.random.default_rng(seed).permutation(14)
    pairs = daisy(data)
    assert 0 <= pairs.condensed.min() <= pairs.condensed.max() <= 1
    assert_allclose(daisy(data.assign(number=7 - 100 * data["number"])), pairs, atol=1e-14)
    assert_array_equal(daisy(data.iloc[order]), pairs.take(order))


def test_rows_with_nothing_in_common_warn_and_cannot_be_clustered():
    data = pd.DataFrame({"a": [1, 1, None], "b": [2, None, 3]}, list("xyz"))
    with pytest.warns(EstimateWarning, match="1 pair"):
        pairs = daisy(data)
    for given_as in (data, pairs):
        with pytest.raises(InputError, match="Rows 'y' and 'z' have no column"):
            pam(given_as, 2)
    with pytest.warns(EstimateWarning, match="1 pair"):
        daisy({"flag": [False, False, True]})


def test_own_dissimilarities_round_trip_and_suit_scipy():
    pairs = daisy(CARS)
    again = Dissimilarity.from_matrix(pairs.to_frame())
    assert again.index.equals(CARS.index)
    assert_array_equal(again, Dissimilarity.from_matrix(pairs.condensed))
    assert_allclose(linkage(pairs, "average"), linkage(CARS, "average"))
    for matrix in ([[0, 1], [2, 0]], [[1, 1], [1, 1]], [[0, -1], [-1, 0]], [1, 2], []):
        with pytest.raises(InputError, match="`matrix`"):
            Dissimilarity.from_matrix(matrix)


@pytest.mark.parametrize("method", [daisy, spanning_tree_clusters, lambda data: pam(data, 2)])
def test_a_matrix_too_large_for_memory_is_refused(method):
    with pytest.raises(InputError, match=r"2,000,000 rows need [\d,.]+ GB"):
        method(np.arange(2e6))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (AIR.iloc[:, :2], {}, "missing in rows 4 and 26"),
        (load("iris").assign(extra=None), {}, "Every value of 'extra'"),
        (IRIS.assign(extra=np.inf), {}, "'extra' is infinite"),
        (IRIS.assign(extra=1e200), {}, "Rescale"),
        (IRIS.assign(day=pd.Timestamp(0)), {}, "'day' must be numeric"),
        (IRIS[:1], {}, "at least 2 rows"),
        (CARS, {"type": {"asymm": "cyl"}}, "'cyl' is not binary"),
        (CARS, {"type": {"logratio": "vs"}}, "'vs' is not positive"),
        (CARS, {"type": {"symm": "vs", "asymm": "vs"}}, "two types"),
        (CARS, {"type": {"symm": "colour"}}, "'colour'"),
        (CARS, {"metric": "gower", "weights": [1, 2]}, "each of the 11 columns"),
        (CARS, {"metric": "gower", "weights": {"colour": 1}}, "'colour'"),
        (CARS, {"metric": "cosine"}, "`metric`"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(InputError, match=message):
        daisy(data, **options)
