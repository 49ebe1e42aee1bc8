"""Many calls of ``sample(n)`` in one loop, which takes a fifth of their time for 500 items."""

from typing import Any

import numpy as np

from statmine._core.columns import Integers
from statmine._core.compiled import kernel
from statmine.rng._sampler import Sampler
from statmine.rng._sampling import pick_below, take_from_pool
from statmine.rng._twister import BLOCK


def shuffles(sampler: Sampler, size: int, count: int) -> Integers:
    orders = np.empty((count, size), np.int64)
    if sampler.rounds or 4 * size > BLOCK:
        for order in orders:
            order[:] = sampler.positions(size, None, False, None)
    else:
        sampler.twister.feed(lambda words, done: _fill(words, orders[done:]), count, 2 * size)
    return orders


@kernel
def _fill(words: Integers, orders: Integers) -> tuple[int, int]:
    """Whole rows while `words` last. Returns the rows made and the words that they used."""
    size, used = orders.shape[1], 0
    shrink: Any = np.int64(1)  # numba would compile `pick_below` again for a literal
    for row in range(len(orders)):
        made, taken = pick_below(words[used:], size, shrink, orders[row], np.empty(0))
        if made < size:
            return row, used
        take_from_pool(orders[row], size)
        used += taken
    return len(orders), used
