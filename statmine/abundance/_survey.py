"""Hill numbers and coverage at any sample size (Chao and others, 2014; Chao and Jost, 2012).

A survey has so many units, and each species was found in some of them. Counts of individuals are
the case in which every unit holds one individual, so one set of formulas serves both kinds of data.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from statmine._core.columns import Floats
from statmine.abundance._hypergeometric import expected_k_log_k, expected_species
from statmine.abundance._tally import Tally

# Nodes for integrals over s > 0 of exp(-s) times a smooth function, by the trapezoid rule in log s.
_NODES = np.exp(np.arange(-70, 4, 0.25))
_WEIGHTS = 0.25 * _NODES * np.exp(-_NODES)


@dataclass(frozen=True, eq=False)
class Survey:
    """Several sites. Every figure has a row for each site, and perhaps a column for each size."""

    tally: Tally
    units: Floats  # (sites, 1)

    @classmethod
    def of_individuals(cls, tally: Tally) -> "Survey":
        return cls(tally, tally.individuals[:, None])

    @cached_property
    def species(self) -> Floats:
        return self.tally.species[:, None]

    @cached_property
    def detections(self) -> Floats:
        return self.tally.individuals[:, None]

    @cached_property
    def once(self) -> Floats:
        return self.tally.seen(1)[:, None]

    @cached_property
    def twice(self) -> Floats:
        return self.tally.seen(2)[:, None]

    @cached_property
    def unseen(self) -> Floats:
        """Chao's classic lower bound on the number of species missed."""
        return chao_unseen(self.once, self.twice, 1 - 1 / np.maximum(self.units, 1))

    @cached_property
    def discovery(self) -> Floats:
        """The chance that one more unit holds a given species of those missed."""
        return _ratio(self.once, self.units * self.unseen + self.once, otherwise=1.0)

    @cached_property
    def deficit(self) -> Floats:
        """One less the coverage: the share of the population whose species were missed."""
        return _ratio(self.once, self.detections, otherwise=np.nan) * (1 - self.discovery)

    def new_species(self, further: Floats) -> Floats:
        """The species that `further` units would add (Colwell and others, 2012)."""
        return self.unseen * _approach(self.discovery, further)

    def hill(self, order: int, sizes: Floats) -> Floats:
        """Hill numbers. Between two whole sizes below the survey's own, they are interpolated."""
        within = np.minimum(sizes, self.units)
        below = np.floor(within)
        values = self._rarefied(order, below)
        if (within > below).any():
            values += (within - below) * (self._rarefied(order, np.ceil(within)) - values)
        return np.where(sizes > self.units, self._extrapolated(order, sizes), values)

    def asymptote(self, order: int) -> Floats:
        """The Hill number of the whole population."""
        if order == 0:
            return self.species + self.unseen
        return self._asymptotic_shannon if order == 1 else self._simpson(np.full((1, 1), np.inf))

    def coverage(self, sizes: Floats) -> Floats:
        """The share of the population that belongs to the species of a sample of each size."""
        within = np.minimum(sizes, self.units)
        below = np.floor(within)
        values = self._whole_coverage(below)
        if (within > below).any():
            values += (within - below) * (self._whole_coverage(np.ceil(within)) - values)
        return values + self.deficit * _approach(self.discovery, sizes - self.units)

    def size_for(self, coverage: Floats) -> Floats:
        """The inverse of `coverage`: at least 1, and infinite for 1 if any species was missed."""
        low, high = np.broadcast_arrays(np.ones_like(coverage), self.units)
        at_low, at_high = self._whole_coverage(low[:, :1]), 1 - self.deficit
        # Columns that every site must extrapolate to need no search.
        searched = (coverage < at_high).any(axis=0)
        low, high, target = low[:, searched], high[:, searched], coverage[:, searched]
        while (high - low > 1).any():
            middle = np.floor((low + high) / 2)
            at_middle = self._whole_coverage(middle)
            short = at_middle < target
            low, at_low = np.where(short, middle, low), np.where(short, at_middle, at_low)
            high, at_high = np.where(short, high, middle), np.where(short, at_high, at_middle)
        with np.errstate(divide="ignore", invalid="ignore"):
            further = np.log((1 - coverage) / self.deficit) / np.log1p(-self.discovery)
        sizes = self.units + np.where(self.deficit > 0, further, 0.0)
        between = low + np.clip(_ratio(target - at_low, at_high - at_low, otherwise=0.0), 0, 1)
        sizes[:, searched] = np.where(target < 1 - self.deficit, between, sizes[:, searched])
        return sizes

    def _whole_coverage(self, sizes: Floats) -> Floats:
        # Set one detection aside: it is covered if a subsample of the rest finds its species.
        tally = self.tally
        rest = Tally(tally.counts - 1, tally.frequencies * tally.counts, tally.starts)
        found = expected_species(rest, self.units[:, 0] - 1, sizes)
        return np.where(sizes < self.units, found / self.detections, 1 - self.deficit)

    def _rarefied(self, order: int, sizes: Floats) -> Floats:
        if order == 0:
            return expected_species(self.tally, self.units[:, 0], sizes)
        if order == 2:
            return self._simpson(sizes)
        detections = sizes * self.detections / self.units
        sums = expected_k_log_k(self.tally, self.units[:, 0], sizes)
        return detections * np.exp(-sums / detections)

    def _extrapolated(self, order: int, sizes: Floats) -> Floats:
        if order == 0:
            return self.species + self.new_species(sizes - self.units)
        if order == 2:
            return self._simpson(sizes)
        # The curve leaves the survey's own size at its last slope, and levels off at the asymptote.
        before, last = np.hsplit(self._rarefied(1, self.units - [1, 0]), 2)
        limit = self._asymptotic_shannon
        rate = np.clip(_ratio(last - before, limit - before, otherwise=0.0), 0, 1)
        return last + (limit - last) * _approach(rate, sizes - self.units)

    def _simpson(self, sizes: Floats) -> Floats:
        counts, each = self.tally.counts, self.detections / self.units
        pairs = self.tally.total(counts * (counts - 1))[:, None] / (self.units * (self.units - 1))
        with np.errstate(divide="ignore"):
            return each * each / (each / sizes + (1 - 1 / sizes) * pairs)

    @cached_property
    def _asymptotic_shannon(self) -> Floats:
        """From the entropy of Chao, Wang and Jost (2013)."""
        from scipy.special import digamma

        counts, units = self.tally.counts, self.units
        gaps = digamma(self.tally.spread(units[:, 0])) - digamma(counts)
        seen = self.tally.total(counts * gaps)[:, None]
        # The sum over j ≥ 1 of (1 - discovery)^j / (units - 1 + j), as an integral. The paper's
        # form, a logarithm less a partial sum, cancels to nothing when doubletons are many.
        remaining = 1 - self.discovery
        terms = remaining / (self.discovery - remaining * np.expm1(-_NODES / units))
        missed = self.once / units * (terms * _WEIGHTS).sum(axis=1, keepdims=True)
        return self.detections / units * np.exp((seen + missed) / self.detections)


def chao_unseen(once: Floats, twice: Floats, correction: Floats) -> Floats:
    """Chao's estimate, in its bias-corrected form where no species was seen twice."""
    return correction / 2 * np.where(twice > 0, once**2 / np.maximum(twice, 1), once * (once - 1))


def chao_variance(species: Floats, once: Floats, twice: Floats, correction: Floats) -> Floats:
    """The variance of `chao_unseen` (Chiu and others, 2014)."""
    unseen, ratio = chao_unseen(once, twice, correction), once / np.maximum(twice, 1)
    classic = twice * ratio**3 * (1 + ratio / 4)
    corrected = once * ((2 * once - 1) ** 2 - once**3 / (species + unseen)) / 4
    return unseen + correction**2 * np.where(twice > 0, classic, corrected)


def _approach(rate: Floats, steps: Floats) -> Floats:
    """The share of a gap that so many steps close, at `rate` of what is left in each."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((steps > 0) & (rate > 0), -np.expm1(np.abs(steps) * np.log1p(-rate)), 0.0)


def _ratio(top: Floats, bottom: Floats, *, otherwise: float) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom > 0, top / bottom, otherwise)
