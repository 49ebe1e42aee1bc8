"""What is asked of an earlier fit by lm, aov, glm, glm.nb or polr."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field
from r_compat._map._entry import Code, Rule
from r_compat._map._models import SEARCHED, ZERO_WEIGHT, columns, estimated, family_of, fit_of
from r_compat._map._rules import (
    FIT,
    IGNORED,
    choice,
    flag,
    ignored,
    only,
    same,
    unsupported,
    vector,
    written,
)
from r_compat._map._statistics import SOLVED, Scaled, dots_of, figure, in_dots, listed
from r_compat._map.models import scope
from r_compat._port.call import as_python, members
from statmine._rformat.form import attribute

_LINEAR = ["lm", "glm", "aov", "negbin"]
_ALL = [*_LINEAR, "polr"]
_PROFILED = Scaled(rtol=2e-3, share=5e-4, why="R interpolates between points of the profile")
_QUANTILE = Scaled(share=1e-5, why="R's qtukey seeks four decimals")
_RANGE = Tolerance(rtol=1e-6, atol=1e-7, why="R integrates the studentized range to 1e-8")
_TEST = choice(
    None, {x: x for x in ("F", "Chisq", "LRT", "Rao", "Cp")} | {"none": None, "False": None}
)
_WHOLE = estimated()
_ESTIMATES = {
    "estimate": "Estimate,Value",
    "std_error": "Std. Error",
    "statistic": "t value,z value",
    "p_value": "Pr(>|t|),Pr(>|z|)",
}
_TESTS = {
    "df": "Df,   Df,   df",
    "sum_sq": "Sum Sq,Sum of Sq",
    "mean_sq": "Mean Sq",
    "rss": "RSS",
    "deviance": "Deviance",
    "df_residual": "Res.Df,Resid. Df,Resid. df",
    "residual_deviance": "Resid. Dev",
    "theta": "theta",
    "aic": "AIC",
    "cp": "Cp",
    "statistic": "F,F value,F Value,LRT,scaled dev.,LR Chisq,Chisq,LR stat.,Rao score,"
    "scaled Rao sc.",
    "p_value": "Pr(>F),Pr(F),Pr(>Chi),Pr(>Chisq),Pr(Chi)",
}


def _method(
    r: str | list[str],
    python: str,
    fields: list[Field] = _WHOLE,
    args: Mapping[str, str | Rule] = {},
    **options: Any,
) -> Entry:
    """`python` has ``{fit}`` for the fit, whatever R's function calls it."""
    fits = dict.fromkeys(["object", "model", "mod", "x"], _fit)
    options.setdefault("on", _ALL)
    return Entry(r, python, args={**fits, **args}, fields=fields, **options)


def _fit(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"fit": FIT(name, value, call)[name]}


def _padded(name: str, value: Any, call: Call) -> dict[str, Any]:
    """After ``na.action = na.exclude``, R keeps a place for each row that it left out."""
    root, padding = fit_of(call), Code("")
    left_out = root.result.get("na.action")
    if left_out is not None and "newdata" not in call.args and _excludes(root):
        fill = ", fill_value=0" * call.function.endswith(("hatvalues", "dfbeta", "dfbetas"))
        padding = Code(f".reindex({{}}.index{fill})", [root.args["data"]])
    return _fit(name, value, call) | {"padding": padding}


def _own_influence(name: str, value: Any, call: Call) -> dict[str, Any]:
    """It only saves R from working the same figures out again."""
    if value["hat"].index.tolist() != call.args["model"]["residuals"].index.tolist():
        raise unsupported(name, call)
    return {}


def _excludes(fit: Call) -> bool:
    form = members(fit.result_form)["na.action"]
    return "exclude" in attribute(form, "class")


def _by_row(r: str | list[str], python: str, args: Mapping[str, Any] = {}, **options: Any) -> Entry:
    rules = {"object": _padded, "model": _padded, "infl": _own_influence, **args}
    options.setdefault("on", _LINEAR)
    return _method(r, python + "{padding}", args=rules, **options)


def _fits(name: str, value: Any, call: Call) -> dict[str, Any]:
    names = ["object", *dots_of(call)]
    if call.method.startswith("MASS::anova"):  # which puts the smallest model first
        names.sort(key=lambda name: -call.args[name]["df.residual"])
    return {"fits": listed([FIT(name, None, call)[name] for name in names])}


def _parm(name: str, value: Any, call: Call) -> dict[str, Any]:
    names = np.atleast_1d(value)
    if call.forms[name]["type"] != "character":
        names = call.args["object"]["coefficients"].index[names.astype(int) - 1]
    return {name: list(names)}


def _term_names(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: call.result.columns.tolist()}


def _coefficients(call: Call) -> Any:
    if call.result_form["type"] == "list":  # that of glm.nb repeats a name, so it is no dict
        return as_python(members(call.result_form)["coefficients"])
    return call.result["coefficients"] if isinstance(call.result, Mapping) else call.result


def _predicted(column: str) -> Any:
    def part(call: Call) -> Any:
        values = call.result["fit"] if isinstance(call.result, Mapping) else call.result
        if "lwr" in getattr(values, "columns", ()):
            return values[column]
        return values if column == "fit" else None

    return part


def _estimate(ours: Any) -> Any:
    return ours["estimate"] if "estimate" in getattr(ours, "columns", ()) else ours


def _comparisons(column: str) -> Any:
    return lambda call: pd.concat(call.result.values())[column]


def _inflation(ours: Any) -> Any:
    return ours["gvif"] if (ours["df"] == 1).all() else ours


def _tests(call: Call) -> Any:
    table = call.result
    if "glm" in call.classes and "Sum Sq" in table:  # car's F test, with a row for the dispersion
        return table.iloc[:-1].rename(columns={"Sum Sq": "Deviance"})
    untested = table.columns.intersection(["LRT", "scaled dev.", "Rao score", "scaled Rao sc."])
    return table.assign(**{name: table[name].mask(table["Df"] == 0) for name in untested})


def _is_decreasing(call: Call, ours: Any) -> bool:
    return family_of(call)[1] in {"inverse", "1/mu^2"}


_TABLE = columns(_TESTS, _tests)
_SUMMARY = [
    *columns(_ESTIMATES, _coefficients, ".coefficients.dropna(subset='estimate')"),
    *(figure(x, f".fit.{x.replace('.', '_')}") for x in ("sigma", "r.squared", "adj.r.squared")),
    figure("fstatistic$value", ".fit.f_statistic"),
    *estimated("dispersion", ".fit.dispersion"),
]
_PREDICTION: dict[str, Any] = {"newdata": "newdata", "na.action": written("na.pass")}
_SINGLE_TERMS: dict[str, Any] = {"scope": scope, "test": _TEST, "k": "k", "scale": only(0)}
_SINGLE_TERMS |= ignored("trace", "data")
_MEASURES = {"hatvalues": "hat", "cooks.distance": "cooks_distance"}
_MEASURES |= {name: name for name in ("rstandard", "rstudent", "dffits", "covratio")}
_RELEARNED = r"\b(mean|median|sd|min|max|quantile)\(|\(scale\(|\bcut\([^,]*, \d+\)"
_OF_NEW_ROWS = [
    Correction(
        "R works out a term such as x - mean(x) afresh from the new rows, which changes the model",
        lambda call, ours: (
            "newdata" in call.args
            and re.search(_RELEARNED, fit_of(call).args["formula"].partition("~")[2])
        ),
    ),
    Correction(
        "R predicts rows that aliased columns leave undetermined",
        lambda call, ours: (
            call.args["object"]["coefficients"].isna().any()
            and np.allclose(
                _estimate(ours).dropna(),
                np.asarray(_predicted("fit")(call))[_estimate(ours).notna()],
            )
        ),
    ),
]
_WRONG_SIGN = Correction("With a decreasing link, R's dfbeta has the wrong sign", _is_decreasing)

ENTRIES = [
    _method(
        "base::summary",
        "{fit}.summary()",
        columns(_TESTS, lambda call: call.result[0], ".coefficients"),
        on="stats::aov",
    ),
    _method(
        "base::summary",
        "{fit}.summary()",
        _SUMMARY,
        ignored("correlation", "symbolic.cor", "digits"),
        on=["stats::lm", "stats::glm", "MASS::negbin", "MASS::polr"],
        returns="ModelSummary",
    ),
    _method(
        ["stats::coef", "stats::coefficients"],
        "{fit}.coefficients.dropna(subset='estimate')",
        columns(_ESTIMATES, _coefficients),
        on=["summary.lm", "summary.glm", "summary.polr"],
    ),
    _method(["stats::coef", "stats::coefficients"], "{fit}.coefficients.dropna()", on="aov"),
    _method(["stats::coef", "stats::coefficients"], "{fit}.coefficients"),
    _method("stats::vcov", "{fit}.vcov()", args={"complete": only(True)}),
    _method("stats::deviance", "{fit}.deviance"),
    _method("stats::df.residual", "{fit}.df_residual"),
    _method("stats::nobs", "{fit}.n_obs"),
    _method("stats::sigma", "{fit}.sigma", on="lm"),
    _method("stats::sigma", "np.sqrt({fit}.dispersion)", on="glm"),
    _method("stats::logLik", "{fit}.loglik", args={"REML": only(False)}, corrections=[ZERO_WEIGHT]),
    *(
        entry
        for name in ("AIC", "BIC")
        for entry in (
            _method(
                f"stats::{name}",
                f"{{fit}}.{name.lower()}",
                args={"k": only(2)},
                corrections=[ZERO_WEIGHT],
            ),
            _method(
                f"stats::{name}",
                f"[model.{name.lower()} for model in [{{fits}}]]",
                estimated(name, ""),
                {"object": _fits, **in_dots(IGNORED)},
            ),
        )
    ),
    *(
        _method(r, python, [figure(tolerance=tolerance)], {"parm": _parm, "level": "level"}, on=on)
        for r, python, tolerance, on in [
            ("stats::confint", "{fit}.confint()", _PROFILED, ["glm", "polr"]),
            ("stats::confint", "{fit}.confint()", SOLVED, "lm"),
            ("stats::confint.default", "{fit}.confint(method='wald')", SEARCHED, "negbin"),
            ("stats::confint.default", "{fit}.confint(method='wald')", SOLVED, "lm"),
        ]
    ),
    _by_row(["stats::fitted", "stats::fitted.values"], "{fit}.fitted", on=_ALL),
    _by_row(
        ["stats::residuals", "stats::resid"],
        "{fit}.residuals()",
        {"type": choice(None, ["working", "response", "deviance", "pearson"])},
    ),
    _by_row(
        ["stats::predict", "stats::predict.lm", "stats::predict.glm"],
        "{fit}.predict()",
        {
            **_PREDICTION,
            **same("level", "weights"),
            "se.fit": flag(),
            "type": choice(None, ["link", "response", "terms"]),
            "interval": choice(None, ["none", "confidence", "prediction"]),
        },
        fields=[
            *estimated(_predicted("fit"), _estimate, name="fit"),
            *estimated(_predicted("lwr"), "['conf_low']", name="lwr"),
            *estimated(_predicted("upr"), "['conf_high']", name="upr"),
            *estimated("se.fit", "['std_error']"),
        ],
        on=["stats::lm", "stats::glm"],
        corrections=_OF_NEW_ROWS,
    ),
    _method(
        "stats::predict",
        "{fit}.predict(**)[{terms}]",
        args={**_PREDICTION, "type": choice(None, ["terms"]), "terms": _term_names},
        on=["lm", "glm"],
    ),
    _method(
        "stats::predict",
        "{fit}.predict()",
        [
            figure(tolerance=SEARCHED, when=lambda call: call.result_form["type"] == "double"),
            Field(
                both=lambda x: np.asarray(x).astype(str),
                when=lambda call: call.result_form["type"] != "double",
            ),
        ],
        {**_PREDICTION, "type": choice(None, ["class", "probs"])},
        on="MASS::polr",
    ),
    *(_by_row(f"stats::{r}", f"{{fit}}.influence()[{x!r}]") for r, x in _MEASURES.items()),
    *(
        _by_row(
            "stats::rstandard",
            f"({{fit}}.residuals('pearson') / {spread})",
            {"type": only(word)},
        )
        for word, spread in [
            ("predictive", "(1 - {fit}.influence()['hat'])"),
            ("pearson", "np.sqrt({fit}.dispersion * (1 - {fit}.influence()['hat']))"),
        ]
    ),
    *(
        _by_row(f"stats::{name}", f"{{fit}}.{name}()", corrections=[_WRONG_SIGN])
        for name in ("dfbeta", "dfbetas")
    ),
    _method(
        ["stats::influence.measures", "stats::lm.influence", "stats::influence"],
        "{fit}.influence()",
        [
            *(figure(name, f"[{name!r}]") for name in ("hat", "sigma")),
            *columns(
                {"dffits": "dffit", "covratio": "cov.r", "cooks_distance": "cook.d", "hat": "hat"},
                lambda call: call.result.get("infmat", {}),
            ),
        ],
        ignored("do.coef"),
        on=_LINEAR,
        note="The changes of the coefficients are in `.dfbeta()` and `.dfbetas()`.",
    ),
    _method(
        "stats::anova",
        "stats.anova({fits})",
        _TABLE,
        {"object": _fits, "test": _TEST, **in_dots(IGNORED)},
        on=["stats::lm", "stats::glm", "MASS::negbin", "MASS::polr"],
    ),
    _method(
        "car::Anova",
        "{fit}.anova()",
        _TABLE,
        {
            "type": choice(None, {"2": 2, "II": 2, "3": 3, "III": 3, "2.0": 2, "3.0": 3}),
            "test.statistic": choice("test", ["LR", "Wald", "F"]),
        },
        defaults={"type": 2},
    ),
    _method("car::vif", "stats.vif({fit})", estimated(python=_inflation), {"type": only("terms")}),
    _method(
        ["stats::drop1", "MASS::dropterm"],
        "stats.drop1({fit})",
        _TABLE,
        _SINGLE_TERMS,
        on=[*_ALL, "stats::default"],
    ),
    _method(["stats::add1", "MASS::addterm"], "stats.add1({fit}, {scope})", _TABLE, _SINGLE_TERMS),
    _method(
        "stats::TukeyHSD",
        "stats.tukey_hsd({fit})",
        [
            figure(_comparisons("diff"), ".table['estimate']", name="diff"),
            figure(_comparisons("lwr"), ".table['conf_low']", _QUANTILE, name="lwr"),
            figure(_comparisons("upr"), ".table['conf_high']", _QUANTILE, name="upr"),
            figure(_comparisons("p adj"), ".table['p_value']", _RANGE, name="p adj"),
        ],
        {"which": vector(), "ordered": flag(), "conf.level": "level"},
        on="aov",
        returns="TukeyComparisons",
    ),
]
