"""Evaluate the R functions that a formula may hold.

Each works row by row, so a fitted model treats new rows as it treated its own. Values in between
are Series: floats with NaN, nullable booleans, text or categoricals.
"""

import difflib
import inspect
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import as_factor, as_floats, is_numeric, kind_of, rows_where
from statmine._core.errors import InputError, listing, warn
from statmine._model.encoding import composed, level_name
from statmine._model.syntax import Call, Constant, Expression, Name, deparse

_SHORTHANDS = {"T": True, "F": False, "pi": np.pi}


class Scope:
    """The columns of a table, by the names that a formula gives them."""

    def __init__(self, data: pd.DataFrame, label: str = "`data`") -> None:
        self.data, self.label = data, label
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
        """The expression's value in each row."""
        if isinstance(expression, Name) and expression.name in self:
            return self.data[self._keys[composed(expression.name)]]
        value = self._value(expression)
        if isinstance(value, _Vector):
            raise InputError(f"{deparse(expression)} is not a column of {self.label}.")
        return value.set_axis(self.data.index)

    def _value(self, expression: Expression) -> Any:
        if isinstance(expression, Constant):
            return self._repeated(expression.value)
        if isinstance(expression, Name):
            self.require([expression.name])
            if expression.name not in self:
                return self._repeated(_SHORTHANDS[expression.name])
            return self.column(expression).reset_index(drop=True)
        if expression.function in {"c", ":"}:
            return _Vector(_constants(expression))
        return self._call(expression)

    def _repeated(self, value: Any) -> pd.Series:
        return pd.Series(np.nan if value is None else value, pd.RangeIndex(len(self.data)))

    def _call(self, call: Call) -> pd.Series:
        function = _FUNCTIONS.get(call.function)
        if function is None:
            raise InputError(
                f"A formula cannot use {deparse(call)} here. Compute it as a column first; "
                f"the functions available are {', '.join(filter(_is_word, _FUNCTIONS))}."
            )
        arguments = [self._value(item) for item in call.arguments]
        keywords = {name: self._value(item) for name, item in call.keywords}
        try:
            inspect.signature(function).bind(*arguments, **keywords)
        except TypeError as error:
            raise InputError(f"A formula cannot use {deparse(call)}: {error}.") from None
        try:
            with np.errstate(all="ignore"):
                value = function(*arguments, **keywords)
        except InputError as error:
            raise InputError(f"In {deparse(call)}, {error}") from None
        if call.function in _MAY_BE_UNDEFINED:
            given = reduce(operator.and_, (item.notna() for item in arguments), True)
            if (undefined := (value.isna() & given).to_numpy()).any():
                where = rows_where(undefined, self.data.index)
                warn(f"{deparse(call)} is undefined in {where}, and counts as missing there.")
        return value


class _Vector(list[Any]):
    """Constants written with c() or a colon, which are not one to a row."""


def _is_word(name: str) -> bool:
    return name[0].isalpha()


def _constants(expression: Expression) -> list[Any]:
    match expression:
        case Constant(value):
            return [value]
        case Call("-", (Constant(float(value)),)):
            return [-value]
        case Call("c", items, ()):
            return [value for item in items for value in _constants(item)]
        case Call(":", ends):
            match [value for end in ends for value in _constants(end)]:
                case [float(first), float(last)] if abs(last - first) <= 1e6:
                    step = 1 if last >= first else -1
                    return [first + step * i for i in range(int(abs(last - first)) + 1)]
    raise InputError(f"{deparse(expression)} must be constants, such as c(1, 2) or 1:3.")


def _column(value: Any) -> pd.Series:
    if isinstance(value, _Vector):
        raise InputError("a vector of constants stands where a column is needed.")
    return value


def _numbers(value: Any) -> pd.Series:
    values = as_floats(_column(value), "each argument", allow_missing=True, allow_infinite=True)
    return pd.Series(values, copy=False)


def _logicals(value: Any) -> pd.Series:
    numbers = _numbers(value)
    return (numbers != 0).astype("boolean").mask(numbers.isna())


def _texts(value: Any) -> pd.Series:
    factor = as_factor(_column(value), "each argument")
    return pd.Series(np.array([*map(level_name, factor.levels), None], object)[factor.codes])


def _is_numeric(value: Any) -> bool:
    return is_numeric(_column(value))


def _of_one(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x: function(_numbers(x))


def _of_two(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x, y: function(_numbers(x), _numbers(y))


def _of_many(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x, *others: reduce(function, map(_numbers, others), _numbers(x))


def _signed(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x, y=None: function(*((0.0, _numbers(x)) if y is None else map(_numbers, (x, y))))


def _compare(test: Callable[..., Any], x: Any, y: Any) -> pd.Series:
    as_text = test in {operator.eq, operator.ne} and not (_is_numeric(x) and _is_numeric(y))
    x, y = map(_texts if as_text else _numbers, (x, y))
    return test(x, y).astype("boolean").mask(x.isna() | y.isna())


def _is_in(x: Any, table: Any) -> pd.Series:
    table = pd.Series(table, dtype=object) if isinstance(table, _Vector) else table
    convert = _numbers if _is_numeric(x) and _is_numeric(table) else _texts
    return convert(x).isin(convert(table))


def _log(x: Any, base: Any = None) -> pd.Series:
    return np.log(_numbers(x)) / (1 if base is None else np.log(_numbers(base)))


def _ifelse(test: Any, yes: Any, no: Any) -> pd.Series:
    if {kind_of(_column(yes)), kind_of(_column(no))} & {"factor", "ordered"}:
        raise InputError("R would return a factor's codes. Compute this as a column first.")
    convert = _numbers if _is_numeric(yes) and _is_numeric(no) else _texts
    chosen = _numbers(test)
    return convert(yes).where(chosen != 0, convert(no)).mask(chosen.isna())


def _as_factor(x: Any) -> pd.Series:
    factor = as_factor(_column(x), "the argument")
    return pd.Series(pd.Categorical.from_codes(factor.codes, factor.levels, factor.ordered))


def _factor(x: Any, levels: Any = None, labels: Any = None, *, ordered: Any = None) -> pd.Series:
    values = _as_factor(x).cat.remove_unused_categories()
    if levels is not None:
        named = values.cat.rename_categories(level_name)
        values = named.cat.set_categories(_distinct_names(levels, "levels"))
    if labels is not None:
        names = _distinct_names(labels, "labels")
        if levels is None or len(names) != len(levels):
            raise InputError("`labels` needs `levels` of the same length beside it.")
        values = values.cat.rename_categories(names)
    if ordered is None:
        return values
    return values.cat.as_ordered() if _numbers(ordered).all() else values.cat.as_unordered()


def _distinct_names(values: Any, name: str) -> list[str]:
    names = [level_name(value) for value in values] if isinstance(values, _Vector) else []
    if not names or len(set(names)) < len(names):
        raise InputError(f"`{name}` must be distinct constants, written with c().")
    return names


_LOGARITHMS = {"log2": np.log2, "log10": np.log10, "log1p": np.log1p}
_ELEMENTWISE: dict[str, Any] = _LOGARITHMS | {
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "expm1": np.expm1,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
    "round": np.rint,
    "as.integer": np.trunc,
    "as.numeric": np.positive,
}
_MAY_BE_UNDEFINED = {"log", "sqrt", "asin", "acos", *_LOGARITHMS}
_FUNCTIONS: dict[str, Callable[..., pd.Series]] = {
    "(": lambda x: x,
    "I": lambda x: x,
    "+": _signed(np.add),
    "-": _signed(np.subtract),
    "*": _of_two(np.multiply),
    "/": _of_two(np.divide),
    "^": _of_two(np.power),
    "%%": _of_two(np.mod),
    "%/%": _of_two(np.floor_divide),
    "<": partial(_compare, operator.lt),
    "<=": partial(_compare, operator.le),
    ">": partial(_compare, operator.gt),
    ">=": partial(_compare, operator.ge),
    "==": partial(_compare, operator.eq),
    "!=": partial(_compare, operator.ne),
    "%in%": _is_in,
    "!": lambda x: ~_logicals(x),
    "&": lambda x, y: _logicals(x) & _logicals(y),
    "|": lambda x, y: _logicals(x) | _logicals(y),
    "log": _log,
    **{name: _of_one(function) for name, function in _ELEMENTWISE.items()},
    "pmin": _of_many(np.minimum),
    "pmax": _of_many(np.maximum),
    "ifelse": _ifelse,
    "is.na": lambda x: _column(x).isna(),
    "factor": _factor,
    "as.factor": _as_factor,
    "ordered": lambda x, levels=None, labels=None: _factor(x, levels, labels).cat.as_ordered(),
    "as.ordered": lambda x: _factor(x).cat.as_ordered(),
}
