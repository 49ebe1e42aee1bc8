"""What `write_rds` writes is `identical`, in R, to the value made there."""

import datetime
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from statmine import InputError
from statmine.cluster import Dissimilarity
from statmine.datasets import load
from statmine.io import read_rds, write_rds


def category(values):
    return pd.Series(values).astype("category")


TIMES = ["2020-01-01 00:00:00.0", "2020-01-01 10:00:00.0", "2020-01-01 10:00:01.5"]
TITLED = pd.DataFrame({"q": [1.0]})
TITLED.attrs["labels"] = {"q": "Why?"}
CASES = {
    "frame": (
        pd.DataFrame(
            {
                "n": pd.array([1, None], "Int64"),
                "x": [0.1, np.nan],
                "ok": pd.array([None, True], "boolean"),
                "é": ["漢", None],
                "day": pd.to_datetime(["1960-02-29", None]),
                "time": pd.to_datetime([None, "2020-06-01 12:00"]).tz_localize("Asia/Tokyo"),
                "wait": pd.to_timedelta([90, None], "s"),
                "grade": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            }
        ),
        """data.frame(n = c(1L, NA), x = c(0.1, NA), ok = c(NA, TRUE), é = c("漢", NA),
          day = as.Date(c("1960-02-29", NA)),
          time = as.POSIXct(c(NA, "2020-06-01 12:00"), "Asia/Tokyo"),
          wait = as.difftime(c(90, NA), units = "secs"),
          grade = ordered(c("b", NA), c("b", "a")))""",
    ),
    "arrow": (
        pa.table(
            {
                "n": [1, None],
                "s": ["a", None],
                "b": [True, None],
                "d": [datetime.date(2020, 1, 2), None],
                "f": pa.array(["u", None]).dictionary_encode(),
            }
        ).to_pandas(types_mapper=pd.ArrowDtype),
        """data.frame(n = c(1L, NA), s = c("a", NA), b = c(TRUE, NA),
          d = as.Date(c("2020-01-02", NA)), f = factor(c("u", NA)))""",
    ),
    "iris": (load("iris"), "iris"),
    "empty": (
        [pd.DataFrame(), {}, np.array([]), b""],
        "list(data.frame(), list(a = 1)[0], numeric(), raw())",
    ),
    "dictionary": (
        {"a": None, "b": {"c": [1, 2], "d": [1.5, "x"]}, "z": 1j, "raw": b"\0\xff", "big": 2**40},
        "list(a = NULL, b = list(c = 1:2, d = list(1.5, 'x')), z = 1i, "
        "raw = as.raw(c(0, 255)), big = 2^40)",
    ),
    "array": (np.arange(6.0).reshape(2, 3), "matrix(0:5 + 0, 2, byrow = TRUE)"),
    "not a number": (np.array([np.nan, -np.inf]), "c(NaN, -Inf)"),
    "names": (pd.Series({"a": 1.0}), "c(a = 1)"),
    "ts": (
        pd.Series([1.0, 2], pd.period_range("2020Q2", periods=2, freq="Q")),
        "ts(c(1, 2), c(2020, 2), frequency = 4)",
    ),
    "months": (
        pd.PeriodIndex(["2020-02", None], freq="M"),
        "zoo::as.yearmon(c(2020 + 1 / 12, NA))",
    ),
    "dist": (
        Dissimilarity.from_matrix([[0, 2], [2, 0]]),
        "structure(as.dist(2 - 2 * diag(2)), call = NULL)",
    ),
    "row names": (pd.DataFrame({"x": [1]}, ["a"]), "data.frame(x = 1L, row.names = 'a')"),
    "titles": (TITLED, "data.frame(q = structure(1, label = 'Why?'))"),
    "groups": (
        {"n": pd.DataFrame({"g": [2, 2], "h": ["a", "b"], "x": [1, 2]}).set_index(["g", "h"])},
        "list(n = data.frame(g = c(2L, 2L), h = c('a', 'b'), x = 1:2))",
    ),
    "repeats": (pd.DataFrame({"x": [1, 2]}, ["a", "a"]), "data.frame(index = 'a', x = 1:2)"),
    "dated rows": (
        pd.DataFrame({"x": [1]}, pd.to_datetime(["2020-01-02"])),
        "data.frame(index = as.Date('2020-01-02'), x = 1L)",
    ),
    "dated names": (pd.Series([1], pd.to_datetime(["2020-01-02"])), "c('2020-01-02' = 1L)"),
    "counts": (pd.Series([2.0, 2.0, 1e5]).value_counts(), "c('2' = 2L, '1e+05' = 1L)"),
    "keys": (
        {2.0: 1, True: 2, datetime.date(2020, 1, 2): 3},
        "list('2' = 1L, 'TRUE' = 2L, '2020-01-02' = 3L)",
    ),
    "columns": (pd.DataFrame({2.0: [1], 1e-4: [2]}), "setNames(data.frame(1L, 2L), c(2, 1e-4))"),
}
FACTORS = {
    "gaps": (category([1, 2, None, 2]), "factor(c(1, 2, NA, 2))"),
    "logical": (category([True, False]), "factor(c(TRUE, FALSE))"),
    "doubles": (
        category([1e5, 1 / 3, 1e-4, 110000, -np.inf]),
        "factor(c(1e5, 1 / 3, 1e-4, 110000, -Inf))",
    ),
    "integers": (category([100000, 1]), "factor(c(100000L, 1L))"),
    "large": (category([3 * 10**9, 1]), "factor(c(3e9, 1))"),
    "float32": (category(np.float32([0.1, 2])), "factor(c(0.1, 2))"),
    "alike": (category([0.3, 0.1 + 0.2, 1]), "factor(c(0.3, 0.1 + 0.2, 1))"),
    "days": (
        category(pd.to_datetime(["2020-01-10", None])),
        "factor(as.Date(c('2020-01-10', NA)))",
    ),
    "times": (category(pd.to_datetime(TIMES)), f"factor(as.POSIXct(c{tuple(TIMES)}, 'UTC'))"),
    "durations": (
        category(pd.to_timedelta([1, 90.5], "s")),
        "factor(as.difftime(c(1, 90.5), units = 'secs'))",
    ),
    "intervals": (
        pd.cut([1, 2000], [0, 1.5, 1000, 2500]),
        "cut(c(1, 2000), c(0, 1.5, 1000, 2500), ordered_result = TRUE)",
    ),
    "left": (
        pd.cut([1], [0, 2, 4], right=False),
        "cut(1, c(0, 2, 4), right = FALSE, ordered_result = TRUE)",
    ),
}


@pytest.mark.parametrize("name", CASES | FACTORS)
def test_identical_in_r(r, tmp_path, name):
    value, code = (CASES | FACTORS)[name]
    write_rds(value, path := tmp_path / "x.rds")
    content = gzip.decompress(path.read_bytes())  # compressors differ between platforms
    assert r(f"identical(unserialize(content), {code})", content=content)


@pytest.mark.parametrize("name", FACTORS)
def test_r_compat_names_levels_as_r_does(r, name):
    value, code = FACTORS[name]
    assert r(f"identical(value, {code})", value=value)


@pytest.mark.live_r
@pytest.mark.parametrize(
    "code",
    [
        "mtcars",
        "airquality[c(5, 2), ]",
        "list(Titanic, AirPassengers, EuStockMarkets, state.x77, precip, euro.cross)",
        "list(NA, NA_real_, NaN, NA_character_, c(a = NA, b = NaN), list(1, a = 2))",
        "structure(list(a = 1), class = 'k', note = data.frame(s = paste0('s', 1:300)))",
    ],
)
def test_files_from_r_go_back_identical(r_session, tmp_path, code):
    r_session(f"saveRDS({code}, f); NULL", f=(path := tmp_path / "x.rds"))
    write_rds(value := read_rds(path), path)
    assert r_session(f"identical(readRDS(f), {code}) && identical(value, {code})", value=value)


def test_a_refusal_leaves_the_old_file(tmp_path):
    write_rds(1.5, path := tmp_path / "x.rds")
    endless = []
    endless.append(endless)
    for value, message in [
        ({"a": {1, 2}}, "set has no R equivalent"),
        (np.void(b"a"), "void has no R equivalent"),
        (["a\0"], "NUL"),
        (["\ud800"], "surrogates"),
        (2**60, "cannot hold the integer"),
        (endless, "holds itself"),
    ]:
        with pytest.raises(InputError, match=message):
            write_rds(value, path)
    assert read_rds(path) == 1.5
    assert list(tmp_path.iterdir()) == [path]


def test_paths_are_checked(tmp_path):
    with pytest.raises(InputError, match="Give it second"):
        write_rds("x.rds", pd.DataFrame())
    with pytest.raises(InputError, match="`load` could not read"):
        write_rds(1, tmp_path / "x.RData")
    with pytest.raises(InputError, match="Cannot write"):
        write_rds(1, tmp_path / "absent" / "x.rds")
