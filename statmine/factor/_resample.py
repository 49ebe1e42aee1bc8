"""Correlation matrices of random data: resampled from the rows, or drawn from a normal law."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.progress import progress
from statmine._core.repeat import task_seeds
from statmine._core.threads import map_threads, spans
from statmine.correlation import resampler
from statmine.factor._input import Rows
from statmine.factor._pearson import covariances, pearson
from statmine.rng import RRandom

Outcome = TypeVar("Outcome")
Draw = Callable[[np.random.Generator], Floats]

# A task is long enough to share NumPy's overhead among its matrices, and ends within a second.
_MOST_PER_TASK, _CELLS_PER_TASK, _VALUES_PER_TASK = 25, 40_000, 5_000_000


def from_rows(rows: Rows, *, shuffle: bool, as_cov: bool = False) -> Draw:
    """Draws rows with replacement, or with `shuffle` puts each column in an order of its own."""
    standard, weights = rows.standard, rows.weights
    if rows.options:
        frame = pd.DataFrame(standard, copy=False)
        # In shuffled columns, a pair's own margins differ from the whole by chance alone.
        options: dict[str, Any] = rows.options | ({"thresholds": "pair"} if shuffle else {})
        return resampler(frame, shuffle=shuffle, sampling_weights=weights, **options)
    measure = covariances if as_cov else pearson
    columns = np.ascontiguousarray(standard.T)

    def draw(random: np.random.Generator) -> Floats:
        if shuffle:
            return measure(random.permuted(columns, axis=1).T, weights)
        chosen = random.integers(len(standard), size=len(standard))
        return measure(standard[chosen], None if weights is None else weights[chosen])

    return draw


def from_normal(matrix: Floats, n_obs: float) -> Draw:
    """The covariances of normal rows, by Bartlett's decomposition, which needs no rows."""
    values, vectors = np.linalg.eigh(matrix)
    root, size, df = vectors * np.sqrt(np.maximum(values, 0)), len(matrix), round(n_obs) - 1
    rank = min(size, df)

    def draw(random: np.random.Generator) -> Floats:
        triangle = np.tril(random.normal(size=(size, rank)))
        np.fill_diagonal(triangle, np.sqrt(random.chisquare(df - np.arange(rank))))
        half = root @ triangle
        return half @ half.T / df

    return draw


def replicate(
    draw: Draw,
    analyse: Callable[[Floats], Outcome],
    count: int,
    random: RRandom,
    shape: tuple[int, int],
    description: str,
) -> list[Outcome]:
    """`analyse` of stacks that together hold `count` draws from data of this `shape`."""
    seeds, (n_rows, size) = task_seeds(random, count), shape
    per_task = min(_MOST_PER_TASK, _CELLS_PER_TASK // size**2, _VALUES_PER_TASK // (n_rows * size))
    with progress(count, description) as advance:

        def task(span: tuple[int, int]) -> Outcome:
            stack = np.array([draw(np.random.default_rng(seed)) for seed in seeds[slice(*span)]])
            outcome = analyse(stack)
            advance(len(stack))
            return outcome

        return map_threads(task, spans(count, min(per_task, -(-count // 2))))
