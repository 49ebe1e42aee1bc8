"""Missing data, outliers and naive Bayes: nipals, lavaan's EM, outliers, and e1071."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import (
    FIT,
    converted,
    flag,
    ignored,
    only,
    same,
    selected_rows,
    unsupported,
    written,
)

ITERATED = Tolerance(rtol=1e-7, atol=1e-7, why="rounding over many iterations")
LAVAAN = Tolerance(atol=1e-4, why="where lavaan's EM stops")
DENSITIES = Tolerance(rtol=1e-8, atol=1e-12, why="R multiplies densities, statmine adds logarithms")


def _start_column(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, str):
        raise unsupported(name, call)
    return {name: int(value) - 1} if value else {}


def _stops_early(call: Call, fit: Any) -> bool:
    unscaled = not call.args.get("scale", True)
    return (
        unscaled
        and np.nanstd(call.args["x"], axis=0).max() < 1
        and max(fit.iter) > min(np.ravel(call.result["iter"]))
    )


def _components_of_noise(call: Call, fit: Any) -> bool:
    values = np.ravel(call.result["eig"])
    is_noise = (values[fit.ncomp :] < 1e-6 * values[0]).all() and fit.ncomp < len(values)
    return is_noise and np.allclose(fit.eig, values[: fit.ncomp])


def _linear_model(name: str, value: Any, call: Call) -> dict[str, Any]:
    fit = call.origin(name)
    if fit is None or fit.function != "stats::lm" or fit.args.keys() != {"formula", "data"}:
        raise NotCovered("statmine needs a fit by `lm` with only a formula and data.")
    return fit.args


def _of_one_kind(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, pd.DataFrame):
        raise unsupported(name, call)
    named = np.ravel(call.args.get("ordered", [])).tolist()
    kinds = {True in named or key in named or x.dtype == "category" for key, x in value.items()}
    if len(kinds) > 1:
        raise NotCovered("lavaan's polyserial estimator is not `hetcor`'s, which is polycor's.")
    return {name: value} | ({"ordinal": "all"} if True in kinds else {})


def _model_columns(name: str, value: str, call: Call) -> dict[str, Any]:
    """scikit-learn's estimators take the predictors and the classes apart."""
    data, response = call.args.get("data"), value.partition("~")[0].strip(" `")
    predictors = list(call.result["tables"])
    if not isinstance(data, pd.DataFrame) or not {response, *predictors} <= set(data):
        raise NotCovered("statmine takes plain columns here. Compute the formula's terms first.")
    if "Freq" in data and call.result["apriori"].sum() > len(data):
        data = Code("{0}.loc[{0}.index.repeat({0}['Freq'].astype(int))]", [data])  # was a table
    elif "subset" in call.args:
        data = Code("{}.iloc[{}]", [data, selected_rows(call)])
    rest = Code("{}[{}]", [data, predictors])
    return {"x": rest, "y": Code("{}[{}]", [data, response])}


def _tables(tables: Any) -> dict[str, Any]:
    """Numeric columns' tables have no names in R, so columns go by position."""
    by_class = {name: table.rename(index=_label).sort_index() for name, table in tables.items()}
    return {name: table.dropna(how="all").to_numpy() for name, table in by_class.items()}


def _label(value: Any) -> str:
    return (
        str(value).upper() if isinstance(value, bool | np.bool_) else str(value).removesuffix(".0")
    )


def _smooths_text(call: Call, _: Any) -> bool:
    sums = [np.sum(table, axis=1) for table in call.root.result["tables"].values()]
    numeric = np.ravel(call.root.result["isnumeric"])
    return any(
        (total > 1 + 1e-9).any() for total, skip in zip(sums, numeric, strict=True) if not skip
    )


def _lacks_a_deviation(call: Call, _: Any) -> bool:
    return any(table.isna().to_numpy().any() for table in call.root.result["tables"].values())


def _underflows(call: Call, _: Any) -> bool:
    model, data = call.root.result, pd.DataFrame(call.args["newdata"])
    for (name, table), numeric in zip(
        model["tables"].items(), np.ravel(model["isnumeric"]), strict=True
    ):
        if numeric and name in data:
            mean, sd = np.transpose(table.to_numpy())
            if (abs(data[[name]].to_numpy(float) - mean) > 38 * np.where(sd > 0, sd, 1e-3)).any():
                return True
    return False


_OF_BAYES = [
    Correction("R's smoothed probabilities of a text column sum to more than 1", _smooths_text),
    Correction("R has no deviation for a class with one value", _lacks_a_deviation),
]
_FIT_BAYES = {
    "fields": [
        Field("apriori", ".apriori_", both=lambda counts: counts[counts > 0].rename(_label)),
        Field("tables", ".tables_", both=_tables),
    ],
    "corrections": _OF_BAYES,
    "returns": "NaiveBayes",
}
_PREDICT_BAYES = {
    "on": "e1071::naiveBayes",
    "args": {"object": FIT, "threshold": only(0.001), "eps": only(0), **ignored("type")},
    "corrections": [*_OF_BAYES, Correction("R replaces densities that underflow", _underflows)],
}


def _wants_probabilities(call: Call) -> bool:
    return "raw".startswith(str(np.ravel(call.args.get("type", "class"))[0]))


ENTRIES = [
    Entry(
        "nipals::nipals",
        "missing.nipals({x})",
        args={
            **same("ncomp", "center", "scale", "maxiter", "tol", "gramschmidt"),
            "startcol": _start_column,
            **ignored("fitted", "force.na", "verbose"),
        },
        fields=[
            Field("eig", tolerance=ITERATED, labels=False),
            Field("loadings", tolerance=ITERATED, arbitrary=(None, "sign")),
            Field("scores", tolerance=ITERATED, arbitrary=(None, "sign")),
            Field("R2", tolerance=ITERATED, labels=False),
            Field("fitted", tolerance=ITERATED, both=np.asarray),
        ],
        corrections=[
            Correction("R's absolute tolerance stops it early in small units", _stops_early),
            Correction("R returns components made of rounding error", _components_of_noise),
        ],
        returns="Nipals",
    ),
    Entry(
        "lavaan::lavCor",
        "missing.normal_em({object}).correlations",
        when=lambda call: call.args.get("missing") in {"ml", "fiml", "direct"},
        args={**ignored("missing"), "output": only("cor")},
        fields=[Field(tolerance=LAVAAN)],
    ),
    Entry(
        "lavaan::lavCor",
        "correlation.hetcor({object}, pd=False, std_err=False, **).correlations",
        args={
            "object": _of_one_kind,
            "missing": only("listwise"),
            "output": only("cor"),
            **ignored("ordered"),
        },
        fields=[Field(tolerance=LAVAAN)],
    ),
    Entry(
        "outliers::grubbs.test",
        "outliers.grubbs({x}, **).details.iloc[0]",
        args={"type": only(10), "opposite": only(False), "two.sided": flag()},
        defaults={"two.sided": False},
        fields=[
            Field("statistic$G", "['statistic']"),
            Field(
                "p.value", "['p_value']", Tolerance(rtol=1e-8, atol=1e-13, why="R subtracts from 1")
            ),
        ],
        corrections=[
            Correction(
                "R folds a two-sided p-value above 1 back towards 0",
                lambda call, test: call.args["two.sided"] and test["p_value"] == 1,
                ["p.value"],
            )
        ],
    ),
    Entry(
        "stats::cooks.distance",
        "outliers.regression_influence({formula}, {data}, threshold=1e300).scores.dropna()",
        on="lm",
        args={"model": _linear_model},
        fields=[
            Field(
                tolerance=Tolerance(rtol=1e-8, atol=1e-14, why="rounding"),
                both=lambda x: x.dropna(),
                labels=False,
            )
        ],
    ),
    Entry(
        "e1071::naiveBayes",
        "classify.NaiveBayes(**).fit({x}, {y})",
        args={
            "formula": _model_columns,
            "laplace": converted(None, float),
            "na.action": written("na.pass"),
            **ignored("data", "subset"),  # `_model_columns` reads them
        },
        **_FIT_BAYES,  # type: ignore[arg-type]
    ),
    Entry(
        "stats::predict",
        "pd.DataFrame({object}.predict_proba({newdata}), columns={object}.classes_)",
        when=_wants_probabilities,
        fields=[Field(tolerance=DENSITIES, both=lambda p: p.rename(columns=_label), labels=False)],
        **_PREDICT_BAYES,  # type: ignore[arg-type]
    ),
    Entry(
        "stats::predict",
        "{object}.predict({newdata})",
        when=lambda call: not _wants_probabilities(call),
        fields=[Field(both=lambda classes: np.array(list(map(_label, np.ravel(classes))), object))],
        **_PREDICT_BAYES,  # type: ignore[arg-type]
    ),
]
