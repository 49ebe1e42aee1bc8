"""Chao's classic estimate of richness, with its analytic interval."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.options import check_number
from statmine.abundance._assemblages import as_assemblages
from statmine.abundance._samples import Counts
from statmine.abundance._survey import Survey, chao_variance


def chao_richness(
    x: Counts, *, datatype: str = "abundance", conf: float = 0.95, species: str | None = None
) -> pd.DataFrame:
    """The classic Chao1, or Chao2 for incidence data, by site: ``iNEXT::ChaoRichness``.

    With f1 and f2 species seen once and twice in n individuals or units, it adds
    (1 - 1/n) f1² / (2 f2) to the species seen. vegan's Chao1, which `richness` gives, adds
    f1 (f1 - 1) / (2 f2 + 2). The interval is lognormal in the number of species missed.

    Parameters
    ----------
    x, datatype, species
        As for `inext`.
    conf
        The level of the interval.

    Examples
    --------
    >>> chao_richness([1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]).estimate.round(2).tolist()
    [48.91]
    """
    z = NormalDist().inv_cdf((1 + check_number(conf, "conf", 0, 1, strict=True)) / 2)
    data = as_assemblages(x, datatype, species)
    sites = data.together
    seen, unseen = sites.species, sites.unseen
    variance = chao_variance(seen, sites.once, sites.twice, 1 - 1 / sites.units)
    factor = np.exp(z * np.sqrt(np.log1p(variance / np.where(unseen > 0, unseen, 1) ** 2)))
    usual = np.hstack([np.sqrt(variance), seen + unseen / factor, seen + unseen * factor])
    spread = np.where(unseen > 0, usual, _when_none_missed(sites, z))
    columns = ["observed", "estimate", "std_error", "conf_low", "conf_high"]
    return pd.DataFrame(
        np.hstack([seen, seen + unseen, spread]), data.sites.rename("site"), columns
    )


def _when_none_missed(sites: Survey, z: float) -> Floats:
    """The error and interval from each species' Poisson chance of being missed another time."""
    tally = sites.tally
    missed = np.exp(-tally.counts)
    shift = tally.total(tally.counts * missed) ** 2 / sites.units[:, 0]
    error = np.sqrt(np.maximum(tally.total(missed * (1 - missed)) - shift, 0))
    found = 1 - tally.total(missed) / tally.species
    low, high = (tally.species - z * error) / found, (tally.species + z * error) / found
    return np.column_stack([error, np.maximum(low, tally.species), high])
