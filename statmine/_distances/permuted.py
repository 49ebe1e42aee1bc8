"""Sums over the pairs of a symmetric matrix whose rows and columns are permuted."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only


def within_groups(square: Floats, codes: Integers, weights: Floats, orders: Integers) -> Floats:
    """For each order, the sum of ``square[order[i], order[j]]`` over i and j of one group.

    Each group's sum is multiplied by its weight.
    """
    by_group, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    members = read_only(orders.astype(np.uint32).take(by_group, axis=1), np.uint32)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    return _within(read_only(square), members, starts, np.repeat(weights, sizes))


@kernel
def _within(square: Floats, members: Integers, starts: Integers, weights: Floats) -> Floats:
    """Each row serves all the orders while it is in the cache."""
    sums, places = np.zeros(len(members)), np.empty((len(square), len(members)), np.int32)
    for turn in range(len(members)):
        for place in range(len(square)):
            places[members[turn, place], turn] = place
    for site in range(len(square)):
        row = square[site]
        for turn in range(len(members)):
            place = int(places[site, turn])
            first, a, b = starts[place], 0.0, 0.0
            # Two sums, so that neither waits for an addition, and no slice or signed index.
            for j in range(first, place - 1, 2):
                a += row[members[turn, np.uintp(j)]]
                b += row[members[turn, np.uintp(j + 1)]]
            a += row[members[turn, place - 1]] * ((place - first) % 2)  # the odd one, if any
            sums[turn] += (2 * (a + b) + row[site]) * weights[place]
    return sums


def permuted_products(square: Floats, pairs: Floats, orders: Integers) -> Floats:
    """For each order, the sum of ``square[order[i], order[j]]`` times the condensed `pairs`."""
    return _products(read_only(square), read_only(pairs), read_only(orders, np.uintp))


@kernel(fastmath={"reassoc", "contract"})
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
