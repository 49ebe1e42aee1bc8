"""Sums of distances over pairs of rows, with no matrix of them.

`points` has a row for each coordinate and then one of weights. A pair counts with both weights.
"""

import numpy as np

from statmine._core.columns import Flags, Floats
from statmine._core.compiled import kernel

# Rows whose sums stay in the cache while all later rows are paired with them.
_BLOCK = 512
# Reordering a sum lets it be vectorised. NaN keeps its meaning.
_summing = kernel(fastmath={"reassoc", "contract"})


@_summing
def distances(points: Floats, row: int, start: int, stop: int, out: Floats) -> float:
    """Write the weighted distances from `row` to a range of rows, and return their sum."""
    others, centre = points[0, start:stop], points[0, row]
    for j in range(len(others)):
        out[j] = (others[j] - centre) * (others[j] - centre)
    for k in range(1, len(points) - 1):
        others, centre = points[k, start:stop], points[k, row]
        for j in range(len(others)):
            out[j] += (others[j] - centre) * (others[j] - centre)
    weights, own, total = points[-1, start:stop], points[-1, row], 0.0
    for j in range(len(weights)):
        out[j] = np.sqrt(out[j]) * weights[j] * own
        total += out[j]
    return total


@_summing
def sum_below(points: Floats, ranks: Floats, stop: Flags) -> tuple[Floats, Floats]:
    """Each row's distance to the rows of lower rank in each ranking, and to all rows.

    A row whose rank is NaN is neither below nor above any other.
    """
    rankings, rows = ranks.shape
    below, everything, pairs = np.zeros((rankings, rows)), np.zeros(rows), np.empty(_BLOCK)
    for start in range(0, rows, _BLOCK):
        if stop[0]:
            break
        for i in range(start + 1, rows):
            end = min(start + _BLOCK, i)
            everything[i] += distances(points, i, start, end, pairs)
            totals = everything[start:end]
            for j in range(len(totals)):
                totals[j] += pairs[j]
            for ranking in range(rankings):
                others, sums = ranks[ranking, start:end], below[ranking, start:end]
                rank, own = ranks[ranking, i], 0.0
                for j in range(len(others)):
                    pair, other = pairs[j], others[j]
                    own += pair if other < rank else 0.0
                    sums[j] += pair if other > rank else 0.0
                below[ranking, i] += own
    return below, everything


@_summing
def dot(short: Floats, other: Floats) -> float:
    total = 0.0
    for j in range(len(short)):
        total += short[j] * other[j]
    return total
