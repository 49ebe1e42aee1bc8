"""psych's factors and components, and factanal."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map import _psych as psych
from r_compat._map._entry import Code
from r_compat._map._psych import OPTIMISER, ROTATED, STATISTIC
from r_compat._map._rules import (
    FIT,
    FIT_OR_DATA,
    IGNORED,
    choice,
    flag,
    ignored,
    only,
    same,
    selected_rows,
    spread,
    written,
)
from r_compat._map._tables import flat

SCORES = Tolerance(atol=2e-2, why="where R's rotation stops")
_PICTURE = "The fit is compared, not the picture."


def _covmat(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"x": value}
    return {"x": Code("{}['cov']", [value]), "n_obs": value["n.obs"]}


def _variables(name: str, value: Any, call: Call) -> dict[str, Any]:
    """factanal's data, which may be ``~ a + b``."""
    if not isinstance(value, str):
        return {name: value}
    data = call.args.get("data", {})
    terms = [term.strip(" `") for term in value.lstrip("~").split("+")]
    terms = list(data) if terms == ["."] else terms
    if not all(term in data for term in terms):
        raise NotCovered("Compute this formula's terms as columns first.")
    rows = Code("{}.iloc[{}]", [data, selected_rows(call)]) if "subset" in call.args else data
    return {name: Code("{}[{}].dropna()", [rows, terms])}


def _scoring(name: str, value: Any, call: Call) -> dict[str, Any]:
    chosen = choice(None, ["none", "regression", "Bartlett"])(name, value, call)
    return chosen if chosen[name] == "Bartlett" else {}


def _varimax_stops_early(call: Call, fit: Any) -> bool:
    """R's factors span the same space, and are turned only slightly from ours."""
    ours, theirs = fit.loadings.to_numpy(), np.asarray(call.result["loadings"])
    turn = np.linalg.lstsq(ours, theirs)[0]
    gaps = [np.abs(ours @ turn - theirs).max() / 2e-3, np.abs(turn - turn.round()).max() / 0.03]
    if call.result.get("scores") is not None and _has_scores(call):
        turned = fit.scores.to_numpy() @ np.linalg.inv(turn).T
        gaps.append(np.nanmax(np.abs(turned - np.asarray(call.result["scores"]))) / SCORES.atol)
    is_near = max(gaps) < 1
    if fit.rotation != "varimax":
        return fit.rotation in {"promax", "Promax", "cluster"} and is_near  # from varimax
    simplicity = [
        np.var(x**2 / (x**2).sum(axis=1, keepdims=True), axis=0).sum() for x in (ours, theirs)
    ]
    return is_near and simplicity[0] > simplicity[1]


def _has_scores(call: Call) -> bool:
    """psych's scores of covariances, and those of a matrix, are no scores of the rows."""
    return not _is_covar(call) and not psych.is_matrix(call)


def _is_covar(call: Call) -> bool:
    return bool(call.args.get("covar")) or call.args.get("cor") == "cov"


def _scores(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, bool) or value in {"regression", "none"}:
        return {}
    return choice(None, ["Thurstone", "tenBerge", "Bartlett", "Anderson"])(name, value, call)


def _for_axes(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The other methods run to their optimum from any start."""
    if np.ndim(value):
        raise NotCovered("statmine takes no starting communalities.")
    return {name.replace(".", "_").lower(): value} if call.args.get("fm") == "pa" else {}


def _by_name(loadings: Any) -> Any:
    return {name: column.to_numpy() for name, column in loadings.items()}


def _has_names(call: Call) -> bool:
    found = call.result.get("loadings")
    return isinstance(found, pd.DataFrame) and found.columns.inferred_type == "string"


def _misses_its_criterion(call: Call, fit: Any) -> bool:
    """Weighted by the inverse correlations, or by their diagonal, psych's residuals are larger."""
    if fit.method not in {"wls", "gls"}:
        return False
    matrix = fit.correlations.to_numpy()
    inverse = np.linalg.inv(matrix)
    weights = inverse if fit.method == "gls" else np.diag(np.diag(inverse))

    def misfit(residuals: Any) -> float:  # with the best uniquenesses for these loadings
        best = np.linalg.solve(weights**2, np.diag(weights @ residuals @ weights))
        weighted = weights @ (residuals - np.diag(best))
        return float(np.trace(weighted @ weighted))

    return misfit(fit.residuals.to_numpy()) < misfit(np.asarray(call.result["residual"]))


def _bounds_covariances(call: Call, fit: Any) -> bool:
    """psych's loadings leave more of the covariances than ours."""

    def misfit(residuals: Any) -> float:
        return float((np.triu(residuals, 1) ** 2).sum())

    if fit.method == "ml":
        return _is_covar(call) and fit.fit_measures()["objective"] < call.result["objective"]
    theirs = np.asarray(call.result["residual"])
    return _is_covar(call) and misfit(fit.residuals.to_numpy()) < misfit(theirs)


def _ignores_covar(call: Call, fit: Any) -> bool:
    return _is_covar(call) and bool(np.isclose(np.sum(call.result["values"]), len(fit.loadings)))


def _scores_all_rows(call: Call, fit: Any) -> bool:
    data = pd.DataFrame(psych.data_of(call)).astype(float)
    scores = np.asarray((data - data.mean()) / data.std()) @ np.asarray(call.result["weights"])
    return psych.drops_rows(call) and np.allclose(scores, call.result["scores"], equal_nan=True)


def _index(r: str, python: str, tolerance: Tolerance = STATISTIC, *, counts: bool = True) -> Field:
    """An index that `counts` the rows differs where psych counts those that it left out."""

    def is_given(call: Call) -> bool:
        found = _part(call, r)
        if found is None or not np.isfinite(flat(found)).all():
            return False
        if not call.function:
            return True
        is_testable = call.result["dof"] > 0 and not psych.drops_rows(call)
        return not _is_covar(call) and (is_testable or not counts)

    return Field(r, python, tolerance, both=flat, when=is_given)


def _part(call: Call, path: str) -> Any:
    name, _, part = path.partition("$")
    found = call.result.get(name)
    return found.get(part) if part and found is not None else found


def _shown(name: str) -> Field:
    return Field(
        lambda call: call.args[name]["loadings"],
        ".loadings",
        ROTATED,
        name="loadings",
        arbitrary=(None, "factor"),
    )


_LOADINGS = Field("loadings", tolerance=ROTATED, arbitrary=(None, "factor"))
_UNIQUE = Field("uniquenesses", tolerance=OPTIMISER, both=flat)
_SCORES = Field("scores", tolerance=SCORES, arbitrary=(None, "factor"), when=_has_scores)
_PSYCH = [
    _LOADINGS,
    Field(
        "loadings",
        tolerance=Tolerance(atol=0.05, why="enough to tell the factors and their signs apart"),
        name="names",
        both=_by_name,
        when=_has_names,
    ),
    Field("Phi", tolerance=ROTATED, arbitrary=("factor", "factor")),
    _UNIQUE,
    Field("values", tolerance=OPTIMISER, both=flat),
    Field("complexity", tolerance=SCORES, both=flat),
    _SCORES,
]
_TEST = [Field("dof", ".df"), _index("STATISTIC", ".chisq")]
_INDICES = [
    _index("PVAL", ".normal_p_value"),
    _index("TLI", ".tli"),
    _index("RMSEA$RMSEA", ".rmsea", OPTIMISER),
    _index("RMSEA$lower", ".rmsea_interval()[0]", OPTIMISER),
    _index("RMSEA$upper", ".rmsea_interval()[1]", OPTIMISER),
    _index("BIC", ".bic", Tolerance(rtol=1e-3, atol=0.5, why="a χ² less df log n")),
    _index("fit", ".fit_measures()['fit']", OPTIMISER, counts=False),
]
_OF_ROWS = [
    _index("rms", ".rms", OPTIMISER, counts=False),
    _index("fit.off", ".fit_measures()['fit_off']", OPTIMISER, counts=False),
]
_HALVED = "Here psych's RMSR counts half of the squared residuals, so it is not compared."
_ROTATION = ["loadings", "names", "Phi", "scores", "complexity"]
_OPTIMA = [
    psych.BETTER_OPTIMUM,
    Correction("R's varimax stops before it converges", _varimax_stops_early, _ROTATION),
    Correction(
        "R inverts correlations that are nearly singular, which blows the scores up",
        lambda call, fit: any("nearly singular" in note for note in fit.notes),
        ["scores"],
    ),
]
_OF_PSYCH = [
    Correction(
        "psych's scores are standardised on all rows, though it factored the complete ones",
        _scores_all_rows,
        ["scores"],
    ),
    *_OPTIMA,
    *psych.OF_CORRELATIONS,
    Correction(
        "psych's scores regress weighted loadings on unweighted correlations",
        lambda call, fit: "weight" in call.args,
        ["scores"],
    ),
]
_SHARED: dict[str, Any] = {
    "nfactors": "nfactors",
    "rotate": psych.ROTATE,
    **psych.READING,
    "covar": flag(),
    "weight": "sampling_weights",
    "missing": psych.complete_only,
    **ignored("residuals", "warnings", "impute"),  # `impute` acts through `missing`
}

_FA = Entry(
    "psych::fa",
    "factor.fa({r}, **)",
    args={
        **_SHARED,
        "n.obs": psych.rows,
        "fm": psych.FM,
        "scores": _scores,
        **same("n.iter"),
        **dict.fromkeys(("SMC", "max.iter", "min.err"), _for_axes),
        "oblique.scores": only(False),
        "alpha": only(0.1),
        **ignored("p", "n.rotations"),  # `confint` takes the level; many starts are tried
    },
    fields=[
        *_PSYCH,
        Field("e.values", ".eigenvalues", OPTIMISER),
        *_TEST,
        *_INDICES,
    ],
    corrections=[
        *_OF_PSYCH,
        Correction("psych stops short of the weighted least squares", _misses_its_criterion),
        Correction("psych misses the optimum for covariances", _bounds_covariances),
    ],
    returns="FactorAnalysis",
)

ENTRIES = [
    *psych.with_bootstrap(
        replace(_FA, when=psych.is_matrix, note=_HALVED),
        replace(_FA, fields=[*_FA.fields, *_OF_ROWS]),
    ),
    Entry(
        ["psych::principal", "psych::pca"],
        "factor.principal({r}, **)",
        args={**_SHARED, **ignored("n.obs", "scores"), "method": only("regression")},
        fields=_PSYCH,
        note=_HALVED,
        corrections=[*_OF_PSYCH, Correction("psych ignores `covar` for raw data", _ignores_covar)],
        returns="FactorAnalysis",
    ),
    Entry(
        "stats::factanal",
        "factor.factanal({x}, {factors})",
        args={
            "x": _variables,
            "covmat": _covmat,
            "n.obs": psych.rows,
            "rotation": psych.ROTATE,
            "scores": _scoring,
            "na.action": written("na.omit"),
            "control": spread({"trace": IGNORED, "nstart": IGNORED, "lower": only(0.005)}),
            **ignored("data", "subset"),
        },
        fields=[_LOADINGS, _UNIQUE, _SCORES, *_TEST],
        corrections=_OPTIMA,
        returns="FactorAnalysis",
    ),
    Entry(
        "psych::factor.scores",
        "{f}.predict({x}, **)",
        args={
            "f": FIT,
            "method": choice(None, ["Thurstone", "tenBerge", "Anderson", "Bartlett"]),
            "missing": psych.complete_only,
            "impute": psych.complete_only,
        },
        defaults={"method": "tenBerge"},
        fields=[Field("scores", "", SCORES, arbitrary=(None, "factor"))],
    ),
    Entry(
        "psych::fa.sort",
        "{fa.results}.table(cut=0)",
        args={"fa.results": FIT, "polar": only(False)},
        fields=[Field("loadings", tolerance=ROTATED, arbitrary=(None, "factor"))],
    ),
    Entry(
        "psych::fa.diagram",
        "{fa.results}.diagram()",
        args={
            "fa.results": FIT,
            **same("cut", "simple"),
            **ignored("sort", "digits", "main", "cex", "errors", "e.size", "rsize", "side", "adj"),
        },
        shows="fa.results",
        fields=[_shown("fa.results")],
        note=_PICTURE,
    ),
    Entry(
        ["psych::factor.congruence", "psych::fa.congruence"],
        "factor.factor_congruence({x}, {y})",
        args={"x": FIT_OR_DATA, "y": FIT_OR_DATA, **ignored("digits")},
        fields=[Field(tolerance=Tolerance(atol=0.01, why="psych rounds"), both=flat)],
    ),
]
