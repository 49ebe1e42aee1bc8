"""statmine.compositions and statmine.factor beside compositions, zCompositions and psych."""

import io
import warnings
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import pyplot
from scipy.spatial.distance import pdist, squareform

from benchmarks._harness import duration, report_limit, report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import EstimateWarning
from statmine import compositions as co
from statmine.datasets import load
from statmine.factor import fa, principal

ROUNDING = Tolerance(rtol=1e-10, atol=1e-10, why="rounding only")
SAME_STEPS = Tolerance(rtol=1e-8, why="the same iterations, and rounding")
PSYCH = Tolerance(atol=5e-3, why="psych's optimisers")
PLAIN = "answer <- unclass(as.matrix(answer)); matrix(c(answer), nrow(answer))"


def beside(r, job, ours, peer, code, target=1, tolerance=ROUNDING):
    seconds, answer = time_python(ours)
    report_ratio(job, seconds, peer, time_r(r, code), target)
    assert_matches(answer, r(PLAIN), tolerance)


def detection_limits(r, rng):
    paloma = r("data(LPdata, package = 'zCompositions'); LPdata")
    dl = np.array([2, 1, 0, 0, 2, 0, 6, 1, 0.6, 1, 1, 0, 0, 632, 10])
    r("NULL", dl=dl)
    code = "zCompositions::lrEM(LPdata, 0, dl, suppress.print = TRUE)"
    ours = partial(co.replace_zeros, paloma, method="lrEM", dl=dl)
    beside(r, "lrEM, LPdata", ours, "zCompositions", code, 10, SAME_STEPS)

    # A tenth of the values of ten parts are censored.
    x = np.exp(rng.normal(size=(5000, 30)) @ (np.eye(30) + rng.normal(0, 0.2, (30, 30))) + 3)
    dl = np.quantile(x, 0.1, axis=0) * (np.arange(30) >= 20)
    x[x < dl] = 0
    r("NULL", x=x, dl=dl)
    code = "zCompositions::lrEM(x, 0, dl, max.iter = 2, suppress.print = TRUE)"
    ours = partial(co.replace_zeros, x, method="lrEM", dl=dl)
    with warnings.catch_warnings(action="ignore", category=EstimateWarning):
        job = "lrEM, 5,000 × 30, its first two iterations"
        beside(r, job, partial(ours, max_iter=2), "zCompositions", code, 20, SAME_STEPS)
    print(f"lrEM, 5,000 × 30, to convergence: statmine {duration(time_python(ours)[0])}")


def wide_tables(rng):
    """The counts are simulated, with most of them 0, as in a table of gut microbes."""
    means = rng.lognormal(0, 2, 4546) * rng.lognormal(0, 0.7, (3, 4546))[np.arange(373) % 3]
    counts = pd.DataFrame(rng.negative_binomial(0.2, 0.2 / (0.2 + means))).add_prefix("OTU")

    def biplot():
        fit = co.princomp(co.replace_zeros(counts, method="CZM", z_warning=1))
        figure = fit.plot(groups=counts.index % 3).figure
        figure.savefig(io.BytesIO())
        pyplot.close(figure)

    report_limit("373 × 4,546 counts, from zeros to a saved biplot", time_python(biplot)[0], 2, "s")

    x = rng.lognormal(size=(3000, 500))
    x[1] = x[0] * np.exp(1e-7 * rng.normal(size=500))
    seconds, answer = time_python(partial(co.dist, x))
    report_limit("dist, 3,000 × 500", seconds, 0.3, "s")
    expected = squareform(pdist(co.clr(x[:50])))
    assert_matches(answer[:50, :50], expected, Tolerance(rtol=1e-10, why="rounding only"))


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

    detection_limits(r, rng)
    wide_tables(rng)

    items = load("bfi").iloc[:, :25].astype(float)
    r("invisible(suppressMessages(psych::fa(d, 5)))", d=items)
    for function in (fa, principal):
        name = function.__name__
        code = f"psych::{name}(d, 5)$loadings"
        ours = partial(lambda fit: fit(items, 5).loadings, function)
        beside(r, f"{name}, five factors of bfi", ours, "psych", code, tolerance=PSYCH)
