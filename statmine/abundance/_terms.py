"""Each model's log probabilities with their derivatives.

A model has a level u and a log spread v. Its terms are a matrix with a row for the chance of
being unseen, one for being seen, and then one for each count given that the species was seen.
A row holds the log probability and its derivatives in u, v, uu, uv and vv.
"""

import math

import numpy as np

from statmine._core.columns import Floats
from statmine._core.compiled import kernel
from statmine.abundance._quadrature import EXACTLY, integrate, log_normaliser
from statmine.abundance._special import log_poisson, log_rising, stirling_error

UNSEEN, SEEN, FIRST_COUNT = 0, 1, 2
Row = tuple[float, float, float, float, float, float]


@kernel
def poisson_terms(counts: Floats, u: float, v: float) -> Floats:
    """u is the log of the rate."""
    terms = np.empty((len(counts) + FIRST_COUNT, 6))
    rate = math.exp(u)
    for i, count in enumerate(counts):
        _put(terms[FIRST_COUNT + i], (log_poisson(count, u), count - rate, 0.0, -rate, 0.0, 0.0))
    _condition(terms, (-rate, -rate, 0.0, -rate, 0.0, 0.0))
    return terms


@kernel
def gamma_terms(counts: Floats, u: float, v: float) -> Floats:
    """The shape is exp(-v) and the mean exp(u) / (1 + exp(v)); u is finite at both limits."""
    terms = np.empty((len(counts) + FIRST_COUNT, 6))
    shape = math.exp(-v)
    mean = math.exp(u) * shape / (1 + shape)
    for i, count in enumerate(counts):
        _put(terms[FIRST_COUNT + i], _gamma_row(count, mean, shape))
    _condition(terms, _gamma_row(0.0, mean, shape))
    return terms


@kernel
def _gamma_row(count: float, mean: float, shape: float) -> Row:
    top, bottom = stirling_error(shape + count), stirling_error(shape)
    gap = (count - mean) / (shape + mean)
    log_ratio = math.copysign(math.log1p(abs(count - mean) / (shape + min(count, mean))), gap)
    value = shape * log_ratio
    if count > 0:
        excess = shape * abs(count - mean) / min(mean * (shape + count), count * (shape + mean))
        value += (top[0] - bottom[0]) - 0.5 * math.log1p(count / shape)
        value += log_poisson(count, math.log(count)) - count * math.copysign(
            math.log1p(excess), gap
        )
    # Derivatives in v and in m, the log of the mean.
    share = shape * mean / (shape + mean)
    m, mm, mv = shape * gap, -share * (shape + count) / (shape + mean), -share * gap
    v = -shape * (log_ratio - gap + (top[1] - bottom[1]))
    vv = shape * shape * (gap * gap / (shape + count) + (top[2] - bottom[2])) - v
    drift = -1 / (1 + shape)  # of m with v, at a fixed u
    vv += drift * (2 * mv + drift * mm) + m * drift * (1 + drift)
    return value, m, v + m * drift, mm, mv + mm * drift, vv


@kernel
def yule_terms(counts: Floats, u: float, v: float) -> Floats:
    """ρ is exp(-u)."""
    terms = np.empty((len(counts) + FIRST_COUNT, 6))
    rho = math.exp(-u)
    for i, count in enumerate(counts):
        small, large = min(count, rho) + 1, max(count, rho) + 1
        value = math.lgamma(small) - log_rising(large, small)[0] - u
        _, first, second = log_rising(rho + 1, count + 1)
        bend = -rho * (first + rho * second)
        _put(terms[FIRST_COUNT + i], (value, rho * first - 1, 0.0, bend, 0.0, 0.0))
    seen = 1 / (1 + rho)
    _condition(terms, (-math.log1p(1 / rho), -seen, 0.0, -rho * seen * seen, 0.0, 0.0))
    return terms


@kernel
def lognormal_terms(counts: Floats, u: float, v: float) -> Floats:
    """σ² is exp(v) and μ is u (1 + σ²)."""
    terms = np.empty((len(counts) + FIRST_COUNT, 6))
    sigma2 = math.exp(v)
    tilt = u * sigma2
    half = 0.5 * u * tilt
    normaliser = (log_normaliser(u, sigma2), tilt, half + 0.5, sigma2, tilt, half)
    # Of being seen and being unseen, integrate the less likely: the other follows precisely.
    mostly_unseen = u <= 0
    rarer = _lognormal_row(1.0 if mostly_unseen else 0.0, u, sigma2, mostly_unseen)
    direct, derived = (SEEN, UNSEEN) if mostly_unseen else (UNSEEN, SEEN)
    for j in range(6):
        terms[direct, j] = rarer[j] - normaliser[j]
    _put(terms[derived], _complement(terms[direct]))
    for i, count in enumerate(counts):
        row = _lognormal_row(count, u, sigma2, EXACTLY)
        for j in range(6):
            seen = rarer[j] if mostly_unseen else terms[SEEN, j] + normaliser[j]
            terms[FIRST_COUNT + i, j] = row[j] - seen
    return terms


@kernel
def _lognormal_row(count: float, u: float, sigma2: float, or_more: bool) -> Row:
    """Unnormalised. The scores are (1 + 1 / σ²) y - u and y² / (2 σ²)."""
    y = integrate(count, u, sigma2, or_more)
    precision = 1 / sigma2
    gain = 1 + precision
    v = 0.5 * precision * (y.variance + y.mean * y.mean)
    covariance = y.mean * y.variance + 0.5 * y.third
    spread = y.mean * (y.mean * y.variance + y.third) + 0.25 * y.square_variance
    return (
        y.log,
        gain * y.mean - u,
        v,
        gain * gain * y.variance - gain - 1,
        precision * (gain * covariance - y.mean),
        precision * precision * spread - v,
    )


@kernel
def _condition(terms: Floats, unseen: Row) -> None:
    """Fill the first two rows, and make the others conditional on being seen."""
    _put(terms[UNSEEN], unseen)
    _put(terms[SEEN], _complement(terms[UNSEEN]))
    for i in range(FIRST_COUNT, len(terms)):
        for j in range(6):
            terms[i, j] -= terms[SEEN, j]


@kernel
def _complement(row: Floats) -> Row:
    """The row of 1 - p, from that of p."""
    log, u, v = row[0], row[1], row[2]
    odds = 1 / math.expm1(-log)
    return (
        -math.log1p(odds),
        -odds * u,
        -odds * v,
        -odds * (row[3] + (1 + odds) * u * u),
        -odds * (row[4] + (1 + odds) * u * v),
        -odds * (row[5] + (1 + odds) * v * v),
    )


@kernel
def _put(target: Floats, row: Row) -> None:
    for j in range(6):
        target[j] = row[j]
