"""Workbooks: from a sheet to columns of cells."""

import datetime
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import pandas as pd
import pyarrow as pa

from statmine._core.errors import InputError, listing
from statmine._core.labels import LARGEST_EXACT_DOUBLE
from statmine.io._cells import Declared
from statmine.io._damage import damaged_on
from statmine.io._layout import SAMPLE_ROWS, find_header
from statmine.io._numbers import STORED, is_missing, is_number
from statmine.io._options import Options
from statmine.io._table import build_table

_MOST_CELLS = 200_000_000
# A first sheet this many times smaller than another may well be notes.
_NOTES_RATIO = 10


def read_excel(path: Path, options: Options) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    with path.open("rb") as file, damaged_on(CalamineError, kind="workbook"):
        try:
            rows = _sheet_rows(CalamineWorkbook.from_filelike(file), options.sheet)
        except CalamineError as error:
            if isinstance(error, PasswordError) or is_zipfile(file):  # then it may well be sound
                raise InputError(f"it did not open ({error}). Save a plain .xlsx copy.") from None
            raise
    top = next((i for i, row in enumerate(rows) if any(row)), 0)
    sample = rows[: top + SAMPLE_ROWS + (options.skip or 0)]
    names, first = find_header([[_spelled(x).strip() for x in row] for row in sample], options)
    columns = list(zip(*rows[first:], strict=True)) or [()] * len(names)
    stored = [x for x in chain.from_iterable(columns) if type(x) in (float, int)]
    has_fractions = any(x % 1 for x in stored)

    def declared(cells: tuple[Any, ...]) -> Declared:
        """Text is text, if the sheet shows that it stores such numbers as numbers."""
        if options.decimal or not stored or set(map(type, cells)) != {str}:
            return "open"
        decimals = not has_fractions and any(is_number(x) and {*x} & {*".,"} for x in cells)
        return "open" if decimals else "text"

    cells = [pa.chunked_array([_cells(column)]) for column in columns]
    return build_table(cells, list(map(declared, columns)), names, options, None)


def _sheet_rows(workbook: Any, wanted: str | int | None) -> list[list[Any]]:
    """The sheet that is asked for, or else the first that holds numbers."""
    names = workbook.sheet_names
    if wanted is not None:
        by_position = {str(i): name for i, name in enumerate(names)}
        name = wanted if wanted in names else by_position.get(str(wanted))
        if name is None:
            raise InputError(f"it has no sheet {wanted!r}, only {listing(names)}. The first is 0.")
        return _rows(workbook.get_sheet_by_name(name, load_merged_cells=False))
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    largest = max(names, key=sizes.__getitem__)
    first = next((name for name in names if _holds_numbers(sheets[name])), largest)
    if sizes[first] * _NOTES_RATIO < sizes[largest]:
        raise InputError(f"the table could be on the sheet {first!r} or {largest!r}. Give `sheet`.")
    return _rows(sheets[first])


def _rows(sheet: Any, count: int | None = None) -> list[list[Any]]:
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > _MOST_CELLS:
        raise InputError(f"the sheet {sheet.name!r} spans over {_MOST_CELLS:,} cells.")
    return sheet.to_python(skip_empty_area=False, nrows=count)


def _holds_numbers(sheet: Any) -> bool:
    rows = _rows(sheet, SAMPLE_ROWS)
    return sheet.height > 1 and any(is_number(_spelled(cell)) for row in rows for cell in row)


def _cells(cells: tuple[Any, ...]) -> pa.Array:
    """Numbers or durations if the sheet stores all as such; else text, with its numbers marked."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {float, int}:
        are_whole = all(not x or (x % 1 == 0 and abs(x) < LARGEST_EXACT_DOUBLE) for x in values)
        return pa.array(values, pa.float64()).cast(pa.int64() if are_whole else pa.float64())
    clocks = {datetime.time, datetime.timedelta}
    if kinds & clocks and all(type(x) in clocks or is_missing(str(x)) for x in cells):
        spans = pd.to_timedelta([str(x) if type(x) in clocks else None for x in cells])
        return pa.array(spans.as_unit("us"))
    marked = [x if x is None else STORED * (type(x) in (float, int)) + _spelled(x) for x in values]
    return pa.array(marked, pa.string())


def _spelled(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else str(cell).replace(STORED, "")
