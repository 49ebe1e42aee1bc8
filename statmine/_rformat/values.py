"""R values, in their typed form, as Python values.

Where Python's type says less than R's, the value remembers the rest, so that it can go back
unchanged: a pandas object in ``.attrs["r"]``, a list or a missing scalar in an attribute.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError
from statmine._rformat.form import MARKED_NAN, NA_INTEGER, NA_REAL, Form, attribute, has_payload

PERIODS = {1: "Y-DEC", 4: "Q-DEC", 12: "M"}
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


class RList(list[Any]):
    """An R list whose names are absent or not unique."""

    attributes: dict[str, Form] | None = None


class RDict(dict[str, Any]):
    """An R list with unique names."""

    attributes: dict[str, Form] | None = None


class RMissing(float):
    """An NA of a type that has none in Python. It is a NaN, so ``pd.isna`` knows it."""

    form: Form


def decode(form: Form) -> Any:
    kind = form["type"]
    if kind == "NULL":
        return None
    if kind == "opaque":
        return form["values"][0]
    if kind == "refused":
        raise InputError(form["values"][0])
    if kind == "S4":
        return RDict({name: decode(slot) for name, slot in form["attributes"].items()})
    if kind == "raw":
        return form["values"].tobytes()
    if kind == "list":
        return _frame(form) if "data.frame" in attribute(form, "class") else decode_list(form)
    if form["attributes"].keys() & {"dimnames", "tsp"}:
        return _labelled_array(form)
    vector = _vector(form)
    if len(shape := attribute(form, "dim")) > 1:
        return _as_numpy(vector).reshape(shape, order="F")
    if "names" in form["attributes"]:
        return pd.Series(_column(form), _text_index(attribute(form, "names")))
    return _scalar(vector, form) if len(vector) == 1 else vector


def _scalar(vector: Any, form: Form) -> Any:
    if isinstance(vector, pd.Categorical):
        return vector
    value = vector.tolist()[0]
    if isinstance(value, float | complex) or not pd.isna(value):
        return value
    missing = RMissing("nan")
    missing.form = form
    return missing


def _vector(form: Form) -> Any:
    """The values alone, as a NumPy array, or a pandas array where NumPy has no such type."""
    kind, values, classes = form["type"], form["values"], attribute(form, "class")
    if kind == "character":
        return np.array(values, object)
    if kind in {"integer", "logical"}:
        missing = values == NA_INTEGER
        if "factor" in classes:
            return _factor(np.where(missing, -1, values - 1), form)
        values = values.astype(np.int64 if kind == "integer" else bool)
        if missing.any():
            masked = pd.arrays.IntegerArray if kind == "integer" else pd.arrays.BooleanArray
            values = masked(values, missing)
    if "integer64" in classes:  # bit64 keeps its integers in the bits of doubles
        integers = values.view(np.int64)
        return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)
    if "Date" in classes:
        return _microseconds(values, 86400).astype("datetime64[us]").astype("datetime64[D]")
    if "POSIXct" in classes:
        moments = pd.array(_microseconds(values, 1).astype("datetime64[us]")).tz_localize("UTC")
        return moments.tz_convert(next(iter(attribute(form, "tzone")), "") or "UTC")
    if "difftime" in classes:
        seconds_each = _SECONDS[attribute(form, "units")[0]]
        return _microseconds(values, seconds_each).astype("timedelta64[us]")
    return values


def _factor(codes: Any, form: Form) -> pd.Categorical:
    # R allows NA as a level, which pandas does not.
    levels = ["<NA>" if level is None else level for level in attribute(form, "levels")]
    return pd.Categorical.from_codes(codes, levels, ordered="ordered" in attribute(form, "class"))


def _microseconds(values: Any, seconds_each: int) -> Any:
    """Infinite times, which NumPy lacks, become missing."""
    seconds = pd.Series(values).to_numpy(float, na_value=np.nan) * seconds_each
    return np.where(np.isfinite(seconds), np.round(seconds * 1e6), np.nan)


def _as_numpy(vector: Any) -> Any:
    if isinstance(vector, pd.arrays.IntegerArray | pd.arrays.BooleanArray):
        return np.ma.array(
            vector.to_numpy(vector.dtype.numpy_dtype, na_value=0), mask=vector.isna()
        )
    return np.asarray(vector)


def _column(form: Form) -> Any:
    """The values as pandas should hold them."""
    if form["type"] == "list":
        return np.fromiter(map(decode, form["values"]), object, len(form["values"]))
    if form["type"] == "character":
        return _text_index(form["values"]).array
    vector = _vector(form)
    if vector.dtype == np.float64 and (nan := np.isnan(vector)).any():
        return np.where(nan & ~has_payload(vector, NA_REAL), MARKED_NAN, vector)
    return vector


def _text_index(values: Sequence[str | None], name: str | None = None) -> pd.Index:
    return pd.Index(values, pd.StringDtype(na_value=np.nan), name=name)


def _labelled_array(form: Form) -> pd.Series | pd.DataFrame:
    """A matrix is a DataFrame; any other array is a Series, with a level of index per dimension."""
    values = _column(form)
    shape = [int(size) for size in attribute(form, "dim")] or [len(values)]
    axes = [_axis(form, position, size) for position, size in enumerate(shape)]
    if "tsp" in form["attributes"]:
        start, _, frequency = attribute(form, "tsp")
        axes[0] = _time_index(start, frequency, shape[0])
    if len(shape) == 2:
        columns = {j: values[j * shape[0] : (j + 1) * shape[0]] for j in range(shape[1])}
        array = pd.DataFrame(columns, axes[0]).set_axis(axes[1], axis="columns")
    elif len(shape) == 1:
        array = pd.Series(values, axes[0])
    else:  # R's first dimension varies fastest
        index = pd.MultiIndex.from_product(axes[::-1]).reorder_levels(range(len(shape))[::-1])
        array = pd.Series(values, index)
    kept = {"dim", "tsp"} | (
        {"class"} if {"table", "ts"} & set(attribute(form, "class")) else set()
    )
    array.attrs["r"] = {
        name: np.asarray(attribute(form, name)).tolist()
        for name in sorted(kept & form["attributes"].keys())
    }
    return array


def _axis(form: Form, position: int, size: int) -> pd.Index:
    if "dimnames" not in form["attributes"]:
        return pd.RangeIndex(size)
    dimnames = form["attributes"]["dimnames"]
    labels, titles = dimnames["values"][position], attribute(dimnames, "names")
    title = (titles[position] or None) if titles else None
    if labels["type"] == "NULL":
        return pd.RangeIndex(size, name=title)
    return _text_index(labels["values"], title)


def _time_index(start: float, frequency: float, size: int) -> pd.Index:
    first = (start - 1970) * frequency
    if frequency in PERIODS and abs(first - round(first)) < 1e-5:
        ordinals = round(first) + np.arange(size)
        return pd.PeriodIndex.from_ordinals(ordinals, freq=PERIODS[int(frequency)])
    return pd.Index(start + np.arange(size) / frequency, name="time")


def decode_list(form: Form, each: Callable[[Form], Any] = decode) -> RDict | RList:
    items, names = [each(item) for item in form["values"]], attribute(form, "names")
    unique = "names" in form["attributes"] and all(names) and len(set(names)) == len(names)
    decoded = RDict(zip(names, items, strict=True)) if unique else RList(items)
    decoded.attributes = form["attributes"]
    return decoded


def _frame(form: Form) -> pd.DataFrame:
    """A data frame, with each matrix or frame among its columns spread over several."""
    rows = form["attributes"].get("row.names", {"type": "integer", "values": []})
    if rows["type"] == "character":
        index = _text_index(rows["values"])
    elif len(rows["values"]) == 2 and rows["values"][0] == NA_INTEGER:
        # A negative count marks automatic row names; a positive one stands for 1 to n.
        size = int(rows["values"][1])
        index = pd.RangeIndex(-size) if size < 0 else pd.Index(np.arange(1, size + 1))
    else:
        index = pd.Index(rows["values"], dtype=np.int64)
    names, columns = [], []
    for name, column in zip(attribute(form, "names"), form["values"], strict=True):
        if len(attribute(column, "dim")) > 1 or "data.frame" in attribute(column, "class"):
            for number, (label, part) in enumerate(pd.DataFrame(decode(column)).items(), 1):
                names.append(f"{name}.{label if label and isinstance(label, str) else number}")
                columns.append(part.array)
        else:
            names.append(name)
            columns.append(_column(column))
    frame = pd.DataFrame(dict(enumerate(columns)), index=index, copy=False)
    return frame.set_axis(_text_index(names), axis="columns")
