"""The Poisson-lognormal distribution: probabilities, distribution function and random draws."""

import math

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_integer, check_number
from statmine._core.threads import map_threads, spans
from statmine.abundance._quadrature import EXACTLY, LEAST_VARIANCE, integrate, log_normaliser
from statmine.abundance._samples import LARGEST_COUNT, as_counts
from statmine.rng import RRandom, Seed, as_random

_LARGEST_MU, _LARGEST_SIGMA = 500, 100
_COUNTS_PER_TASK = 1000
_LOG_TINIEST = 750  # exp(-750) is 0 as a double
_LOG_USUAL, _LEAST_USUAL = 55, 1e-8  # exp(-55) is lost in rounding a chance above 1e-8


def dpoilog(k: Column, mu: float, sigma: float, *, log: bool = False) -> float | Floats | pd.Series:
    """The chance of count `k` when the log of the Poisson rate is normal: ``poilog::dpoilog``.

    `k` is a number, array or Series, and the answer has its shape. The relative error is below
    1e-10, and with `log` nothing underflows.

    Parameters
    ----------
    k
        The counts.
    mu, sigma
        The mean and standard deviation of the log rate.
    log
        Whether to give logarithms.

    Examples
    --------
    >>> round(dpoilog(2, mu=-10, sigma=2.5), 10)
    3.72701e-05
    """
    check_flags(log=log)
    mu, sigma = check_normal(mu, sigma)
    counts, inverse = np.unique(flat_counts(k, "`k`"), return_inverse=True)
    sigma2 = max(sigma * sigma, LEAST_VARIANCE)
    parts = map_threads(
        lambda span: _log_chances(read_only(counts[slice(*span)]), mu / (1 + sigma2), sigma2),
        spans(len(counts), _COUNTS_PER_TASK),
    )
    logs = np.minimum(np.concatenate([counts[:0], *parts]), 0.0)[inverse]
    return shaped_like(k, logs if log else np.exp(logs))


@kernel
def _log_chances(counts: Floats, u: float, sigma2: float) -> Floats:
    logs = np.empty(len(counts))
    for i, count in enumerate(counts):
        logs[i] = integrate(count, u, sigma2, EXACTLY).log - log_normaliser(u, sigma2)
    return logs


def ppoilog(
    k: Column, mu: float, sigma: float, *, lower_tail: bool = True
) -> float | Floats | pd.Series:
    """The chance of a count of at most `k`, or of more than `k`: ``sads::ppoilog``.

    Each tail is one integral, so it keeps its relative precision, and a large `k` costs no more.

    Parameters
    ----------
    k
        The counts.
    mu, sigma
        The mean and standard deviation of the log rate.
    lower_tail
        False for the chance of more than `k`.

    Examples
    --------
    >>> round(ppoilog(1_000_000, mu=1, sigma=2, lower_tail=False), 13)
    7.38e-11
    """
    check_flags(lower_tail=lower_tail)
    mu, sigma = check_normal(mu, sigma)
    counts, inverse = np.unique(flat_counts(k, "`k`"), return_inverse=True)
    # Counts of like size share a grid.
    cuts = np.flatnonzero(np.diff(np.frexp(counts + 1)[1])) + 1
    blocks = np.split(counts, np.union1d(cuts, np.arange(0, len(counts), _COUNTS_PER_TASK))[1:])
    parts = map_threads(
        lambda block: _tail(block[:, None] + 1, mu, sigma, lower_tail), filter(len, blocks)
    )
    return shaped_like(k, np.minimum(np.concatenate([counts[:0], *parts]), 1.0)[inverse])


def _tail(shapes: Floats, mu: float, sigma: float, lower: bool) -> Floats:
    """Only a chance that is very small needs the far ends of the grid, which cost 6 times more."""
    chances = _tail_to_depth(shapes, mu, sigma, lower, _LOG_USUAL)
    if chances.min() > _LEAST_USUAL:
        return chances
    return _tail_to_depth(shapes, mu, sigma, lower, _LOG_TINIEST)


def _tail_to_depth(shapes: Floats, mu: float, sigma: float, lower: bool, depth: float) -> Floats:
    """A count is below `shape` when a gamma variable of that shape exceeds the rate.

    So average one variable's distribution function over the other, narrower, variable, whose
    tails of less than exp(-depth) are left out.
    """
    from scipy import special

    least = shapes[0, 0]
    if sigma * sigma * (least + 10) < 1:
        z = np.arange(-math.sqrt(2 * depth), math.sqrt(2 * depth), 0.15)
        weights = np.exp(-0.5 * z * z)
        chances = (special.gammaincc if lower else special.gammainc)(shapes, np.exp(mu + sigma * z))
    else:
        reach = depth / least + math.sqrt(2 * depth / least)
        gaps = np.arange(-reach, math.log1p(reach), 0.4 / math.sqrt(2 * least + 200))
        weights = np.exp(shapes * (gaps - np.expm1(gaps)))
        chances = special.ndtr((np.log(shapes) - mu + gaps) / (sigma if lower else -sigma))
    return (weights * chances).sum(axis=-1) / weights.sum(axis=-1)


def rpoilog(
    species: int,
    mu: float,
    sigma: float,
    *,
    nu: float = 1.0,
    keep0: bool = False,
    seed: Seed = None,
) -> Integers:
    """Counts from a community of so many `species`, sampled with intensity `nu`.

    As in ``poilog::rpoilog``, the species that were not seen are left out unless `keep0`. A seed
    gives R's draws.

    Parameters
    ----------
    species
        The number of species in the community.
    mu, sigma
        The mean and standard deviation of the log rate.
    nu
        A factor on every rate.
    keep0
        Whether to keep the zeros.
    seed
        For the draws.

    Examples
    --------
    >>> len(rpoilog(100, mu=1, sigma=2, keep0=True, seed=1))
    100
    """
    check_flags(keep0=keep0)
    species = check_integer(species, "species", 0)
    mu, sigma = check_normal(mu, sigma)
    shift = math.log(check_number(nu, "nu", 0, strict=True))
    stream = as_random(seed)
    counts = poisson_counts(stream.rnorm(species, mu + shift, sigma), stream)
    return counts if keep0 else counts[counts > 0]


def poisson_counts(log_rates: Floats, stream: RRandom) -> Integers:
    if (log_rates > math.log(LARGEST_COUNT)).any():
        raise InputError("A count would exceed 2**53. Use a smaller mean or standard deviation.")
    return (
        stream.rpois(log_rates.size, np.exp(log_rates)) if log_rates.size else np.empty(0, np.int64)
    )


def check_normal(mu: float, sigma: float, suffix: str = "") -> tuple[float, float]:
    return (
        check_number(mu, f"mu{suffix}", -_LARGEST_MU, _LARGEST_MU),
        check_number(sigma, f"sigma{suffix}", 0, _LARGEST_SIGMA),
    )


def flat_counts(k: Column, label: str) -> Floats:
    return as_counts(k if np.ndim(k) == 1 else np.ravel(k), label)


def shaped_like(k: Column, values: Floats) -> float | Floats | pd.Series:
    if isinstance(k, pd.Series):
        return pd.Series(values, k.index)
    return values.reshape(np.shape(k)) if np.ndim(k) else values.item()
