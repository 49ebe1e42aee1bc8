"""The classical tests, their adjustment, and the normal Q-Q plot."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from r_compat._compare import Tolerance
from r_compat._map import Call, Entry, Field, NotCovered
from r_compat._map._entry import Code, Rule
from r_compat._map._htest_faults import CORRECTIONS, has_same_names
from r_compat._map._rules import IGNORED, choice, flag, ignored, only, same, vector, written
from r_compat._map._statistics import (
    ALTERNATIVE,
    SOLVED,
    SUBSET,
    TAIL,
    dots_of,
    figure,
    in_dots,
    listed,
)

_ROOT = Tolerance(rtol=5e-4, atol=2e-4, why="R's search stops at 1e-4")
_ADJUSTMENTS = ["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"]
# Where R's figure is rougher than rounding, by a word of the test's title.
_ROUGH = {
    "p.value": {
        "Shapiro": Tolerance(rtol=5e-5, why="SciPy's normal scores have 7 digits"),
        "Asymptotic": Tolerance(atol=5e-5, why="R cuts Kolmogorov's series short"),
        "Kolmogorov": Tolerance(rtol=1e-7, atol=1e-13, why="R subtracts the p-value from 1"),
    },
    "conf.int": {"Fisher": _ROOT, "Wilcoxon": _ROOT},
    "estimate": {"Fisher": _ROOT, "Wilcoxon": _ROOT},
}


def _graded(name: str, usual: Tolerance) -> list[Field]:
    tolerances = _ROUGH[name] | {"": usual}

    def word(call: Call) -> str:
        return next(word for word in tolerances if word in call.result["method"])

    return [
        figure(name, None, tolerance, when=lambda call, own=own: word(call) == own)
        for own, tolerance in tolerances.items()
    ]


_HTEST = [
    *map(figure, ("statistic", "parameter", "null.value", "expected", "stdres")),
    figure("stderr", ".std_error"),
    *_graded("p.value", TAIL),
    *_graded("conf.int", SOLVED),
    *_graded("estimate", SOLVED),
]


def _test(
    name: str,
    forms: list[str],
    args: Mapping[str, str | Rule] = {},
    fields: list[Field] = _HTEST,
    **options: Any,
) -> list[Entry]:
    """An entry for each form of the call, of which the first that fits is used."""
    options.setdefault("returns", "HTest")
    by_formula = {"subset": SUBSET, "na.action": written("na.omit")}
    return [
        Entry(
            f"stats::{name}",
            f"stats.{name.replace('.', '_')}({form})",
            args=dict(args) | (by_formula if "{formula}" in form else {}),
            fields=fields,
            corrections=CORRECTIONS.get(name, ()),
            **options,
        )
        for form in forms
    ]


def _samples(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R reads a matrix as one sample, and each item of a list as a group."""
    if call.origin(name):
        raise NotCovered("statmine's tests take samples, not fitted models.")
    if isinstance(value, Mapping):
        return {name: listed(list(value.values()), "[{}]")}
    is_matrix = call.forms[name]["type"] != "list" and np.ndim(value) > 1
    return {name: Code("np.ravel({}, 'F')", [value]) if is_matrix else value}


def _of_counts(name: str, args: Mapping[str, str | Rule], **options: Any) -> list[Entry]:
    return [
        *_test(
            name, ["table={x}"], args, when=lambda call: np.ndim(call.args["x"]) == 2, **options
        ),
        *_test(name, _ONE_OR_TWO[:2], args, **options),
    ]


def _flags(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, flag())


def _shares(name: str, value: Any, call: Call) -> dict[str, Any]:
    """Names that are not those of the counts mean nothing."""
    return {name: value if has_same_names(call) else np.asarray(value)}


def _law(name: str, value: Any, call: Call) -> dict[str, Any]:
    """A second sample, or a distribution function and its unnamed parameters."""
    is_function = call.forms[name]["type"] not in {"double", "integer", "character"}
    first = call.texts[name].removeprefix("stats::") if is_function else value
    return {name: listed([first, *(call.args[dot] for dot in dots_of(call))])}


_SAMPLES = {"x": _samples, "y": _samples}
_ONE_OR_TWO = ["{x}, {y}", "{x}", "{formula}, data={data}"]
_GROUPS = ["{x}, {g}", "{x}", "{formula}, data={data}"]
_INTERVAL: dict[str, Any] = {"alternative": ALTERNATIVE, "conf.level": "conf_level"}
_SIMULATED: dict[str, Any] = {"simulate.p.value": flag(), "B": "b"}
_PAIRWISE: dict[str, Any] = {
    "p.adjust.method": choice(None, _ADJUSTMENTS),
    "alternative": ALTERNATIVE,
}
_PAIRWISE |= {"paired": flag()}
_OF_PAIRS: dict[str, Any] = {
    "fields": [figure("p.value", tolerance=TAIL)],
    "returns": "PairwiseTests",
}
_PARAMETERS = "mean sd min max rate shape scale df df1 df2 ncp shape1 shape2 meanlog sdlog location"

ENTRIES = [
    *_test(
        "t.test",
        _ONE_OR_TWO,
        {**_SAMPLES, **_INTERVAL, **same("mu"), **_flags("paired", "var.equal")},
    ),
    *_test(
        "wilcox.test",
        _ONE_OR_TWO,
        {
            **_SAMPLES,
            **_INTERVAL,
            **same("mu", "digits.rank"),
            **_flags("paired", "exact", "correct", "conf.int"),
            "tol.root": IGNORED,
        },
    ),
    *_test("var.test", _ONE_OR_TWO[::2], {**_SAMPLES, **_INTERVAL, **same("ratio")}),
    *_test("kruskal.test", _GROUPS, {"x": _samples}),
    *_test("bartlett.test", _GROUPS, {"x": _samples}),
    *_test("oneway.test", _GROUPS[2:], _flags("var.equal")),
    *_test("friedman.test", ["{y}, {groups}, {blocks}", "{y}", "{formula}, data={data}"]),
    *_test("shapiro.test", ["{x}"], {"x": _samples}),
    *_test(
        "ks.test",
        _ONE_OR_TWO[::2],
        {
            "x": _samples,
            "y": _law,
            "alternative": ALTERNATIVE,
            "exact": flag(),
            **_SIMULATED,
            **in_dots(IGNORED),
            **same(*_PARAMETERS.split()),
        },
        seed=True,
    ),
    *_of_counts(
        "chisq.test", {**_SIMULATED, "p": _shares, **_flags("correct", "rescale.p")}, seed=True
    ),
    *_of_counts(
        "fisher.test",
        {
            **_SIMULATED,
            **_INTERVAL,
            "or": "or_",
            "conf.int": flag(),
            "workspace": IGNORED,
            "hybrid": only(False),
        },
        seed=True,
    ),
    *_of_counts("mcnemar.test", _flags("correct")),
    *_test("binom.test", ["{x}, {n}", "{x}"], {**_INTERVAL, **same("p")}),
    *_test("prop.test", ["{x}, {n}", "{x}"], {**_INTERVAL, **same("p"), **_flags("correct")}),
    *_test(
        "pairwise.t.test",
        ["{x}, {g}"],
        {**_PAIRWISE, **_flags("pool.sd", "var.equal")},
        **_OF_PAIRS,
    ),
    *_test(
        "pairwise.wilcox.test",
        ["{x}, {g}"],
        {**_PAIRWISE, **_flags("exact", "correct")},
        **_OF_PAIRS,
    ),
    Entry(
        "stats::p.adjust",
        "stats.p_adjust({p})",
        args={"p": vector(), "method": choice(None, _ADJUSTMENTS), "n": "n"},
        fields=[figure(tolerance=TAIL)],
    ),
    Entry(
        "stats::qqnorm",
        "stats.qqnorm({y})",
        args={
            "y": _samples,
            "datax": only(False),
            **ignored(
                "main", "xlab", "ylab", "ylim", "xlim", "plot.it", "pch", "col", "cex", "frame"
            ),
        },
        fields=[figure("x"), figure("y")],
        returns="NormalQQ",
    ),
]
