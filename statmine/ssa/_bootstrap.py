"""Rssa's intervals for a forecast, by resampling the residuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from statmine._core.columns import Floats
from statmine._core.options import check_integer
from statmine._core.repeat import repeat
from statmine.ssa._recipe import Refit

if TYPE_CHECKING:
    from statmine.rng import RRandom, Seed

_USUAL_REPLICATES, _MOST_REPLICATES = 100, 10**6


@dataclass(frozen=True)
class Bootstrap:
    replicates: int
    random: "RRandom"

    @classmethod
    def checked(cls, replicates: int | None, seed: "Seed") -> Self:
        from statmine.rng import as_random  # it loads numba, which nothing else here needs

        count = _USUAL_REPLICATES if replicates is None else replicates
        return cls(check_integer(count, "replicates", 2, _MOST_REPLICATES), as_random(seed))

    def summarise(
        self, refit: Refit, values: Floats, signal: Floats, levels: list[float], interval: str
    ) -> tuple[Floats, Floats]:
        """The replicates' mean, and the bounds as (side, level, channel, step)."""
        residuals = values - signal
        forecasts = repeat(
            refit, zip(self._resampled(signal, residuals)), self.replicates, "bootstrap"
        )
        tails = (1 + np.outer([-1, 1], levels)) / 2
        with np.errstate(over="ignore", invalid="ignore"):
            bounds = np.quantile(forecasts, tails, axis=0)
            mean = np.mean(forecasts, axis=0)
        if interval == "prediction":
            bounds += np.quantile(residuals, tails, axis=1)[..., None]
        return mean, bounds

    def _resampled(self, signal: Floats, residuals: Floats) -> Iterator[Floats]:
        """Drawn in order from one stream, so the results do not depend on who refits them.

        Channels share their draws, which keeps the correlation between their residuals.
        """
        for _ in range(self.replicates):
            yield signal + residuals[:, self.random.sample(signal.shape[1], replace=True)]
