"""From columns of cells to a DataFrame: empty rows, totals, types, names and row names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from statmine._core.columns import column_label
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_names
from statmine._core.threads import map_threads
from statmine.io._cells import Cells, Reading, are_blank, as_written, read_cells
from statmine.io._layout import Layout, is_remark
from statmine.io._options import Options

_DATE_NAME = re.compile(r"(?i)(?<![a-z])date(?![a-z])")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|totale|totaal|total geral|sum|summe|soma|gesamt|all):?")


def build_table(
    columns: list[Cells],
    layout: Layout,
    options: Options,
    *,
    points_are_decimal: bool,
    known_mark: str | None = None,
) -> pd.DataFrame:
    """`known_mark` is the decimal mark of the columns that are already numbers.

    `points_are_decimal` settles 1.234 where nothing else in the file does.
    """
    if layout.units:
        warn(f"Skipped the row of units or labels below the header: {listing(layout.units)}.")
    columns = _without_empty_rows(columns)
    named = [
        (" ".join(unicodedata.normalize("NFC", name).split()), cells)
        for name, cells in zip(layout.names, columns, strict=True)
        if name or not are_blank(cells).all()
    ]
    names, columns = _unique([name for name, _ in named]), [cells for _, cells in named]
    check_names(options.text, "text", names)

    def typed(columns: list[Cells]) -> pd.DataFrame:
        def read(j: int) -> Reading:
            if names[j] in options.text:
                return as_written(columns[j], options)
            return read_cells(columns[j], column_label(names[j]), options)

        readings = dict(zip(names, map_threads(read, range(len(names))), strict=True))
        mark = options.decimal or _decimal_mark(readings, points_are_decimal, known_mark)
        values = {k: r.by_mark[mark] if r.values is None else r.values for k, r in readings.items()}
        return pd.DataFrame(values, copy=False)

    frame = _without_total(columns, typed)
    _warn_of_serial_dates(frame)
    return _with_row_names(frame) if named and not named[0][0] and len(named) > 1 else frame


def _last_text(cells: Cells) -> str:
    return "" if isinstance(cells, np.ndarray) or not len(cells) else cells[-1].as_py().strip()


def _without_empty_rows(columns: list[Cells]) -> list[Cells]:
    empty = np.ones(len(columns[0]), bool)
    for cells in columns:
        empty &= are_blank(cells)
        if not empty.any():
            break
    else:
        columns = [x[~empty] if isinstance(x, np.ndarray) else x.filter(~empty) for x in columns]
    while is_remark([_last_text(columns[0])]) and all(are_blank(x[-1:])[0] for x in columns[1:]):
        columns = [cells[:-1] for cells in columns]
    return columns


def _unique(names: list[str]) -> list[str]:
    """As R does: V3 for a third column with no name, and a.1 for a second a."""
    taken, seen, unique = set(names), Counter[str](), []
    for position, given in enumerate(names, 1):
        name = stem = given or f"V{position}"
        while (seen[stem] or not given) and name in taken:
            name = f"{stem}.{max(seen[stem], 1)}"
            seen[stem] += name in taken
        seen[stem] = max(seen[stem], 1)
        taken.add(name)
        unique.append(name)
    return unique


def _decimal_mark(readings: dict[str, Reading], points_are_decimal: bool, known: str | None) -> str:
    """The one mark that fits every column."""
    marked = {name: reading for name, reading in readings.items() if reading.values is None}
    settled = {known: f"{known!r} in most columns"} if known else {}
    for name, reading in marked.items():
        if len(reading.by_mark) == 1:
            (mark,) = reading.by_mark
            settled.setdefault(mark, f"{reading.example!r} in {column_label(name)}")
    if len(settled) > 1:
        found = " and ".join(settled.values())
        raise InputError(f"it mixes decimal marks: {found}. Name one column in `text`.")
    if settled:
        return next(iter(settled))
    for name, reading in marked.items():
        if "," in reading.example or not points_are_decimal:
            one, other = reading.example.replace(",", "."), re.sub("[.,]", "", reading.example)
            raise InputError(
                f"{reading.example!r} in {column_label(name)} could be {one} or {other}. "
                "Give `decimal`."
            )
    return "."


def _without_total(columns: list[Cells], typed: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    """Drop a last row that calls itself a total and is one."""
    last = [_last_text(cells) for cells in columns] if len(columns[0]) > 1 else []
    labels = [bool(_TOTAL.fullmatch(cell)) for cell in last]
    if any(labels):
        unlabelled = [
            pa.chunked_array([[*pa.array(cells[:-1]).to_pylist(), ""]]) if flag else cells
            for cells, flag in zip(columns, labels, strict=True)
        ]
        figures = typed(unlabelled).select_dtypes("number").astype(float)
        sums, stated = figures.iloc[:-1].sum(), figures.iloc[-1]
        if (np.isclose(sums, stated, rtol=1e-3) & (sums != 0)).any():
            warn(f"Skipped the last row, {last[labels.index(True)]!r}, which holds the totals.")
            return typed([cells[:-1] for cells in columns])
    return typed(columns)


def _warn_of_serial_dates(frame: pd.DataFrame) -> None:
    """Excel, R and SAS count days from different origins, so the numbers stay as they are."""
    for name, column in frame.items():
        if _DATE_NAME.search(name) and column.dtype.kind in "if" and 1e4 < column.median() < 6e4:
            warn(
                f"{column_label(name)} seems to hold dates as day numbers. For Excel's, use "
                "`pd.to_datetime(column, unit='D', origin='1899-12-30')`."
            )


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """An unnamed first column labels the rows, unless it only counts them."""
    labels, rest = frame.iloc[:, 0], frame.iloc[:, 1:]
    if not labels.is_unique or labels.hasnans:
        return frame
    counts = (
        labels.dtype.kind == "i" and labels.iloc[0] in {0, 1} and (labels.diff()[1:] == 1).all()
    )
    return rest if counts else rest.set_axis(pd.Index(labels).rename(None))
