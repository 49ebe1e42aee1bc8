"""True values and their predictions, checked as a pair."""

import pandas as pd

from statmine._core.columns import (
    Column,
    as_series,
    check_same_rows,
    refuse_missing_rows,
)
from statmine._core.errors import InputError


def paired(y_true: Column, y_pred: Column, label: str = "`y_pred`") -> tuple[pd.Series, pd.Series]:
    """Two complete columns of one length, which is not 0."""
    actual, predicted = as_series(y_true, "`y_true`"), as_series(y_pred, label)
    check_same_rows(y_true, "`y_true`", y_pred, label)
    if actual.empty:
        raise InputError("`y_true` is empty, so there is nothing to judge.")
    for name, column in (("`y_true`", actual), (label, predicted)):
        refuse_missing_rows(pd.isna(column.array), column.index, name)
    return actual, predicted
