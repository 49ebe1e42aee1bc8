"""Sums over the pairs of a symmetric matrix whose rows and columns are permuted."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only

_summing = kernel(fastmath={"reassoc", "contract"})


def within_groups(square: Floats, codes: Integers, orders: Integers) -> Floats:
    """Each group's sum over its pairs, where row i belongs to group ``codes[order[i]]``."""
    ends = np.cumsum(np.bincount(codes))
    labels = codes.astype(np.min_scalar_type(len(ends)))[orders]
    members = np.argsort(labels, axis=1, kind="stable")  # in rising order, for the cache's sake
    return _within(read_only(square), members.view(np.uintp), ends)


@_summing
def _within(square: Floats, members: Integers, ends: Integers) -> Floats:
    sums = np.zeros((len(members), len(ends)))
    for turn in range(len(members)):
        start = 0
        for group in range(len(ends)):
            rows, total = members[turn, start : ends[group]], 0.0
            for i in range(1, len(rows)):
                row = square[rows[i]]
                for j in range(i):
                    total += row[rows[j]]
            sums[turn, group], start = total, ends[group]
    return sums


def permuted_products(square: Floats, pairs: Floats, orders: Integers) -> Floats:
    """For each order, the sum of ``square[order[i], order[j]]`` times the condensed `pairs`."""
    return _products(read_only(square), read_only(pairs), read_only(orders, np.uintp))


@_summing
def _products(square: Floats, pairs: Floats, orders: Integers) -> Floats:
    sums, start = np.zeros(len(orders)), 0
    for i in range(len(square) - 1):
        weights = pairs[start : start + len(square) - i - 1]
        for turn in range(len(orders)):
            row, later, total = square[orders[turn, i]], orders[turn, i + 1 :], 0.0
            for j in range(len(weights)):
                total += row[later[j]] * weights[j]
            sums[turn] += total
        start += len(weights)
    return sums
