"""The order that labels such as "(1,5]" state."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from statmine._core.columns import Integers

_BOUND = r"\s*([-+]?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?|\.\d+))\s*"
_INTERVAL = re.compile(rf"[(\[]{_BOUND},{_BOUND}[)\]]", re.IGNORECASE)


def interval_ranks(levels: pd.Index) -> Integers | None:
    """Each level's rank, if all are labelled as by R's ``cut`` or pandas', and do not overlap."""
    matches = list(takewhile(bool, map(_INTERVAL.fullmatch, map(str, levels))))
    if not 0 < len(matches) == len(levels):
        return None
    bounds = np.array([match.groups() for match in matches if match], float)
    order = np.lexsort(bounds.T[::-1])
    return np.argsort(order) if (np.diff(bounds[order].ravel()) >= 0).all() else None


def are_ascending_intervals(levels: pd.Index) -> bool:
    """Whether the levels are intervals, from the lowest to the highest.

    >>> are_ascending_intervals(pd.Index(["(-Inf,0.75]", "(0.75,1e+03]", "(1e+03, Inf]"]))
    True
    """
    ranks = interval_ranks(levels)
    return ranks is not None and bool((np.diff(ranks) > 0).all())
