"""The child process: the only code that imports rpy2. It may run under another Python."""

import ctypes
import os
import platform
import queue
import shutil
import signal
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any

# rpy2 comes first: a C++ runtime loaded by another library can keep libR from loading.
import rpy2.situation
from rpy2 import rinterface
from rpy2.rinterface_lib import callbacks

# isort: split
import numpy as np

from r_compat._console import Console
from r_compat._wire import SECONDS_TO_QUIT, Message, receive, send
from statmine._rformat.form import DTYPES, Form, new_form

_TYPE_NAMES = {
    rinterface.RTYPES.NILSXP: "NULL",
    rinterface.RTYPES.LGLSXP: "logical",
    rinterface.RTYPES.INTSXP: "integer",
    rinterface.RTYPES.REALSXP: "double",
    rinterface.RTYPES.CPLXSXP: "complex",
    rinterface.RTYPES.RAWSXP: "raw",
    rinterface.RTYPES.STRSXP: "character",
    rinterface.RTYPES.VECSXP: "list",
}


class EmbeddedR:
    """Moves forms into and out of the R that lives in this process."""

    def __init__(self, console: Console) -> None:
        self._console = console
        callbacks.consolewrite_print = lambda text: console.written.append(("printed", text))
        callbacks.consolewrite_warnerror = lambda text: console.written.append(("messages", text))
        self._folder = os.getcwd()
        rinterface.initr()
        self._base = rinterface.baseenv
        self._helpers = self._base["new.env"](parent=self._base)
        self._base["sys.source"](str(Path(__file__).with_suffix(".R")), self._helpers)
        self._helpers["finish_files_at_exit"]()
        if sys.platform != "win32":
            _r_integer("R_wait_usec").value = 100_000  # or Sys.sleep would not see an interrupt

    def answer(self, request: Message) -> Message:
        code = self._strings_to_r([request["code"]])
        if request["folder"] != self._folder:  # R follows Python, but its own setwd() lasts too
            os.chdir(request["folder"])
            self._folder = request["folder"]
        if request["stamp"]:
            self._helpers["watch_sources"]()
        try:
            inputs = self._named_list(request["inputs"])
            value, error, warnings = self._evaluate(code, inputs, request["cell"])
            reply: Message = {"warnings": self._strings_from_r(warnings)}
            if len(error):
                reply["error"] = self._strings_from_r(error)[0]
            else:
                reply["value"] = self._from_r(value)
        except (rinterface.embedded.RRuntimeError, RecursionError) as failure:
            reply = {"warnings": [], "error": f"The value could not be converted: {failure}"}
        if request["stamp"]:
            versions = self._helpers["versions"](code)
            reply["versions"] = dict(zip(versions.names, versions, strict=True))
            reply["sourced"] = self._strings_from_r(self._helpers["sourced_files"]())
        for stream, text in self._console.take():
            reply[stream] = reply.get(stream, "") + text
        return reply

    def _evaluate(self, code: Any, inputs: Any, cell: Message | None) -> Any:
        if cell is None:
            return self._helpers["evaluate"](code, inputs)
        settings = cell | {
            "outputs": self._strings_to_r(cell["outputs"]),
            "folder": str(self._console.folder),
        }
        with self._console.streaming():
            return self._helpers["evaluate_cell"](code, inputs, **settings)

    def quit(self) -> None:
        """As at the end of a script: run `.Last` and finalizers, and close files and devices."""
        rinterface.endr(0)

    def _to_r(self, form: Form) -> Any:
        kind, values = form["type"], form["values"]
        if kind == "NULL":
            return rinterface.NULL
        if kind == "character":
            vector = self._strings_to_r(values)
        elif kind == "list":
            vector = rinterface.ListSexpVector([self._to_r(item) for item in values])
        else:
            vector = self._numbers_to_r(kind, values)
        if not form["attributes"]:
            return vector
        return self._helpers["with_attributes"](vector, self._named_list(form["attributes"]))

    def _named_list(self, forms: dict[str, Form]) -> Any:
        items = rinterface.ListSexpVector([self._to_r(form) for form in forms.values()])
        return self._base["names<-"](items, self._strings_to_r(list(forms)))

    def _numbers_to_r(self, kind: str, values: Any) -> Any:
        vector = self._base["vector"](kind, len(values))
        _memory_of(vector, kind)[:] = values
        return vector

    def _strings_to_r(self, values: list[str | None]) -> Any:
        # One buffer: rpy2 converts strings one at a time, which is far slower.
        packed = "".join(f"{value or ''}\0" for value in values).encode()
        missing = [position for position, value in enumerate(values, 1) if value is None]
        return self._helpers["unpack_strings"](
            self._numbers_to_r("raw", np.frombuffer(packed, np.uint8)),
            len(values),
            self._numbers_to_r("integer", missing),
        )

    def _strings_from_r(self, vector: Any) -> list[Any]:
        packed, missing = self._helpers["pack_strings"](vector)
        text = _memory_of(packed, "raw").tobytes().decode(errors="backslashreplace")
        values: list[Any] = text.split("\0")[:-1]
        for position in _memory_of(missing, "integer"):
            values[position - 1] = None
        return values

    def _from_r(self, value: Any) -> Form:
        # Inside a list, a call or a symbol reaches the helpers without being evaluated.
        boxed = rinterface.ListSexpVector([value])
        value = self._base["lapply"](boxed, self._helpers["plain"])[0]
        kind = _TYPE_NAMES.get(value.typeof, "opaque")
        if kind == "NULL":
            return new_form(kind, [])
        if kind == "opaque":
            text = self._base["lapply"](boxed, self._helpers["describe"])[0]
            return new_form(kind, self._strings_from_r(text))
        if kind == "character":
            values: Any = self._strings_from_r(value)
        elif kind == "list":
            values = [self._from_r(item) for item in value]
        else:
            values = _memory_of(value, kind).copy()
        found = self._helpers["attributes_of"](value)
        names = self._strings_from_r(found.names) if len(found) else []
        attributes = {name: self._from_r(item) for name, item in zip(names, found, strict=True)}
        return new_form(kind, values, attributes)


def _r_integer(name: str) -> ctypes.c_int:
    """One of the variables of R's C interface."""
    library = rpy2.situation.get_rlib_path(rinterface.openrlib.R_HOME, platform.system())
    return ctypes.c_int.in_dll(ctypes.CDLL(library), name)


def _memory_of(vector: Any, kind: str) -> Any:
    """R's own storage of an atomic vector, as a flat array."""
    dtype = np.dtype(DTYPES[kind])
    if not len(vector):
        return np.empty(0, dtype)
    start = vector._R_GET_PTR(vector.__sexp__._cdata)
    memory = rinterface.openrlib.ffi.buffer(start, len(vector) * dtype.itemsize)
    return np.frombuffer(memory, dtype)


def _listen(
    pipe: IO[bytes],
    requests: "queue.SimpleQueue[Message | None]",
    busy: threading.Event,
    scratch: str,
) -> None:
    """Pass requests on. When the parent has gone, an idle R quits, and a busy one ends at once."""
    try:
        stop = _r_integer("UserBreak" if sys.platform == "win32" else "R_interrupts_pending")
        while True:
            request = receive(pipe)
            stop.value = "interrupt" in request  # one that came too late must not stop the next
            if "interrupt" not in request:
                busy.set()
                requests.put(request)
    finally:
        if not busy.is_set():
            requests.put(None)
            time.sleep(SECONDS_TO_QUIT)
        _end(scratch)


def _end(scratch: str) -> None:
    """Leave nothing behind, since the parent may not be there to clean up."""
    shutil.rmtree(scratch, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def serve(scratch: str) -> None:
    # The pipes move to private descriptors, where nothing that R reads or prints can touch them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
    busy = threading.Event()
    threading.Thread(target=_listen, args=(incoming, requests, busy, scratch), daemon=True).start()
    r = EmbeddedR(Console(outgoing, Path(scratch)))
    send(outgoing, {})
    for request in iter(requests.get, None):
        reply = r.answer(request)
        busy.clear()
        send(outgoing, reply)
    try:
        r.quit()
    finally:
        _end(scratch)
