"""Baskets in any usual form, as one sparse matrix."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from statmine._core.columns import (
    Column,
    as_frame,
    as_series,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice, check_integer
from statmine._core.plotting import axes_or_new, literal
from statmine._core.result import Result, frozen
from statmine._core.shapes import has_columns
from statmine._model.encoding import level_name
from statmine.rules._baskets import from_baskets, from_long, from_matrix, from_table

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

    A missing value is no item, and an item counts once in a basket.

    Parameters
    ----------
    data
        A list or a Series of baskets, each a list or a set of items; a one-hot array or SciPy
        sparse matrix; or a table. In a table, a logical or 0/1 column is an item, a factor gives an
        item "name=level" for each level, and other numbers are cut into thirds, with a warning.
    format, cols
        "long" is for a table whose `cols`, by default the first two, are basket and item.
    item_labels
        The names of a matrix's columns.

    Examples
    --------
    >>> transactions([["milk", "bread"], ["milk"]]).item_frequency().to_dict()
    {'bread': 0.5, 'milk': 1.0}
    """
    if isinstance(data, Transactions):
        return data
    if check_choice(format, "format", ("wide", "long")) == "long" or cols is not None:
        matrix, items, index = from_long(as_frame(data), cols)
    elif sparse.issparse(data) or (isinstance(data, np.ndarray) and data.ndim == 2):
        matrix, items, index = from_matrix(data)
    elif has_columns(data):
        matrix, items, index = from_table(as_frame(data))
    else:
        matrix, items, index = from_baskets(as_series(data, "`data`"))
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
