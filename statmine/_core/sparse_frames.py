"""pandas' sparse tables as SciPy's."""

from typing import Any

import numpy as np
import pandas as pd


def is_sparse_numbers(frame: pd.DataFrame) -> bool:
    """Whether every column is sparse, and what it leaves out is zeros."""
    return not frame.empty and all(map(_leaves_out_zeros, frame.dtypes.tolist()))


def _leaves_out_zeros(dtype: Any) -> bool:
    if not (isinstance(dtype, pd.SparseDtype) and dtype.subtype.kind in "biuf"):
        return False
    return dtype.fill_value is not pd.NA and bool(dtype.fill_value == 0)


def sparse_columns(frame: pd.DataFrame) -> Any:
    """A new CSC array of doubles. ``frame.sparse.to_coo()`` takes ten times as long."""
    from scipy.sparse import csc_array

    columns = list(frame._iter_column_arrays())
    rows = [column.sp_index.to_int_index().indices for column in columns]
    values = np.concatenate([column.sp_values for column in columns], dtype=np.float64)
    return csc_array((values, np.concatenate(rows), np.cumsum([0, *map(len, rows)])), frame.shape)
