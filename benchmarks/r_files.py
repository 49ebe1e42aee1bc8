"""Reading and writing R's files, beside readRDS and saveRDS."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks._harness import report_limit, report_ratio, time_python, time_r
from r_compat import EXACT, RSession, assert_matches
from statmine.io import read_rds, write_rds

TABLE = """set.seed(1)
x <- data.frame(id = sprintf("id%07d", sample(n)), town = sample(state.name, n, TRUE),
                value = rnorm(n), count = sample(100, n, TRUE))"""
LISTS = {
    "numbers": "as.list(runif(n))",
    "words, with names": "as.list(setNames(paste0('w', 1:n), paste0('k', 1:n)))",
    "short vectors": "lapply(1:n, function(i) i + c(0L, 2L, 5L))",
}
FIRST_CALL = """
import sys, time
from statmine.io import read_rds
start = time.perf_counter()
read_rds(sys.argv[1])
print(time.perf_counter() - start)
"""


def run(r: RSession, rows: int = 300_000, items: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "x.rds"
        table = r(f"{TABLE}; saveRDS(x, f); x", n=rows, f=path)
        job = f"{rows:,} rows with two text columns"
        ours, found = time_python(lambda: read_rds(path))
        assert found.equals(table)
        theirs = time_r(r, "readRDS(f)")
        report_ratio(f"read_rds, {job}", ours, "readRDS", theirs)
        first = float(subprocess.check_output([sys.executable, "-c", FIRST_CALL, path]))
        report_ratio("The same, as a process's first call", first, "readRDS", theirs)

        theirs = time_r(r, "saveRDS(x, f)")
        ours, _ = time_python(lambda: write_rds(table, path))
        assert r("identical(readRDS(f), x)")
        report_ratio(f"write_rds, {job}", ours, "saveRDS", theirs)

        for name, code in LISTS.items():
            r(f"x <- {code}; saveRDS(x, f); NULL", n=items)
            ours, found = time_python(lambda: read_rds(path))
            values = list(found.values() if isinstance(found, dict) else found)
            assert_matches(values[::100], r("unname(x[seq(1, n, 100)])"), EXACT)
            report_limit(f"read_rds, a list of {items:,} {name}", ours, 0.3, "s")
