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
# A shorter budget is stretched up to this many seconds, to get this many runs.
_LONG, _FEWEST_RUNS = 0.5, 4

# The loop of `time_warm_python`, inside R: a round trip between runs would leave R's caches cold.
_REPEAT_IN_R = f"""suppressWarnings(local({{
  job <- str2expression(.code)
  times <- numeric()
  while (length(times) < {_MOST_RUNS} &&
         (sum(times) < .budget || (length(times) < {_FEWEST_RUNS} && sum(times) < {_LONG}))) {{
    start <- unclass(Sys.time())
    value <- eval(job, globalenv())
    times <- c(times, unclass(Sys.time()) - start)
  }}
  assign("answer", value, globalenv())
  as.list(times)
}}))"""

_PEAK = """
def resident(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024
{setup}
import ctypes
ctypes.CDLL(None).malloc_trim(0)  # or the job would reuse, unseen, what setup freed
with open("/proc/self/clear_refs", "w") as marks:
    marks.write("5")
before = resident("VmRSS")
{job}
print(resident("VmHWM") - before)
"""


def time_warm_python(job: Callable[[], Any], budget: float = _BUDGET) -> tuple[float, Any]:
    """The median elapsed seconds of a job whose code is already loaded, and its answer."""
    times: list[float] = []
    while len(times) < _MOST_RUNS and (
        sum(times) < budget or (len(times) < _FEWEST_RUNS and sum(times) < _LONG)
    ):
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return _typical(times), answer


def _typical(times: list[float]) -> float:
    return statistics.median(times[1:] or times)


def _elapsed(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def time_python(job: Callable[[], Any]) -> tuple[float, Any]:
    """The median elapsed seconds of a job after one untimed run, and its answer."""
    job()
    return time_warm_python(job)


def time_r(r: RSession, code: str, budget: float = _BUDGET, /, **inputs: Any) -> float:
    """The median elapsed seconds of R code, timed inside R. Its value is left in `answer`."""
    return _typical(list(r(_REPEAT_IN_R, **inputs, **{".code": code, ".budget": budget})))


def installed(r: RSession, package: str) -> bool:
    """In the managed R, or in a library that R_LIBS names."""
    r(".libPaths(c(strsplit(paths, ':')[[1]], .libPaths()))", paths=os.environ.get("R_LIBS", ""))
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
        f"{job}: statmine {duration(ours)}, {peer} {duration(theirs)}, "
        f"{theirs / ours:,.1f}× (target {target:,g}×, {verdict})",
        flush=True,
    )


def report_limit(job: str, value: float, limit: float, unit: str) -> None:
    verdict = "met" if value <= limit else "MISSED"
    print(f"{job}: {value:,.2f} {unit} (limit {limit:,g} {unit}, {verdict})", flush=True)


def duration(seconds: float) -> str:
    for unit, scale in (("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"
