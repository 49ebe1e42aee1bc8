"""Dates as people write them. An order of day and month that the file leaves open is an error."""

import re
from functools import cache

import pyarrow as pa

from statmine._core.errors import InputError
from statmine.io._numbers import cast, first_match

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: str(i) for i, name in enumerate(_MONTHS.split(), 1)}
_MONTH = f"(?:sept|{'|'.join([*_MONTHS.split(), *_MONTH_NUMBERS])})"
ISO = r"\d{4}-(?:0[1-9]|1[0-2])-\d\d"
_YEAR_FIRST = rf"{ISO}|[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?|-(?:0[1-9]|1[0-2]))"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
_MONTH_NAMED = rf"\d\d?[- ]{_MONTH}\.?[- ]\d\d(?:\d\d)?|{_MONTH}\.?[- ](?:\d\d?,? )?\d{{4}}"
_TIME = r"(?:[T ](\d\d?)(:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?([ap]m|z|utc|[-+]\d\d(?::?\d\d)?)?)?"
DATE = re.compile(f"(?i)^({_YEAR_FIRST}|{_YEAR_LAST}|{_MONTH_NAMED}){_TIME}$")
TIMESTAMPS = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
_FIRST_YEAR = 1969  # of the century that two digits stand for, as in R


def are_seasons(cells: pa.Array) -> bool:
    """Whether each is like 2008-09, which then is no month."""
    seasons = (re.fullmatch(r"\d\d(\d\d)-(\d\d)", x.as_py()) for x in cells)
    return all(x and (int(x[1]) + 1) % 100 == int(x[2]) for x in seasons)


def dates(cells: pa.Array, label: str, dayfirst: bool | None) -> pa.Array:
    """The moments that cells matching `DATE` name; in UTC if they state a time zone."""
    written = cells.to_pylist()
    if dayfirst is None:
        dayfirst = bool(first_match(cells, r"^(?:1[3-9]|[23]\d)[-/.]\d"))
        if not dayfirst and not first_match(cells, r"^\d\d?[-/.](?:1[3-9]|[23]\d)[-/.]"):
            pairs = (re.match(r"(\d\d?)[-/.](\d\d?)[-/.].*", x or "") for x in written)
            if open_ := next((x[0] for x in pairs if x and int(x[1]) != int(x[2])), None):
                lead = f"{open_!r} in {label}"
                raise InputError(f"{lead} could start with day or month. Give `dayfirst`.")

    @cache
    def iso_day(text: str) -> str:
        a, b, *rest = re.findall(r"[a-z]+|\d+", text.lower())
        if not rest:
            year, month, day = (b, a, "1") if a.isalpha() else (a, b, "1")
        elif a.isdecimal() and len(a) == 4:
            year, month, day = a, b, rest[0]
        else:
            swap = b.isalpha() or (dayfirst and a.isdecimal())
            year, month, day = (rest[0], b, a) if swap else (rest[0], a, b)
        year = year if len(year) == 4 else _FIRST_YEAR + (int(year) - _FIRST_YEAR) % 100
        return f"{year}-{_MONTH_NUMBERS.get(month[:3], month):0>2}-{day:0>2}"

    def iso(day: str, hour: str, minutes: str, suffix: str) -> str:
        if (suffix := suffix.upper()) in ("AM", "PM"):
            hour, suffix = str(int(hour) % 12 + 12 * (suffix == "PM")), ""
        return f"{iso_day(day)}T{hour:0>2}{minutes}{suffix.replace('UTC', 'Z')}"

    spelled = pa.array([x and iso(*DATE.findall(x)[0]) for x in written], pa.string())
    if (moments := cast(spelled, *TIMESTAMPS)) is not None:
        return moments
    wrong = next(
        (x for i, x in enumerate(written) if not cast(spelled[i : i + 1], *TIMESTAMPS)), ""
    )
    fault = f"{wrong!r}, which is no date" if wrong else "times with and without a time zone"
    if wrong and re.match(r"\d\d?[-/.]\d", wrong):
        fault += f" or does not start with the {'day' if dayfirst else 'month'}"
    raise InputError(f"{label} holds {fault}. Mend it, or use `text`.")
