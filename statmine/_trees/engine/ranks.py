"""Sort a node's rows when a variable is drawn.

A forest looks at few variables in each node, so keeping all the lists sorted, as a single tree
does, would be most of its work. Each column is ranked once. A node marks its rows' places in a
bitmap and reads them back in order, or counts them by rank if the column has few values. Both take
linear time, and keep equal values in row order.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import count_ones, inner
from statmine._core.threads import map_threads, spans
from statmine._trees.engine.layout import (
    FALSE,
    TRUE,
    ZERO,
    Entries,
    Records,
    as_int,
    entry_of,
    row_of,
)

# A row's place in the sorted column, and a rank that equal values share.
RANK = np.dtype([("place", np.uint32), ("rank", np.uint32)])
_PLACED = np.dtype([("row", np.uint32), ("rank", np.uint32)])
_FEW_VALUES = 32
_CELLS_PER_TASK = 2**17
_ONE: Any = np.uint64(1)


class SortingSpace(NamedTuple):
    """Scratch space, in which all marks are 0 between sorts."""

    placed: Records
    marks: Integers  # a bit for each place
    marked_words: Integers  # a bit for each word of `marks`, so that a small node skips most
    starts: Integers  # where each rank begins

    @classmethod
    def empty(cls, rows: int) -> Self:
        marks, words = (np.zeros(rows // size + 1, np.uint64) for size in (64, 64 * 64))
        return cls(np.empty(rows, _PLACED), marks, words, np.empty(rows + 2, np.uint32))


def rank_columns(x: Floats, levels: Integers) -> tuple[Records, Integers]:
    """The `RANK` of each cell of the variables that are cut, and the last rank of each: missing."""
    missing_ranks = np.zeros(len(x), np.int64)
    ranks, cut = np.zeros(x.shape, RANK), np.flatnonzero(levels == 0)

    def rank_some(span: tuple[int, int]) -> None:
        chosen = cut[slice(*span), None]
        order = np.argsort(x[chosen[:, 0]], kind="stable")
        ascending, shared = x[chosen, order], np.zeros(order.shape, np.uint32)
        np.cumsum(ascending[:, 1:] > ascending[:, :-1], axis=1, out=shared[:, 1:])
        missing_ranks[chosen] = shared[:, -1:] + 1
        shared += np.isnan(ascending)
        ranks["place"][chosen, order], ranks["rank"][chosen, order] = np.arange(x.shape[1]), shared

    map_threads(rank_some, spans(len(cut), _CELLS_PER_TASK // x.shape[1]))
    return ranks, missing_ranks


@inner
def sort_rows(
    rows: Entries, ranks: Records, missing_rank: int, space: SortingSpace, ascending: Entries
) -> int:
    """Write the rows in the order of their `ranks`, and count the missing ones at the end."""
    # Counting saves 10 to 15% of a forest's time on columns of 16 values.
    if missing_rank <= _FEW_VALUES + len(rows) // 4:
        return _by_counting(rows, ranks, space.starts[: missing_rank + 2], ascending)
    return _by_bitmap(rows, ranks, missing_rank, space, ascending)


@inner
def _by_counting(rows: Entries, ranks: Records, starts: Integers, ascending: Entries) -> int:
    for rank in range(len(starts)):
        starts[rank] = 0
    for i in range(len(rows)):
        starts[ranks[row_of(rows[i])].rank + 1] += 1
    missing = starts[-1]
    for rank in range(1, len(starts)):
        starts[rank] += starts[rank - 1]
    for i in range(len(rows)):
        row = row_of(rows[i])
        own = ranks[row].rank
        ascending[starts[own]] = entry_of(as_int(row), FALSE)
        starts[own] += 1
    ascending[0] |= entry_of(ZERO, TRUE)
    # Each rank now starts where the next did, or at the spare place after the last row.
    for rank in range(len(starts)):
        ascending[starts[rank]] |= entry_of(ZERO, TRUE)
    return as_int(missing)


@inner
def _by_bitmap(
    rows: Entries, ranks: Records, missing_rank: int, space: SortingSpace, ascending: Entries
) -> int:
    placed, marks, marked_words, _ = space
    for i in range(len(rows)):
        row = row_of(rows[i])
        place = ranks[row].place
        placed[place].row, placed[place].rank = row, ranks[row].rank
        marks[place >> 6] |= _ONE << (place & 63)
        marked_words[place >> 12] |= _ONE << (place >> 6 & 63)
    count, missing, previous = np.uint64(0), 0, -1
    for block in range(len(marked_words)):
        words, marked_words[block] = marked_words[block], 0
        while words:
            word = np.uint32(64 * block + _lowest_bit(words))
            words &= words - _ONE
            bits, marks[word] = marks[word], 0
            while bits:
                found = placed[np.uint32(64 * word + _lowest_bit(bits))]
                bits &= bits - _ONE
                ascending[count] = entry_of(as_int(found.row), found.rank != previous)
                count, previous = count + _ONE, found.rank
                missing += found.rank == missing_rank
    return missing


@inner
def _lowest_bit(word: Any) -> Any:
    return as_int(count_ones(~word & (word - _ONE)))
