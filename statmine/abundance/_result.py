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
from statmine._core.printing import format_number, matrix_text
from statmine._core.result import Convergence, Result, frozen
from statmine.abundance import _plot
from statmine.abundance._bounds import MOST_TIMES_CHAO, chao1
from statmine.abundance._goodness import PearsonTest, in_octaves, pearson_test
from statmine.abundance._likelihood import Likelihood, Maximum
from statmine.abundance._models import FINITE_MODELS, MAX_LOG_SPREAD, SpreadModel
from statmine.abundance._profile import ConfidenceRegion, Interval, critical_drop, unseen_profile
from statmine.abundance._samples import as_counts
from statmine.abundance._terms import FIRST_COUNT, SEEN, UNSEEN

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 1_000_000
_GRID_POINTS = 4000
REJECTED_BELOW = 0.05


@frozen
class PamFit(Result):
    """A Poisson abundance model fitted to one sample.

    `diversity` is the number of species in the population, `observed` the number in the fit, and
    `dropped` the number above `max_abund`. Where the data cannot bound the diversity, it is
    infinite, and `diversity_at_maximum` says where the likelihood is highest. `coverage` is the
    estimated share of the population that belongs to the species seen. Intervals are worked
    out when first needed.
    """

    diversity: float
    observed: int
    dropped: int
    diversity_at_maximum: float
    coverage: float
    _likelihood: Likelihood
    _maximum: Maximum

    @property
    def model(self) -> str:
        return self._likelihood.model_name

    @property
    def likelihood(self) -> str:
        return "full" if self._likelihood.full else "conditional"

    @property
    def individuals(self) -> int:
        return int(self._likelihood.individuals)

    @property
    def n_obs(self) -> int:
        """The number of species in the fit."""
        return self.observed

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.diversity)

    @property
    def chao1(self) -> float:
        """The classic Chao1 of the species in the fit: a lower bound that assumes no model."""
        return chao1(self._likelihood.counts, self._likelihood.frequencies)

    @property
    def loglik(self) -> float:
        """The log-likelihood that was maximised, or its supremum at a limit of the model."""
        return self._maximum.value

    @property
    def convergence(self) -> Convergence:
        return self._maximum.convergence

    @property
    def on_boundary(self) -> bool:
        return self.limit is not None

    @property
    def limit(self) -> str | None:
        """The law that fits better than any member of the model, if there is one."""
        model = self._likelihood.model
        if isinstance(model, SpreadModel) and self._maximum.v == MAX_LOG_SPREAD:
            return model.limit(self._maximum.u)
        return "the homogeneous Poisson law" if self._maximum.v == -math.inf else None

    @property
    def params(self) -> pd.Series:
        model, (u, v, *_) = self._likelihood.model, self._maximum
        at_limit = isinstance(model, SpreadModel) and v == MAX_LOG_SPREAD
        values = [model.first(-math.inf if at_limit else model.location(u, v), self.individuals)]
        if isinstance(model, SpreadModel):
            values.append(model.second(math.inf if at_limit else v))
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
        return (
            2 * len(conditional.model.names)
            - 2 * conditional.at(self._maximum.u, self._maximum.v)[0]
        )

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
        if self.model not in FINITE_MODELS:
            raise InputError("The log-series has no finite diversity to profile. Fit 'gamma'.")
        values = self._profile_grid() if diversity is None else as_counts(diversity, "`diversity`")
        if (values < self.observed).any():
            raise InputError(f"`diversity` must be at least the {self.observed} species seen.")
        likelihood, best, _ = self._full
        at = unseen_profile(likelihood, best)
        logliks = [at(value - self.observed) for value in values.tolist()]
        return pd.Series(logliks, pd.Index(values, name="diversity"), float, "loglik")

    def sad(self, abundance: Column, *, seen: bool = False) -> pd.Series:
        """The fitted chance of each abundance: among all species, or among those `seen`."""
        check_flags(seen=seen)
        counts = as_counts(np.atleast_1d(abundance), "`abundance`")
        logs = self._likelihood.terms(np.maximum(counts, 1), self._maximum.u, self._maximum.v)[:, 0]
        if seen or self.model not in FINITE_MODELS:  # the log-series is a law of those seen
            logs[[UNSEEN, SEEN]] = -math.inf, 0.0
        elif self._maximum.v == MAX_LOG_SPREAD:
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
        n_params = len(self._likelihood.model.names)
        df = check_integer(trunc, "trunc", n_params + 1) - n_params
        return pearson_test(self.fitted(trunc), df)

    def octaves(self) -> pd.DataFrame:
        """Observed and expected species at abundances 1, 2, 3-4, 5-8 and so on, up to `upper`."""
        return in_octaves(self._likelihood.counts, self._likelihood.frequencies, self._seen_chances)

    def to_frame(self) -> pd.DataFrame:
        frame = self.confint()
        frame.insert(0, "estimate", [float(self.diversity), *self.params])
        return frame

    def plot(self, ax: "Axes | None" = None, *, trunc: int | None = None) -> "Axes":
        """Observed against fitted species in each octave, or at each abundance up to `trunc`."""
        title = self._likelihood.model.title
        if trunc is not None:
            return _plot.observed_and_fitted(ax, self.fitted(trunc), title, "Abundance")
        octaves = self.octaves().set_index("upper")
        return _plot.observed_and_fitted(ax, octaves, title, "Abundance, in octaves up to")

    def plot_rank(self, ax: "Axes | None" = None) -> "Axes":
        """Abundance against rank, with the fitted curve."""
        likelihood = self._likelihood
        ax = _plot.ranked_counts(ax, likelihood.counts, likelihood.frequencies, "Observed")
        return _plot.fitted_ranks(ax, *self._expected_ranks(), likelihood.model.title)

    def plot_profile(self, ax: "Axes | None" = None, *, level: float = 0.95) -> "Axes":
        """The profile likelihood of the diversity, with the cut-off for its interval."""
        cutoff = self._full[1].value - critical_drop(
            check_number(level, "level", 0, 1, strict=True)
        )
        return _plot.profile(ax, self.profile(), self.diversity, cutoff, level)

    def _seen_chances(self, counts: Floats) -> Floats:
        return np.exp(
            self._likelihood.terms(counts, self._maximum.u, self._maximum.v)[FIRST_COUNT:, 0]
        )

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
    def _full(self) -> tuple[Likelihood, Maximum, float]:
        """The full likelihood, its maximum and the number of unseen species there."""
        if self._likelihood.full:
            return self._likelihood, self._maximum, self.diversity_at_maximum - self.observed
        likelihood = replace(self._likelihood, full=True)
        return likelihood, *likelihood.estimate()

    @cached_property
    def _usual_interval(self) -> Interval:
        return self._diversity_interval(0.95)

    @cached_property
    def _usual_parameters(self) -> list[Interval]:
        return self._parameter_intervals(0.95)

    def _diversity_interval(self, level: float) -> Interval:
        likelihood, best, unseen = self._full
        low, high = ConfidenceRegion(likelihood, best, critical_drop(level)).unseen(unseen)
        # The conditional estimate is fractional, and may lie just above the whole numbers.
        return self.observed + low, max(self.observed + high, self.diversity)

    def _parameter_intervals(self, level: float) -> list[Interval]:
        likelihood = self._likelihood
        return ConfidenceRegion(
            likelihood, likelihood.maximum(self._maximum), critical_drop(level)
        ).parameters()

    def _heading(self) -> list[str]:
        sample = f"{self.observed:,} species, {self.individuals:,} individuals"
        if self.dropped:
            sample += f"; {self.dropped:,} more abundant species left out"
        lines = [f"{self._likelihood.model.title} model, {self.likelihood} likelihood", sample]
        if not self.bounded and self.model in FINITE_MODELS:
            lines.append(
                f"At least {_count(self.diversity_interval()[0])} species under this model (95% "
                f"lower limit), and about {_count(self.chao1)} or more under any (Chao1)."
            )
        return lines

    def _notes(self) -> list[str]:
        notes = [f"Log-likelihood {format_number(self.loglik)}, AIC {format_number(self.aic, 6)}"]
        if self.limit:
            notes.append(f"The best fit is the model's limit, {self.limit}.")
        if self.model not in FINITE_MODELS:
            notes.append("The log-series assumes infinitely many species; alpha is its index.")
        elif self.diversity > self.diversity_at_maximum:
            notes.append(
                "The data cannot bound the diversity in practice: the maximum lies at over "
                f"{MOST_TIMES_CHAO} times Chao1."
            )
        elif math.isinf(self.diversity_interval()[1]):
            notes.append("Under this model, the data put no upper limit on the diversity.")
        if (p_value := self.gof().p_value) < REJECTED_BELOW:
            notes.append(
                f"Pearson's test rejects this model (p-value {format_number(p_value, 2)}), "
                "and its intervals hold only if it fits."
            )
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


def _count(species: float) -> str:
    return f"{species:,.0f}" if species < 1e15 else format_number(species, 3)
