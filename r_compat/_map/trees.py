"""rpart and its methods, rpart.plot, and caret's importance of a tree."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field
from r_compat._map._rules import (
    FIT,
    choice,
    converted,
    ignored,
    rows_of_data,
    same,
    selected_rows,
    spread,
    unsupported,
    vector,
    written,
)

SUMS = Tolerance(rtol=1e-8, atol=1e-10, why="rounding in long sums")
_CONTROL = {
    "cp": 0.01,
    "minsplit": 20,
    "minbucket": None,
    "maxcompete": 4,
    "maxsurrogate": 5,
    "usesurrogate": 2,
    "surrogatestyle": 0,
    "maxdepth": 30,
    "xval": 10,
}


def _control(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R starts from its dots and overwrites them from the list, so `minbucket` does not follow."""
    given = spread(same(*_CONTROL))(name, value, call)
    dots = {key: call.args[key] for key in _CONTROL if key in call.args}
    minsplit = dots.get("minsplit", 3 * dots["minbucket"] if "minbucket" in dots else 20)
    found = {"minsplit": minsplit, "minbucket": round(minsplit / 3)} | dots | given
    usual = _CONTROL | {"minbucket": round(found["minsplit"] / 3)}
    if found["minbucket"] != usual["minbucket"]:
        del usual["minsplit"]
    return {key: x for key, x in found.items() if np.ndim(x) or x != usual.get(key)}


def _in_dots(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {} if "control" in call.args else {name: value}


def _weights(name: str, value: Any, call: Call) -> dict[str, Any]:
    values = np.asarray(value)
    return {name: values[selected_rows(call)] if "subset" in call.args else values}


def _loss(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R reads it by position, whatever its labels."""
    size = round(np.size(value) ** 0.5)
    return {name: np.reshape(value, (size, size), order="F").tolist()}


def _parms(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, Mapping | pd.Series):
        return {"shrink": value} if np.ndim(value) == 0 else spread({})(name, value, call)
    rules = {
        "prior": converted(None, np.asarray),
        "loss": _loss,
        "split": choice(None, ["gini", "information"]),
        "shrink": "shrink",
        "method": choice("xval_error", ["deviance", "sqrt"]),
    }
    found = spread(rules)(name, dict(value), call)  # type: ignore[arg-type]
    return {} if call.result["method"] == "anova" else found


def _method(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, str):
        raise unsupported(name, call)
    return choice(None, ["anova", "class", "poisson", "exp"])(name, value, call)


def _cp_column(table: str, r: str, python: str, *, random: bool = False) -> Field:
    def column(call: Call) -> Any:
        found = _tree_in(call, table)["cptable"]
        return found.get(r)

    return Field(column, f".cptable[{python!r}]", SUMS, name=r, labels=False, random=random)


def _tree_in(call: Call, argument: str) -> Any:
    return call.args[argument] if argument else call.result


def _cp_table(argument: str = "") -> list[Field]:
    return [
        _cp_column(argument, "CP", "cp"),
        _cp_column(argument, "nsplit", "nsplit"),
        _cp_column(argument, "rel error", "rel_error"),
        _cp_column(argument, "xerror", "xerror", random=True),
        _cp_column(argument, "xstd", "xstd", random=True),
    ]


def _unquoted(names: Any) -> Any:
    return np.array([str(name).replace("`", "") for name in names], object)


def _by_variable(values: pd.Series) -> pd.Series:
    return values.set_axis(_unquoted(values.index))


def _nodes(call: Call) -> Any:
    return call.result["frame"].index.astype(int).to_numpy()


def _cuts(call: Call) -> Any:
    splits = call.result.get("splits")
    return (
        splits["index"][splits["ncat"].abs() == 1] if splits is not None and len(splits) else None
    )


TREE = [
    Field(_nodes, ".frame.index.to_numpy()", name="nodes"),
    Field("frame$var", ".frame['var']", both=_unquoted),
    *(
        Field(f"frame${x}", f".frame[{x!r}]", SUMS, labels=False)
        for x in ("n", "wt", "dev", "yval")
    ),
    Field(
        lambda call: _nodes(call)[np.asarray(call.result["where"]) - 1],
        ".where.to_numpy()",
        name="where",
    ),
    *_cp_table(),
    Field("splits$improve", ".splits['improve']", SUMS, labels=False),
    Field("variable.importance", tolerance=SUMS, both=_by_variable),
]
CORRECTIONS: list[Correction] = []

ENTRIES = [
    Entry(
        "rpart::rpart",
        "tree.rpart({formula}, {data})",
        args={
            "weights": _weights,
            "subset": rows_of_data,
            "na.action": written("na.rpart"),
            "method": _method,
            "parms": _parms,
            "control": _control,
            "cost": vector(),
            **dict.fromkeys(_CONTROL, _in_dots),
            **ignored("model", "x", "y"),
        },
        fields=TREE,
        corrections=CORRECTIONS,
        seed=True,
        returns="Tree",
    ),
    Entry(
        ["rpart::prune", "rpart::prune.rpart"],
        "{tree}.prune({cp})",
        args={"tree": FIT},
        fields=TREE,
        corrections=CORRECTIONS,
    ),
    Entry(
        "stats::predict",
        "{object}.predict()",
        on="rpart::rpart",
        args={
            "object": FIT,
            "newdata": "newdata",
            "type": choice(None, ["vector", "prob", "class", "matrix"]),
            "na.action": written("na.pass"),
        },
        fields=[Field(tolerance=SUMS, labels=False)],
    ),
]
