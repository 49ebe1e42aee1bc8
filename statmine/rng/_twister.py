"""R's Mersenne Twister, as a source of 32-bit words."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from statmine._core.columns import Floats, Integers

# The state is steps 52 to 675 of s <- 69069 s + 1 (mod 2^32), here in closed form.
_POWERS = np.cumprod(np.r_[1, np.full(675, 69069)].astype(np.uint32), dtype=np.uint32)
_MULTIPLIERS, _INCREMENTS = _POWERS[52:], np.cumsum(_POWERS, dtype=np.uint32)[51:-1]
SMALLEST_UNIFORM = 0.5 / (2**32 - 1)
BLOCK = 2**15  # outputs drawn at once, so that they stay in the cache
_SPARE = 64


class _Unseeded(ISeedSequence):
    """NumPy's own seeding would take longer than a small sample, only to be overwritten."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return [0] * n_words


class Twister:
    """Methods of rejection cannot know how many words they need, so they give back the rest."""

    def __init__(self, seed: int) -> None:
        key = (_MULTIPLIERS * np.uint32(seed % 2**32) + _INCREMENTS).tolist()
        self.bits = np.random.MT19937(_Unseeded())  # type: ignore[arg-type]
        self.bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}
        self._unused = np.empty(0, np.int64)

    def words(self, n: int) -> Integers:
        ahead, self._unused = self._unused[:n], self._unused[n:]
        fresh = self.bits.random_raw(n - len(ahead)).view(np.int64)
        return np.concatenate([ahead, fresh]) if len(ahead) else fresh

    def give_back(self, words: Integers) -> None:
        self._unused = np.concatenate([words, self._unused])

    def uniforms(self, n: int) -> Floats:
        values = np.empty(n)
        for start in range(0, n, BLOCK):
            block = values[start : start + BLOCK]
            np.multiply(self.words(len(block)), 2.0**-32, out=block)
            np.maximum(block, SMALLEST_UNIFORM, out=block)
        return values

    def feed(self, draw: Callable[[Integers, int], tuple[int, int]], n: int, each: int = 3) -> None:
        """Make `n` draws with ``draw(words, done)``, which returns its draws and words used."""
        done, spare = 0, _SPARE
        while done < n:
            words = self.words(min(each * (n - done), BLOCK) + spare)
            made, used = draw(words, done)
            self.give_back(words[used:])
            done, spare = done + made, spare if made else 2 * spare
