"""Text files: from bytes to columns of cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from statmine._core.errors import InputError
from statmine.io._dates import looks_like_date
from statmine.io._layout import SAMPLE_ROWS, Layout, find_layout, is_remark
from statmine.io._numbers import is_number
from statmine.io._options import Options
from statmine.io._plain import plain_columns
from statmine.io._table import build_table

# In order of preference. Left to its own ranking, charset-normalizer takes ordinary UTF-8 and
# Windows files for other code pages.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2
_SEPARATORS = "\t;,| "  # on a tie the earlier wins, since commas also occur inside values
_SAMPLE_SIZE = 2**20
_SIGNATURES = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1": "a Parquet file",
    b"$FL2": "an SPSS file",
    b"<stata_dta>": "a Stata file",
    b"\x1f\x8b": "compressed, as .gz and .rds files are",
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"<!DOCTYPE": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b'[{"': "JSON",
    b'{"': "JSON",
}


def read_delimited(path: Path, options: Options) -> pd.DataFrame:
    with pa.input_stream(str(path)) as stream:  # unpacks .gz and .bz2
        head = stream.read(_SAMPLE_SIZE)
        if len(head) == _SAMPLE_SIZE and (frame := _read_plain(path, head, options)) is not None:
            return frame
        text = _decoded(head + stream.read(), options.encoding)
    sep = _separator(text, options)
    text = _without_padding(text, sep)
    # write.table escapes quotes with a backslash; write.csv doubles them.
    escape = "\\" if sep in " \t" and _escapes_quotes(text, sep) else None
    rows, ends = _first_rows(text, sep, escape, SAMPLE_ROWS + (options.skip or 0))
    layout = find_layout(rows, options)
    start = ends[layout.first_row - 1] if layout.first_row else 0
    columns = _body(text[start:], sep, escape, layout)
    return build_table(columns, layout, options, points_are_decimal=sep != ";")


def _read_plain(path: Path, head: bytes, options: Options) -> pd.DataFrame | None:
    """Try the short cut on a large file whose start shows nothing that needs care."""
    head = head[: head.rfind(b"\n") + 1]
    if not head or options.encoding or options.text or any(x in head for x in (b"\0", b'\\"')):
        return None
    text = _decoded(head, None)
    sep = _separator(text, options)
    if sep == " " or _without_padding(text, sep) is not text:
        return None
    rows, _ = _first_rows(text, sep, None, SAMPLE_ROWS + (options.skip or 0))
    layout = find_layout(rows, options)
    if (found := plain_columns(path, sep, rows, layout, options)) is None:
        return None
    columns, mark = found
    return build_table(columns, layout, options, points_are_decimal=sep != ";", known_mark=mark)


def _decoded(data: bytes, encoding: str | None) -> str:
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"it is {kind}, not a table in text. Check its extension.")
    if encoding is None:
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"))
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None or (match.encoding == "cp1252" and match.chaos > _MOST_CHAOS):
            raise InputError("it is not Unicode or Western European text. Give `encoding`.")
        text = str(match)
    else:
        try:
            text = data.decode(encoding)
        except (UnicodeError, LookupError) as error:
            raise InputError(f"`encoding` does not fit it ({error}).") from None
    if text.count("\0", 0, 1000) > len(text[:1000]) / 4:
        raise InputError("it is binary, or UTF-16 with no byte-order mark. Give `encoding`.")
    return text.removeprefix("\ufeff").replace("\0", "")


def _first_rows(
    text: str, sep: str, escape: str | None, count: int
) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the position in the text at which each ends."""
    stream = io.StringIO(text[:_SAMPLE_SIZE], newline="")
    rows, ends = [], []
    for row in islice(csv.reader(stream, delimiter=sep, escapechar=escape), count):
        rows.append([cell.strip() for cell in row])
        ends.append(stream.tell())
    return (rows[:-1] or rows, ends) if stream.tell() == _SAMPLE_SIZE else (rows, ends)


def _separator(text: str, options: Options) -> str:
    """The separator that is stated, or that splits most of the first lines alike."""
    if not re.search(r"[^\s,;]", text):
        raise InputError("it holds no table.")
    stated, skip = re.match(r'"?sep=(.)"?[^\w\r\n]*[\r\n]', text), options.skip or 0
    if sep := options.sep or (stated and stated[1]):
        return sep
    lines = islice(io.StringIO(text[:_SAMPLE_SIZE], newline=""), skip, skip + SAMPLE_ROWS)
    sample = "".join(lines)

    merits = {sep: _merit(sample, sep) for sep in _SEPARATORS}
    # Spaces occur inside values so often that they come last. One column needs no separator.
    best = max(_SEPARATORS.strip(" "), key=merits.__getitem__)
    return best if merits[best] else " " if merits[" "] else "\t"


def _merit(sample: str, sep: str) -> int:
    """The number of lines that `sep` splits alike; 0 if it seems to be part of the values."""
    rows, _ = _first_rows(_without_padding(sample, sep), sep, None, SAMPLE_ROWS)
    rows = [row for row in rows if any(row) and not is_remark(row)]
    width, alike = max(Counter(map(len, rows)).items(), key=lambda x: x[::-1], default=(0, 0))
    if width < 2 or 2 * alike < len(rows):
        return 0
    last_line = sample.strip().splitlines()[-1]
    if sep == " " and '"' not in last_line and not any(map(is_number, rows[-1])):
        return 0
    # One name above lines such as 1,5 or 31 Jan 2024 heads a single column.
    if len(rows[0]) == 1 and not any(len(row) == width and not is_number(row[0]) for row in rows):
        return 0 if is_number(last_line) or looks_like_date(last_line) else alike
    return alike


def _without_padding(text: str, sep: str) -> str:
    """Drop the spaces that align columns or precede a quote, which Arrow would take as data."""
    alignment = r"(?<![^\r\n ]) +| +(?=[\r\n]|\Z)"
    padding = alignment if sep == " " else rf'(?<={re.escape(sep)}) +(?=")'
    if not re.search(padding, text[:100_000]):
        return text
    return re.sub(rf'("(?:[^"\\]|\\.)*")|{padding}', r"\1", text)


def _escapes_quotes(text: str, sep: str) -> bool:
    return '\\"' in text and bool(re.search(rf'\\"[^{sep}\r\n]', text))


def _body(text: str, sep: str, escape: str | None, layout: Layout) -> list[pa.ChunkedArray]:
    width, ragged = len(layout.names), []

    def judge(row: Any) -> str:
        if row.text.strip(sep + ' \t"') and not is_remark([row.text]):
            ragged.append(row)
        return "skip"

    if not text or text.isspace():
        return [pa.chunked_array([], pa.string())] * width
    names, data = [str(number) for number in range(width)], text.encode()
    columns = arrow_csv.read_csv(
        pa.py_buffer(data),
        arrow_csv.ReadOptions(column_names=names, block_size=2**23),
        arrow_csv.ParseOptions(
            delimiter=sep,
            escape_char=escape or False,
            newlines_in_values=b'"' in data,
            invalid_row_handler=judge,
        ),
        arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
    ).columns
    if ragged:
        row = ragged[0]
        raise InputError(
            f"the line {row.text[:60]!r} has {row.actual_columns} field(s), but the table has "
            f"{width}. Is the file cut short? If not, mend that line, or give `sep` or `skip`."
        )
    if len(columns[-1]) and (last := columns[-1][-1].as_py()) and text.endswith(f'{sep}"{last}'):
        raise InputError("it ends inside a quotation, so it is cut short or a quote is not closed.")
    return columns
