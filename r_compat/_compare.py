"""Compare a port's value with R's, by label, and say where they differ."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.labels import LARGEST_EXACT_DOUBLE
from statmine._rformat.labels import label_texts

_MOST_REPORTED = 10
# What rounding leaves of a zero made from numbers near 1, unless it leaves exactly nothing.
_LEAST_NOISE, _MOST_NOISE = 1e-19, 1e-14
_SHARED_DIGITS = 1e-6


@dataclass(frozen=True)
class Tolerance:
    """Each value may differ from R's by ``atol + rtol * abs(R's value)``, for the reason given.

    `noise` is added where the difference can be rounding around zero. Unlike `atol`, it does not
    make all tiny numbers, such as p-values, equal.
    """

    rtol: float = 0.0
    atol: float = 0.0
    why: str = ""
    noise: float = 0.0

    def allowed(self, ours: Any, theirs: Any) -> Any:
        size = np.abs(theirs)
        allowed = self.atol + self.rtol * size
        if not self.noise:
            return allowed
        unit = size[np.isfinite(size)].max(initial=1)
        around_zero = (ours == 0) | (np.sign(ours.real) != np.sign(theirs.real))
        small = (np.abs(ours) >= _LEAST_NOISE) & (
            np.maximum(np.abs(ours), size) <= _MOST_NOISE * unit
        )
        is_noise = (size == 0) | ((size >= _LEAST_NOISE) & (around_zero | small))
        # A small difference of large numbers has lost digits, but not its leading ones.
        cancelled = (size >= _LEAST_NOISE) & (np.abs(ours - theirs) <= _SHARED_DIGITS * size)
        return allowed + self.noise * (is_noise | cancelled)


EXACT = Tolerance(why="must be identical")
CLOSED_FORM = Tolerance(rtol=1e-10, noise=1e-12, why="rounding only")


def assert_matches(
    actual: Any, expected: Any, tolerance: Tolerance = CLOSED_FORM, *, up_to_sign: bool = False
) -> None:
    """Raise AssertionError unless every value of `actual` is within tolerance of R's.

    Dictionaries, Series and DataFrames are matched by label, in any order; where either side has
    no labels, by position. Missing and infinite values must be in the same places, and ordered
    factors must have the same order. With `up_to_sign`, a vector, or each column of a matrix, may
    be the negative of R's.

    A whole statmine result is compared with the R object that it imitates, field by field. Each
    field has its own tolerance, unless one is given, and signs, the order of factors and the
    numbers of clusters are free.

    >>> assert_matches({"cuts": [0.1, 0.41873]}, {"cuts": [0.1, 0.41802]}, Tolerance(atol=1e-4))
    Traceback (most recent call last):
    AssertionError: value['cuts'][1]: Python 0.41873, R 0.41802
    difference 7.1e-04, allowed 1.0e-04; 1 of 2 values differs
    """
    __tracebackhide__ = True
    found = None
    if any(type(x).__module__.startswith(("statmine.", "r_compat.")) for x in (actual, expected)):
        from r_compat._port.judge import whole_differences  # the map takes a while to load

        found = whole_differences(actual, expected, None if tolerance is CLOSED_FORM else tolerance)
    if found is None:
        found = list(Comparison(tolerance, up_to_sign).differences(actual, expected, "value"))
    if len(found) > _MOST_REPORTED:
        found[_MOST_REPORTED:] = [f"... and {len(found) - _MOST_REPORTED} more"]
    if found:
        raise AssertionError("\n".join(found))


@dataclass(frozen=True)
class Comparison:
    tolerance: Tolerance
    up_to_sign: bool = False
    gaps: list[float] = field(default_factory=list)  # the largest in each array so far

    def differences(self, actual: Any, expected: Any, path: str) -> Iterator[str]:
        if isinstance(actual, Mapping) or isinstance(expected, Mapping):
            yield from self._mappings(actual, expected, path)
        elif _is_nested(actual) or _is_nested(expected):
            yield from self._lists(actual, expected, path)
        else:
            yield from self._arrays(actual, expected, path)

    def _mappings(self, actual: Any, expected: Any, path: str) -> Iterator[str]:
        if not (hasattr(actual, "keys") and hasattr(expected, "keys")):
            yield _unlike(actual, expected, path)
            return
        ours, theirs = map(_by_label, (actual, expected))
        yield from _unshared(list(ours), list(theirs), path)
        for key in filter(ours.__contains__, theirs):
            yield from self.differences(ours[key], theirs[key], f"{path}[{key!r}]")

    def _lists(self, actual: Any, expected: Any, path: str) -> Iterator[str]:
        if not all(isinstance(x, list | tuple | np.ndarray) for x in (actual, expected)):
            yield _unlike(actual, expected, path)
        elif len(actual) != len(expected):
            yield f"{path}: Python has {len(actual)} items, R {len(expected)}"
        else:
            for position, pair in enumerate(zip(actual, expected, strict=True)):
                yield from self.differences(*pair, f"{path}[{position}]")

    def _arrays(self, actual: Any, expected: Any, path: str) -> Iterator[str]:
        ours, theirs = _values(actual), _values(expected)
        our_axes, their_axes = _axes(actual, ours.ndim), _axes(expected, theirs.ndim)
        for axis, (mine, other) in enumerate(zip(our_axes, their_axes, strict=False)):
            if mine is None or other is None or mine == other:
                continue
            if unshared := list(_unshared(mine, other, path)):
                yield from unshared
                return
            if len(set(mine)) < len(mine) or len(mine) != len(other):
                yield f"{path}: repeated labels are in different orders: {mine} and {other}"
                return
            ours = ours.take(pd.Index(mine).get_indexer(other), axis)
        if ours.shape != theirs.shape:
            yield f"{path}: Python has shape {ours.shape}, R {theirs.shape}"
            return
        yield from _level_orders(actual, expected, path)
        labels = [other or mine for mine, other in zip(our_axes, their_axes, strict=True)]
        scalar = np.ndim(actual) == 0 and ours.size == 1
        yield from self._cells(ours, theirs, path, [] if scalar else labels)

    def _cells(self, ours: Any, theirs: Any, path: str, labels: list[Any]) -> Iterator[str]:
        (x, x_is_number), (y, y_is_number) = _numbers(ours), _numbers(theirs)
        signs = np.ones(x.shape, int)
        if self.up_to_sign:
            signs *= np.where(np.nansum((x * y.conj()).real, axis=0) < 0, -1, 1)
            x = x * signs
        x_missing, y_missing = pd.isna(ours), pd.isna(theirs)
        finite = np.isfinite(x) & np.isfinite(y)
        with np.errstate(invalid="ignore", over="ignore"):
            gap = np.abs(x - y)
            for cell in map(tuple, np.argwhere(finite & (np.abs(y) >= LARGEST_EXACT_DOUBLE))):
                gap[cell] = _exact_gap(ours.item(cell), theirs.item(cell), int(signs[cell]))
            allowed = self.tolerance.allowed(x, y)
            same = np.where(finite, gap <= allowed, x == y) | (x_missing & y_missing)
            excess = np.where(finite, gap - allowed, np.inf)
        other = ~(x_is_number | y_is_number | x_missing | y_missing)
        if other.any():
            same[other] = ours[other] == theirs[other]
        self.gaps.append(float(gap[finite].max(initial=0)))
        if same.all():
            return
        worst = np.unravel_index(np.argmax(np.where(same, -np.inf, excess)), same.shape)
        place = [repr(axis[i]) if axis else str(i) for axis, i in zip(labels, worst, strict=False)]
        where = f"{path}[{', '.join(place)}]" if place else path
        wrong = int((~same).sum())
        size = ""
        if finite[worst]:
            why = f" ({self.tolerance.why})" if self.tolerance.why else ""
            size = f"difference {gap[worst]:.1e}, allowed {allowed[worst]:.1e}{why}; "
        yield (
            f"{where}: Python {ours.item(worst)!r}, R {theirs.item(worst)!r}\n"
            f"{size}{wrong} of {same.size} values differ{'s' if wrong == 1 else ''}"
        )


def _texts(labels: Any) -> list[str]:
    """As the labels would be spelled on their way to R."""
    return ["NA" if text is None else text for text in label_texts(labels)]


def _by_label(items: Any) -> dict[str, Any]:
    return dict(zip(_texts(items.keys()), (item for _, item in items.items()), strict=True))


def _is_nested(value: Any) -> bool:
    if not isinstance(value, list | tuple):
        return False
    return any(pd.api.types.is_list_like(item) for item in value)


def _exact_gap(ours: Any, theirs: Any, sign: int) -> float:
    """Doubles cannot tell large integers apart."""
    x, y = (value if isinstance(value, complex) else int(value) for value in (ours, theirs))
    return min(abs(sign * x - y), sys.float_info.max)


def _level_orders(actual: Any, expected: Any, path: str) -> Iterator[str]:
    """Values alone do not show a factor's order."""
    if isinstance(actual, pd.DataFrame) and isinstance(expected, pd.DataFrame):
        ours, theirs = map(_by_label, (actual, expected))
        for name in filter(ours.__contains__, theirs):
            yield from _level_orders(ours[name], theirs[name], f"{path}[{name!r}]")
        return
    types: list[Any] = [getattr(value, "dtype", None) for value in (actual, expected)]
    if all(isinstance(t, pd.CategoricalDtype) for t in types) and any(t.ordered for t in types):
        mine, other = (_texts(t.categories) for t in types)
        if mine != other:
            yield f"{path}: the ordered levels are {mine} in Python, {other} in R"


def _values(value: Any) -> Any:
    """An array that changes no value, as a common type of mixed columns or items would."""
    if isinstance(value, list | tuple | bytes):
        return np.atleast_1d(np.array(value, object))
    if isinstance(value, pd.DataFrame):
        if len(types := set(value.dtypes)) > 1 or not all(isinstance(t, np.dtype) for t in types):
            value = value.astype(object)
    elif isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(object), np.nan)
    elif isinstance(getattr(value, "dtype", None), pd.api.extensions.ExtensionDtype):
        value = value.astype(object)
    array = np.atleast_1d(np.asarray(value))
    if array.dtype.kind in "Mm":  # NumPy's own are counts of some unit
        return np.asarray(pd.Index(array.ravel()), object).reshape(array.shape)
    return array


def _axes(value: Any, ndim: int) -> list[list[str] | None]:
    """The labels of each axis as text, which is how R keeps them; 0, 1, 2, ... are no labels."""
    if not isinstance(value, pd.Series | pd.DataFrame):
        return [None] * ndim
    unlabelled = [isinstance(axis, pd.RangeIndex) and axis.start == 0 for axis in value.axes]
    return [
        None if plain else _texts(axis) for axis, plain in zip(value.axes, unlabelled, strict=True)
    ]


def _numbers(values: Any) -> tuple[Any, Any]:
    """The values as numbers, NaN where they are none, and where they are numbers."""
    if values.dtype.kind in "biufc":
        return values.astype(np.result_type(values, float)), np.ones(values.shape, bool)
    numeric = int | float | complex | np.number | np.bool_
    found = [isinstance(x, numeric) and not isinstance(x, np.timedelta64) for x in values.flat]
    is_number = np.array(found, bool).reshape(values.shape)
    is_complex = any(isinstance(value, complex) for value in values.flat)
    numbers = np.full(values.shape, np.nan, complex if is_complex else float)
    numbers[is_number] = values[is_number]
    return numbers, is_number


def _unshared(ours: list[str], theirs: list[str], path: str) -> Iterator[str]:
    for side, labels, others in (("Python", ours, set(theirs)), ("R", theirs, set(ours))):
        if extra := [label for label in labels if label not in others]:
            yield f"{path}: only {side} has {extra[:_MOST_REPORTED]}"


def _unlike(actual: Any, expected: Any, path: str) -> str:
    return f"{path}: Python has a {type(actual).__name__}, R a {type(expected).__name__}"
