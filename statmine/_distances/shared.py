"""Sums over the columns that two rows share, whose cost follows the non-zero values.

Each index of community ecology is a function of a few such sums and of the rows' own totals.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.threads import spans
from statmine._distances.points import map_rows
from statmine._distances.triangle import empty_triangle, write_block

# What a column adds for two rows that both have it.
LEAST, PRODUCT, SQUARED, CANBERRA, CLARK, BINOMIAL, CAO = range(7)
CAO_ZERO = 0.1  # what Cao's index takes for an absence

_ROWS = 16  # that share each column while it is in the cache
_COMMON = 0.2  # a column with this share of the rows keeps its zeros, so its loop is vectorised


@dataclass(frozen=True)
class Cells:
    """A table's values, column after column, and within a column by row."""

    values: Floats
    rows: Integers
    ends: Integers  # for each value, where its column ends
    n_rows: int

    @classmethod
    def of(cls, table: Any) -> Self:
        """`table` is a canonical CSC array of positive values."""
        n_rows, sizes = table.shape[0], np.diff(table.indptr)
        is_common = sizes > _COMMON * n_rows
        common = table[:, np.flatnonzero(is_common)].toarray(order="F").T
        rare = np.repeat(~is_common, sizes)
        rows = np.r_[np.tile(np.arange(n_rows), len(common)), table.indices[rare]]
        sizes = np.r_[np.full(len(common), n_rows), sizes[~is_common]]
        values, ends = np.r_[common.ravel(), table.data[rare]], np.repeat(np.cumsum(sizes), sizes)
        return cls(read_only(values), read_only(rows, np.uintp), read_only(ends, np.intp), n_rows)

    def totals(self, values: Any) -> Floats:
        """Row sums, in the order of `Block.shared`, so that equal rows cancel exactly."""
        return np.bincount(self.rows.view(np.intp), values, self.n_rows).astype(float)

    def triangle(self, measure: Callable[["Block"], Floats]) -> Floats:
        """`measure` of every pair, in the order of R's ``dist``."""
        pairs, tasks = empty_triangle(self.n_rows), spans(self.n_rows, _ROWS)
        present = np.flatnonzero(self.values)
        task_of = (self.rows[present] // _ROWS).astype(np.min_scalar_type(len(tasks)))
        ends = np.cumsum(np.bincount(task_of, minlength=len(tasks)))
        places = np.split(present[np.argsort(task_of, kind="stable")], ends[:-1])

        def write(span: tuple[int, int]) -> None:
            with np.errstate(divide="ignore", invalid="ignore"):  # in cells that are not pairs
                block = measure(Block(self, *span, places[span[0] // _ROWS]))
            write_block(pairs, self.n_rows, block, span[0])

        map_rows(write, tasks)
        return pairs


@dataclass(frozen=True)
class Block:
    """Rows `start` to `stop` against every row from `start` on. Only later rows are summed."""

    cells: Cells
    start: int
    stop: int
    places: Integers  # of these rows' non-zero values

    def shared(self, kind: int, own: Floats | None = None, other: Floats | None = None) -> Floats:
        """`own` and `other` stand in for the values on either side, and are 0 where those are."""
        cells = self.cells
        sums = np.zeros((self.stop - self.start, cells.n_rows))
        own, other = (cells.values if side is None else read_only(side) for side in (own, other))
        _add_shared(kind, own, other, cells.rows, cells.ends, self.places, self.start, sums)
        return sums[:, self.start :]

    def sides(self, by_row: Floats) -> tuple[Floats, Floats]:
        """A figure of each row, for the first and for the second row of each pair."""
        return by_row[self.start : self.stop, None], by_row[self.start :]


@kernel
def _add_shared(
    kind: int,
    own: Floats,
    other: Floats,
    rows: Integers,
    ends: Integers,
    places: Integers,
    start: int,
    out: Floats,
) -> None:
    for at in places:
        x, row, ys = own[at], np.intp(rows[at]), other[at + 1 : ends[at]]
        sums, partners = out[row - start], rows[at + 1 : ends[at]]
        later = sums[row + 1 :]
        if x == 0:
            continue
        if kind == LEAST and len(ys) == len(later):
            for j in range(len(ys)):
                later[j] += x if x < ys[j] else ys[j]
        elif kind == PRODUCT and len(ys) == len(later):
            for j in range(len(ys)):
                later[j] += x * ys[j]
        elif kind == LEAST:
            for j in range(len(ys)):
                sums[partners[j]] += x if x < ys[j] else ys[j]
        else:
            for j in range(len(ys)):
                if ys[j] > 0:
                    sums[partners[j]] += _term(kind, x, ys[j])


@kernel(inline="always")
def _term(kind: int, x: float, y: float) -> float:
    if kind == PRODUCT:
        return x * y
    if kind == SQUARED:
        return (x - y) ** 2
    if kind == CANBERRA:
        return abs(x - y) / (x + y)
    if kind == CLARK:
        return ((x - y) / (x + y)) ** 2
    if kind == BINOMIAL:
        return (x * np.log(2 * x / (x + y)) + y * np.log(2 * y / (x + y))) / (x + y)
    return (x * np.log((x + y) / (2 * y)) + y * np.log((x + y) / (2 * x))) / (x + y)
