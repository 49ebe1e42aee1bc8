"""A conversation with R."""

import os
import re
import sys
import threading
import warnings
from typing import Any, Self

from r_compat._child import Child, Show
from r_compat._errors import RError, RWarning
from r_compat._wire import Message
from statmine._rformat.encode import encode_inputs
from statmine._rformat.form import Form
from statmine._rformat.values import decode

SOURCE = "base::source(.path, encoding = 'UTF-8'); NULL"
_NO_PACKAGE = re.compile(r"there is no package called [‘']([\w.]+)[’']")


class RSession:
    """R in a child process, called like a function: ``r("mean(x)", x=[1, 2, 3])``.

    Keyword arguments become R variables, and travel as values, never as code. Variables last
    until the session closes. A call returns the value of its last statement, or None if that is
    an assignment. R's errors raise `RError`, and its warnings are issued as `RWarning`.

    A crash, Ctrl-C or a call longer than `timeout` seconds ends only the child; the next call
    starts a new R. A forked process starts its own R too, without the parent's variables.
    """

    def __init__(self, *, timeout: float | None = None) -> None:
        self.timeout = timeout
        self._child: Child | None = None
        self._turns: dict[int, threading.Lock] = {}

    def __call__(self, code: str, /, **inputs: Any) -> Any:
        return deliver(self.ask(code, encode_inputs(inputs)))

    def source(self, path: str | os.PathLike[str]) -> None:
        """Run an R file."""
        deliver(self.ask(SOURCE, encode_inputs({".path": os.path.abspath(path)})))

    def ask(
        self,
        code: str,
        inputs: dict[str, Form],
        *,
        stamp: bool = False,
        cell: tuple[Message, Show] | None = None,
    ) -> Message:
        """R's reply in typed form; with `stamp`, also the packages and the files that it used.

        A notebook's `cell` has its settings, and a function that shows output as it comes.
        """
        settings, show = cell or (None, None)
        # A lock for each process: a fork may copy one that another thread holds.
        with self._turns.setdefault(os.getpid(), threading.Lock()):
            request = {"code": code, "inputs": inputs, "stamp": stamp, "folder": os.getcwd()}
            return self._running_child().exchange(request | {"cell": settings}, self.timeout, show)

    def close(self) -> None:
        """Have R quit, which completes its plots and files. The next call starts a new R."""
        if self._child is not None:
            self._child.close()

    def __enter__(self) -> Self:
        self._running_child()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _running_child(self) -> Child:
        if self._child is None or not self._child.alive:
            self._child = Child()
        return self._child


def deliver(reply: Message) -> Any:
    """Act out a reply, live or stored: print, warn, then raise or return."""
    sys.stdout.write(reply.get("printed", ""))
    sys.stderr.write(reply.get("messages", ""))
    for warning in dict.fromkeys(reply.get("warnings", [])):
        warnings.warn(_with_remedy(warning), RWarning, stacklevel=3)
    if "error" in reply:
        raise RError(_with_remedy(reply["error"]))
    return decode(reply["value"])


def _with_remedy(message: str) -> str:
    if missing := _NO_PACKAGE.search(message):
        return f"{message}\nAdd it to the managed R with `python -m r_compat setup {missing[1]}`."
    return message
