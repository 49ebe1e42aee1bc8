"""A printed condition selects exactly its node's rows, wherever it is printed."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from statmine.classify import CostSensitiveTree, OneR
from statmine.compositions import aitchison_tree
from statmine.prepare import Discretizer
from statmine.tree import rpart

STEP, START = np.arange(90), pd.Timestamp("2024-01-01")
GROUP = (STEP >= 30).astype(int) + (STEP >= 61)
NUMBERS = {
    "latitude": 52.50265 + STEP * 1e-5,
    "milliseconds": 1.7e12 + STEP,
    "tiny": -1e-9 * (1 + STEP * 1e-8),
    "adjacent": 1 + STEP * 2.0**-52,
    "huge": 1e300 * (1 + STEP * 1e-10),
}
COLUMNS = NUMBERS | {
    "days": START + pd.to_timedelta(STEP, "D"),
    "weeks": (START + pd.to_timedelta(STEP, "W")).date,
    "minutes": START + pd.to_timedelta(STEP, "min"),
    "seconds": pd.Timestamp("1969-12-31 23:59:00") + pd.to_timedelta(STEP, "s"),
    "microseconds": START + pd.to_timedelta(STEP * 7, "us"),
    "summer time": pd.date_range("2024-10-27", periods=90, freq="5min", tz="Europe/Berlin"),
    "durations": pd.to_timedelta(STEP - 45, "h"),
    "short": pd.to_timedelta(STEP * 2, "ns"),
}


def value_of(text, x):
    if x.dtype.kind in "fm":
        return float(text) if x.dtype.kind == "f" else pd.Timedelta(text)
    assert re.match(r"\d{4}-\d\d-\d\d", text)
    return pd.Timestamp(text).date() if x.dtype == object else pd.Timestamp(text)


def selected(condition, x):
    """The rows that meet "x < a", "x>=a", "< a" or "a <= x < b"."""
    low, sign, cut = re.fullmatch(r"(?:(.*) <= )?x? ?(<|>=) ?(.*)", condition).groups()
    rows = x < value_of(cut, x) if sign == "<" else x >= value_of(cut, x)
    return (rows if low is None else rows & (x >= value_of(low, x))).to_numpy()


def drawn(ax):
    texts = (" ".join(text.get_text().split()) for text in ax.texts)
    return [text for text in texts if re.match(r"x? ?(<|>=) ", text)]


def divides_the_groups(conditions, x):
    sides = [selected(condition, x) for condition in conditions]
    return len(sides) > 1 and all(len({*side[k == GROUP]}) == 1 for side in sides for k in range(3))


@pytest.mark.parametrize("kind", ["rpart", "aitchison"])
@pytest.mark.parametrize("name", COLUMNS)
def test_binary_trees(name, kind):
    x = pd.Series(COLUMNS[name])
    data = {"x": x, "y": 1.0 + GROUP**2, "z": np.ones(90)}
    if kind == "rpart":
        tree = rpart("y ~ x", data, xval=0)
    else:
        tree = aitchison_tree("cbind(y, z) ~ x", data, impurity="squared", xval=0)
    rules = tree.rules(digits=2).table["rule"]
    assert len(rules) == 3
    for node, rule in rules.items():
        assert (selected(rule, x) == (tree.where == node)).all()
    splits = tree.to_frame()["split"][1:]
    assert all(split in str(tree) for split in splits)
    assert divides_the_groups(splits, x)
    assert divides_the_groups(re.findall(r"x (< .*?) +to the", str(tree.summary(digits=3))), x)
    if kind == "rpart":
        assert divides_the_groups(drawn(tree.plot(type=[2, 4, 5][len(name) % 3])), x)


@pytest.mark.parametrize("name", COLUMNS)
def test_classifiers(name):
    x = pd.Series(COLUMNS[name])
    multiway = CostSensitiveTree().fit({"x": x}, GROUP).tree_
    for rules in (OneR().fit({"x": x}, GROUP).rules_, multiway.rules()):
        assert len(rules) == 3
        for rule, prediction in zip(rules["rule"], rules["prediction"], strict=True):
            assert (selected(rule, x) == (prediction == GROUP)).all()
    assert divides_the_groups(multiway.to_frame()["split"][1:], x)
    assert divides_the_groups(drawn(multiway.plot()), x)


@pytest.mark.parametrize("method", ["entropy", "maxdiff", "v-optimal"])
@pytest.mark.parametrize("name", NUMBERS)
def test_the_labels_of_bins(name, method):
    x = NUMBERS[name]
    bins = Discretizer(method).fit_transform({"x": x}, GROUP)["x"]
    assert bins.nunique() == 3
    for label in bins.cat.categories:
        low, high = map(float, label[1:-1].split(","))
        assert (((low <= x) & (x < high)) == (bins == label)).all()


@given(st.integers(0, 10_000))
def test_deep_trees_with_weightless_rows(seed):
    generator = np.random.default_rng(seed)
    spreads = 10.0 ** generator.integers(-12, 1, 2)
    data = pd.DataFrame(52.5 + generator.normal(size=(60, 2)) * spreads, columns=["a", "b"])
    data["y"], weights = generator.normal(size=60), generator.integers(0, 3, 60)
    tree = rpart("y ~ .", data, weights=weights, cp=0, minsplit=8, xval=0)
    for node, rule in tree.rules(digits=1).table["rule"].items():
        meets = [
            selected(re.sub("[ab]", "x", part), data["a" if "a" in part else "b"])
            for part in rule.split(" & ")
        ]
        assert (np.all(meets, axis=0) == (tree.where == node)).all()


def test_cuts_have_no_more_digits_than_they_need():
    def first_rule(x, **options):
        return rpart("y ~ x", {"x": x, "y": STEP >= 30}).rules(**options).table["rule"].iloc[0]

    assert first_rule(np.sqrt(STEP), digits=3) == "x < 5.43"
    assert first_rule(52.5 + STEP * 1e-4, digits=4) == "x < 52.50295"
    assert first_rule(COLUMNS["days"]) == "x < 2024-01-31"
    assert first_rule(COLUMNS["minutes"]) == "x < 2024-01-01 00:29:30"
    assert first_rule(COLUMNS["summer time"]) == "x < 2024-10-27 02:27:30+02:00"
    assert first_rule(pd.to_timedelta(STEP, "h")) == "x < 1 days 05:30:00"


def test_a_branch_names_only_the_levels_that_reach_it(r):
    grade = pd.Categorical.from_codes(STEP // 15, list("abcdef"), ordered=True)
    data = pd.DataFrame({"g": grade, "y": np.array([0, 0, 5, 5, 7, 7])[grade.codes]})
    assert r("labels(rpart::rpart(y ~ g, d), minlength = 0)[4]", d=data) == "g=a,b,c,d"
    tree = rpart("y ~ g", data)
    assert tree.to_frame()["split"].tolist() == ["root", "g=a,b", "g=c,d,e,f", "g=c,d", "g=e,f"]
    for type, expected in [(2, "g = c, d"), (4, "g = c, d"), (5, "c, d")]:
        assert expected in [text.get_text() for text in tree.plot(type=type).texts]
