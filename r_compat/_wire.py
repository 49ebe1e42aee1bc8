"""How messages that hold R values, in their typed form, cross a pipe."""

import json
import struct
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Message = dict[str, Any]

# How long R may take to quit once its pipe has closed: it may have a large picture to draw.
SECONDS_TO_QUIT = 60
_LENGTH = struct.Struct("<Q")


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
