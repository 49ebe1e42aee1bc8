"""One thread pool for kernels that release the GIL.

numba's own parallel layers can abort the process when called from two threads or after a fork.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from statmine._core.errors import InputError
from statmine._core.progress import progress

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    """The cores that this process may use, unless STATMINE_THREADS says otherwise."""
    if chosen := os.environ.get("STATMINE_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"STATMINE_THREADS is {chosen!r}; it must be 1 or more.")
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """A pool per process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(size, "statmine")


def map_threads(function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> list[Outcome]:
    """``list(map(function, tasks))`` on all cores.

    The caller works too, so calls may nest, and Ctrl-C takes effect when the running tasks end:
    keep each under a second. Split work by its size, never by the number of threads, so that
    results do not depend on it.
    """
    waiting = deque(enumerate(tasks))
    if len(waiting) == 1:
        return [function(waiting[0][1])]
    outcomes: list[Any] = [None] * len(waiting)

    def work() -> None:
        try:
            while True:
                try:
                    position, task = waiting.popleft()
                except IndexError:
                    return
                outcomes[position] = function(task)
        finally:
            waiting.clear()

    threads = thread_count()
    helpers: list[Future[None]] = []
    try:
        with suppress(RuntimeError):  # once Python is exiting, the caller must work alone
            for _ in range(min(threads, len(waiting)) - 1):
                helpers.append(_pool(os.getpid(), threads - 1).submit(work))
        work()
    finally:
        waiting.clear()
        errors = [helper.exception() for helper in helpers if not helper.cancel()]  # which waits
    for error in filter(None, errors):
        raise error
    return outcomes


def map_with_progress(
    function: Callable[[Task], Outcome], tasks: Sequence[Task], description: str
) -> list[Outcome]:
    """`map_threads`, for a job that may be long."""
    with progress(len(tasks), description) as advance:

        def run(task: Task) -> Outcome:
            outcome = function(task)
            advance(1)
            return outcome

        return map_threads(run, tasks)


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """Consecutive (start, stop) pairs of at most `size` that cover `length`."""
    size = max(size, 1)
    return [(start, min(start + size, length)) for start in range(0, length, size)]
