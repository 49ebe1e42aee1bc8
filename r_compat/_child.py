"""Start, talk to and end the process that holds R."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from pathlib import Path

from r_compat._errors import RError, RUnavailableError
from r_compat._runtime import find_runtime
from r_compat._wire import Message, receive, send

# The child may be another Python, so it takes these two packages from here and nothing else.
_BOOTSTRAP = """
import sys
sys.path.append(sys.argv[1])
import r_compat, statmine
sys.path.pop()
from r_compat._worker import serve
serve()
"""
_LOG_TAIL = 2000


class Child:
    """One R process. Any failure of the conversation ends it."""

    def __init__(self) -> None:
        runtime = find_runtime()
        if not runtime.python.exists():
            raise RUnavailableError(f"R did not start: {runtime.python} is missing.")
        scratch = tempfile.TemporaryDirectory(prefix="r_compat-")
        self._log = Path(scratch.name) / "child.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [runtime.python, "-P", "-c", _BOOTSTRAP, Path(__file__).parents[1]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=runtime.environment | {"TMPDIR": scratch.name},
                start_new_session=True,  # its own group, so that R's subprocesses end with it
            )
        self.close = weakref.finalize(self, _clean_up, self._process, scratch, os.getpid())
        try:
            self.exchange(None, timeout=None)
        except RError as error:
            raise RUnavailableError(f"R did not start. {error}") from None

    @property
    def alive(self) -> bool:
        return self.close.alive

    def exchange(self, request: Message | None, timeout: float | None) -> Message:
        """Send the request, if any, and wait for the next message."""
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(process)

        timer = threading.Timer(timeout or 0, expire)
        try:
            if timeout is not None:
                timer.start()
            if request is not None:
                send(process.stdin, request)
            if sys.platform != "win32":
                # A read would restart after Ctrl-C once polars has installed its signal handler.
                select.select([process.stdout], [], [])
            return receive(process.stdout)
        except (EOFError, BrokenPipeError):
            log = self._log.read_text(encoding="utf-8", errors="replace")[-_LOG_TAIL:]
            self.close()
            cause = f"did not answer within {timeout} s" if expired.is_set() else "ended"
            raise RError(f"R {cause}; its variables are lost.\n{log}".strip()) from None
        except BaseException:
            # After Ctrl-C the answer could still arrive, and be taken for the next one.
            self.close()
            raise
        finally:
            timer.cancel()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _clean_up(
    process: subprocess.Popen[bytes], scratch: tempfile.TemporaryDirectory[str], owner: int
) -> None:
    if os.getpid() != owner:  # a forked copy must leave its parent's R alone
        return
    with contextlib.suppress(BrokenPipeError), process:
        _kill(process)
    scratch.cleanup()
