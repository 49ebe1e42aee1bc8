"""psych's table of descriptive statistics."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    Table,
    as_floats,
    column_label,
    is_numeric,
    kind_of,
    numbers_remedy,
)
from statmine._core.errors import listing, warn
from statmine._core.options import check_flags, check_integer, check_number
from statmine._core.threads import map_threads, spans
from statmine.descriptive._groups import group_rows
from statmine.descriptive._input import scored_frame
from statmine.descriptive._moments import moments_of, trimmed_mean_of
from statmine.descriptive._order import MAD_CONSTANT, iqr_of, median_distance, quantile_of
from statmine.descriptive._statistics import check_probabilities

_NAMES = ["mean", "sd", "median", "trimmed", "mad", "min", "max", "range", "skew", "kurtosis", "se"]
_MOST_POINTS = 11  # of a rating scale
_ROWS_SEEN = 1000
_CELLS = 1 << 18  # of one task


def describe(
    data: Table | Column,
    *,
    by: Any = None,
    na_rm: bool = True,
    trim: float = 0.1,
    type: int = 3,
    quant: Sequence[float] = (),
    iqr: bool = False,
) -> pd.DataFrame:
    """A row of statistics for each column: ``psych::describe`` and ``psych::describeBy``.

    Logicals count as 0 and 1, and ordered categoricals with numeric levels as those numbers. Other
    categories, text and dates get only `n`, where psych would average their codes. If they look
    like ratings, a warning gives the line that scores them.

    Parameters
    ----------
    data
        A table or a column. `n` counts the values that are not missing.
    by
        A column or a table of groups, or the names of columns. It adds outer levels to the index.
    na_rm
        If False, a row with any missing value is dropped from every column, as in psych.
    trim
        The share cut from each end for the trimmed mean.
    type
        As in `skewness`.
    quant
        Probabilities whose quantiles are added.
    iqr
        Whether to add the interquartile range.

    Examples
    --------
    >>> describe({"x": [1, 2, 3, 4, 10]})[["n", "mean", "mad", "skew"]]
       n  mean     mad      skew
    x  5   4.0  1.4826  0.814587
    """
    check_flags(na_rm=na_rm, iqr=iqr)
    trim, type = check_number(trim, "trim", 0, 1), check_integer(type, "type", 1, 3)
    probabilities = check_probabilities(quant, "`quant`") if np.size(quant) else []
    frame = scored_frame(data, "`data`")
    rows: slice | Integers = slice(None)
    starts: Integers = np.zeros(1, np.int64)
    index = frame.columns
    if by is not None:
        frame, labels, rows, starts = group_rows(frame, by)
        index = _nested_index(labels, frame.columns)
    _warn_of_ratings(frame)
    incomplete = False if na_rm else frame.isna().any(axis="columns").to_numpy()[rows]
    names = ["n", *_NAMES, *["IQR"] * bool(iqr), *(f"Q{p:.15g}" for p in probabilities)]
    cells = np.full((len(names), frame.shape[1], len(starts)), np.nan)
    given = [column for _, column in frame.items()]
    are_numeric = np.array([is_numeric(column) for column in given], bool)

    def describe_columns(span: tuple[int, int]) -> None:
        values = np.array([_values(given[j], are_numeric[j])[rows] for j in range(*span)])
        absent = np.isnan(values) if na_rm else np.broadcast_to(incomplete, values.shape)
        ends = np.append(np.arange(len(values))[:, None] * values.shape[1] + starts, values.size)
        sizes = np.diff(ends - np.searchsorted(np.flatnonzero(absent), ends))
        found = np.empty((len(names), len(sizes)))
        for samples, ordered in _sorted_by_size(values[~absent], sizes):
            extras = [iqr_of(ordered)] if iqr else []
            extras += [quantile_of(ordered, p) for p in probabilities]
            found[:, samples] = [sizes[samples], *_statistics(ordered, trim, type), *extras]
        cells[:, slice(*span)] = found.reshape(len(names), len(values), len(starts))

    map_threads(describe_columns, spans(len(given), _CELLS // max(len(frame), 1)))
    cells[1:, ~are_numeric] = np.nan
    columns = dict(zip(names, cells.transpose(0, 2, 1).reshape(len(names), -1), strict=True))
    positions = np.tile(np.arange(1, frame.shape[1] + 1), len(starts))
    return pd.DataFrame({"vars": positions, **columns, "n": columns["n"].astype(int)}, index)


def _values(column: pd.Series, numeric: bool) -> Floats:
    """Of labels, only whether they are missing."""
    if not numeric:
        return np.where(column.isna(), np.nan, 0.0)
    return as_floats(column, column_label(column.name), allow_missing=True, allow_infinite=True)


def _sorted_by_size(values: Floats, sizes: Integers) -> Iterator[tuple[Integers, Floats]]:
    """Consecutive samples of these sizes: the places of those of one size, and a row for each."""
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes):
        groups = np.flatnonzero(sizes == size)
        if len(groups) == len(sizes):
            samples = values.reshape(len(groups), size)
        else:
            samples = sliding_window_view(values, size)[starts[groups]]
        samples.sort()
        yield groups, samples


def _warn_of_ratings(frame: pd.DataFrame) -> None:
    """Several columns with ordered or shared labels, or a table of nothing but labels."""
    labelled = {
        name: frame[name]
        for name, dtype in frame.dtypes.items()
        if dtype.kind == "O" and kind_of(frame[name]) in {"text", "factor", "ordered"}
    }
    seen = {name: set(column.iloc[:_ROWS_SEEN].dropna()) for name, column in labelled.items()}
    uses = Counter(label for labels in seen.values() for label in labels)
    ordered = {name for name, column in labelled.items() if kind_of(column) == "ordered"}
    ratings = [
        name
        for name in labelled
        if (name in ordered and len(ordered) > 1)
        or (len(labelled) == frame.shape[1] and seen[name])
        or (len(seen[name]) <= _MOST_POINTS and sum(uses[x] > 1 for x in seen[name]) > 1)
    ]
    if ratings:
        remedy = numbers_remedy(frame[ratings[0]])
        warn(f"Only `n` is given for the labels in {listing(ratings)}. {remedy}")


@np.errstate(all="ignore")
def _statistics(ordered: Floats, trim: float, type: int) -> list[Floats]:
    moments = moments_of(ordered)
    low, median, high = (quantile_of(ordered, p) for p in (0, 0.5, 1))
    return [
        moments.mean,
        moments.sd,
        median,
        trimmed_mean_of(ordered, trim),
        MAD_CONSTANT * median_distance(ordered, median),
        low,
        high,
        high - low,
        moments.skewness(type),
        moments.kurtosis(type),
        moments.sd / math.sqrt(max(moments.n, 1)),
    ]


def _nested_index(groups: pd.Index, columns: pd.Index) -> pd.Index:
    outer = [groups.get_level_values(i).repeat(len(columns)) for i in range(groups.nlevels)]
    inner = np.tile(columns.to_numpy(), len(groups))
    return pd.MultiIndex.from_arrays([*outer, inner], names=[*groups.names, "variable"])
