"""What the families of statmine.stats, statmine.cluster and statmine.rng share."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from r_compat._compare import Tolerance
from r_compat._map._entry import Call, Code, Field, Rule
from r_compat._map._rules import FIT, choice, selected_rows, unsupported
from statmine import InputError
from statmine._model.frame import model_frame


@dataclass(frozen=True)
class Scaled(Tolerance):
    """Rounding leaves an error of some `share` of an array's largest value in all of its values."""

    share: float = 0.0

    def allowed(self, ours: Any, theirs: Any) -> Any:
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        return super().allowed(ours, theirs) + self.share * largest


SOLVED = Scaled(rtol=1e-7, share=1e-11, noise=1e-12, why="rounding in a decomposition")
TAIL = Tolerance(rtol=1e-7, why="rounding in a distribution's tail")
ALTERNATIVE = choice(None, ["two.sided", "less", "greater"])


def numbers(value: Any) -> Any:
    """By position. Names differ where R's hold ``d$x``, or a variable such as ``poly(x, k)``."""
    return np.squeeze(np.asarray(value, float))


def figure(
    r: str | Callable[[Call], Any] = "",
    python: str | Callable[[Any], Any] | None = None,
    tolerance: Tolerance = SOLVED,
    **options: Any,
) -> Field:
    return Field(r, python, tolerance, both=numbers, **options)


def from_one(r: str, python: str) -> Field:
    """Positions or cluster numbers, which R counts from 1."""
    return figure(lambda call: less_one(call.result.get(r) if r else call.result), python, name=r)


def less_one(value: Any) -> Any:
    return None if value is None else np.asarray(value) - 1


def in_dots(rule: Rule) -> dict[str, Rule]:
    return {f"..{position}": rule for position in range(1, 31)}


def dots_of(call: Call) -> list[str]:
    return [name for name in call.args if name.startswith("..")]


def listed(values: list[Any], template: str = "{}") -> Code:
    return Code(template.format(", ".join(["{}"] * len(values))), values)


def DISTANCES(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The earlier call's result if `dist` or `daisy` made it, and otherwise R's values."""
    origin = call.origin(name)
    is_ours = origin and origin.function in {"stats::dist", "cluster::daisy"}
    return FIT(name, value, call) if is_ours else {name: value}


def as_written(name: str, values: Any, call: Call) -> Any:
    """R's own words, such as "age > 18", if statmine reads them alike, and otherwise `values`."""
    text = call.texts[name]
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = model_frame(f"~ I({text})", call.args["data"], one_sided=True)
        (ours,) = (x.to_numpy(float, na_value=np.nan) for x in frame.predictors.values())
        theirs = pd.Series(values).to_numpy(float, na_value=np.nan)
    except (InputError, ValueError):
        return values
    is_same = ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-14, 0, equal_nan=True)
    return text if is_same else values


def BY_ROW(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: as_written(name, value, call)}


def SUBSET(name: str, value: Any, call: Call) -> dict[str, Any]:
    """statmine's `subset` is a flag for each row, so it cannot repeat or reorder them."""
    data, rows = call.args["data"], selected_rows(call)
    if call.forms[name]["type"] == "logical" and np.size(value) == len(data):
        return BY_ROW(name, value, call)
    if (np.diff(rows) > 0).all():
        return {name: np.isin(np.arange(len(data)), rows)}
    if {"weights", "offset"} & call.args.keys():
        raise unsupported(name, call)
    return {"data": Code("{}.iloc[{}]", [data, rows])}
