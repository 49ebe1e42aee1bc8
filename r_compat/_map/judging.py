"""caret's confusion matrix and summaries, pROC and ROCR."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code, Rule
from r_compat._map._rules import (
    FIT,
    IGNORED,
    choice,
    flag,
    ignored,
    only,
    rows_of_data,
    same,
    unsupported,
    written,
)
from r_compat._map._statistics import ALTERNATIVE, TAIL, figure
from r_compat._map.trees import PICTURE
from r_compat._port.call import as_python

_DRAWING = """plot main col lty lwd add legacy.axes grid grid.col print.auc print.auc.x print.auc.y
print.auc.col print.thres auc.polygon auc.polygon.col max.auc.polygon show.thres xlab ylab xlim ylim
identity asp cex.lab cex.axis
""".split()  # noqa: SIM905
# The columns of `coords`, by pROC's names for them.
_POINTS = {x: x for x in "threshold specificity sensitivity accuracy ppv npv tn tp fn fp".split()}  # noqa: SIM905
_POINTS |= {"precision": "ppv", "recall": "sensitivity", "tpr": "sensitivity", "tnr": "specificity"}
_CURVES = """cutoff acc err tpr rec sens fpr fall fnr miss tnr spec ppv prec npv pcfall pcmiss
rpp rnp phi mat odds lift f cost""".split()  # noqa: SIM905


def _positive(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: value} if len(call.result["table"]) == 2 else {}


def _counts(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"table": value}


_CONFUSION: dict[str, str | Rule] = {
    "positive": _positive,
    "mode": choice(None, ["sens_spec", "prec_recall", "everything"]),
    "prevalence": "prevalence",
    "dnn": IGNORED,
}
_STATISTICS = [
    figure("table"),
    figure("overall", tolerance=TAIL),
    figure("byClass", ".by_class"),
]


def _error_measure(name: str, key: str, args: Mapping[str, Any]) -> Entry:
    return Entry(
        f"caret::{name}",
        f"metrics.post_resample({{pred}}, {{obs}})[{key!r}]",
        args={"na.rm": IGNORED, **args},
        fields=[figure()],
        corrections=_OF_SUMMARIES,
    )


_OF_SUMMARIES = [
    Correction(
        "R gives NA if a true value is missing, though its manual says that those are ignored",
        lambda call, ours: pd.isna(np.ravel(call.result)).any() and pd.isna(call.args["obs"]).any(),
    )
]


def _curve_of(call: Call) -> Any:
    """R's ROC curve, which an area and its interval carry with them."""
    form = call.result_form
    for name in ("auc", "roc"):
        form = form["attributes"].get(name, form)
    return as_python(form)


def _levels(name: str, value: Any, call: Call) -> dict[str, Any]:
    """Of more than two classes, pROC takes the first two."""
    curve = _curve_of(call)
    if not isinstance(curve, Mapping) or "original.response" not in curve:
        raise NotCovered("statmine has no counterpart of this kind of ROC curve.")
    is_needed = value is not None or pd.Series(curve["original.response"]).nunique() > 2
    return {name: list(curve["levels"])} if is_needed else {}


def _range(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.size(value) != 2:
        raise unsupported(name, call)
    return {"low": float(np.min(value)), "high": float(np.max(value))}


_ROC = {
    "levels": _levels,
    "direction": choice(None, ["auto", "<", ">"]),
    "na.action": written("na.omit", "na.pass"),
    "subset": rows_of_data,
    **dict.fromkeys(("percent", "smooth", "partial.auc"), only(False)),
    **ignored("quiet", "na.rm", "algorithm", "auc", *_DRAWING),
}
_ROCS = ["metrics.roc({response}, {predictor}, **)", "metrics.roc({formula}, {data}, **)"]
_CURVE = [
    figure("thresholds", when=lambda call: np.asarray(call.result["thresholds"]).dtype.kind == "f"),
    *map(figure, ("sensitivities", "specificities", "auc")),
    Field("direction"),
    Field("ci", lambda curve: (curve.confint()[0], curve.auc, curve.confint()[1]), both=np.asarray),
]
_INTERVAL = [figure(lambda call: np.ravel(call.result)[[0, 2]], "", name="interval")]


def _delong(name: str, value: Any, call: Call) -> dict[str, Any]:
    choice(None, ["delong"])(name, value, call)
    return {}


def _is_delong(name: str, value: Any, call: Call) -> dict[str, Any]:
    if "DeLong" not in call.result["method"]:
        raise NotCovered("R used another test than DeLong's, which is the one that statmine has.")
    return {}


def _paired(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R takes responses for different ones even if only their names differ."""
    return {} if "correlated" in call.result["method"] else {name: False}


def _measure(name: str, value: Any, call: Call) -> dict[str, Any]:
    if value == "aucpr":
        raise NotCovered(
            "R's area takes the highest precision at each recall, which overstates it. "
            "statmine has the prediction's `average_precision`."
        )
    return choice(None, _CURVES)(name, value, call)


def _coordinates() -> list[Field]:
    def theirs(call: Call, name: str) -> Any:
        return call.result.get(name) if isinstance(call.result, pd.DataFrame) else None

    return [
        figure(lambda call, r=r: theirs(call, r), f"[{python!r}]", name=r)  # type: ignore[misc]
        for r, python in _POINTS.items()
    ]


def _weights(name: str, value: Any, call: Call) -> dict[str, Any]:
    return dict(zip(("cost", "prevalence"), np.ravel(value), strict=True))


def _asks_for(call: Call, word: str) -> bool:
    x = call.args.get("x", "all")
    return isinstance(x, str) and word.startswith(x)


def _misses_a_tie(call: Call, ours: pd.DataFrame) -> bool:
    theirs = call.result["threshold"]
    return len(theirs) < len(ours) and bool(
        np.isclose(theirs.to_numpy()[:, None], ours["threshold"]).any(axis=1).all()
    )


def _one_run(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, Mapping | list) or (np.ndim(value) > 1 and np.shape(value)[1] > 1):
        raise NotCovered("statmine takes one run at a time. Call `prediction` for each.")
    return {name: value}


def _slot(name: str, python: str) -> Field:
    return Field(f"@{name}", python, both=np.ravel, labels=False)


def _two_curves(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: Code("metrics.roc({}, {})", [call.args["response"], value])}


_FORMAT: dict[str, str | Rule] = {
    "transpose": only(False),
    "as.matrix": only(False),
    **ignored("ret", "drop"),
}
_TEST: dict[str, str | Rule] = {
    "alternative": ALTERNATIVE,
    "paired": _paired,
    "method": _is_delong,
    **same("conf.level"),
}
_TESTED = [
    *map(figure, ("statistic", "parameter", "estimate", "conf.int")),
    figure("p.value", tolerance=TAIL),
]
_AREA: dict[str, str | Rule] = {"method": _delong, "conf.level": "level", "of": only("auc")}
_PARTIAL = {
    "partial.auc": _range,
    "partial.auc.focus": choice("focus", ["specificity", "sensitivity"]),
    "partial.auc.correct": flag("correct"),
}

ENTRIES = [
    Entry(
        "caret::confusionMatrix",
        "metrics.confusion_matrix({data}, {reference})",
        args=_CONFUSION,
        fields=_STATISTICS,
        returns="ConfusionMatrix",
    ),
    Entry(
        "caret::confusionMatrix",
        "metrics.confusion_matrix()",
        on=["table", "matrix"],
        args=_CONFUSION | {"data": _counts},
        fields=_STATISTICS,
    ),
    Entry(
        "caret::postResample",
        "metrics.post_resample({pred}, {obs})",
        fields=[figure()],
        corrections=_OF_SUMMARIES,
    ),
    _error_measure("RMSE", "rmse", {}),
    _error_measure("MAE", "mae", {}),
    _error_measure("R2", "rsquared", {"formula": only("corr")}),
    *(
        Entry(
            "pROC::roc",
            python,
            args=_ROC | {"ci": IGNORED},
            defaults={"levels": None},
            fields=_CURVE,
            returns="Roc",
        )
        for python in _ROCS
    ),
    *(
        Entry("pROC::auc", f"{python}.auc", args=_ROC, defaults={"levels": None}, fields=[figure()])
        for python in _ROCS
    ),
    *(
        Entry(
            ["pROC::ci.auc", "pROC::ci"],
            f"{python}.confint()",
            args=_ROC | {"method": _delong},
            defaults={"levels": None},
            fields=_INTERVAL,
        )
        for python in _ROCS
    ),
    Entry("pROC::auc", "{roc}.auc", on="pROC::roc", args={"roc": FIT}, fields=[figure()]),
    Entry(
        "pROC::auc",
        "{roc}.partial_auc({low}, {high})",
        on="pROC::roc",
        args={"roc": FIT, **_PARTIAL},
        fields=[figure()],
        corrections=[
            Correction(
                "R gives NA for a corrected area that is worse than chance",
                lambda call, ours: ours < 0.5 and np.isnan(np.ravel(call.result)).all(),
            )
        ],
    ),
    Entry(
        ["pROC::ci.auc", "pROC::ci"],
        "{roc}.confint()",
        on="pROC::roc",
        args={"roc": FIT, **_AREA},
        fields=_INTERVAL,
    ),
    Entry(
        "pROC::var",
        "{roc}.variance",
        on="pROC::roc",
        args={"roc": FIT, "method": _delong},
        fields=[figure()],
    ),
    Entry(
        "pROC::coords",
        "{roc}.best()",
        on="pROC::roc",
        args={
            "roc": FIT,
            "best.method": choice("method", ["youden", "closest.topleft"]),
            "best.weights": _weights,
            **ignored("x", "input"),
            **_FORMAT,
        },
        when=lambda call: _asks_for(call, "best"),
        fields=_coordinates(),
        corrections=[Correction("Rounding hides a tied threshold from R", _misses_a_tie)],
    ),
    Entry(
        "pROC::coords",
        "{roc}.coords()",
        on="pROC::roc",
        args={"roc": FIT, **ignored("x", "input"), **_FORMAT},
        when=lambda call: _asks_for(call, "all"),
        fields=_coordinates(),
    ),
    Entry(
        "pROC::coords",
        "{roc}.coords({x})",
        on="pROC::roc",
        args={
            "roc": FIT,
            "input": choice(None, ["threshold", "specificity", "sensitivity"]),
            **_FORMAT,
        },
        when=lambda call: not isinstance(call.args.get("x", "all"), str),
        fields=_coordinates(),
    ),
    Entry(
        "pROC::roc.test",
        "metrics.roc_test({roc1}, {roc2})",
        on="pROC::roc",
        args={"roc1": FIT, "roc2": FIT, **_TEST},
        defaults={"method": None, "paired": None},
        fields=_TESTED,
    ),
    Entry(
        "pROC::roc.test",
        "metrics.roc_test({predictor1}, {predictor2})",
        args={"response": IGNORED, "predictor1": _two_curves, "predictor2": _two_curves, **_TEST},
        defaults={"method": None, "paired": None},
        fields=_TESTED,
    ),
    Entry(
        "pROC::plot.roc",
        "{x}.plot()",
        on="pROC::roc",
        args={"x": FIT, **ignored(*_DRAWING)},
        shows="x",
        fields=[figure(lambda call: call.args["x"]["sensitivities"], ".sensitivities")],
        note=PICTURE,
    ),
    Entry(
        "ROCR::prediction",
        "metrics.prediction({predictions}, {labels})",
        args={"predictions": _one_run, "labels": _one_run, **same("label.ordering")},
        fields=[_slot(name, f".{name}") for name in ("cutoffs", "tp", "fp", "tn", "fn")],
    ),
    Entry(
        "ROCR::performance",
        "{prediction.obj}.auc",
        args={"prediction.obj": FIT, "measure": IGNORED},
        when=lambda call: call.args["measure"] == "auc",
        fields=[_slot("y.values", "")],
    ),
    Entry(
        "ROCR::performance",
        "metrics.performance({prediction.obj}, {measure})",
        args={
            "prediction.obj": FIT,
            "measure": _measure,
            "x.measure": choice(None, _CURVES),
            **same("alpha", "cost.fp", "cost.fn"),
        },
        fields=[_slot("x.values", ".x"), _slot("y.values", ".y")],
    ),
]
