"""R's random numbers: ``RRandom(1)`` is ``set.seed(1)``."""

from statmine.rng._stream import RRandom, Seed, as_random

__all__ = ["RRandom", "Seed", "as_random"]
