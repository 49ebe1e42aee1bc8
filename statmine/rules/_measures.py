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


def _phi(t: Tables) -> Floats:
    spread = np.sqrt(t.left * t.right * (t.n - t.left) * (t.n - t.right))
    return (t.n * t.both - t.left * t.right) / spread


def _odds_ratio(t: Tables) -> Floats:
    neither = t.n - t.left - t.right + t.both
    return t.both * neither / ((t.left - t.both) * (t.right - t.both))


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
}
