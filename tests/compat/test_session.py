import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest

from r_compat import RError, RSession, RUnavailableError, RWarning
from r_compat._install import install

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
    ],
)
def test_values_survive_a_round_trip(r_session, code):
    assert r_session(f"identical(value, {code})", value=r_session(code))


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
    with RSession() as session:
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


@pytest.mark.parametrize(("folder", "message"), [("a b", "space"), ("", "holds other files")])
def test_setup_refuses_an_unsuitable_folder(tmp_path, monkeypatch, folder, message):
    (tmp_path / "thesis.tex").touch()
    monkeypatch.setenv("STATMINE_R_PREFIX", str(tmp_path / folder))
    with pytest.raises(RUnavailableError, match=message):
        install()
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]
