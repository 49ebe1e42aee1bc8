"""A fitted abundance model."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_integer, check_number
from statmine._core.printing import format_number, frame_text, matrix_text
from statmine._core.result import Convergence, Result, frozen
from statmine.abundance import _plot
from statmine.abundance._likelihood import Likelihood, Peak
from statmine.abundance._models import WIDEST, SpreadModel
from statmine.abundance._profile import Interval, Region, allowed_drop, unseen_profile
from statmine.abundance._samples import as_counts
from statmine.abundance._terms import FIRST_COUNT, SEEN, UNSEEN

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 1_000_000
_GRID_POINTS = 4000


@frozen
class PearsonTest(Result):
    """Pearson's test of a fit. `table` has the observed and expected species in each class."""

    statistic: float
    df: int
    p_value: float
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([{"statistic": self.statistic, "df": self.df, "p_value": self.p_value}])

    def _text(self) -> str:
        return (
            f"Pearson's goodness-of-fit test\n{frame_text(self.table.round(2).T)}\n"
            f"X-squared = {format_number(self.statistic, 5)}, df = {self.df}, "
            f"p-value = {format_number(self.p_value, 4)}"
        )


@frozen
class PamFit(Result):
    """A Poisson abundance model fitted to one sample.

    `diversity` is the number of species in the population, `observed` the number in the fit, and
    `dropped` the number above `max_abund`. Intervals are worked out when first needed.
    """

    diversity: float
    observed: int
    dropped: int
    _likelihood: Likelihood
    _peak: Peak

    @property
    def model(self) -> str:
        return self._likelihood.model_name

    @property
    def likelihood(self) -> str:
        return "full" if self._likelihood.full else "conditional"

    @property
    def individuals(self) -> int:
        return int(self._likelihood.counts @ self._likelihood.frequencies)

    @property
    def loglik(self) -> float:
        """The log-likelihood that was maximised, or its supremum at a limit of the model."""
        return self._peak.value

    @property
    def convergence(self) -> Convergence:
        return self._peak.convergence

    @property
    def on_boundary(self) -> bool:
        return self.limit is not None

    @property
    def limit(self) -> str | None:
        """The law that fits better than any member of the model, if there is one."""
        model = self._likelihood.model
        if isinstance(model, SpreadModel) and self._peak.v == WIDEST:
            return model.limit(self._peak.u)
        return "the homogeneous Poisson law" if self._peak.v == -math.inf else None

    @property
    def params(self) -> pd.Series:
        model, (u, v, *_) = self._likelihood.model, self._peak
        values = [model.first(-math.inf if v == WIDEST else model.location(u, v))]
        if isinstance(model, SpreadModel):
            values.append(model.second(math.inf if v == WIDEST else v))
        return pd.Series(values, list(model.names), name="estimate")

    @cached_property
    def aic(self) -> float:
        """PAM's AIC, from the multinomial law of the species seen. Smaller is better."""
        orderings = math.lgamma(self.observed + 1) - self._likelihood.log_factorials
        return self.conditional_aic - 2 * orderings

    @cached_property
    def conditional_aic(self) -> float:
        """The AIC without the multinomial constant: for a conditional fit, that of R's sads."""
        conditional = replace(self._likelihood, full=False)
        return 2 * len(conditional.model.names) - 2 * conditional.at(self._peak.u, self._peak.v)[0]

    def diversity_interval(self, level: float = 0.95) -> Interval:
        """The least and greatest diversity that a likelihood-ratio test would accept.

        It comes from the full likelihood whichever was maximised, because the conditional one
        ignores the chance variation in the number of species seen.
        """
        level = check_number(level, "level", 0, 1, strict=True)
        return self._usual_interval if level == 0.95 else self._diversity_interval(level)

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Profile intervals for the diversity and the parameters."""
        diversity = self.diversity_interval(level)
        others = self._usual_parameters if level == 0.95 else self._parameter_intervals(level)
        terms = pd.Index(["diversity", *self._likelihood.model.names], name="term")
        return pd.DataFrame([diversity, *others], terms, ["conf_low", "conf_high"], float)

    def profile(self, diversity: Column | None = None) -> pd.Series:
        """The full log-likelihood at each diversity, by default on a grid across the interval."""
        values = self._profile_grid() if diversity is None else as_counts(diversity, "`diversity`")
        if (values < self.observed).any():
            raise InputError(f"`diversity` must be at least the {self.observed} species seen.")
        likelihood, peak, _ = self._full
        at = unseen_profile(likelihood, peak)
        logliks = [at(value - self.observed) for value in values.tolist()]
        return pd.Series(logliks, pd.Index(values, name="diversity"), float, "loglik")

    def sad(self, abundance: Column, *, seen: bool = False) -> pd.Series:
        """The fitted chance of each abundance: among all species, or among those `seen`."""
        check_flags(seen=seen)
        counts = as_counts(np.atleast_1d(abundance), "`abundance`")
        logs = self._likelihood.terms(np.maximum(counts, 1), self._peak.u, self._peak.v)[:, 0]
        if seen:
            logs[[UNSEEN, SEEN]] = -math.inf, 0.0
        elif self._peak.v == WIDEST:
            logs[[UNSEEN, SEEN]] = 0.0, -math.inf
        chances = np.exp(np.where(counts > 0, logs[FIRST_COUNT:] + logs[SEEN], logs[UNSEEN]))
        return pd.Series(
            chances, pd.Index(counts.astype(int), name="abundance"), name="probability"
        )

    def fitted(self, trunc: int = 4) -> pd.DataFrame:
        """Observed and expected numbers of species seen 1, 2, ..., `trunc` and more times."""
        trunc = check_integer(trunc, "trunc", 1, _MOST_CLASSES)
        counts, frequencies = self._likelihood.counts, self._likelihood.frequencies
        observed = np.bincount(np.minimum(counts - 1, trunc).astype(int), frequencies, trunc + 1)
        chances = self._seen_chances(np.arange(1.0, trunc + 1))
        expected = self.observed * np.append(chances, max(1 - chances.sum(), 0.0))
        classes = pd.Index([*map(str, range(1, trunc + 1)), f">{trunc}"], name="abundance")
        return pd.DataFrame({"observed": observed.astype(int), "expected": expected}, classes)

    def gof(self, trunc: int = 4) -> PearsonTest:
        """Pearson's test on the classes of `fitted`, given the number of species seen."""
        from scipy.special import chdtrc

        n_params = len(self._likelihood.model.names)
        df = check_integer(trunc, "trunc", n_params + 1) - n_params
        table = self.fitted(trunc)
        observed, expected = table.to_numpy().T
        differs = observed != expected
        with np.errstate(divide="ignore", over="ignore"):
            statistic = float(((observed - expected)[differs] ** 2 / expected[differs]).sum())
        return PearsonTest(statistic, df, float(chdtrc(df, statistic)), table)

    def to_frame(self) -> pd.DataFrame:
        frame = self.confint()
        frame.insert(0, "estimate", [float(self.diversity), *self.params])
        return frame

    def plot(self, ax: "Axes | None" = None, *, trunc: int = 10) -> "Axes":
        """Observed against fitted numbers of species at each abundance."""
        return _plot.observed_and_fitted(ax, self.fitted(trunc), self._likelihood.model.title)

    def plot_rank(self, ax: "Axes | None" = None) -> "Axes":
        """Abundance against rank, with the fitted curve."""
        likelihood = self._likelihood
        ax = _plot.ranked_counts(ax, likelihood.counts, likelihood.frequencies, "Observed")
        return _plot.fitted_ranks(ax, *self._expected_ranks(), likelihood.model.title)

    def plot_profile(self, ax: "Axes | None" = None, *, level: float = 0.95) -> "Axes":
        """The profile likelihood of the diversity, with the cut-off for its interval."""
        cutoff = self._full[1].value - allowed_drop(check_number(level, "level", 0, 1, strict=True))
        return _plot.profile(ax, self.profile(), self.diversity, cutoff, level)

    def _seen_chances(self, counts: Floats) -> Floats:
        return np.exp(self._likelihood.terms(counts, self._peak.u, self._peak.v)[FIRST_COUNT:, 0])

    def _expected_ranks(self) -> tuple[Floats, Floats]:
        """How many species should be at least as abundant as each count of a grid."""
        grid = np.unique(np.geomspace(1, 2 * self._likelihood.counts[-1], _GRID_POINTS).round())
        mass = self._seen_chances(grid) * np.gradient(grid)
        ranks = self.observed * (1 - np.cumsum(mass) + mass)
        return ranks[ranks >= 0.5], grid[ranks >= 0.5]

    def _profile_grid(self) -> Floats:
        low, high = (min(end - self.observed, 1e250) for end in self.diversity_interval(0.995))
        if high == 1e250:
            high = 1e3 * max(low, self.observed)
        return np.unique(np.geomspace(low + 1.0, high + 2.0, 60).round()) - 1 + self.observed

    @cached_property
    def _full(self) -> tuple[Likelihood, Peak, float]:
        """The full likelihood, its maximum and the number of unseen species there."""
        if self._likelihood.full:
            return self._likelihood, self._peak, self.diversity - self.observed
        likelihood = replace(self._likelihood, full=True)
        return likelihood, *likelihood.estimate()

    @cached_property
    def _usual_interval(self) -> Interval:
        return self._diversity_interval(0.95)

    @cached_property
    def _usual_parameters(self) -> list[Interval]:
        return self._parameter_intervals(0.95)

    def _diversity_interval(self, level: float) -> Interval:
        likelihood, peak, unseen = self._full
        low, high = Region(likelihood, peak, allowed_drop(level)).unseen(unseen)
        # The conditional estimate is fractional, and may lie just above the whole numbers.
        return self.observed + low, max(self.observed + high, self.diversity)

    def _parameter_intervals(self, level: float) -> list[Interval]:
        likelihood = self._likelihood
        return Region(likelihood, likelihood.maximum(self._peak), allowed_drop(level)).parameters()

    def _heading(self) -> list[str]:
        sample = f"{self.observed:,} species, {self.individuals:,} individuals"
        if self.dropped:
            sample += f"; {self.dropped:,} more abundant species left out"
        return [f"{self._likelihood.model.title} model, {self.likelihood} likelihood", sample]

    def _notes(self) -> list[str]:
        notes = [f"Log-likelihood {format_number(self.loglik)}, AIC {format_number(self.aic, 6)}"]
        if self.limit:
            notes.append(f"The best fit is the model's limit, {self.limit}.")
        if math.isinf(self.diversity_interval()[1]):
            notes.append("Under this model, the data put no upper limit on the diversity.")
        if not self.convergence.converged:
            notes.append("The fit did not converge.")
        return notes

    def _text(self) -> str:
        frame = self.to_frame()
        cells = [[format_number(value) for value in column] for _, column in frame.items()]
        table = matrix_text(cells, frame.index, ["Estimate", "2.5 %", "97.5 %"])
        return "\n".join([*self._heading(), table, *self._notes()])

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._heading(), self.to_frame(), *self._notes()]
