"""The frequent itemsets as a prefix tree, and how each relates to its subsets."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from statmine._core.columns import Flags, Floats, Integers


class Level(NamedTuple):
    """The itemsets of one length. Column j of `subsets` is each set without its j-th item."""

    sets: slice
    items: Integers
    subsets: Integers


@dataclass(frozen=True, eq=False)
class Lattice:
    """Itemsets are numbered by length and then in dictionary order; 0 is the empty set.

    Each is its parent with one more item, which is a position in `columns`.
    """

    parents: Integers
    last_items: Integers
    counts: Integers
    starts: Integers  # the first set of each length, and then the number of sets
    columns: Integers

    @classmethod
    def from_preorder(cls, found: Integers, columns: Integers) -> Self:
        """From rows of (length, last item, count)."""
        order = np.argsort(found[:, 0].astype(np.uint16), kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(found[:, 0])))
        parents = np.zeros(len(found), np.int32)
        for (above, start), stop in zip(pairwise(starts), starts[2:], strict=False):
            parents[start:stop] = above + np.searchsorted(order[above:start], order[start:stop]) - 1
        return cls(parents, found[order, 1], found[order, 2], starts, columns)

    def lengths(self, sets: Integers) -> Integers:
        return np.searchsorted(self.starts, sets, side="right") - 1

    def levels(self) -> Iterator[Level]:
        """From the sets of one item upwards."""
        width = np.int64(len(self.columns))
        keys = self.parents[1:] * width + self.last_items[1:]
        items = subsets = np.empty((1, 0), np.int32)
        for (above, start), stop in zip(pairwise(self.starts), self.starts[2:], strict=False):
            parents, last = self.parents[start:stop], self.last_items[start:stop]
            # A set less one item is its parent less that item, with the last item put back.
            subsets = subsets[parents - above]
            for column in subsets.T:
                column[:] = 1 + np.searchsorted(keys, column * width + last)
            subsets = np.column_stack([subsets, parents])
            items = np.column_stack([items[parents - above], last])
            yield Level(slice(start, stop), items, subsets)

    def members(self, sets: Integers) -> Integers:
        """A row for each set: its columns of the basket matrix, rising, after a padding of -1."""
        table = np.full((len(sets), self.lengths(sets.max(initial=0))), -1, np.int32)
        for column in table.T:
            column[:] = np.where(sets > 0, self.columns[self.last_items[sets]], -1)
            sets = self.parents[sets]
        return np.sort(table, axis=1)

    def of_kind(self, kind: str) -> Flags:
        """Which sets are "frequent", "closed", "maximal" or "generator"."""
        chosen = np.ones(len(self.counts), bool)
        for sets, _, subsets in self.levels() if kind != "frequent" else ():
            as_frequent = self.counts[subsets] == self.counts[sets, None]
            if kind == "generator":
                chosen[sets] = ~as_frequent.any(axis=1)
            else:
                chosen[subsets[as_frequent] if kind == "closed" else subsets] = False
        return chosen

    def best_general(self, sets: Integers, rhs: Integers, values: Floats) -> Floats:
        """For each rule, the highest value among those with its rhs and part of its lhs."""
        best, above = np.empty(len(sets)), 0
        inherited: Floats = np.empty((1, 0))
        for level in self.levels():
            # Cell (s, j) stands for the rule from set s whose rhs is that set's j-th item.
            table = np.full(level.items.shape, -np.inf)
            for dropped, subsets in enumerate(level.subsets.T):
                general = inherited[subsets - above]
                table = np.fmax(table, np.insert(general, dropped, -np.inf, axis=1))
            inherited, above = table, level.sets.start
            here = np.flatnonzero((sets >= above) & (sets < level.sets.stop))
            rows = sets[here] - above
            places = (level.items[rows] == rhs[here, None]).argmax(axis=1)
            best[here] = table[rows, places]
            inherited[rows, places] = np.fmax(best[here], values[here])
        return best
