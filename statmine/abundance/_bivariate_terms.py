"""The bivariate Poisson-lognormal integral and its gradient.

The log rates are mu1 + sigma1 z and mu2 + slope z + noise, for a standard normal z. Given z, the
second count is univariate Poisson-lognormal with the noise's `variance`.
"""

import math
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel, read_only
from statmine._core.threads import map_threads, spans
from statmine.abundance._quadrature import (
    EXACTLY,
    LEAST_VARIANCE,
    NEGLIGIBLE,
    integrate,
    log_normaliser,
    node_spacing,
)
from statmine.abundance._special import LOG_TWO_PI, log_poisson

_PAIRS_PER_TASK = 16


class _Law(NamedTuple):
    mu1: float
    mu2: float
    sigma1: float
    slope: float
    variance: float


def pair_terms(pairs: Floats, params: Floats) -> Floats:
    """For each row of `pairs`: its log chance, then the derivatives in the five `params`.

    These are mu1, mu2, sigma1, sigma2 and rho.
    """
    mu1, mu2, sigma1, sigma2, rho = params.tolist()
    free = (1 - rho) * (1 + rho)
    law = _Law(mu1, mu2, sigma1, sigma2 * rho, max(sigma2 * sigma2 * free, LEAST_VARIANCE))
    parts = map_threads(
        lambda span: _terms(read_only(pairs[slice(*span)]), law), spans(len(pairs), _PAIRS_PER_TASK)
    )
    terms = np.concatenate([np.empty((0, 6)), *parts])
    by_slope, by_variance = terms[:, 4:].T.copy()
    terms[:, 4] = rho * by_slope + 2 * sigma2 * free * by_variance
    terms[:, 5] = sigma2 * (by_slope - 2 * sigma2 * rho * by_variance)
    return terms


@kernel
def _terms(pairs: Floats, law: _Law) -> Floats:
    terms = np.zeros((len(pairs), 6))
    steepness = max(law.sigma1, abs(law.slope))
    for i in range(len(pairs)):
        first, second, row = pairs[i, 0], pairs[i, 1], terms[i]
        peak, top, curvature = _mode(first, second, law, steepness)
        spacing = node_spacing(curvature, steepness)
        for step in (spacing, -spacing):
            z = peak if step > 0 else peak + step
            while True:
                height, score1, score2, bend2 = _given(z, first, second, law)
                if not height - top > NEGLIGIBLE:
                    break
                weight = math.exp(height - top)
                row[0] += weight
                row[1] += weight * score1
                row[2] += weight * score2
                row[3] += weight * score1 * z
                row[4] += weight * score2 * z
                row[5] += weight * 0.5 * (bend2 + score2 * score2)
                z += step
        for j in range(1, 6):
            row[j] /= row[0]
        row[0] = top + math.log(row[0] * spacing)
    return terms


@kernel
def _given(z: float, first: float, second: float, law: _Law) -> tuple[float, float, float, float]:
    """The log integrand, its slopes in the two means, and its curvature in the second."""
    log_rate = law.mu1 + law.sigma1 * z
    u = (law.mu2 + law.slope * z) / (1 + law.variance)
    inner = integrate(second, u, law.variance, EXACTLY)
    height = log_poisson(first, log_rate) - 0.5 * (z * z + LOG_TWO_PI)
    height += inner.log - log_normaliser(u, law.variance)
    bend = inner.rate_variance - inner.rate_mean
    return height, first - math.exp(log_rate), second - inner.rate_mean, bend


@kernel
def _mode(first: float, second: float, law: _Law, steepness: float) -> tuple[float, float, float]:
    """Where the integrand peaks, its log height and its curvature."""
    z = height = curvature = 0.0
    for _ in range(10_000):
        height, score1, score2, bend2 = _given(z, first, second, law)
        slope = law.sigma1 * score1 + law.slope * score2 - z
        curvature = 1 + law.sigma1 * law.sigma1 * (first - score1)
        curvature -= law.slope * law.slope * min(bend2, 0.0)
        if not slope * slope > 1e-3 * curvature:
            break
        # Neither rate may change more than e-fold in a step.
        z += math.copysign(min(abs(slope) / curvature, 1 / steepness), slope)
    return z, height, curvature
