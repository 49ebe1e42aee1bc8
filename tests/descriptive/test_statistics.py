import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from r_compat import EXACT, assert_matches
from statmine import descriptive as ds
from statmine.datasets import load
from tests.descriptive.vectors import BATCHES, CLOSE, NEAR_ZERO_TOO, in_r, vectors

PROBS = [0, 0.07, 0.1, 0.25, 0.29, 0.5, 0.7, 1]
TYPES = [1, 2, 3]


@pytest.mark.parametrize("batch", BATCHES)
def test_order_statistics_match_r(r, batch):
    xs = vectors(batch)
    body = f"""box <- boxplot.stats(x)
        c(sapply(1:9, function(type) quantile(x, c{tuple(PROBS)}, type = type, names = FALSE)),
          fivenum(x), IQR(x), mad(x), mad(x, 1), box$stats, box$conf, box$out)"""
    ours = []
    for x in xs:
        box = ds.boxplot_stats(x)
        parts = [ds.quantile(x, PROBS, type=type) for type in range(1, 10)]
        parts += [ds.fivenum(x), ds.iqr(x), ds.mad(x), ds.mad(x, center=1)]
        ours.append(np.hstack([*parts, box.stats, box.conf, box.out]))
    assert_matches(ours, in_r(r, body, xs), CLOSE)


@pytest.mark.parametrize("batch", BATCHES)
def test_moments_match_r_and_e1071(r, batch):
    xs = vectors(batch)
    body = """shape <- \\(f) sapply(1:3, \\(k) tryCatch(f(x, type = k), error = \\(e) NA))
        c(mean(x), mean(x, 0.29), mean(x, 0.5), weighted.mean(x, seq_along(x)), sd(x),
          shape(e1071::skewness), shape(e1071::kurtosis), scale(x)[1])"""
    theirs = np.array(in_r(r, body, xs))
    sized, shaped = [], []
    for x in xs:
        means = [ds.mean(x, trim=trim) for trim in (0, 0.29, 0.5)]
        sized.append([*means, ds.weighted_mean(x, np.arange(len(x)) + 1), ds.sd(x)])
        shapes = [f(x, type=type) for f in (ds.skewness, ds.kurtosis) for type in TYPES]
        shaped.append([*shapes, ds.scale(x)[0]])
    assert_matches(np.array(sized), theirs[:, :5], CLOSE)
    assert_matches(np.array(shaped), theirs[:, 5:], NEAR_ZERO_TOO)


@pytest.mark.parametrize("type", TYPES)
def test_step_quantiles_jump_where_rs_do(r, type):
    probs = np.arange(101) / 100
    code = "sapply(c(10, 20, 50, 100), function(n) quantile(1:n, p, type = type, names = FALSE))"
    ours = [ds.quantile(range(1, n + 1), probs, type=type).to_numpy() for n in (10, 20, 50, 100)]
    assert_matches(np.transpose(ours), r(code, p=probs, type=type), EXACT)


def test_infinite_values_and_labels_match_r(r):
    x, probs = np.array([1, 2, np.inf]), np.array([0.001, 1 / 3, 0.5, 0.75, 1])
    assert_matches(ds.quantile(x, probs), r("quantile(x, p)", x=x, p=probs), CLOSE)
    for x in ([1, 2, 3, 4, np.inf, np.nan, 50], [1, 2, np.inf, np.inf], [-np.inf, 1, 2, 3, 4]):
        box, theirs = ds.boxplot_stats(x), r("boxplot.stats(x)", x=np.array(x))
        assert_matches({name: getattr(box, name) for name in theirs}, theirs, CLOSE)


@pytest.mark.parametrize("name", ["airquality", "mtcars", "bfi"])
def test_describe_matches_psych(r, name):
    data = load(name).drop(columns=["gender", "education"], errors="ignore")
    code = "as.matrix(psych::describe({}))"
    numeric = data.astype(float).reset_index(drop=True)
    assert_matches(ds.describe(data), r(code.format("d"), d=numeric), CLOSE)
    ours = ds.describe(data, na_rm=False, trim=0.2, type=2, quant=[0.1, 0.75], iqr=True)
    options = "d, na.rm = FALSE, trim = 0.2, type = 2, quant = c(0.1, 0.75), IQR = TRUE"
    assert_matches(ours, r(code.format(options)), CLOSE)


@pytest.mark.parametrize("batch", BATCHES)
def test_describe_matches_psych_on_generated_vectors(r, batch):
    xs = vectors(batch)
    theirs = np.array(in_r(r, "as.numeric(psych::describe(x))", xs))
    ours = np.vstack([ds.describe(x) for x in xs])
    shape = [10, 11]
    assert_matches(np.delete(ours, shape, 1), np.delete(theirs, shape, 1), CLOSE)
    assert_matches(ours[:, shape], theirs[:, shape], NEAR_ZERO_TOO)


def test_describe_by_group_matches_psych(r):
    code = "lapply(psych::describeBy(iris[1:4], iris$Species), as.matrix)"
    ours = ds.describe(load("iris"), by="Species")
    assert_matches({name: ours.loc[name] for name in ours.index.levels[0]}, r(code), NEAR_ZERO_TOO)


def test_describe_by_several_columns_matches_pandas():
    data = load("bfi")[["age", "gender", "education"]]
    ours = ds.describe(data, by=["gender", "education"]).droplevel("variable")
    theirs = data.groupby(["gender", "education"], observed=True).age.agg(["count", "mean", "std"])
    assert ours.index.tolist() == theirs.index.tolist()
    assert_matches(ours[["n", "mean", "sd"]].to_numpy(), theirs.to_numpy(), CLOSE)


def test_text_is_not_averaged_and_logicals_are(r):
    data = pd.DataFrame(
        {"text": ["10", "9", "100", "9", "9"], "flag": [True, True, None, False, True]}
    )
    code = """d <- data.frame(text = c("10", "9", "100", "9", "9"),
            flag = c(TRUE, TRUE, NA, FALSE, TRUE))
        suppressWarnings(psych::describe(d))$mean"""
    assert_matches(r(code), [2.4, np.nan])
    assert_matches(ds.describe(data)[["n", "mean"]].to_numpy(), np.array([[5, np.nan], [4, 0.75]]))


def test_a_column_of_nothing_has_no_extremes(r):
    code = "unlist(suppressWarnings(psych::describe(data.frame(x = NA_real_)))[c('min', 'max')])"
    assert r(code).tolist() == [math.inf, -math.inf]
    assert ds.describe({"x": [np.nan]}).loc["x", "mean":].isna().all()


def test_extreme_magnitudes_where_r_overflows(r):
    x = np.array([1, 2, 3, 4, 10.0])
    code = """c(sd(x * 1e200), sd(x * 1e-200), e1071::skewness(x * 1e-120),
        fivenum(c(1e308, 1.5e308))[3], suppressWarnings(fivenum(c(1500000000L, 2000000000L))[3]))"""
    assert_matches(r(code, x=x), [np.inf, 0, np.nan, np.inf, np.nan])
    ours = [ds.sd(x * 1e200), ds.sd(x * 1e-200), ds.skewness(x * 1e-120)]
    ours += [ds.fivenum([1e308, 1.5e308])[2], ds.fivenum(np.int32([1.5e9, 2e9]))[2]]
    sd, skew = math.sqrt(12.5), stats.skew(x) * 0.8**1.5
    assert_matches(ours, [sd * 1e200, sd * 1e-200, skew, 1.25e308, 1.75e9], CLOSE)
    assert ds.mean(np.array([2**62, 2**62, 2**63 - 1])) == pytest.approx(2**64 / 3)


@given(st.lists(st.floats(-1e300, 1e300, allow_subnormal=False), min_size=2, max_size=30))
def test_mean_and_sd_match_exact_arithmetic(values):
    exact = [Fraction(value) for value in values]
    mean, size = sum(exact) / len(exact), max(map(abs, exact)) or 1
    variance = sum((value - mean) ** 2 for value in exact) / (len(exact) - 1)
    assert ds.mean(values) == pytest.approx(float(mean), rel=1e-15, abs=1e-25 * size + 1e-320)
    assert ds.sd(values) == pytest.approx(
        math.sqrt(variance / size**2) * size, rel=1e-14, abs=1e-320
    )


def test_long_columns_match_scipy_and_pingouin():
    x = np.random.default_rng(1).gamma(2, size=(50_001, 2))
    ours = ds.describe(x, type=1)
    assert_matches(ours["skew"], stats.skew(x), CLOSE)
    assert_matches(ours["kurtosis"], stats.kurtosis(x), CLOSE)
    assert_matches(ours["trimmed"], stats.trim_mean(x, 0.1), CLOSE)
    assert_matches(ours["mad"], 1.4826 * pingouin.mad(x, normalize=False), CLOSE)


@pytest.mark.parametrize("digits", [-2, -1, 0, 1, 2, 3, 6, 14, 20])
def test_rounding_matches_r_exactly(r, digits):
    random = np.random.default_rng(1)
    ties = (random.integers(-9999, 9999, 400) * 10 + 5) / np.repeat([1, 10, 100, 1e3, 1e4], 80)
    spread = random.random(200) * [float(f"1e{power}") for power in random.integers(0, 18, 200)]
    x = np.r_[ties, spread, 0, np.inf, -np.inf, np.nan, 0.15]
    assert_matches(ds.round(x, digits), r("round(x, digits)", x=x, digits=digits), EXACT)
    assert_matches(ds.signif(x, digits), r("signif(x, digits)"), EXACT)


def test_rounding_at_the_ends_of_the_range(r):
    x = np.array([1.23456e-305, 1.23456e-200, 1.23456e-15, 1.23456e200, 1.23456e308])
    assert_matches(ds.signif(x, 3), r("signif(x, 3)", x=x), CLOSE)
    assert (ds.signif(1e200, 1), r("signif(x, 1)", x=1e200)) == (1e200, 1.0000000000000005e200)
    r("NULL", x=x)
    for digits in (-400, -199, 202, 309, 400):
        assert_matches(ds.round(x, digits), r("round(x, digits)", digits=digits), CLOSE)
