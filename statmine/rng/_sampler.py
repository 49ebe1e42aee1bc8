"""Which of R's ways of sampling a call takes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, as_floats, as_series, rows_where
from statmine._core.errors import InputError
from statmine._core.heap_order import heap_order
from statmine.rng import _sampling
from statmine.rng._laws import truncated
from statmine.rng._twister import BLOCK, Twister

# Above this population, R rejects repeats in a small sample and builds no pool.
_LARGEST_POOL = 10**7
# With more likely values than this, R samples by Walker's alias method.
_MOST_SEARCHED = 200
_NO_COINS = np.empty(0)
_GRID = 2.0**25


@dataclass(frozen=True)
class Sampler:
    """Whole numbers come by rejection, or as before R 3.6 if it `rounds`."""

    twister: Twister
    rounds: bool

    def positions(self, count: int, size: float | None, replace: bool, prob: Column) -> Integers:
        size = count if size is None else truncated(size, "size")
        if size and not count:
            raise InputError("`values` is empty, so there is nothing to sample.")
        if size > count and not replace:
            raise InputError(
                f"`size` is {size:,}, but there are only {count:,} values. Pass `replace=True`."
            )
        if prob is not None:
            return self._weighted(read_shares(prob, count), size, replace)
        if replace or size < 2:
            return self._below(count, size, shrink=0)
        if count > _LARGEST_POOL and size <= count / 2:
            return self._distinct(count, size)
        return _sampling.take_from_pool(self._below(count, size, shrink=1), count)

    def _below(self, count: int, size: int, shrink: int, coins: Floats = _NO_COINS) -> Integers:
        """Whole numbers, the first below `count`, and each next one's limit `shrink` lower."""
        if self.rounds:
            return self._rounded(count - shrink * np.arange(size))
        picks, done = np.empty(size, np.int64), 0
        while done < size:
            words = self.twister.words(min(2 * (size - done) + 8, BLOCK))
            limit = count - shrink * done
            made, used = _sampling.pick_below(words, limit, shrink, picks[done:], coins[done:])
            self.twister.give_back(words[used:])
            done += made
        return picks

    def _rounded(self, limits: Integers) -> Integers:
        """Uniform values, scaled and rounded down. For a huge population, two make a finer one."""
        if limits.max(initial=0) < 2**31:
            return (limits * self.twister.uniforms(len(limits))).astype(np.int64)
        coarse, fine = self.twister.uniforms(2 * len(limits)).reshape(-1, 2).T
        return (limits * ((np.floor(coarse * _GRID) + fine) / _GRID)).astype(np.int64)

    def _distinct(self, count: int, size: int) -> Integers:
        picks = np.empty(0, np.int64)
        while len(picks) < size:
            picks = pd.unique(np.append(picks, self._below(count, size - len(picks), shrink=0)))
        return picks

    def _weighted(self, shares: Floats, size: int, replace: bool) -> Integers:
        if not replace and size > (positive := np.count_nonzero(shares)):
            raise InputError(
                f"`size` is {size:,}, but only {positive:,} values have a positive `prob`. "
                "Pass `replace=True`."
            )
        if replace and np.count_nonzero(len(shares) * shares > 0.1) > _MOST_SEARCHED:
            heights, aliases = _sampling.alias_table(shares)
            if self.rounds:  # one value picks the cell, and its fraction tosses the coin
                coins, cells = np.modf(len(shares) * self.twister.uniforms(size))
                cells = cells.astype(np.int64)
            else:
                coins = np.empty(size)
                cells = self._below(len(shares), size, shrink=0, coins=coins)
            return np.where(coins < heights[cells], cells, aliases[cells])
        order, uniforms = heap_order(shares), self.twister.uniforms(size)
        if replace:
            return order[np.searchsorted(np.cumsum(shares[order])[:-1], uniforms)]
        return order[_sampling.draw_and_remove(shares[order], uniforms)]


def read_shares(prob: Column, count: int) -> Floats:
    column = as_series(prob, "`prob`")
    weights = as_floats(column, "`prob`")
    if len(weights) != count:
        raise InputError(f"`prob` has {len(weights):,} weights for {count:,} values.")
    if (negative := weights < 0).any():
        raise InputError(f"`prob` is negative in {rows_where(negative, column.index)}.")
    if not weights.any():
        raise InputError("`prob` needs at least one positive weight.")
    # Summed in order, as R does: the last bit can decide a draw.
    return weights / np.cumsum(weights)[-1]
