"""Estimates of richness that assume no model."""

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import warn
from statmine.abundance._samples import Counts, as_samples
from statmine.abundance._tally import Tally

_RARE = np.arange(1.0, 11)  # the abundances that ACE treats as rare
_COLUMNS = ["observed", "chao1", "chao1_se", "ace", "ace_se"]


def richness(counts: Counts) -> pd.Series | pd.DataFrame:
    """Observed richness, bias-corrected Chao1 and ACE: ``vegan::estimateR``.

    Standard errors are by the delta method, with multinomial variation in the numbers of species
    at each abundance. ACE is NaN when all the rare species (at most 10 individuals) were seen once.

    Returns a Series for one sample, and a row for each site of a table. `chao_richness` gives
    iNEXT's Chao1, which is the classic form and is usually larger.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.

    Examples
    --------
    >>> richness([1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52])[["chao1", "ace"]].round(2).to_dict()
    {'chao1': 46.11, 'ace': 52.81}
    """
    samples = as_samples(counts)
    species, rare = samples.tally.species, rare_frequencies(samples.tally)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.column_stack([species, *_chao1(species, rare), *_ace(species, rare)])
    if (uncovered := (rare[:, 0] > 0) & ~rare[:, 1:].any(axis=1)).any():
        values[uncovered, 3:] = np.nan
        warn(f"Every rare species in {samples.names(uncovered)} was seen once, so ACE is NaN.")
    return samples.labelled(values, "richness", pd.Index(_COLUMNS))


def rare_frequencies(tally: Tally) -> Floats:
    """Each site's number of species at each rare abundance."""
    rare = tally.counts <= _RARE[-1]
    cells = (
        tally.spread(np.arange(tally.n_sites, dtype=float) * len(_RARE))[rare]
        + tally.counts[rare]
        - 1
    )
    totals = np.bincount(cells.astype(int), tally.frequencies[rare], tally.n_sites * len(_RARE))
    return totals.reshape(tally.n_sites, len(_RARE)).astype(np.float64)


def _chao1(species: Floats, rare: Floats) -> tuple[Floats, Floats]:
    once, divisor = rare[:, 0], 2 * (rare[:, 1] + 1)
    unseen = once * (once - 1) / divisor
    slopes = np.column_stack([(2 * once - 1) / divisor, -2 * unseen / divisor])
    return species + unseen, _delta_error(species, unseen, rare[:, :2], slopes)


def _ace(species: Floats, rare: Floats) -> tuple[Floats, Floats]:
    kinds, size = rare.sum(axis=1, keepdims=True), rare @ _RARE[:, None]
    once, is_once, matches = rare[:, :1], _RARE == 1, _RARE * (_RARE - 1)
    coverage = 1 - once / size
    coverage_slopes = (once * _RARE / size - is_once) / size / coverage  # of its logarithm
    pairs = rare @ matches[:, None]
    ratio = kinds / coverage * pairs / (size * (size - 1))
    ratio_slopes = ratio * (
        1 / kinds - coverage_slopes + matches / pairs - _RARE / size - _RARE / (size - 1)
    )
    variation = np.maximum(ratio - 1, 0)  # the squared coefficient of variation
    estimate = (kinds + once * variation) / coverage
    slopes = (1 + is_once * variation + once * ratio_slopes * (ratio > 1)) / coverage
    slopes -= estimate * coverage_slopes + 1
    unseen = np.where(once > 0, estimate - kinds, 0.0)[:, 0]
    return species + unseen, _delta_error(species, unseen, rare, np.where(once > 0, slopes, 0.0))


def _delta_error(species: Floats, unseen: Floats, frequencies: Floats, slopes: Floats) -> Floats:
    """`slopes` are the derivatives of `unseen` in `frequencies`; each species adds 1 besides."""
    mean = (species + (frequencies * slopes).sum(axis=1)) / (species + unseen)
    squares = (frequencies * (1 + slopes - mean[:, None]) ** 2).sum(axis=1)
    return np.sqrt(
        squares + (species - frequencies.sum(axis=1)) * (1 - mean) ** 2 + unseen * mean**2
    )
