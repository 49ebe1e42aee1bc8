import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from statmine import InputError
from statmine import descriptive as ds
from statmine.datasets import load

SCALARS = [
    ds.mean,
    ds.sd,
    ds.mad,
    ds.skewness,
    ds.kurtosis,
    ds.midrange,
    ds.coefficient_of_variation,
]
VALUES = [1, 2, None, 4, 9]


@pytest.mark.parametrize(
    "x",
    [
        VALUES,
        np.array(VALUES, np.float32),
        np.repeat(np.array(VALUES, float), 2)[::2],
        pd.Series(VALUES, list("aabbc"), "Int64"),
        pd.Series(VALUES, dtype="int64[pyarrow]"),
        pl.Series(VALUES),
        pa.array(VALUES),
    ],
)
def test_every_form_of_a_column(x):
    assert ds.summary(x).values.tolist() == [1, 1.75, 3, 4, 5.25, 9, 1]
    assert ds.describe(x)[["n", "mean"]].to_numpy().tolist() == [[4, 4]]
    assert ds.hist(x).missing == ds.cut(x, 2).isna().sum() == ds.boxplot_stats(x).missing == 1
    assert ds.cor(x, [2, 4, 0, 8, 18], use="complete") == pytest.approx(1)
    assert ds.weighted_mean(x, [1, 1, 0, 1, 1]) == 4


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, lambda d: d.to_dict("list")])
def test_every_form_of_a_table(convert):
    data = load("airquality")
    pd.testing.assert_frame_equal(ds.describe(convert(data)), ds.describe(data))
    assert repr(ds.summary(convert(data))) == repr(ds.summary(data))


@pytest.mark.parametrize("function", SCALARS)
def test_missing_and_empty_give_nan(function):
    assert math.isnan(function(VALUES))
    assert math.isnan(function([]))
    assert function(VALUES, na_rm=True) == function([1, 2, 4, 9])


def test_constant_logical_and_date_columns():
    days = pd.to_datetime(["2020-01-01", None, "2020-01-03"])
    table = ds.describe({"same": [0.1] * 3, "flag": [True, False, True], "day": days})
    assert table.loc["same", ["mean", "sd", "mad"]].tolist() == [0.1, 0, 0]
    assert table.loc["flag", "mean"] == 2 / 3
    assert (table.loc["day", "n"], table.loc["day"].count()) == (2, 2)
    assert np.isnan(ds.scale([0.1] * 3)).all()


def test_empty_tables():
    assert ds.describe(pd.DataFrame()).shape == (0, 13)
    assert ds.describe(load("iris")[:0], by="Species").shape == (0, 13)
    assert repr(ds.summary(pd.DataFrame())) == "< table of extent 0 x 0 >"


def test_labels_come_back_and_input_is_untouched():
    data = load("mtcars")
    before = data.copy()
    pd.testing.assert_frame_equal(ds.scale(data), (data - data.mean()) / data.std())
    assert ds.round(data.wt, 1).index.equals(data.index)
    assert ds.cut(data.wt, 3).index.equals(data.index)
    ds.cor(data, use="pairwise"), ds.describe(data)
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ds.quantile(VALUES), "1 missing"),
        (lambda: ds.density(VALUES), "na_rm=True"),
        (lambda: ds.quantile([1], 25), "from 0 to 1"),
        (lambda: ds.quantile([1], type=10), "`type`"),
        (lambda: ds.mean(["10", "9"]), "holds text"),
        (lambda: ds.mean(load("esoph").agegp), "holds categories"),
        (lambda: ds.weighted_mean([1, 2], [1, -1]), "negative"),
        (lambda: ds.describe(load("iris"), by="species"), "`by` must name columns"),
        (lambda: ds.hist([np.nan]), "no finite values"),
        (lambda: ds.hist([1, 5], [0, 2]), "must span 1 to 5"),
        (lambda: ds.hist([1, 5], "auto"), "one of 'sturges'"),
        (lambda: ds.hist([-1e308, 1e308]), "Rescale"),
        (lambda: ds.cut([1], [0, 1, 1]), "repeats 1"),
        (lambda: ds.cut([1, np.inf], 2), "no finite range"),
        (lambda: ds.cut([1], [0, 1, 2], labels=["a"]), "1 names for 2"),
        (lambda: ds.density([1]), "two finite values"),
        (lambda: ds.frequency_table([1, 5], start=2), "`start`"),
        (lambda: ds.frequency_table([1, 5], width=1e-9), "Use a larger"),
        (lambda: ds.frequency_table([1, 5], width=1, classes=2), "not both"),
        (lambda: ds.cor(load("iris")), "column 'Species'"),
        (lambda: ds.cor(load("airquality"), use="all.obs"), "'Ozone' is missing"),
        (lambda: ds.cor([1, None], [None, 1], use="complete"), "No row is complete"),
        (lambda: ds.cor([1, 2], [1, 2, 3]), "3 rows"),
        (lambda: ds.cor_test([1, 2]), "Give `y` too"),
        (lambda: ds.pareto({"a": -1}), "0 or more"),
        (lambda: ds.pairs({"a": [1]}), "1 numeric columns"),
        (lambda: ds.faces(np.eye(16)), "a face can show 15"),
        (lambda: ds.stars([[1, 2, 3]], scale=False), "outside 0 to 1"),
        (lambda: ds.boxplot(["a"]), "no numbers"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_results_pickle_and_display():
    iris = load("iris")
    x = iris["Sepal.Width"]
    results = [
        f(x) for f in (ds.summary, ds.hist, ds.density, ds.boxplot_stats, ds.frequency_table)
    ]
    for result in [*results, ds.summary(iris), ds.frequency_table(iris.Species)]:
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert "<table" in copy._repr_html_()
        assert len(copy.to_frame())
