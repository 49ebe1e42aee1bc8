"""The hot loops of the search for frequent itemsets.

Items are numbered from the rarest. A branch is every itemset whose rarest item is the same, so it
needs only the baskets with that item, and holds the other items as bitsets over those few baskets.
"""

from typing import NamedTuple

import numpy as np

from statmine._core.columns import Integers
from statmine._core.compiled import count_ones, kernel

_WORK_PER_CALL = 50_000_000  # words of bitsets, so that Ctrl-C is seen soon


class Branch(NamedTuple):
    """The baskets that hold one item, and a depth-first search of them that can be resumed.

    Candidates form a stack: those that extend the present set at depth d are the rows from
    ``cursors[d]`` to ``ends[d]`` of `items`, `counts` and `bits`.
    """

    starts: Integers
    members: Integers  # each basket's frequent items, as rows of the first depth
    items: Integers
    counts: Integers
    bits: Integers
    cursors: Integers
    ends: Integers


@kernel
def project(
    starts: Integers, members: Integers, rows: Integers, item: int, counts: Integers
) -> tuple[Integers, Integers]:
    """The baskets `rows`, cut down to their items after `item`, which are added to `counts`."""
    size = 0
    for row in rows:
        size += starts[row + 1] - starts[row]
    new_starts, kept, used = np.empty(len(rows) + 1, np.int64), np.empty(size, np.int32), 0
    for place in range(len(rows)):
        new_starts[place] = used
        at = starts[rows[place] + 1] - 1
        while members[at] > item:
            kept[used] = members[at]
            counts[members[at]] += 1
            used += 1
            at -= 1
    new_starts[len(rows)] = used
    return new_starts, kept


@kernel
def set_bits(starts: Integers, members: Integers, numbers: Integers, bits: Integers) -> None:
    """Renumber the members, drop those numbered -1, and mark the rest in their bitsets."""
    used = 0
    for basket in range(len(starts) - 1):
        first = starts[basket]
        starts[basket] = used
        for at in range(first, starts[basket + 1]):
            number = numbers[members[at]]
            if number >= 0:
                bits[number, basket >> 6] |= 1 << (basket & 63)
                members[used] = number
                used += 1
    starts[len(starts) - 1] = used


@kernel
def search(branch: Branch, depth: int, least: int, found: Integers) -> tuple[int, int]:
    """Write (length, last item, count) of the next itemsets in preorder to `found`.

    Returns how many there were, and the depth to resume at, which is -1 at the end.
    """
    items, counts, bits, cursors, ends = branch[2:]
    words, written, work = bits.shape[1], 0, 0
    mean_size = branch.starts[-1] / (len(branch.starts) - 1)
    partners = np.empty(ends[0], np.int64)
    while depth >= 0 and written < len(found) and work < _WORK_PER_CALL:
        pivot, end = cursors[depth], ends[depth]
        if pivot == end:
            depth -= 1
            continue
        cursors[depth] += 1
        found[written, 0] = depth + 2
        found[written, 1] = items[pivot]
        found[written, 2] = counts[pivot]
        written += 1
        if depth + 1 == len(ends):
            continue
        work += (end - pivot) * words
        # Among many sparse candidates, reading the pivot's baskets is cheaper than trying each.
        screened = depth == 0 and 8 * counts[pivot] * mean_size < (end - pivot) * words
        if screened:
            _count_partners(branch, pivot, partners)
        top = end
        for other in range(pivot + 1, end):
            if screened and partners[other] < least:
                continue
            count = _intersect(bits[pivot], bits[other], bits[top])
            if count >= least:
                items[top], counts[top] = items[other], count
                top += 1
        depth += 1
        cursors[depth], ends[depth] = end, top
    return written, depth


@kernel(inline="always")
def _intersect(first: Integers, second: Integers, both: Integers) -> int:
    count = 0
    for word in range(len(both)):
        both[word] = first[word] & second[word]
        count += count_ones(both[word])
    return count


@kernel(inline="always")
def _count_partners(branch: Branch, pivot: int, partners: Integers) -> None:
    for other in range(pivot, len(partners)):
        partners[other] = 0
    for word in range(branch.bits.shape[1]):
        left = branch.bits[pivot, word]
        while left:
            basket = 64 * word + count_ones(~left & (left - 1))
            left &= left - 1
            at = branch.starts[basket]
            while branch.members[at] > pivot:
                partners[branch.members[at]] += 1
                at += 1
