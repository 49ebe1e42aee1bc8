"""Reading tables, R's own files, and the bundled data sets."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code, File, Rule
from r_compat._map._rules import converted, flag, ignored, only, unsupported, vector
from r_compat._map.trees import TREE

DECIMALS = Tolerance(rtol=1e-14, why="R's reading of a long decimal can be off in the last place")
_LARGEST_COPY = 200_000_000


def _content(argument: str) -> str:
    size = f"file.size({argument})"
    is_copied = f"is.character({argument}) && {size} < {_LARGEST_COPY}"
    return f"if ({is_copied}) readBin({argument}, 'raw', {size})"


def _file(name: str, value: Any, call: Call) -> dict[str, Any]:
    content = call.answers.get(_content(name))
    if not isinstance(content, bytes):
        raise NotCovered(f"`{name}` is no local file under 200 MB. Read it with `io.read_table`.")
    return {"path": File(value.replace("\\", "/").rpartition("/")[2], content)}


def _table_file(name: str, value: Any, call: Call) -> dict[str, Any]:
    """With what follows the reading: the choice of rows, and of the column that names them."""
    most = call.args.get("nrows", call.args.get("n_max", -1))
    then = f".head({int(most)})" if 0 <= most < np.inf else ""
    found = _file(name, value, call)
    is_indexed = re.match(
        rb'("")?[,;\t]', found["path"].content
    )  # as write.csv leaves its row names
    if "row.names" in call.args and not is_indexed:
        then += ".pipe(lambda table: table.set_index(table.columns[0]))"
    elif is_indexed and "row.names" not in call.args:
        first = call.result.iloc[:, 0]
        only_counts = np.array_equal(first, np.arange(len(first)) + 1)  # statmine leaves those out
        then += ".rename(lambda row: row + 1)" * only_counts + ".reset_index()"
    if call.function == "utils::read.table" and "V1" in call.result:
        found["header"] = False
    return found | {"then": Code(then)}


def _separator(name: str, value: str, call: Call) -> dict[str, Any]:
    return {"sep": value} if value else {}


def _row_names(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.ndim(value) or value != 1:
        raise unsupported(name, call)
    return {}


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    """By position, for R rewrites names; and with blank text as missing, as statmine reads it."""

    def plain(column: pd.Series) -> Any:
        if column.dtype.kind in "biuf":
            return column.astype(float)
        if column.dtype.kind == "M":
            return column.dt.tz_localize(None).astype(str).str.removesuffix(" 00:00:00")
        text = column.astype(object).map(lambda cell: str(cell).strip(), na_action="ignore")
        return text.mask(text == "")

    return pd.DataFrame({j: plain(x).to_numpy() for j, (_, x) in enumerate(table.items(), 1)})


def _reads_more(call: Call, ours: pd.DataFrame) -> bool:
    """The tables are the same, but for columns that R left as text and statmine understood."""
    a, b = _cells(ours), _cells(_r_table(call))
    left = [j for j, (_, x) in enumerate(_r_table(call).items(), 1) if x.dtype.kind not in "biufM"]
    typed = [
        j for j in left if ours.dtypes.iloc[j - 1].kind in "biufM" or a[j].count() < b[j].count()
    ]
    a, b = (table.drop(columns=typed) for table in (a, b))
    return bool(typed) and a.round(10).astype(str).equals(b.round(10).astype(str))


def _cuts_long_text(call: Call, ours: pd.DataFrame) -> bool:
    longest = ours.map(lambda cell: len(str(cell).encode())).to_numpy().max()
    is_wider = len(_r_table(call)) == len(ours) and _r_table(call).shape[1] > ours.shape[1]
    return call.function == "foreign::read.spss" and is_wider and longest > 255


def _shows_day_counts(call: Call, ours: pd.DataFrame) -> bool:
    """Every cell that differs is a date, which R gives as Excel's count of days."""
    a, b = (_cells(table).astype(str).to_numpy() for table in (ours, _r_table(call)))
    unlike = (a != b) & ~(pd.isna(a) & pd.isna(b))
    dates = pd.to_datetime(b[unlike].astype(float), unit="D", origin="1899-12-30")
    return bool((dates == pd.to_datetime(a[unlike])).all())


def _r_table(call: Call) -> pd.DataFrame:
    table = call.result
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(dict(table))


def _reader(
    r: str | list[str], argument: str, args: Mapping[str, str | Rule], **more: Any
) -> Entry:
    return Entry(
        r,
        "io.read_table({path}, **){then}",
        args={argument: _table_file, **args},
        asks=[_content(argument)],
        fields=[Field(_r_table, "", DECIMALS, both=_cells, name="table")],
        corrections=[
            Correction("R gives a date among text as a count of days", _shows_day_counts),
            Correction("R cuts text of over 255 bytes into several columns", _cuts_long_text),
            Correction(
                "statmine finds numbers, dates or missing values in a column that R keeps as text. "
                "Name the column in `text=` to keep it so",
                _reads_more,
                status="not_covered",
            ),
        ],
        **more,
    )


_TEXT: dict[str, str | Rule] = {
    "header": flag(),
    "sep": _separator,
    "dec": "decimal",
    "skip": converted(None, int),
    "na.strings": vector("na_values"),
    "fileEncoding": "encoding",
    "quote": only('"', "\"'"),
    "comment.char": only(""),
    "row.names": _row_names,
    **ignored("nrows"),  # `_table_file` reads it
    **ignored("stringsAsFactors", "as.is", "check.names", "strip.white", "fill", "encoding"),
}
_NAMES = "Columns keep the file's names, and text stays text."
_DELIMITED = {
    "read.csv": {},
    "read.csv2": {"sep": ";", "dec": ","},
    "read.delim": {"sep": "\t"},
    "read.table": {},
}


def _sheet(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: value if isinstance(value, str) else int(value) - 1}


def _is_tree(call: Call) -> bool:
    return isinstance(call.result, Mapping) and {"frame", "cptable"} <= call.result.keys()


ENTRIES = [
    *(
        _reader(f"utils::{name}", "file", _TEXT, defaults=defaults, note=_NAMES)
        for name, defaults in _DELIMITED.items()
    ),
    _reader(
        ["readxl::read_excel", "readxl::read_xlsx", "readxl::read_xls"],
        "path",
        {
            "sheet": _sheet,
            "skip": converted(None, int),
            "na": vector("na_values"),
            "col_names": flag("header"),
            **ignored("n_max", ".name_repair"),
        },
        defaults={"sheet": 1},
        note=_NAMES,
    ),
    _reader(["haven::read_sav", "haven::read_spss", "haven::read_dta"], "file", {}),
    _reader("haven::read_sas", "data_file", {}),
    _reader(
        "foreign::read.spss",
        "file",
        {"use.value.labels": flag("labels"), **ignored("to.data.frame", "stringsAsFactors")},
    ),
    Entry(
        "base::readRDS",
        "io.read_rds({path})",
        when=_is_tree,
        args={"file": _file},
        asks=[_content("file")],
        fields=[field for field in TREE if not field.random],
    ),
    Entry(
        "base::readRDS",
        "io.read_rds({path})",
        when=lambda call: not _is_tree(call),
        args={"file": _file},
        asks=[_content("file")],
    ),
    Entry(
        "base::load",
        "io.read_rds({path})",
        args={"file": _file, **ignored("verbose")},
        asks=[_content("file")],
        fields=[
            Field(
                "tables",
                lambda found: {k: x for k, x in found.items() if isinstance(x, pd.DataFrame)},
                ask="Filter(is.data.frame, mget(result, .frame))",
                both=dict,
            )
        ],
    ),
]
