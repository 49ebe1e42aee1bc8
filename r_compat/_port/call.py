"""One call that R made, as the watcher recorded it."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from statmine._core.errors import InputError
from statmine._rformat.form import Form, attribute, new_form
from statmine._rformat.objects import Converter
from statmine._rformat.parse import parse
from statmine._rformat.values import decode
from statmine.rng import RRandom

_NULL = new_form("NULL", [])
DEFAULT_GENERATOR = 10403  # Mersenne Twister, normals by inversion, sampling by rejection


def members(form: Form) -> dict[str, Form]:
    """The items of a list that are not NULL, by name."""
    pairs = zip(attribute(form, "names"), form["values"], strict=False)
    return {name: item for name, item in pairs if item["type"] != "NULL"}


def as_python(form: Form) -> Any:
    """As `read_rds` gives it, but a model stays a list, and an unknown class is no news."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return Converter({}).convert(form)
        except InputError:
            return "<unreadable>"


@dataclass(eq=False)
class Call:
    """`args` and `result` are Python values, and `forms` has the arguments as R typed them."""

    record: Form
    find: Callable[[int], "Call | None"] = field(default=lambda number: None, repr=False)

    def __post_init__(self) -> None:
        self._parts = members(self.record)
        self.id, self.line, self.turn = (int(self._get(key, 0)) for key in ("id", "line", "turn"))
        self.function, self.method = self._get("function", ""), self._get("method", "")
        self.file = self._get("file", "")
        self.site, self.text = self._get("site", ""), self._get("text", "")
        self.target, self.failure = self._get("target", ""), self._get("failure", "")
        self.classes = list(self._parts.get("classes", _NULL)["values"])
        self.state: Any = self._parts["state"]["values"] if "state" in self._parts else None
        given = members(self._parts.get("arguments", _NULL))
        self._arguments = {name: members(argument) for name, argument in given.items()}
        self.texts = {name: decode(parts["text"]) for name, parts in self._arguments.items()}
        self.forms = {name: a["value"] for name, a in self._arguments.items() if "value" in a}
        self.unseen = [name for name, a in self._arguments.items() if not decode(a["seen"])]

    def _get(self, key: str, default: Any) -> Any:
        return decode(self._parts[key]) if key in self._parts else default

    @classmethod
    def of_result(cls, result: Any) -> "Call":
        """A call of which only the result is known."""
        call = cls(_NULL)
        call.result = result
        return call

    @cached_property
    def args(self) -> dict[str, Any]:
        return {name: _argument(form) for name, form in self.forms.items()}

    @cached_property
    def result(self) -> Any:
        return as_python(self.result_form)

    @property
    def result_form(self) -> Form:
        return self._parts.get("result", _NULL)

    @cached_property
    def answers(self) -> dict[str, Any]:
        """By the code of each `Field.ask`."""
        found = members(self._parts.get("answers", _NULL))
        return {code: as_python(form) for code, form in found.items()}

    @property
    def is_on_s4(self) -> bool:
        return next(iter(self.forms.values()), _NULL)["type"] == "S4"

    def outside_data(self, name: str = "formula") -> list[str]:
        """The variables of a formula that were not in `data`, and have been added to it."""
        return list(members(self._arguments[name].get("outside", _NULL)))

    def origin(self, name: str) -> "Call | None":
        """The call that made this argument."""
        number = self._arguments.get(name, {}).get("origin")
        return None if number is None else self.find(int(decode(number)))

    @property
    def origins(self) -> list["Call"]:
        return [origin for name in self._arguments if (origin := self.origin(name))]

    @property
    def root(self) -> "Call":
        """The first of a chain of calls, such as the fit behind a prediction of a pruned tree."""
        return self.origins[0].root if self.origins else self


def _argument(form: Form) -> Any:
    return form["values"][0] if list(attribute(form, "class")) == ["formula"] else as_python(form)


def read_form(path: Path) -> Form:
    from xopen import xopen

    with xopen(path, "rb", threads=0) as file:
        return _with_lists(parse(file)[0])


def _with_lists(form: Form) -> Form:
    """The reader leaves long columns of text in Arrow, but the writer takes lists."""
    if hasattr(form["values"], "to_pylist"):
        form["values"] = form["values"].to_pylist()
    for part in (*form["attributes"].values(), *(form["values"] if form["type"] == "list" else ())):
        _with_lists(part)
    return form


def recorded(path: str | os.PathLike[str]) -> Call:
    """An R call that ``port --write`` saved. `assert_matches` takes it in place of a value."""
    path = Path(path)
    return Call(read_form(path), lambda n: next(map(recorded, path.parent.glob(f"{n}_*")), None))


def random_stream(state: Any) -> RRandom:
    """R's random stream from the point at which ``.Random.seed`` was `state`."""
    words = np.asarray(state, np.int64)
    if words.shape != (626,) or words[0] != DEFAULT_GENERATOR:
        raise InputError("`state` is not the .Random.seed of R's default generator.")
    stream = RRandom(0)
    stream.generator().bit_generator.state = {
        "bit_generator": "MT19937",
        "state": {"key": (words[2:] % 2**32).tolist(), "pos": int(words[1])},
    }
    return stream
