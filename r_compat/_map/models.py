"""lm, aov, glm, MASS's glm.nb and polr, and the choice of their terms."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from r_compat._map import Call, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._models import FIT_CORRECTIONS, HIGH_DEGREE, estimated, family_of, fit_of
from r_compat._map._rules import (
    FIT,
    IGNORED,
    choice,
    ignored,
    only,
    same,
    spread,
    vector,
    written,
)
from r_compat._map._statistics import BY_ROW, SUBSET, figure
from r_compat._port.call import members
from statmine import InputError
from statmine._model.frame import model_frame

_USUAL_LINKS = {"binomial": "logit", "poisson": "log", "Gamma": "inverse"}
_USUAL_LINKS |= {"inverse.gaussian": "1/mu^2", "negative.binomial": "log"}
# R's names for these hold the number to a few digits only.
_THETA = "1 / (result$family$variance(1) - 1)"
_POWER = "log(result$family$linkfun(0.5), 0.5)"
_BOUNDS = "lapply(Filter(length, scope), function(bound) deparse1(formula(bound)))"
_CODING = "attr(result, 'contrasts')"


def _contrasts(used: Any, frame: Any) -> dict[str, Any]:
    """Those that R used, whether an argument, an option or the factor itself asked for them."""
    found = {}
    for name, coding in dict(used or {}).items():
        is_ordered = name in frame and getattr(frame[name].dtype, "ordered", False)
        usual = "contr.poly" if is_ordered or name.startswith("ordered(") else "contr.treatment"
        if not name.startswith("C(") and not (isinstance(coding, str) and coding == usual):
            found[name] = coding
    template = ", ".join(["{}: {}"] * len(found))
    pairs = [item for pair in found.items() for item in pair]
    return {"contrasts": Code("{{" + template + "}}", pairs)} if found else {}


def _with_matrices(formula: str, call: Call) -> str:
    """A matrix in R's data arrives as several columns, which the formula must name."""
    if "data" not in call.forms or call.forms["data"]["type"] != "list":
        return formula
    left, _, right = formula.partition("~")
    for name, form in members(call.forms["data"]).items():
        parts = [f"`{x}`" for x in call.args["data"] if str(x).startswith(f"{name}.")]
        if "dim" in form["attributes"] and name not in call.args["data"]:
            left = f"cbind({', '.join(parts)}) " if left.strip(" `") == name else left
            pieces = re.split(rf"(?<![\w.`(])`?{re.escape(name)}`?(?![\w.`(])", right)
            right = f"({' + '.join(parts)})".join(pieces)
    return f"{left}~{right}"


def _computed_in_r(call: Call) -> dict[str, Any]:
    """The terms that statmine cannot work out, such as rank(x), with R's value for each row."""
    frame = call.result.get("model") if isinstance(call.result, Mapping) else None
    data, formula = call.args.get("data", ()), str(call.args.get("formula"))
    has_dot = re.search(r"(?<![\w.])\.(?![\w.])", formula)  # which would take in the new columns
    if frame is None or len(frame) != len(data) or "subset" in call.args or has_dot:
        return {}
    found = {}
    for term in frame:
        if term.endswith(")") and term in formula and "`" not in term:
            try:
                with warnings.catch_warnings(action="ignore"):
                    model_frame(f"~ {term}", data, one_sided=True, for_design=True)
            except InputError:
                found[term] = frame[term].array
    return found


def _data(name: str, value: Any, call: Call) -> dict[str, Any]:
    terms = _computed_in_r(call)
    return {name: value.assign(**terms) if terms else value}


def _formula(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, str):
        raise NotCovered("statmine needs the model as a formula.")
    if "keep.order" in call.texts[name]:
        raise NotCovered("statmine always puts main effects before interactions.")
    value = _with_matrices(value, call)
    for term in _computed_in_r(call):
        value = value.replace(term, f"`{term}`")
    if not isinstance(call.result, Mapping):
        return {name: value} | _contrasts(call.answers.get(_CODING), call.args.get("data", {}))
    frame = call.result.get("model")
    frame = call.args.get("data", {}) if frame is None else frame
    return {name: value} | _contrasts(call.result.get("contrasts"), frame)


def _family(name: str, value: Any, call: Call) -> dict[str, Any]:
    """From the fit, since the argument may be a name, a function or a list of functions."""
    family, link = family_of(call)
    found: dict[str, Any] = {"family": family}
    if family.startswith("Negative Binomial"):
        found = {"family": "negative.binomial", "theta": float(f"{call.answers[_THETA]:.12g}")}
    if family == "quasi":
        found["variance"] = call.result["family"]["varfun"]
    if link != _USUAL_LINKS.get(found["family"].removeprefix("quasi"), "identity"):
        found["link"] = call.answers[_POWER] if link.startswith("mu^") else link
    return found


def _link(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: family_of(call)[1]}


def scope(name: str, value: Any, call: Call) -> dict[str, Any]:
    """A formula, the names of terms, a larger fit, or a list of `lower` and `upper`."""
    if call.origin(name):
        return FIT(name, value, call)
    if call.forms[name]["type"] == "list":
        value = dict(call.answers[_BOUNDS])
    elif "~" not in str(value):
        value = f"~ {'. + ' * call.function.endswith('add1')}{' + '.join(np.ravel(value))}"
    is_growing = "drop" not in call.function and call.args.get("direction") != "backward"
    data = fit_of(call).args.get("data")
    return {name: value} | ({"data": _with_scope(data, call)} if is_growing else {})


def _with_scope(data: Any, call: Call) -> Any:
    """The fit's data, and any variables of the scope that lay around it."""
    around = call.args.get("data", {})
    extra = [name for name in around if name not in data]
    return data.assign(**{name: around[name].array for name in extra}) if extra else data


_MODEL: dict[str, Any] = {
    "formula": _formula,
    "data": _data,
    "weights": BY_ROW,
    "subset": SUBSET,
    "na.action": written("na.omit", "na.exclude", "na.fail"),
    **ignored("contrasts", "model", "x", "y", "qr"),
}
_LEAST_SQUARES = _MODEL | {"offset": BY_ROW, "singular.ok": IGNORED, "method": only("qr")}
_CONTROL: dict[str, Any] = {"epsilon": "epsilon", "maxit": "maxit", "trace": IGNORED}
_COMMON = [*estimated("coefficients"), *estimated("fitted.values", ".fitted"), Field("df.residual")]
_LINEAR = [*_COMMON, figure("residuals", ".residuals()"), Field("rank")]
_GENERALISED = [
    *_COMMON,
    *(x for name in ("deviance", "null.deviance", "aic", "theta") for x in estimated(name)),
    *estimated("SE.theta", ".theta_std_error"),
    Field("df.null"),
    Field("rank"),
]
_ORDINAL = [*_COMMON, *estimated("zeta"), *estimated("deviance")]
_STEPS = [
    *estimated("coefficients"),
    Field("anova$Step", ".steps['step']", both=lambda x: [s.replace("`", "") for s in x]),
    *estimated("anova$AIC", ".steps['aic']"),
]

ENTRIES = [
    Entry(
        "stats::lm",
        "stats.lm({formula}, {data})",
        args=_LEAST_SQUARES,
        fields=_LINEAR,
        corrections=[HIGH_DEGREE],
        returns="LinearModel",
    ),
    Entry(
        "stats::aov",
        "stats.aov({formula}, {data})",
        args={**_LEAST_SQUARES, **ignored("projections")},
        fields=_LINEAR,
        corrections=[HIGH_DEGREE],
        returns="AnovaModel",
    ),
    Entry(
        "stats::glm",
        "stats.glm({formula}, {data})",
        args={
            **_MODEL,
            **_CONTROL,
            "family": _family,
            "offset": BY_ROW,
            "start": vector(),
            "control": spread(_CONTROL),
            "method": only("glm.fit"),
            "singular.ok": IGNORED,
        },
        fields=_GENERALISED,
        asks=[_THETA, _POWER],
        corrections=FIT_CORRECTIONS,
        returns="GeneralizedLinearModel",
    ),
    Entry(
        "MASS::glm.nb",
        "stats.glm_nb({formula}, {data})",
        args={
            **_MODEL,
            "link": _link,
            "offset": BY_ROW,
            **ignored("init.theta", "start", "etastart", "mustart", "trace"),
        },
        fields=_GENERALISED,
        corrections=FIT_CORRECTIONS,
    ),
    Entry(
        "MASS::polr",
        "stats.polr({formula}, {data})",
        args={
            **_MODEL,
            "method": choice(None, ["logistic", "probit", "loglog", "cloglog", "cauchit"]),
            **ignored("Hess", "start"),
        },
        fields=_ORDINAL,
        corrections=FIT_CORRECTIONS,
        returns="OrdinalModel",
    ),
    Entry(
        ["stats::step", "MASS::stepAIC"],
        "stats.step({object})",
        on=["lm", "polr"],
        args={
            "object": FIT,
            "scope": scope,
            "direction": choice(None, ["both", "backward", "forward"]),
            "scale": only(0),
            **same("k", "steps"),
            **ignored("trace", "data"),
        },
        fields=_STEPS,
        asks=[_BOUNDS],
    ),
    Entry(
        "stats::model.matrix",
        "stats.model_matrix({object}, {data})",
        on=["formula", "stats::default"],
        args={"object": _formula, "contrasts.arg": IGNORED},
        fields=[figure()],
        asks=[_CODING],
    ),
    Entry(
        "stats::model.matrix",
        "{object}.model_matrix()",
        on="lm",
        args={"object": FIT},
        fields=[figure()],
    ),
]
