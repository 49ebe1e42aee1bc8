"""How alike two samples are in their species."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, rows_where
from statmine._core.errors import InputError, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_choice
from statmine.abundance._samples import Counts, as_pair, as_table, check_table


def similarity(
    x: Counts, y: Column | None = None, *, index: str = "jaccard"
) -> float | pd.DataFrame:
    """Similarity from 0 to 1, between `x` and `y` or between all rows of the table `x`.

    "jaccard" is the share of the species in either sample that are in both: one minus
    ``vegan::vegdist(method = "jaccard", binary = TRUE)``. "morisita_horn" weighs species by their
    shares: one minus ``vegdist(method = "horn")``. Both accept proportions. Two labelled Series
    are matched by species, with 0 for a species that one lacks.

    Parameters
    ----------
    x, y
        Two samples, or a sites × species table alone.
    index
        "jaccard" or "morisita_horn".

    Examples
    --------
    >>> similarity([1, 0, 4, 2], [0, 0, 3, 9], index="morisita_horn")
    0.6779...
    """
    measure = _MEASURES[check_choice(index, "index", _MEASURES)]
    if y is not None:
        return float(measure(as_pair(x, y, whole=False))[0, 1])
    table, sites, species = as_table(x, "`x`")
    if sites is None:
        raise InputError("`x` is one sample. Give `y` too, or a sites × species table.")
    check_table(table, sites, species, whole=False, label="`x`")
    check_fits(
        32 * len(sites) ** 2, f"The similarities of {len(sites):,} sites", "Use fewer sites."
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        values = measure(table)
    if (empty := np.isnan(values.diagonal())).any():
        values[empty] = values[:, empty] = np.nan
        warn(f"There are no individuals in {rows_where(empty, sites)}, so the result there is NaN.")
    return pd.DataFrame(values, sites, sites)


def _jaccard(table: Any) -> Floats:
    shared = _products(table > 0)
    return shared / (np.add.outer(shared.diagonal(), shared.diagonal()) - shared)


def _morisita_horn(table: Any) -> Floats:
    totals = np.asarray(table.sum(axis=1, dtype=np.float64)).reshape(-1, 1)
    agree = _products(table / totals)
    return 2 * agree / np.add.outer(agree.diagonal(), agree.diagonal())


def _products(table: Any) -> Floats:
    rows = table.astype(np.float64, copy=False)
    products = rows @ rows.T
    return products if isinstance(products, np.ndarray) else products.toarray()


_MEASURES = {"jaccard": _jaccard, "morisita_horn": _morisita_horn}
