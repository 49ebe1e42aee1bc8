"""Sums over any run of sorted values, in constant time."""

import numpy as np

from statmine._core.columns import Floats


def sums_from(terms: Floats, anchor: int) -> Floats:
    """An array s for which ``s[j] - s[i]`` is ``terms[i:j].sum()``.

    The sums run outwards from `anchor`, so that huge terms at the ends do not swamp those between.

    >>> s = sums_from(np.array([-1e30, 1.0, 2.0, 1e30]), 2)
    >>> float(s[3] - s[1])
    3.0
    """
    before = -np.cumsum(terms[:anchor][::-1])[::-1]
    return np.concatenate([before, [0.0], np.cumsum(terms[anchor:])])
