"""Descriptive statistics against R and psych, from 100 rows to 10,000,000."""

import warnings
from functools import partial
from string import ascii_letters

import numpy as np
import pandas as pd

from benchmarks._harness import report_limit, report_ratio, time_new_process, time_python, time_r
from r_compat import RSession, Tolerance, assert_matches
from statmine import descriptive as ds

_FIRST_CALL = "from statmine.descriptive import summary; repr(summary({'x': [1, 2, 3]}))"


def run(r: RSession) -> None:
    headlines(r)
    growth()
    odd_shapes(r)
    others(r)
    report_limit("First summary, new process", time_new_process(_FIRST_CALL, compiled=True), 1, "s")


def _table(rows: int, columns: int = 10) -> pd.DataFrame:
    """Normal columns, of which 1% is missing."""
    random = np.random.default_rng(1)
    values = random.normal(50, 10, (columns, rows))
    values[random.random(values.shape, np.float32) < 0.01] = np.nan
    return pd.DataFrame(values.T, columns=[f"x{i}" for i in range(columns)], copy=False)


def headlines(r: RSession) -> None:
    for rows, describe_target, summary_target in ((200_000, 10, 3), (100, 1, 1)):
        data = _table(rows)
        r("invisible(loadNamespace('psych'))", d=data)
        ours, table = time_python(partial(ds.describe, data))
        theirs = time_r(r, "psych::describe(d)")
        assert_matches(table, r("as.matrix(answer)"))
        report_ratio(f"describe, {rows:,} × 10", ours, "psych", theirs, describe_target)
        # R's summary of a table formats its cells, so ours is printed too.
        ours, text = time_python(lambda data=data: repr(ds.summary(data)))
        theirs = time_r(r, "summary(d)")
        assert text.split() == " ".join(r("capture.output(answer)")).split()
        report_ratio(f"summary, {rows:,} × 10", ours, "R", theirs, summary_target)


def growth() -> None:
    small, large = _table(1_000_000), _table(10_000_000)
    for function in (ds.describe, ds.summary):
        before, after = (time_python(partial(function, data))[0] for data in (small, large))
        job = f"{function.__name__}, 1e6 rows ({before:.3g} s) to 1e7 ({after:.3g} s)"
        report_limit(job, after / before, 15, "times")


def odd_shapes(r: RSession) -> None:
    warnings.filterwarnings("ignore", "There is no variation")
    random = np.random.default_rng(1)
    wide = random.normal(size=(200, 500))
    sparse = np.where(random.random(wide.shape) < 0.97, np.nan, wide)
    for name, x, method in [("97% missing", sparse, "pearson"), ("full", wide[:, :100], "kendall")]:
        ours, found = time_python(partial(ds.cor, x, use="pairwise", method=method))
        theirs = time_r(r, f"cor(x, use = 'pairwise', method = '{method}')", x=x)
        assert_matches(found.to_numpy(), r("answer"), Tolerance(atol=1e-12, why="rounding"))
        report_ratio(f"Pairwise {method} cor, 200 × {x.shape[1]}, {name}", ours, "R", theirs)

    words = pd.Series(map("".join, random.choice(list(ascii_letters), (200_000, 8))))
    ours, table = time_python(partial(ds.frequency_table, words))
    theirs = time_r(r, "table(words)", words=words)
    assert table.counts.index.tolist() == list(r("names(answer)"))
    report_ratio("frequency_table, 200,000 distinct words", ours, "R", theirs)

    data, groups = _table(200_000, 5), random.integers(20_000, size=200_000)
    seconds, _ = time_python(partial(ds.describe, data, by=groups))
    report_limit("describe, 20,000 groups × 5", seconds, 0.4, "s")


def others(r: RSession) -> None:
    data = _table(200_000)
    x, y, groups = data.x0.fillna(50), data.x1.fillna(50), np.arange(len(data)) % 100
    r("NULL", d=data, x=x.to_numpy(), y=y.to_numpy(), g=groups)
    jobs = {
        "quantile(x)": lambda: ds.quantile(x),
        "hist(x, plot = FALSE)$counts": lambda: ds.hist(x).counts,
        "as.integer(cut(x, 10))": lambda: ds.cut(x, 10).cat.codes + 1,
        "density(x)$y": lambda: ds.density(x).y,
        "round(x, 2)": lambda: ds.round(x, 2),
        "signif(x, 2)": lambda: ds.signif(x, 2),
        "e1071::skewness(x)": lambda: ds.skewness(x),
        "mean(x)": lambda: ds.mean(x),
        "sd(x)": lambda: ds.sd(x),
        "cor(d, use = 'complete')": lambda: ds.cor(data, use="complete"),
        "cor(d, use = 'pairwise')": lambda: ds.cor(data, use="pairwise"),
        "cor(x, y, method = 'spearman')": lambda: ds.cor(x, y, method="spearman"),
        "cor.test(x, y)$p.value": lambda: ds.cor_test(x, y).p_value,
        "unname(unlist(lapply(psych::describeBy(d, g), `[[`, 'mad')))": lambda: ds.describe(
            data, by=groups
        )["mad"].to_numpy(),
    }
    for code, job in jobs.items():
        ours, answer = time_python(job)
        theirs = time_r(r, code)
        assert_matches(answer, r("answer"))
        report_ratio(f"{code}, 200,000 rows", ours, "R", theirs)
