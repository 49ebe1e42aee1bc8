"""Tukey's fences."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, as_floats, as_frame, check_size, column_label
from statmine._core.errors import InputError
from statmine._core.options import check_number
from statmine.descriptive import fivenum, quantile
from statmine.outliers._result import Outliers


def fences(data: Table, *, k: float = 1.5, type: int | None = None) -> Outliers:
    """The rows with a value more than `k` interquartile ranges outside its column's quartiles.

    A row's score is the largest such distance among its known values, and `details` has each
    column's quartiles and fences.

    Parameters
    ----------
    data
        A column or a table of numbers.
    k
        The fences' distance from the quartiles.
    type
        That of ``quantile``; by default the quartiles are the hinges of R's ``boxplot``.

    Examples
    --------
    >>> fences([1, 2, 3, 4, 50]).rows.tolist()
    [4]
    """
    k, table = check_number(k, "k", 0), as_frame(data)
    check_size(table)
    scores, flags, details = np.full(len(table), np.nan), np.zeros(len(table), bool), []
    for name, column in table.items():
        values = as_floats(column, column_label(name), allow_missing=True, allow_infinite=True)
        first, third = quartiles(values, type)
        if not np.isfinite(third - first):
            raise InputError(f"{column_label(name)} has too few finite values for quartiles.")
        lower, upper = first - k * (third - first), third + k * (third - first)
        outside = (values < lower) | (values > upper)
        beyond = np.maximum(np.maximum(first - values, values - third), 0)
        with np.errstate(divide="ignore"):
            np.divide(beyond, third - first, out=beyond, where=beyond > 0)
        scores, flags = np.fmax(scores, beyond), flags | outside
        details.append([first, third, lower, upper, np.count_nonzero(outside)])
    summary = pd.DataFrame(details, table.columns, ["q1", "q3", "lower", "upper", "n_outliers"])
    return Outliers.of(("Fences", "IQRs beyond a quartile"), table.index, scores, k, summary, flags)


def quartiles(values: Floats, type: int | None = None) -> list[float]:
    if type is None:
        return fivenum(values)[[1, 3]].tolist()
    return np.asarray(quantile(values, [0.25, 0.75], type=type, na_rm=True)).tolist()
