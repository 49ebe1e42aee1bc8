"""lavaan's confirmatory factor analysis, and semTools' reliability."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code, Rule
from r_compat._map._rules import FIT, IGNORED, choice, converted, flag, ignored, only, unsupported

OPTIMISER = Tolerance(rtol=2e-4, atol=2e-4, why="where lavaan's optimiser stops")
DERIVED = Tolerance(rtol=1e-3, atol=1e-3, why="taken where lavaan's optimiser stops")
_FIT = "lavaan::lavaan"
_ESTIMATES = "lavaan::parameterEstimates(result)"
_LOADINGS = 'subset(as.data.frame(lavaan::parTable(result)), op == "=~", c(lhs, rhs, free, est))'
_ITEMS = "lavaan::lavNames(result)"
_HAS_COVARIATE = (
    f'with(lavaan::parTable(result), any(op == "~~" & xor(lhs %in% {_ITEMS}, rhs %in% {_ITEMS})))'
)
_MEASURES = "unclass(lavaan::fitMeasures(result, c({})))"
_USUAL = ("chisq", "df", "cfi", "tli", "rmsea", "srmr")
_FULL_INFORMATION = dict.fromkeys(["ML", "FIML", "DIRECT"], "ml")
_ESTIMATORS = ["ML", "MLM", "MLR", "WLSMV", "ULSMV"]
# statmine has these for every fit, or for every fit for which lavaan has them.
_STEMS = "npar fmin chisq df pvalue baseline cfi tli nnfi rfi nfi pnfi ifi rni rmsea logl"
_STEMS += " unrestricted aic bic bic2 ecvi wrmr mfi ntotal"
_ABSENT = {"rmsea_ci_level", "rmsea_close_h0", "rmsea_notclose_h0"}


def _spelled(rules: Mapping[str, str | Rule]) -> dict[str, str | Rule]:
    """lavaan takes an argument with dots or with underscores."""
    return {**rules, **{name.replace("_", "."): rule for name, rule in rules.items()}}


def _given(call: Call, name: str) -> Any:
    return call.args.get(name, call.args.get(name.replace("_", ".")))


def _model(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not all(isinstance(line, str) for line in np.ravel(value).tolist()):
        raise NotCovered("statmine takes a model as text, and not as a table of parameters.")
    text = "\n".join(np.ravel(value).tolist())
    # lavaan may scale a factor by another item than its first, so the port says which.
    loadings = call.answers.get(_LOADINGS)
    for factor, own in loadings.groupby("lhs") if isinstance(loadings, pd.DataFrame) else ():
        first, markers = own.iloc[0], own.rhs[(own.free == 0) & (own.est == 1)]
        if first.free and len(markers) and f"NA*{first.rhs}" not in text.replace(" ", ""):
            text += f"\n{factor} =~ NA*{first.rhs} + 1*{markers.iloc[0]}"
    return {name: text}


def _ordered(name: str, value: Any, call: Call) -> dict[str, Any]:
    named = np.ravel(value).tolist()
    if named and isinstance(named[0], bool):
        return {name: named[0]}
    return {name: [item for item in named if item in call.args.get("data", ())]}


def _upper(rule: Rule) -> Rule:
    return lambda name, value, call: rule(name, str(value).upper(), call)


def _by_term(table: Any, column: str) -> pd.Series:
    table = table[table["op"] != "~*~"]  # scale factors are always 1
    terms = table["lhs"] + table["op"] + table["rhs"].fillna("")
    return pd.Series(table[column].to_numpy(float), terms.tolist()).sort_index()


def _column(r: str, python: str, tolerance: Tolerance = OPTIMISER) -> Field:
    """Of a table with a row for each term, if R's has it."""
    return Field(
        lambda call: _by_term(call.result, r) if r in call.result else None,
        lambda table: _by_term(table, python),
        tolerance,
        name=r,
    )


def _estimates(r: str, python: str) -> Field:
    return Field(
        r,
        lambda fit: _by_term(fit.parameter_estimates(), python),
        OPTIMISER,
        ask=f"with({_ESTIMATES}, setNames({r}, paste0(lhs, op, rhs))[op != '~*~'])",
    )


def _summarised(r: str, python: str) -> Field:
    return Field(
        lambda call: _by_term(call.result["pe"], r) if "pe" in call.result else None,
        lambda fit: _by_term(fit.parameter_estimates(), python),
        OPTIMISER,
        name=r,
        both=lambda figures: figures.filter(regex="=~|~~"),
    )


def _measures(call: Call) -> Any:
    found = pd.Series(call.result, dtype=float).rename(lambda name: name.replace(".", "_"))
    kept = [x for x in found.index if x.partition("_")[0] in _STEMS.split() or x == "srmr"]
    # With gaps, lavaan has robust indices for plain ML too.
    options = call.root.args
    is_plain = str(options.get("estimator", "ML")).upper() == "ML" and not _given(
        call.root, "sampling_weights"
    )
    is_plain &= str(options.get("missing")).upper() in _FULL_INFORMATION
    return found[[x for x in kept if x not in _ABSENT and not (is_plain and "robust" in x)]]


def _shared_measures(measures: pd.Series) -> pd.Series:
    return measures.drop(["rmr", "ntotal"], errors="ignore").sort_index()


def _wanted(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, Mapping) or not isinstance(call.result, pd.Series):
        raise unsupported(name, call)
    names = [x.lower().replace(".", "_") for x in np.ravel(value).tolist()]
    if names == ["all"]:
        return {}
    if lacking := [x for x in names if x not in {*_measures(call).index, "rmr"}]:
        raise NotCovered(f"statmine does not give {', '.join(lacking)} for this fit.")
    return {"names": list(_measures(call).index) if "rmr" not in names else names}


def _fits(name: str, value: Any, call: Call) -> dict[str, Any]:
    given = [key for key in call.args if key == "object" or key.startswith("..")]
    fits = [FIT(key, None, call)[key] for key in given]
    if len(fits) < 2:
        raise unsupported(name, call)
    return {name: Code(", ".join(["{}"] * len(fits)), fits)}


def _is_unidentified(call: Call, outcome: Any) -> bool:
    return "not identified" in str(outcome)


def _is_shifted(call: Call, scores: Any) -> bool:
    difference = np.asarray(call.result, float) - np.asarray(scores, float)
    is_constant = np.ptp(difference, axis=0).max() < DERIVED.atol
    return bool(is_constant and call.root.answers.get(_HAS_COVARIATE))


def _is_reordered(call: Call, table: Any) -> bool:
    orders = {tuple(np.ravel(origin.answers[_ITEMS])) for origin in call.origins}
    return len(orders) > 1 and "aic" not in table


def _is_not_nested(call: Call, table: Any) -> bool:
    return bool(table.chisq_diff.iloc[1:].isna().any())


_OPTIONS: dict[str, str | Rule] = {
    "model": _model,
    "ordered": _ordered,
    "std_lv": flag(),
    "orthogonal": flag(),
    "estimator": _upper(choice(None, _ESTIMATORS)),
    "missing": _upper(
        choice(
            None,
            {"LISTWISE": "listwise", "PAIRWISE": "pairwise"} | _FULL_INFORMATION,
        )
    ),
    "sampling_weights": "sampling_weights",
    "sample_cov": "data",
    "sample_nobs": converted("n_obs", int),
    "bad_marker_crit": IGNORED,  # `_model` takes its effect from R's result
    "parameterization": only("delta"),
    "mimic": only("lavaan"),
    **ignored("verbose", "warn"),
}
_OF_A_FIT = [
    _estimates("est", "estimate"),
    _estimates("se", "std_error"),
    Field(
        "fit measures",
        lambda fit: fit.fit_measures(_USUAL),
        DERIVED,
        ask=_MEASURES.format(", ".join(f'"{name}"' for name in _USUAL)),
    ),
    Field("test", ".statistic", DERIVED, ask="rev(result@test)[[1]]$stat"),
    Field("nobs", ".n_obs", ask='lavaan::lavInspect(result, "ntotal")'),
]
_TABLE = [_column("se", "std_error"), _column("ci.lower", "conf_low", DERIVED)]
_COLUMNS = ignored("se", "zstat", "pvalue", "ci", "output", "header")
_ON_A_FIT: dict[str, str | Rule] = {"object": FIT}

ENTRIES = [
    Entry(
        ["lavaan::cfa", "lavaan::sem"],
        "factor.cfa({model}, {data})",
        args=_spelled(_OPTIONS),
        fields=_OF_A_FIT,
        defaults={"missing": "listwise"},
        asks=[_LOADINGS, _ITEMS, _HAS_COVARIATE],
        corrections=[
            Correction(
                "lavaan prints estimates for a model that is not identified",
                _is_unidentified,
                refusal=True,
            ),
            Correction(
                "The model is more than a factor model",
                lambda call, outcome: "not supported" in str(outcome),
                refusal=True,
                status="not_covered",
            ),
        ],
    ),
    Entry(
        "base::summary",
        "print({object})",
        on=_FIT,
        args=_ON_A_FIT | _spelled(ignored("fit_measures", "standardized", "rsquare", "ci", "nd")),
        shows="object",
        fields=[_summarised("est", "estimate"), _summarised("se", "std_error")],
    ),
    Entry(
        ["lavaan::parameterEstimates", "lavaan::parameterestimates"],
        "{object}.parameter_estimates()",
        args={**_ON_A_FIT, "standardized": flag(), "level": "level", **_COLUMNS},
        fields=[_column("est", "estimate"), *_TABLE, _column("std.all", "std_all")],
    ),
    Entry(
        ["lavaan::standardizedSolution", "lavaan::standardizedsolution"],
        "{object}.standardized_solution()",
        args={
            **_ON_A_FIT,
            "type": choice(None, {"std.all": "std_all", "std.lv": "std_lv"}),
            "level": "level",
            **_COLUMNS,
        },
        fields=[_column("est.std", "estimate"), *_TABLE],
    ),
    Entry(
        ["lavaan::fitMeasures", "lavaan::fitmeasures"],
        "{object}.fit_measures()",
        args=_ON_A_FIT | _spelled({"fit_measures": _wanted, "output": only("vector", "text")}),
        fields=[Field(_measures, "", DERIVED, name="measures", both=_shared_measures)],
    ),
    Entry(
        ["lavaan::modindices", "lavaan::modificationIndices", "lavaan::modificationindices"],
        "{object}.modification_indices()",
        args=_ON_A_FIT
        | _spelled(
            {
                "sort": flag("sort"),
                "sort_": flag("sort"),
                "minimum_value": "minimum_value",
                "maximum_number": converted("maximum_number", int),
            }
        ),
        fields=[_column("mi", "mi", DERIVED), _column("epc", "epc", DERIVED)],
    ),
    *(
        Entry(
            name,
            "{object}.predict()",
            on=on,
            args=_ON_A_FIT
            | {
                "newdata": "newdata",
                "type": only("lv"),
                "method": _upper(
                    choice(
                        None,
                        dict.fromkeys(["EBM", "REGRESSION"], "regression")
                        | {"BARTLETT": "bartlett"},
                    )
                ),
            },
            fields=[Field(tolerance=DERIVED, labels=False, both=lambda x: np.asarray(x, float))],
            corrections=[
                Correction(
                    "lavaan shifts the scores of a factor that covaries with an item", _is_shifted
                )
            ],
        )
        for name, on in (("lavaan::lavPredict", ()), ("stats::predict", _FIT))
    ),
    *(
        Entry(
            name,
            "factor.lav_test_lrt({object})",
            on=on,
            args={"object": _fits, **ignored(*(f"..{i}" for i in range(1, 20)))},
            fields=[
                Field(r, f"[{python!r}]", DERIVED, labels=False)
                for r, python in (
                    ("Chisq", "chisq"),
                    ("Chisq diff", "chisq_diff"),
                    ("Pr(>Chisq)", "p_value"),
                )
            ],
            corrections=[
                Correction(
                    "lavaan tests models that are not nested, or whose scaling is negative",
                    _is_not_nested,
                    ["Chisq diff", "Pr(>Chisq)"],
                ),
                Correction(
                    "lavaan's scaled difference needs the models' items in the same order",
                    _is_reordered,
                    ["Chisq diff", "Pr(>Chisq)"],
                ),
            ],
        )
        for name, on in (("lavaan::lavTestLRT", ()), ("stats::anova", _FIT))
    ),
    Entry(
        "stats::coef",
        "{object}.coefficients",
        on=_FIT,
        args=_ON_A_FIT,
        fields=[Field(tolerance=OPTIMISER, both=lambda x: x[~x.index.duplicated()].sort_index())],
    ),
    *(
        Entry(
            ["lavaan::lavInspect", "lavaan::inspect"],
            python,
            when=lambda call, words=words: str(call.args.get("what")).lower() in words,  # type: ignore[misc]
            args=_ON_A_FIT | ignored("what"),
            fields=[Field(tolerance=OPTIMISER)],
        )
        for python, words in (
            ("{object}.r_squared", {"r2", "rsquare", "r-square"}),
            ("{object}.phi", {"cor.lv", "cor_lv"}),
            ("{object}.n_obs", {"nobs", "ntotal"}),
        )
    ),
    *(
        Entry(
            f"semTools::{name}",
            f"{{object}}.reliability().{column}",
            args=_ON_A_FIT,
            fields=[Field(name, "", DERIVED, ask="sapply(result, as.numeric)")],
        )
        for name, column in (("compRelSEM", "omega"), ("AVE", "ave"))
    ),
]
