"""Users' columns and tables as checked samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Factor,
    Floats,
    Table,
    as_factor,
    as_floats,
    as_frame,
    as_matrix,
    as_weights,
    kind_of,
)
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, listing
from statmine._core.interval_labels import are_ascending_intervals, interval_ranks
from statmine.correlation._sample import Continuous, Ordinal

MOST_LEVELS = 500
MOST_BINS = 100
# Whole numbers in a range this short are their own codes, which spares hashing them.
_SHORT_RANGE = 12
_MOST_LEVELS_SHOWN = 12


@dataclass(frozen=True)
class Source:
    """A column, with the words and the code by which a message refers to it."""

    column: pd.Series
    label: str
    code: str


def row_weights(weights: Column | None, rows: Column | Table, owner: str) -> Floats:
    return read_only(np.ones(len(rows)) if weights is None else as_weights(weights, rows, owner))


def continuous_sample(source: Source, weights: Floats, bins: int) -> Continuous:
    return Continuous(as_floats(source.column, source.label, allow_missing=True), weights, bins)


def ordinal_sample(source: Source, weights: Floats, *, declared: bool) -> tuple[Ordinal, pd.Index]:
    """The codes and levels of a column; `declared` vouches for an unordered categorical's order."""
    kind = kind_of(source.column)
    if kind == "date":
        raise InputError(f"{source.label} holds dates. Convert it to numbers or leave it out.")
    factor = _number_codes(source) if kind == "numeric" else as_factor(source.column, source.label)
    unstated = kind == "text" or (kind == "factor" and not declared and _is_text(factor.levels))
    if unstated or len(factor.levels) > MOST_LEVELS:
        factor = factor.without_unused()
    if len(factor.levels) > MOST_LEVELS:
        raise InputError(
            f"{source.label} has {len(factor.levels):,} levels, and an ordinal variable may have "
            f"{MOST_LEVELS}. Treat it as numeric, group its values, or leave it out."
        )
    if unstated and not are_ascending_intervals(factor.levels):
        # Two levels need no order, unless their alphabetical one is plainly backwards.
        backwards = kind == "text" and interval_ranks(factor.levels) is not None
        if backwards or len(factor.levels) > 2:
            raise InputError(_order_request(source, factor.levels))
    return Ordinal(factor.codes, weights, max(len(factor.levels), 1)), factor.levels


def _is_text(levels: pd.Index) -> bool:
    return any(isinstance(level, str) for level in levels)


def _number_codes(source: Source) -> Factor:
    column = source.column
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        values = np.ascontiguousarray(column.to_numpy())
    else:
        values = as_floats(column, source.label, allow_missing=True)
    if len(values):
        low, high = np.fmin.reduce(values).item(), np.fmax.reduce(values).item()
        if high - low < _SHORT_RANGE and low % 1 == 0 and abs(low) < 2**52:
            steps = values - low
            if values.dtype.kind == "f":
                np.fmax(steps, -1, out=steps)  # turns NaN into -1
            codes = steps.astype(np.int8)
            if values.dtype.kind != "f" or np.array_equal(codes, steps):
                return Factor(codes, pd.RangeIndex(int(low), int(high) + 1), ordered=True)
    codes, levels = pd.factorize(values, sort=True)
    return Factor(codes.astype(np.min_scalar_type(-1 - len(levels))), pd.Index(levels), True)


def _order_request(source: Source, levels: pd.Index) -> str:
    names: list[Any] = levels.tolist()
    ranks = interval_ranks(levels)
    numbers = pd.to_numeric(names, errors="coerce") if ranks is None else ranks
    if not np.isnan(numbers).any():
        names = [names[position] for position in np.argsort(numbers)]
    shown = ", ".join(map(repr, names[:_MOST_LEVELS_SHOWN]))
    shown += ", ..." if len(names) > _MOST_LEVELS_SHOWN else ""
    return (
        f"{source.label} has {len(names)} levels and no stated order. If it is ordinal, "
        "list the levels from lowest to highest in this line:\n"
        f"    {source.code} = pd.Categorical({source.code}, categories=[{shown}], ordered=True)"
    )


def checked_table(table: Table) -> tuple[Floats, pd.Index, pd.Index]:
    """The counts of a contingency table, with its row and column labels."""
    if not hasattr(table, "columns") and getattr(table, "ndim", 2) != 2:
        raise InputError(f"`table` must have two dimensions, not {table.ndim}.")
    frame = as_frame(table, "`table`")
    if frame.empty:
        raise InputError("`table` has no cells.")
    counts = np.array(as_matrix(frame, allow_missing=True, allow_infinite=True), order="C")
    for fault, flags in (
        ("missing", np.isnan(counts)),
        ("infinite", np.isinf(counts)),
        ("negative", counts < 0),
    ):
        if flags.any():
            rows, names = frame.index.tolist(), frame.columns.tolist()
            cells = listing([(rows[i], names[j]) for i, j in np.argwhere(flags)])
            raise InputError(
                f"`table` has {fault} counts at (row, column) {cells}. Counts must be 0 or more."
            )
    _refuse_margins(frame, counts)
    return counts, frame.index, frame.columns


def _refuse_margins(frame: pd.DataFrame, counts: Floats) -> None:
    """Totals and a row for missing values would silently become the highest category."""
    for labels, lines in ((frame.index, counts), (frame.columns, counts.T)):
        if not isinstance(labels, pd.MultiIndex) and labels.hasnans:
            raise InputError("`table` has a category of missing values. Drop it from the table.")
        named_total = str(labels[-1]).lower() in {"all", "total", "sum"}
        if named_total and len(lines) > 2 and np.allclose(lines[:-1].sum(axis=0), lines[-1]):
            raise InputError(f"`table` includes its totals, {labels[-1]!r}. Drop them.")
