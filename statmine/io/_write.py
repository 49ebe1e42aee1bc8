"""Write Python values as R's own files."""

import io
import os
from pathlib import Path
from typing import Any

import pandas as pd

from statmine._core.errors import InputError
from statmine._core.files import FilePath, replacing
from statmine._rformat.encode import as_text, encode
from statmine._rformat.form import Form, is_frame
from statmine._rformat.serialize import serialize


def write_rds(value: Any, path: FilePath) -> None:
    """Save a table, a vector or a dictionary of them for R's ``readRDS``: R's ``saveRDS``.

    Categoricals become factors, times become Date, POSIXct or difftime, and what pandas counts as
    missing becomes NA. No label is dropped: a Series' index gives names, and a DataFrame's gives
    row names, or leading columns if it has a name, several levels, times, repeats or gaps.

    Parameters
    ----------
    value
        A DataFrame, Series, array, scalar or `Dissimilarity`, or lists and dictionaries of them.
    path
        The file to write. One that exists is replaced only once the new one is whole.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from statmine.io import read_rds
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "doses.rds")
    ...     write_rds({"drug": "A", "mg": [2.5, 5]}, path)
    ...     read_rds(path)
    {'drug': 'A', 'mg': array([2.5, 5. ])}
    """
    from xopen import xopen

    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"`path` must be the name of a file, not a {type(path).__name__}. Give it second."
        )
    if Path(path).suffix.lower() in {".rdata", ".rda"}:
        raise InputError("R's `load` could not read this file. End its name with .rds.")
    try:
        form = _form(value)
        with (
            replacing(path) as draft,
            xopen(draft, "wb", threads=0, format="gz") as packed,
            io.BufferedWriter(packed, 1 << 18) as file,
        ):
            file.writelines(serialize(form))
    except InputError:
        raise
    except RecursionError:
        raise InputError("`value` holds itself, or is nested too deeply. Flatten it.") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error}") from error


def _form(value: Any) -> Form:
    """As `encode`, but with the labels that it would drop."""
    form = encode(value, _form)
    if isinstance(value, pd.Series):
        is_labelled = form["attributes"].keys() & {"names", "dim", "tsp"}
        if not is_labelled and not value.index.equals(pd.RangeIndex(len(value))):
            return _with(form, "names", as_text(value.index))
    elif isinstance(value, pd.DataFrame) and is_frame(form):
        if _is_data(value.index):
            value = value.reset_index(allow_duplicates=True)
            form = encode(value)
        titles = value.attrs.get("labels", {})
        form["values"] = [
            _with(column, "label", as_text([titles[name]])) if name in titles else column
            for name, column in zip(value.columns, form["values"], strict=True)
        ]
    return form


def _with(form: Form, name: str, value: Form) -> Form:
    return form | {"attributes": form["attributes"] | {name: value}}


def _is_data(index: pd.Index) -> bool:
    """Whether row names, which are distinct text or integers with no title, would say less."""
    if index.nlevels > 1 or index.name is not None:
        return True
    return len(index) > 0 and (
        index.inferred_type not in {"string", "integer"} or index.hasnans or not index.is_unique
    )
