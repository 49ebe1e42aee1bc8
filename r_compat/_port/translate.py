"""Write the Python for a recorded call. What is checked is this very code."""

import builtins
import hashlib
import keyword
import math
import pkgutil
import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import statmine
from r_compat._map import Call, Entry, NotCovered, entries_for
from r_compat._map._entry import Code, Earlier, File
from r_compat._map._rules import IGNORED, applied
from r_compat._port.call import DEFAULT_GENERATOR, as_python, random_stream
from statmine._rformat.encode import encode
from statmine._rformat.form import Form
from statmine._rformat.serialize import serialize
from statmine.rng import RRandom

_PLACE = re.compile(r"\{([\w.]+)\}")
_LONGEST_LITERAL = 12
_LIBRARIES = {"np": "import numpy as np", "pd": "import pandas as pd"}
_LIBRARIES["partial"] = "from functools import partial"
_LIBRARIES["random_stream"] = "from r_compat.porting import random_stream"


def imports() -> dict[str, str]:
    """The names that the map's Python may use, with the line that brings each."""
    names = [m.name for m in pkgutil.iter_modules(statmine.__path__) if m.name[0] != "_"]
    return _LIBRARIES | {name: f"from statmine import {name}" for name in names}


def chosen_entry(call: Call) -> Entry | None:
    """The first entry that can express the call. Raises the reason if none of its entries can."""
    reasons = []
    for entry in entries_for(call):
        try:
            if entry.when is None or entry.when(call):
                keywords_of(entry, call)
                return entry
        except NotCovered as reason:
            reasons.append(reason)
    if reasons:
        # The entry that took the most arguments came nearest to what the user meant.
        raise max(reasons, key=lambda reason: getattr(reason, "taken", 0))
    return None


def keywords_of(entry: Entry, call: Call) -> dict[str, Any]:
    places = _PLACE.findall(entry.python)
    given = dict(entry.defaults) | call.args
    found: dict[str, Any] = {}
    taken = 0
    try:
        for name in call.unseen:
            if entry.args.get(name) is not IGNORED:
                raise NotCovered(f"R never evaluated the argument `{name}`, so it has no value.")
        for taken, name in enumerate(sorted(given, key=lambda name: name not in places)):  # noqa: B007
            if (rule := entry.args.get(name, name if name in places else None)) is None:
                shown = call.texts[name] or "without a name" if name.startswith("..") else name
                raise NotCovered(f"statmine has no counterpart of the argument `{shown}`.")
            found |= applied(rule, name, given[name], call)
        if absent := [name for name in places if name not in found and name != "seed"]:
            taken = -1
            raise NotCovered(f"statmine needs the argument `{absent[0]}`, which this call lacks.")
    except NotCovered as reason:
        reason.taken = taken  # type: ignore[attr-defined]
        raise
    return found


def is_reproducible(entry: Entry, call: Call) -> bool:
    return call.state is None or (entry.seed and call.state[0] == DEFAULT_GENERATOR)


@dataclass
class Program:
    """The names that the calls so far have taken, and the inputs that they read."""

    inputs: dict[str, Form] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    results: dict[int, str] = field(default_factory=dict)  # by the call's id
    modules: set[str] = field(default_factory=set)
    values: dict[str, Any] = field(default_factory=dict)  # the namespace in which the code runs

    def __post_init__(self) -> None:
        self.imports = imports()
        self._taken = {*self.imports, *keyword.kwlist, *dir(builtins), "data_folder", "read_rds"}
        self._taken.add("Path")
        self._by_content: dict[bytes, str] = {}

    def expression(self, entry: Entry, call: Call) -> str:
        keywords = keywords_of(entry, call)
        if entry.seed and call.state is not None and is_reproducible(entry, call):
            keywords["seed"] = _seed(call)
        places = _PLACE.findall(entry.python)
        template = entry.python
        if "seed" in places:
            keywords.setdefault("seed", None)
        texts = {name: self._text(value, name, call) for name, value in keywords.items()}
        rest = ", ".join(f"{name}={text}" for name, text in texts.items() if name not in places)
        if "**" not in template and rest:
            head, _, tail = template.rpartition(")")
            template = f"{head}{'' if head.endswith('(') else ', '}**){tail}"
        template = template if rest else re.sub(r"(, )?\*\*", "", template)
        self._note_modules(template)
        # In one pass, so that nothing in the user's text is taken for a place.
        return re.sub(r"\*\*|" + _PLACE.pattern, lambda m: texts[m[1]] if m[1] else rest, template)

    def name_result(self, call: Call) -> str:
        default = f"{call.function.partition('::')[2]}_{call.line}"
        self.results[call.id] = self._new_name(call.target, default)
        return self.results[call.id]

    def _note_modules(self, template: str) -> None:
        for name in set(re.findall(r"(?<![\w.{'\"])(\w+)[.(]", template)) & self.imports.keys():
            self.modules.add(name)
            exec(self.imports[name], self.values)

    def _text(self, value: Any, label: str, call: Call) -> str:
        if isinstance(value, Code):
            self._note_modules(value.template)
            return value.template.format(*(self._text(x, label, call) for x in value.values))
        if isinstance(value, File):
            return f"data_folder / {self._file(value)!r}"
        if isinstance(value, Earlier):
            if value.call.id not in self.results:
                raise NotCovered(
                    f"It uses the result of line {value.call.line}, which has no port."
                )
            return self.results[value.call.id]
        if (text := _literal(value)) is not None:
            return text
        source = next((name for name, given in call.args.items() if given is value), None)
        if source is None and call.origins:  # as `step` takes the data of its fit
            return self._text(value, label, call.origins[0])
        if source is None:
            label = "random_state" if label == "seed" else label
            return self._input(
                encode(value), "", "rows" if label == "data" and np.ndim(value) == 1 else label
            )
        return self._input(call.forms[source], call.texts[source], source)

    def _file(self, file: File) -> str:
        if "data_folder" not in self.values:
            self.values["data_folder"] = Path(tempfile.mkdtemp(prefix="r_compat-port-"))
            weakref.finalize(self, shutil.rmtree, self.values["data_folder"], ignore_errors=True)
        stem, dot, suffixes = re.sub(r"[^\w.]", "_", file.name[-60:], flags=re.ASCII).partition(".")
        name = self._new_name(f"{stem}_file", "file") + dot + suffixes
        self.files[name] = file.content
        (self.values["data_folder"] / name).write_bytes(file.content)
        return name

    def _input(self, form: Form, code: str, label: str) -> str:
        if known := next((name for name, seen in self.inputs.items() if seen is form), None):
            return known
        digest = hashlib.sha256()
        for piece in serialize(form):
            digest.update(piece)
        if (key := digest.digest()) not in self._by_content:
            name = self._by_content[key] = self._new_name(code, label)
            self.inputs[name], self.values[name] = form, as_python(form)
        return self._by_content[key]

    def _new_name(self, code: str, default: str) -> str:
        """A name like R's. It is also a file's, so capitals do not tell two apart."""
        stem = _identifier(code) if 0 < len(code) <= 30 else ""
        stem = stem or _identifier(default) or "value"
        name, count = stem, 1
        while name in self._taken or name.lower() in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken |= {name, name.lower()}
        return name


def _identifier(code: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", code).lstrip("_0123456789").rstrip("_")


def _seed(call: Call) -> Any:
    """The number given to ``set.seed``, if nothing has been drawn since, or else the state."""
    seed = int(call.state[2])
    for _ in range(52):  # R fills its state from the 52nd step of s <- 69069 s + 1
        seed = (seed - 1) * pow(69069, -1, 2**32) % 2**32
    seed -= 2**32 * (seed > 2**31)
    if seed != 2**31 and (RRandom(seed).runif(2) == random_stream(call.state).runif(2)).all():
        return seed
    return Code("random_stream({})", [call.state])


def _literal(value: Any) -> str | None:
    """Short values as Python would be typed. `repr` keeps any text from becoming code."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | str | range):
        return repr(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            return f"float('{float(value)}')"
        return repr(int(value) if value.is_integer() and abs(value) < 1e15 else value)
    if isinstance(value, Mapping):
        pairs = [(_literal(key), _literal(item)) for key, item in value.items()]
        is_short = len(pairs) <= _LONGEST_LITERAL and all(None not in pair for pair in pairs)
        return "{" + ", ".join(f"{k}: {v}" for k, v in pairs) + "}" if is_short else None
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "biufO":
        if not 0 < len(value) <= _LONGEST_LITERAL or pd.isna(value).any():
            return None
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) <= 5 * _LONGEST_LITERAL:
        items = list(map(_literal, value))
        return None if None in items else f"[{', '.join(map(str, items))}]"
    return None
