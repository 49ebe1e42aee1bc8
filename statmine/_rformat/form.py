"""The typed form of an R value, shared by R's files and by r_compat. It needs only NumPy.

A form is ``{"type": ..., "values": ..., "attributes": {name: form}}``. Its values are a NumPy
array for the types in `DTYPES`, strings or None for "character", forms for "list", and one line of
text for "opaque" (functions, calls and other values that have no meaning in Python).

On its way from a file to Python, a form may also be "S4", with the slots as attributes; "refused",
with the reason why it cannot be read; or "decoded", with the array that pandas will hold. There,
a data frame's long columns of text are Arrow arrays.
"""

import cmath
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
    return quiet_na({"type": kind, "values": values, "attributes": attributes or {}})


def quiet_na(form: Form) -> Form:
    """R's NA is a signalling NaN, on which NumPy's arithmetic would warn; `NA_REAL` is not."""
    if form["type"] not in {"double", "complex"}:
        return form
    values = form["values"]
    # For a few values, Python's test takes a tenth of the time of NumPy's.
    has_nan = cmath.isnan(sum(values.tolist())) if len(values) < 30 else np.isnan(values).any()
    if has_nan and "integer64" not in attribute(form, "class"):
        doubles = np.ascontiguousarray(values).view(np.float64)
        form["values"] = np.where(has_payload(doubles, NA_REAL), NA_REAL, doubles).view(
            values.dtype
        )
    return form


def attribute(form: Form, name: str) -> Any:
    """The values of an attribute; none if it is absent."""
    found = form["attributes"].get(name)
    return found["values"] if found else []


def is_frame(form: Form) -> bool:
    return form["type"] == "list" and "data.frame" in attribute(form, "class")
