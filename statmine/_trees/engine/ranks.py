"""Sort a node's rows when a variable is drawn.

A forest looks at few variables in each node, so keeping all the lists sorted, as a single tree
does, would be most of its work. Each column is ranked once. A node marks its rows' places in a
bitmap and reads them back in order, which takes linear time and no comparisons.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import count_ones
from statmine._core.threads import map_threads, spans
from statmine._trees.engine.layout import Entries, Records, as_int, entry_of, row_of
from statmine._trees.engine.linking import inner

# A row's place in the sorted column, and a rank that equal values share.
RANK = np.dtype([("place", np.uint32), ("rank", np.uint32)])
_PLACED = np.dtype([("row", np.uint32), ("rank", np.uint32)])
_MISSING_RANK = 2**32 - 1
_CELLS_PER_TASK = 2**17
_ONE: Any = np.uint64(1)


class Bitmap(NamedTuple):
    """Scratch space, in which all bits are 0 between sorts."""

    placed: Records
    marks: Integers  # a bit for each place
    marked_words: Integers  # a bit for each word of `marks`, so that a small node skips most

    @classmethod
    def empty(cls, rows: int) -> Self:
        marks, words = (np.zeros(rows // size + 1, np.uint64) for size in (64, 64 * 64))
        return cls(np.empty(rows, _PLACED), marks, words)


def rank_columns(x: Floats, levels: Integers) -> Records:
    """The `RANK` of each cell of the variables that are cut. Missing values come last."""
    ranks, cut = np.zeros(x.shape, RANK), np.flatnonzero(levels == 0)

    def rank_some(span: tuple[int, int]) -> None:
        chosen = cut[slice(*span), None]
        order = np.argsort(x[chosen[:, 0]], kind="stable")
        ascending, shared = x[chosen, order], np.zeros(order.shape, np.uint32)
        np.cumsum(ascending[:, 1:] > ascending[:, :-1], axis=1, out=shared[:, 1:])
        shared[np.isnan(ascending)] = _MISSING_RANK
        ranks["place"][chosen, order], ranks["rank"][chosen, order] = np.arange(x.shape[1]), shared

    map_threads(rank_some, spans(len(cut), _CELLS_PER_TASK // x.shape[1]))
    return ranks


@inner
def sort_rows(rows: Entries, ranks: Records, bitmap: Bitmap, ascending: Entries) -> int:
    """Write the rows in the order of their `ranks`, and count the missing ones at the end."""
    placed, marks, marked_words = bitmap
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
                missing += found.rank == _MISSING_RANK
    return missing


@inner
def _lowest_bit(word: Any) -> Any:
    return as_int(count_ones(~word & (word - _ONE)))
