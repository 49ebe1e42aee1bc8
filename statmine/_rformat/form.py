"""The typed form of an R value, shared by R's files and by r_compat. It needs only NumPy.

A form is ``{"type": ..., "values": ..., "attributes": {name: form}}``. Its values are a NumPy
array for the types in `DTYPES`, strings or None for "character", forms for "list", and one line of
text for "opaque" (functions, calls and other values that have no meaning in Python).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Form = dict[str, Any]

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


def has_payload(values: NDArray[np.float64], nan: np.float64) -> NDArray[np.bool_]:
    """Which values are this particular NaN."""
    low_word = values.view(np.uint64).astype(np.uint32)
    return np.isnan(values) & (low_word == nan.view(np.uint64).astype(np.uint32))


def new_form(kind: str, values: Any, attributes: dict[str, Form] | None = None) -> Form:
    if kind in DTYPES:
        values = np.asarray(values, DTYPES[kind])
    if kind in {"double", "complex"} and np.isnan(values).any():
        # R's NA is a signalling NaN, on which NumPy's arithmetic would warn.
        doubles = np.ascontiguousarray(values).view(np.float64)
        values = np.where(has_payload(doubles, NA_REAL), NA_REAL, doubles).view(values.dtype)
    return {"type": kind, "values": values, "attributes": attributes or {}}


def attribute(form: Form, name: str) -> Any:
    """The values of an attribute; none if it is absent."""
    return form["attributes"].get(name, {"values": []})["values"]
