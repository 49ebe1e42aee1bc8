"""R values, in their typed form, as Python values.

Where Python's type says less than R's, the value remembers the rest, so that it can go back
unchanged: a pandas object in ``.attrs["r"]``, a list or a missing scalar in an attribute.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError
from statmine._model.encoding import SECONDS
from statmine._rformat.classes import DAY, PER_YEAR, as_base, as_doubles, microseconds, time_zone
from statmine._rformat.form import (
    MARKED_NAN,
    NA_INTEGER,
    NA_REAL,
    Form,
    attribute,
    has_payload,
    is_frame,
)

PERIODS = {1: "Y-DEC", 4: "Q-DEC", 12: "M"}
_WHOLE = {"integer": int, "logical": bool}
_MOST_EMPTY_COLUMNS = 100_000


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
    if not form["attributes"] and (value := _short(form["type"], form["values"])) is not None:
        return value
    form = as_base(form)
    kind, classes = form["type"], attribute(form, "class")
    if kind == "NULL":
        return None
    if kind == "opaque":
        return form["values"][0]
    if kind == "raw":
        return form["values"].tobytes()
    if kind == "list":
        return (
            _frame(form) if is_frame(form) else decoded_list(form, [*map(decode, form["values"])])
        )
    if "dist" in classes and "Size" in form["attributes"]:
        return _dissimilarity(form)
    if form["attributes"].keys() & {"dimnames", "tsp"} or "zoo" in classes:
        return _labelled_array(form)
    vector = _vector(form)
    if len(shape := _shape(form)) > 1:
        return _as_numpy(vector).reshape(shape, order="F")
    if "names" in form["attributes"]:
        return pd.Series(as_column(form), _text_index(attribute(form, "names")))
    return _scalar(vector, form) if len(vector) == 1 else vector


def _short(kind: str, values: Any) -> Any:
    """The quick way for what long lists mostly hold. None where NA or the type needs more."""
    size = len(values)
    if kind == "double":
        return values.item() if size == 1 else values
    if kind == "character" and type(values) is list:
        return values[0] if size == 1 else np.array(values, object)
    if kind in _WHOLE and size < 30 and NA_INTEGER not in (items := values.tolist()):
        return _WHOLE[kind](items[0]) if size == 1 else values.astype(_WHOLE[kind])
    return None


def _shape(form: Form) -> list[int]:
    size = len(form["values"])
    shape = [int(extent) for extent in attribute(form, "dim")] or [size]
    if math.prod(shape) != size or min(shape) < 0:
        raise ValueError(f"{size} values have the dimensions {shape}")
    if not size and max(shape[len(shape) == 2 :]) > _MOST_EMPTY_COLUMNS:
        raise InputError(
            f"it has an empty array of shape {shape}, which is too wide. Drop it in R."
        )
    return shape


def _dissimilarity(form: Form) -> Any:
    from statmine._distances.dissimilarity import Dissimilarity

    size, labels = int(attribute(form, "Size")[0]), form["attributes"].get("Labels")
    if len(form["values"]) != size * (size - 1) // 2:
        raise ValueError(f"{len(form['values'])} distances are not those of {size} objects")
    index = pd.Index(as_column(labels)) if labels else pd.RangeIndex(size)
    names = [*attribute(form, "method"), *attribute(form, "Metric"), "unspecified"]
    return Dissimilarity(as_doubles(form), index, str(names[0]))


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
    kind, values = form["type"], form["values"]
    classes = attribute(form, "oclass") or attribute(form, "class")  # zoo sets a factor's aside
    if kind == "decoded":
        return values
    if kind == "refused":
        raise InputError(values[0])
    if kind == "character":
        return np.array(values, object)
    if kind in {"integer", "logical"}:
        missing = values == NA_INTEGER
        if "factor" in classes:
            return _factor(np.where(missing, -1, values - 1), form, "ordered" in classes)
        values = values.astype(_WHOLE[kind])
        if missing.any():
            masked = pd.arrays.IntegerArray if kind == "integer" else pd.arrays.BooleanArray
            values = masked(values, missing)
    if not classes:
        return values
    if "integer64" in classes:  # bit64 keeps its integers in the bits of doubles
        integers = values.view(np.int64)
        return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)
    if "Date" in classes:
        return _microseconds(form, DAY).astype("datetime64[us]").astype("datetime64[D]")
    if "POSIXct" in classes:
        moments = pd.array(_microseconds(form, 1).astype("datetime64[us]")).tz_localize("UTC")
        return moments.tz_convert(time_zone(form) or "UTC")
    if "difftime" in classes:
        return _microseconds(form, SECONDS[attribute(form, "units")[0]]).astype("timedelta64[us]")
    for name in PER_YEAR.keys() & classes:
        ordinals = np.floor((as_doubles(form) - 1970) * PER_YEAR[name] + 1e-4)
        ordinals = np.where(np.isfinite(ordinals), ordinals, pd.NaT.value).astype(np.int64)
        return pd.PeriodIndex.from_ordinals(ordinals, freq=PERIODS[PER_YEAR[name]]).array
    return values


def _factor(codes: Any, form: Form, ordered: bool) -> pd.Categorical:
    # R allows NA as a level, and once allowed a level twice; pandas allows neither.
    levels = ["<NA>" if level is None else level for level in attribute(form, "levels")]
    if len(set(levels)) < len(levels):
        merged, distinct = pd.factorize(np.array(levels, object))
        codes, levels = np.append(merged, -1)[codes], list(distinct)
    return pd.Categorical.from_codes(codes, levels, ordered)


def _microseconds(form: Form, seconds_each: int) -> Any:
    with np.errstate(all="ignore"):
        return microseconds(as_doubles(form) * seconds_each)


def _as_numpy(vector: Any) -> Any:
    if isinstance(vector, pd.arrays.IntegerArray | pd.arrays.BooleanArray):
        return np.ma.array(
            vector.to_numpy(vector.dtype.numpy_dtype, na_value=0), mask=vector.isna()
        )
    return np.asarray(vector)


def as_column(form: Form) -> Any:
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
    return pd.Index(pd.array(values, pd.StringDtype(na_value=np.nan)), name=name)


def _labelled_array(form: Form) -> pd.Series | pd.DataFrame:
    """A matrix is a DataFrame; any other array is a Series, with a level of index per dimension."""
    values, shape = as_column(form), _shape(form)
    axes = [_axis(form, position, size) for position, size in enumerate(shape)]
    if "tsp" in form["attributes"]:
        start, _, frequency = attribute(form, "tsp")
        axes[0] = _time_index(start, frequency, shape[0])
    if "zoo" in attribute(form, "class"):
        axes[0] = pd.Index(as_column(as_base(form["attributes"]["index"])))
    if len(shape) == 2 and isinstance(values, np.ndarray) and values.dtype.kind in "biufc":
        array = pd.DataFrame(values.reshape(shape, order="F"), *axes, copy=False)
    elif len(shape) == 2:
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


def decoded_list(form: Form, items: list[Any]) -> RDict | RList:
    names = attribute(form, "names")
    named = "names" in form["attributes"] and all(names)
    decoded: RDict | RList = RDict(zip(names, items, strict=True) if named else ())
    if not named or len(decoded) < len(items):
        decoded = RList(items)
    decoded.attributes = form["attributes"]
    return decoded


def _frame(form: Form) -> pd.DataFrame:
    """A data frame, with each matrix or frame among its columns spread over several."""
    titles = attribute(form, "names") or [""] * len(form["values"])
    names, columns = [], []
    for name, column in zip(titles, map(as_base, form["values"]), strict=True):
        for suffix, part in _parts(column):
            names.append(f"{name}{suffix}" if suffix else name)
            columns.append(part)
    index = _row_index(form, len(columns[0]) if columns else None)
    frame = pd.DataFrame(dict(enumerate(columns)), index=index, copy=False)
    return frame.set_axis(_text_index(names), axis="columns")


def _parts(column: Form) -> list[tuple[str, Any]]:
    if is_frame(column):
        inner = _frame(column)
        labels, parts = list(inner.columns), [part.array for _, part in inner.items()]
    elif len(shape := _shape(column)) > 1:
        values, rows = as_column(column), shape[0]
        parts = [values[j * rows : (j + 1) * rows] for j in range(math.prod(shape[1:]))]
        labels = list(_axis(column, 1, shape[1])) if len(shape) == 2 else [""] * len(parts)
    else:
        return [("", as_column(column))]
    return [
        (f".{label if label and isinstance(label, str) else number}", part)
        for number, (label, part) in enumerate(zip(labels, parts, strict=True), 1)
    ]


def _row_index(form: Form, size: int | None) -> pd.Index:
    rows = form["attributes"].get("row.names")
    if rows is None or not len(rows["values"]):
        return pd.RangeIndex(size or 0)
    if rows["type"] == "character":
        return _text_index(rows["values"])
    if len(rows["values"]) != 2 or not np.isnan(as_doubles(rows)[0]):
        return pd.Index(rows["values"], dtype=np.int64)
    # After an NA, a negative count marks automatic row names; a positive one stands for 1 to n.
    count = int(rows["values"][1])
    if count <= 0:
        return pd.RangeIndex(-count)
    return pd.Index(np.arange(1, count + 1)) if count == size else pd.RangeIndex(1, count + 1)
