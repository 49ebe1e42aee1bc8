"""Which parts a tree's plots show, where there are too many for all."""

import numpy as np

from statmine._core.columns import Floats, Integers

MOST_IN_A_NODE = 6


def most_changed(shares: Floats, most: int = MOST_IN_A_NODE) -> Integers:
    """The parts whose centred log-ratios differ most between the nodes, in their own order.

    `shares` has a row for each node, the root first. With no split, these are the largest parts.
    """
    logs = np.log(np.maximum(shares, np.finfo(float).tiny))
    changes = (logs - logs.mean(axis=1, keepdims=True)).var(axis=0)
    return np.sort(np.lexsort((-shares[0], -changes))[:most])
