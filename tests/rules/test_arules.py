import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from r_compat import Tolerance, assert_matches
from statmine import EstimateWarning
from statmine.datasets import load
from statmine.rules import apriori, transactions

SUBTRACTED = Tolerance(rtol=1e-8, atol=1e-12, why="arules subtracts rounded supports")
SET_UP = """suppressMessages(library(arules))
mine <- function(x, ...) suppressWarnings(apriori(x, ..., control = list(verbose = FALSE)))
named <- function(x, table = quality(x)) `rownames<-`(table, labels(x))
"""
TEN = [list(basket) for basket in "A ABCD ACE C BCD ABC ACD BCE AD BCE".split()]  # noqa: SIM905
MEASURES = {
    "leverage": "leverage",
    "conviction": "conviction",
    "jaccard": "jaccard",
    "cosine": "cosine",
    "kulczynski": "kulczynski",
    "odds_ratio": "oddsRatio",
    "phi": "phi",
    "chi_squared": "chiSquared",
    "fishers_exact_test": "fishersExactTest",
    "improvement": "improvement",
}


def baskets(n=300, width=7):
    rng = np.random.default_rng(1)
    held = rng.normal(size=(n, 1)) * rng.normal(size=width) + rng.normal(size=(n, width)) > 0.3
    return pd.DataFrame(held, columns=list("abcdefg"))


def named(found, values=None):
    table = found.to_frame()
    labels = (
        table.pop("items") if "items" in table else table.pop("lhs") + " => " + table.pop("rhs")
    )
    return (table if values is None else pd.DataFrame(values)).set_axis(labels.tolist())


def test_ten_baskets(r):
    theirs = r(SET_UP + "named(mine(transactions(b), support = 0.2, confidence = 0.5))", b=TEN)
    assert_matches(named(apriori(TEN, support=0.2, confidence=0.5)), theirs)


def test_the_articles_sets_and_rules():
    sets = apriori(TEN, support=0.4, target="frequent")
    assert sorted(map("".join, sets.items)) == ["A", "AC", "B", "BC", "C", "D"]
    confidence = named(apriori(TEN, support=0.4, confidence=0))["confidence"]
    assert (confidence["{A} => {C}"], confidence["{B} => {C}"]) == (4 / 6, 1)


def test_defaults(r):
    data = load("ptitanic")[["pclass", "survived", "sex"]]
    assert_matches(named(apriori(data)), r(SET_UP + "named(mine(d))", d=data))


@pytest.mark.parametrize(
    "kind", ["frequent", "closed frequent", "maximally frequent", "generator frequent"]
)
def test_itemsets(r, kind):
    data, target = baskets(40), f"{kind} itemsets"
    theirs = r(SET_UP + "named(mine(d, support = 0.1, target = t))", d=data, t=target)
    assert_matches(named(apriori(data, target=target)), theirs)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"minlen": 2, "maxlen": 3}, "minlen = 2, maxlen = 3"),
        ({"rhs": "c"}, "appearance = list(rhs = 'c')"),
        ({"lhs": ["a", "b"]}, "appearance = list(lhs = c('a', 'b'))"),
        ({"lhs": ["a", "b"], "rhs": ["c"]}, "appearance = list(lhs = c('a', 'b'), rhs = 'c')"),
        ({"exclude": "a"}, "appearance = list(none = 'a')"),
    ],
    ids=["lengths", "rhs", "lhs", "both", "none"],
)
def test_restrictions(r, options, code):
    theirs = r(SET_UP + f"named(mine(d, support = 0.1, confidence = 0.3, {code}))", d=baskets())
    assert_matches(named(apriori(baskets(), confidence=0.3, **options)), theirs)


def test_measures_redundancy_and_significance(r):
    theirs = r(
        SET_UP
        + """tr <- transactions(d); x <- mine(tr, support = 0.05, confidence = 0.4, minlen = 2)
        some <- x[quality(x)$count %% 2 == 0]
        adjustments <- c("none", "bonferroni", "holm", "hochberg", "BH", "BY")
        tests <- function(m) named(x, sapply(adjustments, function(a)
          is.significant(x, tr, method = m, adjust = a)))
        redundant <- function(x) named(x, data.frame(
          confidence = is.redundant(x), jaccard = is.redundant(x, measure = "jaccard")))
        list(measures = named(x, interestMeasure(x, m, tr)), fisher = tests("fisher"),
             chisq = tests("chisq"), all = redundant(x), some = redundant(some))""",
        d=baskets(),
        m=np.array(list(MEASURES.values())),
    )
    rules = apriori(baskets(), support=0.05, confidence=0.4, minlen=2)
    ours = {"measures": named(rules, rules.interest_measure(MEASURES).rename(columns=MEASURES))}
    for method in ("fisher", "chisq"):
        tests = {a: rules.is_significant(method=method, adjust=a) for a in theirs[method]}
        ours[method] = named(rules, tests)
    for key, x in {"all": rules, "some": rules[rules.to_frame()["count"] % 2 == 0]}.items():
        ours[key] = named(x, {m: x.is_redundant(m) for m in ("confidence", "jaccard")})
    assert_matches(ours, theirs, SUBTRACTED)


def test_a_table_of_factors_and_numbers(r):
    data = load("ptitanic")[["pclass", "survived", "sex", "age"]]
    theirs = r(SET_UP + "named(mine(d, support = 0.05))", d=data)
    with pytest.warns(EstimateWarning, match="'age' were cut into thirds"):
        assert_matches(named(apriori(data, support=0.05)), theirs)


def test_a_set_at_maxlen_is_closed_only_if_it_is(r):
    theirs = r(SET_UP + "labels(mine(b, support = 0.2, maxlen = 2, target = 'closed'))", b=TEN)
    ours = named(apriori(TEN, support=0.2, maxlen=2, target="closed")).index
    assert all("C" in basket for basket in TEN if {"B", "E"} <= set(basket))
    assert "{B,E}" in theirs
    assert "{B,E}" not in ours


def test_a_rule_is_redundant_only_beside_a_more_general_one(r):
    code = """x <- mine(b, support = 0.4, confidence = 0.6, minlen = 2)
    labels(x[is.redundant(x, measure = "phi")])"""
    assert r(SET_UP + code, b=TEN) == "{A} => {C}"
    rules = apriori(TEN, support=0.4, confidence=0.6, minlen=2)
    assert set(rules.size()) == {2}
    assert not rules.is_redundant("phi").any()


def test_columns_of_zeros_and_ones_are_items(r):
    data = pd.DataFrame({"z": [0.0, 1, 0, 1, 1, 0]})
    theirs = r("arules::itemFrequency(suppressWarnings(arules::transactions(d)))", d=data)
    assert theirs.to_dict() == {"z=[0,1]": 1}
    assert transactions(data).item_frequency().to_dict() == {"z": 0.5}


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("name", "support", "confidence", "size"),
    [("Groceries", 0.001, 0.5, 5668), ("Adult", 0.05, 0.6, 26951)],
)
def test_arules_own_data(r_session, name, support, confidence, size):
    theirs = r_session(
        SET_UP
        + f"""data({name}); tr <- {name}; x <- mine(tr, support = s, confidence = c)
        list(rows = tr@data@i, starts = tr@data@p, items = itemLabels(tr), rules = named(x, cbind(
          quality(x), redundant = is.redundant(x), p = interestMeasure(x, "fishersExactTest", tr))))
        """,
        s=support,
        c=confidence,
    )
    matrix = sparse.csr_array((np.ones(len(theirs["rows"])), theirs["rows"], theirs["starts"]))
    data = transactions(matrix, item_labels=theirs["items"])
    rules = apriori(data, support=support, confidence=confidence, maxlen=10)
    ours = named(rules).assign(redundant=rules.is_redundant(), p=rules.p_values())
    assert len(ours) == size
    assert_matches(ours.drop(columns="p"), theirs["rules"].drop(columns="p"))
    assert_matches(ours["p"], theirs["rules"]["p"], Tolerance(1e-8, 1e-300, "log-gamma's rounding"))
