"""Kernels, bandwidths, centring and the other options of base R's statistics."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import descriptive as ds
from statmine.datasets import load

pytestmark = pytest.mark.filterwarnings("ignore::r_compat.RWarning")
SEARCHED = Tolerance(rtol=1e-6, why="R leaves out the kernel's far tails")
KERNELS = ["epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine"]
RULES = ["nrd0", "nrd", "ucv", "bcv", "SJ", "SJ-dpi"]


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels(r, kernel):
    x = load("iris")["Petal.Length"]
    ours = ds.density(x, kernel=kernel, n=30)
    assert_matches(ours.y, r("density(x, kernel = k, n = 30)$y", x=x, k=kernel))
    alone = ds.density([0], bw=2, kernel=kernel, n=8192)
    moments = [np.trapezoid(alone.y * alone.x**power, alone.x) for power in (0, 2)]
    assert moments == pytest.approx([1, 4], rel=2e-3)


@pytest.mark.filterwarnings("ignore:Cross-validation ended")
@pytest.mark.parametrize("name", ["iris", "mtcars", "juraset", "airquality"])
def test_bandwidth_rules(r, name):
    table = load(name).select_dtypes("number").dropna()
    table = table.loc[:, table.nunique() > 10]
    ours = [[ds.bandwidth(x, rule) for _, x in table.items()] for rule in RULES]
    code = "unname(sapply(d, function(x) sapply(rules, function(b) density(x, bw = b)$bw)))"
    assert_matches(np.array(ours), r(code, d=table, rules=RULES), SEARCHED)


@pytest.mark.parametrize("factor", [2.0**-600, 2.0**600])
def test_bandwidths_follow_the_scale(factor):
    x = np.random.default_rng(1).gamma(2, size=200)
    for rule in ("SJ", "sj-dpi", "ucv"):
        assert ds.density(x * factor, bw=rule).bw / factor == pytest.approx(ds.bandwidth(x, rule))


def test_a_search_that_ends_at_its_limit_warns():
    with pytest.warns(EstimateWarning, match="limit"):
        ds.bandwidth(np.repeat([1, 2, 3, 4], 50), "ucv")


@pytest.mark.parametrize("weights", [[1, 2, 3, 4], [0.1, 0.2, 0.3, 0.4], [0.1, 0.1, 0.1, 0.1]])
def test_subdensity_takes_weights_as_r_does(r, weights):
    x = [1, 2.5, np.nan, 4]
    theirs = r("density(x, weights = w, bw = 1, n = 9, na.rm = TRUE)$y", x=x, w=weights)
    ours = ds.density(x, weights=weights, subdensity=True, bw=1, n=9, na_rm=True)
    assert_matches(ours.y, theirs)


@pytest.mark.parametrize("center", [True, False, [40.0, 1, 0]])
@pytest.mark.parametrize("scale", [True, False, [2.0, 1, -4]])
def test_scale(r, center, scale):
    table = load("airquality").iloc[:8, :3]
    theirs = r("unname(scale(d, a, b))", d=table, a=center, b=scale)
    assert_matches(ds.scale(table, center=center, scale=scale).to_numpy(), theirs)


def test_scale_matches_centres_by_name():
    table = load("mtcars")
    ours = ds.scale(table[["wt", "mpg"]], center=table.mean(), scale=table.std().to_dict())
    assert_matches(ours, ds.scale(table)[["wt", "mpg"]])


@pytest.mark.parametrize("x", [[1, 2, 4, 10], [3.5, np.nan, 1, 9, 2, 8, 7], [5], [1, np.inf, 2, 3]])
def test_median_var_and_one_sided_mad(r, x):
    code = """sapply(c(FALSE, TRUE), function(rm) c(median(x, na.rm = rm), var(x, na.rm = rm),
        mad(x, na.rm = TRUE, low = TRUE), mad(x, na.rm = TRUE, high = TRUE)))"""
    ours = [
        [ds.median(x, na_rm=rm), ds.var(x, na_rm=rm)]
        + [ds.mad(x, na_rm=True, **{side: True}) for side in ("low", "high")]
        for rm in (False, True)
    ]
    assert_matches(np.array(ours).T, r(code, x=x))


@pytest.mark.parametrize("method", ["spearman", "kendall"])
@pytest.mark.parametrize("use", ["everything", "complete"])
def test_rank_covariances(r, method, use):
    table = load("airquality").iloc[:31, :5]  # with ties, gaps and a constant month
    theirs = r("cov(d, method = m, use = u)", d=table, m=method, u=use)
    assert_matches(ds.cov(table, method=method, use=use), theirs)
    assert_matches(ds.var(table, na_rm=True), r("var(d, na.rm = TRUE)"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ds.mad([1, 2], low=True, high=True), "Choose one"),
        (lambda: ds.cov([1, 2], [2, 1], method="kendall", use="pairwise"), "common rows"),
        (lambda: ds.scale(load("mtcars"), center=0), "11 column"),
        (lambda: ds.scale(load("mtcars"), center=pd.Series({"wt": 1})), "no value for"),
        (lambda: ds.scale([1, 2], scale="FALSE"), "True, False"),
        (lambda: ds.density([1, 2], subdensity=True), "none were given"),
        (lambda: ds.density([1, 2], kernel="box"), "rectangular"),
        (lambda: ds.density([1] * 20 + [2], bw="SJ"), "too tied"),
        (lambda: ds.bandwidth([1, 1], "ucv"), "too tied"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("samples", [[[1, 2, 9], [4, 6]], {"a": [1, 2, 9], "b": [4, 6]}])
def test_samples_of_unequal_lengths_each_get_a_box(samples):
    ax = ds.boxplot(samples, Figure().subplots())
    assert [line.get_ydata()[0] for line in ax.lines if line.get_linewidth() == 2.5] == [2, 5]
