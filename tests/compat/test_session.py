import contextlib
import gc
import gzip
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import date

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import EXACT, RError, RSession, RWarning, assert_matches
from statmine.io import read_rds

live = pytest.mark.live_r


@live
@pytest.mark.parametrize(
    "code",
    [
        "iris",
        "airquality",
        "mtcars",
        "iris[0, ]",
        "c(a = 1, b = NA, c = NaN, d = -Inf)",
        "c(1, NA, NaN)",
        "c(1L, NA)",
        "c(TRUE, NA)",
        "c('é', NA, '', '漢')",
        "ordered(c('b', NA), c('b', 'a'))",
        "as.Date('2020-02-29') + c(0, NA)",
        "data.frame(t = as.POSIXct(c(1.5, NA), tz = 'Europe/Lisbon'))",
        "matrix(1:6, 2)",
        "list(1, 2)",
        "list(a = NULL, b = list(c = 1i, 'x'))",
        "as.raw(0:255)",
        "list(NA, NA_integer_, NA_real_, NA_character_, NA_complex_, NaN, as.Date(NA))",
        "list(logical(), integer(), numeric(), character(), factor(character()), list())",
        "list(data.frame(), matrix(0, 0, 2), c(a = 1)[0], rep(NA_character_, 2))",
        "list(cor(iris[1:2]), matrix(c(1L, NA), 1, dimnames = list(NULL, c('a', 'b'))))",
        "list(table(iris$Species), table(a = mtcars$cyl, b = mtcars$am), Titanic, iris3)",
        "list(AirPassengers, EuStockMarkets, presidents, ts(1:5, start = c(3, 2), frequency = 7))",
        "list(list(a = 1, a = 2, 3), structure(list(a = 1), class = 'k'))",
    ],
)
def test_values_survive_a_round_trip(r_session, code):
    assert r_session(f"identical(value, {code})", value=r_session(code))


doubles = st.floats() | st.none()
COLUMNS = {
    "float64": doubles,
    "Int64": st.integers(-(2**31) + 1, 2**31 - 1) | st.none(),
    "boolean": st.booleans() | st.none(),
    "string": st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1)) | st.none(),
    "datetime64[s]": st.dates(date(1800, 1, 1), date(2200, 1, 1)) | st.none(),
    pd.CategoricalDtype(["z", "é", "NA"], ordered=True): st.sampled_from(["z", "é", "NA", None]),
}


@st.composite
def frames(draw):
    size = draw(st.integers(0, 5))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4))
    return pd.DataFrame(
        {
            f"{draw(st.sampled_from(['a b', 'é', '`', '1']))}{number}": pd.Series(
                draw(st.lists(COLUMNS[kind], min_size=size, max_size=size)), dtype=kind
            )
            for number, kind in enumerate(kinds)
        }
    )


@live
@given(frames())
def test_any_frame_survives_r_and_its_files(r_session, tmp_path_factory, frame):
    path = tmp_path_factory.mktemp("rds") / "frame.rds"
    back = r_session("saveRDS(first <- d, path); d", d=frame, path=path)
    assert_matches(back, frame, EXACT)
    assert_matches(read_rds(path), frame, EXACT)
    assert r_session("identical(first, again)", again=back)


@live
def test_a_changed_series_is_still_a_right_ts(r_session):
    later = r_session("AirPassengers").iloc[14:20]
    assert r_session("list(start(x), frequency(x))", x=later)[0].tolist() == [1950, 3]
    assert not r_session("is.ts(x)", x=later.iloc[[0, 1, 5]])


def test_time_zones_keep_the_moment(r):
    moments = [pd.Timestamp("2020-06-01 12:00", tz=zone) for zone in ("Asia/Tokyo", "+09:00")]
    for moment in moments:
        assert r("x", x=moment) == moment
    assert r("format(x)", x=moments[0]) == "2020-06-01 12:00:00"


def test_values_arrive_as_python_values(r):
    assert r("1.5") == 1.5
    assert r("NULL") is None
    assert r("x <- 3") is None
    assert r("list(n = x, call = quote(a + b))") == {"n": 3, "call": "a + b"}
    assert r("cor(iris[1:2])").loc["Sepal.Length", "Sepal.Width"] == pytest.approx(-0.11757, 1e-4)
    assert r("AirPassengers").index[-1] == pd.Period("1960-12")
    assert r("c(1L, NA)")[1] is pd.NA


def test_missing_values_in_pandas_are_na(r):
    assert r("is.na(x) & !is.nan(x)", x=pd.Series([np.nan, 1])).tolist() == [True, False]
    assert r("is.nan(x)", x=np.nan)


def test_text_is_never_code(r):
    text = '\'); stop("ran") # \\'
    assert r("names(d)", d=pd.DataFrame({text: [1]})) == text


def test_errors_and_warnings(r):
    with pytest.raises(RError, match="object 'nothing' not found"):
        r("nothing")
    with pytest.warns(RWarning, match="NaNs produced"):
        assert np.isnan(r("sqrt(-1)"))


@live
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("Sys.sleep(60)", "within 1 s"),
        ("tools::pskill(Sys.getpid(), 9)", "ended"),
        ("q('no')", "ended"),
    ],
)
def test_a_hang_or_crash_ends_only_the_child(code, message):
    with RSession(timeout=1) as session:
        pid = session("Sys.getpid()")
        with pytest.raises(RError, match=message):
            session(code)
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
        assert session("1 + 1") == 2


@live
def test_ctrl_c_leaves_the_session_usable():
    import polars  # noqa: F401 (its signal handler restarts interrupted reads)

    with RSession() as session:
        # Python discards a signal that it handles inside a finaliser, so none may be due.
        session("1")
        gc.collect()
        threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        start = time.monotonic()
        with pytest.raises(KeyboardInterrupt):
            session("Sys.sleep(60); 1")
        assert time.monotonic() - start < 30
        assert session("2") == 2


@live
def test_the_users_profile_and_locale_are_ignored(tmp_path, monkeypatch):
    (tmp_path / ".Rprofile").write_text("options(digits = 3)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("R_LIBS", str(tmp_path))
    with RSession() as session:
        assert session("list(getOption('digits'), length(.libPaths()))") == [7, 1]
        assert list(session("sort(c('B', 'a'))")) == ["a", "B"]


@live
def test_r_ends_with_a_killed_parent():
    code = """from r_compat import RSession
r = RSession(); print(r("Sys.getpid()"), flush=True); r("Sys.sleep(600)")"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 30
    with contextlib.suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.parametrize("turn", range(2))
def test_each_test_starts_afresh(r, turn):
    code = (
        "seen <- c(exists('left'), 'package:rpart' %in% search()); left <- 1; library(rpart); seen"
    )
    assert r(code).tolist() == [False, False]


SHARED = RSession()


def doubled(number):
    return SHARED("list(x * 2, Sys.getpid())", x=number)


@live
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_have_their_own_r():
    with SHARED:
        folder, own = SHARED("kept <- 7; list(tempdir(), Sys.getpid())")
        slow = threading.Thread(target=SHARED, args=["Sys.sleep(1)"])  # holds the session's lock
        slow.start()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            answers = pool.map_async(doubled, range(40), chunksize=1).get(timeout=120)
            slow.join()
            assert (SHARED("kept"), os.path.isdir(folder)) == (7, True)
            start = time.monotonic()
            SHARED.close()  # the workers must not hold its pipe open
            assert time.monotonic() - start < 30
    assert [value for value, _ in answers] == list(range(0, 80, 2))
    assert own not in {pid for _, pid in answers}


@live
@pytest.mark.parametrize("ending", ["r.close()", "del r", "pass"])
def test_r_quits_in_order(tmp_path, ending):
    work = """plot(1:10); packed <- gzfile("a.gz", "w"); writeLines("whole", packed)
    .Last <- function() cat("+", file = "last", append = TRUE)
    reg.finalizer(globalenv(), function(e) file.create("finalized"), onexit = TRUE)"""
    code = f"from r_compat import RSession; r = RSession(); r({work!r}); {ending}"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "Rplots.pdf").read_bytes().endswith(b"%%EOF\n")
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == b"whole\n"
    assert ((tmp_path / "last").read_text(), (tmp_path / "finalized").exists()) == ("+", True)


@live
def test_rs_recommended_packages_are_there(r_session):
    found = r_session("rownames(installed.packages(priority = 'recommended'))")
    assert {"foreign", "MASS", "boot", "mgcv", "KernSmooth", "spatial"} <= set(found)


@pytest.mark.parametrize("code", ["library(not.there)", "not.there::f()"])
def test_a_missing_package_gives_the_setup_line(r, code):
    with pytest.raises(RError, match=r"python -m r_compat setup not\.there"):
        r(code)
