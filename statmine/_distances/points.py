"""Dissimilarities between rows, a block at a time, so that no caller needs them all at once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.threads import map_threads, spans
from statmine._distances.triangle import check_memory, empty_triangle, pairs_before

# What a column adds for a pair of rows.
SQUARED, ABSOLUTE, NOMINAL, ASYMMETRIC = range(4)

_TASK = 2**21  # pairs times columns in one thread's task
_TILE = 512  # pairs whose sums stay in the first-level cache


@kernel
def _fill(
    columns: Floats,
    kinds: Integers,
    weights: Floats,
    full_weight: float,
    gaps: bool,
    row: int,
    first: int,
    out: Floats,
) -> None:
    """The dissimilarities from `row` to the rows from `first` on. `columns` is (p, n).

    The sums run in column order without reassociation: k-medoids breaks ties on their last bit.
    """
    counts = np.empty(_TILE)
    for start in range(0, len(out), _TILE):
        sums = out[start : start + _TILE]
        size, everywhere = len(sums), 0.0
        for j in range(size):
            sums[j] = counts[j] = 0.0
        for c in range(len(columns)):
            own, others = columns[c, row], columns[c, first + start :]
            kind, weight = kinds[c], weights[c]
            if np.isnan(own):
                continue
            if kind == SQUARED and not gaps:
                everywhere += weight
                for j in range(size):
                    sums[j] += (own - others[j]) ** 2
                continue
            for j in range(size):
                gap = abs(own - others[j])
                counted = gap >= 0 and (kind != ASYMMETRIC or own + others[j] > 0)
                part = gap * gap if kind == SQUARED else min(gap, 1.0) if kind == NOMINAL else gap
                sums[j] += weight * part if counted else 0.0
                counts[j] += weight if counted else 0.0
        if everywhere == 0:
            for j in range(size):
                sums[j] *= full_weight / counts[j]
        if kinds[0] == SQUARED:
            for j in range(size):
                sums[j] = np.sqrt(sums[j])


@kernel
def _fill_rows(
    columns: Floats,
    kinds: Integers,
    weights: Floats,
    full_weight: float,
    gaps: bool,
    start: int,
    stop: int,
    first: int,
    out: Floats,
) -> None:
    """Rows `start` to `stop`, one after another, against all from `first`, or if -1 all later."""
    n_rows, done = columns.shape[1], 0
    for row in range(start, stop):
        begin = row + 1 if first < 0 else first
        part = out[done : done + n_rows - begin]
        _fill(columns, kinds, weights, full_weight, gaps, row, begin, part)
        if begin <= row:
            part[row - begin] = 0.0
        done += len(part)


@dataclass(frozen=True)
class Points:
    """Rows whose dissimilarities are computed when asked for.

    A pair's weighted sum over the columns that count is rescaled to `full_weight`.
    """

    columns: Floats  # (p, n)
    kinds: Integers
    weights: Floats
    full_weight: float
    gaps: bool
    index: pd.Index
    metric: str

    @classmethod
    def numeric(cls, values: Floats, index: pd.Index, metric: str) -> Self:
        width = values.shape[1]
        kinds = np.full(width, SQUARED if metric == "euclidean" else ABSOLUTE)
        gaps = bool(np.isnan(values).any())
        return cls(read_only(values.T), kinds, np.ones(width), float(width), gaps, index, metric)

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Integers) -> Self:
        return replace(self, columns=read_only(self.columns[:, rows]), index=self.index[rows])

    def onward(self, start: int, stop: int) -> Floats:
        """Rows `start` to `stop` against every row from `start` on."""
        block = np.empty((stop - start, len(self) - start))
        self._write(start, stop, start, block.ravel())
        return block

    def square(self) -> Floats:
        n = len(self)
        check_memory(n * n, n)
        matrix = np.empty((n, n))
        map_threads(lambda s: self._write(*s, 0, matrix[s[0] : s[1]].ravel()), self._tasks())
        return matrix

    def triangle(self) -> Floats:
        """The pairs in the order of R's ``dist`` and SciPy's ``pdist``."""
        n = len(self)
        pairs = empty_triangle(n)
        map_threads(lambda s: self._write(*s, -1, pairs[pairs_before(s[0], n) :]), self._tasks())
        return pairs

    def _tasks(self) -> list[tuple[int, int]]:
        return spans(len(self), _TASK // self.columns.size)

    def _write(self, start: int, stop: int, first: int, out: Floats) -> None:
        terms = self.columns, self.kinds, self.weights, self.full_weight, self.gaps
        _fill_rows(*terms, start, stop, first, out)
