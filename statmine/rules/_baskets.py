"""Read each form of baskets as a sparse matrix, its items and its row labels."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from statmine._core.columns import (
    Factor,
    Flags,
    Floats,
    Integers,
    as_factor,
    as_floats,
    check_size,
    column_label,
    is_numeric,
    plain_array,
    refuse_missing_rows,
    rows_where,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import as_list
from statmine._model.encoding import level_name

_Parts = tuple[sparse.csc_array, Iterable[Any], pd.Index]


def _incidence(rows: Integers, items: Factor, n_rows: int) -> sparse.csc_array:
    held = items.codes >= 0
    cells = rows[held].astype(np.int32), items.codes[held].astype(np.int32)
    return sparse.csc_array((np.ones(len(cells[0]), bool), cells), (n_rows, len(items.levels)))


def from_baskets(baskets: pd.Series) -> _Parts:
    contents = baskets.tolist()
    if not all(issubclass(t, list | tuple | set | frozenset) for t in set(map(type, contents))):
        single = ~np.fromiter(map(pd.api.types.is_list_like, contents), bool)
        if single.any():
            raise InputError(
                f"`data` has a single value in {rows_where(single, baskets.index)}, where a list "
                "of items is needed. Split text first, as in `data.str.split(',')`."
            )
    sizes = np.fromiter(map(len, contents), np.intp, len(contents))
    listed = np.fromiter(chain.from_iterable(contents), object, sizes.sum())
    try:
        codes, distinct = pd.factorize(listed)
    except TypeError as error:
        raise InputError(f"The items of `data` must be text or numbers: {error}.") from error
    names = as_factor(pd.Series(distinct).infer_objects(), "`data`")
    if len(sizes) and sizes.min() == sizes.max() > 2 and set(names.levels) <= {0, 1}:
        raise InputError("`data` looks like rows of a one-hot matrix. Pass `numpy.array(data)`.")
    items = Factor(np.append(names.codes, -1)[codes], names.levels, ordered=False)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return _incidence(rows, items, len(sizes)), items.levels.tolist(), baskets.index


def from_long(table: pd.DataFrame, cols: Sequence[Hashable] | None) -> _Parts:
    names = as_list(table.columns[:2] if cols is None else cols)
    if len(names) != 2 or not all(name in table.columns for name in names):
        raise InputError(
            f"`cols` must name the basket and the item among the columns {listing(table.columns)}."
        )
    rows, index = pd.factorize(table[names[0]])
    refuse_missing_rows(rows < 0, table.index, column_label(names[0]), "Drop those rows.")
    items = as_factor(table[names[1]], column_label(names[1]))
    return _incidence(rows, items, len(index)), items.levels.tolist(), index


def from_matrix(data: Any) -> _Parts:
    data = data if sparse.issparse(data) else plain_array(data)
    if data.ndim != 2 or data.dtype.kind not in "biuf":
        raise InputError("A matrix of baskets must be one-hot. For levels, pass a DataFrame.")
    matrix = sparse.csc_array(data, copy=True)
    matrix.sum_duplicates()
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    if (odd := matrix.data != 1).any():
        raise InputError(
            f"A matrix of baskets must hold 0 and 1, but it has {listing(matrix.data[odd][:2])}. "
            "For quantities, pass `data > 0`."
        )
    return matrix.astype(bool), range(matrix.shape[1]), pd.RangeIndex(matrix.shape[0])


def from_table(table: pd.DataFrame) -> _Parts:
    check_size(table, rows=0)
    holders, items, cut_names = [], [], []
    for name, column in table.items():
        label = column_label(name)
        if is_numeric(column):
            if (held := _as_flags(column, label)) is not None:
                holders.append(np.flatnonzero(held))
                items.append(name)
                continue
            column = _thirds(as_floats(column, label, allow_missing=True))
            cut_names.append(name)
        factor = as_factor(column, label)
        block = _incidence(np.arange(len(table)), factor, len(table))
        holders += [block.indices[start:stop] for start, stop in pairwise(block.indptr)]
        items += [f"{name}={level_name(level)}" for level in factor.levels.tolist()]
    if cut_names:
        warn(
            f"The numbers in {listing(cut_names)} were cut into thirds. To choose the items, make "
            "them categorical or logical; for a row per purchase, pass `format='long'`."
        )
    return _from_holders(holders, len(table)), items, table.index


def _as_flags(column: pd.Series, label: str) -> Flags | None:
    """Which rows hold the item, if the column is logical or has only 0 and 1."""
    if column.dtype == np.bool_:
        return column.to_numpy()
    values = as_floats(column, label, allow_missing=True)
    return values == 1 if ((values == 0) | (values == 1) | np.isnan(values)).all() else None


def _from_holders(holders: Sequence[Integers], n_rows: int) -> sparse.csc_array:
    """From each item's list of rows."""
    rows = np.concatenate([np.empty(0, np.int32), *holders], dtype=np.int32)
    starts = np.cumsum([0, *map(len, holders)])
    starts = starts.astype(np.int32) if len(rows) < 2**31 else starts
    return sparse.csc_array((np.ones(len(rows), bool), rows, starts), (n_rows, len(holders)))


def _thirds(values: Floats) -> pd.Series:
    from statmine.descriptive import cut, quantile

    breaks = np.unique(quantile(values, np.linspace(0, 1, 4), na_rm=True))
    if len(breaks) == 1:
        return pd.Series(values)
    return cut(values, breaks, right=False, include_lowest=True)
