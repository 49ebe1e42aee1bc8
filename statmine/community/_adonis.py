"""Permutational analysis of variance of dissimilarities."""

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Table
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags
from statmine._distances.dissimilarity import Dissimilarity
from statmine.community._inertia import Inertia, gower_matrix
from statmine.community._partition import HEADINGS, Model, PermutationAnova, partition
from statmine.community._permutations import Count, draw_permutations
from statmine.community._sites import left_out_note, read_pairs, read_strata, read_terms
from statmine.rng import Seed


def adonis2(
    d: Dissimilarity | Table,
    formula: str,
    data: Table,
    *,
    by: str | None = None,
    permutations: Count = 999,
    strata: Column | str = None,
    sqrt_dist: bool = False,
    add: bool | str = False,
    na_rm: bool = False,
    seed: Seed = None,
) -> PermutationAnova:
    """PERMANOVA (McArdle and Anderson, 2001): vegan's ``adonis2``.

    Groups that differ only in their spread can be significant too; `betadisper` tests that.

    Parameters
    ----------
    d
        Dissimilarities, such as ``vegdist(x)``.
    formula
        The right side alone, such as "~ a * b".
    data
        The variables, with a row for each site, in the order of `d`.
    by
        None tests the whole model; "terms" each term after those before it; "margin" each after
        all others; and "onedf" each contrast in turn.
    permutations
        How many to draw, or a matrix with the positions of one permutation in each row.
    strata
        Groups within which sites are permuted: a column, or its name in `data`.
    sqrt_dist, add
        Ways to make `d` Euclidean: its square root, or a constant, "lingoes" (True) or "cailliez".
    na_rm
        Leave out the sites at which a variable is missing.
    seed
        Gives the permutations that follow R's ``set.seed``.

    Examples
    --------
    >>> from statmine.community import vegdist
    >>> from statmine.datasets import load
    >>> test = adonis2(vegdist(load("dune")), "~ Management", load("dune.env"), seed=1)
    >>> test.table.loc["Model", ["r2", "statistic", "p_value"]].round(3).tolist()
    [0.342, 2.767, 0.002]
    """
    check_flags(sqrt_dist=sqrt_dist, na_rm=na_rm)
    check_choice(by, "by", HEADINGS)
    pairs = read_pairs(d)
    terms = read_terms(formula, data, pairs.index, na_rm)
    if terms.condition_names:
        raise InputError('`adonis2` takes no Condition(). Put that term first, with by="terms".')
    model = Model.of(terms)
    model.check_testable()
    used = pairs if terms.kept.all() else read_pairs(pairs.take(np.flatnonzero(terms.kept)))
    inertia = Inertia(gower_matrix(used, sqrt_dist, add)[0], True, model.conditions)
    orders = draw_permutations(
        permutations, read_strata(strata, data), seed, pairs.index, terms.kept
    )
    table, permuted = partition(inertia, model, by, orders)
    rows = {name: [*table[name], np.nan] for name in table}
    rows["df"][-1], rows["sum_sq"][-1] = len(used) - 1, inertia.total
    rows["r2"] = [part / inertia.total for part in rows["sum_sq"]]
    columns = {
        name: np.array(rows[name]) for name in ("df", "sum_sq", "r2", "statistic", "p_value")
    }
    table = pd.DataFrame(columns, table.index.insert(len(table), "Total"))
    heading = (
        f"Permutation test for adonis: {pairs.metric} {terms.formula}",
        *HEADINGS[by],
        *orders.description.splitlines(),
    )
    notes = tuple(left_out_note(len(pairs) - len(used)))
    return PermutationAnova(table, permuted, len(used), heading, notes)
