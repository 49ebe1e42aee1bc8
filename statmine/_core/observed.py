"""Checks of a whole table of numbers, which may have gaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, rows_where
from statmine._core.errors import InputError, listing

_LARGEST = 1e100


def check_squarable(values: Floats, names: Sequence[Any]) -> None:
    """Refuse columns whose squares would overflow, or vanish, and so give a wrong answer."""
    sizes = np.fmax(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    if (
        extreme := np.atleast_1d((sizes > _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST)))
    ).any():
        named = listing([names[at] for at in np.flatnonzero(extreme).tolist()])
        raise InputError(f"Values of {named} are too large or small to square. Rescale them.")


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
