"""caret's splits and `train`, and caTools' `sample.split`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._map import Call, Correction, Entry, Field, NotCovered, trees
from r_compat._map._entry import Code
from r_compat._map._rules import (
    FIT,
    IGNORED,
    choice,
    flag,
    ignored,
    only,
    rows_of_data,
    same,
    spread,
    unsupported,
    written,
)
from r_compat._map._tree_faults import OF_A_FIT
from r_compat._map.trees import SUMS, by_variable

_METRICS = ["Accuracy", "Kappa", "ROC", "Sens", "Spec", "logLoss", "RMSE", "Rsquared", "MAE"]
_COUNTS: dict[str, dict[str, float]] = {
    "boot": {"number": 25},
    "cv": {"number": 10},
    "repeatedcv": {"number": 10, "repeats": 1},
    "LGOCV": {"number": 25, "p": 0.75},
    **{scheme: {} for scheme in ("LOOCV", "oob", "none")},
}
_RULES = {"best": "best", "oneSE": "one_se", "tolerance": "tolerance"}
_OUTCOME = "outcome_"
_SHUFFLES = 30
_NO_FACTORS = {"lm", "glm"}


def _samples(value: Any) -> list[Any]:
    """One array or several, as a list; R's may be a list, a vector or a matrix's columns."""
    if isinstance(value, Mapping | list):
        return [np.ravel(x) for x in (value.values() if isinstance(value, Mapping) else value)]
    return list(np.asarray(value).reshape(len(value), -1).T)


def _from_zero(value: Any) -> list[Any]:
    return [rows - 1 for rows in _samples(value)]


def _fold_numbers(folds: list[Any]) -> Any:
    rows = np.concatenate(folds)
    return np.repeat(np.arange(len(folds)) + 1, list(map(len, folds)))[np.argsort(rows)]


def _is_listed(call: Call) -> bool:
    return bool(call.args.get("list", True))


def _times(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {} if value == 1 else {name: value}


def _divides_a_group(call: Call, ours: Any) -> bool:
    sides = pd.Series(np.asarray(call.result)).groupby(np.asarray(call.args["group"]))
    return bool(sides.nunique().max() > 1)


_ROWS = [Field(lambda call: _from_zero(call.result), _samples, name="rows", random=True)]
_FROM_ZERO = "Rows are positions from 0."


def _name(measure: str) -> str:
    return measure.replace("SD", "_sd").replace("logLoss", "log_loss").lower()


def _control(name: str, value: Any, call: Call) -> dict[str, Any]:
    """What differs from the defaults of ``trainControl``."""
    for key in ("sampling", "indexOut", "indexFinal"):
        if value.get(key) is not None:
            raise NotCovered(f"statmine has no counterpart of `{key}` in `trainControl`.")
    scheme, rule = value["method"], value["selectionFunction"]
    is_plain = value["search"] == "grid" and not np.any(value["predictionBounds"])
    if not is_plain or scheme not in _COUNTS or not isinstance(rule, str) or rule not in _RULES:
        raise NotCovered("statmine has no counterpart of these settings of `trainControl`.")
    found: dict[str, Any] = {} if rule == "best" else {"selection": _RULES[rule]}
    if value.get("index") is not None:
        rows = _from_zero(value["index"])
        return found | {"index": Code(f"[{', '.join(['{}'] * len(rows))}]", rows)}
    usual = _COUNTS[scheme]
    counts = {key: value[key] for key in usual if value[key] != usual[key]}
    return ({} if scheme == "boot" else {"resampling": scheme}) | counts | found


def _metric(name: str, value: Any, call: Call) -> dict[str, Any]:
    """caret falls back on another if the summary lacks the one that was asked for."""
    if (used := call.result["metric"]) not in _METRICS:
        raise NotCovered(f"statmine has no counterpart of the metric {used!r}.")
    return {} if used in {"Accuracy", "RMSE"} else {name: _name(used)}


def _grid(name: str, value: Any, call: Call) -> dict[str, Any]:
    columns = {key.lstrip("."): np.ravel(column) for key, column in value.items()}
    if call.result["method"] in {"rpart", "rf"}:
        (column,) = columns.values()
        return {"tune_grid": column}
    if not np.all(columns.get("intercept", True)):
        raise unsupported(name, call)
    return {}


def _length(name: str, value: Any, call: Call) -> dict[str, Any]:
    is_used = call.result["method"] in {"rpart", "rf"} and "tuneGrid" not in call.args
    return {"tune_length": value} if is_used else {}


def _rpart_control(name: str, value: Any, call: Call) -> dict[str, Any]:
    spread(same(*trees.CONTROL))(name, value, call)
    if call.result["method"] != "rpart":
        raise unsupported(name, call)
    found = call.result["finalModel"]["control"]
    usual = trees.CONTROL | {"minbucket": round(found["minsplit"] / 3)}
    if found["minbucket"] != usual["minbucket"]:
        usual["minsplit"] = None
    return {k: found[k] for k in usual if k not in {"cp", "xval"} and found[k] != usual[k]}


def _family(name: str, value: Any, call: Call) -> dict[str, Any]:
    if call.result["method"] != "glm":
        return {}
    family = call.result["finalModel"]["family"]
    return {"family": family["family"].replace("Gamma", "gamma"), "link": family["link"]}


def _of(method: str) -> Any:
    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        if call.result["method"] != method:
            raise unsupported(name, call)
        return {name: value}

    return rule


def _table(name: str, value: Any, call: Call) -> dict[str, Any]:
    """`x` and `y` as one table. Trees then get the factors and the gaps as they are."""
    code = f"pd.DataFrame({{}}).assign({_OUTCOME}=pd.Series({{}}).array)"
    plain = {"expand_factors": False, "na_action": "pass"}
    options = {} if call.result["method"] in _NO_FACTORS else plain
    return {"data": Code(code, [value, call.args["y"]]), **options}


_ARGUMENTS = {
    "method": choice(None, ["rpart", "rf", "treebag", "lm", "glm"]),
    "trControl": _control,
    "metric": _metric,
    "tuneGrid": _grid,
    "tuneLength": _length,
    "weights": trees.weights,
    "control": _rpart_control,
    "parms": trees.parms,
    "family": _family,
    "nbagg": _of("treebag"),
    **dict.fromkeys(("ntree", "nodesize", "maxnodes"), _of("rf")),
    **ignored("importance", "verbose", "keepX", "model"),
}
_DEFAULTS = {"method": "rf", "metric": None}
_NA_ACTIONS = {"na.fail": None, "na.omit": "omit", "na.exclude": "omit", "na.pass": "pass"}


def _tuned(argument: str = "") -> list[Field]:
    """Of the result, or of the model in `argument`."""

    def model(call: Call) -> Any:
        return call.args[argument] if argument else call.result

    def column(r: str) -> Field:
        def values(call: Call) -> Any:
            # A summary of many measures has more than statmine reports beside the metric.
            groups = (_METRICS[:2], _METRICS[2:5], _METRICS[5:6], _METRICS[6:])
            shown = next(group for group in groups if model(call)["metric"] in group)
            is_shown = r in {"cp", "mtry"} or r.removesuffix("SD") in shown
            results = model(call)["results"]
            return (
                np.asarray(results[r], float)
                if is_shown and r in results and len(results)
                else None
            )

        python = f".results[{_name(r)!r}]"
        return Field(values, python, SUMS, name=r, labels=False, random=r not in {"cp", "mtry"})

    def best(call: Call) -> Any:
        return np.asarray(model(call)["bestTune"].filter(["cp", "mtry"]), float).ravel()

    def rows(call: Call) -> Any:
        control = model(call)["control"]
        return None if control["method"] in {"none", "oob"} else _from_zero(control["index"])

    return [
        Field(rows, lambda tuned: _samples(tuned.index), name="index", random=True),
        *map(column, ["cp", "mtry", *_METRICS, *(f"{name}SD" for name in _METRICS)]),
        Field(best, ".best_tune.to_numpy(float)", SUMS, name="bestTune", random=True),
    ]


def _is_a_forest_within_chance(call: Call, tuned: Any) -> bool:
    """The scores differ by less than they vary between resamples, or a tenth if that is unknown."""
    model = call.root.result
    if model["method"] != "rf":
        return False
    theirs, metric = model["results"], model["metric"]
    spread = theirs.get(f"{metric}SD", theirs[metric].abs() / 10).to_numpy()
    gaps = np.abs(tuned.results[_name(metric)].to_numpy() - theirs[metric].to_numpy())
    return bool((gaps <= np.maximum(spread, theirs[metric].abs() / 50)).all())


def _has_noisy_contrasts(call: Call, tuned: Any) -> bool:
    """An ordered factor has three or more levels, and so a quadratic contrast."""
    model = call.root.result
    names = np.ravel(model.get("coefnames", []))
    return model["method"] not in _NO_FACTORS and any(str(x).endswith(".Q") for x in names)


def _has_a_tie(call: Call, tuned: Any) -> bool:
    """On the same resamples, shuffling the columns moves each score over a range that has R's."""
    from r_compat._port.translate import chosen_entry, keywords_of
    from statmine.tuning import train

    fit = call.root
    model, options = fit.result, keywords_of(chosen_entry(fit), fit)  # type: ignore[arg-type]
    if model["method"] != "rpart" or not np.allclose(tuned.results["cp"], model["results"]["cp"]):
        return False
    if not all(map(np.array_equal, tuned.index.values(), _from_zero(model["control"]["index"]))):
        return False
    kept = [*trees.CONTROL, "prior", "loss", "split", "weights", "metric"]
    options = {name: value for name, value in options.items() if name in kept}
    options |= {"index": tuned.index, "tune_grid": tuned.results["cp"], "na_action": "pass"}
    x, y = tuned._x, pd.Series(model["trainingData"][".outcome"]).array
    theirs, shuffler = model["results"][model["metric"]].to_numpy(), np.random.default_rng(0)
    low = high = tuned.results[tuned.metric].to_numpy()
    for _ in range(_SHUFFLES):
        table = x.iloc[:, shuffler.permutation(x.shape[1])].assign(**{_OUTCOME: y})
        again = train(f"{_OUTCOME} ~ .", table, expand_factors=False, **options)
        found = again.results[tuned.metric].to_numpy()
        low, high = np.minimum(low, found), np.maximum(high, found)
        if (high - low > 1e-9).any() and ((low - 1e-9 <= theirs) & (theirs <= high + 1e-9)).all():
            return True
    return False


_OF_TUNING = [
    Correction(
        "A forest's draws are not R's, and its scores are within R's sampling error",
        _is_a_forest_within_chance,
        status="not_covered",
    ),
    Correction(
        "In R, rounding in an ordered factor's contrasts decides where trees can cut",
        _has_noisy_contrasts,
        status="not_covered",
    ),
    Correction(
        "A split in a resample is tied, so rounding decides it, here as in R",
        _has_a_tie,
        status="not_covered",
    ),
]


def _drops_rows(call: Call, ours: Any) -> bool:
    used = call.args["newdata"].filter(list(call.args["object"]["ptype"]))
    complete = np.asarray(ours[used.notna().all(axis=1).to_numpy()])
    theirs = np.asarray(call.result)
    if len(ours) == len(theirs) or complete.shape != theirs.shape:
        return False
    if complete.dtype.kind == "f":
        return bool(np.allclose(complete, theirs, rtol=SUMS.rtol, atol=SUMS.atol))
    return complete.tolist() == theirs.tolist()


def _important(values: Any) -> Any:
    """caret lists an awkward name twice, the second time with 0."""
    return by_variable(values).loc[lambda x: x > 0]


def _final(method: str, fields: list[Field], **options: Any) -> Entry:
    return Entry(
        "caret::finalModel",
        "{object}.final_model",
        args={"object": FIT},
        when=lambda call: call.args["object"]["method"] in method.split(),
        fields=fields,
        **options,
    )


ENTRIES = [
    Entry(
        "caret::createDataPartition",
        "tuning.create_data_partition({y})",
        args={"times": _times, **same("p", "groups"), **ignored("list")},
        fields=_ROWS,
        seed=True,
        note=_FROM_ZERO,
    ),
    Entry(
        "caret::createFolds",
        "tuning.create_folds({y})",
        args={"k": "k", "returnTrain": flag("return_train"), **ignored("list")},
        when=_is_listed,
        fields=_ROWS,
        seed=True,
        note=_FROM_ZERO,
    ),
    Entry(
        "caret::createFolds",
        "tuning.create_folds({y})",
        args={"k": "k", **ignored("list", "returnTrain")},
        when=lambda call: not _is_listed(call),
        fields=[Field(python=_fold_numbers, random=True)],
        seed=True,
        note="statmine lists each fold's rows, as positions from 0.",
    ),
    Entry(
        "caret::createMultiFolds",
        "tuning.create_multi_folds({y})",
        args=same("k", "times"),
        fields=_ROWS,
        seed=True,
        note=_FROM_ZERO,
    ),
    Entry(
        "caret::createResample",
        "tuning.create_resample({y})",
        args={"times": "times", **ignored("list")},
        fields=_ROWS,
        seed=True,
        note=_FROM_ZERO,
    ),
    Entry(
        "caTools::sample.split",
        "tuning.sample_split({Y})",
        args={"SplitRatio": "split_ratio", "group": "group"},
        fields=[Field(random=True)],
        corrections=[Correction("R puts rows of one group on both sides", _divides_a_group)],
        seed=True,
    ),
    Entry(
        "caret::train",
        "tuning.train({form}, {data})",
        args=_ARGUMENTS | {"subset": rows_of_data, "na.action": trees.na_action(_NA_ACTIONS)},
        defaults=_DEFAULTS,
        fields=_tuned(),
        corrections=_OF_TUNING,
        seed=True,
        returns="Tuned",
    ),
    Entry(
        "caret::train",
        f"tuning.train('{_OUTCOME} ~ .', {{data}})",
        args=_ARGUMENTS | {"x": _table, "y": IGNORED},
        defaults=_DEFAULTS,
        when=lambda call: "x" in call.args,
        fields=_tuned(),
        corrections=_OF_TUNING,
        seed=True,
    ),
    _final("rpart", trees.TREE, corrections=OF_A_FIT[:1]),
    _final("rf", [Field("mtry"), Field("ntree")], note="Only its settings are compared."),
    _final(
        "treebag",
        [
            Field(
                lambda call: [
                    tree["btree"]["frame"]["dev"].to_numpy() for tree in call.result["mtrees"]
                ],
                lambda bagged: [tree.frame["dev"].to_numpy() for tree in bagged.trees],
                SUMS,
                name="each tree's frame$dev",
            )
        ],
    ),
    _final("lm glm", [Field("coefficients", tolerance=SUMS, labels=False)]),
    Entry(
        ["stats::predict", "caret::predict.train"],
        "{object}.predict()",
        on="caret::train",
        args={
            "object": FIT,
            "newdata": "newdata",
            "type": choice(None, ["raw", "prob"]),
            "na.action": written("na.omit", "na.pass"),
        },
        fields=[Field(tolerance=SUMS, labels=False)],
        corrections=[Correction("R silently drops the rows with a missing value", _drops_rows)],
    ),
    Entry(
        "caret::varImp",
        "{object}.var_imp()",
        on="caret::train",
        when=lambda call: not call.root.args.get("importance"),  # R then shuffles instead
        args={"object": FIT, "scale": flag(), "useModel": only(True)},
        fields=[Field("importance", "", SUMS, both=_important)],
    ),
    Entry(
        ["caret::confusionMatrix", "caret::confusionMatrix.train"],
        "{data}.confusion_matrix()",
        on="caret::train",
        args={"data": FIT, "norm": only("overall"), **ignored("dnn")},
        fields=[Field("table", "", SUMS, both=np.asarray)],
    ),
    Entry(
        "base::summary",
        "print({object}.final_model.summary())",
        on="caret::train",
        args={"object": FIT},
        when=lambda call: call.args["object"]["method"] in {"rpart", *_NO_FACTORS},
        shows="object",
        fields=_tuned("object"),
        corrections=_OF_TUNING,
        note="The tuning is compared, not the summary.",
    ),
]
