"""statmine.compositions and statmine.factor beside compositions, zCompositions and psych."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import compositions as co
from statmine.datasets import load
from statmine.factor import fa, principal

ROUNDING = Tolerance(rtol=1e-10, atol=1e-10, why="rounding only")
PSYCH = Tolerance(atol=5e-3, why="psych's optimisers")
PLAIN = "answer <- unclass(as.matrix(answer)); matrix(c(answer), nrow(answer))"


def beside(r, job, ours, peer, code, target=1, tolerance=ROUNDING):
    seconds, answer = time_python(ours)
    report_ratio(job, seconds, peer, time_r(r, code), target)
    assert_matches(answer, r(PLAIN), tolerance)


def run(r: RSession) -> None:
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.lognormal(size=(200_000, 10)), columns=list("abcdefghij"))
    r("suppressMessages(library(compositions)); a <- acomp(x)", x=x)
    for function in (co.ilr, co.alr, co.variation):
        name = function.__name__
        job, code = f"{name}, 200,000 × 10", f"compositions::{name}(a)"
        beside(r, job, partial(function, x), "compositions", code, 20)

    r("detach('package:compositions'); NULL")  # it masks functions that the others call
    counts = pd.DataFrame(rng.poisson(rng.uniform(1, 20, 50), (2000, 50)))
    r("NULL", counts=counts)
    ours = partial(co.replace_zeros, counts, method="GBM")
    code = "zCompositions::cmultRepl(counts, suppress.print = TRUE)"
    beside(r, "replace_zeros, GBM, 2,000 × 50", ours, "zCompositions", code)

    items = load("bfi").iloc[:, :25].astype(float)
    r("invisible(suppressMessages(psych::fa(d, 5)))", d=items)
    for function in (fa, principal):
        name = function.__name__
        code = f"psych::{name}(d, 5)$loadings"
        ours = partial(lambda fit: fit(items, 5).loadings, function)
        beside(r, f"{name}, five factors of bfi", ours, "psych", code, tolerance=PSYCH)
