"""Check a series and the options that shape its decomposition, and label what comes back."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    Integers,
    Table,
    as_floats,
    as_series,
    column_label,
    kind_of,
    rows_where,
)
from statmine._core.errors import InputError
from statmine._core.options import as_list, check_choice, check_integer
from statmine._core.shapes import as_variables, is_table, listed_columns
from statmine.ssa._dates import as_dates, calendar_periods, following, time_step
from statmine.ssa._decompose import KINDS
from statmine.ssa._seasons import dominant_period

Labelled: TypeAlias = pd.Series | pd.DataFrame
Period: TypeAlias = int | Sequence[int] | None

_SHORTEST = 3
_LARGEST_VALUE = 1e250
_MOST_CELLS = 2**28  # components × window: 2 GB of vectors


@dataclass(frozen=True)
class TimeSeries:
    """`values` is (channel, time). `channels` is None if the user gave one column, not a table."""

    values: Floats
    index: pd.Index
    step: Any
    channels: pd.Index | None
    name: Hashable

    @classmethod
    def checked(cls, x: Column | Table, *, allow_gaps: bool = False) -> Self:
        data = _dated(_as_channels(x)) if is_table(x) else as_series(x, "`x`")
        if len(data) < _SHORTEST or not data.size:
            raise InputError(
                f"`x` has shape {data.shape}; it needs at least {_SHORTEST} times and one channel."
            )
        step = time_step(data.index)
        if isinstance(data, pd.Series):
            values = np.array([_channel(data, "`x`", allow_gaps)])
            channels, name = None, data.name
        else:
            values = np.array([_channel(c, column_label(n), allow_gaps) for n, c in data.items()])
            channels, name = data.columns, None
        values.flags.writeable = False
        return cls(values, data.index, step, channels, name)

    def labelled(self, values: Floats | Flags, index: pd.Index | None = None) -> Labelled:
        """(channel, time) as a Series or a DataFrame, whichever the user gave."""
        index = self.index if index is None else index
        if self.channels is None:
            return pd.Series(values[0], index, name=self.name, copy=False)
        return pd.DataFrame(values.T, index, self.channels, copy=False)

    def future(
        self, steps: int, *, reverse: bool = False, early: Integers | None = None
    ) -> pd.Index:
        """The labels of `steps` after each channel's end, which may be `early` by some times."""
        fewest, most = (0, 0) if early is None else (int(early.min()), int(early.max()))
        beyond = following(self.index, self.step, steps, reverse=reverse)
        if not most:
            return beyond
        known = pd.RangeIndex(len(self.index)) if self.step is None else as_dates(self.index)
        count = most - fewest + steps
        if reverse:
            return beyond.append(known[:most])[-count:]
        return known[-most:].append(beyond)[:count]

    def calendar(self) -> tuple[int, ...]:
        """The lengths of the seasons that the index implies, shortest first; 1 if it has none."""
        return calendar_periods(self.index, self.step) or (1,)

    def periods(self, period: Period) -> list[tuple[tuple[int, ...], str]]:
        """For each channel, the lengths of its seasons and where they came from."""
        if period is not None:
            given = sorted({check_integer(each, "period", 1, 10**7) for each in as_list(period)})
            if not given:
                raise InputError("`period` is empty. Use 1 for a series with no season.")
            found = tuple(each for each in given if each > 1) or (1,), "as given"
        elif calendar := calendar_periods(self.index, self.step):
            longer = [each for each in calendar[1:] if 2 * each <= len(self.index)]
            found = (calendar[0], *longer), "from the index"
        else:
            return [((dominant_period(row),), "from the autocorrelations") for row in self.values]
        return [found] * len(self.values)

    def check_window(self, window: int | None) -> int:
        """The window, by default half the length of the shortest channel."""
        if window is not None:
            return check_integer(window, "window", 2, len(self.index) - 1)
        gaps = np.isnan(self.values)
        ends = gaps.argmin(axis=1) + gaps[:, ::-1].argmin(axis=1) if len(gaps) > 1 else 0
        return max((len(self.index) - int(np.max(ends)) + 1) // 2, 2)

    def check_kind(self, kind: str) -> str:
        if check_choice(kind, "kind", KINDS) == "toeplitz" and len(self.values) > 1:
            raise InputError(
                f"`kind='toeplitz'` takes one channel, but `x` has {len(self.values)}. "
                "Pass one column, or use `kind='basic'`."
            )
        return kind

    def most_components(self, window: int, kind: str) -> int:
        width = len(self.index) - window + 1
        return window if kind == "toeplitz" else min(window, len(self.values) * width)

    def check_count(self, n_components: int, window: int, kind: str) -> int:
        count = check_integer(n_components, "n_components", 1, self.most_components(window, kind))
        if count * window > _MOST_CELLS:
            raise InputError(
                f"{count:,} components of window {window:,} would take over 2 GB. "
                "Lower `n_components` or `window`."
            )
        return count


def _as_channels(x: Any) -> pd.DataFrame:
    """Series of unequal lengths start together, as those of Rssa's list do."""
    if isinstance(x, Mapping) and len({np.size(each) for each in x.values()} - {1}) > 1:
        x = {name: as_series(each, column_label(name)) for name, each in x.items()}
    frame = as_variables(listed_columns(x), "`x`")
    if isinstance(x, list | tuple) and all(map(_is_dated_in_order, x)):
        return frame.sort_index()  # joining puts the times that the first series lacks last
    return frame


def _is_dated_in_order(x: object) -> bool:
    dates = pd.DatetimeIndex | pd.PeriodIndex
    return (
        isinstance(x, pd.Series) and isinstance(x.index, dates) and x.index.is_monotonic_increasing
    )


def _dated(frame: pd.DataFrame) -> pd.DataFrame:
    """polars and Arrow tables have no index, so a lone column of dates serves as one."""
    dates = [name for name, column in frame.items() if kind_of(column) == "date"]
    for name, column in frame.items():
        if column.dtype.kind in "OU" and name not in dates and len(column):
            spelt = as_dates(pd.Index(column))
            dates += [name] if isinstance(spelt, pd.DatetimeIndex | pd.PeriodIndex) else []
    if len(dates) == 1 and isinstance(frame.index, pd.RangeIndex):
        return frame.set_index(dates)
    return frame


def _channel(column: pd.Series, label: str, allow_gaps: bool) -> Floats:
    values = as_floats(column, label, allow_missing=True)
    gaps = np.isnan(values)
    if gaps.all():
        raise InputError(f"{label} is missing in every row, which leaves nothing to analyse.")
    if gaps.any() and not allow_gaps:
        raise InputError(
            f"{label} is missing in {rows_where(gaps, column.index)}. "
            "Fill the gaps first: `gapfill(x, window, n_components=...).filled`."
        )
    if np.nanmax(np.abs(values)) > _LARGEST_VALUE:
        raise InputError(f"{label} has values beyond ±{_LARGEST_VALUE:g}. Rescale it.")
    return values
