"""Trees as versioned JSON.

The document holds rpart's own tables, so `from_document` also builds a tree from a model that R
fitted. It checks every position that a kernel will follow.
"""

import json
import math
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing
from statmine._core.files import FilePath, replacing
from statmine._model.predictors import Predictor
from statmine._model.syntax import deparse, parse
from statmine._trees.control import Control
from statmine._trees.engine.layout import DEEPEST, LEFT, NODE, RIGHT, SPLIT, Records, Sides
from statmine.tree._methods.base import Method
from statmine.tree._structure import Structure
from statmine.tree._tables import SIDE_LETTERS
from statmine.tree._training import Training

if TYPE_CHECKING:
    from statmine.tree._tree import Tree

_FORMAT, _VERSION = "statmine tree", 1
_FRAME_FIELDS = {
    "node": "number",
    "n": "n",
    "wt": "weight",
    "dev": "risk",
    "complexity": "complexity",
    "ncompete": "competitors",
    "nsurrogate": "surrogates",
}


def save(tree: "Tree", path: FilePath) -> None:
    # Labels and classes that JSON has no type for, such as dates, become text.
    parts = [
        f"{json.dumps(key)}: {json.dumps(part, ensure_ascii=False, allow_nan=False, default=str)}"
        for key, part in to_document(tree).items()
    ]
    with replacing(path) as draft:
        draft.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")


def load(path: FilePath, methods: tuple[type[Method], ...]) -> dict[str, Any]:
    try:
        return from_document(json.loads(Path(path).expanduser().read_bytes()), methods)
    except OSError as error:
        cause = f"{error.strerror}."
    except InputError as error:
        cause = str(error)
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        cause = f"it is damaged, or was not written by `save` ({type(error).__name__}: {error})."
    raise InputError(f"Cannot read a tree from {os.fspath(path)!r}: {cause}")


def to_document(tree: "Tree") -> dict[str, Any]:
    structure, training, splits = tree._structure, tree._training, tree.splits
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "formula": tree.formula,
        "method": {"name": tree.method, **asdict(tree._method)},
        "control": asdict(tree.control),
        "predictors": [
            vars(item) | {"expression": deparse(item.expression)} for item in tree._predictors
        ],
        "cptable": _numbers(tree._subtrees),
        "frame": {key: structure.nodes[name].tolist() for key, name in _FRAME_FIELDS.items()},
        "values": _numbers(structure.values),
        "splits": {
            **{key: splits[key].tolist() for key in ("var", "count", "ncat", "sides")},
            **{key: _numbers(splits[key].to_numpy()) for key in ("improve", "index", "adj")},
        },
        "rows": {
            "labels": [_finite_or_text(label) for label in training.index.tolist()],
            "dropped": np.flatnonzero(~training.kept).tolist(),
            "where": tree.where.tolist(),
            "y": training.y.T.tolist(),
            "weights": training.weights.tolist(),
        },
    }


def _finite_or_text(value: Any) -> Any:
    """JSON has no infinity or NaN."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _numbers(values: Floats) -> list[Any]:
    return np.where(np.isfinite(values), values.astype(object), values.astype(str)).tolist()


def from_document(document: dict[str, Any], methods: tuple[type[Method], ...]) -> dict[str, Any]:
    """The fields of a `Tree`."""
    _require(document["format"] == _FORMAT, "its format")
    if document["version"] != _VERSION:
        raise InputError(f"it has format version {document['version']}. Upgrade statmine.")
    fields, known = dict(document["method"]), {method.name: method for method in methods}
    if (name := fields.pop("name")) not in known:
        raise InputError(
            f"its method is {name!r}, and this class reads {listing(list(known))}. "
            "Use the `load` of the class that saved it."
        )
    method = known[name](**fields)
    predictors = tuple(_predictor(**item) for item in document["predictors"])
    splits, level_sides = _splits(document["splits"], predictors)
    nodes, values = _nodes(document["frame"], len(splits)), np.array(document["values"], float)
    structure = Structure(nodes, values, splits, level_sides)
    training, subtrees = (
        _training(document["rows"], structure),
        np.array(document["cptable"], float),
    )
    _require(subtrees.ndim == 2 and subtrees.shape[1] in {3, 5}, "its cp table")
    _require(method.accepts(training.y, values) and len(values) == len(nodes), "its values")
    return {
        "formula": str(document["formula"]),
        "control": Control.checked(**document["control"]),
        "_method": method,
        "_predictors": predictors,
        "_structure": structure,
        "_subtrees": subtrees,
        "_training": training,
    }


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise InputError(f"it is damaged, or was not written by `save`; see {part}.")


def _predictor(expression: str, levels: list[str] | None, ordered: bool, cost: float) -> Predictor:
    names = None if levels is None else tuple(map(str, levels))
    return Predictor(parse(expression), names, bool(ordered), float(cost))


def _splits(table: dict[str, Any], predictors: tuple[Predictor, ...]) -> tuple[Records, Sides]:
    positions = {predictor.name: position for position, predictor in enumerate(predictors)}
    splits = np.zeros(len(table["var"]), SPLIT)
    splits["variable"] = [positions[name] for name in table["var"]]
    for field, key in {
        "count": "count",
        "improve": "improve",
        "adj": "adj",
        "cut": "index",
    }.items():
        splits[field] = np.array(table[key], float)
    splits["low_side"] = np.where(np.array(table["ncat"]) < 0, LEFT, RIGHT)
    lengths = np.array([len(sides) for sides in table["sides"]], np.int64)
    expected = [len(predictors[variable].levels or ()) for variable in splits["variable"]]
    _require(predictors and lengths.tolist() == expected, "its splits")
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
        _require(expected and number == expected.pop() and number < 2 ** (DEEPEST + 1), "its nodes")
        expected += [2 * number + 1, 2 * number] * is_split
    extras = np.array([nodes["competitors"], nodes["surrogates"]])
    _require(not expected and extras.min() >= 0 and extras.max() <= splits, "its nodes")
    counts = inner + extras.sum(axis=0)
    _require(counts.sum() == splits and not counts[~inner].any(), "its splits")
    nodes["first_split"] = np.where(inner, np.cumsum(counts) - counts, -1)
    return nodes


def _training(rows: dict[str, Any], structure: Structure) -> Training:
    labels = [tuple(label) if isinstance(label, list) else label for label in rows["labels"]]
    y, weights = np.array(rows["y"], float).T, np.array(rows["weights"], float)
    kept = np.ones(len(labels) + len(rows["dropped"]), bool)
    kept[rows["dropped"]] = False
    where = pd.Index(structure.nodes["number"]).get_indexer(rows["where"])
    complete = y.ndim == 2 and len(y) == len(where) == kept.sum() == len(labels)
    _require(complete and weights.shape in {(0,), (len(y),)} and where.min() >= 0, "its rows")
    return Training(pd.Index(labels), kept, y, weights, where)
