"""The short cut for a large, regular text file: pandas parses its plain numbers directly.

It gives up on any doubt, and the file is then read cell by cell.
"""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from statmine.io._cells import Cells, are_blank
from statmine.io._layout import Layout, Row
from statmine.io._numbers import LARGEST_EXACT_DOUBLE
from statmine.io._options import Options


def plain_columns(
    path: Path, sep: str, rows: list[Row], layout: Layout, options: Options
) -> tuple[list[Cells], str | None] | None:
    """The columns, as numbers where they are plain ones, and the decimal mark if `rows` show it."""
    mark, width = options.decimal or ("," if sep == ";" else "."), len(layout.names)
    missing = list(options.missing)
    sample = [row for row in rows[layout.first_row :] if len(row) == width]
    cells = [[row[j] for row in sample if row[j] not in missing] for j in range(width)]
    plain = re.compile(rf"-?\d+(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?")
    numeric = [j for j in range(width) if all(map(plain.fullmatch, cells[j]))]
    # 1.234 could be a thousand; any other use of the mark settles that.
    thousands = re.compile(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
    marked = {j: [cell for cell in cells[j] if mark in cell] for j in numeric}
    settled = any(not thousands.fullmatch(cell) for found in marked.values() for cell in found)
    try:
        # A column of mixed types is turned down below.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                path,
                sep=sep,
                decimal=mark,
                header=None,
                skiprows=layout.first_row,
                keep_default_na=False,
                na_values=dict.fromkeys(numeric, missing),
            )
    except ValueError:
        return None
    if frame.shape[1] != width:
        return None

    columns = [
        _numbers(values, bool(marked[j]), settled) if j in numeric else _words(values)
        for j, values in frame.items()
    ]
    if any(x is None for x in columns) or _is_irregular(
        path, sep, columns, rows[: layout.first_row]
    ):
        return None
    return columns, mark if settled else None


def _numbers(values: pd.Series, has_mark: bool, mark_is_settled: bool) -> Cells | None:
    numbers = values.array.to_numpy()
    if values.dtype != np.float64:
        return numbers if values.dtype == np.int64 else None
    if has_mark and mark_is_settled:
        return numbers
    if (np.abs(numbers) >= LARGEST_EXACT_DOUBLE).any():  # whole numbers may have lost digits
        return None
    return numbers if mark_is_settled or not np.any(numbers % 1 > 0) else None


def _words(values: pd.Series) -> Cells | None:
    if values.dtype == bool:
        return values.array.to_numpy()
    if pd.api.types.infer_dtype(values) != "string" or values.hasnans:
        return None
    return pa.table({"": values}).column(0).cast(pa.string())


def _is_irregular(path: Path, sep: str, columns: list[Cells], above: list[Row]) -> bool:
    """Whether rows are empty or short. pandas fills those in, and so hides a file cut short."""
    blank = are_blank(columns[-1])
    if not blank.any():
        return False
    if np.logical_and.reduce([are_blank(cells) for cells in columns]).any():
        return True
    words = [cells for cells in columns if not isinstance(cells, np.ndarray)]
    skipped = sum(sep.join(row).count(sep) for row in above)
    quoted = sum(pc.sum(pc.count_substring(cells, sep)).as_py() for cells in words)
    found = np.count_nonzero(np.memmap(path, mode="r") == ord(sep))
    return found != skipped + quoted + len(blank) * (len(columns) - 1)
