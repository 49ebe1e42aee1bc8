"""statmine.rules beside arules, from each side's prepared transactions."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks._harness import report_ratio, time_python, time_r
from r_compat import RSession, assert_matches
from statmine.rules import apriori, transactions

TO_PYTHON = "list(rows = x@data@i, starts = x@data@p, items = itemLabels(x))"
MINE = "apriori(x, list(support = s, confidence = c, maxtime = 0), control = list(verbose = FALSE))"


def from_arules(r, name):
    held = r(f"data({name}); x <- {name}; {TO_PYTHON}")
    matrix = sparse.csr_array((np.ones(len(held["rows"]), bool), held["rows"], held["starts"]))
    return transactions(matrix, item_labels=held["items"])


def sparse_baskets(r, n, n_items=5000):
    """Eight purchases by Zipf's law, on average, and one of 300 bundles in every other basket."""
    rng = np.random.default_rng(1)
    popularity = 1 / (20 + np.arange(n_items))
    rows = np.repeat(np.arange(n), rng.poisson(8, n))
    items = rng.choice(n_items, len(rows), p=popularity / popularity.sum())
    bundles = rng.integers(n_items, size=(300, 5))[rng.integers(300, size=n // 2)]
    taken = rng.random(bundles.shape) < 0.8
    rows, items = np.append(rows, 2 * taken.nonzero()[0]), np.append(items, bundles[taken])
    matrix = sparse.csr_array((np.ones(len(rows), bool), (rows, items)), (n, n_items))
    r(
        """m <- Matrix::sparseMatrix(i = i, p = p, dims = c(k, length(p) - 1), index1 = FALSE)
        rownames(m) <- seq_len(k) - 1L; x <- as(m, "transactions")""",
        i=matrix.indices,
        p=matrix.indptr,
        k=n_items,
    )
    return transactions(matrix)


def beside(r, name, data, support, confidence, target=1):
    job = partial(apriori, data, support=support, confidence=confidence, maxlen=10)
    seconds, rules = time_python(job)
    theirs = time_r(r, MINE, s=support, c=confidence)
    label = f"{name}, support {support:g}, {len(rules):,} rules"
    report_ratio(label, seconds, "arules", theirs, target)
    table = rules.to_frame()
    ours = table.iloc[:, 2:].set_axis(pd.Index(table.lhs + " => " + table.rhs))
    assert_matches(ours, r("`rownames<-`(quality(answer), labels(answer))"))
    r("rules <- answer")
    return rules


def run(r: RSession) -> None:
    r("suppressMessages(library(arules)); NULL")
    beside(r, "Adult", from_arules(r, "Adult"), 0.05, 0.6, 2)
    rules = beside(r, "Groceries", from_arules(r, "Groceries"), 0.001, 0.5)
    for name, ours, code in [
        ("is_redundant", rules.is_redundant, "is.redundant(rules)"),
        ("is_significant", rules.is_significant, "is.significant(rules, x)"),
    ]:
        seconds, flags = time_python(ours)
        report_ratio(f"{name}, those rules", seconds, "arules", time_r(r, code))
        assert_matches(flags.sum(), r("sum(answer)"))
    beside(r, "1,000,000 sparse baskets", sparse_baskets(r, 1_000_000), 0.0005, 0.6, 2)
