"""The links of generalised linear models."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit, ndtr, ndtri

from statmine._core.columns import Floats


class Mean(NamedTuple):
    """A link's inverse. `rest` is 1 - mu, which subtraction would lose as mu nears 1."""

    mu: Floats
    slope: Floats
    rest: Floats


class Link(NamedTuple):
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Mean]


# Each predictor is held where its mean is near 1e-130, so that products of two do not vanish.
def _logistic(eta: Floats) -> Mean:
    odds = np.exp(eta.clip(-300, 300))
    rest = 1 / (1 + odds)
    mu = odds * rest
    return Mean(mu, mu * rest, rest)


def _normal(eta: Floats) -> Mean:
    eta = eta.clip(-24, 24)
    tail, above = ndtr(-np.abs(eta)), eta > 0
    density = np.exp(-eta * eta / 2) / np.sqrt(2 * np.pi)
    return Mean(np.where(above, 1 - tail, tail), density, np.where(above, tail, 1 - tail))


def _cauchy(eta: Floats) -> Mean:
    eta = eta.clip(-1e60, 1e60)
    density = 1 / (np.pi * (1 + eta * eta))
    return Mean(np.arctan2(1, -eta) / np.pi, density, np.arctan2(1, eta) / np.pi)


def _extreme_value(eta: Floats) -> Mean:
    hazard = np.exp(eta.clip(-300, 5.7))
    rest = np.exp(-hazard)
    return Mean(-np.expm1(-hazard), hazard * rest, rest)


def _exponential(eta: Floats) -> Mean:
    mu = np.exp(np.maximum(eta, -300))
    return Mean(mu, mu, 1 - mu)


def _identity(eta: Floats) -> Mean:
    return Mean(eta, np.ones_like(eta), 1 - eta)


def _reciprocal(eta: Floats) -> Mean:
    mu = 1 / eta
    return Mean(mu, -mu * mu, 1 - mu)


def _root(power: float, eta: Floats) -> Mean:
    mu = np.where(eta > 0, eta, np.nan) ** (1 / power)
    return Mean(mu, mu / (power * eta), 1 - mu)


def power_link(power: float) -> Link:
    return Link(lambda mu: mu**power, partial(_root, power))


LINKS: dict[Any, Link] = {
    "logit": Link(logit, _logistic),
    "probit": Link(ndtri, _normal),
    "cauchit": Link(lambda mu: np.tan(np.pi * (mu - 0.5)), _cauchy),
    "cloglog": Link(lambda mu: np.log(-np.log1p(-mu)), _extreme_value),
    "identity": Link(np.positive, _identity),
    "log": Link(np.log, _exponential),
    "sqrt": power_link(0.5),
    "1/mu^2": power_link(-2.0),
    "inverse": Link(np.reciprocal, _reciprocal),
}
