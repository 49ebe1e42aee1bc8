"""Checks for methods that accept missing values, but not a row or a column of nothing else."""

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, rows_where
from statmine._core.errors import InputError, listing


def check_columns_observed(missing: Flags, frame: pd.DataFrame) -> None:
    if (empty := missing.all(axis=0)).any():
        names = listing(frame.columns[empty])
        raise InputError(f"Every value of {names} is missing. Leave such columns out.")


def check_observed(missing: Flags, frame: pd.DataFrame) -> None:
    """Every column and every row needs a value."""
    if not missing.any():
        return
    check_columns_observed(missing, frame)
    if (empty := np.asarray(missing.all(axis=1))).any():
        where = rows_where(empty, frame.index)
        raise InputError(f'Every value is missing in {where}. Use `.dropna(how="all")`.')
