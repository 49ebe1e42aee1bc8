"""Check that an index is evenly spaced, and continue it."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError

_UNEVEN_FLOATS = 0.2  # of a step: decimal years are often rounded, and months differ
_REMEDY = "To treat the rows as evenly spaced, use `.reset_index(drop=True)`."


def time_step(index: pd.Index) -> Any:
    """What leads from each label to the next, or None if the labels are not times or numbers."""
    times = _as_times(index)
    if times is None:
        return None
    _check_increasing(times)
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
            f"{times[row + 1]}. Insert the absent rows with `.asfreq()` or `.reindex()`, then use "
            f"`gapfill`. {_REMEDY}"
        )
    return (times[-1] - times[0]) / len(gaps) if inexact else times[1] - times[0]


def following(index: pd.Index, step: Any, count: int) -> pd.Index:
    """The `count` labels after the last of `index`; positions, if it has no `step`."""
    times = _as_times(index)
    if times is None:
        return pd.RangeIndex(len(index), len(index) + count)
    last, name = times[-1], index.name
    if isinstance(times, pd.DatetimeIndex):
        try:
            dates = pd.date_range(last, periods=count + 1, freq=step, name=name, unit=times.unit)
        except (ValueError, OverflowError) as error:
            raise InputError(f"The dates cannot go on for `steps` = {count:,}: {error}") from error
        return dates[1:].astype(index.dtype) if index.dtype != object else _like(index, dates[1:])
    ahead = np.arange(1, count + 1)
    if isinstance(times, pd.PeriodIndex):
        ordinals = last.ordinal + ahead * (times[1].ordinal - times[0].ordinal)
        return pd.PeriodIndex.from_ordinals(ordinals, freq=times.freq, name=name)
    if times.dtype.kind in "iu":
        return pd.RangeIndex(last + step, last + step * (count + 1), step, name=name)
    return pd.Index(last + step * pd.Index(ahead), name=name)


def _like(index: pd.Index, dates: pd.DatetimeIndex) -> pd.Index:
    return pd.Index(dates.date, name=index.name) if index.inferred_type == "date" else dates


def _as_times(index: pd.Index) -> pd.Index | None:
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
    if (months == months[0]).all() and (dates.day == dates[0].day).all() and months[0]:
        return pd.DateOffset(months=int(months[0]), day=dates[0].day)
    return None
