"""R's functions that work row by row, so that new rows are treated as a model's own were.

Values are Series: floats with NaN, nullable booleans, text or categoricals.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from statmine._core.columns import as_factor, as_floats, is_numeric, kind_of
from statmine._core.errors import InputError
from statmine._model.encoding import level_name


class Constants(list[Any]):
    """Values that are not one to a row: 2, c(1, 2), 1:3 or mean(x)."""


def one_column(value: Any) -> pd.Series:
    if isinstance(value, Constants):
        raise InputError("a vector of constants stands where a column is needed.")
    if isinstance(value, pd.DataFrame):
        raise InputError("several columns stand where one is needed.")
    return value


def numbers(value: Any) -> pd.Series:
    values = as_floats(one_column(value), "each argument", allow_missing=True, allow_infinite=True)
    return pd.Series(values, copy=False)


def _logicals(value: Any) -> pd.Series:
    values = numbers(value)
    return (values != 0).astype("boolean").mask(values.isna())


def texts(value: Any) -> pd.Series:
    factor = as_factor(one_column(value), "each argument")
    return pd.Series(np.array([*map(level_name, factor.levels), None], object)[factor.codes])


def _is_numeric(value: Any) -> bool:
    return is_numeric(one_column(value))


def _of_one(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x: function(numbers(x))


def _of_two(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x, y: function(numbers(x), numbers(y))


def _of_many(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x, *others: reduce(function, map(numbers, others), numbers(x))


def _signed(function: Callable[..., Any]) -> Callable[..., pd.Series]:
    return lambda x, y=None: function(*((0.0, numbers(x)) if y is None else map(numbers, (x, y))))


def compare(test: Callable[..., Any], x: Any, y: Any) -> pd.Series:
    as_text = test in {operator.eq, operator.ne} and not (_is_numeric(x) and _is_numeric(y))
    x, y = map(texts if as_text else numbers, (x, y))
    return test(x, y).astype("boolean").mask(x.isna() | y.isna())


def _log(x: Any, base: Any = None) -> pd.Series:
    return np.log(numbers(x)) / (1 if base is None else np.log(numbers(base)))


def _ifelse(test: Any, yes: Any, no: Any) -> pd.Series:
    if {kind_of(one_column(yes)), kind_of(one_column(no))} & {"factor", "ordered"}:
        raise InputError("R would return a factor's codes. Compute this as a column first.")
    convert = numbers if _is_numeric(yes) and _is_numeric(no) else texts
    chosen = numbers(test)
    return convert(yes).where(chosen != 0, convert(no)).mask(chosen.isna())


def to_factor(x: Any) -> pd.Series:
    factor = as_factor(one_column(x), "the argument")
    return pd.Series(pd.Categorical.from_codes(factor.codes, factor.levels, factor.ordered))


def _as_character(x: Any) -> pd.Series:
    return texts(x).astype("str").mask(x.isna())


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
    "plogis": expit,
    "qlogis": logit,
    "pnorm": ndtr,
    "qnorm": ndtri,
}
MAY_BE_UNDEFINED = {"log", "sqrt", "asin", "acos", "qlogis", "qnorm", *_LOGARITHMS}
ROW_WISE: dict[str, Callable[..., pd.Series]] = {
    "(": lambda x: x,
    "I": lambda x: x,
    "+": _signed(np.add),
    "-": _signed(np.subtract),
    "*": _of_two(np.multiply),
    "/": _of_two(np.divide),
    "^": _of_two(np.power),
    "%%": _of_two(np.mod),
    "%/%": _of_two(np.floor_divide),
    "==": partial(compare, operator.eq),
    "!=": partial(compare, operator.ne),
    "!": lambda x: ~_logicals(x),
    "&": lambda x, y: _logicals(x) & _logicals(y),
    "|": lambda x, y: _logicals(x) | _logicals(y),
    "log": _log,
    **{name: _of_one(function) for name, function in _ELEMENTWISE.items()},
    "pmin": _of_many(np.minimum),
    "pmax": _of_many(np.maximum),
    "ifelse": _ifelse,
    "is.na": lambda x: one_column(x).isna(),
    "as.factor": to_factor,
    "as.ordered": lambda x: to_factor(x).cat.remove_unused_categories().cat.as_ordered(),
    "as.character": _as_character,
}
