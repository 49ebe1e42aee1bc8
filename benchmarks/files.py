"""Reading files beside pandas, and r_compat's transport beside rpy2's own converter."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks._harness import report_limit, report_ratio, time_python
from r_compat import EXACT, RSession, assert_matches
from r_compat._runtime import find_runtime
from statmine.io import read_table

# Runs in the Python that has rpy2, with R in the same process.
RPY2 = """
import time
from rpy2 import robjects
from rpy2.robjects import pandas2ri
import numpy as np, pandas as pd
frame = pd.DataFrame(np.random.default_rng(1).normal(size=(10**6, 10)), columns=list("abcdefghij"))
times = []
for _ in range(3):
    start = time.perf_counter()
    with (robjects.default_converter + pandas2ri.converter).context():
        robjects.globalenv["d"] = frame
        back = robjects.r("d")
    times.append(time.perf_counter() - start)
assert (back.to_numpy() == frame.to_numpy()).all()
print(min(times))
"""


def mixed_table(n_rows: int) -> pd.DataFrame:
    """Twelve columns of decimals, five of whole numbers and three of words."""
    rng = np.random.default_rng(1)
    words = pd.array(["north", "south", "east", "west"])
    return pd.DataFrame(
        {f"x{j}": rng.normal(size=n_rows).round(6) for j in range(12)}
        | {f"n{j}": rng.integers(0, 1000, n_rows) for j in range(5)}
        | {f"w{j}": words.take(rng.integers(0, 4, n_rows)) for j in range(3)}
    )


def time_csv(name: str, table: pd.DataFrame) -> None:
    """The target is at most 2.5 times the time of pandas, which checks nothing."""
    dates = table.select_dtypes("datetime").columns.tolist()
    with tempfile.TemporaryDirectory() as folder:
        csv.write_csv(pa.table(table), path := Path(folder) / "table.csv")
        ours, found = time_python(lambda: read_table(path))
        theirs, expected = time_python(lambda: pd.read_csv(path, parse_dates=dates))
    pd.testing.assert_frame_equal(found, expected.astype(dict.fromkeys(dates, "M8[us]")))
    report_ratio(f"read_table, {name}", ours, "pandas.read_csv", theirs, 1 / 2.5)


def run(r: RSession) -> None:
    time_csv("1,000,000 × 20 CSV", mixed_table(1_000_000))
    times = pd.date_range("2020-01-01", periods=300_000, freq="61s", unit="s")
    time_csv("300,000 timestamps", mixed_table(300_000)[["x0"]].assign(time=times))

    values = np.random.default_rng(1).normal(size=(10**6, 10))
    frame = pd.DataFrame(values, columns=list("abcdefghij"))
    ours, back = time_python(lambda: r("d", d=frame))
    assert_matches(back, frame, EXACT)
    runtime = find_runtime()
    theirs = float(subprocess.check_output([runtime.python, "-c", RPY2], env=runtime.environment))
    report_ratio("1,000,000 × 10 to R and back", ours, "rpy2's pandas converter", theirs)
    report_limit("A small call to R", 1000 * time_python(lambda: r("x + 1", x=1.5))[0], 5, "ms")
