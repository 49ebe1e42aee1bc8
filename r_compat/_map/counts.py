"""Tables of counts, their shares and their margins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from r_compat._map import Call, Entry, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import IGNORED, choice, unsupported, vector, written
from r_compat._map._statistics import figure, listed
from statmine._rformat.form import attribute

_OPTIONS = {
    "useNA": choice("use_na", ["no", "ifany", "always"]),
    "exclude": vector(),
    "dnn": vector(),
    "deparse.level": IGNORED,
}


class _AnyColumns(dict[str, Any]):
    """Whatever is not an option of `table` is a column to count."""

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name, _columns)


def _column(value: Any, is_list: bool) -> Any:
    if isinstance(value, Mapping):
        return Code("pd.DataFrame({})", [value])
    return Code("np.ravel({})", [value]) if np.ndim(value) != 1 and not is_list else value


def _columns(name: str, value: Any, call: Call) -> dict[str, Any]:
    columns = {key: call.args[key] for key in call.args if key not in _OPTIONS}
    has_level = any(None in attribute(call.forms[key], "levels") for key in columns)
    if has_level and {"useNA", "exclude"} & call.texts.keys():
        raise NotCovered("A pandas categorical cannot have NA as a level. Give that level a name.")
    values = [_column(x, call.forms[key]["type"] == "list") for key, x in columns.items()]
    names = ["" if key.startswith("..") else key for key in columns]
    found: dict[str, Any] = {"columns": listed(values)}
    if "exclude" in call.texts and "exclude" not in call.args and "useNA" not in call.args:
        found["use_na"] = "ifany"  # exclude = NULL
    return found | ({"dnn": names} if any(names) and "dnn" not in call.args else {})


def _table(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"table": Code("stats.CrossTable.from_counts({})", [value])}


def _margin(name: str, value: Any, call: Call) -> dict[str, Any]:
    margins = np.ravel(value).tolist()
    if call.forms[name]["type"] != "character":
        names = getattr(getattr(next(iter(call.args.values())), "index", None), "names", [])
        known = names if len(names) > 2 and all(names) else ["rows", "columns", "layers"]
        if not set(margins) <= set(range(1, len(known) + 1)):
            raise unsupported(name, call)
        margins = [known[int(axis) - 1] for axis in margins]
    return {name: margins[0] if len(margins) == 1 else margins}


def _cells(call: Call) -> Any:
    """With the first variable changing fastest, as in a Series of three or more."""
    return np.ravel(call.result, "F")


_CELLS = [figure(_cells, lambda ours: np.ravel(ours.values, "F"), name="cells")]
_OF_TABLE = {"x": _table, "A": _table, "margin": _margin}

ENTRIES = [
    Entry(
        "base::table",
        "stats.table({columns})",
        args=_AnyColumns(_OPTIONS),
        fields=_CELLS,
        returns="CrossTable",
    ),
    Entry(
        ["base::prop.table", "base::proportions"],
        "{table}.proportions()",
        args=_OF_TABLE,
        fields=_CELLS,
    ),
    Entry(
        ["base::margin.table", "base::marginSums"],
        "{table}.margin_table({margin})",
        args=_OF_TABLE,
        fields=_CELLS,
    ),
    Entry(["base::margin.table", "base::marginSums"], "{table}.values.sum()", args={"x": _table}),
    Entry(
        "stats::addmargins",
        "{table}.addmargins()",
        args=_OF_TABLE | {"FUN": written("sum"), "quiet": IGNORED},
        fields=_CELLS,
    ),
]
