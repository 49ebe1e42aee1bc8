"""Checked variables as arrays, with the sums that several pairs can share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self, TypeVar

import numpy as np
from scipy.special import ndtri

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import read_only
from statmine._core.magnitude import unit_of
from statmine.correlation._normal import category_edges


@cache
def bin_edges(bins: int) -> Floats:
    """The normal quantiles at which the normality tests cut a standardised variable."""
    return ndtri(np.arange(bins + 1) / bins)


@dataclass(frozen=True)
class Sample(ABC):
    """One variable with the positive weights of its rows, which count as frequencies."""

    values: Floats | Integers
    weights: Floats

    @abstractmethod
    def absent(self) -> Flags:
        """Which rows have no value."""

    @cached_property
    def complete(self) -> bool:
        return not self.absent().any()

    @property
    def n_obs(self) -> float:
        return self.weights.sum() if self.complete else self.weights[~self.absent()].sum()

    def take(self, rows: Integers, weights: Floats) -> Self:
        return replace(self, values=self.values.take(rows), weights=weights)


@dataclass(frozen=True)
class Ordinal(Sample):
    """Category codes below `size`, with -1 for a missing value."""

    values: Integers
    size: int

    def absent(self) -> Flags:
        return self.values < 0

    @cached_property
    def margin(self) -> Floats:
        """The weight of each category, used or not."""
        totals = np.bincount(self.values.astype(np.intp) + 1, self.weights, self.size + 1)
        return totals[1:].astype(float)

    @cached_property
    def edges(self) -> Floats:
        """Those of the used categories, on the latent scale."""
        return category_edges(self.margin[self.margin > 0])

    @cached_property
    def ranks(self) -> Integers:
        """The codes, renumbered without the unused categories."""
        return read_only((np.cumsum(self.margin > 0) - 1).take(self.values), np.int16)


@dataclass(frozen=True)
class Continuous(Sample):
    """Numbers, with NaN for a missing value; the normality tests cut them into `bins`."""

    values: Floats
    bins: int

    def absent(self) -> Flags:
        return np.isnan(self.values)

    @cached_property
    def constant(self) -> bool:
        return bool(self.values.min() == self.values.max())

    @cached_property
    def variance_of_scores(self) -> float:
        """(n - 1) / n. Weights that sum to less than the rows are not taken as fewer rows."""
        return 1 - 1 / max(self.weights.sum(), len(self.weights))

    @cached_property
    def scores(self) -> Floats:
        """The values standardised as by R's ``scale``."""
        centred = self.values / unit_of(self.values)
        total = self.weights.sum()
        for _ in range(2):  # the second pass removes the first one's rounding
            centred -= (self.weights * centred).sum() / total
        variance = (self.weights * centred * centred).sum() / total
        return read_only(centred / np.sqrt(variance / self.variance_of_scores))

    @cached_property
    def binned(self) -> Integers:
        """Each value's bin, among all the values present; -1 where it is missing."""
        if not self.complete:
            binned = np.full(len(self.values), -1)
            binned[~self.absent()] = shared_rows(self, self)[0].binned
            return read_only(binned, np.int16)
        if not len(self.values) or self.constant:
            return read_only(np.zeros(len(self.values)), np.int16)
        # A score that is zero but for rounding must not change bins with the unit of measurement.
        inner = bin_edges(self.bins)[1:-1] + 1e-13
        return read_only(sum(self.scores > edge for edge in inner), np.int16)


X = TypeVar("X", bound=Sample)
Y = TypeVar("Y", bound=Sample)


def shared_rows(x: X, y: Y) -> tuple[X, Y]:
    """Both variables on the rows where neither is missing."""
    if x.complete and y.complete:
        return x, y
    rows = np.flatnonzero(~(x.absent() | y.absent()))
    weights = read_only(x.weights.take(rows))
    return x.take(rows, weights), y.take(rows, weights)
