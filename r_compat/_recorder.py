"""What the `r` fixture does with a call: replay it, check it against live R, or record it."""

import os
from pathlib import Path
from typing import Any

from r_compat._compare import Tolerance, assert_matches
from r_compat._fingerprint import fingerprint, same_input, same_source, source_digest
from r_compat._session import SOURCE, RSession, deliver
from r_compat._store import ReferenceFileError, read_calls, write_calls
from r_compat._wire import Message
from statmine._rformat.encode import encode_inputs
from statmine._rformat.form import Form

DRIFT = Tolerance(rtol=1e-7, atol=1e-10, why="R's own rounding differs between processors")
_REMEDY = "Record it with `pytest --r=record`."
# An answer must not depend on which tests ran before, and an attached package can mask anything.
_FRESH_START = """
base::rm(list = base::ls(all.names = TRUE))
base::local(envir = base::new.env(parent = base::baseenv()), {
  usual <- paste0("package:", c("base", "methods", getOption("defaultPackages")))
  for (name in setdiff(search(), c(".GlobalEnv", "Autoloads", usual))) {
    suppressWarnings(detach(name, character.only = TRUE, force = TRUE))
  }
})
"""


class Recorder:
    """The calls of one test, matched in order with those in its reference file."""

    def __init__(self, test: str, root: Path, path: Path, mode: str, session: RSession) -> None:
        self._root = root.resolve()
        self._test, self._path, self._mode, self._session = test, path, mode, session
        self._stored = read_calls(path) if mode != "record" and path.exists() else []
        self._calls: list[Message] = []

    def __call__(self, code: str, /, **inputs: Any) -> Any:
        __tracebackhide__ = True
        forms = encode_inputs(inputs)
        return deliver(self._reply(code, forms, forms))

    def source(self, path: str | os.PathLike[str]) -> None:
        """Run an R file. A change to its code makes the reference stale."""
        __tracebackhide__ = True
        forms = encode_inputs({".path": os.path.abspath(path)})
        deliver(self._reply(SOURCE, forms, encode_inputs({".path": self._relative(path)})))

    def _relative(self, path: str | os.PathLike[str]) -> str:
        return Path(os.path.relpath(Path(path).resolve(), self._root)).as_posix()

    def _reply(self, code: str, forms: dict[str, Form], identity: dict[str, Form]) -> Message:
        """R's answer given `forms`. The reference knows the call by its code and `identity`."""
        __tracebackhide__ = True
        call: Message = {"code": code, "inputs": {k: fingerprint(v) for k, v in identity.items()}}
        if self._mode == "record":
            reply = self._ask_r(code, forms)
        else:
            reply = self._stored_reply(call)
            if self._mode == "check":
                stored, reply = reply, self._ask_r(code, forms)
                self._check_drift(stored, reply)
        if files := [Path(file) for file in reply.get("sourced", [])]:
            call["sources"] = {self._relative(file): source_digest(file) for file in files}
        kept = {key: reply[key] for key in ("versions", "warnings", "error") if reply.get(key)}
        self._calls.append(call | kept | ({} if "error" in reply else {"value": reply["value"]}))
        return reply

    def finish(self, passed: bool) -> None:
        """Save what was recorded, or make sure that no stored call was left unasked."""
        if self._mode == "record":
            # A test that fails halfway must not cost the answers that it did not reach.
            if self._calls and (passed or not self._holds_more_than_recorded()):
                write_calls(self._path, self._test, self._calls)
            elif passed:
                self._path.unlink(missing_ok=True)
        elif passed and len(self._calls) < len(self._stored):
            raise ReferenceFileError(f"{self._path} holds calls that were not made. {_REMEDY}")

    def _holds_more_than_recorded(self) -> bool:
        return self._path.exists() and len(read_calls(self._path)) > len(self._calls)

    def _ask_r(self, code: str, forms: dict[str, Form]) -> Message:
        if not self._calls:
            self._session.ask(_FRESH_START, {})
        return self._session.ask(code, forms, stamp=True)

    def _stored_reply(self, call: Message) -> Message:
        __tracebackhide__ = True
        if len(self._calls) >= len(self._stored):
            raise ReferenceFileError(f"{self._path} has no answer to `{call['code']}`. {_REMEDY}")
        stored = self._stored[len(self._calls)]
        if stored["code"] != call["code"]:
            raise ReferenceFileError(
                f"{self._path} is stale: it answers `{stored['code']}`, "
                f"not `{call['code']}`. {_REMEDY}"
            )
        old, new = stored["inputs"], call["inputs"]
        for name in sorted(old.keys() | new.keys()):
            if name not in old or name not in new or not same_input(old[name], new[name]):
                raise ReferenceFileError(
                    f"{self._path} is stale: the input `{name}` has changed. {_REMEDY}"
                )
        for name, digest in stored.get("sources", {}).items():
            if not same_source(self._root / name, digest):
                raise ReferenceFileError(f"{self._path} is stale: {name} has changed. {_REMEDY}")
        return stored

    def _check_drift(self, stored: Message, live: Message) -> None:
        __tracebackhide__ = True
        try:
            assert_matches(_outcome(stored), _outcome(live), DRIFT)
        except AssertionError as difference:
            raise ReferenceFileError(
                f"R's answer to `{stored['code']}` has drifted from {self._path} "
                f"(recorded with {stored.get('versions')}, now {live['versions']}). "
                f"Below, 'Python' is the stored value.\n{difference}"
            ) from None


def _outcome(reply: Message) -> Message:
    return {"error": reply["error"]} if "error" in reply else _comparable(reply["value"])


def _comparable(form: Form) -> Message:
    kind, values = form["type"], form["values"]
    if kind == "list":
        values = {position: _comparable(item) for position, item in enumerate(values)}
    return {kind: values} | {name: _comparable(item) for name, item in form["attributes"].items()}
