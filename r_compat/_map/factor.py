"""psych's factors, components and alpha, and factanal."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import IGNORED, choice, ignored, only, selected_rows, spread, written
from r_compat._map._tables import flat

OPTIMISER = Tolerance(atol=1e-3, why="where R's optimiser stops")
ROTATED = Tolerance(atol=5e-3, why="where R's rotation stops")
SCORES = Tolerance(atol=2e-2, why="where R's rotation stops")
STATISTIC = Tolerance(rtol=1e-3, atol=1e-3, why="taken where R's optimiser stops")
_ROTATIONS = {name: name for name in ("none", "varimax", "promax", "oblimin")}


def _rows(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {} if pd.isna(value) or not _is_matrix(call) else {"n_obs": value}


def _is_matrix(call: Call) -> bool:
    return "covmat" in call.args or len(set(np.shape(call.args.get("r", [[0, 0]])))) == 1


def _correlations(name: str, value: Any, call: Call) -> dict[str, Any]:
    if value == "cor" or (value in {"poly", "tet"} and _is_matrix(call)):
        return {}
    if value not in {"poly", "tet"} or call.args.get("correct", 0.5):
        raise NotCovered(
            f"statmine has no counterpart of `cor = {value!r}` with psych's adjustments. "
            'It has `cor = "poly"` with `correct = 0`.'
        )
    hetcor = "correlation.hetcor({}, ordinal='all', use='pairwise', std_err=False)"
    return {"r": Code(hetcor, [call.args["r"]])}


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


def _covariances(name: str, value: Any, call: Call) -> dict[str, Any]:
    is_square = len(set(np.shape(value))) == 1
    return {name: value if is_square else Code("descriptive.cov({}, use='pairwise')", [value])}


def _keys(name: str, value: Any, call: Call) -> dict[str, Any]:
    """Names, positions, or a sign for each item."""
    items, keys = pd.DataFrame(call.args["x"]).columns, np.ravel(value)
    if keys.dtype.kind == "O":
        return {name: [key.removeprefix("-") for key in keys]}
    is_signs = len(keys) == len(items) and (np.abs(keys) == 1).all()
    return {name: items[keys < 0 if is_signs else np.abs(keys).astype(int) - 1].tolist()}


def _is_better_optimum(call: Call, fit: Any) -> bool:
    return any("worse optimum" in note for note in fit.notes)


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
        return fit.rotation == "promax" and is_near  # which starts from varimax
    simplicity = [
        np.var(x**2 / (x**2).sum(axis=1, keepdims=True), axis=0).sum() for x in (ours, theirs)
    ]
    return is_near and simplicity[0] > simplicity[1]


def _is_complete(call: Call) -> bool:
    return not np.isnan(flat(call.args["x"])).any()


def _has_scores(call: Call) -> bool:
    return call.args.get("cor", "cor") == "cor"


_LOADINGS = Field("loadings", tolerance=ROTATED, arbitrary=(None, "factor"))
_UNIQUE = Field("uniquenesses", tolerance=OPTIMISER, both=flat)
_SCORES = Field("scores", tolerance=SCORES, arbitrary=(None, "factor"), when=_has_scores)
_PSYCH = [
    _LOADINGS,
    Field("Phi", tolerance=ROTATED, arbitrary=("factor", "factor")),
    _UNIQUE,
    Field("values", tolerance=OPTIMISER, both=flat),
    _SCORES,
]
_TEST = [
    Field("dof", ".df"),
    Field(
        "STATISTIC",
        ".chisq",
        STATISTIC,
        both=flat,
        when=lambda call: np.isfinite(flat(call.result.get("STATISTIC"))).all(),
    ),
]
_OPTIMA = [
    Correction("R's one start leads to a worse optimum", _is_better_optimum),
    Correction(
        "R's varimax stops before it converges", _varimax_stops_early, ["loadings", "Phi", "scores"]
    ),
    Correction(
        "R inverts correlations that are nearly singular, which blows the scores up",
        lambda call, fit: any("nearly singular" in note for note in fit.notes),
        ["scores"],
    ),
]
_SHARED: dict[str, Any] = {
    "nfactors": "nfactors",
    "rotate": choice(None, _ROTATIONS),
    "cor": _correlations,
    "use": only("pairwise", "pairwise.complete.obs"),
    "covar": only(False),
    "missing": only(False),
    **ignored("residuals", "warnings", "correct"),
}

ENTRIES = [
    Entry(
        "psych::fa",
        "factor.fa({r}, **)",
        args={
            **_SHARED,
            "n.obs": _rows,
            "fm": choice(
                None, {"minres": "minres", "uls": "minres", "ml": "ml", "mle": "ml", "pa": "pa"}
            ),
            "scores": only("regression", True, False, "none"),
            "n.iter": only(1),
            "SMC": only(True),
            "oblique.scores": only(False),
            "max.iter": only(50),
            "min.err": only(0.001),
        },
        fields=[*_PSYCH, Field("e.values", ".eigenvalues", OPTIMISER), *_TEST],
        corrections=_OPTIMA,
        returns="FactorAnalysis",
    ),
    Entry(
        ["psych::principal", "psych::pca"],
        "factor.principal({r}, **)",
        args={**_SHARED, **ignored("n.obs", "scores"), "method": only("regression")},
        fields=_PSYCH,
        corrections=_OPTIMA,
        returns="FactorAnalysis",
    ),
    Entry(
        "stats::factanal",
        "factor.factanal({x}, {factors})",
        args={
            "x": _variables,
            "covmat": _covmat,
            "n.obs": _rows,
            "rotation": choice(None, _ROTATIONS),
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
        "psych::alpha",
        "factor.ordinal_alpha({x}, **)",
        args={
            "x": _covariances,
            "keys": _keys,
            "check.keys": only(False),
            "na.rm": only(True),
            "use": only("pairwise"),
            "n.iter": only(1),
            **ignored("title", "warnings", "n.obs", "max", "cumulative", "discrete"),
        },
        fields=[
            Field("total$raw_alpha", ".alpha", both=flat),
            Field("total$std.alpha", ".std_alpha", both=flat, when=_is_complete),
            Field("total$average_r", ".average_r", both=flat, when=_is_complete),
            Field(
                "alpha.drop$raw_alpha",
                ".items['alpha_if_dropped']",
                both=flat,
                when=lambda call: len(call.result["alpha.drop"]) > 2,
            ),
            Field("item.stats$r.drop", ".items['r_drop']", both=flat),
        ],
        returns="OrdinalAlpha",
    ),
]
