"""R's serialization, versions 2 and 3, to the typed form. Nothing in it is evaluated.

Each item starts with a word of flags, whose lowest byte is its type ("R Internals", Serialization
Formats). An item that holds others is read by a generator, which yields what `_start` gives for
each and is sent its form. So a formula of thousands of terms needs no recursion.
"""

import codecs
from collections.abc import Callable, Generator
from typing import IO, Any

import pyarrow as pa

from statmine._core.errors import InputError
from statmine._rformat import altrep
from statmine._rformat.form import Form, attribute, is_frame, new_form, quiet_na
from statmine._rformat.streams import (
    ALTREP,
    ASCII,
    BYTES,
    CHARACTER,
    LATIN1,
    MANY,
    NULL,
    STRING,
    UTF8,
    VECTORS,
    BinaryStream,
    DamagedError,
    open_stream,
)

Reading = Generator[Any, Any, Any]

MOST_DEPTH = 20_000
SYMBOL, PAIRLIST, LIST = 1, 2, 19
IS_OBJECT, HAS_ATTRIBUTES, HAS_TAG = 1 << 8, 1 << 9, 1 << 10

_CALL, _EXPRESSION, _BYTECODE, _REFERENCE = 6, 20, 21, 255
_CELLS = {PAIRLIST: "", 3: "<function>", 5: "<promise>", _CALL: "<call>", 17: "<...>"}
_CONSTANTS = dict.fromkeys([241, 242, 250, 253], "<environment>") | {251: "", 252: "<unbound>"}
# In bytecode, a call's cells have codes of their own.
_CELLS_WITH_ATTRIBUTES, _SHARED_CELL, _FIRST_SHARED_CELL = (239, 240), 243, 244
_NULL_SLOT = "\x01NULL\x01"
_NOTHING = new_form("NULL", [])


def parse(file: IO[bytes], encoding: str | None = None) -> tuple[Form, bool]:
    """The file's content, and whether that is a list of the objects of a workspace.

    `encoding` is that of strings which declare none, in place of the one that the file names.
    """
    stream, is_workspace = open_stream(file)
    form = _Parser(stream, encoding).read()
    stream.peek(1)  # a compressed file's checksum is tested at its end
    if not is_workspace:
        return form, False
    if form["type"] == "NULL":
        return new_form("list", [], {"names": new_form("character", [])}), True
    if form["type"] != "list" or len(attribute(form, "names")) != len(form["values"]):
        raise DamagedError("its objects have no names")
    return form, True


def _opaque(text: str, attributes: dict[str, Form] | None = None) -> Form:
    return new_form("opaque", [text], attributes)


class _Parser:
    def __init__(self, stream: Any, encoding: str | None) -> None:
        self._stream = stream
        self._integer: Callable[[], int] = stream.integer
        self._is_binary = isinstance(stream, BinaryStream)
        self._seen: list[Form] = []  # what a later item may refer to, by its position
        self._in_arrow: dict[int, Form] = {}
        self._in_attributes = self._range_class = 0
        self._expander = altrep.Expander()
        version, _, _ = (self._integer() for _ in range(3))
        if version not in (2, 3):
            raise InputError(
                f"it has version {version} of R's format. Save it again with `version = 3`."
            )
        native = stream.text(self._count()).decode("latin-1") if version == 3 else "utf-8"
        self._native = _codec(encoding or native)
        self._readers: dict[int, Callable[[int], Any]] = {
            **dict.fromkeys(_CELLS, self._cells),
            **dict.fromkeys(_CONSTANTS, lambda flags: _opaque(_CONSTANTS[flags & 255])),
            **dict.fromkeys([7, 8], self._primitive),
            **dict.fromkeys([LIST, _EXPRESSION], self._list),
            **dict.fromkeys([22, 23], self._pointer),
            **dict.fromkeys([247, 248, 249], self._named_environment),
            SYMBOL: self._symbol,
            4: self._environment,
            STRING: lambda flags: new_form("character", [self._string(flags)]),
            _BYTECODE: self._bytecode,
            25: lambda flags: self._finish(new_form("S4", []), flags),
            ALTREP: self._altrep,
            NULL: lambda _: _NOTHING,
            _REFERENCE: self._reference,
        }

    def read(self) -> Form:
        item = self._start()
        open_items: list[Reading] = []
        while type(item) is not dict or open_items:
            if type(item) is not dict:
                open_items.append(item)
                item = None
                if len(open_items) > MOST_DEPTH:
                    raise InputError(
                        f"it is nested more than {MOST_DEPTH:,} deep. Save a flatter object."
                    )
            try:
                item = open_items[-1].send(item)
            except StopIteration as finished:
                open_items.pop()
                item = finished.value
        for form in self._in_arrow.values():
            form["values"] = form["values"].to_pylist()
        return item

    def _start(self, flags: int | None = None) -> Any:
        """The next item's form, or the generator that will read it."""
        if flags is None:
            flags = self._integer()
        code = flags & 255
        if kind := VECTORS.get(code):
            values = self._stream.numbers(kind, self._length())
            form = {"type": kind, "values": values, "attributes": {}}
        elif code == CHARACTER:
            form = self._character(self._length())
        elif reader := self._readers.get(code):
            return reader(flags)
        else:
            raise DamagedError(f"R has no type {code}")
        return self._finish(form, flags) if flags & HAS_ATTRIBUTES else quiet_na(form)

    def _finish(self, form: Form, flags: int) -> Reading:
        if flags & HAS_ATTRIBUTES:
            form["attributes"] = yield from self._attributes()
        return quiet_na(form)

    def _attributes(self) -> Reading:
        attributes = {}
        self._in_attributes += 1
        while (flags := self._integer()) & 255 != NULL:
            name = self._start() if flags & (255 | HAS_TAG) == PAIRLIST | HAS_TAG else None
            if type(name) is not dict or name["type"] != "opaque":
                raise DamagedError("an attribute has no name")
            item = self._start()
            attributes[name["values"][0]] = item if type(item) is dict else (yield item)
        self._in_attributes -= 1
        if "class" in attributes and attributes["class"]["type"] != "character":
            raise DamagedError("a class is not text")
        return attributes

    def _count(self) -> int:
        if (count := self._integer()) < 0:
            raise DamagedError("a length is negative")
        return count

    def _length(self) -> int:
        if (length := self._integer()) >= 0:
            return length
        if length != -1:
            raise DamagedError("a length is negative")
        return self._count() << 32 | self._integer() & 0xFFFF_FFFF  # a long vector's two halves

    def _string(self, flags: int) -> str | None:
        size = self._integer()
        if flags & 255 != STRING or size < -1:
            raise DamagedError("a string is malformed")
        if size < 0:
            return None
        if flags & (ASCII | UTF8):
            codec = "utf-8"
        else:  # R takes Latin-1 for Windows-1252
            codec = "cp1252" if flags & LATIN1 else "ascii" if flags & BYTES else self._native
        return self._stream.text(size).decode(codec, "backslashreplace")

    def _character(self, count: int) -> Form:
        runs = []
        while count >= MANY and self._is_binary:
            run = self._stream.utf8_run(count, unmarked=self._native == "utf-8")
            if run is None:
                break
            runs.append(run)
            count -= len(run)
        strings = [self._string(self._integer()) for _ in range(count)]
        form = {"type": "character", "values": strings, "attributes": {}}
        if runs:
            form["values"] = pa.chunked_array([*runs, pa.array(strings, pa.large_string())])
            self._in_arrow[id(form)] = form
        return form

    def _list(self, flags: int) -> Reading:
        items: list[Form] = []
        count = self._length()
        in_runs = count >= MANY and self._is_binary
        while len(items) < count:
            if in_runs and (run := self._stream.bare_run(count - len(items), self._range_class)):
                items += run
            else:
                item = self._start()
                items.append(item if type(item) is dict else (yield item))
        form = yield from self._finish({"type": "list", "values": items, "attributes": {}}, flags)
        if flags & 255 == _EXPRESSION:
            return _opaque("<expression>")
        if flags & IS_OBJECT and not self._in_attributes and is_frame(form):
            for column in (*items, form["attributes"].get("row.names")):
                self._in_arrow.pop(id(column), None)  # pandas takes these as they are
        return form

    def _cells(self, flags: int) -> Reading:
        """A chain of cells, each with a tag, a value and the rest of the chain."""
        text, names = _CELLS[flags & 255], []
        attributes: dict[str, Form] = {}
        items: list[Form] = []
        while flags & 255 in _CELLS:
            if flags & HAS_ATTRIBUTES:
                found = yield from self._attributes()
                attributes = attributes if items else found
            tag = (yield self._start()) if flags & HAS_TAG else _NOTHING
            names.append(tag["values"][0] if tag["type"] == "opaque" else "")
            item = self._start()
            items.append(item if type(item) is dict else (yield item))
            flags = self._integer()
        if flags & 255 != NULL:
            names.append("")
            items.append((yield self._start(flags)))
        if text:
            return _opaque(text, attributes)
        if any(names):
            attributes["names"] = new_form("character", names)
        return new_form("list", items, attributes)

    def _remember(self, form: Form) -> Form:
        self._seen.append(form)
        return form

    def _reference(self, flags: int) -> Form:
        position = flags >> 8 or self._integer()
        if not 0 < position <= len(self._seen):
            raise DamagedError("it refers to an item that it lacks")
        return self._seen[position - 1]

    def _symbol(self, _: int) -> Form:
        name = self._string(self._integer()) or ""
        if name == "compact_intseq":
            self._range_class = (len(self._seen) + 1) << 8 | _REFERENCE
        return self._remember(_NOTHING if name == _NULL_SLOT else _opaque(name))

    def _primitive(self, flags: int) -> Reading:
        self._stream.text(self._count())
        return self._finish(_opaque("<function>"), flags)

    def _environment(self, _: int) -> Reading:
        form = self._remember(_opaque("<environment>"))
        self._integer()  # whether it is locked
        for _part in ("enclosure", "frame", "hash table", "attributes"):
            yield self._start()
        return form

    def _named_environment(self, _: int) -> Form:
        self._integer()
        self._character(self._count())
        return self._remember(_opaque("<environment>"))

    def _pointer(self, flags: int) -> Reading:
        form = self._remember(_opaque("<pointer>"))
        is_external = flags & 255 == 22
        for _ in range(2 * is_external + bool(flags & HAS_ATTRIBUTES)):
            yield self._start()
        return form

    def _altrep(self, _: int) -> Reading:
        about, state = (yield self._start()), (yield self._start())
        attributes = yield from self._attributes()
        form = self._expander.expand(about, state, self._stream.unpacked)
        form["attributes"] = attributes
        if isinstance(form["values"], pa.ChunkedArray):
            self._in_arrow[id(form)] = form
        return quiet_na(form)

    def _bytecode(self, flags: int) -> Reading:
        self._integer()  # the number of shared cells
        yield self._code()
        return (yield from self._finish(_opaque("<bytecode>"), flags))

    def _code(self) -> Reading:
        yield self._start()  # the instructions
        for _ in range(self._count()):
            code = self._integer()
            yield self._code() if code == _BYTECODE else self._constant(code)
        return _NOTHING

    def _constant(self, code: int) -> Reading:
        while code != _SHARED_CELL:
            if code == _FIRST_SHARED_CELL:
                _position, code = self._integer(), self._integer()
            if code in _CELLS_WITH_ATTRIBUTES:
                yield self._start()
            elif code not in (PAIRLIST, _CALL):
                return (yield self._start())
            yield self._start()  # the tag
            yield self._constant(self._integer())
            code = self._integer()
        self._integer()  # which shared cell
        return _NOTHING


def _codec(name: str) -> str:
    """Python's name for the encoding. Text that R saved in the C locale is mostly UTF-8."""
    try:
        b"a".decode(name, "backslashreplace")
    except (LookupError, ValueError):
        return "utf-8"
    codec = codecs.lookup(name).name
    return "utf-8" if codec == "ascii" else codec
