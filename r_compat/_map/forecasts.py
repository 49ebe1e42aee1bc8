"""Forecast accuracy and the periodogram."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from r_compat._map import Call, Entry, Field, NotCovered
from r_compat._map._rules import flag, ignored, only, same
from r_compat._map._tables import flat

_MEASURES = ("ME", "RMSE", "MAE", "MPE", "MAPE", "MASE", "ACF1")
_FORECAST = "if (is.list(object)) object[c('mean', 'x')] else list(mean = object)"
_LAG = "if (is.list(object)) round(stats::frequency(object$x))"
_FREQUENCY = "stats::frequency(x)"


def _forecast(name: str, value: Any, call: Call) -> dict[str, Any]:
    """The forecast may come from any of R's models. Its values are what is scored."""
    parts = call.answers.get(_FORECAST)
    if not isinstance(parts, Mapping) or parts.get("mean") is None:
        raise NotCovered("statmine's `accuracy` scores forecasts, not a model's fitted values.")
    if parts.get("x") is None:
        return {name: parts["mean"]}
    return {name: parts["mean"], "train": parts["x"], "period": max(int(call.answers[_LAG]), 1)}


def _measure(column: str, name: str) -> Field:
    """R leaves a measure out, or NA, where the series has no time or no past."""
    cell = f"result['Test set', {column!r}]"
    code = f"if ({column!r} %in% colnames(result) && !is.na({cell})) {cell}"
    return Field(column, f"[{name!r}]", ask=code)


def _series(name: str, value: Any, call: Call) -> dict[str, Any]:
    return {name: value, "frequency": call.answers[_FREQUENCY]}


def _phases(angles: Any) -> Any:
    """At the highest frequency, rounding decides between π and -π."""
    return np.column_stack([np.cos(flat(angles)), np.sin(flat(angles))]) + 2


ENTRIES = [
    Entry(
        ["forecast::accuracy", "generics::accuracy"],
        "ssa.accuracy({object}, {x})",
        on=["forecast", "ts", "numeric"],
        args={"object": _forecast},
        asks=[_FORECAST, _LAG],
        fields=[
            *(_measure(name, name.lower()) for name in _MEASURES),
            _measure("Theil's U", "theils_u"),
        ],
        note="The test set's row is compared.",
    ),
    Entry(
        ["stats::spec.pgram", "stats::spectrum"],
        "ssa.periodogram({x})",
        args={
            "x": _series,
            **same("spans", "taper", "pad"),
            **{name: flag() for name in ("fast", "demean", "detrend")},
            "method": only("pgram"),
            **ignored("plot", "log", "main", "sub", "xlab", "ylab", "col", "plot.type", "ci"),
        },
        asks=[_FREQUENCY],
        fields=[
            *(Field(name, both=flat) for name in ("freq", "spec", "coh", "df", "bandwidth")),
            Field("phase", both=_phases),
        ],
        returns="Periodogram",
    ),
]
