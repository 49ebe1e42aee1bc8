"""The typed form of an R value, and how messages that hold it cross a pipe.

A form is ``{"type": ..., "values": ..., "attributes": {name: form}}``. Its values are a NumPy
array for the types in `DTYPES`, strings or None for "character", forms for "list", and the
deparsed text for "opaque" (functions, calls and other values that have no meaning in Python).
"""

import json
import struct
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Form = dict[str, Any]
Message = dict[str, Any]

DTYPES = {
    "logical": "int32",
    "integer": "int32",
    "double": "float64",
    "complex": "complex128",
    "raw": "uint8",
}
NA_INTEGER = np.iinfo(np.int32).min
# R's NA is the NaN whose low word is 1954.
NA_REAL = np.uint64(0x7FF8_0000_0000_07A2).view(np.float64)
# pandas means "missing" by NaN, so R's own NaN carries a mark while it is inside a pandas object.
MARKED_NAN = np.uint64(0x7FF8_0000_0000_07A3).view(np.float64)

_LENGTH = struct.Struct("<Q")


def has_payload(values: NDArray[np.float64], nan: np.float64) -> NDArray[np.bool_]:
    """Which values are this particular NaN."""
    low_word = values.view(np.uint64).astype(np.uint32)
    return np.isnan(values) & (low_word == nan.view(np.uint64).astype(np.uint32))


def send(pipe: IO[bytes], message: Message) -> None:
    """Write the message as JSON, followed by its arrays as binary buffers."""
    arrays: list[NDArray[Any]] = []

    def set_aside(array: NDArray[Any]) -> dict[str, Any]:
        arrays.append(np.ascontiguousarray(array))
        return {"\0dtype": array.dtype.str, "size": array.size}

    header = json.dumps(message, default=set_aside).encode()
    pipe.write(_LENGTH.pack(len(header)) + header)
    for array in arrays:
        pipe.write(array.data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message:
    """Read one message; raise EOFError if the other side has gone."""

    def read_array(size: int, dtype: str) -> NDArray[Any]:
        array = np.empty(size, dtype)
        if pipe.readinto(array.view(np.uint8)) != array.nbytes:  # type: ignore[attr-defined]
            raise EOFError
        return array

    def fill_in(node: dict[str, Any]) -> Any:
        # No R name can hold a NUL, so this key cannot be a user's.
        return read_array(node["size"], node["\0dtype"]) if "\0dtype" in node else node

    (length,) = _LENGTH.unpack(read_array(_LENGTH.size, "uint8").tobytes())
    return json.loads(read_array(length, "uint8").tobytes(), object_hook=fill_in)
