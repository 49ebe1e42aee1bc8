"""R's .rds and .RData files. They are parsed as data; nothing in them is evaluated."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError, listing
from statmine._rformat.form import Form, attribute
from statmine._rformat.parse import parse
from statmine._rformat.values import decode, decode_list
from statmine.io._options import Options


def read_r_file(path: Path) -> Any:
    return _converted(_parsed(path)[0])


def read_r_table(path: Path, options: Options) -> pd.DataFrame:
    form, is_workspace = _parsed(path)
    if is_workspace:
        objects = dict(zip(attribute(form, "names"), form["values"], strict=True))
        tables = [name for name, item in objects.items() if _is_table(item)]
        tables = [n for n in tables if "data.frame" in attribute(objects[n], "class")] or tables
        name = tables[0] if options.sheet is None and len(tables) == 1 else options.sheet
        if name not in objects:
            found = listing(tables or list(objects)) or "nothing"
            raise InputError(f"it holds {found}. Name one table in `sheet`.")
        form = objects[name]
    if not _is_table(form):
        kind = next(iter(attribute(form, "class")), form["type"])
        raise InputError(f"it holds an R {kind}, not a table. Use `read_rds`.")
    value = decode(form)
    if isinstance(value, pd.DataFrame):
        return value
    frame = pd.DataFrame(value if np.ndim(value) else [value])
    return frame.set_axis([f"V{j}" for j in range(1, frame.shape[1] + 1)], axis="columns")


def _is_table(form: Form) -> bool:
    atomic = form["type"] in {"logical", "integer", "double", "character"}
    return "data.frame" in attribute(form, "class") or (atomic and len(attribute(form, "dim")) < 3)


def _converted(form: Form) -> Any:
    """As `decode`, but with every rpart model as a tree, even inside lists."""
    classes = attribute(form, "class")
    if "rpart" in classes:
        from statmine.io._rpart import as_tree

        return as_tree(form)
    return (
        decode(form)
        if form["type"] != "list" or "data.frame" in classes
        else decode_list(form, _converted)
    )


def _parsed(path: Path) -> tuple[Form, bool]:
    """The file's content, and whether that is a list of the objects of a workspace."""
    from xopen import xopen

    with xopen(path, "rb", threads=0) as file:
        return parse(file)
