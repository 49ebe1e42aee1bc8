"""Sort each predictor once, and keep it sorted while rows are divided."""

from typing import NamedTuple

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import entry_point, inner
from statmine._core.threads import map_threads, spans
from statmine._trees.engine.layout import (
    TRAINING,
    TRUE,
    WEIGHTLESS,
    Data,
    Entries,
    Sides,
    Workspace,
    entries_of,
    entry_of,
    goes_left,
    goes_right,
    is_new_value,
    row_of,
    weight_of,
)

_CELLS_PER_TASK = 2**16


class SortedLists(NamedTuple):
    """Every list of every row, from which each tree takes its own."""

    entries: Entries
    spans: Integers  # (list, start or stop)


def sort_lists(data: Data) -> SortedLists:
    variables, rows = data.x.shape
    # One place to spare in each list, because the partition writes past its last row.
    entries = np.empty((variables + 3, rows + 1), np.uint32)
    starts, lengths = np.arange(variables + 3) * (rows + 1), np.full(variables + 3, rows)
    in_row_order = entries[-1, :rows] = entries_of(np.arange(rows))

    def sort_some(span: tuple[int, int]) -> None:
        for j in range(*span):
            lengths[j] = _sort(data.x[j], data.weights, data.levels[j] == 0, entries[j])

    map_threads(sort_some, spans(variables, _CELLS_PER_TASK // rows))
    # rpart sums a node in the order of the first predictor. Rounding settles ties, so do the same.
    if lengths[0] == rows:
        starts[TRAINING] = starts[0]
    else:
        filled = np.where(np.isnan(data.x[0]), 0.0, data.x[0])
        _sort(filled, data.weights[:0], data.levels[0] == 0, entries[TRAINING])
    weightless = in_row_order[np.flatnonzero(data.weights == 0)]
    entries[WEIGHTLESS, : len(weightless)], lengths[WEIGHTLESS] = weightless, len(weightless)
    return SortedLists(entries.ravel(), np.column_stack([starts, starts + lengths]))


def _sort(x: Floats, weights: Floats, by_value: bool, entries: Entries) -> int:
    """A stable sort. Sorting each value's leading bits with its row is far faster than argsort."""
    row_mask = (1 << len(x).bit_length()) - 1
    keys = np.empty(len(x), np.int64)
    keys = keys[: _write_keys(x, x.view(np.int64), weights, row_mask, by_value, keys)]
    if by_value:
        keys.sort()
    if not _write_list(keys, x, row_mask, by_value, entries):
        _write_list(
            keys[np.argsort(x[keys & row_mask], kind="stable")], x, row_mask, by_value, entries
        )
    return len(keys)


@entry_point
def _write_keys(
    x: Floats, bits: Integers, weights: Floats, row_mask: int, by_value: bool, keys: Integers
) -> int:
    count = 0
    for row in range(len(x)):
        magnitude = bits[row] & 0x7FFFFFFFFFFFFFFF
        ordinal = -magnitude if bits[row] < 0 else magnitude
        keys[count] = (ordinal & ~row_mask if by_value else 0) | row
        count += (x[row] == x[row]) & (weight_of(weights, row) > 0)
    return count


@entry_point
def _write_list(keys: Integers, x: Floats, row_mask: int, by_value: bool, entries: Entries) -> bool:
    """Write the list, ordering values that share leading bits. False if there are too many."""
    moves_left = len(keys)
    for i in range(len(keys)):
        key, row = keys[i], keys[i] & row_mask
        entries[i] = entry_of(row, TRUE)
        if not by_value or i == 0 or key ^ keys[i - 1] | row_mask != row_mask:
            continue
        place = i
        while place and x[row_of(entries[place - 1])] > x[row]:
            entries[place] = entries[place - 1]
            place -= 1
        entries[place] = entry_of(row, place == 0 or x[row_of(entries[place - 1])] < x[row])
        moves_left -= i - place
        if moves_left < 0:
            return False
    return True


@inner
def partition(entries: Entries, sides: Sides, left: Entries, right: Entries) -> tuple[int, int]:
    """Deal rows to `left`, which may be `entries` itself, and `right`. Returns their numbers.

    There is no branch, because the sides are unpredictable. An entry has a new value on its side if
    any has had one since that side's last.
    """
    on_left = on_right = new_on_left = new_on_right = 0
    for i in range(len(entries)):
        entry = entries[i]
        side = sides[row_of(entry)]
        new_on_left |= is_new_value(entry)
        new_on_right |= is_new_value(entry)
        left[np.uint64(on_left)] = entry | new_on_left
        right[np.uint64(on_right)] = entry | new_on_right
        on_left += goes_left(side)
        on_right += goes_right(side)
        new_on_left &= ~goes_left(side)
        new_on_right &= ~goes_right(side)
    return on_left, on_right


@inner
def divide(work: Workspace, node: Integers, children: Integers, first: int, stop: int) -> None:
    """Divide a node's lists `first` to `stop` in place. `node` and `children` hold the spans."""
    lists, sides, spare = work.lists, work.sides, work.spare
    for which in range(first, stop):
        start = node[which, 0]
        entries = lists[start : node[which, 1]]
        on_left, on_right = partition(entries, sides, entries, spare)
        moved = entries[on_left:]
        for i in range(on_right):
            moved[i] = spare[i]
        children[0, which, 0] = start
        children[0, which, 1] = children[1, which, 0] = start + on_left
        children[1, which, 1] = start + on_left + on_right
