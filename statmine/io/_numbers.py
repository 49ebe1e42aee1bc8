"""Numbers as people write them, with a point or a comma as the decimal mark."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

# Missing in any column, in any letter case; then those that could be real words in a text column.
MISSING = ("", "na", "n/a", "#n/a", "<na>")
MISSING_NUMBER = (
    *MISSING,
    *("nan", "null", "none", "missing", "n.a.", ".", "..", "-", "--", "–", "—", "?"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
LARGEST_EXACT_DOUBLE = 2**53
_CURRENCY = r"(?:R?\$|[€£¥])"


def _pattern(mark: str, group: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+"
    digits = rf"(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[-+]?[0-9]+)?"
    size = rf"(?:{_CURRENCY} ?-?)?(?:{digits}|inf(?:inity)?)(?: ?(?:%|{_CURRENCY}))?"
    return rf"(?i)^(?:[-+−]?{size}|{size}-|\({size}\))$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_EITHER = re.compile(
    "(?i)" + "|".join(pattern.removeprefix("(?i)") for pattern in _PATTERNS.values())
)
MARKS = tuple(_PATTERNS)


def is_number(cell: str) -> bool:
    return bool(_EITHER.match(cell.replace("\xa0", " ").replace("\u202f", " ")))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_NUMBER


def are_numbers(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, _PATTERNS[mark])


def plain_numbers(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray | None:
    """The quick way, for cells with no grouping or ornament; None if there is any."""
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            # A cast that fails is slow, so the first cells go ahead.
            cells[:200].cast(kind)
            return cells.cast(kind)
    return None


def numbers(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """The values of cells that all match `are_numbers`. A percentage is a share: 12% is 0.12."""
    negative = pc.match_substring_regex(cells, r"^[-−(]|-$|[$€£¥] ?-")
    percent = pc.match_substring(cells, "%")
    ornaments = rf"^[-+−(]|[-)]$|{_CURRENCY} ?-?|[ '’%{'.' if mark == ',' else ','}]"
    values = plain_numbers(pc.replace_substring_regex(cells, ornaments, ""), mark)
    values = pc.if_else(negative, pc.negate(values), values)
    return (
        pc.if_else(percent, pc.divide(values, 100.0), values) if pc.any(percent).as_py() else values
    )
