"""Dissimilarities for numeric, mixed and incomplete data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_factor,
    as_floats,
    as_series,
    column_label,
    is_numeric,
    kind_of,
    rows_where,
)
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags, check_names
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.kernels import ABSOLUTE, ASYMMETRIC, MULTIPLIED, NOMINAL
from statmine._distances.points import Points
from statmine._distances.reading import METRICS, all_pairs, check_values, numeric_points, read_rows

# R's name for each type of column, and the letter that it prints.
_LETTERS = {
    "numeric": "I",
    "logratio": "I",
    "ordered": "O",
    "ordratio": "T",
    "factor": "N",
    "symm": "S",
    "asymm": "A",
}
_KINDS = {"factor": NOMINAL, "symm": NOMINAL, "asymm": ASYMMETRIC}
_DEFAULT_TYPES = {"logical": "asymm", "text": "factor", "factor": "factor", "ordered": "ordered"}


def daisy(
    data: Table,
    *,
    metric: str = "euclidean",
    stand: bool = False,
    type: Mapping[str, Any] | None = None,
    weights: Column | Mapping[Any, float] | None = None,
) -> Dissimilarity:
    """The dissimilarity of every pair of rows: R's ``cluster::daisy``.

    Gower (1971), A general coefficient of similarity and some of its properties.

    Parameters
    ----------
    data
        A table. A pair uses the columns that both rows have, and is NaN, with a warning, if there
        are none.
    metric
        "euclidean", "manhattan" or "gower". A column that is not numeric makes it Gower's, the
        weighted mean over columns of a difference scaled to 0..1.
    stand
        Whether to divide numbers by their mean absolute deviation first.
    type
        Maps "asymm", "symm", "factor", "ordered", "ordratio", "logratio" or "numeric" to column
        names. A logical column is "asymm" unless this says otherwise.
    weights
        A value for each column, in order or by name.

    Examples
    --------
    >>> daisy({"age": [20, 30, 60], "town": ["Faro", "Faro", None]}).condensed
    array([0.125, 1.   , 0.75 ])
    """
    check_flags(stand=stand)
    check_choice(metric, "metric", (*METRICS, "gower"))
    frame = read_rows(data)
    types = _column_types(frame, type or {})
    values = np.array([_coded(column, types[name]) for name, column in frame.items()]).T
    check_values(values, frame)
    letters = pd.Series([_LETTERS[name] for name in types.values()], frame.columns)
    if metric == "gower" or (letters != "I").any():
        points = _gower_points(values, frame, list(types.values()), weights)
    elif weights is not None:
        raise InputError('`weights` applies only to Gower\'s coefficient. Pass metric="gower".')
    else:
        points = numeric_points(values, frame.index, metric, stand)
    shown_types = letters if points.metric == "mixed" else None
    return Dissimilarity(all_pairs(points), frame.index, points.metric, shown_types)


def _column_types(frame: pd.DataFrame, given: Mapping[str, Any]) -> dict[Any, str]:
    if not isinstance(given, Mapping):
        raise InputError('`type` must map types to columns, as in {"asymm": ["smokes"]}.')
    chosen: dict[Any, str] = {}
    for kind, names in given.items():
        check_choice(kind, "type", _LETTERS)
        for name in check_names(names, "type", frame.columns):
            if chosen.setdefault(name, kind) != kind:
                raise InputError(f"`type` gives {column_label(name)} two types. Keep one.")
    return {
        name: chosen.get(name) or _DEFAULT_TYPES.get(kind_of(column), "numeric")
        for name, column in frame.items()
    }


def _coded(column: pd.Series, kind: str) -> Floats:
    """The column as numbers, NaN where it is missing."""
    label = column_label(column.name)
    if kind in {"numeric", "logratio"}:
        values = as_floats(column, label, allow_missing=True)
        if kind == "logratio" and (bad := values <= 0).any():
            where = rows_where(bad, column.index)
            raise InputError(f"{label} is not positive in {where}, so it cannot be 'logratio'.")
        return np.log10(values) if kind == "logratio" else values
    if kind == "asymm" and is_numeric(column):
        values = as_floats(column, label, allow_missing=True)
    else:
        codes = as_factor(column, label).codes
        values = np.where(codes < 0, np.nan, codes)
    if kind in {"symm", "asymm"} and not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError(f"{label} is not binary: {kind!r} needs 0 and 1, or two levels.")
    return values


def _gower_points(values: Floats, frame: pd.DataFrame, types: list[str], weights: Any) -> Points:
    kinds = np.array([_KINDS.get(name, ABSOLUTE) for name in types])
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    scaled = np.where(
        kinds == ABSOLUTE, (values - low) / np.where(high > low, high - low, 1), values
    )
    weights = _column_weights(weights, frame.columns)
    return Points(read_only(scaled.T), kinds, weights, 1.0, MULTIPLIED, 1.0, frame.index, "mixed")


def _column_weights(weights: Any, names: pd.Index) -> Floats:
    if weights is None:
        return np.ones(len(names))
    if isinstance(weights, Mapping | pd.Series):
        by_name = dict(weights)
        check_names(by_name, "weights", names)
        weights = [by_name.get(name, 1) for name in names]
    values = as_floats(as_series(weights, "`weights`"), "`weights`")
    if len(values) != len(names) or (values < 0).any() or not values.any():
        raise InputError(
            f"`weights` needs a value of 0 or more for each of the {len(names):,} columns, "
            "and not all 0."
        )
    return values.copy()
