"""Wilcoxon's signed rank and rank sum tests."""

from typing import Any

import numpy as np

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import warn
from statmine._core.options import check_flags, check_integer, check_number, check_optional_flags
from statmine.stats._htest import HTest
from statmine.stats._rank_laws import RankStatistic, rank_sum, signed_rank
from statmine.stats._samples import any_numbers, read_samples
from statmine.stats._shift import shift_interval
from statmine.stats._tails import Tails, refuse_unused

_LARGEST_EXACT = 49
NOT_EXACT = "Ties and zero differences allow no exact test, so the normal approximation is used."


def wilcox_test(
    x: Column | str,
    y: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    digits_rank: int | None = None,
) -> HTest:
    """R's ``wilcox.test``: signed ranks of one sample or of pairs, or Mann and Whitney's test.

    Differences that equal `mu` are left out of the signed rank test and its interval, as in R.

    Parameters
    ----------
    x, y, data, subset, alternative, paired, conf_level
        As in `t_test`.
    mu
        The centre of symmetry, or the shift of `x` from `y`, under the null hypothesis.
    exact
        By default, samples of under 50 values get the exact test. Ties or zero differences always
        get the normal approximation, as in R 4.5, with a warning if `exact` is True.
    correct
        Correct the normal approximation for continuity.
    conf_int
        Add the Hodges-Lehmann estimate and its interval.
    digits_rank
        Round to so many significant digits before ranking, so that 0.3 - 0.2 ties with 0.1.

    Examples
    --------
    >>> test = wilcox_test([1.1, 2.2, 3.3, 4.4], [0.5, 0.7, 1.5, 0.1], conf_int=True)
    >>> test.statistic, round(test.p_value, 4), round(test.estimate, 2)
    (15.0, 0.0571, 1.95)
    """
    check_flags(paired=paired, correct=correct, conf_int=conf_int)
    check_optional_flags(exact=exact)
    tails, mu = Tails.checked(alternative, conf_level), check_number(mu, "mu")
    refuse_unused("without `conf_int=True`", conf_level=not conf_int and conf_level != 0.95)
    digits = None if digits_rank is None else check_integer(digits_rank, "digits_rank", 1, 22)
    samples = read_samples(x, y, data, subset, paired=paired, read=any_numbers)
    first, second = samples.x, samples.y
    if second is None:
        first = first[first != mu]
        statistic = signed_rank(_significant(first - mu, digits))
    else:
        statistic = rank_sum(*(np.sort(_significant(v, digits)) for v in (first - mu, second)))
    p_value, is_exact = wilcoxon_p(statistic, len(first) < len(samples.x), tails, exact, correct)
    if not statistic.variance:
        warn(f"All of {samples.name} are tied with each other or with `mu`, so there is no test.")
    elif exact and not is_exact:
        warn(NOT_EXACT)
    extras: dict[str, Any] = {}
    if conf_int:
        estimate, extras = shift_interval(first, second, statistic, tails, is_exact, correct)
        name = "(pseudo)median" if second is None else "difference in location"
        extras["estimates"] = {name: estimate}
    return HTest(
        wilcoxon_title(second is None, is_exact, correct),
        p_value=p_value,
        statistics={"V" if second is None else "W": statistic.value},
        null_values={"location" if second is None and not samples.paired else "location shift": mu},
        alternative=tails.alternative,
        **extras,
        **samples.about,
    )


def wilcoxon_p(
    statistic: RankStatistic, zeros: bool, tails: Tails, exact: bool | None, correct: bool
) -> tuple[float, bool]:
    """The p-value, and whether it is exact."""
    wanted = max(statistic.sizes) <= _LARGEST_EXACT if exact is None else exact
    if wanted and not (statistic.tied or zeros):
        return tails.p_value(*statistic.exact_tails()), True
    return tails.p_value(*statistic.normal_tails(tails, correct)), False


def wilcoxon_title(signed: bool, exact: bool, correct: bool) -> str:
    kind = "exact test" if exact else "test with continuity correction" if correct else "test"
    return f"Wilcoxon {'signed rank' if signed else 'rank sum'} {kind}"


def _significant(values: Floats, digits: int | None) -> Floats:
    if digits is None:
        return values
    distinct, positions = np.unique(values, return_inverse=True)
    return np.array([float(f"{value:.{digits}g}") for value in distinct.tolist()])[positions]
