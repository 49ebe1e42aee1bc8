"""Rssa. It is not on conda-forge, so `parity` does not run it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Earlier
from r_compat._map._outside import OUT_OF_SCOPE
from r_compat._map._rules import FIT, IGNORED, choice, flag, ignored, only, same, unsupported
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
    is_plain_matrix = getattr(value, "ndim", 1) > 1 and not {"ts", "data.frame"} & set(call.classes)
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
    """statmine iterates from the series, not from its decomposition."""
    if (origin := call.origin(name)) is None:
        raise unsupported(name, call)
    options = _kind("kind", origin.args["kind"], origin) if "kind" in origin.args else {}
    return {"x": origin.args["x"], "L": origin.args.get("L"), **options}


def _projector(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.size(value) != 1:
        raise NotCovered(f"statmine's `{name}` is a number of polynomials, not a matrix.")
    sizes = {"none": 0, "constant": 1, "centering": 1, "linear": 2, "quadratic": 3, "qubic": 4}
    keyword = name.replace(".", "_")
    return choice(keyword, sizes)(name, value, call) if isinstance(value, str) else {keyword: value}


def _nested(name: str, value: Any, call: Call) -> dict[str, Any]:
    """``kappa = NULL`` turns the correction off, where other NULLs mean the default."""
    is_off = "kappa" in call.texts and call.args.get("kappa") is None
    return _groups(name, value, call) | ({"kappa": None} if is_off else {})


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
    return _present(call.result)


def _by_group(ours: pd.DataFrame) -> Any:
    return _present([ours[name] for name in ours.columns.unique(0)])


def _present(series: Any) -> Any:
    """The values, channel by channel. Tables pad short channels with gaps, and lists do not."""
    if isinstance(series, Mapping | list):
        return np.concatenate([_present(each) for each in _listed(series)])
    values = flat(np.transpose(series))
    return values[~np.isnan(values)]


def _members(groups: Any, first: int) -> Any:
    return [" ".join(f"{n + 1 - first:g}" for n in np.ravel(group)) for group in _listed(groups)]


def _in_order(roots: Any) -> Any:
    roots = np.ravel(roots).astype(complex)
    roots = roots[np.lexsort([roots.imag, roots.real.round(6)])]
    return np.column_stack([roots.real, roots.imag])


def _ends(call: Call) -> Any:
    steps, table = int(call.args.get("len", 1)), np.asarray(call.result)
    return table[:steps] if call.args.get("reverse") else table[-steps:]


def _new_values(call: Call) -> Any:
    is_padded = isinstance(call.result, Mapping | list) or np.isnan(flat(call.result)).any()
    return _present(call.result if is_padded else _ends(call))


def _is_by_pairs(call: Call) -> bool:
    return str(call.args.get("method", "esprit")).startswith("p")


def _lacks_windows(call: Call, error: Any) -> bool:
    return "is missing in" in str(error)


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
_FORECASTS = [Field(_new_values, ".mean", SOLVER, both=_present)]
_PARAMETERS: dict[str, Any] = {
    **_FIT,
    "groups": _one_group,
    "subspace": choice(None, ["column", "row"]),
}
_PREDICTION: dict[str, Any] = {
    **_FORECAST,
    "object": FIT,
    "method": choice(None, ["recurrent", "vector"]),
    "interval": only("none"),
}

_BY_FREQUENCY: dict[str, Any] = {
    "freq.bins": _bands,
    "threshold": "threshold",
    "base": choice(None, ["series", "eigen", "factor"]),
    "method": choice(None, ["constant", "linear"]),
}


def _grouping(method: str, python: str, /, **args: Any) -> Entry:
    def is_chosen(call: Call) -> bool:
        is_generic = call.function == "Rssa::grouping.auto"
        return not is_generic or call.args.get("grouping.method", "pgram") == method

    return Entry(
        [f"Rssa::grouping.auto.{method}", "Rssa::grouping.auto"],
        f"{{x}}.{python}()",
        args={"x": FIT, "groups": _components, "..1": _components, "grouping.method": IGNORED}
        | args,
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
            "column.projector": _projector,
            "row.projector": _projector,
            **ignored("svd.method", "force.decompose"),
        },
        fields=[
            Field("sigma", ".sigma[:5]", SOLVER, both=flat, ask="utils::head(result$sigma, 5)")
        ],
        corrections=[
            Correction(
                "Rssa waits for `igapfill` to fill the gaps, and statmine's `gapfill` does both",
                _lacks_windows,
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
    Entry("Rssa::nspecial", "{x}.n_special", args={"x": FIT}),
    Entry(
        "Rssa::contributions",
        "{x}.contributions",
        args={"x": FIT},
        fields=[Field(both=lambda shares: flat(shares)[:5], tolerance=SOLVER)],
        note="The first five are compared.",
    ),
    Entry(
        "Rssa::iossa",
        "{x}.iossa({groups})",
        args={
            "x": FIT,
            "nested.groups": _nested,
            **same("tol", "kappa", "maxiter", "kappa.balance"),
            "trace": IGNORED,
        },
        fields=[Field("sigma", ".sigma[:4]", SOLVER, both=flat, ask="result$sigma[1:4]")],
        note="The first four singular values are compared.",
    ),
    Entry("Rssa::owcor", "{x}.owcor({groups})", args={**_FIT, "groups": _groups}, fields=_SERIES),
    Entry(
        "Rssa::gapfill",
        "{x}.gapfill({groups})",
        args={
            **_FIT,
            "groups": _one_group,
            "base": choice(None, ["original", "reconstructed"]),
            "method": choice(None, ["sequential", "simultaneous"]),
            "alpha": "alpha",
        },
        fields=[Field("", ".estimates", SOLVER, both=_present)],
    ),
    Entry(
        "Rssa::lrr",
        "{x}.lrr({groups})",
        args={**_FIT, "groups": _one_group, "reverse": flag()},
        when=lambda call: call.args.get("reverse"),
        fields=_SERIES,
    ),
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
        "{x}.pair_period({groups})",
        args={**_PARAMETERS, "method": IGNORED},
        when=_is_by_pairs,
        fields=[Field("periods", tolerance=SOLVER, both=flat)],
    ),
    Entry(
        "Rssa::parestimate",
        "{x}.esprit({groups})",
        args={
            **_PARAMETERS,
            "method": only("esprit"),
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
            "reverse": flag(),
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
        "stats::predict",
        "{object}.forecast({len}, {groups})",
        on=["Rssa::1d.ssa", "Rssa::toeplitz.ssa", "Rssa::mssa"],
        args=_PREDICTION,
        defaults={"len": 1, "direction": "column"},
        fields=_FORECASTS,
    ),
    Entry(
        ["forecast::forecast", "generics::forecast"],
        "{object}.forecast({h}, {groups})",
        on=["1d.ssa", "toeplitz.ssa"],
        args=_PREDICTION,
        defaults={"h": 1},
        fields=[Field("mean", ".mean", SOLVER, both=flat, ask="result$mean")],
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
        args={
            **_FIT,
            "x": _gapped,
            "groups": _leading,
            **same("tol", "maxiter", "fill"),
            "trace": IGNORED,
        },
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
