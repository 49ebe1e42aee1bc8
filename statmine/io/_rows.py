"""Rows that are not data: empty ones, units and totals. One that could be data is never dropped."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from statmine._core.errors import InputError, listing, warn
from statmine.io._numbers import is_missing, is_number

Columns = list[pa.ChunkedArray]
Typer = Callable[[Columns], pd.DataFrame]

_TOTAL = re.compile(r"(?i)(grand )?(totals?|totale|totaal|total geral|sum|summe|soma|gesamt):?")
_BASE = (
    r"([kcdmµμuh]?(m|g|l|L|mol|Pa|Hz|W|J|V|S)|[mµμ]?s|min|h|ha|t|d|y|yr|(day|year|month|week|hour)s?"
    r"|°[CF]?|K|pp[mbt]|%|‰|in|ft|lbs?|bpm|mmHg|k?cal|USD|EUR|GBP|[$€£])(\^?-?[123]|⁻?[¹²³])?"
)
_UNIT = re.compile(rf"|-|n|count|[\[(]\D.*[\])]|{_BASE}([/ ·]{_BASE})*")


def are_blank(cells: pa.ChunkedArray) -> np.ndarray:
    if cells.type == pa.string():
        return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True).to_numpy()
    return cells.is_null().to_numpy()


def data_rows(
    columns: Columns, drop: tuple[int, ...] | None, typed: Typer, is_sheet: bool
) -> Columns:
    columns = _without(columns, np.flatnonzero(_spacers(columns, is_sheet)).tolist())
    if drop is None:
        return _without(columns := _without(columns, _units(columns)), _totals(columns, typed))
    if outside := [row for row in drop if not -len(columns[0]) <= row < len(columns[0])]:
        raise InputError(f"`drop_rows` has {outside[0]}, but there are {len(columns[0]):,} rows.")
    return _without(columns, list(drop))


def _texts(cells: pa.ChunkedArray) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells.to_pylist()]


def _without(columns: Columns, rows: list[int]) -> Columns:
    kept = np.ones(len(columns[0]), bool)
    kept[rows] = False
    return [cells.filter(kept) for cells in columns] if rows else columns


def _spacers(columns: Columns, is_sheet: bool) -> np.ndarray:
    """Empty rows below the table, and those inside it unless only its place identifies a row."""
    empty = columns[0].is_null().to_numpy() if len(columns) == 1 else are_blank(columns[0])
    for cells in columns[1:]:
        empty = empty & are_blank(cells) if empty.any() else empty
    for cells in columns if len(columns) > 1 and empty.any() else ():
        labels = [x for x in _texts(cells[:1]) if not is_number(x) and not is_missing(x)]
        if is_sheet or (labels and (are_blank(cells) == empty).all()):
            return empty
    return np.logical_and.accumulate(empty[::-1])[::-1]


def _units(columns: Columns) -> list[int]:
    """The first row, if it holds nothing but units above numbers, and they do not recur."""
    if len(columns[0]) < 3 or not all(_UNIT.fullmatch(_texts(x[:1])[0]) for x in columns):
        return []
    heads = [head for cells in columns if (head := _texts(cells[:200]))[0]]
    units = [head[0] for head in heads]
    recur = any(cell in units for head in heads for cell in head[1:])
    numeric = [any(map(is_number, head)) for head in heads]
    misplaced = any(x != "-" and not flag for x, flag in zip(units, numeric, strict=True))
    if recur or misplaced or not any(numeric) or units == ["-"] * (len(columns) == 1):
        return []
    warn(f"Skipped the row of units, {listing(units)}. `drop_rows` settles which rows go.")
    return [0]


def _totals(columns: Columns, typed: Typer) -> list[int]:
    """The last row, if it calls itself a total and every figure in it is one."""
    last = [_texts(cells[-1:])[0] for cells in columns] if len(columns[0]) > 2 else []
    if not (label := next(filter(_TOTAL.fullmatch, last), None)):
        return []
    blanked = (
        pc.if_else(pc.equal(x, label), None, x) if x.type == "string" else x for x in columns
    )
    frame = typed(list(blanked)).loc[:, lambda frame: frame.iloc[-1].notna()]
    figures = frame.select_dtypes("number").astype(float).replace([np.inf, -np.inf], np.nan)
    agree = np.isclose(sums := figures.iloc[:-1].sum(), figures.iloc[-1], rtol=1e-3)
    if not (agree & (sums != 0)).any():
        return []
    if agree.sum() < frame.shape[1]:
        raise InputError(f"the last row, {label!r}, may be totals. Give `drop_rows`: -1, or empty.")
    warn(f"Skipped the last row, {label!r}, which holds totals. `drop_rows` settles which rows go.")
    return [-1]
