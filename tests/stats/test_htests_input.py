"""Missing values are counted, and bad input is named."""

import numpy as np
import pandas as pd
import pytest

from statmine import EstimateWarning, InputError, stats
from statmine.datasets import load

AIR, IRIS = load("airquality"), load("iris")
X, Y, SQUARE, WIDE = [1, 2, 4, 8], [3, 5, 6, 9], [[10, 20], [30, 15]], [[9, 20, 30], [30, 15, 9]]
GAPS = pd.DataFrame({"y": [1, 2, None, None, 5, 7], "g": list("aabbcc")})


@pytest.mark.parametrize(
    ("call", "n_obs", "n_missing"),
    [
        (lambda: stats.t_test(AIR.Ozone, AIR["Solar.R"]), 262, 44),
        (lambda: stats.wilcox_test(AIR.Ozone, AIR["Solar.R"], paired=True), 111, 42),
        (lambda: stats.t_test("Ozone ~ Month", data=AIR, subset=AIR.Month < 7), 35, 26),
        (lambda: stats.kruskal_test("Wind ~ I(Ozone > 50)", AIR), 116, 37),
        (lambda: stats.friedman_test(AIR[["Ozone", "Temp", "Wind"]]), 116, 37),
        (lambda: stats.t_test("Wind ~ 1", AIR, subset="Ozone > 0"), 116, 37),
        (lambda: stats.shapiro_test(AIR.Ozone), 116, 37),
        (lambda: stats.fisher_test(AIR.Ozone // 100, AIR.Month), 116, 37),
        (lambda: stats.fisher_test(stats.table(AIR.Ozone // 100, AIR.Month)), 116, 37),
        (lambda: stats.pairwise_t_test("Ozone ~ Month", AIR), 116, 37),
        (lambda: stats.prop_test([20, None, 30], [50, 9, 50]), 100, 1),
    ],
)
def test_rows_left_out_are_counted_and_shown(call, n_obs, n_missing):
    result = call()
    assert isinstance(result, stats.HTest)
    assert (result.n_obs, result.n_missing) == (n_obs, n_missing)
    for shown in (repr(result), result._repr_html_()):
        assert shown.count(f"{n_missing} observation") == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.t_test("Ozone ~ Mnth", AIR), "no column 'Mnth'. Did you mean 'Month'"),
        (lambda: stats.t_test("Ozone ~ Month"), "needs one table"),
        (lambda: stats.t_test("Ozone ~ Month", AIR), "two groups, but .* has '5', '6'"),
        (lambda: stats.t_test("Ozone ~ Month + Day", AIR), "form 'response ~ group'"),
        (lambda: stats.t_test("y ~ g", GAPS[:4]), "only 'a' has values. There are none in 'b'"),
        (lambda: stats.t_test("y ~ g", GAPS.dropna()[1:]), "group 'a' has 1 value"),
        (lambda: stats.t_test("Ozone ~ Month", AIR, paired=True), "Pair.before, after"),
        (lambda: stats.t_test("Species ~ 1", IRIS), "must be numeric"),
        (lambda: stats.t_test(X, []), "`y` has 0 values"),
        (lambda: stats.t_test(X, paired=True), "needs `y`"),
        (lambda: stats.t_test(X, Y[:3], paired=True), "`y` has 3 rows"),
        (lambda: stats.t_test([0.1] * 3), "do not vary"),
        (lambda: stats.t_test([1, np.inf]), "infinite in row 1"),
        (lambda: stats.t_test(X, var_equal=True), "`var_equal` does not apply"),
        (lambda: stats.t_test(X, subset="x > 1"), "`subset` does not apply"),
        (lambda: stats.t_test(X, alternative="both"), "`alternative` is 'both'"),
        (lambda: stats.t_test(X, conf_level=95), "`conf_level` is 95"),
        (lambda: stats.var_test(X), "compares two samples"),
        (lambda: stats.wilcox_test(X, conf_level=0.9), "without `conf_int=True`"),
        (lambda: stats.wilcox_test(range(1, 1002), exact=True), "up to 1,000"),
        (lambda: stats.wilcox_test([1, np.inf], conf_int=True), "finite values"),
        (lambda: stats.kruskal_test({"a": X, "b": []}), "Group 'b' has no values"),
        (
            lambda: stats.kruskal_test([pd.Categorical(v, ordered=True) for v in (X, Y)]),
            "ordered levels",
        ),
        (lambda: stats.wilcox_test("alcgp ~ I(ncases > 0)", load("esoph")), "must be numeric"),
        (lambda: stats.kruskal_test(X), "Give its groups"),
        (lambda: stats.kruskal_test(np.eye(3)), "its rows or its columns"),
        (lambda: stats.kruskal_test([[1, 1], [1]]), "are tied"),
        (lambda: stats.oneway_test({"a": X, "b": [2, 2]}), "Group 'b' has equal values"),
        (lambda: stats.bartlett_test({"a": X, "b": [2]}), "Group 'b' has one value"),
        (lambda: stats.friedman_test("Wind ~ Month | Day", AIR), "not so in block 31"),
        (lambda: stats.friedman_test("Wind ~ Month", AIR), "y ~ group . block"),
        (lambda: stats.friedman_test(X, [1, 1, 2, 2], [1, 1, 2, 2]), "block 1 and 2"),
        (lambda: stats.shapiro_test(range(5001)), "up to 5,000"),
        (lambda: stats.shapiro_test([1, 1, 1]), "are equal"),
        (lambda: stats.ks_test(X), "Give two samples"),
        (lambda: stats.ks_test(X, "norm"), "must be one of 'pbeta'"),
        (lambda: stats.ks_test(X, "pnorm", scale=2), "are mean, sd"),
        (lambda: stats.ks_test(X, "pnorm", 0, -1), "Check its parameters"),
        (lambda: stats.ks_test(X, lambda q: np.exp(-q)), "not a density"),
        (lambda: stats.ks_test(X, Y, paired=True), "`paired` does not apply"),
        (lambda: stats.chisq_test(AIR[["Month", "Day"]]), "counts or observations"),
        (lambda: stats.chisq_test(IRIS.Species), "holds categories"),
        (lambda: stats.chisq_test(pd.crosstab(X, Y, margins=True)), "ends in the sums"),
        (lambda: stats.chisq_test(stats.table(X, Y).proportions()), "without sums or shares"),
        (lambda: stats.chisq_test([[1, 0], [2, 0]]), "no counts in column 1"),
        (lambda: stats.chisq_test(X, [1, 1, 1, 1]), "`y` has only 1"),
        (lambda: stats.chisq_test(X, p=Y), "sums to 23"),
        (lambda: stats.chisq_test({"a": 9, "b": 9}, p={"a": 0.5, "c": 0.5}), "same labels"),
        (lambda: stats.chisq_test(SQUARE, p=X), "`p` does not apply"),
        (lambda: stats.chisq_test(SQUARE, seed=1), "`seed` does not apply"),
        (lambda: stats.chisq_test([-1, 3]), "from 0 to"),
        (lambda: stats.fisher_test([[1.5, 2], [3, 4]]), "whole numbers, not 1.5"),
        (lambda: stats.fisher_test(X), "at least 2 × 2"),
        (lambda: stats.fisher_test(WIDE, alternative="less"), "larger than 2 × 2"),
        (lambda: stats.fisher_test(np.eye(9) * 50 + 40), "9 × 9 table .*simulate_p_value"),
        (lambda: stats.mcnemar_test(WIDE), "is 2 × 3"),
        (lambda: stats.binom_test(7, 5), "above its trials"),
        (lambda: stats.binom_test(0.4, 5), "whole numbers"),
        (lambda: stats.binom_test(3), "Give the trials"),
        (lambda: stats.prop_test([1, 0], [5, 0]), "Group 1 has no trials"),
        (lambda: stats.prop_test(X, [9] * 4, alternative="less"), "several degrees"),
        (lambda: stats.prop_test([0, 0], [9, 9]), "same outcome"),
        (
            lambda: stats.pairwise_t_test("Wind ~ Month", AIR, paired=True),
            "'6' and '9' have a size",
        ),
        (lambda: stats.pairwise_t_test([X, Y], paired=True, pool_sd=True), "`pool_sd` does not"),
        (lambda: stats.pairwise_wilcox_test(range(4000), range(4000)), "limit is 3,000"),
        (lambda: stats.p_adjust([0.1], "sidak"), "'sidak' is no adjustment"),
        (lambda: stats.p_adjust([0.1, 5]), "holds 5.0"),
        (lambda: stats.p_adjust([0.1, 0.2], n=1), "at least 2"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.kruskal_test("y ~ g", GAPS), "missing in group 'b'"),
        (lambda: stats.wilcox_test(X, X, exact=True), "no exact test"),
        (lambda: stats.wilcox_test([0, 0], conf_int=True), "there is no test"),
        (lambda: stats.ks_test([1, 1, 2], "pnorm"), "has ties"),
        (lambda: stats.chisq_test([[1, 2], [3, 4]]), "a cell expects 1.2"),
        (lambda: stats.mcnemar_test([[4, 0], [0, 4]]), "between 0 and 1"),
        (lambda: stats.pairwise_t_test([X, [1, 1], [2, 2]], pool_sd=False), "'3 against 2'"),
    ],
)
def test_warnings(call, message):
    with pytest.warns(EstimateWarning, match=message):
        call()


def test_unused_levels_are_no_groups():
    two = IRIS[IRIS.Species != "setosa"]
    assert (
        stats.t_test("Sepal.Width ~ Species", two).estimate.index[0] == "mean in group versicolor"
    )
    assert stats.chisq_test(two.Species, two["Sepal.Width"] > 2.9).observed.shape == (2, 2)


def test_tidy_tables():
    test = stats.t_test(X, Y)
    row = test.to_frame().iloc[0]
    assert row[["estimate1", "estimate2", "n_obs"]].tolist() == [3.75, 5.75, 8]
    assert row[["df", "conf_low", "conf_high"]].tolist() == [test.parameter, *test.conf_int]
    tests = stats.pairwise_t_test("Wind ~ Month", AIR)
    pairs = tests.to_frame().set_index(["group1", "group2"]).p_value
    assert pairs.to_dict() == tests.p_value.stack().dropna().to_dict()
