"""Fisher's exact test of many 2 × 2 tables."""

import math

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel


@kernel
def fisher_tails(both: Floats, left: Floats, right: Floats, n: float) -> Floats:
    """The hypergeometric chance of `both` or more. SciPy's takes hundreds of times as long."""
    tails = np.empty(len(both))
    for i in range(len(both)):
        hits, marked, drawn = both[i], left[i], right[i]
        # Sum away from the mode, where terms fall: the other tail is that of the unmarked.
        upper = hits * n > marked * drawn
        if not upper:
            hits, marked = drawn - hits + 1, n - marked
        total = 0.0
        if hits <= min(marked, drawn):
            ways = _log_choose(marked, hits) + _log_choose(n - marked, drawn - hits)
            term = math.exp(ways - _log_choose(n, drawn))
            while term > total * 1e-17:
                total += term
                term *= (marked - hits) * (drawn - hits)
                hits += 1
                term /= hits * (n - marked - drawn + hits)
        tails[i] = total if upper else 1 - total
    return tails


@kernel(inline="always")
def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
