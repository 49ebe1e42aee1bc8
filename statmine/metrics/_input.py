"""True values and their predictions, checked as a pair."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    as_factor,
    as_floats,
    as_series,
    check_same_rows,
    kind_of,
    refuse_missing_rows,
)
from statmine._core.errors import InputError, listing
from statmine._core.memory import check_fits
from statmine._core.options import as_list, check_names
from statmine._model.encoding import level_name, level_names, match_levels


def side_by_side(
    first: Column, label: str, second: Column, other_label: str
) -> tuple[pd.Series, pd.Series]:
    """Two columns of one length, which is not 0."""
    columns = as_series(first, label), as_series(second, other_label)
    check_same_rows(first, label, second, other_label)
    if columns[0].empty:
        raise InputError(f"{label} is empty, so there is nothing to judge.")
    return columns


def paired(y_true: Column, y_pred: Column, label: str = "`y_pred`") -> tuple[pd.Series, pd.Series]:
    """Two complete columns of one length, which is not 0."""
    actual, predicted = side_by_side(y_true, "`y_true`", y_pred, label)
    for name, column in (("`y_true`", actual), (label, predicted)):
        refuse_missing_rows(pd.isna(column.array), column.index, name)
    return actual, predicted


def left_out_note(count: int) -> list[str]:
    if not count:
        return []
    return [f"({count:,} observation{'s' * (count > 1)} deleted due to missingness)"]


def shared_classes(
    predicted: pd.Series, reference: pd.Series
) -> tuple[Integers, Integers, pd.Index]:
    """Both columns' codes in the reference's classes, matched by name, and those classes.

    A reference that is no categorical may lack a class, so it takes the levels of predictions
    that are one.
    """
    given, truth = as_factor(predicted, "`predicted`"), as_factor(reference, "`reference`")
    names, classes = level_names(given.levels, "`predicted`"), truth.levels
    known = level_names(classes, "`reference`")
    declared = [kind_of(column) in {"factor", "ordered"} for column in (predicted, reference)]
    if declared == [True, False] and set(known) <= set(names):
        classes, known = given.levels, names
    used = np.array(names, object)[given.counts() > 0]
    if strangers := sorted(set(used) - set(known)):
        raise InputError(
            f"`predicted` has {listing(strangers)}, but the classes of `reference` are "
            f"{listing(known)}. Recode the predictions to those classes (cut probabilities at a "
            "threshold), or make `reference` a categorical that has every class."
        )
    check_fits(32 * len(classes) ** 2, f"The counts of {len(classes):,} classes", "Merge classes.")
    codes = (match_levels(column, known, "") for column in (predicted, reference))
    return next(codes), next(codes), classes


def two_classes(response: pd.Series, label: str, levels: Any, option: str) -> tuple[Integers, Any]:
    """0 for a control, 1 for a case, -1 if missing and -2 for another class; and the two names."""
    factor = as_factor(response, label).without_unused()
    names = level_names(factor.levels, label)
    if len(names) < 2 or (levels is None and len(names) > 2):
        remedy = f"Choose two with `{option}=`." if len(names) > 2 else "Both must occur."
        raise InputError(
            f"{label} must have two classes, but it has {len(names):,}: {listing(names)}. {remedy}"
        )
    chosen = names if levels is None else [level_name(level) for level in as_list(levels)]
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"`{option}` must name two classes: the negative, then the positive.")
    places = [names.index(name) for name in check_names(chosen, option, names, "classes")]
    roles = np.append(np.full(len(names), -2, np.int8), np.int8(-1))
    roles[places] = 0, 1
    return roles[factor.codes], tuple(factor.levels[places].tolist())


def as_scores(column: pd.Series, label: str) -> Floats:
    """Numbers, or the ranks from 1 of an ordered categorical's levels. NaN is missing."""
    if kind_of(column) != "ordered":
        return as_floats(column, label, allow_missing=True)
    codes = as_factor(column, label).codes
    return np.where(codes < 0, np.nan, codes + 1.0)
