"""hetcor on 50,000,000 rows from Parquet, on two workers that may use 1 GB each."""

import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
from distributed import Client, LocalCluster

from benchmarks._harness import report_limit
from benchmarks.correlation import survey
from r_compat import RSession, Tolerance, assert_matches
from statmine.correlation import hetcor

FILES, ROWS_PER_FILE = 50, 1_000_000


def peak_megabytes() -> float:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def run(r: RSession) -> None:
    # Each file is a resample of one block, so that weights give the same answer in memory.
    block = survey(ROWS_PER_FILE, 25).astype(np.int8)
    rng, weights = np.random.default_rng(2), np.zeros(ROWS_PER_FILE)
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB", "host": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as folder:
        for number in range(FILES):
            rows = np.sort(rng.integers(0, ROWS_PER_FILE, ROWS_PER_FILE))
            weights += np.bincount(rows, minlength=ROWS_PER_FILE)
            block.take(rows).to_parquet(Path(folder) / f"{number}.parquet", index=False)
        expected = hetcor(block, ordinal="all", weights=weights)
        with LocalCluster(**options, dashboard_address=None) as cluster, Client(cluster) as client:
            workers, start = set(client.nthreads()), time.perf_counter()
            found = hetcor(dd.read_parquet(folder), ordinal="all")
            seconds, peaks = time.perf_counter() - start, client.run(peak_megabytes)
    assert set(peaks) == workers, "a worker was restarted"
    assert_matches(found.to_frame(), expected.to_frame(), Tolerance(rtol=1e-12))
    print(f"hetcor, {found.n_obs.iloc[0, 1]:,} × 25 items from Parquet: {seconds:.1f} s")
    report_limit("The larger worker's peak memory", max(peaks.values()), 954, "MB")
