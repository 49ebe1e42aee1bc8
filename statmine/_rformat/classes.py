"""Classes of R and its packages, rewritten as the few that `decode` knows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from statmine._rformat.form import NA_INTEGER, NA_REAL, Form, attribute, new_form

DAY = 86400
PER_YEAR = {"yearmon": 12, "yearqtr": 4}
_CLOCK = {"hour": 3600, "min": 60, "sec": 1}
_MOST_MICROSECONDS = 9e18


def as_base(form: Form) -> Form:
    for name in attribute(form, "class"):
        if rewrite := _REWRITES.get(name):
            return rewrite(form)
    if ".S3Class" in form["attributes"] and form["type"] != "S4":  # S4 built on a data frame, say
        attributes = dict(form["attributes"])
        attributes["class"] = attributes.pop(".S3Class")
        return form | {"attributes": attributes}
    return form


def as_doubles(form: Form) -> Any:
    values = form["values"]
    return np.where(values == NA_INTEGER, NA_REAL, values) if values.dtype.kind == "i" else values


def microseconds(seconds: Any) -> Any:
    """Times that NumPy lacks, such as infinite ones, become missing."""
    with np.errstate(all="ignore"):
        counts = np.round(seconds * 1e6)
        return np.where(np.abs(counts) < _MOST_MICROSECONDS, counts, np.nan)


def time_zone(form: Form) -> Any:
    """None if the times are local to whoever reads them, or if only R knows their zone."""
    try:
        return pd.Timestamp(0, tz="UTC").tz_convert(attribute(form, "tzone")[0] or None).tz
    except (LookupError, ValueError, OSError):
        return None


def _text(*words: str | None) -> Form:
    return new_form("character", list(words))


def _retyped(form: Form, values: Any, attributes: dict[str, Form]) -> Form:
    shape = {"names", "dim", "dimnames"} & form["attributes"].keys()
    kept = {name: form["attributes"][name] for name in shape}
    return new_form("double", np.where(np.isnan(values), NA_REAL, values), kept | attributes)


def _seconds(form: Form, values: Any = None) -> Form:
    attributes = {"class": _text("difftime"), "units": _text("secs")}
    return _retyped(form, as_doubles(form) if values is None else values, attributes)


def _moments(form: Form, seconds: Any, zoned: Form) -> Form:
    zone = _text(*attribute(zoned, "tzone")[:1])
    return _retyped(form, seconds, {"class": _text("POSIXct", "POSIXt"), "tzone": zone})


def _from_fields(form: Form) -> Form:
    """A POSIXlt, which holds what the clock showed. Its fields may overflow, and are recycled."""
    fields = dict(zip(attribute(form, "names"), form["values"], strict=True))
    size = max(len(field["values"]) for field in fields.values())

    def field(name: str) -> Any:
        return np.resize(as_doubles(fields[name]) if name in fields else np.nan, size)

    months = 12 * (field("year") - 70) + field("mon")
    days = np.nan_to_num(months).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    clock = (days + 0 * months + field("mday") - 1) * DAY
    clock += sum(field(name) * seconds for name, seconds in _CLOCK.items())
    offset = np.nan_to_num(field("gmtoff"))
    if zone := time_zone(form):
        shown = pd.DatetimeIndex(microseconds(clock).astype("datetime64[us]"))
        zoned = shown.tz_localize(zone, field("isdst") != 0, nonexistent=pd.Timedelta(hours=1))
        offset = np.nan_to_num((shown - zoned.tz_convert(None)).total_seconds())
    return _moments(fields["year"], clock - offset, form)


def _from_period(form: Form) -> Form:
    """lubridate keeps only the seconds in the vector. Months and years have no fixed length."""
    units = ["year", "month", "day", "hour", "minute"]
    years, months, days, hours, minutes = (as_doubles(form["attributes"][unit]) for unit in units)
    seconds = as_doubles(form) + 60 * minutes + 3600 * hours + DAY * days
    if not np.nan_to_num(months := 12 * years + months).any():
        return _seconds(form, seconds + months)
    offsets = [
        pd.NaT if np.isnan(count + rest) else pd.DateOffset(months=int(count), **_days(rest))
        for count, rest in zip(months.tolist(), seconds.tolist(), strict=True)
    ]
    return new_form("decoded", np.array(offsets, object))


def _days(seconds: float) -> dict[str, Any]:
    days = int(seconds / DAY)
    return {"days": days, "seconds": seconds - days * DAY}


def _from_interval(form: Form) -> Form:
    start = as_doubles(form["attributes"]["start"])
    ends = [_moments(form, seconds, form) for seconds in (start, start + as_doubles(form))]
    return new_form("list", ends, {"names": _text("start", "end"), "class": _text("data.frame")})


def _from_xts(form: Form) -> Form:
    """Its index is in seconds whatever its class. Old versions describe it on the series."""
    index = form["attributes"]["index"]
    old = {"tclass": ".indexCLASS", "tzone": ".indexTZ"}
    about = {
        new: form["attributes"][name] for new, name in old.items() if name in form["attributes"]
    }
    index = index | {"attributes": form["attributes"] | about | index["attributes"]}
    seconds, kind = as_doubles(index), next(iter(attribute(index, "tclass")), "")
    if kind == "Date":
        times = new_form("double", np.round(seconds / DAY), {"class": _text(kind)})
    elif kind in PER_YEAR:
        months = np.round(seconds / DAY).astype("datetime64[D]").astype("datetime64[M]")
        times = new_form("double", 1970 + months.astype(float) / 12, {"class": _text(kind)})
    else:
        times = _moments(new_form("NULL", []), seconds, index)
    return form | {"attributes": form["attributes"] | {"index": times, "class": _text("zoo")}}


def _from_flat_table(form: Form) -> Form:
    """In an ftable's rows, and in its columns, the last variable varies fastest."""
    sides = [form["attributes"][side] for side in ("row.vars", "col.vars")]
    levels = [variable for side in sides for variable in side["values"]]
    titles = [name for side in sides for name in attribute(side, "names")]
    shape = [len(variable["values"]) for variable in levels]
    counts = form["values"].reshape(attribute(form, "dim"), order="F").reshape(shape)
    attributes = {
        "dim": new_form("integer", shape),
        "dimnames": new_form("list", levels, {"names": _text(*titles)}),
        "class": _text("table"),
    }
    return new_form(form["type"], counts.ravel(order="F"), attributes)


_REWRITES: dict[str, Callable[[Form], Form]] = {
    "POSIXlt": _from_fields,
    "Period": _from_period,
    "Duration": _seconds,
    "ITime": _seconds,
    "Interval": _from_interval,
    "xts": _from_xts,
    "ftable": _from_flat_table,
}
