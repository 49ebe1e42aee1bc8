"""Contingency tables: of one pair, and of all pairs of many ordinal variables.

A slab holds the tables of a few consecutive variables (rows) with all that precede them
(columns). `offsets[v]` is the number of categories before variable v.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import count_ones, kernel, read_only
from statmine._core.threads import map_threads, spans
from statmine.correlation._sample import Ordinal

Words = NDArray[np.uint64]

# Bit counting costs a pass per cell and row counting a pass per table; they tie near here.
_MOST_CATEGORIES_FOR_BITS = 14
# The bits of two variables' categories then stay in the first-level cache.
_WORDS_PER_BLOCK = 512
_VALUES_PER_TASK = 1_000_000


@kernel
def cross(x: Integers, y: Integers, weights: Floats, n_rows: int, n_columns: int) -> Floats:
    """The weighted table of two vectors of codes, without the rows where either is missing."""
    table = np.zeros((n_rows, n_columns))
    for row in range(len(x)):
        if x[row] >= 0 and y[row] >= 0:
            table[x[row], y[row]] += weights[row]
    return table


@kernel
def _shared_bits(x: Words, y: Words) -> float:
    total = np.uint64(0)
    for word in range(len(x)):
        total += count_ones(x[word] & y[word])
    return float(total)


@kernel
def _count_bits(
    bits: Words, totals: Floats, complete: Flags, offsets: Integers, first: int, stop: int
) -> Floats:
    top = offsets[first]
    slab = np.zeros((offsets[stop] - top, offsets[stop - 1]))
    for column in range(stop - 1):
        for row in range(max(first, column + 1), stop):
            # With no value missing, a variable's last category is what the others leave.
            rows = range(offsets[row], offsets[row + 1] - complete[row])
            columns = range(offsets[column], offsets[column + 1] - complete[column])
            for start in range(0, bits.shape[1], _WORDS_PER_BLOCK):
                end = start + _WORDS_PER_BLOCK
                for i in rows:
                    for j in columns:
                        slab[i - top, j] += _shared_bits(bits[i, start:end], bits[j, start:end])
            if complete[column]:
                for i in rows:
                    slab[i - top, columns.stop] = totals[i]
                    for j in columns:
                        slab[i - top, columns.stop] -= slab[i - top, j]
            if complete[row]:
                for j in range(offsets[column], offsets[column + 1]):
                    slab[rows.stop - top, j] = totals[j]
                    for i in rows:
                        slab[rows.stop - top, j] -= slab[i - top, j]
    return slab


class Tables(Protocol):
    """A source of slabs."""

    @property
    def offsets(self) -> Integers: ...
    def seconds_per_table(self, n_cells: float) -> float: ...
    def slab(self, first: int, stop: int) -> Floats: ...


class Tabulator:
    """Makes slabs: by counting shared bits where every weight is 1, otherwise row by row."""

    def __init__(self, variables: Sequence[Ordinal]) -> None:
        self._variables, self._weights = variables, variables[0].weights
        self._sizes = [variable.size for variable in variables]
        self.offsets = np.cumsum([0, *self._sizes])
        few = self.offsets[-1] <= _MOST_CATEGORIES_FOR_BITS * len(variables)
        self._by_bits = bool(few and (self._weights == 1).all())
        if self._by_bits:
            self._pack(variables)
        else:
            self._codes = [read_only(variable.values, np.int16) for variable in variables]

    def seconds_per_table(self, n_cells: float) -> float:
        """A rough cost, by which the work is divided."""
        return len(self._weights) * (n_cells * 4e-12 if self._by_bits else 2e-9)

    def margins(self) -> Floats:
        """The total of every category."""
        return (
            self._totals if self._by_bits else np.concatenate([x.margin for x in self._variables])
        )

    def slab(self, first: int, stop: int) -> Floats:
        offsets = self.offsets
        if self._by_bits:
            return _count_bits(self._bits, self._totals, self._complete, offsets, first, stop)
        slab = np.zeros((offsets[stop] - offsets[first], offsets[stop - 1]))
        for row in range(first, stop):
            strip = slab[offsets[row] - offsets[first] : offsets[row + 1] - offsets[first]]
            for column in range(row):
                sizes = self._sizes[row], self._sizes[column]
                table = cross(self._codes[row], self._codes[column], self._weights, *sizes)
                strip[:, offsets[column] : offsets[column + 1]] = table
        return slab

    def _pack(self, variables: Sequence[Ordinal]) -> None:
        n_rows, offsets = len(self._weights), self.offsets
        self._bits = np.zeros((offsets[-1], -(-n_rows // 64)), np.uint64)
        octets = self._bits.view(np.uint8)[:, : -(-n_rows // 8)]

        def pack(span: tuple[int, int]) -> None:
            for position in range(*span):
                codes = variables[position].values
                categories = np.arange(self._sizes[position], dtype=codes.dtype)[:, None]
                octets[offsets[position] : offsets[position + 1]] = np.packbits(
                    codes == categories, axis=1
                )

        map_threads(pack, spans(len(variables), _VALUES_PER_TASK // n_rows))
        self._totals = np.bitwise_count(self._bits).sum(axis=1).astype(float)
        self._complete = np.add.reduceat(self._totals, offsets[:-1]) == n_rows
