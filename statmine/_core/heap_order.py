"""The order in which R samples: by falling weight, with ties as its heapsort leaves them."""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel


@kernel
def heap_order(shares: Floats) -> Integers:
    """Positions by falling share. Heapsort leaves equal shares in the order that R has them."""
    order = np.arange(len(shares))
    for top in range(len(order) // 2 - 1, -1, -1):
        _sink(order, top, len(order), shares)
    for end in range(len(order) - 1, 0, -1):
        order[0], order[end] = order[end], order[0]
        _sink(order, 0, end, shares)
    return order


@kernel
def _sink(heap: Integers, place: int, end: int, shares: Floats) -> None:
    item = heap[place]
    while 2 * place + 1 < end:
        child = 2 * place + 1
        if child + 1 < end and shares[heap[child]] > shares[heap[child + 1]]:
            child += 1
        if shares[item] <= shares[heap[child]]:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = item
