"""Ensembles as NumPy archives with a JSON header. Nothing in them is pickled.

`load` checks every position that a kernel will follow.
"""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from statmine._core.errors import InputError
from statmine._core.files import FilePath, replacing
from statmine._model.predictors import Predictor
from statmine._trees import storage
from statmine._trees.bagging import BaggedTree
from statmine._trees.engine.grove import FOREST_NODE, LEAF, Grove
from statmine._trees.ensemble import Ensemble, Sample
from statmine._trees.methods.base import Method
from statmine._trees.storage import require

_VERSION = 1
_ARRAYS = ("in_bag", "gains", "out_of_bag", "out_of_bag_classes")
_GROVE_ARRAYS = ("nodes", "roots", "right_levels", "values")
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    ArithmeticError,
    RecursionError,
    EOFError,
    BadZipFile,
)


def save(fit: Ensemble, kind: str, path: FilePath) -> None:
    header = {
        "format": f"statmine {kind}",
        "version": _VERSION,
        "formula": fit.formula,
        "method": {"name": fit.method.name, **asdict(fit.method)},
        "settings": fit.settings,
        "predictors": storage.predictors_document(fit.predictors),
        "labels": storage.labels_document(fit.sample.index),
        "groups": len(fit.groups),
    }
    arrays = {"header": _encoded(header), "kept": fit.sample.kept, "y": fit.sample.y}
    arrays |= {name: getattr(fit, name) for name in _ARRAYS}
    for number, group in enumerate(fit.groups):
        if isinstance(group, BaggedTree):
            arrays[f"{number}/tree"] = _encoded(storage.to_document(group.fit))
        else:
            arrays |= {f"{number}/{name}": getattr(group, name) for name in _GROVE_ARRAYS}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def load(path: FilePath, kind: str, methods: tuple[type[Method], ...]) -> Ensemble:
    try:
        with Path(path).expanduser().open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return _read(archive, kind, methods)
    except OSError as error:
        cause = f"{error.strerror or error}."
    except InputError as error:
        cause = str(error)
    except _DAMAGE as error:
        cause = f"it is damaged, or was not written by `save` ({type(error).__name__}: {error})."
    raise InputError(f"Cannot read a {kind} from {os.fspath(path)!r}: {cause}")


def _encoded(document: dict[str, Any]) -> Any:
    return np.frombuffer(json.dumps(document, allow_nan=False, default=str).encode(), np.uint8)


def _read(archive: Any, kind: str, methods: tuple[type[Method], ...]) -> Ensemble:
    header = json.loads(archive["header"].tobytes())
    if header["format"] != f"statmine {kind}":
        raise InputError(
            f"it holds a {header['format']}. Use the `load` of the class that saved it."
        )
    if header["version"] != _VERSION:
        raise InputError(f"it has format version {header['version']}. Upgrade statmine.")
    predictors = storage.read_predictors(header["predictors"])
    index, y = storage.read_labels(header["labels"]), archive["y"].astype(float)
    groups = [_group(archive, number, predictors, methods) for number in range(header["groups"])]
    fit = Ensemble(
        str(header["formula"]),
        storage.read_method(header["method"], methods),
        dict(header["settings"]),
        predictors,
        Sample(index, archive["kept"].astype(bool), y, None),
        groups,
        *(archive[name] for name in _ARRAYS),
    )
    rows, trees = len(index), sum(map(len, groups))
    require(y.ndim == 2 and len(y) == rows == fit.sample.kept.sum(), "its rows")
    shapes = (trees, (rows + 7) // 8), (len(predictors),), (rows, fit.classes or y.shape[1])
    found = tuple(getattr(fit, name).shape for name in _ARRAYS)
    require(trees and found == (*shapes, (rows if fit.classes else 0,)), "its rows")
    for group in groups:
        require(group.values.shape[1:] == y.shape[1:], "its values")
        require(
            not fit.classes or np.isin(group.values - 1, range(fit.classes)).all(), "its values"
        )
    return fit


def _group(
    archive: Any, number: int, predictors: tuple[Predictor, ...], methods: tuple[type[Method], ...]
) -> BaggedTree | Grove:
    if f"{number}/tree" in archive:
        fit = storage.from_document(json.loads(archive[f"{number}/tree"].tobytes()), methods)
        require(fit.predictors == predictors, "its predictors")
        return BaggedTree(fit)
    grove = Grove(*(archive[f"{number}/{name}"] for name in _GROVE_ARRAYS))
    nodes, roots, bits = grove.nodes, grove.roots, grove.right_levels
    require(
        (nodes.dtype, roots.dtype, bits.dtype) == (FOREST_NODE, np.int64, np.uint8), "its trees"
    )
    require(nodes.ndim == roots.ndim == bits.ndim == 1 and len(bits), "its trees")
    at = np.flatnonzero(nodes["variable"] != LEAF)
    splits, leaves = nodes[at], nodes[nodes["variable"] == LEAF]
    require(_within(roots, 0, len(nodes)), "its trees")
    require(_within(leaves["left"], 0, len(grove.values)), "its trees")
    require(_within(splits["left"], at + 1, len(nodes) - 1), "its trees")
    require(_within(splits["variable"], 0, len(predictors)), "its splits")
    levels = np.array([predictor.searched_levels for predictor in predictors])[splits["variable"]]
    require(((splits["is_factor"] != 0) == (levels > 0)).all(), "its splits")
    starts, levels = splits["cut"][levels > 0], levels[levels > 0]
    require(_within(starts, 0, 8 * len(bits) - levels), "its splits")
    return grove


def _within(values: Any, start: Any, stop: Any) -> bool:
    return bool(((start <= values) & (values < stop)).all())
