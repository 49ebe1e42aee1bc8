"""Fisher's exact test."""

import math

import numpy as np

from statmine._core.columns import Column, Floats, Integers, Table
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_number
from statmine.rng import Seed
from statmine.stats._counts import read_counts, whole_numbers
from statmine.stats._fisher_network import AS_LIKELY, exact_p_value
from statmine.stats._htest import HTest
from statmine.stats._random_tables import DEFAULT_REPLICATES, monte_carlo
from statmine.stats._tails import Tails, refuse_unused

_TITLE = "Fisher's Exact Test for Count Data"
_LARGEST_MARGIN = 10**9


def fisher_test(
    x: Column | Table | None = None,
    y: Column | None = None,
    *,
    table: Table | None = None,
    or_: float = 1,
    alternative: str = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    b: int = DEFAULT_REPLICATES,
    seed: Seed = None,
) -> HTest:
    """R's ``fisher.test``: the exact test of independence, given the margins.

    A 2 × 2 table also gets the conditional maximum likelihood estimate of the odds ratio, and its
    exact interval. A larger table is refused if its search passes 150 million steps, or 2 million
    open paths: about two seconds' work.

    Parameters
    ----------
    x, y, table
        As in `chisq_test`.
    or_
        The odds ratio of a 2 × 2 table under the null hypothesis.
    alternative, conf_level
        As in `t_test`, for a 2 × 2 table.
    conf_int
        Whether a 2 × 2 table gets its interval.
    simulate_p_value, b, seed
        As in `chisq_test`. A 2 × 2 table's p-value is always exact, as in R.

    Examples
    --------
    >>> test = fisher_test(table=[[3, 1], [1, 3]])
    >>> round(test.p_value, 4), round(test.estimate, 4)
    (0.4857, 6.4083)
    >>> round(fisher_test(table=[[3, 1, 1], [1, 3, 2]]).p_value, 4)
    0.4545
    """
    from scipy.special import gammaln

    check_flags(conf_int=conf_int, simulate_p_value=simulate_p_value)
    tails, or_ = Tails.checked(alternative, conf_level), check_number(or_, "or_", 0, strict=True)
    simulation, counts = monte_carlo(simulate_p_value, b, seed), read_counts(x, y, table)
    counts.require_two_way()
    cells = whole_numbers(counts.values, "The table")
    if cells.shape == (2, 2):
        corner = _Corner(cells)
        return HTest(
            _TITLE,
            p_value=corner.p_value(math.log(or_), tails.alternative),
            estimates={"odds ratio": corner.estimate()},
            null_values={"odds ratio": or_},
            alternative=tails.alternative,
            **(tails.interval(*corner.limits(tails.beyond), (0, math.inf)) if conf_int else {}),
            **counts.about,
        )
    unused = {"or_": or_ != 1, "alternative": tails.sides == 1, "conf_level": conf_level != 0.95}
    refuse_unused("to a table larger than 2 × 2", **unused)
    cells = cells[np.ix_(cells.any(axis=1), cells.any(axis=0))]
    if min(cells.shape) < 2:
        p_value = 1.0  # the margins allow no other table
    elif simulation:
        draws = simulation.tables(cells.sum(axis=1), cells.sum(axis=0))
        p_value = simulation.p_value(cells, draws, lambda t: gammaln(t + 1).sum(axis=(1, 2)))
    elif cells.shape == (2, 2):
        p_value = _Corner(cells).p_value(0, "two.sided")
    else:
        p_value = exact_p_value(cells)
    method = _TITLE + (simulation.title if simulation else "")
    return HTest(method, p_value=p_value, alternative="two.sided", **counts.about)


class _Corner:
    """The noncentral hypergeometric law of the first cell, as `steps` from its observed value."""

    def __init__(self, cells: Integers) -> None:
        (a, b), (c, d) = cells.tolist()
        if (margin := min(a + b, c + d, a + c, b + d)) > _LARGEST_MARGIN:
            raise InputError(f"Every margin is over {_LARGEST_MARGIN:,}. Use `chisq_test`.")
        # At least 100 standard deviations: no chance that a double can hold lies beyond.
        reach = 1000 + 50 * math.isqrt(margin)
        self.steps = np.arange(-min(a, d, reach), min(b, c, reach) + 1.0)
        self.at, k = min(a, d, reach), self.steps[1:]
        ratios = np.log((b - k + 1) / (a + k) * (c - k + 1) / (d + k))
        below = -np.cumsum(ratios[: self.at][::-1])[::-1]
        self.log_weights = np.concatenate([below, [0], np.cumsum(ratios[self.at :])])
        self.guess = math.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
        self.error = math.sqrt(sum(1 / (count + 0.5) for count in (a, b, c, d)))

    def chances(self, log_odds: float) -> Floats:
        logs = self.log_weights + log_odds * self.steps
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def p_value(self, log_odds: float, alternative: str) -> float:
        chances = self.chances(log_odds)
        if alternative == "two.sided":
            counted = chances <= chances[self.at] * (1 + AS_LIKELY)
        else:
            counted = self.steps <= 0 if alternative == "less" else self.steps >= 0
        return 1.0 if counted.all() else min(float(chances[counted].sum()), 1.0)

    def estimate(self) -> float:
        if self.steps[0] == 0 or self.steps[-1] == 0:
            return 0.0 if self.steps[0] == 0 else math.inf
        return self._odds_where(self.steps, 0)

    def limits(self, beyond: float) -> tuple[float, float]:
        low = self._odds_where(1.0 * (self.steps >= 0), beyond) if self.steps[0] else 0
        high = self._odds_where(-1.0 * (self.steps <= 0), -beyond) if self.steps[-1] else math.inf
        return low, high

    def _odds_where(self, rising: np.ndarray, mean: float) -> float:
        """The odds ratio at which a rising function of the cell has this mean."""
        from scipy.optimize import brentq

        def excess(log_odds: float) -> float:
            return float(self.chances(log_odds) @ rising - mean)

        reach = 3 * self.error
        while excess(self.guess - reach) > 0 or excess(self.guess + reach) < 0:
            reach *= 2
        return math.exp(brentq(excess, self.guess - reach, self.guess + reach, xtol=1e-14))
