"""Recognise a call's inputs without storing them.

Everything but the magnitudes of doubles is hashed. Those are summarised by a few weighted sums of
their logarithms, which a last-bit difference between platforms barely moves; a hash of rounded
values would flip whenever one of them lay beside a rounding boundary.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from statmine._rformat.form import DTYPES, NA_REAL, Form, has_payload

Fingerprint = dict[str, Any]

_PROJECTIONS = 3
_RELATIVE_NOISE = 1e-12
_OF_CODE = "code:"
# Quoted text and %operators% are matched only so that a # inside one is passed over.
_QUOTED_OR_LINE_END = re.compile(
    rb"""(?P<kept>
          [rR](?P<quote>["'])(?P<dashes>-*)(?:\(.*?\)|\[.*?\]|\{.*?\})(?P=dashes)(?P=quote)
        | (?P<mark>["'`])(?:\\.|[^\\])*?(?P=mark)
        | %[^%\n]*%
        | [ \t]++(?![\#\n])
    ) | (?:[ \t]*+(?:\#[^\n]*+)?\n[ \t]*+)++""",
    re.VERBOSE | re.DOTALL,
)


def fingerprint(form: Form) -> Fingerprint:
    digest = hashlib.sha256()
    logs = [np.empty(0)]

    def visit(node: Form) -> None:
        kind, values = node["type"], node["values"]
        digest.update(json.dumps([kind, len(values), sorted(node["attributes"])]).encode())
        if kind in {"double", "complex"}:
            doubles = np.ascontiguousarray(values).view(np.float64)
            digest.update(_categories(doubles).tobytes())
            logs.append(np.log(np.abs(doubles[np.isfinite(doubles) & (doubles != 0)])))
        elif kind in DTYPES:
            digest.update(values.astype("<i4").tobytes())
        elif kind == "list":
            for item in values:
                visit(item)
        else:
            digest.update(json.dumps(values).encode())
        for name in sorted(node["attributes"]):
            visit(node["attributes"][name])

    visit(form)
    found: Fingerprint = {"sha256": digest.hexdigest()[:32]}
    if (joined := np.concatenate(logs)).size:
        # RandomState, because NumPy promises never to change its stream.
        weights = np.random.RandomState(0).uniform(-1, 1, (_PROJECTIONS, joined.size))
        found["sketch"] = ((weights * joined).sum(axis=1) / np.sqrt(joined.size)).tolist()
    return found


def source_digest(path: Path) -> str | None:
    """Of an R file without its comments, blank lines and indentation; None if there is no file."""
    if not path.is_file():
        return None
    code = _QUOTED_OR_LINE_END.sub(lambda found: found["kept"] or b"\n", b"\n%b\n" % _lines(path))
    return _OF_CODE + _digest(code)


def same_source(path: Path, digest: str | None) -> bool:
    """References of format 1 know a file by its whole text."""
    if digest and not digest.startswith(_OF_CODE) and path.is_file():
        return _digest(_lines(path)) == digest
    return source_digest(path) == digest


def _lines(path: Path) -> bytes:
    """With one kind of line ending, since git may change them between platforms."""
    return b"\n".join(path.read_bytes().splitlines())


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:32]


def same_input(one: Fingerprint, other: Fingerprint) -> bool:
    return one["sha256"] == other["sha256"] and np.allclose(
        one.get("sketch", 0), other.get("sketch", 0), rtol=0, atol=_RELATIVE_NOISE
    )


def _categories(doubles: Any) -> Any:
    tests = [has_payload(doubles, NA_REAL), np.isnan(doubles), np.isinf(doubles), doubles == 0]
    return (np.select(tests, [1, 2, 3, 4]) + 8 * (doubles < 0)).astype(np.uint8)
