"""Python values to the typed form."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from statmine._core.labels import LARGEST_EXACT_DOUBLE
from statmine._rformat.classes import PER_YEAR
from statmine._rformat.form import (
    DTYPES,
    MARKED_NAN,
    NA_INTEGER,
    NA_REAL,
    Form,
    has_payload,
    new_form,
)
from statmine._rformat.labels import label_texts
from statmine._rformat.values import PERIODS, RList, RMissing

_SCALARS = (
    bool,
    int,
    float,
    complex,
    str,
    np.generic,
    datetime.date,
    datetime.timedelta,
    type(pd.NA),
)
_NUMBERS = {"boolean", "integer", "floating", "mixed-integer-float", "complex"}


def encode_inputs(inputs: Mapping[str, Any]) -> dict[str, Form]:
    forms = {}
    for name, value in inputs.items():
        try:
            forms[name] = encode(value)
        except (TypeError, ValueError) as error:
            error.add_note(f"This is in the R variable `{name}`.")
            raise
    return forms


def encode(value: Any, each: Callable[[Any], Form] | None = None) -> Form:
    """`each` encodes the items of lists and dictionaries, in place of this function."""
    each = each or encode
    if value is None:
        return new_form("NULL", [])
    if isinstance(value, RMissing):
        return value.form
    if isinstance(value, bytes):
        return new_form("raw", np.frombuffer(value, np.uint8))
    if isinstance(value, os.PathLike):
        return as_text([os.fspath(value)])
    if isinstance(value, _SCALARS):
        if form := _scalars([value]):
            return form
        raise TypeError(_no_equivalent(value))
    if isinstance(value, pd.DataFrame | pd.Series):
        return _pandas(value)
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value))
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, Mapping):
        form = new_form("list", [each(item) for item in value.values()])
        return _with(form, _remembered(value) | {"names": as_text(value)})
    if isinstance(value, list | tuple | range):
        return _sequence(value, each)
    if hasattr(value, "to_pandas"):
        return each(value.to_pandas())
    from statmine._distances.dissimilarity import Dissimilarity

    if isinstance(value, Dissimilarity):
        return _dist(value)
    raise TypeError(_no_equivalent(value))


def _no_equivalent(value: Any) -> str:
    remedy = "Use its `to_frame()`" if hasattr(value, "to_frame") else "Make it numbers or text"
    return f"A {type(value).__name__} has no R equivalent. {remedy}."


def _dist(pairs: Any) -> Form:
    attributes = {"Size": encode(len(pairs)), "Diag": encode(False), "Upper": encode(False)}
    if not pairs.index.equals(pd.RangeIndex(len(pairs))):
        attributes["Labels"] = as_text(pairs.index)
    if pairs.metric != "unspecified":
        attributes["method"] = encode(pairs.metric)
    return _with(_column(pd.Series(pairs.condensed)), attributes | {"class": encode("dist")})


def _with(form: Form, attributes: dict[str, Form]) -> Form:
    return form | {"attributes": form["attributes"] | attributes}


def _remembered(items: Any) -> dict[str, Form]:
    """The attributes that a list came from R with, less the names if its length has changed."""
    attributes = dict(getattr(items, "attributes", None) or {})
    if "names" in attributes and len(attributes["names"]["values"]) != len(items):
        del attributes["names"]
    return attributes


def as_text(values: Iterable[Any]) -> Form:
    strings = label_texts(values)
    if "\0" in "".join(filter(None, strings)):
        raise ValueError("R's text cannot hold a NUL character.")
    return new_form("character", strings)


def _sequence(items: Any, each: Callable[[Any], Form] = encode) -> Form:
    """Scalars of one kind make a vector, in which None is NA; anything else makes a list."""
    scalars = all(item is None or isinstance(item, _SCALARS) for item in items)
    if scalars and not isinstance(items, RList) and (vector := _scalars(list(items))):
        return vector
    return new_form("list", [each(item) for item in items], _remembered(items))


def _scalars(items: list[Any]) -> Form | None:
    missing = np.array([x is None or x is pd.NA or isinstance(x, RMissing) for x in items], bool)
    present = [item for item, absent in zip(items, missing, strict=True) if not absent]
    kind = pd.api.types.infer_dtype(present, skipna=False) if present else "boolean"
    plain = [None if absent else item for item, absent in zip(items, missing, strict=True)]
    if kind == "string":
        return as_text(plain)
    if kind in {"date", "datetime", "datetime64"}:
        return _times(pd.to_datetime(pd.Series(plain)))
    if kind in {"timedelta", "timedelta64"}:
        return _column(pd.to_timedelta(pd.Series(plain)))
    if kind not in _NUMBERS:
        return None
    known = np.array(present, bool if kind == "boolean" else None)
    values = np.zeros(len(items), known.dtype)
    values[~missing] = known
    return _numbers(values, missing)


def _numbers(values: Any, missing: Any) -> Form:
    kind = values.dtype.kind
    if kind in "iuO":
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest > LARGEST_EXACT_DOUBLE:
            raise ValueError(f"R cannot hold the integer {largest} exactly. Send it as text.")
        kind = "i" if largest < -NA_INTEGER else "f"
    name = {"b": "logical", "i": "integer", "f": "double", "c": "complex"}[kind]
    values = values.astype(DTYPES[name], copy=False)
    if np.any(missing):
        values = np.where(missing, NA_INTEGER if kind in "bi" else NA_REAL, values)
    return new_form(name, values)


def _array(array: Any) -> Form:
    flat = np.ma.getdata(array).ravel(order="F")
    masked = np.ma.getmaskarray(array).ravel(order="F") if np.ma.is_masked(array) else False
    if array.dtype.kind in "biufc":
        form = _numbers(flat, masked)
    elif array.dtype == object and all(item is None for item in flat):
        form = as_text(flat)  # only R's text arrives as an array of objects
    else:
        column = pd.Series(flat)
        form = _column(column if masked is False else column.mask(masked))
    return _with(form, {"dim": new_form("integer", array.shape)}) if array.ndim > 1 else form


def _column(column: pd.Series) -> Form:
    """The values alone. Whatever pandas counts as missing becomes NA."""
    dtype, missing = column.dtype, column.isna().to_numpy()
    if isinstance(dtype, pd.ArrowDtype) and (
        dtype.kind == "M" or pa.types.is_dictionary(dtype.pyarrow_dtype)
    ):
        return _column(pa.array(column).to_pandas(date_as_object=False))
    if isinstance(dtype, pd.CategoricalDtype):
        return _factor(column.cat.codes.to_numpy(), dtype)
    if isinstance(dtype, pd.IntervalDtype):
        return _column(column.astype("category"))
    if isinstance(dtype, pd.PeriodDtype):
        return _periods(pd.PeriodIndex(column))
    if isinstance(dtype, pd.SparseDtype):
        return _column(column.sparse.to_dense())
    if dtype.kind == "M":
        return _times(column)
    if dtype.kind == "m":
        seconds = _column(column.dt.total_seconds())
        return _with(seconds, {"class": as_text(["difftime"]), "units": as_text(["secs"])})
    if dtype.kind in "biufc":
        if not isinstance(dtype, np.dtype):
            zero = dtype.numpy_dtype.type(0)
            return _numbers(column.to_numpy(dtype.numpy_dtype, na_value=zero), missing)
        values = column.to_numpy()
        if dtype == np.float64 and missing.any():
            missing = missing & ~has_payload(values, MARKED_NAN)
        return _numbers(values, missing)
    items = column.to_numpy(object, na_value=None).tolist()
    return as_text(items) if isinstance(dtype, pd.StringDtype) else _sequence(items)


def _factor(codes: Any, dtype: pd.CategoricalDtype) -> Form:
    """As in R, values that read the same, such as 0.3 and 0.1 + 0.2, are one level."""
    merged, levels = pd.factorize(np.array(label_texts(dtype.categories), object))
    classes = ["ordered", "factor"] if dtype.ordered else ["factor"]
    attributes = {"levels": as_text(levels), "class": as_text(classes)}
    return new_form("integer", np.append(merged + 1, NA_INTEGER)[codes], attributes)


def _periods(periods: pd.PeriodIndex) -> Form:
    """Months and quarters get zoo's classes; R has none for other periods, which go as text."""
    for name, per_year in PER_YEAR.items():
        if periods.freqstr == PERIODS[per_year]:
            years = (periods.asi8.astype(float) + 1970 * per_year) / per_year
            return _with(_numbers(years, periods.isna()), {"class": as_text([name])})
    return as_text(periods)


def _times(column: pd.Series) -> Form:
    """Whole days with no time zone are Dates; other times are POSIXct, in UTC unless zoned."""
    zone = column.dt.tz
    moments = (column.dt.tz_convert(None) if zone else column).to_numpy("datetime64[us]")
    seconds = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    missing = np.isnan(seconds)
    if zone is None and not np.any(seconds[~missing] % 86400):
        return _with(_numbers(seconds / 86400, missing), {"class": as_text(["Date"])})
    # Only named zones carry over: R would read the offset "UTC+02:00" with the opposite sign.
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"
    attributes = {"class": as_text(["POSIXct", "POSIXt"]), "tzone": as_text([name])}
    return _with(_numbers(seconds, missing), attributes)


def _pandas(value: pd.Series | pd.DataFrame) -> Form:
    """A vector, a ts or a data frame; or the array that it came from R as, if it still is one."""
    origin = value.attrs.get("r", {})
    axes = _array_axes(value) if len(origin.get("dim", [])) else None
    if isinstance(value, pd.DataFrame):
        if axes is None or len(origin["dim"]) != 2:
            return _frame(value)
        form = _column(pd.concat([column for _, column in value.items()], ignore_index=True))
    else:
        form = _column(value)
    span = _time_span(value.index, origin.get("tsp"))
    if axes is not None and len(axes) == len(origin["dim"]):
        classes = origin.get("class", []) if span or "tsp" not in origin else []
        return _with(form, _array_attributes(axes, classes, span))
    if span:
        return _with(form, {"tsp": span, "class": as_text(["ts"])})
    return (
        _with(form, {"names": as_text(value.index)})
        if value.index.inferred_type == "string"
        else form
    )


def _array_axes(value: pd.Series | pd.DataFrame) -> list[pd.Index] | None:
    if isinstance(value, pd.DataFrame):
        return value.axes if len(set(value.dtypes)) == 1 else None
    if value.index.nlevels == 1:
        return [value.index]
    axes = [value.index.unique(level) for level in range(value.index.nlevels)]
    complete = pd.MultiIndex.from_product(axes[::-1]).reorder_levels(range(len(axes))[::-1])
    return axes if complete.equals(value.index) else None


def _array_attributes(
    axes: list[pd.Index], classes: list[str], span: Form | None
) -> dict[str, Form]:
    attributes = {"dim": new_form("integer", [len(axis) for axis in axes])}
    named = [axis.inferred_type == "string" for axis in axes]
    if any(named):
        labels = [as_text(x) if flag else encode(None) for x, flag in zip(axes, named, strict=True)]
        titles = [
            axis.name if flag and axis.name else "" for axis, flag in zip(axes, named, strict=True)
        ]
        titled = any(titles) or "table" in classes
        attributes["dimnames"] = new_form(
            "list", labels, {"names": as_text(titles)} if titled else {}
        )
    return (
        attributes
        | ({"tsp": span} if span else {})
        | ({"class": as_text(classes)} if classes else {})
    )


def _time_span(index: pd.Index, original: list[float] | None) -> Form | None:
    """R's `tsp`, if the index is evenly spaced years, quarters or months, or came from a ts."""
    frequencies = {period: frequency for frequency, period in PERIODS.items()}
    if isinstance(index, pd.PeriodIndex) and index.freqstr in frequencies:
        frequency: float = frequencies[index.freqstr]
        times = 1970 + index.asi8 / frequency
    elif original and index.name == "time" and index.dtype.kind == "f":
        frequency, times = original[2], index.to_numpy()
    else:
        return None
    if not len(times) or not np.allclose(np.diff(times) * frequency, 1):
        return None
    span = [times[0], times[-1], frequency]
    # R's own figures are rounded in their own way.
    unchanged = original is not None and np.allclose(span, original, rtol=0, atol=1e-5 / frequency)
    return new_form("double", original if unchanged else span)


def _frame(frame: pd.DataFrame) -> Form:
    attributes = {
        "names": as_text(frame.columns),
        "class": as_text(["data.frame"]),
        "row.names": _row_names(frame.index),
    }
    return new_form("list", [_column(column) for _, column in frame.items()], attributes)


def _row_names(index: pd.Index) -> Form:
    """Automatic ones, unless the labels are present and distinct, as R's must be."""
    if not index.equals(pd.RangeIndex(len(index))) and index.is_unique:
        if index.dtype.kind == "i" and not index.hasnans and np.abs(index).max() < -NA_INTEGER:
            return new_form("integer", index)
        names = as_text(index)
        if len(set(names["values"]) - {None}) == len(index):
            return names
    return new_form("integer", [NA_INTEGER, -len(index)] if len(index) else [])
