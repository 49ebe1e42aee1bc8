import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.outliers import (
    cluster_radius,
    fences,
    grubbs,
    neighbour_distance,
    regression_influence,
    som_distance,
)

FLOWERS = load("iris").drop(columns="Species")
# De Castro's example: 18 flowers of Iris setosa and two anomalies.
SAMPLE = pd.DataFrame(
    [*FLOWERS[:18].to_numpy(), [0.7, 0.8, 0.7, 0.3], [0.1, 0.8, 0.5, 0.3]], columns=list("abcd")
)
METHODS = {
    "fences": lambda data: fences(pd.DataFrame(data).iloc[:, :1], k=3),
    "grubbs": lambda data: grubbs(data["a"], alpha=0.2),
    "neighbours": neighbour_distance,
    "clusters": partial(cluster_radius, k=2, seed=1),
    "map": som_distance,
}
ONE_MINUS = Tolerance(1e-9, 1e-13, "outliers subtracts its p-values from 1")


def heavy_tailed(count):
    rng = np.random.default_rng(1)
    return [rng.standard_t(1.5, n).round(2) for n in rng.integers(8, 60, count)]


def test_fences_are_the_box_plots(r):
    samples = heavy_tailed(30)
    theirs = r(
        """lapply(xs, function(x) {q <- quantile(x, c(0.25, 0.75), type = 2, names = FALSE)
          list(x %in% boxplot.stats(x)$out, x < q[1] - 2 * diff(q) | x > q[2] + 2 * diff(q))})""",
        xs=samples,
    )
    ours = [[fences(x).is_outlier, fences(x, k=2, type=2).is_outlier] for x in samples]
    assert_matches(ours, theirs)


def test_fences_of_a_table():
    found = fences({"a": [1, 2, 3, 4, 14, None], "b": [5, 5, 5, 6, 5, 5]})
    assert found.scores.tolist() == [0.5, 0, 0, np.inf, 5, 0]
    assert found.details.loc["a"].tolist() == [2, 4, -1, 7, 1]
    assert found.rows.tolist() == [3, 4]


def test_grubbs_is_the_outliers_package_repeated(r):
    samples = heavy_tailed(30)
    theirs = r(
        """lapply(xs, function(x) {rows <- NULL
          repeat {
            test <- outliers::grubbs.test(x); n <- length(x)
            rows <- rbind(rows, c(outliers::outlier(x), test$statistic[[1]],
                                  outliers::qgrubbs(0.95, n), test$p.value))
            if (test$p.value >= 0.05 || n <= 7) return(rows)
            x <- outliers::rm.outlier(x)}})""",
        xs=samples,
    )
    columns = ["value", "statistic", "critical", "p_value"]
    ours = [grubbs(x, two_sided=False).details[columns].to_numpy() for x in samples]
    assert_matches(ours, theirs, ONE_MINUS)


def test_two_sided_grubbs(r):
    x = np.array([5.1, 4.9, 4.7, 4.6, 5.0, 5.4, 4.6, 5.0, 3.4])
    theirs = r("outliers::grubbs.test(x, two.sided = TRUE)$p.value", x=x)
    assert_matches(grubbs(x).details["p_value"].iloc[0], theirs, ONE_MINUS)
    assert round(grubbs(np.arange(20)).threshold, 2) == 2.71  # the course's limit


def test_an_even_sample_has_no_outlier(r):
    assert r("outliers::grubbs.test(1:30, two.sided = TRUE)$p.value") == 0
    assert grubbs(np.arange(1, 31)).details["p_value"].tolist() == [1]


@given(st.lists(st.integers(-12, 12), min_size=7, max_size=40), st.sampled_from([0, 1e9]))
def test_grubbs_keeps_its_precision_as_huge_values_leave(powers, offset):
    x = offset + 10.0 ** np.array(powers).clip(-12 if not offset else 0)
    for test in grubbs(x, critical=1.5).details.itertuples():
        centred = x - np.median(x)
        expected = np.abs(centred - centred.mean()).max() / (centred.std(ddof=1) or 1)
        assert test.statistic == pytest.approx(expected, rel=1e-9)
        x = np.delete(x, np.flatnonzero(x == test.value)[0])


def test_a_small_sample_is_named():
    with pytest.raises(InputError, match="2 value"):
        grubbs([1, 2, None])
    with pytest.warns(EstimateWarning, match="5 values"):
        assert grubbs([1, 2, 3, 4, 50]).rows.tolist() == [4]


@pytest.mark.parametrize(
    ("name", "formula", "threshold"),
    [
        ("mtcars", "mpg ~ hp + factor(carb)", 0.1),
        ("airquality", "log(Ozone) ~ Wind * Temp + offset(Month / 9)", 0.06),
        ("mtcars", "mpg ~ wt + I(2 * wt)", 0.15),
    ],
)
def test_influence_is_cooks_distance_repeated(r, name, formula, threshold):
    data = load(name)
    theirs = r(
        """rownames(d) <- NULL; scores <- rep(NA_real_, nrow(d))
        repeat {
          cook <- cooks.distance(lm(as.formula(f), d)); scores[as.integer(names(cook))] <- cook
          if (max(cook, na.rm = TRUE) <= t) break
          d <- d[rownames(d) != names(which.max(cook)), ]}
        scores""",
        d=data,
        f=formula,
        t=threshold,
    )
    ours = regression_influence(formula, data, threshold=threshold)
    assert_matches(ours.scores.to_numpy(), theirs)
    assert len(ours.details) == ours.is_outlier.sum() > 0


def test_an_exact_line_and_one_stray():
    x = np.arange(20.0)
    found = regression_influence("y ~ x", {"x": x, "y": np.where(x == 19, 0, 0.1 * x)})
    assert found.rows.tolist() == [19]


@pytest.mark.parametrize(
    ("metric", "scipys"),
    [
        ("euclidean", {}),
        ("standardised", {"metric": "seuclidean", "V": FLOWERS[::2].var()}),
        ("mahalanobis", {"metric": "mahalanobis", "VI": np.linalg.inv(FLOWERS[::2].cov())}),
    ],
)
def test_neighbour_distances(metric, scipys):
    data, new = FLOWERS[::2], FLOWERS[1::2]
    inside, outside = (np.sort(cdist(x, data, **scipys)) for x in (data, new))
    assert_allclose(neighbour_distance(data, k=3, metric=metric).scores, inside[:, 3])
    found = neighbour_distance(data, new.iloc[:, ::-1], k=3, metric=metric)
    assert_allclose(found.scores, outside[:, 2])
    assert found.threshold == pytest.approx(inside[:, 3].max())
    centre = cluster_radius(data, metric=metric).details.iloc[0, :4]
    assert_allclose(centre, data.mean())


def test_neighbours_in_many_dimensions_far_from_the_origin():
    data = 1e8 + np.random.default_rng(1).normal(size=(200, 20))
    assert_allclose(neighbour_distance(data).scores, np.sort(cdist(data, data))[:, 5])


def test_a_wide_cluster_shelters_what_a_nearer_narrow_one_does_not():
    found = cluster_radius([-1, 0, 1, 60, 100, 100, 140], [1, 3, 49, 61, 141], k=2, seed=1)
    assert_allclose(found.scores, np.array([1, 97 / 40, 51 / 40, 39 / 40, 41 / 40]), 1e-8)
    assert found.is_outlier.tolist() == [False, True, True, False, True]


def test_a_map_follows_a_ring_and_leaves_its_middle_empty():
    rng = np.random.default_rng(1)
    angles = rng.uniform(0, 1.5 * np.pi, 2000)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.02, (2000, 2))
    new = np.array([[0, 0], [0, 1], [2, 2]])
    found = som_distance(ring, new, grid=(30, 1))
    units = found.details[[0, 1]].to_numpy()
    assert found.is_outlier.tolist() == [True, False, True]
    assert_allclose(found.scores, cdist(new, units).min(axis=1))
    assert len(set(np.sign(np.diff(np.unwrap(np.arctan2(units[:, 1], units[:, 0])))))) == 1


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_one_result_for_the_courses_anomalies(method):
    data = pd.concat([SAMPLE, SAMPLE[:1] * np.nan]).set_axis([f"${i}$" for i in range(21)])
    found = pickle.loads(pickle.dumps(method(data)))
    assert {"$18$", "$19$"} <= set(found.rows)
    assert len(found.rows) <= 3
    assert found.to_frame().dtypes.to_dict() == {"score": float, "outlier": bool}
    assert np.isnan(found.scores.iloc[-1])
    assert found.is_outlier.equals((found.scores > found.threshold).rename("outlier"))
    assert "$19$" in repr(found)
    assert "$19$" in found._repr_html_()
    assert len(found.plot().lines[1].get_xdata()) == len(found.rows)


@pytest.mark.parametrize(
    "method", [fences, grubbs, neighbour_distance, cluster_radius, som_distance]
)
def test_constant_regular_and_empty_columns(method):
    for values in ([0.1] * 30, pl.Series(np.arange(30) / 10)):
        assert not method(values).is_outlier.any()
    for values in ([], [None] * 9, list("abcdefghi")):
        with pytest.raises(InputError):
            method(values)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: neighbour_distance([1, 2, 3]), "3 complete rows"),
        (lambda: neighbour_distance(SAMPLE, SAMPLE[["a"]]), "lacks 'b'"),
        (lambda: neighbour_distance(SAMPLE.assign(e=1), metric="standardised"), "constant"),
        (lambda: neighbour_distance(SAMPLE.assign(e=SAMPLE.a), metric="mahalanobis"), "collinear"),
        (lambda: cluster_radius([1, 1, 2], k=3), "2 distinct"),
        (lambda: som_distance(SAMPLE, grid=(99, 99)), "limit"),
        (lambda: regression_influence("a ~ b", SAMPLE[:3]), "3 complete rows"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
