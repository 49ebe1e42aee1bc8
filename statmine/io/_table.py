"""From columns of cells to a DataFrame: types, names and row names."""

import re
import unicodedata
from collections import Counter
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from statmine._core.columns import column_label
from statmine._core.errors import InputError, warn
from statmine._core.labels import LARGEST_EXACT_DOUBLE
from statmine._core.options import check_names
from statmine._core.threads import map_threads
from statmine.io._cells import MARKED, Declared, Reading, read_cells
from statmine.io._layout import Row
from statmine.io._numbers import first_match
from statmine.io._options import Options
from statmine.io._rows import Columns, are_blank, data_rows

TEXT = pd.StringDtype(na_value=np.nan)
_DATE_NAME = re.compile(r"(?i)(?<![a-z])date(?![a-z])")


def build_table(
    columns: Columns, declared: list[Declared], given: Row, options: Options, sep: str | None
) -> pd.DataFrame:
    """`given` are the names in the header, and `sep` is None for a workbook."""
    kept = [bool(name) or not are_blank(x).all() for name, x in zip(given, columns, strict=True)]
    columns, given = list(compress(columns, kept)), list(compress(given, kept))
    names = _unique([" ".join(unicodedata.normalize("NFC", name).split()) for name in given])
    check_names(options.text, "text", names)

    def typed(columns: Columns) -> pd.DataFrame:
        tasks = zip(columns, compress(declared, kept), names, strict=True)
        readings = map_threads(lambda task: read_cells(*task, options), tasks)
        mark = options.decimal or _decimal_mark(readings, columns, names, sep)
        values = map_threads(_array, [x[mark] if isinstance(x, dict) else x for x in readings])
        return pd.DataFrame(dict(zip(names, values, strict=True)), copy=False)

    frame = typed(data_rows(columns, options.drop_rows, typed, is_sheet=sep is None))
    _warn_of_serial_dates(frame)
    return _with_row_names(frame) if len(given) > 1 and not given[0] else frame


def _array(values: pa.Array) -> Any:
    """With NumPy's types, unless they would lose something. Arrow's own memory is read-only."""
    if values.type == pa.string():
        return TEXT.__from_arrow__(values)
    if pa.types.is_timestamp(values.type):
        return values.to_pandas().array.copy()
    chunks = getattr(values, "chunks", [values]) or [pa.array([], values.type)]
    plain = np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in chunks])
    has_gaps = values.type == pa.int64() and values.null_count
    if has_gaps and (abs(plain) >= LARGEST_EXACT_DOUBLE).any():
        return pd.Int64Dtype().__from_arrow__(values).copy()
    return pd.array(plain, "boolean") if plain.dtype == object else plain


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


def _decimal_mark(readings: list[Reading], columns: Columns, names: Row, sep: str | None) -> str:
    """The one mark that fits every column. Without semicolons, that of 1.234 is the point."""

    def example(j: int) -> str:
        return f"{first_match(columns[j], MARKED)!r} in {column_label(names[j])}"

    marked = {j: list(x) for j, x in enumerate(readings) if isinstance(x, dict)}
    settled = {marks[0]: j for j, marks in marked.items() if len(marks) == 1}
    if len(settled) > 1:
        found = " and ".join(map(example, settled.values()))
        raise InputError(f"it mixes decimal marks: {found}. Name one column in `text`.")
    for j in () if settled else marked:
        if cell := first_match(columns[j], MARKED if sep == ";" else ","):
            one, other = cell.replace(",", "."), re.sub("[.,]", "", cell)
            raise InputError(f"{example(j)} could be {one} or {other}. Give `decimal`.")
    return next(iter(settled), ".")


def _warn_of_serial_dates(frame: pd.DataFrame) -> None:
    """Excel, R and SAS count days from different origins, so the numbers stay as they are."""
    for name in filter(_DATE_NAME.search, frame.columns):
        if frame[name].dtype.kind in "if" and 1e4 < frame[name].dropna().median() < 6e4:
            warn(
                f"{column_label(name)} seems to hold dates as day numbers. For Excel's, use "
                "`pd.to_datetime(column, unit='D', origin='1899-12-30')`."
            )


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """An unnamed first column labels the rows, unless it only counts them."""
    labels, rest = frame.iloc[:, 0], frame.iloc[:, 1:]
    if not labels.is_unique or labels.hasnans or labels.empty:
        return frame
    counts = labels.dtype.kind == "i" and labels[0] in {0, 1} and (labels.diff()[1:] == 1).all()
    return rest if counts else rest.set_axis(pd.Index(labels).rename(None))
