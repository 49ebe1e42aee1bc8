import math

import numpy as np
import pandas as pd
import pingouin
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import descriptive as ds
from statmine.datasets import load
from tests.descriptive.vectors import CLOSE, NEAR_ZERO_TOO

METHODS = ["pearson", "spearman", "kendall"]
USES = ["everything", "complete.obs", "na.or.complete", "pairwise.complete.obs"]


@pytest.mark.parametrize("use", USES)
def test_matrices_match_r(r, use):
    data = load("airquality")
    assert_matches(ds.cov(data, use=use), r("cov(airquality, use = use)", use=use), CLOSE)
    for method in METHODS:
        theirs = r("cor(airquality, use = use, method = method)", method=method)
        assert_matches(ds.cor(data, use=use, method=method), theirs, CLOSE)
        theirs = r("cor(airquality[1:2], airquality[3:5], use = use, method = method)")
        assert_matches(
            ds.cor(data.iloc[:, :2], data.iloc[:, 2:5], use=use, method=method), theirs, CLOSE
        )


@pytest.mark.filterwarnings("ignore::statmine.EstimateWarning")
@pytest.mark.parametrize("use", ["everything", "pairwise.complete.obs"])
def test_awkward_columns_match_r(r, use):
    nan = np.nan
    data = pd.DataFrame(
        {
            "plain": [1, 2, 4, 8, 3, 9],
            "constant": [0.1] * 6,
            "far": [1e9, 1, 2, 5, nan, 3],
            "gap": [nan, 3, 1, 7, 2, 2],
            "apart": [1, nan, nan, nan, 2, nan],
            "infinite": [np.inf, 1, 3, 2, 5, 9],
            "none": [nan] * 6,
        }
    )
    assert_matches(ds.cov(data, use=use), r("cov(d, use = use)", d=data, use=use), CLOSE)
    for method in METHODS:
        theirs = r("suppressWarnings(cor(d, use = use, method = method))", method=method)
        assert_matches(ds.cor(data, use=use, method=method), theirs, NEAR_ZERO_TOO)


@pytest.mark.parametrize("size", [1e200, 1e-200])
@pytest.mark.parametrize("use", ["everything", "pairwise"])
def test_extreme_magnitudes(size, use):
    x, y = np.array([1, 2, 3, 4.0]), np.array([1, 1, 2, 2.0])
    assert ds.cor(x * size, y * size, use=use) == pytest.approx(math.sqrt(0.8), rel=1e-14)
    assert ds.cov(x * size, y / size, use=use) == pytest.approx(2 / 3, rel=1e-14)


def test_a_constant_is_named():
    with pytest.warns(EstimateWarning, match="no variation in 'y'"):
        assert math.isnan(ds.cor([1, 2, 3], [0.1, 0.1, 0.1]))


@pytest.mark.parametrize("alternative", ["two.sided", "less", "greater"])
@pytest.mark.parametrize("method", METHODS)
def test_tests_match_r(r, method, alternative):
    random = np.random.default_rng(1)
    sizes = [5, 6, 8, 9, 10, 11, 25, 49, 50, 120, 1290, 1291]
    pairs = [random.random((2, n)) for n in sizes]
    pairs += [np.floor(4 * pair) for pair in pairs[2:-2]]
    code = """group <- rep(seq_along(n), n)
        t(mapply(function(x, y) {
            test <- suppressWarnings(cor.test(x, y, alternative, method, conf.level = 0.9))
            unname(c(test$estimate, test$statistic, test$p.value, test$conf.int)) },
            split(x, group), split(y, group), USE.NAMES = FALSE))"""
    x, y = np.hstack(pairs)
    n = np.array([pair.shape[1] for pair in pairs])
    theirs = r(code, x=x, y=y, n=n, method=method, alternative=alternative)
    options = {"method": method, "alternative": alternative}
    options |= {"conf_level": 0.9}
    ours = pd.concat([ds.cor_test(*pair, **options) for pair in pairs])
    columns = ["estimate", "statistic", "p_value", "conf_low", "conf_high"][: theirs.shape[1]]
    assert_matches(ours[columns].to_numpy(), theirs, NEAR_ZERO_TOO)


@pytest.mark.parametrize("method", ["kendall", "spearman"])
def test_exact_and_continuity_match_r(r, method):
    random = np.random.default_rng(2)
    code = """sapply(c("two.sided", "less", "greater"), function(side)
        cor.test(x, y, side, method, exact, continuity = TRUE)$p.value, USE.NAMES = FALSE)"""
    for n, exact in [(4, True), (50, True), (51, True), (170, True), (8, False), (60, False)]:
        x, y = random.random((2, n)) if exact else random.integers(9, size=(2, n))
        options = {"method": method, "exact": exact}
        ours = [
            ds.cor_test(x, y, alternative=side, continuity=True, **options).p_value.item()
            for side in ("two.sided", "less", "greater")
        ]
        assert_matches(ours, r(code, x=x, y=y, **options), CLOSE)


def test_kendall_is_exact_where_r_overflows_or_cancels(r):
    from scipy.stats import kendalltau

    x, y = np.random.default_rng(3).random((2, 300))
    assert math.isnan(r("cor.test(x, y, method = 'k', exact = TRUE)$p.value", x=x, y=y))
    ours = ds.cor_test(x, y, method="kendall", exact=True).p_value.item()
    assert ours == pytest.approx(kendalltau(x, y, method="exact").pvalue, rel=1e-10)
    assert r("cor.test(1:60, c(2, 1, 3:60), method = 'k', exact = TRUE)$p.value") > 1e-17
    ours = ds.cor_test(range(60), [1, 0, *range(2, 60)], method="kendall", exact=True)
    assert ours.p_value.item() * math.factorial(60) == pytest.approx(2 * 60, rel=1e-12)


def test_no_option_is_silently_ignored():
    x, tied, long = [1, 2, 3, 4], [1, 1, 2, 3], np.arange(2001)
    for method, a, b in [("kendall", x, tied), ("spearman", x, tied), ("spearman", long, long)]:
        with pytest.warns(EstimateWarning, match="only an approximate p-value for 1 of 1"):
            ours = ds.cor_test(a, b, method=method, exact=True)
        assert ours.equals(ds.cor_test(a, b, method=method, exact=False))
    for options, message in [
        ({"method": "kendall", "exact": True}, "up to 2,000 rows"),
        ({"exact": False}, "`exact` applies to"),
        ({"continuity": True}, "`continuity` applies to"),
    ]:
        with pytest.raises(InputError, match=message):
            ds.cor_test(long, long, **options)


def test_spearman_p_value_is_never_zero(r):
    assert r("cor.test(1:10, 1:10, method = 'spearman')$p.value") == 0
    ours = ds.cor_test(range(10), range(10), method="spearman").p_value.item()
    assert ours == pytest.approx(2 / math.factorial(10))


@pytest.mark.parametrize("adjust", ["holm", "hochberg", "hommel", "bonferroni", "BH", "BY"])
def test_table_of_tests_matches_r(r, adjust):
    code = """p <- combn(airquality, 2, function(d) cor.test(d[[1]], d[[2]])$p.value)
        cbind(c(p), p.adjust(p, adjust))"""
    ours = ds.cor_test(load("airquality"), adjust=adjust)
    assert_matches(ours[["p_value", "p_adjusted"]].to_numpy(), r(code, adjust=adjust), CLOSE)
    assert ours.loc[0, ["x", "y", "n_obs", "n_missing"]].tolist() == ["Ozone", "Solar.R", 111, 42]


@pytest.mark.parametrize("method", METHODS)
def test_table_of_tests_matches_pingouin(method):
    data = load("airquality")
    theirs = pingouin.pairwise_corr(data, method=method, padjust="holm")
    theirs.columns = theirs.columns.str.replace("-", "_")
    ours = ds.cor_test(data, method=method, adjust="holm")
    assert (
        ours[["x", "y", "n_obs"]].to_numpy().tolist() == theirs[["X", "Y", "n"]].to_numpy().tolist()
    )
    tails = Tolerance(rtol=1e-10, why="pingouin's p-values come by another route")
    columns = ["estimate", "p_value", "p_adjusted"]
    assert_matches(ours[columns].to_numpy(), theirs[["r", "p_unc", "p_corr"]].to_numpy(), tails)


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("share", [0.1, 0.7])
def test_sparse_tied_pairs_match_r(r, method, share):
    """Many pairs share no row, or are constant on those that they share."""
    random = np.random.default_rng(4)
    values = random.integers(0, 4, (25, 14)) + 1e6 * (np.arange(14) % 2)
    x = pd.DataFrame(np.where(random.random(values.shape) < share, np.nan, values)).add_prefix("v")
    expected = r("suppressWarnings(cor(x, use = 'pairwise', method = m))", x=x, m=method)
    assert_matches(ds.cor(x, use="pairwise", method=method), expected)
    assert_matches(ds.cor(x.iloc[:, :3], x, use="pairwise", method=method), expected.iloc[:3])
