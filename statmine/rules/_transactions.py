"""Baskets in any usual form, as one sparse matrix."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from statmine._core.columns import (
    Column,
    Factor,
    Flags,
    Floats,
    Integers,
    as_factor,
    as_floats,
    as_frame,
    as_series,
    column_label,
    is_numeric,
    plain_array,
    refuse_missing_rows,
    rows_where,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import as_list, check_choice, check_integer
from statmine._core.plotting import axes_or_new, literal
from statmine._core.r_functions import level_name
from statmine._core.result import Result, frozen
from statmine._core.shapes import has_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Transactions(Result):
    """`matrix` has a row for each basket in `index`, and a column for each of the `items`."""

    matrix: sparse.csc_array
    items: pd.Index
    index: pd.Index

    def __len__(self) -> int:
        return len(self.index)

    def item_frequency(self) -> pd.Series:
        """The share of baskets that hold each item."""
        return pd.Series(np.diff(self.matrix.indptr) / len(self), self.items, name="support")

    def to_frame(self) -> pd.DataFrame:
        """The long table: a row for each item of each basket."""
        cells = self.matrix.tocsr().tocoo()
        return pd.DataFrame({"basket": self.index[cells.row], "item": self.items[cells.col]})

    def plot(self, ax: "Axes | None" = None, *, top_n: int = 20) -> "Axes":
        """The support of the most frequent items."""
        top = self.item_frequency().nlargest(check_integer(top_n, "top_n", 1))[::-1]
        ax = axes_or_new(ax, (6.4, 1 + len(top) / 4.5))
        ax.barh(range(len(top)), top, tick_label=list(map(literal, top.index)))
        ax.set_xlabel("Support")
        return ax

    def _text(self) -> str:
        return (
            f"transactions in sparse format with\n {len(self)} transactions (rows) and\n"
            f" {len(self.items)} items (columns)"
        )

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._text(), self.item_frequency().sort_values(ascending=False).to_frame()]


def transactions(
    data: Any,
    *,
    format: str = "wide",
    cols: Sequence[Hashable] | None = None,
    item_labels: Column | None = None,
) -> Transactions:
    """Prepare baskets for `apriori`, as ``arules::transactions`` does.

    `data` is one of:

    - a list or a Series of baskets, each a list or a set of items;
    - a one-hot array or a SciPy sparse matrix, whose columns `item_labels` names;
    - a table, in which a logical or 0/1 column is an item, a factor gives an item "name=level"
      for each level, and other numbers are cut into thirds, with a warning;
    - with `format="long"`, a table whose `cols`, by default the first two, are basket and item.

    A missing value is no item, and an item counts once in a basket.

    >>> transactions([["milk", "bread"], ["milk"]]).item_frequency().to_dict()
    {'bread': 0.5, 'milk': 1.0}
    """
    if isinstance(data, Transactions):
        return data
    if check_choice(format, "format", ("wide", "long")) == "long" or cols is not None:
        matrix, items, index = _from_long(as_frame(data), cols)
    elif sparse.issparse(data) or (isinstance(data, np.ndarray) and data.ndim == 2):
        matrix, items, index = _from_matrix(data)
    elif has_columns(data):
        matrix, items, index = _from_table(as_frame(data))
    else:
        matrix, items, index = _from_baskets(as_series(data, "`data`"))
    if not len(index):
        raise InputError("`data` has no baskets.")
    if item_labels is not None:
        items = as_series(item_labels, "`item_labels`").tolist()
    labels = pd.Index([level_name(item) for item in items], dtype=str)
    if len(labels) != matrix.shape[1]:
        raise InputError(f"`item_labels` has {len(labels):,} names for {matrix.shape[1]:,} items.")
    if not labels.is_unique:
        repeated = labels[labels.duplicated()].unique()
        raise InputError(f"Several items are called {listing(repeated)}. Rename them.")
    return Transactions(matrix, labels, index)


_Parts = tuple[sparse.csc_array, Iterable[Any], pd.Index]


def _incidence(rows: Integers, items: Factor, n_rows: int) -> sparse.csc_array:
    held = items.codes >= 0
    cells = rows[held].astype(np.int32), items.codes[held].astype(np.int32)
    return sparse.csc_array((np.ones(len(cells[0]), bool), cells), (n_rows, len(items.levels)))


def _from_baskets(baskets: pd.Series) -> _Parts:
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


def _from_long(table: pd.DataFrame, cols: Sequence[Hashable] | None) -> _Parts:
    names = as_list(table.columns[:2] if cols is None else cols)
    if len(names) != 2 or not all(name in table.columns for name in names):
        raise InputError(
            f"`cols` must name the basket and the item among the columns {listing(table.columns)}."
        )
    rows, index = pd.factorize(table[names[0]])
    refuse_missing_rows(rows < 0, table.index, column_label(names[0]), "Drop those rows.")
    items = as_factor(table[names[1]], column_label(names[1]))
    return _incidence(rows, items, len(index)), items.levels.tolist(), index


def _from_matrix(data: Any) -> _Parts:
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


def _from_table(table: pd.DataFrame) -> _Parts:
    rows, blocks, items, cut_names = np.arange(len(table)), [], [], []
    for name, column in table.items():
        label = column_label(name)
        if is_numeric(column):
            values = as_floats(column, label, allow_missing=True)
            if ((values == 0) | (values == 1) | np.isnan(values)).all():
                blocks.append(_single_item(values == 1))
                items.append(name)
                continue
            column = _thirds(values)
            cut_names.append(name)
        factor = as_factor(column, label)
        blocks.append(_incidence(rows, factor, len(table)))
        items += [f"{name}={level_name(level)}" for level in factor.levels.tolist()]
    if not blocks:
        raise InputError("`data` has no columns.")
    if cut_names:
        warn(
            f"The numbers in {listing(cut_names)} were cut into thirds. To choose the items, make "
            "them categorical or logical; for a row per purchase, pass `format='long'`."
        )
    return sparse.hstack(blocks, format="csc"), items, table.index


def _single_item(held: Flags) -> sparse.csc_array:
    rows = np.flatnonzero(held).astype(np.int32)
    return sparse.csc_array((held[rows], rows, np.array([0, len(rows)], np.int32)), (len(held), 1))


def _thirds(values: Floats) -> pd.Series:
    from statmine.descriptive import cut, quantile

    breaks = np.unique(quantile(values, np.linspace(0, 1, 4), na_rm=True))
    if len(breaks) == 1:
        return pd.Series(values)
    return cut(values, breaks, right=False, include_lowest=True)
