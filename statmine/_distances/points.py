"""Dissimilarities between rows, a block at a time, so that no caller needs them all at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Integers
from statmine._core.compiled import read_only
from statmine._core.threads import Outcome, map_threads, spans
from statmine._distances import kernels
from statmine._distances.triangle import check_memory, empty_triangle, pairs_before

_TASK = 2**23  # pairs times columns in one thread's task
_LEAST_ROWS = 16  # in a task, so that they share each tile while it is in the cache
_BLOCK = 2**18  # dissimilarities that a thread holds at once
_MOST_ROWS = 64  # in a block of wide rows, enough for a matrix product to reach its speed
_LEAST_WIDE = 24  # from this many columns, a matrix product is faster: 3 times at 400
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

    @classmethod
    def numeric(
        cls,
        values: Floats,
        metric: str = "euclidean",
        index: pd.Index | None = None,
        *,
        p: float = 2,
        scaling: int = kernels.MULTIPLIED,
    ) -> Self:
        """Rows of numbers. `p` is Minkowski's power, and `scaling` makes up for gaps."""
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
        if self.kinds[0] != kernels.SQUARED or self.gaps or len(self.columns) < _LEAST_WIDE:
            block = np.empty((len(others), len(self)))
            self._write(read_only(others.T), 0, len(others), 0, block.ravel())
            return block
        values, centre, centred, squares = self._for_products
        moved = others - centre
        block, own = moved @ centred.T, np.einsum("ij,ij->i", moved, moved)
        kernels.finish_products(block, read_only(others), values, own, squares, self.power == 2)
        return block

    @cached_property
    def _for_products(self) -> tuple[Floats, Floats, Floats, Floats]:
        values = read_only(self.columns.T)
        centred = values - (centre := values.mean(axis=0))
        return values, centre, centred, np.einsum("ij,ij->i", centred, centred)

    def map_blocks(self, reduce: Callable[[Floats, int], Outcome], others: Floats) -> list[Outcome]:
        """``reduce(block, start)`` of `seen_from`, for a few of the `others` at a time."""
        tasks = spans(len(others), max(_BLOCK // len(self), min(len(self.columns), _MOST_ROWS)))
        with serial_blas():
            return map_threads(lambda s: reduce(self.seen_from(others[s[0] : s[1]]), s[0]), tasks)

    def square(self) -> Floats:
        n = len(self)
        check_memory(n * n, n)
        matrix = np.empty((n, n))
        map_threads(
            lambda s: self._write(self.columns, *s, 0, matrix[s[0] : s[1]].ravel()), self._tasks()
        )
        np.fill_diagonal(matrix, 0)
        return matrix

    def triangle(self) -> Floats:
        """The pairs in the order of R's ``dist`` and SciPy's ``pdist``."""
        pairs = empty_triangle(len(self))

        def write(span: tuple[int, int]) -> None:
            rest = pairs[pairs_before(span[0], len(self)) :]
            self._write(self.columns, *span, kernels.LATER_ROWS, rest)

        map_threads(write, self._tasks())
        return pairs

    def _tasks(self) -> list[tuple[int, int]]:
        return spans(len(self), max(_TASK // max(self.columns.size, 1), _LEAST_ROWS))

    def _write(self, rows: Floats, start: int, stop: int, first: int, out: Floats) -> None:
        terms = self.kinds, self.weights, self.full_weight, self.scaling, self.power
        kernels.fill(rows, self.columns, *terms, start, stop, first, out)
