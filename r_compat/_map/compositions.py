"""The Aitchison geometry of compositions: transforms, balances, moments, tests and draws."""

from typing import Any

import numpy as np

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._outside import OUT_OF_SCOPE
from r_compat._map._rules import IGNORED, choice, ignored, only, positions, unsupported
from r_compat._map._tables import condensed, flat
from statmine._rformat.form import attribute

ROUNDING = Tolerance(rtol=1e-9, atol=1e-12, why="rounding in logarithms")
_NUMBERS = [Field(both=flat, tolerance=ROUNDING)]
_OTHER_GEOMETRIES = ["rcomp", "aplus", "rplus"]
_NOT_POSITIVE = Correction(
    "R gives log-ratios of parts that are zero, negative or missing, as if they were not there",
    lambda call, _: not (flat(next(iter(call.args.values()))) > 0).all(),
    refusal=True,
)


def _robust(name: str, value: Any, call: Call) -> dict[str, Any]:
    if value not in (True, False, "pearson", "mcd") or "control" in call.forms[name]["attributes"]:
        raise unsupported(name, call)
    return {name: True} if value in (True, "mcd") else {}


_CLASSICAL = {"robust": only(False, "pearson")}
ROBUST: dict[str, Any] = {"robust": _robust}


def closed_form(r: Any, python: str, **options: Any) -> Entry:
    usual: dict[str, Any] = {"fields": _NUMBERS, "corrections": [_NOT_POSITIVE]}
    return Entry(r, python, **usual | options)


def _of_acomp(r: Any, python: str, **args: Any) -> Entry:
    return closed_form(r, python, on="compositions::acomp", args=_CLASSICAL | args)


def _outside(call: Call) -> bool:
    raise NotCovered(f"{OUT_OF_SCOPE} it has the Aitchison geometry, not rcomp, aplus or rplus.")


def _acomp_too(name: str, value: Any, call: Call) -> dict[str, Any]:
    if set(attribute(call.forms[name], "class")) & set(_OTHER_GEOMETRIES):
        _outside(call)
    return {name: value}


def _is_acomp(name: str, other: str) -> Any:
    """Whether this operand is the composition, and the other is numbers."""
    return lambda call: (
        "acomp" in attribute(call.forms[name], "class")
        and not attribute(call.forms[other], "class")
    )


def _parts(name: str, value: Any, call: Call) -> dict[str, Any]:
    data = call.args["X"]
    if call.forms[name]["type"] == "character":
        return {"X": Code("{}[{}]", [data, np.ravel(value).tolist()])}
    chosen = np.ravel(positions()(name, value, call)[name]).tolist()
    return {"X": Code("{}.take({}, axis=" + str(np.ndim(data) - 1) + ")", [data, chosen])}


def _divisor(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: value} if isinstance(value, str) else positions()(name, value, call)


def bare(to: str) -> Any:
    """R multiplies by position, and its coordinates' names say nothing of their basis."""
    return lambda name, value, call: {to: Code("np.asarray({})", [value])}


def _number_of_parts(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"D": np.shape(value)[-1] + (name == "z")}


def _scores(call: Call) -> Any:
    """R keeps a last column of zeros, for the direction in which no composition varies."""
    scores = call.result.get("scores")
    return None if scores is None else np.asarray(scores)[:, : len(call.result["sdev"])]


_METRIC = choice("metric", ["euclidean", "manhattan"])
_LOWER = [Field(both=condensed, tolerance=ROUNDING)]
_GENERICS = [
    *("base::mean", "stats::princomp"),
    *(
        f"compositions::{name}"
        for name in ["var", "cov", "mvar", "msd", "variation", "dist", "norm", "scalar"]
    ),
]

ENTRIES = [
    closed_form(
        ["compositions::clo", "compositions::acomp"],
        "compositions.clo({X})",
        args={"parts": _parts, "total": "total", "warn.na": IGNORED},
        corrections=[],
    ),
    closed_form("compositions::alr", "compositions.alr({x})", args={"ivar": _divisor}),
    closed_form("compositions::clr", "compositions.clr({x})"),
    closed_form("compositions::ilr", "compositions.ilr({x})", args={"V": bare("basis")}),
    closed_form(
        "compositions::alrInv", "compositions.alr_inv({z})", args={"z": bare("z"), "orig": IGNORED}
    ),
    closed_form("compositions::clrInv", "compositions.clr_inv({z})", args=ignored("orig")),
    closed_form(
        "compositions::ilrInv",
        "compositions.ilr_inv({z})",
        args={"z": bare("z"), "V": bare("basis"), "orig": IGNORED},
        corrections=[],
    ),
    closed_form(
        "compositions::ilrBase",
        "compositions.ilr_basis({D})",
        args={"x": _number_of_parts, "z": _number_of_parts, "method": only("basic")},
    ),
    closed_form(
        "compositions::gsi.buildilrBase", "compositions.balance_basis({W})", corrections=[]
    ),
    closed_form("compositions::perturbe", "compositions.perturb({x}, {y})"),
    closed_form("compositions::+.acomp", "compositions.perturb({x}, {y})"),
    closed_form("compositions::-.acomp", "compositions.perturb({x}, compositions.power({y}, -1))"),
    closed_form("compositions::-.acomp", "compositions.power({x}, -1)"),
    closed_form("compositions::*.acomp", "compositions.power({x}, {y})", when=_is_acomp("x", "y")),
    closed_form("compositions::*.acomp", "compositions.power({y}, {x})", when=_is_acomp("y", "x")),
    closed_form(
        "compositions::/.acomp",
        "compositions.power({x}, np.divide(1, {y}))",
        when=_is_acomp("x", "y"),
    ),
    closed_form("compositions::power.acomp", "compositions.power({x}, {s})"),
    _of_acomp(
        ["compositions::var", "compositions::cov"],
        "descriptive.cov(compositions.clr({x}), compositions.clr({y}))",
        y=_acomp_too,
    ),
    _of_acomp("base::mean", "compositions.mean({x})", **ROBUST),
    *(
        _of_acomp(f"compositions::{name}", f"compositions.{name}({{x}})", **ROBUST)
        for name in ("var", "mvar", "msd", "variation")
    ),
    _of_acomp("compositions::norm", "compositions.norm({x})"),
    _of_acomp("compositions::cov", "compositions.var({x})", **ROBUST),
    _of_acomp("compositions::scalar", "compositions.inner({x}, {y})", y=_acomp_too),
    closed_form(
        "compositions::dist",
        "compositions.dist({x})",
        on="compositions::acomp",
        args={"method": only("euclidean"), **ignored("diag", "upper")},
        fields=_LOWER,
    ),
    closed_form(
        "compositions::dist",
        "cluster.daisy(compositions.clr({x}), **)",
        on="acomp",
        args={"method": _METRIC, **ignored("diag", "upper")},
        fields=[Field(tolerance=ROUNDING)],
    ),
    closed_form(
        "stats::princomp",
        "compositions.princomp({x})",
        on="compositions::acomp",
        args={"scores": IGNORED, **ROBUST},
        corrections=[
            _NOT_POSITIVE,
            Correction(
                "R measures robust scores from the ordinary mean",
                lambda call, ours: ours.robust,
                ["scores"],
            ),
        ],
        fields=[
            Field("sdev", both=flat, tolerance=ROUNDING),
            Field("loadings", tolerance=ROUNDING, arbitrary=(None, "sign")),
            Field(_scores, ".scores", ROUNDING, name="scores", arbitrary=(None, "sign")),
        ],
    ),
    # Coordinates are ordinary numbers.
    closed_form("base::mean", "np.mean({x}, axis=0)", on="rmult", corrections=[]),
    closed_form(
        "compositions::var", "descriptive.var({x})", on="rmult", args={"y": "y"}, corrections=[]
    ),
    closed_form(
        "compositions::scalar", "np.sum(np.multiply({x}, {y}), axis=-1)", on="rmult", corrections=[]
    ),
    Entry(_GENERICS, "", on=_OTHER_GEOMETRIES, when=_outside),
]
