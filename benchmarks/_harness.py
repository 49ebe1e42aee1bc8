"""Time both sides by one rule, and print the comparison."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

from r_compat import RSession

# A job is repeated for about this long; one that takes longer is timed once.
_BUDGET = 2.0
_MOST_RUNS = 200

_PEAK = """
def resident(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024
{setup}
with open("/proc/self/clear_refs", "w") as marks:
    marks.write("5")
before = resident("VmRSS")
{job}
print(resident("VmHWM") - before)
"""


def _median_time(timed_run: Callable[[], float]) -> float:
    times = [timed_run()]
    while sum(times) < _BUDGET and len(times) < _MOST_RUNS:
        times.append(timed_run())
    return statistics.median(times[1:] or times)


def _elapsed(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def time_python(job: Callable[[], Any]) -> tuple[float, Any]:
    """The median elapsed seconds of a warm job, and its answer."""
    answer = job()
    return _median_time(lambda: _elapsed(job)), answer


def time_r(r: RSession, code: str, **inputs: Any) -> float:
    """The median elapsed seconds of R code, timed inside R. Its value is left in `answer`."""
    r("NULL", **inputs)
    timed = (
        f"start <- Sys.time(); answer <- suppressWarnings({{{code}}});"
        "as.numeric(Sys.time() - start, units = 'secs')"
    )
    return _median_time(lambda: r(timed))


def installed(r: RSession, package: str) -> bool:
    return r("suppressMessages(requireNamespace(package, quietly = TRUE))", package=package)


def time_new_process(code: str, *, compiled: bool) -> float:
    """Elapsed seconds of a new Python that runs `code`, with or without numba's cache."""
    with tempfile.TemporaryDirectory() as empty:
        cache = {} if compiled else {"NUMBA_CACHE_DIR": empty}
        if compiled:
            return time_python(lambda: _python(code, cache))[0]
        return _elapsed(lambda: _python(code, cache))


def extra_megabytes(setup: str, job: str) -> float:
    """How far `job` raises a new process's memory above what `setup` left. Linux only."""
    return float(_python(_PEAK.format(setup=setup, job=job), {}).split()[-1])


def _python(code: str, variables: dict[str, str]) -> str:
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | variables, text=True)


def report_ratio(job: str, ours: float, peer: str, theirs: float, target: float = 1) -> None:
    verdict = "met" if theirs / ours >= target else "MISSED"
    print(
        f"{job}: statmine {_duration(ours)}, {peer} {_duration(theirs)}, "
        f"{theirs / ours:,.1f}× (target {target:,g}×, {verdict})",
        flush=True,
    )


def report_limit(job: str, value: float, limit: float, unit: str) -> None:
    verdict = "met" if value <= limit else "MISSED"
    print(f"{job}: {value:,.2f} {unit} (limit {limit:,g} {unit}, {verdict})", flush=True)


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
