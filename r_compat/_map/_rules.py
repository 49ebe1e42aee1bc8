"""The converters of arguments that the families share.

Each takes an argument's name, its value and the call, and gives keywords for statmine. Where `to`
is left out, the keyword is R's name in snake_case.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._map._entry import Call, Code, Earlier, NotCovered, Rule


def snake_case(name: str) -> str:
    return name.replace(".", "_").lower()


def same(*names: str) -> dict[str, str]:
    """Arguments that keep their names, in snake_case."""
    return {name: snake_case(name) for name in names}


def ignored(*names: str) -> dict[str, Rule]:
    """Arguments that cannot change a figure: they steer printing, drawing or parallel work."""
    return dict.fromkeys(names, IGNORED)


def IGNORED(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {}


def FIT(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The result of an earlier call, as statmine made it."""
    if (origin := call.origin(name)) is None:
        raise NotCovered(
            f"`{name}` is not the unchanged result of a call that was checked, "
            "so statmine has no such object."
        )
    return {name: Earlier(origin)}


def FIT_OR_DATA(name: str, value: Any, call: Call) -> dict[str, Any]:
    return FIT(name, value, call) if call.origin(name) else {name: value}


def only(*allowed: Any) -> Rule:
    """An argument that statmine lacks, at a value at which it changes nothing."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        if not any(np.ndim(value) == np.ndim(x) and np.array_equal(value, x) for x in allowed):
            raise unsupported(name, call)
        return {}

    return rule


def written(*texts: str) -> Rule:
    """Likewise for a function, such as ``na.action = na.omit``, which is known by its name."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        if (call.texts[name].rpartition("::")[2] or value) not in texts:
            raise unsupported(name, call)
        return {}

    return rule


def choice(to: str | None, options: Mapping[str, Any] | list[str]) -> Rule:
    """One of R's words, perhaps cut short, and what statmine takes for each."""
    table = options if isinstance(options, Mapping) else {word: word for word in options}

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        word = str(np.ravel(value)[0])  # match.arg takes the first of a default's choices
        found = [word] if word in table else [full for full in table if full.startswith(word)]
        if len(found) != 1:
            raise unsupported(name, call)
        return {to or snake_case(name): table[found[0]]}

    return rule


def converted(to: str | None, convert: Callable[[Any], Any]) -> Rule:
    return lambda name, value, call: {to or snake_case(name): convert(value)}


def flag(to: str | None = None) -> Rule:
    return converted(to, bool)


def vector(to: str | None = None) -> Rule:
    """Always a list, though R does not tell one value from a vector of one."""
    return converted(to, lambda value: [value] if np.ndim(value) == 0 else value)


def positions(to: str | None = None) -> Rule:
    """Positions from 1, as positions from 0."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        numbers = np.asarray(value)
        if numbers.dtype.kind not in "iuf" or (numbers < 1).any():
            raise unsupported(name, call)
        return {to or snake_case(name): (numbers.astype(int) - 1).tolist()}

    return rule


def code(to: str | None, template: str) -> Rule:
    """Python around the value, such as ``"{}.T"``."""
    return converted(to, lambda value: Code(template, [value]))


def spread(rules: Mapping[str, str | Rule]) -> Rule:
    """A list such as `control`, whose items are arguments in their own right."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        if not isinstance(value, Mapping) and len(value):
            raise unsupported(name, call)
        found: dict[str, Any] = {}
        for key, item in dict(value).items():
            if key not in rules:
                raise NotCovered(f"statmine has no counterpart of `{key}` in `{name}`.")
            found |= {} if item is None else applied(rules[key], key, item, call)
        return found

    return rule


def applied(rule: str | Rule, name: str, value: Any, call: Call) -> dict[str, Any]:
    return {rule: value} if isinstance(rule, str) else rule(name, value, call)


def rows_of_data(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R's `subset`, for a function that has none: it selects from ``{data}``."""
    return {"data": Code("{}.iloc[{}]", [call.args["data"], selected_rows(call)])}


def selected_rows(call: Call) -> Any:
    """The positions from 0 that the call's `subset` selects."""
    data, subset = call.args["data"], pd.Series(np.atleast_1d(call.args["subset"]))
    if call.forms["subset"]["type"] == "logical":
        return np.flatnonzero(np.resize(subset.fillna(False).to_numpy(bool), len(data)))
    if call.forms["subset"]["type"] == "character":
        return data.index.get_indexer(subset)
    numbers = subset.to_numpy(int)
    if (numbers < 0).any():
        return np.setdiff1d(np.arange(len(data)), -numbers - 1)
    return numbers[numbers > 0] - 1


def unsupported(name: str, call: Call) -> NotCovered:
    value = call.args.get(name)
    is_short = isinstance(value, str | int | float) and len(str(value)) < 40
    shown = str(value).upper() if isinstance(value, bool) else repr(value).removesuffix(".0")
    if 0 < len(call.texts.get(name, "")) < 40:
        is_short, shown = True, call.texts[name]
    return NotCovered(
        f"statmine has no counterpart of `{name} = {shown}`."
        if is_short
        else f"statmine has no counterpart of the argument `{name}` as it is given here."
    )
