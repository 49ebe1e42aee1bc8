"""Start, talk to and end the process that holds R."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, cast

from r_compat._errors import RError, RUnavailableError
from r_compat._runtime import find_runtime
from r_compat._wire import SECONDS_TO_QUIT, Message, receive, send

# The child may be another Python, so it takes these two packages from here and nothing else.
_BOOTSTRAP = """
import sys
sys.path.append(sys.argv[1])
import r_compat, statmine
sys.path.pop()
from r_compat._worker import serve
serve(sys.argv[2])
"""
_LOG_TAIL = 2000
_SECONDS_TO_STOP = 2
_STILL_BUSY = "R has not stopped yet. Interrupt again to end it, which loses its variables.\n"

Show = Callable[[Message], None]


class Child:
    """One R process. Any failure of the conversation ends it."""

    def __init__(self) -> None:
        runtime = find_runtime()
        if not runtime.python.exists():
            raise RUnavailableError(f"R did not start: {runtime.python} is missing.")
        scratch = tempfile.mkdtemp(prefix="r_compat-")
        self._log = Path(scratch) / "child.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [runtime.python, "-P", "-c", _BOOTSTRAP, Path(__file__).parents[1], scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=runtime.environment | {"TMPDIR": scratch},
                start_new_session=True,  # its own group, so that R's subprocesses end with it
            )
        self.close = weakref.finalize(self, _clean_up, self._process, scratch)
        _RUNNING.add(self)
        try:
            self.exchange(None, timeout=None)
        except RError as error:
            raise RUnavailableError(f"R did not start ({runtime.origin}). {error}") from None

    @property
    def alive(self) -> bool:
        return self.close.alive

    def disown(self) -> None:
        """In a forked copy: let go of the parent's R, which must see its pipes close with it."""
        if self.close.detach():
            _INHERITED.append(self)
            with open(os.devnull, "r+b") as nowhere:
                for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                    os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)

    def exchange(
        self, request: Message | None, timeout: float | None, show: Show | None = None
    ) -> Message:
        """Send the request, if any, and wait for the reply.

        With `show`, which gets the output that comes before it, Ctrl-C first asks R to stop.
        """
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        expired, interrupted = threading.Event(), threading.Event()
        incoming = cast(IO[bytes], _Unbuffered(process.stdout))

        def expire() -> None:
            expired.set()
            _kill(process)

        timer = threading.Timer(timeout or 0, expire)
        try:
            if timeout is not None:
                timer.start()
            if request is not None:
                send(process.stdin, request)
            if show is None:
                return receive(incoming)
            with _asking_to_stop(process.stdin, interrupted, show):
                while "output" in (reply := receive(incoming)):
                    show(reply)
        except (EOFError, BrokenPipeError):
            log = self._log.read_text(encoding="utf-8", errors="replace")[-_LOG_TAIL:]
            _kill(process)
            self.close()
            cause = f"did not answer within {timeout} s" if expired.is_set() else "ended"
            raise RError(f"R {cause}; its variables are lost.\n{log}".strip()) from None
        except BaseException:
            # After Ctrl-C the answer could still arrive, and be taken for the next one.
            _kill(process)
            self.close()
            raise
        finally:
            timer.cancel()
        if interrupted.is_set():
            raise KeyboardInterrupt
        return reply


class _Unbuffered:
    """A pipe that reads no further than it is asked, so that `select` knows of all that waits."""

    def __init__(self, pipe: Any) -> None:
        self._raw = pipe.raw

    def readinto(self, buffer: Any) -> int:
        view, filled = memoryview(buffer), 0
        while filled < len(view):
            if sys.platform != "win32":
                # A read would restart after Ctrl-C once polars has installed its signal handler.
                select.select([self._raw], [], [])
            if not (count := self._raw.readinto(view[filled:])):
                break
            filled += count
        return filled


@contextlib.contextmanager
def _asking_to_stop(pipe: IO[bytes], interrupted: threading.Event, show: Show) -> Iterator[None]:
    """The first Ctrl-C goes to R, and raises nothing that could cut a message in two."""
    if threading.current_thread() is not threading.main_thread():  # only it gets signals
        yield
        return
    advice = threading.Timer(
        _SECONDS_TO_STOP, show, [{"output": "messages", "content": _STILL_BUSY}]
    )

    def interrupt(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()
        send(pipe, {"interrupt": True})
        advice.start()

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        advice.cancel()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _clean_up(process: subprocess.Popen[bytes], scratch: str) -> None:
    """An idle R takes the end of its input as the sign to quit, which completes its open files."""
    assert process.stdin is not None
    with contextlib.suppress(BrokenPipeError, subprocess.TimeoutExpired), process:
        try:
            process.stdin.close()
            process.wait(SECONDS_TO_QUIT)
        finally:
            _kill(process)
            shutil.rmtree(scratch, ignore_errors=True)


_RUNNING: weakref.WeakSet[Child] = weakref.WeakSet()
# Never collected: closing a pipe would wait for a lock that one of the parent's threads may hold.
_INHERITED: list[Child] = []


def _disown_all() -> None:
    for child in _RUNNING:
        child.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
