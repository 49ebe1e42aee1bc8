"""Indices of diversity, for one sample or for each row of a table."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, as_floats, as_series
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_number
from statmine.abundance._samples import Counts, as_samples
from statmine.abundance._tally import Tally


def _shares(tally: Tally) -> Floats:
    return tally.counts / tally.spread(tally.individuals)


def _shannon(tally: Tally) -> Floats:
    shares = _shares(tally)
    return 0.0 - tally.total(shares * np.log(shares))


def _same_with_replacement(tally: Tally) -> Floats:
    return tally.total(_shares(tally) ** 2)


def _same_without_replacement(tally: Tally) -> Floats:
    individuals = tally.individuals
    return tally.total(tally.counts * (tally.counts - 1)) / (individuals * (individuals - 1))


INDICES: dict[str, Callable[[Tally], Floats]] = {
    "shannon": _shannon,
    "simpson": lambda tally: 1 - _same_with_replacement(tally),
    "invsimpson": lambda tally: 1 / _same_with_replacement(tally),
    "simpson_unbiased": lambda tally: 1 - _same_without_replacement(tally),
    "invsimpson_unbiased": lambda tally: 1 / _same_without_replacement(tally),
}


def index_values(tally: Tally, index: str) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return INDICES[index](tally)


def diversity(counts: Counts, *, index: str = "shannon", base: float = math.e) -> float | pd.Series:
    """An index of diversity: ``vegan::diversity`` and ``vegan::simpson.unb``.

    "shannon" is the entropy, in logarithms to `base`. "simpson" is the chance that two individuals
    drawn with replacement differ in species, and "invsimpson" one over the chance that they agree.
    These accept proportions. "simpson_unbiased" (PAM's Simpson index) and "invsimpson_unbiased"
    draw without replacement, so they need counts.

    Returns a number for one sample, and a Series for a sites × species table.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.
    index
        One of the five above.
    base
        The base of the logarithms, for "shannon".

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> round(diversity(counts, index="simpson_unbiased"), 4)
    0.7874
    """
    unbiased = check_choice(index, "index", INDICES).endswith("_unbiased")
    base = check_number(base, "base", 1, strict=True)
    if base != math.e and index != "shannon":
        raise InputError(f"`base` applies only to the index 'shannon', not to {index!r}.")
    samples = as_samples(counts, whole=unbiased)
    values = index_values(samples.tally, index)
    if unbiased and (alone := samples.tally.individuals == 1).any():
        warn(f"There is only one individual in {samples.names(alone)}, so the index there is NaN.")
    return samples.labelled(values / math.log(base) if index == "shannon" else values, index)


def hill_numbers(counts: Counts, q: float | Column = (0, 1, 2)) -> float | pd.Series | pd.DataFrame:
    """Effective numbers of species of order `q`: ``vegan::renyi(hill = TRUE)``.

    Orders 0, 1, 2 and infinity are the richness, the exponential of the entropy, the inverse
    Simpson index and one over the largest share. Several orders give an axis of their own.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.
    q
        One or several orders, from 0 to infinity.

    Examples
    --------
    >>> hill_numbers([10, 10, 20], q=[0, 2, float("inf")]).round(3).to_dict()
    {0.0: 3.0, 2.0: 2.667, inf: 2.0}
    """
    orders = as_floats(as_series(np.atleast_1d(q), "`q`"), "`q`", allow_infinite=True)
    if not len(orders) or (orders < 0).any():
        raise InputError("`q` needs one or more orders, each at least 0.")
    samples = as_samples(counts, whole=False)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.column_stack([_hill(samples.tally, order) for order in orders])
    return samples.labelled(values, "hill", pd.Index(orders, name="q") if np.ndim(q) else None)


def _hill(tally: Tally, order: float) -> Floats:
    if order == 0:
        return tally.species
    if order == 1:
        return np.exp(_shannon(tally))
    shares = _shares(tally)
    if abs(order - 1) < 0.01:  # the sum of powers is too close to 1 to hold its digits
        excess = tally.total(shares * np.expm1((order - 1) * np.log(shares)))
        return np.exp(np.log1p(excess) / (1 - order))
    largest = tally.reduce(np.maximum, shares)  # scaling by it keeps high powers from underflow
    powers = tally.total((shares / tally.spread(largest)) ** order)
    return (largest * powers) ** (1 / (1 - order)) / largest


def fisher_alpha(counts: Counts) -> float | pd.Series:
    """The α at which α log(1 + individuals / α) is the number of species: ``vegan::fisher.alpha``.

    It is infinite when every species was seen once.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.

    Examples
    --------
    >>> round(fisher_alpha([1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]), 5)
    13.40431
    """
    samples = as_samples(counts)
    species, individuals = samples.tally.species, samples.tally.individuals
    finite = individuals > species
    alpha = np.full(len(species), np.inf)
    alpha[finite] = species[finite] / _log_series_root(individuals[finite] / species[finite])
    if (singletons := ~finite & (species > 0)).any():
        warn(f"Every species in {samples.names(singletons)} was seen once, so alpha is infinite.")
    return samples.labelled(alpha, "fisher_alpha")


def _log_series_root(mean: Floats) -> Floats:
    """The t > 0 at which t = log(1 + mean × t), by Newton's method from above."""
    t = 2 * np.log(mean)
    for _ in range(10):
        t -= (t - np.log1p(mean * t)) * (1 + mean * t) / (mean * t - (mean - 1))
    return t
