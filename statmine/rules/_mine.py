"""Find every frequent itemset, a branch to a thread."""

import threading
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from statmine._core.columns import Flags, Integers
from statmine._core.errors import InputError
from statmine._core.progress import progress
from statmine._core.threads import map_threads
from statmine.rules import _kernels
from statmine.rules._lattice import Lattice

_BATCH = 2**14  # itemsets from one call of the kernel


def too_many(what: str, limit: int, remedy: str) -> InputError:
    return InputError(
        f"There are more than {limit:,} {what}, which might not fit in memory. "
        f"Raise {remedy} or lower `maxlen`; if you have the memory, raise `limit`."
    )


def frequent_itemsets(
    matrix: sparse.csc_array, allowed: Flags, least: int, longest: int, limit: int
) -> Lattice:
    """The sets of at most `longest` of the `allowed` items that `least` baskets or more hold."""
    counts = np.diff(matrix.indptr)
    columns = np.flatnonzero(allowed & (counts >= least))
    columns = columns[np.argsort(counts[columns], kind="stable")]
    miner = _Miner(matrix[:, columns], least, longest, limit)
    with progress(len(columns), "Mining") as advance:

        def mine(item: int) -> list[Integers]:
            batches = miner.collect(item)
            advance(1)
            return batches

        try:
            branches = map_threads(mine, range(len(columns)))
        finally:
            miner.stopped = True
    empty_set = np.array([[0, 0, matrix.shape[0]]], np.int32)
    found = np.concatenate([empty_set, *(batch for branch in branches for batch in branch)])
    return Lattice.from_preorder(found, columns)


class _Miner:
    def __init__(self, matrix: sparse.csc_array, least: int, longest: int, limit: int) -> None:
        self.by_item, by_basket = matrix, matrix.tocsr()
        self.starts = by_basket.indptr.astype(np.int64, copy=False)
        self.members = by_basket.indices.astype(np.int32, copy=False)
        self.depths = min(longest, np.diff(self.starts).max()) - 1
        self.least, self.limit = least, limit
        self.total, self.stopped, self.lock = 0, False, threading.Lock()

    def collect(self, item: int) -> list[Integers]:
        """One branch's itemsets. An error or Ctrl-C in one thread stops the others too."""
        batches = []
        try:
            for batch in self._batches(item):
                with self.lock:
                    self.total += len(batch)
                if self.total > self.limit:
                    raise too_many("frequent itemsets", self.limit, "`support`")
                if self.stopped:
                    break
                batches.append(batch)
        except BaseException:
            self.stopped = True
            raise
        return batches

    def _batches(self, item: int) -> Iterator[Integers]:
        first, last = self.by_item.indptr[item : item + 2]
        yield np.array([[1, item, last - first]], np.int32)
        if self.depths < 1:
            return
        branch = self._branch(item, self.by_item.indices[first:last].astype(np.int32, copy=False))
        depth, found = 0, np.empty((_BATCH, 3), np.int32)
        while depth >= 0:
            written, depth = _kernels.search(branch, depth, self.least, found)
            yield found[:written].copy()

    def _branch(self, item: int, rows: Integers) -> _kernels.Branch:
        counts = np.zeros(self.by_item.shape[1], np.int32)
        starts, members = _kernels.project(self.starts, self.members, rows, item, counts)
        frequent = np.flatnonzero(counts >= self.least)
        size, depths = len(frequent), min(self.depths, len(frequent) + 1)
        numbers = np.full(len(counts), -1, np.int32)
        numbers[frequent] = np.arange(size)
        items, tallies = np.empty((2, size * depths), np.int32)
        items[:size], tallies[:size] = frequent, counts[frequent]
        bits = np.empty((size * depths, -(-len(rows) // 64)), np.int64)
        bits[:size] = 0
        _kernels.set_bits(starts, members, numbers, bits)
        cursors, ends = np.zeros((2, depths), np.int64)
        ends[0] = size
        return _kernels.Branch(starts, members, items, tallies, bits, cursors, ends)
