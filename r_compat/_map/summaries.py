"""`summary` of columns and tables, and psych's `describe`."""

import itertools
import re
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import IGNORED, ignored, only, same, vector
from r_compat._map._tables import agrees_where_finite, flat
from r_compat._port.call import as_python, members
from statmine._model.encoding import level_name
from statmine._rformat.form import attribute

_STATISTICS = [
    "n",
    "mean",
    "sd",
    "median",
    "trimmed",
    "mad",
    "min",
    "max",
    "range",
    "skew",
    "kurtosis",
    "se",
    "IQR",
]
_SUMMARY: dict[str, Any] = {**same("maxsum", "quantile.type"), "digits": IGNORED}
# A table's summary is text in R, so its columns are asked for one by one.
_BY_COLUMN = """unlist(lapply(Filter(function(x) is.numeric(x) || is.factor(x),
  as.data.frame(object)), function(x)
  as.numeric(if (is.factor(x)) summary(x, get0("maxsum", inherits = FALSE, ifnotfound = 7))
  else summary(x, quantile.type = get0("quantile.type", inherits = FALSE, ifnotfound = 7)))))"""


def _by_column(ours: Any) -> Any:
    kept = [part for part in ours.columns.values() if part.kind in {"numeric", "factor"}]
    return np.concatenate([flat(part.values) for part in kept])


def _summary(call: Call) -> Any:
    """Text and logicals are summarised in words, of which only the counts are figures."""
    form = call.result_form
    if form["type"] != "character":
        return flat(form["values"])
    return flat([cell for cell in form["values"] if cell.strip().isdecimal()])


def _figures(ours: Any) -> Any:
    return flat([value for value in ours.values if not isinstance(value, str)])


def _formula(name: str, value: Any, call: Call) -> dict[str, Any]:
    """psych's ``a + b ~ g``, or ``table ~ g``."""
    if not isinstance(value, str):
        return {name: value}
    left, right = ([term.strip(" `") for term in side.split("+")] for side in value.split("~"))
    data = call.args.get("data")
    if data is None and len(left) == 1:
        data = as_python(members(call._arguments[name]["outside"])[left[0]])
        left = list(getattr(data, "columns", left))
    if data is None or not all(term in data for term in left + right):
        raise NotCovered("Compute this formula's terms as columns first.")
    return {name: Code("{}[{}]", [data, left]), "by": Code("{}[{}]", [data, right])}


def _groups(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, list | dict):
        columns = dict(enumerate(value.values() if isinstance(value, dict) else value, 1))
        return {"by": pd.DataFrame({f"group{i}": x for i, x in columns.items()})}
    if isinstance(value, str) or (np.ndim(value) == 1 and len(value) < len(call.args["x"])):
        return {"by": Code("{}[{}]", [call.args["x"], np.ravel(value).tolist()])}
    return {"by": value}


def _r_table(call: Call) -> pd.DataFrame:
    """R's table, list of tables or matrix of groups, with rows named as by `_our_table`."""
    result = call.result
    if isinstance(result, pd.DataFrame):
        groups = result[[name for name in result if re.fullmatch(r"group\d", name)]]
        table = result.set_axis(_row_names(groups.to_numpy(object), result["vars"]))
        return table[table["n"].notna()]
    levels = [axis["values"] for axis in attribute(call.result_form, "dimnames")]
    cells = [cell[::-1] for cell in itertools.product(*levels[::-1])]
    tables = zip(cells, map(as_python, call.result_form["values"]), strict=True)
    return pd.concat(
        table.set_axis(_row_names([cell] * len(table), table["vars"]))
        for cell, table in tables
        if table is not None
    )


def _our_table(ours: pd.DataFrame) -> pd.DataFrame:
    groups = [row[:-1] if ours.index.nlevels > 1 else () for row in ours.index]
    return ours.set_axis(_row_names(groups, ours["vars"]))


def _row_names(groups: Any, numbers: Any) -> list[str]:
    rows = zip(groups, numbers, strict=True)
    return [" ".join([*map(level_name, cell), f"variable {number:g}"]) for cell, number in rows]


def _statistic(name: str, tolerance: Tolerance) -> Field:
    """The column of that name, or with "Q" all the quantiles."""

    def chosen(table: pd.DataFrame) -> Any:
        found = table.filter(regex=r"^Q[\d.]+$" if name == "Q" else f"^{name}$")
        return found.astype(float) if found.shape[1] else None

    return Field(
        lambda call: chosen(_r_table(call)),
        lambda ours: chosen(_our_table(ours)),
        tolerance,
        name=name,
    )


def _has_no_numbers(call: Call, ours: pd.DataFrame) -> bool:
    theirs = _r_table(call).filter(_STATISTICS).astype(float)
    mine = _our_table(ours).loc[theirs.index, theirs.columns]
    return agrees_where_finite(mine, theirs, 1e-9)


def _digits(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"digits": value if call.args.get("mat") else 15}


_DESCRIBE: dict[str, Any] = {
    "x": _formula,
    "group": _groups,
    **same("na.rm", "trim", "type", "IQR"),
    "quant": vector(),
    "interp": only(False),
    "omit": only(False),
    **ignored("data", "skew", "ranges", "check", "fast", "size", "mat"),
}
_DESCRIBED: dict[str, Any] = {
    "fields": [_statistic(name, Tolerance(rtol=1e-9, atol=1e-11)) for name in [*_STATISTICS, "Q"]],
    "corrections": [
        Correction(
            "psych averages the codes of text and factors, and gives an empty column infinite ends",
            _has_no_numbers,
            [*_STATISTICS[1:], "Q"],
        )
    ],
}

ENTRIES = [
    Entry(
        "base::summary",
        "descriptive.summary({object})",
        on=("base::data.frame", "base::matrix"),
        args=_SUMMARY,
        fields=[Field("columns", _by_column, both=flat, ask=_BY_COLUMN)],
    ),
    *(
        Entry(
            "base::summary",
            "descriptive.summary({object})",
            on=on,
            args=_SUMMARY,
            when=lambda call: call.forms["object"]["type"] not in {"list", "S4", "opaque"},
            fields=[Field(_summary, _figures)],
            corrections=[
                Correction(
                    "R does not count the missing values of text",
                    lambda call, ours: call.forms["object"]["type"] == "character" and ours.missing,
                )
            ],
        )
        for on in ((), "base::factor")
    ),
    Entry("psych::describe", "descriptive.describe({x})", args=_DESCRIBE, **_DESCRIBED),
    Entry("psych::describeBy", "descriptive.describe({x})", args=_DESCRIBE, **_DESCRIBED),
    Entry(
        "psych::describeBy",
        "descriptive.round(descriptive.describe({x}, **), {digits})",
        args=_DESCRIBE | {"digits": _digits},
        **_DESCRIBED,
    ),
]
