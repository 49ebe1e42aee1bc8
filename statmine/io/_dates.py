"""Dates as people write them. An order of day and month that the file leaves open is an error."""

import re

import pandas as pd

from statmine._core.errors import InputError

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"(?:[T ]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[-+]\d\d(?::?\d\d)?)?)?"
_YEAR_FIRST = r"[12]\d{3}(?:[-/.]\d\d?[-/.]\d\d?|-(?:0[1-9]|1[0-2]))"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
_MONTH_NAMED = rf"\d\d?[- ]{_MONTH}\.?[- ]\d\d(?:\d\d)?|{_MONTH}\.?[- ](?:\d\d?,? )?\d{{4}}"
DATE = f"(?i)^(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_MONTH_NAMED}){_TIME}$"
_DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.]"
_ZONE = r"(?i):\d\d(?:\.\d+)? ?(?:z|utc|[-+]\d\d(?::?\d\d)?)$"


def looks_like_date(cell: str) -> bool:
    return bool(re.match(DATE, cell))


def dates(cells: pd.Series, label: str, dayfirst: bool | None) -> pd.Series:
    """The moments that cells matching `DATE` name; in UTC if they state a time zone."""
    codes, distinct = pd.factorize(cells)
    written = pd.Series(distinct)
    zoned = written.str.contains(_ZONE)
    if zoned.any() and not zoned.all():
        raise InputError(f"{label} has times with and without a time zone. Name it in `text`.")
    ordered = _month_first(written, label, dayfirst)
    parsed = pd.to_datetime(ordered, format="ISO8601", errors="coerce", utc=zoned.any())
    if (rest := parsed.isna()).any():
        others = pd.to_datetime(ordered[rest], format="mixed", errors="coerce", utc=zoned.any())
        parsed = parsed.dt.as_unit("us").fillna(others.dt.as_unit("us"))
    if parsed.isna().any():
        impossible = written[parsed.isna()].iloc[0]
        raise InputError(f"{label} holds {impossible!r}, which is no date. Mend it, or use `text`.")
    return pd.Series(parsed.dt.as_unit("us").array.take(codes, allow_fill=True))


def _month_first(written: pd.Series, label: str, dayfirst: bool | None) -> pd.Series:
    """One order for the whole column, since pandas would choose for each cell."""
    pairs = written.str.extract(_DAY_AND_MONTH).dropna().astype(int)
    if pairs.empty:
        return written
    first_is_day, second_is_day = pairs[0] > 12, pairs[1] > 12
    if dayfirst is None:
        if not (first_is_day | second_is_day).any() and (open_ := pairs[0] != pairs[1]).any():
            example = written[open_.idxmax()]
            raise InputError(
                f"{example!r} in {label} could start with day or month. Give `dayfirst`."
            )
        dayfirst = bool(first_is_day.any())
    if (against := second_is_day if dayfirst else first_is_day).any():
        order = "day" if dayfirst else "month"
        raise InputError(
            f"{written[against.idxmax()]!r} in {label} does not start with the {order}."
        )
    return written.str.replace(_DAY_AND_MONTH, r"\2/\1/" if dayfirst else r"\1/\2/", regex=True)
