"""R's default generator: Mersenne Twister, normals by inversion, sampling by rejection."""

import math
import secrets
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import ArrayLike

from statmine._core.columns import Column, Floats, Integers, as_floats, as_series, rows_where
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_integer
from statmine.rng import _sampling

_LARGEST_SEED = 2**31 - 1
_LARGEST_POPULATION = 2**47
# The state is steps 52 to 675 of s <- 69069 s + 1 (mod 2^32), here in closed form.
_POWERS = np.cumprod(np.r_[1, np.full(675, 69069)].astype(np.uint32), dtype=np.uint32)
_MULTIPLIERS, _INCREMENTS = _POWERS[52:], np.cumsum(_POWERS, dtype=np.uint32)[51:-1]
_SMALLEST_UNIFORM = 0.5 / (2**32 - 1)
_NORMAL_GRID = 2.0**27
_BLOCK = 2**15  # outputs drawn at once, so that they stay in the cache
# Above this population, R rejects repeats in a small sample and builds no pool.
_LARGEST_POOL = 10**7
# With more likely values than this, R samples by Walker's alias method.
_MOST_SEARCHED = 200
_NO_COINS = np.empty(0)


class _Unseeded(ISeedSequence):
    """NumPy's own seeding would take longer than a small sample, only to be overwritten."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return [0] * n_words


class RRandom:
    """The stream of random numbers that follows R's ``set.seed(seed)``.

    Calls advance one stream, as in R. Without a seed, the stream starts from the system's entropy.

    >>> RRandom(1).runif(3).round(7)
    array([0.2655087, 0.3721239, 0.5728534])
    >>> RRandom(1).sample(range(1, 11))
    array([ 9,  4,  7,  1,  2,  5,  3, 10,  6,  8])
    """

    def __init__(self, seed: int | None = None) -> None:
        if seed is None:
            seed = secrets.randbits(31)
        self.seed = check_integer(seed, "seed", -_LARGEST_SEED, _LARGEST_SEED)
        key = (_MULTIPLIERS * np.uint32(self.seed % 2**32) + _INCREMENTS).tolist()
        self._twister = np.random.MT19937(_Unseeded())  # type: ignore[arg-type]
        self._twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}
        self._unused = np.empty(0, np.int64)  # outputs drawn ahead by rejection sampling

    def __repr__(self) -> str:
        return f"RRandom({self.seed})"

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Floats:
        """`n` uniform values. `min` and `max` are numbers, or vectors that are recycled."""
        n = check_integer(n, "n", 0)
        low, high = _parameter(min, "min", n), _parameter(max, "max", n)
        if (high < low).any():
            raise InputError("`max` is below `min`. Swap them.")
        return _located(self._uniforms, n, low, high - low)

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
        """`n` normal values. `mean` and `sd` are numbers, or vectors that are recycled."""
        n = check_integer(n, "n", 0)
        centre, spread = _parameter(mean, "mean", n), _parameter(sd, "sd", n)
        if (spread < 0).any():
            raise InputError("`sd` is negative; it must be 0 or more.")
        return _located(self._normals, n, centre, spread)

    def sample(
        self,
        values: Column,
        size: int | None = None,
        *,
        replace: bool = False,
        prob: Column | None = None,
    ) -> Any:
        """`size` of the `values`, by default all of them in a random order.

        A number n stands for the positions 0 to n - 1, so the result is R's ``sample(n) - 1``.
        `prob` gives a weight to each value. pandas values come back as the same type, and all
        others as an array.
        """
        check_flags(replace=replace)
        if isinstance(values, Real):
            count = check_integer(values, "values", 0, _LARGEST_POPULATION)
            return self._positions(count, size, replace, prob)
        if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            plain = isinstance(values, np.ndarray) and values.ndim == 1
            values = values if plain else as_series(values, "`values`").to_numpy()
        return values.take(self._positions(len(values), size, replace, prob))

    def generator(self) -> np.random.Generator:
        """NumPy's generator on this same stream, for other laws. Its draws are not R's.

        >>> RRandom(1).generator().poisson(3.0, size=5).shape
        (5,)
        """
        return np.random.Generator(self._twister)

    def _positions(self, count: int, size: int | None, replace: bool, prob: Column) -> Integers:
        size = count if size is None else check_integer(size, "size", 0)
        if size and not count:
            raise InputError("`values` is empty, so there is nothing to sample.")
        if size > count and not replace:
            raise InputError(
                f"`size` is {size:,}, but there are only {count:,} values. Pass `replace=True`."
            )
        if prob is not None:
            return self._weighted(_shares(prob, count), size, replace)
        if replace or size < 2:
            return self._below(count, size, shrink=0)
        if count > _LARGEST_POOL and size <= count / 2:
            return self._distinct(count, size)
        return _sampling.take_from_pool(self._below(count, size, shrink=1), count)

    def _below(self, count: int, size: int, shrink: int, coins: Floats = _NO_COINS) -> Integers:
        """Whole numbers, the first below `count`, and each next one's limit `shrink` lower."""
        picks, done = np.empty(size, np.int64), 0
        while done < size:
            words = self._words(min(2 * (size - done) + 8, _BLOCK))
            limit = count - shrink * done
            made, used = _sampling.pick_below(words, limit, shrink, picks[done:], coins[done:])
            self._unused = np.concatenate([words[used:], self._unused])
            done += made
        return picks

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
            coins = np.empty(size)
            cells = self._below(len(shares), size, shrink=0, coins=coins)
            return np.where(coins < heights[cells], cells, aliases[cells])
        order, uniforms = _sampling.heap_order(shares), self._uniforms(size)
        if replace:
            return order[np.searchsorted(np.cumsum(shares[order])[:-1], uniforms)]
        return order[_sampling.draw_and_remove(shares[order], uniforms)]

    def _words(self, n: int) -> Integers:
        """The twister's next `n` 32-bit outputs."""
        ahead, self._unused = self._unused[:n], self._unused[n:]
        fresh = self._twister.random_raw(n - len(ahead)).view(np.int64)
        return np.concatenate([ahead, fresh]) if len(ahead) else fresh

    def _uniforms(self, n: int) -> Floats:
        values = np.empty(n)
        for start in range(0, n, _BLOCK):
            block = values[start : start + _BLOCK]
            np.multiply(self._words(len(block)), 2.0**-32, out=block)
            np.maximum(block, _SMALLEST_UNIFORM, out=block)
        return values

    def _normals(self, n: int) -> Floats:
        from scipy.special import ndtri

        # One uniform has too few bits for the tails, so a second refines it.
        coarse, fine = self._uniforms(2 * n).reshape(n, 2).T
        return ndtri((np.floor(coarse * _NORMAL_GRID) + fine) / _NORMAL_GRID)


Seed: TypeAlias = int | RRandom | None


def as_random(seed: Seed) -> RRandom:
    """The stream that a `seed=` argument stands for. An `RRandom` is used itself, and advances."""
    return seed if isinstance(seed, RRandom) else RRandom(seed)


def _parameter(value: Any, name: str, n: int) -> Floats:
    """One finite number, or `n` of them."""
    if isinstance(value, Real) and math.isfinite(value):
        return np.array([value], np.float64)
    label = f"`{name}`"
    values = as_floats(as_series([value] if isinstance(value, Real) else value, label), label)
    if n and not len(values):
        raise InputError(f"{label} is empty; it needs at least one number.")
    return np.resize(values, n)


def _located(draw: Any, n: int, location: Floats, scale: Floats) -> Floats:
    """Standard draws, scaled and shifted. As in R, a scale of 0 uses up no draw."""
    if scale.all():
        values = draw(n)
    else:
        values, varies = np.zeros(n), np.broadcast_to(scale > 0, n)
        values[varies] = draw(np.count_nonzero(varies))
    values *= scale
    values += location
    return values


def _shares(prob: Column, count: int) -> Floats:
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
