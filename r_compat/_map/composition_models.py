"""Regression on a composition, and of one."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from r_compat._map import Call, Entry, NotCovered, model_methods, models
from r_compat._map._entry import Code
from r_compat._map._rules import FIT, choice, ignored, only, written
from r_compat._map._statistics import BY_ROW, SUBSET, TAIL, dots_of, figure, in_dots, listed

_OF_A_MATRIX = re.compile(
    r"\b(ilr|alr|clr|balance)\((?:acomp\((`[^`]+`|[\w.]+)\)|(`[^`]+`|[\w.]+)(?=[,)]))"
)
# The parts and the basis, which R's formula may take from outside its data.
_RESPONSE = """
if (inherits(result, 'mlm') && identical((left <- formula(result)[[2]])[[1]], quote(ilr))) {
  left <- match.call(compositions::ilr, left)
  value <- function(code) eval(code, if (is.list(data)) data, environment(formula(result)))
  y <- as.matrix(unclass(compositions::oneOrDataset(value(left$x))))
  parts <- matrix(c(y), nrow(y), dimnames = list(NULL, colnames(y)))
  list(parts = as.data.frame(parts), basis = unname(value(left$V)))
}"""


def _bound(stem: str, columns: Any) -> str:
    parts = (f"`{str(name).removeprefix(stem)}` = `{name}`" for name in columns)
    return f"cbind({', '.join(parts)})"


def _with_parts(formula: str, call: Call) -> str:
    """A matrix X arrives as the columns X.a, X.b and so on."""

    def spelled(match: re.Match[str]) -> str:
        stem = (match[2] or match[3]).strip("`") + "."
        columns = [name for name in call.args.get("data", ()) if str(name).startswith(stem)]
        return f"{match[1]}({_bound(stem, columns)}" if columns else match[0]

    return _OF_A_MATRIX.sub(spelled, formula)


def _on_a_composition(entry: Entry) -> Entry:
    usual: Any = entry.args["formula"]
    return replace(
        entry,
        args={
            **entry.args,
            "formula": lambda n, text, call: usual(n, _with_parts(text, call), call),
        },
        when=lambda call: _OF_A_MATRIX.search(str(call.args.get("formula")).partition("~")[2]),
        returns="",
    )


def _of_a_composition(name: str, value: Any, call: Call) -> dict[str, Any]:
    found, data = call.answers[_RESPONSE], call.args.get("data")
    left, _, right = call.args["formula"].partition("~")
    if not isinstance(data, pd.DataFrame) or len(data) != len(found["parts"]):
        raise NotCovered("statmine needs the model's variables in `data`.")
    if found["basis"] is None and "cbind(" in (spelled := _with_parts(left, call)):
        return {"formula": f"{spelled}~{_with_parts(right, call)}", "data": data}
    parts = found["parts"].add_prefix("response.").set_axis(data.index)
    formula = f"{_bound('response.', parts)} ~{_with_parts(right, call)}"
    basis = {} if found["basis"] is None else {"basis": found["basis"]}
    return {"formula": formula, "data": data.join(parts), **basis}


def _fits(name: str, value: Any, call: Call) -> dict[str, Any]:
    """With compositions attached, all of anova's models arrive in its dots."""
    names = ["object"] * ("object" in call.args) + dots_of(call)
    first, *others = (FIT(name, None, call)[name] for name in names)
    return {"first": first, "others": listed(others)} if others else {"first": first}


def _tested(column: str) -> Any:
    """R's table has a row for the residuals, or for the first of several models."""
    return lambda call: call.result.dropna(subset="approx F")[column]


def _coordinates(name: str, value: Any, call: Call) -> dict[str, Any]:
    basis = call.root.answers.get(_RESPONSE, {}).get("basis")
    return FIT(name, value, call) | {"basis": Code("None") if basis is None else basis}


def _adjusted(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: Code("adj_r_squared" if value else "r_squared")}


_FITS = {"object": _fits, **in_dots(_fits)}
_TEST = {**_FITS, "test": choice(None, ["Pillai", "Wilks", "Hotelling-Lawley", "Roy"])}
_TABLE = [
    figure(_tested("approx F"), "['statistic']", name="F"),
    figure(_tested("den Df"), "['den_df']", name="den Df"),
    figure(_tested("Pr(>F)"), "['p_value']", TAIL, name="p"),
]
_ANOVA = ["stats::anova", "compositions::anova"]
_COMPARISONS = ["{first}.anova({others})", "{first}.anova()"]
_BY_ROW = {
    "stats::fitted stats::fitted.values": "fitted",
    "stats::residuals stats::resid": "residuals",
    "stats::predict": "predict()",
}

ENTRIES = [
    Entry(
        "stats::lm",
        "compositions.lm({formula}, {data}, missing='drop')",
        when=lambda call: call.answers.get(_RESPONSE),
        args={
            **dict.fromkeys(["formula", "data"], _of_a_composition),
            "weights": BY_ROW,
            "subset": SUBSET,
            "na.action": written("na.omit", "na.fail"),
            **ignored("model", "x", "y", "qr"),
        },
        fields=[figure("coefficients", ".ilr_coefficients"), figure("df.residual")],
        asks=[_RESPONSE],
    ),
    *(_on_a_composition(e) for e in models.ENTRIES if e.r in ("stats::lm", "stats::glm")),
    Entry(
        ["stats::coef", "stats::coefficients"],
        "{object}.ilr_coefficients",
        on="mlm",
        args={"object": FIT},
        fields=[figure()],
    ),
    *(Entry(_ANOVA, python, on="mlm", args=_TEST, fields=_TABLE) for python in _COMPARISONS),
    *(
        replace(entry, r="compositions::anova", python=python, args={**entry.args, **_FITS})
        for entry in model_methods.ENTRIES
        if entry.r == "stats::anova"
        for python in _COMPARISONS
    ),
    *(
        Entry(
            names.split(),
            f"compositions.ilr({{object}}.{python}, basis={{basis}})",
            on="mlm",
            args={"object": _coordinates},
            fields=[figure()],
        )
        for names, python in _BY_ROW.items()
    ),
    Entry(
        "stats::predict",
        "compositions.ilr({object}.predict({newdata}), basis={basis})",
        on="mlm",
        args={"object": _coordinates},
        fields=[figure()],
    ),
    Entry(
        "compositions::R2",
        "{object}.{adjust}",
        on="lm",
        args={"object": FIT, "adjust": _adjusted, "ref": only(0)},
        defaults={"adjust": True},
        fields=[figure()],
    ),
    Entry(
        "base::summary",
        "{object}.to_frame()",
        on="mlm",
        args={"object": FIT},
        fields=[
            figure(
                "tests",
                ".dropna(subset='estimate')[['estimate', 'std_error']]",
                ask="if (inherits(object, 'mlm')) do.call(rbind, lapply(result, coef))[, 1:2]",
            )
        ],
    ),
]
