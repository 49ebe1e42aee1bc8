"""The models: their names, kernels, starting values and published parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from statmine._core.columns import Floats
from statmine.abundance._terms import gamma_terms, lognormal_terms, poisson_terms, yule_terms

# At this log spread (a shape of 1e-12, or a σ of a million) a model is its own limit to 12 digits.
MAX_LOG_SPREAD = math.log(1e12)


@dataclass(frozen=True)
class Model:
    """A model with one parameter, which is a function of the level u."""

    title: str
    names: tuple[str, ...]
    terms: Callable[[Floats, float, float], Floats]

    def start(self, counts: Floats, shares: Floats) -> tuple[float, float]:
        return math.log(shares @ counts - 0.5), 0.0

    def location(self, u: float, v: float) -> float:
        """The first parameter, on the scale where its profile is searched."""
        return u

    def first(self, location: float, individuals: float) -> float:
        return math.exp(location)


class _Geometric(Model):
    def first(self, location: float, individuals: float) -> float:
        return math.exp(location) / 2


class _Yule(Model):
    def start(self, counts: Floats, shares: Floats) -> tuple[float, float]:
        return math.log(shares @ np.log(counts)), 0.0

    def first(self, location: float, individuals: float) -> float:
        return math.exp(-location)


class _LogSeries(Model):
    """The gamma model's limit, in which exp(u) is x / (1 - x), or the individuals over α."""

    def start(self, counts: Floats, shares: Floats) -> tuple[float, float]:
        return math.log(shares @ counts - 0.5), MAX_LOG_SPREAD

    def first(self, location: float, individuals: float) -> float:
        return individuals * math.exp(-location)


class SpreadModel(Model):
    """A model with a log spread v too: Poisson at -∞, of infinite diversity at MAX_LOG_SPREAD."""

    def second(self, v: float) -> float:
        raise NotImplementedError

    def level(self, location: float, v: float) -> tuple[float, float, float]:
        """The u that keeps `location` fixed, and its first two derivatives in v."""
        raise NotImplementedError

    def limit(self, u: float) -> str:
        """The law that the model becomes at MAX_LOG_SPREAD."""
        raise NotImplementedError


class _Gamma(SpreadModel):
    def location(self, u: float, v: float) -> float:
        return u - math.log1p(math.exp(v))

    def second(self, v: float) -> float:
        return math.exp(-v)

    def level(self, location: float, v: float) -> tuple[float, float, float]:
        share = 1 / (1 + math.exp(-v))
        return location + math.log1p(math.exp(v)), share, share * (1 - share)

    def limit(self, u: float) -> str:
        return f"the log-series law with x = {1 / (1 + math.exp(-u)):.6g}"


class _Lognormal(SpreadModel):
    def start(self, counts: Floats, shares: Floats) -> tuple[float, float]:
        logs = np.log(counts)
        mean = float(shares @ logs)
        variance = float(shares @ (logs - mean) ** 2) + 0.5
        return (mean - 1 / (0.5 + mean)) / (1 + variance), math.log(variance)

    def location(self, u: float, v: float) -> float:
        return u * (1 + math.exp(v))

    def first(self, location: float, individuals: float) -> float:
        return location

    def second(self, v: float) -> float:
        return math.exp(v)

    def level(self, location: float, v: float) -> tuple[float, float, float]:
        share = 1 / (1 + math.exp(-v))
        u = location / (1 + math.exp(v))
        return u, -u * share, u * share * (2 * share - 1)

    def limit(self, u: float) -> str:
        return f"the Sibuya power law with index {-u:.6g}"


MODELS = {
    "homog": Model("Homogeneous Poisson", ("rate",), poisson_terms),
    "geom": _Geometric("Geometric", ("mean",), gamma_terms),
    "gamma": _Gamma("Poisson-gamma", ("mean", "shape"), gamma_terms),
    "lognorm": _Lognormal("Poisson-lognormal", ("mu", "sigma2"), lognormal_terms),
    "yule": _Yule("Yule", ("rho",), yule_terms),
    "logseries": _LogSeries("Log-series", ("alpha",), gamma_terms),
}
# Those that estimate a diversity. Under the log-series it is infinite, whatever the data.
FINITE_MODELS = ("homog", "geom", "gamma", "lognorm", "yule")
