import itertools
from fractions import Fraction
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning
from statmine import abundance as ab
from statmine.datasets import load
from tests.abundance.samples import ARTICLE

both_tables = pytest.mark.parametrize("name", ["BCI", "mite"])


@both_tables
def test_indices_match_vegan(r, name):
    table = load(name)
    code = """data(list = name, package = "vegan"); d <- get(name)
        list(shannon = vegan::diversity(d), simpson = vegan::diversity(d, "simpson"),
             invsimpson = vegan::diversity(d, "invsimpson"),
             simpson_unbiased = vegan::simpson.unb(d),
             invsimpson_unbiased = vegan::simpson.unb(d, TRUE))"""
    theirs = r(code, name=name)
    assert_matches({index: ab.diversity(table, index=index) for index in theirs}, theirs)
    assert_matches(ab.diversity(table, base=2), r("vegan::diversity(d, base = 2)"))
    orders = [0, 0.5, 0.999, 1, 2, 64, np.inf]
    hill = r("unname(as.matrix(vegan::renyi(d, q, hill = TRUE)))", q=np.array(orders))
    assert_matches(ab.hill_numbers(table, orders), hill)
    root = Tolerance(atol=1e-4, why="uniroot's tolerance")
    assert_matches(ab.fisher_alpha(table), r("vegan::fisher.alpha(d)"), root)


@both_tables
def test_richness_matches_vegan(r, name):
    code = 'data(list = name, package = "vegan"); unname(t(vegan::estimateR(get(name))[1:4, ]))'
    theirs = r(code, name=name)
    table = load(name)[np.isfinite(theirs[:, 3])]
    ours = ab.richness(table)[["observed", "chao1", "chao1_se", "ace"]]
    assert_matches(ours, theirs[np.isfinite(theirs[:, 3])])


def test_ace_error_is_the_sampling_error_and_vegans_is_not(r):
    random = np.random.default_rng(1)
    table = random.poisson(random.lognormal(0, 1.2, (400, 200)))
    theirs = r("unname(vegan::estimateR(d)['se.ACE', ])", d=table[:25])
    ours = ab.richness(table)
    assert ours.ace_se.mean() == pytest.approx(ours.ace.std(), rel=0.1)
    assert theirs.mean() < 0.6 * ours.ace.std()
    assert r("vegan::estimateR(x)[['se.ACE']]", x=ARTICLE) == pytest.approx(3.705893)


@pytest.mark.parametrize("counts", [ARTICLE, np.array([1, 2, 2, 15]), np.array([1, 5, 5, 15])])
def test_ace_error_is_the_delta_method(counts):
    k = np.arange(1, 11)

    def ace(m):
        kinds, size = m[:10].sum(), m[:10] @ k
        coverage = 1 - m[0] / size
        variation = kinds / coverage * (m[:10] @ (k * (k - 1))) / size / (size - 1) - 1
        return m[10] + (kinds + m[0] * max(variation, 0)) / coverage

    m = np.bincount(np.minimum(counts, 11))[1:].astype(float)
    slopes = np.array([ace(m + step) - ace(m - step) for step in 1e-6 * np.eye(11)]) / 2e-6
    variance = slopes @ (np.diag(m) - np.outer(m, m) / ace(m)) @ slopes
    assert ab.richness(counts).ace_se == pytest.approx(np.sqrt(variance), rel=1e-6)


def test_ace_without_rare_species_is_the_observed_richness(r):
    assert np.isnan(r("vegan::estimateR(c(20, 30))[['S.ACE']]"))
    assert ab.richness([20, 30]).tolist() == [2, 2, 0, 2, 0]


def test_singletons_have_infinite_alpha(r):
    assert 1e8 < r("suppressWarnings(vegan::fisher.alpha(c(1, 1, 1)))") < 1e9
    with pytest.warns(EstimateWarning, match="infinite"):
        assert ab.fisher_alpha([1, 1, 1]) == np.inf


def test_an_empty_site_has_no_index(r):
    assert r("vegan::diversity(rbind(c(0, 0), c(1, 1)), 'simpson')").tolist() == [1, 0.5]
    with pytest.warns(EstimateWarning, match="no individuals in row 0"):
        assert_matches(ab.diversity([[0, 0], [1, 1]], index="simpson"), [np.nan, 0.5])


@given(st.integers(1, 10**6), st.integers(2, 10**12))
def test_alpha_solves_its_equation(singletons, large):
    alpha = ab.fisher_alpha(ab.frequency_counts({1: singletons, large: 1}))
    assert alpha * np.log1p((singletons + large) / alpha) == pytest.approx(
        singletons + 1, rel=1e-12
    )


@both_tables
def test_rarefaction_matches_vegan(r, name):
    table, sizes = load(name), [2, 8, 100, 400]
    code = """data(list = name, package = "vegan")
        sapply(sizes, function(n) suppressWarnings(vegan::rarefy(get(name), n, se = TRUE)))"""
    theirs = r(code, name=name, sizes=np.array(sizes))
    with pytest.warns(EstimateWarning, match="exceeds the individuals"):
        ours = ab.rarefy(table, sizes, se=True)
    assert_matches(ours.estimate, theirs[0::2].ravel())
    cancelled = Tolerance(atol=1e-9, why="vegan's variance is a difference of large sums")
    assert_matches(ours.std_error**2, theirs[1::2].ravel() ** 2, cancelled)


@both_tables
def test_extrapolation_matches_inext(r, name):
    table, sizes = load(name).iloc[::5], [5, 100, 600, 5000]
    code = """unname(t(apply(d, 1, function(x) {
        curve <- iNEXT::iNEXT(x[x > 0], size = sizes, se = FALSE)$iNextEst$size_based
        curve$qD[match(sizes, curve$m)] })))"""
    theirs = r(code, d=table.to_numpy(float), sizes=np.array(sizes))
    assert_matches(ab.rarefy(table, sizes, extrapolate=True), theirs)


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.data())
def test_rarefaction_is_the_average_over_all_subsamples(counts, data):
    size = data.draw(st.integers(1, sum(counts)))
    individuals = np.repeat(np.arange(len(counts)), counts)
    found = [len(set(drawn)) for drawn in itertools.combinations(individuals, size)]
    row = ab.rarefy(counts, size, se=True).iloc[0]
    assert [row.estimate, row.std_error**2] == pytest.approx(
        [np.mean(found), np.var(found)], abs=1e-12
    )


@pytest.mark.parametrize("size", [2, 500])
def test_rarefaction_is_exact_at_sequencing_depth(size):
    table = {1: 10**9, 7: 10**8, 10**9: 1}
    total = sum(k * m for k, m in table.items())
    exact = sum(
        m - m * Fraction(comb(total - k, size), comb(total, size)) for k, m in table.items()
    )
    assert ab.rarefy(ab.frequency_counts(table), size) == pytest.approx(float(exact), rel=1e-12)


def test_curve_runs_through_each_sites_own_size():
    table = load("mite").iloc[:3]
    curve = ab.rarecurve(table, endpoint=500).to_frame()
    ends = curve[~curve.extrapolated].groupby("site").last()
    assert ends["sample"].tolist() == table.sum(axis=1).tolist()
    assert ends.estimate.tolist() == (table > 0).sum(axis=1).tolist()
    assert curve.groupby("site").estimate.is_monotonic_increasing.all()


@pytest.mark.parametrize("counts", [[5, 3, 1], [500, 300, 100]])
def test_subsample_median_is_that_of_the_hypergeometric_law(counts):
    splits = np.array([s for s in itertools.product(range(5), repeat=3) if sum(s) == 4])
    ways = np.array([np.prod([*map(comb, counts, split)]) for split in splits], float)
    values = 1 - ((splits / 4) ** 2).sum(axis=1)
    exact = np.quantile(values, [0.5, 0.025, 0.975], weights=ways, method="inverted_cdf")
    row = ab.diversity_curve(counts, [4], index="simpson", seed=1).table.iloc[0]
    assert [row.estimate, row.conf_low, row.conf_high] == pytest.approx(exact)


def test_subsamples_depend_on_the_seed_alone(monkeypatch):
    first = ab.rarefied_diversity(ARTICLE, 60, seed=1)
    monkeypatch.setenv("STATMINE_THREADS", "1")
    assert ab.rarefied_diversity(ARTICLE, 60, seed=1) == first
    assert ab.rarefied_diversity(ARTICLE, 60, seed=2) != first


@both_tables
def test_similarity_matches_vegdist(r, name):
    table = load(name).iloc[::3]
    code = "1 - unname(as.matrix(vegan::vegdist(d, method, binary = method == 'jaccard')))"
    for index, method in [("jaccard", "jaccard"), ("morisita_horn", "horn")]:
        theirs = r(code, d=table.to_numpy(), method=method)
        assert_matches(ab.similarity(table, index=index), theirs)
        assert ab.similarity(table.iloc[0], table.iloc[1], index=index) == pytest.approx(
            theirs[0, 1]
        )


def test_labelled_samples_are_matched_by_species():
    x, y = pd.Series({"a": 1, "b": 4, "c": 2}), pd.Series({"d": 5, "c": 1, "b": 1})
    assert ab.similarity(x, y) == 0.5
