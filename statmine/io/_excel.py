"""Workbooks: from a sheet to columns of cells."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from statmine._core.errors import InputError, listing
from statmine.io._cells import Cells
from statmine.io._layout import SAMPLE_ROWS, find_layout
from statmine.io._numbers import is_number
from statmine.io._options import Options
from statmine.io._table import build_table

_MOST_CELLS = 200_000_000
# A first sheet this many times smaller than another may well be notes.
_NOTES_RATIO = 10


def read_excel(path: Path, options: Options) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        rows = _sheet_rows(CalamineWorkbook.from_filelike(file), options.sheet)
    sample = rows[: SAMPLE_ROWS + (options.skip or 0)]
    layout = find_layout([[_spelled(cell).strip() for cell in row] for row in sample], options)
    body = [row for row in rows[layout.first_row :] if any(cell != "" for cell in row)]
    columns = [_column([row[j] for row in body], options) for j in range(len(layout.names))]
    return build_table(columns, layout, options, points_are_decimal=True)


def _sheet_rows(workbook: Any, wanted: str | int | None) -> list[list[Any]]:
    """The sheet that is asked for, or else the first that holds numbers."""
    names = workbook.sheet_names
    if wanted is not None:
        name = names[wanted] if isinstance(wanted, int) and 0 <= wanted < len(names) else wanted
        if name not in names:
            raise InputError(f"it has no sheet {wanted!r}, only {listing(names)}.")
        return _cells(workbook.get_sheet_by_name(name, load_merged_cells=False))
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    first = next((name for name in names if _holds_numbers(sheets[name])), None)
    first, largest = first or max(names, key=sizes.__getitem__), max(names, key=sizes.__getitem__)
    if sizes[first] * _NOTES_RATIO < sizes[largest]:
        raise InputError(f"the table could be on the sheet {first!r} or {largest!r}. Give `sheet`.")
    return _cells(sheets[first])


def _cells(sheet: Any, count: int | None = None) -> list[list[Any]]:
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > _MOST_CELLS:
        raise InputError(f"the sheet {sheet.name!r} spans over {_MOST_CELLS:,} cells.")
    return sheet.to_python(skip_empty_area=False, nrows=count)


def _holds_numbers(sheet: Any) -> bool:
    rows = _cells(sheet, SAMPLE_ROWS)
    return sheet.height > 1 and any(is_number(_spelled(cell)) for row in rows for cell in row)


def _column(cells: list[Any], options: Options) -> Cells:
    """Numbers that the workbook stores as numbers need no reading."""
    if not all(type(cell) in {float, int} or cell == "" for cell in cells):
        return pa.chunked_array([[_spelled(cell) for cell in cells]], pa.string())
    values = np.array([np.nan if cell == "" else cell for cell in cells], float)
    values[np.isin(values, pd.to_numeric(options.na_values, errors="coerce"))] = np.nan
    whole = (values % 1 == 0) & (np.abs(values) < 2**53)
    return values.astype(np.int64) if whole.all() else values


def _spelled(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
