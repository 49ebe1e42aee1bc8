"""Evaluate the expressions that a formula may hold, in a table.

A value is a Series, a DataFrame if it is several columns, or `Constants`.
"""

import difflib
import inspect
import operator
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import rows_where
from statmine._core.errors import InputError, listing, warn
from statmine._model.encoding import composed
from statmine._model.factor_terms import FACTOR_TERMS
from statmine._model.log_ratios import LOG_RATIOS, LogRatios, is_log_ratio
from statmine._model.number_terms import NUMBER_TERMS
from statmine._model.recall import Memory, Recall
from statmine._model.row_wise import MAY_BE_UNDEFINED, ROW_WISE, Constants
from statmine._model.syntax import Call, Constant, Expression, Name, deparse

_SHORTHANDS = {"T": True, "F": False, "pi": np.pi}
_RECALLING = NUMBER_TERMS | FACTOR_TERMS
_signature = cache(inspect.signature)


class Scope:
    """The columns of a table, by the names that a formula gives them.

    Terms such as poly(x, 2) learn from the table only while `fitting`, and add what they learn to
    `memory`. Any other scope needs the fit's memory, and refuses such a term without it.
    """

    def __init__(
        self,
        data: pd.DataFrame,
        label: str = "`data`",
        memory: Memory | None = None,
        *,
        fitting: bool = False,
    ) -> None:
        self.data, self.label = data, label
        self.memory, self.fitting = dict(memory or {}), fitting
        self._tables: dict[Expression, Any] = {}  # terms of which single columns were taken
        self.names = [str(name) for name in data.columns.tolist()]
        self._keys = dict(zip(map(composed, self.names), data.columns.tolist(), strict=True))
        if len(self._keys) < len(self.names):
            raise InputError(f"{label} has column names that read the same as text. Rename them.")

    def __contains__(self, name: str) -> bool:
        return composed(name) in self._keys

    def require(self, names: list[str]) -> None:
        absent = [name for name in names if name not in self and name not in _SHORTHANDS]
        if absent:
            close = difflib.get_close_matches(absent[0], self.names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"It has {listing(self.names)}."
            noun = "column" if len(absent) == 1 else "columns"
            raise InputError(f"{self.label} has no {noun} {listing(absent)}. {hint}")

    def column(self, expression: Expression) -> pd.Series:
        """The expression's value in each row. One of several columns is a DataFrame."""
        if isinstance(expression, Name) and expression.name in self:
            return self.data[self._keys[composed(expression.name)]]
        value = _repeated(self._value(expression), len(self.data))
        if isinstance(value, Constants):
            raise InputError(f"{deparse(expression)} is not a column of {self.label}.")
        return value.set_axis(self.data.index)

    def _value(self, expression: Expression) -> Any:
        if isinstance(expression, Constant):
            return Constants([np.nan if expression.value is None else expression.value])
        if isinstance(expression, Name):
            self.require([expression.name])
            if expression.name not in self:
                return Constants([_SHORTHANDS[expression.name]])
            return self.column(expression).reset_index(drop=True)
        if expression.function == "C" and expression.arguments:
            # Its other arguments name contrasts, which are the design's business.
            return self._call(Call("as.factor", expression.arguments[:1]))
        if expression.function == "[":
            return self._one_of(*expression.arguments)
        if is_log_ratio(expression):
            return LogRatios.of(expression).at(self._value, self.data.index)
        return self._call(expression)

    def _one_of(self, term: Expression, key: Expression) -> pd.Series:
        if (table := self._tables.get(term)) is None:
            table = self._tables[term] = self._value(term)
        names = table.columns.tolist() if isinstance(table, pd.DataFrame) else []
        match key:
            case Constant(str(name)) if name in names:
                return table.iloc[:, names.index(name)]
            case Constant(float(number)) if number in range(1, len(names) + 1):
                return table.iloc[:, int(number) - 1]
        raise InputError(f"{deparse(term)} has no column {deparse(key)}.")

    def _call(self, call: Call) -> Any:
        name = call.function.rpartition("::")[2]
        function = ROW_WISE.get(name) or _RECALLING.get(name)
        if function is None:
            known = sorted(w for w in (*ROW_WISE, *_RECALLING, *LOG_RATIOS) if w[0].isalpha())
            raise InputError(
                f"A formula cannot use {deparse(call)} here. Compute it as a column first; "
                f"the functions available are {', '.join(known)}."
            )
        arguments = [self._value(item) for item in call.arguments]
        keywords = {_parameter(word, name): self._value(item) for word, item in call.keywords}
        recall = [] if name in ROW_WISE else [Recall(call, self.memory, self.fitting)]
        try:
            _signature(function).bind(*recall, *arguments, **keywords)
        except TypeError as error:
            raise InputError(f"A formula cannot use {deparse(call)}: {error}.") from None
        run = partial(function, *recall) if recall else partial(self._by_row, function)
        try:
            with np.errstate(all="ignore"):
                value = run(*arguments, **keywords)
        except InputError as error:
            raise InputError(f"In {deparse(call)}, {error}") from None
        if name in MAY_BE_UNDEFINED and isinstance(value, pd.Series):
            columns = (item.notna() for item in arguments if isinstance(item, pd.Series))
            if (undefined := (value.isna() & reduce(operator.and_, columns, True))).any():
                where = rows_where(undefined.to_numpy(), self.data.index)
                warn(f"{deparse(call)} is undefined in {where}, and counts as missing there.")
        return value

    def _by_row(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """A single constant is repeated for each row, and constants alone give constants."""
        given = [*arguments, *keywords.values()]
        constant = all(isinstance(item, Constants) for item in given)
        size = max(map(len, given)) if constant else len(self.data)
        given = [
            pd.Series(item) if constant and len(item) == size else _repeated(item, size)
            for item in given
        ]
        named = dict(zip(keywords, given[len(arguments) :], strict=True))
        value = function(*given[: len(arguments)], **named)
        return Constants(value.tolist()) if constant else value


def _repeated(value: Any, size: int) -> Any:
    single = isinstance(value, Constants) and len(value) == 1
    return pd.Series(value[0], pd.RangeIndex(size)) if single else value


def _parameter(keyword: str, function: str) -> str:
    """R's name for an argument, as Python spells it. Those of cbind() name its columns."""
    if function == "cbind":
        return keyword
    return "start" if keyword == "from" else keyword.replace(".", "_").lower()
