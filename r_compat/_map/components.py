"""prcomp, princomp and cmdscale, with their methods."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from r_compat._compare import Tolerance
from r_compat._map import Call, Entry, Field
from r_compat._map._rules import FIT, IGNORED, choice, flag, ignored, only, positions, same, written
from r_compat._map._statistics import DISTANCES, SUBSET, Scaled, figure

_VECTORS = Scaled(rtol=1e-7, share=1e-8, why="rounding in a decomposition")
_VALUES = Scaled(rtol=1e-8, share=1e-7, why="R takes roots of eigenvalues, which halves its digits")
_ROUNDED = Tolerance(atol=5.1e-6, rtol=1e-8, why="R rounds the shares to five decimals")
_STYLE = ["main", "xlab", "ylab", "xlim", "ylim", "col", "cex"]
_PLOTS: dict[str, dict[str, Any]] = {
    "biplot": {"choices": positions(), "scale": "scale"},
    "screeplot": {"npcs": "npcs", "type": choice(None, ["barplot", "lines"])},
}
_FORMULA: dict[str, Any] = {"subset": SUBSET, "na.action": written("na.omit", "na.fail")}
_PRCOMP: dict[str, Any] = {
    "scale.": "scale",
    "rank.": "rank",
    **same("center", "tol"),
    "retx": IGNORED,
}
_PRCOMP |= same("scale", "rank")  # the formula's method passes them on by these names


def _axes(r: Any = "", python: Any = None, **options: Any) -> Field:
    return Field(r, python, _VECTORS, arbitrary=(None, "sign"), labels=False, **options)


def _covariances(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: value["cov"] if isinstance(value, Mapping) else value}


def _determined(vectors: Any, sdev: Any) -> Any:
    """A component with no variance may point anywhere."""
    sdev = np.asarray(sdev)
    return vectors * (sdev > 1e-7 * sdev[0])[: vectors.shape[1]]


def _directions(r: str) -> Field:
    return _axes(
        lambda call: _determined(call.result[r], call.result["sdev"]) if r in call.result else None,
        lambda ours: _determined(ours.loadings, ours.sdev),
        name=r,
    )


def _points(call: Call) -> Any:
    return call.result["points"] if isinstance(call.result, Mapping) else call.result


_PRINCOMP: dict[str, Any] = {"cor": flag(), "covmat": _covariances, **ignored("scores", "fix_sign")}
_GOF = figure(
    "GOF", when=lambda call: isinstance(call.result, Mapping) and call.result["eig"] is not None
)
_COMPONENTS = [
    figure("sdev", None, _VALUES),
    *map(_directions, ("rotation", "loadings")),
    *map(_axes, ("x", "scores")),
]

ENTRIES = [
    *(
        Entry(
            f"stats::{name}", f"stats.{name}({form})", args=args, fields=_COMPONENTS, returns=kind
        )
        for name, options, kind in [
            ("prcomp", _PRCOMP, "PrincipalComponents"),
            ("princomp", _PRINCOMP, "Princomp"),
        ]
        for form, args in [("{x}", options), ("{formula}, {data}", {**options, **_FORMULA})]
    ),
    Entry("stats::princomp", "stats.princomp(covmat={covmat})", args=_PRINCOMP, fields=_COMPONENTS),
    Entry(
        "base::summary",
        "{object}.summary()",
        on=["stats::prcomp", "stats::princomp"],
        args={"object": FIT, **ignored("loadings", "cutoff")},
        fields=[
            figure("importance", None, _ROUNDED),
            figure("sdev", ".importance.iloc[0]", _VALUES),
        ],
        returns="Importance",
    ),
    Entry(
        "stats::predict",
        "{object}.predict()",
        on=["stats::prcomp", "stats::princomp"],
        args={"object": FIT, "newdata": "newdata"},
        fields=[_axes()],
    ),
    *(
        Entry(
            f"stats::{name}",
            f"{{x}}.{name}()",
            on=["prcomp", "princomp"],
            args={"x": FIT, **args, **ignored(*_STYLE)},
            shows="x",
            fields=[figure(lambda call: call.args["x"]["sdev"], ".sdev", _VALUES, name="sdev")],
            note="The fit is compared, not the picture.",
        )
        for name, args in _PLOTS.items()
    ),
    Entry("stats::loadings", "{x}.loadings", on="princomp", args={"x": FIT}, fields=[_axes()]),
    Entry(
        "stats::cmdscale",
        "stats.cmdscale({d})",
        args={
            "d": DISTANCES,
            "k": "k",
            "eig": flag(),
            "add": flag(),
            "x.ret": only(False),
            **ignored("list."),
        },
        fields=[_axes(_points, ".points", name="points"), figure("eig"), figure("ac"), _GOF],
        returns="Scaling",
    ),
]
