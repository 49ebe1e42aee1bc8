"""R's classical tests, tables and principal components, on large and oddly shaped input."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import stats

_R_SEARCH = Tolerance(rtol=1e-7, atol=1e-4, why="R's tol.root, or its short series")
_ROUNDING = Tolerance(rtol=1e-7, why="rounding, over many steps")


def run(r: RSession, n: int = 1_000_000) -> None:
    random = np.random.default_rng(1)
    d = pd.DataFrame({"x": random.normal(size=n), "tied": random.integers(5, size=n) * 1.0})
    for name, levels in {"two": 2, "ten": 10, "many": n // 100}.items():
        d[name] = pd.Categorical(random.integers(levels, size=n))
    few = d[: n // 200].assign(g=lambda rows: pd.Categorical(rows.index % (n // 10_000 + 2)))
    m, p = random.normal(size=(n // 5, 30)), random.random(n // 100)
    counts = np.array([[9, 4, 12, 6], [11, 19, 8, 14], [20, 9, 21, 17]])
    pairs = pdist(m[: n // 500])
    r("pairs <- dist(m[seq_len(k), ])", d=d, few=few, m=m, p=p, counts=counts, k=n // 500)
    tests = {
        "t.test(x ~ two, d)": lambda: stats.t_test("x ~ two", d),
        "wilcox.test(x ~ two, d)": lambda: stats.wilcox_test("x ~ two", d),
        "kruskal.test(tied ~ many, d)": lambda: stats.kruskal_test("tied ~ many", d),
        "oneway.test(x ~ many, d)": lambda: stats.oneway_test("x ~ many", d),
        "chisq.test(d$ten, d$tied)": lambda: stats.chisq_test(d.ten, d.tied),
        "fisher.test(counts, workspace = 2e6)": lambda: stats.fisher_test(counts),
        "set.seed(1); chisq.test(counts, sim = TRUE, B = 1e5)": lambda: stats.chisq_test(
            counts, simulate_p_value=True, b=100_000, seed=1
        ),
        "pairwise.wilcox.test(few$x, few$g)": lambda: stats.pairwise_wilcox_test(few.x, few.g),
    }
    jobs = [(f"{code}$p.value", lambda t=t: t().p_value, _ROUNDING) for code, t in tests.items()]
    jobs += [
        ("ks.test(x ~ two, d)$p.value", lambda: stats.ks_test("x ~ two", d).p_value, _R_SEARCH),
        (
            "c(wilcox.test(x ~ two, few, conf.int = TRUE)$conf.int)",
            lambda: np.array(stats.wilcox_test("x ~ two", few, conf_int=True).conf_int),
            _R_SEARCH,
        ),
        ("p.adjust(p, 'hommel')", lambda: stats.p_adjust(p, "hommel"), _ROUNDING),
        ("prcomp(m, scale. = TRUE)$sdev", lambda: stats.prcomp(m, scale=True).sdev, _ROUNDING),
        ("unname(abs(cmdscale(pairs)))", lambda: np.abs(stats.cmdscale(pairs)), _ROUNDING),
    ]
    for code, job, tolerance in jobs:
        ours, answer = time_python(job)
        theirs = time_r(r, code)
        assert_matches(answer, r("answer"), tolerance)
        report_ratio(code, ours, "R", theirs)
