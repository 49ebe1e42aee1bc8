"""Measures of a rule's interest, from its 2 × 2 table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from statmine._core.columns import Floats, Integers
from statmine._core.threads import map_threads, spans
from statmine.rules._fisher import fisher_tails

_TESTS_PER_TASK = 2**13


class Tables(NamedTuple):
    """How many of `n` baskets hold both sides of each rule, its left side and its right side."""

    both: Floats
    left: Floats
    right: Floats
    n: float
    length: Integers

    def smoothed(self, count: float) -> "Tables":
        """With `count` added to each of the four cells."""
        both, left, right, n, length = self
        return Tables(both + count, left + 2 * count, right + 2 * count, n + 4 * count, length)

    def cells(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Both sides, only the left, only the right, and neither."""
        both, left, right, n, _ = self
        return both, left - both, right - both, n - left - right + both


def _phi(t: Tables) -> Floats:
    spread = np.sqrt(t.left * t.right * (t.n - t.left) * (t.n - t.right))
    return (t.n * t.both - t.left * t.right) / spread


def _odds_ratio(t: Tables) -> Floats:
    both, only_left, only_right, neither = t.cells()
    return both * neither / (only_left * only_right)


def _fisher(t: Tables) -> Floats:
    parts = [slice(*span) for span in spans(len(t.both), _TESTS_PER_TASK)]
    tails = map_threads(lambda at: fisher_tails(t.both[at], t.left[at], t.right[at], t.n), parts)
    return np.concatenate([[], *tails])


MEASURES: dict[str, Callable[[Tables], Floats | Integers]] = {
    "support": lambda t: t.both / t.n,
    "confidence": lambda t: t.both / t.left,
    "coverage": lambda t: t.left / t.n,
    "lift": lambda t: t.n * t.both / (t.left * t.right),
    "count": lambda t: t.both.astype(np.int64),
    "interestingness": lambda t: t.both**2 / (t.left * t.right) * (1 - t.both / t.n),
    "comprehensibility": lambda t: np.log(2) / np.log1p(t.length),
    "comprehensibility2": lambda t: np.log(2) + np.log1p(t.length),
    "leverage": lambda t: (t.n * t.both - t.left * t.right) / t.n**2,
    "conviction": lambda t: t.left * (t.n - t.right) / (t.n * (t.left - t.both)),
    "jaccard": lambda t: t.both / (t.left + t.right - t.both),
    "cosine": lambda t: t.both / np.sqrt(t.left * t.right),
    "kulczynski": lambda t: (t.both / t.left + t.both / t.right) / 2,
    "odds_ratio": _odds_ratio,
    "phi": _phi,
    "chi_squared": lambda t: t.n * _phi(t) ** 2,
    "fishers_exact_test": _fisher,
    "hyper_confidence": lambda t: 1 - _fisher(t),
}


def _odds_ratio_interval(t: Tables, z: float) -> tuple[Floats, Floats]:
    """Woolf's (1955)."""
    estimate, factor = _odds_ratio(t), np.exp(z * np.sqrt(np.reciprocal(t.cells()).sum(axis=0)))
    return estimate / factor, estimate * factor


def _confidence_interval(t: Tables, z: float) -> tuple[Floats, Floats]:
    share = t.both / t.left
    margin = z * np.sqrt(share * (1 - share) / t.left)
    return share - margin, share + margin


def _lift_interval(t: Tables, z: float) -> tuple[Floats, Floats]:
    """By the delta method."""
    lift = MEASURES["lift"](t)
    variance = 1 / t.both - 1 / t.left - 1 / t.right + (2 * lift - 1) / t.n
    margin = z * lift * np.sqrt(np.maximum(variance, 0))
    return lift - margin, lift + margin


# The bounds that lie `z` standard errors from each measure.
INTERVALS = {
    "confidence": _confidence_interval,
    "lift": _lift_interval,
    "odds_ratio": _odds_ratio_interval,
}
