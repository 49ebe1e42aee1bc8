import pickle
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats

from statmine import EstimateWarning, InputError
from statmine.rules import apriori, transactions

BASKETS = [["milk", "bread"], ["milk", "tea", "milk"], [], ["bread", "milk", None], ["tea"]]
ONE_HOT = pd.DataFrame({"bread": [1, 0, 0, 1, 0], "milk": [1, 1, 0, 1, 0], "tea": [0, 1, 0, 0, 1]})
baskets = st.lists(st.sets(st.sampled_from("abcdef")), min_size=1, max_size=80)


def counted(baskets, least, longest=6):
    subsets = (combinations(sorted(b), size + 1) for b in baskets for size in range(longest))
    counts = Counter(subset for group in subsets for subset in group)
    return {subset: count for subset, count in counts.items() if count >= least}


def counts_of(sets):
    return dict(zip(sets.items, sets.to_frame()["count"], strict=True))


@given(baskets, st.floats(0, 1), st.floats(0, 1))
def test_against_enumeration(baskets, share, confidence):
    least, confidence = max(round(share * len(baskets) / 2), 1), round(confidence, 2)
    expected, support = counted(baskets, least), least / len(baskets)
    assert counts_of(apriori(baskets, support=support, target="frequent")) == expected
    expected[()] = len(baskets)
    sides = [
        (tuple(x for x in whole if x != y), y, n) for whole, n in expected.items() for y in whole
    ]
    holding = {(x, y): n / expected[x] for x, y, n in sides if n / expected[x] >= confidence}
    rules = apriori(baskets, support=support, confidence=confidence)
    found = list(zip(rules.lhs, rules.rhs, strict=True))
    assert dict(zip(found, rules.interest_measure("confidence"), strict=True)) == holding
    assert rules.is_redundant().tolist() == [
        any(z == y and set(w) < set(x) and c >= holding[x, y] for (w, z), c in holding.items())
        for x, y in found
    ]


@given(baskets, st.integers(1, 6))
def test_kinds_of_itemsets_by_their_definitions(baskets, longest):
    every = counted(baskets, 1) | {(): len(baskets)}
    beaten = {
        "closed": lambda a, b: set(a) < set(b) and every[a] == every[b],
        "maximal": lambda a, b: set(a) < set(b),
        "generator": lambda a, b: set(a) > set(b) and every[a] == every[b],
    }
    for kind, by in beaten.items():
        expected = {a for a in every if 0 < len(a) <= longest and not any(by(a, b) for b in every)}
        assert set(apriori(baskets, support=0, maxlen=longest, target=kind).items) == expected


def test_a_branch_with_hundreds_of_sparse_candidates():
    rng = np.random.default_rng(1)
    held = [{0, *rng.integers(1, 400, 3).tolist()} for _ in range(1000)]
    # Baskets of one item make item 0 the rarest, which puts all the others in its branch.
    data = held + [{item} for item in range(1, 400)] * 1001
    found = apriori(data, support=2 / len(data), minlen=2, target="frequent")
    expected = {tuple(map(str, s)): n for s, n in counted(held, 2, 4).items() if len(s) > 1}
    assert counts_of(found) == expected


def test_a_search_resumes_where_it_stopped():
    sets = apriori(np.ones((3, 16)), maxlen=16, target="frequent")
    assert len(set(sets.items)) == len(sets) == 2**16 - 1


@pytest.mark.parametrize(
    "data",
    [
        BASKETS,
        pd.Series(BASKETS, list("vwxyz")),
        pl.Series(BASKETS),
        ONE_HOT,
        ONE_HOT.astype("boolean").mask(ONE_HOT == 0),
        ONE_HOT.astype(pd.SparseDtype(int, 0)),
        pl.from_pandas(ONE_HOT.astype(bool)),
        transactions(ONE_HOT.to_numpy(np.float32), item_labels=ONE_HOT.columns),
        transactions(sparse.coo_matrix(ONE_HOT), item_labels=ONE_HOT.columns),
        transactions(pd.Series(BASKETS).explode().reset_index(), format="long"),
    ],
)
def test_every_form_gives_the_same_baskets(data):
    ours = transactions(data)
    assert ours.items.tolist() == ["bread", "milk", "tea"]
    assert (ours.matrix.toarray() == ONE_HOT).all(axis=None)


def test_a_long_table_goes_there_and_back():
    long = pd.DataFrame({"item": ["b", "a", "a"], "basket": [7, 7, 3]})
    back = transactions(long, cols=("basket", "item")).to_frame()
    assert back.to_dict("list") == {"basket": [7, 7, 3], "item": ["a", "b", "a"]}


def test_the_courses_measures():
    rules = apriori(BASKETS, support=0.4, confidence=1)
    assert (rules.lhs, rules.rhs) == ([("bread",)], ["milk"])
    measures = rules.interest_measure().iloc[0]
    assert measures["interestingness"] == pytest.approx(2 / 2 * 2 / 3 * (1 - 2 / 5))
    assert measures["comprehensibility"] == pytest.approx(np.log(2) / np.log(3))
    assert measures["comprehensibility2"] == pytest.approx(np.log(2) + np.log(3))


@given(baskets)
def test_fishers_test_is_the_hypergeometric_tail(baskets):
    rules, n = apriori(baskets, support=0, confidence=0, maxlen=3), len(baskets)
    table = rules.to_frame()
    left, right = (np.rint(n * x) for x in (table.coverage, table.confidence / table.lift))
    assert_allclose(rules.p_values(), stats.hypergeom.sf(table["count"] - 1, n, left, right), 1e-10)


@pytest.mark.parametrize("share", [0.07, 0.14, 0.28, 0.55, 1 - 0.7])
def test_a_threshold_that_is_met_exactly_is_met(share):
    hits = round(100 * share)
    data = [["a", "b"]] * hits + [["a"]] * (100 - hits)
    assert len(apriori(data, support=share, confidence=share)) == 4


def test_too_many_results_stop_early():
    with pytest.raises(InputError, match=r"10,000,000 frequent itemsets.*Raise `support`"):
        apriori(np.ones((2, 200)))
    with pytest.raises(InputError, match=r"300 rules.*`confidence`"):
        apriori(np.ones((2, 8)), limit=300)


def test_only_the_default_maxlen_warns():
    with pytest.warns(EstimateWarning, match="more than 10 items"):
        assert apriori(np.ones((2, 11))).size().max() == 10
    assert apriori(np.ones((2, 11)), maxlen=10).size().max() == 10


def test_choosing_sorting_and_showing():
    rules = apriori(BASKETS, support=0.2, confidence=0.3, minlen=2)
    assert rules[rules.contains("tea", side="rhs")].lhs == [("milk",)]
    assert rules[rules.contains("tea", side="lhs")].rhs == ["milk"]
    assert rules.sort("lift").to_frame()["lift"].is_monotonic_decreasing
    assert repr(pickle.loads(pickle.dumps(rules))) == repr(rules)
    assert len(rules.plot().collections[0].get_offsets()) == len(rules) == 4
    assert len(transactions(BASKETS).plot().patches) == 3
    assert "<b>" not in apriori([["<b>"]])._repr_html_()


def test_no_rules_is_an_answer():
    none = apriori(BASKETS, support=1)
    assert repr(none) == "set of 0 rules"
    assert none.to_frame().shape == (0, 7)
    assert len(none[~none.is_redundant() & none.is_significant(adjust="holm")]) == 0


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "no baskets"),
        (["milk,tea"], {}, "Split text"),
        ([[1, 0, 1], [0, 0, 1]], {}, "one-hot"),
        ([[["a"]]], {}, "text or numbers"),
        (np.array([[2, 0]]), {}, "data > 0"),
        (np.array([[np.inf, 0]]), {}, "0 and 1"),
        (pd.DataFrame({"a": ["b"], "a=b": [True]}), {}, "Several items"),
        (pd.DataFrame({"a": [None], "b": ["x"]}), {"format": "long"}, "missing in row 0"),
        (ONE_HOT, {"cols": ("bread", "jam")}, "`cols`"),
        (BASKETS, {"support": 5}, "`support`"),
        (BASKETS, {"minlen": 3, "maxlen": 2}, "`minlen`"),
        (BASKETS, {"rhs": "jam"}, "`rhs` names 'jam'"),
        (BASKETS, {"rhs": "tea", "target": "closed"}, "exclude"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(InputError, match=message):
        apriori(data, **options)
