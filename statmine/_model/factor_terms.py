"""A formula's functions that make factors, or read their levels."""

import itertools
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import as_factor, is_numeric, kind_of
from statmine._core.errors import InputError, listing
from statmine._model.encoding import TimeScale, as_numbers, level_name, level_names, match_levels
from statmine._model.intervals import as_intervals, distinct_breaks, equal_breaks, interval_codes
from statmine._model.recall import (
    MOST_VALUES,
    Recall,
    flag_option,
    single_option,
    vector_option,
    whole_option,
)
from statmine._model.row_wise import Constants, compare, numbers, one_column, texts, to_factor


def _cut(
    recall: Recall,
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: Any = False,
    right: Any = True,
    dig_lab: Any = 3,
    ordered_result: Any = False,
) -> pd.Series:
    values, given = numbers(x).to_numpy(), vector_option(breaks, "breaks", allow_infinite=True)
    if len(given) == 1:
        edges = recall(lambda: equal_breaks(values, given[0]))
    else:
        edges = distinct_breaks(np.sort(given))
    right, lowest = flag_option(right, "right"), flag_option(include_lowest, "include.lowest")
    codes = interval_codes(values, edges, right, lowest)
    if isinstance(labels, Constants) and len(labels) == 1 and labels[0] is False:
        return pd.Series(np.where(codes < 0, np.nan, codes + 1.0))
    intervals = as_intervals(
        codes,
        edges,
        None if labels is None else _distinct_names(labels, "labels"),
        right=right,
        include_lowest=lowest,
        dig_lab=single_option(dig_lab, "dig.lab"),
        ordered=flag_option(ordered_result, "ordered_result"),
    )
    return pd.Series(intervals)


def _distinct_names(values: Any, name: str) -> list[str]:
    names = [level_name(value) for value in values] if isinstance(values, Constants) else []
    if not names or len(set(names)) < len(names):
        raise InputError(f"`{name}` must be distinct constants, written with c().")
    return names


def _levels(x: pd.Series) -> tuple[str, ...]:
    return level_names(as_factor(x, "the variable").levels.tolist(), "the variable")


def _factor(
    recall: Recall, x: Any, levels: Any = None, labels: Any = None, *, ordered: Any = None
) -> pd.Series:
    values = to_factor(x).cat.remove_unused_categories()
    if levels is not None:
        named = values.cat.rename_categories(level_name)
        values = named.cat.set_categories(_distinct_names(levels, "levels"))
    elif labels is not None:
        known = recall(lambda: _levels(values))
        codes = match_levels(values, known, "the variable")
        values = pd.Series(pd.Categorical.from_codes(codes, known, values.cat.ordered))
    if labels is not None:
        names, found = _distinct_names(labels, "labels"), values.cat.categories
        if len(names) != len(found):
            raise InputError(f"`labels` must name each of the levels {listing(found)}.")
        values = values.cat.rename_categories(names)
    if ordered is None:
        return values
    return values.cat.as_ordered() if flag_option(ordered, "ordered") else values.cat.as_unordered()


def _ordered(recall: Recall, x: Any, levels: Any = None, labels: Any = None) -> pd.Series:
    return _factor(recall, x, levels, labels, ordered=True)


def _relevel(recall: Recall, x: Any, ref: Any) -> pd.Series:
    values, ref = to_factor(x), single_option(ref, "ref")
    if not recall.fitting:
        return values  # new data are matched by name, and need not hold the level
    if values.cat.ordered:
        raise InputError(
            "an ordered factor has no reference level. Use factor(x, ordered = FALSE)."
        )
    names, levels = _levels(values), values.cat.categories.tolist()
    if isinstance(ref, str) and level_name(ref) not in names:
        raise InputError(f"{ref!r} is not among the levels {listing(names)}.")
    by_name = isinstance(ref, str)
    first = names.index(level_name(ref)) if by_name else whole_option(ref, "ref", 1, len(names)) - 1
    return values.cat.reorder_categories([levels.pop(first), *levels])


def _interaction(
    recall: Recall, x: Any, *others: Any, drop: Any = False, sep: Any = ".", lex_order: Any = False
) -> pd.Series:
    parts = [to_factor(item) for item in (x, *others)]
    order = 1 if flag_option(lex_order, "lex.order") else -1  # from the slowest to vary
    levels = [_levels(part) for part in parts[::order]]
    if math.prod(map(len, levels)) > MOST_VALUES:
        raise InputError("there are over a million combinations. Cross fewer factors.")
    separator = str(single_option(sep, "sep"))
    names = [separator.join(cell[::order]) for cell in itertools.product(*levels)]
    if len(set(names)) < len(names):
        raise InputError("two combinations have the same name. Choose another `sep`.")
    codes, absent = np.zeros(len(x), np.intp), np.zeros(len(x), bool)
    for part, known in zip(parts[::order], levels, strict=True):
        codes, absent = codes * len(known) + part.array.codes, absent | (part.array.codes < 0)
    values = pd.Series(pd.Categorical.from_codes(np.where(absent, -1, codes), names))
    return values.cat.remove_unused_categories() if flag_option(drop, "drop") else values


def _positions(x: Any, levels: tuple[str, ...]) -> pd.Series:
    codes = match_levels(x, levels, "the variable")
    return pd.Series(np.where(codes < 0, np.nan, codes + 1.0))


def _as_numeric(recall: Recall, x: Any) -> pd.Series:
    kind = kind_of(x := one_column(x))
    if recall.known is not None or kind == "ordered" or TimeScale.of(x):
        known = recall(lambda: TimeScale.of(x) or _levels(x))
        if isinstance(known, TimeScale):
            return pd.Series(as_numbers(x, known, "the variable", allow_missing=True))
        return _positions(x, known)
    if kind == "factor":
        raise InputError(
            "R would return the factor's codes. For those, use as.numeric(ordered(f)); "
            "for the numbers that its labels spell, as.numeric(as.character(f))."
        )
    if kind == "text":
        values = pd.to_numeric(texts(x), errors="coerce")
        if len(wrong := x[values.isna() & x.notna()]):
            raise InputError(f"{listing(wrong.unique())} cannot be read as numbers. Recode them.")
        return numbers(values)
    return numbers(x)


def _as_columns(x: Any, y: Any) -> list[pd.Series]:
    size = max((len(item) for item in (x, y) if not isinstance(item, Constants)), default=1)
    return [
        pd.Series(item[0], range(size))
        if isinstance(item, Constants) and len(item) == 1
        else one_column(item)
        for item in (x, y)
    ]


def _order(test: Callable[..., Any], recall: Recall, x: Any, y: Any) -> Any:
    sides = _as_columns(x, y)
    ordered = [side for side in sides if kind_of(side) == "ordered"]
    if ordered or recall.known is not None:
        levels = recall(lambda: _levels(ordered[0]))
        sides = [_positions(side, levels) for side in sides]
    value = compare(test, *sides)
    constant = isinstance(x, Constants) and isinstance(y, Constants)
    return Constants(value.tolist()) if constant else value


def _is_in(recall: Recall, x: Any, table: Any) -> pd.Series:
    def learn() -> Constants:
        return Constants(one_column(table).unique().tolist())

    members = pd.Series(table if isinstance(table, Constants) else recall(learn), dtype=object)
    convert = numbers if is_numeric(one_column(x)) and is_numeric(members) else texts
    return convert(x).isin(convert(members))


_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
FACTOR_TERMS: dict[str, Callable[..., Any]] = {
    "cut": _cut,
    "factor": _factor,
    "ordered": _ordered,
    "relevel": _relevel,
    "interaction": _interaction,
    "as.numeric": _as_numeric,
    "as.integer": lambda recall, x: np.trunc(_as_numeric(recall, x)),
    **{name: partial(_order, test) for name, test in _ORDERS.items()},
    "%in%": _is_in,
}
