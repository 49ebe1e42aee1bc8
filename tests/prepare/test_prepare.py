from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import check_estimator

from statmine import InputError
from statmine.datasets import load
from statmine.prepare import BinSmoother, DecimalScaler, Discretizer, cut_points, information_gain
from tests.classify.course import WEATHER

IRIS = load("iris")
PRICES = np.array([4, 8, 15, 21, 21, 24, 25, 28, 34.0])
labelled = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 2)), min_size=1, max_size=60)


def bits(y):
    return stats.entropy(np.bincount(y), base=2)


def gains(x, y):
    distinct = np.unique(x)
    cuts = (distinct[1:] + distinct[:-1]) / 2
    return {
        t: bits(y) - np.average([bits(y[x < t]), bits(y[x > t])], weights=[sum(x < t), sum(x > t)])
        for t in cuts
    }


def recursive_cuts(x, y, min_gain):
    options = gains(x, y)
    best = max(options.values(), default=0)
    if best <= min_gain:
        return []
    t = next(t for t, gain in options.items() if gain > best - 1e-12)
    return [
        *recursive_cuts(x[x < t], y[x < t], min_gain),
        t,
        *recursive_cuts(x[x > t], y[x > t], min_gain),
    ]


def within(x, cuts):
    bins = np.digitize(x, cuts)
    return sum(x[bins == b].var() * sum(bins == b) for b in set(bins))


def test_the_weather_gains():
    ranked = information_gain(*WEATHER)
    assert list(ranked.round(3).items()) == [
        ("outlook", 0.247),
        ("humidity", 0.152),
        ("windy", 0.048),
        ("temperature", 0.029),
    ]
    assert information_gain(*WEATHER, sort=False).index.equals(WEATHER[0].columns)


@given(labelled)
def test_gains_of_factors_numbers_and_missing_values(rows):
    x, y = np.array(rows).T
    ours = information_gain({"number": x, "factor": pd.Categorical(x)}, y)
    assert ours["factor"] == pytest.approx(mutual_info_score(x, y) / np.log(2), abs=1e-12)
    assert ours["number"] == pytest.approx(max(gains(x, y).values(), default=0), abs=1e-12)
    half_known = information_gain({"x": np.append(x, x * np.nan)}, np.tile(y, 2))
    assert half_known["x"] == pytest.approx(ours["number"] / 2, abs=1e-12)


def test_the_well_known_cuts_of_iris():
    cuts = Discretizer().fit(IRIS, IRIS["Species"]).cuts_
    assert_allclose(list(cuts.values()), [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]])
    assert_allclose(cut_points(IRIS["Petal.Width"], IRIS["Species"], bins=2), [0.8])


@given(labelled)
def test_entropy_cuts_by_the_definition(rows):
    x, y = np.array(rows).T
    assert cut_points(x, y, min_gain=0.11).tolist() == recursive_cuts(x, y, 0.11)


def test_noise_is_not_cut():
    rng = np.random.default_rng(1)
    assert len(cut_points(rng.normal(size=500), rng.integers(0, 3, 500))) == 0


def test_maxdiff():
    assert cut_points(PRICES, method="maxdiff").tolist() == [11.5, 18]
    assert cut_points([1, 1, 2, None], method="maxdiff", bins=9).tolist() == [1.5]


@given(st.lists(st.integers(-40, 40), min_size=1, max_size=13), st.integers(1, 5))
def test_v_optimal_is_optimal(values, bins):
    x, cuts = np.array(values, float), cut_points(values, method="v-optimal", bins=bins)
    assert len(cuts) == min(bins, len(set(values))) - 1
    least = min(within(x, option) for option in combinations(np.unique(x)[1:], len(cuts)))
    assert within(x, cuts) == pytest.approx(least, abs=1e-9)


def test_v_optimal_beside_huge_values():
    x = [-1e13, 1, 2, 3, 7, 8, 9, 1e13]
    assert cut_points(x, method="v-optimal", bins=4)[1] == 5


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("mean", [9, 9, 9, 22, 22, 22, 29, 29, 29]),
        ("median", [8, 8, 8, 21, 21, 21, 28, 28, 28]),
        ("boundaries", [4, 4, 15, 21, 21, 24, 25, 25, 34]),
    ],
)
def test_the_courses_smoothing(by, expected):
    assert (
        BinSmoother(3, by=by).fit_transform(PRICES[::-1, None]).ravel().tolist() == expected[::-1]
    )


def test_smoothing_keeps_ties_together_and_takes_new_values():
    smoother = BinSmoother(2).fit({"x": [1, 4, 4, 10, 20, None]})
    assert_array_equal(smoother.transform({"x": [4, 6, 8, 99, None]})["x"], [3, 3, 10, 20, np.nan])


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False), min_size=1)
)
def test_decimal_scaling_uses_the_least_power(values):
    largest = DecimalScaler().fit_transform({"x": values})["x"].abs().max()
    assert 0.1 - 1e-15 < largest < 1 + 1e-15 or not any(values)


def test_decimal_scaling_of_the_course():
    scaler = DecimalScaler().fit({"a": [-986, 917], "b": [0, 1000], "c": [0.003, None]})
    assert scaler.powers_ == {"a": 3, "b": 4, "c": -2}
    new = pd.DataFrame({"a": [200.0, -123], "b": [1.0, 2], "c": [0.001, 0.5]})
    assert scaler.transform(new)["a"].tolist() == [0.2, -0.123]
    assert_allclose(scaler.inverse_transform(scaler.transform(new)), new)


def test_columns_that_are_not_named_by_text_keep_their_labels():
    scaled = DecimalScaler().fit_transform(pd.DataFrame({2020: [15], "k": [3]}))
    assert scaled.to_dict("list") == {2020: [0.15], "k": [0.3]}


def test_tables_keep_their_labels_factors_and_gaps():
    people = load("ptitanic").set_axis([7] * 1309)
    binned = Discretizer("v-optimal", bins=4).fit_transform(people)
    assert binned.index.equals(people.index)
    assert binned["sex"].equals(people["sex"])
    assert binned["age"].isna().equals(people["age"].isna())
    numbered = Discretizer("v-optimal", bins=4).fit_transform(people[["age"]].to_numpy())
    assert_array_equal(np.nan_to_num(numbered.ravel(), nan=-1), binned["age"].cat.codes)


@pytest.mark.parametrize(
    "transformer",
    [
        Discretizer(),
        Discretizer("maxdiff"),
        Discretizer("v-optimal"),
        BinSmoother(),
        DecimalScaler(),
    ],
    ids=repr,
)
def test_scikit_learns_checks(transformer):
    check_estimator(transformer, on_skip=None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cut_points([1, 2]), "requires y"),
        (lambda: cut_points([], method="maxdiff"), "empty"),
        (lambda: cut_points(["a"], method="maxdiff"), "numeric"),
        (lambda: cut_points([1, np.inf], method="maxdiff"), "infinite"),
        (lambda: cut_points([1, 2], method="width"), "`method`"),
        (lambda: cut_points(np.arange(1e5), method="v-optimal", bins=10**4), "Lower `bins`"),
        (lambda: BinSmoother(0).fit(IRIS), "`depth`"),
        (lambda: information_gain(IRIS, IRIS["Sepal.Width"]), "continuous"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_bins_describe_the_training_values():
    bins = BinSmoother(2).fit({"x": [1, 4, 4, 10, 20, None]}).bins_["x"]
    assert bins.to_numpy().tolist() == [[1, 4, 3, 3, 4], [10, 10, 1, 10, 10], [20, 20, 1, 20, 20]]


@pytest.mark.parametrize("transformer", [BinSmoother, DecimalScaler])
def test_editing_a_transformed_table_leaves_the_input_alone(transformer):
    data = pd.DataFrame({"x": [1.0, 2, 3], "none": np.nan, "flag": True, "word": list("abc")})
    before = data.copy()
    changed = transformer().fit_transform(data)
    changed.iloc[0] = [9.0, 9.0, False, "z"]
    changed.columns.name = "renamed"
    pd.testing.assert_frame_equal(data, before)
