"""Trees as versioned JSON.

The document holds rpart's own tables, so a model that R fitted is read as one of version 1.
`from_document` checks every position that a kernel will follow.
"""

import json
import math
import os
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing
from statmine._core.files import FilePath, replacing
from statmine._model.encoding import SECONDS, TimeScale
from statmine._model.predictors import Predictor, UnrecordedTime
from statmine._model.syntax import deparse, label_of, parse
from statmine._trees.control import Control
from statmine._trees.engine.layout import DEEPEST, LEFT, NODE, RIGHT, SPLIT, Records, Sides
from statmine._trees.engine.validation import error_scale
from statmine._trees.fit import SIDE_LETTERS, Fit, Training
from statmine._trees.methods.base import Method
from statmine._trees.structure import Structure

FORMAT, _VERSION = "statmine tree", 2
_SPLIT_FIELDS = {
    "count": "count",
    "improve": "improve",
    "adj": "adj",
    "index": "cut",
    "margin": "margin",
}
_ZONE = re.compile(r"(?!dateutil)[\w+:/-]+")
_FRAME_FIELDS = {
    "node": "number",
    "n": "n",
    "wt": "weight",
    "dev": "risk",
    "complexity": "complexity",
    "ncompete": "competitors",
    "nsurrogate": "surrogates",
}


def save(fit: Fit, path: FilePath) -> None:
    # Labels and classes that JSON has no type for, such as dates, become text.
    parts = [
        f"{json.dumps(key)}: {json.dumps(part, ensure_ascii=False, allow_nan=False, default=str)}"
        for key, part in to_document(fit).items()
    ]
    with replacing(path) as draft:
        draft.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")


def load(path: FilePath, methods: tuple[type[Method], ...]) -> Fit:
    try:
        return from_document(json.loads(Path(path).expanduser().read_bytes()), methods)
    except OSError as error:
        cause = f"{error.strerror}."
    except InputError as error:
        cause = str(error)
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        cause = f"it is damaged, or was not written by `save` ({type(error).__name__}: {error})."
    raise InputError(f"Cannot read a tree from {os.fspath(path)!r}: {cause}")


def to_document(fit: Fit) -> dict[str, Any]:
    structure, training, splits = fit.structure, fit.training, fit.split_columns()
    return {
        "format": FORMAT,
        "version": _VERSION,
        "formula": fit.formula,
        "method": {"name": fit.method.name, **asdict(fit.method)},
        "control": asdict(fit.control),
        "predictors": predictors_document(fit.predictors),
        "cptable": _numbers(fit.subtrees),
        "frame": {key: structure.nodes[name].tolist() for key, name in _FRAME_FIELDS.items()},
        "values": _numbers(structure.values),
        "splits": {
            **{key: splits[key].tolist() for key in ("var", "count", "ncat", "sides")},
            **{key: _numbers(splits[key]) for key in ("improve", "index", "adj")},
            "margin": _numbers(structure.splits["margin"]),
        },
        "rows": {
            "labels": labels_document(training.index),
            "dropped": np.flatnonzero(~training.kept).tolist(),
            "where": structure.nodes["number"][training.where].tolist(),
            "y": training.y.T.tolist(),
            "weights": training.weights.tolist(),
        },
    }


def predictors_document(predictors: tuple[Predictor, ...]) -> list[dict[str, Any]]:
    return [
        vars(item)
        | {"expression": deparse(item.expression), "time": item.time and asdict(item.time)}
        for item in predictors
    ]


def labels_document(index: pd.Index) -> list[Any]:
    return [_finite_or_text(label) for label in index.tolist()]


def _finite_or_text(value: Any) -> Any:
    """JSON has no infinity or NaN."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _numbers(values: Floats) -> list[Any]:
    return np.where(np.isfinite(values), values.astype(object), values.astype(str)).tolist()


def from_document(document: dict[str, Any], methods: tuple[type[Method], ...]) -> Fit:
    require(document["format"] == FORMAT, "its format")
    if document["version"] == 1:
        document = _upgraded(document)
    if document["version"] != _VERSION:
        raise InputError(f"it has format version {document['version']}. Upgrade statmine.")
    method = read_method(document["method"], methods)
    predictors = read_predictors(document["predictors"])
    splits, level_sides = _splits(document["splits"], predictors)
    nodes, values = _nodes(document["frame"], len(splits)), np.array(document["values"], float)
    structure = Structure(nodes, values, splits, level_sides)
    training, subtrees = (
        _training(document["rows"], structure),
        np.array(document["cptable"], float),
    )
    require(subtrees.ndim == 2 and subtrees.shape[1] in {3, 5}, "its cp table")
    require(method.accepts(training.y, values) and len(values) == len(nodes), "its values")
    control = Control.checked(**document["control"])
    return Fit(str(document["formula"]), control, method, predictors, structure, subtrees, training)


def read_method(document: dict[str, Any], methods: tuple[type[Method], ...]) -> Method:
    fields, known = dict(document), {method.name: method for method in methods}
    if (name := fields.pop("name")) not in known:
        raise InputError(
            f"its method is {name!r}, and this class reads {listing(list(known))}. "
            "Use the `load` of the class that saved it."
        )
    return known[name](**fields)


def read_predictors(document: list[dict[str, Any]]) -> tuple[Predictor, ...]:
    return tuple(_predictor(**item) for item in document)


def read_labels(labels: list[Any]) -> pd.Index:
    return pd.Index([tuple(label) if isinstance(label, list) else label for label in labels])


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 counted every moment in days without saying so, and has R's faults in `xerror`."""
    frame, splits, table = (
        document["frame"],
        document["splits"],
        np.array(document["cptable"], float),
    )
    cuts, variables = np.array(splits["index"], float), np.array(splits["var"], object)
    predictors = []
    for item in document["predictors"]:
        own = cuts[variables == label_of(parse(item["expression"]))]
        time = asdict(UnrecordedTime.of_cuts(own, "days")) if item["levels"] is None else None
        predictors.append({"time": time, **item})
    if table.shape[1:] == (5,):
        weights, totals = (np.array(x, float) for x in (document["rows"]["weights"], frame["wt"]))
        if not len(weights) and (totals % 1).any():  # R seldom keeps the rows' own
            weights = totals[:1] / np.array(frame["n"])[0]
        table[:, 4] *= error_scale(weights)
        if len(table) == 1 and not table[0, 3] and any(frame["dev"]):
            table[0, 3:] = np.nan  # a tree with no split was not cross-validated
    splits = {**splits, "margin": np.full(len(cuts), np.nan)}
    return document | {"version": 2, "predictors": predictors, "splits": splits, "cptable": table}


def require(condition: Any, part: str) -> None:
    if not condition:
        raise InputError(f"it is damaged, or was not written by `save`; see {part}.")


def _predictor(
    expression: str, levels: list[str] | None, ordered: bool, cost: float, time: Any
) -> Predictor:
    names = None if levels is None else tuple(map(str, levels))
    return Predictor(parse(expression), names, bool(ordered), float(cost), time and _time(time))


def _time(fields: dict[str, Any]) -> TimeScale | UnrecordedTime:
    if "kind" not in fields:
        require(set(dict(fields).values()) <= {None, *SECONDS}, "its predictors")
        return UnrecordedTime(**fields)
    scale = TimeScale(**fields)
    require(scale.kind in {"moment", "duration"} and scale.unit in SECONDS, "its predictors")
    if scale.zone is not None:
        require(_ZONE.fullmatch(scale.zone), "its time zone")
        try:
            pd.Timestamp(0, tz=scale.zone)
        except (LookupError, ValueError):  # this machine lacks the zone, which only printing needs
            return replace(scale, zone="UTC")
    return scale


def _splits(table: dict[str, Any], predictors: tuple[Predictor, ...]) -> tuple[Records, Sides]:
    positions = {predictor.name: position for position, predictor in enumerate(predictors)}
    splits = np.zeros(len(table["var"]), SPLIT)
    splits["variable"] = [positions[name] for name in table["var"]]
    for key, field in _SPLIT_FIELDS.items():
        splits[field] = np.array(table[key], float)
    splits["low_side"] = np.where(np.array(table["ncat"]) < 0, LEFT, RIGHT)
    lengths = np.array([len(sides) for sides in table["sides"]], np.int64)
    expected = [len(predictors[variable].levels or ()) for variable in splits["variable"]]
    require(predictors and lengths.tolist() == expected, "its splits")
    splits["levels"] = np.where(lengths > 0, np.cumsum(lengths) - lengths, -1)
    return splits, np.array(
        [SIDE_LETTERS.index(side) for side in "".join(table["sides"])], np.uint8
    )


def _nodes(table: dict[str, Any], splits: int) -> Records:
    nodes = np.zeros(len(table["node"]), NODE)
    for key, name in _FRAME_FIELDS.items():
        nodes[name] = table[key]
    numbers, expected = nodes["number"], [1]
    inner = np.append(numbers[1:] == 2 * numbers[:-1], False)
    for number, is_split in zip(numbers.tolist(), inner.tolist(), strict=True):
        require(expected and number == expected.pop() and number < 2 ** (DEEPEST + 1), "its nodes")
        expected += [2 * number + 1, 2 * number] * is_split
    extras = np.array([nodes["competitors"], nodes["surrogates"]])
    require(not expected and extras.min() >= 0 and extras.max() <= splits, "its nodes")
    counts = inner + extras.sum(axis=0)
    require(counts.sum() == splits and not counts[~inner].any(), "its splits")
    nodes["first_split"] = np.where(inner, np.cumsum(counts) - counts, -1)
    return nodes


def _training(rows: dict[str, Any], structure: Structure) -> Training:
    labels = read_labels(rows["labels"])
    y, weights = np.array(rows["y"], float).T, np.array(rows["weights"], float)
    kept = np.ones(len(labels) + len(rows["dropped"]), bool)
    kept[rows["dropped"]] = False
    where = pd.Index(structure.nodes["number"]).get_indexer(rows["where"])
    complete = y.ndim == 2 and len(y) == len(where) == kept.sum() == len(labels)
    require(complete and weights.shape in {(0,), (len(y),)} and where.min() >= 0, "its rows")
    return Training(labels, kept, y, weights, where)
