"""Run a user's .R or .Rmd file under the watcher."""

import os
import re
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from r_compat._errors import RError
from r_compat._map import entries
from r_compat._map._outside import PLUMBING
from r_compat._port.call import Call, members, read_form
from r_compat._session import RSession, deliver
from statmine._core.errors import InputError
from statmine._rformat.encode import encode_inputs
from statmine._rformat.form import Form, attribute

SOURCES = [
    str(Path(__file__).with_name(f"{name}.R"))
    for name in ("spy", "sites", "record", "operators", "watch")
]
# The watcher stands on base R alone, and leaves nothing in the global environment.
RUN = """
base::local(envir = base::new.env(parent = base::baseenv()), {
  job <- globalenv()$.job
  for (file in job$sources) eval(parse(file, keep.source = FALSE))
  run_script(job$lines, job$path, job$settings)
})
"""
_DOCUMENTS = {".rmd", ".qmd"}
_FENCE = re.compile(r"[\s>]*(```+)\s*(?:\{(\w+)(.*)\})?.*")
_INLINE = re.compile(r"`r ([^`]+)`")


@dataclass(frozen=True)
class Run:
    """What R did. `counts` has the number of calls at each site."""

    calls: list[Call]
    counts: dict[str, int]
    unseen: dict[str, Any]
    error: str = ""
    output: str = ""
    passed_errors: Sequence[str] = ()


def linked(records: list[Form]) -> list[Call]:
    calls: dict[int, Call] = {}
    for record in records:
        call = Call(record, calls.get)
        calls[call.id] = call
    return list(calls.values())


def watch(path: Path, session: RSession, repeats: int, *, forgiving: bool = False) -> Run:
    """With `forgiving`, the script goes on after an error."""
    lines, may_fail = read_script(path)
    with tempfile.TemporaryDirectory(prefix="r_compat-port-") as records:
        settings = map_settings() | {
            "repeats": repeats,
            "forgiving": np.array(range(len(lines) + 1) if forgiving else may_fail, int),
            "folder": _working_folder(path, lines),
            "records": records,
            "shares": True,
        }
        job = {"sources": SOURCES, "lines": lines or [""], "path": path.name, "settings": settings}
        output = ""
        try:
            reply = session.ask(RUN, encode_inputs({".job": job}))
            output = reply.pop("printed", "")
            with warnings.catch_warnings(action="ignore"):
                outcome = deliver(reply | {"messages": ""})
        except RError as error:  # R crashed or ran out of time, but its records are on disk
            outcome = {"error": str(error), "line": None, "counts": {}, "unseen": {}}
        calls = linked(_read_records(Path(records)))
    counts, unseen = dict(outcome["counts"]), dict(outcome["unseen"])
    passed = list(map(_failure, outcome.get("passed", ())))
    return Run(calls, counts, unseen, _failure(outcome), output, passed)


def _read_records(folder: Path) -> list[Form]:
    """With the fits and large values that were saved apart put back in their places."""
    records = {file.name: read_form(file) for file in sorted(folder.glob("*.rds"))}

    @cache
    def large(name: str) -> Form:
        return members(records[name])["result"] if name in records else read_form(folder / name)

    for record in records.values():
        for argument in members(record).get("arguments", {"values": []})["values"]:
            for position, part in enumerate(argument["values"]):
                if "saved_apart" in attribute(part, "class"):
                    argument["values"][position] = large(part["values"][0])
    return list(records.values())


def _failure(outcome: Any) -> str:
    if not outcome["error"]:
        return ""
    message = outcome["error"]
    if missing := re.search(r"there is no package called [‘']([\w.]+)", message):
        message += f"\nAdd it to the managed R with `python -m r_compat setup {missing[1]}`."
    return f"line {outcome['line']}: {message}" if outcome["line"] else message


def map_settings() -> dict[str, Any]:
    functions = sorted({name for entry in entries() if not entry.quiet for name in entry.names})
    asks: dict[str, set[str]] = {}
    for entry in entries():
        for name in entry.names:
            asks.setdefault(name, set()).update(entry.asks, (f.ask for f in entry.fields if f.ask))
    return {
        "functions": functions,
        "mapped": sorted({name.partition("::")[2] for name in functions}),
        "plumbing": PLUMBING,
        "asks": {name: sorted(codes) for name, codes in asks.items() if codes},
    }


def read_script(path: Path) -> tuple[list[str], list[int]]:
    """The R code, line for line, and the lines on which an error does not end the run."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{str(path)!r} is not UTF-8 text. Save it in that encoding.") from None
    return _chunks(lines) if path.suffix.lower() in _DOCUMENTS else (lines, [])


def _chunks(lines: list[str]) -> tuple[list[str], list[int]]:
    code = [""] * len(lines)
    forgiving: list[int] = []
    fence, language, options, start = "", "", "", 0
    for number, line in enumerate(lines):
        mark = _FENCE.fullmatch(line)
        if not fence and mark:
            fence, language, options, start = mark[1], mark[2] or "", mark[3] or "", number + 1
        elif not fence:
            code[number] = "; ".join(f"invisible({inline})" for inline in _INLINE.findall(line))
        elif mark and len(mark[1]) >= len(fence) and not mark[2]:
            fence, body = "", lines[start:number]
            is_set = _option_reader(options, body)
            if language.lower() == "r" and not is_set("eval", "F"):
                code[start:number] = body
                forgiving += range(start + 1, number + 1) if is_set("error", "T") else []
    return code, forgiving


def _option_reader(header: str, body: list[str]) -> Callable[[str, str], Any]:
    text = " ".join([header, *(line for line in body if line.lstrip().startswith("#|"))])
    words = {"F": "F|FALSE|false", "T": "T|TRUE|true"}
    return lambda name, value: re.search(rf"\b{name}\s*[=:]\s*({words[value]})\b", text)


def _working_folder(path: Path, lines: list[str]) -> str:
    """The script's own, as for knitr, unless it names files that only the current folder has."""
    own, current = path.absolute().parent, Path.cwd()
    names = set(re.findall(r"""["']([^"'\0]{1,200}\.\w{1,8})["']""", "\n".join(lines)))
    found = [sum(os.path.isfile(folder / name) for name in names) for folder in (own, current)]
    return str(current if found[1] > found[0] else own)
