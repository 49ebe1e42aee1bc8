"""Check that an index is evenly spaced, read its seasons, and continue it."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError

_UNEVEN_FLOATS = 0.2  # of a step: decimal years are often rounded, and months differ
_MOST_WANDER = 6  # days, by which a monthly stamp may move, as the last trading day does
_CYCLES = (1, 7, 365.25)  # in days
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
_TEXT_PERIODS = {"M": r"\d{4}-\d\d", "Q": r"\d{4}[- ]?Q[1-4]"}
_OTHER_DATE = re.compile(r"\d+([/.-])\w+\1\d+.*|.*\b[A-Za-z]{3,9}\b.*\d{4}.*|\d{4}\W+\w+")
_REMEDY = "To treat the rows as evenly spaced, use `.reset_index(drop=True)`."


def check_order(index: pd.Index) -> pd.Index | None:
    """The labels as increasing times or numbers, or None if they are neither."""
    times = _as_times(index) if len(index) else None
    if times is not None:
        _check_increasing(times)
    elif len(index) > 1:
        _check_text_order(index)
    return times


def time_step(index: pd.Index) -> Any:
    """What leads from each label to the next, or None if the labels are not times or numbers."""
    if (times := check_order(index)) is None:
        return None
    if isinstance(times, pd.DatetimeIndex) and (step := _calendar_step(times)) is not None:
        return step
    if isinstance(times, pd.RangeIndex):
        return times.step
    gaps = np.diff(times.asi8 if hasattr(times, "asi8") else times.to_numpy())
    inexact = times.dtype.kind == "f"
    if not np.ptp(gaps) <= (_UNEVEN_FLOATS * gaps.min() if inexact else 0):
        row = int(np.argmax(gaps))
        raise InputError(
            f"The index of `x` is not evenly spaced: its longest step is from {times[row]} to "
            f"{times[row + 1]}. Insert the absent rows with `.asfreq()` or `.reindex()`; "
            f"`auto_forecast`, `ssa` and `gapfill` take the gaps. {_REMEDY}"
        )
    return (times[-1] - times[0]) / len(gaps) if inexact else times[1] - times[0]


def following(index: pd.Index, step: Any, count: int, *, reverse: bool = False) -> pd.Index:
    """The `count` labels after `index`, or before it; positions, if it has no `step`."""
    times = _as_times(index)
    if times is None:
        return (
            pd.RangeIndex(-count, 0) if reverse else pd.RangeIndex(len(index), len(index) + count)
        )
    edge, name = times[0 if reverse else -1], index.name
    if isinstance(times, pd.DatetimeIndex):
        try:
            stride = -step if reverse else step
            dates = pd.date_range(edge, periods=count + 1, freq=stride, name=name, unit=times.unit)
        except (ValueError, OverflowError) as error:
            raise InputError(f"The dates cannot go on for `steps` = {count:,}: {error}") from error
        dates = dates[:0:-1] if reverse else dates[1:]
        return dates.astype(index.dtype) if index.dtype.kind == "M" else _like(index, dates)
    ahead = np.arange(-count, 0) if reverse else np.arange(1, count + 1)
    if isinstance(times, pd.PeriodIndex):
        ordinals = edge.ordinal + ahead * (times[1].ordinal - times[0].ordinal)
        return pd.PeriodIndex.from_ordinals(ordinals, freq=times.freq, name=name)
    if times.dtype.kind in "iu":
        return pd.RangeIndex(edge + step * ahead[0], edge + step * (ahead[-1] + 1), step, name=name)
    return pd.Index(edge + step * pd.Index(ahead), name=name)


def calendar_periods(index: pd.Index, step: Any) -> tuple[int, ...] | None:
    """The steps in a day, a week and a year, where those are whole; None if there is no calendar.

    Decimal labels are taken for years, as the times of R's ``ts`` are.
    """
    times = _as_times(index)
    if isinstance(step, pd.offsets.BusinessDay):
        return (5, 261) if step.n == 1 else None
    if isinstance(times, pd.PeriodIndex | pd.DatetimeIndex | pd.TimedeltaIndex):
        first, last = times[0], times[-1]
        if isinstance(times, pd.PeriodIndex):
            if first.freqstr.lstrip("0123456789").startswith("Y"):
                return (1,)
            first, last = first.start_time, last.start_time
        days = (last - first) / pd.Timedelta(days=1) / (len(times) - 1)
        # Months differ in length, and a year holds no whole number of weeks.
        counts = [cycle / days for cycle in _CYCLES if cycle / days > 1.5]
        return tuple(round(n) for n in counts if abs(n / round(n) - 1) < 0.04) or (1,)
    if times is not None and times.dtype.kind == "f" and step < 0.6:
        return (round(1 / step),) if abs(step * round(1 / step) - 1) < 0.01 else None
    return None


def as_dates(index: pd.Index) -> pd.Index:
    """The times that text labels spell, if they do; otherwise the index itself."""
    is_text = index.inferred_type in {"string", "categorical"}
    return index if not is_text or (times := _as_times(index)) is None else times


def _like(index: pd.Index, dates: pd.DatetimeIndex) -> pd.Index:
    return pd.Index(dates.date, name=index.name) if index.inferred_type == "date" else dates


def _as_times(index: pd.Index) -> pd.Index | None:
    if isinstance(index, pd.CategoricalIndex):
        return _as_times(pd.Index(list(index), name=index.name))
    if index.inferred_type == "string":
        return _parsed(index)
    if isinstance(index, pd.RangeIndex | pd.PeriodIndex | pd.DatetimeIndex):
        return index
    if index.dtype.kind == "M" or index.inferred_type in {"date", "datetime"}:
        return pd.DatetimeIndex(index)
    if index.dtype.kind == "m":
        return pd.TimedeltaIndex(index)
    if index.dtype.kind in "iu" and not index.hasnans:
        return index.astype(np.int64)
    if index.dtype.kind in "iuf":
        return pd.Index(index.to_numpy(float, na_value=np.nan))
    return None


def _parsed(text: pd.Index) -> pd.Index | None:
    """Dates, months, quarters or years in ISO's notation, which has one reading."""
    first = str(text[0])
    try:
        if _ISO_DATE.fullmatch(first):
            zoned = bool(re.search(r":\d\d.*[Z+-]", first))
            return pd.to_datetime(text, format="ISO8601", utc=zoned)
        for unit, pattern in _TEXT_PERIODS.items():
            if re.fullmatch(pattern, first) and text.str.fullmatch(pattern).all():
                return pd.PeriodIndex(text.str.replace(" ", ""), freq=unit)
        if re.fullmatch(r"[12]\d{3}", first):
            return text.astype(np.int64)
    except (ValueError, TypeError):
        pass
    return None


def _check_text_order(index: pd.Index) -> None:
    """Dates in other notations are mere labels, but must not be forecast backwards."""
    if not (isinstance(index[0], str) and _OTHER_DATE.fullmatch(index[0])):
        return
    with warnings.catch_warnings(action="ignore"):
        some = index[:: -(-len(index) // 200)].astype(str)
        readings = [pd.to_datetime(some, errors="coerce", dayfirst=day) for day in (False, True)]
    if any(dates.is_monotonic_decreasing and dates.is_unique for dates in readings):
        raise InputError(
            f"The index of `x` runs from {index[0]} back to {index[-1]}. Convert it with "
            f"`pd.to_datetime(..., format=...)` and use `.sort_index()`. {_REMEDY}"
        )


def _check_increasing(times: pd.Index) -> None:
    if times.is_monotonic_increasing and times.is_unique:
        return
    if times.hasnans:
        raise InputError(f"The index of `x` has missing labels. Supply them. {_REMEDY}")
    if not times.is_unique:
        raise InputError(
            f"The index of `x` repeats {times[times.duplicated()][0]}. "
            f"Keep one row for each time. {_REMEDY}"
        )
    raise InputError(f"The index of `x` is not in time order. Use `.sort_index()`. {_REMEDY}")


def _calendar_step(dates: pd.DatetimeIndex) -> Any:
    """A step of uneven duration, such as a month, a business day or a day with a clock change."""
    if dates.freq is not None:
        return dates.freq
    if (inferred := pd.DatetimeIndex(dates, freq="infer").freq) is not None:
        return inferred
    months = np.diff(12 * dates.year + dates.month)
    if months[0] and (months == months[0]).all() and np.ptp(dates.day) <= _MOST_WANDER:
        return pd.DateOffset(months=int(months[0]), day=int(np.bincount(dates.day).argmax()))
    return None
