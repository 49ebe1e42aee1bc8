"""Numbers, vectors and matrices as R's console shows them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

LINE_WIDTH = 80
_MOST_ROWS = 100


def format_numbers(values: Iterable[float], digits: int = 7, scipen: int = 0) -> list[str]:
    """R's ``format``, unpadded: one notation for all, with the digits that the neediest needs.

    >>> format_numbers([1, 2.5, 123456.789, float("nan")], digits=4)
    ['1.0', '2.5', '123456.8', 'NA']
    >>> format_numbers([1e-10, 0.5])
    ['1e-10', '5e-01']
    """
    numbers = [float(value) + 0.0 for value in values]
    shapes = [(x < 0, *_significant(x, digits)) for x in numbers if math.isfinite(x)]
    spec = ""
    if shapes:
        decimals = max(max(count - power - 1, 0) for _, count, power in shapes)
        fixed = max(sign + max(power + 1, 1) for sign, _, power in shapes) + _after_point(decimals)
        mantissa = max(count for _, count, _ in shapes) - 1
        exponent = 5 if any(abs(power) >= 100 for *_, power in shapes) else 4
        scientific = any(sign for sign, *_ in shapes) + 1 + _after_point(mantissa) + exponent
        spec = f".{decimals}f" if fixed <= scientific + scipen else f".{mantissa}e"
    return [format(x, spec) if math.isfinite(x) else _not_finite(x) for x in numbers]


def format_number(value: float, digits: int = 7) -> str:
    return format_numbers([value], digits)[0]


def readable(value: float, digits: int = 7) -> str:
    """One number in a column whose values are too far apart to share a notation.

    >>> [readable(value, 9) for value in (6.06, 2e5, 123456789012345678, 1e-12)]
    ['6.06', '200000', '1.235e+17', '1e-12']
    """
    if value == 0 or 1e-4 <= abs(value) < 1e9:
        return format_numbers([value], digits, scipen=100)[0]
    return format_numbers([value], min(digits, 4), scipen=-100)[0]


def as_character(value: Any) -> str:
    """A label as R's ``as.character`` and ``factor`` spell it.

    >>> [as_character(value) for value in (2.0, 100000.0, 100000, True, "a")]
    ['2', '1e+05', '100000', 'TRUE', 'a']
    """
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        return format_number(float(str(value)), 15)  # through text, so a float32's 0.1 stays 0.1
    return str(value)


def _significant(value: float, digits: int) -> tuple[int, int]:
    """How many of `digits` significant digits the value needs, and its power of ten."""
    mantissa, power = f"{abs(value):.{digits - 1}e}".split("e")
    return max(len(mantissa.replace(".", "").rstrip("0")), 1), int(power)


def _after_point(decimals: int) -> int:
    return decimals + 1 if decimals else 0


def _not_finite(value: float) -> str:
    return "NA" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def matrix_text(
    columns: Sequence[Sequence[str]],
    row_labels: Iterable[Any],
    column_labels: Iterable[Any],
    *,
    right: bool = True,
    corner: str = "",
) -> str:
    """Formatted columns under their labels, in as many blocks as the line width needs."""
    margin = _padded([corner, *map(str, row_labels)], right=False)
    blocks: list[list[list[str]]] = []
    used = LINE_WIDTH
    for label, cells in zip(column_labels, columns, strict=True):
        column = _padded([str(label), *cells], right)
        if used + 1 + len(column[0]) >= LINE_WIDTH:
            blocks.append([margin])
            used = len(margin[0])
        blocks[-1].append(column)
        used += 1 + len(column[0])
    return "\n".join(" ".join(row) for block in blocks for row in zip(*block, strict=True))


def frame_text(frame: pd.DataFrame, digits: int = 7, *, most: int | None = _MOST_ROWS) -> str:
    """The first `most` rows of a table, with each column of numbers in its own notation.

    >>> print(frame_text(pd.DataFrame({"x": [0.25, 10, 3], "odd": [True, False, True]}), most=2))
          x   odd
    0  0.25  TRUE
    1 10.00 FALSE
    ... and 1 more
    """
    shown = frame.iloc[:most]
    levels = [shown.index.get_level_values(level) for level in range(shown.index.nlevels)]
    margins = [_padded([_name(level), *_cells(level, 10)], right=False) for level in levels]
    corner, *labels = map(" ".join, zip(*margins, strict=True))
    columns = [_cells(column, digits) for _, column in shown.items()]
    more = f"\n... and {len(frame) - len(shown):,} more" if len(frame) > len(shown) else ""
    return matrix_text(columns, labels, frame.columns, corner=corner) + more


def _name(labels: pd.Index) -> str:
    return "" if labels.name is None else str(labels.name)


def _cells(values: pd.Series | pd.Index, digits: int) -> list[str]:
    if values.dtype.kind == "f":
        numbers = values.to_numpy(float, na_value=math.nan)
        cells = format_numbers(numbers, digits)
        # One huge or tiny value should not turn 6.06 into 6.06000000e+00.
        return [readable(x, digits) for x in numbers] if "e" in "".join(cells) else cells
    words = [str(word) for word in values.astype(str)]
    words = [word.upper() for word in words] if values.dtype.kind == "b" else words
    return ["NA" if absent else word for word, absent in zip(words, values.isna(), strict=True)]


def named_text(cells: Sequence[str], labels: Iterable[Any]) -> str:
    """A named vector: each label above its formatted value, in columns of one width."""
    padded = _padded([*map(str, labels), *cells], right=True)
    rows = padded[: len(cells)], padded[len(cells) :]
    per_line = max(LINE_WIDTH // (len(padded[0]) + 1), 1) if cells else 1
    return "\n".join(
        " ".join(row[start : start + per_line]) + " "
        for start in range(0, len(cells), per_line)
        for row in rows
    )


def _padded(cells: list[str], right: bool) -> list[str]:
    width = max(map(len, cells), default=0)
    return [cell.rjust(width) if right else cell.ljust(width) for cell in cells]
