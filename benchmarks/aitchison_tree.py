"""The Aitchison tree against rpart with a user-written method, and at its largest sizes."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._harness import extra_megabytes, report_limit, report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine.compositions import aitchison_tree

FORMULA = "cbind(sand, silt, clay) ~ ."
R_METHOD = Path(__file__).with_name("aitchison_rpart.R").read_text(encoding="utf-8")


def soils(rows: int) -> pd.DataFrame:
    """Three parts that depend on four of ten uniform covariates."""
    generator = np.random.default_rng(1)
    x = generator.random((10, rows))
    logs = np.array([2 * x[0] + (x[1] > 0.5), 3 * x[2] * x[3], np.zeros(rows)])
    parts = np.exp(logs + generator.normal(0, 0.3, (3, rows)))
    names = [*(f"x{j}" for j in range(10)), "sand", "silt", "clay"]
    return pd.DataFrame(dict(zip(names, [*x, *parts], strict=True)))


def run(r: RSession) -> None:
    data = soils(2000)
    ours, tree = time_python(partial(aitchison_tree, FORMULA, data, xval=0))
    r(R_METHOD + "method <- distance_method(aitchison_distances(d[11:13]))", d=data)
    theirs = time_r(
        r, "rpart::rpart(row ~ ., cbind(d[1:10], row = 1:2000), method = method, xval = 0)"
    )
    assert_matches(tree.frame["dev"].to_numpy(), r("answer$frame$dev"), Tolerance(rtol=1e-8))
    report_ratio("Distance, 2,000 × 10, xval=0", ours, "rpart", theirs, 30)
    for rows, impurity in [(20_000, "distance"), (1_000_000, "squared")]:
        job = f"{impurity.title()}, {rows:,} × 10, ten folds"
        seconds, _ = time_python(partial(aitchison_tree, FORMULA, soils(rows), impurity=impurity))
        print(f"{job}: {seconds:.2f} s", flush=True)
    setup = (
        "from benchmarks.aitchison_tree import FORMULA, aitchison_tree, soils;"
        "aitchison_tree(FORMULA, soils(50)); data = soils(20_000)"
    )
    used = extra_megabytes(setup, "aitchison_tree(FORMULA, data)")
    report_limit("Extra memory, distance, 20,000 × 10", used, 300, "MB")
