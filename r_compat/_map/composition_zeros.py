"""zCompositions: the patterns of zeros, and their replacement."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field
from r_compat._map._entry import Code
from r_compat._map._rules import IGNORED, choice, ignored, only, same
from r_compat._map._tables import flat
from r_compat._map.compositions import ROUNDING, bare

_ALTERNATED = Tolerance(rtol=2e-3, why="both stop when no moment changes by the tolerance")
_OPTIMISED = Tolerance(rtol=2e-3, why="R's search for the lognormal fit stops early")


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


def _marked(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R looks for one label at a time."""
    label = call.args.get("label", 0)
    if label == 0 and not np.isnan(flat(value)).any():
        return {name: value}
    if pd.isna(label):
        return {name: Code("pd.DataFrame({}).notna()", [value])}
    return {name: Code("pd.DataFrame({}).ne({}).fillna(True)", [value, label])}


def _deleting(name: str, value: Any, call: Call) -> dict[str, Any]:
    deletes = call.args.get("z.delete", True) and np.ndim(call.args["X"]) == 2
    return {name.replace(".", "_"): value} if deletes else {}


def _limits_slip(call: Call, ours: Any) -> bool:
    is_smaller = np.shape(ours) != np.shape(call.args["X"])
    return (
        is_smaller and np.shape(ours) == np.shape(call.result) and np.ptp(flat(call.args["dl"])) > 0
    )


def _is_inflated(call: Call, ours: Any) -> bool:
    excess = (flat(call.result) / flat(ours) - 1) * call.args["closure"]
    return call.args["imp.missing"] and np.allclose(excess, excess > 0.5, atol=1e-3)


_ZEROS: dict[str, Any] = {
    "X": _zeros,
    "z.delete": _deleting,
    "z.warning": _deleting,
    **ignored("label", "suppress.print"),
}
_LIMITS = _ZEROS | {"dl": bare("dl")}
_SIMPLE = _LIMITS | same("frac", "closure", "imp.missing")
_EM = _SIMPLE | same("tolerance", "max.iter") | {"rob": only(False), "rlm.maxit": IGNORED}
_EM |= {"ini.cov": choice(None, ["complete.obs", "multRepl"])}
_FAULTS = [
    Correction("R makes missing values too large by one part in `closure`", _is_inflated),
    Correction("R drops sparse parts and rows but not their limits", _limits_slip),
    Correction(
        "R's replacements exceed their row's total, which makes parts negative",
        lambda call, _: (flat(call.result) < 0).any(),
        refusal=True,
    ),
]


def _entry(
    r: str, options: str, args: Any, tolerance: Tolerance = ROUNDING, **defaults: Any
) -> Entry:
    return Entry(
        f"zCompositions::{r}",
        f"compositions.replace_zeros({{X}}{options})",
        args=args,
        defaults={"z.delete": True, **defaults},
        fields=[Field(both=flat, tolerance=tolerance)],
        corrections=_FAULTS,
    )


_COUNTS = _ZEROS | same("frac", "threshold", "adjust")
_COUNTS |= {
    "method": choice(None, ["GBM", "SQ", "BL", "CZM"]),
    "output": choice(None, ["prop", "p-counts"]),
}
_LOOKS = """plot axis.labels bar.ordered bar.colors bar.labels show.means round.means cex.means
type.means cell.colors cell.labels cex.axis grid.color grid.lty legend suppress.print label"""

ENTRIES = [
    _entry("multRepl", "", _SIMPLE),
    _entry("multReplus", ", dl={dl}, imp_missing=True", _SIMPLE),
    _entry(
        "multLN",
        ", method='multLN'",
        _LIMITS | dict.fromkeys(["rob", "random"], only(False)),
        _OPTIMISED,
    ),
    _entry("lrEM", ", method='lrEM'", _EM),
    _entry("lrEMplus", ", method='lrEM', dl={dl}, imp_missing=True", _EM, _ALTERNATED),
    _entry("cmultRepl", "", _COUNTS, method="GBM"),
    Entry(
        "zCompositions::zPatterns",
        "compositions.zero_patterns({X})",
        args={"X": _marked, **ignored(*_LOOKS.split())},
        fields=[Field("", ".ids", both=flat)],
    ),
]
