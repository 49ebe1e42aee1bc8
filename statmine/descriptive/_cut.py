"""Sort numbers into labelled intervals: R's cut."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_series
from statmine._core.options import check_flags
from statmine._model.intervals import as_intervals, distinct_breaks, equal_breaks, interval_codes
from statmine.descriptive._input import numbers


def given_breaks(breaks: Column) -> Floats:
    return distinct_breaks(np.sort(numbers(breaks, "`breaks`", allow_missing=False)))


def cut(
    x: Column,
    breaks: int | Column,
    *,
    labels: Sequence[Any] | bool | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> pd.Series:
    """The interval that holds each value, as a categorical with R's labels: R's ``cut``.

    Parameters
    ----------
    x
        Numbers. One that is outside the breaks becomes missing.
    breaks
        The breakpoints, or a number of equal intervals over the range.
    labels
        A name for each interval, or False for their positions, from 0.
    include_lowest
        Whether the outermost open end is closed too.
    right
        Whether intervals are closed on the right, or else on the left.
    dig_lab
        The least number of significant digits in a label.
    ordered_result
        Whether the categorical is ordered.

    Examples
    --------
    >>> cut([1, 5, 10], 3).tolist()
    ['(0.991,4]', '(4,7]', '(7,10]']
    """
    check_flags(include_lowest=include_lowest, right=right, ordered_result=ordered_result)
    column = as_series(x, "`x`")
    values = numbers(column)
    edges = given_breaks(breaks) if np.ndim(breaks) else equal_breaks(values, breaks)
    codes = interval_codes(values, edges, right, include_lowest)
    if labels is False:
        return pd.Series(
            pd.arrays.IntegerArray(codes.astype(int), codes < 0), column.index, name=column.name
        )
    factor = as_intervals(
        codes,
        edges,
        None if labels is True else labels,
        right=right,
        include_lowest=include_lowest,
        dig_lab=dig_lab,
        ordered=ordered_result,
    )
    return pd.Series(factor, column.index, name=column.name, copy=False)
