"""Where R's tests are wrong, and how to tell that a call met the fault."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._map._entry import Call, Correction
from r_compat._map._rules import selected_rows
from statmine._model.frame import model_frame


def has_same_names(call: Call) -> bool:
    counts, shares = call.args["x"], call.args["p"]
    are_named = isinstance(counts, pd.Series) and isinstance(shares, pd.Series)
    return are_named and set(counts.index) == set(shares.index)


def _has_shares_in_other_order(call: Call, ours: Any) -> bool:
    return has_same_names(call) and list(call.args["x"].index) != list(call.args["p"].index)


def _has_levels_in_other_order(call: Call, ours: Any) -> bool:
    x = call.args["x"]
    sides = [pd.Categorical(call.args[k]).categories for k in "xy"] if "y" in call.args else x.axes
    return set(sides[0]) == set(sides[1]) and list(sides[0]) != list(sides[1])


def _loses_pairs(call: Call, ours: Any) -> bool:
    return "subset" in call.args and call.args["formula"].startswith("Pair(")


def _solves_for_odds_ratio(call: Call, ours: Any) -> bool:
    """Whether our figures are the true roots, as SciPy's own search finds them."""
    from scipy.stats.contingency import odds_ratio

    x = call.args["x"]
    if "y" in call.args:
        x = pd.crosstab(*(pd.Series(call.args[k]).reset_index(drop=True) for k in "xy"))
    exact = odds_ratio(np.asarray(x, int))
    limits = exact.confidence_interval(ours.conf_level, ours.alternative.replace(".", "-"))
    return np.allclose([ours.estimate, *ours.conf_int], [exact.statistic, *limits], 1e-6, 0)


def _samples(call: Call) -> list[Any]:
    if "formula" not in call.args:
        return [np.ravel(call.args[name]).astype(float) for name in "xy" if name in call.args]
    data = call.args["data"].iloc[selected_rows(call) if "subset" in call.args else slice(None)]
    frame = model_frame(call.args["formula"].replace("Pair(", "cbind("), data, missing="drop")
    columns = list(frame.response.values())
    for groups in frame.predictors.values():
        columns = [part for _, part in columns[0].groupby(groups, observed=True)]
    return [np.asarray(column, float) for column in columns]


def _is_hodges_lehmann(call: Call, ours: Any) -> bool:
    x, *others = _samples(call)
    if "rank sum" in call.result["method"]:
        shifts = np.subtract.outer(x, others[0])
    else:
        x = x - sum(others)
        x = x[x != call.args.get("mu", 0)]
        shifts = (np.add.outer(x, x) / 2)[np.triu_indices(len(x))]
    return "exact" not in call.result["method"] and np.isclose(ours.estimate, np.nanmedian(shifts))


def _is_short_of_level(call: Call, ours: Any) -> bool:
    is_below = ours.alternative == "less" and "signed rank" in ours.method
    return is_below and "exact" not in ours.method and ours.n_obs < 12


_PAIRS = Correction("With `subset`, R tests both columns of a Pair as one sample", _loses_pairs)
CORRECTIONS = {
    "t.test": [_PAIRS],
    "wilcox.test": [
        _PAIRS,
        Correction(
            "R's estimate is any point between the middle two differences, not their mean",
            _is_hodges_lehmann,
            ["estimate"],
        ),
        Correction(
            "For a few values, R's interval below has a lower level than its interval above",
            _is_short_of_level,
            ["conf.int"],
        ),
    ],
    "fisher.test": [
        Correction(
            "R's search for the odds ratio and its limits stops at 1e-4 in their inverses",
            _solves_for_odds_ratio,
            ["estimate", "conf.int"],
        )
    ],
    "chisq.test": [Correction("R ignores the names of `p`", _has_shares_in_other_order)],
    "mcnemar.test": [
        Correction("R pairs the levels by position, not by name", _has_levels_in_other_order)
    ],
}
