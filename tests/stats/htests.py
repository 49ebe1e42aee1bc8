"""Compare a test's fields and its print-out with R's."""

import re
import warnings
from contextlib import contextmanager

import numpy as np
import pandas as pd

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning

TAILS = Tolerance(rtol=1e-9, atol=1e-300, why="rounding only, however small the p-value")
R_SUBTRACTS = Tolerance(rtol=1e-9, atol=1e-13, why="R takes this tail from 1")
R_ROOT = Tolerance(atol=1e-4, why="R's tol.root")
ROYSTON = Tolerance(rtol=1e-5, why="SciPy's normal scores have 7 digits")
SIDES = ["two.sided", "less", "greater"]
DEFINE = """fields <- function(test) {
    test <- suppressWarnings(test)
    found <- test[c("statistic", "parameter", "p.value", "estimate", "conf.int", "null.value")]
    text <- paste(capture.output(test), collapse = "\\n")
    c(lapply(setNames(found, 1:6), as.numeric), text = text)
}"""


@contextmanager
def quietly():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EstimateWarning)
        yield


def lines(text, *, without=()):
    kept = (line.rstrip() for line in str(text).strip("\n").splitlines())
    return [line for line in kept if not line.startswith(("(", *without))]


def _is_interval(line):
    return re.fullmatch(r"( +(-?Inf|[-+.e\d]+)){2}", line)


def assert_same_test(ours, theirs, tolerance=TAILS, *, roots=None, data_name=False):
    """`theirs` is from R's `fields`. `roots` is the tolerance of what R finds by a rough search."""
    names = "statistic", "parameter", "p_value", "estimate", "conf_int", "null_value"
    for number, name in enumerate(names, 1):
        value = getattr(ours, name)
        value = np.ravel(np.array([] if value is None else value, float))
        expected = pd.array(np.ravel(theirs[str(number)]), "Float64").to_numpy(
            float, na_value=np.nan
        )
        rough = roots and name in {"estimate", "conf_int"}
        assert_matches({name: value}, {name: expected}, roots if rough else tolerance)
    skipped = () if data_name else ("data:",)
    printed, expected = lines(ours, without=skipped), lines(theirs["text"], without=skipped)
    if roots:
        printed, expected = (
            [x.strip() for x in text[:-1] if not _is_interval(x)] for text in (printed, expected)
        )
    assert printed == expected, "\n".join([*printed, "R:", *expected])
