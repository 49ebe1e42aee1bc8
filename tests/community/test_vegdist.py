import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist

from r_compat import assert_matches
from statmine import EstimateWarning, InputError
from statmine.community import decostand, vegdist, wisconsin
from statmine.community._vegdist import METHODS
from tests.community.meadows import DUNE, MITE, SOLVED, vegan

# Common and rare species, an absent one, equal sites, a subset, and a site that shares nothing.
SMALL = np.zeros((9, 16))
SMALL[:6, :12] = MITE.iloc[[0, 1, 20, 45, 60, 69], :12]
SMALL[6], SMALL[7, :3], SMALL[8, 13:] = SMALL[0], SMALL[1, :3], [1, 2, 7]


def rare_species(n_sites=40, width=600):
    draws = np.random.default_rng(5)
    counts = draws.geometric(0.2, (n_sites, width)) * (draws.random((n_sites, width)) < 0.04)
    counts[:, 0] = draws.integers(2, 900, n_sites)
    counts[-1] = counts[0]
    return counts


@pytest.mark.parametrize("binary", [False, True])
def test_every_index_matches_vegan(r, binary):
    skipped = {"mahalanobis", *(["morisita"] if binary else [])}
    methods = [method for method in METHODS if method not in skipped]
    code = """sapply(methods, simplify = FALSE, function(m)
        c(vegdist(x, m, binary = binary, pseudocount = 0.5)))"""
    theirs = vegan(r, code, x=SMALL, methods=methods, binary=binary)
    extra = {"aitchison": {"pseudocount": 0.5}}
    ours = {m: vegdist(SMALL, m, binary=binary, **extra.get(m, {})).condensed for m in methods}
    assert_matches(ours, theirs, SOLVED)


def test_indices_for_any_numbers_match_vegan(r):
    x = MITE.to_numpy()[:9, :3] - 4.5
    methods = ["euclidean", "manhattan", "gower", "mahalanobis", "chord"]
    theirs = vegan(r, "sapply(m, simplify = FALSE, function(m) c(vegdist(x, m)))", x=x, m=methods)
    assert_matches({method: vegdist(x, method).condensed for method in methods}, theirs, SOLVED)


def test_counts_give_vegans_last_bits_so_that_ranks_tie_alike(r):
    theirs = vegan(r, 'cbind(c(d), c(vegdist(dune, "jaccard")))')
    assert_array_equal(np.c_[vegdist(DUNE), vegdist(DUNE, "jaccard")], theirs)


def test_rare_species_match_scipy():
    counts = rare_species()
    x, logs = counts / 7, np.log(counts / 7 + 1)
    expected = {
        "bray": pdist(x, "braycurtis"),
        "euclidean": pdist(x),
        "manhattan": pdist(x, "cityblock"),
        "hellinger": pdist(np.sqrt(x / x.sum(axis=1, keepdims=True))),
        "aitchison": pdist(logs - logs.mean(axis=1, keepdims=True)),
    }
    for method, pairs in expected.items():
        extra = {"pseudocount": 1} if method == "aitchison" else {}
        assert_allclose(vegdist(sparse.coo_array(x), method, **extra), pairs, rtol=1e-11, atol=0)


def test_near_equal_sparse_rows_keep_their_digits():
    x = rare_species().astype(float)
    x[-1, 0] += 1e-7
    assert_allclose(vegdist(x, "euclidean"), pdist(x), rtol=1e-11)


def test_a_sparse_table_is_never_made_dense():
    narrow = sparse.coo_array(rare_species())
    wide = sparse.csr_array((narrow.data, (narrow.row, narrow.col * 5000)), (40, 3_000_000))
    assert_array_equal(vegdist(wide), vegdist(narrow))
    assert decostand(wide, "hellinger").nnz == narrow.nnz


def test_sparse_tables_of_pandas_keep_their_form_and_labels():
    table = DUNE.astype(pd.SparseDtype(float, 0))
    assert_array_equal(vegdist(table), vegdist(DUNE))
    found = wisconsin(table)
    assert set(found.dtypes) == {pd.SparseDtype(float, 0)}
    pd.testing.assert_frame_equal(found.sparse.to_dense(), wisconsin(DUNE))


def test_repeated_and_zero_cells_of_a_sparse_table_are_read_as_scipy_does():
    x = sparse.csc_array(([1.0, 2, 0, 4, 5], [1, 1, 0, 1, 0], [0, 3, 5]), (2, 2))
    assert vegdist(x, binary=True).condensed == pytest.approx([1 / 3])
    assert x.nnz == 5


@pytest.mark.parametrize("margin", ["sites", "species"])
def test_standardizations_match_vegan(r, margin):
    x = SMALL[:6, :5]
    methods = ["total", "max", "frequency", "normalize", "range", "rank", "rrank", "standardize"]
    methods += ["hellinger", "chi.square", "clr", "alr"]
    code = """sapply(methods, simplify = FALSE, function(m) {
        found <- bare(decostand(x, m, MARGIN = margin, pseudocount = 1))
        if (m == "chi.square" && margin == 2) t(found) else found })"""
    theirs = vegan(r, code, x=x, methods=methods, margin=1 + (margin == "species"))
    ours = {
        m: decostand(x, m, margin=margin, pseudocount=1 if m.endswith("lr") else None).to_numpy()
        for m in methods
    }
    assert_matches(ours, theirs)


def test_transformations_match_vegan(r):
    code = """lapply(list(decostand(x, "pa"), decostand(x, "log", logbase = 10), wisconsin(x),
        decostand(x / 3, "log"), decostand(x + 1, "alr", reference = 3), decostand(x - 3, "range")),
        bare)"""
    x = SMALL[:4, :5]
    with pytest.warns(EstimateWarning, match="divided by its least value"):
        fractions = decostand(x / 3, "log")
    ours = [decostand(x, "pa"), decostand(x, "log", logbase=10), wisconsin(x), fractions]
    ours += [decostand(x + 1, "alr", reference=2), decostand(x - 3, "range")]
    assert_matches([table.to_numpy() for table in ours], vegan(r, code, x=x))


def test_an_absent_species_stays_absent_where_vegan_loses_the_whole_table(r):
    x = np.array([[1.0, 0, 4], [2, 0, 1]])
    assert np.isnan(vegan(r, "bare(wisconsin(x))", x=x)).all()
    assert_allclose(wisconsin(x), [[1 / 3, 0, 2 / 3], [0.8, 0, 0.2]])


def test_an_empty_site_is_refused_where_vegan_gives_a_number(r):
    x = pd.DataFrame([[1, 2], [0, 0], [3, 1]], ["a", "b", "c"])
    assert vegan(r, "c(vegdist(x))", x=x)[0] == 1
    with pytest.raises(InputError, match="no species in row 'b'"):
        vegdist(x)
    with pytest.warns(EstimateWarning, match="no species in row 'b'"):
        assert not decostand(x, "hellinger").loc["b"].any()


@pytest.mark.parametrize(
    ("value", "method", "message"),
    [
        (-1, "bray", "negative for species 'Bellpere' in row 3"),
        (np.nan, "euclidean", "missing for species 'Bellpere' in row 3"),
        (np.inf, "horn", "infinite"),
        (0.5, "chao", "fractional for species 'Bellpere'"),
        (1, "aitchison", "Give a `pseudocount`"),
        (1, "robust.aitchison", "matrix completion"),
        (1, "mahalanobis", "say nothing"),
    ],
)
def test_bad_cells_are_named(value, method, message):
    x = DUNE.astype(float)
    x.loc[3, "Bellpere"] = value
    with pytest.raises(InputError, match=message):
        vegdist(x, method)


def test_too_many_sites_are_refused_at_once():
    with pytest.raises(InputError, match=r"1,000,000 rows need .* GB"):
        vegdist(sparse.csc_array(np.ones((1_000_000, 1))))


def test_options_that_cannot_apply_are_refused():
    for options in ({"logbase": 3}, {"pseudocount": 1}, {"reference": "Achimill"}):
        with pytest.raises(InputError, match="does not apply"):
            decostand(DUNE, "total", **options)
    with pytest.raises(InputError, match="applies only"):
        vegdist(DUNE, pseudocount=1)
