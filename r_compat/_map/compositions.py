"""The Aitchison geometry of compositions, and zCompositions' replacement of zeros."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._outside import OUT_OF_SCOPE
from r_compat._map._rules import IGNORED, choice, ignored, only, positions, same
from r_compat._map._tables import condensed, flat
from statmine._rformat.form import attribute

ROUNDING = Tolerance(rtol=1e-9, atol=1e-12, why="rounding in logarithms")
_NUMBERS = [Field(both=flat, tolerance=ROUNDING)]
_OTHER_GEOMETRIES = ["rcomp", "aplus", "rplus"]
_CLASSICAL = {"robust": only(False, "pearson")}
_NOT_POSITIVE = Correction(
    "R gives log-ratios of parts that are zero, negative or missing, as if they were not there",
    lambda call, _: not (flat(next(iter(call.args.values()))) > 0).all(),
    refusal=True,
)


def _entry(r: Any, python: str, **options: Any) -> Entry:
    usual: dict[str, Any] = {"fields": _NUMBERS, "corrections": [_NOT_POSITIVE]}
    return Entry(r, python, **usual | options)


def _of_acomp(r: Any, python: str, **args: Any) -> Entry:
    return _entry(r, python, on="compositions::acomp", args=_CLASSICAL | args)


def _outside(call: Call) -> bool:
    raise NotCovered(f"{OUT_OF_SCOPE} it has the Aitchison geometry, not rcomp, aplus or rplus.")


def _acomp_too(name: str, value: Any, call: Call) -> dict[str, Any]:
    if set(attribute(call.forms[name], "class")) & set(_OTHER_GEOMETRIES):
        _outside(call)
    return {name: value}


def _parts(name: str, value: Any, call: Call) -> dict[str, Any]:
    data = call.args["X"]
    if call.forms[name]["type"] == "character":
        return {"X": Code("{}[{}]", [data, np.ravel(value).tolist()])}
    chosen = np.ravel(positions()(name, value, call)[name]).tolist()
    return {"X": Code("{}.take({}, axis=" + str(np.ndim(data) - 1) + ")", [data, chosen])}


def _divisor(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: value} if isinstance(value, str) else positions()(name, value, call)


def _bare(to: str) -> Any:
    """R multiplies by position, and its coordinates' names say nothing of their basis."""
    return lambda name, value, call: {to: Code("np.asarray({})", [value])}


def _number_of_parts(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"D": np.shape(value)[-1] + (name == "z")}


def _zeros(name: str, value: Any, call: Call) -> dict[str, Any]:
    data, label = call.args["X"], call.args.get("label", 0)
    if call.args.get("imp.missing"):
        marked = Code("pd.DataFrame({}).replace({}, np.nan)", [data, label])
        return {"X": data if pd.isna(label) else marked}
    if pd.isna(label):
        return {
            "X": Code("{}.fillna(0)" if hasattr(data, "fillna") else "np.nan_to_num({})", [data])
        }
    return {"X": Code("pd.DataFrame({}).replace({}, 0)", [data, label]) if label else data}


def _deleting(name: str, value: Any, call: Call) -> dict[str, Any]:
    deletes = call.args.get("z.delete", True) and np.ndim(call.args["X"]) == 2
    return {name.replace(".", "_"): value} if deletes else {}


def _scores(call: Call) -> Any:
    """R keeps a last column of zeros, for the direction in which no composition varies."""
    scores = call.result.get("scores")
    return None if scores is None else np.asarray(scores)[:, : len(call.result["sdev"])]


def _limits_slip(call: Call, ours: Any) -> bool:
    is_smaller = np.shape(ours) != np.shape(call.args["X"])
    return (
        is_smaller and np.shape(ours) == np.shape(call.result) and np.ptp(flat(call.args["dl"])) > 0
    )


_ZEROS: dict[str, Any] = {
    "X": _zeros,
    "label": IGNORED,
    "frac": "frac",
    "z.delete": _deleting,
    "z.warning": _deleting,
}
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
    _entry(
        ["compositions::clo", "compositions::acomp"],
        "compositions.clo({X})",
        args={"parts": _parts, "total": "total", "warn.na": IGNORED},
        corrections=[],
    ),
    _entry("compositions::alr", "compositions.alr({x})", args={"ivar": _divisor}),
    _entry("compositions::clr", "compositions.clr({x})"),
    _entry("compositions::ilr", "compositions.ilr({x})", args={"V": _bare("basis")}),
    _entry(
        "compositions::alrInv", "compositions.alr_inv({z})", args={"z": _bare("z"), "orig": IGNORED}
    ),
    _entry("compositions::clrInv", "compositions.clr_inv({z})", args=ignored("orig")),
    _entry(
        "compositions::ilrInv",
        "compositions.ilr_inv({z})",
        args={"z": _bare("z"), "V": _bare("basis"), "orig": IGNORED},
        corrections=[],
    ),
    _entry(
        "compositions::ilrBase",
        "compositions.ilr_basis({D})",
        args={"x": _number_of_parts, "z": _number_of_parts, "method": only("basic")},
    ),
    _entry("compositions::gsi.buildilrBase", "compositions.balance_basis({W})", corrections=[]),
    _entry("compositions::perturbe", "compositions.perturb({x}, {y})"),
    _entry("compositions::power.acomp", "compositions.power({x}, {s})"),
    _of_acomp(
        ["compositions::var", "compositions::cov"],
        "descriptive.cov(compositions.clr({x}), compositions.clr({y}))",
        y=_acomp_too,
    ),
    _of_acomp("base::mean", "compositions.mean({x})"),
    *(
        _of_acomp(f"compositions::{name}", f"compositions.{name}({{x}})")
        for name in ("var", "mvar", "msd", "variation", "norm")
    ),
    _of_acomp("compositions::cov", "compositions.var({x})"),
    _of_acomp("compositions::scalar", "compositions.inner({x}, {y})", y=_acomp_too),
    _entry(
        "compositions::dist",
        "compositions.dist({x})",
        on="compositions::acomp",
        args={"method": only("euclidean"), **ignored("diag", "upper")},
        fields=_LOWER,
    ),
    _entry(
        "compositions::dist",
        "cluster.daisy(compositions.clr({x}), **)",
        on="acomp",
        args={"method": _METRIC, **ignored("diag", "upper")},
        fields=[Field(tolerance=ROUNDING)],
    ),
    _entry(
        "stats::princomp",
        "compositions.princomp({x})",
        on="compositions::acomp",
        args={"scores": IGNORED, **_CLASSICAL},
        fields=[
            Field("sdev", both=flat, tolerance=ROUNDING),
            Field("loadings", tolerance=ROUNDING, arbitrary=(None, "sign")),
            Field(_scores, ".scores", ROUNDING, name="scores", arbitrary=(None, "sign")),
        ],
    ),
    # Coordinates are ordinary numbers.
    _entry("base::mean", "np.mean({x}, axis=0)", on="rmult", corrections=[]),
    _entry(
        "compositions::var", "descriptive.var({x})", on="rmult", args={"y": "y"}, corrections=[]
    ),
    _entry(
        "compositions::scalar", "np.sum(np.multiply({x}, {y}), axis=-1)", on="rmult", corrections=[]
    ),
    Entry(_GENERICS, "", on=_OTHER_GEOMETRIES, when=_outside),
    _entry(
        "zCompositions::multRepl",
        "compositions.replace_zeros({X})",
        args={**_ZEROS, "dl": _bare("dl"), **same("imp.missing")},
        defaults={"z.delete": True},
        corrections=[
            Correction("R drops sparse parts and rows but not their limits", _limits_slip),
            Correction(
                "R's replacements exceed their row's total, which makes parts negative",
                lambda call, _: (flat(call.result) < 0).any(),
                refusal=True,
            ),
        ],
    ),
    _entry(
        "zCompositions::cmultRepl",
        "compositions.replace_zeros({X})",
        args={
            **_ZEROS,
            **same("threshold", "adjust"),
            "method": choice(None, ["GBM", "SQ", "BL", "CZM"]),
            "output": choice(None, ["prop", "p-counts"]),
            "suppress.print": IGNORED,
        },
        defaults={"method": "GBM", "z.delete": True},
        corrections=[],
    ),
]
