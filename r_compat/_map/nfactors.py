"""What psych offers before the factors: adequacy, normality, and how many to extract."""

import warnings
from typing import Any

import numpy as np

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map import _psych as psych
from r_compat._map._psych import OPTIMISER, ROTATED, STATISTIC
from r_compat._map._rules import flag, ignored, only, same
from r_compat._map._tables import flat

_INVERSE = Tolerance(rtol=1e-7, atol=1e-9, why="rounding in an inverse")
_MARDIA = ("n.obs", "b1p", "b2p", "skew", "small.skew", "kurtosis", "p.skew", "p.small", "p.kurt")
_DRAWING = ("main", "plot", "title", "pch", "ylabel", "show.legend", "error.bars", "se.bars")


def _size(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: value} if psych.is_matrix(call) else {}


def _diagonal(name: str, value: Any, call: Call) -> dict[str, Any]:
    if psych.is_matrix(call) and not np.allclose(np.diag(call.args["R"]), 1):
        raise NotCovered("The diagonal is not 1. statmine would standardise, and psych does not.")
    return {}


def _model(name: str, value: Any, call: Call) -> dict[str, Any]:
    if call.args.get("SMC"):
        return {}
    return psych.FM(name, value, call) if name == "fm" else {name: value}


def _sim(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {} if psych.is_matrix(call) else {name: bool(value)}


def _by_size(name: str, column: str, tolerance: Tolerance) -> Field:
    """Of the models that can be identified, and that are no Heywood case."""

    def theirs(call: Call) -> Any:
        table = call.result.get("vss.stats")
        return None if table is None or name not in table else table[name][table["dof"] > 0]

    def ours(fit: Any) -> Any:
        table = fit.to_frame()
        return table[column][table["df"].fillna(0) > 0]

    def is_known(call: Call) -> bool:
        return (found := theirs(call)) is not None and bool(np.isfinite(flat(found)).all())

    return Field(theirs, ours, tolerance, name=name, both=flat, when=is_known)


def _has_tied_loadings(call: Call, fit: Any) -> bool:
    """In each model that differs, some item's two largest loadings are equal within `ROTATED`."""
    from statmine.factor import fa

    theirs = flat(call.result["cfit.1"])
    ours = flat(fit.to_frame()["vss1"])[: len(theirs)]
    rotate, fm = call.args.get("rotate", "varimax"), call.args.get("fm", "minres")

    def least_gap(size: int) -> float:
        with warnings.catch_warnings(action="ignore"):
            loadings = fa(call.args["x"], size, rotate=rotate, fm=fm).loadings
        return float(np.diff(np.sort(np.abs(loadings), axis=1))[:, -1].min())

    sizes = np.flatnonzero(np.abs(ours - theirs[: len(ours)]) > ROTATED.atol) + 1
    return all(least_gap(size) < ROTATED.atol for size in sizes.tolist())


def _is_oblique(call: Call, fit: Any) -> bool:
    return call.args.get("rotate") in psych.OBLIQUE


def _is_other_than_varimax(call: Call, fit: Any) -> bool:
    return call.args.get("fm") == "pc" and call.args.get("rotate", "varimax") != "varimax"


_ROTATIONS = [
    Correction("psych leaves the factors' correlations out", _is_oblique, ["fit", "cfit.1"]),
    Correction("psych ignores `rotate` for components", _is_other_than_varimax, ["cfit.1"]),
]
_TIED = Correction(
    "An item's two largest loadings tie, so which one it keeps depends on where R's rotation stops",
    _has_tied_loadings,
    ["cfit.1"],
    status="not_covered",
)
_SINGULAR = Correction(
    "The correlations are singular, and psych's figures come from a pseudo-inverse or rounding",
    psych.is_indefinite,
)
_REFUSED = Correction(_SINGULAR.fault, psych.is_indefinite, refusal=True)

ENTRIES = [
    Entry(
        "psych::KMO",
        "factor.kmo({r})",
        fields=[Field("MSA", ".msa", _INVERSE), Field("MSAi", ".msai", _INVERSE, both=flat)],
        corrections=[_REFUSED],
        returns="SamplingAdequacy",
    ),
    Entry(
        "psych::cortest.bartlett",
        "factor.cortest_bartlett({R}, **)",
        args={"n": _size, "diag": _diagonal},
        defaults={"n": 100, "diag": True},
        fields=[
            Field("chisq", ".statistic", _INVERSE),
            Field("df", ".parameter"),
            Field("p.value", tolerance=_INVERSE),
        ],
        corrections=[_REFUSED],
    ),
    Entry(
        "psych::smc",
        "factor.smc({R})",
        args={"covar": lambda name, value, call: {"cor": "cov"} if value else {}},
        fields=[Field(tolerance=_INVERSE, both=flat)],
        corrections=[_SINGULAR],
    ),
    Entry(
        "psych::mardia",
        "factor.mardia({x})",
        args={"na.rm": only(True), **ignored("plot")},
        fields=[Field(name, tolerance=_INVERSE) for name in _MARDIA],
        returns="Mardia",
    ),
    Entry(
        "psych::scree",
        "factor.scree({rx})",
        args={"sqrt": only(False), **ignored("factors", "pc", "main", "hline", "add")},
        fields=[Field("pcv", ".pc_values", OPTIMISER), Field("fv", ".fa_values", OPTIMISER)],
        returns="Scree",
    ),
    Entry(
        "psych::fa.parallel",
        "factor.fa_parallel({x}, **)",
        args={
            **psych.READING,
            **same("n.iter", "quant"),
            "n.obs": psych.rows,
            "fm": _model,
            "nfactors": _model,
            "SMC": flag(),
            "sim": _sim,
            "sqrt": only(False),
            **ignored("fa", *_DRAWING),
        },
        fields=[
            Field("pc.values", tolerance=OPTIMISER),
            Field("fa.values", tolerance=OPTIMISER),
        ],
        note="The eigenvalues are compared. `nfact` and `ncomp` depend on each side's own draws.",
        corrections=psych.OF_CORRELATIONS,
    ),
    *(
        Entry(
            names,
            "factor.vss({x}, **)",
            args={
                "n": "n",
                "rotate": psych.ROTATE,
                "fm": psych.FM_OR_PC,
                "n.obs": psych.rows,
                "diagonal": only(False),
                **psych.READING,
                **ignored(*_DRAWING),
            },
            defaults=defaults,
            fields=[
                Field(
                    lambda call: flat(call.result["map"])[: np.shape(call.args["x"])[1] - 1],
                    ".map",
                    OPTIMISER,
                    name="map",
                    both=flat,
                ),
                _by_size("fit", "fit", OPTIMISER),
                _by_size("cfit.1", "vss1", ROTATED),
                _by_size("chisq", "statistic", STATISTIC),
                _by_size("RMSEA", "rmsea", OPTIMISER),
            ],
            corrections=[psych.BETTER_OPTIMUM, *_ROTATIONS, _TIED, *psych.OF_CORRELATIONS],
        )
        for names, defaults in ((["psych::vss", "psych::VSS"], {}), ("psych::nfactors", {"n": 20}))
    ),
]
