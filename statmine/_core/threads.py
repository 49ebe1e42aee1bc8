"""One thread pool for kernels that release the GIL.

numba's own parallel layers can abort the process when called from two threads or after a fork.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from statmine._core.errors import InputError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    """The cores that this process may use, unless STATMINE_THREADS says otherwise."""
    if chosen := os.environ.get("STATMINE_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"STATMINE_THREADS is {chosen!r}; it must be 1 or more.")
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Pool:
    """Threads that run what they are offered.

    A `ThreadPoolExecutor` takes twice as long to hand a task over and back, which is most of what a
    second core saves on the tasks of a quarter of a millisecond that a long FFT is made of.
    """

    def __init__(self) -> None:
        self._offers: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._size = 0

    def offer(self, calls: list[Callable[[], None]]) -> None:
        while self._size < len(calls):
            self._size += 1
            Thread(target=self._serve, name="statmine", daemon=True).start()
        for call in calls:
            self._offers.put(call)

    def _serve(self) -> None:
        while True:
            self._offers.get()()


@cache
def _pool(process: int) -> _Pool:
    """A pool per process, because a forked child inherits the pool but not its threads."""
    return _Pool()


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
    errors: list[BaseException] = []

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

    def help_out(ticket: Lock) -> None:
        if ticket.acquire(blocking=False):
            try:
                work()
            except BaseException as error:
                errors.append(error)
            finally:
                ticket.release()

    tickets = [Lock() for _ in range(min(thread_count(), len(waiting)) - 1)]
    try:
        _pool(os.getpid()).offer([partial(help_out, ticket) for ticket in tickets])
        work()
    finally:
        for ticket in tickets:  # waits for a helper that has begun, and turns away any other
            ticket.acquire()
    if errors:
        raise errors[0]
    return outcomes


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """Consecutive (start, stop) pairs of at most `size` that cover `length`."""
    size = max(size, 1)
    return [(start, min(start + size, length)) for start in range(0, length, size)]
