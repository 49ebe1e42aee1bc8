"""The bivariate Poisson-lognormal distribution: probabilities and random draws."""

import math

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_integer, check_number
from statmine.abundance._bivariate_terms import pair_terms
from statmine.abundance._poilog import check_normal, flat_counts, poisson_counts, shaped_like
from statmine.rng import Seed, as_random


def dbipoilog(
    k1: Column, k2: Column, mu1: float, mu2: float, sigma1: float, sigma2: float, rho: float
) -> float | Floats | pd.Series:
    """The chance of the counts `k1` and `k2` in two samples: ``poilog::dbipoilog``.

    Parameters
    ----------
    k1, k2
        The counts, in the same shape.
    mu1, mu2, sigma1, sigma2, rho
        The means, standard deviations and correlation of the two log rates.

    Examples
    --------
    >>> round(dbipoilog(1, 2, mu1=0, mu2=1, sigma1=1, sigma2=2, rho=0.5), 6)
    0.024885
    """
    params = _checked(mu1, mu2, sigma1, sigma2, rho)
    if np.shape(k1) != np.shape(k2):
        raise InputError(f"`k1` has shape {np.shape(k1)}, but `k2` has shape {np.shape(k2)}.")
    counts = np.column_stack([flat_counts(k1, "`k1`"), flat_counts(k2, "`k2`")])
    pairs, inverse = np.unique(counts, axis=0, return_inverse=True)
    return shaped_like(k1, np.exp(pair_terms(pairs, params)[inverse.ravel(), 0]))


def rbipoilog(
    species: int,
    mu1: float,
    mu2: float,
    sigma1: float,
    sigma2: float,
    rho: float,
    *,
    nu1: float = 1.0,
    nu2: float = 1.0,
    keep0: bool = False,
    seed: Seed = None,
) -> Integers:
    """Two columns of counts for so many `species`, less those seen in neither unless `keep0`.

    `nu1` and `nu2` are the samples' intensities. A seed gives the draws of ``poilog::rbipoilog``.

    Parameters
    ----------
    species
        The number of species in the community.
    mu1, mu2, sigma1, sigma2, rho
        The means, standard deviations and correlation of the two log rates.
    nu1, nu2
        Factors on every rate of each sample.
    keep0
        Whether to keep the rows of zeros.
    seed
        For the draws.

    Examples
    --------
    >>> rbipoilog(100, 1, 1, 2, 2, 0.5, keep0=True, seed=1).shape
    (100, 2)
    """
    check_flags(keep0=keep0)
    species = check_integer(species, "species", 0)
    params, stream = _checked(mu1, mu2, sigma1, sigma2, rho), as_random(seed)
    intensities = check_number(nu1, "nu1", 0, strict=True), check_number(nu2, "nu2", 0, strict=True)
    first, noise = stream.rnorm(2 * species).reshape(2, species)
    normals = np.column_stack([first, rho * first + math.sqrt(1 - rho * rho) * noise])
    log_rates = params[:2] + np.log(intensities) + params[2:4] * normals
    counts = poisson_counts(log_rates.T.ravel(), stream).reshape(2, species).T
    return counts if keep0 else counts[counts.any(axis=1)]


def _checked(mu1: float, mu2: float, sigma1: float, sigma2: float, rho: float) -> Floats:
    normals = np.array([check_normal(mu1, sigma1, "1"), check_normal(mu2, sigma2, "2")])
    return np.append(normals.T, check_number(rho, "rho", -1, 1))
