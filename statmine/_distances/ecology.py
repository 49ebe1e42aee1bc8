"""The dissimilarity indices of community ecology. Each takes a canonical CSC array."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from statmine._core.columns import Floats
from statmine._distances import shared
from statmine._distances.points import Points
from statmine._distances.shared import LEAST, PRODUCT, Block, Cells

_DENSE = 0.1  # from this share of non-zero values, a loop over all of them is faster
_HALVINGS = 64


def _is_dense(table: Any) -> bool:
    used = np.count_nonzero(np.diff(table.indptr))
    return bool(table.nnz >= _DENSE * table.shape[0] * used or table.data.min() < 0)


def _dense_pairs(table: Any, metric: str) -> Floats:
    if not table.nnz:
        return Points.numeric(np.zeros((table.shape[0], 1)), metric).triangle()
    used = table[:, np.flatnonzero(np.diff(table.indptr))]
    return Points.numeric(used.toarray(order="F"), metric).triangle()


def _with_unshared(cells: Cells, kind: int, alone: Floats) -> Callable[[Block], Floats]:
    """The sum of `kind` over shared columns, and of `alone` over those that only one row has."""
    totals, present = cells.totals(alone), np.sign(cells.values)

    def measure(block: Block) -> Floats:
        a, b = block.sides(totals)
        first, second = block.shared(PRODUCT, alone, present), block.shared(PRODUCT, present, alone)
        return np.maximum(block.shared(kind) + (a - first) + (b - second), 0)

    return measure


def euclidean(table: Any) -> Floats:
    if _is_dense(table):
        return _dense_pairs(table, "euclidean")
    cells = Cells.of(table)
    squares = _with_unshared(cells, shared.SQUARED, cells.values**2)
    return cells.triangle(lambda block: np.sqrt(squares(block)))


def centred_euclidean(table: Any) -> Floats:
    """Between rows from which their own means are taken."""
    n_rows, width = table.shape
    if not table.nnz:
        return _dense_pairs(table, "euclidean")
    if table.nnz >= _DENSE * n_rows * width:
        values = table.toarray()
        return Points.numeric(values - values.mean(axis=1)[:, None], keeps_ties=False).triangle()
    cells = Cells.of(table)
    squares = _with_unshared(cells, shared.SQUARED, cells.values**2)
    totals = cells.totals(cells.values)
    return cells.triangle(
        lambda block: np.sqrt(
            np.maximum(squares(block) - np.subtract(*block.sides(totals)) ** 2 / width, 0)
        )
    )


def _of_overlap(formula: Callable[[Floats, Floats, Floats], Floats], table: Any) -> Floats:
    """``formula(a, b, j)`` of two rows' totals and the sum of their smaller values."""
    cells = Cells.of(table)
    totals = cells.totals(cells.values)
    return cells.triangle(lambda block: formula(*block.sides(totals), block.shared(LEAST)))


def manhattan(table: Any) -> Floats:
    if _is_dense(table):
        return _dense_pairs(table, "manhattan")
    return _of_overlap(lambda a, b, j: (a - j) + (b - j), table)


def _bray(a: Floats, b: Floats, j: Floats) -> Floats:
    return ((a - j) + (b - j)) / (a + b)


def _jaccard(a: Floats, b: Floats, j: Floats) -> Floats:
    bray = _bray(a, b, j)
    return 2 * bray / (1 + bray)


def _mountford(a: Floats, b: Floats, j: Floats) -> Floats:
    """log 2 less the positive root of exp(a M) + exp(b M) = 1 + exp((a + b - j) M)."""
    root, step = np.zeros_like(j), np.log(2)
    for _ in range(_HALVINGS):
        step /= 2
        m = root + step
        root += step * (np.expm1((j - a) * m) + np.expm1((j - b) * m) > np.expm1((j - a - b) * m))
    return np.where(j == np.minimum(a, b), 0, np.log(2) - np.where(j > 0, root, 0))


def raup(table: Any) -> Floats:
    """The chance of sharing at least so many of all the columns."""
    from scipy.stats import hypergeom

    def chance(a: Floats, b: Floats, j: Floats) -> Floats:
        return hypergeom.sf(j - 1, table.shape[1], np.minimum(a, b), np.maximum(a, b))

    return _of_overlap(chance, table.sign())


def _by_column(kind: int, table: Any, *, alone: float = 1, mean: bool = True) -> Floats:
    """A sum or mean over the columns that either row has. One that only one has adds `alone`."""
    cells = Cells.of(table)
    present = np.sign(cells.values)
    richness = cells.totals(present)

    def measure(block: Block) -> Floats:
        both = block.shared(LEAST, present, present)
        either = np.add(*block.sides(richness)) - both
        return (block.shared(kind) + alone * (either - both)) / (either if mean else 1)

    return cells.triangle(measure)


def _n_in_either(table: Any) -> Floats:
    return _of_overlap(lambda a, b, j: a + b - j, table.sign())


def cao(table: Any) -> Floats:
    table = table.copy()
    table.data = np.maximum(table.data, shared.CAO_ZERO)
    cells, zero = Cells.of(table), shared.CAO_ZERO
    x = np.maximum(cells.values, zero)
    alone = (x * np.log((x + zero) / (2 * zero)) + zero * np.log((x + zero) / (2 * x))) / (x + zero)
    return cells.triangle(_with_unshared(cells, shared.CAO, alone)) / _n_in_either(table)


def _morisita(table: Any, *, replaced: bool) -> Floats:
    """Horn's variant draws its two individuals with replacement."""
    cells = Cells.of(table)
    x, taken = cells.values, 0 if replaced else 1
    totals = cells.totals(x)
    simpson = cells.totals(x * (x - taken)) / (totals * (totals - taken))

    def measure(block: Block) -> Floats:
        scale = np.add(*block.sides(simpson)) * np.multiply(*block.sides(totals))
        return np.maximum(1 - 2 * block.shared(PRODUCT) / scale, 0)

    return cells.triangle(measure)


def chao(table: Any) -> Floats:
    """Jaccard's index with an estimate of the shared species that were not seen (Chao, 2005)."""
    cells = Cells.of(table)
    x = cells.values
    present, once, twice, totals = np.sign(x), 1.0 * (x == 1), 1.0 * (x == 2), cells.totals(x)

    def share(product: Callable[[Floats, Floats], Floats], own: Floats, other: Floats) -> Floats:
        unseen = product(present, once) / (2 * np.maximum(product(present, twice), 1))
        missed = (other - 1) / other * unseen * product(x, once)
        return np.minimum((product(x, present) + missed) / own, 1)

    def measure(block: Block) -> Floats:
        a, b = block.sides(totals)
        u = share(lambda own, other: block.shared(PRODUCT, own, other), a, b)
        v = share(lambda own, other: block.shared(PRODUCT, other, own), b, a)
        return np.where(u * v > 0, 1 - u * v / (u + v - u * v), 1)

    return cells.triangle(measure)


INDICES: dict[str, Callable[[Any], Floats]] = {
    "bray": partial(_of_overlap, _bray),
    "jaccard": partial(_of_overlap, _jaccard),
    "kulczynski": partial(_of_overlap, lambda a, b, j: 1 - j / a / 2 - j / b / 2),
    "horn": partial(_morisita, replaced=True),
    "morisita": partial(_morisita, replaced=False),
    "chao": chao,
    "cao": cao,
    "binomial": partial(_by_column, shared.BINOMIAL, alone=np.log(2), mean=False),
    "canberra": partial(_by_column, shared.CANBERRA),
    "clark": lambda table: np.sqrt(_by_column(shared.CLARK, table)),
    "altGower": lambda table: manhattan(table) / _n_in_either(table),
    "mountford": lambda table: _of_overlap(_mountford, table.sign()),
    "raup": raup,
    "manhattan": manhattan,
    "euclidean": euclidean,
}
