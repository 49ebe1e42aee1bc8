"""Files that R writes. Each travels as bytes, so these tests replay without R too."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from r_compat import EXACT, Tolerance, assert_matches
from statmine import InputError
from statmine.correlation import hetcor
from statmine.datasets import load
from statmine.io import read_rds, read_table

FRAME = """data.frame(
  n = c(1L, NA, 3L), x = c(0.1, NA, -1e-300), ok = c(TRUE, NA, FALSE),
  word = c('say "é", ok; now', NA, "漢 字"), day = as.Date(c("2020-02-29", NA, "1960-01-13")),
  grade = ordered(c("high", NA, "low"), c("low", "mid", "high")))"""


@pytest.fixture
def written(r, tmp_path):
    """The file that some R code writes to the path `f`."""

    def written(code, suffix):
        path = tmp_path / f"file{suffix}"
        content = r(
            f"f <- tempfile(); suppressWarnings({{{code}}}); readBin(f, 'raw', file.size(f))"
        )
        path.write_bytes(content)
        return path

    return written


@pytest.mark.parametrize("writer", ["write.csv", "write.csv2", "write.table"])
@pytest.mark.parametrize("rows", ["TRUE", "FALSE"])
@pytest.mark.parametrize(
    "data", [FRAME, "mtcars", "airquality['Ozone']"], ids=["types", "cars", "one"]
)
def test_text_files(r, written, writer, rows, data):
    found = read_table(written(f"{writer}({data}, f, row.names = {rows})", ".txt"))
    expected = r(data)
    assert_matches(found, expected if rows == "TRUE" else expected.reset_index(drop=True), EXACT)
    assert found.index.equals(expected.index) or rows == "FALSE"


@pytest.mark.parametrize(
    "code",
    [
        "saveRDS(d, f)",
        "saveRDS(d, f, compress = 'xz', version = 2)",
        "saveRDS(d, f, ascii = TRUE, compress = FALSE)",
        "k <- 1; g <- function() 1; save(k, d, g, file = f)",
    ],
    ids=["rds", "xz", "ascii", "workspace"],
)
def test_data_frames(r, written, code):
    path = written(f"d <- {FRAME}; {code}", ".RData" if "save(" in code else ".rds")
    pd.testing.assert_frame_equal(read_table(path), r(FRAME), check_exact=True)


def test_objects_arrive_as_from_live_r(r, written):
    code = """list(
      typed = list(NA, NA_integer_, NA_real_, NA_character_, NaN), empty = character(), none = NULL,
      ts = window(AirPassengers, 1960), mts = head(EuStockMarkets), cor = cor(iris[1:2]),
      counts = matrix(c(1L, NA, 3L, 4L), 2), table = Titanic, sequence = 1:5, z = 1i,
      deferred = as.character(c(1.5, NA, 1e5)), latin = iconv("é", "UTF-8", "latin1"),
      time = as.POSIXct("2020-06-01 12:00", tz = "Asia/Tokyo"), rows = iris[c(2, 5), ],
      with_ts = data.frame(t = ts(1:3)), inner = list(1, list(a = factor(c("b", NA)))))"""
    found = read_rds(written(f"saveRDS({code}, f)", ".rds"))
    assert_matches(found, r(code), EXACT)
    assert found["ts"].index[0] == pd.Period("1960-01")
    assert str(found["time"].tz) == "Asia/Tokyo"


def test_nothing_in_a_file_is_run(written, tmp_path, monkeypatch):
    code = """e <- new.env(); makeActiveBinding("p", function() file.create("ran"), e)
    g <- compiler::cmpfun(function() file.create("ran")); q <- quote(file.create("ran"))
    environment(g) <- globalenv(); attr(g, "srcref") <- NULL
    save(e, g, q, file = f)"""
    path = written(code, ".rda")
    monkeypatch.chdir(tmp_path)
    assert read_rds(path) == {"e": "<environment>", "g": "<function>", "q": "<call>"}
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="holds 'e', 'g' and 'q'"):
        read_table(path)


@pytest.mark.parametrize("kind", ["rds", "sav", "dta"])
@pytest.mark.live_r
def test_truncated_files(r_session, tmp_path, kind):
    path = tmp_path / f"cut.{kind}"
    writer = "saveRDS" if kind == "rds" else f"haven::write_{kind}"
    r_session(f"{writer}(data.frame(x = sin(1:500)), f); NULL", f=path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match=rf"cut\.{kind}'.*cut short"):
        read_table(path)


@pytest.mark.live_r  # these formats hold the time of writing, so no two files are alike
@pytest.mark.parametrize("kind", ["sav", "dta", "xpt"])
def test_files_from_haven(r_session, tmp_path, kind):
    path = tmp_path / f"d.{kind}"
    expected = r_session(f"d <- {FRAME}; d$x[3] <- 2.5; d$ok <- NULL; d")
    r_session(f"haven::write_{kind}(d, f); NULL", f=path)
    found = read_table(path)
    if kind == "xpt":  # it has no value labels
        expected["grade"] = [3, np.nan, 1]
    else:
        if kind == "dta":  # Stata does not say which columns are ordinal
            expected["grade"] = expected.grade.cat.as_unordered()
        assert found.grade.dtype == expected.grade.dtype
    assert_matches(found, expected, Tolerance(rtol=1e-15, why="SAS has IBM's floating point"))


def test_the_polychoric_articles_workflow(tmp_path):
    bfi = load("bfi").head(500)[["A1", "A2", "A3", "gender", "age"]]
    words = dict(enumerate(["never", "rarely", "at times", "often", "mostly", "always"], 1))
    codes = bfi.assign(gender=bfi.gender.cat.codes).astype(float).fillna(9)
    pyreadstat.write_sav(
        codes,
        path := tmp_path / "survey.sav",
        variable_value_labels={
            "A1": words | {9: "refused"},
            "A3": words | {9: "refused"},
            "gender": {0: "male", 1: "female"},
            "age": {18: "adult"},
        },
        variable_measure={"A1": "ordinal", "A2": "ordinal", "A3": "scale", "gender": "nominal"},
        missing_ranges={"A1": [9], "A2": [{"lo": 7, "hi": 9}], "A3": [9]},
    )
    survey = read_table(path)
    assert list(survey.A1.cat.categories) == list(survey.A3.cat.categories) == list(words.values())
    ordered = [name for name in ["A1", "A2", "A3", "gender"] if survey[name].cat.ordered]
    assert ordered == ["A1", "A2"]
    survey["A3"] = survey.A3.cat.as_ordered()  # the file calls it a scale
    assert_matches(hetcor(survey).correlations, hetcor(bfi).correlations, EXACT)


@pytest.mark.live_r  # whole models hold bytecode, which differs from run to run
def test_whole_models_inside_a_workspace(r_session, tmp_path):
    code = """fit <- function(formula) rpart::rpart(formula, rpart::kyphosis)
    fits <- lapply(list(a = Kyphosis ~ ., b = Age ~ .), fit)
    line <- lm(mpg ~ wt, mtcars); save(fits, line, file = f); unname(predict(fits$a))"""
    expected = r_session(code, f=tmp_path / "w.RData")
    found = read_rds(tmp_path / "w.RData")
    assert_matches(found["fits"]["a"].predict(load("kyphosis")), expected)
    assert_matches(found["line"]["coefficients"], r_session("coef(line)"), EXACT)


@pytest.mark.parametrize("compress", ["FALSE", "'gzip'", "'bzip2'", "'xz'"])
@pytest.mark.parametrize(("writer", "suffix"), [("saveRDS", ".RData"), ("save", ".rds")])
def test_the_content_counts_and_not_the_extension(written, writer, suffix, compress):
    code = f"d <- data.frame(x = c(1.5, 2)); {writer}(d, file = f, compress = {compress})"
    assert read_table(written(code, suffix)).x.tolist() == [1.5, 2]


@pytest.mark.live_r
def test_a_model_that_holds_an_unused_argument(r_session, tmp_path):
    path = tmp_path / "fit.rds"
    grow = "fit <- (function(d, unused) rpart::rpart(mpg ~ wt, d))(mtcars, 1 + 1)"
    r_session(f"{grow}; saveRDS(fit, f); NULL", f=path)
    assert read_rds(path).n_obs == 32
