"""ANOSIM and Mantel's test, which correlate dissimilarities with groups or with others."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, Table
from statmine._core.errors import InputError
from statmine._core.options import check_choice
from statmine._core.printing import format_number, format_numbers, named_text
from statmine._core.result import Result, frozen
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.permuted import permuted_products, within_groups
from statmine.community._permutations import (
    Count,
    Permutations,
    draw_permutations,
    inverses,
    p_values,
)
from statmine.community._sites import check_aligned, check_comparable, read_groups, read_pairs
from statmine.rng import Seed

_CORRELATIONS = {
    "pearson": "Pearson's product-moment correlation",
    "spearman": "Spearman's rank correlation rho",
    "kendall": "Kendall's rank correlation tau",
}
_QUANTILES = {"90%": 0.9, "95%": 0.95, "97.5%": 0.975, "99%": 0.99}


@frozen
class PermutationTest(Result):
    """`p_value` is R's `signif`, and `permuted` the statistic under each permutation."""

    method: str
    statistic: float
    p_value: float
    permuted: Floats
    n_obs: int
    _design: str

    def to_frame(self) -> pd.DataFrame:
        row = {"statistic": self.statistic, "p_value": self.p_value}
        return pd.DataFrame([row | {"permutations": len(self.permuted), "n_obs": self.n_obs}])

    def _notes(self) -> list[str]:
        return self._design.splitlines()

    def _text(self) -> str:
        lines = [self.method, "", f"   Statistic: {format_number(self.statistic, 4)}"]
        if len(self.permuted):
            cells = format_numbers(np.quantile(self.permuted, list(_QUANTILES.values())), 3)
            lines += [f"Significance: {format_number(self.p_value, 4)}", ""]
            lines += ["Upper quantiles of permutations:", named_text(cells, _QUANTILES).rstrip()]
        return "\n".join([*lines, *self._notes()])


def _tested(method: str, statistics: Floats, orders: Permutations) -> PermutationTest:
    observed, p_value = float(statistics[0]), float(p_values(statistics))
    n_sites = orders.orders.shape[1]
    return PermutationTest(method, observed, p_value, statistics[1:], n_sites, orders.description)


def _ranked(pairs: Dissimilarity) -> Dissimilarity:
    return replace(pairs, condensed=pd.Series(pairs.condensed).rank().to_numpy())


def anosim(
    d: Dissimilarity | Table,
    grouping: Column,
    *,
    permutations: Count = 999,
    strata: Column = None,
    seed: Seed = None,
) -> PermutationTest:
    """Clarke's (1993) analysis of similarities: are sites more alike within groups than between?

    R is the difference in the mean ranks of the dissimilarities, on a scale from -1 to 1.

    Parameters
    ----------
    d
        Dissimilarities, such as ``vegdist(x)``.
    grouping
        Each site's group.
    permutations, strata, seed
        As in `adonis2`.

    Examples
    --------
    >>> from statmine.community import vegdist
    >>> from statmine.datasets import load
    >>> round(anosim(vegdist(load("dune")), load("dune.env").Management).statistic, 4)
    0.2579
    """
    pairs = read_pairs(d)
    groups = read_groups(grouping, "`grouping`", pairs.index)
    check_comparable(groups, "`grouping`")
    ranks, sizes, n_pairs = _ranked(pairs).square(), groups.counts(), len(pairs.condensed)
    orders = draw_permutations(permutations, strata, seed, pairs.index)
    n_within = int(sizes @ (sizes - 1)) // 2
    sums = partial(within_groups, ranks, groups.codes, np.full(len(sizes), 0.5))
    within = orders.map(lambda o: sums(inverses(o)), min(4 * n_within, 2**21), 16 * len(pairs))
    between = (n_pairs * (n_pairs + 1) / 2 - within) / (n_pairs - n_within)
    statistics = (between - within / n_within) / (n_pairs / 2)
    return _tested(f"ANOSIM statistic R of {pairs.metric} dissimilarities", statistics, orders)


def mantel(
    xdis: Dissimilarity | Table,
    ydis: Dissimilarity | Table,
    zdis: Dissimilarity | Table = None,
    *,
    method: str = "pearson",
    permutations: Count = 999,
    strata: Column = None,
    seed: Seed = None,
) -> PermutationTest:
    """Mantel's one-sided test that two sets of dissimilarities correlate positively.

    Parameters
    ----------
    xdis, ydis
        Dissimilarities of the same sites. The first are permuted.
    zdis
        A third set to hold fixed: vegan's ``mantel.partial``.
    method
        "pearson", "spearman" or "kendall".
    permutations, strata, seed
        As in `adonis2`.

    Examples
    --------
    >>> from statmine.community import vegdist
    >>> from statmine.datasets import load
    >>> soil = vegdist(load("dune.env")[["A1"]], "euclidean")
    >>> round(mantel(vegdist(load("dune")), soil).statistic, 4)
    0.2379
    """
    check_choice(method, "method", _CORRELATIONS)
    given = {"`xdis`": xdis, "`ydis`": ydis} | ({} if zdis is None else {"`zdis`": zdis})
    sets = [read_pairs(d, label) for label, d in given.items()]
    for label, pairs in zip(given, sets, strict=True):
        check_aligned(pairs, len(pairs), label, sets[0].index)
        if not np.ptp(pairs.condensed):
            raise InputError(f"The dissimilarities in {label} are all equal, so none correlate.")
    x, *others = [_ranked(pairs) if method == "spearman" else pairs for pairs in sets]
    orders = draw_permutations(permutations, strata, seed, x.index)
    r, *rest = [_correlations(x, y, method, orders) for y in others]
    title = f"Mantel statistic based on {_CORRELATIONS[method]}"
    if rest:
        held = _correlations(
            others[0], others[1], method, replace(orders, orders=orders.orders[:0])
        )
        if max(abs(held[0]), abs(rest[0][0])) > 1 - 1e-12:
            raise InputError("`zdis` explains all of `xdis` or `ydis`, so nothing is left to test.")
        with np.errstate(divide="ignore", invalid="ignore"):
            r = (r - rest[0] * held) / np.sqrt((1 - rest[0] ** 2) * (1 - held**2))
        title = f"Partial {title}"
    return _tested(title, r, orders)


def _correlations(x: Dissimilarity, y: Dissimilarity, method: str, orders: Permutations) -> Floats:
    if method != "kendall":
        square, pairs = replace(x, condensed=_unit(x.condensed)).square(), _unit(y.condensed)
        return orders.map(lambda o: permuted_products(square, pairs, o), 8 * len(pairs))
    from scipy.stats import kendalltau

    square, (low, high) = x.square(), np.triu_indices(len(x), 1)

    def taus(batch: Integers) -> Floats:
        return np.array([kendalltau(square[o[low], o[high]], y.condensed)[0] for o in batch])

    return orders.map(taus, 200 * len(low))


def _unit(values: Floats) -> Floats:
    centred = (values - values.mean()) / values.max()
    return centred / np.linalg.norm(centred)
