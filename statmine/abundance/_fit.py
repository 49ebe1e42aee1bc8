"""Fit a Poisson abundance model to one sample, or to each row of a table."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_integer
from statmine._core.printing import frame_text
from statmine._core.repeat import repeat
from statmine._core.result import Result, frozen
from statmine.abundance import _plot
from statmine.abundance._likelihood import Likelihood
from statmine.abundance._models import MODELS
from statmine.abundance._result import PamFit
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
        """Each site's diversity and its interval."""
        return _plot.estimates(ax, self._frame, "Site")

    @cached_property
    def _frame(self) -> pd.DataFrame:
        parts = [self._by_site("observed"), self.diversity, self.diversity_interval(), self.params]
        return pd.concat([*parts, self.loglik, self.aic], axis="columns", sort=False)

    def _by_site(self, name: str) -> pd.Series:
        values = [getattr(fit, name) if fit else np.nan for fit in self.fits]
        return pd.Series(values, self.sites, float, name)

    def _text(self) -> str:
        title = f"{MODELS[self.model].title} model by site, with 95% intervals"
        return f"{title}\n{frame_text(self._frame, 5)}"


def pam_fit(
    counts: Counts, model: str, *, likelihood: str = "full", max_abund: int | None = None
) -> Any:
    """Estimate how many species a population has, seen or not: PAM's ``pam.fit``.

    Each species' count is Poisson, with a rate that is the same for all ("homog") or follows an
    exponential ("geom"), gamma ("gamma"), lognormal ("lognorm") or mixed exponential ("yule")
    law. The "full" likelihood is maximised over the parameters and a whole number of species.
    The "conditional" one is zero-truncated, as in ``poilog::poilogMLE``, and gives the diversity
    as the species seen over the chance of being seen. Species with more than `max_abund`
    individuals are left out, and are not added back.

    Returns a `PamFit` for one sample, where zeros are unseen species, and `PamFits` for a
    sites × species table. Where the likelihood rises for ever, the diversity is infinite.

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
    peak, unseen = likelihood.estimate()
    observed = int(likelihood.species)
    diversity = observed + (int(unseen) if full and unseen <= 2**53 else unseen)
    return PamFit(diversity, observed, int(frequencies[~kept].sum()), likelihood, peak)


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
    troubles: list[str | None] = [_trouble(fit) for fit in fits]
    messages = [
        trouble.format(samples.names(np.array([other == trouble for other in troubles])))
        for trouble in dict.fromkeys(troubles)
        if trouble
    ]
    if messages:
        warn(" ".join(messages))


def _trouble(fit: PamFit | None) -> str | None:
    if fit is None:
        return "No species was seen twice in {}, so the results there are NaN."
    if not fit.convergence.converged:
        return "The fit to {} did not converge."
    if math.isinf(fit.diversity):
        return "For {} the likelihood keeps rising with the diversity, which is reported as inf."
    if fit.on_boundary:
        return (
            "The counts of {} vary no more than Poisson counts, so the fit is the homogeneous one."
        )
    return None
