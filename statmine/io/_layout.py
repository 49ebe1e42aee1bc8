"""Find the header among the first rows of a sheet or a text file."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from statmine._core.errors import InputError, listing
from statmine.io._dates import looks_like_date
from statmine.io._numbers import is_missing, is_number
from statmine.io._options import Options

SAMPLE_ROWS = 200
_MOST_DETAIL_ROWS = 20

Row = list[str]


@dataclass(frozen=True)
class Layout:
    names: Row  # one for each field of a data row; "" where the file gives none
    first_row: int  # of the data
    units: Row | None = None  # a second header row, which is skipped


def is_remark(row: Row) -> bool:
    """A comment, a code fence, or Excel's line that states the separator, alone in its row."""
    marked = row[0].startswith(("# ", "##", "```", "sep=")) and len(row[0]) > 2
    return marked and not any(row[1:])


def find_layout(rows: list[Row], options: Options) -> Layout:
    numbered = [
        (number, row)
        for number, row in enumerate(rows)
        if number >= (options.skip or 0) and any(row) and not is_remark(row)
    ]
    if not numbered:
        raise InputError("it holds no table.")
    if options.skip is None:
        numbered = numbered[_title_rows([row for _, row in numbered]) :]
    (number, first), below = numbered[0], [row for _, row in numbered[1:]]
    width = Counter(map(len, below or [first])).most_common(1)[0][0]
    if not (_is_header(first, below) if options.header is None else options.header):
        return Layout([f"V{j}" for j in range(1, width + 1)], number)

    if len(first) == width - 1 and any(row[-1] for row in below):  # R's row names
        first = ["", *first]
    elif any(first[width:]):
        raise InputError(
            f"the header has {len(first)} names, but the rows have {width} field(s). "
            "Give `sep` or `skip`."
        )
    names = (first + [""] * width)[:width]
    if _is_second_header(below):
        return Layout(names, numbered[1][0] + 1, below[0])
    return Layout(names, number + 1)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_value(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


def _has_value(row: Row) -> bool:
    return any(map(_is_value, row))


def _title_rows(rows: list[Row]) -> int:
    """How many rows precede the header. They fill fewer columns than it does."""
    fullest = max(map(_filled, rows))

    def could_be_header(row: Row, after: Row) -> bool:
        # R leaves the column of row names unnamed, which is half of a table of one variable.
        unnamed_first = not row[0] or len(row) == len(after) - 1
        return 2 * (_filled(row) + (unnamed_first and _has_value(after))) > fullest

    start = list(map(could_be_header, rows, [*rows[1:], []])).index(True)
    # Group names and export details can be that full, but then a fuller row of words follows.
    for position in range(start + 1, min(start + _MOST_DETAIL_ROWS, len(rows) - 1)):
        if _filled(row := rows[position]) > _filled(rows[start]):
            words = not _has_value(row) and not any(map(is_missing, filter(None, row)))
            return position if words and _has_value(rows[position + 1]) else start
    return start


def _is_header(first: Row, below: list[Row]) -> bool:
    values = list(filter(_is_value, first))
    if not values or not first[0] or (below and len(first) == len(below[0]) - 1):
        return True
    words = [j for j, cell in enumerate(first) if not _is_value(cell) and not is_missing(cell)]
    # A word above a column of numbers is a name, and then so is the rest of its row.
    if any(_is_numeric(below, j) for j in words):
        return True
    if words and _are_times(values):
        return True
    if not words and not _are_times(values):
        return False
    raise InputError(f"its first row, {listing(first)}, could be names or data. Give `header`.")


def _are_times(values: Row) -> bool:
    """Dates, or rising whole numbers such as years, which often name columns."""
    if all(map(str.isdecimal, values)):
        return len(values) > 1 and all(int(a) < int(b) for a, b in pairwise(values))
    return len(values) > 1 and all(map(looks_like_date, values))


def _is_numeric(rows: list[Row], column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
    return bool(cells) and sum(map(is_number, cells)) >= 0.9 * len(cells)


def _is_second_header(rows: list[Row]) -> bool:
    """Whether the first row has no value, but words or dashes above the columns of numbers."""
    if len(rows) < 3 or _has_value(rows[0]):
        return False
    over_numbers = [cell for j, cell in enumerate(rows[0]) if cell and _is_numeric(rows[1:], j)]
    units = [cell for cell in over_numbers if not is_missing(cell) or cell == "-"]
    if "-" in units and any("-" in row for row in rows[1:]):  # it means missing here
        return False
    return units == over_numbers and (
        len(units) > 1 or len(units) == _filled(rows[0]) < len(rows[0])
    )
