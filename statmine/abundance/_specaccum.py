"""How species accumulate as sites are added."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers
from statmine._core.compiled import kernel, read_only
from statmine._core.errors import InputError
from statmine._core.memory import check_fits
from statmine._core.options import check_choice, check_flags, check_integer, check_number
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import frame_text
from statmine._core.progress import progress
from statmine._core.result import Result, frozen
from statmine._core.threads import map_threads, spans
from statmine.abundance._hypergeometric import expected_species, species_errors
from statmine.abundance._incidence import Incidence, as_sites
from statmine.abundance._samples import Counts
from statmine.abundance._specpool import pool_estimates
from statmine.abundance._tally import tally_one
from statmine.rng import Seed, as_random

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_METHODS = ("exact", "random", "collector", "coleman", "rarefaction")
_GAMMAS = {"chao": 1, "jack1": 3, "jack2": 5, "boot": 6}  # their places in `pool_estimates`
_PERMUTATIONS = 100
_VALUES_PER_TASK = 1 << 22


@frozen
class Accumulation(Result):
    """The `richness` of each number of `sites`, and its standard deviation `sd`.

    `perm` has a column for each order of the "random" method. `individuals` is the size of each
    sample of the "rarefaction" method. For the "collector" method `sd` is NaN.
    """

    method: str
    sites: Floats
    richness: Floats
    sd: Floats
    perm: Integers | None = None
    individuals: Floats | None = None

    @property
    def n_obs(self) -> int:
        return len(self.sites)

    def to_frame(self) -> pd.DataFrame:
        individuals = {} if self.individuals is None else {"individuals": self.individuals}
        columns = {"sites": self.sites, **individuals, "richness": self.richness, "sd": self.sd}
        return pd.DataFrame(columns, copy=True)

    def plot(
        self, ax: "Axes | None" = None, *, ci: float = 2.0, label: str | None = None
    ) -> "Axes":
        """The curve, in a band of `ci` standard deviations. `label` names it in a legend."""
        margin, ax = check_number(ci, "ci", 0) * self.sd, axes_or_new(ax)
        (line,) = ax.plot(self.sites, self.richness, label=label and literal(label))
        if (margin > 0).any():
            band = np.maximum(self.richness - margin, 0), self.richness + margin
            ax.fill_between(self.sites, *band, color=line.get_color(), alpha=0.2, linewidth=0)
        ax.set(xlabel="Sites", ylabel="Species")
        if label:
            ax.legend()
        return ax

    def _text(self) -> str:
        orders = "" if self.perm is None else f", with {self.perm.shape[1]:,} permutations"
        table = self.to_frame().dropna(axis="columns", how="all").set_index("sites")
        return f"Species accumulation by the {self.method} method{orders}\n{frame_text(table)}"


def specaccum(
    x: Counts,
    *,
    method: str = "exact",
    permutations: int = _PERMUTATIONS,
    conditioned: bool = True,
    gamma: str = "jack1",
    seed: Seed = None,
) -> Accumulation:
    """The number of species in 1, 2, ... sites: ``vegan::specaccum``.

    Parameters
    ----------
    x
        A sites × species table. Only "rarefaction" needs counts; the others read presence.
    method
        "exact" is the mean over all orders of the sites, and "random" over `permutations` of them.
        "collector" keeps the table's order. "coleman" is an approximation to "exact".
        "rarefaction" draws individuals from the pooled sites, as many as a site has on average.
    permutations, seed
        For "random". With more than seven sites, a seed gives R's orders.
    conditioned, gamma
        For "exact": whether `sd` is for these very sites, or (Colwell and others, 2004) for a new
        survey of a pool whose size is the `specpool` estimate `gamma`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> specaccum(load("BCI")).richness[[0, 9, 49]].round(2).tolist()
    [90.78, 182.56, 225.0]
    """
    check_choice(method, "method", _METHODS)
    check_choice(gamma, "gamma", _GAMMAS)
    check_flags(conditioned=conditioned)
    if method != "random" and (permutations != _PERMUTATIONS or seed is not None):
        raise InputError('`permutations` and `seed` apply only to `method="random"`.')
    if (method != "exact" and not conditioned) or (conditioned and gamma != "jack1"):
        raise InputError('`gamma` needs `conditioned=False`, and that needs `method="exact"`.')
    rows, _ = as_sites(x, whole=method == "rarefaction")
    incidence = Incidence.of(rows)
    n = incidence.n_sites
    sites = np.arange(1.0, n + 1)
    if method == "rarefaction":
        return _by_individuals(incidence, rows)
    if method == "collector":
        richness = _accumulate(incidence, np.arange(n)[None, :])[0].astype(np.float64)
        return Accumulation(method, sites, richness, np.full(n, np.nan))
    if method == "random":
        found = _in_random_orders(incidence, check_integer(permutations, "permutations", 2), seed)
        return Accumulation(method, sites, found.mean(axis=0), found.std(axis=0, ddof=1), found.T)
    pool = None if conditioned else pool_estimates(incidence, True)[_GAMMAS[gamma]]
    return Accumulation(method, sites, *_by_formula(incidence, method == "exact", pool))


def _in_random_orders(incidence: Incidence, permutations: int, seed: Seed) -> Integers:
    n, stream = incidence.n_sites, as_random(seed)
    check_fits(24 * n * permutations, f"{permutations:,} orders of {n:,} sites", "Use fewer.")
    return _accumulate(incidence, np.array([stream.sample(n) for _ in range(permutations)]))


def _accumulate(incidence: Incidence, orders: Integers) -> Integers:
    """The species found so far, along each row of `orders`."""

    def on_span(span: tuple[int, int]) -> Integers:
        rows = read_only(orders[slice(*span)], np.int64)
        found = _count_new(incidence.species, incidence.starts, len(incidence.frequencies), rows)
        advance(len(rows))
        return found

    tasks = spans(len(orders), _VALUES_PER_TASK // len(incidence.species))
    with progress(len(orders), "Permutations") as advance:
        return np.vstack(map_threads(on_span, tasks))


@kernel
def _count_new(species: Integers, starts: Integers, n_species: int, orders: Integers) -> Integers:
    found = np.empty(orders.shape, np.int64)
    for row in range(len(orders)):
        unseen, total = np.ones(n_species, np.uint8), 0
        for step, site in enumerate(orders[row]):
            if total < n_species:
                for one in species[starts[site] : starts[site + 1]]:
                    total += unseen[one]
                    unseen[one] = 0
            found[row, step] = total
    return found


def _by_formula(incidence: Incidence, exact: bool, pool: float | None) -> tuple[Floats, Floats]:
    """The mean and the standard deviation, from species grouped by their number of sites."""
    n = incidence.n_sites
    values, groups, species = np.unique(
        incidence.frequencies, return_inverse=True, return_counts=True
    )
    check_fits(40 * n * len(values), f"The chances for {n:,} sites", 'Use `method="random"`.')
    left = np.arange(n, 0, -1.0)[:, None]
    # The chance that each number of sites misses a species of each group.
    missed = (
        np.cumprod(np.maximum(1 - values / left, 0), 0) if exact else ((left - 1) / n) ** values
    )
    richness, variances = (1 - missed) @ species, missed * (1 - missed)
    if not exact:
        variance = variances @ species
    elif pool is not None:
        variance = (1 - missed) ** 2 @ species - richness**2 / max(pool, species.sum())
    else:
        # vegan takes two species' chances to be correlated as their presences are. Standardised
        # presences, added up within groups, give that sum without a species × species matrix.
        cells = incidence.sites * len(values) + groups[incidence.species]
        present = np.bincount(cells, minlength=n * len(values)).reshape(n, -1)
        scales = np.sqrt(values * (1 - values / n))
        scores = (present - species * values / n) / np.where(scales > 0, scales, np.inf)
        deviations = np.sqrt(variances)
        variance = (deviations @ (scores.T @ scores) * deviations).sum(axis=1)
    return richness, np.sqrt(np.maximum(variance, 0))


def _by_individuals(incidence: Incidence, rows: Any) -> Accumulation:
    pooled, n = tally_one(np.bincount(incidence.species, rows.data)), incidence.n_sites
    total = pooled.individuals.item()
    sizes = np.linspace(total / n, total, n).round()
    richness = expected_species(pooled, pooled.individuals, sizes[None, :])[0]
    sd = species_errors(pooled, sizes)[0]
    return Accumulation("rarefaction", sizes / total * n, richness, sd, individuals=sizes)
