"""The labels of a partition, from a column or a fitted clustering."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Integers,
    as_factor,
    as_series,
    refuse_missing_rows,
)
from statmine._core.errors import InputError
from statmine.cluster._hclust import Hclust


def read_labels(labels: Any, label: str) -> tuple[Integers, pd.Index]:
    """Each row's position in the list of clusters that occur, and that list."""
    column = as_series(labels_of(labels), label)
    factor = as_factor(column, label).without_unused()
    remedy = "Drop those rows, or give them a label."
    refuse_missing_rows(factor.codes < 0, column.index, label, remedy)
    return factor.codes.astype(np.intp, copy=False), factor.levels


def labels_of(fit: Any) -> Any:
    """The labels of a statmine or scikit-learn clustering; anything else is taken for labels."""
    if isinstance(fit, Hclust):
        raise InputError("A tree holds many partitions. Choose one with `cutree(tree, k)`.")
    if isinstance(fit, pd.Series | pd.DataFrame):
        return fit
    return getattr(fit, "labels", getattr(fit, "labels_", fit))
