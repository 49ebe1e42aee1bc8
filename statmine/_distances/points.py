"""Dissimilarities between rows, a block at a time, so that no caller needs them all at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.compiled import read_only
from statmine._core.progress import progress
from statmine._core.threads import Outcome, map_threads, map_with_progress, spans
from statmine._distances import kernels
from statmine._distances.triangle import check_memory, empty_triangle, pairs_before, write_block

_TASK = 2**23  # pairs times columns in one thread's task
_LEAST_ROWS = 16  # in a task, so that they share each tile while it is in the cache
_BLOCK = 2**18  # dissimilarities that a thread holds at once
_MOST_ROWS = 64  # in a block of wide rows, enough for a matrix product to reach its speed
_LEAST_WIDE = 24  # from this many columns, a matrix product is faster: 3 times at 400
_LONG_JOB = 2**27  # pairs times columns, which take a tenth of a second one pair at a time
_PRODUCT_ROWS = 192  # against all later rows, in one thread's matrix product
_COLUMNS_TRIED = 16  # for repeated values
_TERMS = {
    "euclidean": kernels.SQUARED,
    "sqeuclidean": kernels.SQUARED,
    "manhattan": kernels.ABSOLUTE,
    "maximum": kernels.LARGEST,
    "canberra": kernels.CANBERRA,
    "binary": kernels.BINARY,
    "minkowski": kernels.POWER,
}


@dataclass(frozen=True)
class Points:
    """Rows whose dissimilarities are computed when asked for.

    A pair's weighted sum over the columns that count is rescaled to `full_weight`.
    """

    columns: Floats  # (p, n)
    kinds: Integers
    weights: Floats
    full_weight: float
    scaling: int
    power: float
    index: pd.Index
    metric: str
    keeps_ties: bool = True

    @classmethod
    def numeric(
        cls,
        values: Floats,
        metric: str = "euclidean",
        index: pd.Index | None = None,
        *,
        p: float = 2,
        scaling: int = kernels.MULTIPLIED,
        keeps_ties: bool = True,
    ) -> Self:
        """Rows of numbers. `p` is Minkowski's power, and `scaling` makes up for gaps.

        Without `keeps_ties`, equal distances may differ in their last bits, which can be faster.
        """
        width, missing = values.shape[1], np.isnan(values)
        if metric == "binary":
            values = np.where(missing, np.nan, values != 0)
        elif metric != "canberra" and not missing.any():
            scaling = kernels.UNSCALED
        return cls(
            columns=read_only(values.T),
            kinds=np.full(width, _TERMS[metric]),
            weights=np.ones(width),
            full_weight=1.0 if metric in {"binary", "maximum"} else float(width),
            scaling=scaling,
            power={"euclidean": 2.0, "minkowski": float(p)}.get(metric, 1.0),
            index=pd.RangeIndex(len(values)) if index is None else index,
            metric=metric,
            keeps_ties=keeps_ties,
        )

    @property
    def gaps(self) -> bool:
        """Whether some pair might have no column to compare."""
        return self.scaling != kernels.UNSCALED

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Integers) -> Self:
        return replace(self, columns=read_only(self.columns[:, rows]), index=self.index[rows])

    def onward(self, start: int, stop: int) -> Floats:
        """Rows `start` to `stop` against every row from `start` on."""
        block = np.empty((stop - start, len(self) - start))
        self._write(self.columns, start, stop, start, block.ravel())
        np.fill_diagonal(block, 0)
        return block

    def seen_from(self, others: Floats) -> Floats:
        """Each of some complete rows, such as centres, against every row: (len(others), n).

        Unlike the blocks that the other methods give, this need not have R's last bits.
        """
        if not self._suits_products:
            block = np.empty((len(others), len(self)))
            self._write(read_only(others.T), 0, len(others), 0, block.ravel())
            return block
        values, centre, centred, squares = self._for_products
        moved = others - centre
        block, own = moved @ centred.T, np.einsum("ij,ij->i", moved, moved)
        kernels.finish_products(block, read_only(others), values, own, squares, self.power == 2)
        return block

    @property
    def _suits_products(self) -> bool:
        is_wide = len(self.columns) >= _LEAST_WIDE
        return bool(is_wide and self.kinds[0] == kernels.SQUARED and not self.gaps)

    @cached_property
    def _is_whole(self) -> bool:
        """Whether these are whole numbers, so small that every sum of products is exact."""
        largest = max(self.columns.max(), -self.columns.min())
        is_small = 16 * len(self.columns) * largest**2 < 2**53
        return bool(is_small and (self.columns == np.rint(self.columns)).all())

    def _pairs_by_products(self) -> bool:
        """Products keep 12 digits. R's clustering breaks ties on the last bit, so they serve only
        where they are exact, or where values do not repeat and so distances do not tie."""
        if not self._suits_products or len(self) * self.columns.size < 2 * _LONG_JOB:
            return False
        if not self.keeps_ties or self._is_whole:
            return True
        tried = np.sort(self.columns[:: max(len(self.columns) // _COLUMNS_TRIED, 1)])
        return bool(np.diff(tried).all(axis=1).mean() > 0.5)

    def _map_products(self, write: Callable[[Floats, int], None]) -> None:
        """``write(block, start)`` of some rows against every row from `start` on."""
        values, _, centred, squares = self._for_products

        def work(span: tuple[int, int]) -> None:
            rows, later = slice(*span), slice(span[0], None)
            block = centred[rows] @ centred[later].T
            sides = values[rows], values[later], squares[rows], squares[later]
            kernels.finish_products(block, *sides, self.power == 2)
            write(block, span[0])

        with serial_blas():
            map_rows(work, spans(len(self), _PRODUCT_ROWS))

    @cached_property
    def _for_products(self) -> tuple[Floats, Floats, Floats, Floats]:
        values = read_only(self.columns.T)
        centre = np.rint(values.mean(axis=0)) if self._is_whole else values.mean(axis=0)
        centred = values - centre
        return values, centre, centred, np.einsum("ij,ij->i", centred, centred)

    def map_blocks(self, reduce: Callable[[Floats, int], Outcome], others: Floats) -> list[Outcome]:
        """``reduce(block, start)`` of `seen_from`, for a few of the `others` at a time."""
        tasks = spans(len(others), max(_BLOCK // len(self), min(len(self.columns), _MOST_ROWS)))
        with serial_blas():
            return map_with_progress(
                lambda s: reduce(self.seen_from(others[s[0] : s[1]]), s[0]), tasks, "Distances"
            )

    def square(self) -> Floats:
        n = len(self)
        check_memory(n * n, n)
        matrix = np.empty((n, n))

        def mirror(block: Floats, start: int) -> None:
            stop = start + len(block)
            corner = np.triu(block[:, : len(block)])
            block[:, : len(block)] = corner + corner.T
            matrix[start:stop, start:], matrix[start:, start:stop] = block, block.T

        def write(span: tuple[int, int]) -> None:
            self._write(self.columns, *span, 0, matrix[slice(*span)].ravel())

        if self._pairs_by_products():
            self._map_products(mirror)
        else:
            map_rows(write, self._tasks())
        np.fill_diagonal(matrix, 0)
        return matrix

    def triangle(self) -> Floats:
        """The pairs in the order of R's ``dist`` and SciPy's ``pdist``."""
        pairs = empty_triangle(len(self))

        def write(span: tuple[int, int]) -> None:
            rest = pairs[pairs_before(span[0], len(self)) :]
            self._write(self.columns, *span, kernels.LATER_ROWS, rest)

        if self._pairs_by_products():
            self._map_products(partial(write_block, pairs, len(self)))
        else:
            map_rows(write, self._tasks())
        return pairs

    def _tasks(self) -> list[tuple[int, int]]:
        return spans(len(self), max(_TASK // max(self.columns.size, 1), _LEAST_ROWS))

    def _write(self, rows: Floats, start: int, stop: int, first: int, out: Floats) -> None:
        terms = self.kinds, self.weights, self.full_weight, self.scaling, self.power
        kernels.fill(rows, self.columns, *terms, start, stop, first, out)


def map_rows(work: Callable[[tuple[int, int]], None], tasks: list[tuple[int, int]]) -> None:
    """`work` on spans of rows, on all cores, with a bar if that takes long."""

    def counted(span: tuple[int, int]) -> None:
        work(span)
        advance(1)

    with progress(len(tasks), "Dissimilarities") as advance:
        map_threads(counted, tasks)
