"""The values at which a partial dependence is computed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, as_series, column_label
from statmine._core.errors import InputError
from statmine._core.options import check_names
from statmine._model.encoding import SECONDS, TimeScale
from statmine._model.predictors import Predictor

_MOST_POINTS = 100_000


def grids_of(
    predictors: Sequence[Predictor], x: Floats, variables: Any, grid: Any, n_pt: int
) -> tuple[dict[int, Floats], pd.Index]:
    """The encoded values of each variable, by its position, and the labels of all combinations."""
    known = [predictor.name for predictor in predictors]
    names = check_names(variables, "variables", known, "predictors")
    if not names or len(set(names)) < len(names):
        raise InputError("`variables` must name at least one predictor, and each only once.")
    if not x.shape[1]:
        raise InputError("`data` has no rows to average over.")
    if grid is not None and not isinstance(grid, Mapping):
        if len(names) > 1:
            raise InputError("For several variables, `grid` must be a dict of values by name.")
        grid = {names[0]: grid}
    check_names(list(grid or {}), "grid", names, "variables")
    grids, labels = {}, []
    for name in names:
        position = known.index(name)
        if grid and name in grid:
            values = as_series(grid[name], "`grid`")
            grids[position], shown = predictors[position].encode(values), pd.Index(values)
        else:
            grids[position], shown = _default_grid(predictors[position], x[position], n_pt)
        labels.append(shown.rename(name))
    if not 0 < (points := np.prod([float(len(own)) for own in labels])) <= _MOST_POINTS:
        raise InputError(f"The grid has {points:,.0f} points; it must have 1 to {_MOST_POINTS:,}.")
    return grids, labels[0] if len(labels) == 1 else pd.MultiIndex.from_product(labels)


def _default_grid(predictor: Predictor, column: Floats, n_pt: int) -> tuple[Floats, pd.Index]:
    if predictor.levels:
        levels = list(predictor.levels)
        return np.arange(1.0, len(levels) + 1), pd.CategoricalIndex(levels, levels)
    distinct = np.unique(column[np.isfinite(column)])
    if not len(distinct):
        raise InputError(f"{column_label(predictor.name)} has no finite values. Pass a `grid`.")
    values, time = np.linspace(distinct[0], distinct[-1], min(n_pt, len(distinct))), predictor.time
    if not isinstance(time, TimeScale):
        return values, pd.Index(values)
    seconds = values * SECONDS[time.unit]
    if time.kind == "duration":
        return values, pd.to_timedelta(seconds, unit="s")
    return values, pd.to_datetime(seconds, unit="s", utc=True).tz_convert(time.zone)
