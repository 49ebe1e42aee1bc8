"""psych's alpha, omega and scale scores."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field
from r_compat._map import _psych as psych
from r_compat._map._entry import Code
from r_compat._map._psych import OPTIMISER, ROTATED
from r_compat._map._rules import choice, flag, ignored, only, same
from r_compat._map._tables import flat

_INVERSE = Tolerance(rtol=1e-7, atol=1e-9, why="rounding in an inverse")
_SCALE = {"raw_alpha": "raw_alpha", "std.alpha": "std_alpha", "G6(smc)": "g6"}
_SCALE |= {"average_r": "average_r", "S/N": "signal_noise"}
_TOTAL = _SCALE | {"ase": "std_error", "mean": "mean", "sd": "sd", "median_r": "median_r"}
_DROPPED = _SCALE | {"alpha se": "std_error", "var.r": "var_r", "med.r": "median_r"}
_ITEMS = ("n", "raw.r", "std.r", "r.cor", "r.drop", "mean", "sd")


def _check_keys(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"check_keys": True} if value and "keys" not in call.args else {}


def _has_rest(call: Call) -> bool:
    return len(call.result["alpha.drop"]) > 2


def _has_size(call: Call) -> bool:
    return "ase" in call.result["total"]


def _scale_keys(name: str, value: Any, call: Call) -> dict[str, Any]:
    """A list of names or of signed positions, or a matrix of signs."""
    items = pd.DataFrame(call.args["items"]).columns
    if not isinstance(value, dict):
        table = pd.DataFrame(value)
        if table.index.isin(items).all():
            return {name: value}
        return {name: Code("pd.DataFrame({}).set_axis({})", [value, items.tolist()])}

    def named(key: Any) -> str:
        return key if isinstance(key, str) else f"{'-' * int(key < 0)}{items[abs(int(key)) - 1]}"

    return {name: {scale: list(map(named, np.ravel(x).tolist())) for scale, x in value.items()}}


def _invents_scores(call: Call, fit: Any) -> bool:
    ours, theirs = flat(fit.scores), flat(call.result["scores"])
    return np.isnan(ours).any() and np.allclose(ours[~np.isnan(ours)], theirs[~np.isnan(ours)])


def _schmid_leiman(call: Call) -> Any:
    loadings = call.result["schmid"]["sl"].filter(regex=r"^(g|F\d+\*)$")
    return np.asarray(loadings)[:, : 1 if loadings.shape[1] == 2 else None]


def _has_groups(call: Call) -> bool:
    return _schmid_leiman(call).shape[1] > 1


_ALPHA = Entry(
    "psych::alpha",
    "factor.alpha({x}, **)",
    args={
        "x": psych.varying,
        "keys": psych.keys("keys"),
        "check.keys": _check_keys,
        "cumulative": flag(),
        "na.rm": only(True),
        "use": only("pairwise", "pairwise.complete.obs"),
        "impute": psych.complete_only,
        "delete": only(True),
        "n.obs": psych.rows,
        **same("n.iter"),
        **ignored("title", "warnings", "max", "discrete"),
    },
    fields=[
        *(Field(f"total${r}", f".total[{x!r}]", _INVERSE, both=flat) for r, x in _TOTAL.items()),
        *(
            Field(f"alpha.drop${r}", f".alpha_drop[{x!r}]", _INVERSE, both=flat, when=_has_rest)
            for r, x in _DROPPED.items()
        ),
        *(
            Field(f"item.stats${r}", f".item_stats.{r.replace('.', '_')}", _INVERSE, both=flat)
            for r in _ITEMS
            if r != "mean"
        ),
        Field("item.stats$mean", ".item_stats['mean']", both=flat),
        Field("feldt$lower.ci", ".confint(method='feldt')[0]", _INVERSE, both=flat, when=_has_size),
        Field("feldt$upper.ci", ".confint(method='feldt')[1]", _INVERSE, both=flat, when=_has_size),
        Field("scores", both=flat, when=lambda call: not psych.is_matrix(call)),
    ],
    corrections=psych.OF_CORRELATIONS,
    returns="Alpha",
)

ENTRIES = [
    *psych.with_bootstrap(_ALPHA),
    Entry(
        ["psych::omega", "psych::omegah"],
        "factor.omega({m}, **)",
        args={
            **same("nfactors", "option"),
            "fm": psych.FM,
            "rotate": psych.ROTATE,
            "key": psych.keys("keys"),
            "flip": flag(),
            "poly": lambda *given: {"cor": "poly"} if psych.kind_of(given[2]) == "poly" else {},
            "n.obs": psych.rows,
            "n.iter": only(1),
            "covar": only(False),
            **ignored("digits", "title", "sl", "labels", "plot", "two.ok"),
        },
        fields=[
            Field("omega.tot", tolerance=OPTIMISER),
            Field("omega_h", tolerance=OPTIMISER),
            Field("omega.lim", tolerance=OPTIMISER),
            Field("alpha", tolerance=OPTIMISER),
            Field("G6", tolerance=OPTIMISER),
            Field("ECV", tolerance=OPTIMISER, both=flat),
            Field(
                _schmid_leiman, ".loadings", ROTATED, name="schmid$sl", arbitrary=(None, "factor")
            ),
            Field("omega.group", tolerance=ROTATED, arbitrary=("order", None), when=_has_groups),
        ],
        corrections=[psych.BETTER_OPTIMUM, *psych.OF_CORRELATIONS],
        returns="Omega",
    ),
    Entry(
        ["psych::scoreItems", "psych::score.items"],
        "factor.score_items({keys}, {items})",
        args={
            "keys": _scale_keys,
            "totals": flag(),
            "impute": choice(None, ["median", "mean", "none"]),
            **same("min", "max"),
            **dict.fromkeys(("missing", "delete", "select"), only(True)),
            **ignored("ilabels", "digits"),
        },
        fields=[
            Field("scores", both=flat),
            Field("missing", both=flat),
            Field("alpha", both=flat),
            Field("av.r", ".average_r", both=flat),
            Field("G6", tolerance=_INVERSE, both=flat),
            Field("cor", both=flat),
            Field("corrected", both=flat),
            Field("item.cor"),
            Field("item.corrected", tolerance=_INVERSE),
        ],
        corrections=[
            Correction(
                "psych scores a row that answered none of a scale's items",
                _invents_scores,
                ["scores"],
            )
        ],
        returns="ScaleScores",
    ),
]
