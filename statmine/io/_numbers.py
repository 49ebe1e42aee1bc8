"""Numbers as people write them, with a point or a comma as the decimal mark."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from statmine._core.errors import InputError, listing

# Among numbers, dates and logicals, in any letter case. "None" is absent: it can be a dose.
MISSING_VALUE = (
    *("", "na", "n/a", "#n/a", "<na>", "nan", "null", "n.a.", ".", "..", "-", "--"),
    *("–", "—", "?", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
STORED = "\0"  # precedes a number that a workbook stores as one, in a column that has text too
LIMIT = r"^(?:[<>]=?|[≤≥]) ?-?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?(?: ?%)?$"
_CURRENCY = r"R?\$|[€£¥]"
_CLASHES = {
    "numbers with and without a percent sign": ("%", "^[^%]*$"),
    "currencies": (r"(?:^|[^R])\$", r"R\$", "€", "£", "¥"),
    "brackets and minus signs": (r"^\(", r"^\x00?[-−]"),
}


def _pattern(mark: str, group: str) -> str:
    """A leading zero, as in 01234, marks a code. So does an exponent that no double has."""
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+"
    digits = rf"(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    exponent = r"e(?:-[0-9]+|\+?0*(?:[12]?[0-9]?[0-9]|30[0-8]))"
    amount = rf"(?:{_CURRENCY}) ?-?{digits}|{digits}(?:{exponent}| ?(?:%|{_CURRENCY}))?"
    return rf"^(?i:[-+−]?(?:{amount}|inf(?:inity)?)|(?:{amount})-|\((?:{amount})\)|\x00.*)$"


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_EITHER = re.compile("|".join(NUMBER.values()))


def is_number(cell: str) -> bool:
    return bool(_EITHER.match(cell.replace("\xa0", " ").replace("\u202f", " ")))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_VALUE


def first_match(cells: pa.Array, pattern: str) -> str:
    position = pc.index(pc.match_substring_regex(cells, pattern), True).as_py()
    return "" if position < 0 else cells[position].as_py().lstrip(STORED)


def cast(cells: pa.Array, *kinds: pa.DataType) -> pa.Array | None:
    """As the first of `kinds` that takes every cell."""
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            cells[:20].cast(kind)  # a cast that fails is slow, so the first cells go ahead
            return cells.cast(kind)
    return None


def numbers(cells: pa.Array, mark: str, label: str) -> pa.Array:
    """The values of cells that all match `NUMBER[mark]`. A percentage is a share: 12% is 0.12."""
    for clash, patterns in _CLASHES.items() if first_match(cells, "[%($€£¥]") else ():
        if len(both := [x for pattern in patterns if (x := first_match(cells, pattern))]) > 1:
            raise InputError(f"{label} mixes {clash}: {listing(both)}. Mend it, or use `text`.")
    if not first_match(cells, "^[^(]"):  # tables put standard errors in brackets too
        raise InputError(f"{label} is all in brackets, so may not be negative. Name it in `text`.")
    ornaments = rf"(?i)^[-+−(]|[-)]$|(?:{_CURRENCY}) ?-?|[ '’{'.' if mark == ',' else ','}]"
    digits = pc.replace_substring(pc.replace_substring_regex(cells, ornaments, ""), ",", ".")
    sign = pc.if_else(pc.match_substring_regex(cells, r"^[-−(]|-$|[$€£¥] ?-"), "-", "")
    plain = pc.binary_join_element_wise(sign, pc.replace_substring(digits, "%", "e-2"), "")
    plain = pc.if_else(pc.starts_with(cells, STORED), pc.utf8_ltrim(cells, STORED), plain)
    return cast(plain, pa.int64(), pa.float64())
