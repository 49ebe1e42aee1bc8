"""Python values to the typed form."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._decode import PERIODS, RList
from r_compat._wire import DTYPES, MARKED_NAN, NA_INTEGER, NA_REAL, Form, has_payload

_LARGEST_EXACT_DOUBLE = 2**53
_SCALARS = (bool, int, float, complex, str, np.generic, datetime.date, type(pd.NA))


def encode_inputs(inputs: Mapping[str, Any]) -> dict[str, Form]:
    forms = {}
    for name, value in inputs.items():
        try:
            forms[name] = encode(value)
        except (TypeError, ValueError) as error:
            error.add_note(f"This is in the R variable `{name}`.")
            raise
    return forms


def encode(value: Any) -> Form:
    if value is None:
        return _form("NULL", [])
    if isinstance(value, bytes):
        return _form("raw", np.frombuffer(value, np.uint8))
    if isinstance(value, _SCALARS):
        return _sequence([value])
    if isinstance(value, pd.DataFrame):
        return _frame(value)
    if isinstance(value, pd.Series):
        return _series(value)
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value))
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, Mapping):
        return _form("list", [encode(item) for item in value.values()], names=_strings(value))
    if isinstance(value, list | tuple | range):
        return _sequence(value)
    if hasattr(value, "to_pandas"):
        return encode(value.to_pandas())
    raise TypeError(f"A {type(value).__name__} has no R equivalent.")


def _form(kind: str, values: Any, **attributes: Form) -> Form:
    if kind in DTYPES:
        values = np.asarray(values, DTYPES[kind])
    return {"type": kind, "values": values, "attributes": attributes}


def _with(form: Form, attributes: dict[str, Form]) -> Form:
    return form | {"attributes": form["attributes"] | attributes}


def _strings(values: Iterable[Any]) -> Form:
    strings = [None if value is None else str(value) for value in values]
    if "\0" in "".join(filter(None, strings)):
        raise ValueError("R's text cannot hold a NUL character.")
    return _form("character", strings)


def _sequence(items: Any) -> Form:
    """Scalars of one kind make a vector, in which None is NA; anything else makes a list."""
    scalars = all(item is None or isinstance(item, _SCALARS) for item in items)
    if scalars and not isinstance(items, RList) and (vector := _scalars(list(items))):
        return vector
    form = _form("list", [encode(item) for item in items])
    return _with(form, {"names": _strings(items.names)}) if getattr(items, "names", None) else form


def _scalars(items: list[Any]) -> Form | None:
    missing = np.array([item is None or item is pd.NA for item in items], bool)
    present = [item for item, absent in zip(items, missing, strict=True) if not absent]
    kind = pd.api.types.infer_dtype(present, skipna=False) if present else "boolean"
    if kind == "string":
        return _strings(np.where(missing, None, np.array(items, object)))  # type: ignore[call-overload]
    if kind in {"date", "datetime", "datetime64"}:
        return _times(pd.to_datetime(pd.Series(items)))
    if kind not in {"boolean", "integer", "floating", "mixed-integer-float", "complex"}:
        return None
    known = np.array(present, bool if kind == "boolean" else None)
    values = np.zeros(len(items), known.dtype)
    values[~missing] = known
    return _numbers(values, missing)


def _numbers(values: Any, missing: Any) -> Form:
    kind = values.dtype.kind
    if kind in "iuO":
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest > _LARGEST_EXACT_DOUBLE:
            raise ValueError(f"R cannot hold the integer {largest} exactly. Send it as text.")
        kind = "i" if largest < -NA_INTEGER else "f"
    name = {"b": "logical", "i": "integer", "f": "double", "c": "complex"}[kind]
    values = values.astype(DTYPES[name], copy=False)
    if np.any(missing):
        values = np.where(missing, NA_INTEGER if kind in "bi" else NA_REAL, values)
    return _form(name, values)


def _array(array: Any) -> Form:
    flat = np.ma.getdata(array).ravel(order="F")
    masked = np.ma.getmaskarray(array).ravel(order="F") if np.ma.is_masked(array) else False
    if array.dtype.kind in "biufc":
        form = _numbers(flat, masked)
    else:
        column = pd.Series(flat)
        form = _column(column if masked is False else column.mask(masked))
    return _with(form, {"dim": _form("integer", array.shape)}) if array.ndim > 1 else form


def _column(column: pd.Series) -> Form:
    """The values alone. Whatever pandas counts as missing becomes NA."""
    dtype, missing = column.dtype, column.isna().to_numpy()
    if isinstance(dtype, pd.CategoricalDtype):
        codes = _numbers(column.cat.codes.to_numpy(np.int32) + 1, missing)
        classes = ["ordered", "factor"] if dtype.ordered else ["factor"]
        return _with(codes, {"levels": _strings(dtype.categories), "class": _strings(classes)})
    if dtype.kind == "M":
        return _times(column)
    if dtype.kind in "biufc":
        if not isinstance(dtype, np.dtype):
            return _numbers(column.to_numpy(dtype.numpy_dtype, na_value=0), missing)
        values = column.to_numpy()
        if dtype == np.float64 and missing.any():
            missing = missing & ~has_payload(values, MARKED_NAN)
        return _numbers(values, missing)
    items = column.to_numpy(object, na_value=None).tolist()
    return _strings(items) if isinstance(dtype, pd.StringDtype) else _sequence(items)


def _times(column: pd.Series) -> Form:
    """Whole days with no time zone are Dates; other times are POSIXct, in UTC unless zoned."""
    zone = column.dt.tz
    moments = (column.dt.tz_convert(None) if zone else column).to_numpy("datetime64[us]")
    seconds = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    missing = np.isnan(seconds)
    if zone is None and not np.any(seconds[~missing] % 86400):
        return _with(_numbers(seconds / 86400, missing), {"class": _strings(["Date"])})
    attributes = {"class": _strings(["POSIXct", "POSIXt"]), "tzone": _strings([zone or "UTC"])}
    return _with(_numbers(seconds, missing), attributes)


def _series(series: pd.Series) -> Form:
    form, index = _column(series), series.index
    if index.inferred_type == "string":
        return _with(form, {"names": _strings(index)})
    if isinstance(index, pd.PeriodIndex) and len(index) and np.all(np.diff(index.asi8) == 1):
        for frequency, period in PERIODS.items():
            if index.freqstr == period:
                start, end = 1970 + index.asi8[[0, -1]] / frequency
                span = _form("double", [start, end, frequency])
                return _with(form, {"tsp": span, "class": _strings(["ts"])})
    return form


def _frame(frame: pd.DataFrame) -> Form:
    index = frame.index
    if index.equals(pd.RangeIndex(len(index))) or not index.is_unique:
        rows = _form("integer", [NA_INTEGER, -len(index)] if len(index) else [])
    elif index.dtype.kind == "i" and np.abs(index).max() < -NA_INTEGER:
        rows = _form("integer", index)
    else:
        rows = _strings(index)
    columns = _form("list", [_column(column) for _, column in frame.items()])
    names, kind = _strings(frame.columns), _strings(["data.frame"])
    return _with(columns, {"names": names, "class": kind, "row.names": rows})
