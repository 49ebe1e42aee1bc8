"""How the estimate depends on the model, and on the most abundant species."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import as_list, check_choice
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine.abundance import _plot
from statmine.abundance._fit import check_options, fit_site, required
from statmine.abundance._models import FINITE_MODELS, MODELS
from statmine.abundance._result import PamFit
from statmine.abundance._samples import Counts, as_counts, as_samples

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_THRESHOLDS = 20
_DECIMALS = {"diversity": 1, "conf_high": 1, "statistic": 2, "p_value": 4, "aic": 2}


@frozen
class FitTable(Result):
    """Several fits to one sample. ``fits[label]`` is the `PamFit` behind a row of `table`."""

    title: str
    table: pd.DataFrame
    fits: dict[Any, PamFit]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each fit's diversity and its interval."""
        return _plot.estimates(ax, self.table, self.table.index.name)

    def _notes(self) -> list[str]:
        far = [name for name, fit in self.fits.items() if fit.diversity > fit.diversity_at_maximum]
        note = f"For {listing(far)} the data cannot bound the diversity in practice; see conf_low."
        return [note] if far else []

    def _text(self) -> str:
        return "\n".join([self.title, frame_text(self.table.round(_DECIMALS), 9), *self._notes()])


def compare_models(
    counts: Counts,
    models: Sequence[str] = FINITE_MODELS,
    *,
    likelihood: str = "full",
    max_abund: int | None = None,
    trunc: int = 4,
) -> FitTable:
    """Fit `models` to one sample, and list them from the best AIC to the worst.

    Each row has the diversity, its 95% interval, and Pearson's test on the classes up to `trunc`.

    Parameters
    ----------
    counts
        One sample.
    models
        Models of `pam_fit`; by default the five that estimate a diversity. Add "logseries" at will.
    likelihood, max_abund
        As for `pam_fit`.
    trunc
        The largest abundance that has a class of its own in the test.

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> compare_models(counts).table.diversity.to_dict()
    {'yule': 91.0, 'lognorm': 259.0, 'gamma': inf, 'geom': 41.0, 'homog': 31.0}
    """
    full, most = check_options(likelihood, max_abund)
    names = as_list(models)
    if not names:
        raise InputError("`models` is empty. Name at least one model.")
    sample = _one_sample(counts)
    fits = {
        name: required(fit_site(*sample, check_choice(name, "models", MODELS), full, most), most)
        for name in names
    }
    table = _tabulate(fits, "model", trunc)
    table["aic"] = [fit.aic for fit in fits.values()]
    title = f"Abundance models by the {likelihood} likelihood, with 95% intervals"
    return FitTable(title, table.sort_values("aic", kind="stable"), fits)


def max_abund_sensitivity(
    counts: Counts,
    model: str,
    max_abund: Column | None = None,
    *,
    likelihood: str = "full",
    trunc: int = 4,
) -> FitTable:
    """Refit `model` without the species above each value of `max_abund`.

    By default the values are up to 20 of the observed abundances from `trunc` upwards.

    Parameters
    ----------
    counts
        One sample.
    model, likelihood
        As for `pam_fit`.
    max_abund
        The largest abundance that is kept, in each fit.
    trunc
        The largest abundance that has a class of its own in Pearson's test.

    Examples
    --------
    >>> counts = [1] * 17 + [2] * 8 + [3, 4, 4, 5, 21, 52]
    >>> max_abund_sensitivity(counts, "lognorm", [5, 21, 52]).table.diversity.to_dict()
    {5: 52.0, 21: 107.0, 52: 259.0}
    """
    check_choice(model, "model", MODELS)
    sample = _one_sample(counts)
    if max_abund is None:
        max_abund = _thresholds(sample[0], trunc)
    fits = {}
    for value in as_counts(np.atleast_1d(max_abund), "`max_abund`").tolist():
        full, most = check_options(likelihood, value)
        fits[most] = required(fit_site(*sample, model, full, most), most)
    if not fits:
        raise InputError("`max_abund` is empty. Give at least one abundance.")
    table = _tabulate(fits, "max_abund", trunc)
    table.insert(0, "observed", [fit.observed for fit in fits.values()])
    title = f"{MODELS[model].title} model without the most abundant species, with 95% intervals"
    return FitTable(title, table, fits)


def _one_sample(counts: Counts) -> tuple[Floats, Floats]:
    tally = as_samples(counts).tally
    if tally.n_sites > 1:
        raise InputError(
            f"`counts` has {tally.n_sites:,} sites, but this needs one sample. "
            "Choose a row, or pool the sites with `.sum()`."
        )
    return tally.site(0)


def _thresholds(counts: Floats, trunc: int) -> Floats:
    usable = counts[counts >= trunc]
    if not len(usable):
        return np.maximum(counts[-1:], 2)
    return usable[np.unique(np.linspace(0, len(usable) - 1, _MOST_THRESHOLDS).round()).astype(int)]


def _tabulate(fits: dict[Any, PamFit], name: str, trunc: int) -> pd.DataFrame:
    rows = []
    for fit in fits.values():
        test = fit.gof(trunc)
        estimate = map(float, (fit.diversity, *fit.diversity_interval()))
        rows.append([*estimate, test.statistic, test.df, test.p_value])
    if stuck := [label for label, fit in fits.items() if not fit.convergence.converged]:
        warn(f"The fit did not converge for `{name}` {listing(stuck)}.")
    columns = ["diversity", "conf_low", "conf_high", "statistic", "df", "p_value"]
    return pd.DataFrame(rows, pd.Index(list(fits), name=name), columns)
