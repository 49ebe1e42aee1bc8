"""The typed form to R's serialization, in version 2, which every R since 2.3 reads."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from statmine._rformat import parse
from statmine._rformat.form import Form, new_form
from statmine._rformat.streams import ASCII, CHARACTER, NULL, STRING, UTF8, VECTORS

_HEADER = b"X\n" + struct.pack(">3i", 2, 0x040500, 0x020300)  # the format, its writer, its oldest R
_CODES = {kind: code for code, kind in VECTORS.items()}
_CODES |= {"character": CHARACTER, "list": parse.LIST}
_S4 = 25 | 1 << 16  # the type, and the flag that `isS4` reads
_WORD, _TWO_WORDS = struct.Struct(">i").pack, struct.Struct(">2i").pack


def serialize(form: Form) -> Iterator[Any]:
    """The file's bytes, in pieces."""
    yield _HEADER
    yield from _item(form)


def _item(form: Form) -> Iterator[Any]:
    if form["type"] == "NULL":
        yield _WORD(NULL)
        return
    if form["type"] not in {*_CODES, "S4"}:  # a list from R may remember a call or an environment
        form = new_form("character", form["values"])
    kind, values, attributes = form["type"], form["values"], form["attributes"]
    flags = parse.HAS_ATTRIBUTES * bool(attributes) | parse.IS_OBJECT * ("class" in attributes)
    size = len(values)
    if kind == "S4":  # it has only its slots, which are attributes
        yield _WORD(_S4 | flags)
    else:
        yield _WORD(_CODES[kind] | flags)
        yield _WORD(size) if size < 2**31 else struct.pack(">iq", -1, size)
    if kind == "list":
        for item in values:
            yield from _item(item)
    elif kind == "character":
        yield b"".join(map(_string, values))
    elif kind != "S4":
        yield np.ascontiguousarray(values, values.dtype.newbyteorder(">")).view(np.uint8).data
    for name, value in attributes.items():
        yield _TWO_WORDS(parse.PAIRLIST | parse.HAS_TAG, parse.SYMBOL) + _string(name)
        yield from _item(value)
    if attributes:
        yield _WORD(NULL)


def _string(text: str | None) -> bytes:
    if text is None:
        return _TWO_WORDS(STRING, -1)
    encoded = text.encode()
    return _TWO_WORDS(STRING | (ASCII if text.isascii() else UTF8), len(encoded)) + encoded
