"""Redundancy with smoothed counts and with intervals."""

import pytest

from statmine import InputError
from statmine.datasets import load
from statmine.rules import apriori

PEOPLE = load("ptitanic")[["pclass", "sex", "survived"]].iloc[::9].reset_index(drop=True)
KEPT = """
rules <- arules::apriori(d, list(support = 0.02, confidence = 0.3), control = list(verbose = FALSE))
redundant <- do.call(arules::is.redundant, c(list(rules), options))
sort(gsub(" ", "", arules::labels(rules[!redundant])), method = "radix")
"""


@pytest.mark.parametrize(
    "options",
    [
        {"measure": "odds_ratio"},
        {"measure": "conviction", "smooth_counts": 0.5},
        {"measure": "jaccard", "smooth_counts": 0},
        {"measure": "lift"},
        {"measure": "odds_ratio", "confint": True},
        {"measure": "lift", "confint": True, "level": 0.5},
        {"confint": True, "level": 0.6, "smooth_counts": 2},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_as_arules(r, options):
    in_r = {"smooth_counts": "smoothCounts", "odds_ratio": "oddsRatio"}
    theirs = r(KEPT, d=PEOPLE, options={in_r.get(k, k): in_r.get(v, v) for k, v in options.items()})
    rules = apriori(PEOPLE, support=0.02, confidence=0.3)
    kept = rules[~rules.is_redundant(**options)].to_frame()
    assert sorted(kept.lhs + "=>" + kept.rhs) == theirs.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"smooth_counts": 1},
        {"level": 0.9},
        {"measure": "phi", "confint": True},
        {"measure": "phi", "smooth_counts": -1},
        {"measure": "fishers_exact_test", "smooth_counts": 0.5},
    ],
)
def test_options_that_cannot_apply_are_refused(options):
    with pytest.raises(InputError):
        apriori(PEOPLE).is_redundant(**options)
