"""Accumulation curves, species pools and random subsamples."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import abundance as ab
from statmine.abundance._thinning import draw_subsamples, thinning
from statmine.datasets import load
from statmine.rng import RRandom

VARIANCE = Tolerance(rtol=1e-9, atol=1e-9, why="cancellation in R's variance")
BCI = "data(BCI, package = 'vegan'); x <- BCI[1:20, ]; set.seed(1); "


@pytest.fixture
def plots():
    return load("BCI").iloc[:20]


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({}, "'exact'"),
        ({"conditioned": False}, "conditioned = FALSE"),
        ({"conditioned": False, "gamma": "chao"}, "conditioned = FALSE, gamma = 'chao'"),
        ({"method": "random", "seed": 1}, "'random'"),
        ({"method": "coleman"}, "'coleman'"),
        ({"method": "rarefaction"}, "'rarefaction'"),
    ],
)
def test_accumulation_matches_vegan(r, plots, options, arguments):
    code = f"with(suppressWarnings(vegan::specaccum(x, {arguments})), cbind(sites, richness, sd))"
    ours = ab.specaccum(plots, **options).to_frame()[["sites", "richness", "sd"]]
    assert_matches(ours.to_numpy(), r(f"{BCI}unname({code})"), VARIANCE)


def test_exact_is_the_mean_of_all_collectors():
    table = load("mite").iloc[::14]
    curves = [
        ab.specaccum(table.iloc[list(order)], method="collector").richness
        for order in itertools.permutations(range(5))
    ]
    assert curves[0].tolist() == (table.cumsum() > 0).sum(axis=1).tolist()
    assert_matches(ab.specaccum(table).richness, np.mean(curves, axis=0))


def test_pools_match_vegan(r, plots):
    assert_matches(ab.specpool(plots).to_numpy(), r(f"{BCI}unname(unlist(vegan::specpool(x)))"))
    pool = ["b"] * 16 + ["c", "a", "a", "a"]
    theirs = r(f"{BCI}unname(as.matrix(vegan::specpool(x, pool, FALSE)))", pool=np.array(pool))
    ours = ab.specpool(plots, pool, smallsample=False)
    assert ours.index.tolist() == ["a", "b", "c"]
    assert_matches(ours.to_numpy(), theirs)


def test_bootstrap_estimate_is_over_all_resamples():
    table = np.array([[1, 0, 0, 1, 1], [0, 1, 0, 1, 1], [0, 1, 0, 0, 1], [0, 0, 1, 0, 1]])
    found = [table[list(rows)].any(axis=0).sum() for rows in itertools.product(range(4), repeat=4)]
    pool = ab.specpool(table)
    assert [pool.boot, pool.boot_se] == pytest.approx([10 - np.mean(found), np.std(found)])


def test_rrarefy_gives_rs_draws(r, plots):
    # Plots 5 and 19 have over 100 species, which R draws from in another order.
    sizes = np.arange(20) * 15 + 1
    code = f"{BCI}y <- vegan::rrarefy(x, sizes); c(y %*% seq_len(ncol(y))^2, runif(1))"
    stream = RRandom(1)
    ours = ab.rrarefy(plots, sizes, seed=stream)
    assert ours.sum(axis=1).tolist() == sizes.tolist()
    assert_matches([*(ours @ np.arange(1, 226) ** 2), *stream.runif(1)], r(code, sizes=sizes))


def test_rrarefy_keeps_the_form_of_its_input(plots):
    dense = ab.rrarefy(plots, 50, seed=1)
    assert dense.index.equals(plots.index)
    assert dense.columns.equals(plots.columns)
    given = sparse.csr_array(plots)
    assert (ab.rrarefy(given, 50, seed=1).toarray() == dense).all(axis=None)
    assert (given.toarray() == plots).all(axis=None)
    as_sparse = ab.rrarefy(plots.astype(pd.SparseDtype(int, 0)), 50, seed=1)
    assert (as_sparse.sparse.to_dense() == dense).all(axis=None)
    assert ab.rrarefy(plots.iloc[0], 50, seed=1).equals(dense.iloc[0])
    assert ab.rrarefy([2 * 10**7, 10**7], 3000, seed=1).tolist() == pytest.approx([2000, 1000], 0.1)
    with pytest.warns(EstimateWarning, match="exceeds the individuals in row 1"):
        assert ab.rrarefy([[9, 0], [1, 2]], 5).to_numpy().tolist() == [[5, 0], [1, 2]]


@pytest.mark.parametrize("size", [6, 20])
def test_many_subsamples_follow_the_hypergeometric_law(size):
    counts, drawn = np.array([1, 3, 3, 40]), np.empty((20_000, 4))
    draw_subsamples(thinning(counts, size), size, drawn, np.random.default_rng(1))
    outcomes, observed = np.unique(drawn.astype(int), axis=0, return_counts=True)
    expected = len(drawn) * stats.multivariate_hypergeom.pmf(outcomes, counts, size)
    common = expected > 5
    statistic = ((observed - expected) ** 2 / expected)[common].sum()
    assert expected.min() > 0
    assert stats.chi2.sf(statistic, common.sum()) > 0.001


def test_a_subsample_of_nearly_all_is_drawn_as_its_complement():
    # Leaving out one individual of 100, the commonest outcome loses one of the 60.
    counts = [60, *[1] * 40]
    expected = stats.entropy([59, *[1] * 40])
    assert ab.rarefied_diversity(counts, 99, rep=999, seed=1) == pytest.approx(expected)


def test_cost_follows_the_counts_not_the_width():
    narrow = sparse.csr_array(load("mite"))
    wide = sparse.csr_array((narrow.data, narrow.indices * 1000, narrow.indptr), (70, 10**12))
    assert ab.richness(wide[:5]).equals(ab.richness(narrow[:5]))
    assert ab.specpool(wide).equals(ab.specpool(narrow))
    assert ab.rrarefy(wide, 8, seed=1).nnz == ab.rrarefy(narrow, 8, seed=1).nnz


def test_a_cell_stored_twice_is_one_species():
    twice = sparse.csr_array(([1, 2, 3], [0, 0, 1], [0, 3]), (1, 2))
    assert ab.diversity(twice, index="invsimpson").tolist() == [2]
    assert twice.nnz == 3


def test_an_empty_site_counts_and_is_named():
    with pytest.warns(EstimateWarning, match="no species in row 1"):
        assert ab.specaccum([[1, 1], [0, 0]]).richness.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ab.specaccum(x.iloc[0]), "one sample"),
        (lambda x: ab.specaccum(-x), "negative for species"),
        (lambda x: ab.specaccum(0 * x), "no species"),
        (lambda x: ab.specaccum(x / 2, method="rarefaction"), "fractional"),
        (lambda x: ab.specaccum(x, permutations=9), "apply only"),
        (lambda x: ab.specaccum(x, gamma="chao"), "conditioned=False"),
        (lambda x: ab.specpool({"a": [1, 2], "b": [1]}), "which species is which"),
        (lambda x: ab.specpool(x, [1, 2]), "`pool` has 2 rows"),
        (lambda x: ab.specpool(x, [None] + [1] * 19), "`pool` is missing in row 1"),
        (lambda x: ab.specpool(x, x.iloc[::-1, 0]), "different orders"),
        (lambda x: ab.rrarefy(x, [5, 6]), "`sample` has 2 rows"),
        (lambda x: ab.rrarefy(x, 0), "at least 1"),
        (lambda x: ab.diversity(x, index="simpson", base=2), "applies only"),
    ],
)
def test_errors_name_the_cause(plots, call, message):
    with pytest.raises(InputError, match=message):
        call(plots)


def test_plots_show_the_curves(plots):
    curve = ab.specaccum(plots)
    ax = curve.plot(ci=1)
    assert ax.lines[0].get_ydata().tolist() == curve.richness.tolist()
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() == curve.richness[0] - curve.sd[0]
    labels = ab.rarecurve(plots).plot().texts
    assert [label.get_text() for label in labels] == plots.index.astype(str).tolist()
    assert labels[0].xy == (448, 93)
