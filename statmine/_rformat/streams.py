"""The numbers and text of a serialized R value, in R's binary and ASCII layouts.

A stream is unpacked only as far as it is read, and no length is trusted before its bytes have
arrived, so a false length costs no memory.
"""

import contextlib
import re
import struct
from collections import defaultdict
from typing import IO, Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from statmine._core.errors import InputError
from statmine._rformat.form import DTYPES, NA_INTEGER, NA_REAL, Form, new_form

MOST_GIGABYTES = 10
VECTORS = {10: "logical", 13: "integer", 14: "double", 15: "complex", 24: "raw"}
CHARACTER, STRING = 16, 9  # the type codes of a vector of text, and of one string in it
ALTREP, NULL = 238, 254
_RANGE_LAYOUT = [NULL, 14, 3]  # the class ends, and three doubles follow
BYTES, LATIN1, UTF8, ASCII = 2 << 12, 4 << 12, 8 << 12, 64 << 12  # its flags
_MARKED_UTF8 = {STRING | ASCII, STRING | UTF8}
_CACHE_FLAGS = 33 << 12  # which old versions of R left on strings
_BLOCK = 1 << 18
MANY = 200  # from here, strings and a list's items are worth reading in runs
_NATIVE = {kind: np.dtype(name) for kind, name in DTYPES.items()}
_WIDTHS = {code: _NATIVE[kind].itemsize for code, kind in VECTORS.items()}
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_ESCAPED = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))


class DamagedError(InputError):
    """The bytes are not what R writes."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"it is damaged or cut short ({detail}). Copy or save it again.")


class Stream:
    """A window that moves over the file. `data` is what has been read of it but not used."""

    def __init__(self, file: IO[bytes], data: bytes = b"") -> None:
        self._file, self._data, self._at, self.unpacked = file, data, 0, len(data)

    def take(self, size: int) -> bytes:
        start = self._claim(size)
        return self._data[start : self._at]

    def peek(self, size: int) -> bytes:
        self._fill(size)
        return self._data[self._at : self._at + size]

    def _claim(self, size: int) -> int:
        """Move past the next `size` bytes, and say where in the window they start."""
        if self._at + size > len(self._data):
            self._fill(size)
            if size > len(self._data):
                raise DamagedError("it ends within a value")
        start = self._at
        self._at = start + size
        return start

    def _fill(self, size: int) -> None:
        """Have `size` bytes ahead, or all that are left."""
        lacking = self._at + size - len(self._data)
        if lacking <= 0:
            return
        if self.unpacked + lacking > MOST_GIGABYTES * 1e9:
            raise InputError(f"it claims to unpack to over {MOST_GIGABYTES} GB. Save it in parts.")
        blocks = [self._data[self._at :]]
        while lacking > 0 and (block := self._block()):
            blocks.append(block)
            lacking -= len(block)
        self._data, self._at = b"".join(blocks), 0

    def _block(self) -> bytes:
        try:
            block = self._file.read(_BLOCK)
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has an error of its own
            raise DamagedError(str(error)) from error
        self.unpacked += len(block)
        return block


class BinaryStream(Stream):
    """Big-endian, as R writes by default, or little-endian."""

    def __init__(self, file: IO[bytes], data: bytes, order: Literal["<", ">"]) -> None:
        super().__init__(file, data)
        self._order, self._unpack = order, struct.Struct(f"{order}i").unpack_from
        self._pair = struct.Struct(f"{order}2i").unpack_from
        self._bare_flags = {
            struct.pack(f"{order}i", code) for code in (*VECTORS, CHARACTER, ALTREP)
        }
        self._range = struct.Struct(f"{order}8xi24x3i3di")
        self._stored = {kind: dtype.newbyteorder(order) for kind, dtype in _NATIVE.items()}

    def integer(self) -> int:
        at = self._at
        try:
            (value,) = self._unpack(self._data, at)
        except struct.error:
            (value,) = self._unpack(self.take(4))
        else:
            self._at = at + 4
        return value

    def numbers(self, kind: str, count: int) -> NDArray[Any]:
        stored = self._stored[kind]
        start = self._claim(count * stored.itemsize)
        return np.frombuffer(self._data, stored, count, start).astype(_NATIVE[kind])

    text = Stream.take

    def bare_run(self, most: int, range_class: int) -> list[Form]:
        """The next items, as far as they are in the window and are vectors with no attributes.

        Their numbers are converted together, which makes a long list three times as quick.
        `range_class` is the word that refers to the class of ranges such as 1:3.
        """
        data, at, forms, pair = self._data, self._at, [], self._pair
        if data[at : at + 4] not in self._bare_flags:
            return []
        waiting: defaultdict[int, list[tuple[Form, bytes]]] = defaultdict(list)
        with contextlib.suppress(struct.error, UnicodeDecodeError):
            for _ in range(most):
                flags, count = pair(data, at)
                end = at + 8
                if flags in _WIDTHS and 0 <= count < MANY:
                    end += count * _WIDTHS[flags]
                    if end > len(data):
                        break
                    form: Form = {"type": VECTORS[flags], "values": None, "attributes": {}}
                    waiting[flags].append((form, data[at + 8 : end]))
                elif flags == ALTREP and (whole := self._short_range(at, range_class)):
                    end = at + self._range.size
                    form = {"type": "integer", "values": np.arange(*whole, dtype=np.int32)}
                    form["attributes"] = {}
                elif flags == CHARACTER and 0 <= count < MANY:
                    strings = []
                    for _ in range(count):
                        flags, size = pair(data, end)
                        if flags not in _MARKED_UTF8 or not 0 <= size <= len(data) - end - 8:
                            break
                        end += 8 + size
                        strings.append(data[end - size : end].decode())
                    if len(strings) < count:
                        break
                    form = {"type": "character", "values": strings, "attributes": {}}
                else:
                    break
                forms.append(form)
                at = end
        self._at = at
        for code, items in waiting.items():
            kind, width, start = VECTORS[code], _WIDTHS[code], 0
            stored = np.frombuffer(b"".join([piece for _, piece in items]), self._stored[kind])
            values = new_form(kind, stored.astype(_NATIVE[kind]))["values"]
            for form, piece in items:
                form["values"] = values[start : (start := start + len(piece) // width)]
        return forms

    def _short_range(self, at: int, range_class: int) -> tuple[int, int, int] | None:
        """Its start, stop and step, if such a range with no attributes is here."""
        about, *layout, count, first, step, attributes = self._range.unpack_from(self._data, at)
        is_range = about == range_class and layout == _RANGE_LAYOUT and attributes == NULL
        if is_range and 0 < count < MANY and abs(first) < 2**30 and abs(step) == 1:
            return int(first), int(first + count * step), int(step)
        return None

    def utf8_run(self, most: int, *, unmarked: bool) -> pa.Array | None:
        """The next strings, as many as a block holds, if they are valid UTF-8; or else None.

        Each string's place follows from the last one's length. So this takes all that looks like a
        string's header at once, and then checks that they chain: ten times a loop's speed.
        `unmarked` says that strings which declare no encoding are UTF-8 too.
        """
        size = min(_BLOCK, 64 * most)
        self._fill(size)
        window = np.frombuffer(self._data, np.uint8)[self._at : self._at + size]
        if len(window) < 8:
            return None
        words = np.ndarray(len(window) - 3, f"{self._order}i4", window, strides=(1,))
        starts = np.flatnonzero(window[3 * (self._order == ">") :][: len(window) - 7] == STRING)
        flags, sizes = words[starts].astype(np.int32), words[starts + 4].astype(np.int32)
        headers = (flags & ~(UTF8 | ASCII | _CACHE_FLAGS) == STRING) & (sizes >= -1)
        headers &= sizes <= len(window) - 8 - starts
        if not unmarked:
            headers &= (flags & (UTF8 | ASCII) != 0) | (sizes < 0)
        starts, sizes = starts[headers][:most], sizes[headers][:most]
        ends = starts + 8 + np.maximum(sizes, 0)
        if not len(starts) or starts[0] or (starts[1:] != ends[:-1]).any():
            return None
        # Headers and strings alternate, so the window is already an Arrow array of both.
        offsets = np.zeros(2 * len(starts) + 1, np.int64)
        offsets[1::2], offsets[2::2] = starts + 8, ends
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(window)]
        both = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
        odd = pa.array(np.arange(1, len(both), 2), mask=sizes < 0 if sizes.min() < 0 else None)
        try:
            strings = both.take(odd).cast(pa.large_string())
        except pa.ArrowInvalid:
            return None
        self._at += int(ends[-1])
        return strings


class AsciiStream(Stream):
    """One number or one escaped string to a line."""

    def _line(self, most: int = 64) -> bytes:
        self._fill(most)
        end = self._data.find(b"\n", self._at, self._at + most)
        if end < 0:
            raise DamagedError("a line has no end")
        return self.take(end + 1 - self._at).rstrip(b"\r\n")

    def integer(self) -> int:
        return int(self.numbers("integer", 1)[0])

    def numbers(self, kind: str, count: int) -> NDArray[Any]:
        if kind == "complex":
            return self.numbers("double", 2 * count).view(_NATIVE[kind])
        read: Any = {"double": _double, "raw": lambda word: int(word, 16)}.get(kind, _integer)
        words = [self._line() for _ in range(count)]
        try:
            return np.array([read(word) for word in words], _NATIVE[kind])
        except (ValueError, OverflowError):
            raise DamagedError("a number is unreadable") from None

    def text(self, size: int) -> bytes:
        text = _ESCAPE.sub(_unescaped, self._line(4 * size + 2))
        if len(text) != size:
            raise DamagedError("a string has the wrong length")
        return text


def _integer(word: bytes) -> int:
    return NA_INTEGER if word == b"NA" else int(word)


def _double(word: bytes) -> float:
    if word == b"NA":
        return NA_REAL
    return float.fromhex(word.decode()) if b"x" in word else float(word)


def _unescaped(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) if len(code) == 3 else _ESCAPED.get(code[0], code[0])])


def open_stream(file: IO[bytes]) -> tuple[BinaryStream | AsciiStream, bool]:
    """The stream after its first lines, and whether it is a workspace, as `save` writes."""
    start = Stream(file)
    head = re.match(rb"(RD[ABX][23]\r?\n)?([ABX])\r?\n", start.peek(9))
    if not head:
        if re.match(rb"RD[ABX]1", start.peek(4)):
            raise InputError("it has the format of R before 1.4. Load and save it again in R.")
        raise InputError("it was not written by R's `saveRDS` or `save`, or its start is damaged.")
    rest = start.take(start.unpacked)[head.end() :]
    if head[2] == b"A":
        return AsciiStream(file, rest), bool(head[1])
    return BinaryStream(file, rest, ">" if head[2] == b"X" else "<"), bool(head[1])
