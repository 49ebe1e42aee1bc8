"""Tell a table from a column, for functions that take either."""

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
