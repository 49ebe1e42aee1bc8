"""ilr(), alr(), clr() and balance() in a formula, and R's way of writing balances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, rows_where
from statmine._core.errors import InputError, listing
from statmine._model.row_wise import numbers
from statmine._model.simplex import balance_vectors, centred, helmert_coordinates, ratios_to
from statmine._model.syntax import Call, Constant, Expression, Name, deparse, label_of

# Each function, with the option that it takes.
LOG_RATIOS = {"ilr": None, "clr": None, "alr": "ivar", "balance": "expr"}
_CLOSURES = {"acomp", "clo"}  # which change no ratio


def function_of(expression: Expression) -> str:
    """The name of a call's function without its package, or nothing."""
    return expression.function.rpartition("::")[2] if isinstance(expression, Call) else ""


def is_log_ratio(expression: Expression) -> bool:
    return function_of(expression) in LOG_RATIOS


def unclosed(expression: Expression) -> Expression:
    """What acomp() or clo() is applied to."""
    match expression:
        case Call(_, (inner,), ()) if function_of(expression) in _CLOSURES:
            return unclosed(inner)
    return expression


@dataclass(frozen=True)
class LogRatios:
    """A term whose columns are weighted sums of the logs of some parts."""

    call: Call
    parts: dict[str, Expression]
    suffixes: list[str]  # R's names for the columns
    transform: Callable[[Floats], Floats]  # of logs

    @classmethod
    def of(cls, call: Any) -> Self:
        name = function_of(call)
        parts, option = _arguments(call, name)
        names = list(parts)
        if name == "ilr":
            return cls(call, parts, [str(j) for j in range(1, len(names))], helmert_coordinates)
        if name == "clr":
            return cls(call, parts, names, centred)
        if name == "alr":
            position = _denominator(option, names, call)
            del names[position]
            return cls(call, parts, names, partial(ratios_to, position=position))
        if option is None:
            raise InputError(f"{deparse(call)} needs its balances, as in ~(a/b)/c.")
        suffixes, signs = written_balances(option, names)
        vectors = balance_vectors(signs)
        return cls(call, parts, suffixes, lambda logs: logs @ vectors.T)

    def weights(self) -> Floats:
        """(n_parts, n_columns): the weight of each part's log in each column."""
        return self.transform(np.eye(len(self.parts)))

    def columns(self) -> list[Expression]:
        """Each column as a term of its own."""
        if len(self.suffixes) == 1:
            return [self.call]
        if function_of(self.call) == "ilr":
            keys = [Constant(float(suffix), suffix) for suffix in self.suffixes]
        else:
            keys = [Constant.of_text(suffix) for suffix in self.suffixes]
        return [Call("[", (self.call, key)) for key in keys]

    def at(self, value_of: Callable[[Expression], Any], index: pd.Index) -> Any:
        """The term's value. A row that lacks a part is missing."""
        values = np.array([numbers(value_of(part)) for part in self.parts.values()]).T
        for name, column in zip(self.parts, values.T, strict=True):
            if (bad := (column <= 0) | (column == np.inf)).any():
                raise InputError(
                    f"Log-ratios need positive, finite parts, but {name!r} is {column[bad][0]:g} "
                    f"in {rows_where(bad, index)}. Use `compositions.replace_zeros` first, or "
                    "take those rows out of the table."
                )
        ratios = self.transform(np.log(values))
        ratios[np.isnan(values).any(axis=1)] = np.nan
        table = pd.DataFrame(ratios, columns=self.suffixes, copy=False)
        return table if len(self.suffixes) > 1 else table.iloc[:, 0]


def _arguments(call: Call, name: str) -> tuple[dict[str, Expression], Expression | None]:
    options = [*call.arguments[1:], *dict(call.keywords).values()]
    allowed = LOG_RATIOS[name]
    match unclosed(call.arguments[0]) if call.arguments else None:
        case Call("cbind", plain, named) if len(plain) + len(named) > 1:
            parts = {label_of(part): part for part in plain} | dict(named)
            if len(parts) < len(plain) + len(named):
                raise InputError(f"{deparse(call)} has a part twice. Remove one.")
        case _:
            raise InputError(
                f"{deparse(call)} must list two or more parts, as in {name}(cbind(a, b, c))."
            )
    if len(options) > bool(allowed) or set(dict(call.keywords)) - {allowed}:
        takes = f"only `{allowed}`" if allowed else "no option"
        raise InputError(
            f"In a formula, {name}() takes {takes}. For a basis of your own, write "
            "balance(cbind(a, b, c), ~(a/b)/c)."
        )
    return parts, next(iter(options), None)


def _denominator(ivar: Expression | None, names: list[str], call: Call) -> int:
    match ivar:
        case None:
            return len(names) - 1
        case Constant(str(name)) if name in names:
            return names.index(name)
        case Constant(float(number)) if number in range(1, len(names) + 1):
            return int(number) - 1
    raise InputError(f"In {deparse(call)}, `ivar` must be a part's quoted name or number from 1.")


def written_balances(expression: Expression, parts: Sequence[str]) -> tuple[list[str], Floats]:
    """R's names and the signs, a row each, of the balances in ``~(a/b)/(c*d)``.

    Each / sets the parts on its left against those on its right. * and : only group parts.
    """
    places = {name: position for position, name in enumerate(parts)}
    found: list[tuple[list[str], list[str]]] = []

    def walk(item: Expression) -> list[str]:
        match item:
            case Name(name) if name in places:
                return [name]
            case Name(name):
                raise InputError(f"The balances name {name!r}, but the parts are {listing(parts)}.")
            case Call("(" | "~", (inner,)):
                return walk(inner)
            case Call("/" | "*" | ":" as operator, (left, right)):
                place, above, below = len(found), walk(left), walk(right)
                if twice := sorted(set(above) & set(below)):
                    raise InputError(f"The balances name {listing(twice)} twice. Use each once.")
                if operator == "/":
                    found.insert(place, (above, below))
                return above + below
        raise InputError(f"Balances are written as (a/b)/(c*d), which {deparse(item)} is not.")

    walk(expression)
    if not found:
        raise InputError(f"{deparse(expression)} has no balance. Divide some parts by others.")
    signs = np.zeros((len(found), len(parts)))
    for row, (above, below) in zip(signs, found, strict=True):
        row[[places[name] for name in above]] = 1
        row[[places[name] for name in below]] = -1
    return [f"{''.join(above)}/{''.join(below)}" for above, below in found], signs
