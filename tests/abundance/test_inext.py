import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import abundance as ab
from statmine.datasets import load
from tests.abundance.samples import ARTICLE

ALL = [0, 1, 2]
EXACT = Tolerance(rtol=1e-9, atol=1e-10, why="rounding in R's binomial coefficients")
ROUNDED = Tolerance(atol=5.001e-4, why="R rounds to 3 decimals")
EDGES = """list(once = rep(1, 5), never = c(5, 3, 3), one = c(1, 3, 4, 5), no2 = c(1, 1, 1, 4, 5),
                deep = c(1, 1, 2, 40, 300, 9000, 20000))"""
DATA = {
    "spider": ("data(spider, package = 'iNEXT'); spider", "abundance"),
    "ant": ("data(ant, package = 'iNEXT'); ant[4:5]", "incidence_freq"),
    "edges": (EDGES, "abundance"),
}


@pytest.fixture(params=DATA)
def sites(request, r):
    code, datatype = DATA[request.param]
    return r(code), datatype


@pytest.fixture
def spider(r):
    return r(DATA["spider"][0])


def test_curves_match_inext(r, sites):
    x, datatype = sites
    code = """o <- iNEXT::iNEXT(x, q = c(0, 1, 2), datatype = datatype, knots = 8, se = FALSE)
        curves <- o$iNextEst$size_based
        limits <- o$AsyEst[order(match(o$AsyEst$Assemblage, names(x))), ]
        list(size = curves[[2]], estimate = curves$qD, coverage = curves$SC,
             method = tolower(curves$Method), limits = limits$Estimator, seen = limits$Observed,
             info = unname(as.matrix(o$DataInfo[-1])))"""
    theirs = r(code, x=x, datatype=datatype)
    ours = ab.inext(x, q=ALL, datatype=datatype, knots=8, nboot=0)
    table, limits = ours.to_frame(), ours.asymptotic
    for column in ("size", "estimate", "coverage"):
        assert_matches(table[column].to_numpy(), theirs[column], EXACT)
    assert table.method.tolist() == list(theirs["method"])
    assert_matches(limits.observed.to_numpy(), theirs["seen"], EXACT)
    exact = ((limits.q < 2) | (datatype == "abundance")).to_numpy()  # the rest have a test below
    assert_matches(limits.estimate.to_numpy()[exact], theirs["limits"][exact], EXACT)
    assert_matches(ours.data_info.round(4).to_numpy(), theirs["info"])


def test_chao_richness_matches_inext(r, sites):
    x, datatype = sites
    theirs = r("unname(as.matrix(iNEXT::ChaoRichness(x, datatype)))", x=x, datatype=datatype)
    assert_matches(ab.chao_richness(x, datatype=datatype).to_numpy(), theirs, ROUNDED)


def test_the_two_chao1_are_named(spider):
    curves = ab.inext(spider, nboot=0)
    assert round(curves.asymptotic.estimate[0], 2) == 43.89
    assert ab.richness(spider).chao1["Girdled"] == pytest.approx(39.2)
    assert "iNEXT's Chao1" in str(curves)
    assert "bias-corrected" in curves._repr_html_()


@pytest.mark.parametrize("base", ["size", "coverage"])
def test_estimate_d_matches_inext(r, spider, base):
    code = "unname(as.matrix(iNEXT::estimateD(x, base = base, nboot = 0)[c('m', 'SC', 'qD')]))"
    ours = ab.estimate_d(spider, base=base, nboot=0)[["size", "coverage", "estimate"]]
    assert_matches(ours.to_numpy(), r(code, x=spider, base=base), EXACT)


def test_a_coverage_is_met_exactly_where_r_stops_near_it(r, spider):
    code = "iNEXT::estimateD(x, base = 'coverage', level = 0.3, nboot = 0)[c('m', 'SC', 'qD')]"
    theirs = r(code, x=spider["Girdled"])
    assert theirs.SC.iloc[0] == pytest.approx(0.2999973, abs=1e-7)
    ours = ab.estimate_d(spider["Girdled"], base="coverage", level=0.3, nboot=0)
    assert_matches(ours.coverage.to_numpy(), [0.3] * 3)
    at_their_size = ab.estimate_d(spider["Girdled"], level=theirs.m.iloc[0], nboot=0)
    assert_matches(at_their_size.estimate.to_numpy(), theirs.qD.to_numpy(), EXACT)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"endpoint": 100},
        {"endpoint": 124, "knots": 11},
        {"size": [200.0, 10.5, 122]},
        {"size": [9, 122]},
    ],
)
def test_sizes_are_chosen_as_in_r(r, options):
    code = "do.call(iNEXT::iNEXT, c(list(x, se = FALSE), options))$iNextEst$size_based$m"
    given = {name: np.array(value, float, ndmin=1) for name, value in options.items()}
    theirs = r(code, x=ARTICLE.astype(float), options=given)
    assert ab.inext(ARTICLE, nboot=0, **options).to_frame()["size"].tolist() == theirs.tolist()


def test_entropy_keeps_its_digits_when_doubletons_are_many(r):
    counts = [1, *[2] * 30, 50, 9]
    with mpmath.workdps(60):
        n, z = sum(counts), 1 - mpmath.mpf(60) / (sum(counts) - 1 + 60)
        seen = sum(k * (mpmath.psi(0, n) - mpmath.psi(0, k)) for k in counts)
        missed = z ** (1 - n) * (-mpmath.log(1 - z) - sum(z**j / j for j in range(1, n)))
        exact = float(mpmath.exp((seen + missed) / n))
    assert ab.inext(counts, nboot=0).asymptotic.estimate[1] == pytest.approx(exact, rel=1e-12)
    theirs = r("iNEXT::iNEXT(x, se = FALSE)$AsyEst$Estimator[2]", x=np.array(counts, float))
    assert (round(theirs, 4), round(exact, 4)) == (16.2869, 16.2891)


def test_simpson_asymptote_of_incidences_is_exact(r):
    x = r("data(ant, package = 'iNEXT'); ant$h2000m")
    theirs = r("iNEXT::iNEXT(x, datatype = 'incidence_freq', se = FALSE)$AsyEst$Estimator[3]", x=x)
    units, *found = map(int, x)
    exact = sum(found) ** 2 * Fraction(units - 1, units) / sum(y * (y - 1) for y in found)
    ours = ab.inext(x, datatype="incidence_freq", nboot=0).asymptotic.estimate[2]
    assert ours == pytest.approx(float(exact), rel=1e-13)
    assert (round(theirs, 7), round(ours, 7)) == (5.9837693, 5.9837697)


@pytest.mark.parametrize("name", ["spider", "ant"])
def test_bands_are_as_wide_as_inexts(r, name):
    """R's 200 replicates give a width to about 5%, and ours to 2%."""
    code, datatype = DATA[name]
    x = next(iter(r(code).values()))
    code = """set.seed(1)
        o <- iNEXT::iNEXT(x, q = c(0, 1, 2), datatype = datatype, size = size, nboot = 200)$iNextEst
        with(o, c(size_based$qD.UCL - size_based$qD, size_based$SC - size_based$SC.LCL,
                  coverage_based$qD.UCL - coverage_based$qD))"""
    size = np.array([50.0, 300])
    theirs = r(code, x=x, datatype=datatype, size=size)
    ours = ab.inext(x, q=ALL, datatype=datatype, size=size, nboot=1200, seed=1)
    by_size, by_coverage = ours.size_based, ours.coverage_based
    widths = [
        by_size.conf_high - by_size.estimate,
        by_size.coverage - by_size.coverage_low,
        by_coverage.conf_high - by_coverage.estimate,
    ]
    assert np.concatenate(widths) == pytest.approx(theirs, rel=0.17)


@given(st.lists(st.integers(1, 3), min_size=2, max_size=4), st.data())
def test_rarefaction_is_an_average_over_all_subsamples(counts, data):
    size = data.draw(st.integers(1, sum(counts) - 1))
    individuals = np.repeat(np.arange(len(counts)), counts)
    drawn = np.array(
        [np.bincount(c, minlength=len(counts)) for c in itertools.combinations(individuals, size)]
    )
    expected = [
        (drawn > 0).sum(axis=1).mean(),
        np.exp(stats.entropy(drawn, axis=1).mean()),
        1 / ((drawn / size) ** 2).sum(axis=1).mean(),
    ]
    covered = ((counts - drawn) * (drawn > 0)).sum(axis=1).mean() / (sum(counts) - size)
    ours = ab.estimate_d(counts, level=size, nboot=0)
    assert ours.estimate.tolist() == pytest.approx(expected, rel=1e-12)
    assert ours.coverage[0] == pytest.approx(covered, abs=1e-12)


@pytest.mark.parametrize("size", [3000, 3500, 40_000])
def test_entropy_of_large_subsamples(size):
    counts, k = np.array([60_000, 39_000, 999, 1]), np.arange(1, size + 1)
    chances = np.exp(stats.hypergeom.logpmf(k[:, None], counts.sum(), counts, size))
    expected = np.exp(-(k / size * np.log(k / size)) @ chances.sum(axis=1))
    assert ab.estimate_d(counts, q=1, level=size, nboot=0).estimate[0] == pytest.approx(
        expected, rel=1e-9
    )


def test_full_coverage_gives_the_asymptote():
    ours = ab.estimate_d(ARTICLE, q=[1, 2], base="coverage", level=1, nboot=0)
    assert np.isinf(ours["size"]).all()
    assert_matches(ours.estimate.to_numpy(), ab.inext(ARTICLE).asymptotic.estimate.to_numpy()[1:])
    assert ab.inext([5, 3, 3], nboot=0).coverage_based["size"].max() == 11


def test_every_layout_gives_the_same_curves():
    table = load("mite").iloc[:3].reset_index(drop=True)
    seen = [row[row > 0].tolist() for _, row in table.iterrows()]
    expected = ab.inext(table, q=1, nboot=5, seed=1).to_frame()
    for x, options in [
        (table.T, {"species": "rows"}),
        (seen, {}),
        (dict(enumerate(table.to_numpy())), {}),
        ({i: ab.frequency_counts(pd.Series(x).value_counts()) for i, x in enumerate(seen)}, {}),
        (sparse.csc_array(table), {}),
    ]:
        pd.testing.assert_frame_equal(
            ab.inext(x, q=1, nboot=5, seed=1, **options).to_frame(), expected
        )


def test_raw_incidences_are_counted():
    table = load("mite")
    frequencies = [len(table), *(table > 0).sum()]
    expected = ab.inext(frequencies, q=ALL, datatype="incidence_freq", seed=1).to_frame()
    for x, options in [
        (table, {"datatype": "incidence_raw"}),
        ({0: table.T > 0}, {"datatype": "incidence_raw", "species": "rows"}),
        ([frequencies], {"datatype": "incidence_freq"}),
    ]:
        pd.testing.assert_frame_equal(ab.inext(x, q=ALL, seed=1, **options).to_frame(), expected)


def test_bands_depend_on_the_seed_alone(monkeypatch):
    first = ab.inext(ARTICLE, nboot=800, knots=4, seed=1).to_frame()
    monkeypatch.setenv("STATMINE_THREADS", "1")
    assert ab.inext(ARTICLE, nboot=800, knots=4, seed=1).to_frame().equals(first)
    assert not ab.inext(ARTICLE, nboot=800, knots=4, seed=2).to_frame().equals(first)


def test_millions_of_unseen_species_cost_nothing():
    counts = ab.frequency_counts({1: 20_000, 2: 1})
    row = ab.inext(counts, knots=4, nboot=5, seed=1).asymptotic.iloc[0]
    assert row.estimate > 1e8
    assert row.std_error > 0


def test_doubtful_input_is_pointed_out():
    with pytest.warns(EstimateWarning, match="left out: 'empty' and 'alone'"):
        curves = ab.inext({"empty": [0], "alone": [1], "fine": ARTICLE}, endpoint=500)
    assert curves.n_obs == 1
    assert "too small: 'empty'" in str(curves)
    assert "Beyond twice" in curves._repr_html_()
    with pytest.warns(EstimateWarning, match='species="rows"'):
        ab.chao_richness(np.column_stack([ARTICLE, ARTICLE]) + 1)
    with pytest.warns(EstimateWarning, match="beyond twice"):
        ab.estimate_d(ARTICLE, level=245, nboot=0)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ({"a": [1, 2], "b": [3, -1, 2]}, {}, "Sample 'b' of `x` is negative for species 1"),
        ({"a": load("mite")}, {}, "must be one sample"),
        ([1], {}, "at least two individuals"),
        (pd.DataFrame([[1, 2], [2, 3]], ["a", "a"]), {}, "several sites named 'a'"),
        (ARTICLE, {"q": 0.5}, "0, 1 or 2"),
        (ARTICLE, {"size": [0, 5]}, "at least 1"),
        (ARTICLE, {"size": 5, "endpoint": 9}, "either `size`"),
        (ARTICLE, {"nboot": 1}, "at least 2"),
        (ARTICLE, {"conf": 95}, "`conf`"),
        (ARTICLE, {"species": "rows"}, "not a table"),
        (ARTICLE, {"datatype": "incidence_freq"}, "first number is the number of units"),
        (ARTICLE, {"datatype": "incidence_raw"}, "sampling units × species"),
    ],
)
def test_errors_name_the_cause(x, options, message):
    with pytest.raises(InputError, match=message):
        ab.inext(x, **options)


def test_a_level_must_suit_its_base():
    with pytest.raises(InputError, match='base="coverage"'):
        ab.estimate_d(ARTICLE, level=0.95)
    with pytest.raises(InputError, match="at most 1"):
        ab.estimate_d(ARTICLE, base="coverage", level=95)


@pytest.mark.parametrize(
    ("kind", "x", "y"),
    [("size", "size", "estimate"), (2, "size", "coverage"), ("coverage", "coverage", "estimate")],
)
def test_plots_show_the_curves(spider, kind, x, y):
    curves = ab.inext(spider, q=[0, 2], knots=6, nboot=5)
    ax = curves.plot(type=kind, q=2)
    rows = curves.to_frame().query("site == 'Girdled' and q == 2")[[x, y]].to_numpy()
    solid, dashed, dot = (line.get_xydata().tolist() for line in ax.lines[:3])
    assert (solid, dashed, dot) == (rows[:3].tolist(), rows[2:].tolist(), rows[2:3].tolist())
    assert len(ax.collections) == 2
    assert [text.get_text() for text in ax.get_legend().texts] == ["Girdled", "Logged"]
