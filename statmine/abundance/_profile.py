"""Profile-likelihood intervals. An end is infinite when the model's limit fits well enough."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from statistics import NormalDist

from statmine.abundance._likelihood import Likelihood, Maximum
from statmine.abundance._models import MAX_LOG_SPREAD, SpreadModel
from statmine.abundance._newton import maximise

Profile = Callable[[float], float]
Interval = tuple[float, float]
_LOG_MOST_UNSEEN = math.log(1e290)
_LOCATION_LIMITS = -1e13, 300.0


def critical_drop(level: float) -> float:
    """Half the chi-squared quantile: 1.92 at 95%."""
    return NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2


class ConfidenceRegion:
    """The parameters whose log-likelihood is within `drop` of the `best`."""

    def __init__(self, likelihood: Likelihood, best: Maximum, drop: float) -> None:
        self.likelihood, self.best, self.drop = likelihood, best, drop
        # Searches go outwards from this point of the region, where the diversity is finite.
        self.inner = best
        self.unbounded = self.includes_poisson = False
        if isinstance(likelihood.model, SpreadModel):
            self.unbounded = self._by_spread(MAX_LOG_SPREAD) >= best.value - drop
            self.includes_poisson = self._by_spread(-math.inf) >= best.value - drop
        if self.unbounded and best.v == MAX_LOG_SPREAD:
            halfway = self._crossing(self._by_spread, MAX_LOG_SPREAD, 0.0, drop / 2)
            self.inner = likelihood.best_level(best.u, max(halfway, 0.0))[0]

    def unseen(self, estimate: float) -> Interval:
        """The whole numbers of unseen species in the region of a full likelihood."""
        if self.inner.v == MAX_LOG_SPREAD:  # the log-series, which has no finite member
            return math.inf, math.inf
        if self.best.v == MAX_LOG_SPREAD:
            estimate = self.likelihood.implied_unseen(self.inner.u, self.inner.v)
        start = min(math.log1p(estimate), _LOG_MOST_UNSEEN)
        profile = unseen_profile(self.likelihood, self.inner)

        def by_log(log_unseen: float) -> float:
            return profile(math.expm1(log_unseen))

        if by_log(start) < self.best.value - self.drop:  # the whole region overflows a double
            return math.inf, math.inf
        low = math.ceil(math.expm1(max(self._crossing(by_log, start, 0.0, self.drop), 0.0)))
        if self.unbounded:
            return low, math.inf
        high = math.expm1(self._crossing(by_log, start, _LOG_MOST_UNSEEN, self.drop))
        return low, math.floor(high) if math.isfinite(high) else high

    def parameters(self) -> list[Interval]:
        model, inner = self.likelihood.model, self.inner
        start = model.location(inner.u, inner.v)
        lowest, highest = _LOCATION_LIMITS
        low = -math.inf
        if not self.unbounded:
            low = self._crossing(self._by_location, start, lowest, self.drop)
        high = self._crossing(self._by_location, start, highest, self.drop)
        intervals = [
            _ordered(*(model.first(end, self.likelihood.individuals) for end in (low, high)))
        ]
        if isinstance(model, SpreadModel):
            min_log_spread = self.likelihood.min_log_spread
            start, low, high = max(inner.v, min_log_spread), -math.inf, math.inf
            if not self.includes_poisson:
                low = self._crossing(self._by_spread, start, min_log_spread, self.drop)
            if not self.unbounded:
                high = self._crossing(self._by_spread, start, MAX_LOG_SPREAD, self.drop)
            intervals.append(_ordered(model.second(low), model.second(high)))
        return intervals

    def _by_spread(self, v: float) -> float:
        return self.likelihood.best_level(self.inner.u, v)[0].value

    def _by_location(self, location: float) -> float:
        likelihood, model = self.likelihood, self.likelihood.model
        if not isinstance(model, SpreadModel):
            return likelihood.at(location, self.best.v)[0]

        def along_curve(v: float) -> tuple[float, float, float]:
            u, drift, bend = model.level(location, v)
            value, du, dv, uu, uv, vv = likelihood.at(u, v)
            return value, dv + drift * du, vv + drift * (2 * uv + drift * uu) + bend * du

        return maximise(
            along_curve, max(self.inner.v, -2.0), likelihood.min_log_spread, MAX_LOG_SPREAD
        ).value

    def _crossing(self, profile: Profile, inside: float, limit: float, drop: float) -> float:
        """Where the profile has dropped by `drop` on the way to `limit`; ±∞ if it never does."""
        from scipy.optimize import brentq

        @cache
        def excess(x: float) -> float:
            # The root of the drop is nearly straight, so few steps are needed.
            return math.sqrt(max(self.best.value - profile(x), 0.0)) - math.sqrt(drop)

        step = math.copysign(2 / math.sqrt(self.likelihood.species), limit - inside or -1.0)
        while inside != limit:
            outside = inside + step if abs(step) < abs(limit - inside) else limit
            if excess(outside) > 0:
                if excess(inside) >= 0:  # a drop smaller than the rounding of the likelihood
                    return inside
                return brentq(excess, inside, outside, xtol=1e-10, rtol=1e-10)
            inside, step = outside, 2 * step
        return math.copysign(math.inf, step)


def unseen_profile(likelihood: Likelihood, near: Maximum) -> Profile:
    """The full log-likelihood at a number of unseen species; each fit starts from the last."""

    def profile(unseen: float) -> float:
        nonlocal near
        near = replace(likelihood, unseen=unseen).maximum(near)
        return near.value

    return profile


def _ordered(one: float, other: float) -> Interval:
    return min(one, other), max(one, other)
