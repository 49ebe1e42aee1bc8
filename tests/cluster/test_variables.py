import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import linkage

from r_compat import assert_matches
from statmine import InputError
from statmine.cluster import affinity, cluster_variables, compare_dendrograms
from statmine.correlation import hetcor
from statmine.datasets import load
from tests.cluster.samples import AIR, CARS, IRIS

AFFINITY = """
pair <- function(a, b) {
  both <- !is.na(a + b)
  sum(sqrt(prop.table(a[both]) * prop.table(b[both])))
}
affinity <- function(x) sapply(x, function(a) sapply(x, pair, a))
"""


def test_affinity_follows_its_definition(r):
    expected = r(f"{AFFINITY} list(affinity(na.omit(x)), affinity(x))", x=AIR)
    assert_matches([affinity(AIR), affinity(AIR, use="pairwise")], expected)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_affinity_is_a_gram_matrix_that_ignores_units(seed):
    rng = np.random.default_rng(seed)
    values = rng.gamma(0.5, size=(12, 4))
    matrix = affinity(values)
    assert_allclose(affinity(values * rng.uniform(0.1, 100, 4)), matrix)
    assert np.linalg.eigvalsh(matrix)[0] > -1e-12


@pytest.mark.parametrize("method", ["average", "single", "complete", "mcquitty"])
@pytest.mark.parametrize("similarity", ["affinity", "pearson", "spearman", "kendall"])
def test_trees_match_hclust(r, similarity, method):
    code = f"""{AFFINITY} s <- if (kind == "affinity") affinity(x) else cor(x, method = kind)
    tree <- hclust(as.dist(1 - s), method)
    list(1 - as.matrix(cophenetic(tree)), unname(cutree(tree, 1:11)) - 1)"""
    tree = cluster_variables(CARS, similarity=similarity, method=method)
    cuts = np.transpose([tree.cut(k) for k in range(1, 12)])
    assert_matches([tree.ultrametric, cuts], r(code, x=CARS, kind=similarity, method=method))


@pytest.mark.parametrize("use", ["complete", "pairwise"])
def test_correlations_with_gaps_match_r(r, use):
    ours = cluster_variables(AIR, similarity="spearman", use=use).similarity
    assert_matches(ours, r("cor(x, method = 'spearman', use = use)", x=AIR, use=use))


def test_comparison_matches_r_and_pairs_variables_by_name(r):
    code = f"""{AFFINITY} heights <- function(m) cophenetic(hclust(as.dist(1 - affinity(x)), m))
    cor(heights("single"), heights("complete"), method = "spearman")"""
    single, expected = cluster_variables(CARS, method="single"), r(code, x=CARS)
    reversed_columns = cluster_variables(CARS.iloc[:, ::-1], method="complete")
    assert_matches(compare_dendrograms(single, reversed_columns), expected)
    plain = cluster_variables(CARS, method="complete").linkage
    assert_matches(compare_dendrograms(single.linkage, plain), expected)


def test_polychoric_correlations_recover_the_scales_of_a_questionnaire():
    items = load("bfi").iloc[:, 5:20]
    tree = cluster_variables(items, similarity="polychoric", absolute=True)
    assert tree.cut(3).tolist() == np.repeat(range(3), 5).tolist()
    fit = hetcor(items)
    assert_allclose(cluster_variables(fit, absolute=True).linkage, tree.linkage)
    assert_allclose(cluster_variables(fit.raw.abs(), similarity="given").linkage, tree.linkage)


def test_the_dendrogram_shows_names_as_text():
    ax = cluster_variables(IRIS.set_axis(["$a_$", "b", "c", "d"], axis=1)).plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert len(ax.lines) == 3
    assert r"\$a_\$" in [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (IRIS.assign(z=[-1] + [1] * 149), {}, "column 'z' is negative in row 0"),
        (IRIS.assign(z=0), {}, "'z' has no positive value"),
        (IRIS.assign(z=np.nan), {}, "Every value of 'z'"),
        (IRIS.assign(z=2), {"similarity": "pearson"}, "'z' does not vary"),
        (IRIS.iloc[:, :1], {}, "at least 2 columns"),
        (IRIS, {"similarity": "given"}, "square and symmetric"),
        (IRIS.cov(), {"similarity": "given"}, "at most 1"),
        (pd.DataFrame({"a": [1, None], "b": [None, 1]}), {}, "fewer than 2 complete"),
        (pd.DataFrame({"a": [1, None], "b": [None, 1]}), {"use": "pairwise"}, "'a' and 'b' share"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(InputError, match=message):
        cluster_variables(data, **options)


def test_trees_that_cannot_be_compared_are_refused():
    tree, pair = cluster_variables(IRIS), cluster_variables(IRIS.iloc[:, :2])
    for trees, message in [
        ((tree, pair), "Only one of the trees has 'Petal.Length'"),
        ((tree, linkage(CARS)), "different numbers of leaves"),
        ((pair, pair), "one level"),
        ((tree, IRIS), "`other` must come from"),
    ]:
        with pytest.raises(InputError, match=message):
            compare_dendrograms(*trees)


def test_dropped_rows_are_counted():
    tree = cluster_variables(load("airquality"), similarity="pearson")
    assert (tree.n_obs, tree.n_dropped) == (111, 42)
    assert "42 observation(s) deleted" in repr(tree)
    assert "42 observation(s) deleted" in tree._repr_html_()
    assert cluster_variables(load("airquality"), use="pairwise").n_obs == 153
