"""Rules that choose the bandwidth of a kernel density estimate.

The searches stop where R's do, within a hundredth of the widest bandwidth that they consider.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.polynomial.hermite_e import hermeval

from statmine._core.columns import Column, Floats
from statmine._core.errors import InputError, warn
from statmine._core.magnitude import power_of_two
from statmine._core.options import check_choice, check_flags
from statmine.descriptive._input import numbers, refuse_missing, sorted_finite
from statmine.descriptive._moments import moments_of
from statmine.descriptive._order import iqr_of
from statmine.descriptive._root import find_root

_BINS = 1000
_OVERSMOOTHED = 1.144  # Terrell's (1990) bound, in units of spread × n^(-1/5)
_ROUGHNESS = 1 / (2 * math.sqrt(math.pi))  # the integral of the squared Gaussian kernel
_TOO_SPARSE = "`x` is too sparse or too tied for this rule. Use 'nrd0', or give a number."


def bandwidth(x: Column, rule: str = "nrd0", *, na_rm: bool = False) -> float:
    """A bandwidth for `density`: R's ``bw.nrd0``, ``bw.nrd``, ``bw.ucv``, ``bw.bcv`` and ``bw.SJ``.

    Parameters
    ----------
    x
        Numbers. Infinite ones are left out.
    rule
        "nrd0" (Silverman's), "nrd" (Scott's), "ucv" or "bcv" (unbiased or biased cross-validation),
        or Sheather and Jones's (1991) "SJ", which is "SJ-ste", or "SJ-dpi".
    na_rm
        Whether to drop missing values, which are otherwise refused.

    Examples
    --------
    >>> round(bandwidth([1, 2, 4, 8]), 3)
    1.654
    """
    check_flags(na_rm=na_rm)
    values = numbers(x)
    refuse_missing(values, na_rm)
    return bandwidth_of(sorted_finite(values), rule, "rule")


def bandwidth_of(ordered: Floats, rule: str, argument: str) -> float:
    spellings = {name.lower(): name for name in _RULES}  # R takes them in any case
    choose = _RULES[check_choice(spellings.get(str(rule).lower(), rule), argument, _RULES)]
    if len(ordered) < 2:
        raise InputError(
            "`x` needs two finite values to choose a bandwidth. Give a number as `bw`."
        )
    return choose(ordered)


def _rule_of_thumb(factor: float, ordered: Floats) -> float:
    sd = moments_of(ordered).sd
    spread = min(sd, iqr_of(ordered) / 1.34) or sd or abs(ordered.item(0)) or 1
    return factor * spread * len(ordered) ** -0.2


class _Pairs:
    """The binned differences of all pairs of values, in a `unit` that keeps their powers finite."""

    def __init__(self, ordered: Floats) -> None:
        if not (sd := moments_of(ordered).sd) > 0:
            raise InputError(_TOO_SPARSE)
        self.n, self.unit = len(ordered), power_of_two(sd)
        values = ordered / self.unit
        self.sd, self.iqr = sd / self.unit, iqr_of(values)
        width = (values[-1] - values[0]) * 1.01 / _BINS
        bins = np.trunc(values / width)
        counts = np.bincount((bins - bins[0]).astype(np.intp)).astype(float)
        self._counts = np.correlate(counts, counts, "full")
        self._lags = np.arange(1 - len(counts), len(counts)) * width

    def mean_kernel(self, order: int, width: float, *, own: bool = False) -> float:
        """A derivative of the kernel, summed over pairs and divided by n².

        With `own`, each value is also paired with itself.
        """
        z = np.append(self._lags / width, 0).clip(-40, 40)
        heights = hermeval(z, [0] * order + [1]) * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        total = heights @ np.append(self._counts, 0 if own else -self.n)
        return float(total) / self.n**2 / width ** (order + 1)


def _unbiased(pairs: _Pairs, h: float) -> float:
    return pairs.mean_kernel(0, h * math.sqrt(2), own=True) - 2 * pairs.mean_kernel(0, h)


def _biased(pairs: _Pairs, h: float) -> float:
    return _ROUGHNESS / (pairs.n * h) + h**4 / 4 * pairs.mean_kernel(4, h * math.sqrt(2))


def _cross_validated(error: Callable[[_Pairs, float], float], ordered: Floats) -> float:
    from scipy.optimize import fminbound

    pairs = _Pairs(ordered)
    widest = _OVERSMOOTHED * pairs.sd * pairs.n**-0.2
    slack = widest / 100
    best = float(fminbound(partial(error, pairs), widest / 10, widest, xtol=slack))
    if not widest / 10 + slack <= best <= widest - slack:
        warn("Cross-validation ended at a limit of the bandwidths that it tries. Try 'SJ'.")
    return best * pairs.unit


def _sheather_jones(ordered: Floats, *, solve: bool) -> float:
    pairs = _Pairs(ordered)
    n, spread = pairs.n, min(pairs.sd, pairs.iqr / 1.349)
    if spread < 1e-30:
        raise InputError(_TOO_SPARSE)

    def roughness(derivative: int, pilot: float) -> float:
        """The integral of the square of one of the density's derivatives."""
        return abs(pairs.mean_kernel(2 * derivative, pilot, own=True)) * n / (n - 1)

    def best_given(pilot: float) -> float:
        return (_ROUGHNESS / (n * roughness(2, pilot))) ** 0.2

    third = roughness(3, 1.23 * spread * n ** (-1 / 9))
    if not solve:
        return best_given((2.394 / (n * third)) ** (1 / 7)) * pairs.unit
    factor = 1.357 * (roughness(2, 1.24 * spread * n ** (-1 / 7)) / third) ** (1 / 7)

    def excess(h: float) -> float:
        return best_given(factor * h ** (5 / 7)) - h

    high = _OVERSMOOTHED * spread * n**-0.2
    low = high / 10
    for turn in range(100):
        if excess(low) * excess(high) <= 0:
            return find_root(excess, low, high, low / 10) * pairs.unit
        low, high = (low / 1.2, high) if turn % 2 else (low, high * 1.2)
    raise InputError(_TOO_SPARSE)


_RULES: dict[str, Callable[[Floats], float]] = {
    "nrd0": partial(_rule_of_thumb, 0.9),
    "nrd": partial(_rule_of_thumb, 1.06),
    "ucv": partial(_cross_validated, _unbiased),
    "bcv": partial(_cross_validated, _biased),
    "SJ": partial(_sheather_jones, solve=True),
    "SJ-ste": partial(_sheather_jones, solve=True),
    "SJ-dpi": partial(_sheather_jones, solve=False),
}
