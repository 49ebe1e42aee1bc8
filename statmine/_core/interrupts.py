"""Ctrl-C inside numba, which would lose it while compiling, and disguise it in a kernel."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from numba.core import event
from numba.core.registry import CPUDispatcher


class _HeldInterrupt(event.Listener):
    """Stands in for the signal's handler, and calls it between two of the compiler's passes.

    LLVM calls back into Python, and its objects have finalisers. Python discards an exception that
    is raised in either.
    """

    def __init__(self, handler: Callable[[int, FrameType | None], Any]) -> None:
        self.handler, self.waiting = handler, False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.waiting = True

    def deliver(self) -> None:
        if self.waiting and threading.current_thread() is threading.main_thread():
            self.waiting = False
            self.handler(signal.SIGINT, None)

    def on_start(self, started: event.Event) -> None:
        self.deliver()

    def on_end(self, ended: event.Event) -> None:
        """Another pass starts soon, or else compiling ends."""


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    handler = signal.getsignal(signal.SIGINT)
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or not callable(handler) or isinstance(handler, _HeldInterrupt):
        yield
        return
    held = _HeldInterrupt(handler)
    try:
        signal.signal(signal.SIGINT, held)
        with event.install_listener("numba:run_pass", held):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        held.deliver()


class Interruptible(CPUDispatcher):
    """A kernel from which Ctrl-C always arrives as KeyboardInterrupt."""

    def compile(self, sig: Any) -> Any:
        with _holding_interrupts():
            return super().compile(sig)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except SystemError as error:  # the signal was handled as the returned arrays were built
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise
