"""Alpha, omega and scale scores, against psych."""

import numpy as np
import pandas as pd
import pytest

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning, InputError
from statmine.datasets import load
from statmine.factor import alpha, omega, score_items

pytestmark = pytest.mark.filterwarnings("ignore::r_compat.RWarning")
ITEMS = load("bfi").iloc[:400, :15]
AGREE = ITEMS.iloc[:, :5]
KEYS = {"a": ["-A1", "A2", "A3"], "c": ["C1", "C2", "-C4", "A2"]}
PSYCH = Tolerance(atol=3e-4, why="psych's optimisers")


def quietly(code):
    return f"d <- psych::bfi[1:400, 1:15]; suppressMessages({{{code}}})"


def in_words(items):
    words = ["never", "seldom", "at times", "often", "mostly", "always"]
    return items.apply(lambda column: column.cat.rename_categories(words))


@pytest.mark.parametrize("data", [AGREE, AGREE.astype(float), in_words(AGREE)])
@pytest.mark.parametrize("keys", ["A1", ["-A1", "A2", "A3"], [-1, 1, 1, 1, 1]])
def test_alpha(r, data, keys):
    code = """a <- psych::alpha(d[1:5], keys = "A1"); m <- function(x) unname(as.matrix(x))
    list(c(m(a$total)), m(a$alpha.drop), m(a$item.stats), m(a$response.freq),
         unname(a$scores[60:69]), unname(unlist(a$feldt[c(1, 3)])))"""
    found = alpha(data, keys=keys)
    total = found.total.drop(["var_r", "median_r"]).tolist()
    tables = [x.to_numpy() for x in (found.alpha_drop, found.item_stats, found.response_freq)]
    ours = [np.array([*total, found.total.median_r]), *tables, found.scores.to_numpy()[59:69]]
    assert_matches([*ours, np.array(found.confint())], r(quietly(code)))


def test_scoring_words_by_position_is_stated():
    assert "count as 1, 2, and so on" in str(score_items({"a": ["A2", "A3"]}, in_words(AGREE)))
    assert "count as" not in str(alpha(AGREE, keys="A1"))


def test_alpha_finds_the_keys_or_warns():
    with pytest.warns(EstimateWarning, match="'A1' run"):
        alpha(AGREE)
    with pytest.warns(EstimateWarning, match="'A1' ran against the rest, and are reversed"):
        found = alpha(AGREE, check_keys=True, cumulative=True)
    assert found.keys.tolist() == [-1, 1, 1, 1, 1]
    assert found.scores.iloc[0] == 7 - 2 + 4 + 3 + 4 + 4


def test_alphas_intervals_agree_for_normal_data():
    random = np.random.default_rng(0)
    data = random.normal(size=(500, 1)) + random.normal(size=(500, 5))
    found = alpha(data, n_iter=400, seed=1)
    for method in ("feldt", "duhachek"):
        assert found.confint() == pytest.approx(found.confint(method=method), abs=0.006)
    from_matrix = alpha(np.cov(data.T), n_obs=500)
    assert_matches(from_matrix.confint(0.9), found.confint(0.9, method="feldt"))


def test_an_unused_end_of_the_scale_still_counts():
    high = AGREE[(AGREE > 1).all(axis="columns")]
    assert (
        pytest.approx(7 - high.A1.astype(float).mean())
        == alpha(high, keys="A1").item_stats["mean"].A1
    )


@pytest.mark.parametrize(
    ("columns", "size", "option"),
    [(15, 3, "equal"), (9, 2, "equal"), (9, 2, "second"), (5, 1, "equal")],
)
def test_omega(r, columns, size, option):
    code = """o <- psych::omega(d[1:p], k, option = option, plot = FALSE)
    list(with(o, unname(c(omega_h, omega.tot, omega.lim, alpha, G6, ECV))), o$key,
         unname(o$schmid$sl[, 1:(k + (k > 1)), drop = FALSE]), unname(as.matrix(o$omega.group)))"""
    found = omega(ITEMS.iloc[:, :columns], size, option=option, cor="cor")
    figures, keys, loadings, groups = r(quietly(code), p=columns, k=size, option=option)
    names = ["omega_h", "omega_tot", "omega_lim", "alpha", "g6", "ecv"]
    assert_matches(np.array([getattr(found, name) for name in names]), figures, PSYCH)
    assert_matches(found.keys, keys)
    assert_matches(found.loadings.to_numpy(), loadings, PSYCH)
    assert_matches(found.omega_group.to_numpy(), groups[: size + (size > 1)], PSYCH)
    assert any("A1" in text.get_text() for text in found.diagram().texts)


def test_omega_recovers_a_hierarchy():
    higher, pattern = np.array([0.8, 0.7, 0.6]), np.kron(np.eye(3), [[0.8], [0.7], [0.6]])
    matrix = pattern @ (np.outer(higher, higher) + np.diag(1 - higher**2)) @ pattern.T
    np.fill_diagonal(matrix, 1)
    expected = (pattern @ higher).sum() ** 2 / matrix.sum()
    assert omega(matrix).omega_h == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("impute", "totals"), [("median", False), ("mean", True), ("none", False)])
def test_score_items(r, impute, totals):
    code = """keys <- list(a = c("-A1", "A2", "A3"), c = c("C1", "C2", "-C4", "A2"))
    s <- psych::scoreItems(keys, d, impute = impute, totals = totals)
    list(unname(s$scores[60:69, ]), c(s$alpha), c(s$av.r), c(s$G6), s$corrected, s$item.cor,
         s$item.corrected)"""
    s = score_items(KEYS, ITEMS, impute=impute, totals=totals)
    figures = [x.to_numpy() for x in (s.scores.iloc[59:69], s.alpha, s.average_r, s.g6)]
    theirs = r(quietly(code), impute=impute, totals=totals)
    assert_matches([*figures, s.corrected, s.item_cor, s.item_corrected], theirs)


def test_nobody_is_scored_on_no_answers(r):
    data = AGREE.astype(float).head(20)
    data.iloc[0] = np.nan
    code = "psych::scoreItems(list(a = c('A2', 'A3')), x)$scores[1]"
    assert r(quietly(code), x=data) == data[["A2", "A3"]].median().mean()
    assert np.isnan(score_items({"a": ["A2", "A3"]}, data).scores.a.iloc[0])


def test_keys_as_a_table_and_stated_ends():
    table = pd.DataFrame({"a": [-1, 1, 0]}, ["A1", "A2", "A3"])
    found = score_items(table, AGREE.astype(float), min=0, max=10)
    assert found.scores.a.iloc[0] == (10 - 2 + 4) / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: alpha(AGREE, keys="A1", check_keys=True), "one of the two"),
        (lambda: alpha(AGREE, keys="-Z"), "`keys` names 'Z'"),
        (lambda: alpha(AGREE.iloc[:, 1:].astype(float).cov()).confint(), "`n_obs`"),
        (lambda: alpha(in_words(AGREE).astype(object)), "no stated order"),
        (lambda: omega(ITEMS, rotate="varimax"), "`rotate`"),
        (lambda: omega(ITEMS, option="first"), "two factors"),
        (lambda: score_items(["A1"], ITEMS), "must name the scales"),
        (lambda: score_items({"a": []}, ITEMS), "no items for 'a'"),
        (lambda: score_items({"a": ["A1", "-A1"]}, ITEMS), "twice"),
        (lambda: score_items(KEYS, ITEMS, max=5), "beyond `max`"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
