"""statmine.missing beside nipals and lavaan."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks._harness import report_ratio, time_new_process, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine.datasets import load
from statmine.missing import nipals, normal_em

SAME_STEPS = Tolerance(atol=1e-8, why="R's own iterates, with other rounding")
LAVAAN = Tolerance(rtol=1e-4, atol=1e-4, why="lavaan's EM stops at 1e-5")
FIRST_CALL = """
from statmine.datasets import load
from statmine.missing import nipals
nipals(load("airquality"))
"""


def five_factors(n_rows, n_columns):
    """Five components and noise, with a tenth of the values missing."""
    rng = np.random.default_rng(1)
    values = rng.normal(size=(n_rows, 5)) @ rng.normal(size=(5, n_columns))
    values += rng.normal(size=values.shape)
    return pd.DataFrame(values).add_prefix("x").mask(rng.random(values.shape) < 0.1)


def run(r: RSession) -> None:
    for name, data, ncomp, target in [
        ("airquality", load("airquality").iloc[:, :4], 4, 1),
        ("200 × 2,000, 10% missing", five_factors(200, 2000), 5, 1),
        ("5,000 × 50, 10% missing", five_factors(5000, 50), 5, 30),
    ]:
        seconds, fit = time_python(partial(nipals, data, ncomp))
        theirs = time_r(r, f"nipals::nipals(x, {ncomp})", x=data.to_numpy(float))
        report_ratio(f"nipals, {ncomp} components, {name}", seconds, "nipals", theirs, target)
        assert_matches(fit.loadings.to_numpy(), r("unname(answer$loadings)"), SAME_STEPS)

    r("invisible(loadNamespace('lavaan'))")
    for name, data in [
        ("bfi", load("bfi").iloc[:, :25].astype(float)),
        ("5,000 × 20, 10% missing", five_factors(5000, 20)),
    ]:
        seconds, fit = time_python(partial(normal_em, data))
        theirs = time_r(r, "lavaan::lavCor(x, missing = 'ml', output = 'cov')", x=data)
        report_ratio(f"normal_em, {name}", seconds, "lavaan", theirs)
        assert_matches(fit.cov, r("unclass(answer)"), LAVAAN)

    print(f"nipals in a new process: {time_new_process(FIRST_CALL, compiled=True):.2f} s")
