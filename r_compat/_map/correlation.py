"""polycor, and psych's polychoric, tetrachoric and mixed correlations."""

from collections.abc import Mapping
from typing import Any

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field
from r_compat._map._rules import flag, ignored, only

OPTIMISER = Tolerance(atol=3e-3, why="where R's optimiser stops")
CUTS = Tolerance(atol=1e-2, why="where R's optimiser stops")
ERRORS = Tolerance(rtol=1e-2, why="R's numerical Hessian")
STATISTIC = Tolerance(rtol=1e-2, atol=1e-2, why="taken at R's estimate")
_SEARCH = ignored("control", "start") | {"maxcor": only(0.9999), "thresholds": only(True, False)}


def _rho(call: Call) -> Any:
    return call.result["rho"] if isinstance(call.result, Mapping) else call.result


def _at_the_boundary(call: Call, fit: Any) -> bool:
    return fit.on_boundary or abs(_rho(call)) > 0.9998


_PAIR = [Field(_rho, ".rho", OPTIMISER, name="rho"), Field("n", ".n_obs")]
_BOUNDARY = Correction("R stops short of ±1, or runs to its cap of 0.9999", _at_the_boundary)

ENTRIES = [
    Entry(
        "polycor::polychor",
        python,
        args={"ML": flag("ml"), "std.err": only(True, False), **_SEARCH},
        fields=[*_PAIR, Field("row.cuts", tolerance=CUTS, labels=False)],
        corrections=[_BOUNDARY],
        returns="Polychoric",
    )
    for python in ("correlation.polychor({x}, {y})", "correlation.polychor(table={x})")
]
