"""The vectors that R saves as a recipe (ALTREP): ranges, wrappers, and numbers as text."""

import math
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from statmine._core.printing import format_numbers
from statmine._rformat.form import NA_INTEGER, NA_REAL, Form, has_payload, new_form
from statmine._rformat.streams import MANY, DamagedError

# A recipe of a few bytes can ask for any memory, so together they get this beyond the file's size.
MOST_VALUES = 50_000_000
_VALUES_PER_STRING = 10
_RANGES = {"compact_intseq": "integer", "compact_realseq": "double"}


class Expander:
    """Follows the recipes of one file."""

    def __init__(self) -> None:
        self._made = 0

    def expand(self, about: Form, state: Form, file_size: int) -> Form:
        """The vector, without attributes; a "refused" form if it cannot be made here."""
        match about, state:
            case {"type": "list", "values": [{"type": "opaque", "values": [name]}, *_]}, _:
                pass
            case _:
                raise DamagedError("a compact vector has no class")
        match state["type"], state["values"]:
            case "double", recipe if name in _RANGES and len(recipe) == 3:
                count, first, step = recipe.tolist()
                limit = 2**31 if _RANGES[name] == "integer" else 2**62
                last = first + step * (count - 1)
                if count >= 0 and abs(step) == 1 and abs(first) < limit and abs(last) < limit:
                    return self._range(_RANGES[name], int(count), first, step, file_size)
            case "list", [inner, _] if name.startswith("wrap_") and inner["type"] != "NULL":
                return dict(inner)
            case "list", [numbers, {"type": "integer", "values": scipen}] if (
                name == "deferred_string" and len(scipen) == 1
            ):
                if numbers["type"] in {"integer", "double"}:
                    cost = _VALUES_PER_STRING * len(numbers["values"])
                    return self._refusal(cost, file_size) or _as_text(numbers, int(scipen[0]))
                if numbers["type"] == "refused":
                    return numbers
        if name in {*_RANGES, "deferred_string"}:
            raise DamagedError("a compact vector is malformed")
        reason = f"it is stored as {name!r}, which only R can expand. Save it with `version = 2`."
        return new_form("refused", [reason])

    def _range(self, kind: str, count: int, first: float, step: float, file_size: int) -> Form:
        if refusal := self._refusal(count, file_size):
            return refusal
        start, by = int(first), int(step)
        whole = np.int32 if kind == "integer" else np.int64
        return new_form(kind, np.arange(start, start + by * count, by, dtype=whole))

    def _refusal(self, count: int, file_size: int) -> Form | None:
        if self._made + count <= MOST_VALUES + _VALUES_PER_STRING * file_size:
            self._made += count
            return None
        reason = f"its ranges expand to over {MOST_VALUES:,} values. Save it with `version = 2`."
        return new_form("refused", [reason])


def _as_text(numbers: Form, scipen: int) -> Form:
    values = numbers["values"]
    if len(values) < MANY:
        return new_form("character", _spelled(values, scipen))
    import pyarrow.compute as pc

    # Arrow spells whole numbers as R does, but for doubles such as 1e+05.
    plain = values != NA_INTEGER
    if numbers["type"] == "double":
        small = np.where(np.abs(values) < 1e15, values, 0)
        plain = (small % 1 == 0) & (small % 1e5 != 0) & (scipen >= 0)
    words = pa.array(np.where(plain, values, 0).astype(np.int64)).cast(pa.large_string())
    others = pa.array(_spelled(values[~plain], scipen), pa.large_string())
    return new_form("character", pa.chunked_array([pc.replace_with_mask(words, ~plain, others)]))


def _spelled(values: NDArray[Any], scipen: int) -> list[str | None]:
    if values.dtype.kind == "i":
        return [None if x == NA_INTEGER else str(x) for x in values.tolist()]
    spell = cache(lambda x: format_numbers([x], 15, scipen)[0])
    pairs = zip(values.tolist(), has_payload(values, NA_REAL).tolist(), strict=True)
    return [None if is_na else "NaN" if math.isnan(x) else spell(x) for x, is_na in pairs]
