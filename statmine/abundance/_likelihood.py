"""The full and the conditional likelihood of one sample, and their maxima.

The full likelihood is the conditional one times the binomial chance of seeing so many species.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine._core.result import Convergence
from statmine.abundance._models import MAX_LOG_SPREAD, MODELS, Model, SpreadModel
from statmine.abundance._newton import maximise
from statmine.abundance._special import log_rising
from statmine.abundance._terms import FIRST_COUNT, SEEN, UNSEEN, poisson_terms

_LEVEL_LIMIT = 100.0
# Below this log chance of being seen, the binomial factor is its Poisson limit to 11 digits.
_RARELY_SEEN = -25.0
# Beyond this log spread, the limit on that side may be higher than the point that was found.
_NEAR_LIMIT = 8.0


class Maximum(NamedTuple):
    """A maximum over some or all of the parameters."""

    u: float
    v: float
    value: float
    convergence: Convergence


@dataclass(frozen=True)
class Likelihood:
    """If `full`, the number of `unseen` species is fixed, or at its best real value when None."""

    model_name: str
    counts: Floats
    frequencies: Floats
    full: bool
    unseen: float | None = None

    @property
    def model(self) -> Model:
        return MODELS[self.model_name]

    @cached_property
    def species(self) -> float:
        return float(self.frequencies.sum())

    @cached_property
    def individuals(self) -> float:
        return float(self.counts @ self.frequencies)

    @cached_property
    def log_factorials(self) -> float:
        return sum(math.lgamma(m + 1) for m in self.frequencies[self.frequencies > 1].tolist())

    @cached_property
    def min_log_spread(self) -> float:
        """The log spread below which the sample cannot tell the model from the Poisson."""
        return -18 - math.log(self.counts[-1])

    def terms(self, counts: Floats, u: float, v: float) -> Floats:
        return (poisson_terms if v == -math.inf else self.model.terms)(counts, u, v)

    def at(self, u: float, v: float) -> list[float]:
        """The log-likelihood and its derivatives in u, v, uu, uv and vv."""
        terms = self.terms(self.counts, u, v)
        total = (self.frequencies @ terms[FIRST_COUNT:]).tolist()
        if not self.full:
            return total
        total[0] -= self.log_factorials
        binomial = self._binomial(terms[UNSEEN].tolist(), terms[SEEN].tolist())
        return [one + other for one, other in zip(total, binomial, strict=True)]

    def _binomial(self, missed: list[float], seen: list[float]) -> list[float]:
        species, unseen = self.species, self.unseen
        if unseen is None:
            if seen[0] < _RARELY_SEEN:
                return [species * (math.log(species) - 1), 0.0, 0.0, 0.0, 0.0, 0.0]
            unseen = _best_unseen(species, missed[0])
        orderings, _, curvature = log_rising(unseen + 1, species)
        row = [unseen * one + species * other for one, other in zip(missed, seen, strict=True)]
        row[0] += orderings
        if self.unseen is None and unseen > 0:  # the best number moves with the parameters
            _, u, v, *_ = missed
            for column, product in enumerate((u * u, u * v, v * v), 3):
                row[column] -= product / curvature
        return row

    def implied_unseen(self, u: float, v: float) -> float:
        """How many species the parameters imply were missed."""
        missed, seen = self.terms(self.counts[:0], u, v)[:, 0].tolist()
        if self.full and seen >= _RARELY_SEEN:
            return _best_unseen(self.species, missed)
        with np.errstate(over="ignore"):
            return float(self.species * np.exp(missed - seen))

    def best_level(self, u: float, v: float) -> tuple[Maximum, list[float]]:
        """The maximum over u, from `u`, and the derivatives there."""
        row: list[float] = []

        def along_level(u: float) -> tuple[float, float, float]:
            row[:] = self.at(u, v)
            return row[0], row[1], row[3]

        found = maximise(along_level, u, -_LEVEL_LIMIT, _LEVEL_LIMIT)
        row[2] += row[4] * found.step
        record = Convergence(found.converged, found.steps, abs(found.slope))
        return Maximum(found.at, v, found.value, record), row

    def maximum(self, near: Maximum | None = None) -> Maximum:
        """The maximum over u and v. At a limit of the model, v is -∞ or MAX_LOG_SPREAD."""
        if near is None or near.v == -math.inf:
            u, v = self.model.start(self.counts, self.frequencies / self.species)
        else:
            u, v = near.u, near.v
        if not isinstance(self.model, SpreadModel):
            return self.best_level(u, v)[0]
        best = self._best_spread(u, v)
        if abs(best.v) > _NEAR_LIMIT:
            limit = self.best_level(best.u, MAX_LOG_SPREAD if best.v > 0 else -math.inf)[0]
            if limit.value >= best.value - 1e-7 - 1e-13 * abs(best.value):
                return limit
        return best

    def _best_spread(self, u: float, v: float) -> Maximum:
        drift, converged = 0.0, True  # how the best u moves with v

        def profile_of_spread(next_v: float) -> tuple[float, float, float]:
            nonlocal u, v, drift, converged
            move = min(max(next_v - v, -1.0), 1.0)
            best, (_, _, slope, uu, uv, vv) = self.best_level(u + drift * move, next_v)
            u, v, converged = best.u, next_v, best.convergence.converged
            drift = -uv / uu if uu < 0 else 0.0
            return best.value, slope, vv + drift * uv

        found = maximise(profile_of_spread, v, self.min_log_spread, MAX_LOG_SPREAD)
        record = Convergence(found.converged and converged, found.steps, abs(found.slope))
        return Maximum(u + drift * found.step, found.at, found.value, record)

    def estimate(self) -> tuple[Maximum, float]:
        """The maximum and its number of unseen species, which the full likelihood keeps whole."""
        best = self.maximum()
        unseen = math.inf if best.v == MAX_LOG_SPREAD else self.implied_unseen(best.u, best.v)
        if not self.full or unseen > 2**53:
            return best, unseen
        whole = {float(math.floor(unseen)), float(math.ceil(unseen))}
        candidates = [
            (replace(self, unseen=number).maximum(best), number) for number in sorted(whole)
        ]
        return max(candidates, key=lambda candidate: candidate[0].value)


def _best_unseen(species: float, log_missed: float) -> float:
    """The real number of unseen species at which the binomial factor is largest."""
    if log_rising(1.0, species)[1] + log_missed <= 0:
        return 0.0
    unseen = species / math.expm1(-log_missed) - 0.5
    for _ in range(4):  # the start is within 0.07 of the root
        _, slope, curvature = log_rising(unseen + 1, species)
        unseen -= (slope + log_missed) / curvature
    return max(unseen, 0.0)
