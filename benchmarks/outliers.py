"""statmine.outliers beside the same procedures written with R's functions."""

import numpy as np
import pandas as pd

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, assert_matches
from statmine.outliers import fences, grubbs, regression_influence

GRUBBS = """left <- x
while (outliers::grubbs.test(left)$p.value < 0.05) left <- outliers::rm.outlier(left)
length(x) - length(left)"""
INFLUENCE = """left <- d
while (max(cook <- cooks.distance(lm(y ~ ., left))) > 0.01) left <- left[-which.max(cook), ]
nrow(d) - nrow(left)"""


def beside(r, job, ours, peer, code):
    seconds, found = time_python(ours)
    count = found.is_outlier.sum()
    report_ratio(f"{job}, {count:,} outliers", seconds, peer, time_r(r, code))
    assert_matches(count, r("answer"))


def run(r: RSession) -> None:
    rng = np.random.default_rng(1)
    long, x = rng.standard_t(3, 1_000_000), rng.standard_t(3, 20_000)
    d = pd.DataFrame(rng.normal(size=(20_000, 10)), columns=list("abcdefghij"))
    d["y"] = d.sum(axis=1) + rng.standard_t(1.8, len(d))
    r("NULL", long=long, x=x, d=d)
    code = "length(boxplot.stats(long)$out)"
    beside(r, "fences, 1,000,000", lambda: fences(long), "boxplot.stats", code)
    beside(r, "grubbs, 20,000", lambda: grubbs(x, two_sided=False), "outliers", GRUBBS)
    job = "regression_influence, 20,000 × 10"
    beside(r, job, lambda: regression_influence("y ~ .", d, threshold=0.01), "lm", INFLUENCE)
