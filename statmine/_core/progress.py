"""A progress bar that only long jobs show."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
_PATIENCE = 2.0  # seconds before the bar appears


@contextmanager
def progress(total: float, description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call, from any thread, with each amount of `total` that gets done.

    Setting the environment variable TQDM_DISABLE to 1 hides the bar.
    """
    due, lock = time.monotonic() + _PATIENCE, threading.Lock()
    done, bar = 0.0, None

    def advance(amount: float) -> None:
        nonlocal done, bar
        with lock:
            done = min(done + amount, total)
            if bar is not None:
                bar.update(done - bar.n)
            elif done < total and time.monotonic() > due:
                from tqdm import tqdm

                layout = "{l_bar}{bar}| {remaining} left"
                bar = tqdm(None, description, total, leave=False, initial=done, bar_format=layout)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def counted(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """The `total` items, with `progress`. A loop that may converge early gives its limit."""
    with progress(total, description) as advance:
        for item in items:
            yield item
            advance(1)
