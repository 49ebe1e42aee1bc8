"""The pieces of R's print-outs of models."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.printing import LINE_WIDTH, format_number, format_numbers, matrix_text
from statmine._model.rounding import round_to, signif_to

_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_SMALLEST_P = float(np.finfo(float).eps)


def call_text(function: str, formula: str, **options: object) -> str:
    given = [f"{name} = {value}" for name, value in options.items() if value is not None]
    return f"{function}({', '.join([f'formula = {formula.strip()}', *given])})"


def signif_text(value: float, digits: int) -> str:
    return "NaN" if math.isnan(value) else format_number(signif_to(np.array([value]), digits)[0])


def estimates_text(estimates: pd.Series) -> str:
    """A named vector with R's wider gap."""
    cells = [*map(str, estimates.index), *format_numbers(estimates, 4)]
    width, size = max(map(len, cells)), len(estimates)
    per_line = max(LINE_WIDTH // (width + 2), 1)
    return "\n".join(
        "".join(f"{cell:>{width}}  " for cell in row[start : start + per_line])
        for start in range(0, size, per_line)
        for row in (cells[:size], cells[size:])
    )


def p_value_texts(p_values: Floats, digits: int) -> list[str]:
    """R's ``format.pval``: small and ordinary values each share a notation."""
    texts = np.full(len(p_values), "NA", object)
    tiny, ordinary = p_values < _SMALLEST_P, p_values >= 1e-4
    small = (p_values >= _SMALLEST_P) & ~ordinary
    for group in (ordinary, small):
        texts[group] = format_numbers(p_values[group], digits)
    digits = max(digits - 2, 1)
    if widest := max(map(len, texts[ordinary | small]), default=0):
        digits = max(widest - 7, 1) if digits + 6 > widest else digits
    gap = " " if digits > 1 or widest > 6 else ""
    texts[tiny] = f"<{gap}{format_number(_SMALLEST_P, digits)}"
    return texts.tolist()


def with_stars(columns: list[list[str]], rows: Sequence[str], heads: list[str], p: Floats) -> str:
    if not (p < 0.1).any():
        return matrix_text(columns, rows, heads)
    stars = [next((mark for limit, mark in _STARS if value <= limit), " ") for value in p]
    width = max(map(len, stars))
    marks = [mark.ljust(width) for mark in stars]
    return f"{matrix_text([*columns, marks], rows, [*heads, ''])}\n{_LEGEND}"


def coefficients_text(table: pd.DataFrame, letter: str) -> str:
    """R's ``printCoefmat`` of a tidy table, under its heading."""
    if not len(table):
        return "No Coefficients"
    pair, aliased = table[["estimate", "std_error"]].to_numpy().T, table["estimate"].isna()
    sizes = np.abs(pair[np.isfinite(pair) & (pair != 0)])
    decimals = max(3 - math.floor(math.log10(sizes.min())), 1) if len(sizes) else 4
    cells = np.reshape(format_numbers(round_to(pair.ravel(), decimals), 4), pair.shape)
    statistics = format_numbers(round_to(table["statistic"].to_numpy(), 3), 4)
    p_values = table["p_value"].to_numpy()
    columns = [
        [
            "NaN" if cell == "NA" and not gone else cell
            for cell, gone in zip(column, aliased, strict=True)
        ]
        for column in (*cells.tolist(), statistics, p_value_texts(p_values, 3))
    ]
    heads = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    remark = f" ({aliased.sum()} not defined because of singularities)" if aliased.any() else ""
    return f"Coefficients:{remark}\n{with_stars(columns, table['term'].tolist(), heads, p_values)}"


def zapped(values: Floats, digits: int) -> Floats:
    """R's ``zapsmall``: rounded to `digits` of the largest."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return round_to(
        values, max(math.floor(digits - math.log10(largest) + 0.5), 0) if largest else digits
    )


def indented(notes: list[str]) -> list[str]:
    return [f"  {note}" if note.startswith("(") else note for note in notes]
