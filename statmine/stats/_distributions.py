"""Tests of the shape of a distribution."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from statmine._core.columns import Column, Flags, Floats, Integers, Table
from statmine._core.compiled import kernel
from statmine._core.errors import InputError, warn
from statmine._core.magnitude import unit_of
from statmine._core.options import check_flags, check_optional_flags
from statmine.rng import Seed
from statmine.stats._htest import HTest
from statmine.stats._laws import distribution_function
from statmine.stats._random_tables import DEFAULT_REPLICATES, MonteCarlo, monte_carlo
from statmine.stats._samples import any_numbers, read_samples
from statmine.stats._tails import Tails, refuse_unused

_MOST_SHAPIRO = 5_000
_MOST_EXACT_PAIRS = 10**9
_SIDES = {"two.sided": ("D", ""), "greater": ("D^+", "above"), "less": ("D^-", "below")}


def shapiro_test(x: Column) -> HTest:
    """R's ``shapiro.test``: the Shapiro-Wilk test of normality, by Royston's (1995) method.

    Parameters
    ----------
    x
        From 3 to 5,000 values, besides missing ones.

    Examples
    --------
    >>> round(shapiro_test([148, 154, 158, 160, 161, 162, 166, 170, 182, 195, 236]).p_value, 4)
    0.0067
    """
    from scipy.stats import shapiro

    if isinstance(x, str):
        raise InputError(f"`x` is the text {x!r}. Give the column itself.")
    samples = read_samples(x, None, None, None)
    samples.require(3)
    if len(samples.x) > _MOST_SHAPIRO:
        raise InputError(
            f"`x` has {len(samples.x):,} values, but this test's p-value holds only up to "
            f"{_MOST_SHAPIRO:,}. Test a random sample, or look at `qqnorm(x)`."
        )
    values = np.sort(samples.x) / unit_of(samples.x)
    if values[0] == values[-1]:
        raise InputError("All values of `x` are equal, so they have no shape to test.")
    w, p_value = shapiro(values - values[len(values) // 2])
    method = "Shapiro-Wilk normality test"
    return HTest(method, p_value=float(p_value), statistics={"W": float(w)}, **samples.about)


def ks_test(
    x: Column | str,
    y: Column | Table | str | Callable[..., Any] | None = None,
    *args: float,
    data: Table | None = None,
    subset: Column | str | None = None,
    alternative: str = "two.sided",
    exact: bool | None = None,
    simulate_p_value: bool = False,
    b: int = DEFAULT_REPLICATES,
    seed: Seed = None,
    **parameters: float,
) -> HTest:
    """R's ``ks.test``: the Kolmogorov-Smirnov test against a distribution, or of two samples.

    Parameters
    ----------
    x, y
        Two samples; "y ~ g" and its table; or a sample and a continuous distribution function:
        any Python function, or R's name, such as "pnorm" or "pgamma".
    args, parameters
        The distribution's parameters, in R's order or by R's names. They must not come from `x`.
    alternative
        "greater" means that the distribution function of `x` lies above the other, and so that
        its values are smaller.
    exact
        By default, under 100 values without ties get the exact test, and so do two samples, tied
        or not, whose sizes multiply to under 10,000.
    simulate_p_value, b, seed
        For two samples, draw `b` permutations in the place of the asymptotic p-value.
    data, subset
        As in `t_test`.

    Examples
    --------
    >>> round(ks_test([1, 2, 2, 3, 3], [1, 2, 3, 3, 4, 5, 6]).p_value, 4)
    0.2424
    >>> round(ks_test([0.2, 0.9, 1.4, 3.1], "pexp", rate=2).statistic, 4)
    0.5847
    """
    check_flags(simulate_p_value=simulate_p_value)
    check_optional_flags(exact=exact)
    side = Tails.checked(alternative).alternative
    simulation = monte_carlo(simulate_p_value, b, seed)
    one_sample = isinstance(y, str) or callable(y)
    samples = read_samples(x, None if one_sample else y, data, subset, read=any_numbers)
    if one_sample and samples.y is None:
        refuse_unused("to one sample", simulate_p_value=simulate_p_value)
        chances = distribution_function(y, np.sort(samples.x), args, parameters)
        d, p_value, kind = _kolmogorov(samples.x, chances, side, exact)
    elif one_sample or samples.y is None:
        raise InputError("Give two samples, or one sample and a distribution such as 'pnorm'.")
    else:
        refuse_unused("to two samples", args=bool(args), **dict.fromkeys(parameters, True))
        refuse_unused("with `exact=True`", simulate_p_value=bool(simulate_p_value and exact))
        d, p_value, kind = _smirnov(samples.x, samples.y, side, exact, simulation)
    name, place = _SIDES[side]
    other = "the null hypothesis" if one_sample else "that of y"
    return HTest(
        f"{kind} {'one' if one_sample else 'two'}-sample Kolmogorov-Smirnov test",
        p_value=min(float(p_value), 1.0),
        statistics={name: float(d)},
        alternative=f"the CDF of x lies {place} {other}" if place else "two-sided",
        **samples.about,
    )


def _oriented(gaps: Any, side: str) -> Any:
    return np.abs(gaps) if side == "two.sided" else gaps if side == "greater" else -gaps


def _asymptotic(d: float, size: float, side: str) -> float:
    from scipy.special import kolmogorov

    return kolmogorov(d * math.sqrt(size)) if side == "two.sided" else math.exp(-2 * size * d * d)


def _kolmogorov(
    x: Floats, chances: Floats, side: str, exact: bool | None
) -> tuple[float, float, str]:
    from scipy.special import smirnov
    from scipy.stats import kstwo

    n, tied = len(x), len(np.unique(x)) < len(x)
    if tied:
        warn("`x` has ties, which a continuous distribution does not give. The p-value is rough.")
    steps = np.arange(n + 1) / n
    d = max(_oriented(ends - chances, side).max() for ends in (steps[:-1], steps[1:]))
    if n < 100 and not tied if exact is None else exact:
        return d, kstwo.sf(d, n) if side == "two.sided" else smirnov(n, d), "Exact"
    return d, _asymptotic(d, n, side), "Asymptotic"


def _smirnov(
    x: Floats, y: Floats, side: str, exact: bool | None, simulation: MonteCarlo | None
) -> tuple[float, float, str]:
    if side == "less":
        return _smirnov(y, x, "greater", exact, simulation)
    m, n = len(x), len(y)
    values, counts = np.unique(np.append(x, y), return_counts=True)
    from_x = np.diff(np.sort(x).searchsorted(values, "right"), prepend=0)

    def gap(tables: Integers) -> Any:
        """m n times the statistic, which is a whole number."""
        return _oriented(np.cumsum(tables[..., 0] * n - tables[..., 1] * m, axis=1), side).max(
            axis=1
        )

    table = np.column_stack([from_x, counts - from_x])
    largest = int(gap(table[None])[0])
    d = largest / (m * n)
    if m * n < 10_000 if exact is None else exact:
        if m * n > _MOST_EXACT_PAIRS:
            raise InputError(
                f"The exact test takes sizes that multiply to at most {_MOST_EXACT_PAIRS:,}. "
                "Leave `exact` out."
            )
        ends = np.zeros(m + n + 1, bool)
        ends[np.cumsum(counts)] = True
        return d, _chance_of_gap(m, n, largest, ends, side == "two.sided"), "Exact"
    if simulation:
        return (
            d,
            simulation.p_value(table, simulation.tables(counts, np.array([m, n])), gap),
            "Monte-Carlo",
        )
    if len(values) < m + n:
        warn("Ties make this p-value too large. Try `exact=True` or `simulate_p_value=True`.")
    return d, _asymptotic(d, m * n / (m + n), side), "Asymptotic"


@kernel
def _chance_of_gap(m: int, n: int, largest: int, ends: Flags, two_sided: bool) -> float:
    """Deal the sorted values at random, and sum the chances of first reaching that gap.

    A gap counts only where a run of ties `ends` (Schröer and Trenkler, 1995).
    """
    chances, reached = np.zeros(m + 1), 0.0  # by how many of those dealt went to x
    chances[0] = 1
    for dealt in range(1, m + n + 1):
        for i in range(min(dealt, m), max(dealt - n, 0) - 1, -1):
            ways = chances[i] * (n - dealt + 1 + i) + (chances[i - 1] * (m - i + 1) if i else 0)
            chances[i], gap = ways * (1 / (m + n - dealt + 1)), i * (m + n) - dealt * m
            if ends[dealt] and (abs(gap) if two_sided else gap) >= largest:
                reached += chances[i]
                chances[i] = 0
            elif chances[i] < 1e-305:  # subnormal numbers are many times slower
                chances[i] = 0
    return reached
