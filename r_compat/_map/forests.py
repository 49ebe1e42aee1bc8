"""ipred's bagging, whose votes statmine has, and randomForest and ranger, whose draws it lacks."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import (
    FIT,
    choice,
    converted,
    flag,
    ignored,
    only,
    rows_of_data,
    same,
    unsupported,
    vector,
    written,
)

SUMS = Tolerance(rtol=1e-8, atol=1e-10, why="rounding in long sums")
# The errors of two forests of some hundreds of trees on the same rows, with different draws.
OTHER_DRAWS = Tolerance(rtol=0.15, atol=0.02, why="each forest has its own draws")
_MANY_TREES = 200
_BAGGED = ["ipred::classbagg", "ipred::regbagg"]
_CONTROL = ["cp", "minsplit", "minbucket", "maxsurrogate", "usesurrogate", "surrogatestyle"]
_CONTROL += ["maxdepth", "xval"]
_NO_VOTES = "ipred gives a random class to a row that every tree drew, and counts it in the error"
_BLANK_ROW = "after a new row with no predictors, ipred gives each row the answer of the next"
_TIED_SPLIT = "two splits of a bagged tree are exactly as good, and rounding chose between them"
_OWN_DRAWS = Correction(
    "the forest's draws are not R's, so these agree only within sampling error",
    lambda call, result: True,
    status="not_covered",
)
_SIZES = "The sizes are compared, and the out-of-bag error to within sampling error."


def _trees(fit: Any) -> list[Any]:
    return [member["btree"] for member in fit["mtrees"]]


def _of_all_nodes(column: str) -> Field:
    def joined(frames: Any) -> list[str]:
        return [str(value).replace("`", "") for frame in frames for value in frame[column]]

    return Field(
        lambda call: [tree["frame"] for tree in _trees(call.result)],
        lambda fit: [tree.frame for tree in fit.trees],
        name=f"frame${column}",
        both=joined,
        random=True,
    )


def _control(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The first tree says what R made of the list."""
    found = _trees(call.result)[0]["control"]
    if np.ndim(found["xval"]):
        raise unsupported(name, call)
    return {key: found[key] for key in _CONTROL}


def _has_rows_without_votes(call: Call, result: Any) -> bool:
    fit = call.root.result
    drawn = [set(np.ravel(member["bindx"])) for member in fit["mtrees"]]
    return "class" in _trees(fit)[0]["method"] and bool(set.intersection(*drawn))


def _out_of_bag_without_votes(call: Call, result: Any) -> bool:
    return "newdata" not in call.args and _has_rows_without_votes(call, result)


def _has_a_blank_row(call: Call, result: Any) -> bool:
    predictors = list(call.root.result["X"])
    return bool(call.args["newdata"][predictors].isna().all(axis=1).any())


def _has_tied_split(call: Call, result: Any) -> bool:
    """Whether each tree that differs first does so at a split with R's own improvement."""
    differs = False
    for theirs, tree in zip(_trees(call.result), result.trees, strict=True):
        frame, ours = theirs["frame"], tree.frame
        common = min(len(frame), len(ours))
        names = frame["var"].astype(str).str.replace("`", "").to_numpy()[:common]
        unlike = (names != ours["var"].to_numpy()[:common]) | (
            frame["n"].to_numpy()[:common] != ours["n"].to_numpy()[:common]
        )
        if not unlike.any():
            continue
        at = int(unlike.argmax())
        if frame["n"].iloc[at] != ours["n"].iloc[at]:  # the parent chose another cut
            at = ours.index.get_loc(ours.index[at] // 2)
        if "<leaf>" in (names[at], ours["var"].iloc[at]):
            return False
        splits = frame["ncompete"] + frame["nsurrogate"] + (frame["var"] != "<leaf>")
        improve = theirs["splits"]["improve"].iloc[int(splits.iloc[:at].sum())]
        own = tree.splits.query("role == 'primary'")["improve"]
        if not np.isclose(improve, own.iloc[(ours["var"][:at] != "<leaf>").sum()], 1e-10, 0):
            return False
        differs = True
    return differs


def _forest_formula(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, str):
        raise NotCovered("random_forest takes a formula and a table. Write the call that way.")
    return {"formula": value}


def _complete_rows(name: str, value: Any, call: Call) -> dict[str, Any]:
    """statmine would keep the rows that R leaves out, so they are dropped first."""
    written("na.omit", "na.fail", "na.exclude")(name, value, call)
    data, used = call.args.get("data"), len(call.result["y"])
    if data is None or len(data) == used:
        return {}
    if "subset" in call.args or len(data.dropna()) != used:
        raise NotCovered("random_forest keeps rows with missing values. Drop them to omit them.")
    return {"data": Code("{}.dropna()", [data])}


def _last(values: Any) -> Any:
    return np.asarray(values)[-1]


def _out_of_bag_error(call: Call) -> Any:
    fit = call.result
    return _last(fit["mse"]) if fit["type"] == "regression" else _last(fit["err.rate"])[0]


def _importance_type(name: str, value: Any, call: Call) -> dict[str, Any]:
    """1 is by permutation, which R scales unless told not to, and 2 by impurity."""
    return {name: "permutation", "scale": bool(call.args.get("scale", True))} if value == 1 else {}


def _unlimited_if_0(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"maxdepth": value} if value else {}


def _fraction(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.ndim(value):
        raise unsupported(name, call)
    return {"sampsize": int(value * call.result["num.samples"])}


def _response(name: str, value: Any, call: Call) -> dict[str, Any]:
    """By position, as R reads it."""
    x = call.args.get("x")
    if not isinstance(x, pd.DataFrame) or "y" in x or "subset" in call.args:
        raise NotCovered("random_forest takes a formula and a table. Write the call that way.")
    return {name: Code("{}.array", [value]) if isinstance(value, pd.Series) else value}


def _of_x_and_y(entry: Entry) -> Entry:
    python = "tree.random_forest('y ~ .', {x}.assign(y={y}), **)"
    return replace(entry, python=python, args={**entry.args, "y": _response})


_RANDOM_FOREST = Entry(
    "randomForest::randomForest",
    "tree.random_forest({formula}, {data})",
    when=lambda call: call.result["type"] != "unsupervised",
    args={
        "formula": _forest_formula,
        **same("ntree", "mtry", "nodesize", "maxnodes"),
        "replace": flag(),
        "sampsize": converted(None, lambda size: np.asarray(size, int).tolist()),
        "weights": vector(),
        "subset": rows_of_data,
        "na.action": _complete_rows,
        "norm.votes": only(True),
        **ignored("importance", "localImp", "proximity", "oob.prox", "do.trace"),
        **ignored("keep.forest", "keep.inbag"),
    },
    fields=[
        Field("ntree"),
        Field("mtry"),
        Field(lambda call: len(call.result["y"]), ".n_obs", name="rows"),
        Field(
            _out_of_bag_error,
            ".oob_error",
            OTHER_DRAWS,
            name="out-of-bag error",
            when=lambda call: call.result["ntree"] >= _MANY_TREES,
        ),
    ],
    seed=True,
    note=_SIZES,
)
_RANGER = Entry(
    "ranger::ranger",
    "tree.random_forest({formula}, {data})",
    when=lambda call: call.result["treetype"] in {"Classification", "Regression"},
    args={
        "formula": _forest_formula,
        "num.trees": "ntree",
        "mtry": lambda name, value, call: {name: int(call.result["mtry"])},  # may be a function
        "min.node.size": "nodesize",
        "max.depth": _unlimited_if_0,
        "replace": flag(),
        "sample.fraction": _fraction,
        "case.weights": vector("weights"),
        "classification": lambda name, value, call: {"method": "class"} if value else {},
        "splitrule": only("gini", "variance"),
        "probability": only(False),
        "oob.error": only(True),
        **ignored("importance", "num.threads", "verbose", "write.forest", "keep.inbag"),
        **ignored("seed", "save.memory", "respect.unordered.factors"),
    },
    defaults={"mtry": "sqrt"},  # for numbers too
    fields=[
        Field("num.trees", ".ntree"),
        Field("mtry"),
        Field("num.samples", ".n_obs"),
        Field(
            "prediction.error",
            ".oob_error",
            OTHER_DRAWS,
            when=lambda call: call.result["num.trees"] >= _MANY_TREES,
        ),
    ],
    seed=True,
    note=_SIZES,
)
ENTRIES = [
    Entry(
        "ipred::bagging",
        "tree.bagging({formula}, {data})",
        when=lambda call: _trees(call.result)[0]["method"] in {"class", "anova"},
        args={
            **same("nbagg", "ns"),
            "control": _control,
            "subset": rows_of_data,
            "na.action": written("na.omit"),
            **ignored("coob", "keepX"),
        },
        fields=[
            _of_all_nodes("n"),
            _of_all_nodes("var"),
            Field("err", tolerance=SUMS, random=True),
        ],
        corrections=[
            Correction(_NO_VOTES, _has_rows_without_votes, ["err"]),
            Correction(_TIED_SPLIT, _has_tied_split, status="not_covered"),
        ],
        seed=True,
        returns="Bagging",
    ),
    Entry(
        "stats::predict",
        "{object}.predict()",
        on=_BAGGED,
        args={
            "object": FIT,
            "newdata": "newdata",
            "type": choice(None, ["class", "prob"]),
            "aggregation": choice(None, ["majority", "average"]),
        },
        fields=[Field(tolerance=SUMS, labels=False)],
        corrections=[
            Correction(_NO_VOTES, _out_of_bag_without_votes),
            Correction(_BLANK_ROW, _has_a_blank_row),
        ],
        seed=True,
    ),
    _RANDOM_FOREST,
    _of_x_and_y(_RANDOM_FOREST),
    _RANGER,
    _of_x_and_y(_RANGER),
    Entry(
        "stats::predict",
        "{object}.predict()",
        on="randomForest::randomForest",
        args={
            "object": FIT,
            "newdata": "newdata",
            "type": choice(None, {"response": None, "class": None, "prob": "prob", "vote": "prob"}),
            "norm.votes": only(True),
        },
        fields=[Field(labels=False)],
        corrections=[_OWN_DRAWS],
    ),
    Entry(
        "stats::predict",
        "{object}.predict({data})",
        on="ranger::ranger",
        args={"object": FIT, "type": only("response"), **ignored("num.threads", "verbose", "seed")},
        fields=[Field("predictions", "", labels=False)],
        corrections=[_OWN_DRAWS],
    ),
    Entry(
        "randomForest::importance",
        "{x}.importance()",
        args={"x": FIT, "type": _importance_type, **ignored("scale")},
        fields=[Field(lambda call: np.asarray(call.result)[:, -1], "", labels=False)],
        corrections=[_OWN_DRAWS],
    ),
    Entry(
        "randomForest::varImpPlot",
        "{x}.plot_importance()",
        args={
            "x": FIT,
            "type": _importance_type,
            "n.var": "n_var",
            **ignored("main", "scale", "sort"),
        },
        fields=[
            Field(
                lambda call: np.asarray(call.result)[:, -1],
                lambda ax: ax.lines[0].get_xdata(),
                both=np.sort,
                labels=False,
            )
        ],
        corrections=[_OWN_DRAWS],
    ),
]
