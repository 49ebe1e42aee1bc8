"""The loop behind every dissimilarity: each column adds a term, and the sum is finished.

Sums run in column order without reassociation, because k-medoids and hierarchical clustering
break ties on their last bit. A new measure is a term in `_add_terms` and an ending in `_finish`.
"""

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel

# What a column adds for a pair of rows.
SQUARED, ABSOLUTE, NOMINAL, ASYMMETRIC, BINARY, CANBERRA, POWER, LARGEST = range(8)
# How a sum is scaled from the columns that count to the full weight. R's `dist` divides by their
# share and its `daisy` multiplies by the inverse, which rounds differently.
UNSCALED, DIVIDED, MULTIPLIED = range(3)
LATER_ROWS = -1

_TILE = 512  # pairs whose sums stay in the first-level cache
_CLOSE = 1e-3  # above this share of the sums of squares, products keep 12 digits
_TRACE = 1e-300  # a count that makes 0 / 0 into 0, and changes no other sum


@kernel
def fill(
    rows: Floats,
    columns: Floats,
    kinds: Integers,
    weights: Floats,
    full_weight: float,
    scaling: int,
    power: float,
    start: int,
    stop: int,
    first: int,
    out: Floats,
) -> None:
    """Rows `start` to `stop`, one after another, against all others from `first`, or `LATER_ROWS`.

    `rows` and the others, `columns`, are both (p, n). The result is the sum's `power`-th root.
    """
    n_others, counts = columns.shape[1], np.empty(_TILE)
    for tile in range(start + 1 if first == LATER_ROWS else first, n_others, _TILE):
        done, end = 0, min(tile + _TILE, n_others)
        for row in range(start, stop):
            begin = row + 1 if first == LATER_ROWS else first
            low = max(tile, begin)
            if low < end:
                sums = out[done + low - begin : done + end - begin]
                for j in range(len(sums)):
                    sums[j] = counts[j] = 0.0
                c = 0
                while c < len(columns):
                    if scaling == UNSCALED and kinds[c] == SQUARED and c + 4 <= len(columns):
                        _add_four_squares(rows, columns, c, row, low, sums)
                        c += 4
                    else:
                        own, others = rows[c, row], columns[c, low:end]
                        _add_terms(kinds[c], scaling, own, others, weights[c], power, sums, counts)
                        c += 1
                _finish(full_weight, scaling, power, sums, counts)
            done += n_others - begin


@kernel
def _add_four_squares(
    rows: Floats, columns: Floats, c: int, row: int, low: int, sums: Floats
) -> None:
    """One pass over the sums for four columns, in the same order of additions."""
    w, x, y, z = rows[c, row], rows[c + 1, row], rows[c + 2, row], rows[c + 3, row]
    for j in range(len(sums)):
        at = np.uintp(low + j)  # unsigned, so that no test for a negative index stops vectorising
        total = sums[j] + (w - columns[c, at]) ** 2 + (x - columns[c + 1, at]) ** 2
        sums[j] = total + (y - columns[c + 2, at]) ** 2 + (z - columns[c + 3, at]) ** 2


@kernel
def _add_terms(
    kind: int,
    scaling: int,
    own: float,
    others: Floats,
    weight: float,
    power: float,
    sums: Floats,
    counts: Floats,
) -> None:
    """One column's terms, and the weight that they carry. Comparisons with NaN are false."""
    if scaling == UNSCALED and kind == SQUARED:
        for j in range(len(sums)):
            sums[j] += (own - others[j]) ** 2
    elif scaling == UNSCALED and kind == ABSOLUTE:
        for j in range(len(sums)):
            sums[j] += abs(own - others[j])
    elif kind == LARGEST:
        for j in range(len(sums)):
            gap = abs(own - others[j])
            sums[j] = gap if gap > sums[j] else sums[j]
            counts[j] = 1.0 if gap >= 0 else counts[j]
    elif kind == POWER:
        for j in range(len(sums)):
            gap = abs(own - others[j])
            if gap >= 0:
                sums[j] += gap**power
                counts[j] += 1.0
    elif kind == CANBERRA:
        for j in range(len(sums)):
            gap, size = abs(own - others[j]), abs(own) + abs(others[j])
            sums[j] += gap / size if size > 0 else 0.0
            counts[j] += 1.0 if size > 0 else 0.0
    else:
        both_off = _TRACE if kind == BINARY else 0.0 if kind == ASYMMETRIC else weight
        cap = 1.0 if kind == NOMINAL else np.inf
        for j in range(len(sums)):
            gap = abs(own - others[j])
            part = gap * gap if kind == SQUARED else cap if gap > cap else gap
            count = weight if own + others[j] > 0 else both_off
            sums[j] += weight * part if gap >= 0 else 0.0
            counts[j] += count if gap >= 0 else 0.0


@kernel
def _finish(full_weight: float, scaling: int, power: float, sums: Floats, counts: Floats) -> None:
    if scaling == DIVIDED:
        for j in range(len(sums)):
            sums[j] /= counts[j] / full_weight
    elif scaling == MULTIPLIED:
        for j in range(len(sums)):
            sums[j] *= full_weight / counts[j]
    if power == 2:
        for j in range(len(sums)):
            sums[j] = np.sqrt(sums[j])
    elif power != 1:
        for j in range(len(sums)):
            sums[j] **= 1 / power


@kernel
def finish_products(
    products: Floats, rows: Floats, others: Floats, own: Floats, squares: Floats, root: bool
) -> None:
    """Turn the inner products of centred rows, whose sums of squares are given, into distances.

    Subtracting products loses digits, so a close pair is summed again from `rows` and `others`.
    """
    for i in range(len(products)):
        sums = products[i]
        for j in range(len(sums)):
            sums[j] = own[i] + squares[j] - 2 * sums[j]
        for j in range(len(sums)):
            if sums[j] < _CLOSE * (own[i] + squares[j]):
                total = 0.0
                for c in range(rows.shape[1]):
                    total += (rows[i, c] - others[j, c]) ** 2
                sums[j] = total
        if root:
            for j in range(len(sums)):
                sums[j] = np.sqrt(sums[j])
