"""One variable's thresholds, or its mean and variance, and each row's influence on them.

A row's influence is the change in an estimate for each unit added to the row's weight.
"""

import numpy as np

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import read_only
from statmine._core.magnitude import unit_of
from statmine.correlation._normal import category_edges
from statmine.correlation._sample import Continuous, Ordinal

# Stands for an infinite threshold: its density and tail are 0, but 0 times it is not NaN.
FAR = 40.0


def density(x: Floats) -> Floats:
    return np.exp(-0.5 * x * x) / np.sqrt(2 * np.pi)


def finite_edges(totals: Floats) -> Floats:
    """The edges of the categories along the last axis, whose totals may be 0."""
    return category_edges(totals).clip(-FAR, FAR)


def on_shares(slopes: Floats, totals: Floats) -> Floats:
    """Each category's influence on the sum of `slopes` times the cumulative shares."""
    effect = np.zeros(totals.shape)
    effect[..., :-1] = np.cumsum(slopes[..., ::-1], axis=-1)[..., ::-1]
    total = totals.sum(axis=-1, keepdims=True)
    return (effect - (effect * totals).sum(axis=-1, keepdims=True) / total) / total


class OrdinalMargin:
    """An ordinal variable without its unused categories. `codes` is `size` where it is missing."""

    def __init__(self, sample: Ordinal, rows: Flags | None = None) -> None:
        absent = sample.absent() if rows is None else ~rows
        values = np.where(absent, np.intp(sample.size), sample.values)
        totals = np.bincount(values, sample.weights)
        used = np.flatnonzero(totals[: sample.size] > 0)
        self.totals, self.size = totals[used].astype(float), len(used)
        ranks = np.full(sample.size + 1, self.size, np.int16)
        ranks[used] = range(self.size)
        self.codes: Integers = read_only(ranks.take(values), np.int16)
        self.present = ~absent
        self.edges = finite_edges(self.totals)
        self.estimates = self.edges[1:-1]

    def influence(self, rows: slice) -> Floats:
        """On each threshold: (thresholds, rows)."""
        table = np.zeros((len(self.estimates), self.size + 1))
        table[:, :-1] = on_shares(
            np.diag(1 / density(self.estimates)), np.broadcast_to(self.totals, table[:, :-1].shape)
        )
        return table.take(self.codes[rows], axis=1)


class NumericMargin:
    """A numeric variable as standard scores, with divisor n, which are 0 where it is missing."""

    def __init__(self, sample: Continuous, normal: bool, rows: Flags | None = None) -> None:
        self.present = ~sample.absent() if rows is None else rows
        weights, values = sample.weights * self.present, np.where(self.present, sample.values, 0)
        unit, total = unit_of(values), weights.sum()
        mean = weights @ (values / unit) / total
        centred = (values / unit - mean) * self.present
        spread = np.sqrt(weights @ centred**2 / total)
        self.scores = centred / spread
        self.estimates = np.array([mean * unit, (spread * unit) ** 2])
        self._inverse = np.diag([1, 2]) / total
        if normal and 0 < spread < np.inf:  # lavaan's information is the gradients' products
            gradients = self.gradients(slice(None))
            self._inverse = np.linalg.pinv((gradients * weights) @ gradients.T)

    def gradients(self, rows: slice) -> Floats:
        """Of the normal log-likelihood, in the standardised mean and the relative variance."""
        scores = self.scores[rows]
        return np.array([scores, (scores * scores - self.present[rows]) / 2])

    def relative_influence(self, rows: slice) -> Floats:
        return self._inverse @ self.gradients(rows)

    def influence(self, rows: slice) -> Floats:
        """On the mean and the variance: (2, rows)."""
        return self.relative_influence(rows) * self.estimates[1] ** np.array([[0.5], [1]])
