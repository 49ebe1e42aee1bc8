"""Decide what one column of cells holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial, reduce
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from statmine._core.columns import Flags, column_label
from statmine._core.errors import InputError, listing
from statmine.io._dates import DATE, ISO, TIMESTAMPS, are_seasons, dates
from statmine.io._numbers import LIMIT, MISSING_VALUE, NUMBER, STORED, cast, first_match, numbers
from statmine.io._options import Options

# What the file says of a column: nothing; that it is text; or that each cell in quotes is.
Declared = Literal["open", "text", "quoted"]
# A column's values; or, if they depend on the decimal mark, those for each mark that fits.
Reading: TypeAlias = pa.Array | pa.ChunkedArray | dict[str, pa.Array]

MARKED = r"^[^\x00]*[.,]"
_MISSING_TEXT = ("NA", "N/A", "n/a", "#N/A", "<NA>")
_SLIPS = 0.1  # up to this share of cells that are unlike the rest are slips, and not text
_MOST_FLAGS = 3  # so few words, such as "n.d.", stand for numbers however often they occur
_MOST_CATEGORIES = 100
_MOST_CODES = 12


def unquoted(cells: pa.Array) -> pa.Array:
    """A text file's cells arrive with their quotes on, and with inner ones tripled."""
    enclosed = pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))
    inner = pc.if_else(enclosed, pc.utf8_slice_codeunits(cells, 1, -1), cells)
    return pc.replace_substring(inner, '"""', '"')


def read_cells(cells: pa.ChunkedArray, declared: Declared, name: str, options: Options) -> Reading:
    """`cells` are null where blank. They are text, unless the file stores them all as values."""
    label, as_written = column_label(name), name in options.text
    if cells.type != pa.string() and not as_written:
        return cells
    if not as_written and (plain := _plain(cells, declared, options)):
        return plain

    # The rules below look at each distinct cell once.
    encoded = cells.cast(pa.string()).dictionary_encode().combine_chunks()
    distinct, rows = encoded.dictionary, encoded.indices
    words = ("NA",) if as_written else _MISSING_TEXT
    missing = ("", *words) if options.keep_default_na else ("",)
    if declared == "quoted":
        distinct, missing = unquoted(_without(distinct, ("NA",))), ()
    elif not as_written:
        distinct = pc.utf8_trim_whitespace(distinct)
    distinct = _without(distinct, options.na_values)
    text = pc.utf8_ltrim(_without(distinct, missing), STORED)
    if as_written:
        return text.take(rows)
    counts = np.bincount(rows.drop_null(), minlength=len(distinct))
    if isinstance(values := _values(distinct, counts, declared == "open", label, options), dict):
        return {mark: figures.take(rows) for mark, figures in values.items()}
    if values is None:
        values = _normalized(text, partial(unicodedata.normalize, "NFC"))
        _refuse_misspellings(values, counts, label)
    return values.take(rows) if values.null_count < len(values) else pa.nulls(len(rows), "double")


def _without(cells: pa.Array, missing: tuple[str, ...]) -> pa.Array:
    found = reduce(pc.or_, (pc.equal(cells, word) for word in missing), False)
    return pc.if_else(found, None, cells) if missing and pc.any(found).as_py() else cells


def _normalized(cells: pa.Array, normalize: Callable[[str], str]) -> pa.Array:
    foreign = pc.invert(pc.string_is_ascii(cells)).fill_null(False)
    changed = pa.array(map(normalize, cells.filter(foreign).to_pylist()), pa.string())
    return pc.replace_with_mask(cells, foreign, changed)


def _narrow(cell: str) -> str:
    """Full-width characters and fixed spaces as ordinary ones. NFKC alone would make 10² 102."""
    return re.sub(r"[\s！-～]", lambda found: unicodedata.normalize("NFKC", found[0]), cell)


def _match(cells: pa.Array, pattern: str) -> Flags:
    return np.array(pc.match_substring_regex(cells, pattern).fill_null(False))


def _shown(cells: pa.Array, chosen: Flags) -> list[str]:
    return pc.utf8_ltrim(cells.filter(pa.array(chosen)), STORED).to_pylist()


def _present(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING_VALUE)), None, cells)


def _plain(cells: pa.ChunkedArray, declared: Declared, options: Options) -> Reading | None:
    """Most columns of most files, which Arrow converts in one pass to what `_values` would give."""
    cells = _without(cells, ("NA", *options.na_values))
    head = [x for x in cells[:100].to_pylist() if x and x.lower() not in MISSING_VALUE] or [""]
    if re.match(ISO, head[0].strip('"')):
        cells = _without(unquoted(cells), options.na_values) if declared == "quoted" else cells
        return cast(cells, *TIMESTAMPS) or cast(_present(cells), *TIMESTAMPS)
    marks = [m for m in options.decimal or NUMBER if all(re.match(NUMBER[m], x) for x in head)]
    if declared == "open" and marks == [","] and not pc.any(pc.match_substring(cells, ".")).as_py():
        cells = pc.replace_substring(cells, ",", ".")
    elif declared != "open" or marks in ([], [","]):
        return None
    is_marked = len(marks) == 1 and any(marks[0] in cell for cell in head)
    kind = pa.float64() if is_marked else pa.int64()
    values = cast(cells, kind) or cast(_present(cells), kind)
    if not values or pc.any(pc.and_(pc.greater_equal(cells, "00"), pc.less(cells, "1"))).as_py():
        return None  # those bounds hold codes such as 007 and 0x1F
    if not is_marked:
        return values
    return None if pc.any(pc.is_inf(values)).as_py() else {marks[0]: values}


def _values(
    written: pa.Array, counts: np.ndarray, is_open: bool, label: str, options: Options
) -> Reading | None:
    """The numbers, dates or logicals that the distinct cells spell; None if they are text."""
    cells = _present(_normalized(written, _narrow))
    if not (present := np.array(cells.is_valid())).any():
        return cells if is_open and first_match(written, "^(?:NaN|nan|#.*)$") else None
    is_date = _match(cells, DATE.pattern)
    if is_date.any() and are_seasons(cells.filter(pa.array(is_date))):
        return None
    if (is_date == present).all():
        return dates(cells, label, options.dayfirst)
    words = set(cells.drop_null()[:10].to_pylist())
    if is_open and (words == {"T", "F"} or (_match(cells, "(?i)^(true|false)$") == present).all()):
        return pc.starts_with(cells, "t", ignore_case=True)

    fits = {mark: _match(cells, NUMBER[mark]) for mark in options.decimal or NUMBER}
    is_number = np.any(list(fits.values()), axis=0)
    if is_number.any() and _are_labels(cells, odd := present & ~is_number):
        return None
    if is_open and is_number.any() and not odd.any():
        if not (marks := [mark for mark, flags in fits.items() if (flags == present).all()]):
            both = listing([_shown(written, present & ~x)[0] for x in fits.values()])
            raise InputError(f"{label} mixes decimal marks: {both}. Mend it, or use `text`.")
        by_mark = {mark: numbers(cells, mark, label) for mark in marks}
        return by_mark if first_match(cells, MARKED) else by_mark[marks[0]]
    for kind, usual in [("numbers", is_number), ("dates", is_date)]:
        if usual.any() and _are_slips(cells, usual, counts, is_open):
            slips = _shown(written, present & ~usual)
            raise InputError(
                f"{label} holds {kind}, and {listing(slips)}. Mend that, list it in `na_values` "
                "or its row in `drop_rows`, or name the column in `text`."
                + " Then `compositions.censored` reads such limits."
                * slips[0].startswith("<")
            )
    return None


def _are_labels(cells: pa.Array, odd: Flags) -> bool:
    """Codes such as 01234, grades such as 2-, powers, or more digits than a number type holds."""
    labels = _match(cells, r"^-?0[0-9]+(?:[.,][0-9]*)?$")
    if len(cells) <= 2 * _MOST_CODES and not first_match(cells, r"^\(?[0-9.,]{2,}[-)]$"):
        labels |= _match(cells, r"^(?:\(\d\)|\d[-+]|\d+⁻?\p{No}+)$")
    long = map(int, _shown(cells, _match(cells, "^-?[0-9]{19,308}$")))
    lossy = any(abs(x) >= 2**63 and x != float(x) for x in long) and not first_match(cells, MARKED)
    return lossy or bool(labels.any() and not (odd & ~labels).any())


def _are_slips(cells: pa.Array, usual: Flags, counts: np.ndarray, is_open: bool) -> bool:
    """Whether the other cells are stray words or limits of detection among the `usual` values."""
    odd = np.array(cells.is_valid()) & ~usual
    # A few small whole numbers, each used often, can have a level such as "other" too.
    are_codes = usual.sum() <= _MOST_CODES and counts[usual].mean() >= 3
    are_codes = are_codes and _match(cells, r"^\x00?[0-9]{1,2}$")[usual].all()
    if are_codes and not first_match(cells, "^[<≤] ?[0-9]"):
        return False
    if (limits := _match(cells, LIMIT)).any() and (odd & ~limits).sum() <= _MOST_FLAGS:
        return True
    few = odd.sum() <= _MOST_FLAGS or counts[odd].sum() <= _SLIPS * counts.sum()
    return is_open and few and usual.sum() > max(odd.sum(), 2)


def _refuse_misspellings(text: pa.Array, counts: np.ndarray, label: str) -> None:
    """A rare "North" among many "north" would silently become a category of its own."""
    totals, commonest = Counter[str](), dict[str, str]()
    for level, count in zip(text, counts, strict=True) if len(text) <= _MOST_CATEGORIES else ():
        totals[level.as_py() or ""] += count
    for level, count in totals.most_common():
        key = _narrow(level).casefold().strip().removesuffix(".")
        usual = commonest.setdefault(key, level)
        rare = count < totals[usual] and count <= max(_SLIPS * totals[usual], 1)
        if rare and (len(key) > 2 or key == "no"):  # genotypes such as AA and Aa differ on purpose
            raise InputError(
                f"{label} has both {usual!r} and {level!r}. If they are one category, mend the "
                "file; if they are two, name the column in `text`."
            )
