"""Every data set of R's packages, and whole fitted models, against what R holds in memory."""

import warnings

import numpy as np
import pandas as pd
import pytest
from xopen import xopen

from r_compat import EXACT, assert_matches
from statmine._rformat.encode import encode_inputs
from statmine._rformat.form import NA_INTEGER, attribute
from statmine._rformat.parse import parse
from statmine.io import read_rds, write_rds
from statmine.tree import Tree

pytestmark = pytest.mark.live_r

# Any value as nested plain lists, which reach Python through R's memory and not through a file.
TAKE_APART = """apart <- function(x) {
  if (is.null(x)) return(list("NULL"))
  if (is.pairlist(x)) x <- as.list(x)
  kind <- if (typeof(x) %in% c("S4", "object")) "S4" else typeof(x)
  if (!kind %in% c("S4", "list", "logical", "integer", "double", "complex", "character", "raw"))
    return(list(if (identical(x, as.name("\\001NULL\\001"))) "NULL" else "opaque"))
  found <- as.list(attributes(x))
  if (kind == "S4") x <- list() else attributes(x) <- NULL
  list(kind, if (is.list(x)) lapply(x, apart) else x, lapply(found, apart))
}"""

DATA_SETS = """found <- data(package = .packages(TRUE))$results
found <- unique(cbind(found[, "Package"], sub(".*\\\\((.*)\\\\)", "\\\\1", found[, "Item"])))
list(found[, 1], found[, 2])"""

SAVE_DATA_SET = """e <- new.env()
suppressWarnings(suppressMessages(data(list = name, package = package, envir = e)))
x <- mget(sort(ls(e)), e); save(list = names(x), envir = e, file = f, compress = FALSE); apart(x)"""


def assert_same(ours, theirs, place):
    kind, *rest = theirs["values"]
    assert ours["type"] == kind["values"][0], place
    if not rest:
        return
    values, attributes = rest[0]["values"], rest[1]
    assert len(ours["values"]) == len(values), place
    if ours["type"] == "list":
        for position, pair in enumerate(zip(ours["values"], values, strict=True), 1):
            assert_same(*pair, f"{place}[[{position}]]")
    elif ours["type"] == "character":
        assert list(np.array(ours["values"], object)) == values, place
    elif ours["type"] != "S4":
        assert ours["values"].tobytes() == values.tobytes(), place
    expected = dict(zip(attribute(attributes, "names"), attributes["values"], strict=True))
    found = dict(ours["attributes"])
    if len(attribute(ours, "dim")) == 1:  # R shows these dimnames as names too
        expected.pop("names", None), found.pop("names", None)
    assert found.keys() == expected.keys(), place
    for name, value in found.items():
        if name == "row.names" and value["type"] != "character" and len(value["values"]) == 2:
            first, count = value["values"]
            if first == NA_INTEGER or np.isnan(first):
                rows = np.arange(1, abs(count) + 1, dtype=np.int32)
                value = {"type": "integer", "values": rows, "attributes": {}}
        assert_same(value, expected[name], f"{place}@{name}")


def read_as_r_holds(r_session, code, path, **inputs):
    reply = r_session.ask(code, encode_inputs({"f": path, **inputs}))
    assert "error" not in reply, reply
    with xopen(path, "rb", threads=0) as file:
        assert_same(parse(file)[0], reply["value"], path.stem)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        value = read_rds(path)
    notes = [str(warning.message) for warning in caught]
    assert all("is unknown" in note for note in notes), notes
    return value, notes


# Frames of base R's plain columns must come back as they were, less their other attributes.
SAME_FRAME = """ours <- readRDS(f); theirs <- x[[name]]
basic <- list("numeric", "integer", "logical", "character", "factor", c("ordered", "factor"))
bare <- function(x) list(as.vector(x), unname(levels(x)), is.ordered(x))
same <- function(a, b) identical(bare(a), bare(b))
if (!all(lapply(theirs, class) %in% basic)) "other" else
  identical(names(ours), names(theirs)) && all(mapply(same, ours, theirs)) &&
  identical(rownames(ours), rownames(theirs))"""


def test_every_data_set(r_session, tmp_path):
    r_session(TAKE_APART)
    objects, frames, noted, changed = 0, 0, [], []
    packages, names = r_session(DATA_SETS)
    for package, name in zip(packages, names, strict=True):
        path = tmp_path / f"{package}-{name}.rda"
        found, notes = read_as_r_holds(r_session, SAVE_DATA_SET, path, package=package, name=name)
        path.unlink()
        objects, noted = objects + len(found), noted + notes
        for key, value in found.items():
            if isinstance(value, pd.DataFrame) and "r" not in value.attrs:
                write_rds(value, tmp_path / "back.rds")
                same = r_session(SAME_FRAME, f=tmp_path / "back.rds", name=key)
                changed += [] if same else [f"{package}::{key}"]
                frames += same is True
    print(f"{objects} objects of {len(set(packages))} packages, {frames} frames written back")
    assert not changed
    assert not noted
    assert objects > 500
    assert frames > 300


CARET = "caret::train({}, trControl = caret::trainControl('cv', 2))"
FITS = {
    "lm": ("lm(Ozone ~ poly(Wind, 2) + factor(Month), airquality)", ["coefficients"], "coef(x)"),
    "lm in a function": (
        "(function(d, unused, ...) lm(mpg ~ wt, d))(mtcars, stop(), 2)",
        ["residuals"],
        "resid(x)",
    ),
    "glm": ("glm(am ~ wt, binomial, mtcars)", ["fitted.values"], "fitted(x)"),
    "aov": ("aov(yield ~ block + N * P, npk)", ["effects"], "x$effects"),
    "nls": (
        "nls(mpg ~ a + b / wt, mtcars, list(a = 1, b = 9))",
        ["convInfo", "finIter"],
        "x$convInfo$finIter",
    ),
    "coxph": (
        "survival::coxph(survival::Surv(time, status) ~ age, survival::lung)",
        ["var"],
        "x$var",
    ),
    "caret rpart": (CARET.format("Species ~ ., iris, method = 'rpart'"), ["results"], "x$results"),
    "caret glm": (
        CARET.format("mpg ~ wt, mtcars, method = 'glm'"),
        ["finalModel", "coefficients"],
        "coef(x$finalModel)",
    ),
    "caret knn": (CARET.format("Species ~ ., iris, method = 'knn'"), ["resample"], "x$resample"),
    "lavaan": (
        "lavaan::cfa('f =~ x1 + x2 + x3 + x4', lavaan::HolzingerSwineford1939)",
        ["ParTable", "est"],
        "lavaan::parTable(x)$est",
    ),
}


@pytest.mark.parametrize("name", FITS)
def test_fitted_models(r_session, tmp_path, name):
    fit, keys, expected = FITS[name]
    r_session(f"{TAKE_APART}; set.seed(1); x <- suppressMessages({fit})")
    for save in ("saveRDS(x, f)", "writeBin(serialize(x, NULL, version = 2, xdr = FALSE), f)"):
        code = f"suppressWarnings({save}); apart(x)"
        found, notes = read_as_r_holds(r_session, code, tmp_path / "fit.rds")
        assert not notes
    if name == "caret rpart":
        assert isinstance(found["finalModel"], Tree)
    for key in keys:
        found = found[key]
    assert_matches(found, r_session(expected), EXACT)
