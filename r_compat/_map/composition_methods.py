"""Balances, groups of parts, distances from the centre, tests of groups, draws and overlays."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import IGNORED, flag, ignored, only, positions, unsupported
from r_compat._map._tables import flat
from r_compat._map.compositions import ROBUST, ROUNDING, bare, closed_form
from r_compat._port.call import as_python, members

_DRAWS = [Field(both=flat, tolerance=ROUNDING, random=True)]
_SOLVED = Tolerance(rtol=1e-8, why="rounding in a decomposition")


def _chosen(value: Any, form: Any) -> list[Any]:
    """Parts by name, or by position from 0."""
    parts = np.ravel(value).tolist()
    return parts if form["type"] == "character" else [int(part) - 1 for part in parts]


def _kept(name: str, value: Any, call: Call) -> dict[str, Any]:
    is_named = name in call.forms and call.forms[name]["type"] == "character"
    return {name: list(value)} if is_named else positions()(name, value, call)


class _Groups(dict[str, Any]):
    """Any named argument of ``groupparts`` is a group."""

    def get(self, name: str, default: Any = None) -> Any:
        return "x" if name == "x" else _groups


def _groups(name: str, value: Any, call: Call) -> dict[str, Any]:
    forms = members(call.forms[name]) if name == "groups" else call.forms
    if not forms or any(key.startswith("..") or not key for key in forms):
        raise NotCovered("statmine needs a name for each group.")
    found = {key: _chosen(as_python(form), form) for key, form in forms.items() if key != "x"}
    return {"groups": found}


def _parts_of(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"parts": Code("{}.columns" if np.ndim(value) == 2 else "{}.index", [value])}


def _sample(name: str, value: Any, call: Call) -> dict[str, Any]:
    if call.forms[name]["type"] != "list" or isinstance(value, pd.DataFrame):
        return {name: value}
    samples = [pd.DataFrame(as_python(form)) for form in call.forms[name]["values"]]
    groups = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    return {name: pd.concat(samples, ignore_index=True), "g": groups}


def _factor(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.ndim(value) != 1:
        raise unsupported(name, call)
    return {name: value}


def _likelihood_ratio(ours: Any) -> float:
    return -ours.n_obs * np.log(ours.estimate) if ours.estimates else ours.statistic


def _uniform(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"alpha": Code("np.ones({})", [value])}


_NO_DATA = ignored("data")
_BASIS = {"V": bare("basis")}
_OVERLAYS = {
    "CoDaDendrogram": "balance_dendrogram({X}, {V})",
    "ellipses": "ellipses({mean}, {var}, {r})",
    "straight": "straight({x}, {d})",
    "coloredBiplot": "princomp({x}).plot(groups={groups})",
}

ENTRIES = [
    closed_form(
        "compositions::balance", "compositions.balance({X}, {expr})", on="acomp", args=_NO_DATA
    ),
    closed_form(
        "compositions::balanceBase",
        "compositions.balance_basis({expr})",
        on="acomp",
        args={"X": _parts_of, **_NO_DATA},
        corrections=[],
    ),
    closed_form(
        "compositions::pwlr", "compositions.pwlr({x})", args=ignored("as.rmult", "as.data.frame")
    ),
    *(
        closed_form(
            f"compositions::{name}",
            f"compositions.subcomposition({{X}}, {{d}}, rest={rest!r})",
            args={"d": _kept, "name": IGNORED, "what": only("data")},
            defaults={"d": [1, 2]},
        )
        for name, rest in (("acompmargin", "geometric"), ("rcompmargin", "sum"))
    ),
    *(
        closed_form(
            "compositions::groupparts",
            f"compositions.amalgamate({{x}}, {{groups}}, how={how!r})",
            on=kind,
            args=_Groups(),
        )
        for kind, how in (("acomp", "geometric"), ("rcomp", "sum"))
    ),
    *(
        closed_form(
            f"compositions::{name}",
            f"compositions.{name}({{{first}}})",
            args={"x": IGNORED, first: bare(first), **_BASIS},
            corrections=[],
        )
        for name, first in [
            ("clr2ilr", "x"),
            ("ilr2clr", "z"),
            ("clrvar2ilr", "varx"),
            ("ilrvar2clr", "varz"),
            ("clrvar2variation", "Sigma"),
            ("variation2clrvar", "TT"),
        ]
    ),
    closed_form(
        "compositions::MahalanobisDist",
        "compositions.mahalanobis({x})",
        on="acomp",
        args={"center": "center", "pow": only(1), "pairwise": only(False), **ROBUST},
        fields=[Field(both=flat, tolerance=_SOLVED)],
    ),
    Entry(
        "compositions::IsMahalanobisOutlier",
        "compositions.outliers({X}, level=1 - {alpha}, **).is_outlier",
        args={"corrected": flag(), "robust": flag(), "replicates": IGNORED},
        defaults={"alpha": 0.05, "corrected": True},
        fields=[Field(both=flat)],
    ),
    Entry(
        "compositions::acompNormalLocation.test",
        "compositions.location_test({x}, {g})",
        args={"x": _sample, "g": _factor, "var.equal": flag(), "paired": only(False), "R": IGNORED},
        fields=[Field("statistic", _likelihood_ratio, _SOLVED, both=flat)],
        corrections=[
            Correction(
                "R's test for unequal covariances rejects true hypotheses far too often, so "
                "statmine's is Johansen's",
                lambda call, _: not call.args.get("var.equal"),
            )
        ],
    ),
    *(
        Entry(f"compositions::{r}", f"compositions.{python}", args=args, fields=_DRAWS, seed=True)
        for r, python, args in [
            ("rDirichlet.acomp", "rdirichlet({n}, {alpha})", {}),
            ("runif.acomp", "rdirichlet({n}, {alpha})", {"D": _uniform}),
            ("rnorm.acomp", "rnorm({n}, {mean}, {var})", {"var": bare("var")}),
        ]
    ),
    *(Entry(f"compositions::{r}", f"compositions.{x}", quiet=True) for r, x in _OVERLAYS.items()),
]
