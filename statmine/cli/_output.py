"""A report as text, CSV, JSON and a picture."""

import csv
import json
import math
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from statmine._core.errors import InputError
from statmine._core.files import check_writable, replacing

_PICTURES = (".png", ".svg", ".pdf")
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Report:
    text: str
    table: Callable[[], pd.DataFrame]
    plot: Callable[[], Any]


def check_targets(options: Namespace) -> None:
    """Before the work: no output may replace the data, or another output."""
    if options.plot and Path(options.plot).suffix.lower() not in _PICTURES:
        raise InputError(f"`plot` is {options.plot!r}; it must end in {', '.join(_PICTURES)}.")
    taken = {Path(options.file).expanduser().resolve(): "the data"}
    for option in ("output", "plot", "save"):
        if name := getattr(options, option, None):
            check_writable(name)
            if (path := Path(name).expanduser().resolve()) in taken:
                raise InputError(f"`{option}` would overwrite {taken[path]}, {name!r}.")
            taken[path] = f"the file of `{option}`"


def write(report: Report, options: Namespace) -> None:
    kind = options.format or Path(options.output or "").suffix.lower().removeprefix(".")
    render = {"csv": _as_csv, "json": _as_json}.get(kind)
    text = render(_flat(report.table())) if render else report.text + "\n"
    if options.plot:
        import matplotlib

        matplotlib.use("agg")
        with replacing(options.plot) as draft:
            report.plot().figure.savefig(draft, dpi=150, bbox_inches="tight")
    if options.output:
        with replacing(options.output) as draft:
            draft.write_text(text, encoding="utf-8")
    else:
        _print(text)


def _print(text: str) -> None:
    is_redirected = sys.stdout is not sys.__stdout__
    try:
        if (stream := sys.stdout) is None:
            raise OSError("it is closed")
        if is_redirected:
            stream.write(text)
            return
        # A buffer of our own: under `python -u`, text that is half written passes for written.
        stream.flush()
        coding: dict[str, Any] = {"encoding": stream.encoding, "errors": stream.errors}
        with open(stream.fileno(), "w", closefd=False, **coding) as buffered:
            buffered.write(text)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror or error}.") from error


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """With its row labels as columns, unless they only count the rows."""
    if table.columns.nlevels > 1:
        table = table.set_axis([" ".join(map(str, name)) for name in table], axis="columns")
    counts = (
        isinstance(table.index, pd.RangeIndex) and table.index.start == 0 and not table.index.name
    )
    return table.reset_index(drop=counts, allow_duplicates=True)


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and (
        cell.lstrip().startswith(_FORMULA_STARTS) or cell[:1] in {"\t", "\r"}
    )
    return f"'{cell}" if risky else cell


def _as_csv(table: pd.DataFrame) -> str:
    # Text is always quoted, lest a spreadsheet that splits at semicolons find a formula in it.
    safe = table.map(_inert).rename(columns=_inert)
    return safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)


def _as_json(table: pd.DataFrame) -> str:
    """A list of rows. JSON has no infinity, so that is "Inf"; a missing value is null."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, float) and math.isinf(cell):
            return "Inf" if cell > 0 else "-Inf"
        return None if pd.isna(cell) else cell

    names = [str(name) for name in table.columns]
    rows = [
        dict(zip(names, map(plain, row), strict=True)) for row in table.astype(object).to_numpy()
    ]
    return "[\n" + ",\n".join(json.dumps(row, default=str) for row in rows) + "\n]\n"
