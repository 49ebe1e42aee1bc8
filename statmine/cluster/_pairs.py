"""Sums and extremes over all pairs of rows, within and between clusters, in little memory."""

from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.threads import map_threads, spans
from statmine._distances.reading import Space

_BLOCK = 2**18  # dissimilarities that a thread holds at once
_LEAST_THREADED = 500  # rows


@dataclass(frozen=True)
class PairSummary:
    n_within: int
    n_between: int
    sum_within: float
    sum_between: float
    sum_of_squares: float
    diameter: float
    separation: float


def summarise_pairs(space: Space, codes: Integers) -> PairSummary:
    grouped, sizes = space.take(np.argsort(codes, kind="stable")), np.bincount(codes)

    def summarise(task: tuple[int, int, int]) -> tuple[float, ...]:
        start, stop, end = task
        block = grouped.onward(start, stop)
        within, between = block[:, : end - start], block[:, end - start :]
        twice = block[:, : stop - start]
        squares = np.einsum("ij,ij->", block, block) - np.einsum("ij,ij->", twice, twice) / 2
        sums = within.sum() - twice.sum() / 2, between.sum(), squares
        return *sums, within.max(), between.min(initial=np.inf)

    n, sizes_and_ends = len(codes), zip(sizes.tolist(), sizes.cumsum().tolist(), strict=True)
    tasks = [
        (end - size + start, end - size + stop, end)
        for size, end in sizes_and_ends
        for start, stop in spans(size, _BLOCK // n)
    ]
    parts = map_threads(summarise, tasks) if n >= _LEAST_THREADED else list(map(summarise, tasks))
    within, between, squares, widest, closest = np.transpose(parts)
    n_within = int(sizes @ (sizes - 1)) // 2
    return PairSummary(
        n_within=n_within,
        n_between=n * (n - 1) // 2 - n_within,
        sum_within=within.sum(),
        sum_between=between.sum(),
        sum_of_squares=squares.sum(),
        diameter=widest.max(),
        separation=closest.min(),
    )


def sum_of_powers(space: Space, power: float) -> float:
    """The sum over pairs of rows of their dissimilarity to this power."""

    def add(span: tuple[int, int]) -> Floats:
        block = space.onward(*span) ** power
        return block.sum() - block[:, : len(block)].sum() / 2

    return float(sum(map_threads(add, spans(len(space), _BLOCK // len(space)))))
