"""Shapes that the descriptive, compositional and ecological families share."""

from typing import Any

import numpy as np
import pandas as pd

from r_compat._map._entry import Call, Code, Rule
from r_compat._map._rules import snake_case


def flat(value: Any) -> Any:
    """The numbers alone, row by row, where R's labels and shapes follow the size of the input."""
    if isinstance(value, pd.DataFrame | pd.Series | pd.api.extensions.ExtensionArray):
        value = value.to_numpy(float, na_value=np.nan)
    return np.ravel(np.asarray(value, float))


def column(to: str | None = None) -> Rule:
    """All the values as one column, as R's functions of a vector read a matrix or one number."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        if np.ndim(value) > 1:
            value = Code("np.ravel({}, 'F')", [value])
        return {to or name: [value] if isinstance(value, int | float) else value}

    return rule


def is_table(call: Call, name: str = "x") -> bool:
    return np.ndim(call.args.get(name, 0)) == 2


def condensed(value: Any) -> Any:
    """Distances as R keeps them, from those or from a square matrix."""
    values = np.asarray(value)
    return values if values.ndim == 1 else values[np.triu_indices(len(values), 1)]


def numbers(*names: str) -> dict[str, Rule]:
    """Arguments of one number each, which in R may carry a name, as ``coef(fit)[2]`` does."""

    def rule(name: str, value: Any, call: Call) -> dict[str, Any]:
        is_named = isinstance(value, pd.Series) and len(value) == 1
        return {snake_case(name): value.item() if is_named else value}

    return dict.fromkeys(names, rule)


def agrees_where_finite(ours: Any, theirs: Any, rtol: float) -> bool:
    """Whether ours has values that are not finite, and those are all that differ from R's."""
    x, y = flat(ours), flat(theirs)
    finite = np.isfinite(x)
    return not finite.all() and np.allclose(x[finite], y[finite], rtol=rtol)
