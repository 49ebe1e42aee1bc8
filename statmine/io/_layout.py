"""Find the header among the first rows of a sheet or a text file."""

import re
from collections import Counter
from itertools import pairwise

from statmine._core.errors import InputError, listing
from statmine.io._dates import DATE
from statmine.io._numbers import LIMIT, is_missing, is_number
from statmine.io._options import Options

SAMPLE_ROWS = 200
_MOST_DETAIL_ROWS = 20

Row = list[str]


def is_remark(row: Row) -> bool:
    """A comment, a code fence, or Excel's line that states the separator, alone in its row."""
    return bool(re.match("(# |##).|sep=|```", row[0])) and not any(row[1:])


def is_value(cell: str) -> bool:
    return is_number(cell.lstrip("0") or cell) or bool(DATE.match(cell) or re.match(LIMIT, cell))


def find_header(rows: list[Row], options: Options) -> tuple[Row, int]:
    """A name for each field, "" where the file gives none, and the number of the first data row."""
    skip = options.skip or 0
    used = [i for i in range(skip, len(rows)) if any(rows[i]) and not is_remark(rows[i])]
    if not used:
        raise InputError("it holds no table.")
    titles = _title_rows([rows[i] for i in used], options.header) if options.skip is None else 0
    if options.skip is None and not titles and len(rows[0]) == 1 and used[:2] == [0, 2]:
        titles = names_values(rows[2], rows[3:])  # only the empty line marks one column's title
    (first, *below), number = (rows[i] for i in used[titles:]), used[titles]
    width = Counter(map(len, below or [first])).most_common(1)[0][0]
    if not (_is_header(first, below) if options.header is None else options.header):
        return [f"V{j}" for j in range(1, width + 1)], number
    if len(first) == width - 1 and any(row[-1] for row in below):  # R's row names
        first = ["", *first]
    elif any(first[width:]):
        raise InputError(
            f"the header has {len(first)} names, but the rows have {width} field(s). "
            "Is the file cut short? If not, give `sep` or `skip`."
        )
    return (first + [""] * width)[:width], number + 1


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)


def names_values(row: Row, below: list[Row]) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    words = (j for j, cell in enumerate(row) if _is_word(cell))
    columns = ([x[j] for x in below if j < len(x) and not is_missing(x[j])] for j in words)
    return any(cells and sum(map(is_value, cells)) >= 0.9 * len(cells) for cells in columns)


def _title_rows(rows: list[Row], header: bool | None) -> int:
    """How many rows precede the table. They fill fewer columns than it does, and are not data."""
    sizes = [sum(map(bool, [x[0] or rows[-1][0], *x[1:]])) for x in rows]  # row names have no name
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:  # nor, from R, an empty field
        sizes[0] += rows[0][0].startswith('"') or any(map(is_value, rows[1]))
    fullest = max(sum(map(bool, row)) for row in rows)
    start = next(i for i, size in enumerate(sizes) if 2 * size > fullest)
    # Group names and export details can be that full, but then a fuller row of names follows.
    fuller = next((i for i in range(start, len(rows)) if sizes[i] > sizes[start]), start)
    are_names = all(map(_is_word, filter(None, rows[fuller]))) and fuller < _MOST_DETAIL_ROWS
    if are_names and names_values(rows[fuller], rows[fuller + 1 :]):
        start = fuller
    above, first, below = rows[:start], rows[start], rows[start + 1 :]
    if all(len(row) < len(first) and _is_word(row[0]) for row in above):
        return start
    are_values = not any(_is_word(cell) for row in rows[: start + 1] for cell in row)
    if header is False or not (header or (not are_values and _is_header(first, below))):
        return 0
    if any(is_value(row[0]) for row in above) and not names_values(first, below):
        raise _open_header(above[0])
    return start


def _is_header(first: Row, below: list[Row]) -> bool:
    values, words = list(filter(is_value, first)), any(map(_is_word, first))
    if (below and len(first) == len(below[0]) - 1) or names_values(first, below):
        return True
    if not values:
        return words or "NA" not in first
    rise = all(map(str.isdecimal, values)) and all(int(a) < int(b) for a, b in pairwise(values))
    if not words and not (len(values) > 1 and all(first[1:]) and (rise or _are_times(first))):
        return False
    names_rows = not first[0] and all(first[1:]) and all(row[0] for row in below)
    if names_rows or (words and _are_times(first) and not any(map(_are_times, below))):
        return True
    raise _open_header(first)


def _are_times(row: Row) -> bool:
    """Whether its values are dates or years, which often name columns."""
    values = list(filter(is_value, row))
    return len(values) > 1 and all(DATE.match(x) or re.match(r"(1[89]|20)\d\d$", x) for x in values)


def _open_header(row: Row) -> InputError:
    return InputError(f"the row {listing(row)} could be names or data. Give `header` or `skip`.")
