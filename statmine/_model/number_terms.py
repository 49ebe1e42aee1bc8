"""A formula's functions of numbers that take options, or look at a whole column."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, as_floats
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_number
from statmine._model.bases import Polynomials, b_splines, natural_splines, spline_knots
from statmine._model.recall import (
    MOST_VALUES,
    Recall,
    flag_option,
    single_option,
    vector_option,
    whole_option,
)
from statmine._model.rounding import round_to, signif_to
from statmine._model.row_wise import Constants, numbers, one_column
from statmine._model.syntax import Name

_MOST_COLUMNS = 1_000


def _finite(x: Any) -> Floats:
    return as_floats(one_column(x), "the variable", allow_missing=True)


def _present(values: Floats) -> Floats:
    if not len(present := values[~np.isnan(values)]):
        raise InputError("the variable has no values.")
    return present


def _numbered(matrix: Floats) -> pd.DataFrame:
    return pd.DataFrame(matrix, columns=[str(j + 1) for j in range(matrix.shape[1])], copy=False)


def _combine(recall: Recall, *items: Any) -> Constants:
    if not all(isinstance(item, Constants) for item in items):
        raise InputError("each item must be a constant. To bind columns, use cbind().")
    return Constants(itertools.chain(*items))


def _seq(recall: Recall, start: Any, to: Any, by: Any = None, *, length_out: Any = None) -> Any:
    first, last = (check_number(single_option(end, "from, to"), "from, to") for end in (start, to))
    if length_out is not None and by is None:
        count = whole_option(length_out, "length.out", 1, MOST_VALUES)
        return Constants(np.linspace(first, last, count).tolist())
    step = (
        math.copysign(1, last - first)
        if by is None
        else check_number(single_option(by, "by"), "by")
    )
    if length_out is not None or not step or not 0 <= (last - first) / step <= MOST_VALUES:
        raise InputError(f"the steps must lead from {first:g} to {last:g}, in at most a million.")
    values = first + step * np.arange(int((last - first) / step + 1e-10) + 1)
    return Constants(values.clip(min(first, last), max(first, last)).tolist())


def _statistic(function: Callable[..., Any], recall: Recall, x: Any, *, na_rm: Any = False) -> Any:
    def learn() -> Constants:
        values = numbers(x).to_numpy()
        if not flag_option(na_rm, "na.rm") and np.isnan(values).any():
            raise InputError("the variable has missing values. Add na.rm = TRUE.")
        return Constants(np.ravel(function(_present(values))).tolist())

    return recall(learn)


def _quantile(recall: Recall, x: Any, probs: Any = None, *, na_rm: Any = False) -> Constants:
    shares = np.linspace(0, 1, 5) if probs is None else vector_option(probs, "probs")
    if ((shares < 0) | (shares > 1)).any():
        raise InputError("`probs` must lie from 0 to 1.")
    return _statistic(partial(np.quantile, q=shares), recall, x, na_rm=na_rm)


def _sd(values: Floats) -> float:
    return values.std(ddof=1) if len(values) > 1 else np.nan


def _scale(recall: Recall, x: Any, center: Any = True, scale: Any = True) -> Any:
    table = x if isinstance(x, pd.DataFrame) else one_column(x).to_frame("")
    columns = [_finite(column) for _, column in table.items()]
    center, scale = single_option(center, "center"), single_option(scale, "scale")

    def learn(values: Floats) -> tuple[float, float]:
        shift = (
            center * values.mean() if isinstance(center, bool) else check_number(center, "center")
        )
        if not isinstance(scale, bool):
            return shift, check_number(scale, "scale")
        return shift, np.hypot.reduce(values - shift) / max(
            len(values) - 1, 1
        ) ** 0.5 if scale else 1

    shifts, sizes = np.array(recall(lambda: [learn(_present(values)) for values in columns])).T
    if not sizes.all():
        raise InputError("the variable is constant, so it cannot be scaled. Leave it out.")
    scaled = pd.DataFrame((np.array(columns).T - shifts) / sizes, columns=table.columns)
    return scaled if isinstance(x, pd.DataFrame) else scaled[""]


def _poly(recall: Recall, x: Any, *others: Any, degree: Any = None, raw: Any = False) -> Any:
    if degree is None and len(others) == 1 and isinstance(others[0], Constants):
        degree, others = others[0], ()
    degree = whole_option(1 if degree is None else degree, "degree", 1, _MOST_COLUMNS)
    given = [column for _, column in x.items()] if isinstance(x, pd.DataFrame) else [x]
    columns = [_finite(column) for column in (*given, *others)]
    if math.comb(degree + len(columns), degree) > _MOST_COLUMNS + 1:
        raise InputError(f"there would be over {_MOST_COLUMNS:,} columns. Lower the degree.")
    if flag_option(raw, "raw"):
        bases = [values[:, None] ** np.arange(1, degree + 1) for values in columns]
    else:
        fits = recall(lambda: [Polynomials.of(_present(values), degree) for values in columns])
        bases = [fit.at(values) for fit, values in zip(fits, columns, strict=True)]
    products: dict[tuple[int, ...], Any] = {(): 1.0}
    for basis in bases:
        products = {
            (*powers, power): product * basis[:, power - 1] if power else product
            for power in range(degree + 1)
            for powers, product in products.items()
            if sum(powers) + power <= degree
        }
    return pd.DataFrame({".".join(map(str, k)): v for k, v in products.items() if any(k)})


def _mesh(x: Floats, df: Any, knots: Any, boundary: Any, least: int) -> tuple[Floats, Floats]:
    """A spline's inner and boundary knots. It has `least` columns without inner ones."""
    x = _present(x)
    ends = np.sort(
        [x.min(), x.max()] if boundary is None else vector_option(boundary, "Boundary.knots")
    )
    if len(ends) != 2 or ends[0] == ends[1]:
        raise InputError("a spline needs two distinct boundary knots, or a variable that varies.")
    if knots is None:
        count = 0 if df is None else whole_option(df, "df", least, _MOST_COLUMNS) - least
        return spline_knots(x, count, ends), ends
    inner = np.sort(vector_option(knots, "knots"))
    if df is not None and whole_option(df, "df") != least + len(inner):
        raise InputError(f"these knots give {least + len(inner)} columns. Leave out `df`.")
    if ((inner <= ends[0]) | (inner >= ends[1])).any():
        raise InputError(f"`knots` must lie between the boundaries, {listing(ends.tolist())}.")
    return inner, ends


def _ns(
    recall: Recall,
    x: Any,
    df: Any = None,
    knots: Any = None,
    intercept: Any = False,
    boundary_knots: Any = None,
) -> pd.DataFrame:
    values, intercept = _finite(x), flag_option(intercept, "intercept")
    inner, ends = recall(lambda: _mesh(values, df, knots, boundary_knots, 1 + intercept))
    return _numbered(natural_splines(values, inner, ends, intercept))


def _bs(
    recall: Recall,
    x: Any,
    df: Any = None,
    knots: Any = None,
    degree: Any = 3,
    intercept: Any = False,
    boundary_knots: Any = None,
) -> pd.DataFrame:
    values, intercept = _finite(x), flag_option(intercept, "intercept")
    degree = whole_option(degree, "degree", 1, 50)
    inner, ends = recall(lambda: _mesh(values, df, knots, boundary_knots, degree + intercept))
    if ((values < ends[0]) | (values > ends[1])).any():
        warn(f"bs() extrapolates a polynomial beyond its boundary knots, {listing(ends.tolist())}.")
    return _numbered(b_splines(values, inner, ends, degree)[:, 0 if intercept else 1 :])


def _cbind(recall: Recall, /, *parts: Any, **named: Any) -> pd.DataFrame:
    plain = [item.name if isinstance(item, Name) else "" for item in recall.call.arguments]
    columns: list[tuple[str, pd.Series]] = []
    for name, part in zip([*plain, *named], [*parts, *named.values()], strict=True):
        columns += part.items() if isinstance(part, pd.DataFrame) else [(name, part)]
    if not columns:
        raise InputError("there is no column to bind.")
    table = _numbered(np.array([numbers(column) for _, column in columns]).T)
    names = [name for name, _ in columns]
    return table.set_axis(names, axis="columns") if any(names) else table


def _rounded(function: Callable[..., Floats], default: int) -> Callable[..., Any]:
    def rounded(recall: Recall, x: Any, digits: Any = default) -> Any:
        constant = isinstance(x, Constants)
        values = numbers(pd.Series(x) if constant else x).to_numpy()
        result = pd.Series(function(values, whole_option(digits, "digits")))
        return Constants(result.tolist()) if constant else result

    return rounded


_STATISTICS: dict[str, Any] = {
    "mean": np.mean,
    "median": np.median,
    "sd": _sd,
    "min": np.min,
    "max": np.max,
}
NUMBER_TERMS: dict[str, Callable[..., Any]] = {
    "c": _combine,
    ":": _seq,
    "seq": _seq,
    **{name: partial(_statistic, function) for name, function in _STATISTICS.items()},
    "quantile": _quantile,
    "scale": _scale,
    "poly": _poly,
    "ns": _ns,
    "bs": _bs,
    "cbind": _cbind,
    "round": _rounded(round_to, 0),
    "signif": _rounded(signif_to, 6),
}
