"""Decide what one column of cells holds."""

import unicodedata
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from statmine._core.columns import Flags
from statmine._core.errors import InputError, listing
from statmine.io._dates import DATE, dates
from statmine.io._numbers import (
    LARGEST_EXACT_DOUBLE,
    MARKS,
    MISSING,
    MISSING_NUMBER,
    are_numbers,
    numbers,
    plain_numbers,
)
from statmine.io._options import Options

# Text, or values that the file's own parser has already typed.
Cells: TypeAlias = pa.ChunkedArray | np.ndarray

_TEXT = pd.StringDtype(na_value=np.nan)
# Up to this share of cells that are unlike the rest are taken for slips, and not for text.
_SLIPS = 0.1
_MOST_CATEGORIES = 100
_MOST_CODES = 12
_HEAD = 200


@dataclass(frozen=True)
class Reading:
    """A column's values; or, if they depend on the decimal mark, those for each mark that fits."""

    values: pd.Series | None = None
    by_mark: dict[str, pd.Series] = field(default_factory=dict)
    example: str = ""


def are_blank(cells: Cells) -> Flags:
    if isinstance(cells, np.ndarray):
        return pd.isna(cells)
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).to_numpy()


def read_cells(cells: Cells, label: str, options: Options) -> Reading:
    if isinstance(cells, np.ndarray):
        return Reading(pd.Series(cells, copy=False))
    if reading := _plain_numbers(cells, options):
        return reading

    # The rules below look at each distinct cell once.
    encoded = cells.dictionary_encode().combine_chunks()
    distinct = pc.utf8_trim_whitespace(encoded.dictionary)
    distinct = _without(distinct, options.na_values)
    codes = encoded.indices.to_numpy()
    counts = np.bincount(codes, minlength=len(distinct))
    reading = _distinct_cells(distinct, counts, label, options)

    def spread(values: pd.Series) -> pd.Series:
        return _narrowed(pd.Series(values.array.take(codes)))

    if reading.values is not None:
        if reading.values.equals(pd.Series(encoded.dictionary, dtype=_TEXT)):  # nothing to tidy
            return Reading(pd.Series(cells, dtype=_TEXT))
        return Reading(spread(reading.values))
    return Reading(None, {m: spread(v) for m, v in reading.by_mark.items()}, reading.example)


def as_written(cells: Cells, options: Options) -> Reading:
    text = pa.array(cells, from_pandas=True) if isinstance(cells, np.ndarray) else cells
    kept = _without(text.cast(pa.string()), options.missing)
    return Reading(pd.Series(kept, dtype=_TEXT))


def _without(
    cells: pa.ChunkedArray, missing: tuple[str, ...], *, any_case: bool = False
) -> pa.ChunkedArray:
    found = pc.is_in(pc.utf8_lower(cells) if any_case else cells, pa.array(missing, pa.string()))
    return pc.if_else(found, None, cells) if pc.any(found).as_py() else cells


def _plain_numbers(cells: pa.ChunkedArray, options: Options) -> Reading | None:
    """Most columns of most files, recognised from their first cells and cast in one pass."""
    head = _without(cells[:_HEAD], options.missing).drop_null()
    marks = [m for m in _marks(options) if len(head) and pc.all(are_numbers(head, m)).as_py()]
    if not marks or (values := plain_numbers(_without(cells, options.missing), marks[0])) is None:
        return None
    if pa.types.is_integer(values.type):
        return Reading(_series(values))
    return (
        Reading(None, {marks[0]: _series(values)}, head[0].as_py())
        if len(marks) == 1 and _has_mark(head)
        else None
    )


def _has_mark(cells: pa.ChunkedArray) -> bool:
    return pc.any(pc.match_substring_regex(cells, "[.,]")).as_py()


def _marks(options: Options) -> tuple[str, ...]:
    return MARKS if options.decimal is None else (options.decimal,)


def _series(values: pa.ChunkedArray) -> pd.Series:
    nullable = {pa.int64(): pd.Int64Dtype()}
    return _narrowed(values.to_pandas(types_mapper=nullable.get)).copy()  # Arrow's is read-only


def _narrowed(values: pd.Series) -> pd.Series:
    """NumPy's types, unless they would lose something."""
    if values.dtype in (pd.Int64Dtype(), pd.BooleanDtype()) and not values.hasnans:
        return values.astype(values.dtype.numpy_dtype)
    if values.dtype == pd.Int64Dtype() and not (values.abs() > LARGEST_EXACT_DOUBLE).any():
        return values.astype(float)
    return values


def _distinct_cells(cells: pa.Array, counts: np.ndarray, label: str, options: Options) -> Reading:
    values = _without(pc.utf8_normalize(cells, "NFKC"), MISSING_NUMBER, any_case=True)
    present = values.is_valid().to_numpy(zero_copy_only=False)
    fits = {mark: _flags(are_numbers(values, mark)) for mark in _marks(options)}
    marks = [mark for mark, flags in fits.items() if (flags == present).all()]
    if marks and present.any():
        return _numeric(values, marks)
    is_date = _flags(pc.match_substring_regex(values, DATE))
    if present.any() and (is_date == present).all():
        return Reading(dates(pd.Series(values, dtype=_TEXT), label, options.dayfirst))
    words = set(pc.utf8_lower(values).drop_null().to_pylist()) if len(values) < 50 else set()
    if words and (words <= {"true", "false"} or set(values.drop_null().to_pylist()) == {"T", "F"}):
        return Reading(pd.Series(pc.starts_with(pc.utf8_lower(values), "t"), dtype="boolean"))

    if present.any() and (np.any(list(fits.values()), axis=0) == present).all():
        both = [cells[int(np.argmax(present & ~flags))].as_py() for flags in fits.values()]
        raise InputError(f"{label} mixes decimal marks: {listing(both)}. Mend it, or use `text`.")
    for kind, flags in [*(("numbers", flags) for flags in fits.values()), ("dates", is_date)]:
        odd = present & ~flags
        if _are_codes(values.filter(pa.array(flags)), counts[flags]):
            break
        if flags.sum() > max(odd.sum(), 2) and counts[odd].sum() <= max(_SLIPS * counts.sum(), 1):
            slips = listing(cells.filter(pa.array(odd)).to_pylist())
            raise InputError(
                f"{label} holds {kind}, and {slips}. Mend that, "
                "list it in `na_values`, or name the column in `text`."
            )
    text = pd.Series(_without(cells, MISSING, any_case=True), dtype=_TEXT).str.normalize("NFC")
    _refuse_misspellings(text, counts, label)
    return Reading(text if text.notna().any() else pd.Series(np.nan, text.index))


def _are_codes(numbers: pa.Array, counts: np.ndarray) -> bool:
    """A few small whole numbers, each used often, can have a level such as "other" too."""
    if not 0 < len(numbers) <= _MOST_CODES or counts.mean() < 3:
        return False
    return pc.all(pc.match_substring_regex(numbers, r"^[0-9]{1,2}$")).as_py()


def _flags(matches: pa.Array) -> np.ndarray:
    return matches.fill_null(False).to_numpy(zero_copy_only=False)


def _numeric(cells: pa.Array, marks: list[str]) -> Reading:
    by_mark = {mark: _series(numbers(cells, mark)) for mark in marks}
    first = by_mark[marks[0]]
    if (
        first.dtype == float
        and pc.any(pc.match_substring_regex(cells, r"^[0-9]{19,}$")).as_py()
        and not _has_mark(cells)
    ):
        return Reading(pd.Series(cells, dtype=_TEXT))  # identifiers that no number type can hold
    if not _has_mark(cells):
        return Reading(first.astype("Int64") if first.dtype.kind == "i" else first)
    example = cells.filter(pc.match_substring_regex(cells, "[.,]"))[0].as_py()
    return Reading(
        None,
        {m: v.astype("Int64") if v.dtype.kind == "i" else v for m, v in by_mark.items()},
        example,
    )


def _refuse_misspellings(text: pd.Series, counts: np.ndarray, label: str) -> None:
    """A rare "North" among many "north" would silently become a category of its own."""
    if len(text) > _MOST_CATEGORIES:
        return
    totals = pd.Series(counts).groupby(text).sum().sort_values(ascending=False)
    commonest: dict[str, str] = {}
    for level, count in totals.items():
        key = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
        usual = commonest.setdefault(key, level)
        # Short codes, such as the genotypes AA and Aa, differ in case on purpose.
        if (
            (len(key) > 2 or key == "no")
            and count < totals[usual]
            and count <= max(_SLIPS * totals[usual], 1)
        ):
            raise InputError(
                f"{label} has both {usual!r} and {level!r}. If they are one category, mend the "
                "file; if they are two, name the column in `text`."
            )
