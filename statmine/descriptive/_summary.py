"""R's summary of a column or a table."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_factor,
    as_series,
    column_label,
    kind_of,
)
from statmine._core.options import check_integer
from statmine._core.printing import format_numbers, matrix_text, named_text
from statmine._core.result import Result, frozen
from statmine._core.shapes import as_variables, is_table
from statmine._model.rounding import round_to
from statmine.descriptive._input import map_columns, numbers, sort_present
from statmine.descriptive._moments import mean_of
from statmine.descriptive._order import quantile_of

_SIX = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
_MISSING = "NA's"
_SPARE_DIGITS = 4  # a value this many digits below what is printed of the largest shows as 0


@frozen
class Summary(Result):
    """One column's summary. ``result["Median"]`` is a value, unrounded, under R's name for it."""

    kind: str
    entries: dict[Any, Any]
    missing: int
    digits: int

    def __getitem__(self, label: Any) -> Any:
        return self.values.loc[label]

    @cached_property
    def values(self) -> pd.Series:
        """What R's summary holds, which includes "NA's" only if there are some."""
        values = [*self.entries.values(), self.missing]
        return pd.Series(values if self.missing else values[:-1], self._labels())

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([{**self.entries, _MISSING: self.missing}])

    def _labels(self) -> list[Any]:
        return [*self.entries, _MISSING] if self.missing else list(self.entries)

    def _cells(self) -> list[str]:
        values = list(self.entries.values())
        if self.kind == "numeric":
            cells = format_numbers(_zapped(np.array(values), self.digits), self.digits)
            if math.isnan(self.entries["Mean"]):
                cells[_SIX.index("Mean")] = "NaN"
        elif self.kind in {"date", "time"}:
            layout = "%Y-%m-%d" if self.kind == "date" else "%Y-%m-%d %H:%M:%S"
            cells = ["NA" if pd.isna(value) else value.strftime(layout) for value in values]
        else:
            cells = list(map(str, values))
        return [*cells, str(self.missing)] if self.missing else cells

    def _text(self) -> str:
        cells = self._cells()
        if self.kind in {"date", "time"}:
            cells = [f'"{cell}"' for cell in cells]
        return named_text(cells, self._labels())

    def _display(self) -> list[str | pd.DataFrame]:
        return [pd.DataFrame([self._cells()], [""], self._labels())]

    def _lines(self) -> tuple[list[str], int]:
        """The summary as a column of a table, and the width of its labels."""
        labels, cells = list(map(str, self._labels())), self._cells()
        label_width = max(map(len, labels), default=0)
        aligned = {"numeric": len(_SIX), "factor": len(cells)}.get(self.kind, 0)
        width = max(map(len, cells[:aligned]), default=0)
        cells[:aligned] = [cell.rjust(width) for cell in cells[:aligned]]
        lines = [f"{a.ljust(label_width)}:{b}  " for a, b in zip(labels, cells, strict=True)]
        return lines, label_width


@frozen
class TableSummary(Result):
    """A table's summary. ``result["age"]`` is the `Summary` of that column."""

    columns: dict[Any, Summary]

    def __getitem__(self, name: Any) -> Summary:
        return self.columns[name]

    def to_frame(self) -> pd.DataFrame:
        """A row for each column and statistic, or level."""
        rows = [
            (name, label, value)
            for name, column in self.columns.items()
            for label, value in [*column.entries.items(), (_MISSING, column.missing)]
        ]
        return pd.DataFrame(rows, columns=["variable", "statistic", "value"])

    def _grid(self) -> tuple[list[list[str]], list[int]]:
        parts = [column._lines() for column in self.columns.values()]
        height = max((len(lines) for lines, _ in parts), default=0)
        return [lines + [""] * (height - len(lines)) for lines, _ in parts], [w for _, w in parts]

    def _text(self) -> str:
        if not self.columns:
            return "< table of extent 0 x 0 >"
        grid, widths = self._grid()
        # Each name is centred on its colons.
        titles = [
            " " * int(width - len(name) / 2) + name
            for name, width in zip(map(str, self.columns), widths, strict=True)
        ]
        return matrix_text(grid, [""] * max(map(len, grid), default=0), titles, right=False)

    def _display(self) -> list[str | pd.DataFrame]:
        table = pd.DataFrame(dict(zip(self.columns, self._grid()[0], strict=True)))
        return [table.set_axis([""] * len(table))]


def summary(
    data: Table | Column, *, maxsum: int | None = None, digits: int = 4, quantile_type: int = 7
) -> Summary | TableSummary:
    """R's ``summary``: a `Summary` of a column, or a `TableSummary` of a table.

    Numbers, dates and durations get their extremes, quartiles and mean; logicals and categoricals
    their counts; text its length. Missing values are left out and counted.

    Parameters
    ----------
    data
        A column or a table.
    maxsum
        The most lines of counts: by default 100, or 7 in a table.
    digits
        The significant digits printed.
    quantile_type
        The `type` of `quantile`.

    Examples
    --------
    >>> summary([1, 2, 3, 4, 10, None])
       Min. 1st Qu.  Median    Mean 3rd Qu.    Max.    NA's
          1       2       3       4       4      10       1
    """
    table = is_table(data)
    most = check_integer((7 if table else 100) if maxsum is None else maxsum, "maxsum", 2)
    digits = check_integer(digits, "digits", 1, 22)
    quantile_type = check_integer(quantile_type, "quantile_type", 1, 9)

    def summarise(column: pd.Series) -> Summary:
        return Summary(*_entries(column, most, quantile_type), digits)

    if not table:
        return summarise(as_series(data, "`data`"))
    frame = as_variables(data)
    return TableSummary(dict(zip(frame.columns, map_columns(summarise, frame), strict=True)))


def _entries(column: pd.Series, maxsum: int, type: int) -> tuple[str, dict[Any, Any], int]:
    """The kind of summary, its entries and the number of missing values."""
    kind = kind_of(column)
    if kind == "numeric":
        ordered = sort_present(numbers(column))
        return kind, _six(ordered, type), len(column) - len(ordered)
    present = column.dropna()
    missing = len(column) - len(present)
    if kind in {"factor", "ordered"}:
        return "factor", _level_counts(present, maxsum - bool(missing)), missing
    if kind == "logical":
        true = int(present.astype(bool).sum())
        counts = {"FALSE": len(present) - true, "TRUE": true}
        return kind, {"Mode": kind} | {name: n for name, n in counts.items() if n}, missing
    if kind == "date":
        moments = pd.DatetimeIndex(present)
        days = moments.tz is None and moments.is_normalized
        return "date" if days else "time", _six_times(moments, type), missing
    if column.dtype.kind == "m":
        return "duration", _six_times(pd.TimedeltaIndex(present), type), missing
    name = "character" if kind == "text" else str(column.dtype)
    return kind, {"Length": len(column), "Class": name, "Mode": name}, missing


def _six(ordered: Floats, type: int) -> dict[str, float]:
    values = [quantile_of(ordered, p, type) for p in (0, 0.25, 0.5, 0.75, 1)]
    values.insert(_SIX.index("Mean"), mean_of(ordered))
    return dict(zip(_SIX, values, strict=True))


def _six_times(times: Any, type: int) -> dict[str, Any]:
    """Worked out in ticks from the earliest, so that a double keeps their resolution."""
    if not len(times):
        return dict.fromkeys(_SIX, pd.NaT)
    ticks = np.sort(times.asi8)
    offsets = _six((ticks - ticks[0]).view(np.uint64).astype(np.float64), type)
    chosen = [int(ticks[0]) + int(offset) for offset in offsets.values()]
    chosen[-1] = int(ticks[-1])
    return dict(zip(_SIX, pd.Index(chosen).astype(times.dtype), strict=True))


def _level_counts(present: pd.Series, most: int) -> dict[Any, int]:
    factor = as_factor(present, column_label(present.name))
    counts = factor.counts()
    if len(counts) <= most:
        return dict(zip(factor.levels, counts.tolist(), strict=True))
    shown = np.argsort(-counts, kind="stable")[: most - 1]
    entries = dict(zip(factor.levels[shown], counts[shown].tolist(), strict=True))
    entries["(Other)"] = entries.get("(Other)", 0) + int(counts.sum() - counts[shown].sum())
    return entries


def _zapped(values: Floats, digits: int) -> Floats:
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if not largest:
        return values
    return round_to(values, max(math.floor(digits + _SPARE_DIGITS - math.log10(largest) + 0.5), 0))
