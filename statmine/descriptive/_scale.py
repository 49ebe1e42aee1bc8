"""Centre and scale columns."""

import math
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, listing
from statmine._core.magnitude import power_of_two
from statmine._core.shapes import is_table
from statmine.descriptive._input import Numbers, map_numbers, numbers, scored_frame
from statmine.descriptive._moments import moments_of


def scale(
    x: Column | Table, *, center: bool | float | Column = True, scale: bool | float | Column = True
) -> Numbers:
    """z-scores of a column, or of each column of a table: R's ``scale``.

    Missing values stay missing and are left out of the mean and the standard deviation. A constant
    column becomes NaN.

    Parameters
    ----------
    x
        A column or a table of numbers.
    center
        True subtracts the mean and False nothing; or give a number for each column. A Series or
        a dictionary is matched by name.
    scale
        True divides by the root mean square after centring, with divisor n - 1, and False by
        nothing; or give a number for each column. As in R, that is the standard deviation only
        if the mean was subtracted.

    Examples
    --------
    >>> scale([1, 2, None, 3]).tolist()
    [-1.0, 0.0, nan, 1.0]
    >>> scale([1, 2, 3], center=1, scale=False).tolist()
    [0.0, 1.0, 2.0]
    """
    names = scored_frame(x, "`x`").columns if is_table(x) else None
    centers, scales = _by_column(center, "center", names), _by_column(scale, "scale", names)

    def scaled(values: Floats) -> Floats:
        if not values.size:
            return values
        columns = map(_scaled, values.reshape(len(values), -1).T, centers, scales)
        return np.column_stack(list(columns)).reshape(values.shape)

    return map_numbers(x, scaled)


def _by_column(given: Any, name: str, columns: pd.Index | None) -> list[Any]:
    size = 1 if columns is None else len(columns)
    if isinstance(given, bool | np.bool_):
        return [bool(given)] * size
    if given is None or isinstance(given, str):
        raise InputError(f"`{name}` is {given!r}; give True, False or a number for each column.")
    given = pd.Series(given) if isinstance(given, dict) else given
    is_named = isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex)
    if is_named and columns is not None and not isinstance(columns, pd.RangeIndex):
        if len(absent := columns.difference(given.index)):
            raise InputError(f"`{name}` has no value for {listing(absent)}.")
        given = given if given.index.equals(columns) else given[columns]
    if len(values := numbers(given, f"`{name}`")) != size:
        raise InputError(
            f"`{name}` has {len(values):,} value(s), but `x` has {size:,} column(s). "
            "Give True, False or a number for each column."
        )
    return values.tolist()


def _scaled(values: Floats, center: bool | float, scale: bool | float) -> Floats:
    n, mean, sd, *_ = moments_of(values[~np.isnan(values)])
    origin = mean if center is True else float(center)
    divisor = 1.0 if scale is False else float(scale)
    if scale is True:
        offset = (mean - origin) * math.sqrt(n / max(n - 1, 1))
        divisor = math.hypot(sd if n > 1 else 0, offset)
    unit = power_of_two(abs(divisor)) if 0 < abs(divisor) < math.inf else 1.0
    with np.errstate(all="ignore"):
        return (values / unit - origin / unit) / (divisor / unit)
