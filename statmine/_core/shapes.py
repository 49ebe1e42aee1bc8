"""Tell tables, matrices and columns apart, for functions that take several of them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def is_table(data: Any) -> bool:
    """Whether `data` has two axes, or is a list or dict of columns or rows.

    >>> is_table([1, 2]), is_table({"a": 1}), is_table({"a": [1, 2]})
    (False, False, True)
    """
    if hasattr(data, "shape"):
        return len(data.shape) > 1
    parts = data.values() if isinstance(data, Mapping) else data
    nestable = isinstance(data, Mapping | list | tuple)
    return nestable and pd.api.types.is_list_like(next(iter(parts), None))


def has_columns(data: Any) -> bool:
    """Whether `data` has named columns, each of its own type, and so is no mere matrix."""
    # SciPy's dictionary of keys is a mapping too.
    return hasattr(data, "columns") or (isinstance(data, Mapping) and not hasattr(data, "shape"))
