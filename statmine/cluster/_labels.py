"""The labels of a partition, from a column or a fitted clustering."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Factor,
    Integers,
    as_factor,
    as_series,
    refuse_missing_rows,
)


def read_labels(labels: Any, label: str) -> tuple[Integers, pd.Index]:
    """Each row's position in the list of clusters that occur, and that list."""
    column = as_series(labels_of(labels), label)
    factor = _numbered(column) or as_factor(column, label)
    remedy = "Drop those rows, or give them a label."
    refuse_missing_rows(factor.codes < 0, column.index, label, remedy)
    used = np.bincount(factor.codes, minlength=len(factor.levels)) > 0
    if used.all():
        return factor.codes.astype(np.intp, copy=False), factor.levels
    return (np.cumsum(used) - 1)[factor.codes], factor.levels[used]


def _numbered(column: pd.Series) -> Factor | None:
    """Clusterers give small whole numbers, which can serve as their own codes."""
    if column.dtype != np.int64 or not len(codes := column.to_numpy()):
        return None
    low, high = codes.min(), codes.max()
    if low < -1 or high > len(codes):
        return None
    return Factor(codes - low, pd.Index(np.arange(low, high + 1)), ordered=False)


def labels_of(fit: Any) -> Any:
    """The labels of a statmine or scikit-learn clustering; anything else is taken for labels."""
    if isinstance(fit, pd.Series | pd.DataFrame):
        return fit
    return getattr(fit, "labels", getattr(fit, "labels_", fit))
