"""Tell tables, matrices and columns apart, for functions that take several of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Table, as_frame, as_series
from statmine._core.errors import InputError

_FEW = 10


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


def _is_nested_list(data: Any) -> bool:
    return isinstance(data, list | tuple) and is_table(data) and not isinstance(data[0], Mapping)


def as_variables(data: Table, label: str = "`data`") -> pd.DataFrame:
    """`as_frame`, for a method whose variables are the columns. pandas reads a list as rows."""
    if _is_nested_list(data):
        are_series = isinstance(data[0], pd.Series) and data[0].index.inferred_type != "string"
        if are_series or len(data[0]) > max(len(data), _FEW):
            raise InputError(
                f"{label} is a list of {len(data):,} items with {len(data[0]):,} values, which "
                "could be its rows or its columns. Pass `np.array(items)` for rows, or "
                "`np.column_stack(items)` for columns."
            )
    return as_frame(data, label)


def listed_columns(data: Any) -> Any:
    """Where R takes a list of variables: a few long ones as a table, and anything else as it is.

    Series are aligned by their index, and shorter lists end in missing values.
    """
    if not (_is_nested_list(data) and len(data) <= _FEW < max(map(np.size, data))):
        return data
    columns = [as_series(item, "Each item of the list") for item in data]
    names = [column.name for column in columns]
    named = None not in names and len(set(names)) == len(names)
    return pd.concat(
        columns, axis="columns", keys=names if named else range(len(names)), sort=False
    )
