"""From a laboratory's text, through the patterns of its zeros, to the models that replace them."""

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine import compositions as co

LIMITS = np.array([2, 1, 0, 0, 2, 0, 6, 1, 0.6, 1, 1, 0, 0, 632, 10])
SAME_STEPS = Tolerance(rtol=1e-10, why="the same iterations, and rounding")
CONVERGED = Tolerance(rtol=5e-4, why="both stop when no moment changes by 1e-4")
pytestmark = pytest.mark.filterwarnings("ignore::r_compat.RWarning")


@pytest.fixture
def paloma(r):
    return r("data(LPdata, package = 'zCompositions'); LPdata").reset_index(drop=True)


@pytest.fixture
def gappy(r):
    return (
        r("data(LPdataZM, package = 'zCompositions'); LPdataZM")
        .reset_index(drop=True)
        .astype(float)
    )


def filled(r, call, x, **inputs):
    """What R puts in the gaps."""
    code = f"capture.output(v <- zCompositions::{call}); as.matrix(v)[is.na(x) | x == 0]"
    return r(code, x=x, **inputs)


def in_gaps(ours, x):
    return np.asarray(ours).T[~(np.asarray(x).T > 0)]


def test_text_becomes_values_and_limits():
    lab = co.censored(
        {
            "Cd": ["<0,5", " 1,25", "n.d.", "≤ 2e-1", "lost"],
            "Zn": [-3, 7, 8, -999, 9],
            "Pb": [">100", "4", "5", None, "6"],
        },
        decimal=",",
        na_values=["lost", -999],
        negative=True,
        above="limit",
    )
    n = np.nan
    values = [[0, 1.25, 0, 0, n], [0, 7, 8, n, 9], [100, 4, 5, n, 6]]
    assert_matches(lab.values.to_numpy().T, np.array(values))
    assert_matches(lab.limits.to_numpy().T, np.array([[0.5, n, n, 0.2, n], [3, *[n] * 4], [n] * 5]))
    assert lab.to_frame().censored.tolist() == [3, 1, 0]


@pytest.mark.parametrize(
    ("entry", "options", "message"),
    [
        (">9", {}, "`above`"),
        ("1,5", {}, "'1,5' in row 1"),
        ("1.500", {"decimal": ","}, "'1.500'"),
        ("-2", {}, "negative=True"),
        ("<0", {}, "'<0'"),
    ],
)
def test_text_is_never_guessed_at(entry, options, message):
    with pytest.raises(InputError, match=message):
        co.censored({"Cd": ["<1", entry]}, **options)


def test_limits_come_from_the_text_or_by_name(paloma):
    expected = co.replace_zeros(paloma, method="lrEM", dl=LIMITS)
    named = pd.Series(LIMITS, paloma.columns)[LIMITS > 0][::-1]
    assert_matches(co.replace_zeros(paloma, method="lrEM", dl=named.to_dict()), expected)
    text = paloma.astype(str).mask(paloma == 0, "<" + named.astype(str), axis="columns")
    text = text.assign(Ni=text.Ni.replace("<6.0", "BDL"))
    assert_matches(co.replace_zeros(co.censored(text), method="lrEM", dl={"Ni": 6}), expected)
    with pytest.raises(InputError, match=r"part 'Cr' holds detection limits.*censored"):
        co.clr(text)
    with pytest.raises(InputError, match=r"part 'Cr' is 0 .* no positive limit"):
        co.replace_zeros(paloma, dl=named.drop("Cr"))
    with pytest.raises(InputError, match="names 'Zz'"):
        co.replace_zeros(paloma, dl={"Zz": 1})


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("dl", {"dl": LIMITS}),
        ("dl, ini.cov = 'multRepl'", {"dl": LIMITS, "ini_cov": "multRepl"}),
        ("imp.missing = TRUE", {"imp_missing": True}),
    ],
)
def test_lrem_is_zcompositions(r, paloma, arguments, options):
    x = paloma.replace(0, np.nan) if "imp_missing" in options else paloma
    ours = co.replace_zeros(x, method="lrEM", **options)
    theirs = filled(r, f"lrEM(x, 0, {arguments})", paloma, dl=LIMITS)
    assert_matches(in_gaps(ours, paloma), theirs, SAME_STEPS)


@pytest.mark.parametrize(
    ("name", "method", "tolerance"),
    [
        ("lrEM", "lrEM", SAME_STEPS),
        ("multLN", "multLN", Tolerance(rtol=2e-3, why="R's optimiser stops early")),
    ],
)
def test_closed_data_with_a_limit_for_each_value(r, real_parts, name, method, tolerance):
    whole = co.clo(real_parts.iloc[:, 1:7], total=100)
    limits = np.outer(np.linspace(0.9, 1.1, len(whole)), whole.quantile(0.15) * [0, 1, 0, 1, 0, 1])
    x = co.clo(whole.mask(whole < limits, 0), total=100).round(10)
    ours = co.replace_zeros(x, method=method, dl=limits.round(10))
    assert_matches(
        in_gaps(ours, x), filled(r, f"{name}(x, 0, dl)", x, dl=limits.round(10)), tolerance
    )
    assert_matches(ours.sum(axis="columns"), x.sum(axis="columns"))


def test_multln_has_the_maximum_likelihood(r, paloma):
    code = """y <- survival::Surv(pmax(v, 6), v > 0, type = "left")
              f <- survival::survreg(y ~ 1, dist = "lognormal"); z <- (log(6) - coef(f)) / f$scale
              unname(exp(coef(f) - f$scale * dnorm(z) / pnorm(z)))"""
    x = pd.DataFrame({"Ni": paloma.Ni.mask(paloma.Ni.between(0, 6), 0), "rest": 1e15 * paloma.P})
    ours = co.replace_zeros(x, method="multLN", dl=6).Ni[x.Ni == 0]
    assert ours.to_numpy() == pytest.approx(r(code, v=x.Ni), rel=1e-8)


def test_zeros_with_missing_values(r, gappy):
    options = {"dl": LIMITS, "imp_missing": True}
    ours = co.replace_zeros(gappy, method="lrEM", **options)
    assert_matches(in_gaps(ours, gappy), filled(r, "lrEMplus(x, dl)", gappy, dl=LIMITS), CONVERGED)
    theirs = filled(r, "multReplus(x, dl, closure = 1e6)", gappy, dl=LIMITS)
    assert_matches(in_gaps(co.replace_zeros(gappy, closure=1e6, **options), gappy), theirs)


def test_a_closure_stands_for_a_part_that_holds_the_rest(r):
    x = pd.DataFrame([[10, 2, 7], [30, np.nan, 5], [5, 8, 6]])
    theirs = filled(r, "multRepl(x, NA, imp.missing = TRUE, closure = 100)", x)
    ours = co.replace_zeros(x, imp_missing=True, closure=100).iloc[1, 1]
    assert (ours, theirs) == pytest.approx((4 / 0.96, 1.01 * 4 / 0.96))


@pytest.mark.parametrize("method", ["multiplicative", "multLN", "lrEM"])
def test_the_order_of_the_parts_does_not_matter(paloma, method):
    options = {"method": method, "dl": pd.Series(LIMITS, paloma.columns)}
    options |= {"tolerance": 1e-12, "max_iter": 500} if method == "lrEM" else {}
    backwards = co.replace_zeros(paloma.iloc[:, ::-1], **options)
    assert_matches(backwards[paloma.columns], co.replace_zeros(paloma, **options), SAME_STEPS)


def test_only_the_centred_model_ignores_the_units(r, paloma):
    """Titanium in percent, and not in ppm, moves R's replacements of the other parts."""
    units = np.where(paloma.columns == "Ti", 1e-4, 1)
    before, after = (filled(r, "lrEM(x, 0, dl)", paloma * u, dl=LIMITS) for u in (1, units))
    assert round(np.abs(after / before - 1).max(), 2) == 0.66
    options = {"method": "lrEM", "dl": LIMITS, "center": True, "max_iter": 200}
    ours = co.replace_zeros(paloma, **options)
    assert_matches(co.replace_zeros(paloma * units, **options) / units, ours, SAME_STEPS)
    assert (in_gaps(ours, paloma) < in_gaps(np.broadcast_to(LIMITS, ours.shape), paloma)).all()


def test_the_centred_model_of_one_missing_part_is_the_regression(real_parts):
    x = real_parts.iloc[:, :4].to_numpy(float, copy=True)
    ratios, x[:5, 3] = np.log(x / x[:, :1]), np.nan
    design = np.column_stack([np.ones(len(x)), ratios[:, 1:3]])
    expected = x[:5, 0] * np.exp(design[:5] @ np.linalg.lstsq(design[5:], ratios[5:, 3])[0])
    options = {"imp_missing": True, "center": True, "tolerance": 1e-13, "max_iter": 5000}
    assert co.replace_zeros(x, method="lrEM", **options)[:5, 3] == pytest.approx(expected, rel=1e-9)


def test_lrem_needs_no_complete_part_or_row(r, paloma):
    x = paloma.iloc[:, [2, 3, 5, 11, 12]].astype(float)
    x = x.mask(np.arange(len(x))[:, None] % 5 == np.arange(5))
    assert r(
        "inherits(try(zCompositions::lrEM(x, NA, imp.missing = TRUE), TRUE), 'try-error')", x=x
    )
    options = {"method": "lrEM", "imp_missing": True, "center": True, "max_iter": 999}
    assert_matches(co.replace_zeros(x, **options).mask(x.isna()), x)


def test_lrem_says_when_it_stops_short(paloma):
    with pytest.warns(EstimateWarning, match="did not converge in 3 iterations"):
        co.replace_zeros(paloma, method="lrEM", dl=LIMITS, max_iter=3)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([[1, 0, 2], [2, 1, 1]], {"method": "lrEM"}, "more rows than parts"),
        (
            [[1, 2, 0], *([a, 2 * a, a**2] for a in range(1, 6))],
            {"method": "lrEM", "center": True},
            "collinear",
        ),
        ([[1, 0], [2, 1]], {"method": "multLN"}, "two different values"),
        ([[1, 0], [2, 1]], {"max_iter": 9}, "`max_iter` is for method 'lrEM'"),
        ([[1, 0], [2, 1]], {"method": "multLN", "imp_missing": True}, "`imp_missing` is for"),
        ([[1, 0], [2, 1]], {"closure": 2}, "add up to more in row 1"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(InputError, match=message):
        co.replace_zeros(x, **options)


def test_patterns_are_numbered_as_in_r(r, paloma, gappy):
    code = "as.integer(zCompositions::zPatterns(x, 0, plot = FALSE, suppress.print = TRUE))"
    assert co.zero_patterns(paloma).ids.tolist() == r(code, x=paloma).tolist()
    both = co.zero_patterns(gappy)
    assert_matches(both.percent, 100 * (~(gappy > 0)).mean())
    ax = both.plot(most=12)
    assert ax.collections[0].get_array().shape == (12, 12)
    assert "12 of 33 patterns and 12 of 15 parts" in ax.get_xlabel()
