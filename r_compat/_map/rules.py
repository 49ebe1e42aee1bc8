"""arules' transactions, rules, itemsets and their measures."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code, Earlier
from r_compat._map._rules import IGNORED, applied, choice, ignored, only, same, spread, unsupported
from r_compat._map._tables import flat

MEASURED = Tolerance(rtol=1e-8, atol=1e-12, why="rounding, since R works from supports")
_MEASURES = {
    **{
        name: name
        for name in [
            "support",
            "confidence",
            "coverage",
            "lift",
            "count",
            "improvement",
            "leverage",
            "conviction",
            "jaccard",
            "cosine",
            "kulczynski",
            "phi",
        ]
    },
    "oddsRatio": "odds_ratio",
    "hyperConfidence": "hyper_confidence",
    "chiSquared": "chi_squared",
    "fishersExactTest": "fishers_exact_test",
}
_TARGETS = {
    "rules": "rules",
    "frequent itemsets": "frequent",
    "closed frequent itemsets": "closed",
    "maximally frequent itemsets": "maximal",
}
_PARAMETERS: dict[str, Any] = {
    **same("support", "confidence", "minlen", "maxlen"),
    "target": choice(None, _TARGETS),
    **ignored("ext", "maxtime", "tidLists"),
}


def _sets(matrix: dict[str, Any]) -> list[Any]:
    """The labels in each row of an itemMatrix, from its sparse columns."""
    labels, data = matrix["itemInfo"]["labels"].to_numpy(object), matrix["data"]
    return np.split(labels[np.atleast_1d(data["i"])], np.atleast_1d(data["p"])[1:])[:-1]


def _key(*sides: Any) -> str:
    """A label that does not depend on the order of the items, which may hold commas."""
    return " => ".join("{" + ",".join(sorted(side.split(","))) + "}" for side in sides)


def _r_keys(found: dict[str, Any]) -> list[str]:
    sides = [_sets(found[side]) for side in ("lhs", "rhs", "items") if side in found]
    return [_key(*map(",".join, row)) for row in zip(*sides, strict=True)]


def _keyed(table: pd.DataFrame) -> pd.DataFrame:
    sides = [name for name in ("lhs", "rhs", "items") if name in table]
    keys = [_key(*(side[1:-1] for side in row)) for row in table[sides].to_numpy()]
    return table.drop(columns=sides).set_axis(keys)


def _baskets(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R's transactions become a table with a row for each item of each basket."""
    if isinstance(value, list):  # a basket of one item is a bare string
        return {name: Code("[np.ravel(basket) for basket in {}]", [value])}
    if not isinstance(value, dict):
        return {name: value}
    if "itemInfo" not in value:
        return {name: Code("pd.Series({}).map(np.ravel)", [value])}
    if (origin := call.origin(name)) and origin.function == "arules::transactions":
        return {name: Earlier(origin)}
    items, starts = np.atleast_1d(value["data"]["i"]), np.atleast_1d(value["data"]["p"])
    sizes = np.diff(starts)
    basket = np.repeat(np.arange(len(sizes)), np.maximum(sizes, 1))
    codes = np.insert(items, starts[:-1][sizes == 0], -1)  # an empty basket has a missing item
    item = pd.Categorical.from_codes(codes, value["itemInfo"]["labels"])
    table = pd.DataFrame({"basket": basket, "item": item})
    return {name: Code("rules.transactions({}, format='long')", [table])}


def _mined(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The search that found these rules. Sorting them, or adding to their quality, is no change."""
    keys = set(_r_keys(value))
    for earlier in filter(None, map(call.find, range(call.id - 1, 0, -1))):
        is_search = earlier.function in {"arules::apriori", "arules::eclat"}
        if is_search and set(_r_keys(earlier.result)) == keys:
            return {name: Earlier(earlier)}
    raise NotCovered(f"`{name}` is not the whole result of a search. Select from it by indexing.")


def _same_baskets(name: str, value: Any, call: Call) -> dict[str, Any]:
    if value["data"]["Dim"][1] != call.args["x"]["info"]["ntransactions"]:
        raise NotCovered("statmine measures rules only on the baskets that they were found in.")
    return {}


def _parameter(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R takes any unique start of a name, in the list or beside it."""
    found: dict[str, Any] = {}
    for key, item in (dict(value) if name == "parameter" else {name: value}).items():
        if len(full := [known for known in _PARAMETERS if known.startswith(key)]) != 1:
            raise NotCovered(f"statmine has no counterpart of the parameter `{key}`.")
        found |= applied(_PARAMETERS[full[0]], full[0], item, call)
    return found


def _appearance(name: str, value: Any, call: Call) -> dict[str, Any]:
    sides = {key: np.ravel(items).tolist() for key, items in value.items() if items is not None}
    usual = {("lhs",): "rhs", ("rhs",): "lhs", ("lhs", "rhs"): "none"}
    default = usual.get(tuple(sorted(sides.keys() & {"lhs", "rhs"})), "both")
    if sides.pop("default", [default]) != [default] or sides.keys() - {"lhs", "rhs", "none"}:
        raise unsupported(name, call)
    return {key.replace("none", "exclude"): items for key, items in sides.items()}


def _measures(name: str, value: Any, call: Call) -> dict[str, Any]:
    if unknown := [word for word in np.ravel(value) if word not in _MEASURES]:
        raise NotCovered(f"statmine has no counterpart of the measure {unknown[0]!r}.")
    return {name: [_MEASURES[word] for word in np.ravel(value)]}


def _smoothing(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R takes these from the rules' quality, as they are."""
    stored = {"support", "confidence", "coverage", "lift", "count", "improvement"}
    asked = set(np.ravel(call.args.get("measure", call.args.get("..1", "confidence"))))
    return {} if asked <= stored and not call.args.get("confint") else {"smooth_counts": value}


def _columns(name: str, value: Any, call: Call) -> dict[str, Any]:
    is_names = call.forms[name]["type"] == "character"
    return {name: list(value if is_names else call.args["x"].columns[np.asarray(value, int) - 1])}


def _quality(name: str) -> Field:
    def theirs(call: Call) -> Any:
        table = call.result["quality"]
        return table[name].set_axis(_r_keys(call.result)) if name in table else None

    return Field(theirs, lambda ours: _keyed(ours.to_frame())[name], MEASURED, name=name)


def _per_rule(pick: Callable[[pd.DataFrame], pd.DataFrame]) -> list[Field]:
    """R's answer, which has no labels, against the columns of ours that `pick` takes."""

    def theirs(call: Call) -> Any:
        keys = _r_keys(call.args["x"])
        return pd.DataFrame(flat(call.result).reshape(len(keys), -1), keys)

    def ours(table: pd.DataFrame) -> Any:
        values = pick(_keyed(table))
        return pd.DataFrame(values.to_numpy(float), values.index)

    return [Field(theirs, ours, MEASURED)]


def _frequencies(call: Call) -> Any:
    labels = call.result["itemInfo"]["labels"].to_numpy(object)
    counts = np.bincount(np.atleast_1d(call.result["data"]["i"]), minlength=len(labels))
    return pd.Series(counts / call.result["data"]["Dim"][1], labels)


def _held(shares: pd.Series) -> pd.Series:
    return shares[shares > 0]


_SEARCH: dict[str, Any] = {
    "data": _baskets,
    "parameter": _parameter,
    "appearance": _appearance,
    "control": spread(ignored("verbose", "sort", "filter", "tree", "heap", "memopt", "load")),
    **dict.fromkeys([*_PARAMETERS, "supp", "sup", "conf"], _parameter),
}
_FOUND: dict[str, Any] = {
    "args": _SEARCH,
    "fields": [_quality(name) for name in ("support", "confidence", "coverage", "lift")],
    "corrections": [
        Correction(
            "R calls sets of the greatest length closed or maximal without looking further",
            lambda call, _: (
                len(set(map(len, _sets(call.result["items"]))) & {_longest(call)})
                and _asked(call).get("target") in {"closed", "maximal"}
            ),
        )
    ],
}
_LAST = _per_rule(lambda table: table.iloc[:, -1:])


def _asked(call: Call) -> dict[str, Any]:
    given = [name for name in call.args if _SEARCH.get(name) is _parameter]
    return {k: v for name in given for k, v in _parameter(name, call.args[name], call).items()}


def _longest(call: Call) -> int:
    return int(_asked(call).get("maxlen", 10))


ENTRIES = [
    Entry(
        "arules::transactions",
        "rules.transactions({x}, **)",
        args={
            "x": _baskets,
            "format": choice(None, ["wide", "long"]),
            "cols": _columns,
            **ignored("transactionInfo", "itemLabels"),
        },
        fields=[Field(_frequencies, ".item_frequency()", both=_held, name="itemFrequency")],
        corrections=[
            Correction(
                "R makes one item, which every basket holds, of a column of 0 and 1",
                lambda call, _: any(label.endswith("=[0,1]") for label in _frequencies(call).index),
            )
        ],
        returns="Transactions",
    ),
    Entry("arules::apriori", "rules.apriori({data}, **)", **_FOUND, returns="Rules"),
    Entry(
        "arules::eclat",
        "rules.apriori({data}, **)",
        **_FOUND,
        defaults={"target": "frequent itemsets"},
        returns="Itemsets",
    ),
    Entry(
        "arules::itemFrequency",
        "{x}.item_frequency()",
        on="arules::transactions",
        args={"x": _baskets, "type": only("relative")},
        fields=[Field(both=_held)],
    ),
    Entry(
        "arules::interestMeasure",
        "{x}.to_frame()[['lhs', 'rhs']].join({x}.interest_measure({measure}, **))",
        on="arules::rules",
        args={
            "x": _mined,
            "measure": _measures,
            "transactions": _same_baskets,
            "reuse": IGNORED,
            "smoothCounts": _smoothing,
        },
        fields=_per_rule(lambda table: table),
    ),
    Entry(
        "arules::is.redundant",
        "{x}.to_frame().assign(redundant={x}.is_redundant(**))",
        on="arules::rules",
        args={
            "x": _mined,
            **dict.fromkeys(["measure", "..1"], choice("measure", _MEASURES)),
            **same("confint", "level"),
            "smoothCounts": _smoothing,
        },
        fields=_LAST,
    ),
    Entry(
        "arules::is.significant",
        "{x}.to_frame().assign(significant={x}.is_significant(**))",
        on="arules::rules",
        args={
            "x": _mined,
            "transactions": _same_baskets,
            "method": choice(None, {"fisher": "fisher", "Fisher": "fisher", "chisq": "chisq"}),
            **same("alpha", "adjust"),
            "reuse": IGNORED,
        },
        fields=_LAST,
    ),
]
