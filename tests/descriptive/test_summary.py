import datetime

import numpy as np
import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import descriptive as ds
from statmine.datasets import load
from tests.descriptive.vectors import BATCHES, CLOSE, in_r, vectors

PRINTED = 'paste(capture.output(print(summary({}))), collapse = "\\n")'


def trimmed(text):
    return [line.rstrip() for line in text.splitlines()]


@pytest.mark.parametrize("batch", BATCHES)
def test_vectors_print_as_in_r(r, batch):
    xs = vectors(batch)
    theirs = in_r(r, f"list(unname(c(summary(x))), {PRINTED.format('x')})", xs)
    for x, (values, text) in zip(xs, theirs, strict=True):
        assert_matches(ds.summary(x).values.to_numpy(), values, CLOSE)
        assert repr(ds.summary(x)) == text


@pytest.mark.parametrize("name", ["iris", "airquality", "mtcars", "esoph", "bfi", "car90"])
def test_tables_print_as_in_r(r, name):
    data = load(name).select_dtypes(["number", "category"]).reset_index(drop=True)
    assert trimmed(repr(ds.summary(data))) == trimmed(r(PRINTED.format("d"), d=data))


def test_every_kind_of_column_prints_as_in_r(r):
    code = """d <- data.frame(x = c(1.5, NA, 123456, 3, 1:6), flag = c(TRUE, NA),
        a_very_long_column_name = letters[1:10], level = factor(c(letters[c(1:8, 8)], NA)),
        day = as.Date("2020-01-01") + c(0:7, 20, NA), tiny = c(1e-9, 1:9), none = NA_real_,
        time = as.POSIXct("2020-01-01", tz = "UTC") + 1:10, huge = 1e200 * 1:10); d"""
    data = r(code)
    assert trimmed(repr(ds.summary(data))) == trimmed(r(PRINTED.format("d")))
    assert trimmed(repr(ds.summary(data.x[:0].to_frame()))) == trimmed(
        r(PRINTED.format("d[0, 1, drop = FALSE]"))
    )
    for name, column in data.items():
        assert repr(ds.summary(column)) == r(PRINTED.format("d[[name]]"), name=name)


def test_values_are_unrounded_and_labelled(r):
    result = ds.summary(load("airquality"))
    assert_matches(result["Ozone"].values, r("c(summary(airquality$Ozone))"), CLOSE)
    tidy = result.to_frame().set_index(["variable", "statistic"]).value
    assert (tidy["Ozone", "NA's"], tidy["Wind", "NA's"], result["Day"]["Max."]) == (37, 0, 31)


def test_missing_text_is_counted(r):
    assert r("names(summary(c('a', NA)))").tolist() == ["Length", "Class", "Mode"]
    assert ds.summary(["a", None])["NA's"] == 1


@pytest.mark.parametrize("zone", [None, "Europe/Lisbon"])
def test_times_keep_their_type_and_resolution(zone):
    times = pd.Series(pd.Timestamp("2020-07-01", tz=zone) + pd.to_timedelta([1, 3, 11], unit="ns"))
    assert ds.summary(times)["Median"] == times[1]
    assert ds.summary(times - times[0])["Mean"] == pd.Timedelta(4, "ns")
    assert ds.summary(times[:0]).values.isna().all()


@pytest.mark.parametrize("dtype", [object, "date32[pyarrow]", "timestamp[us][pyarrow]"])
def test_dates_of_other_types(dtype):
    days = pd.Series([datetime.date(2020, 1, 1), None, datetime.date(2020, 1, 5)])
    days = days if dtype is object else days.astype("date32[pyarrow]").astype(dtype)
    assert (ds.summary(days)["Mean"], ds.summary(days).missing) == (pd.Timestamp("2020-01-03"), 1)


def test_html_escapes_labels():
    html = ds.summary({"<b>": pd.Categorical(["<i>"]), "x": np.ones(1)})._repr_html_()
    assert "<b>" not in html
    assert "&lt;i&gt;" in html
