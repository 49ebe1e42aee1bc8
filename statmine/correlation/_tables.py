"""Contingency tables: of one pair, and of many pairs of ordinal variables."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import count_ones, entry_point, read_only
from statmine._core.threads import map_threads, spans
from statmine.correlation._sample import Ordinal

Words = NDArray[np.uint64]

# Bit counting costs a pass per cell and row counting a pass per table; they tie near here.
_MOST_CATEGORIES_FOR_BITS = 14
_VALUES_PER_TASK = 1_000_000


def cross(x: Integers, y: Integers, weights: Floats, n_rows: int, n_columns: int) -> Floats:
    """The weighted table of two vectors of codes, without the rows where either is missing."""
    table = np.zeros((n_rows, n_columns))
    _count_rows(x, y, weights, table)
    return table


@entry_point
def _count_rows(x: Integers, y: Integers, weights: Floats, table: Floats) -> None:
    for row in range(len(x)):
        if x[row] >= 0 and y[row] >= 0:
            table[x[row], y[row]] += weights[row]


@entry_point
def _count_bits(bits: Words, rows: Integers, columns: Integers, tables: Floats) -> None:
    """`rows` and `columns` hold, for each table, the first and the end of its rows of `bits`."""
    for pair in range(len(tables)):
        for i in range(rows[pair, 0], rows[pair, 1]):
            for j in range(columns[pair, 0], columns[pair, 1]):
                x, y, shared = bits[i], bits[j], np.uint64(0)
                for word in range(len(x)):
                    shared += count_ones(x[word] & y[word])
                tables[pair, i - rows[pair, 0], j - columns[pair, 0]] = shared


class Tables(Protocol):
    """A source of the tables of pairs of variables."""

    @property
    def offsets(self) -> Integers:
        """The number of categories before each variable, and of all."""

    @property
    def n_rows(self) -> int: ...

    def tables(self, first: Integers, second: Integers) -> Floats:
        """(pairs, rows, columns); a smaller table ends in empty rows and columns."""


def empty_tables(offsets: Integers, first: Integers, second: Integers) -> Floats:
    sizes = np.diff(offsets)
    return np.zeros((len(first), sizes[first].max(), sizes[second].max()))


class Tabulator:
    """Counts shared bits where every weight is 1, and otherwise row by row."""

    def __init__(self, variables: Sequence[Ordinal]) -> None:
        weights = variables[0].weights
        self.n_rows = len(weights)
        self.offsets = np.cumsum([0, *(variable.size for variable in variables)])
        few = self.offsets[-1] <= _MOST_CATEGORIES_FOR_BITS * len(variables)
        self._by_bits = bool(few and (weights == 1).all())
        if self._by_bits:
            self._bits = self._packed(variables)
            self.totals = np.bitwise_count(self._bits).sum(axis=1).astype(float)
        else:
            self._codes = [read_only(variable.values, np.int16) for variable in variables]
            self._weights = read_only(weights.copy())
            self.totals = np.concatenate([variable.margin for variable in variables])

    def tables(self, first: Integers, second: Integers) -> Floats:
        tables = empty_tables(self.offsets, first, second)
        if self._by_bits:
            ends = np.column_stack([self.offsets[:-1], self.offsets[1:]])
            _count_bits(self._bits, ends[first], ends[second], tables)
        else:
            for table, i, j in zip(tables, first.tolist(), second.tolist(), strict=True):
                _count_rows(self._codes[i], self._codes[j], self._weights, table)
        return tables

    def _packed(self, variables: Sequence[Ordinal]) -> Words:
        """A row for each category, with a bit for each row of the data."""
        offsets = self.offsets
        bits = np.zeros((offsets[-1], -(-self.n_rows // 64)), np.uint64)
        octets = bits.view(np.uint8)[:, : -(-self.n_rows // 8)]

        def pack(span: tuple[int, int]) -> None:
            for position in range(*span):
                codes = variables[position].values
                categories = np.arange(variables[position].size, dtype=codes.dtype)[:, None]
                octets[offsets[position] : offsets[position + 1]] = np.packbits(
                    codes == categories, axis=1
                )

        map_threads(pack, spans(len(variables), _VALUES_PER_TASK // self.n_rows))
        return bits
