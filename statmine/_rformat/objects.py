"""The objects in one of R's files, as Python values.

This adds to `decode` what a file needs: its reader cannot ask R, so haven's labels are applied,
whatever is lost is said, and one object that cannot be converted leaves the others whole.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.errors import InputError, listing, warn
from statmine._core.labels import labelled_column
from statmine._rformat.classes import DAY, PER_YEAR, as_base, as_doubles, microseconds
from statmine._rformat.form import DTYPES, Form, attribute, is_frame, new_form
from statmine._rformat.values import as_column, decode, decoded_list

MOST_NESTING = 300
_SIMPLE = {*DTYPES, "character", "NULL", "opaque"}
_TIMES = {"Date": DAY, "POSIXct": 1, "difftime": 1}
_LABELLED = {"haven_labelled", "labelled", "labelled_spss"}
_CONVERTED = {"factor", "integer64", "table", "ts", "zoo", "dist", *_TIMES, *PER_YEAR, *_LABELLED}
# The values of these mean just what they would without the class.
_PLAIN = {
    *("logical", "integer", "double", "numeric", "character", "list", "matrix", "array"),
    *("AsIs", "noquote", "glue", "vctrs_vctr", "vctrs_list_of", "proc_time"),
    *("omit", "exclude", "logLik", "loadings", "poly", "ns", "bs", "basis", "Surv"),
    *("acomp", "aplus", "rcomp", "rplus", "ccomp", "rmult", "ratetable"),
    *("lavaan.vector", "lavaan.matrix", "lavaan.matrix.symmetric"),
}


class _TooDeepError(InputError):
    def __init__(self) -> None:
        super().__init__(f"its lists are nested over {MOST_NESTING} deep. Save a flatter object.")


class Converter:
    """Converts one file. `models` has a function for each class of list that is more than a list.

    `labels` and `missing` are `read_table`'s `labels` and `na_values`.
    """

    def __init__(
        self,
        models: dict[str, Callable[[Form], Any]],
        *,
        labels: bool = True,
        missing: Iterable[str] = (),
    ) -> None:
        self._models, self._labels, self._missing = models, labels, list(missing)
        self._path: list[str] = []
        self._losses: defaultdict[str, list[str]] = defaultdict(list)

    def convert(self, form: Form, *, is_workspace: bool = False) -> Any:
        self._is_workspace = is_workspace
        try:
            value = self._value(form)
        except MemoryError:
            raise
        except Exception as error:
            raise InputError(_reason(error, form)) from error
        for loss, places in self._losses.items():
            warn(f"In {listing(places, quote=False)}, {loss}")
        return value

    def _note(self, loss: str) -> None:
        self._losses[loss].append(f"`{''.join(self._path)[1:]}`" if self._path else "the file")

    def _value(self, form: Form) -> Any:
        form = as_base(form)
        if form["type"] == "S4":
            slots = form["attributes"]
            form = new_form("list", list(slots.values()), {"names": _names(slots)})
        if form["type"] != "list" or is_frame(form):
            return decode(self._prepared(form))
        for name in self._models.keys() & attribute(form, "class"):
            try:
                return self._models[name](form)
            except Exception as error:
                if not self._path:
                    raise
                self._note(f"the model is left as a dictionary, because {_reason(error, form)}")
        return decoded_list(form, self._items(form))

    def _items(self, form: Form) -> list[Any]:
        if len(self._path) >= MOST_NESTING:
            raise _TooDeepError
        items = []
        for position, item in enumerate(form["values"]):
            if not item["attributes"] and item["type"] in _SIMPLE:
                items.append(decode(item))
                continue
            depth = len(self._path)
            self._path.append(_step(form, position))
            try:
                items.append(self._value(item))
            except MemoryError:
                raise
            except Exception as error:
                too_deep = isinstance(error, _TooDeepError | RecursionError)
                if too_deep and (depth or not self._is_workspace):
                    raise
                del self._path[depth + 1 :]
                self._note(f"the value is left out, because {_reason(error, item)}")
                items.append("<unreadable>")
            del self._path[depth:]
        return items

    def _prepared(self, form: Form) -> Form:
        """A vector or a data frame, with all that `decode` would not convert already converted."""
        if is_frame(form):
            columns = []
            for position, column in enumerate(form["values"]):
                self._path.append(_step(form, position))
                columns.append(self._prepared(as_base(column)))
                self._path.pop()
            return form | {"values": columns}
        if form["type"] in {"opaque", "S4", "refused"}:
            return form
        classes = set(attribute(form, "class"))
        if not (classes & _CONVERTED or classes <= _PLAIN):
            self._note(
                f"R's class {attribute(form, 'class')[0]!r} is unknown, so these are its bare "
                "values. If they need the class to make sense, convert them in R."
            )
        if "vctrs_rcrd" in classes:  # a list of fields, each as long as the column
            frame = {"names": form["attributes"]["names"], "class": _names(["data.frame"])}
            return self._prepared(new_form("list", form["values"], frame))
        if form["type"] == "list":
            return _decoded(form, np.fromiter(self._items(form), object, len(form["values"])))
        if classes & _LABELLED:
            return self._labelled(form)
        if "factor" in classes and not self._labels:
            return self._codes(form)
        for name in classes & _TIMES.keys():
            times = as_doubles(form)
            if (np.isnan(microseconds(times * _TIMES[name])) & ~np.isnan(times)).any():
                self._note("infinite times are read as missing. Replace them in R to keep them.")
        return form

    def _labelled(self, form: Form) -> Form:
        labels = form["attributes"].get("labels", new_form("character", []))
        if "factor" in attribute(form, "class") or set(attribute(form, "class")) & _TIMES.keys():
            return form  # Hmisc calls any column with a title "labelled"
        ends = list(attribute(form, "na_range"))
        column = labelled_column(
            as_column(new_form(form["type"], form["values"])),
            dict(zip(as_column(labels).tolist(), attribute(labels, "names"), strict=True)),
            missing=[*attribute(form, "na_values"), *self._missing],
            missing_ranges=[(ends[0], ends[1])] if ends else [],
            use_labels=self._labels,
        )
        is_numpy = isinstance(column.dtype, np.dtype)
        return _decoded(form, column.to_numpy() if is_numpy else column.array)

    def _codes(self, factor: Form) -> Form:
        codes = pd.Series(as_column(new_form("integer", factor["values"])))
        levels = dict(enumerate(attribute(factor, "levels"), 1))
        column = labelled_column(codes, levels, missing=self._missing, use_labels=False)
        return _decoded(factor, column.array)


def _decoded(form: Form, values: Any) -> Form:
    return new_form("decoded", values, form["attributes"])


def _names(names: Iterable[str]) -> Form:
    return new_form("character", list(names))


def _step(form: Form, position: int) -> str:
    names = attribute(form, "names")
    return f"${names[position] if position < len(names) and names[position] else position + 1}"


def _reason(error: Exception, form: Form) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, RecursionError):
        return str(_TooDeepError())
    return (
        f"its {describe(form)} is not laid out as expected ({type(error).__name__}: {error}). "
        "Convert it in R to plain vectors or a data frame."
    )


def describe(form: Form) -> str:
    """The first class, or else the type."""
    return next(iter(attribute(form, "class")), form["type"])
