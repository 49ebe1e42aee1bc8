"""A model that R's rpart fitted, as a statmine tree."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import as_factor
from statmine._core.errors import InputError
from statmine._model.encoding import TimeScale, zone_name
from statmine._model.predictors import UnrecordedTime
from statmine._model.syntax import label_of, parse
from statmine._rformat.form import Form, attribute
from statmine._rformat.values import decode
from statmine._trees.control import Control
from statmine._trees.methods.rates import ExpMethod, PoissonMethod
from statmine._trees.methods.rpart import RPART_METHODS
from statmine._trees.storage import FORMAT, from_document
from statmine.tree import Tree

_SIDES = np.array(list("?L-R"))  # by rpart's code in `csplit`


def as_tree(model: Form) -> Tree:
    """Rewrite the model's tables as the document that `Tree.save` writes, which is then checked."""
    parts = _members(model)
    name = decode(parts["method"])
    if name not in {method.name for method in RPART_METHODS}:
        raise InputError(f"its rpart model has the user-written method {name!r}.")
    frame, terms = decode(parts["frame"]), parts["terms"]
    predictors = _predictors(model, parts)
    response = attribute(terms["attributes"]["dataClasses"], "names")[0]
    values = _node_values(name, _members(parts["frame"]))
    nodes = frame.index.astype(int)
    control = decode(parts["control"])
    document = {
        "format": FORMAT,
        "version": 1,
        "formula": f"{response} ~ {' + '.join(attribute(terms, 'term.labels'))}",
        "method": {"name": name, **_parameters(name, model, parts, values)},
        "control": {key: control[key] for key in Control.__dataclass_fields__},
        "predictors": predictors,
        "cptable": _matrix(parts["cptable"]),
        "frame": frame.assign(node=nodes),
        "values": values,
        "splits": _splits(parts, predictors),
        "rows": _rows(name, parts, nodes),
    }
    return Tree(from_document(document, RPART_METHODS))


def _members(form: Form) -> dict[str, Form]:
    pairs = zip(attribute(form, "names"), form["values"], strict=True)
    return {name: member for name, member in pairs if member["type"] != "NULL"}


def _matrix(form: Form) -> Any:
    rows = next(iter(attribute(form, "dim")), len(form["values"]))
    return form["values"].astype(float).reshape((rows, -1), order="F")


def _predictors(model: Form, parts: dict[str, Form]) -> list[dict[str, Any]]:
    terms, ordered = attribute(parts["terms"], "term.labels"), parts["ordered"]
    kinds = parts["terms"]["attributes"]["dataClasses"]["values"][1:]
    if any(kind.startswith("nmatrix") for kind in kinds):
        raise InputError("its rpart model has a matrix as a predictor. Refit it on columns.")
    labels = attribute(parts["terms"]["attributes"]["dataClasses"], "names")[1:]
    untyped = {
        label
        for label, kind in zip(labels, kinds, strict=True)
        if kind == "other" or label.startswith("as.numeric(")
    }
    factors = model["attributes"].get("xlevels")
    levels = _members(factors) if factors and factors["values"] else {}
    return [
        {
            "expression": term,
            "levels": levels[name]["values"] if name in levels else None,
            "ordered": bool(is_ordered),
            "cost": 1.0,  # R keeps no costs; they are already in each split's `improve`
            "time": _time(name, parts) if name in untyped else None,
        }
        for term, name, is_ordered in zip(
            terms, attribute(ordered, "names"), ordered["values"], strict=True
        )
    ]


def _time(name: str, parts: dict[str, Form]) -> dict[str, Any]:
    """R calls a Date, a POSIXct and a difftime all "other", unless it kept the model frame."""
    if "model" in parts:
        column = _members(parts["model"])[name]
        classes = attribute(column, "class")
        if "Date" in classes:
            return asdict(TimeScale("moment", "days"))
        if "POSIXct" in classes:
            zone = zone_name(next(iter(attribute(column, "tzone")), ""))
            return asdict(TimeScale("moment", "secs", zone))
        if "difftime" in classes:
            return asdict(TimeScale("duration", attribute(column, "units")[0]))
    splits = _split_table(parts)
    cuts = splits["index"].to_numpy(float)[splits.index == name]
    return asdict(UnrecordedTime.of_cuts(cuts, None))


def _node_values(method: str, frame: dict[str, Form]) -> Any:
    if method == "anova":
        return _matrix(frame["yval"])
    values = _matrix(frame["yval2"])
    # For classes: the class, a count and a probability for each, and the node's probability.
    return values[:, : values.shape[1] // 2] if method == "class" else values


def _parameters(method: str, model: Form, parts: dict[str, Form], values: Any) -> dict[str, Any]:
    if method == "anova":
        return {}
    if method != "class":
        given = decode(parts["parms"])
        return {
            "shrink": float(given["shrink"]),
            "xval_error": ("deviance", "sqrt")[int(given["method"]) - 1],
        }
    parms = _members(parts["parms"])
    return {
        "classes": attribute(model, "ylevels"),
        "ordered": attribute(parts["terms"], "dataClasses")[0] == "ordered",
        "totals": values[0, 1:].tolist(),
        "prior": parms["prior"]["values"].tolist(),
        "loss": _matrix(parms["loss"]).tolist(),
        "split": ("gini", "information")[int(parms["split"]["values"][0]) - 1],
    }


def _split_table(parts: dict[str, Form]) -> pd.DataFrame:
    if "splits" in parts and len(parts["splits"]["values"]):
        return decode(parts["splits"])
    return pd.DataFrame(columns=["count", "ncat", "improve", "index", "adj"])


def _splits(parts: dict[str, Form], predictors: list[dict[str, Any]]) -> dict[str, Any]:
    table = _split_table(parts)
    known = dict(zip(attribute(parts["ordered"], "names"), predictors, strict=True))
    level_sides = _SIDES[_matrix(parts["csplit"]).astype(int)] if "csplit" in parts else _SIDES
    sides = []
    for name, index in table["index"].items():
        levels = known[name]["levels"]
        sides.append("".join(level_sides[int(index) - 1, : len(levels)]) if levels else "")
    names = [label_of(parse(known[name]["expression"])) for name in table.index]
    return table.to_dict("list") | {"var": names, "sides": sides}


def _rows(method: str, parts: dict[str, Form], nodes: pd.Index) -> dict[str, Any]:
    where = parts["where"]
    dropped = parts["na.action"]["values"] - 1 if "na.action" in parts else np.empty(0, int)
    positions = np.delete(np.arange(len(where["values"]) + len(dropped)), dropped)
    labels = attribute(where, "names")
    automatic = not labels or labels == [str(position + 1) for position in positions]
    y = _matrix(parts["y"]) if "y" in parts else _response_of_model(method, parts)
    weights = parts.get("wt") or ("model" in parts and _members(parts["model"]).get("(weights)"))
    return {
        "labels": positions.tolist() if automatic else labels,
        "dropped": dropped,
        "where": nodes[where["values"] - 1],
        "y": (y - (method == "class")).T,
        "weights": weights["values"] if weights else [],
    }


def _response_of_model(method: str, parts: dict[str, Form]) -> Any:
    """With model=TRUE, rpart keeps its model frame instead of the response that it fitted."""
    if "model" not in parts:
        raise InputError("its rpart model was fitted with y=FALSE. Refit it with y=TRUE.")
    columns = parts["model"]["values"]
    offset = sum(_matrix(columns[i - 1]) for i in attribute(parts["terms"], "offset"))
    if method == "class":
        return as_factor(pd.Series(decode(columns[0])), "the response").codes[:, None] + 1.0
    y = _matrix(columns[0])
    if method == "anova":
        return y - offset
    rates = ExpMethod if method == "exp" else PoissonMethod
    return rates.responses(list(y.T), np.ravel(offset), pd.RangeIndex(len(y)))
