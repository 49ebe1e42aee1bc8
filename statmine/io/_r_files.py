"""R's .rds and .RData files. They are parsed as data; nothing in them is evaluated."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError, listing
from statmine._rformat.form import NA_INTEGER, NA_REAL, Form, attribute, has_payload, new_form
from statmine._rformat.values import decode, decode_list
from statmine.io._options import Options

_VECTORS = {"LGL": "logical", "INT": "integer", "REAL": "double", "CPLX": "complex", "RAW": "raw"}
_NOTHING = {"NIL", "NILVALUE"}
_KINDS = {"CLO": "function", "BUILTIN": "function", "SPECIAL": "function", "ENV": "environment"}
_WORKSPACE = b"RD"
_UNEVALUATED = "252 is not a valid"  # rdata does not know R's code for a value yet to be computed
_LATIN1, _UTF8 = 4, 8  # the flags of a string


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
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data
    from xopen import xopen

    def deferred_strings(state: Any) -> tuple[Any, Any]:
        """The text of numbers that R has not yet converted. rdata spells their NAs out."""
        info, strings = DEFAULT_ALTREP_MAP[b"deferred_string"](state)
        numbers = _Converter("ascii").form(state.value[0])
        values = numbers["values"]
        missing = values == NA_INTEGER if values.dtype.kind == "i" else has_payload(values, NA_REAL)
        for position in np.flatnonzero(missing):
            strings[position].value = None
        return info, strings

    with xopen(path, "rb", threads=0) as file:
        data = file.read()
    try:
        parsed = parse_data(
            data,
            altrep_constructor_dict={**DEFAULT_ALTREP_MAP, b"deferred_string": deferred_strings},
            # rdata warns unless this fits the content, but people name these files freely.
            extension=".rda" if data.startswith(_WORKSPACE) else ".rds",
        )
    except ValueError as error:
        if not str(error).startswith(_UNEVALUATED):
            raise
        raise InputError(
            "it holds an unused argument of the R function that fitted a model, which cannot be "
            "read without R. Save it again after `environment(fit$terms) <- globalenv()`."
        ) from error
    form = _Converter(parsed.extra.encoding or "utf-8").form(parsed.object)
    return form, parsed.object.info.type.name == "LIST" and parsed.object.tag is not None


class _Converter:
    """rdata's parse tree to the typed form. Its own converter loses dates and time series."""

    def __init__(self, native_encoding: str) -> None:
        self._native_encoding = native_encoding

    def form(self, node: Any) -> Form:
        node = node.referenced_object or node
        kind = node.info.type.name
        if kind in _NOTHING:
            return new_form("NULL", [])
        if kind == "LIST":
            names, items = zip(*self._pairs(node), strict=True)
            labels = {"names": new_form("character", list(names))} if any(names) else {}
            return new_form("list", [self.form(item) for item in items], labels)
        if kind in _VECTORS:
            values = (
                np.frombuffer(node.value, np.uint8) if isinstance(node.value, bytes) else node.value
            )
            if kind in {"LGL", "INT"}:
                values = np.ma.filled(values.astype(np.int32), NA_INTEGER)
            return new_form(_VECTORS[kind], values, self._attributes(node))
        if kind == "STR":
            return new_form("character", list(map(self._text, node.value)), self._attributes(node))
        if kind == "VEC":
            return new_form("list", list(map(self.form, node.value)), self._attributes(node))
        if kind == "SYM":
            return new_form("opaque", [self._symbol(node)])
        if kind == "LANG":
            return new_form("opaque", ["<call>"], self._attributes(node))
        return new_form(
            "opaque", [f"<{_KINDS.get(kind, 'environment' if 'ENV' in kind else kind)}>"]
        )

    def _attributes(self, node: Any) -> dict[str, Form]:
        return {name: self.form(item) for name, item in self._pairs(node.attributes)}

    def _pairs(self, node: Any) -> Iterator[tuple[str, Any]]:
        while node is not None and node.info.type.name not in _NOTHING:
            yield "" if node.tag is None else self._symbol(node.tag), node.value[0]
            node = node.value[1]

    def _symbol(self, node: Any) -> str:
        return self._text((node.referenced_object or node).value) or ""

    def _text(self, node: Any) -> str | None:
        flags = node.info.gp
        encoding = (
            "cp1252" if flags & _LATIN1 else "utf-8" if flags & _UTF8 else self._native_encoding
        )
        return None if node.value is None else node.value.decode(encoding, "backslashreplace")
