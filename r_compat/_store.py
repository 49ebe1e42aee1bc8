"""Reference files: R's recorded answers to one test, as versioned JSON."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from r_compat._wire import Message
from statmine._core.files import replacing
from statmine._rformat.form import DTYPES, NA_INTEGER, NA_REAL, Form, has_payload

FORMAT_VERSION = 2
_LINE_WIDTH = 160


class ReferenceFileError(Exception):
    """A reference is missing, stale, unreadable, or no longer what R says."""


def read_calls(path: Path) -> list[Message]:
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] not in range(1, FORMAT_VERSION + 1):
            raise ReferenceFileError(
                f"{path} has format {stored['format']}, and this r_compat reads up to "
                f"{FORMAT_VERSION}. Upgrade statmine."
            )
        return [_convert(call, "".join, _form_from_json) for call in stored["calls"]]
    except (ValueError, KeyError, TypeError) as error:
        raise ReferenceFileError(f"{path} is damaged ({error!r}). Record it again.") from error


def write_calls(path: Path, test: str, calls: list[Message]) -> None:
    stored = [_convert(call, lambda code: code.splitlines(True), _form_to_json) for call in calls]
    # The formats differ only in the digests of sources, so a file with none suits every reader.
    version = FORMAT_VERSION if any("sources" in call for call in calls) else 1
    text = _layout({"format": version, "test": test, "calls": stored}, "")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8", newline="\n")


def _convert(call: Message, convert_code: Any, convert_value: Any) -> Message:
    converted = call | {"code": convert_code(call["code"])}
    return converted | {"value": convert_value(call["value"])} if "value" in call else converted


def _form_to_json(form: Form) -> dict[str, Any]:
    """``{type: values, attribute: ...}``, with null for NA, and text for NaN and infinities."""
    kind, values = form["type"], form["values"]
    if kind == "list":
        values = [_form_to_json(item) for item in values]
    elif kind in {"double", "complex"}:
        doubles = np.ascontiguousarray(values).view(np.float64)
        values = [
            None if missing else value if math.isfinite(value) else repr(value)
            for value, missing in zip(doubles.tolist(), has_payload(doubles, NA_REAL), strict=True)
        ]
    elif kind in DTYPES:
        values = [None if value == NA_INTEGER else value for value in values.tolist()]
    attributes = {name: _form_to_json(item) for name, item in form["attributes"].items()}
    return {kind: values} | ({"attributes": attributes} if attributes else {})


def _form_from_json(node: dict[str, Any]) -> Form:
    (kind,) = node.keys() - {"attributes"}
    values = node[kind]
    if kind == "list":
        values = [_form_from_json(item) for item in values]
    elif kind in {"double", "complex"}:
        doubles = [NA_REAL if value is None else float(value) for value in values]
        values = np.array(doubles, np.float64).view(DTYPES[kind])
    elif kind in DTYPES:
        values = np.array([NA_INTEGER if v is None else v for v in values], DTYPES[kind])
    attributes = {name: _form_from_json(item) for name, item in node.get("attributes", {}).items()}
    return {"type": kind, "values": values, "attributes": attributes}


def _layout(node: Any, indent: str) -> str:
    """JSON with short values on one line and long vectors wrapped, so that diffs stay readable."""
    flat = json.dumps(node, ensure_ascii=False)
    if len(indent) + len(flat) <= _LINE_WIDTH or not isinstance(node, dict | list) or not node:
        return flat
    inner = indent + " "
    if isinstance(node, dict):
        lines = [f"{json.dumps(key)}: {_layout(item, inner)}" for key, item in node.items()]
    else:
        items = [_layout(item, inner) for item in node]
        per_line = 1 if isinstance(node[0], dict) else max(1, _LINE_WIDTH * len(node) // len(flat))
        lines = [", ".join(items[i : i + per_line]) for i in range(0, len(items), per_line)]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{flat[-1]}"
