"""Rssa, by its documented arguments. It is not on conda-forge, so `parity` does not run it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Earlier
from r_compat._map._outside import OUT_OF_SCOPE
from r_compat._map._rules import FIT, IGNORED, choice, ignored, only, same, unsupported
from r_compat._map._tables import flat

SOLVER = Tolerance(rtol=1e-6, atol=1e-7, why="where R's truncated decomposition stops")
_SERIES = [Field(both=flat, tolerance=SOLVER)]
_FIT: dict[str, Any] = {"x": FIT, **ignored("drop", "drop.attributes", "cache")}


def _kind(name: str, value: Any, call: Call) -> dict[str, Any]:
    if value in {"2d-ssa", "nd-ssa"}:
        raise NotCovered(f"{OUT_OF_SCOPE} its SSA is of series, not of images.")
    kinds = {"1d-ssa": "basic", "mssa": "basic", "toeplitz-ssa": "toeplitz"}
    found = choice(None, kinds)(name, value, call)
    return {} if found[name] == "basic" else found


def _series(name: str, value: Any, call: Call) -> dict[str, Any]:
    is_plain_matrix = np.ndim(value) > 1 and not {"ts", "data.frame"} & set(call.classes)
    _kind("kind", call.args.get("kind", "2d-ssa" if is_plain_matrix else "1d-ssa"), call)
    return {name: value}


def _from_zero(group: Any) -> Any:
    numbers = (np.ravel(group).astype(int) - 1).tolist()
    run = range(numbers[0], numbers[-1] + 1)
    return run if len(run) > 2 and numbers == list(run) else numbers


def _listed(value: Any) -> list[Any]:
    """A vector stands for a group of each of its components."""
    if isinstance(value, Mapping):
        return list(value.values())
    return value if isinstance(value, list) else np.ravel(value).tolist()


def _groups(name: str, value: Any, call: Call) -> dict[str, Any]:
    if (origin := call.origin(name)) is not None:
        return {"groups": Earlier(origin)}
    groups = [np.ravel(_from_zero(group)).tolist() for group in _listed(value)]
    return {
        "groups": dict(zip(value, groups, strict=True)) if isinstance(value, Mapping) else groups
    }


def _components(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {"components": _from_zero(np.hstack(_listed(value)))}


def _one_group(name: str, value: Any, call: Call) -> dict[str, Any]:
    if len(groups := _listed(value)) != 1:
        raise NotCovered(f"statmine takes one of the `{name}` in each call.")
    return {"groups": _from_zero(groups[0])}


def _recurrence(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The roots come from the fit and the group that gave the recurrence."""
    if (origin := call.origin(name)) is None or origin.function != "Rssa::lrr":
        raise unsupported(name, call)
    return FIT("x", None, origin) | _one_group("groups", origin.args["groups"], origin)


def _gapped(name: str, value: Any, call: Call) -> dict[str, Any]:
    """statmine refuses to decompose a series with gaps, and fills them in one call."""
    if (origin := call.origin(name)) is None:
        raise unsupported(name, call)
    options = _kind("kind", origin.args["kind"], origin) if "kind" in origin.args else {}
    return {"x": origin.args["x"], "L": origin.args.get("L"), **options}


def _leading(name: str, value: Any, call: Call) -> dict[str, Any]:
    chosen = sorted(_one_group(name, value, call)["groups"])
    if chosen != list(range(len(chosen))):
        raise NotCovered("statmine fills gaps from the leading components only.")
    return {"n_components": len(chosen)}


def _bands(name: str, value: Any, call: Call) -> dict[str, Any]:
    if isinstance(value, list):
        value = {f"F{number}": band for number, band in enumerate(value, 1)}
    return {"freq_bins": value}


def _reconstructions(call: Call) -> Any:
    return np.concatenate([flat(series) for series in _listed(call.result)])


def _by_group(ours: pd.DataFrame) -> Any:
    return np.concatenate([flat(ours[name]) for name in ours.columns.unique(0)])


def _members(groups: Any, first: int) -> Any:
    return [" ".join(f"{n + 1 - first:g}" for n in np.ravel(group)) for group in _listed(groups)]


def _in_order(roots: Any) -> Any:
    roots = np.ravel(roots).astype(complex)
    roots = roots[np.lexsort([roots.imag, roots.real.round(6)])]
    return np.column_stack([roots.real, roots.imag])


def _ends(call: Call) -> Any:
    return np.asarray(call.result)[-int(call.args.get("len", 1)) :]


def _column(position: int, name: str, **options: Any) -> Field:
    return Field(
        lambda call: _ends(call)[:, position], f".{name}", SOLVER, both=flat, name=name, **options
    )


def _has_own_mean(call: Call) -> bool:
    return bool(call.args.get("only.intervals", False))


_GROUPS = [Field(lambda call: _members(call.result, 1), lambda ours: _members(ours, 0))]
_FORECAST: dict[str, Any] = {
    **_FIT,
    "groups": _one_group,
    "only.new": IGNORED,
    "direction": choice(None, ["row", "column"]),
}
_FORECASTS = [Field(_ends, ".mean", SOLVER, both=flat)]

_BY_FREQUENCY: dict[str, Any] = {
    "freq.bins": _bands,
    "threshold": "threshold",
    "base": only("series"),
    "method": only("constant"),
}


def _grouping(method: str, python: str, /, **args: Any) -> Entry:
    def is_chosen(call: Call) -> bool:
        is_generic = call.function == "Rssa::grouping.auto"
        return not is_generic or call.args.get("grouping.method", "pgram") == method

    return Entry(
        [f"Rssa::grouping.auto.{method}", "Rssa::grouping.auto"],
        f"{{x}}.{python}()",
        args={"x": FIT, "groups": _components, "grouping.method": IGNORED, **args},
        when=is_chosen,
        fields=_GROUPS,
    )


ENTRIES = [
    Entry(
        "Rssa::ssa",
        "ssa.ssa({x})",
        args={
            "x": _series,
            "L": "window",
            "neig": "n_components",
            "kind": _kind,
            "circular": only(False),
            "column.projector": only("none"),
            "row.projector": only("none"),
            **ignored("svd.method", "force.decompose"),
        },
        fields=[
            Field("sigma", ".sigma[:5]", SOLVER, both=flat, ask="utils::head(result$sigma, 5)")
        ],
        corrections=[
            Correction(
                "Rssa waits for `igapfill` to fill the gaps, and statmine's `gapfill` does both",
                lambda call, _: np.isnan(flat(call.args["x"])).any(),
                refusal=True,
                status="not_covered",
            )
        ],
        note="The first five singular values are compared.",
    ),
    Entry(
        "Rssa::reconstruct",
        "{x}.reconstruct({groups})",
        args={**_FIT, "groups": _groups},
        fields=[Field(_reconstructions, _by_group, SOLVER)],
    ),
    Entry("Rssa::wcor", "{x}.wcor({groups})", args={**_FIT, "groups": _groups}, fields=_SERIES),
    Entry(
        "Rssa::lrr",
        "{x}.lrr({groups})[::-1]",
        args={**_FIT, "groups": _one_group, "reverse": only(False)},
        fields=_SERIES,
    ),
    Entry(
        "Rssa::roots",
        "{x}.roots({groups})",
        args={"x": _recurrence, "method": IGNORED},
        fields=[Field("", ".roots", SOLVER, both=_in_order)],
    ),
    Entry(
        "Rssa::parestimate",
        "{x}.esprit({groups})",
        args={
            **_FIT,
            "groups": _one_group,
            "method": only("esprit"),
            "subspace": only("column"),
            **same("solve.method", "normalize.roots"),
        },
        fields=[Field("roots", tolerance=SOLVER, both=_in_order)],
        returns="Roots",
    ),
    Entry(
        "Rssa::rforecast",
        "{x}.forecast({len}, {groups})",
        args={
            **_FORECAST,
            "base": choice(None, ["reconstructed", "original"]),
            "reverse": only(False),
        },
        defaults={"len": 1},
        fields=_FORECASTS,
    ),
    Entry(
        "Rssa::vforecast",
        "{x}.forecast({len}, {groups}, method='vector')",
        args=_FORECAST,
        defaults={"len": 1},
        fields=_FORECASTS,
    ),
    Entry(
        "Rssa::bforecast",
        "{x}.forecast({len}, {groups})",
        args={
            **_FIT,
            "groups": _one_group,
            "R": "replicates",
            "level": "level",
            "type": choice("method", ["recurrent", "vector"]),
            "interval": choice(None, ["confidence", "prediction"]),
            **ignored("only.new", "only.intervals"),
        },
        defaults={"len": 1, "level": 0.95, "interval": "confidence"},
        fields=[
            _column(0, "mean", when=_has_own_mean),
            _column(0, "bootstrap_mean", random=True, when=lambda call: not _has_own_mean(call)),
            _column(1, "lower", random=True),
            _column(2, "upper", random=True),
        ],
        seed=True,
    ),
    Entry(
        "Rssa::igapfill",
        "ssa.gapfill({x}, {L}, **).filled",
        args={**_FIT, "x": _gapped, "groups": _leading, **same("tol", "maxiter"), "trace": IGNORED},
        fields=_SERIES,
        corrections=[
            Correction(
                "Rssa's absolute tolerance stops it early on a series of small values",
                lambda call, ours: "tol" not in call.args and np.std(flat(ours)) < 1,
            )
        ],
    ),
    _grouping("wcor", "group_by_wcor", **same("nclust", "method")),
    _grouping("pgram", "group_by_frequency", **_BY_FREQUENCY),
]
