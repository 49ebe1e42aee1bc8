"""Text files: from bytes to columns of cells."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv

from statmine._core.errors import InputError
from statmine._core.threads import map_threads
from statmine.io._cells import Declared, unquoted
from statmine.io._layout import SAMPLE_ROWS, Row, find_header, is_remark, is_value, names_values
from statmine.io._numbers import first_match, is_number
from statmine.io._options import Options
from statmine.io._table import build_table

# In order of preference. Left to its own ranking, charset-normalizer takes ordinary UTF-8 and
# Windows files for other code pages.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2
_SIGNATURES = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "an Excel workbook or an archive",
    (b"PAR1", b"$FL2", b"<stata_dta>", b"\x1f\x8b"): "Parquet, SPSS, Stata or compressed",
    (b"%PDF", b"\x89PNG", b"<!DOCTYPE", b"<html", b"<?xml", b'[{"', b'{"'): "a document or JSON",
}
_SEPARATORS = "\t;,|"  # on a tie the earlier wins, since commas also occur inside values
_SAMPLE_SIZE = 50_000  # characters, beyond which ten rows must do
_BLOCK = 2**22
_LINE_END = re.compile(r"\r\n?|\n|\Z")


def read_delimited(path: Path, options: Options) -> pd.DataFrame:
    text, skip = _decoded(path.read_bytes(), options.encoding), options.skip or 0
    if not re.search(r"[^\s,;]", text):
        raise InputError("it holds no table.")
    stated = re.match(r'"?sep=(.)"?[^\w\r\n]*[\r\n]', text)
    sep = options.sep or (stated[1] if stated else _separator(text, skip))
    text = _tidied(text, sep)
    written, starts = _first_rows(text, sep, skip)
    rows = [list(map(_unquote, row)) for row in written]
    stands_out = _has_bare_value(written[1:]) or len(written[0]) < len(written[-1])
    if stands_out and all(cell.startswith('"') for cell in written[0]):  # then "2019" is a name
        rows[0] = ["" if cell == '""' else cell for cell in written[0]]
    names, first = find_header(rows, options)
    columns = _columns(text, starts[first], sep, len(names))
    quotes_text = _quotes_text(written, first, not names[0], sep)

    def declare(j: int) -> tuple[pa.ChunkedArray, Declared]:
        buffers = (chunk.buffers()[2] or b"" for chunk in columns[j].chunks)
        if not any(ord('"') in np.frombuffer(data, np.uint8) for data in buffers):
            return columns[j], "open"
        cells = pc.utf8_rtrim_whitespace(columns[j])
        opened = pc.starts_with(cells, '"')
        if stray := first_match(cells.filter(pc.and_not(opened, pc.ends_with(cells, '"'))), "\n"):
            raise InputError(f"a quote is not closed in {stray[:60]!r}. Mend that line.")
        is_text = quotes_text and pc.all(pc.or_(opened, pc.equal(cells, "NA"))).as_py()
        # pandas quotes a lone missing value too, and R its row numbers.
        is_text = is_text and (len(names) > 1 or pc.any(pc.not_equal(cells, '""')).as_py())
        if is_text and (names[j] or first_match(cells, '^"(0|.*[^0-9"])')):
            return cells, "quoted"
        return unquoted(cells), "open"

    cells, declared = map(list, zip(*map_threads(declare, range(len(names))), strict=True))
    return build_table(cells, declared, list(map(_unquote, names)), options, sep)


def _decoded(data: bytes, encoding: str | None) -> str:
    for signatures, kind in _SIGNATURES.items():
        if data.startswith(signatures):
            raise InputError(f"it is {kind}, not a table in text. Check its extension.")
    if encoding is None:
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"))
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None or (match.encoding == "cp1252" and match.chaos > _MOST_CHAOS):
            raise InputError("it is not Unicode or Western European text. Give `encoding`.")
    try:
        text = data.decode(encoding) if encoding else str(match)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not {encoding}. Give another `encoding`.") from None
    if text.count("\0", 0, 1000) > len(text[:1000]) / 4:
        raise InputError("it is binary, or UTF-16 with no byte-order mark. Give `encoding`.")
    text = text.removeprefix("\ufeff")
    text = text.replace("\0", "") if "\0" in text else text  # the search is ten times faster
    return text.rstrip().removesuffix("```") if text.startswith("```") else text


def _separator(text: str, skip: int) -> str:
    """The separator that splits most of the first lines alike; a tab for a single column."""
    sample = text[: max(_first_rows(text, "\t", skip)[1][-1], _SAMPLE_SIZE)]

    def split(sep: str) -> list[Row]:
        rows = _first_rows(_tidied(sample, sep), sep, skip)[0][skip:]
        return [row for row in rows if any(row) and not is_remark(row)] or [[""]]

    def merit(rows: list[Row]) -> tuple[int, bool]:
        """The number of rows of the usual width, and whether the last has a whole value."""
        width, alike = max(Counter(map(len, rows)).items(), key=lambda x: x[::-1])
        whole = any(_unquote(x) != x or x == "NA" or is_value(x) for x in rows[-1])
        return (alike, whole) if width > 1 and 2 * alike >= len(rows) else (0, False)

    merits = {sep: merit(split(sep)) for sep in _SEPARATORS if sep in sample}
    best = max(merits.values(), default=(0, False))
    # Spaces occur inside values so often that they come last.
    sep, *rivals = [x for x in merits if merits[x] == best] if best[0] else [" "]
    if rivals and sep != "\t" and not best[1]:
        raise InputError(f"its separator could be {sep!r} or {rivals[0]!r}. Give `sep`.")
    first, *rest = rows = split(sep)
    are_words = sep == " " and not merit(rows)[1]
    if are_words and not (len(first) > 2 and merit(rows)[0] == len(rows) > 2):
        return "\t"
    # One cell above wider lines is a title, R's name for a column beside its row names, or the
    # header of a single column of values such as 1,5 and 31 Jan 2024.
    wide = next(row for row in rows if len(row) > 1)
    if len(first) == 1 and sep != "\t" and is_value(sep.join(wide)):
        return "\t"
    is_table = len(first) > 1 or sep == "\t" or wide[0][:1] == '"' or names_values(wide, rest[1:])
    if are_words or not is_table:
        raise InputError(f"it could be one column, or split at {sep!r}. Give `sep`: a tab for one.")
    return sep


def _tidied(text: str, sep: str) -> str:
    """Without spaces that align columns or precede a quote, and with inner quotes doubled."""
    if sep in " \t" and '\\"' in text and re.search(rf'\\"[^{sep}\r\n]', text):  # R's write.table
        text = text.replace('\\"', '""')
    alignment = r"(?<![^\r\n ]) +| +(?=[\r\n]|\Z)"
    padding = alignment if sep == " " else rf'(?<={re.escape(sep)}) +(?=")'
    if not re.search(padding, text[:100_000]):
        return text
    return re.sub(rf'((?<![^\r\n {re.escape(sep)}])"(?:[^"]|"")*+")|{padding}', r"\1", text)


def _first_rows(text: str, sep: str, skip: int) -> tuple[list[Row], list[int]]:
    """The first rows with their quotes on, and where in the text each starts and the last ends."""
    fields = re.finditer(rf'(?:"(?:[^"]++|"")*+")?[^{re.escape(sep)}\r\n]*(\r*\n|.|\Z)', text)
    rows, starts = list[Row](), [end := 0]
    while end < len(text) and len(rows) < skip + (SAMPLE_ROWS if end < _SAMPLE_SIZE else 10):
        rows.append([])
        for field in fields:
            rows[-1].append(field[0].removesuffix(sep).strip())
            if field[1] != sep:
                break
        starts.append(end := field.end())
    return rows, starts


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[1:][-1:] == '"' else cell


def _has_bare_value(rows: list[Row]) -> bool:
    return any(x == "NA" or x.lower() in ("true", "false") or is_value(x) for r in rows for x in r)


def _quotes_text(rows: list[Row], first: int, has_row_names: bool, sep: str) -> bool:
    """Whether quotes mark text: some are not needed, and yet they are not put on numbers too."""
    needless = re.compile(rf'"[^"\r\n{re.escape(sep)}]+"')
    if not any(needless.fullmatch(cell) for row in rows[max(first - 1, 0) :] for cell in row):
        return False
    cells = (_unquote(cell) for row in rows[first:] for cell in row[has_row_names:])
    figures = (is_number(cell) or cell.lower() in ("true", "false") for cell in cells)
    return _has_bare_value(rows[first:]) or not any(figures)


def _columns(text: str, start: int, sep: str, width: int) -> list[pa.ChunkedArray]:
    """Read on all cores in blocks of lines; as one block if a cut fell between quotes."""
    cuts = [start]
    while cuts[-1] < len(text):
        cuts.append(next(_LINE_END.finditer(text, cuts[-1] + _BLOCK)).end())
    try:
        tables = map_threads(lambda x: _fields(text[x[0] : x[1]], sep, width), pairwise(cuts))
    except InputError:
        tables = [_fields(text[start:], sep, width)]
    no_rows = pa.table(dict.fromkeys(map(str, range(width)), pa.array([], pa.string())))
    return pa.concat_tables(tables or [no_rows]).columns


def _fields(block: str, sep: str, width: int) -> pa.Table:
    """Every field as text, null where it is empty."""
    names, faults = list(map(str, range(width))), []

    def judge(row: Any) -> str:
        is_blank = not row.text.replace('"' * 6, "").strip(sep + " \t")
        if not is_blank and not (row.actual_columns == 1 and is_remark([row.text])):
            line = row.text.replace('"""', '"')[:60]
            faults.append(f"the line {line!r} has {row.actual_columns} field(s), not {width}")
        return "skip"

    block = block.replace("\r\r\n", "\n") if width == 1 else block  # a doubled line end is no gap
    # Arrow does not say which fields were quoted. With each quote tripled, they keep theirs.
    data = block.encode().replace(b'"', b'"""')
    blanks = {"null_values": [""], "strings_can_be_null": True, "check_utf8": False}
    table = csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=min(len(data), 2**30)),
        csv.ParseOptions(delimiter=sep, ignore_empty_lines=width > 1, invalid_row_handler=judge),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), **blanks),
    )
    if "".join(table[-1][-1:].drop_null().to_pylist()).count('"') % 3 == 1:
        faults.append("it ends inside a quotation")
    if faults:
        raise InputError(f"{faults[0]}. Is it cut short? If not, mend it, or give `sep` or `skip`.")
    return table
