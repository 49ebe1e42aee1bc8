"""Base R's statistics of columns, their classes and their densities, and e1071's moments."""

import math
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Correction, Entry, Field, NotCovered
from r_compat._map._entry import Code
from r_compat._map._rules import (
    IGNORED,
    choice,
    converted,
    ignored,
    only,
    same,
    selected_rows,
    unsupported,
    written,
)
from r_compat._map._tables import column, flat, is_table, numbers

FOURIER = Tolerance(rtol=1e-6, atol=1e-12, why="R's bandwidth leaves out the kernel's far tails")
_NUMBERS = [Field(both=flat)]
_COLUMN: dict[str, Any] = {"x": column(), **same("na.rm")}
_USE = choice(
    None, ["everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"]
)
_METHOD = choice(None, ["pearson", "kendall", "spearman"])
_OVERFLOW = Correction(
    "R overflows or underflows at this scale",
    lambda call, _: not 1e-70 < np.nanmax(np.abs(flat(call.args["x"]))) < 1e70,
)
# The standard deviation of each kernel whose support is 1 wide; for the Gaussian, 4 are.
_PER_WIDTH = {
    "gaussian": 1 / 4,
    "epanechnikov": math.sqrt(1 / 5) / 2,
    "rectangular": math.sqrt(1 / 3) / 2,
    "triangular": math.sqrt(1 / 6) / 2,
    "biweight": math.sqrt(1 / 7) / 2,
    "cosine": math.sqrt(1 / 3 - 2 / math.pi**2) / 2,
    "optcosine": math.sqrt(1 - 8 / math.pi**2) / 2,
}
_KERNEL = choice("kernel", list(_PER_WIDTH))


def _is_numbers(call: Call) -> bool:
    """Dates and other classes have methods of their own, and text has no statistics."""
    return next(iter(call.forms.values()), {}).get("type") in {"double", "integer", "logical"}


def _single(r: str, python: str, **args: Any) -> Entry:
    python = f"descriptive.{python}({{x}})"
    return Entry(r, python, args=_COLUMN | args, fields=_NUMBERS, corrections=[_OVERFLOW])


def _width(name: str, value: Any, call: Call) -> dict[str, Any]:
    if "bw" in call.args or isinstance(value, str):
        return {"bw": call.args.get("bw", value)}
    kernel = call.args.get("kernel", call.args.get("window", "gaussian"))
    return {"bw": value * _PER_WIDTH[_KERNEL("kernel", kernel, call)["kernel"]]}


def _masses(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: Code("np.ravel({})", [value]), "subdensity": True}


def _by_position(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: Code("{}.to_numpy()", [value]) if isinstance(value, pd.Series) else value}


def _pair(name: str, value: Any, call: Call) -> dict[str, Any]:
    """``~ a + b`` as two columns."""
    data = call.args.get("data", {})
    names = [term.strip(" `") for term in value.lstrip("~").split("+")]
    if len(names) != 2 or not all(term in data for term in names):
        raise NotCovered("Give the two columns themselves, in place of this formula.")
    if "subset" in call.args:
        data = Code("{}.iloc[{}]", [data, selected_rows(call)])
    return {place: Code("{}[{}]", [data, term]) for place, term in zip("xy", names, strict=True)}


def _labels(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: [value] if isinstance(value, str) else value}


def _classes(call: Call) -> Any:
    """Codes count from 0."""
    return call.result if call.args.get("labels") is not False else flat(call.result) - 1


def _as_levels(value: Any) -> Any:
    values = value.array if isinstance(value, pd.Series) else value
    return values if isinstance(values, pd.Categorical) else flat(values)


def _sj_method(name: str, value: Any, call: Call) -> dict[str, Any]:
    return choice("rule", {"ste": "SJ", "dpi": "SJ-dpi"})(name, value, call)


def _digits(name: str, value: Any, call: Call) -> dict[str, Any]:
    if np.ndim(value):
        raise unsupported(name, call)
    return {name: value}


_TEST: dict[str, Any] = {
    "alternative": choice(None, ["two.sided", "less", "greater"]),
    "method": _METHOD,
    **same("exact", "conf.level", "continuity"),
}
_TEST_FIELDS = [
    Field("estimate", "['estimate']", both=flat),
    Field("statistic", "['statistic']", Tolerance(rtol=1e-9, atol=1e-8), both=flat),
    Field("parameter", "['df']", both=flat),
    Field("p.value", "['p_value']", Tolerance(rtol=1e-8, why="rounding in a tail"), both=flat),
    Field("conf.int", "[['conf_low', 'conf_high']]", both=flat),
]
_ZERO_P = Correction(
    "R's series for Spearman's test turns negative, and it reports p = 0",
    lambda call, _: "Spearman" in call.result["method"] and call.result["p.value"] == 0,
    ["p.value"],
)

ENTRIES = [
    _single("base::mean", "mean", trim="trim"),
    _single("stats::median", "median"),
    _single("stats::sd", "sd"),
    _single("stats::IQR", "iqr", type="type"),
    _single("stats::fivenum", "fivenum"),
    _single("stats::mad", "mad", **numbers("center", "constant", "low", "high")),
    _single("e1071::skewness", "skewness", type="type"),
    _single("e1071::kurtosis", "kurtosis", type="type"),
    _single("stats::quantile", "quantile", **same("probs", "type"), **ignored("names", "digits")),
    Entry(
        "stats::weighted.mean",
        "descriptive.weighted_mean({x}, {w})",
        args=_COLUMN | {"w": converted(None, flat)},
        fields=_NUMBERS,
    ),
    *(
        Entry(
            f"base::{name}",
            f"descriptive.{name}({{x}})",
            args={"digits": _digits},
            on=on,
            when=None if on else _is_numbers,
            fields=[Field(both=flat, tolerance=Tolerance(rtol=4e-16, why="the last bit"))],
            corrections=[_OVERFLOW],
        )
        for name in ("round", "signif")
        for on in ((), "data.frame")
    ),
    Entry(
        "base::scale",
        "descriptive.scale({x})",
        args={"center": _by_position, "scale": _by_position},
        fields=_NUMBERS,
    ),
    Entry(
        "base::pretty",
        "descriptive.pretty({x})",
        args={"x": column(), **same("n", "min.n")},
        fields=_NUMBERS,
    ),
    Entry(
        "base::cut",
        "descriptive.cut({x}, {breaks})",
        args={
            "x": column(),
            "breaks": _by_position,
            "labels": _labels,
            **same("include.lowest", "right", "dig.lab", "ordered_result"),
        },
        fields=[Field(_classes, "", both=_as_levels)],
    ),
    Entry(
        "stats::var",
        "descriptive.var({x})",
        args={"y": "y", "use": _USE, **same("na.rm")},
        fields=_NUMBERS,
    ),
    *(
        Entry(
            f"stats::{name}",
            f"descriptive.{name}({{x}})",
            args={"y": "y", "use": _USE, "method": _METHOD},
            fields=_NUMBERS,
        )
        for name in ("cov", "cor")
    ),
    *(
        Entry(
            "stats::cor.test",
            "descriptive.cor_test({x}, {y})",
            args=_TEST | args,
            on=on,
            when=lambda call: not is_table(call),
            fields=_TEST_FIELDS,
            corrections=[_ZERO_P],
        )
        for on, args in (
            ((), {}),
            (
                "formula",
                {"formula": _pair, "na.action": written("na.omit"), **ignored("data", "subset")},
            ),
        )
    ),
    Entry(
        "stats::density",
        "descriptive.density({x})",
        args={
            **_COLUMN,
            **numbers("bw", "adjust", "n", "to", "cut"),
            "from": "from_",
            "kernel": _KERNEL,
            "window": _KERNEL,
            "width": _width,
            "weights": _masses,
            "subdensity": IGNORED,
            "warnWbw": IGNORED,
            "ext": only(4),
            "old.coords": only(False),
            "give.Rkern": only(False),
        },
        fields=[Field(name, tolerance=FOURIER) for name in ("bw", "x", "y")],
        corrections=[
            Correction(
                "R takes an infinite value's share of the weights away twice",
                lambda call, _: "weights" in call.args and np.isinf(flat(call.args["x"])).any(),
                ["y"],
            )
        ],
        returns="Density",
    ),
    *(
        Entry(
            f"stats::bw.{rule}",
            f"descriptive.bandwidth({{x}}, {rule!r})",
            args={"x": column(), "nb": only(1000)},
            fields=[Field(tolerance=FOURIER)],
        )
        for rule in ("nrd0", "nrd", "ucv", "bcv")
    ),
    Entry(
        "stats::bw.SJ",
        "descriptive.bandwidth({x}, {rule})",
        args={"x": column(), "nb": only(1000), "method": _sj_method},
        defaults={"method": "ste"},
        fields=[Field(tolerance=FOURIER)],
    ),
]
