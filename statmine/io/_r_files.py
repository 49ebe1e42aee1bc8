"""R's .rds and .RData files. They are parsed as data; nothing in them is evaluated."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError, listing
from statmine._rformat.form import Form, attribute, is_frame
from statmine._rformat.objects import Converter, describe
from statmine._rformat.parse import parse
from statmine.io._options import Options


@contextmanager
def _no_collection() -> Iterator[None]:
    """Forms have no cycles, and the search for them would take a third of a long list's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_no_collection()  # around the whole call, so that the forms are gone when it ends
def read_r_file(path: Path) -> Any:
    form, is_workspace = _parsed(path)
    return Converter({"rpart": _as_tree}).convert(form, is_workspace=is_workspace)


def read_r_table(path: Path, options: Options) -> pd.DataFrame:
    form, is_workspace = _parsed(path, options.encoding)
    if is_workspace or options.sheet is not None:
        form = _chosen(form, options.sheet)
    if not _is_table(form) and form["type"] != "refused":
        raise InputError(f"it holds an R {describe(form)}, not a table. Use `read_rds`.")
    value = Converter({}, labels=options.labels, missing=options.na_values).convert(form)
    if hasattr(value, "condensed"):
        return value.to_frame()
    if not isinstance(value, pd.DataFrame):
        value = pd.DataFrame(value if np.ndim(value) else [value])
    if isinstance(value.columns, pd.RangeIndex):
        value.columns = [f"V{j + 1}" for j in value.columns]
    value.attrs.pop("r", None)
    if titles := _titles(form):
        value.attrs["labels"] = titles
    return value


def _parsed(path: Path, encoding: str | None = None) -> tuple[Form, bool]:
    from xopen import xopen

    with xopen(path, "rb", threads=0) as file:
        return parse(file, encoding)


def _as_tree(model: Form) -> Any:
    from statmine.io._rpart import as_tree

    return as_tree(model)


def _chosen(form: Form, sheet: str | int | None) -> Form:
    """The object of a workspace, or the item of a list, that is named or is the only table."""
    if form["type"] != "list" or is_frame(form) or "names" not in form["attributes"]:
        raise InputError("it holds one object, so `sheet` has nothing to choose. Leave it out.")
    objects = dict(zip(attribute(form, "names"), form["values"], strict=True))
    tables = [name for name, item in objects.items() if _is_table(item)]
    tables = [name for name in tables if is_frame(objects[name])] or tables
    name = tables[0] if sheet is None and len(tables) == 1 else sheet
    if name not in objects:
        found = listing(tables or list(objects)) or "nothing"
        raise InputError(f"it holds {found}. Name one table in `sheet`.")
    return objects[name]


def _is_table(form: Form) -> bool:
    atomic = form["type"] in {"logical", "integer", "double", "character"}
    return is_frame(form) or (atomic and len(attribute(form, "dim")) < 3)


def _titles(form: Form) -> dict[str, str]:
    """The variables' own labels, where haven and Hmisc keep them."""
    columns = zip(attribute(form, "names"), form["values"], strict=False) if is_frame(form) else ()
    titles = {name: next(iter(attribute(column, "label")), None) for name, column in columns}
    return {name: title for name, title in titles.items() if isinstance(title, str) and title}
