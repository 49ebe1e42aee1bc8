"""From a formula and a table to the rows that a tree is grown on, and on to the fitted tree."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    Table,
    as_floats,
    as_frame,
    as_series,
    as_weights,
    column_label,
    refuse_missing_rows,
    rows_of,
)
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, listing
from statmine._core.options import check_names
from statmine._model.frame import ModelFrame
from statmine._model.functions import Scope
from statmine._model.predictors import Predictor
from statmine._model.syntax import Name, label_of
from statmine._trees.control import Control, draw_folds
from statmine._trees.engine.layout import LEFT, RIGHT, Data
from statmine._trees.engine.run import ALL_ROWS, grow_roots, grow_trees
from statmine._trees.engine.validation import error_scale, held_out_errors, typical_complexities
from statmine._trees.fit import Fit, Training
from statmine._trees.methods.base import Method
from statmine._trees.structure import Structure
from statmine.rng import Seed


def usable_rows(frame: ModelFrame, data: Table, weights: Column | str) -> tuple[ModelFrame, Floats]:
    """The rows that have a response and anything else, as in rpart, and their weights."""
    if crossed := [":".join(map(label_of, term)) for term in frame.formula.terms if len(term) > 1]:
        raise InputError(
            f"The formula has the interaction {listing(crossed)}, but a tree finds interactions "
            "by itself. Join the predictors with +."
        )
    if not frame.predictors:
        raise InputError("The formula has no predictors. Name some, or write a dot for all.")
    keep = np.logical_and.reduce([_present(column) for column in frame.response.values()])
    if weights is None and frame.offset is None:
        keep &= _any_present([*frame.predictors.values(), *frame.removed.values()])
    if not keep.any():
        raise InputError("`data` has no row with both a response and a predictor to fit to.")
    frame = frame.subset(keep)
    if frame.offset is not None:
        refuse_missing_rows(np.isnan(frame.offset), frame.index, "The offset")
    if weights is None:
        return frame, read_only([])
    table = as_frame(data)
    if isinstance(weights, str):
        weights = Scope(table).column(Name(weights))
    as_weights(weights, rows_of(data, len(table)))
    return frame, read_only(as_weights(as_series(weights, "`weights`")[keep], frame.index).copy())


def _present(column: pd.Series) -> Flags:
    return ~np.asarray(pd.isna(column.array))


def _any_present(columns: list[pd.Series]) -> Flags:
    present = _present(columns[0])
    for column in columns[1:]:
        if present.all():
            break
        present |= _present(column)
    return present


def fit_tree(
    formula: str,
    frame: ModelFrame,
    weights: Floats,
    method: Method,
    y: Floats,
    control: Control,
    *,
    cost: Column,
    xval: int | Column,
    seed: Seed,
) -> Fit:
    """Grow, cross-validate and prune."""
    predictors, x = learn_predictors(frame, cost, method)
    rows = frame.index, frame.kept, weights
    return fit_encoded(formula, predictors, x, *rows, method, y, control, xval=xval, seed=seed)


def fit_encoded(
    formula: str,
    predictors: tuple[Predictor, ...],
    x: Floats,
    index: pd.Index,
    kept: Flags,
    weights: Floats,
    method: Method,
    y: Floats,
    control: Control,
    *,
    xval: int | Column,
    seed: Seed,
) -> Fit:
    """`fit_tree` on what `learn_predictors` gave, or on a sample of its columns."""
    folds = draw_folds(xval, seed, kept, weights)
    limits = control.limits(len(predictors), method.relative)
    data = engine_data(predictors, x, weights)
    criterion = method.criterion(y, weights)
    trees = grow_trees(criterion, data, limits, control.cp, folds)
    grown = trees[ALL_ROWS]
    structure, positions = Structure.from_grown(grown)
    structure, fallbacks = structure.pruned(grown.alpha)
    table = structure.subtrees(grown.alpha)
    if len(folds.training_weights):
        if len(table) == 1:
            trees = grow_roots(criterion, data, limits, folds)
        thresholds = np.append(10 * table[0, 0], typical_complexities(table[:, 0]))
        errors = held_out_errors(trees, folds, thresholds) * [1, error_scale(weights)]
        table = np.hstack([table, errors])
    # Complexities and errors are reported as shares of the root's risk.
    root_risk = structure.nodes["risk"][0] or 1.0
    for complexities in (structure.nodes["complexity"], table[:, 0]):
        complexities[:] = np.where(
            complexities == grown.alpha, control.cp, complexities / root_risk
        )
    table[:, 2:] /= root_risk
    table[0, 2] = 1.0
    training = Training(index, kept, y, weights, fallbacks[positions][grown.where])
    structure = _with_level_sets(structure, predictors)
    return Fit(formula, control, method, predictors, structure, table, training)


def engine_data(predictors: tuple[Predictor, ...], x: Floats, weights: Floats) -> Data:
    levels = np.array([predictor.searched_levels for predictor in predictors], np.int64)
    costs = np.array([predictor.cost for predictor in predictors], float)
    return Data(np.require(x, float, ["C", "W"]), levels, costs, read_only(weights))


def learn_predictors(
    frame: ModelFrame, cost: Column, method: Method | None
) -> tuple[tuple[Predictor, ...], Floats]:
    """The predictors and a row of numbers for each. `method` may limit a factor's levels."""
    predictors, costs = [], _costs(cost, list(frame.predictors))
    x = np.empty((len(costs), len(frame.index)))
    pairs = zip(frame.formula.predictors, frame.predictors.values(), strict=True)
    for j, (expression, column) in enumerate(pairs):
        predictor, x[j] = Predictor.learn(expression, column, costs[j])
        if method and predictor.searched_levels > method.most_levels < (used := column.nunique()):
            raise InputError(
                f"{column_label(predictor.name)} has {used:,} levels, and this kind of tree can "
                f"search at most {method.most_levels} exactly. Merge rare levels, make it an "
                "ordered categorical, or leave it out."
            )
        predictors.append(predictor)
    return tuple(predictors), x


def _costs(cost: Column, names: list[str]) -> list[float]:
    if cost is None:
        return [1.0] * len(names)
    column = pd.Series(cost) if isinstance(cost, Mapping) else as_series(cost, "`cost`")
    values = as_floats(column, "`cost`").tolist()
    if isinstance(cost, Mapping) or not isinstance(column.index, pd.RangeIndex):
        named = dict(zip(map(str, column.index), values, strict=True))
        check_names(named, "cost", names, "predictors")
        values = [named.get(name, 1.0) for name in names]
    if len(values) != len(names) or min(values) <= 0:
        raise InputError(f"`cost` must be one positive number for each of {listing(names)}.")
    return values


def _with_level_sets(structure: Structure, predictors: tuple[Predictor, ...]) -> Structure:
    """Report cuts of ordered factors as sets of levels, which new rows then follow."""
    splits, level_sides = structure.splits, structure.level_sides
    for variable, predictor in enumerate(predictors):
        if predictor.ordered and predictor.levels:
            chosen = np.flatnonzero(splits["variable"] == variable)
            codes, low_side = np.arange(len(predictor.levels)) + 1, splits["low_side"][chosen, None]
            sides = np.where(
                codes <= splits["cut"][chosen, None], low_side, LEFT + RIGHT - low_side
            )
            splits["levels"][chosen] = len(level_sides) + len(codes) * np.arange(len(chosen))
            level_sides = np.append(level_sides, sides.astype(np.uint8))
    return replace(structure, level_sides=level_sides)
