"""Fit a Poisson abundance model to one sample, or to each row of a table."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_integer
from statmine._core.printing import format_number, frame_text
from statmine._core.repeat import repeat
from statmine._core.result import Result, frozen
from statmine.abundance import _plot
from statmine.abundance._bounds import MOST_TIMES_CHAO, reported, survey_of
from statmine.abundance._likelihood import Likelihood
from statmine.abundance._models import FINITE_MODELS, MODELS
from statmine.abundance._result import REJECTED_BELOW, PamFit
from statmine.abundance._samples import Counts, Samples, as_samples

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class PamFits(Result):
    """One model fitted to each site. ``fits[site]`` is that site's `PamFit`.

    `fits` holds None for a site that has no species seen more than once.
    """

    model: str
    sites: pd.Index
    fits: tuple[PamFit | None, ...]

    def __getitem__(self, site: Any) -> PamFit | None:
        position = self.sites.get_loc(site)
        if not isinstance(position, int | np.integer):
            raise InputError(f"Several sites are named {site!r}. Choose one from `.fits`.")
        return self.fits[position]

    @property
    def n_obs(self) -> int:
        """The number of sites that could be fitted."""
        return sum(fit is not None for fit in self.fits)

    @property
    def diversity(self) -> pd.Series:
        return self._by_site("diversity")

    @property
    def loglik(self) -> pd.Series:
        return self._by_site("loglik")

    @property
    def aic(self) -> pd.Series:
        return self._by_site("aic")

    @property
    def params(self) -> pd.DataFrame:
        rows: list[Any] = [fit.params.to_dict() if fit else {} for fit in self.fits]
        return pd.DataFrame(rows, self.sites, list(MODELS[self.model].names), float)

    def diversity_interval(self, level: float = 0.95) -> pd.DataFrame:
        tasks = ((fit, level) for fit in self.fits)
        rows = repeat(_interval, tasks, len(self.fits), "Intervals")
        return pd.DataFrame(rows, self.sites, ["conf_low", "conf_high"], float)

    def to_frame(self) -> pd.DataFrame:
        return self._frame.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each site's diversity and its interval; for the log-series, its alpha."""
        if self.model not in FINITE_MODELS:
            rows = [fit.to_frame().loc["alpha"] if fit else [np.nan] * 3 for fit in self.fits]
            table = pd.DataFrame(np.array(rows), self.sites, ["alpha", "conf_low", "conf_high"])
            return _plot.estimates(ax, table, "Site", "alpha")
        return _plot.estimates(ax, self._frame, "Site")

    @cached_property
    def _frame(self) -> pd.DataFrame:
        parts = [self._by_site("observed"), self.diversity, self.diversity_interval(), self.params]
        tests = [fit.gof() if fit else None for fit in self.fits]
        rows = [[test.statistic, test.df, test.p_value] if test else [np.nan] * 3 for test in tests]
        parts += [self.loglik, self.aic]
        parts += [pd.DataFrame(rows, self.sites, ["statistic", "df", "p_value"], float)]
        return pd.concat([*parts, self._by_site("coverage")], axis="columns", sort=False)

    def _by_site(self, name: str) -> pd.Series:
        values = [getattr(fit, name) if fit else np.nan for fit in self.fits]
        return pd.Series(values, self.sites, float, name)

    def _display(self) -> list[str | pd.DataFrame]:
        """An unbounded diversity is shown as its lower limit."""
        table = self._frame.drop(columns=["statistic", "df"])
        table = table.round({"p_value": 4, "coverage": 4})
        if self.model not in FINITE_MODELS:
            table = table.drop(columns=["diversity", "conf_low", "conf_high"])
            return [f"{MODELS[self.model].title} model by site", table]
        if np.isinf(table["diversity"]).any():
            table["diversity"] = [
                f">= {format_number(low, 5)}" if math.isinf(value) else format_number(value, 5)
                for value, low in zip(table["diversity"], table["conf_low"], strict=True)
            ]
        return [f"{MODELS[self.model].title} model by site, with 95% intervals", table]

    def _notes(self) -> list[str]:
        table = self._frame
        unbounded = np.isinf(table["diversity"]) & (self.model in FINITE_MODELS)
        findings = {
            "The data cannot bound the diversity, so the lower limit is shown,": unbounded,
            "Pearson's test rejects the model": table["p_value"] < REJECTED_BELOW,
            "No species was seen twice, so there is no fit,": table["observed"].isna(),
        }
        return [
            f"{finding} at {flags.sum():,} of {len(flags):,} sites: {listing(table.index[flags])}."
            for finding, flags in findings.items()
            if flags.any()
        ]

    def _text(self) -> str:
        parts = [part if isinstance(part, str) else frame_text(part, 5) for part in self._display()]
        return "\n".join([*parts, *self._notes()])


def pam_fit(
    counts: Counts, model: str, *, likelihood: str = "full", max_abund: int | None = None
) -> PamFit | PamFits:
    """Estimate how many species a population has, seen or not: PAM's ``pam.fit``.

    Each species' count is Poisson, with a rate that is the same for all ("homog") or follows an
    exponential ("geom"), gamma ("gamma"), lognormal ("lognorm") or mixed exponential ("yule")
    law. The "full" likelihood is maximised over the parameters and a whole number of species.
    The "conditional" one is zero-truncated, as in ``poilog::poilogMLE``, and gives the diversity
    as the species seen over the chance of being seen. Species with more than `max_abund`
    individuals are left out, and are not added back.

    Returns a `PamFit` for one sample, where zeros are unseen species, and `PamFits` for a
    sites × species table. Where the likelihood rises for ever, or is highest at over 30 times
    Chao1, the data cannot bound the diversity: it is infinite, with a warning and a lower limit.

    Parameters
    ----------
    counts
        One sample, or a sites × species table.
    model
        One of the five above, or "logseries" for Fisher's log-series (``sads::fitls``), whose
        diversity is always infinite.
    likelihood
        "full" or "conditional".
    max_abund
        The largest abundance that is kept.

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> fit = pam_fit(counts, "lognorm")
    >>> fit.diversity, fit.diversity_interval()
    (259, (59, inf))
    """
    check_choice(model, "model", MODELS)
    full, most = check_options(likelihood, max_abund)
    samples = as_samples(counts)
    if samples.sites is None:
        fit = required(fit_site(*samples.tally.site(0), model, full, most), most)
        _warn_about(samples, [fit])
        return fit
    tasks = ((*samples.tally.site(site), model, full, most) for site in range(len(samples.sites)))
    fits = repeat(fit_site, tasks, len(samples.sites), "Fitting sites")
    _warn_about(samples, fits)
    return PamFits(model, samples.sites, tuple(fits))


def check_options(likelihood: str, max_abund: int | None) -> tuple[bool, float]:
    full = check_choice(likelihood, "likelihood", ("full", "conditional")) == "full"
    return full, math.inf if max_abund is None else check_integer(max_abund, "max_abund", 2)


def fit_site(
    counts: Floats, frequencies: Floats, model: str, full: bool, max_abund: float
) -> PamFit | None:
    """None if no species that is kept was seen twice."""
    kept = counts <= max_abund
    if not (counts[kept] > 1).any():
        return None
    likelihood = Likelihood(model, counts[kept], frequencies[kept], full)
    best, unseen = likelihood.estimate()
    observed = int(likelihood.species)
    diversity = observed + (int(unseen) if full and unseen <= 2**53 else unseen)
    estimate = reported(diversity, likelihood.counts, likelihood.frequencies)
    coverage = 1 - survey_of(counts, frequencies).deficit.item()
    dropped = int(frequencies[~kept].sum())
    return PamFit(estimate, observed, dropped, diversity, coverage, likelihood, best)


def required(fit: PamFit | None, max_abund: float) -> PamFit:
    if fit is None:
        kept = (
            "" if math.isinf(max_abund) else f" with at most `max_abund` = {max_abund} individuals"
        )
        raise InputError(
            f"No species{kept} was seen more than once, so the data cannot limit the diversity "
            "or tell the models apart. Use a larger sample; `richness` gives a lower bound."
        )
    return fit


def _interval(fit: PamFit | None, level: float) -> tuple[float, float]:
    return fit.diversity_interval(level) if fit else (math.nan, math.nan)


def _warn_about(samples: Samples, fits: list[PamFit | None]) -> None:
    warnings: list[str | None] = [_warning(fit) for fit in fits]
    messages = [
        warning.format(samples.names(np.array([other == warning for other in warnings])))
        for warning in dict.fromkeys(warnings)
        if warning
    ]
    if messages:
        warn(" ".join(messages))


def _warning(fit: PamFit | None) -> str | None:
    if fit is None:
        return "No species was seen twice in {}, so the results there are NaN."
    if not fit.convergence.converged:
        return "The fit to {} did not converge."
    if fit.model not in FINITE_MODELS:
        return None
    if fit.diversity > fit.diversity_at_maximum:
        return (
            "For {} the data cannot bound the diversity in practice: the maximum lies at over "
            f"{MOST_TIMES_CHAO} times Chao1, so it is reported as inf. Quote the lower limit."
        )
    if not fit.bounded:
        return "For {} the likelihood keeps rising with the diversity, which is reported as inf."
    if fit.on_boundary:
        return (
            "The counts of {} vary no more than Poisson counts, so the fit is the homogeneous one."
        )
    return None
