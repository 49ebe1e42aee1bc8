"""Tests of proportions."""

import math
from typing import Any

import numpy as np

from statmine._core.columns import Column, Floats, Table, as_floats, as_series, check_same_rows
from statmine._core.errors import InputError, listing
from statmine._core.options import check_flags, check_number
from statmine._core.printing import format_number
from statmine.stats._chisq import warn_if_sparse
from statmine.stats._counts import LARGEST_COUNT, read_counts, whole_numbers
from statmine.stats._htest import HTest
from statmine.stats._samples import name_of
from statmine.stats._tails import Tails, refuse_unused


def binom_test(
    x: int | Column,
    n: int | None = None,
    p: float = 0.5,
    *,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
) -> HTest:
    """R's ``binom.test``: the exact test of a probability, with Clopper and Pearson's interval.

    Parameters
    ----------
    x, n
        The numbers of successes and of trials. Alone, `x` holds the successes and the failures.
    p
        The probability of success under the null hypothesis.
    alternative, conf_level
        As in `t_test`.

    Examples
    --------
    >>> round(binom_test(682, 925, 0.75).p_value, 4)
    0.3825
    """
    from scipy.special import betainccinv, betaincinv
    from scipy.stats import binomtest

    tails, p = Tails.checked(alternative, conf_level), check_number(p, "p", 0, 1)
    successes, trials, about = _read_trials(x, n, "and")
    if len(successes) > 1:
        raise InputError("This test takes one number of successes. For several, use `prop_test`.")
    k, total = whole_numbers(np.append(successes, trials), "`x` and `n`").tolist()
    low = betaincinv(k, total - k + 1, tails.beyond) if k else 0
    high = betainccinv(k + 1, total - k, tails.beyond) if k < total else 1
    return HTest(
        "Exact binomial test",
        p_value=float(binomtest(k, total, p, tails.alternative.replace(".", "-")).pvalue),
        statistics={"number of successes": k},
        parameters={"number of trials": total},
        estimates={"probability of success": k / total},
        null_values={"probability of success": p},
        alternative=tails.alternative,
        **tails.interval(low, high, (0, 1)),
        **about,
    )


def prop_test(
    x: int | Column | Table,
    n: int | Column | None = None,
    p: float | Column | None = None,
    *,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> HTest:
    """R's ``prop.test``: whether proportions are equal, or have given values.

    One proportion gets Wilson's interval, and two get an interval for their difference.

    Parameters
    ----------
    x, n
        The successes and the trials of each group. Alone, `x` is a table with a row for each
        group, and columns of successes and failures.
    p
        Each group's probability under the null hypothesis. For one group the default is 0.5.
    alternative, conf_level
        As in `t_test`, for one proportion or for the difference of two.
    correct
        Use Yates's correction for one group or two.

    Examples
    --------
    >>> test = prop_test([15, 25], [50, 50])
    >>> round(test.p_value, 4), test.estimate.tolist()
    (0.0662, [0.3, 0.5])
    """
    from scipy.special import chdtrc, ndtr, ndtri

    check_flags(correct=correct)
    tails = Tails.checked(alternative, conf_level)
    successes, trials, about = _read_trials(x, n, "out of")
    k, shares = len(trials), successes / trials
    given = _probabilities(0.5 if p is None else p, k) if k == 1 or p is not None else None
    chances = np.full(k, successes.sum() / trials.sum()) if given is None else given
    if not 0 < chances[0] < 1:
        raise InputError(
            "Every trial has the same outcome, so there is no test. Use `fisher_test`."
        )
    gaps, df = np.abs(successes - trials * chances), k - (given is None)
    yates = 0.5 if correct and k <= 2 else 0.0
    z, interval = -ndtri(tails.beyond), {}
    if k == 1:
        yates, excess = min(yates, gaps[0]), shares[0] - chances[0]
        low, high = (_wilson(shares[0] + s * yates / trials[0], trials[0], s * z) for s in (-1, 1))
        interval = tails.interval(low, high, (0, 1))
    elif df == 1:
        excess, harmonic = shares[0] - shares[1], (1 / trials).sum()
        yates = min(yates, abs(excess) / harmonic)
        margin = z * math.sqrt((shares * (1 - shares) / trials).sum()) + yates * harmonic
        interval = tails.interval(excess - margin, excess + margin, (-1, 1))
    else:
        unused = {"alternative": tails.sides == 1, "conf_level": conf_level != 0.95}
        refuse_unused("to a test with several degrees of freedom", **unused)
    statistic = float(((gaps - yates) ** 2 / (trials * chances * (1 - chances))).sum())
    if tails.sides == 2:
        p_value = float(chdtrc(df, statistic))
    else:
        signed = math.copysign(math.sqrt(statistic), excess)
        p_value = tails.p_value(ndtr(signed), ndtr(-signed))
    warn_if_sparse(trials * np.minimum(chances, 1 - chances), "Try `binom_test` or `fisher_test`.")
    names = ["p"] if k == 1 else [f"prop {number}" for number in range(1, k + 1)]
    kind = "test for equality of proportions" if given is None else "test for given proportions"
    if given is not None:
        about["data_name"] += f", null probabilit{'y' if k == 1 else 'ies'} {_written(given, 'p')}"
    return HTest(
        f"{k}-sample {'proportions test' if k == 1 else kind} "
        f"{'with' if yates else 'without'} continuity correction",
        p_value=p_value,
        statistics={"X-squared": statistic},
        parameters={"df": df},
        estimates=dict(zip(names, shares.tolist(), strict=True)),
        null_values={} if given is None else dict(zip(names, given.tolist(), strict=True)),
        alternative=tails.alternative,
        **interval,
        **about,
    )


def _wilson(share: float, n: float, z: float) -> float:
    if not 0 <= share <= 1:
        return float(share > 1)
    pull = z * z / (2 * n)
    return (share + pull + z * math.sqrt((share * (1 - share) + pull / 2) / n)) / (1 + 2 * pull)


def _vector(values: Any, label: str) -> Floats:
    column = as_series([values] if np.isscalar(values) else values, label)
    return as_floats(column, label, allow_missing=True)


def _probabilities(p: Any, k: int) -> Floats:
    values = _vector(p, "`p`")
    if len(values) != k or not ((values > 0) & (values < 1)).all():
        raise InputError(f"`p` must give each of the {k} groups a number above 0 and below 1.")
    return values


def _written(values: Floats, otherwise: str) -> str:
    """A few numbers as one would type them in R."""
    if len(values) > 6:
        return otherwise
    cells = [format_number(value, 15) for value in values]
    return cells[0] if len(cells) == 1 else f"c({', '.join(cells)})"


def _read_trials(x: Any, n: Any, link: str) -> tuple[Floats, Floats, dict[str, Any]]:
    """Each complete group's successes and trials, and the fields of an `HTest` for them."""
    if n is None:
        counts = None if np.isscalar(x) else read_counts(None, None, x)
        if counts is None or counts.values.shape[-1] != 2:
            raise InputError("Give the trials as `n`, or give `x` as successes and failures.")
        cells = counts.values.reshape(-1, 2)
        successes, trials, about = cells[:, 0], cells.sum(axis=1), counts.about
        labels = counts.levels[0]
    else:
        successes, trials = _vector(x, "`x`"), _vector(n, "`n`")
        check_same_rows(
            trials if np.isscalar(n) else n, "`n`", successes if np.isscalar(x) else x, "`x`"
        )
        name = f"{name_of(x, _written(successes, 'x'))} {link} {name_of(n, _written(trials, 'n'))}"
        known = ~np.isnan(successes + trials)
        labels = (x.index if hasattr(x, "iloc") else np.arange(len(known)))[known]
        successes, trials = successes[known], trials[known]
        about = {"data_name": name, "n_obs": round(trials.sum()), "n_missing": int((~known).sum())}
    if not len(trials):
        raise InputError("No group has both its successes and its trials.")
    for unfit, fault in [
        (trials <= 0, "no trials"),
        (trials > LARGEST_COUNT, "over 2^53 trials"),
        ((successes < 0) | (successes > trials), "successes below 0 or above its trials"),
    ]:
        if unfit.any():
            subject = f"Group {listing(labels[unfit])}" if len(trials) > 1 else "The sample"
            raise InputError(f"{subject} has {fault}. `x` counts successes, and `n` trials.")
    return successes, trials, about
