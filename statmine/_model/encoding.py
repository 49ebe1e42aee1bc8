"""How a fit reads columns, so that new data are read as its own were: levels, and times."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers, as_factor, as_floats, kind_of, rows_where
from statmine._core.errors import InputError, listing
from statmine._core.printing import as_character

TimeKind: TypeAlias = Literal["moment", "duration"]

SECONDS = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
_HELD = {"moment": "dates or times", "duration": "durations"}
_CONVERTERS = {"moment": "pd.to_datetime", "duration": "pd.to_timedelta"}


def composed(name: str) -> str:
    """An accented letter is one character or two, depending on where the file came from."""
    return unicodedata.normalize("NFC", name)


def level_name(value: Any) -> str:
    """A level as text, so that 3, 3.0 and "3" are one level, as they are in R."""
    if isinstance(value, float | np.floating):
        # R's "1e+05" would not match the integer 100000, nor the levels in saved trees.
        return str(value + 0.0).removesuffix(".0")
    return composed(as_character(value))


def level_names(levels: Iterable[Any], label: str) -> tuple[str, ...]:
    """The names by which a fit remembers its levels."""
    names = tuple(map(level_name, levels))
    if len(set(names)) < len(names):
        raise InputError(f"{label} has levels that read the same as text. Rename them.")
    return names


def match_levels(column: pd.Series, levels: Sequence[Any] | pd.Index, label: str) -> Integers:
    """Each value's position in a fit's `levels`, matched by name, and -1 where it is missing.

    >>> match_levels(pd.Series([8.0, None, 4.0]), ["4", "6", "8"], "column 'cyl'").tolist()
    [2, -1, 0]
    """
    if kind_of(column) == "other":
        column = column.astype(object).map(level_name, na_action="ignore")
    factor = as_factor(column, label)
    names = [level_name(level) for level in factor.levels.tolist()]
    known = {level_name(level): position for position, level in enumerate(levels)}
    unknown = -2
    positions = np.array([*(known.get(name, unknown) for name in names), -1], np.intp)
    codes = positions[factor.codes]
    if unknown in positions and (unseen := codes == unknown).any():
        found = [names[code] for code in np.unique(factor.codes[unseen])]
        raise InputError(
            f"{label} has {listing(found)}, which the model has not seen, in "
            f"{rows_where(unseen, column.index)}; its levels are {listing(list(known))}. "
            "Recode those rows, or set them to missing."
        )
    return codes


@dataclass(frozen=True)
class TimeScale:
    """How a fit counts time: in `unit`s, which are difftime's, and from 1970 for moments.

    `zone` names the time zone of moments that had one.
    """

    kind: TimeKind
    unit: str
    zone: str | None = None

    @classmethod
    def of(cls, column: pd.Series) -> Self | None:
        """R's measure of a column, or None if it holds no times.

        Whole days with no zone are a Date, in days. Other moments are a POSIXct, and durations a
        difftime, both in seconds.
        """
        kind = time_kind(column)
        if kind != "moment":
            return None if kind is None else cls(kind, "secs")
        moments, zone = _moments(column)
        whole_days = zone is None and not (moments > moments.astype("datetime64[D]")).any()
        return cls(kind, "days" if whole_days else "secs", zone)

    def count(self, column: pd.Series, label: str) -> Floats:
        """A column of this kind in the fit's unit, with NaN where it is missing."""
        if time_kind(column) != self.kind:
            raise InputError(
                f"{label} held {_HELD[self.kind]} when the model was fitted, but now has "
                f"{listing(column.dropna().iloc[:1].tolist())}. "
                f"Convert it with {_CONVERTERS[self.kind]}."
            )
        if self.kind == "duration":
            durations = pd.to_timedelta(column) if column.dtype == object else column
            return _seconds(_times(durations, "timedelta64")) / SECONDS[self.unit]
        moments, zone = _moments(column)
        if {zone, self.zone} - {"UTC", None} and None in {zone, self.zone}:
            found, remedy = (
                ("no time zone", f'tz_localize("{self.zone}")')
                if zone is None
                else (f"the time zone {zone}", "tz_localize(None)")
            )
            raise InputError(
                f"{label} has {found}, but the model's times had {self.zone or 'none'}, so it "
                f"could mean local time or UTC. If both are local, use .dt.{remedy}."
            )
        return _seconds(moments) / SECONDS[self.unit]


def as_numbers(
    column: pd.Series,
    scale: TimeScale | None,
    label: str,
    *,
    allow_missing: bool = False,
    allow_infinite: bool = False,
) -> Floats:
    """`as_floats` of a column whose `TimeScale.of` was `scale` when the model was fitted.

    >>> scale = TimeScale.of(pd.Series(pd.to_datetime(["2024-01-01", "2024-03-01"])))
    >>> as_numbers(pd.Series(pd.to_datetime(["1970-01-11 12:00"])), scale, "column 'day'")
    array([10.5])
    """
    if (scale is not None or kind_of(column) != "numeric") and column.isna().all():
        column = pd.Series(np.nan, column.index)  # a column with no values has no telling type
    elif scale is not None:
        column = pd.Series(scale.count(column, label), column.index, copy=False)
    return as_floats(column, label, allow_missing=allow_missing, allow_infinite=allow_infinite)


def time_kind(column: pd.Series) -> TimeKind | None:
    """Whether a column holds moments, which dates are too, or durations."""
    if column.dtype.kind == "m":
        return "duration"
    kind = kind_of(column)
    if kind == "other" and pd.api.types.infer_dtype(column.dropna()).startswith("timedelta"):
        return "duration"
    return "moment" if kind == "date" else None


def _moments(column: pd.Series) -> tuple[Any, str | None]:
    """The moments in UTC, or as they read if they have no zone, and the zone's name."""
    zone = getattr(column.iloc[column.notna().argmax()], "tzinfo", None) if len(column) else None
    if zone is not None or not isinstance(column.dtype, np.dtype) or column.dtype == object:
        column = pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if zone is None:
        return _times(column, "datetime64"), None
    # dateutil's zones have no name of their own.
    named = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return _times(column, "datetime64"), zone_name(named or _offset_name(zone))


def zone_name(name: str) -> str:
    return "UTC" if name.removeprefix("Etc/") in {"", "GMT", "UTC", "UTC+00:00"} else name


def _offset_name(zone: Any) -> str:
    return f"UTC{pd.Timestamp(0, tz=zone).isoformat()[-6:]}"


def _times(column: pd.Series, dtype: str) -> Any:
    return column.astype(f"{dtype}[{column.dt.unit}]").to_numpy()


def _seconds(times: Any) -> Floats:
    """Whole seconds and their fraction apart, so that every resolution gives the same number."""
    per_second = np.timedelta64(1, "s").astype(times.dtype.str.lower()).view(np.int64)
    whole, rest = np.divmod(times.view(np.int64), per_second)
    return np.where(np.isnat(times), np.nan, whole + rest / per_second)
