import pickle
import re
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, stats

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine import abundance as ab
from statmine.datasets import load
from tests.abundance.samples import ARTICLE

NEED_COUNTS = [
    lambda x: ab.pam_fit(x, "yule"),
    lambda x: ab.diversity(x, index="simpson_unbiased"),
    lambda x: ab.rarefy(x, 2),
    lambda x: ab.rarefied_diversity(x, 2),
    ab.fisher_alpha,
    ab.richness,
]
NAMED = pd.Series(ARTICLE, [f"clone {i}" for i in range(31)])


@pytest.mark.parametrize(
    "counts",
    [
        tuple(ARTICLE),
        np.append(ARTICLE, [0, 0])[::-1],
        ARTICLE.astype(np.float32),
        ARTICLE.astype(np.uint8),
        ARTICLE[:, None],
        NAMED.astype("Int64"),
        NAMED.astype("int64[pyarrow]"),
        NAMED.to_frame(),
        Counter(NAMED.to_dict()),
        pl.Series(ARTICLE),
        pa.array(ARTICLE),
        ab.frequency_counts(NAMED.value_counts()),
        ab.frequency_counts([0, 1, 1, 2, 3, 4, 5, 21, 52, 60], [9, 7, 10, 8, 1, 2, 1, 1, 1, 0]),
    ],
)
def test_every_form_of_one_sample(counts):
    assert ab.pam_fit(counts, "yule").diversity == 91
    assert ab.diversity(counts) == pytest.approx(stats.entropy(ARTICLE))


@pytest.mark.parametrize(
    "convert",
    [
        lambda d: d.to_numpy().tolist(),
        lambda d: np.asfortranarray(d, np.float32),
        lambda d: d.astype("Int32"),
        lambda d: d.astype(pd.SparseDtype(int, 0)),
        lambda d: d.astype(pd.SparseDtype(float, 1)),
        lambda d: d.set_axis(["a"] * len(d)),
        pl.from_pandas,
        sparse.csr_array,
        sparse.csc_matrix,
    ],
)
def test_every_form_of_a_table(convert):
    table = load("mite")
    assert ab.diversity(convert(table)).to_numpy() == pytest.approx(stats.entropy(table, axis=1))
    for index in ("jaccard", "morisita_horn"):
        expected = ab.similarity(table, index=index).to_numpy()
        assert ab.similarity(convert(table), index=index).to_numpy() == pytest.approx(expected)


def test_a_table_of_many_tasks_keeps_its_order():
    table = np.random.default_rng(1).negative_binomial(0.1, 0.001, (200, 4000))
    assert ab.diversity(table).to_numpy() == pytest.approx(stats.entropy(table, axis=1), rel=1e-12)


@pytest.mark.parametrize("function", NEED_COUNTS)
@pytest.mark.parametrize(
    ("value", "fault"),
    [(-1, "negative"), (0.5, "fractional"), (np.nan, "missing"), (np.inf, "too large")],
)
def test_bad_counts_are_named(function, value, fault):
    with pytest.raises(InputError, match=f"{fault} for species 'b'\\."):
        function(pd.Series({"a": 3, "b": value}))
    with pytest.raises(InputError, match=f"{fault} for species 'b' in row 'y'"):
        function(pd.DataFrame({"a": [3, 2], "b": [1, value]}, ["x", "y"]))


@pytest.mark.parametrize("function", [*NEED_COUNTS, ab.diversity, ab.hill_numbers, ab.rarecurve])
@pytest.mark.parametrize("counts", [[], [0, 0], pd.DataFrame(), ab.frequency_counts({})])
def test_an_empty_sample_is_refused(function, counts):
    with pytest.raises(InputError, match="at least one count"):
        function(counts)


@pytest.mark.parametrize(
    "function",
    [ab.hill_numbers, ab.fisher_alpha, ab.richness, ab.similarity, *NEED_COUNTS[2:4]],
)
def test_an_empty_site_is_nan(function):
    with pytest.warns(EstimateWarning, match="no individuals in row 1"):
        values = pd.DataFrame(function([[3, 2], [0, 0]]))
    assert values.iloc[1].isna().all()
    assert values.iloc[0, 0] > 0


def test_proportions_serve_where_counts_are_not_needed():
    assert ab.diversity(ARTICLE / 122) == pytest.approx(stats.entropy(ARTICLE))
    assert ab.hill_numbers(ARTICLE * 1e-200, 2) == pytest.approx(122**2 / (ARTICLE @ ARTICLE))


def test_one_species_and_all_singletons():
    assert (ab.diversity([5]), ab.rarefy([5], 3), ab.pam_fit([5], "homog").diversity) == (0, 1, 1)
    with pytest.warns(EstimateWarning, match="ACE is NaN"):
        assert ab.richness([1, 1, 1]).chao1 == 6
    with pytest.warns(EstimateWarning, match="only one individual"):
        assert np.isnan(ab.diversity([1], index="simpson_unbiased"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ab.pam_fit([1, 1, 1], "lognorm"), "No species was seen more than once"),
        (lambda: ab.pam_fit([1, 9], "yule", max_abund=5), "`max_abund` = 5"),
        (lambda: ab.pam_fit(ARTICLE, "poilog"), "one of 'homog'"),
        (lambda: ab.pam_fit({1: 17, 2: 8}, "yule"), "frequency_counts"),
        (lambda: ab.pam_fit(ARTICLE, "lognorm").gof(2), "`trunc` is 2"),
        (lambda: ab.pam_fit(ARTICLE, "yule").diversity_interval(95), "`level`"),
        (lambda: ab.pam_fit(ARTICLE, "yule").profile([30]), "31 species seen"),
        (lambda: ab.compare_models(load("mite")), "70 sites"),
        (lambda: ab.diversity(load("iris")), "column 'Species' must be numeric"),
        (lambda: ab.diversity(pd.DataFrame([[1, 2]], dtype="category")), "must be numeric"),
        (lambda: ab.diversity(sparse.csr_array([[1, -2]])), "negative for species 1 in row 0"),
        (lambda: ab.rarefy(ARTICLE, [0, 5]), "at least 1"),
        (lambda: ab.rarefied_diversity(ARTICLE, 123), "at most 122"),
        (lambda: ab.hill_numbers(ARTICLE, -1), "at least 0"),
        (lambda: ab.similarity([1, 2], [1, 2, 3]), "3 rows"),
        (lambda: ab.similarity([1, 2]), "Give `y` too"),
        (lambda: ab.bipoilog_fit([1, 1], [2, 3]), "more than once"),
        (lambda: ab.dpoilog(1.5, 0, 1), "fractional"),
        (lambda: ab.dpoilog(1, 0, -1), "`sigma`"),
        (lambda: ab.rpoilog(5, 100, 1), "would exceed"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_results_pickle_print_and_plot():
    mite = load("mite").iloc[:3]
    for result in [
        ab.pam_fit(ARTICLE, "lognorm"),
        ab.pam_fit(mite, "yule"),
        ab.compare_models(ARTICLE),
        ab.max_abund_sensitivity(ARTICLE, "gamma"),
        ab.rarecurve(mite, endpoint=400),
        ab.diversity_curve(ARTICLE, [10, 50], rep=50, seed=1),
    ]:
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert "<table" in copy._repr_html_()
        assert copy.plot().lines


def test_plots_show_the_fit():
    fit = ab.pam_fit(ARTICLE, "yule")
    assert [bar.get_height() for bar in fit.plot(trunc=4).patches] == [17, 8, 1, 2, 3]
    ranks, counts = fit.plot_rank().lines[0].get_data()
    assert ranks == pytest.approx(
        31 * stats.yulesimon.sf(counts, fit.params.rho) * (1 + fit.params.rho)
    )
    assert fit.plot_profile().lines[1].get_ydata()[0] == pytest.approx(fit.loglik - 1.920729)
    steps = ab.plot_rank_abundance([5, 1, 0, 1]).patches[0].get_data()
    assert (steps.values.tolist(), steps.edges.tolist()) == ([5, 1], [0.5, 1.5, 3.5])


def test_a_dictionary_could_be_sites_or_species(r):
    counts = {"siteA": [5, 3, 2, 1], "siteB": [10, 1, 1, 1]}
    with pytest.raises(InputError, match="sites or species") as refusal:
        ab.rarefy(counts, 22, extrapolate=True)
    by_site = eval(str(refusal.value).split("`")[3])
    code = "iNEXT::estimateD(counts, q = 0, base = 'size', level = 22, nboot = 0)$qD"
    assert_matches(ab.rarefy(by_site, 22, extrapolate=True).to_numpy(), r(code, counts=counts))


def test_compared_models_stay_readable_beside_a_huge_figure():
    result = ab.compare_models(load("BCI").sum())
    assert result.table.statistic.max() > 1e6 * result.table.statistic.min()
    least = result.table.statistic.min()
    assert f" {least:.2f} " in str(result)
    assert not re.search(r"e\+0[0-5]|\d{5}e", str(result) + result._repr_html_())
