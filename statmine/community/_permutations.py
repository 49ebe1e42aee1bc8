"""The permutations that vegan draws, and the p-values that they give."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Column, Flags, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.memory import check_fits
from statmine._core.options import check_integer
from statmine._core.progress import progress
from statmine._core.threads import map_threads, spans
from statmine.community._sites import read_groups
from statmine.rng import RRandom, Seed, as_random

Count: TypeAlias = int | Integers  # how many to draw, or the permutations themselves
_MOST_LISTED = 5040  # up to so many orders, vegan draws from the list of all
_TASK = 2**26  # multiplications in one thread's task
_MOST_HELD = 2**19  # values that a task keeps for all its permutations
_TIE = math.sqrt(np.finfo(float).eps)


@dataclass(frozen=True)
class Permutations:
    """Under each row of `orders`, site i takes the values of the site in its place i."""

    orders: Integers
    description: str

    def __len__(self) -> int:
        return len(self.orders)

    def map(self, statistic: Callable[[Integers], Floats], cost: int, held: int = 0) -> Floats:
        """`statistic` of the observed order, and then of each permutation, along the first axis.

        One permutation takes `cost` multiplications, and `held` values of memory.
        """
        n_sites = self.orders.shape[1]
        size = min(_TASK // max(cost, 1), _MOST_HELD // max(held, n_sites))
        tasks = [np.arange(n_sites)[None], *(self.orders[a:b] for a, b in spans(len(self), size))]

        def counted(orders: Integers) -> Floats:
            found = statistic(orders)
            advance(len(orders))
            return found

        with progress(len(self) + 1, "Permutations") as advance, serial_blas():
            return np.concatenate(map_threads(counted, tasks))


def p_values(statistics: Floats) -> Any:
    """The share of all rows that reach the first, which is the observed; NaN with no others."""
    observed = statistics[0]
    # Arrangements that are equivalent differ by rounding, and must count.
    reached = (statistics >= np.minimum(observed - _TIE, observed * (1 - _TIE))).mean(axis=0)
    return np.where(np.isnan(observed) | (len(statistics) == 1), np.nan, reached)


def inverses(orders: Integers) -> Integers:
    n_orders, n_sites = orders.shape
    found = np.empty(orders.size, np.intp)  # flat indexing is faster than `put_along_axis`
    found[orders + n_sites * np.arange(n_orders)[:, None]] = np.arange(n_sites)
    return found.reshape(orders.shape)


def draw_permutations(
    permutations: Count, strata: Column, seed: Seed, sites: pd.Index, kept: Flags | None = None
) -> Permutations:
    """Of the `sites` that are `kept`. `strata` has a value for every site."""
    kept = np.ones(len(sites), bool) if kept is None else kept
    n_sites = int(kept.sum())
    if np.ndim(permutations) > 0:
        if strata is not None or seed is not None:
            raise InputError("`strata` and `seed` do not apply to a matrix of `permutations`.")
        return _described(_given(permutations, n_sites), "supplied matrix")
    count = check_integer(permutations, "permutations", 0)
    blocks: list[Integers] = [np.arange(n_sites)]
    kind = "free"
    if strata is not None:
        codes = read_groups(strata, "`strata`", sites).codes[kept]
        blocks = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        kind = "free within strata"
        if max(map(len, blocks)) < 2:
            raise InputError("Each site is a stratum of its own, so none can be permuted.")
    log_possible = sum(math.lgamma(len(block) + 1) for block in blocks)
    is_listed = count > 0 and log_possible < math.log(max(count, _MOST_LISTED) + 0.5)
    n_rows = round(math.exp(log_possible)) if is_listed else count
    check_fits(16 * n_rows * n_sites, f"{n_rows:,} permutations", "Ask for fewer.")
    stream = as_random(seed)
    if not is_listed:
        return _described(_drawn(blocks, n_sites, count, stream), kind)
    orders = _listed(blocks, n_sites)
    if count >= len(orders):
        return _described(orders, f"{kind}, every one")
    return _described(orders[stream.sample(len(orders), count)], kind)


def _described(orders: Integers, kind: str) -> Permutations:
    return Permutations(orders, f"Permutation: {kind}\nNumber of permutations: {len(orders)}")


def _drawn(blocks: list[Integers], n_sites: int, count: int, stream: RRandom) -> Integers:
    if len(blocks) == 1:
        return stream.permutations(n_sites, count)
    orders = np.empty((count, n_sites), np.intp)
    for block in blocks:
        orders[:, block] = block[stream.permutations(len(block), count)]
    return orders


def _listed(blocks: list[Integers], n_sites: int) -> Integers:
    """Every order but the observed, as in a dictionary."""
    choices = itertools.product(*(itertools.permutations(block.tolist()) for block in blocks))
    joined = np.array([list(itertools.chain(*choice)) for choice in choices])
    orders = np.empty((len(joined) - 1, n_sites), np.intp)
    orders[:, np.concatenate(blocks)] = joined[1:]
    return orders


def _given(permutations: Any, n_sites: int) -> Integers:
    orders = np.asarray(permutations)
    is_table = orders.shape[1:] == (n_sites,) and orders.dtype.kind in "iuf"
    if not is_table or (np.sort(orders) != np.arange(n_sites)).any():
        raise InputError(
            "`permutations` must be a number, or a matrix in which each row holds every position "
            f"from 0 to {n_sites - 1:,} once. Subtract 1 from a matrix of R's."
        )
    return np.array(orders, np.intp, order="C")
