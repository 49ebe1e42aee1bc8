"""The families of generalised linear models: variance, deviance and likelihood."""

import math
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import betaln, gammaln, xlogy

from statmine._core.columns import Floats
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_number
from statmine.stats._links import LINKS, Link, Mean, power_link

BINOMIAL, NEGATIVE_BINOMIAL = "mu(1-mu)", "mu + mu^2/theta"
_POWERS = {"constant": 0, "mu": 1, "mu^2": 2, "mu^3": 3}
# Each family's variance and default link.
_FAMILIES = {
    "gaussian": ("constant", "identity"),
    "binomial": (BINOMIAL, "logit"),
    "poisson": ("mu", "log"),
    "Gamma": ("mu^2", "inverse"),
    "inverse.gaussian": ("mu^3", "1/mu^2"),
    "quasibinomial": (BINOMIAL, "logit"),
    "quasipoisson": ("mu", "log"),
    "quasi": ("constant", "identity"),
    "negative.binomial": (NEGATIVE_BINOMIAL, "log"),
}
_SPELLINGS = {name.lower().replace(".", "_"): name for name in _FAMILIES}
_UNIT_LINKS = ("logit", "probit", "cauchit", "cloglog")
_TINY = 1e-150


@dataclass(frozen=True)
class Family:
    """A family by R's names. A number as `link` is the power of ``power()``."""

    name: str
    link: str | float
    variance: str
    theta: float | None = None

    @classmethod
    def checked(cls, name: Any, link: Any, variance: Any, theta: Any) -> Self:
        if isinstance(name, str) and re.search(r"\(", name):
            raise InputError(
                f"`family` is {name!r}. Name it alone, as in family='binomial', link='probit'."
            )
        name = _SPELLINGS.get(name, name) if isinstance(name, str) else name
        own, default = _FAMILIES[check_choice(name, "family", _FAMILIES)]
        for option, value, owner in (
            ("variance", variance, "quasi"),
            ("theta", theta, "negative.binomial"),
        ):
            if value is not None and name != owner:
                raise InputError(
                    f"`{option}` has no use unless `family` is {owner!r}. Leave it out."
                )
        if variance is not None:
            own = check_choice(variance, "variance", (*_POWERS, BINOMIAL))
        if link is None or isinstance(link, str):
            unbounded = [item for item in LINKS if item not in _UNIT_LINKS]
            allowed = list(LINKS) if own == BINOMIAL or name == "quasi" else unbounded
            link = check_choice(default if link is None else link, "link", allowed)
        else:
            power = check_number(link, "link", 0)
            link = {0.0: "log", 1.0: "identity"}.get(power, power)
        theta = None if theta is None else check_number(theta, "theta", 0, strict=True)
        return cls(name, link, own, theta)

    @property
    def functions(self) -> Link:
        return LINKS[self.link] if isinstance(self.link, str) else power_link(self.link)

    @property
    def is_canonical(self) -> bool:
        return (self.variance, self.link) in _FAMILIES.values() and not self.theta

    @property
    def is_power(self) -> bool:
        """Whether the linear predictor has units, and so no natural size."""
        return self.link not in {"log", *_UNIT_LINKS}

    @property
    def counts_dispersion(self) -> bool:
        """Whether the likelihood has a dispersion among its parameters."""
        return self.name in {"gaussian", "Gamma", "inverse.gaussian"}

    def __str__(self) -> str:
        return f"Negative Binomial({round(self.theta, 4):.15g})" if self.theta else self.name

    def mean(self, eta: Floats) -> Mean:
        with np.errstate(all="ignore"):
            return self.functions.inverse(eta)

    def start(self, y: Floats, trials: Floats) -> Floats:
        """R's first means. Starting and stopping as R does gives its digits."""
        if self.variance == BINOMIAL:
            return (
                y.clip(0.001, 0.999) if self.name == "quasi" else (trials * y + 0.5) / (trials + 1)
            )
        if self.name in {"poisson", "quasipoisson"}:
            return y + 0.1
        if self.variance == "constant":
            return y
        return np.where(y == 0, 1 / 6 if self.theta else 0.1, y)

    def allows(self, mean: Mean) -> bool:
        if self.variance == "constant":
            return bool(np.isfinite(mean.mu).all())
        return mean.mu.min() > 0 and (self.variance != BINOMIAL or mean.rest.min() > 0)

    def spread(self, mean: Mean) -> Floats:
        """The square root of the variance function."""
        if self.variance == BINOMIAL:
            return np.sqrt(mean.mu * mean.rest)
        if self.theta:
            return np.sqrt(mean.mu * (1 + mean.mu / self.theta))
        return mean.mu ** (_POWERS[self.variance] / 2)

    def error(self, y: Floats, mean: Mean) -> Floats:
        return y * mean.rest - (1 - y) * mean.mu if self.variance == BINOMIAL else y - mean.mu

    def deviances(self, y: Floats, mean: Mean) -> Floats:
        """Each row's deviance, at a weight of 1."""
        mu = mean.mu
        if self.variance == BINOMIAL:
            if not (y * (1 - y)).any():  # one logarithm will do, which saves a tenth of a large fit
                return -2 * np.log(np.maximum(y * mu + (1 - y) * mean.rest, _TINY))
            return 2 * (_entropy(y, mu) + _entropy(1 - y, mean.rest))
        if self.variance == "constant":
            return (y - mu) ** 2
        if self.variance == "mu" or self.theta == math.inf:
            return 2 * (_entropy(y, mu) - (y - mu))
        if self.theta:
            return 2 * (_entropy(y, mu) - (y + self.theta) * np.log1p((y - mu) / (mu + self.theta)))
        if self.variance == "mu^2":
            # A zero has no saturated fit, so its quasi-likelihood is measured from y = 1.
            return 2 * ((y - mu) / mu - np.log(np.where(y == 0, 1, y) / mu))
        return ((y - mu) / mu) ** 2 / y

    def loglik(
        self, y: Floats, mean: Mean, weights: Floats, trials: Floats, deviance: float
    ) -> float:
        """R's log-likelihood, whose dispersion is the mean deviance. Quasi families have none."""
        if self.name == "binomial" and (trials == 1).all() and (y * (1 - y) == 0).all():
            return -deviance / 2  # the saturated model of single trials has a likelihood of 1
        used = weights > 0
        y, mu, rest, weights, trials = (x[used] for x in (y, mean.mu, mean.rest, weights, trials))
        total = weights.sum()
        if self.name.startswith("quasi"):
            return math.nan
        if self.counts_dispersion and deviance <= 0:
            return math.inf
        if self.name == "gaussian":
            return normal_loglik(math.sqrt(deviance), weights)
        if self.name == "inverse.gaussian":
            return (
                -(total * (1 + np.log(2 * np.pi * deviance / total)) + 3 * weights @ np.log(y)) / 2
            )
        if self.name == "Gamma":
            shape = total / deviance
            logs = shape * (np.log(shape * y / mu) - y / mu) - np.log(y) - gammaln(shape)
        elif self.name == "binomial":
            trials = trials if trials.max() > 1 else weights
            wins, size = np.rint(trials * y), np.rint(trials)
            logs = wins * np.log(mu) + (size - wins) * np.log(rest)
            if size.max() > 1:
                logs -= betaln(wins + 1, size - wins + 1) + np.log1p(size)
            logs /= trials
        elif self.theta and self.theta < math.inf:
            logs = xlogy(y, mu / (mu + self.theta)) - self.theta * np.log1p(mu / self.theta)
            logs -= betaln(self.theta, y + 1) + np.log(y + self.theta)
        elif is_whole(y):
            logs = xlogy(y, mu) - mu - gammaln(y + 1)
        else:
            return -math.inf
        return float(weights @ logs)


def normal_loglik(length: float, weights: Floats) -> float:
    """From the `length` of the weighted residuals, and the weights that are not zero."""
    n = len(weights)
    logged = 2 * math.log(length) if length else -math.inf
    return float(np.log(weights).sum() - n * (math.log(2 * math.pi / n) + 1 + logged)) / 2


def is_whole(values: Floats) -> bool:
    nearest = np.rint(values)
    if np.array_equal(values, nearest):
        return True
    return bool((np.abs(values - nearest) <= 1e-7 * np.maximum(values, 1)).all())


def _entropy(y: Floats, mu: Floats) -> Floats:
    """y log(y / mu), which is 0 where y is. It takes a third of the time of SciPy's."""
    return y * np.log(np.maximum(y, _TINY) / np.maximum(mu, _TINY))
