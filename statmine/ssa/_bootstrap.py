"""Intervals for a forecast, by resampling the residuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.repeat import repeat
from statmine.ssa._decompose import decompose
from statmine.ssa._recurrence import Continuation
from statmine.ssa._trajectory import Trajectory

if TYPE_CHECKING:
    from statmine.rng import RRandom, Seed

_MOST_REPLICATES = 10**6


@dataclass(frozen=True)
class Refit:
    """Decompose a series and forecast it. This draws nothing, so it may run anywhere."""

    window: int
    kind: str
    components: Integers
    continuation: Continuation

    def __call__(self, values: Floats) -> Floats:
        vectors = decompose(values, self.window, self.components.max() + 1, self.kind).vectors
        # A replicate of a noiseless series may have fewer components; the rest are zero.
        chosen = vectors[self.components[self.components < len(vectors)]]
        return self.continuation(Trajectory(values, self.window), chosen)


@dataclass(frozen=True)
class Bootstrap:
    level: float
    interval: str
    replicates: int
    random: "RRandom"

    @classmethod
    def checked(cls, level: float, interval: str, replicates: int, seed: "Seed") -> Self:
        from statmine.rng import as_random  # it loads numba, which short series do not need

        return cls(
            check_number(level, "level", 0, 1, strict=True),
            check_choice(interval, "interval", ("prediction", "confidence")),
            check_integer(replicates, "replicates", 2, _MOST_REPLICATES),
            as_random(seed),
        )

    def summarise(self, refit: Refit, values: Floats, signal: Floats) -> Floats:
        """The replicates' mean, and the lower and the upper bounds, as (3, channel, step)."""
        residuals = values - signal
        forecasts = repeat(
            refit, zip(self._resampled(signal, residuals)), self.replicates, "bootstrap"
        )
        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        with np.errstate(over="ignore", invalid="ignore"):
            bounds = np.quantile(forecasts, tails, axis=0)
            mean = np.mean(forecasts, axis=0)
        if self.interval == "prediction":
            bounds += np.quantile(residuals, tails, axis=1)[:, :, None]
        return np.stack([mean, *bounds])

    def _resampled(self, signal: Floats, residuals: Floats) -> Iterator[Floats]:
        """Drawn in order from one stream, so the results do not depend on who refits them.

        Channels share their draws, which keeps the correlation between their residuals.
        """
        for _ in range(self.replicates):
            yield signal + residuals[:, self.random.sample(signal.shape[1], replace=True)]
