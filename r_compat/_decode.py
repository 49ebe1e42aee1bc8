"""The typed form to Python values."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._wire import MARKED_NAN, NA_INTEGER, NA_REAL, Form, has_payload

PERIODS = {1: "Y-DEC", 4: "Q-DEC", 12: "M"}


class RList(list[Any]):
    """An R list whose names are absent or not unique. It goes back to R as a list."""

    names: list[str] | None = None


def decode(form: Form) -> Any:
    kind = form["type"]
    if kind == "NULL":
        return None
    if kind == "opaque":
        return form["values"][0]
    if kind == "raw":
        return form["values"].tobytes()
    if kind == "list":
        return _frame(form) if "data.frame" in _attribute(form, "class") else _list(form)
    shape = tuple(_attribute(form, "dim"))
    if len(shape) > 1:
        return _array(form, shape)
    vector = _vector(form)
    index = _labels(form, 0) if shape or "names" in form["attributes"] else _time_index(form)
    if index is not None:
        return pd.Series(_for_pandas(vector), index=index)
    if len(vector) == 1 and not isinstance(vector, pd.Categorical):
        return vector.tolist()[0]
    return vector


def _attribute(form: Form, name: str) -> Any:
    return form["attributes"].get(name, {"values": []})["values"]


def _vector(form: Form) -> Any:
    """The values alone, as a NumPy array, or a pandas array where NumPy has no such type."""
    kind, values, classes = form["type"], form["values"], _attribute(form, "class")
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
    if "Date" in classes:
        return _moments(values, 86400).astype("datetime64[D]")
    if "POSIXct" in classes:
        zone = next(iter(_attribute(form, "tzone")), "") or "UTC"
        return pd.array(_moments(values, 1)).tz_localize("UTC").tz_convert(zone)
    return values


def _factor(codes: Any, form: Form) -> pd.Categorical:
    # R allows NA as a level, which pandas does not.
    levels = ["<NA>" if level is None else level for level in _attribute(form, "levels")]
    return pd.Categorical.from_codes(codes, levels, ordered="ordered" in _attribute(form, "class"))


def _moments(values: Any, seconds_each: int) -> Any:
    seconds = pd.Series(values).to_numpy(float, na_value=np.nan) * seconds_each
    return np.round(seconds * 1e6).astype("datetime64[us]")


def _for_pandas(vector: Any) -> Any:
    if vector.dtype != np.float64:
        return vector
    nan = np.isnan(vector)
    return (
        np.where(nan & ~has_payload(vector, NA_REAL), MARKED_NAN, vector) if nan.any() else vector
    )


def _labels(form: Form, axis: int) -> pd.Index | None:
    if "dimnames" not in form["attributes"]:
        return pd.Index(_attribute(form, "names")) if "names" in form["attributes"] else None
    dimnames = form["attributes"]["dimnames"]
    labels, titles = dimnames["values"][axis], _attribute(dimnames, "names")
    if labels["type"] == "NULL":
        return None
    return pd.Index(labels["values"], name=(titles[axis] or None) if titles else None)


def _time_index(form: Form) -> pd.Index | None:
    if "tsp" not in form["attributes"]:
        return None
    start, end, frequency = _attribute(form, "tsp")
    steps = np.arange(round((end - start) * frequency) + 1)
    first = (start - 1970) * frequency
    if frequency in PERIODS and abs(first - round(first)) < 1e-5:
        return pd.PeriodIndex.from_ordinals(round(first) + steps, freq=PERIODS[frequency])
    return pd.Index(start + steps / frequency, name="time")


def _array(form: Form, shape: tuple[int, ...]) -> Any:
    vector = _vector(form)
    if not isinstance(vector, np.ndarray):
        numeric = form["type"] == "integer" and not isinstance(vector, pd.Categorical)
        vector = vector.to_numpy(float, na_value=NA_REAL) if numeric else np.array(vector, object)
    if len(shape) > 2 or not form["attributes"].keys() & {"dimnames", "tsp"}:
        return vector.reshape(shape, order="F")
    index = _time_index(form) if "tsp" in form["attributes"] else _labels(form, 0)
    return pd.DataFrame(_for_pandas(vector).reshape(shape, order="F"), index, _labels(form, 1))


def _list(form: Form) -> dict[str, Any] | RList:
    items, names = [decode(item) for item in form["values"]], _attribute(form, "names")
    if "names" in form["attributes"] and all(names) and len(set(names)) == len(names):
        return dict(zip(names, items, strict=True))
    unnamed = RList(items)
    unnamed.names = names or None
    return unnamed


def _frame(form: Form) -> pd.DataFrame:
    rows = form["attributes"].get("row.names", {"type": "integer", "values": []})
    if rows["type"] == "character":
        index = pd.Index(rows["values"])
    elif len(rows["values"]) == 2 and rows["values"][0] == NA_INTEGER:
        index = pd.RangeIndex(abs(rows["values"][1]))
    else:
        index = pd.Index(rows["values"], dtype=np.int64)
    names, columns = [], []
    for name, column in zip(_attribute(form, "names"), form["values"], strict=True):
        if len(_attribute(column, "dim")) > 1 or "data.frame" in _attribute(column, "class"):
            inner = pd.DataFrame(decode(column))
            for number, (label, part) in enumerate(inner.items(), 1):
                names.append(f"{name}.{label if label and isinstance(label, str) else number}")
                columns.append(part.array)
        else:
            names.append(name)
            columns.append(_column(column))
    frame = pd.DataFrame(dict(enumerate(columns)), index=index, copy=False)
    frame.columns = pd.Index(names)
    return frame


def _column(form: Form) -> Any:
    if form["type"] == "list":
        return np.fromiter(map(decode, form["values"]), object, len(form["values"]))
    if form["type"] == "character":
        return pd.array(form["values"], pd.StringDtype(na_value=np.nan))
    return _for_pandas(_vector(form))
