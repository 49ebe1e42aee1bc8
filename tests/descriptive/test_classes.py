import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r_compat import EXACT, assert_matches
from statmine import descriptive as ds
from statmine.datasets import load
from tests.descriptive.vectors import BATCHES, CLOSE, NEAR_ZERO_TOO, in_r, vectors


@pytest.mark.parametrize("batch", BATCHES)
def test_histograms_match_r_exactly(r, batch):
    xs, n, right = vectors(batch), 1 + 2 * batch, batch % 2 == 0
    body = f"""rules <- c(list("Sturges", {n}), if (length(x) > 1) list("Scott", "FD"))
        c(list(pretty(x, {n})), lapply(rules, function(rule) {{
            h <- hist(x, rule, right = {str(right).upper()}, plot = FALSE)
            kept <- head(which(h$counts > 0), 6)
            c(length(h$breaks), head(h$breaks, 12), max(h$breaks), kept,
              h$counts[h$counts > 0]) }}))"""
    ours = []
    for x in xs:
        ours.append([ds.pretty(x, n)])
        for rule in ["Sturges", n, "Scott", "FD"][: 4 if len(x) > 1 else 2]:
            h = ds.hist(x, rule, right=right)
            kept = np.flatnonzero(h.counts)[:6] + 1
            ours[-1].append(
                np.r_[len(h.breaks), h.breaks[:12], h.breaks[-1], kept, h.counts[h.counts > 0]]
            )
    assert_matches(ours, in_r(r, body, xs), EXACT)


@pytest.mark.parametrize(
    ("x", "breaks"),
    [
        ([0.1 + 0.2, 0.5], [0, 0.3, 1]),
        ([0, 1.00001, 1000], [0, 1, 1000]),
        ([1, 2, 2, 3, np.inf, np.nan, 9], [9, 1, 2, 4]),
        ([0], "Sturges"),
        ([1, 1 + 1e-15], 5),
        *(([-offset, 1 + offset], 5) for offset in (1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12)),
        ([1e200, 7e200], "Sturges"),
        ([1e-200, 7e-200], "Sturges"),
        (1e6 + np.arange(1, 101), "FD"),
        (load("airquality").Ozone, "Scott"),
    ],
)
def test_histogram_edge_cases_match_r(r, x, breaks):
    code = "h <- unclass(hist(x, breaks, plot = FALSE)); h[names(h) != 'xname']"
    theirs = r(code, x=np.array(x, float), breaks=breaks)
    ours = ds.hist(x, breaks)
    assert_matches({name: getattr(ours, name) for name in theirs}, theirs, CLOSE)


def test_fuzz_can_be_turned_off_and_dropped_values_are_shown():
    assert ds.hist([0, 1.00001, 1000], [0, 1, 1000], fuzz=0).counts.tolist() == [1, 2]
    assert "2 values (1 missing and 1 infinite left out)" in repr(ds.hist([1, 2, None, np.inf]))


@pytest.mark.parametrize("batch", BATCHES)
def test_cut_matches_r_exactly(r, batch):
    xs, right, lowest = vectors(batch), batch % 2 == 0, batch % 3 == 0
    options = f"right = {right}, include.lowest = {lowest}".replace("True", "T").replace(
        "False", "F"
    )
    body = f"""lapply(list({batch + 2}, c(-Inf, 0, 0.3, 1, 1233, Inf), c(4, 0, 1)), \\(b) {{
        f <- cut(x, b, {options})
        c(paste(levels(f), collapse = " "), paste(as.integer(addNA(f)), collapse = "")) }})"""
    ours = []
    for x in xs:
        ours.append([])
        for breaks in (batch + 2, [-np.inf, 0, 0.3, 1, 1233, np.inf], [4, 0, 1]):
            factor = ds.cut(x, breaks, right=right, include_lowest=lowest).cat
            codes = factor.codes % (len(factor.categories) + 1) + 1
            ours[-1].append(
                np.array([" ".join(factor.categories), "".join(map(str, codes))], object)
            )
    assert_matches(ours, in_r(r, body, xs), EXACT)


def test_cut_labels(r):
    close = 1 + np.array([0, 1e-14, 2e-14])
    assert ds.cut([1], close).cat.categories.tolist() == r("levels(cut(1, b))", b=close).tolist()
    merged = ds.cut([1, 2, 3, 9], [0, 1, 2, 3], labels=["a", "b", "a"], ordered_result=True)
    assert (merged.cat.codes.tolist(), merged.cat.ordered) == ([0, 1, 0, -1], True)
    assert ds.cut([1, 2, 9], [0, 1, 2], labels=False).fillna(-9).tolist() == [0, 1, -9]


@pytest.mark.parametrize("batch", BATCHES)
def test_density_matches_r(r, batch):
    xs = [x for x in vectors(batch) if len(x) > 1]
    body = "d <- density(x); c(d$bw, d$y[seq(1, 512, 73)] * d$bw)"
    theirs, ours = np.array(in_r(r, body, xs)), [ds.density(x) for x in xs]
    assert_matches([d.bw for d in ours], theirs[:, 0], CLOSE)
    assert_matches(np.array([d.y[::73] * d.bw for d in ours]), theirs[:, 1:], NEAR_ZERO_TOO)


def test_density_options_match_r(r):
    x, weights = load("mtcars").wt.to_numpy(), np.arange(32) / np.arange(32).sum()
    ours = ds.density(x, bw="nrd", adjust=0.5, weights=weights, n=600, from_=3, to=3.5)
    code = """density(x, "nrd", 0.5, weights = w, warnWbw = FALSE, n = 600, from = 3, to = 3.5)"""
    assert_matches({"x": ours.x, "y": ours.y}, r(f"unclass({code})[1:2]", x=x, w=weights), CLOSE)


def test_an_infinite_value_takes_its_share_of_the_mass_once(r):
    x = np.array([1, 2, 4, np.inf])
    code = "c(max(density(x, 1)$y), max(density(x, 1, weights = rep(0.25, 4))$y))"
    plain, weighted = r(code, x=x)
    assert weighted == pytest.approx(0.75 * plain)
    ours = [ds.density(x, bw=1, weights=weights).y.max() for weights in (None, [0.25] * 4)]
    assert_matches(ours, [plain, plain], CLOSE)


@given(
    st.lists(st.integers(-5000, 5000), min_size=1, max_size=40),
    st.sampled_from([1, 10, 1000, 7, 1e200, 1e-200]),
    st.none() | st.integers(1, 12),
)
def test_every_value_is_within_the_limits_of_its_class(whole, divisor, classes):
    x = np.array(whole) / divisor
    table = ds.frequency_table(x, classes=classes)
    frame = table.to_frame()
    below = np.less_equal if table.unit else np.less
    within = (x[:, None] >= table.lower_limits) & below(x[:, None], table.upper_limits)
    assert frame.frequency.tolist() == within.sum(axis=0).tolist()
    assert frame.cumulative.iloc[-1] == len(x)
    assert len(frame) == (classes or len(frame))


def test_decimal_limits_and_levels():
    frame = ds.frequency_table([0.1, 0.3, 0.55], width=0.1, start=0).to_frame()
    assert frame.index[3] == "0.3 – 0.39"
    assert frame.frequency.tolist() == [0, 1, 0, 1, 0, 1]
    levels = ds.frequency_table(["b", "A", "a", None, "b"])
    assert levels.to_frame().cumulative.to_dict() == {"a": 1, "A": 2, "b": 4}
    assert "1 missing" in repr(levels)


def test_cut_pads_infinity_only_beside_minus_infinity():
    assert list(ds.cut([1], [0, np.inf]).cat.categories) == ["(0,Inf]"]
    assert list(ds.cut([1], [-np.inf, 0, np.inf]).cat.categories) == ["(-Inf,0]", "(0, Inf]"]
