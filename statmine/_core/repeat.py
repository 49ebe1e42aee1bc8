"""Repeated fits, here or on a cluster.

The tasks go to joblib's active backend: one after another by default, and on other processes or
a Dask cluster inside ``with joblib.parallel_config(...)``.
"""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Protocol, TypeVar

from statmine._core.progress import progress

Outcome = TypeVar("Outcome")

_SEEDS = 2**31 - 1


class _Stream(Protocol):
    """An `RRandom`, which this layer may not import."""

    def sample(self, values: Any, size: int, /) -> Any: ...


def task_seeds(random: _Stream, count: int) -> list[int]:
    """A different seed for each task, so that none depends on which worker runs it, or when."""
    return random.sample(_SEEDS, count).tolist()


def repeat(
    function: Callable[..., Outcome], tasks: Iterable[tuple[Any, ...]], count: int, description: str
) -> list[Outcome]:
    """``[function(*task) for task in tasks]``, with a progress bar for the `count` tasks.

    `tasks` is read in order, in this process, and only a little ahead of the workers, so a
    generator may draw large samples from one stream. `function` should return its problems:
    a warning in another process does not reach the user.

    >>> from statmine.rng import RRandom
    >>> seeds = task_seeds(RRandom(1), 3)
    >>> len(repeat(lambda seed: RRandom(seed).rnorm(5).mean(), zip(seeds), 3, "Means"))
    3
    """
    from joblib import Parallel, delayed

    # Bound into one object, a task needs no hash, and its data are not lost with a Dask worker.
    calls = (delayed(operator.call)(partial(function, *task)) for task in tasks)
    outcomes = []
    with progress(count, description) as advance:
        for outcome in Parallel(return_as="generator")(calls):
            outcomes.append(outcome)
            advance(1)
    return outcomes
