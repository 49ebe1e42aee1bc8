"""Where each pair of rows lies in the order of R's ``dist`` and SciPy's ``pdist``."""

import math
from typing import Any

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.memory import check_fits


def pairs_before(row: Any, n_rows: int) -> Any:
    """Where a row's pairs with later rows begin in the triangle."""
    return row * (2 * n_rows - row - 1) // 2


def pair_at(position: Any, n_rows: int) -> tuple[Integers, Integers]:
    """The two rows of each position in the triangle."""
    starts = pairs_before(np.arange(n_rows), n_rows)
    low = np.searchsorted(starts, position, "right") - 1
    return low, position - starts[low] + low + 1


def rows_of_triangle(n_pairs: int) -> int:
    """The number of rows that have this many pairs, or 0 if there is none."""
    n_rows = (1 + math.isqrt(1 + 8 * n_pairs)) // 2
    return n_rows if n_pairs and pairs_before(n_rows, n_rows) == n_pairs else 0


def empty_triangle(n_rows: int) -> Floats:
    check_memory(pairs_before(n_rows, n_rows), n_rows)
    return np.empty(pairs_before(n_rows, n_rows))


def write_block(pairs: Floats, n_rows: int, block: Floats, start: int) -> None:
    """Copy into the triangle some rows from `start` on, against every row from `start` on."""
    for at, row in enumerate(block):
        first = pairs_before(start + at, n_rows)
        pairs[first : first + len(row) - at - 1] = row[at + 1 :]


def check_memory(n_values: int, n_rows: int) -> None:
    """Refuse `n_values` doubles for the pairs of `n_rows` rows, unless they fit."""
    remedy = "Use a sample of the rows, or a method that needs no such matrix, such as `kmeans`."
    check_fits(8 * n_values, f"The dissimilarities of {n_rows:,} rows", remedy)
