"""polycor, and psych's polychoric, tetrachoric and mixed correlations."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map import Call, Entry, Field, NotCovered
from r_compat._map import _correlation_faults as faults
from r_compat._map._entry import Code
from r_compat._map._rules import choice, converted, flag, ignored, only, unsupported

_STOPS = "where R's optimiser stops"
OPTIMISER = Tolerance(atol=3e-3, why=_STOPS)
ONE_PARAMETER = Tolerance(atol=1e-4, why=_STOPS)
CUTS = Tolerance(atol=1e-2, why=_STOPS)
ERRORS = Tolerance(rtol=1e-2, why="R's numerical Hessian")
STATISTIC = Tolerance(rtol=1e-2, atol=1e-2, why="taken at R's estimate")
_SEARCH = {"maxcor": only(0.9999), **ignored("control", "start", "thresholds")}
_USE = choice(None, {"complete.obs": "complete", "pairwise.complete.obs": "pairwise"})


def _is_searched(call: Call) -> bool:
    """Whether R used its general optimiser, which stops much sooner than its line search."""
    return not call.function or bool(call.args.get("ML") or call.args.get("std.err"))


def _std_error(call: Call) -> Any:
    variance = call.result.get("var") if isinstance(call.result, Mapping) else None
    first = np.ravel(np.nan if variance is None else variance)[0]
    return None if variance is None else np.sqrt(first)


def _pair(*cuts: str) -> list[Field]:
    return [
        Field(faults.rho, ".rho", OPTIMISER, name="rho", when=_is_searched),
        Field(faults.rho, ".rho", ONE_PARAMETER, name="rho", when=lambda c: not _is_searched(c)),
        *(Field(name, tolerance=CUTS, labels=False) for name in cuts),
        Field(_std_error, ".std_error", ERRORS, name="std_error"),
        Field("n", ".n_obs", when=lambda call: _std_error(call) is not None),
        Field("chisq", tolerance=STATISTIC, when=lambda call: _std_error(call) is not None),
    ]


def _ordinal(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R takes any factor's levels to be in order."""
    is_unordered = isinstance(value, pd.Categorical) and not value.ordered
    return {name: Code("{}.as_ordered()", [value]) if is_unordered else value}


def _estimator(name: str, value: Any, call: Call) -> dict[str, Any]:
    """In R, asking for a standard error changes the estimator."""
    return {"method": "ml" if call.args.get("ML") else "two-step"} if value else {}


def _with_errors(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {} if value else {"std_err": False, "polyserial": "closed-form"}


def _columns(name: str, value: Any, call: Call) -> dict[str, Any]:
    """R also takes the variables one by one, and any factor as ordinal."""
    parts = {
        call.texts[key] or key: x
        for key, x in call.args.items()
        if key == "data" or key[:2] == ".."
    }
    if len(parts) > 1 and any(np.ndim(part) > 1 for part in parts.values()):
        raise NotCovered("statmine takes one table. Join these first.")
    data = (
        pd.DataFrame({key: pd.Series(x).array for key, x in parts.items()})
        if len(parts) > 1
        else value
    )
    types = data.dtypes.items() if isinstance(data, pd.DataFrame) else ()
    unordered = [key for key, t in types if isinstance(t, pd.CategoricalDtype) and not t.ordered]
    return {"data": data} | ({"ordinal": unordered} if unordered else {})


def _pairs(matrix: Any) -> Any:
    """Each pair once, with no labels: R makes them up for columns that have none."""
    values = np.array(matrix, float)
    np.fill_diagonal(values, 0)
    return values


def _counts(call: Call) -> Any:
    return (
        np.broadcast_to(call.result["n"], np.shape(call.result["correlations"]))
        if "n" in call.result
        else None
    )


# psych


def _is_table(call: Call) -> bool:
    return np.ndim(call.result["rho"]) == 0


def _table(name: str, value: Any, call: Call) -> dict[str, Any]:
    """psych also takes four cells, or two marginal proportions and the joint one."""
    if np.shape(value) == (3,):
        first, second, both = value
        value = [both, second - both, first - both, 1 - first - second + both]
    return {"x": np.reshape(value, (2, 2), order="F").tolist() if np.ndim(value) == 1 else value}


def _two_sets(name: str, value: Any, call: Call) -> dict[str, Any]:
    x, y, block = value, call.args["y"], call.result["rho"]
    if not all(isinstance(table, pd.DataFrame) for table in (x, y, block)):
        raise unsupported("y", call)
    both = pd.concat([x, y], axis=1)
    found = _items(call.function == "psych::tetrachoric")(name, both, call)
    found = {key: option for key, option in found.items() if key != "repair"}
    labels = {"rows": list(block.index), "columns": list(block.columns)}
    return found | labels | {"x": Code("pd.concat([{}, {}], axis=1)", [x, y]), "pd": False}


def _psych_options(data: Any, call: Call, *, by_column: bool, corrects: bool) -> dict[str, Any]:
    correct = call.args.get("correct", 0.5)
    correct = 0.5 if correct is True else float(correct)
    options = {
        "use": "pairwise",
        "correct": correct if corrects and correct and faults.empty_cells(data).any() else None,
        "thresholds": "column" if by_column else None,
        **({"repair": "smooth"} if call.args.get("smooth", True) else {"pd": False}),
        "std_err": False,
    }
    return {key: value for key, value in options.items() if value is not None}


def _is_global(items: pd.DataFrame, call: Call) -> bool:
    """psych takes each pair's own thresholds if the items' numbers of categories differ."""
    return bool(call.args.get("global", True)) and (items.max() - items.min()).nunique() <= 1


def _items(always_corrects: bool) -> Callable[[str, Any, Call], dict[str, Any]]:
    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        items = faults.as_numbers(value)
        if (items.nunique() < 2).any():
            value = Code("{0}.loc[:, {0}.nunique() > 1]", [value])  # as psych's `delete` does
        by_column = _is_global(items.loc[:, items.nunique() > 1], call)
        options = _psych_options(
            items, call, by_column=by_column, corrects=always_corrects or not by_column
        )
        return {"x": value, "ordinal": "all"} | options

    return rule


def _mixed(name: str, value: Any, call: Call) -> dict[str, Any]:
    if not isinstance(value, pd.DataFrame) or not isinstance(call.result["rho"], pd.DataFrame):
        raise unsupported(name, call)
    used = list(call.result["rho"].columns)
    continuous = faults.continuous(call)
    ordinal = [column for column in used if column not in continuous]
    items = faults.as_numbers(value[ordinal])
    polytomous = items.loc[:, items.nunique() > 2]
    by_column = _is_global(polytomous, call)
    options = _psych_options(
        items, call, by_column=by_column, corrects=not by_column or polytomous.empty
    )
    data = value if used == list(value.columns) else Code("{}[{}]", [value, used])
    return {"data": data, "ordinal": ordinal, "polyserial": "closed-form"} | options


_READ_ABOVE = ignored("correct", "smooth", "global")  # by `_psych_options`
_PSYCH = {"na.rm": only(True), "delete": only(True), **ignored("progress", "max.cat", "polycor")}
_PSYCH |= {"ML": only(False), "std.err": only(False)}
_MATRIX = [Field("rho", ".correlations", ONE_PARAMETER, both=_pairs)]
_TAU = Field(
    lambda call: faults.finite(call.result.get("tau")),
    lambda fit: np.concatenate(list(fit.thresholds.values())),
    Tolerance(atol=1e-9, why="rounding only"),
    name="tau",
)

ENTRIES = [
    *(
        Entry(
            "polycor::polychor",
            python,
            when=(lambda call: "y" not in call.args) if "table" in python else None,
            args={"x": _ordinal, "y": _ordinal, "ML": flag("ml"), **ignored("std.err"), **_SEARCH},
            fields=_pair("row.cuts", "col.cuts"),
            corrections=faults.OF_POLYCHOR,
            returns="Polychoric",
        )
        for python in ("correlation.polychor({x}, {y})", "correlation.polychor(table={x})")
    ),
    Entry(
        "polycor::polyserial",
        "correlation.polyserial({x}, {y})",
        args={"y": _ordinal, "ML": _estimator, "std.err": _estimator, "bins": "bins", **_SEARCH},
        fields=_pair("cuts"),
        corrections=faults.OF_POLYSERIAL,
        returns="Polyserial",
    ),
    Entry(
        "polycor::hetcor",
        "correlation.hetcor({data})",
        args={
            "data": _columns,
            **ignored(*(f"..{i}" for i in range(1, 100))),  # `_columns` reads them
            "ML": flag("ml"),
            "std.err": _with_errors,
            "use": _USE,
            "bins": "bins",
            "pd": flag(),
            **ignored("parallel", "ncores", "thresholds"),
        },
        fields=[
            Field("correlations", tolerance=OPTIMISER, both=_pairs),
            Field("std.errors", tolerance=ERRORS, both=_pairs),
            Field(_counts, ".n_obs", name="n", both=_pairs),
            Field("type", ".types", both=np.asarray),
        ],
        corrections=faults.OF_HETCOR,
        returns="Hetcor",
    ),
    Entry(
        ["psych::polychoric", "psych::tetrachoric"],
        "correlation.polychor(table={x})",
        when=_is_table,
        args={
            "x": _table,
            "correct": converted(None, lambda value: 0.5 if value is True else float(value)),
            **ignored("smooth", "global"),  # neither bears on one table
            **_PSYCH,
        },
        defaults={"correct": 0.5},
        fields=[Field("rho", tolerance=ONE_PARAMETER)],
        corrections=faults.OF_A_PSYCH_TABLE,
    ),
    *(
        Entry(
            f"psych::{name}",
            "correlation.hetcor({x})",
            when=lambda call: not _is_table(call),
            args={"x": _items(name == "tetrachoric"), "weight": "weights", **_READ_ABOVE, **_PSYCH},
            fields=[*_MATRIX, _TAU],
            corrections=faults.OF_A_PSYCH_MATRIX,
            returns="Hetcor",
        )
        for name in ("polychoric", "tetrachoric")
    ),
    Entry(
        ["psych::polychoric", "psych::tetrachoric"],
        "correlation.hetcor({x}, **).raw.loc[{rows}, {columns}]",
        when=lambda call: "y" in call.args and not _is_table(call),
        args={"x": _two_sets, **ignored("y"), **_READ_ABOVE, **_PSYCH},
        fields=[Field("rho", "", ONE_PARAMETER)],
    ),
    Entry(
        "psych::mixedCor",
        "correlation.hetcor({data})",
        args={
            "data": _mixed,
            **ignored("c", "p", "d", "ncat"),  # `_mixed` takes their effect from R's result
            "use": only("pairwise", "pairwise.complete.obs"),
            "method": only("pearson"),
            "weight": "weights",
            **_READ_ABOVE,
        },
        fields=_MATRIX,
        corrections=faults.OF_MIXED_COR,
    ),
]
